//! The secrets of the metadata log are known by content, and no command gives them out unasked.

use std::fs;
use std::process::Command;

use recordscope_core::codec::Compression;
use recordscope_core::ops::records::CollectRecords;
use recordscope_core::payload::{HIDDEN_VALUE, Secrecy};
use recordscope_core::scan::{Filter, Sequential};
use recordscope_core::source::Origin;
use serde_json::{Value, json};

use crate::support::*;

const SEGMENT: &str = "00000000000000000000.log";
const PASSWORD: &[u8] = b"dummy-key-password";
const TOKEN_ID: &str = "dummy-token-id-0123456";

/// Each is followed by the input. `OUT` is a file, which is searched too.
const COMMANDS: &[&str] = &[
    "records",
    "records --json --control",
    "records --raw",
    "records --json --expect avro",
    "records --json --topic __consumer_offsets",
    "records -o OUT",
    "records --redact -o OUT",
    "batches --records",
    "batches --records --json",
    "bytes --full",
    "bytes --json",
    "bytes --json --ignore-crc",
    "bytes --json --topic orders",
    "inspect --json",
    "verify --json",
    "explain --json",
    "explain --json --expect string",
    "convert --magic 1 --skip-damage -o OUT",
    "reframe --to none --skip-damage -o OUT",
    "export --format jsonl -o OUT",
    "export --format arrow -o OUT",
    "export --format arrow --raw -o OUT",
    "export --format jsonl --raw -o OUT",
    "export --format csv --raw -o OUT",
    "export --format csv --columns value,raw_value,undecoded_value,error_message -o OUT",
];

fn metadata(name: &str) -> Vec<u8> {
    fs::read(data(&format!("kafka4/broker-1/__cluster_metadata-0/{name}"))).unwrap()
}

fn find(bytes: &[u8], part: &[u8]) -> Option<usize> {
    bytes.windows(part.len()).position(|window| window == part)
}

fn values(segment: &[u8]) -> Vec<Vec<u8>> {
    let steps = in_memory(segment).read(CollectRecords, &Filter::default(), &Sequential);
    let batches = steps.flat_map(|step| step.unwrap().output);
    let own = |records: recordscope_core::record::OwnedRecords| {
        Vec::from_iter(records.view().iter().filter_map(|record| record.value.map(Vec::from)))
    };
    batches.flat_map(|(_, records)| own(records)).collect()
}

fn compact(text: &str) -> Vec<u8> {
    [&[text.len() as u8 + 1], text.as_bytes()].concat()
}

/// A broker's setting and SCRAM credential, then a delegation token and its removal.
fn secret_values() -> [Vec<u8>; 4] {
    let all = values(&metadata(SEGMENT));
    let setting = all.iter().find(|it| find(it, PASSWORD).is_some()).unwrap();
    let scram = all.iter().find(|it| it.starts_with(&[1, 11])).unwrap();
    let (user, id) = (compact("User:amy"), compact(TOKEN_ID));
    let token = [&[1, 10, 0][..], &user, &user, &[1], &[0; 24], &id, &[0]].concat();
    [setting.clone(), scram.clone(), token, [&[1, 26, 0][..], &id, &[0]].concat()]
}

fn hex(bytes: &[u8], between: &str) -> String {
    Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).join(between)
}

/// The start of each secret: raw, in hex, and in base64 at each alignment.
fn needles() -> Vec<Vec<u8>> {
    let scram = &secret_values()[1];
    // Two keys of 32 bytes, each after its length; then the iterations and the tagged fields.
    let keys = &scram[scram.len() - 71..];
    assert_eq!((keys[0], keys[33]), (33, 33));
    let forms = |secret: &[u8]| {
        let texts = [hex(&secret[..6], ""), hex(&secret[..6], " ")].into_iter();
        let texts = texts.chain((0..3).map(|skip| base64(&secret[skip..skip + 6])));
        Vec::from_iter(texts.map(String::into_bytes).chain([secret[..6].to_vec()]))
    };
    [PASSWORD, TOKEN_ID.as_bytes(), &keys[1..], &keys[34..]].into_iter().flat_map(forms).collect()
}

