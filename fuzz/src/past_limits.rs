//! Inputs that go past a limit. The tests check each refusal, and the benchmark times it.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use flate2::write::GzEncoder;
use recordscope_core::codec::Compression;
use recordscope_core::record::{BatchSettings, Builder};

use crate::seal;

const MIB: usize = 1 << 20;
const BATCH_HEADER: usize = 61;
const TWO_GIB: [u8; 4] = i32::MAX.to_be_bytes();
const TWO_GIB_ZIGZAG: [u8; 5] = [0xfe, 0xff, 0xff, 0xff, 0x0f];

/// One input, and how the command line refuses it.
pub struct Case {
    /// What it is.
    pub name: &'static str,
    /// Words that the output must have.
    pub refusal: &'static str,
    /// Whether hundreds of MiB are unpacked first, which is slow without optimisation.
    pub is_heavy: bool,
    input: fn() -> Vec<u8>,
    /// Run in a folder that has the file `input`, and `schema.avsc` or `schema.proto`.
    arguments: &'static str,
    schema: &'static str,
}

impl Case {
    /// Writes its files, and returns `program` on them with memory capped at 1 GiB.
    pub fn command(&self, program: &str, folder: &Path) -> io::Result<Command> {
        std::fs::write(folder.join("input"), (self.input)())?;
        for name in ["schema.avsc", "schema.proto"] {
            std::fs::write(folder.join(name), self.schema)?;
        }
        let script = format!("ulimit -v 1048576; exec {program} {} 2>&1", self.arguments);
        let mut command = Command::new("sh");
        command.args(["-c", &script]).current_dir(folder);
        Ok(command)
    }

    const fn new(name: &'static str, input: fn() -> Vec<u8>, refusal: &'static str) -> Self {
        Self { name, refusal, is_heavy: false, input, arguments: "input --json", schema: "" }
    }

    const fn heavy(self) -> Self {
        Self { is_heavy: true, ..self }
    }

    const fn asked(self, arguments: &'static str) -> Self {
        Self { arguments, ..self }
    }

    const fn avro(self, schema: &'static str) -> Self {
        Self { schema, ..self.asked("records input --json --value-schema schema.avsc") }
    }

    const fn protobuf(self, schema: &'static str) -> Self {
        Self { schema, ..self.asked("records input --json --value-schema schema.proto") }
    }
}

const CHAIN: &str =
    r#"{"type": "record", "name": "Link", "fields": [{"name": "next", "type": ["null", "Link"]}]}"#;

