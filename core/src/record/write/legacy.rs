//! Writes magic 0 and 1. The layout is in `record/legacy.rs`.

use super::{BatchSettings, Blank, Written};
use crate::codec::Compression;
use crate::record::legacy::{key_length_at, least_length};
use crate::record::{Frame, TimestampType};
use crate::wire::checksum::Crc;

/// A wrapper's bytes before its value.
pub(super) fn wrapper_header_size(magic: u8) -> usize {
    Frame::PREFIX + least_length(magic)
}

#[inline]
pub(super) fn write_message(
    out: &mut Vec<u8>,
    settings: &BatchSettings,
    offset: i64,
    timestamp: i64,
    key: Option<&[u8]>,
    value: Option<&[u8]>,
) {
    let start = out.len();
    out.resize(start + key_length_at(settings.magic), 0);
    for bytes in [key, value] {
        out.extend_from_slice(&bytes.map_or(-1, |bytes| bytes.len() as i32).to_be_bytes());
        out.extend_from_slice(bytes.unwrap_or_default());
    }
    let append_time =
        settings.max_timestamp.filter(|_| settings.timestamp_type == TimestampType::LogAppend);
    fill_header(
        &mut out[start..],
        settings,
        Compression::None,
        offset,
        append_time.unwrap_or(timestamp),
    );
}

pub(super) fn fill_wrapper_header(wrapper: &mut [u8], settings: &BatchSettings, written: &Written) {
    let value_length = (wrapper.len() - wrapper_header_size(settings.magic)) as i32;
    Blank(&mut wrapper[key_length_at(settings.magic)..])
        .put(&(-1i32).to_be_bytes())
        .put(&value_length.to_be_bytes());
    // Any other offset than the last would renumber the records of magic 1.
    let is_unassigned =
        settings.last_offset == Some(0) && (settings.magic == 0 || written.base_offset == 0);
    let offset = if is_unassigned { 0 } else { written.last_offset };
    fill_header(
        wrapper,
        settings,
        settings.compression,
        offset,
        settings.max_timestamp.unwrap_or(written.max_timestamp),
    );
}

/// Fills in all that comes before the key.
#[inline]
fn fill_header(
    message: &mut [u8],
    settings: &BatchSettings,
    codec: Compression,
    offset: i64,
    timestamp: i64,
) {
    let attributes = codec as u8 | settings.timestamp_type.attribute(settings.magic) as u8;
    let mut covered = Blank(&mut message[Frame::MAGIC_AT..]);
    covered.put(&[settings.magic, attributes]);
    if settings.magic == 1 {
        covered.put(&timestamp.to_be_bytes());
    }
    let (length, crc) =
        ((message.len() - Frame::PREFIX) as u32, Crc::Ieee.of(&message[Frame::MAGIC_AT..]));
    Blank(message).put(&offset.to_be_bytes()).put(&length.to_be_bytes()).put(&crc.to_be_bytes());
}
