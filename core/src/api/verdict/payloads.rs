//! The verdicts of `explain` and `compat`: whether a consumer can read the data.

use super::{Answer, Tone, Verdict, subject};
use crate::api::Explained;
use crate::finding::{Blame, Code, Finding};
use crate::ops::compat::{CompatReport, Single};
use crate::ops::explain::{Explanation, Kind, KnownError, TopicExplanation, TopicVerdict};
use crate::payload::{Format, Framing, SchemaId};
use crate::text::{Count, Size};

/// Such as `Avro in Confluent's frame, id 7`.
pub fn describe_payload(framing: Framing, format: Option<Format>, id: Option<SchemaId>) -> String {
    let frame = match framing {
        // These never have one.
        Framing::None if matches!(format, Some(Format::Kafka | Format::Windowed)) => {
            return format.map_or("", Format::title).into();
        }
        Framing::None => "with no frame",
        Framing::Confluent => "in Confluent's frame",
        Framing::ConfluentHeader => "with Confluent's id in a header",
        Framing::Apicurio => "in Apicurio's frame",
        Framing::ApicurioHeader => "with Apicurio's id in a header",
        Framing::Glue => "in Glue's frame",
        Framing::AvroSingleObject => "in the single-object frame",
        Framing::AvroContainer => "in a container file",
    };
    let id = id.map_or(String::new(), |id| format!(", id {id}"));
    format.map_or("null".into(), |format| format!("{} {frame}{id}", format.title()))
}

impl Answer for Explained {
    fn findings(&self) -> &[Finding] {
        match self {
            Self::One(report) => &report.findings,
            Self::Topic(report) => &report.findings,
        }
    }

    fn verdict(&self, name: &str) -> Verdict {
        match self {
            Self::One(report) => report.verdict(name),
            Self::Topic(report) => of_topic(&subject(name, report.is_selection), report),
        }
    }
}

impl KnownError {
    /// Its name and what it means.
    pub fn verdict(&self) -> Verdict {
        let code = self.error_code.map_or(String::new(), |code| format!(" (error {code})"));
        Verdict::new(Tone::Plain, format!("{}{code}:", self.name), &self.meaning)
    }
}

impl Explanation {
    pub(super) fn verdict(&self, name: &str) -> Verdict {
        if self.kind == Kind::Message {
            let unknown = || Verdict::new(Tone::Error, "Not recognised.", "");
            return self.errors.first().map_or_else(unknown, KnownError::verdict);
        }
        let what =
            describe_payload(self.framing.unwrap_or(Framing::None), self.format, self.schema_id);
        let (tone, title, text) = match (self.cause, self.findings.first()) {
            (Some(cause), _) if self.blame == Some(Blame::Reader) => {
                let text = format!("recordscope lacks what it needs to judge {name} ({cause}).");
                (Tone::Warning, "Cannot tell:", text)
            }
            (Some(cause), _) if self.blame == Some(Blame::Consumer) => {
                let text =
                    format!("{name} is no poison pill, but this consumer fails on it as {cause}.");
                (Tone::Error, "Wrong consumer:", text)
            }
            (Some(cause), Some(first)) if first.is_error() => {
                (Tone::Error, "Unreadable:", format!("{name} fails as {cause}."))
            }
            (Some(cause), _) => {
                (Tone::Warning, "Not for a registry's deserializer:", format!("{name} is {cause}."))
            }
            (None, Some(first)) if first.code == Code::SchemaNeeded => {
                (Tone::Warning, "Needs its schema:", format!("{name} looks like {what}."))
            }
            (None, _) if self.findings.iter().any(|it| it.code == Code::SchemaGuessed) => (
                Tone::Warning,
                "A guess:",
                format!("{name} is {what}, and several schemas fit it."),
            ),
            (None, _) => (Tone::of(&self.findings), "Readable:", format!("{name} is {what}.")),
        };
        Verdict::new(tone, title, text)
    }
}

fn of_topic(name: &str, report: &TopicExplanation) -> Verdict {
    let (payloads, records) = (Count(report.payloads, "payload"), Count(report.records, "record"));
    let some = format!("{payloads} in the {records} of {name}");
    let (tone, title, mut text) = match report.verdict {
        TopicVerdict::Pills => {
            (Tone::Error, "Poison pills:", format!("a consumer fails on {some}."))
        }
        TopicVerdict::Consumer => (
            Tone::Error,
            "Wrong consumer:",
            format!("it fails on {some}, through no fault of theirs."),
        ),
        TopicVerdict::Damaged => (
            Tone::Error,
            "Damaged:",
            format!("{name} has no poison pill in the {records} that can be read."),
        ),
        TopicVerdict::Sound => {
            (Tone::of(&report.findings), "No poison pills", format!("in the {records} of {name}."))
        }
        TopicVerdict::Unknown if report.records == 0 => {
            (Tone::Warning, "Cannot tell:", format!("no record of {name} was checked."))
        }
        TopicVerdict::Unknown => {
            (Tone::Warning, "Cannot tell:", format!("{some} could not be judged."))
        }
    };
    if let Some(framing) = report.framing {
        text += &format!(
            " Most values are {}.",
            describe_payload(framing, report.format, report.schema_id)
        );
    }
    Verdict::new(tone, title, text)
}

impl Answer for CompatReport {
    fn findings(&self) -> &[Finding] {
        match self {
            Self::Single(single) => &single.verdict.findings,
            Self::Matrix(matrix) => &matrix.findings,
        }
    }

    fn verdict(&self, name: &str) -> Verdict {
        match self {
            Self::Single(single) => of_fetch(single),
            Self::Matrix(_) => Verdict::new(
                Tone::Plain,
                "What each client gets",
                format!("from each broker, for {name}:"),
            ),
        }
    }
}

fn of_fetch(Single { verdict: fetch, size, converted_size, .. }: &Single) -> Verdict {
    let client = match fetch.client {
        Some(client) => format!("a {client} consumer (Fetch {})", fetch.fetch_version),
        None => format!("a client with Fetch {}", fetch.fetch_version),
    };
    let who = format!("on broker {}, {client}", fetch.broker);
    let (tone, title, text) = match (&fetch.failure, *converted_size, fetch.magic) {
        (Some(_), ..) => {
            let place =
                fetch.first_failing_offset.map_or(String::new(), |it| format!(" at offset {it}"));
            (Tone::Error, "Fails:", format!("{who} sticks{place}."))
        }
        (None, Some(converted), magic) => {
            let (magic, change) =
                (magic.unwrap_or_default(), 100.0 * (converted as f64 / *size as f64 - 1.0));
            let sizes = format!("{} for {} stored ({change:+.0}%)", Size(converted), Size(*size));
            (Tone::Warning, "Converted:", format!("{who} gets magic {magic}: {sizes}."))
        }
        (None, None, None) => (
            Tone::Warning,
            "No data:",
            "there is no batch to fetch, or none from that offset on.".into(),
        ),
        (None, None, Some(magic)) => (
            Tone::Good,
            "Unchanged:",
            format!("{who} gets the data as it is stored, in magic {magic}."),
        ),
    };
    Verdict::new(tone, title, text)
}
