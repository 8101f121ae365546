//! Writes magic 2. The layout is in `record/v2.rs`.

use super::{BatchSettings, Blank, BuildError, Written, delta};
use crate::record::v2::{ATTRIBUTES_AT, CONTROL, DELETE_HORIZON, HEADER_SIZE, TRANSACTIONAL};
use crate::record::{BatchStart, Header};
use crate::wire::checksum::Crc;
use crate::wire::varint;

pub(super) fn fill_header(
    batch: &mut [u8],
    settings: &BatchSettings,
    written: &Written,
) -> Result<(), BuildError> {
    let last_offset = settings.last_offset.unwrap_or(written.last_offset);
    if written.count == 0 && last_offset < written.base_offset {
        return Err(BuildError::PastLastOffset { offset: written.base_offset, last_offset });
    }
    if last_offset < written.last_offset {
        return Err(BuildError::PastLastOffset { offset: written.last_offset, last_offset });
    }
    let flag = |is_set: bool, bit: u16| if is_set { bit } else { 0 };
    let attributes = settings.compression as u16
        | settings.timestamp_type.attribute(2)
        | flag(settings.transactional, TRANSACTIONAL)
        | flag(settings.control, CONTROL)
        | flag(settings.delete_horizon.is_some(), DELETE_HORIZON);
    Blank(&mut batch[ATTRIBUTES_AT..HEADER_SIZE])
        .put(&attributes.to_be_bytes())
        .put(&delta(written.base_offset, last_offset)?.to_be_bytes())
        .put(&written.base_timestamp.to_be_bytes())
        .put(&settings.max_timestamp.unwrap_or(written.max_timestamp).to_be_bytes())
        .put(&settings.producer_id.to_be_bytes())
        .put(&settings.producer_epoch.to_be_bytes())
        .put(&settings.base_sequence.to_be_bytes())
        .put(&written.count.to_be_bytes());
    let (length, crc) =
        ((batch.len() - BatchStart::PREFIX) as u32, Crc::Castagnoli.of(&batch[ATTRIBUTES_AT..]));
    Blank(batch)
        .put(&written.base_offset.to_be_bytes())
        .put(&length.to_be_bytes())
        .put(&settings.partition_leader_epoch.to_be_bytes())
        .put(&[2])
        .put(&crc.to_be_bytes());
    Ok(())
}

#[inline(always)]
pub(super) fn write_record<'h>(
    out: &mut Vec<u8>,
    timestamp_delta: i64,
    offset_delta: i32,
    key: Option<&[u8]>,
    value: Option<&[u8]>,
    headers: impl ExactSizeIterator<Item = Header<'h>> + Clone,
) {
    let header_count = headers.len() as i64;
    let numbers = varint::size(timestamp_delta)
        + varint::size(offset_delta.into())
        + varint::size(header_count);
    let headers_size: usize = headers
        .clone()
        .map(|header| bytes_size(Some(header.name)) + bytes_size(header.value))
        .sum();
    let length = 1 + numbers + bytes_size(key) + bytes_size(value) + headers_size;
    // The byte of attributes is 0, as is the varint of 0.
    varint::write_all(out, [length as i64, 0, timestamp_delta, offset_delta.into()]);
    write_bytes(out, key);
    write_bytes(out, value);
    varint::write(out, header_count);
    for header in headers {
        write_bytes(out, Some(header.name));
        write_bytes(out, header.value);
    }
}

#[inline(always)]
fn bytes_size(bytes: Option<&[u8]>) -> usize {
    bytes.map_or(1, |bytes| varint::size(bytes.len() as i64) + bytes.len())
}

#[inline(always)]
fn write_bytes(out: &mut Vec<u8>, bytes: Option<&[u8]>) {
    let Some(bytes) = bytes else { return varint::write(out, -1) };
    varint::write_all(out, [bytes.len() as i64]);
    out.extend_from_slice(bytes);
}
