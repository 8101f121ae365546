//! The fastest library for each codec, called directly with state and buffers that are reused.

use recordscope_core::codec::Compression;
use twox_hash::XxHash32;

/// More than any of the benchmark's batches holds.
const ROOM: usize = 128 << 10;

pub(crate) struct Libraries {
    inflater: libdeflater::Decompressor,
    deflater: libdeflater::Compressor,
    snappy: snap::raw::Encoder,
    zstd_decoder: zstd_safe::DCtx<'static>,
    zstd_encoder: zstd_safe::CCtx<'static>,
    room: Vec<u8>,
}

impl Libraries {
    pub fn new() -> Self {
        Self {
            inflater: libdeflater::Decompressor::new(),
            deflater: libdeflater::Compressor::new(Default::default()),
            snappy: snap::raw::Encoder::new(),
            zstd_decoder: zstd_safe::DCtx::create(),
            zstd_encoder: zstd_safe::CCtx::create(),
            room: vec![0; ROOM],
        }
    }

    pub fn name(codec: Compression) -> &'static str {
        match codec {
            Compression::Gzip => "libdeflate",
            Compression::Snappy => "snap",
            Compression::Lz4 => "liblz4",
            Compression::Zstd => "libzstd",
            _ => "no codec",
        }
    }

    /// Takes each stream to be one block, as it is for batches this small.
    pub fn decompress<'a>(&'a mut self, codec: Compression, stored: &'a [u8]) -> &'a [u8] {
        let room = &mut self.room[..];
        let length = match codec {
            Compression::Gzip => self.inflater.gzip_decompress(stored, room).unwrap(),
            Compression::Snappy => {
                snap::raw::Decoder::new().decompress(&stored[20..], room).unwrap()
            }
            Compression::Lz4 => decompress_lz4(stored, room),
            Compression::Zstd => self.zstd_decoder.decompress(room, stored).unwrap(),
            _ => return stored,
        };
        &self.room[..length]
    }

    /// At Kafka's default levels. Returns the size.
    pub fn compress(&mut self, codec: Compression, content: &[u8]) -> usize {
        let room = &mut self.room[..];
        match codec {
            Compression::Gzip => self.deflater.gzip_compress(content, room).unwrap(),
            Compression::Snappy => self.snappy.compress(content, room).unwrap(),
            Compression::Lz4 => lz4::block::compress_to_buffer(content, None, false, room).unwrap(),
            Compression::Zstd => self.zstd_encoder.compress(room, content, 3).unwrap(),
            _ => content.len(),
        }
    }
}

/// Verifies the frame's checksums, as liblz4's frame decoder does, without that decoder's copies.
fn decompress_lz4(frame: &[u8], room: &mut [u8]) -> usize {
    let word = |at: usize| u32::from_le_bytes(frame[at..at + 4].try_into().unwrap());
    let has = |flag: u8| frame[4] & flag != 0;
    let start = if has(0x08) { 19 } else { 11 };
    let block = &frame[start..][..word(start - 4) as usize];
    assert!(!has(0x10) || XxHash32::oneshot(0, block) == word(start + block.len()));
    let length = lz4::block::decompress_to_buffer(block, Some(ROOM as i32), room).unwrap();
    assert!(!has(0x04) || XxHash32::oneshot(0, &room[..length]) == word(frame.len() - 4));
    length
}