/// Whether what a command prints or writes has one of `needles`.
fn leaks(command: &str, input: &str, needles: &[Vec<u8>]) -> bool {
    let scratch = Scratch::new();
    let out = scratch.path("out");
    let args = command.split(' ').map(|arg| if arg == "OUT" { &out } else { arg });
    let ran = Command::new(BINARY).args(args).arg(input).output().unwrap();
    assert!(find(&ran.stderr, b"Usage:").is_none() && ran.status.code() < Some(3), "{ran:?}");
    let all = [ran.stdout, ran.stderr, fs::read(&out).unwrap_or_default()].concat();
    let text = |bytes: &[u8]| String::from_iter(bytes.iter().map(|&byte| char::from(byte)));
    let all = text(&all);
    needles.iter().any(|needle| all.contains(&text(needle)))
}

/// Each input must also give a secret to some command that asks, or the search would prove nothing.
fn sweep(inputs: &[String]) {
    let needles = needles();
    for input in inputs {
        let leaking = Vec::from_iter(COMMANDS.iter().filter(|it| leaks(it, input, &needles)));
        assert!(leaking.is_empty(), "{input}: {leaking:?}");
        assert!(leaks("bytes --json --show-secrets", input, &needles), "{input}");
    }
}

fn segment_of(values: &[Vec<u8>]) -> Vec<u8> {
    (0..).zip(values).flat_map(|(offset, value)| unkeyed(offset, value)).collect()
}

/// The batches up to the one with the password, which comes last, and where that starts.
fn up_to_password() -> (Vec<u8>, usize) {
    let mut segment = Vec::new();
    for (batch, ..) in batches_of(&metadata(SEGMENT)) {
        let start = segment.len();
        segment.extend(&batch);
        if find(&batch, PASSWORD).is_some() {
            return (segment, start);
        }
    }
    panic!("the metadata log has no password")
}

#[test]
fn no_name_or_wrapping_gives_a_secret_away() {
    let (scratch, segment) = (Scratch::new(), metadata(SEGMENT));
    let copy = scratch.file(&format!("broker-1/{SEGMENT}"), &segment);
    let snapshot = "00000000000000000068-0000000001.checkpoint";
    let shown = |args: &[&str]| run(&[args, &[&copy, "--show-secrets"]].concat()).stdout;
    let mut inputs = vec![
        data("kafka4/broker-1/__cluster_metadata-0"),
        scratch.path("broker-1"),
        scratch.file(&format!("broker-2/{snapshot}"), metadata(snapshot)),
        scratch.file("broker-3/bootstrap.checkpoint", metadata(snapshot)),
        scratch.file(&format!("__consumer_offsets-0/{SEGMENT}"), segment_of(&secret_values())),
        scratch.file("records.jsonl", shown(&["records", "--raw"])),
        scratch.file("batches.jsonl", shown(&["batches", "--records", "--json"])),
        scratch.file("pasted.txt", base64(&segment)),
    ];
    if has_tool("tar") {
        let (archive, folder) = (scratch.path("copy.tgz"), scratch.path(""));
        let tar = Command::new("tar").args(["czf", &archive, "-C", &folder, "broker-1"]).status();
        assert!(tar.unwrap().success());
        inputs.push(archive);
    }
    sweep(&inputs);
}

