//! LZ4 frames, little-endian.
//!
//! | Bytes | Field |
//! |---|---|
//! | 4 | signature `04 22 4d 18` |
//! | 1 | flags: version 1 in the top two bits, then see the constants |
//! | 1 | largest block: bits 4 to 6 hold 4 (64 KiB) to 7 (4 MiB) |
//! | 8, 4 | content size and dictionary id, if flagged |
//! | 1 | header checksum: the second byte of the xxHash32 of the bytes from the flags on |
//! | 4 + … + 4 | repeated: a length (top bit: stored as is), a block, its xxHash32 if flagged |
//! | 4 | zero, the end mark |
//! | 4 | xxHash32 of the content, if flagged |
//!
//! In magic 0, Kafka's header checksum covers the signature too. Kafka writes that one there and
//! accepts any, and demands the right one from magic 1 on.

use twox_hash::XxHash32;

use super::{
    CodecError, Output, append_with, backend, skip_skippable_frames, take, take_array,
    take_signature,
};

pub(super) const MAGIC: &[u8] = &[0x04, 0x22, 0x4d, 0x18];

const VERSION_MASK: u8 = 0xc0;
const VERSION_1: u8 = 0x40;
const INDEPENDENT_BLOCKS: u8 = 0x20;
const HAS_BLOCK_CHECKSUMS: u8 = 0x10;
const HAS_CONTENT_SIZE: u8 = 0x08;
const HAS_CONTENT_CHECKSUM: u8 = 0x04;
const RESERVED_FLAG: u8 = 0x02;
const HAS_DICTIONARY_ID: u8 = 0x01;
const RESERVED_SIZE_BITS: u8 = 0x0f;
const BLOCKS_OF_64_KIB: u8 = 4 << 4;
const STORED: u32 = 1 << 31;
/// One byte can add 255 to a match, and nothing expands more.
const MAX_RATIO: usize = 255;

struct FrameHeader {
    flags: u8,
    largest_block: usize,
    content_size: Option<u64>,
}

pub(super) fn decompress(
    mut input: &[u8],
    magic: u8,
    output: &mut Output,
) -> Result<(), CodecError> {
    skip_skippable_frames(&mut input)?;
    loop {
        let header = read_header(&mut input, magic)?;
        read_content(&mut input, &header, output)?;
        skip_skippable_frames(&mut input)?;
        // Like Java, ignore trailing bytes that are not another frame.
        if !input.starts_with(MAGIC) {
            return Ok(());
        }
    }
}

fn read_header(input: &mut &[u8], magic: u8) -> Result<FrameHeader, CodecError> {
    let frame = *input;
    take_signature(input, MAGIC)?;
    let [flags, block_descriptor] = take_array(input)?;
    let block_class = block_descriptor >> 4;
    if flags & VERSION_MASK != VERSION_1 || !(4..=7).contains(&block_class) {
        return Err(CodecError::Corrupt);
    }
    let content_size = if flags & HAS_CONTENT_SIZE != 0 {
        Some(u64::from_le_bytes(take_array(input)?))
    } else {
        None
    };
    if flags & HAS_DICTIONARY_ID != 0 {
        take(input, 4)?;
    }
    let header = &frame[..frame.len() - input.len()];
    let [checksum] = take_array(input)?;
    if magic > 0 && checksum != header_checksum(header, magic) {
        let is_legacy = checksum == header_checksum(header, 0);
        return Err(if is_legacy {
            CodecError::LegacyLz4Checksum
        } else {
            CodecError::Checksum("header")
        });
    }
    Ok(FrameHeader { flags, largest_block: 1 << (8 + 2 * block_class), content_size })
}

fn header_checksum(header: &[u8], magic: u8) -> u8 {
    let covered = if magic == 0 { header } else { &header[MAGIC.len()..] };
    (XxHash32::oneshot(0, covered) >> 8) as u8
}

