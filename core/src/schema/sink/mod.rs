//! Where decoded values go.

mod byte_map;
#[cfg(feature = "complete")]
mod columns;
mod json;

use std::any::Any;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use byte_map::{ByteMap, MappedField};
#[cfg(feature = "complete")]
pub(crate) use columns::{Branched, Cell, ColumnSink};
pub use json::JsonSink;

use super::{Plan, Value};
use crate::text::Literal;
use crate::text::json::is_document;

/// Receives values as a plan decodes them.
///
/// A value is one call of [`Sink::value`], or a record, list or map from its `begin_` to its `end_`.
/// Within those, each value is announced by [`Sink::field`], [`Sink::item`] or [`Sink::key`]. No
/// field or Protobuf map key comes twice. Positions count in the bytes that were given.
#[allow(unused_variables)]
pub trait Sink {
    /// This plan is about to decode a value. With false it reads nothing, and takes the value for sound.
    #[inline(always)]
    fn wants(&mut self, plan: &Plan) -> bool {
        true
    }

    /// Whether it needs no [`Sink::detail`], and [`Sink::roll_back`] leaves no trace in it. A plan may
    /// then try a quicker way first.
    #[inline(always)]
    fn allows_trials(&self) -> bool {
        false
    }

    /// Whether Avro's floats come as [`Value::Float`], and not widened.
    #[inline(always)]
    fn keeps_floats(&self) -> bool {
        false
    }

    /// A top-level value follows, and then [`Sink::commit`] or [`Sink::roll_back`].
    fn begin(&mut self) {}
    /// The value is whole.
    fn commit(&mut self) {}
    /// The value failed half-way: forget all since [`Sink::begin`].
    fn roll_back(&mut self) {}

    /// A value without parts. The span is empty for one that took no bytes, such as a default.
    fn value(&mut self, value: Value<'_>, span: Range<usize>) {}

    /// [`Sink::value`] for bytes that should be text; false, with nothing taken, if they are not
    /// UTF-8. A sink that looks at every byte anyway can save a pass here.
    #[inline(always)]
    fn text(&mut self, bytes: &[u8], span: Range<usize>) -> bool {
        simdutf8::basic::from_utf8(bytes).map(|text| self.value(Value::Text(text), span)).is_ok()
    }

    /// [`Sink::value`] for a payload that should be a JSON object or array; false, with nothing
    /// taken, if it is not or the sink is in doubt. A sink that parses it anyway can save a pass here.
    #[inline(always)]
    fn document(&mut self, bytes: &[u8]) -> bool {
        let json = simdutf8::basic::from_utf8(bytes).ok().filter(|text| is_document(text));
        json.map(|json| self.value(Value::Json(json), 0..json.len())).is_some()
    }

    /// An Avro record or a Protobuf message begins.
    fn begin_record(&mut self, record: &RecordType) {}
    /// The next value belongs to the field at `index` of [`RecordType::fields`]. Fields come in any
    /// order, and Protobuf's may be absent. Unknown fields, and the `@type` of an `Any`, come
    /// after a [`Sink::key`] instead.
    fn field(&mut self, index: usize, name: &Name) {}
    /// The record ends.
    fn end_record(&mut self) {}

    /// A list begins.
    fn begin_list(&mut self) {}
    /// The next value is an item of the list.
    fn item(&mut self) {}
    /// The list ends.
    fn end_list(&mut self) {}

    /// A map begins.
    fn begin_map(&mut self) {}
    /// The next value belongs to this key.
    fn key(&mut self, key: &str, span: Range<usize>) {}
    /// The map ends.
    fn end_map(&mut self) {}

    /// The next value is of this branch of an Avro union; with a reader's schema, of its union.
    fn branch(&mut self, index: usize) {}

    /// Until a call with `None`, values are read from other bytes, which `stored` stands for: a
    /// compressed block, or nothing in the case of a reader's defaults.
    fn elsewhere(&mut self, stored: Option<Range<usize>>) {}

    /// Bytes that are no value themselves: a `length`, `count`, `tag`, `skipped` field and so on.
    fn detail(&mut self, label: &'static str, value: Value<'_>, span: Range<usize>) {}
}

/// Keeps nothing, for when the question is only whether bytes decode.
#[derive(Clone, Copy, Debug, Default)]
pub struct NullSink;

impl Sink for NullSink {
    #[inline(always)]
    fn allows_trials(&self) -> bool {
        true
    }
}

type Cached = Box<dyn Any + Send + Sync>;

/// The name of a field, symbol or type, prepared once for every sink.
#[derive(Debug)]
pub struct Name {
    text: Box<str>,
    /// Quoted and escaped, with a colon after it.
    json_key: Literal,
    #[cfg(feature = "table")]
    padded: Box<[u8]>,
    cache: OnceLock<Cached>,
}

impl Name {
    #[cfg(feature = "table")]
    pub(crate) const PADDED_SIZE: usize = 32;

    pub(crate) fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            json_key: Literal::of_key(text),
            #[cfg(feature = "table")]
            padded: [text.as_bytes(), &[0; Self::PADDED_SIZE][text.len().min(Self::PADDED_SIZE)..]]
                .concat()
                .into(),
            cache: OnceLock::new(),
        }
    }

    /// The name, with zeros after a short one, so that it is copied without a branch on its length.
    #[cfg(feature = "table")]
    #[inline(always)]
    pub(crate) fn padded(&self) -> &[u8] {
        &self.padded
    }

    /// The name.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A sink's own form of the name, such as an interned Python string, kept as long as the plan.
    /// There is room for one: `None` if a value of another type came first.
    #[inline(always)]
    pub fn cached<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Option<&T> {
        self.cache.get().unwrap_or_else(|| self.keep(Box::new(make()))).downcast_ref()
    }

    /// The value is made outside the lock, because making it may wait for a lock of its own.
    #[cold]
    fn keep(&self, value: Cached) -> &Cached {
        self.cache.get_or_init(|| value)
    }
}

/// An Avro record type or a Protobuf message type.
#[derive(Debug)]
#[non_exhaustive]
pub struct RecordType {
    /// Its full name.
    pub name: Name,
    /// Its fields: Avro's as declared, Protobuf's by number.
    pub fields: Vec<Name>,
    /// Whether every value has all the fields, as in Avro.
    pub is_dense: bool,
    /// Differs from that of every other, so that a sink can remember what it learnt about this one.
    #[cfg_attr(not(feature = "complete"), expect(dead_code))]
    pub(crate) id: usize,
}

impl RecordType {
    pub(crate) fn new(name: &str, fields: Vec<Name>, is_dense: bool) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        Self { name: Name::new(name), fields, is_dense, id: MADE.fetch_add(1, Ordering::Relaxed) }
    }
}
