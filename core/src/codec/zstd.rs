//! Zstandard: one or more frames (RFC 8878, little-endian), with skippable frames between them.
//!
//! | Bytes | Field |
//! |---|---|
//! | 4 | signature `28 b5 2f fd` |
//! | 1 | descriptor: bits 6-7 size the content size, 5 single segment, 2 checksum, 0-1 size the dictionary id |
//! | 0 to 13 | window (unless single segment), dictionary id, content size |
//! | 3 + … | repeated: bit 0 last block, bits 1-2 type, the rest its size; then the block |
//! | 4 | checksum of the content, if flagged |
//!
//! Java's frames have no content size, and a stated one is not trusted to size a buffer.

use super::backend::Backend;
use super::{CodecError, Output, skip_skippable_frames, take, take_array, take_signature};

pub(super) const MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

const SINGLE_SEGMENT: u8 = 0x20;
const HAS_CHECKSUM: u8 = 0x04;
/// The block holds one byte, and its size says how often to repeat it.
const RUN_LENGTH_BLOCK: u32 = 1;

pub(super) fn decompress(
    backend: &mut Backend,
    mut input: &[u8],
    output: &mut Output,
) -> Result<(), CodecError> {
    skip_skippable_frames(&mut input)?;
    while !input.is_empty() {
        let frame = take_frame(&mut input)?;
        let written = output.with_enough_room(|room| backend.decompress_zstd_frame(frame, room))?;
        output.commit(written)?;
        skip_skippable_frames(&mut input)?;
    }
    Ok(())
}

/// Finds a frame's end without decoding it, which tells a cut stream from a corrupt one.
fn take_frame<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], CodecError> {
    let frame = *input;
    take_signature(input, MAGIC)?;
    let [descriptor] = take_array(input)?;
    let single_segment = usize::from(descriptor & SINGLE_SEGMENT != 0);
    let dictionary_id = [0, 1, 2, 4][usize::from(descriptor & 3)];
    let content_size = [single_segment, 2, 4, 8][usize::from(descriptor >> 6)];
    take(input, 1 - single_segment + dictionary_id + content_size)?;
    loop {
        let [low, middle, high] = take_array(input)?;
        let header = u32::from_le_bytes([low, middle, high, 0]);
        take(input, if (header >> 1) & 3 == RUN_LENGTH_BLOCK { 1 } else { header as usize >> 3 })?;
        if header & 1 != 0 {
            break;
        }
    }
    if descriptor & HAS_CHECKSUM != 0 {
        take(input, 4)?;
    }
    Ok(&frame[..frame.len() - input.len()])
}
