//! Avro's logical types, and those that Kafka Connect and Debezium mark with `connect.name`.

use serde_json::Value as Json;

use super::types::Kind;
use crate::schema::value::calendar::{self, NANOS_PER_SECOND, SECONDS_PER_DAY};
use crate::schema::{Seen, Value};
use crate::wire::varint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logical {
    Decimal {
        precision: usize,
        scale: i32,
    },
    /// Debezium's record of a `scale` and a `value`.
    VariableScaleDecimal,
    /// On 16 fixed bytes. On a string it changes nothing.
    Uuid,
    /// Months, days and milliseconds, each in four bytes, little-endian.
    Duration,
    /// Bytes that hold an unscaled number as `bytes`, and then its scale as an `int`.
    BigDecimal,
    Temporal {
        meaning: Temporal,
        is_debezium: bool,
    },
}

/// What a number counts. The `u8` is the digits of a second in its unit: 3, 6 or 9.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporal {
    Date,
    Time(u8),
    Instant(u8),
    LocalTimestamp(u8),
}

impl Logical {
    /// As the specification demands, an unknown or invalid annotation is ignored.
    pub fn of(json: &Json, kind: &Kind) -> Option<Self> {
        let by = |key: &str| Self::named(json[key].as_str()?, json, kind);
        by("logicalType").or_else(|| by("connect.name")).or_else(|| variable_scale(json, kind))
    }

    /// As a schema would call it.
    #[cfg(feature = "complete")]
    pub fn name(self) -> String {
        let unit = |digits: u8| ["millis", "micros", "nanos"][usize::from(digits / 3 - 1)];
        match self {
            Self::Decimal { precision: usize::MAX, scale } => format!("decimal of scale {scale}"),
            Self::Decimal { precision, scale } => format!("decimal({precision}, {scale})"),
            Self::VariableScaleDecimal => "decimal".into(),
            Self::Uuid => "uuid".into(),
            Self::Duration => "duration".into(),
            Self::BigDecimal => "big-decimal".into(),
            Self::Temporal { meaning, .. } => match meaning {
                Temporal::Date => "date".into(),
                Temporal::Time(digits) => format!("time-{}", unit(digits)),
                Temporal::Instant(digits) => format!("timestamp-{}", unit(digits)),
                Temporal::LocalTimestamp(digits) => format!("local-timestamp-{}", unit(digits)),
            },
        }
    }

    fn named(name: &str, json: &Json, kind: &Kind) -> Option<Self> {
        let meaning = match (name, kind) {
            ("decimal", Kind::Bytes | Kind::Fixed { .. }) => return decimal(json, kind),
            ("org.apache.kafka.connect.data.Decimal", Kind::Bytes) => {
                let scale = json["connect.parameters"]["scale"].as_str()?.parse().ok()?;
                return Some(Self::Decimal { precision: usize::MAX, scale });
            }
            ("uuid", Kind::Fixed { size: 16, .. }) => return Some(Self::Uuid),
            ("duration", Kind::Fixed { size: 12, .. }) => return Some(Self::Duration),
            ("big-decimal", Kind::Bytes) => return Some(Self::BigDecimal),
            (_, Kind::Int) => Temporal::of_int(name)?,
            (_, Kind::Long) => Temporal::of_long(name)?,
            _ => return None,
        };
        // Avro's readers show Debezium's times as numbers, but an envelope has no other reader.
        let is_debezium = name.starts_with("io.debezium.") && json["connect.envelope"] != true;
        Some(Self::Temporal { meaning, is_debezium })
    }
}

fn decimal(json: &Json, kind: &Kind) -> Option<Logical> {
    let precision = usize::try_from(json["precision"].as_u64()?).ok()?;
    let scale = usize::try_from(json.get("scale").map_or(Some(0), Json::as_u64)?).ok()?;
    let room = match kind {
        Kind::Fixed { size, .. } => {
            ((*size as f64 * 8.0 - 1.0) * std::f64::consts::LOG10_2) as usize
        }
        _ => usize::MAX,
    };
    ((1..=room).contains(&precision) && scale <= precision)
        .then_some(Logical::Decimal { precision, scale: scale.try_into().ok()? })
}

/// A `duration` in ISO 8601.
pub fn duration_text(bytes: [u8; 12]) -> String {
    let part = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
    format!("P{}M{}DT{}.{:03}S", part(0), part(1), part(2) / 1000, part(2) % 1000)
}

/// The bytes of what [`duration_text`] wrote.
pub fn parse_duration(text: &str) -> Option<Vec<u8>> {
    let (months, rest) = text.strip_prefix('P')?.strip_suffix('S')?.split_once('M')?;
    let (days, seconds) = rest.split_once("DT")?;
    let (whole, millis) = seconds.split_once('.').filter(|it| it.1.len() == 3)?;
    let parts =
        [months, days, &format!("{whole}{millis}")].map(|it| it.parse().ok().map(u32::to_le_bytes));
    Some(parts.into_iter().collect::<Option<Vec<_>>>()?.concat())
}

