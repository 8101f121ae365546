//! Kafka's primitive types and checksums.

pub(crate) mod checksum;
mod cursor;
mod observer;
pub(crate) mod varint;

pub use cursor::Span;
pub(crate) use cursor::{Cursor, Malformed};
pub(crate) use observer::{Observer, Value};