#[test]
fn no_damage_gives_a_secret_away() {
    let (scratch, (segment, start)) = (Scratch::new(), up_to_password());
    let end = find(&segment, PASSWORD).unwrap() + 12;
    let flipped = |at: usize| {
        let mut bytes = segment.clone();
        bytes[at] ^= 0x40;
        bytes
    };
    let record = find(&segment, &secret_values()[0]).unwrap();
    let scram = &secret_values()[1];
    let damaged = [
        segment[..end].to_vec(),
        segment[start..end].to_vec(),
        flipped(start + 10),
        flipped(start + 18),
        // The record's type, and a letter of the word `password`.
        flipped(record + 1),
        flipped(end - 15),
        metadata(SEGMENT)[..find(&metadata(SEGMENT), scram).unwrap() + scram.len() - 50].to_vec(),
        metadata(SEGMENT)[record + 9..].to_vec(),
        // Intact, and left out for its offsets.
        [&metadata(SEGMENT), &segment[start..]].concat(),
    ];
    let save = |(number, bytes)| scratch.file(&format!("broker-{number}/{SEGMENT}"), bytes);
    sweep(&Vec::from_iter(damaged.iter().enumerate().map(save)));
    let command = format!("bytes --json --at {end}");
    assert!(!leaks(&command, &scratch.path(&format!("broker-4/{SEGMENT}")), &needles()));
}

#[test]
fn no_unknown_version_or_lone_value_gives_a_secret_away() {
    let (scratch, known) = (Scratch::new(), secret_values());
    let newer = known.clone().map(|value| [&value[..2], &[9], &value[3..], b"more"].concat());
    let compressed = batch_with(settings(2, Compression::Lz4), 0..3, &newer[1]);
    let pasted = |name: &str, bytes: &[u8]| scratch.file(name, hex(bytes, " "));
    sweep(&[
        scratch.file(&format!("__cluster_metadata-0/{SEGMENT}"), segment_of(&newer)),
        scratch.file(&format!("broker-1/{SEGMENT}"), segment_of(&newer)),
        scratch.file(&format!("broker-2/{SEGMENT}"), compressed),
        scratch.file("value.bin", &known[0]),
        pasted("newer.txt", &newer[1]),
        pasted("part.txt", &[b"\x7e\0\0\0", &known[0][..], b"\0"].concat()),
    ]);
}

#[test]
fn a_fetch_of_the_metadata_log_gives_no_secret_away() {
    let (scratch, (segment, start)) = (Scratch::new(), up_to_password());
    // Version 4, with its size, one topic and one partition.
    let response = |records: &[u8]| {
        let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
        let topic = b"\0\0\0\x07\0\0\0\0\0\0\0\x01\0\x06orders\0\0\0\x01\0\0\0\0\0\0";
        let offsets = [99i64.to_be_bytes(); 2].concat();
        sized(&[&topic[..], &offsets, &[0; 4], &sized(records)].concat())
    };
    let (whole, needles) = (response(&segment[start..]), needles());
    let inputs = [
        scratch.file("whole.bin", &whole),
        scratch.file("partial-batch.bin", response(&segment[..segment.len() - 3])),
        scratch.file("cut.bin", &whole[..whole.len() - 3]),
    ];
    for input in &inputs {
        let leaks = |command: &str| {
            leaks(&format!("{command} --as response --api-version 4"), input, &needles)
        };
        assert_eq!(COMMANDS.iter().find(|command| leaks(command)), None, "{input}");
        assert!(leaks("bytes --json --show-secrets"), "{input}");
    }
}

#[test]
fn each_way_out_opens_when_asked() {
    let (scratch, needles) = (Scratch::new(), needles());
    let copy = scratch.file(&format!("broker-1/{SEGMENT}"), metadata(SEGMENT));
    let shows_values = |it: &&&str| {
        !["inspect", "verify", "explain", "--redact", "--topic"]
            .iter()
            .any(|word| it.contains(word))
    };
    for command in COMMANDS.iter().filter(shows_values) {
        assert!(leaks(&format!("{command} --show-secrets"), &copy, &needles), "{command}");
    }
}

