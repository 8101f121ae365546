//! The Parsing Canonical Form of a schema, and its CRC-64-AVRO fingerprint.

use std::collections::HashSet;

use super::types::{Kind, Type, Types};
use crate::text::json::Json;

/// The polynomial, and also the fingerprint of no bytes.
const EMPTY: u64 = 0xc15d_213a_a4d7_a795;

pub fn fingerprint(types: &Types) -> u64 {
    let mut text = Vec::new();
    write(types.root(), &mut HashSet::new(), &mut Json(&mut text));
    let shift = |crc: u64, _| (crc >> 1) ^ (EMPTY * (crc & 1));
    text.into_iter().fold(EMPTY, |crc, byte| (0..8).fold(crc ^ u64::from(byte), shift))
}

fn write<'a>(of: Type<'a>, seen: &mut HashSet<&'a str>, json: &mut Json<'_>) {
    if of.named().is_some() {
        if !seen.insert(of.name()) {
            json.string(of.name());
            return;
        }
        json.raw("{\"name\":").string(of.name()).raw(",\"type\":").string(of.keyword());
    }
    match of.kind() {
        Kind::Fixed { size, .. } => json.raw(",\"size\":").integer(*size).raw("}"),
        Kind::Enum { symbols, .. } => {
            let write_symbol = |json: &mut Json<'_>, symbol: &String| _ = json.string(symbol);
            json.raw(",\"symbols\":").array(symbols, write_symbol).raw("}")
        }
        Kind::Record { fields, .. } => {
            json.raw(",\"fields\":").array(fields, |json, field| {
                json.raw("{\"name\":").string(&field.name).raw(",\"type\":");
                write(of.part(field.type_index), seen, json);
                json.raw("}");
            });
            json.raw("}")
        }
        Kind::Array(items) => {
            write(of.part(*items), seen, json.raw("{\"type\":\"array\",\"items\":"));
            json.raw("}")
        }
        Kind::Map(values) => {
            write(of.part(*values), seen, json.raw("{\"type\":\"map\",\"values\":"));
            json.raw("}")
        }
        Kind::Union(branches) => json.array(branches, |json, &at| write(of.part(at), seen, json)),
        _ => json.string(of.keyword()),
    };
}
