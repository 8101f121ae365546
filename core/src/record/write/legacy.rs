//! Writes magic 0 and 1. The layout is in `record/legacy.rs`.

use super::{BatchSettings, Blank, Written};
use crate::codec::Compression;
use crate::record::legacy::{key_length_at, least_length};
use crate::record::{BatchStart, TimestampType};

/// A wrapper's bytes before its value.
pub(super) fn wrapper_header_size(magic: u8) -> usize {
    BatchStart::PREFIX + least_length(magic)
}

/// Leaves the checksum to [`seal`].
#[inline(always)]
pub(super) fn write_message(
    out: &mut Vec<u8>,
    settings: &BatchSettings,
    offset: i64,
    timestamp: i64,
    key: Option<&[u8]>,
    value: Option<&[u8]>,
) {
    let (start, size) = (out.len(), |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len));
    let length = least_length(settings.magic) + size(key) + size(value);
    let append_time =
        settings.max_timestamp.filter(|_| settings.timestamp_type == TimestampType::LogAppend);
    out.extend_from_slice(&header(
        settings,
        Compression::None,
        offset,
        length,
        append_time.unwrap_or(timestamp),
    ));
    out.truncate(start + key_length_at(settings.magic));
    for bytes in [key, value] {
        out.extend_from_slice(&bytes.map_or(-1, |bytes| bytes.len() as i32).to_be_bytes());
        out.extend_from_slice(bytes.unwrap_or_default());
    }
}

pub(super) fn fill_wrapper_header(wrapper: &mut [u8], settings: &BatchSettings, written: &Written) {
    // Any other offset than the last would renumber the records of magic 1.
    let is_unassigned = settings.last_offset == Some(0)
        && (settings.magic == 0 || written.base_offset == 0)
        || written.last_offset < 0;
    let offset = if is_unassigned { 0 } else { written.last_offset };
    let timestamp = settings.max_timestamp.unwrap_or(written.max_timestamp);
    let header = header(
        settings,
        settings.compression,
        offset,
        wrapper.len() - BatchStart::PREFIX,
        timestamp,
    );
    let value_length = (wrapper.len() - wrapper_header_size(settings.magic)) as i32;
    Blank(wrapper)
        .put(&header[..key_length_at(settings.magic)])
        .put(&(-1i32).to_be_bytes())
        .put(&value_length.to_be_bytes());
    seal(wrapper);
}

/// All that comes before the key in magic 1; magic 0 ends before the timestamp.
#[inline(always)]
fn header(
    settings: &BatchSettings,
    codec: Compression,
    offset: i64,
    length: usize,
    timestamp: i64,
) -> [u8; 26] {
    let mut header = [0; 26];
    Blank(&mut header)
        .put(&offset.to_be_bytes())
        .put(&(length as u32).to_be_bytes())
        .put(&[0; 4])
        .put(&[
            settings.magic,
            codec as u8 | settings.timestamp_type.attribute(settings.magic) as u8,
        ])
        .put(&timestamp.to_be_bytes());
    header
}

/// Fills in the checksum of every message. Apart from the writing, since reading bytes back right
/// after they were stored stalls the processor.
pub(super) fn seal(mut messages: &mut [u8]) {
    while let Some((peeked, message)) = BatchStart::peek(messages)
        .and_then(|peeked| Some((peeked, messages.split_off_mut(..peeked.size())?)))
    {
        let crc = peeked.compute_crc(message);
        Blank(&mut message[BatchStart::PREFIX..]).put(&crc.to_be_bytes());
    }
}
