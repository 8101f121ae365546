//! What is this payload, this topic or this error message, and why does a consumer fail on it?

#[cfg(feature = "complete")]
mod alike;
mod catalogue;
mod classify;
mod clues;
mod error_text;
mod ranges;
mod senders;
mod topic;
mod trace;
mod versions;

use serde::Serialize;
use serde_json::value::RawValue;

#[cfg(feature = "complete")]
pub use alike::Precheck;
pub use classify::Alike;
pub(super) use classify::Classify;
pub(crate) use error_text::is_typed_message;
pub use error_text::{KnownError, is_message, message};
pub use senders::{Trait, TraitKind};
pub(super) use topic::Grouping;
pub use topic::{Group, Skip, TopicExplanation, TopicScan, TopicVerdict};
pub use versions::SchemaChanges;

use crate::finding::{Blame, Code, Finding};
use crate::log::Form;
use crate::payload::diagnose::{Diagnosis, Effort, Reading};
use crate::payload::{
    Cache, Content, Decoding, Format, Frame, Framing, Known, Outline, Payload, SchemaId, Secrecy,
    header_text,
};
use crate::record::Header;
use crate::schema::{Encryption, JsonSink, Options};
use crate::text::json::is_document;
use crate::text::{as_text, spelt, spelt_flag};

/// What was explained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(
    feature = "schemars",
    derive(schemars::JsonSchema),
    schemars(rename = "ExplanationKind")
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// One key or value.
    #[default]
    Payload,
    /// An error message or a stack trace.
    Message,
    /// The records of a log.
    Topic,
}

/// A schema, as a report names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SchemaName {
    /// Its id in a registry.
    pub id: Option<SchemaId>,
    /// A subject that it is registered under.
    pub subject: Option<String>,
    /// Its version there.
    pub version: Option<i32>,
    /// The file that it came from.
    pub file: Option<String>,
    /// The full name of its record or message.
    pub name: Option<String>,
}

impl From<&Content> for SchemaName {
    fn from(content: &Content) -> Self {
        let schema = content.schema.as_deref();
        let (subject, version) = schema.and_then(|it| it.subjects.first().cloned()).unzip();
        Self {
            id: schema.and_then(|it| it.id()),
            subject,
            version,
            file: schema.and_then(|it| it.definition.file.clone()),
            name: content.plan.full_name().map(Into::into),
        }
    }
}

/// The answer about a payload or an error message.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Explanation {
    /// Which of the two it is about.
    pub kind: Kind,
    /// The layers that were taken off the input, outermost first.
    pub form: Vec<Form>,
    /// How the payload names its schema.
    pub framing: Option<Framing>,
    /// How its data is encoded.
    pub format: Option<Format>,
    /// The id in its frame.
    pub schema_id: Option<SchemaId>,
    /// The frame's choice of a Protobuf message.
    pub message_indexes: Option<Vec<u32>>,
    /// The full name of that message.
    pub message_type: Option<String>,
    /// What it holds, as JSON text, in which long integers are exact. Of a message, the stack trace
    /// that was taken out of JSON.
    pub value: Option<Box<RawValue>>,
    /// The same with the logical types that most Avro libraries leave out, if that differs.
    pub typed_value: Option<Box<RawValue>>,
    /// The headers of its record, each as text.
    pub headers: Vec<(String, Option<String>)>,
    /// Why a consumer fails: a finding's code, or the name of an error.
    pub cause: Option<&'static str>,
    /// Whose failure that is.
    pub blame: Option<Blame>,
    /// Other causes that fit too.
    pub other_causes: Vec<&'static str>,
    /// The evidence and the fix for each.
    pub findings: Vec<Finding>,
    /// The schema that `value` was read with.
    pub schema: Option<SchemaName>,
    /// Other schemas that the data fits.
    pub other_schemas: Vec<SchemaName>,
    /// With a reader's schema, how that differs from the payload's own.
    pub schema_changes: Vec<SchemaChanges>,
    /// The Protobuf fields that the schema lacks, by path.
    pub unknown_fields: Option<Box<RawValue>>,
    /// What can be told without a schema.
    pub outline: Option<Outline>,
    /// The errors that a message mentions.
    pub errors: Vec<KnownError>,
    /// The command that moves a group past the record that a message names, if that is to blame.
    pub skip_command: Option<String>,
}

