//! The verdicts of `inspect` and `verify`.

use std::collections::BTreeSet;

use super::{Answer, Tone, Verdict, subject};
use crate::api::Inspected;
use crate::finding::{Counts, Finding};
use crate::ops::file::FileReport;
use crate::ops::inspect::{Kind, MessageSummary, Report, Traffic};
use crate::ops::verify::VerifyReport;
use crate::text::{Count, Grouped, list_some};

impl Answer for Inspected {
    fn findings(&self) -> &[Finding] {
        match self {
            Self::Log(report) => &report.findings,
            Self::File(report) => &report.findings,
            Self::Payload(report) => &report.explanation.findings,
        }
    }

    fn verdict(&self, name: &str) -> Verdict {
        match self {
            Self::Log(report) => {
                let name = &subject(name, report.is_selection);
                match &report.traffic {
                    Some(traffic) => of_capture(name, report, traffic),
                    None if !report.messages.is_empty() => of_messages(name, report),
                    None => of_log(name, report),
                }
            }
            Self::File(report) => of_file(name, report),
            Self::Payload(report) => report.explanation.verdict(name),
        }
    }
}

fn title(tone: Tone) -> &'static str {
    match tone {
        Tone::Error => "Damaged:",
        Tone::Warning => "Readable:",
        _ => "Intact:",
    }
}

fn contents(report: &Report) -> String {
    format!("{} in {}", Count(report.records, "record"), Count(report.batches, "batch"))
}

fn of_log(name: &str, report: &Report) -> Verdict {
    let Counts { errors, warnings } = Counts::of(&report.findings);
    let is_envelope = report.kind == Kind::Envelope;
    let holds =
        if is_envelope { Count(report.records, "record").to_string() } else { contents(report) };
    let tone = Tone::of(&report.findings);
    let (title, text) = match tone {
        _ if report.kind == Kind::Unknown => {
            return Verdict::new(Tone::Error, "Not Kafka data:", name);
        }
        Tone::Error => (
            title(tone),
            format!("{name} has {}. What can be read is {holds}.", Count(errors, "error")),
        ),
        Tone::Warning => {
            (title(tone), format!("{name} holds {holds}, with {}.", Count(warnings, "warning")))
        }
        _ if is_envelope => ("Readable:", format!("{name} holds {holds}.")),
        _ if report.size == 0 => ("Empty:", format!("{name} holds no batch.")),
        _ => (title(tone), format!("{name} holds {holds}, and every checksum is right.")),
    };
    Verdict::new(tone, title, text)
}

fn of_capture(name: &str, report: &Report, traffic: &Traffic) -> Verdict {
    let troubled = Tone::of(&report.findings).max(Tone::Warning);
    if traffic.connections == 0 {
        let text = format!("{name} is a capture of {}.", Count(traffic.packets, "packet"));
        return Verdict::new(troubled, "Nothing to read:", text);
    }
    let Counts { errors, warnings } = Counts::of(&report.findings);
    let failures = traffic.clients.iter().flat_map(|client| client.errors.values()).sum();
    let counts =
        [Count(errors, "error"), Count(warnings, "warning"), Count(failures, "broker error")];
    let trouble = Vec::from_iter(counts.iter().filter(|it| it.0 > 0).map(Count::to_string));
    let (tone, ending) = match trouble.is_empty() {
        true => (Tone::Good, "and nothing is wrong".into()),
        false => (troubled, format!("with {}", trouble.join(" and "))),
    };
    let names = BTreeSet::from_iter(traffic.clients.iter().flat_map(|it| it.errors.keys()));
    let failed = match names.len() {
        0 => String::new(),
        _ => format!(" Requests failed with {}.", list_some(names.into_iter())),
    };
    let text = format!(
        "{name} holds {} from {} and {}, {ending}.{failed}",
        Count(traffic.requests, "request"),
        Count(traffic.clients.len() as u64, "client"),
        Count(report.records, "record"),
    );
    Verdict::new(tone, "Capture:", text)
}

fn of_messages(name: &str, report: &Report) -> Verdict {
    let what = match &report.messages[..] {
        [only @ MessageSummary { starts_with: "body", .. }] => {
            format!("the body of one {}", only.title())
        }
        [only] => format!("one {}", only.title()),
        several => Count(several.len() as u64, "message").to_string(),
    };
    let holds =
        if report.batches == 0 { String::new() } else { format!(", with {}", contents(report)) };
    let tone = Tone::of(&report.findings);
    Verdict::new(tone, title(tone), format!("{name} holds {what}{holds}."))
}

fn of_file(name: &str, report: &FileReport) -> Verdict {
    let (tone, entries) = match (Tone::of(&report.findings), report.entries.count()) {
        (Tone::Good, 0) => (Tone::Good, " with no entries".into()),
        (_, 0) => (Tone::Error, String::new()),
        (tone, 1) => (tone, " with 1 entry".into()),
        (tone, count) => (tone, format!(" with {} entries", Grouped(count as u64))),
    };
    Verdict::new(
        tone,
        title(tone.max(Tone::Warning)),
        format!("{name} is {}{entries}.", report.title),
    )
}

impl Answer for VerifyReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn verdict(&self, name: &str) -> Verdict {
        let (errors, warnings) = (Count(self.errors, "error"), Count(self.warnings, "warning"));
        match (self.errors, self.warnings) {
            (0, 0) => {
                Verdict::new(Tone::Good, "Healthy:", format!("nothing is wrong with {name}."))
            }
            (0, _) => Verdict::new(Tone::Warning, "No errors:", format!("{name} has {warnings}.")),
            _ => Verdict::new(
                Tone::Error,
                "Not healthy:",
                format!("{name} has {errors} and {warnings}."),
            ),
        }
    }
}
