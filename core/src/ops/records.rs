//! The records of an input: as JSON lines, or as values that outlive the scan.

use std::ops::Range;

use super::bytes::FieldPath;
use crate::record::control::{self, ControlType};
use crate::record::{Batch, BatchHeader, Header, OwnedRecords, Record, Records};
use crate::scan::{Job, Scope};
use crate::source::Origin;
use crate::text::json::{Json, is_document};
use crate::text::{as_text, preview};
use crate::wire::{Cursor, Observer, Value};

/// Writes the lines of `records --json`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RecordLines {
    /// Whether keys, values and header values are all base64.
    pub raw: bool,
}

impl Job for RecordLines {
    type Output = Vec<u8>;
    /// The start of a line, which is the same for a whole batch.
    type Scratch = Vec<u8>;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        start: &mut Vec<u8>,
        out: &mut Vec<u8>,
    ) {
        start.clear();
        Json(start).raw("{\"topic\":").nullable(origin.topic.as_deref(), Json::string);
        Json(start)
            .raw(",\"partition\":")
            .nullable(origin.partition, Json::integer)
            .raw(",\"offset\":");
        for record in records.iter() {
            out.extend_from_slice(start);
            let json = &mut Json(out);
            json.integer(record.offset).raw(",\"timestamp\":").integer(record.timestamp);
            json.raw(",\"magic\":").integer(batch.header.magic);
            let key_format = self.write_payload(json.raw(",\"key\":"), record.key);
            json.raw(",\"key_format\":").raw(key_format).raw(",\"key_schema_id\":null");
            let format = self.write_payload(json.raw(",\"value\":"), record.value);
            json.raw(",\"value_format\":").raw(format).raw(",\"value_schema_id\":null");
            json.raw(",\"headers\":")
                .array(record.headers.clone(), |json, header| self.write_header(json, header));
            // Nothing else on such a line would tell `build` that its headers are not base64.
            let looks_raw =
                [key_format, format].iter().all(|format| matches!(*format, "null" | "\"base64\""));
            if looks_raw && !self.raw && record.headers.len() > 0 {
                json.raw(",\"header_format\":\"text\"");
            }
            if batch.header.control {
                write_control(json, &batch.header, &record);
            }
            json.raw(",\"error\":null}\n");
        }
    }
}

impl RecordLines {
    fn text<'a>(&self, bytes: &'a [u8]) -> Option<&'a str> {
        if self.raw { None } else { as_text(bytes) }
    }

    /// Returns the format, as JSON.
    fn write_payload(&self, json: &mut Json<'_>, payload: Option<&[u8]>) -> &'static str {
        let (_, format) = match payload.map(|bytes| (bytes, self.text(bytes))) {
            None => (json.raw("null"), "null"),
            Some((_, Some(text))) if is_document(text) => (json.document(text), "\"json\""),
            Some((_, Some(text))) => (json.string(text), "\"text\""),
            Some((bytes, None)) => (json.base64(bytes), "\"base64\""),
        };
        format
    }

    fn write_header(&self, json: &mut Json<'_>, header: Header<'_>) {
        json.raw("[").lossy_string(header.name).raw(",");
        json.nullable(header.value, |json, bytes| match self.text(bytes) {
            Some(text) => json.string(text),
            None if self.raw => json.base64(bytes),
            // A header has no format field to tell base64 from text.
            None => json.raw("{\"base64\":").base64(bytes).raw("}"),
        });
        json.raw("]");
    }
}

fn write_control(json: &mut Json<'_>, batch: &BatchHeader, record: &Record<'_>) {
    let control = Control::of(record);
    json.raw(",\"control\":{\"type\":").string(control.kind);
    json.raw(",\"producer_id\":")
        .integer(batch.producer_id)
        .raw(",\"producer_epoch\":")
        .integer(batch.producer_epoch);
    for (path, value) in &control.fields {
        json.raw(",").string(path).raw(":").document(&value.to_string());
    }
    json.raw("}");
}

/// What a control record says.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Control {
    /// `commit`, `abort`, `leader_change` and so on, or `unknown`.
    pub kind: &'static str,
    /// The fields of its value by path, such as `voters[0].voter_id`; none if its layout is unknown.
    pub fields: Vec<(String, serde_json::Value)>,
}

impl Control {
    /// Reads a record of a control batch.
    pub fn of(record: &Record<'_>) -> Self {
        let kind = ControlType::of(record.key).unwrap_or(ControlType(-1));
        let mut listener = ControlFields::default();
        if let Some(value) = record.value.filter(|value| kind.describes(value)) {
            let _ = control::read_value(&mut Cursor::new(value, 0, &mut listener), kind);
        }
        Self { kind: kind.name(), fields: listener.fields }
    }
}

#[derive(Default)]
struct ControlFields {
    path: FieldPath,
    fields: Vec<(String, serde_json::Value)>,
}

impl Observer for ControlFields {
    fn field(&mut self, name: &'static str, _: Range<usize>, value: Value<'_>) {
        if name != "version" && !name.ends_with("_count") && !name.ends_with("_length") {
            let value = match value {
                Value::Integer(number) => number.into(),
                Value::Bytes(bytes) => preview(bytes, usize::MAX).into(),
            };
            self.fields.push((self.path.join(name), value));
        }
    }

    fn enter(&mut self, list: &'static str, index: usize) {
        self.path.enter(list, index);
    }

    fn leave(&mut self) {
        self.path.leave();
    }
}

/// Collects the selected records of each batch.
#[derive(Clone, Copy, Debug, Default)]
pub struct CollectRecords;

impl Job for CollectRecords {
    type Output = Vec<(BatchHeader, OwnedRecords)>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        _: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        out: &mut Self::Output,
    ) {
        out.push((batch.header, records.into_owned()));
    }
}
