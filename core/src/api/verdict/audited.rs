//! The verdicts of `audit` and `diff --content`.

use super::{Answer, Tone, Verdict, subject};
use crate::finding::{Code, Finding};
use crate::ops::audit::AuditReport;
use crate::ops::content_diff::ContentDiffReport;
use crate::text::{Count, Grouped};

impl Answer for AuditReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn verdict(&self, name: &str) -> Verdict {
        let records = self.topics.iter().map(|it| it.records).sum();
        let all =
            format!("the {} of {}", Count(records, "record"), subject(name, self.is_selection));
        let mut codes = Vec::from_iter(
            self.findings.iter().filter(|it| it.cases.is_some()).map(|it| it.code.name()),
        );
        let count = Count(codes.len() as u64, "fault");
        codes.dedup();
        let (tone, codes) = (Tone::of(&self.findings), codes.join(", "));
        match tone {
            Tone::Error => Verdict::new(
                tone,
                "Damaged:",
                format!("only what is intact was audited, with {count} in {all}."),
            ),
            _ if records == 0 => Verdict::new(
                Tone::Warning,
                "Cannot tell:",
                format!("no record of {name} was checked."),
            ),
            _ if !codes.is_empty() => {
                Verdict::new(tone, "Found", format!("{count} in {all}: {codes}."))
            }
            Tone::Warning => {
                Verdict::new(tone, "Nothing found", format!("in what could be checked of {all}."))
            }
            _ => Verdict::new(tone, "Nothing found", format!("in {all}.")),
        }
    }
}

impl Answer for ContentDiffReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn verdict(&self, _: &str) -> Verdict {
        let has = |code| self.findings.iter().any(|it| it.code == code);
        let kinds = self.findings.iter().filter_map(|it| it.cases.as_ref());
        let has_kind = |kind| kinds.clone().any(|it| it.kind == Some(kind));
        let counts = [
            (self.missing, "missing"),
            (self.extra, "extra"),
            (self.doubled, "doubled"),
            (self.reordered, "reordered"),
        ];
        let counts = Vec::from_iter(
            counts.iter().filter(|it| it.0 > 0).map(|it| format!("{} {}", Grouped(it.0), it.1)),
        );
        let (source, copy) = (Count(self.source_records, "record"), Grouped(self.copy_records));
        let sizes = format!("the source has {source} and the copy {copy}");
        let bound = if self.is_lower_bound { "at least " } else { "" };
        let (tone, differences) =
            (Tone::of(&self.findings), format!("{sizes}, with {bound}{}.", counts.join(", ")));
        let is_damaged = self.findings.iter().any(|it| it.is_error() && it.cases.is_none());
        let (title, text) = match () {
            () if self.copy_records == 0
                && self.source_records > 0
                && !self
                    .findings
                    .iter()
                    .any(|it| it.is_error() && it.code != Code::NothingCompared) =>
            {
                ("Nothing copied:", format!("{sizes}."))
            }
            () if has(Code::NothingCompared) => {
                return Verdict::new(
                    tone.max(Tone::Warning),
                    "Cannot tell:",
                    format!("{sizes}, and none is in both."),
                );
            }
            () if is_damaged => {
                ("Cannot tell:", format!("not all could be read. Of the rest, {sizes}."))
            }
            () if has_kind("holes") => ("Holes:", differences),
            () if has_kind("unplaced") => ("Cannot tell holes from lag:", differences),
            () if self.is_lower_bound && counts.is_empty() => {
                ("Same in a sample:", format!("{sizes}."))
            }
            () if counts.is_empty() => ("Same:", format!("both have the same {source}.")),
            () if self.is_lower_bound
                || tone == Tone::Error
                || self.doubled + self.reordered > 0 =>
            {
                ("Different:", differences)
            }
            () if has_kind("lag") => ("Behind, with no holes:", differences),
            () if has_kind("later-start") => ("Starts later, with no holes:", differences),
            () => ("No holes:", differences),
        };
        Verdict::new(tone, title, text)
    }
}