/// Explains one key or value.
pub fn payload(decoding: &Decoding, payload: Payload<'_>) -> Explanation {
    let mut cache = Cache::default();
    let (reader, part) = (decoding.reader(&mut cache, None), payload.part);
    let Some(bytes) = payload.bytes else {
        let of_topic = || Some(reader.profile(part).schemas.first()?.format());
        let format = of_topic().or(decoding.consumer(part).map(|it| it.format()));
        return Explanation { framing: Some(Framing::None), format, ..Explanation::default() };
    };
    let mut json = Vec::new();
    if let Some(outcome) = reader.decode_kafkas(payload, &mut JsonSink::new(&mut json))
        && outcome.format == Some(Format::Kafka)
    {
        let (framing, value) = (Some(Framing::None), one_line(&String::from_utf8_lossy(&json)));
        return Explanation { framing, format: outcome.format, value, ..Explanation::default() };
    }
    if let Some(finding) = reader.unfit_for_kafkas_topic(payload) {
        let (framing, format) = (Some(Framing::None), Some(Format::Kafka));
        let (cause, blame) = (Some(finding.code.name()), finding.blame);
        return Explanation {
            framing,
            format,
            cause,
            blame,
            findings: vec![finding],
            ..Explanation::default()
        };
    }
    if reader.hides_whole(payload) {
        let findings = vec![Secrecy::hidden(
            "The bytes are a part of the metadata log, and may hold secrets.",
        )];
        return Explanation {
            framing: Some(Framing::None),
            format: Some(Format::Kafka),
            findings,
            ..Explanation::default()
        };
    }
    let payload = reader.profile(part).apply(payload);
    let Diagnosis { best, others } = reader.diagnose(payload, Effort::Thorough);
    let is_error = reader.fault(part, &best).is_some()
        && (decoding.consumer(part).is_some() || best.is_broken());
    // Without a consumer to name, what decodes has no cause; a warning says who would fail on it.
    let is_read = best.is_sound || decoding.consumer(part).is_some();
    let blame = |reading: &Reading| {
        let blame = reader.blame(part, reading);
        let is_failure = reader.fault(part, reading).is_some();
        blame.filter(|&it| is_failure || it == Blame::Reader).unwrap_or(Blame::Unknown)
    };
    let finding = |reading: &Reading| {
        let finding = Finding::warning(reading.cause?, &reading.evidence, reading.fix(part))
            .blaming(blame(reading));
        Some(
            reading
                .span
                .iter()
                .fold(finding, |finding, span| finding.at(span.start as u64..span.end as u64)),
        )
    };
    let is_told = is_error || decoding.consumer(part).is_none() || best.flaw().is_some();
    let mut findings = Vec::from_iter(finding(&best).filter(|_| is_told));
    findings
        .iter_mut()
        .filter(|_| is_error)
        .for_each(|it| it.severity = crate::finding::Severity::Error);
    findings.extend(others.iter().filter_map(finding));
    if let Some(content) = best.content.as_ref().filter(|_| best.is_ambiguous) {
        let message = format!(
            "It is shown as {}, which is a guess: other schemas fit it as well.",
            content.title()
        );
        let fix =
            format!("Name its schema with {}.", spelt_flag(&format!("{}-schema", part.name())));
        findings.push(Finding::warning(Code::SchemaGuessed, message, fix).blaming(Blame::Reader));
    }
    let schema = best.content.as_ref().and_then(|content| content.schema.as_deref());
    findings.extend(schema.filter(|_| best.is_sound).and_then(encrypted_fields));
    let schema_changes =
        Vec::from_iter(schema.and_then(|it| SchemaChanges::of(decoding, part, it)));
    findings.extend(schema_changes.iter().flat_map(SchemaChanges::findings));

    let bytes = best.unwrapped.as_deref().unwrap_or(bytes);
    let frame = if best.unwrapped.is_some() { Frame::at_start_of(bytes) } else { payload.frame() };
    let frame = frame.filter(|_| best.framing != Framing::None);
    let frame = frame.unwrap_or(Frame::bare(bytes, ""));
    let mut explanation = describe(&best, &frame, best.json(decoding, part));
    if decoding.reader_schema(part).is_none() && best.value.is_none() {
        let typed = |it: &Content| {
            it.json(Options::all_types())
                .filter(|all| Some(all) != it.json(decoding.shown()).as_ref())
        };
        explanation.typed_value =
            best.content.as_ref().and_then(typed).and_then(|it| one_line(&it));
    }
    if explanation.value.is_none()
        && frame.id.is_some()
        && best.cause != Some(Code::UnknownId)
        && !best.is_broken()
    {
        let fix = spelt(
            "Use {--schemas} with a registry's URL, a folder of schemas or a _schemas partition, or give {--value-schema}.",
        );
        findings.push(
            Finding::warning(
                Code::SchemaNeeded,
                "Its schema is not at hand, so the data is only outlined.",
                fix,
            )
            .blaming(Blame::Reader),
        );
    }
    if !best.is_sound {
        let data = best.content.as_ref().map_or(frame, |content| Frame::bare(&content.body, ""));
        let fitting = decoding.fitting(&data);
        let names = fitting.iter().map(SchemaName::from);
        explanation.other_schemas =
            names.filter(|it| Some(it) != explanation.schema.as_ref()).collect();
    }
    let cause = best.cause.filter(|_| is_error || !is_read);
    Explanation {
        cause: cause.map(Code::name),
        blame: cause.map(|_| blame(&best)),
        other_causes: others.iter().filter_map(|reading| Some(reading.cause?.name())).collect(),
        findings,
        schema_changes,
        ..explanation
    }
}

