//! Kafka's primitive types and checksums.

pub(crate) mod checksum;
mod cursor;
mod observer;
pub(crate) mod varint;

pub use cursor::Span;
pub(crate) use cursor::{Cursor, Malformed};
pub(crate) use observer::{Observer, Value};

/// For a frame or a name, most of which are too short to be worth a call of `memcmp`.
#[cfg(feature = "complete")]
#[inline(always)]
pub(crate) fn starts_with(bytes: &[u8], start: &[u8]) -> bool {
    #[inline(always)]
    fn ends_are_equal<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        one.first_chunk::<N>() == other.first_chunk() && one.last_chunk::<N>() == other.last_chunk()
    }
    let Some(own) = bytes.get(..start.len()) else { return false };
    match start.len() {
        4..=8 => ends_are_equal::<4>(own, start),
        9..=16 => ends_are_equal::<8>(own, start),
        _ => own == start,
    }
}
