//! What a path leads to in one record.

use super::scalar::{Exact, Scalar};
use crate::schema::Value;
use crate::schema::json::number::Number;
use crate::text::json::Json;

/// What a table calls the branches of a union, for each type that has no name of its own.
const BRANCHES: [&[&str]; 13] = [
    &["boolean"],
    &["int", "long", "unsigned_long"],
    &["float", "double"],
    &["date"],
    &["time"],
    &["local_timestamp"],
    &["timestamp"],
    &["duration"],
    &["string"],
    &["bytes"],
    &["decimal"],
    &["array"],
    &["map"],
];

/// `B` stands for bytes: their place while a batch is read, and then the bytes themselves.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Picked<B> {
    /// There is no such field here.
    Absent,
    /// Null, or a value that has no bytes of its own.
    Fixed(Value<'static>),
    Text(B),
    Bytes(B),
    Decimal(B, i32),
    /// A number of JSON's, as it was written.
    Number(B),
    /// The rows of its items, and its JSON if that is wanted.
    List {
        first: u32,
        length: u32,
        json: B,
    },
    /// `branch` is the number of the name that a path may call it by, as the branch of a union.
    Struct {
        keys: Keys,
        branch: u32,
        json: B,
    },
}

/// What the names in a struct are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Keys {
    /// Those of a schema's fields, whose case does not count.
    Fields,
    /// Those of a JSON object, which may be fields or data.
    Members,
    /// Data.
    Map,
}

impl<B> Picked<B> {
    #[inline(always)]
    pub(super) fn map<C>(self, change: impl FnOnce(B) -> C) -> Picked<C> {
        match self {
            Self::Absent => Picked::Absent,
            Self::Fixed(value) => Picked::Fixed(value),
            Self::Text(bytes) => Picked::Text(change(bytes)),
            Self::Bytes(bytes) => Picked::Bytes(change(bytes)),
            Self::Decimal(bytes, scale) => Picked::Decimal(change(bytes), scale),
            Self::Number(bytes) => Picked::Number(change(bytes)),
            Self::List { first, length, json } => {
                Picked::List { first, length, json: change(json) }
            }
            Self::Struct { keys, branch, json } => {
                Picked::Struct { keys, branch, json: change(json) }
            }
        }
    }

    #[inline(always)]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Absent | Self::Fixed(Value::Null))
    }

    /// Whether a table would call a union's branch with this value by `name`.
    pub(super) fn is_of_branch(&self, name: &str) -> bool {
        let place = match self {
            Self::Fixed(Value::Boolean(_)) => 0,
            Self::Fixed(Value::Integer(_) | Value::Int64(_) | Value::Uint64(_)) => 1,
            Self::Fixed(Value::Float(_) | Value::Double(_)) => 2,
            Self::Fixed(Value::Date(_)) => 3,
            Self::Fixed(Value::Time { .. }) => 4,
            Self::Fixed(Value::Timestamp { is_utc, .. }) => 5 + usize::from(*is_utc),
            Self::Fixed(Value::Duration { .. }) => 7,
            Self::Text(_) => 8,
            Self::Bytes(_) => 9,
            Self::Decimal(..) => 10,
            Self::List { .. } => 11,
            Self::Struct { keys: Keys::Map, .. } => 12,
            _ => return false,
        };
        BRANCHES[place].iter().any(|own| own.eq_ignore_ascii_case(name))
    }
}

