//! One key or value, with whatever came along with it.

use bytes::Bytes;

use crate::finding::{Code, Finding};
use crate::log::{Form, Log};
use crate::payload::{Part, Payload};
use crate::record::{Header, OwnedRecords};
use crate::scan::collect::CollectRecords;
use crate::scan::{Filter, Sequential};
use crate::source::Origin;
use crate::text::as_text;

/// An input that is one key or value, or else an error message.
#[derive(Clone)]
pub struct Standalone {
    /// `None` for null.
    bytes: Option<Bytes>,
    pub(super) as_log: Log,
    /// The only record of an envelope.
    record: Option<Box<(OwnedRecords, Origin)>>,
    /// The words around pasted bytes.
    pub(crate) context: String,
    /// Whether the user has said that it is a payload.
    pub(crate) is_named: bool,
}

impl Standalone {
    pub(super) fn new(bytes: Bytes, as_log: Log, context: String, is_named: bool) -> Self {
        Self { bytes: Some(bytes), as_log, record: None, context, is_named }
    }

    /// Bytes that are a key or value as they stand; `None` for null.
    pub(crate) fn of_bytes(bytes: Option<Bytes>) -> Self {
        let as_log = Log::from_bytes(Origin::default(), bytes.clone().unwrap_or_default());
        Self { bytes, as_log, record: None, context: String::new(), is_named: true }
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
        self.bytes.as_deref().unwrap_or_default()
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
            return Payload::new(part, self.bytes.as_deref(), headers);
        };
        let bytes = if part == Part::Key { record.key } else { record.value };
        Payload::new(part, bytes, record.headers.chain(headers))
    }

    /// Those that an envelope gives it.
    pub(crate) fn headers(&self) -> impl Iterator<Item = Header<'_>> {
        self.record.iter().flat_map(|it| it.0.view().iter()).flat_map(|record| record.headers)
    }

    /// Whether it has a frame, or is known in another way to be a payload and not just a small file.
    pub fn is_certain(&self) -> bool {
        self.is_named || self.payload(Part::Value, []).is_framed()
    }

    /// The input as text, if it is text in which no bytes were found.
    pub fn text(&self) -> Option<&str> {
        let is_plain = !self.is_named && !self.form().iter().any(|form| form.is_pasted());
        as_text(self.bytes()).filter(|_| is_plain)
    }
}