/// The unscaled number and the scale of a `big-decimal`.
pub fn split_big_decimal(bytes: &[u8]) -> Option<(&[u8], i64)> {
    let (length, start) = varint::read_unsigned::<5>(bytes, 0)?;
    let (unscaled, rest) =
        bytes[start..].split_at_checked(varint::unzigzag(length).try_into().ok()?)?;
    let (scale, end) = varint::read_unsigned::<5>(rest, 0)?;
    (end == rest.len()).then_some((unscaled, varint::unzigzag(scale)))
}

fn variable_scale(json: &Json, kind: &Kind) -> Option<Logical> {
    const NAME: &str = "io.debezium.data.VariableScaleDecimal";
    let Kind::Record { named, fields } = kind else { return None };
    let has = |index: usize, name: &str, type_name: &str| {
        fields[index].name == name && json["fields"][index]["type"] == type_name
    };
    let is_marked = named.full_name == NAME || json["connect.name"] == NAME;
    (is_marked && fields.len() == 2 && has(0, "scale", "int") && has(1, "value", "bytes"))
        .then_some(Logical::VariableScaleDecimal)
}

impl Temporal {
    fn of_int(name: &str) -> Option<Self> {
        Some(match name {
            "date" | "org.apache.kafka.connect.data.Date" | "io.debezium.time.Date" => Self::Date,
            "time-millis" | "org.apache.kafka.connect.data.Time" | "io.debezium.time.Time" => {
                Self::Time(3)
            }
            _ => return None,
        })
    }

    fn of_long(name: &str) -> Option<Self> {
        Some(match name {
            "time-micros" | "io.debezium.time.MicroTime" => Self::Time(6),
            "io.debezium.time.NanoTime" => Self::Time(9),
            "timestamp-millis" | "org.apache.kafka.connect.data.Timestamp" => Self::Instant(3),
            "timestamp-micros" => Self::Instant(6),
            "timestamp-nanos" => Self::Instant(9),
            "local-timestamp-millis" | "io.debezium.time.Timestamp" => Self::LocalTimestamp(3),
            "local-timestamp-micros" | "io.debezium.time.MicroTimestamp" => Self::LocalTimestamp(6),
            "local-timestamp-nanos" | "io.debezium.time.NanoTimestamp" => Self::LocalTimestamp(9),
            _ => return None,
        })
    }

    /// A time outside the day stays a number: MySQL's reach 838 hours.
    #[inline(always)]
    pub fn value(self, number: i64) -> Value<'static> {
        match self {
            Self::Date => i32::try_from(number).map_or(Value::Integer(number), Value::Date),
            Self::Time(digits) => match split(number, digits) {
                (seconds @ 0..SECONDS_PER_DAY, nanos) => Value::Time {
                    nanos: (seconds * NANOS_PER_SECOND) as u64 + nanos as u64,
                    digits,
                },
                _ => Value::Integer(number),
            },
            Self::Instant(digits) | Self::LocalTimestamp(digits) => {
                let (seconds, nanos) = split(number, digits);
                Value::Timestamp { seconds, nanos, digits, is_utc: self == Self::Instant(digits) }
            }
        }
    }

    /// The number for a host's date or time, unless that would guess its zone. Clocks are finer
    /// than most schemas, so it is rounded down to the unit, as every Avro library does.
    #[inline]
    pub fn count(self, seen: &Seen<'_>) -> Option<i128> {
        let in_unit = |nanos: i128, digits: u8| nanos.div_euclid(10i128.pow(9 - u32::from(digits)));
        let day = i128::from(SECONDS_PER_DAY * NANOS_PER_SECOND);
        match (self, seen) {
            (_, Seen::Text(text)) => self.parse(text),
            (Self::Date, &Seen::Date(days)) => Some(days.into()),
            (Self::Date, &Seen::Timestamp(nanos, None)) if nanos % day == 0 => Some(nanos / day),
            (Self::Time(digits), &Seen::Time(nanos))
            | (Self::Instant(digits), &Seen::Timestamp(nanos, None | Some(true)))
            | (Self::LocalTimestamp(digits), &Seen::Timestamp(nanos, None | Some(false))) => {
                Some(in_unit(nanos, digits))
            }
            _ => seen.integer(),
        }
    }

    /// The number for ISO 8601 text, unless that would round it or guess its zone.
    fn parse(self, text: &str) -> Option<i128> {
        let (nanos, digits) = match self {
            Self::Date => return calendar::parse_date(text).map(Into::into),
            Self::Time(digits) => (calendar::parse_time(text)?, digits),
            Self::Instant(digits) | Self::LocalTimestamp(digits) => {
                let (nanos, has_zone) = calendar::parse_timestamp(text)?;
                (has_zone == (self == Self::Instant(digits))).then_some((nanos, digits))?
            }
        };
        let unit = 10i128.pow(9 - u32::from(digits));
        (nanos % unit == 0).then_some(nanos / unit)
    }
}

/// Whole seconds, and the nanoseconds after them. Each arm divides by a constant, which is fast.
#[inline(always)]
fn split(number: i64, digits: u8) -> (i64, u32) {
    let by = |per_second: i64| {
        let nanos = number.rem_euclid(per_second) * (NANOS_PER_SECOND / per_second);
        (number.div_euclid(per_second), nanos as u32)
    };
    match digits {
        3 => by(1000),
        6 => by(1_000_000),
        _ => by(NANOS_PER_SECOND),
    }
}
