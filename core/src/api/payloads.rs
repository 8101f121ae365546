//! What keys and values mean: `decode` and `explain`.

use serde::{Deserialize, Serialize};

use super::{Input, Run};
use crate::error::Error;
use crate::finding::{Blame, Code, Finding};
use crate::log::Form;
use crate::open::Standalone;
use crate::ops::explain::{self, Explanation, TopicExplanation, TopicScan};
use crate::options::{HeaderPairs, Headers};
use crate::payload::{Cache, DecodeOptions, Decoding, Format, Framing, Part, Payload};
use crate::record::Header;
use crate::scan::{Executor, Filter};
use crate::schema::Sink;
use crate::source::Origin;
use crate::text::{escape, spelt};

/// What is known about the record of a lone payload.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct PayloadOptions {
    /// The record's headers, which may hold the payload's schema id.
    #[serde(with = "Headers")]
    pub headers: HeaderPairs,
}

impl PayloadOptions {
    /// `bytes` as the `part` of that record.
    pub fn payload<'a>(&'a self, part: Part, bytes: Option<&'a [u8]>) -> Payload<'a> {
        Payload::new(part, bytes, borrowed(&self.headers))
    }
}

fn borrowed(headers: &HeaderPairs) -> impl Iterator<Item = Header<'_>> {
    headers.iter().map(|(name, value)| Header { name, value: value.as_deref() })
}

/// The answer of `explain`, which depends on what the input is.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Explained {
    /// One key or value, or an error message.
    One(Box<Explanation>),
    /// The records of a log.
    Topic(Box<TopicExplanation>),
}

/// What became of a payload that has no fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decoded {
    /// The sink has its value.
    Value,
    /// It is in no known format, so its value is its bytes.
    Bytes,
}

/// Decodes one key or value into `sink`. One that does not decode is [`Error::Damage`].
#[inline]
pub fn decode(
    decoding: &Decoding,
    cache: &mut Cache,
    origin: Option<&Origin>,
    payload: Payload<'_>,
    sink: &mut impl Sink,
) -> Result<Decoded, Error> {
    let (code, message, fix) = match decoding.reader(cache, origin).decode(payload, sink) {
        Ok(outcome) if outcome.format != Some(Format::Base64) => return Ok(Decoded::Value),
        Ok(outcome) if outcome.framing == Framing::None => return Ok(Decoded::Bytes),
        Ok(outcome) => {
            let id = outcome.schema_id.map_or(String::new(), |id| format!(" {id}"));
            let fix = spelt("Give it among {--schemas}; explain outlines the data without it.");
            (Code::SchemaNeeded, format!("Its schema{id} is not at hand."), fix)
        }
        Err(problem) => (problem.cause, problem.message, problem.fix),
    };
    if code == Code::SchemaUnavailable {
        return Err(Error::Registry(escape(&message).into()));
    }
    let finding = Finding::error(code, escape(&message), escape(&fix));
    Err(Error::Damage(finding.in_file(origin.and_then(|it| it.file.clone())).into()))
}

impl<E: Executor> Input<E> {
    /// Why a consumer fails on a payload or on the records that `filter` selects, or what an error
    /// message means.
    pub fn explain(&self, filter: &Filter) -> Result<Run<(), Explained>, Error> {
        let Some(standalone) = self.payload() else {
            let it = self.select_as(filter, true)?;
            let run =
                it.run_decoding(|| TopicScan::new(&it.log, &it.decoding, &it.filter, &it.executor));
            return Ok(run.map_report(|report| Explained::Topic(report.into())));
        };
        // Typed text is likelier a message, and text with decoding options likelier a payload.
        let is_data = self.decoding.is_asked_for() || !self.headers.is_empty();
        let is_message = |text: &&str| match (self.is_typed, is_data) {
            (true, false) => explain::is_typed_message(text),
            (false, true) => false,
            _ => explain::is_message(text),
        };
        let explanation = match standalone.text().filter(is_message) {
            Some(text) => explain::message(text),
            None => self.explain_payload(standalone, filter)?,
        };
        Ok(Run::ready(None, Explained::One(explanation.into())))
    }

