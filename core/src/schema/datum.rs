//! A value to encode, in whatever form its host keeps it. The encoders walk it in place.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::error::Step;
use super::value::calendar::{NANOS_PER_SECOND, digits_needed};
use super::value::{decimal, narrow};
use super::{Name, Value, ValueError};
use crate::limits::MAX_VALUE_DEPTH;
use crate::text::json;

/// The outcome of writing a value.
pub type Encoding = Result<(), ValueError>;

/// Takes a member's key and value.
pub type Visit<'a, D> = dyn FnMut(Seen<'_>, &D) -> Encoding + 'a;

/// What a table's union calls its branches, but for records.
pub(super) const BRANCH_NAMES: [&str; 17] = [
    "boolean",
    "int",
    "long",
    "unsigned_long",
    "float",
    "double",
    "string",
    "bytes",
    "decimal",
    "date",
    "time",
    "timestamp",
    "local_timestamp",
    "duration",
    "array",
    "map",
    "json",
];

/// What a [`Datum`] is.
#[derive(Clone, Debug, PartialEq)]
pub enum Seen<'a> {
    /// Null.
    Null,
    /// True or false.
    Boolean(bool),
    /// A whole number.
    Integer(i128),
    /// A binary floating-point number.
    Float(f64),
    /// A decimal number, as its text.
    Decimal(Cow<'a, str>),
    /// A string.
    Text(&'a str),
    /// Bytes.
    Bytes(&'a [u8]),
    /// Days since 1970.
    Date(i32),
    /// Nanoseconds since midnight.
    Time(i128),
    /// Nanoseconds since 1970, and whether that is in UTC; `None` if its type does not say.
    Timestamp(i128, Option<bool>),
    /// Nanoseconds.
    Duration(i128),
    /// A UUID.
    Uuid([u8; 16]),
    /// A list of so many items.
    List(usize),
    /// An object or a map with so many members.
    Object(usize),
    /// Nothing that a schema has a type for, in words.
    Other(Cow<'a, str>),
}

/// A value of Python, JavaScript, JSON or Arrow.
pub trait Datum: Sized {
    /// Whether it is from a table, where a null field is an absent one, a union is a struct, and a
    /// type inside itself is JSON text.
    const IS_CELL: bool = false;

    /// What it is.
    fn seen(&self) -> Seen<'_>;
    /// An item of a list.
    fn item(&self, index: usize) -> Option<Self>;
    /// A member of an object.
    fn member(&self, name: &Name) -> Option<Self>;
    /// Shows `visit` each member of an object, up to an error.
    fn members(&self, visit: &mut Visit<'_, Self>) -> Encoding;

    /// The name and the value of a cell's only field that is not null.
    fn branch(&self) -> Option<(&str, Self)> {
        None
    }

    /// The text of a cell whose column says that it is JSON.
    fn json(&self) -> Option<&str> {
        None
    }
}

impl Seen<'_> {
    /// A number without a fraction. One like `2.0` counts as long as it is exact.
    #[inline]
    pub fn integer(&self) -> Option<i128> {
        match *self {
            Self::Integer(number) => Some(number),
            Self::Float(it) if it.fract() == 0.0 && it.abs() < (1u64 << 53) as f64 => {
                Some(it as i128)
            }
            Self::Decimal(ref digits) => digits.parse().ok(),
            _ => None,
        }
    }

    /// A number that a double holds, or the name of one that JSON lacks.
    #[inline]
    pub(crate) fn float(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number),
            Self::Integer(whole) => Some(whole as f64).filter(|&it| it as i128 == whole),
            Self::Decimal(ref digits) => {
                let exact = |text: &str| Some(decimal::parse(text, Some(30))?.unscaled);
                let number: f64 = digits.parse().ok()?;
                (exact(digits)? == exact(&number.to_string())?).then_some(number)
            }
            Self::Text("NaN") => Some(f64::NAN),
            Self::Text("Infinity") => Some(f64::INFINITY),
            Self::Text("-Infinity") => Some(f64::NEG_INFINITY),
            _ => None,
        }
    }

    /// The same in 32 bits, which may round a fraction, but not an integer.
    #[inline]
    pub(crate) fn float32(&self) -> Option<f32> {
        narrow(self.float()?).filter(|&it| !matches!(*self, Self::Integer(n) if n != it as i128))
    }

    /// Appends it as JSON shows it. `None` if it has parts, or is of no known type.
    pub(crate) fn write_json(&self, out: &mut Vec<u8>) -> Option<()> {
        let second = i128::from(NANOS_PER_SECOND);
        let value = match *self {
            Self::Null => Value::Null,
            Self::Boolean(flag) => Value::Boolean(flag),
            Self::Float(number) => Value::Double(number),
            Self::Text(text) => Value::Text(text),
            Self::Bytes(bytes) => Value::Bytes(bytes),
            Self::Date(days) => Value::Date(days),
            Self::Uuid(bytes) => Value::Uuid(bytes),
            Self::Time(nanos) => {
                let digits = digits_needed((nanos % second) as u32).max(3);
                Value::Time { nanos: nanos.try_into().ok()?, digits }
            }
            Self::Timestamp(nanos, is_utc) => {
                let (seconds, nanos) = (nanos.div_euclid(second), nanos.rem_euclid(second) as u32);
                let (digits, is_utc) = (digits_needed(nanos), is_utc != Some(false));
                Value::Timestamp { seconds: seconds.try_into().ok()?, nanos, digits, is_utc }
            }
            Self::Duration(nanos) => {
                let seconds = (nanos / second).try_into().ok()?;
                Value::Duration { seconds, nanos: (nanos % second) as i32 }
            }
            Self::Integer(number) => return Some(_ = json::Json(out).integer(number)),
            Self::Decimal(ref digits) => return Some(_ = json::Json(out).raw(digits)),
            Self::List(_) | Self::Object(_) | Self::Other(_) => return None,
        };
        value.write_json(out);
        Some(())
    }

    /// The key of a map as text.
    pub(crate) fn key(&self) -> Cow<'_, str> {
        let Self::Text(text) = self else {
            let mut json = Vec::new();
            self.write_json(&mut json);
            return String::from_utf8_lossy(&json).trim_matches('"').to_owned().into();
        };
        (*text).into()
    }
}

