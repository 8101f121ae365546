//! Goes on from the fields of a batch into those of its keys and values.

use bytes::Bytes;

use super::{Annotation, Field, FieldValue};
use crate::payload::byte_map::Piece;
use crate::payload::diagnose::Effort;
use crate::payload::{Cache, Decoding, Neighbours, Part, Payload, Reader};
use crate::record::Header;

/// Annotates a lone key or value.
pub fn annotate_payload(decoding: &Decoding, payload: Payload<'_>) -> Annotation {
    let bytes = payload.bytes.unwrap_or_default();
    let whole = Field {
        start: 0,
        end: bytes.len() as u64,
        decompressed: None,
        path: payload.part.name().into(),
        value: FieldValue::of_bytes(bytes),
        meaning: None,
    };
    let mut cache = Cache::default();
    let reader = decoding.reader(&mut cache, None);
    let fields = match reader.hides_whole(payload) {
        true => vec![Field { value: FieldValue::Hidden, ..whole }],
        false => split(&whole, bytes, reader.byte_map(payload, Effort::Thorough)),
    };
    let bytes = Bytes::copy_from_slice(bytes);
    let mut annotation = Annotation { position: 0, bytes, decompressed: None, fields };
    annotation.erase_hidden();
    annotation
}

pub(super) fn open_payloads(annotation: &mut Annotation, reader: &Reader<'_>) {
    let mut fields = Vec::with_capacity(annotation.fields.len());
    for (index, field) in annotation.fields.iter().enumerate() {
        let (record, name) = field.path.rsplit_once('.').unwrap_or(("", &field.path));
        let is_open = !record.contains('.') && field.value != FieldValue::Hidden;
        let Some(part) = name.parse::<Part>().ok().filter(|_| is_open) else {
            fields.push(field.clone());
            continue;
        };
        let rest = annotation.fields[index..]
            .iter()
            .take_while(|it| !record.is_empty() && it.path.starts_with(record));
        let bytes = annotation.bytes_of(field);
        let payload = Payload::new(part, Some(bytes), headers(annotation, rest));
        let payload = payload.among(neighbours(annotation, index, record));
        fields.extend(split(field, bytes, reader.byte_map(payload, Effort::Quick)));
    }
    annotation.fields = fields;
    annotation.erase_hidden();
}

/// A key and its value are two fields apart, with the value's length between them.
fn neighbours<'a>(annotation: &'a Annotation, index: usize, record: &str) -> Neighbours<'a> {
    let find = |part: Part| {
        let mut near = annotation.fields[index.saturating_sub(2)..].iter().take(5);
        let is_part =
            |path: &str| path.rsplit_once('.').unwrap_or(("", path)) == (record, part.name());
        near.find(|field| is_part(&field.path)).map(|field| annotation.bytes_of(field))
    };
    Neighbours { offset: -1, key: find(Part::Key), value: find(Part::Value) }
}

fn headers<'a>(
    annotation: &'a Annotation,
    fields: impl Iterator<Item = &'a Field>,
) -> Vec<Header<'a>> {
    let mut headers: Vec<Header<'_>> = Vec::new();
    for field in fields.filter(|field| field.path.contains(".headers[")) {
        let bytes = annotation.bytes_of(field);
        match headers.last_mut() {
            _ if field.path.ends_with(".name") => headers.push(Header { name: bytes, value: None }),
            Some(header) if field.path.ends_with(".value") => header.value = Some(bytes),
            _ => {}
        }
    }
    headers
}

fn split(whole: &Field, bytes: &[u8], pieces: Vec<Piece>) -> Vec<Field> {
    if pieces.is_empty() {
        return vec![whole.clone()];
    }
    let field = |Piece { span, path, json, meaning, is_hidden }| {
        let base = whole.decompressed.as_ref().map_or(whole.start, |span| span.start);
        let place = base + span.start as u64..base + span.end as u64;
        let stored =
            if whole.decompressed.is_some() { whole.start..whole.end } else { place.clone() };
        let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
        Field {
            start: stored.start,
            end: stored.end,
            decompressed: whole.decompressed.as_ref().map(|_| place),
            path: format!("{}{dot}{path}", whole.path),
            value: FieldValue::of(&bytes[span], json, is_hidden),
            meaning,
        }
    };
    pieces.into_iter().map(field).collect()
}
