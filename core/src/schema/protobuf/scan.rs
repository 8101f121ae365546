//! The first of two passes over a message: finds its fields, and puts them in the schema's order.
//!
//! Fields may come in any order and any number of times, but a sink hears of each once.

use std::collections::HashMap;
use std::ops::Range;

use super::types::{MessageType, Shape};
use super::wire::{Raw, Reader, Wire};
use crate::schema::error::{Decoding, Step};

/// A field that a later member of its oneof, or a later entry of its map, replaces.
pub const REPLACED: u32 = u32::MAX - 1;
/// A field that the schema lacks, or gives another wire type.
pub const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Entry {
    /// The index of the field in its message, [`REPLACED`] or [`UNKNOWN`].
    pub field: u32,
    pub raw: Raw,
}

/// Appends the entries of one message, sorted by field and then by position. The message is the
/// contents of the entries at `parts`, merged.
#[inline]
pub fn scan(
    entries: &mut Vec<Entry>,
    bytes: &[u8],
    message: &MessageType,
    parts: Range<usize>,
    depth: usize,
) -> Decoding<Range<usize>> {
    let first = entries.len();
    let (mut previous, mut is_sorted, mut oneofs_seen, mut has_rivals) = (0, true, 0u64, false);
    for part in parts {
        let mut reader = Reader::new(bytes, &entries[part].raw);
        while !reader.is_done() {
            let (tag_at, tag @ (number, wire)) = (reader.at, reader.tag()?);
            let index = message.index_of(number);
            let raw = reader.rest(tag_at, tag, depth).map_err(|error| match index {
                Some(index) => {
                    error.within(Step::Field(message.record.fields[index as usize].as_str()))
                }
                None => error,
            })?;
            let mut field = UNKNOWN;
            if let Some(index) = index {
                let declared = &message.fields[index as usize];
                let may_be_packed = declared.shape != Shape::Single && declared.wire.is_packable();
                if wire == declared.wire || (wire == Wire::Sized && may_be_packed) {
                    field = index;
                    let bit = declared.oneof.map_or(0, |oneof| 1 << (oneof % 64));
                    has_rivals |= oneofs_seen & bit != 0;
                    oneofs_seen |= bit;
                }
            }
            (is_sorted, previous) = (is_sorted & (previous <= field), field);
            entries.push(Entry { field, raw });
        }
    }
    if has_rivals {
        settle_oneofs(&mut entries[first..], message);
    }
    if has_rivals || !is_sorted {
        entries[first..].sort_by_key(|entry| entry.field);
    }
    Ok(first..entries.len())
}

/// Setting one member clears the others, so only the last unbroken run of a member counts.
#[cold]
fn settle_oneofs(entries: &mut [Entry], message: &MessageType) {
    let mut winners = HashMap::new();
    for entry in entries.iter_mut().rev() {
        if let Some(oneof) = message.fields.get(entry.field as usize).and_then(|field| field.oneof)
        {
            let winner = winners.entry(oneof).or_insert(entry.field);
            if *winner != entry.field {
                (*winner, entry.field) = (REPLACED, REPLACED);
            }
        }
    }
}
