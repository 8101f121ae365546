//! Magic 0 and 1, the messages of Kafka before 0.11. Big-endian.
//!
//! | Bytes | Field |
//! |---|---|
//! | 8 | offset |
//! | 4 | length of the rest |
//! | 4 | CRC-32 of the rest |
//! | 1 | magic |
//! | 1 | attributes: bits 0-2 codec, 3 LogAppendTime (magic 1) |
//! | 8 | timestamp (magic 1) |
//! | 4 + … | key, after its length; -1 for null |
//! | 4 + … | value, likewise |
//!
//! A compressed message is a wrapper: its value holds plain messages, and its offset is that of the
//! last one. Inner offsets are absolute in magic 0, and relative in magic 1.

use super::header::read_codec;
use super::records::Index;
use super::{BatchHeader, BatchStart, Fault, RecordSpans, TimestampType};
use crate::codec::Compression;
use crate::wire::{Cursor, Observer, Span, Value};

const NULL: Span = Span { start: 0, length: -1 };

#[inline(always)]
pub(super) fn key_length_at(magic: u8) -> usize {
    if magic == 0 { 18 } else { 26 }
}

/// The length field of a message with no key and no value.
#[inline(always)]
pub(super) fn least_length(magic: u8) -> usize {
    key_length_at(magic) + 8 - BatchStart::PREFIX
}

#[inline]
pub(super) fn read_header(
    cursor: &mut Cursor<'_, '_, impl Observer>,
) -> Result<BatchHeader, Fault> {
    let offset = cursor.i64("offset")?;
    cursor.i32("length")?;
    let crc = cursor.u32("crc")?;
    let magic = cursor.i8("magic")? as u8;
    let attributes = u16::from(cursor.i8("attributes")? as u8);
    let timestamp = if magic == 0 { -1 } else { cursor.i64("timestamp")? };
    Ok(BatchHeader {
        magic,
        base_offset: offset,
        last_offset: offset,
        compression: read_codec(magic, attributes)?,
        timestamp_type: TimestampType::of(magic, attributes),
        base_timestamp: timestamp,
        max_timestamp: timestamp,
        partition_leader_epoch: -1,
        producer_id: -1,
        producer_epoch: -1,
        base_sequence: -1,
        transactional: false,
        control: false,
        delete_horizon: None,
        crc,
        record_count: 1,
    })
}

/// Reads the key and value of a plain message. Like Kafka, it lets unused bytes follow them.
#[inline]
pub(super) fn read_record(
    cursor: &mut Cursor<'_, '_, impl Observer>,
    message: &BatchHeader,
) -> Result<RecordSpans, Fault> {
    let key = read_key(cursor)?;
    let length = cursor.i32("value_length")?;
    let value = cursor.span("value", length)?;
    if !cursor.is_done() {
        let (at, unused) = (cursor.position(), cursor.rest());
        cursor.observer.field("unused", at..at + unused.len(), Value::Bytes(unused));
    }
    Ok(RecordSpans {
        offset: message.last_offset,
        timestamp: message.max_timestamp,
        key,
        value,
        first_header: 0,
        header_count: 0,
    })
}

#[inline]
fn read_key(cursor: &mut Cursor<'_, '_, impl Observer>) -> Result<Span, Fault> {
    let length = cursor.i32("key_length")?;
    Ok(cursor.span("key", length)?)
}

/// Reads on to a wrapper's value, and returns where it is.
pub(super) fn read_wrapped(cursor: &mut Cursor<'_, '_, impl Observer>) -> Result<Span, Fault> {
    read_key(cursor)?;
    match cursor.i32("value_length")? {
        ..0 => Ok(NULL),
        length => Ok(cursor.span("compressed_records", length)?),
    }
}

/// Indexes the decompressed messages of `wrapper`. Returns the first wrong inner checksum, if any.
pub(super) fn read_inner_messages(
    mut cursor: Cursor<'_, '_, impl Observer>,
    wrapper: &BatchHeader,
    index: &mut Index,
    limit: usize,
) -> Result<Option<Fault>, Fault> {
    let mut wrong_checksum = None;
    while !cursor.is_done() {
        let (number, at, bytes) = (index.records.len(), cursor.position(), cursor.rest());
        let peeked = BatchStart::peek(bytes).ok_or(Fault::InnerCutShort { number })?;
        if peeked.magic > 1 || !peeked.is_well_formed() {
            return Err(Fault::NotAMessage { at });
        }
        let message = bytes.get(..peeked.size()).ok_or(Fault::InnerCutShort { number })?;
        let computed = peeked.compute_crc(message);
        if computed != peeked.crc {
            wrong_checksum.get_or_insert(Fault::InnerChecksum {
                number,
                stored: peeked.crc,
                computed,
            });
        }
        cursor.observer.enter("records", number);
        let mut fields =
            cursor.split(message.len() as i32).ok_or(Fault::InnerCutShort { number })?;
        let mut header = read_header(&mut fields)?;
        if header.compression != Compression::None {
            return Err(Fault::NestedWrapper);
        }
        if header.magic == 1 && wrapper.timestamp_type == TimestampType::LogAppend {
            header.max_timestamp = wrapper.max_timestamp;
        }
        index.check_room(1, 0, limit)?;
        index.records.push(read_record(&mut fields, &header)?);
        cursor.observer.leave();
    }
    make_offsets_absolute(wrapper, &mut index.records)?;
    Ok(wrong_checksum)
}

fn make_offsets_absolute(wrapper: &BatchHeader, records: &mut [RecordSpans]) -> Result<(), Fault> {
    let last_inner = records.last().ok_or(Fault::EmptyWrapper)?.offset;
    // Many producers send a wrapper offset of 0, and then the inner ones stand as they are.
    if wrapper.magic == 1 && wrapper.last_offset != 0 {
        if wrapper.last_offset < last_inner {
            return Err(Fault::WrapperBelowInner { last_inner });
        }
        let base = wrapper.last_offset.wrapping_sub(last_inner);
        records.iter_mut().for_each(|record| record.offset = record.offset.wrapping_add(base));
    }
    Ok(())
}
