//! One key or value, with whatever came along with it.

use bytes::Bytes;

use crate::finding::{Blame, Code, Finding};
use crate::log::{Form, Log};
use crate::ops::explain::{self, Explanation};
use crate::ops::records::CollectRecords;
use crate::ops::reframe::{self, ReframeOptions};
use crate::payload::{Decoding, Part, Payload};
use crate::record::{Header, OwnedRecords};
use crate::scan::{Filter, Sequential};
use crate::source::Origin;
use crate::text::as_text;

/// An input that is one key or value, or else an error message.
#[derive(Clone)]
pub struct Standalone {
    bytes: Bytes,
    pub(super) as_log: Log,
    /// The only record of an envelope.
    record: Option<Box<(OwnedRecords, Origin)>>,
    /// The words around pasted bytes.
    context: String,
    /// Whether the user has said that it is a payload.
    is_named: bool,
}

impl Standalone {
    pub(super) fn new(bytes: Bytes, as_log: Log, context: String, is_named: bool) -> Self {
        Self { bytes, as_log, record: None, context, is_named }
    }

    pub(super) fn of_only_record(log: &Log) -> Option<Self> {
        let mut found = None;
        for step in log.read(CollectRecords, &Filter::default(), &Sequential) {
            // The explanation of the payload names that one too.
            let step = step
                .ok()
                .filter(|step| step.finding.iter().all(|it| it.code == Code::Utf8Mangled))?;
            for (_, records) in step.output {
                if found.is_some() || records.view().iter().len() != 1 {
                    return None;
                }
                found = Some(Box::new((records, Origin::clone(&step.origin))));
            }
        }
        let value = found.as_ref()?.0.view().iter().next()?.value.map(Bytes::copy_from_slice);
        Some(Self {
            record: found,
            ..Self::new(value.unwrap_or_default(), log.clone(), String::new(), true)
        })
    }

    /// The bytes; of an envelope's record, its value.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The layers that were taken off, outermost first.
    pub fn form(&self) -> &[Form] {
        self.as_log.form()
    }

    /// What is wrong with those layers, such as a print that was cut short.
    pub fn findings(&self) -> Vec<Finding> {
        self.as_log.wrapping_findings()
    }

    /// The topic and partition, if an envelope names them.
    pub fn origin(&self) -> Option<&Origin> {
        self.record.as_ref().map(|record| &record.1)
    }

    /// The payload as `part`, with `headers` after those that an envelope gives it.
    pub fn payload<'a>(
        &'a self,
        part: Part,
        headers: impl IntoIterator<Item = Header<'a>>,
    ) -> Payload<'a> {
        let Some(record) = self.record.as_ref().and_then(|record| record.0.view().iter().next())
        else {
            return Payload::new(part, Some(&self.bytes), headers);
        };
        let bytes = if part == Part::Key { record.key } else { record.value };
        Payload::new(part, bytes, record.headers.chain(headers))
    }

    /// Whether it has a frame, or is known in another way to be a payload and not just a small file.
    pub fn is_certain(&self) -> bool {
        self.is_named || self.payload(Part::Value, []).is_framed()
    }

    /// The input as text, if it is text in which no bytes were found.
    pub fn text(&self) -> Option<&str> {
        let is_plain = !self.is_named && !self.form().iter().any(|form| form.is_pasted());
        as_text(&self.bytes).filter(|_| is_plain)
    }

    /// The input as an error message, if it is one rather than a payload. That it was typed, and
    /// not read from a file, speaks for that; options for decoding say that it `is_data`.
    pub fn message(&self, is_typed: bool, is_data: bool) -> Option<&str> {
        self.text().filter(|text| match (is_typed, is_data) {
            (true, false) => true,
            (false, true) => false,
            _ => explain::is_message(text),
        })
    }

    /// Reframes `payload`, which [`Standalone::payload`] made, unless some of its bytes are missing.
    pub fn reframe(
        &self,
        decoding: &Decoding,
        payload: Payload<'_>,
        options: &ReframeOptions,
    ) -> (Option<Vec<u8>>, reframe::ReframeReport) {
        let (bytes, mut report) = reframe::payload(decoding, payload, options);
        report.refused |= self.findings().iter().any(Finding::is_error);
        report.findings.splice(..0, self.findings());
        (bytes.filter(|_| !report.refused), report)
    }

    /// Explains `payload`, which [`Standalone::payload`] made, and any error message around its bytes.
    pub fn explain(&self, decoding: &Decoding, payload: Payload<'_>) -> Explanation {
        let mut answer = explain::payload(decoding, payload);
        answer.form = self.form().into();
        if explain::is_message(&self.context) {
            answer.add_message(&self.context);
        }
        if self.bytes.is_empty() && !self.is_named && answer.cause.is_some() {
            answer.blame = Some(Blame::Reader);
            for finding in answer.findings.iter_mut().filter(|it| it.code == Code::EmptyPayload) {
                finding.blame = answer.blame;
                finding.message =
                    "The input has no bytes, as when a dump has failed or found no record.".into();
                finding.fix = "Check the command that wrote it. If it is a record's empty key or value, add --as payload.".into();
            }
        }
        let is_all = !self.context.contains(char::is_alphanumeric);
        if is_all && answer.cause.is_none() && decoding.consumer(payload.part).is_some() {
            // Where a consumer fails on sound bytes, the record may hold their text instead.
            answer.other_causes.extend(match self.form() {
                [Form::Base64, ..] => Some(Code::Base64Text.name()),
                [Form::Hex, ..] => Some(Code::HexText.name()),
                _ => None,
            });
        }
        let findings = self.findings();
        if findings.iter().any(Finding::is_error) {
            // Whatever else seems wrong may come from the missing bytes.
            (answer.cause, answer.other_causes) = (Some(Code::Truncated.name()), Vec::new());
            (answer.blame, answer.skip_command) = (Some(Blame::Reader), None);
            answer.findings.retain(|finding| finding.code == Code::SchemaNeeded);
        }
        let (errors, warnings): (Vec<_>, _) = findings.into_iter().partition(Finding::is_error);
        let errors = errors.into_iter().map(|error| error.blaming(Blame::Reader)).collect();
        answer.findings = [errors, answer.findings, warnings].concat();
        answer
    }
}
