//! Protobuf without a schema.

use super::wire::{self, Raw, Reader, Wire};
use crate::limits::MAX_VALUE_DEPTH;
use crate::schema::error::Decoding;
use crate::schema::plan::whole_or_nothing;
use crate::schema::{DecodeError, Decoded, Sink, Value};
use crate::text::as_text;

/// Decodes Protobuf without a schema, as a map from field numbers to values; a number that comes
/// several times has a list. [`Decoded::unknown_fields`] counts the top-level fields.
///
/// Types are guesses. A length-delimited value is text if it is text, else a message if it is one,
/// else bytes. A fixed-width one is a floating-point number if that has an everyday size.
pub fn field_tree(bytes: &[u8], sink: &mut impl Sink) -> Result<Decoded, DecodeError> {
    whole_or_nothing(sink, |sink| {
        let fields = read_all(bytes, &wire::whole(bytes)?, 0)?;
        let unknown_fields = fields.len();
        message(bytes, fields, 0, sink);
        Ok(Decoded { consumed: bytes.len(), unknown_fields, known_fields: 0 })
    })
}

fn read_all(bytes: &[u8], content: &Raw, depth: usize) -> Decoding<Vec<Raw>> {
    let (mut reader, mut fields) = (Reader::new(bytes, content), Vec::with_capacity(16));
    while !reader.is_done() {
        fields.push(reader.field(depth)?);
    }
    Ok(fields)
}

fn message(bytes: &[u8], fields: Vec<Raw>, depth: usize, sink: &mut impl Sink) {
    sink.begin_map();
    members(bytes, fields, "", depth + 1, sink);
    sink.end_map();
}

/// Emits each field under its number, with `prefix` before it.
pub fn members(
    bytes: &[u8],
    mut fields: Vec<Raw>,
    prefix: &str,
    depth: usize,
    sink: &mut impl Sink,
) {
    fields.sort_by_key(|field| field.number);
    for run in fields.chunk_by(|a, b| a.number == b.number) {
        match (prefix, itoa::Buffer::new().format(run[0].number)) {
            ("", number) => sink.key(number, 0..0),
            (_, number) => sink.key(&[prefix, number].concat(), 0..0),
        }
        if let [only] = run {
            value(bytes, only, depth, sink);
            continue;
        }
        sink.begin_list();
        for field in run {
            sink.item();
            value(bytes, field, depth + 1, sink);
        }
        sink.end_list();
    }
}

fn value(bytes: &[u8], field: &Raw, depth: usize, sink: &mut impl Sink) {
    field.report(bytes, sink);
    let is_everyday = |number: f64| (1e-9..1e15).contains(&number.abs());
    let (double, float) = (f64::from_bits(field.bits), f32::from_bits(field.bits as u32));
    let value = match field.wire {
        Wire::Fixed64 if is_everyday(double) => Value::Double(double),
        Wire::Fixed32 if is_everyday(float.into()) => Value::Float(float),
        wire if wire.is_packable() => Value::Integer(field.bits as i64),
        _ => {
            let content = &bytes[field.span()];
            let text = as_text(content).filter(|_| field.wire == Wire::Sized);
            // The tag of a string in field 1 is a line feed.
            let may_nest = text.is_none_or(|text| text.starts_with(char::is_control));
            if may_nest
                && depth + 1 < MAX_VALUE_DEPTH
                && let Ok(fields) = read_all(bytes, field, depth)
            {
                return message(bytes, fields, depth, sink);
            }
            text.map_or(Value::Bytes(content), Value::Text)
        }
    };
    sink.value(value, field.span());
}
