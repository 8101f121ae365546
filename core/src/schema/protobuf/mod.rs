//! Protocol Buffers.
//!
//! `link` turns a schema and its imports into descriptors, `types` flattens those into the tables
//! that `decode` and `encode` work from.

mod builtin;
#[cfg(feature = "complete")]
mod changes;
mod decode;
#[cfg(feature = "proto-text")]
mod edition;
mod encode;
mod link;
mod scan;
#[cfg(feature = "complete")]
mod shape;
mod tidy;
mod tree;
mod types;
mod wire;

use std::sync::Arc;

pub use tree::field_tree;

use super::error::Decoding;
use super::plan::Engine;
use super::{Datum, Decoded, Encoding, Options, Plan, Schema, SchemaError, Sink};
use types::Types;

/// One message of a file.
#[derive(Debug)]
pub(super) struct Root {
    types: Arc<Types>,
    message: usize,
    pub indexes: Vec<u32>,
    pub sorted_index: u32,
}

pub(super) fn compile(schema: Schema<'_>) -> Result<Vec<Plan>, SchemaError> {
    if !cfg!(feature = "complete") {
        return Err(SchemaError::NotBuiltIn("complete"));
    }
    let linked = link::link(schema)?;
    let types = Arc::new(Types::new(&linked.pool));
    let mut sorted = Vec::from_iter(linked.messages.iter().map(|(name, _)| name));
    sorted.sort();
    let plans = linked.messages.iter().filter_map(|(name, indexes)| {
        Some(Plan::new(Engine::Protobuf(Root {
            types: Arc::clone(&types),
            message: *types.by_name.get(name)?,
            indexes: indexes.clone()?,
            sorted_index: sorted.binary_search(&name).ok()? as u32,
        })))
    });
    Ok(plans.collect())
}

impl Root {
    #[cfg(feature = "complete")]
    pub fn shape(&self) -> super::shape::Shape {
        shape::of(&self.types, self.message, &mut Default::default())
    }

    pub fn full_name(&self) -> &str {
        self.types.messages[self.message].record.name.as_str()
    }

    #[inline]
    pub fn decode_in_order(
        &self,
        bytes: &[u8],
        options: Options,
        sink: &mut impl Sink,
    ) -> Option<Decoded> {
        decode::decode_in_order(&self.types, self.message, bytes, options, sink)
    }

    #[inline]
    pub fn decode(
        &self,
        bytes: &[u8],
        options: Options,
        sink: &mut impl Sink,
    ) -> Decoding<Decoded> {
        decode::decode(&self.types, self.message, bytes, options, sink)
    }

    #[cfg(feature = "complete")]
    pub fn decode_by_column(
        &self,
        payloads: (&[u8], &mut [super::Cell]),
        options: Options,
        sink: &mut impl super::ColumnSink,
        column: usize,
    ) -> Option<()> {
        decode::decode_by_column(&self.types, self.message, payloads, options, sink, column)
    }

    pub fn encode(&self, value: &impl Datum, out: &mut Vec<u8>) -> Encoding {
        encode::encode(&self.types, self.message, value, out)
    }

    #[cfg(feature = "complete")]
    pub fn changes(&self, reader: &Self, changes: &mut super::Changes) {
        changes::compare((&self.types, self.message), (&reader.types, reader.message), changes);
    }
}
