//! The reports of `epochs` and `diff`.

use recordscope_core::ops::diff::{DiffReport, Relation, WatermarkTruncation};
use recordscope_core::ops::epochs::EpochReport;
use recordscope_core::text::Grouped;

use super::Align::{Left, Right};
use super::Page;

pub(crate) fn draw_epochs(page: &mut Page, report: &EpochReport, is_answer: bool) {
    let (look, findings) = (page.look, &report.findings);
    let (style, word) = match report.epochs.first().filter(|_| is_answer) {
        Some(answer) if answer.epoch < 0 => (look.warning(), "No end (-1):".into()),
        Some(answer) => (look.good(), format!("Offset {}:", answer.end_offset)),
        None if findings.iter().any(|it| it.is_error()) => (look.error(), "Damaged:".into()),
        None if findings.is_empty() => (look.good(), "Consistent:".into()),
        None => (look.warning(), "Readable:".into()),
    };
    page.verdict(style, &word, &report.summary);
    page.findings(findings);
    if is_answer || report.epochs.is_empty() {
        return;
    }
    let rows = report.epochs.iter().map(|it| {
        let offsets = Grouped(it.end_offset.abs_diff(it.start_offset)).to_string();
        vec![it.epoch.to_string(), it.start_offset.to_string(), it.end_offset.to_string(), offsets]
    });
    page.line("");
    let columns = [("EPOCH", Right), ("START", Right), ("END", Right), ("OFFSETS", Right)];
    page.table(&columns, &rows.collect::<Vec<_>>());
}

pub(crate) fn draw_diff(page: &mut Page, report: &DiffReport) {
    let calm = if report.findings.is_empty() { page.look.good() } else { page.look.warning() };
    let (style, word) = match report.relation {
        Relation::Same => (calm, "Same:"),
        Relation::Behind => (calm, "Behind:"),
        Relation::Ahead => (page.look.warning(), "Ahead:"),
        Relation::Unrelated => (page.look.error(), "Cannot tell:"),
        _ => (page.look.error(), "Diverged:"),
    };
    page.verdict(style, word, &report.summary);
    page.findings(&report.findings);

    let known = |value: Option<i64>| value.map_or("-".into(), |value| value.to_string());
    let rows = [("Leader", &report.leader), ("Follower", &report.follower)].map(|(role, it)| {
        let numbers = [
            Some(it.log_start_offset),
            it.high_watermark,
            Some(it.log_end_offset),
            it.leader_epoch.map(Into::into),
        ];
        [role.into()].into_iter().chain(numbers.map(known)).collect()
    });
    page.line("");
    let columns =
        [("", Left), ("START", Right), ("HIGH WATERMARK", Right), ("END", Right), ("EPOCH", Right)];
    page.table(&columns, &rows);
    draw_rounds(page, report);
    let matters = |it: &&WatermarkTruncation| it.lost.records + it.left_different.records > 0;
    if let Some(old) = report.by_high_watermark.as_ref().filter(matters) {
        page.heading("By the high watermark alone, as before Kafka 0.11");
        page.facts(&[
            ("Truncates to", format!("{}, from a checkpoint that may be stale", old.truncate_to)),
            ("Drops", old.lost.to_string()),
            ("Of those, on the leader too", old.lost_though_shared.to_string()),
            ("Leaves different", old.left_different.to_string()),
        ]);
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
