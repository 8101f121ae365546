//! MessagePack and CBOR, as JSON text.
//!
//! Neither has a signature, and most short runs of bytes are a valid scalar in both. So only a map
//! with text keys or an array of some size counts, and only if it takes up the whole payload.

use super::Format;
use crate::limits::MAX_JSON_DEPTH;
use crate::text::json::Json;

/// A shorter array is too likely to be chance.
const MIN_ARRAY_SIZE: usize = 9;

/// The format and the JSON, if the bytes are such a document.
pub(crate) fn read(bytes: &[u8]) -> Option<(Format, String)> {
    let is_long = bytes.len() >= MIN_ARRAY_SIZE;
    let message_pack = || Some((Format::MessagePack, read_message_pack(bytes)?));
    let cbor = || Some((Format::Cbor, read_cbor(bytes)?));
    let (format, json) = match bytes {
        [0x81..=0x8f | 0xde | 0xdf, ..] => message_pack().or_else(|| is_long.then(cbor)?),
        [0xa1..=0xbb | 0xbf, ..] | [0xd9, 0xd9, 0xf7, ..] => cbor(),
        [0x90..=0x9f | 0xdc | 0xdd, ..] if is_long => message_pack().or_else(cbor),
        _ => None,
    }?;
    Some((format, String::from_utf8(json).ok()?))
}

/// Any value, where the format is known.
pub(super) fn read_as(format: Format, bytes: &[u8]) -> Option<String> {
    let json = if format == Format::Cbor { read_cbor(bytes) } else { read_message_pack(bytes) };
    String::from_utf8(json?).ok()
}

fn read_message_pack(mut bytes: &[u8]) -> Option<Vec<u8>> {
    // The library counts two levels for each one of nesting.
    let value = rmpv::decode::read_value_ref_with_max_depth(&mut bytes, 2 * MAX_JSON_DEPTH).ok()?;
    let mut json = Vec::new();
    bytes.is_empty().then(|| write_message_pack(&mut Json(&mut json), &value))??;
    Some(json)
}

fn read_cbor(mut bytes: &[u8]) -> Option<Vec<u8>> {
    let value = ciborium::de::from_reader_with_recursion_limit(&mut bytes, MAX_JSON_DEPTH).ok()?;
    let mut json = Vec::new();
    bytes.is_empty().then(|| write_cbor(&mut Json(&mut json), &value))??;
    Some(json)
}

fn write_message_pack(json: &mut Json<'_>, value: &rmpv::ValueRef<'_>) -> Option<()> {
    use rmpv::ValueRef::*;
    match value {
        Nil => json.raw("null"),
        Boolean(value) => json.boolean(*value),
        Integer(value) => json.raw(&value.to_string()),
        F32(value) => write_float(json, (*value).into()),
        F64(value) => write_float(json, *value),
        String(text) => json.string(text.as_str()?),
        Binary(bytes) | Ext(_, bytes) => json.base64(bytes),
        Array(items) => return write_array(json, items, write_message_pack),
        Map(entries) => return write_map(json, entries, write_message_pack),
    };
    Some(())
}

fn write_cbor(json: &mut Json<'_>, value: &ciborium::Value) -> Option<()> {
    use ciborium::Value::*;
    match value {
        Null => json.raw("null"),
        Bool(value) => json.boolean(*value),
        Integer(value) => json.integer(i128::from(*value)),
        Float(value) => write_float(json, *value),
        Text(text) => json.string(text),
        Bytes(bytes) => json.base64(bytes),
        Tag(_, value) => return write_cbor(json, value),
        Array(items) => return write_array(json, items, write_cbor),
        Map(entries) => return write_map(json, entries, write_cbor),
        _ => return None,
    };
    Some(())
}

fn write_float<'j, 'b>(json: &'j mut Json<'b>, value: f64) -> &'j mut Json<'b> {
    match value {
        f64::INFINITY => json.string("Infinity"),
        f64::NEG_INFINITY => json.string("-Infinity"),
        _ if value.is_nan() => json.string("NaN"),
        _ => json.raw(&format!("{value:?}")),
    }
}

type Write<T> = fn(&mut Json<'_>, &T) -> Option<()>;

fn write_array<T>(json: &mut Json<'_>, items: &[T], write: Write<T>) -> Option<()> {
    let mut result = Some(());
    json.array(items, |json, item| result = result.and_then(|()| write(json, item)));
    result
}

fn write_map<T>(json: &mut Json<'_>, entries: &[(T, T)], write: Write<T>) -> Option<()> {
    let is_top = json.0.is_empty();
    json.raw("{");
    for (index, (key, value)) in entries.iter().enumerate() {
        let start = json.raw(if index > 0 { "," } else { "" }).0.len();
        write(json, key)?;
        if json.0[start] != b'"' {
            let key = json.0.split_off(start);
            (!is_top && key.iter().all(|&byte| byte == b'-' || byte.is_ascii_digit()))
                .then_some(())?;
            json.lossy_string(&key);
        }
        write(json.raw(":"), value)?;
    }
    json.raw("}");
    Some(())
}
