//! gzip, snappy, lz4 and zstd, framed as Kafka's clients really frame them.
//!
//! Each codec's file reads the framing, which is where clients differ from the standards and from
//! each other, and leaves the blocks inside to a library.

#[cfg_attr(feature = "accelerated", path = "backend/accelerated.rs")]
#[cfg_attr(not(feature = "accelerated"), path = "backend/portable.rs")]
mod backend;
mod gzip;
mod lz4;
mod output;
mod snappy;
#[cfg(test)]
mod tests;
mod zstd;

use std::str::FromStr;

use serde::{Serialize, Serializer};

pub(crate) use backend::zstd_reader;
pub(crate) use lz4::{beyond_java, has_legacy_checksum};
use output::Output;

/// The codec of a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// Not compressed.
    #[default]
    None = 0,
    /// gzip.
    Gzip = 1,
    /// snappy, raw or in xerial's blocks.
    Snappy = 2,
    /// LZ4 frames.
    Lz4 = 3,
    /// Zstandard; magic 2 only.
    Zstd = 4,
}

impl Compression {
    /// Every codec, in the order of their ids.
    pub const ALL: &[Self] = &[Self::None, Self::Gzip, Self::Snappy, Self::Lz4, Self::Zstd];

    /// The name in JSON and in Kafka's configuration.
    pub fn name(self) -> &'static str {
        ["none", "gzip", "snappy", "lz4", "zstd"][self as usize]
    }

    /// The codec whose signature the bytes start with.
    pub(crate) fn recognise(bytes: &[u8]) -> Option<Self> {
        let signatures: [(Self, &[u8]); 4] = [
            (Self::Gzip, gzip::MAGIC),
            (Self::Snappy, snappy::MAGIC),
            (Self::Lz4, lz4::MAGIC),
            (Self::Zstd, zstd::MAGIC),
        ];
        signatures.into_iter().find(|(_, magic)| bytes.starts_with(magic)).map(|(codec, _)| codec)
    }
}

impl FromStr for Compression {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.iter().find(|codec| codec.name().eq_ignore_ascii_case(name));
        known
            .copied()
            .ok_or_else(|| format!("`{name}` is not a codec; use none, gzip, snappy, lz4 or zstd"))
    }
}

impl Serialize for Compression {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Why a stream cannot be decompressed. The words are the same whichever library found out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum CodecError {
    #[error("it does not start with that codec's signature")]
    WrongSignature,
    #[error("it is {} data", .0.name())]
    OtherCodec(Compression),
    #[error("it ends early")]
    CutShort,
    #[error("it is corrupt")]
    Corrupt,
    #[error("its {0} checksum is wrong")]
    Checksum(&'static str),
    #[error("its header checksum is the wrong one that only magic 0 may use")]
    LegacyLz4Checksum,
    #[error("it decompresses to more than the limit")]
    TooLarge,
}

/// The state of every codec, made on first use and reused from batch to batch.
#[derive(Default)]
pub(crate) struct Codecs {
    backend: backend::Backend,
    inflater: Option<flate2::Decompress>,
    snappy_encoder: Option<Box<snap::raw::Encoder>>,
    output: Output,
}

impl Codecs {
    /// Decompresses the records of a batch of `magic`, to at most `limit` bytes.
    pub fn decompress<'a>(
        &'a mut self,
        codec: Compression,
        magic: u8,
        input: &'a [u8],
        limit: usize,
    ) -> Result<&'a [u8], CodecError> {
        let output = &mut self.output;
        output.reset(limit);
        let result = match codec {
            Compression::None => return Ok(input),
            Compression::Gzip => {
                gzip::decompress(&mut self.backend, &mut self.inflater, input, output)
            }
            Compression::Snappy => snappy::decompress(input, output),
            Compression::Lz4 => lz4::decompress(input, magic, output),
            Compression::Zstd => zstd::decompress(&mut self.backend, input, output),
        };
        match (result, Compression::recognise(input)) {
            (Ok(()), _) => Ok(output.filled()),
            (Err(_), Some(actual)) if actual != codec => Err(CodecError::OtherCodec(actual)),
            (Err(error), _) => Err(error),
        }
    }

    /// Appends `input`, compressed and framed as Kafka's Java client does it for `magic`.
    pub fn compress(&mut self, codec: Compression, magic: u8, input: &[u8], out: &mut Vec<u8>) {
        match codec {
            Compression::None => out.extend_from_slice(input),
            Compression::Gzip => self.backend.gzip(input, out),
            Compression::Snappy => {
                let encoder =
                    self.snappy_encoder.get_or_insert_with(|| Box::new(snap::raw::Encoder::new()));
                snappy::compress(encoder, input, out);
            }
            Compression::Lz4 => lz4::compress(input, magic, out),
            Compression::Zstd => self.backend.zstd(input, out),
        }
    }
}

/// Takes `length` bytes off the front of a compressed stream.
fn take<'a>(input: &mut &'a [u8], length: usize) -> Result<&'a [u8], CodecError> {
    input.split_off(..length).ok_or(CodecError::CutShort)
}

fn take_array<const N: usize>(input: &mut &[u8]) -> Result<[u8; N], CodecError> {
    take(input, N)?.try_into().map_err(|_| CodecError::CutShort)
}

fn take_signature(input: &mut &[u8], signature: &[u8]) -> Result<(), CodecError> {
    if take(input, signature.len())? == signature {
        Ok(())
    } else {
        Err(CodecError::WrongSignature)
    }
}

/// Steps over the frames that lz4 and zstd both reserve for other programs' data: a signature from
/// `0x184D2A50` to `0x184D2A5F`, a length, and that many bytes.
fn skip_skippable_frames(input: &mut &[u8]) -> Result<(), CodecError> {
    while let [0x50..=0x5f, 0x2a, 0x4d, 0x18, rest @ ..] = *input {
        *input = rest;
        let length = u32::from_le_bytes(take_array(input)?);
        take(input, length as usize)?;
    }
    Ok(())
}

/// Appends what `write` puts into `bound` bytes of room; it returns how many it used.
fn append_with(
    out: &mut Vec<u8>,
    bound: usize,
    write: impl FnOnce(&mut [u8]) -> Option<usize>,
) -> usize {
    let start = out.len();
    out.resize(start + bound, 0);
    let written = write(&mut out[start..]).expect("a compressor stays within its own bound");
    out.truncate(start + written);
    written
}