impl<'a> Picked<&'a [u8]> {
    /// `None` for null.
    #[inline(always)]
    pub(super) fn scalar(self) -> Option<Scalar<'a>> {
        Some(match self {
            Self::Absent => return None,
            Self::Fixed(value) => return Scalar::of_fixed(value),
            Self::Text(text) => Scalar::Text(text),
            Self::Bytes(bytes) => Scalar::Bytes(bytes),
            Self::Decimal(unscaled, scale) => Scalar::Exact(Exact::of_decimal(unscaled, scale)),
            Self::Number(text) => number(str::from_utf8(text).ok()?),
            Self::List { json, .. } | Self::Struct { json, .. } => Scalar::Nested(json),
        })
    }

    /// Appends it as JSON, as a table's export has it.
    pub fn write_json(self, out: &mut Vec<u8>) {
        match self {
            Self::Absent => Value::Null.write_json(out),
            Self::Fixed(Value::Int64(number)) => _ = Json(out).integer(number),
            Self::Fixed(Value::Uint64(number)) => _ = Json(out).integer(number),
            Self::Fixed(value) => value.write_json(out),
            Self::Text(text) => _ = Json(out).lossy_string(text),
            Self::Bytes(bytes) => Value::Bytes(bytes).write_json(out),
            Self::Decimal(unscaled, scale) => Value::Decimal { unscaled, scale }.write_json(out),
            Self::Number(json) | Self::List { json, .. } | Self::Struct { json, .. } => {
                Json(out).document(&String::from_utf8_lossy(json));
            }
        }
    }

    /// Appends it as text: its JSON without the quotes around it, or its own bytes.
    pub fn write_text(self, out: &mut Vec<u8>) {
        let start = out.len();
        match self {
            Self::Text(bytes) | Self::Bytes(bytes) => out.extend_from_slice(bytes),
            _ => {
                self.write_json(out);
                if out.pop_if(|last| *last == b'"').is_some() {
                    out.remove(start);
                }
            }
        }
    }

    /// Appends bytes that are the same for equal values, such as 1 and 1.0, and differ otherwise.
    #[inline]
    pub fn write_identity(self, out: &mut Vec<u8>) {
        let mut write = |tag: u8, bytes: &[u8]| {
            out.push(tag);
            out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
            out.extend_from_slice(bytes);
        };
        let mut write_double = |number: f64| match number as i128 {
            whole if whole as f64 == number => write(b'i', &whole.to_le_bytes()),
            _ if number.is_nan() => write(b'f', b""),
            _ => write(b'f', &number.to_le_bytes()),
        };
        match self.scalar() {
            // As it is shown and compared, 0.1 is one number in either width.
            Some(Scalar::Float(number)) => {
                write_double(number.to_string().parse().unwrap_or(f64::NAN))
            }
            Some(Scalar::Double(number)) => write_double(number),
            Some(Scalar::Exact(Exact::Short(mut digits, mut scale @ 0..))) => {
                while scale > 0 && digits % 10 == 0 {
                    (digits, scale) = (digits / 10, scale - 1);
                }
                write(b'i', &digits.to_le_bytes());
                if scale > 0 {
                    write(b'.', &scale.to_le_bytes());
                }
            }
            Some(Scalar::Exact(number)) => write(b'e', number.normalized().as_bytes()),
            Some(Scalar::Boolean(truth)) => write(b'b', &[truth.into()]),
            Some(Scalar::Text(bytes) | Scalar::Bytes(bytes)) => write(b't', bytes),
            Some(Scalar::Nested(json)) => write(b'j', json),
            Some(Scalar::Temporal(kind, nanos)) => write(kind as u8, &nanos.to_le_bytes()),
            None => write(b'n', b""),
        }
    }
}

/// Whether [`Picked::is_of_branch`] holds for any value.
pub(super) fn is_branch_name(name: &str) -> bool {
    BRANCHES.as_slice().concat().iter().any(|own| own.eq_ignore_ascii_case(name))
}

#[inline]
fn number(text: &str) -> Scalar<'_> {
    match Number::read(text) {
        Number::Integer(number) => Scalar::integer(number),
        Number::Double(number) => Scalar::Double(number),
        Number::Other => Exact::parse(text)
            .map_or_else(|| Scalar::Double(text.parse().unwrap_or(f64::NAN)), Scalar::Exact),
    }
}
