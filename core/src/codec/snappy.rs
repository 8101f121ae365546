//! snappy: one raw block (librdkafka, kafkajs), or xerial's framing (Java, Python), big-endian.
//!
//! | Bytes | Field |
//! |---|---|
//! | 8 | signature `82 S N A P P Y 00` |
//! | 8 | version and oldest compatible version, both 1 |
//! | 4 + … | repeated: a length, and a raw block |

use super::{CodecError, Output, append_with, take, take_array};

pub(super) const MAGIC: &[u8] = b"\x82SNAPPY\0";

/// Never checked, because Redpanda wrote them little-endian.
const VERSIONS: [u8; 8] = [0, 0, 0, 1, 0, 0, 0, 1];
const BLOCK_SIZE: usize = 32 << 10;
/// Three bytes can copy 64, and nothing expands more.
const MAX_RATIO: usize = 22;

pub(super) fn decompress(mut input: &[u8], output: &mut Output) -> Result<(), CodecError> {
    if !input.starts_with(MAGIC) {
        return decompress_block(input, output);
    }
    while !input.is_empty() {
        // Streams may be concatenated, each with its header.
        if input.starts_with(MAGIC) {
            take(&mut input, MAGIC.len() + VERSIONS.len())?;
        } else {
            let length = u32::from_be_bytes(take_array(&mut input)?);
            decompress_block(take(&mut input, length as usize)?, output)?;
        }
    }
    Ok(())
}

fn decompress_block(block: &[u8], output: &mut Output) -> Result<(), CodecError> {
    let length = snap::raw::decompress_len(block).map_err(|_| CodecError::Corrupt)?;
    if length / MAX_RATIO > block.len() {
        return Err(CodecError::Corrupt);
    }
    if length > output.allowance() {
        return Err(CodecError::TooLarge);
    }
    let written = snap::raw::Decoder::new().decompress(block, output.split(length).1);
    output.commit(written.map_err(|_| CodecError::Corrupt)?)
}

pub(super) fn compress(encoder: &mut snap::raw::Encoder, input: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(MAGIC);
    out.extend_from_slice(&VERSIONS);
    for block in input.chunks(BLOCK_SIZE) {
        append_with(out, 4 + snap::raw::max_compress_len(block.len()), |room| {
            let length = encoder.compress(block, &mut room[4..]).ok()?;
            room[..4].copy_from_slice(&(length as u32).to_be_bytes());
            Some(4 + length)
        });
    }
}