/// Whether a frame that was read for magic 0 has the header checksum that magic 0 calls for.
pub(crate) fn has_legacy_checksum(mut input: &[u8]) -> bool {
    read_header(&mut input, 1).is_err_and(|error| error == CodecError::LegacyLz4Checksum)
}

/// What a stream that was read has, that Kafka's Java code does not read.
pub(crate) fn beyond_java(mut input: &[u8]) -> Option<&'static str> {
    let Some(&[flags, block_descriptor, ..]) = input.strip_prefix(MAGIC) else {
        return Some("starts with a skippable frame");
    };
    if flags & INDEPENDENT_BLOCKS == 0 {
        return Some("has linked blocks");
    }
    if flags & (RESERVED_FLAG | HAS_DICTIONARY_ID) | block_descriptor & RESERVED_SIZE_BITS != 0 {
        return Some("names a dictionary, or sets a reserved bit");
    }
    read_header(&mut input, 0).ok()?;
    let checksum_size = |flag| if flags & flag != 0 { 4 } else { 0 };
    while let word @ 1.. = u32::from_le_bytes(take_array(&mut input).ok()?) {
        take(&mut input, (word & !STORED) as usize + checksum_size(HAS_BLOCK_CHECKSUMS)).ok()?;
    }
    take(&mut input, checksum_size(HAS_CONTENT_CHECKSUM)).ok()?;
    skip_skippable_frames(&mut input).ok()?;
    input.starts_with(MAGIC).then_some("has several frames")
}

fn read_content(
    input: &mut &[u8],
    header: &FrameHeader,
    output: &mut Output,
) -> Result<(), CodecError> {
    let start = output.filled().len();
    loop {
        let word = u32::from_le_bytes(take_array(input)?);
        let length = (word & !STORED) as usize;
        if word == 0 {
            break;
        }
        if length > header.largest_block {
            return Err(CodecError::Corrupt);
        }
        let block = take(input, length)?;
        if header.flags & HAS_BLOCK_CHECKSUMS != 0 {
            check(input, block, "block")?;
        }
        let (earlier, room) = output.split(header.largest_block.min(length * MAX_RATIO));
        let written = if word & STORED != 0 {
            room[..length].copy_from_slice(block);
            Some(length)
        } else if header.flags & INDEPENDENT_BLOCKS != 0 || earlier.len() == start {
            backend::decompress_lz4_block(block, room)
        } else {
            lz4_flex::block::decompress_into_with_dict(block, room, &earlier[start..]).ok()
        };
        output.commit(written.ok_or(CodecError::Corrupt)?)?;
    }
    let content = &output.filled()[start..];
    if header.flags & HAS_CONTENT_CHECKSUM != 0 {
        check(input, content, "content")?;
    }
    // The reference library reads a content size of zero as "unknown".
    match header.content_size {
        Some(size) if size != 0 && size != content.len() as u64 => Err(CodecError::Corrupt),
        _ => Ok(()),
    }
}

fn check(input: &mut &[u8], covered: &[u8], what: &'static str) -> Result<(), CodecError> {
    let stored = u32::from_le_bytes(take_array(input)?);
    if stored == XxHash32::oneshot(0, covered) { Ok(()) } else { Err(CodecError::Checksum(what)) }
}

pub(super) fn compress(input: &[u8], magic: u8, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend_from_slice(MAGIC);
    out.extend_from_slice(&[VERSION_1 | INDEPENDENT_BLOCKS, BLOCKS_OF_64_KIB]);
    out.push(header_checksum(&out[start..], magic));
    for block in input.chunks(64 << 10) {
        append_with(out, 4 + lz4_flex::block::get_maximum_output_size(block.len()), |room| {
            let (word, room) = room.split_at_mut(4);
            let length = backend::compress_lz4_block(block, room)?.min(block.len());
            let is_stored = length == block.len();
            if is_stored {
                room[..length].copy_from_slice(block);
            }
            word.copy_from_slice(
                &(length as u32 | if is_stored { STORED } else { 0 }).to_le_bytes(),
            );
            Some(4 + length)
        });
    }
    out.extend_from_slice(&[0; 4]);
}