impl Explanation {
    /// Adds the headers of the payload's record, and what they say of it.
    pub(crate) fn add_headers<'h>(&mut self, headers: impl Iterator<Item = Header<'h>>) {
        let shown = |it: Header<'_>| {
            (String::from_utf8_lossy(it.name).into(), header_text(it).map(Into::into))
        };
        self.headers = headers.map(shown).collect();
        let get = |name: &str| self.headers.iter().rfind(|it| it.0 == name)?.1.as_deref();
        let is_unframed = self.framing == Some(Framing::None);
        let Some(finding) =
            self.findings.first().filter(|_| is_unframed && get("ce_specversion").is_some())
        else {
            return;
        };
        let [kind, content] =
            ["ce_type", "content-type"].map(|name| get(name).unwrap_or("not given"));
        let message = format!(
            "{} Its headers make it a CloudEvent in binary mode, whose data has no frame by design: the type is {kind}, and the content type {content}.",
            finding.message
        );
        self.findings[0].message = message;
        self.findings[0].fix =
            "Read it with CloudEventDeserializer, or with the deserializer for its content type."
                .into();
    }
}

fn encrypted_fields(schema: &Known) -> Option<Finding> {
    (schema.definition.encryption == Some(Encryption::Fields)).then(|| {
        let message = format!(
            "The rules of {} encrypt some fields, and recordscope has no keys: those show their ciphertext.",
            schema.title()
        );
        let fix = "Read them with Confluent's deserializer and access to the key.";
        Finding::warning(Code::Encrypted, message, fix).blaming(Blame::Reader)
    })
}

fn describe(reading: &Reading, frame: &Frame<'_>, json: Option<String>) -> Explanation {
    let framed_json = as_text(&frame.data).filter(|text| json.is_none() && is_document(text));
    let json = json.or(framed_json.map(Into::into));
    let is_opaque = json.is_none() && reading.cause != Some(Code::JavaSerialization);
    let outline = is_opaque
        .then(|| Outline::of(frame))
        .flatten()
        .filter(|it| reading.format.is_none_or(|format| format == it.format));
    let plan = reading.content.as_ref().map(|content| &content.plan);
    let guessed = framed_json.map(|_| Format::Json).or(outline.as_ref().map(|it| it.format));
    Explanation {
        framing: Some(reading.framing),
        format: reading.format.or(guessed).or(Some(Format::Base64)),
        schema_id: reading.schema_id,
        message_indexes: reading
            .message_indexes
            .clone()
            .or_else(|| outline.as_ref()?.message_indexes.clone()),
        message_type: plan
            .and_then(|plan| plan.message_indexes().and(plan.full_name()))
            .map(Into::into),
        value: json.and_then(|json| one_line(&json)),
        schema: reading.content.as_ref().map(SchemaName::from),
        unknown_fields: reading.content.as_ref().and_then(|it| one_line(&it.unknown_fields()?)),
        outline,
        ..Explanation::default()
    }
}

fn one_line(json: &str) -> Option<Box<RawValue>> {
    let mut line = Vec::new();
    crate::text::json::Json(&mut line).document(json);
    RawValue::from_string(String::from_utf8(line).ok()?).ok()
}

/// Moves a group to `offset`. Words in capitals stand for what is not known.
fn skip_command(topic: Option<&str>, partition: Option<i32>, offset: i64) -> String {
    // It is made to be pasted into a shell, and a file's name can hold anything.
    let is_legal = |name: &&str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let topic = topic.filter(is_legal).unwrap_or("TOPIC");
    let partition = partition.map_or("PARTITION".into(), |number| number.to_string());
    format!(
        "kafka-consumer-groups --bootstrap-server BROKER --group GROUP --topic {topic}:{partition} \
         --reset-offsets --to-offset {offset} --execute"
    )
}
