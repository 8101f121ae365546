//! The verdict on a count.

use super::{Answer, Tone, Verdict};
use crate::finding::Finding;
use crate::ops::count::CountReport;
use crate::text::{Count, Size};

impl Answer for CountReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn verdict(&self, _: &str) -> Verdict {
        let mut text = format!("{}, {}", Count(self.records, "record"), Size(self.bytes));
        if !self.by.is_empty() {
            text += &format!(", in {}", Count(self.groups.len() as u64, "group"));
        }
        match Tone::of(&self.findings) {
            Tone::Error => Verdict::new(
                Tone::Error,
                "Damaged:",
                format!("only what is intact is counted: {text}."),
            ),
            Tone::Good => Verdict::new(Tone::Plain, "Counted", text + "."),
            tone => Verdict::new(tone, "Counted", text + "."),
        }
    }
}
