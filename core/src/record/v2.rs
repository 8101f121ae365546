//! Magic 2, the record batch of Kafka 0.11 and later. Big-endian.
//!
//! | At | Bytes | Field |
//! |---|---|---|
//! | 0 | 8 | base offset |
//! | 8 | 4 | length of the rest |
//! | 12 | 4 | partition leader epoch |
//! | 16 | 1 | magic |
//! | 17 | 4 | CRC-32C of the rest |
//! | 21 | 2 | attributes: bits 0-2 codec, 3 LogAppendTime, 4 transactional, 5 control, 6 delete horizon |
//! | 23 | 4 | last offset delta |
//! | 27 | 8 | base timestamp, or the delete horizon |
//! | 35 | 8 | max timestamp |
//! | 43 | 8 | producer id |
//! | 51 | 2 | producer epoch |
//! | 53 | 4 | base sequence |
//! | 57 | 4 | record count |
//! | 61 | … | the records, compressed as one |
//!
//! A record is its length, one unused byte of attributes, a timestamp delta, an offset delta, the
//! key, the value, a header count, and a name and a value for each header. Numbers are varints.
//! Bytes follow their length, which is -1 for null.

use super::header::read_codec;
use super::records::Index;
use super::{BatchHeader, Fault, HeaderSpans, RecordSpans, TimestampType};
use crate::wire::{Cursor, Malformed, Observer};

pub(super) const ATTRIBUTES_AT: usize = 21;
pub(super) const LAST_OFFSET_DELTA_AT: usize = 23;
pub(super) const RECORD_COUNT_AT: usize = 57;
pub(super) const HEADER_SIZE: usize = 61;

pub(super) const TRANSACTIONAL: u16 = 0x10;
pub(super) const CONTROL: u16 = 0x20;
pub(super) const DELETE_HORIZON: u16 = 0x40;

const SMALLEST_RECORD: usize = 7;

#[inline]
pub(super) fn read_header(
    cursor: &mut Cursor<'_, '_, impl Observer>,
) -> Result<BatchHeader, Fault> {
    let base_offset = cursor.i64("base_offset")?;
    cursor.i32("length")?;
    let partition_leader_epoch = cursor.i32("partition_leader_epoch")?;
    cursor.i8("magic")?;
    let crc = cursor.u32("crc")?;
    let attributes = cursor.u16("attributes")?;
    let last_offset_delta = cursor.i32("last_offset_delta")?;
    let base_timestamp = cursor.i64("base_timestamp")?;
    let max_timestamp = cursor.i64("max_timestamp")?;
    let producer_id = cursor.i64("producer_id")?;
    let producer_epoch = cursor.i16("producer_epoch")?;
    let base_sequence = cursor.i32("base_sequence")?;
    let declared = cursor.i32("record_count")?;
    Ok(BatchHeader {
        magic: 2,
        base_offset,
        last_offset: base_offset.wrapping_add(last_offset_delta.into()),
        compression: read_codec(2, attributes)?,
        timestamp_type: TimestampType::of(2, attributes),
        base_timestamp,
        max_timestamp,
        partition_leader_epoch,
        producer_id,
        producer_epoch,
        base_sequence,
        transactional: attributes & TRANSACTIONAL != 0,
        control: attributes & CONTROL != 0,
        delete_horizon: (attributes & DELETE_HORIZON != 0).then_some(base_timestamp),
        crc,
        record_count: u32::try_from(declared).map_err(|_| Fault::NegativeCount { declared })?,
    })
}

/// Indexes every record in the rest of `cursor`, and holds them to the declared count.
pub(super) fn read_records(
    mut cursor: Cursor<'_, '_, impl Observer>,
    batch: &BatchHeader,
    index: &mut Index,
    limit: usize,
) -> Result<(), Fault> {
    let (mut cursor, declared) = (cursor.fork(), batch.record_count as usize);
    index.check_room(declared.min(cursor.rest().len() / SMALLEST_RECORD), 0, limit)?;
    for number in 0..declared {
        if cursor.is_done() {
            break;
        }
        cursor.look_ahead();
        cursor.observer.enter("records", number);
        read_record(&mut cursor, batch, index, limit)?;
        cursor.observer.leave();
    }
    if index.records.len() < declared || !cursor.is_done() {
        return Err(miscount(cursor.rest(), batch, index.records.len()));
    }
    if batch.timestamp_type == TimestampType::LogAppend {
        index.records.iter_mut().for_each(|record| record.timestamp = batch.max_timestamp);
    }
    Ok(())
}

#[inline(always)]
fn read_record(
    cursor: &mut Cursor<'_, '_, impl Observer>,
    batch: &BatchHeader,
    index: &mut Index,
    limit: usize,
) -> Result<(), Fault> {
    let length = cursor.varint("length")?;
    let end = cursor.position().wrapping_add(length as usize);
    cursor.i8("attributes")?;
    let timestamp = batch.base_timestamp.wrapping_add(cursor.varlong("timestamp_delta")?);
    let offset = batch.base_offset.wrapping_add(cursor.varint("offset_delta")?.into());
    let key = cursor.varint_bytes("key_length", "key")?;
    let value = cursor.varint_bytes("value_length", "value")?;

    let count_at = cursor.position();
    let header_count = cursor.varint("header_count")? as u32;
    if header_count as usize > index.headers.capacity() - index.headers.len() {
        if header_count as usize > cursor.rest().len() {
            return Err(Malformed::new("header_count", count_at).into());
        }
        index.check_room(0, header_count as usize, limit)?;
    }
    let first_header = index.headers.len() as u32;
    index.records.push(RecordSpans { offset, timestamp, key, value, first_header, header_count });
    for number in 0..header_count as usize {
        cursor.observer.enter("headers", number);
        let name = cursor.varint_bytes("name_length", "name")?;
        if name.length < 0 {
            return Err(Malformed::new("name", cursor.position()).into());
        }
        index
            .headers
            .push(HeaderSpans { name, value: cursor.varint_bytes("value_length", "value")? });
        cursor.observer.leave();
    }
    if !cursor.confirm(end) {
        return Err(Fault::RecordLength { fields_end: cursor.position() });
    }
    Ok(())
}

/// Counts the records in `rest` too, to say how many there really are.
#[cold]
fn miscount(rest: &[u8], batch: &BatchHeader, read: usize) -> Fault {
    let mut unobserved = ();
    let mut cursor = Cursor::new(rest, 0, &mut unobserved);
    let mut found = read;
    while !cursor.is_done() {
        let length = cursor.varint("length").unwrap_or(0);
        if length < SMALLEST_RECORD as i32 - 1 || cursor.span("record", length).is_err() {
            return Fault::Miscount { declared: batch.record_count, found: None };
        }
        found += 1;
    }
    Fault::Miscount { declared: batch.record_count, found: Some(found as u32) }
}

/// Hops over the records of an uncompressed batch of `size` bytes, as far as `bytes` have them.
pub(super) fn has_record_at(bytes: &[u8], at: u64, size: usize) -> bool {
    let mut end = HEADER_SIZE;
    while end as u64 <= at && end < bytes.len() {
        let mut unobserved = ();
        let mut cursor = Cursor::new(bytes, end, &mut unobserved);
        match cursor.varint("length").ok().and_then(|length| usize::try_from(length).ok()) {
            Some(length) if length >= SMALLEST_RECORD - 1 => end = cursor.position() + length,
            _ => return false,
        }
    }
    end <= size
}
