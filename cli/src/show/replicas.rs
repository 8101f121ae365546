//! The reports of `epochs` and `diff`.

use recordscope_core::ops::diff::{DiffReport, WatermarkTruncation};
use recordscope_core::ops::epochs::EpochReport;
use recordscope_core::text::Grouped;

use super::Align::{Left, Right};
use super::{Page, Show};

impl Show for EpochReport {
    fn show(&self, page: &mut Page) {
        page.findings(&self.findings);
        if self.is_end_of || self.epochs.is_empty() {
            return;
        }
        let rows = self.epochs.iter().map(|it| {
            let offsets = Grouped(it.end_offset.abs_diff(it.start_offset)).to_string();
            vec![
                it.epoch.to_string(),
                it.start_offset.to_string(),
                it.end_offset.to_string(),
                offsets,
            ]
        });
        page.line("");
        let columns = [("EPOCH", Right), ("START", Right), ("END", Right), ("OFFSETS", Right)];
        page.table(&columns, &rows.collect::<Vec<_>>());
    }
}

impl Show for DiffReport {
    fn show(&self, page: &mut Page) {
        page.findings(&self.findings);

        let known = |value: Option<i64>| value.map_or("-".into(), |value| value.to_string());
        let rows = [("Leader", &self.leader), ("Follower", &self.follower)].map(|(role, it)| {
            let numbers = [
                Some(it.log_start_offset),
                it.high_watermark,
                Some(it.log_end_offset),
                it.leader_epoch.map(Into::into),
            ];
            [role.into()].into_iter().chain(numbers.map(known)).collect()
        });
        page.line("");
        let columns = [
            ("", Left),
            ("START", Right),
            ("HIGH WATERMARK", Right),
            ("END", Right),
            ("EPOCH", Right),
        ];
        page.table(&columns, &rows);
        draw_rounds(page, self);
        let matters = |it: &&WatermarkTruncation| it.lost.records + it.left_different.records > 0;
        if let Some(old) = self.by_high_watermark.as_ref().filter(matters) {
            page.heading("By the high watermark alone, as before Kafka 0.11");
            page.facts(&[
                (
                    "Truncates to",
                    format!("{}, from a checkpoint that may be stale", old.truncate_to),
                ),
                ("Drops", old.lost.to_string()),
                ("Of those, on the leader too", old.lost_though_shared.to_string()),
                ("Leaves different", old.left_different.to_string()),
            ]);
        }
    }
}

fn draw_rounds(page: &mut Page, report: &DiffReport) {
    if report.rounds.is_empty() {
        return;
    }
    let rows = report.rounds.iter().map(|round| {
        vec![
            format!("epoch {}", round.follower_epoch),
            format!("epoch {} ends at {}", round.leader_epoch, round.end_offset),
            round.truncate_to.to_string(),
        ]
    });
    page.heading("Truncation by leader epochs");
    let columns = [("FOLLOWER ASKS", Left), ("LEADER ANSWERS", Left), ("TRUNCATES TO", Right)];
    page.table(&columns, &rows.collect::<Vec<_>>());
}
