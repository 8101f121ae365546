//! JSON payloads, and their validation against a JSON Schema.

#[cfg(feature = "complete")]
mod changes;
#[cfg(feature = "complete")]
pub(crate) mod infer;
pub(crate) mod number;
#[cfg(feature = "complete")]
mod shape;
#[cfg(feature = "json-schema")]
mod validate;

use serde_json::Value as Json;

use super::error::Decoding;
use super::plan::Engine;
use super::{
    DecodeError, DecodeErrorKind, Decoded, Plan, Schema, SchemaError, Sink, Value, ValueError,
};
use crate::text::json::is_too_deep;

/// A JSON Schema.
#[derive(Debug)]
pub(super) struct Document {
    schema: Json,
    #[cfg(feature = "json-schema")]
    validator: validate::Validator,
}

pub(super) fn compile(schema: Schema<'_>) -> Result<Plan, SchemaError> {
    let json = serde_json::from_str(schema.text()).map_err(SchemaError::invalid)?;
    Ok(Plan::new(Engine::Json(Document {
        #[cfg(feature = "json-schema")]
        validator: validate::Validator::new(schema, &json),
        schema: json,
    })))
}

impl Document {
    #[cfg(feature = "complete")]
    pub fn shape(&self) -> super::shape::Shape {
        shape::of(&self.schema, &self.schema, &mut Default::default())
    }

    #[cfg(feature = "complete")]
    pub fn changes(&self, reader: &Self, changes: &mut super::Changes) {
        changes::compare((&self.schema, &self.schema), (&reader.schema, &reader.schema), changes);
    }

    pub fn title(&self) -> Option<&str> {
        self.schema["title"].as_str()
    }

    #[cfg(feature = "json-schema")]
    pub fn validate(&self, value: &Json) -> Result<Vec<ValueError>, SchemaError> {
        self.validator.validate(&self.schema, value)
    }

    #[cfg(not(feature = "json-schema"))]
    pub fn validate(&self, _: &Json) -> Result<Vec<ValueError>, SchemaError> {
        Err(SchemaError::NotBuiltIn("json-schema"))
    }
}

pub(super) fn decode(bytes: &[u8], sink: &mut impl Sink) -> Decoding<Decoded> {
    if !sink.document(bytes) {
        sink.value(Value::Json(other_than_document(bytes)?), 0..bytes.len());
    }
    Ok(Decoded { consumed: bytes.len(), ..Decoded::default() })
}

/// A JSON value that the sink has not taken as a document, or why the bytes are not valid.
fn other_than_document(bytes: &[u8]) -> Decoding<&str> {
    let text = simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let kind =
            error.error_len().map_or(DecodeErrorKind::CutShort, |_| DecodeErrorKind::Invalid);
        DecodeError::new(kind, error.valid_up_to(), "the JSON is not UTF-8")
    })?;
    serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|error| locate(text, &error))?;
    if is_too_deep(text) { Err(DecodeError::too_deep(0)) } else { Ok(text) }
}

/// Turns serde_json's line and column into a position.
fn locate(text: &str, error: &serde_json::Error) -> Box<DecodeError> {
    if error.is_eof() {
        return DecodeError::new(DecodeErrorKind::CutShort, text.len(), "the JSON ends early");
    }
    let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let at = (lines.map(str::len).sum::<usize>() + error.column()).saturating_sub(1);
    let message = error.to_string();
    let reason = message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason);
    DecodeError::invalid(at, format_args!("the JSON is not valid: {reason}"))
}
