//! The annotated bytes.

use recordscope_core::ops::bytes::{
    Annotation, Field, FieldValue, annotate_decoded, annotate_payload,
};
use serde::Serialize;
use serde_bytes::Bytes;
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::open::Held;
use crate::scan::Scan;
use crate::schemas::Decoder;
use crate::{JsResult, to_js};

/// Each step's output is null, or `Annotation` of `../js/fields.ts`.
#[wasm_bindgen]
pub fn fields(input: Input, decoder: &Decoder, at: Option<f64>) -> JsResult<Scan> {
    let (log, filter) = input.into_selection(js_sys::Object::new().into())?;
    let steps = annotate_decoded(&log, &filter, at.map(|at| at as u64), &decoder.decoding);
    Ok(Scan::new(steps, |annotation| to_js(&annotation.as_ref().map(JsAnnotation::from))))
}

/// Like [`fields`], for an index, a checkpoint or another of a broker's small files.
#[cfg(feature = "full")]
#[wasm_bindgen]
pub fn file_fields(held: &Held, at: Option<f64>) -> JsResult<Scan> {
    let parts = held.broker_file()?.annotate(at.map(|at| at as u64)).map_err(crate::error)?;
    Ok(Scan::of(parts.map(|part| Ok((to_js(&JsAnnotation::from(&part))?, None)))))
}

/// The `Annotation` of a key or value that was pasted, or came in an envelope.
#[wasm_bindgen]
pub fn lone_fields(held: &Held, decoder: &Decoder) -> JsResult<JsValue> {
    let payload = decoder.payload_of(held.lone()?);
    to_js(&JsAnnotation::from(&annotate_payload(&decoder.decoding, payload)))
}

/// Like [`fields`], for the messages that one packet of a capture completes.
#[cfg(feature = "full")]
#[wasm_bindgen]
pub fn frame_fields(input: Input, decoder: &Decoder, frame: f64, at: Option<f64>) -> Scan {
    use recordscope_core::ops::bytes::annotate_frame;
    let (frame, at) = (frame as u64, at.map(|at| at as u64));
    let steps = annotate_frame(&input.into_log(), frame, at, &decoder.decoding);
    Scan::new(steps, |annotation| to_js(&annotation.as_ref().map(JsAnnotation::from)))
}

/// The `Annotation` of a lone key or value.
#[wasm_bindgen]
pub fn payload_fields(bytes: &[u8], decoder: &Decoder) -> JsResult<JsValue> {
    to_js(&JsAnnotation::from(&annotate_payload(&decoder.decoding, decoder.payload(Some(bytes)))))
}

#[derive(Serialize)]
struct JsAnnotation<'a> {
    position: f64,
    stored: &'a Bytes,
    decompressed: &'a Bytes,
    fields: Vec<JsField<'a>>,
}

#[derive(Serialize)]
struct JsField<'a> {
    start: f64,
    end: f64,
    path: &'a str,
    /// Null for binary, whose bytes have crossed already.
    value: Option<JsFieldValue<'a>>,
    /// In place of `value`, for a decoded one that is neither an integer nor text.
    #[serde(skip_serializing_if = "Option::is_none")]
    json: Option<&'a str>,
    meaning: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    hidden: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    decompressed_start: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decompressed_end: Option<f64>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum JsFieldValue<'a> {
    Integer(i64),
    Text(&'a str),
}

impl<'a> From<&'a Annotation> for JsAnnotation<'a> {
    fn from(annotation: &'a Annotation) -> Self {
        Self {
            position: annotation.position as f64,
            stored: Bytes::new(&annotation.bytes),
            decompressed: Bytes::new(annotation.decompressed.as_deref().unwrap_or_default()),
            fields: annotation.fields.iter().map(JsField::from).collect(),
        }
    }
}

impl<'a> From<&'a Field> for JsField<'a> {
    fn from(field: &'a Field) -> Self {
        Self {
            start: field.start as f64,
            end: field.end as f64,
            path: &field.path,
            value: match &field.value {
                FieldValue::Integer(number) => Some(JsFieldValue::Integer(*number)),
                FieldValue::Text(text) => Some(JsFieldValue::Text(text)),
                _ => None,
            },
            json: match &field.value {
                FieldValue::Json(json) => Some(json),
                _ => None,
            },
            meaning: field.meaning.as_deref(),
            hidden: field.value == FieldValue::Hidden,
            decompressed_start: field.decompressed.as_ref().map(|span| span.start as f64),
            decompressed_end: field.decompressed.as_ref().map(|span| span.end as f64),
        }
    }
}
