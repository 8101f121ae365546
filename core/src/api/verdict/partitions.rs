//! The verdicts of `offsets`, `epochs`, `transactions`, `diff` and `groups`. Each opens a summary.

use super::{Answer, Tone, Verdict};
use crate::api::OffsetsReport;
use crate::finding::{Code, Finding};
use crate::ops::diff::{DiffReport, Relation};
use crate::ops::epochs::EpochReport;
use crate::ops::groups::GroupsReport;
use crate::ops::transactions::TransactionReport;

/// A verdict is never better than the worst finding.
fn verdict(report: &impl Answer, (least, title): (Tone, String), summary: &str) -> Verdict {
    Verdict::new(Tone::of(report.findings()).max(least), title, summary)
}

fn offsets(offsets: &[i64]) -> (Tone, String) {
    let list = Vec::from_iter(offsets.iter().map(i64::to_string)).join(", ");
    match offsets {
        [] => (Tone::Warning, "No offsets:".into()),
        [-1] => (Tone::Warning, "No offset (-1):".into()),
        [_] => (Tone::Good, format!("Offset {list}:")),
        _ => (Tone::Good, format!("Offsets {list}:")),
    }
}

impl Answer for OffsetsReport {
    fn findings(&self) -> &[Finding] {
        match self {
            Self::At(answer) => &answer.findings,
            Self::Before(answer) => &answer.findings,
        }
    }

    fn verdict(&self, _: &str) -> Verdict {
        match self {
            Self::At(answer) => verdict(self, offsets(&[answer.offset]), &answer.summary),
            Self::Before(answer) => verdict(self, offsets(&answer.offsets), &answer.summary),
        }
    }
}

impl Answer for EpochReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn verdict(&self, _: &str) -> Verdict {
        let title = match (self.epochs.first().filter(|_| self.is_end_of), Tone::of(&self.findings))
        {
            (Some(answer), _) if answer.epoch < 0 => (Tone::Warning, "No end (-1):".into()),
            (Some(answer), _) => offsets(&[answer.end_offset]),
            (None, tone @ Tone::Error) => (tone, "Damaged:".into()),
            (None, tone @ Tone::Warning) => (tone, "Readable:".into()),
            (None, tone) => (tone, "Consistent:".into()),
        };
        verdict(self, title, &self.summary)
    }
}

impl Answer for TransactionReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn verdict(&self, _: &str) -> Verdict {
        let has = |code| self.findings.iter().any(|it| it.code == code);
        let (tone, title) = match self.held_back_by {
            _ if Tone::of(&self.findings) == Tone::Error => (Tone::Error, "Damaged:"),
            Some(_) => (Tone::Warning, "Held back:"),
            None if has(Code::SequenceGap) => (Tone::Warning, "Sequence gaps:"),
            None if has(Code::DuplicateSequence) => (Tone::Warning, "Repeated sequences:"),
            None => (Tone::Good, "Stable:"),
        };
        verdict(self, (tone, title.into()), &self.summary)
    }
}

impl Answer for DiffReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn verdict(&self, _: &str) -> Verdict {
        let (tone, title) = match self.relation {
            Relation::Same if self.findings.iter().any(Finding::is_error) => {
                (Tone::Error, "Same where intact:")
            }
            Relation::Same => (Tone::Good, "Same:"),
            Relation::Behind => (Tone::Good, "Behind:"),
            Relation::Ahead => (Tone::Warning, "Ahead:"),
            Relation::Unrelated => (Tone::Error, "Cannot tell:"),
            Relation::Diverged => (Tone::Error, "Diverged:"),
        };
        verdict(self, (tone, title.into()), &self.summary)
    }
}

impl Answer for GroupsReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn verdict(&self, _: &str) -> Verdict {
        verdict(self, (Tone::Good, "Groups:".into()), &self.summary)
    }
}
