//! Blocks through libdeflate, liblz4 and libzstd. `portable.rs` has the same functions.

use libdeflater::{CompressionLvl, Compressor, DecompressionError, Decompressor};
use zstd_safe::zstd_sys::ZSTD_ErrorCode;
use zstd_safe::{CCtx, DCtx};

use super::{CodecError, Output, append_with};

/// Kafka's default.
const ZSTD_LEVEL: i32 = 3;

#[derive(Default)]
pub(super) struct Backend {
    gzip_decoder: Option<Decompressor>,
    gzip_encoder: Option<Compressor>,
    zstd_decoder: Option<DCtx<'static>>,
    zstd_encoder: Option<CCtx<'static>>,
}

impl Backend {
    /// The usual case in one call. `None` leaves several members, and the diagnosis of a damaged
    /// one, to the general reader.
    pub fn gunzip_single_member(
        &mut self,
        input: &[u8],
        output: &mut Output,
    ) -> Option<Result<(), CodecError>> {
        let decoder = self.gzip_decoder.get_or_insert_with(Decompressor::new);
        let written = output.with_enough_room(|room| {
            decoder.gzip_decompress(input, room).map_err(|error| match error {
                DecompressionError::InsufficientSpace => CodecError::TooLarge,
                DecompressionError::BadData => CodecError::Corrupt,
            })
        });
        match written {
            // The library does not say where the member ended, but a member ends in its size.
            Ok(written) => {
                let size_at = memchr::memmem::find(input, &(written as u32).to_le_bytes());
                (size_at == Some(input.len() - 4)).then(|| output.commit(written))
            }
            Err(CodecError::TooLarge) => Some(Err(CodecError::TooLarge)),
            Err(_) => None,
        }
    }

    pub fn gzip(&mut self, input: &[u8], out: &mut Vec<u8>) {
        let encoder =
            self.gzip_encoder.get_or_insert_with(|| Compressor::new(CompressionLvl::default()));
        append_with(out, encoder.gzip_compress_bound(input.len()), |room| {
            encoder.gzip_compress(input, room).ok()
        });
    }

    /// Answers [`CodecError::TooLarge`] if `room` is too small.
    pub fn decompress_zstd_frame(
        &mut self,
        frame: &[u8],
        room: &mut [u8],
    ) -> Result<usize, CodecError> {
        const NO_ROOM: usize = ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall as usize;
        const WRONG_CHECKSUM: usize = ZSTD_ErrorCode::ZSTD_error_checksum_wrong as usize;
        let decoder = self.zstd_decoder.get_or_insert_with(DCtx::create);
        decoder.decompress(room, frame).map_err(|code| match code.wrapping_neg() {
            NO_ROOM => CodecError::TooLarge,
            WRONG_CHECKSUM => CodecError::Checksum("content"),
            _ => CodecError::Corrupt,
        })
    }

    pub fn zstd(&mut self, input: &[u8], out: &mut Vec<u8>) {
        let encoder = self.zstd_encoder.get_or_insert_with(CCtx::create);
        append_with(out, zstd_safe::compress_bound(input.len()), |room| {
            encoder.compress(room, input, ZSTD_LEVEL).ok()
        });
    }
}

pub(super) fn decompress_lz4_block(block: &[u8], room: &mut [u8]) -> Option<usize> {
    lz4::block::decompress_to_buffer(block, Some(room.len() as i32), room).ok()
}

pub(super) fn compress_lz4_block(block: &[u8], room: &mut [u8]) -> Option<usize> {
    lz4::block::compress_to_buffer(block, None, false, room).ok()
}
