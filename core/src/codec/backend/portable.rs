//! Blocks through pure Rust libraries. `accelerated.rs` has the same functions.

use std::io::{BufRead, Read, Write};

use structured_zstd::decoding::errors::FrameDecoderError;
use structured_zstd::decoding::{ContentChecksum, FrameDecoder, StreamingDecoder};
use structured_zstd::encoding::{CompressionLevel, compress_slice_to_vec};

use super::{CodecError, Output};

#[derive(Default)]
pub(super) struct Backend {
    zstd_decoder: Option<Box<FrameDecoder>>,
}

impl Backend {
    /// There is no shortcut here: the general reader does it all.
    pub fn gunzip_single_member(
        &mut self,
        _input: &[u8],
        _output: &mut Output,
    ) -> Option<Result<(), CodecError>> {
        None
    }

    pub fn gzip(&mut self, input: &[u8], out: &mut Vec<u8>) {
        let mut encoder = flate2::write::GzEncoder::new(out, flate2::Compression::default());
        encoder
            .write_all(input)
            .and_then(|()| encoder.try_finish())
            .expect("a vector takes any write");
    }

    /// Answers [`CodecError::TooLarge`] if `room` is too small.
    pub fn decompress_zstd_frame(
        &mut self,
        frame: &[u8],
        room: &mut [u8],
    ) -> Result<usize, CodecError> {
        let decoder = self.zstd_decoder.get_or_insert_with(|| {
            let mut decoder = Box::new(FrameDecoder::new());
            decoder.set_content_checksum(ContentChecksum::Verify);
            decoder
        });
        decoder.decode_all(frame, room).map_err(|error| match error {
            FrameDecoderError::TargetTooSmall => CodecError::TooLarge,
            FrameDecoderError::ChecksumMismatch { .. } => CodecError::Checksum("content"),
            _ => CodecError::Corrupt,
        })
    }

    pub fn zstd(&mut self, input: &[u8], out: &mut Vec<u8>) {
        // The reading engine writes no batches.
        if !cfg!(feature = "complete") {
            unimplemented!("writing zstd needs the feature `complete`");
        }
        out.extend_from_slice(&compress_slice_to_vec(input, CompressionLevel::Default));
    }
}

pub(super) fn decompress_lz4_block(block: &[u8], room: &mut [u8]) -> Option<usize> {
    lz4_flex::block::decompress_into(block, room).ok()
}

pub(super) fn compress_lz4_block(block: &[u8], room: &mut [u8]) -> Option<usize> {
    lz4_flex::block::compress_into(block, room).ok()
}

/// Decompresses a whole file of frames, in the memory of their window.
pub(crate) fn zstd_reader(input: impl BufRead + Send) -> impl Read + Send {
    let mut decoder = StreamingDecoder::new(input);
    decoder.decoder_mut().set_content_checksum(ContentChecksum::Verify);
    decoder
}
