//! The report of `verify`.

use recordscope_core::ops::verify::Report;
use recordscope_core::text::{Count, Grouped, Size};

use super::Page;

/// More findings than this would push the verdict far off the screen.
const SHOWN_FINDINGS: usize = 20;

pub(crate) fn draw(page: &mut Page, name: &str, report: &Report) {
    let (look, warnings) = (page.look, Count(report.warnings, "warning"));
    match (report.errors, report.warnings) {
        (0, 0) => page.verdict(look.good(), "Healthy:", &format!("nothing is wrong with {name}.")),
        (0, _) => page.verdict(look.warning(), "No errors:", &format!("{name} has {warnings}.")),
        (errors, _) => {
            let counts = format!("{name} has {} and {warnings}.", Count(errors, "error"));
            page.verdict(look.error(), "Not healthy:", &counts)
        }
    }
    let mut findings = report.findings.clone();
    findings.sort_by_key(|finding| !finding.is_error());
    page.findings(&findings[..findings.len().min(SHOWN_FINDINGS)]);
    if findings.len() > SHOWN_FINDINGS {
        page.line(&format!(
            "\nThese are the first {SHOWN_FINDINGS} findings; --json lists them all."
        ));
    }
    let records = format!("{} in {}", Grouped(report.records), Count(report.batches, "batch"));
    let leftovers = format!("{} that a broker would not load", Count(report.leftovers, "file"));
    let facts = [
        (report.directories, "Log directories", Grouped(report.directories).to_string()),
        (report.partitions, "Partitions", Grouped(report.partitions).to_string()),
        (
            report.segments,
            "Segments",
            format!("{}, {}", Grouped(report.segments), Size(report.size)),
        ),
        (report.segments, "Records", records),
        (report.leftovers, "Left out", leftovers),
    ];
    let facts = facts.into_iter().filter(|(count, ..)| *count > 0);
    let facts: Vec<_> = facts.map(|(_, label, value)| (label, value)).collect();
    if !facts.is_empty() {
        page.heading("Checked");
        page.facts(&facts);
    }
}
