//! The options that take more than one type, for `#[serde(with = "...")]`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use serde::de::{Deserialize, Deserializer, Error};

use super::{Choice, Value};
use crate::text::{check_milliseconds, now, parse_moment, parse_sought_time, parse_time};

/// A record's headers: names, and values or null.
pub type HeaderPairs = Vec<(Vec<u8>, Option<Vec<u8>>)>;

/// `$host` names the type in generated code; `typegen` has its form in each language.
macro_rules! readers {
    ($($(#[$doc:meta])* $name:ident $(<$item:ident>)? as $host:literal -> $output:ty = $read:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl $name {
            #[doc(hidden)]
            pub fn deserialize<'de, D: Deserializer<'de> $(, $item: FromStr<Err: Display> + Ord)?>(
                given: D,
            ) -> Result<$output, D::Error> {
                let read: fn(Value) -> Result<$output, D::Error> = $read;
                read(Value::deserialize(given)?)
            }

            /// schemars asks for the default's JSON, which no generated type shows.
            #[cfg(feature = "schemars")]
            pub fn serialize<T, S: serde::Serializer>(_: &T, to: S) -> Result<S::Ok, S::Error> {
                to.serialize_none()
            }
        }

        #[cfg(feature = "schemars")]
        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"x-host-type": $host})
            }
        }
    )*};
}

readers! {
    /// A time to write.
    AnyTime as "Time" -> Option<i64> = |value| time(value, parse_time, false).map(Some);
    /// The earliest time to select. A date is rounded up, so that no earlier record is selected.
    Since as "Time" -> Option<i64> = |value| sought(value, parse_sought_time, true).map(Some);
    /// The latest time to select.
    Until as "Time" -> Option<i64> = |value| sought(value, parse_sought_time, false).map(Some);
    /// A time to look up. Negative numbers stand for `latest` and the like, but no date does.
    Moment as "Time" -> Option<i64> = |value| {
        let least = if matches!(value, Value::Time(_)) { 0 } else { i64::MIN };
        Ok(Some(sought::<D::Error>(value, parse_moment, true)?.max(least)))
    };
    /// Bytes, or a string as UTF-8.
    TextOrBytes as "Bytes" -> Option<Vec<u8>> = |value| bytes(value).map(Some);
    /// A schema's number or UUID.
    Id<T> as "SchemaId" -> Option<T> = |value| id(value).map(Some);
    /// The new schema id for each old one.
    IdMap<T> as "IdMap" -> BTreeMap<T, T> = |value| {
        entries::<D::Error>(value)?.into_iter().map(|(old, new)| Ok((id(old)?, id(new)?))).collect()
    };
    /// Settings by name.
    Settings as "Settings" -> Vec<(String, String)> = |value| {
        let entries = entries::<D::Error>(value)?.into_iter();
        entries.map(|(name, value)| Ok((setting(name)?, setting(value)?))).collect()
    };
    /// The headers of a record, as pairs or by name.
    Headers as "Headers" -> HeaderPairs = |value| {
        let pairs = match value {
            Value::List(items) => items.into_iter().map(pair).collect(),
            other => entries::<D::Error>(other),
        };
        pairs?.into_iter().map(|(name, value)| Ok((bytes(name)?, nullable(value)?))).collect()
    };
    /// The headers to select by: `NAME[=VALUE]`, a list of those, or values by name.
    WantedHeaders as "WantedHeaders" -> HeaderPairs = |value| match value {
        Value::List(items) => items.into_iter().map(wanted_header).collect(),
        Value::Text(_) => Ok(vec![wanted_header::<D::Error>(value)?]),
        other => {
            let any = |value| if value == Value::Bool(true) { Value::Null } else { value };
            let entries = entries::<D::Error>(other)?.into_iter();
            entries.map(|(name, value)| Ok((bytes(name)?, nullable(any(value))?))).collect()
        }
    };
    /// Names, as a list or with commas between them.
    Names as "Names" -> Vec<String> = names;
    /// The names of columns. A comma between quotes is part of a name.
    ColumnNames as "Names" -> Option<Vec<String>> = |value| match value {
        Value::Text(text) => Ok(Some(split_columns(&text))),
        Value::List(items) => items.into_iter().map(text).collect::<Result<_, _>>().map(Some),
        other => Err(other.is_not("a string")),
    };
    /// One topic or several.
    Topics as "Names" -> Choice<String> = |value| some(names::<D::Error>(value)?);
    /// One partition or several.
    Partitions as "Partitions" -> Choice<i32> = |value| {
        let number = |item: Value| match item {
            Value::Integer(number) if let Ok(number) = number.try_into() => Ok(number),
            Value::BigInteger(number) if let Ok(number) = number.try_into() => Ok(number),
            other => Err(other.is_not("a whole number")),
        };
        some(items(value).into_iter().map(number).collect::<Result<_, D::Error>>()?)
    };
}

