//! The least that reading can cost: checksum, decompress, and step over the fields. It trusts its
//! input, reports nothing, and knows only magic 2.

use recordscope_core::codec::Compression;

use crate::libraries::Libraries;

/// What every reader adds up, to show that it touched every field and saw the same data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Touched {
    pub records: u64,
    /// The sum of all offsets, timestamps, and lengths of keys, values and headers.
    pub sum: u64,
}

pub(crate) fn batches(mut segment: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = u32::from_be_bytes(segment.get(8..12)?.try_into().unwrap());
        segment.split_off(..12 + length as usize)
    })
}

pub(crate) fn read(segment: &[u8], codec: Compression, libraries: &mut Libraries) -> Touched {
    let mut touched = Touched::default();
    for batch in batches(segment) {
        let number = |at: usize| i64::from_be_bytes(batch[at..at + 8].try_into().unwrap());
        assert_eq!(crc_fast::crc32_iscsi(&batch[21..]).to_be_bytes(), batch[17..21]);
        let (base_offset, base_timestamp) = (number(0), number(27));
        let (records, mut at) = (libraries.decompress(codec, &batch[61..]), 0);
        while at < records.len() {
            let end = varint(records, &mut at) as usize + at;
            at += 1;
            let mut sum =
                base_timestamp + varint(records, &mut at) + base_offset + varint(records, &mut at);
            sum += skip(records, &mut at) + skip(records, &mut at);
            for _ in 0..varint(records, &mut at) {
                sum += skip(records, &mut at) + skip(records, &mut at);
            }
            // From the length, so that the processor can start on the next record early.
            at = end;
            touched =
                Touched { records: touched.records + 1, sum: touched.sum.wrapping_add(sum as u64) };
        }
    }
    touched
}

#[inline(always)]
fn skip(bytes: &[u8], at: &mut usize) -> i64 {
    let length = varint(bytes, at).max(0);
    *at += length as usize;
    length
}

#[inline(always)]
fn varint(bytes: &[u8], at: &mut usize) -> i64 {
    let (mut value, mut shift) = (0u64, 0);
    loop {
        let byte = bytes[*at];
        *at += 1;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return (value >> 1) as i64 ^ -((value & 1) as i64);
        }
        shift += 7;
    }
}
