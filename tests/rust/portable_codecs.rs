//! The pure Rust codecs, which wasm uses, against the corpus.
//!
//! A workspace build gives the core its C codecs. This package has no feature `accelerated`, so
//! here the same source has the portable ones, and brings its unit tests along.

#[allow(dead_code, unused_imports)]
#[path = "../../core/src/codec/mod.rs"]
mod codec;

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;

use codec::{Codecs, Compression};
use serde_json::Value;

use crate::support::*;

const V2_HEADER: usize = 61;

fn int(bytes: &[u8], at: usize) -> i32 {
    i32::from_be_bytes(bytes[at..at + 4].try_into().unwrap())
}

/// Where a batch's compressed bytes start: after the header, or at a wrapper's value.
fn body_start(batch: &[u8]) -> usize {
    match batch[16] {
        2 => V2_HEADER,
        magic => {
            let key_length_at = if magic == 0 { 18 } else { 26 };
            key_length_at + 4 + int(batch, key_length_at).max(0) as usize + 4
        }
    }
}

/// The batch with another body, and with the lengths and the checksum that go with it.
fn with_body(batch: &[u8], codec: Compression, body: &[u8]) -> Vec<u8> {
    let start = body_start(batch);
    let mut out = [&batch[..start], body].concat();
    let put =
        |out: &mut [u8], at: usize, it: u32| out[at..at + 4].copy_from_slice(&it.to_be_bytes());
    put(&mut out, 8, (start + body.len() - 12) as u32);
    let (crc_at, crc) = if batch[16] == 2 {
        out[22] = out[22] & !7 | codec as u8;
        (17, crc32c::crc32c(&out[21..]))
    } else {
        out[17] = out[17] & !7 | codec as u8;
        put(&mut out, start - 4, body.len() as u32);
        (12, crc32fast::hash(&out[16..]))
    };
    put(&mut out, crc_at, crc);
    out
}

/// Each batch is decompressed and compressed again here, and then read by the command line.
#[test]
fn the_corpus_passes_through_both_ways_unchanged() {
    let (scratch, mut codecs, mut met) = (Scratch::new(), Codecs::default(), BTreeSet::new());
    for log in files("batches", ".log") {
        let (bytes, expected, mut out) = (fs::read(&log).unwrap(), expected(&log), Vec::new());
        for line in &expected {
            let number = |field: &str| line[field].as_u64().unwrap() as usize;
            let batch = &bytes[number("position")..][..number("size")];
            let codec: Compression = line["compression"].as_str().unwrap().parse().unwrap();
            if codec == Compression::None {
                out.extend_from_slice(batch);
                continue;
            }
            let (magic, body) = (batch[16], &batch[body_start(batch)..]);
            let plain = codecs.decompress(codec, magic, body, 1 << 30);
            let plain = plain.unwrap_or_else(|error| panic!("{log}: {error}")).to_vec();
            let mut again = Vec::new();
            codecs.compress(codec, magic, &plain, &mut again);
            out.extend(with_body(batch, codec, &again));
            met.insert((magic, codec));
        }
        let read: Vec<Value> = abridged(batches(&scratch.file("again.log", out)));
        assert!(records_of(&read) == records_of(&expected), "{log}");
    }
    assert_eq!(met.len(), 3 + 3 + 4, "each magic with each of its codecs: {met:?}");
}

#[test]
fn a_file_of_zstd_frames_is_read_as_a_stream() {
    let segment = fs::read(data("batches/segment-v2-zstd.log")).unwrap();
    let frame = &segment[V2_HEADER..12 + int(&segment, 8) as usize];
    let mut streamed = Vec::new();
    codec::zstd_reader(frame).read_to_end(&mut streamed).unwrap();
    assert_eq!(Codecs::default().decompress(Compression::Zstd, 2, frame, 1 << 30), Ok(&*streamed));
}