    /// The one key or value that the input is, and how to decode it. It fails for a log, and for a
    /// copy that has lost bytes.
    pub fn to_decode(&self) -> Result<(Decoding, Payload<'_>), Error> {
        let problem = "the text holds records and not one payload; open it, and decode its records";
        let standalone = self.payload().ok_or_else(|| Error::Invalid(problem.into()))?;
        match standalone.findings().into_iter().find(Finding::is_error) {
            Some(damage) => Err(Error::Damage(damage.into())),
            None => self.prepare(standalone, &Filter::default()),
        }
    }

    /// Settles a lone payload's part, and its topic: the one that is stated, or else its envelope's.
    pub(super) fn prepare<'a>(
        &'a self,
        standalone: &'a Standalone,
        place: &Filter,
    ) -> Result<(Decoding, Payload<'a>), Error> {
        let mut decoding = self.select_as(place, true)?.decoding;
        let (options, origin) = (decoding.options(), standalone.origin());
        let topic = options.topic.or(&origin.and_then(|it| it.topic.clone()).into());
        let partition = options.partition.or(&origin.and_then(|it| it.partition).into());
        let part = options.standalone_part();
        if (&topic, &partition, part) != (&options.topic, &options.partition, decoding.part()) {
            let options = DecodeOptions { topic, partition, part: Some(part), ..options.clone() };
            decoding = decoding.with_options(options)?;
        }
        Ok((decoding, standalone.payload(part, borrowed(&self.headers))))
    }

    /// Explains the payload, any error message around its bytes, and the damage from copying it.
    pub(super) fn explain_payload(
        &self,
        standalone: &Standalone,
        place: &Filter,
    ) -> Result<Explanation, Error> {
        let (decoding, payload) = self.prepare(standalone, place)?;
        let call = decoding.begin();
        let mut answer = explain::payload(&decoding, payload);
        answer.form = standalone.form().into();
        answer.add_headers(standalone.headers().chain(borrowed(&self.headers)));
        if explain::is_message(&standalone.context) {
            // A record is printed after it was deserialized, so the failure lies elsewhere.
            let is_sound = !answer.findings.iter().any(Finding::is_error);
            if is_sound && standalone.form().last() == Some(&Form::Printed) && !payload.is_framed()
            {
                return Ok(explain::message(&standalone.context));
            }
            answer.add_message(&standalone.context);
        }
        if standalone.bytes().is_empty() && !standalone.is_named && answer.cause.is_some() {
            answer.blame = Some(Blame::Reader);
            for finding in answer.findings.iter_mut().filter(|it| it.code == Code::EmptyPayload) {
                finding.blame = answer.blame;
                finding.message =
                    "The input has no bytes, as when a dump has failed or found no record.".into();
                finding.fix = spelt(
                    "Check the command that wrote it. If it is a record's empty key or value, add {--as payload}.",
                );
            }
        }
        let is_all = !standalone.context.contains(char::is_alphanumeric);
        if is_all && answer.cause.is_none() && decoding.consumer(payload.part).is_some() {
            // Where a consumer fails on sound bytes, the record may hold their text instead.
            answer.other_causes.extend(match standalone.form() {
                [Form::Base64, ..] => Some(Code::Base64Text.name()),
                [Form::Hex, ..] => Some(Code::HexText.name()),
                _ => None,
            });
        }
        let findings = standalone.findings();
        if findings.iter().any(Finding::is_error) {
            // Whatever else seems wrong may come from the missing bytes.
            (answer.cause, answer.other_causes) = (Some(Code::Truncated.name()), Vec::new());
            (answer.blame, answer.skip_command) = (Some(Blame::Reader), None);
            answer.findings.retain(|finding| finding.code == Code::SchemaNeeded);
        }
        let (errors, warnings): (Vec<_>, _) = findings.into_iter().partition(Finding::is_error);
        let errors = errors.into_iter().map(|error| error.blaming(Blame::Reader)).collect();
        answer.findings = [errors, answer.findings, warnings].concat();
        call.check().map(|()| answer)
    }
}
