//! Values without parts, and their one text form, written and read.

pub(crate) mod calendar;
pub(crate) mod decimal;

use super::error::Decoding;
use super::{DecodeError, Name};
use crate::text::json::Json;

/// A decoded value without parts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Null.
    Null,
    /// True or false.
    Boolean(bool),
    /// An integer that JSON shows as a number.
    Integer(i64),
    /// A signed 64-bit integer of Protobuf, which JSON shows as a string.
    Int64(i64),
    /// An unsigned 64-bit integer of Protobuf, likewise.
    Uint64(u64),
    /// A 32-bit number of Protobuf. Avro's are widened.
    Float(f32),
    /// A 64-bit number.
    Double(f64),
    /// A string.
    Text(&'a str),
    /// Bytes, which JSON shows in base64.
    Bytes(&'a [u8]),
    /// A symbol of an enum.
    Symbol(&'a Name),
    /// `unscaled` divided by ten to the power of `scale`.
    Decimal {
        /// Big-endian two's complement.
        unscaled: &'a [u8],
        /// The digits after the point.
        scale: i32,
    },
    /// Days since 1970.
    Date(i32),
    /// A time of day.
    Time {
        /// Nanoseconds since midnight, less than a day's.
        nanos: u64,
        /// The digits of a second that are shown: 3, 6 or 9.
        digits: u8,
    },
    /// A date and time.
    Timestamp {
        /// Whole seconds since 1970, rounded down.
        seconds: i64,
        /// Nanoseconds after those.
        nanos: u32,
        /// The digits of a second that are shown: 0, 3, 6 or 9.
        digits: u8,
        /// False for a local time, which has no zone.
        is_utc: bool,
    },
    /// Protobuf's `Duration`.
    Duration {
        /// Whole seconds.
        seconds: i64,
        /// Nanoseconds, with the same sign.
        nanos: i32,
    },
    /// A UUID that was stored as 16 bytes.
    Uuid([u8; 16]),
    /// A whole payload of valid JSON, as it was written.
    Json(&'a str),
}

impl Value<'_> {
    /// Appends the value as JSON.
    #[inline(always)]
    pub fn write_json(self, out: &mut Vec<u8>) {
        let json = &mut Json(out);
        match self {
            Self::Null => json.raw("null"),
            Self::Boolean(value) => json.boolean(value),
            Self::Integer(value) => json.integer(value),
            Self::Float(value) if value.is_finite() => {
                json.raw(zmij::Buffer::new().format_finite(value))
            }
            Self::Double(value) if value.is_finite() => {
                json.raw(zmij::Buffer::new().format_finite(value))
            }
            Self::Text(text) => json.string(text),
            Self::Symbol(name) => json.string(name.as_str()),
            Self::Json(text) => json.document(text),
            _ => {
                self.write_as_text(json.raw("\"").0);
                json.raw("\"")
            }
        };
    }

    /// Appends the ASCII that stands in a JSON string for a value that JSON has no type for. False,
    /// with nothing appended, for any other.
    #[inline(always)]
    pub fn write_as_text(self, out: &mut Vec<u8>) -> bool {
        match self {
            Self::Int64(value) => _ = Json(out).integer(value),
            Self::Uint64(value) => _ = Json(out).integer(value),
            Self::Float(value) if !value.is_finite() => {
                out.extend(non_finite(value.into()).bytes())
            }
            Self::Double(value) if !value.is_finite() => out.extend(non_finite(value).bytes()),
            Self::Bytes(bytes) => base64_simd::STANDARD.encode_append(bytes, out),
            Self::Decimal { unscaled, scale } => decimal::write(unscaled, scale, out),
            Self::Date(days) => calendar::write_date(days.into(), out),
            Self::Time { nanos, digits } => calendar::write_time(nanos, digits, out),
            Self::Timestamp { seconds, nanos, digits, is_utc } => {
                calendar::write_timestamp(seconds, nanos, digits, is_utc, out)
            }
            Self::Duration { seconds, nanos } => calendar::write_duration(seconds, nanos, out),
            Self::Uuid(bytes) => out.extend_from_slice(&uuid_text(bytes)),
            Self::Null | Self::Boolean(_) | Self::Integer(_) | Self::Float(_) | Self::Double(_) => {
                return false;
            }
            Self::Text(_) | Self::Symbol(_) | Self::Json(_) => return false,
        }
        true
    }
}

fn non_finite(value: f64) -> &'static str {
    match value {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}

/// The string in `bytes`, which begin at `at`.
#[inline(always)]
pub(super) fn utf8(bytes: &[u8], at: usize) -> Decoding<&str> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| not_utf8(bytes, at))
}

#[cold]
pub(super) fn not_utf8(bytes: &[u8], at: usize) -> Box<DecodeError> {
    let valid = str::from_utf8(bytes).map_or_else(|error| error.valid_up_to(), str::len);
    DecodeError::invalid(at + valid, "a string is not UTF-8")
}

/// The nearest 32-bit number, unless `value` is too large for one.
pub(crate) fn narrow(value: f64) -> Option<f32> {
    Some(value as f32).filter(|narrowed| narrowed.is_finite() == value.is_finite())
}

/// Base64 of either alphabet, padded or not.
pub(super) fn parse_base64(text: &str) -> Option<Vec<u8>> {
    base64_simd::forgiving_decode_to_vec(text.replace('-', "+").replace('_', "/").as_bytes()).ok()
}

const UUID_HYPHENS: [usize; 4] = [8, 13, 18, 23];

pub(crate) fn uuid_text(bytes: [u8; 16]) -> [u8; 36] {
    let mut text = [b'-'; 36];
    let nibbles = bytes.into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    for (at, nibble) in (0..36).filter(|at| !UUID_HYPHENS.contains(at)).zip(nibbles) {
        text[at] = b"0123456789abcdef"[usize::from(nibble)];
    }
    text
}

pub(crate) fn parse_uuid(text: &str) -> Option<[u8; 16]> {
    let bytes = u128::from_str_radix(&text.replace('-', ""), 16).ok()?.to_be_bytes();
    uuid_text(bytes).eq_ignore_ascii_case(text.as_bytes()).then_some(bytes)
}