type ParseTime = fn(&str, i64) -> Result<i64, String>;

fn time<E: Error>(value: Value, parse: ParseTime, rounds_up: bool) -> Result<i64, E> {
    let milliseconds = match &value {
        Value::Integer(number) => return Ok(*number),
        Value::BigInteger(number) => Some(*number),
        Value::Time(time) => Some((time + if rounds_up { 999 } else { 0 }).div_euclid(1000)),
        // The parser of dates stays out of the reading engine.
        Value::Text(text) if cfg!(feature = "complete") => {
            return parse(text, now()).map_err(E::custom);
        }
        _ => None,
    };
    let wanted = || value.is_not("a date, or milliseconds since 1970");
    milliseconds.and_then(|it| it.try_into().ok()).ok_or_else(wanted)
}

fn sought<E: Error>(value: Value, parse: ParseTime, rounds_up: bool) -> Result<i64, E> {
    match value {
        Value::Integer(number) => check_milliseconds(number).map_err(E::custom),
        other => time(other, parse, rounds_up),
    }
}

fn items(value: Value) -> Vec<Value> {
    if let Value::List(items) = value { items } else { vec![value] }
}

fn names<E: Error>(value: Value) -> Result<Vec<String>, E> {
    let texts = items(value).into_iter().map(text).collect::<Result<Vec<_>, E>>()?;
    Ok(texts.iter().flat_map(|it| it.split(',')).map(|it| it.trim().into()).collect())
}

/// An empty list would mean any, and is more likely the result of a search that found none.
fn some<T, E: Error>(values: Vec<T>) -> Result<Choice<T>, E> {
    match values.is_empty() {
        true => Err(E::custom("the list is empty; give at least one, or leave it out")),
        false => Ok(values.into_iter().collect()),
    }
}

/// Cuts a list of columns at the commas that are not between quotes.
pub fn split_columns(list: &str) -> Vec<String> {
    let mut quote = None;
    let is_cut = |letter| {
        quote = match (quote, letter) {
            (None, '"' | '\'') => Some(letter),
            _ => quote.filter(|&open| open != letter),
        };
        letter == ',' && quote.is_none()
    };
    list.split(is_cut).map(|name| name.trim().into()).collect()
}

fn text<E: Error>(value: Value) -> Result<String, E> {
    if let Value::Text(text) = value { Ok(text) } else { Err(value.is_not("a string")) }
}

fn bytes<E: Error>(value: Value) -> Result<Vec<u8>, E> {
    match value {
        Value::Bytes(bytes) => Ok(bytes),
        Value::Text(text) => Ok(text.into()),
        other => Err(other.is_not("a string or bytes")),
    }
}

fn nullable<E: Error>(value: Value) -> Result<Option<Vec<u8>>, E> {
    (value != Value::Null).then(|| bytes(value)).transpose()
}

fn id<T: FromStr<Err: Display>, E: Error>(value: Value) -> Result<T, E> {
    let text = match value {
        Value::Integer(_) | Value::BigInteger(_) => super::shown(&value),
        Value::Text(text) => text,
        other => return Err(other.is_not("a whole number or a string")),
    };
    text.parse().map_err(E::custom)
}

fn setting<E: Error>(value: Value) -> Result<String, E> {
    match value {
        Value::Bool(truth) => Ok(truth.to_string()),
        Value::Integer(number) => Ok(number.to_string()),
        other => text(other),
    }
}

fn entries<E: Error>(value: Value) -> Result<Vec<(Value, Value)>, E> {
    if let Value::Map(entries) = value { Ok(entries) } else { Err(value.is_not("an object")) }
}

/// `[name, value]`, or the struct of `key` and `value` that tables have.
fn pair<E: Error>(item: Value) -> Result<(Value, Value), E> {
    let field = |fields: &[(Value, Value)], name: &str| {
        Some(fields.iter().find(|it| matches!(&it.0, Value::Text(it) if it == name))?.1.clone())
    };
    let pair = match &item {
        Value::List(both) if both.len() == 2 => Some((both[0].clone(), both[1].clone())),
        Value::Map(fields) => field(fields, "key").zip(field(fields, "value")),
        _ => None,
    };
    pair.ok_or_else(|| item.is_not("[name, value] for each header"))
}

fn wanted_header<E: Error>(item: Value) -> Result<(Vec<u8>, Option<Vec<u8>>), E> {
    Ok(parse_header(&text::<E>(item)?))
}

/// Reads `NAME` or `NAME=VALUE`.
pub fn parse_header(text: &str) -> (Vec<u8>, Option<Vec<u8>>) {
    let (name, value) = text.split_once('=').map_or((text, None), |it| (it.0, Some(it.1)));
    (name.into(), value.map(Vec::from))
}
