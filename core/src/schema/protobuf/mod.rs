//! Protocol Buffers.
#![allow(dead_code, unused_variables)]

use super::error::Decoding;
use super::{DecodeError, Decoded, Options, Plan, Schema, SchemaError, Sink, ValueError};

#[derive(Debug)]
pub(super) struct Root {
    pub indexes: Vec<u32>,
    pub sorted_index: u32,
}

pub(super) fn compile(schema: Schema<'_>) -> Result<Vec<Plan>, SchemaError> {
    Err(SchemaError::NotBuiltIn("protobuf"))
}

impl Root {
    pub fn full_name(&self) -> &str {
        ""
    }
    pub fn decode(
        &self,
        bytes: &[u8],
        options: Options,
        sink: &mut impl Sink,
    ) -> Decoding<Decoded> {
        Err(DecodeError::invalid(0, "unsupported"))
    }
    pub fn encode(&self, value: &serde_json::Value) -> Result<Vec<u8>, ValueError> {
        Err(ValueError::new("unsupported"))
    }
}

/// Decodes Protobuf without a schema, as a map from field numbers to values; a number that comes
/// several times has a list. A length-delimited value is shown as text if it is text, else as a
/// message if it is one, else as bytes. [`Decoded::unknown_fields`] counts the top-level fields.
pub fn field_tree(bytes: &[u8], sink: &mut impl Sink) -> Result<Decoded, DecodeError> {
    Err(*DecodeError::invalid(0, "unsupported"))
}
