//! Avro.
#![allow(dead_code, unused_variables)]

use super::error::Decoding;
use super::{DecodeError, Decoded, Options, Plan, Schema, SchemaError, Sink, ValueError};

pub(super) enum Dialect {
    Shown,
    AvroJson,
}

#[derive(Debug)]
pub(super) struct Program;

pub(super) fn compile(schema: Schema<'_>) -> Result<Plan, SchemaError> {
    Err(SchemaError::NotBuiltIn("avro"))
}

impl Program {
    pub fn full_name(&self) -> Option<&str> {
        None
    }
    pub fn fingerprint(&self) -> u64 {
        0
    }
    pub fn decode(
        &self,
        bytes: &[u8],
        options: Options,
        sink: &mut impl Sink,
    ) -> Decoding<Decoded> {
        Err(DecodeError::invalid(0, "unsupported"))
    }
    pub fn read_as(&self, reader: &Self) -> Result<Self, SchemaError> {
        Err(SchemaError::NotBuiltIn("avro"))
    }
    pub fn encode(
        &self,
        value: &serde_json::Value,
        dialect: Dialect,
        options: Options,
    ) -> Result<Vec<u8>, ValueError> {
        Err(ValueError::new("unsupported"))
    }
}

/// An Avro object container file.
#[derive(Debug)]
pub struct Container<'a> {
    bytes: &'a [u8],
    plan: Plan,
}

impl<'a> Container<'a> {
    /// What such a file starts with.
    pub const MAGIC: &'static [u8] = b"Obj\x01";
    /// Reads the header, and compiles the schema in it.
    pub fn open(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        Err(*DecodeError::invalid(0, "unsupported"))
    }
    /// The text of the writer's schema.
    pub fn schema_text(&self) -> &'a str {
        ""
    }
    /// The name of the codec of its blocks.
    pub fn codec(&self) -> &'a str {
        ""
    }
    /// The plan of the writer's schema.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }
    /// Decodes all the records into `sink`, as one list, and returns how many there are.
    pub fn decode(&self, options: Options, sink: &mut impl Sink) -> Result<usize, DecodeError> {
        Err(*DecodeError::invalid(0, "unsupported"))
    }
    /// The bytes of each record.
    pub fn records(&self) -> Result<Vec<Vec<u8>>, DecodeError> {
        Err(*DecodeError::invalid(0, "unsupported"))
    }
}