impl<'a> From<&'a Json> for Seen<'a> {
    #[inline]
    fn from(json: &'a Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Boolean(*flag),
            Json::Number(number) => number
                .as_i128()
                .map_or_else(|| Self::Float(number.as_f64().unwrap_or(f64::NAN)), Self::Integer),
            Json::String(text) => Self::Text(text),
            Json::Array(items) => Self::List(items.len()),
            Json::Object(members) => Self::Object(members.len()),
        }
    }
}

impl Datum for &Json {
    fn seen(&self) -> Seen<'_> {
        Seen::from(*self)
    }

    fn item(&self, index: usize) -> Option<Self> {
        self.get(index)
    }

    fn member(&self, name: &Name) -> Option<Self> {
        self.get(name.as_str())
    }

    fn members(&self, visit: &mut Visit<'_, Self>) -> Encoding {
        let mut all = self.as_object().into_iter().flatten();
        all.try_for_each(|(key, value)| visit(Seen::Text(key), &value))
    }
}

/// Has `write` take each of a list's `length` items.
#[inline]
pub(super) fn each_item<D: Datum>(
    list: &D,
    length: usize,
    mut write: impl FnMut(&D) -> Encoding,
) -> Encoding {
    (0..length).try_for_each(|index| {
        let item = list.item(index).ok_or_else(|| ValueError::new("the list has shrunk"));
        item.and_then(|it| write(&it)).map_err(|error| error.within(Step::Item(index)))
    })
}

/// The error for the first key of `object` that `is_known` denies.
#[cold]
pub(super) fn stranger<D: Datum>(
    object: &D,
    is_known: impl Fn(&str) -> bool,
    why: &str,
) -> Option<ValueError> {
    let mut check = |key: Seen<'_>, _: &D| match key {
        Seen::Text(name) if is_known(name) => Ok(()),
        _ => Err(ValueError::new(why).within(Step::Field(&key.key()))),
    };
    object.members(&mut check).err()
}

/// Appends `datum` as JSON. Bytes are base64, and times ISO 8601.
pub fn write_json<D: Datum>(datum: &D, depth: usize, out: &mut Vec<u8>) -> Encoding {
    let (seen, start) = (datum.seen(), out.len() + 1);
    let separate = |out: &mut Vec<u8>| out.extend((out.len() > start).then_some(b','));
    match seen {
        _ if depth > MAX_VALUE_DEPTH => return Err(ValueError::too_deep()),
        _ if let Some(text) = datum.json() => out.extend(text.bytes()),
        Seen::List(length) => {
            out.push(b'[');
            each_item(datum, length, |item| {
                separate(out);
                write_json(item, depth + 1, out)
            })?;
            out.push(b']');
        }
        Seen::Object(_) => {
            out.push(b'{');
            datum.members(&mut |key, value| {
                if matches!(key, Seen::List(_) | Seen::Object(_) | Seen::Other(_)) {
                    return Err(ValueError::expected("a string or a number as the key", &key));
                }
                separate(out);
                json::Json(out).string(&key.key()).raw(":");
                write_json(value, depth + 1, out).map_err(|it| it.within(Step::Field(&key.key())))
            })?;
            out.push(b'}');
        }
        Seen::Float(number) if !number.is_finite() => {
            return Err(ValueError::expected("a number that JSON has", &seen));
        }
        _ => seen.write_json(out).ok_or_else(|| ValueError::expected("a JSON value", &seen))?,
    }
    Ok(())
}

/// What a text of JSON holds.
pub(super) fn parse_json(text: &[u8]) -> Result<Json, ValueError> {
    serde_json::from_slice(text).map_err(|error| ValueError::new(format_args!("bad JSON: {error}")))
}
