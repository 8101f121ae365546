//! The fastest library for each codec, called directly with state and buffers that are reused.

use recordscope_core::codec::Compression;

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
            Compression::Lz4 => {
                let at = if stored[4] & 8 == 0 { 7 } else { 15 };
                let length = u32::from_le_bytes(stored[at..at + 4].try_into().unwrap()) as usize;
                lz4::block::decompress_to_buffer(
                    &stored[at + 4..][..length],
                    Some(ROOM as i32),
                    room,
                )
                .unwrap()
            }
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
