//! Guesses what bytes are, when they are not batches.

use crate::broker_files::{FileKind, FileName};
use crate::codec::Compression;
use crate::text::{as_text, spelt};

/// What something looks like, and what to do with such a thing.
pub(super) struct Guess {
    pub what: &'static str,
    pub fix: Option<String>,
}

const UNPACK: Option<&str> =
    Some("If a segment or a broker's folder is inside, unpack it and give recordscope that.");
const DECODE: Option<&str> = Some(
    "If it stands for batches, say how with {--as}, or turn it into bytes with `xxd -r -p` or `base64 -d`.",
);
const USE_LOG_FILE: Option<&str> = Some("The records are in the .log files beside it.");

/// A signature, its position, and what it stands for.
const SIGNATURES: &[(&[u8], usize, &str, Option<&str>)] = &[
    (b"PK\x03\x04", 0, "a zip archive", UNPACK),
    (b"ustar", 257, "a tar archive", UNPACK),
    (b"BZh", 0, "a bzip2 file", UNPACK),
    (b"\xfd7zXZ\0", 0, "an xz file", UNPACK),
    (b"7z\xbc\xaf\x27\x1c", 0, "a 7-Zip archive", UNPACK),
    (b"\xd4\xc3\xb2\xa1", 0, "a pcap packet capture", None),
    (b"\xa1\xb2\xc3\xd4", 0, "a pcap packet capture", None),
    (b"\x4d\x3c\xb2\xa1", 0, "a pcap packet capture", None),
    (b"\x0a\x0d\x0d\x0a", 0, "a pcapng packet capture", None),
    (b"Obj\x01", 0, "an Avro container file", None),
    (b"\xc3\x01", 0, "an Avro single-object payload", None),
    (b"PAR1", 0, "a Parquet file", None),
    (b"ARROW1", 0, "an Arrow file", None),
    (b"SQLite format 3", 0, "an SQLite database", None),
    (b"\xac\xed\x00\x05", 0, "a serialized Java object", None),
    (b"ZKLG", 0, "a ZooKeeper transaction log", None),
    (b"\x7fELF", 0, "a Linux program", None),
    (b"%PDF", 0, "a PDF document", None),
    (b"\x89PNG", 0, "a PNG image", None),
    (b"\xff\xd8\xff", 0, "a JPEG image", None),
    (b"GIF8", 0, "a GIF image", None),
    (
        b"\xff\xfe",
        0,
        "UTF-16 text",
        Some(
            "PowerShell's `>` turns bytes into such text, and loses some. Copy the file again as binary.",
        ),
    ),
];

/// `start` is the beginning of the bytes; `file` is their name, if they are a whole file.
pub(super) fn guess(start: &[u8], file: Option<&str>) -> Option<Guess> {
    let start = &start[..start.len().min(1024)];
    let by_signature = || {
        let known = SIGNATURES.iter().find(|(signature, at, ..)| {
            start.get(*at..).is_some_and(|rest| rest.starts_with(signature))
        });
        known.map(|&(_, _, what, fix)| (what, fix))
    };
    let (what, fix) = file
        .and_then(by_name)
        .or_else(|| is_redpandas(start, file).then_some(REDPANDA))
        .or_else(by_signature)
        .or_else(|| by_codec(start))
        .or_else(|| by_text(start))
        .or_else(|| by_framing(start, file))?;
    Some(Guess { what, fix: fix.map(spelt) })
}

const REDPANDA: (&str, Option<&str>) = (
    "one of Redpanda's own segment files, which have another format than Kafka's",
    Some(
        "Read the topic from the broker with kcat or `rpk topic consume`, and give recordscope their output.",
    ),
);

/// It is named `BASE-TERM-vN.log`, and starts with a little-endian CRC-32C of the next 57 bytes.
fn is_redpandas(start: &[u8], file: Option<&str>) -> bool {
    let name = file.and_then(FileName::segment_stem).unwrap_or_default();
    let numbers =
        name.split_once("-v").and_then(|(rest, version)| Some((rest.split_once('-')?, version)));
    let is_named = numbers.is_some_and(|((base, term), version)| {
        [base, term, version].iter().all(|it| it.parse::<u64>().is_ok())
    });
    is_named
        || start
            .get(..61)
            .is_some_and(|header| header[..4] == crc32c::crc32c(&header[4..]).to_le_bytes())
}

type Found = Option<(&'static str, Option<&'static str>)>;

fn by_name(file: &str) -> Found {
    let what = match FileName::parse(file)?.kind {
        FileKind::OffsetIndex => "a segment's offset index",
        FileKind::TimeIndex => "a segment's time index",
        FileKind::TransactionIndex => "a segment's index of aborted transactions",
        FileKind::ProducerSnapshot => "a snapshot of producer state",
        kind if kind == FileKind::LeaderEpochs || kind.is_offset_checkpoint() => {
            "one of a broker's checkpoint files"
        }
        _ => return None,
    };
    Some((what, USE_LOG_FILE))
}

fn by_codec(start: &[u8]) -> Found {
    let what = match Compression::recognise(start)? {
        Compression::Gzip => "a gzip file",
        Compression::Snappy => "snappy data",
        Compression::Lz4 => "an LZ4 file",
        _ => "a zstd file",
    };
    Some((what, UNPACK))
}

fn by_text(start: &[u8]) -> Found {
    // The sample may end inside a character.
    let text = (0..4).find_map(|cut| {
        as_text(start.get(..start.len().checked_sub(cut)?)?).filter(|text| text.len() > cut)
    })?;
    let text = text.trim_start_matches('\u{feff}').trim();
    let only = |allowed: fn(char) -> bool| {
        text.len() >= 16 && text.chars().all(|c| allowed(c) || c == '\n' || c == '\r')
    };
    Some(
        if text.starts_with('[')
            && [" INFO ", " WARN ", " ERROR "].iter().any(|level| text.contains(level))
        {
            (
                "a program's text log",
                Some(
                    "A broker keeps its records in the folder that `log.dirs` names, not beside server.log.",
                ),
            )
        } else if text.starts_with(['{', '[']) {
            ("JSON text", None)
        } else if text.starts_with('<') {
            ("HTML or XML text", None)
        } else if only(|c| c.is_ascii_hexdigit() || c == ' ') {
            ("hex text", DECODE)
        } else if only(|c| c.is_ascii_alphanumeric() || "+/=".contains(c)) {
            ("base64 text", DECODE)
        } else {
            ("text", None)
        },
    )
}

fn by_framing(start: &[u8], file: Option<&str>) -> Found {
    let has_small_id =
        matches!(*start, [0, 0, high, middle, low, ..] if [high, middle, low] != [0; 3]);
    (file.is_some() && has_small_id).then_some((
        "one record's value, with a schema registry id in front",
        Some("`recordscope explain` reads one key or value."),
    ))
}
