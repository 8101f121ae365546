//! Lets the annotated hex view watch the one parser at work.

use std::ops::Range;

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value<'a> {
    Integer(i64),
    Bytes(&'a [u8]),
}

/// Hears of every field as it is parsed. `()` hears nothing, and compiles to nothing.
pub(crate) trait Observer {
    fn field(&mut self, _name: &'static str, _span: Range<usize>, _value: Value<'_>) {}

    /// The fields up to the matching [`Observer::leave`] belong to one item of a list.
    fn enter(&mut self, _list: &'static str, _index: usize) {}

    fn leave(&mut self) {}

    /// From here on, positions count in `decompressed`, which came from the bytes at `stored`.
    fn decompressed(&mut self, _stored: Range<usize>, _decompressed: &[u8]) {}
}

impl Observer for () {}
