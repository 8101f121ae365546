//! The verdicts of the commands that write.

use super::{Answer, Tone, Verdict};
use crate::api::BuildReport;
use crate::finding::Finding;
use crate::ops::convert::ConvertReport;
use crate::ops::reframe::ReframeReport;
use crate::ops::salvage::SalvageReport;
use crate::text::{Count, Grouped, Size};

/// Gives each report the verdict of a refusal, or else the one that its `written` has.
macro_rules! written {
    ($($report:ty: $is_refused:expr,)*) => {$(
        impl Answer for $report {
            const SUBJECT: &str = "the output";

            fn findings(&self) -> &[Finding] {
                &self.findings
            }

            fn verdict(&self, name: &str) -> Verdict {
                if self.is_refused() { Verdict::refused(name) } else { self.written(name) }
            }

            fn is_refused(&self) -> bool {
                let is_refused: fn(&Self) -> bool = $is_refused;
                is_refused(self)
            }
        }
    )*};
}

written! {
    BuildReport: |report| !report.findings.is_empty(),
    ConvertReport: |report| report.refused,
    ReframeReport: |report| report.refused,
    SalvageReport: |report| report.refused,
}

fn wrote(findings: &[Finding], text: String) -> Verdict {
    Verdict::new(Tone::of(findings).min(Tone::Warning), "Wrote", text)
}

fn contents(records: u64, batches: u64) -> String {
    format!("{} in {}", Count(records, "record"), Count(batches, "batch"))
}

impl BuildReport {
    fn written(&self, name: &str) -> Verdict {
        let contents = contents(self.built.records, self.built.batches);
        wrote(&self.findings, format!("{name}: {contents}, {}.", Size(self.size)))
    }
}

impl ConvertReport {
    fn written(&self, name: &str) -> Verdict {
        let (contents, size) = (contents(self.records, self.batches), Size(self.output_size));
        let before = (self.input_size != self.output_size)
            .then(|| format!(", from {}", Size(self.input_size)));
        wrote(&self.findings, format!("{name}: {contents}, {size}{}.", before.unwrap_or_default()))
    }
}

impl ReframeReport {
    fn written(&self, name: &str) -> Verdict {
        if let Some(framing) = self.lone_framing {
            let id = self.schema_id.map_or(String::new(), |id| format!(", id {id}"));
            let check = if self.unchecked == 0 { "; it decodes to the same value" } else { "" };
            return wrote(
                &self.findings,
                format!("{name}: framing {}{id}{check}.", framing.name()),
            );
        }
        let (records, changed, unchanged) =
            (Count(self.records, "record"), Grouped(self.changed), Grouped(self.unchanged));
        if self.only_repaired {
            let others = [
                (self.unchanged, "in no need of it"),
                (self.unrepaired, "beyond repair"),
                (self.superseded, "superseded"),
                (self.uncommitted, "not committed"),
            ];
            let others = others
                .iter()
                .filter(|it| it.0 > 0)
                .map(|(count, why)| format!("{} {why}", Grouped(*count)));
            let others = Some(Vec::from_iter(others).join(", ")).filter(|it| !it.is_empty());
            let others = others.map_or(String::new(), |it| format!(" Left out: {it}."));
            return wrote(
                &self.findings,
                format!("{name}: of {records}, the {changed} repaired.{others}"),
            );
        }
        let kept = match self.unrepaired {
            0 => String::new(),
            count => format!(", {} beyond repair and kept as found", Grouped(count)),
        };
        let text = format!(
            "{name}: of {records}, {changed} reframed, {unchanged} in no need of it{kept}."
        );
        wrote(&self.findings, text)
    }
}

impl SalvageReport {
    fn written(&self, name: &str) -> Verdict {
        let lost: u64 = self.lost.iter().map(|[first, last]| last.abs_diff(*first) + 1).sum();
        let (tone, loss) = match (Count(lost, "offset"), self.may_have_lost_more) {
            (Count(0, _), false) => (Tone::Good, "No offset is lost".into()),
            (Count(0, _), true) => (Tone::Warning, "Lost: offsets that cannot be told".into()),
            (lost, false) => (Tone::Warning, format!("Lost: {lost}")),
            (lost, true) => (Tone::Warning, format!("Lost: at least {lost}")),
        };
        let text = format!("{name} has {}. {loss}.", contents(self.records, self.batches));
        Verdict::new(tone, "Salvaged:", text)
    }
}

#[cfg(feature = "cluster")]
impl Answer for crate::ops::pull::PullReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn verdict(&self, output: &str) -> Verdict {
        let batches = Count(self.partitions.iter().map(|it| it.batches).sum(), "batch");
        let size = Size(self.partitions.iter().map(|it| it.size).sum());
        let partitions = Count(self.partitions.len() as u64, "partition");
        let text = format!("{batches} of {partitions}, {size}.");
        Verdict::new(Tone::of(&self.findings), format!("Added to {output}:"), text)
    }
}
