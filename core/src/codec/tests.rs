//! Framings that the corpus's clients do not write, made with other libraries' encoders.

use std::io::Write;

use lz4_flex::frame::{BlockMode, BlockSize, FrameEncoder, FrameInfo};

use super::{CodecError, Codecs, Compression};

const COMPRESSED: [Compression; 4] =
    [Compression::Gzip, Compression::Snappy, Compression::Lz4, Compression::Zstd];
const SKIPPABLE_FRAME: &[u8] = b"\x53\x2a\x4d\x18\x03\0\0\0abc";

fn content(length: usize) -> Vec<u8> {
    (0..)
        .flat_map(|line: u32| format!("line {} of {}\n", line % 977, line / 31).into_bytes())
        .take(length)
        .collect()
}

fn compress(codec: Compression, input: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    Codecs::default().compress(codec, 2, input, &mut out);
    out
}

fn decompress(codec: Compression, input: &[u8], limit: usize) -> Result<Vec<u8>, CodecError> {
    Codecs::default().decompress(codec, 2, input, limit).map(<[u8]>::to_vec)
}

fn lz4_with_every_option(content: &[u8]) -> Vec<u8> {
    let info = FrameInfo::new().block_mode(BlockMode::Linked).block_size(BlockSize::Max64KB);
    let info =
        info.block_checksums(true).content_checksum(true).content_size(Some(content.len() as u64));
    let mut encoder = FrameEncoder::with_frame_info(info, Vec::new());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn the_limit_is_exact_for_every_codec() {
    for codec in COMPRESSED {
        for length in [1, 1000, 700_000] {
            let compressed = compress(codec, &content(length));
            assert!(
                decompress(codec, &compressed, length) == Ok(content(length)),
                "{codec:?}, {length}"
            );
            assert_eq!(
                decompress(codec, &compressed, length - 1),
                Err(CodecError::TooLarge),
                "{codec:?}, {length}"
            );
        }
    }
}

#[test]
fn concatenated_streams_read_as_one_even_if_they_are_equal() {
    for codec in COMPRESSED {
        let twice = compress(codec, &content(200_000)).repeat(2);
        assert!(
            decompress(codec, &twice, usize::MAX / 2) == Ok(content(200_000).repeat(2)),
            "{codec:?}"
        );
    }
}

#[test]
fn skippable_frames_are_skipped_anywhere() {
    for codec in [Compression::Lz4, Compression::Zstd] {
        let parts = [
            SKIPPABLE_FRAME,
            &compress(codec, b"one "),
            SKIPPABLE_FRAME,
            &compress(codec, b"two"),
            SKIPPABLE_FRAME,
        ];
        assert_eq!(decompress(codec, &parts.concat(), 100).unwrap(), b"one two");
    }
}

#[test]
fn a_stream_that_lacks_its_end_is_cut_short() {
    for codec in COMPRESSED {
        let compressed = compress(codec, &content(1000));
        for missing in 1..20 {
            assert_eq!(
                decompress(codec, &compressed[..compressed.len() - missing], 2000),
                Err(CodecError::CutShort),
                "{codec:?}"
            );
        }
    }
}

#[test]
fn the_real_codec_is_named() {
    let gzip = compress(Compression::Gzip, b"data");
    assert_eq!(
        decompress(Compression::Lz4, &gzip, 100),
        Err(CodecError::OtherCodec(Compression::Gzip))
    );
}

#[test]
fn gzip_headers_may_have_optional_fields() {
    let builder = flate2::GzBuilder::new().extra(*b"ex\0ra").filename("name").comment("comment");
    let mut encoder = builder.write(Vec::new(), flate2::Compression::fast());
    encoder.write_all(b"data").unwrap();
    assert_eq!(
        decompress(Compression::Gzip, &encoder.finish().unwrap().repeat(2), 100).unwrap(),
        b"datadata"
    );
}

#[test]
fn snappy_version_words_may_be_little_endian() {
    let mut redpanda = compress(Compression::Snappy, b"data");
    redpanda[8..16].copy_from_slice(&[1, 0, 0, 0, 1, 0, 0, 0]);
    assert_eq!(decompress(Compression::Snappy, &redpanda, 100).unwrap(), b"data");
}

#[test]
fn a_snappy_block_cannot_claim_more_than_it_could_hold() {
    assert_eq!(
        decompress(Compression::Snappy, b"\xff\xff\xff\x7f\x00a", usize::MAX / 2),
        Err(CodecError::Corrupt)
    );
}

#[test]
fn lz4_blocks_may_be_linked_and_checksummed() {
    let mut frame = lz4_with_every_option(&content(300_000));
    assert!(decompress(Compression::Lz4, &frame, 300_000) == Ok(content(300_000)));
    *frame.last_mut().unwrap() ^= 1;
    assert_eq!(decompress(Compression::Lz4, &frame, 300_000), Err(CodecError::Checksum("content")));
    frame[100] ^= 1;
    assert_eq!(decompress(Compression::Lz4, &frame, 300_000), Err(CodecError::Checksum("block")));
}

#[test]
fn lz4_for_magic_0_has_the_wrong_header_checksum() {
    let mut legacy = Vec::new();
    Codecs::default().compress(Compression::Lz4, 0, b"data", &mut legacy);
    assert_eq!((legacy[6], compress(Compression::Lz4, b"data")[6]), (0x1a, 0x82));
    assert_eq!(Codecs::default().decompress(Compression::Lz4, 0, &legacy, 100).unwrap(), b"data");
    assert_eq!(decompress(Compression::Lz4, &legacy, 100), Err(CodecError::LegacyLz4Checksum));
}
