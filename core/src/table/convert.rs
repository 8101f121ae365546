//! Puts a value in a column of another type: that of a later version, or one that the user chose.

use super::column::{Column, in_units};
use super::tree::Kind;
use crate::schema::Value;
use crate::schema::shape::is_exact_as_double;
use crate::schema::value::{calendar, decimal};

impl Column {
    /// False, with nothing taken, if the value would not mean the same there.
    pub fn convert(&mut self, row: usize, value: Value<'_>) -> bool {
        let integer = match value {
            Value::Integer(number) | Value::Int64(number) => Some(i128::from(number)),
            Value::Uint64(number) => Some(number.into()),
            Value::Double(number) if number.fract() == 0.0 => Some(number as i128),
            // Map keys and JSON's long integers arrive as text.
            Value::Text(text) if !matches!(self.kind, Kind::Double | Kind::Float) => {
                text.parse().ok()
            }
            _ => None,
        };
        let converted = match (self.kind, value, integer) {
            (Kind::Text, ..) => {
                self.push_bytes(row, &plain_text(value));
                return true;
            }
            (Kind::Bytes, Value::Text(text), _) => Some(Value::Bytes(text.as_bytes())),
            (Kind::Bytes, Value::Symbol(name), _) => Some(Value::Bytes(name.as_str().as_bytes())),
            (Kind::Boolean, Value::Text(text), _) => text.parse().ok().map(Value::Boolean),
            (Kind::Integer { .. }, _, Some(number)) => number.try_into().ok().map(Value::Integer),
            (Kind::Uint64, _, Some(number)) => number.try_into().ok().map(Value::Uint64),
            (Kind::Float, Value::Double(_), _) => None,
            (Kind::Float, _, Some(number)) => Some(Value::Double(number as f64)),
            (Kind::Double, _, Some(number)) => {
                let exact = number.try_into().ok().filter(|&it| is_exact_as_double(it));
                exact.map(|number| Value::Double(number as f64))
            }
            (Kind::Decimal { scale, .. }, ..) => {
                let text = String::from_utf8(plain_text(value)).unwrap_or_default();
                return decimal::parse(&text, Some(scale.into())).is_some_and(|it| {
                    self.put(row, Value::Decimal { unscaled: &it.unscaled, scale: it.scale })
                });
            }
            (Kind::Date, _, Some(days)) => days.try_into().ok().map(Value::Date),
            (Kind::Date, Value::Text(text), _) => {
                calendar::parse_date(text).and_then(|days| days.try_into().ok()).map(Value::Date)
            }
            (Kind::Timestamp(digits, _), ..) => {
                let units = match (value, integer) {
                    (_, Some(units)) => units.try_into().ok(),
                    (Value::Text(text), _) => parse_timestamp(text, digits),
                    (Value::Timestamp { seconds, nanos, .. }, _) => {
                        in_units(seconds, nanos.into(), digits)
                    }
                    _ => None,
                };
                return units.map(|units| self.push(row, units)).is_some();
            }
            _ => None,
        };
        converted.is_some_and(|value| self.put(row, value))
    }
}

fn parse_timestamp(text: &str, digits: u8) -> Option<i64> {
    let ((nanos, _), second) = (calendar::parse_timestamp(text)?, 1_000_000_000);
    in_units(nanos.div_euclid(second).try_into().ok()?, nanos.rem_euclid(second) as i64, digits)
}

/// The value as JSON shows it, without quotes.
fn plain_text(value: Value<'_>) -> Vec<u8> {
    if let Value::Text(text) = value {
        return text.into();
    }
    let mut json = Vec::new();
    value.write_json(&mut json);
    json.retain(|&byte| byte != b'"');
    json
}
