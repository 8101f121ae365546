//! Avro.
//!
//! `parse` reads a schema into `types`. `resolve` pairs a writer's types with a reader's and gives
//! the operations that `decode` runs; to read with one schema is to pair it with itself.

mod canonical;
#[cfg(feature = "complete")]
mod changes;
mod container;
mod decode;
mod encode;
mod input;
mod logical;
mod parse;
mod resolve;
#[cfg(feature = "complete")]
mod shape;
mod types;

use std::sync::Arc;

pub use container::Container;
pub(super) use encode::Dialect;

use super::error::Decoding;
use super::plan::Engine;
use super::{Datum, Decoded, Encoding, Options, Plan, Schema, SchemaError, Sink, Value};
use decode::Decoder;
use input::Input;
use resolve::Op;
use types::{Kind, Types};

/// What decodes one writer's bytes for one reader.
#[derive(Clone, Debug)]
pub(super) struct Program {
    writer: Arc<Types>,
    /// The types of the values that it gives.
    reader: Arc<Types>,
    /// The first is the root.
    ops: Arc<[Op]>,
    /// Whether a string may be other than UTF-8.
    is_lossy: bool,
    /// The [`name_bit`] of each of the root's fields, if it is a plain record.
    field_bits: Option<u128>,
}

/// One plan. A plain file may list types instead of being their union, so each of those follows.
pub(super) fn compile(schema: Schema<'_>) -> Result<Vec<Plan>, SchemaError> {
    let referenced = schema.references().into_iter().filter_map(|(_, found)| found);
    let referenced: Vec<_> = referenced.map(Schema::text).collect();
    let types = match parse::parse(schema.text(), &referenced) {
        // Reading every other file is slow in a large folder, so it waits until one is needed.
        Err(SchemaError::MissingImport(_)) => {
            let files = schema.neighbours().into_iter().map(|(_, file)| file.text());
            parse::parse(schema.text(), &Vec::from_iter(referenced.into_iter().chain(files)))
        }
        result => result,
    };
    let types = types?;
    let is_plain_file = schema.id().is_none() && schema.subjects().is_empty();
    let is_named = |&index: &usize| types.root().part(index).named().is_some();
    let listed = match types.root().kind() {
        Kind::Union(branches) if is_plain_file && branches.iter().all(is_named) => branches.clone(),
        _ => Vec::new(),
    };
    // The last is the likeliest to be the one that the others are parts of.
    let listed =
        Vec::from_iter(listed.into_iter().rev().map(|root| Types { root, all: types.all.clone() }));
    let plan = |types| Plan::new(Engine::Avro(Program::new(types)));
    Ok([types].into_iter().chain(listed).map(plan).collect())
}

/// A topic may have a thousand schemas, so most names are ruled out without a look at the fields.
fn name_bit(name: &str) -> u128 {
    1 << (twox_hash::XxHash3_64::oneshot(name.as_bytes()) % u64::from(u128::BITS))
}

impl Program {
    fn new(types: Types) -> Self {
        let (ops, types) = (resolve::resolve(&types, &types).into(), Arc::new(types));
        let field_bits = match (types.root().kind(), types.root().logical()) {
            (Kind::Record { fields, .. }, None) => {
                Some(fields.iter().fold(0, |all, it| all | name_bit(&it.name)))
            }
            _ => None,
        };
        Self { ops, writer: Arc::clone(&types), reader: types, is_lossy: false, field_bits }
    }

    pub fn lossy(&self) -> Self {
        Self { is_lossy: true, ..self.clone() }
    }

    #[cfg(feature = "complete")]
    pub fn shape(&self, options: Options) -> super::shape::Shape {
        shape::of(self.reader.root(), options, &mut Default::default())
    }

    #[cfg(feature = "complete")]
    #[inline]
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.reader).addr()
    }

    pub fn full_name(&self) -> Option<&str> {
        self.writer.root().named().map(|named| named.full_name.as_str())
    }

    pub fn may_take(&self, json: &serde_json::Value) -> bool {
        let Some(bits) = self.field_bits else { return true };
        let is_field = |name: &String| {
            bits & name_bit(name) != 0
                && matches!(self.writer.root().kind(), Kind::Record { fields, .. } if fields.iter().any(|it| it.name == **name))
        };
        json.as_object().is_some_and(|members| members.keys().all(is_field))
    }

    pub fn fingerprint(&self) -> u64 {
        canonical::fingerprint(&self.writer)
    }

    pub fn read_as(&self, reader: &Self) -> Result<Self, SchemaError> {
        let ops = resolve::resolve(&self.writer, &reader.writer);
        match resolve::certain_failure(&ops) {
            Some(why) => Err(SchemaError::Incompatible(why)),
            None => Ok(Self {
                writer: Arc::clone(&self.writer),
                reader: Arc::clone(&reader.reader),
                field_bits: self.field_bits,
                ops: ops.into(),
                is_lossy: self.is_lossy,
            }),
        }
    }

    /// The serializers go by the type alone, so this holds for a decimal too.
    #[inline]
    fn is_unprefixed(&self, options: Options) -> bool {
        options.unprefixed_bytes && matches!(self.writer.root().kind(), Kind::Bytes)
    }

    #[inline]
    pub fn decode(
        &self,
        bytes: &[u8],
        options: Options,
        sink: &mut impl Sink,
    ) -> Decoding<Decoded> {
        if self.is_unprefixed(options) {
            let value = match self.ops[0] {
                Op::Decimal { scale, .. } => decode::decimal(bytes, scale.into(), 0)?,
                _ => Value::Bytes(bytes),
            };
            sink.value(value, 0..bytes.len());
            return Ok(Decoded { consumed: bytes.len(), ..Decoded::default() });
        }
        let mut decoder = Decoder::new(&self.ops, Input::new(bytes, 0), options, sink);
        decoder.is_lossy = self.is_lossy;
        decoder.root()?;
        Ok(Decoded { consumed: decoder.input.at, ..Decoded::default() })
    }

    #[cfg(feature = "complete")]
    pub fn decode_by_column(
        &self,
        (bytes, payloads): (&[u8], &mut [super::Cell]),
        options: Options,
        sink: &mut impl super::ColumnSink,
        column: usize,
    ) -> Option<()> {
        (!self.is_unprefixed(options)).then_some(())?;
        Decoder::new(&self.ops, Input::new(bytes, 0), options, sink)
            .root_by_column(column, payloads)
    }

    pub fn encode(
        &self,
        value: &impl Datum,
        (dialect, options): (Dialect, Options),
        out: &mut Vec<u8>,
    ) -> Encoding {
        let start = out.len();
        encode::encode(self.writer.root(), value, dialect, out)?;
        if self.is_unprefixed(options) {
            let length_size = out[start..].iter().take_while(|&&byte| byte >= 0x80).count() + 1;
            out.drain(start..start + length_size);
        }
        Ok(())
    }

    #[cfg(feature = "complete")]
    pub fn changes(&self, reader: &Self, changes: &mut super::Changes) {
        changes::compare(&self.writer, &reader.writer, changes);
    }
}
