//! Blocks through libdeflate, liblz4 and libzstd. `portable.rs` has the same functions.

use std::io::{self, BufRead, ErrorKind, Read};

use libdeflater::{CompressionLvl, Compressor, DecompressionError, Decompressor};
use zstd_safe::zstd_sys::ZSTD_ErrorCode;
use zstd_safe::{CCtx, DCtx, InBuffer, OutBuffer};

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

/// Decompresses a whole file of frames, in the memory of their window.
pub(crate) fn zstd_reader(input: impl BufRead + Send) -> impl Read + Send {
    ZstdReader { input, decoder: DCtx::create(), is_between_frames: true }
}

struct ZstdReader<R> {
    input: R,
    decoder: DCtx<'static>,
    is_between_frames: bool,
}

impl<R: BufRead> Read for ZstdReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            let available = self.input.fill_buf()?;
            let is_at_end = available.is_empty();
            if is_at_end && self.is_between_frames {
                break;
            }
            let (mut input, mut output) =
                (InBuffer::around(available), OutBuffer::around(&mut *buffer));
            let wanted = self.decoder.decompress_stream(&mut output, &mut input);
            let wanted = wanted.map_err(|code| {
                io::Error::new(ErrorKind::InvalidData, zstd_safe::get_error_name(code))
            })?;
            let (taken, written) = (input.pos(), output.pos());
            self.input.consume(taken);
            self.is_between_frames = wanted == 0;
            if written > 0 {
                return Ok(written);
            } else if is_at_end && !self.is_between_frames {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(0)
    }
}
