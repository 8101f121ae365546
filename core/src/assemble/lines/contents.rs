//! Reads what a line says of a record's timestamp, key, value and headers.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Parsed, from_json, refuse};
use crate::assemble::NewHeader;
use crate::message_spec::HIDDEN;
use crate::payload::{HIDDEN_FORMAT, Secrecy};
use crate::text::parse_time;

pub(super) fn read_timestamp(json: &RawValue) -> Parsed<i64> {
    // There is no present here for "2h ago" to count from.
    let time = parse_time(json.get().trim_matches('"'), i64::MIN);
    time.map_err(|_| {
        refuse(
            format!("The timestamp {json} is not a time."),
            "Write epoch milliseconds, or ISO 8601 such as \"2024-06-10T08:00:00Z\".",
        )
    })
}

pub(super) fn read_bytes(
    what: &str,
    json: Option<&RawValue>,
    format: &str,
) -> Parsed<Option<Vec<u8>>> {
    let Some(json) = json.map(RawValue::get) else { return Ok(None) };
    let string = json.starts_with('"').then(|| unquoted(json)).transpose()?;
    Ok(Some(match (format, string) {
        ("base64" | HIDDEN_FORMAT, Some(text)) if text == HIDDEN => return Err(Secrecy::missing().into()),
        ("text", Some(text)) => text.into_owned().into_bytes(),
        ("text" | "json", _) => json.into(),
        ("base64", string) => string.and_then(|text| base64_simd::forgiving_decode_to_vec(text.as_bytes()).ok()).ok_or_else(|| {
            refuse(format!("The {what} is not base64."), "For text or JSON, add \"key_format\", \"value_format\" or \"header_format\" with the value \"text\".")
        })?,
        _ => return Err(refuse(format!("The {what} was decoded from {format}, so its bytes are not here."), "Give the schemas to encode it with, or list the records with `records --raw --json`.")),
    }))
}

fn unquoted(json: &str) -> Parsed<Cow<'_, str>> {
    match json.contains('\\') {
        true => from_json::<String>(json).map(Cow::Owned),
        false => Ok(json[1..json.len() - 1].into()),
    }
}

/// A list of pairs, or an object.
pub(super) fn read_headers(json: &RawValue, format: &str) -> Parsed<Vec<NewHeader>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Binary<'a> {
        #[serde(borrow)]
        base64: &'a RawValue,
    }
    let pairs = match json.get().starts_with('{') {
        true => serde_json::from_str::<Members<'_>>(json.get()).map(|members| members.0),
        false => serde_json::from_str(json.get()),
    };
    let pairs = pairs.map_err(|_| {
        refuse(
            "The headers are not pairs of a name and a value.",
            "Write [[\"name\", \"value\"]] or {\"name\": \"value\"}. A name cannot be null.",
        )
    })?;
    let headers = pairs.into_iter().map(|(name, value)| {
        let binary = value
            .filter(|value| value.get().starts_with('{'))
            .and_then(|value| serde_json::from_str::<Binary<'_>>(value.get()).ok());
        let (value, format) =
            binary.map_or((value, format), |binary| (Some(binary.base64), "base64"));
        Ok((name.into_bytes(), read_bytes("value of a header", value, format)?))
    });
    headers.collect()
}

/// An object's members in their order, which a map would lose.
struct Members<'a>(Vec<(String, Option<&'a RawValue>)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> serde::de::Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