/// All of them.
pub static CASES: &[Case] = &[
    Case::new("gzip bomb in a batch", gzip_batch, "batch-too-large").heavy(),
    Case::new("snappy bomb in a batch", snappy_batch, "batch-too-large").heavy(),
    Case::new("lz4 bomb in a batch", lz4_batch, "batch-too-large").heavy(),
    Case::new("zstd bomb in a batch", zstd_batch, "batch-too-large"),
    Case::new(
        "gzip bomb as a payload",
        || holding(&gzip_of(b'A', 2048)),
        "\"value_format\":\"error\"",
    )
    .avro(r#""int""#)
    .heavy(),
    Case::new("Batch of 2 GiB", long_batch, "bad-length"),
    Case::new("Batch of 2 GiB, on a pipe", long_batch, "bad-length").asked("- --json <input"),
    Case::new(
        "Record of 2 GiB",
        || around(Compression::None, &TWO_GIB_ZIGZAG.repeat(9)),
        "bad-record",
    ),
    Case::new("snappy block of 2 GiB", snappy_claim, "bad-compression"),
    Case::new("Avro string of 2 GiB", || holding(&TWO_GIB_ZIGZAG), "2147483647")
        .avro(r#""string""#),
    Case::new("Protobuf string of 2 GiB", || holding(b"\x0a\xff\xff\xff\xff\x07"), "2147483647")
        .protobuf("syntax = 'proto3'; message Note { string text = 1; }"),
    Case::new("Packet of 2 GiB", long_packet, "bad-capture"),
    Case::new("A billion Avro nulls", || holding(&TWO_GIB_ZIGZAG), "take no bytes")
        .avro(r#"{"type": "array", "items": "null"}"#),
    Case::new("Deep Avro", || holding(&[2; MIB]), "deep").avro(CHAIN),
    Case::new("Deep Protobuf groups", || holding(&[0x0b; MIB]), "deep")
        .protobuf("syntax = 'proto3'; message Link { Link next = 1; }"),
    Case::new("Deep JSON", || holding(&deep_json()), r#""value":"[[["#)
        .asked("records input --json"),
    Case::new("Deep Avro schema", deep_json, "schema")
        .asked("explain --text x --value-schema input"),
    Case::new("64 MiB of near-miss headers", near_misses, "false batch headers").heavy(),
    Case::new("Dump that stands for 4 GiB", long_dump, "stands for more than"),
    Case::new("gzip file of 10 GiB", || gzip_of(b'\xaa', 10 << 10), "archive bomb").heavy(),
    Case::new("gzip file of 10 GiB of zeros", || gzip_of(0, 10 << 10), "archive bomb").heavy(),
    Case::new("zstd file of 100 GiB", || zstd_of(b'\xaa', 100 << 10), "archive bomb").heavy(),
    Case::new("zstd file of 100 GiB of zeros", || zstd_of(0, 100 << 10), "zeros in a row"),
    Case::new("tar.zst of 8 GiB", tar_bomb, "archive bomb"),
    Case::new("Nine layers of gzip", nested_gzip, "more than 8 layers"),
    Case::new("zip whose files overlap", overlapping_zip, "archive bomb"),
];

fn batch(compression: Compression, value: &[u8]) -> Vec<u8> {
    let (mut builder, mut bytes, mut settings) =
        (Builder::default(), Vec::new(), BatchSettings::new(2));
    settings.compression = compression;
    let mut batch = builder.begin(settings, &mut bytes).expect("valid settings");
    batch.append(0, 0, None, Some(value), []).expect("a valid record");
    batch.finish().expect("a valid batch");
    bytes
}

/// A sound batch with this value.
pub(crate) fn holding(value: &[u8]) -> Vec<u8> {
    batch(Compression::None, value)
}

/// A batch with the right length and checksum, whatever its records are.
fn around(compression: Compression, records: &[u8]) -> Vec<u8> {
    seal::as_one(&[&batch(compression, b"")[..BATCH_HEADER], records].concat())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory can be written")
}

fn gzip_of(byte: u8, mib: usize) -> Vec<u8> {
    gzip(&vec![byte; MIB]).repeat(mib)
}

/// One frame of blocks that each repeat a byte for 128 KiB.
fn zstd_of(byte: u8, mib: usize) -> Vec<u8> {
    let blocks = [2, 0, 0x10, byte].repeat(8 * mib);
    [b"\x28\xb5\x2f\xfd\x00\x58", &blocks[..], &[1, 0, 0]].concat()
}

fn gzip_batch() -> Vec<u8> {
    around(Compression::Gzip, &gzip_of(0, 4096))
}

fn zstd_batch() -> Vec<u8> {
    around(Compression::Zstd, &zstd_of(0, 100 << 10))
}

/// The first block of the framing, after its `header` bytes, again and again.
fn repeated_block(codec: Compression, header: usize, length: fn([u8; 4]) -> u32) -> Vec<u8> {
    let whole = batch(codec, &[0; 1 << 17]);
    let (header, blocks) = whole[BATCH_HEADER..].split_at(header);
    let first = &blocks[..4 + blocks.first_chunk().map_or(0, |it| length(*it)) as usize];
    around(codec, &[header, &first.repeat(16 << 10), &[0; 4]].concat())
}

fn snappy_batch() -> Vec<u8> {
    repeated_block(Compression::Snappy, 16, u32::from_be_bytes)
}

fn lz4_batch() -> Vec<u8> {
    repeated_block(Compression::Lz4, 7, u32::from_le_bytes)
}

fn snappy_claim() -> Vec<u8> {
    around(Compression::Snappy, b"\xff\xff\xff\xff\x07\x00a")
}

fn long_batch() -> Vec<u8> {
    let mut bytes = holding(b"a value").repeat(3);
    let second = bytes.len() / 3;
    bytes[second + 8..second + 12].copy_from_slice(&TWO_GIB);
    bytes
}

fn long_packet() -> Vec<u8> {
    let header = [0xa1b2_c3d4u32, 0x0002_0004, 0, 0, 0xffff, 1, 0, 0].map(u32::to_be_bytes);
    [header.as_flattened(), &TWO_GIB, &TWO_GIB, &[0; MIB]].concat()
}

fn deep_json() -> Vec<u8> {
    [[b'['; MIB / 2], [b']'; MIB / 2]].concat()
}

/// Each claims 32 MiB, and is right but for its checksum.
fn near_misses() -> Vec<u8> {
    let mut header = holding(b"")[..BATCH_HEADER].to_vec();
    header[8..12].copy_from_slice(&(32u32 << 20).to_be_bytes());
    [holding(b"a value"), header.repeat(64 * MIB / BATCH_HEADER)].concat()
}

fn long_dump() -> Vec<u8> {
    let row = "00 00 00 00 00 00 00 00  00 00 00 00 00 00 00 00  |................|";
    format!("00000000  {row}\n*\nfffffff0\n").into()
}

fn tar_bomb() -> Vec<u8> {
    let mut header = [0; 512];
    header[..5].copy_from_slice(b"0.log");
    header[124..135].copy_from_slice(b"77777777777");
    header[148..157].copy_from_slice(b"        0");
    let sum: u32 = header.iter().map(|&byte| u32::from(byte)).sum();
    header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    // A frame of one block that is stored as it is.
    [b"\x28\xb5\x2f\xfd\x00\x58\x01\x10\x00", &header[..], &zstd_of(b'\xaa', 8 << 10)].concat()
}

fn nested_gzip() -> Vec<u8> {
    (0..9).fold(holding(b"a value"), |inner, _| gzip(&inner))
}

/// A directory that lists the one stored file under a thousand names.
fn overlapping_zip() -> Vec<u8> {
    const NAMES: u16 = 1000;
    let data = holding(&[b'a'; MIB]);
    let sizes =
        [crc32fast::hash(&data), data.len() as u32, data.len() as u32].map(u32::to_le_bytes);
    let about = [&[20, 0, 0, 0, 0, 0, 0, 0, 0x21, 0], sizes.as_flattened(), &[8, 0, 0, 0]].concat();
    let file = [b"PK\x03\x04", &about[..], b"0000.log", &data].concat();
    let entry = |number: u16| {
        [b"PK\x01\x02\x14\x00", &about[..], &[0; 14], format!("{number:04}.log").as_bytes()]
            .concat()
    };
    let directory = Vec::from_iter((0..NAMES).flat_map(entry));
    let (counts, place) = ([NAMES; 2], [directory.len() as u32, file.len() as u32]);
    let (counts, place) = (counts.map(u16::to_le_bytes), place.map(u32::to_le_bytes));
    let end = [b"PK\x05\x06\0\0\0\0", counts.as_flattened(), place.as_flattened(), &[0; 2]];
    [file, directory, end.concat()].concat()
}
