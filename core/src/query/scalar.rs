//! Values as they are compared, with DuckDB's rules for two of different types.

use std::cmp::Ordering;

use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use num_bigint::BigInt;

use crate::schema::Value;
use crate::schema::shape::Form;
use crate::schema::value::{calendar, decimal};
use crate::text::json::is_document;

const SECOND: i128 = calendar::NANOS_PER_SECOND as i128;
const DAY: i128 = calendar::SECONDS_PER_DAY as i128 * SECOND;

/// Anything but null.
#[derive(Clone, Copy, Debug)]
pub(super) enum Scalar<'a> {
    Boolean(bool),
    Exact(Exact<'a>),
    Float(f32),
    Double(f64),
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    /// A struct, list or map, as JSON.
    Nested(&'a [u8]),
    /// In nanoseconds: since 1970, since midnight, or in all.
    Temporal(Temporal, i128),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Temporal {
    Date,
    /// A date and time without a zone.
    Local,
    Instant,
    Time,
    Duration,
}

/// An integer or a decimal.
#[derive(Clone, Copy, Debug)]
pub(super) enum Exact<'a> {
    /// Its digits, and how many of them are after the point.
    Short(i128, i32),
    /// The same in big-endian two's complement.
    Long(&'a [u8], i32),
    /// Text that [`decimal::parse`] takes.
    Written(&'a str),
}

impl<'a> Exact<'a> {
    #[inline]
    pub fn of_decimal(unscaled: &'a [u8], scale: i32) -> Self {
        if unscaled.len() > size_of::<i128>() {
            return Self::Long(unscaled, scale);
        }
        let sign = unscaled.first().map_or(0, |&first| i128::from(first as i8) >> 8);
        Self::Short(unscaled.iter().fold(sign, |all, &byte| all << 8 | i128::from(byte)), scale)
    }

    pub fn parse(text: &'a str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let is_fraction = fraction.bytes().all(|byte| byte.is_ascii_digit());
        match [whole, fraction].concat().parse() {
            Ok(digits) if is_fraction => Some(Self::Short(digits, fraction.len().try_into().ok()?)),
            _ => decimal::parse(text, None).map(|_| Self::Written(text)),
        }
    }

    fn to_big(self) -> (BigInt, i32) {
        match self {
            Self::Short(digits, scale) => (digits.into(), scale),
            Self::Long(bytes, scale) => (BigInt::from_signed_bytes_be(bytes), scale),
            Self::Written(text) => decimal::parse(text, None)
                .map(|it| (BigInt::from_signed_bytes_be(&it.unscaled), it.scale))
                .unwrap_or_default(),
        }
    }

    /// Its digits and power of ten, in one form for equal numbers.
    pub fn normalized(self) -> String {
        let (digits, scale) = match self {
            Self::Short(digits, scale) => (digits.to_string(), scale),
            _ => (self.to_big().0.to_string(), self.to_big().1),
        };
        match digits.trim_end_matches('0') {
            "" => "0".into(),
            kept => format!("{kept}e{}", (digits.len() - kept.len()) as i64 - i64::from(scale)),
        }
    }

    fn to_double(self) -> f64 {
        match self {
            Self::Short(integer, 0) => integer as f64,
            _ => self.normalized().parse().unwrap_or(f64::NAN),
        }
    }

    #[inline]
    fn compare(self, other: Self) -> Ordering {
        let scaled =
            |digits: i128, by: i32| digits.checked_mul(10i128.checked_pow(by.max(0) as u32)?);
        match (self, other) {
            (Self::Short(a, scale), Self::Short(b, same)) if scale == same => a.cmp(&b),
            (Self::Short(a, a_scale), Self::Short(b, b_scale))
                if let Some(a) = scaled(a, b_scale - a_scale)
                    && let Some(b) = scaled(b, a_scale - b_scale) =>
            {
                a.cmp(&b)
            }
            _ => self.compare_big(other),
        }
    }

    #[cold]
    fn compare_big(self, other: Self) -> Ordering {
        let ((a, a_scale), (b, b_scale)) = (self.to_big(), other.to_big());
        let scaled = |digits: BigInt, by: i32| digits * BigInt::from(10).pow(by.max(0) as u32);
        scaled(a, b_scale - a_scale).cmp(&scaled(b, a_scale - b_scale))
    }
}

impl<'a> Scalar<'a> {
    /// `None` for null, and for a value that has bytes of its own.
    #[inline(always)]
    pub fn of_fixed(value: Value<'_>) -> Option<Self> {
        let nanos_of = |seconds: i64, nanos: i64| i128::from(seconds) * SECOND + i128::from(nanos);
        Some(match value {
            Value::Boolean(truth) => Self::Boolean(truth),
            Value::Integer(number) | Value::Int64(number) => Self::integer(number),
            Value::Uint64(number) => Self::integer(number),
            Value::Float(number) => Self::Float(number),
            Value::Double(number) => Self::Double(number),
            Value::Date(days) => Self::Temporal(Temporal::Date, i128::from(days) * DAY),
            Value::Time { nanos, .. } => Self::Temporal(Temporal::Time, nanos.into()),
            Value::Timestamp { seconds, nanos, is_utc, .. } => {
                let kind = if is_utc { Temporal::Instant } else { Temporal::Local };
                Self::Temporal(kind, nanos_of(seconds, nanos.into()))
            }
            Value::Duration { seconds, nanos } => {
                Self::Temporal(Temporal::Duration, nanos_of(seconds, nanos.into()))
            }
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn integer(number: impl Into<i128>) -> Self {
        Self::Exact(Exact::Short(number.into(), 0))
    }

    /// Some value of a type; `None` if the type is open. Text may hold anything, so it has none.
    pub fn example(form: &Form) -> Option<Self> {
        Some(match form {
            Form::Text | Form::Json | Form::Mixed => return None,
            Form::Boolean => Self::Boolean(false),
            Form::Bytes => Self::Bytes(b""),
            Form::Date => Self::Temporal(Temporal::Date, 0),
            Form::Time(_) => Self::Temporal(Temporal::Time, 0),
            Form::Timestamp { .. } => Self::Temporal(Temporal::Instant, 0),
            Form::Duration => Self::Temporal(Temporal::Duration, 0),
            Form::Record { .. } | Form::List(_) | Form::Map { .. } => Self::Nested(b""),
            _ => Self::integer(0),
        })
    }

    /// What a message calls its type.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Boolean(_) => "true or false",
            Self::Exact(_) | Self::Float(_) | Self::Double(_) => "a number",
            Self::Text(_) => "text",
            Self::Bytes(_) => "bytes",
            Self::Nested(_) => "a struct, list or map; name a field, or use `list_contains`",
            Self::Temporal(Temporal::Date, _) => "a date, such as '2024-06-10'",
            Self::Temporal(Temporal::Time, _) => "a time of day, such as '08:00:00'",
            Self::Temporal(Temporal::Duration, _) => "a duration, such as '1.5s'",
            Self::Temporal(..) => "a time, such as '2024-06-10T08:00:00Z'",
        }
    }

    /// `text` as a value of this one's type. A time without an offset is in `zone`.
    pub fn cast(self, text: &'a str, zone: &TimeZone) -> Option<Self> {
        let number = || text.trim().parse::<f64>().ok().map(Self::Double);
        match self {
            Self::Boolean(_) => match &*text.to_ascii_lowercase() {
                "true" | "t" | "1" => Some(Self::Boolean(true)),
                "false" | "f" | "0" => Some(Self::Boolean(false)),
                _ => None,
            },
            Self::Exact(_) => Exact::parse(text.trim()).map(Self::Exact).or_else(number),
            Self::Float(_) => text.trim().parse().ok().map(Self::Float),
            Self::Double(_) => number(),
            Self::Text(_) | Self::Bytes(_) => Some(Self::Text(text.as_bytes())),
            Self::Nested(_) => is_document(text).then_some(Self::Nested(text.as_bytes())),
            Self::Temporal(kind, _) => Some(Self::Temporal(kind, kind.parse(text.trim(), zone)?)),
        }
    }

    /// `None` if their types cannot be compared.
    #[inline(always)]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Exact(a), Self::Exact(b)) => Some(a.compare(b)),
            (Self::Text(a) | Self::Bytes(a), Self::Text(b) | Self::Bytes(b)) => Some(a.cmp(b)),
            (Self::Temporal(kind, a), Self::Temporal(same, b)) if kind == same => Some(a.cmp(&b)),
            (Self::Double(a), Self::Double(b)) => Some(compare_floats(a, b)),
            _ => self.compare_others(other),
        }
    }

    #[inline(never)]
    fn compare_others(self, other: Self) -> Option<Ordering> {
        use Temporal::{Date, Instant, Local};
        let cast = |like: Self, text| like.cast(str::from_utf8(text).ok()?, &TimeZone::UTC);
        match (self, other) {
            (Self::Nested(a), Self::Nested(b)) => Some(a.cmp(b)),
            (Self::Text(text), _) => cast(other, text)?.compare(other),
            (_, Self::Text(text)) => self.compare(cast(self, text)?),
            (Self::Temporal(a_kind, a), Self::Temporal(b_kind, b)) => {
                let are_dates =
                    [a_kind, b_kind].iter().all(|it| matches!(it, Date | Local | Instant));
                (a_kind == b_kind || are_dates).then(|| a.cmp(&b))
            }
            (Self::Boolean(truth), _) => Self::integer(truth).compare(other),
            (_, Self::Boolean(truth)) => self.compare(Self::integer(truth)),
            (Self::Float(a), Self::Exact(b)) => Some(compare_floats(a, b.to_double() as f32)),
            (Self::Exact(a), Self::Float(b)) => Some(compare_floats(a.to_double() as f32, b)),
            _ => Some(compare_floats(self.to_double()?, other.to_double()?)),
        }
    }

    pub fn to_double(self) -> Option<f64> {
        match self {
            Self::Exact(number) => Some(number.to_double()),
            Self::Float(number) => Some(number.into()),
            Self::Double(number) => Some(number),
            _ => None,
        }
    }
}

/// In SQL, NaN equals itself and is greater than any number.
#[inline(always)]
fn compare_floats(a: impl Into<f64>, b: impl Into<f64>) -> Ordering {
    let (a, b) = (a.into(), b.into());
    a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

impl Temporal {
    fn parse(self, text: &str, zone: &TimeZone) -> Option<i128> {
        match self {
            Self::Time => return calendar::parse_time(text),
            Self::Duration => {
                return Some(text.parse::<jiff::SignedDuration>().ok()?.as_nanos());
            }
            _ => {}
        }
        // Only our own parser goes past the year 9999.
        let Ok(pieces) = Pieces::parse(text) else {
            return calendar::parse_timestamp(text).map(|it| it.0);
        };
        let time = pieces.time().filter(|_| self != Self::Date).unwrap_or_default();
        let civil = pieces.date().to_datetime(time);
        let offset = match (self, pieces.to_numeric_offset()) {
            (Self::Instant, Some(offset)) => offset,
            (Self::Instant, None) => zone.to_offset(zone.to_timestamp(civil).ok()?),
            _ => jiff::tz::Offset::UTC,
        };
        let since_1970 = civil.duration_since(jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0));
        Some(since_1970.as_nanos() - i128::from(offset.seconds()) * SECOND)
    }
}
