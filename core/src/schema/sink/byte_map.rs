//! Which bytes hold which field.

use std::ops::Range;

use super::{Name, RecordType, Sink};
use crate::schema::Value;
use crate::schema::error::Step;

/// A span of bytes, and what it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MappedField {
    /// Its first byte.
    pub start: usize,
    /// One past its last byte.
    pub end: usize,
    /// Such as `lines[2].price`; empty at the top. Not yet escaped.
    pub path: String,
    /// For bytes that are not the field's value, what they are: `length`, `tag`, `branch`, ….
    pub detail: Option<&'static str>,
    /// The value, as JSON.
    pub json: String,
}

/// Lists the fields of a payload with their bytes.
///
/// Unlike other sinks it keeps what came before an error, since that shows where a reading went
/// astray. Values that take no bytes are left out.
#[derive(Debug, Default)]
pub struct ByteMap {
    fields: Vec<MappedField>,
    path: String,
    /// For each open record, list or map: the length of its own path, and its items so far.
    open: Vec<(usize, usize)>,
    /// See [`Sink::elsewhere`].
    stored: Option<Range<usize>>,
    has_only_unknown: bool,
    /// Inside a field that the schema lacks: how many were `open` around it.
    unknown_at: Option<usize>,
}

impl ByteMap {
    /// One that lists only the values of the Protobuf fields that the schema lacks, even if they are
    /// empty. Their paths are like `lines[2].#7`.
    pub(crate) fn of_unknown_fields() -> Self {
        Self { has_only_unknown: true, ..Self::default() }
    }

    /// The fields, in the order of their bytes.
    pub fn into_fields(mut self) -> Vec<MappedField> {
        self.fields.sort_by_key(|field| field.start);
        self.fields
    }

    fn push(&mut self, detail: Option<&'static str>, value: Value<'_>, span: Range<usize>) {
        let span = self.stored.clone().filter(|_| !span.is_empty()).unwrap_or(span);
        let is_unknown = self.unknown_at.is_some() && detail.is_none();
        if is_unknown || !self.has_only_unknown && !span.is_empty() {
            let mut json = Vec::new();
            value.write_json(&mut json);
            let (path, json) = (self.path.clone(), String::from_utf8_lossy(&json).into_owned());
            self.fields.push(MappedField { start: span.start, end: span.end, path, detail, json });
        }
    }

    fn enter(&mut self) {
        self.open.push((self.path.len(), 0));
    }

    fn leave(&mut self) {
        self.open.pop();
        self.finish_value();
    }

    fn finish_value(&mut self) {
        self.unknown_at.take_if(|depth| *depth == self.open.len());
        self.path.truncate(self.open.last().map_or(0, |&(length, _)| length));
    }
}

impl Sink for ByteMap {
    fn begin(&mut self) {
        self.open.clear();
        self.path.clear();
        self.stored = None;
    }

    fn value(&mut self, value: Value<'_>, span: Range<usize>) {
        self.push(None, value, span);
        self.finish_value();
    }

    fn begin_record(&mut self, _: &RecordType) {
        self.enter();
    }

    fn field(&mut self, _: usize, name: &Name) {
        Step::Field(name.as_str()).append_to(&mut self.path);
    }

    fn end_record(&mut self) {
        self.leave();
    }

    fn begin_list(&mut self) {
        self.enter();
    }

    fn item(&mut self) {
        if let Some((_, items)) = self.open.last_mut() {
            Step::Item(*items).append_to(&mut self.path);
            *items += 1;
        }
    }

    fn end_list(&mut self) {
        self.leave();
    }

    fn begin_map(&mut self) {
        self.enter();
    }

    fn key(&mut self, key: &str, span: Range<usize>) {
        // A map's key may start like that too, but takes bytes.
        if self.has_only_unknown && span.is_empty() && key.starts_with('#') {
            self.unknown_at = Some(self.open.len());
        }
        let step = if self.unknown_at.is_some() { Step::Field(key) } else { Step::Key(key) };
        step.append_to(&mut self.path);
        self.push(Some("key"), Value::Text(key), span);
    }

    fn end_map(&mut self) {
        self.leave();
    }

    fn elsewhere(&mut self, stored: Option<Range<usize>>) {
        self.stored = stored;
    }

    fn detail(&mut self, label: &'static str, value: Value<'_>, span: Range<usize>) {
        self.push(Some(label), value, span);
    }
}
