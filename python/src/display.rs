//! What a notebook shows: the annotated bytes of a batch or a record.

use std::sync::Arc;

use bytes::Bytes;
use pyo3::prelude::*;
use recordscope_core::log::Log;
use recordscope_core::ops::bytes::{Annotation, Field, FieldValue, annotate_decoded};
use recordscope_core::ops::records::CollectRecords;
use recordscope_core::payload::Decoding;
use recordscope_core::scan::{Filter, ReadOptions, Sequential};
use recordscope_core::source::{Origin, ReadError};
use recordscope_core::text::preview;
use serde::Serialize;

use crate::errors::{Fallible, to_json};

const SHOWN_FIELDS: usize = 200;
const SHOWN_BYTES: usize = 48;
const SHOWN_TEXT: usize = 200;

/// The HTML of a record or a batch, which Python makes.
pub fn html(object: &Bound<'_, PyAny>, kind: &str) -> PyResult<String> {
    object.py().import("recordscope._display.records")?.call_method1(kind, (object,))?.extract()
}

/// A batch as it is stored.
pub struct Stored<'a> {
    pub origin: &'a Arc<Origin>,
    pub position: u64,
    pub bytes: Bytes,
    pub options: ReadOptions,
}

#[derive(Serialize)]
struct ShownField<'a> {
    path: &'a str,
    start: u64,
    size: usize,
    /// Whether `start` is a position in the decompressed records.
    decompressed: bool,
    /// Its first bytes; `None` for a secret.
    bytes: Option<&'a [u8]>,
    value: String,
    meaning: Option<&'a str>,
}

impl Stored<'_> {
    /// The JSON of the first fields and of their number: the batch's, or one record's.
    pub fn byte_map(self, decoding: &Decoding, offset: Option<i64>) -> Fallible<String> {
        let mut log = Log::from_bytes(Origin::clone(self.origin), self.bytes);
        log.options.max_batch_size = self.options.max_batch_size;
        log.options.ignore_crc = true;
        let mut steps = annotate_decoded(&log, &Filter::default(), None, decoding);
        let annotation = steps.find_map(|step| step.map(|step| step.output).transpose());
        let Some(annotation) = annotation.transpose()? else {
            return Ok(to_json(&([(); 0], 0))?);
        };
        let prefix = offset.map_or(Ok(String::new()), |offset| prefix_of(&log, offset))?;
        let mut fields = annotation.fields.iter().filter(|it| it.path.starts_with(&prefix));
        let shown = fields.by_ref().take(SHOWN_FIELDS);
        let shown = Vec::from_iter(shown.map(|field| show(&annotation, field, self.position)));
        Ok(to_json(&(&shown, shown.len() + fields.count()))?)
    }
}

/// How the paths of a record's fields start. An old, uncompressed message is all one record.
fn prefix_of(log: &Log, offset: i64) -> Result<String, ReadError> {
    let everything = Filter { control: true, ..Filter::default() };
    for step in log.read(CollectRecords, &everything, &Sequential) {
        for (header, records) in step?.output {
            let is_plain = header.magic < 2 && header.compression.name() == "none";
            let index = records.view().iter().position(|record| record.offset == offset);
            if let Some(index) = index.filter(|_| !is_plain) {
                return Ok(format!("records[{index}]."));
            }
        }
    }
    Ok(String::new())
}

fn show<'a>(annotation: &'a Annotation, field: &'a Field, position: u64) -> ShownField<'a> {
    let bytes = annotation.bytes_of(field);
    let is_hidden = field.value == FieldValue::Hidden;
    ShownField {
        path: &field.path,
        start: field.decompressed.as_ref().map_or(position + field.start, |span| span.start),
        size: bytes.len(),
        decompressed: field.decompressed.is_some(),
        bytes: (!is_hidden).then(|| &bytes[..bytes.len().min(SHOWN_BYTES)]),
        value: match &field.value {
            FieldValue::Integer(number) => number.to_string(),
            FieldValue::Text(text) | FieldValue::Json(text) => {
                preview(text.as_bytes(), SHOWN_TEXT).into_owned()
            }
            _ => String::new(),
        },
        meaning: field.meaning.as_deref(),
    }
}
