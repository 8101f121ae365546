//! The report of `transactions`.

use std::cmp::Reverse;

use recordscope_core::ops::transactions::{Producer, State, TransactionReport};
use recordscope_core::text::{Grouped, Timestamp};

use super::Align::{Left, Right};
use super::{Page, Show, range};

/// More rows than this would push the verdict far off the screen.
const SHOWN_ROWS: usize = 20;

impl Show for TransactionReport {
    fn show(&self, page: &mut Page) {
        page.findings(&self.findings);
        if !page.is_brief {
            draw_transactions(page, self);
            draw_producers(page, &self.producers);
        }
    }
}

fn heading(page: &mut Page, title: &str, shown: &str, all: usize) {
    if all > SHOWN_ROWS {
        page.heading(&format!("{title} ({shown}; --json lists {})", Grouped(all as u64)));
    } else {
        page.heading(title);
    }
}

fn draw_transactions(page: &mut Page, report: &TransactionReport) {
    let all = &report.transactions;
    if all.is_empty() {
        return;
    }
    let shown = all.iter().enumerate();
    let shown = shown.filter(|(at, it)| it.state == State::Open || at + SHOWN_ROWS >= all.len());
    let rows = shown.map(|(_, it)| {
        vec![
            range(it.first_offset, "-", it.last_offset),
            it.state.name().into(),
            it.producer_id.to_string(),
            it.producer_epoch.to_string(),
            Grouped(it.records).to_string(),
            Timestamp(it.last_timestamp).to_string(),
        ]
    });
    heading(
        page,
        "Transactions",
        &format!("the last {SHOWN_ROWS}, and all that are open"),
        all.len(),
    );
    let columns = [
        ("OFFSETS", Right),
        ("STATE", Left),
        ("PRODUCER ID", Right),
        ("EPOCH", Right),
        ("RECORDS", Right),
        ("LAST WRITE", Left),
    ];
    page.table(&columns, &rows.collect::<Vec<_>>());
}

fn draw_producers(page: &mut Page, producers: &[Producer]) {
    if producers.is_empty() {
        return;
    }
    let mut latest: Vec<_> = producers.iter().collect();
    latest.sort_by_key(|producer| Reverse(producer.last_timestamp));
    let number = |value: i64| if value < 0 { "-".into() } else { value.to_string() };
    let rows = latest.iter().take(SHOWN_ROWS).map(|it| {
        vec![
            it.producer_id.to_string(),
            it.producer_epoch.to_string(),
            number(it.last_sequence.into()),
            Timestamp(it.last_timestamp).to_string(),
            number(it.coordinator_epoch.into()),
            number(it.current_txn_start_offset),
            Grouped(it.sequence_gaps).to_string(),
            Grouped(it.duplicates).to_string(),
        ]
    });
    heading(page, "Producers", &format!("the latest {SHOWN_ROWS}"), producers.len());
    let columns = [
        ("ID", Right),
        ("EPOCH", Right),
        ("SEQUENCE", Right),
        ("LAST WRITE", Left),
        ("COORDINATOR EPOCH", Right),
        ("OPEN FROM", Right),
        ("GAPS", Right),
        ("DUPLICATES", Right),
    ];
    page.table(&columns, &rows.collect::<Vec<_>>());
}