#[test]
fn what_was_hidden_is_said_and_never_passes_for_the_record() {
    let scratch = Scratch::new();
    let copy = scratch.file(&format!("broker-1/{SEGMENT}"), metadata(SEGMENT));
    let out = scratch.path("out.log");
    let refuses = |args: &[&str], code: &str| {
        let ran = run(&[args, &["-o", &out, "--json"]].concat());
        assert_eq!((ran.status, ran.codes().pop()), (1, Some(json!(code))), "{args:?}");
        assert!(ran.stdout.contains("--show-secrets") && !fs::exists(&out).unwrap());
    };
    for command in [&["records", "--raw"][..], &["batches", "--records", "--json"]] {
        let ran = run(&[command, &[&copy]].concat());
        assert_eq!(
            (ran.status, column(&ran.findings(), "code")),
            (0, vec![json!("secrets-hidden")])
        );
        assert_eq!(ran.stdout.matches(r#""value":"[hidden]""#).count(), 2);
        let lines = scratch.file("lines.jsonl", ran.stdout);
        refuses(&["build", &lines], "secrets-hidden");
        let reread = run(&["records", "--json", &lines]);
        assert!(reread.status == 1 && reread.stderr.contains("secrets-hidden"), "{reread:?}");
    }
    let line = json!({"value": base64(HIDDEN_VALUE), "value_format": "base64"});
    refuses(&["build", &scratch.file("row.jsonl", line.to_string())], "secrets-hidden");
    refuses(&["records", &copy], "holds-secrets");
    refuses(&["convert", &copy, "--compression", "zstd"], "holds-secrets");
    refuses(&["reframe", &copy, "--to", "none"], "holds-secrets");
    let table = run(&["export", &copy, "--raw", "-o", &scratch.path("t.parquet"), "--json"]);
    assert_eq!(table.codes(), [json!("secrets-hidden")]);

    run(&["records", &copy, "--control", "--show-secrets", "-o", &out]).ok();
    assert_eq!(fs::read(&out).unwrap(), metadata(SEGMENT));
}

#[test]
fn a_host_that_takes_a_whole_body_gets_no_secret_that_was_not_selected() {
    let filter = Filter { limit: Some(1), ..Filter::default() };
    let (snapshot, secrecy) = (
        metadata("00000000000000000068-0000000001.checkpoint"),
        Secrecy::new(false, &Origin::default()),
    );
    for filter in [filter, Filter::default()] {
        let steps = in_memory(&snapshot).read(CollectRecords, &filter, &Sequential);
        let (header, records) = steps.flat_map(|step| step.unwrap().output).next().unwrap();
        let copy = secrecy.without_secrets(&header, records.view()).unwrap();
        assert!(find(records.view().body(), PASSWORD).is_some());
        assert!(find(copy.view().body(), PASSWORD).is_none());
        assert_eq!(copy.view().len(), records.view().len());
    }
}

#[test]
fn nothing_else_in_the_test_data_is_taken_for_a_secret() {
    let (secrecy, mut count) = (Secrecy::new(false, &Origin::default()), 0);
    let is_krafts =
        |path: &str| path.contains("__cluster_metadata") || path.contains("v2-leader-change");
    for path in files("", ".log").iter().filter(|it| !is_krafts(it)) {
        let bytes = fs::read(path).unwrap();
        let all = values(&bytes);
        assert!(!all.iter().any(|value| secrecy.hides(Some(value))), "{path}");
        count += all.len();
        let cut = run_with(&["bytes", "-", "--json"], &bytes[..bytes.len().min(4096) * 9 / 10]);
        assert!(!cut.lines().iter().any(|it: &Value| it["value"] == "[hidden]"), "{path}");
    }
    assert!(count > 1000);
    // Frames with a GUID start as a metadata record does.
    let noise = noise(1, 1 << 20);
    for (number, rest) in noise.chunks(16).enumerate() {
        let start = [1, [4, 10, 11, 26][number % 4], (number / 4 % 16) as u8];
        let value = [&start, rest].concat();
        assert!(!secrecy.hides(Some(&value)), "{value:?}");
    }
}
