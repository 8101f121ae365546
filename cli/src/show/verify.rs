//! The report of `verify`.

use recordscope_core::ops::verify::VerifyReport;
use recordscope_core::text::{Count, Grouped, Size};

use super::{Page, Show};

impl Show for VerifyReport {
    fn show(&self, page: &mut Page) {
        let mut findings = self.findings.clone();
        findings.sort_by_key(|finding| !finding.is_error());
        page.first_findings(&findings, 20);
        let records = format!("{} in {}", Grouped(self.records), Count(self.batches, "batch"));
        let leftovers = format!("{} that a broker would not load", Count(self.leftovers, "file"));
        let facts = [
            (self.directories, "Log directories", Grouped(self.directories).to_string()),
            (self.partitions, "Partitions", Grouped(self.partitions).to_string()),
            (self.segments, "Segments", format!("{}, {}", Grouped(self.segments), Size(self.size))),
            (self.segments, "Records", records),
            (self.leftovers, "Left out", leftovers),
        ];
        let facts = facts.into_iter().filter(|(count, ..)| *count > 0);
        let facts: Vec<_> = facts.map(|(_, label, value)| (label, value)).collect();
        if !facts.is_empty() {
            page.heading("Checked");
            page.facts(&facts);
        }
    }
}
