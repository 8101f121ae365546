//! What a topic's keys and values are is decided once, and no filter has a say.

use std::fs;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use recordscope_core::log::Log;
use recordscope_core::ops::records::RecordLines;
use recordscope_core::payload::Decoding;
use recordscope_core::record::{BatchSettings, Builder};
use recordscope_core::scan::{Filter, Sequential};
use recordscope_core::source::{Origin, ReadAt};
use serde_json::{Value, json};

use crate::support::*;

const AVRO: &[u8] = b"\0\0\0\0\x07\x06ivy\x06elm";
const JSON: &[u8] = br#"{"to": "ivy", "from": "elm"}"#;
const TRANSFER: &str = r#"{"type": "record", "name": "Transfer",
    "fields": [{"name": "to", "type": "string"}, {"name": "from", "type": "string"}]}"#;

type Pair = (Option<Vec<u8>>, Vec<u8>);

fn log_of(records: impl IntoIterator<Item = Pair>, batch_size: usize) -> Vec<u8> {
    let (mut builder, mut log) = (Builder::default(), Vec::new());
    for chunk in Vec::from_iter((0..).zip(records)).chunks(batch_size) {
        let mut batch = builder.begin(BatchSettings::new(2), &mut log).unwrap();
        for (offset, (key, value)) in chunk {
            batch.append(*offset, 1, key.as_deref(), Some(value), []).unwrap();
        }
        batch.finish().unwrap();
    }
    log
}

/// So many of each value in turn, without keys.
fn runs(runs: &[(usize, &[u8])]) -> Vec<Pair> {
    runs.iter().flat_map(|&(count, value)| vec![(None, value.to_vec()); count]).collect()
}

fn keyed(keys: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Vec<Pair> {
    keys.into_iter().map(|key| (Some(key.into()), AVRO.into())).collect()
}

/// A partition of the topic `pay`, beside schemas that no subject ties to it.
struct Topic(Scratch);

impl Topic {
    fn new(records: Vec<Pair>) -> Self {
        let scratch = Scratch::new();
        scratch.file("schemas/7.avsc", TRANSFER);
        scratch.file("schemas/1.avsc", TRANSFER.replace("string", "long"));
        scratch.file("pay-0/00000000000000000000.log", log_of(records, 50));
        Self(scratch)
    }

    fn bare(&self, command: &str, flags: &[&str]) -> Ran {
        run(&[&[command, &self.0.path("pay-0"), "--json"], flags].concat())
    }

    fn run(&self, command: &str, flags: &[&str]) -> Ran {
        self.bare(command, &[&["--schemas", &self.0.path("schemas")], flags].concat())
    }

    fn stored(&self) -> Vec<u8> {
        fs::read(self.0.path("pay-0/00000000000000000000.log")).unwrap()
    }
}

fn profiles(report: &Value) -> Value {
    let brief = |it: &Value| json!([it["part"], it["format"], it["basis"]]);
    report["profiles"].as_array().unwrap().iter().map(brief).collect()
}

fn skips(report: &Value) -> Value {
    let brief = |it: &Value| json!([it["first_offset"], it["last_offset"]]);
    report["skips"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn longs_that_start_like_a_known_frame_are_longs() {
    let numbers = Vec::from_iter((0..1000i64).map(|n| (1 << 24) + n * 16_001));
    let topic = Topic::new(keyed(numbers.iter().map(|it| it.to_be_bytes())));
    let report = topic.run("explain", &[]).ok().json();
    assert_eq!(report["verdict"], "sound");
    let expected = json!([["key", "int64", "sample"], ["value", "schema", "sample"]]);
    assert_eq!(profiles(&report), expected);
    assert_eq!(profiles(&topic.bare("inspect", &[]).ok().json()), expected);
    assert_eq!(column(&topic.run("records", &[]).ok().lines(), "key"), numbers);
    let output = topic.0.path("out.log");
    topic.run("reframe", &["--to=confluent", "--map=1=2", "-o", &output]).ok();
    assert_eq!(fs::read(output).unwrap(), topic.stored());
}

#[test]
fn frames_of_eight_bytes_are_frames() {
    let key = |id: u32, number: u32| {
        let (mut key, mut rest) = ([&[0], &id.to_be_bytes()[..]].concat(), number * 2);
        while rest > 127 {
            key.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        [key, vec![rest as u8]].concat()
    };
    for numbers in [0..20_000, 100_000..100_500] {
        let topic = Topic::new(keyed(numbers.clone().map(|it| key(7, it))));
        let output = topic.0.path("out.log");
        topic.bare("reframe", &["--to=confluent", "--map=7=100007", "-o", &output]).ok();
        let keys = column(&records_of(&batches(&output)), "key");
        assert!(keys.iter().map(unbase64).eq(numbers.map(|it| key(100_007, it))));
    }
}

#[test]
fn what_may_be_a_long_or_a_frame_is_mapped_only_when_the_user_says_which() {
    let topic = Topic::new(keyed((0..50).map(|it| [0, 0, 0, 0, 9, 2, 2, it])));
    let output = topic.0.path("out.log");
    let reframe = |flag: &[&str]| {
        let flags = [&["--to=confluent", "--map=9=8", "--force", "-o", &output], flag].concat();
        let ran = topic.bare("reframe", &flags);
        (ran.status, ran.json()["changed"].clone())
    };
    assert_eq!(reframe(&[]), (1, json!(0)));
    assert_eq!(reframe(&["--key-format=int64"]), (0, json!(0)));
    assert_eq!(reframe(&["--key-format=schema"]), (0, json!(50)));
}

#[test]
fn integers_are_all_integers_under_any_filter() {
    let numbers = [1, 20_000_000, 1_094_861_636];
    let topic = Topic::new(keyed(numbers.map(i32::to_be_bytes)));
    assert_eq!(column(&topic.bare("records", &[]).ok().lines(), "key"), numbers);
    assert_eq!(topic.bare("records", &["--tail=1"]).ok().json()["key"], numbers[2]);
}

#[test]
fn a_selection_inside_a_run_of_pills_has_pills() {
    let topic = Topic::new(runs(&[(3000, AVRO), (1200, JSON), (3000, AVRO), (40, JSON)]));
    for ran in [Topic::run, Topic::bare] {
        let report = ran(&topic, "explain", &["--from-offset=3001", "--to-offset=4100"]).json();
        assert_eq!((&report["verdict"], skips(&report)), (&json!("pills"), json!([[3001, 4100]])));
        assert_eq!(skips(&ran(&topic, "explain", &["--tail=5"]).json()), json!([[7235, 7239]]));
    }
}

#[test]
fn pills_at_the_start_are_repaired_and_the_change_has_its_offset() {
    // The second is larger than a sample.
    for (pills, sound) in [(1500, 2000), (9000, 60_000)] {
        let topic = Topic::new(runs(&[(pills, JSON), (sound, AVRO)]));
        let change = json!([{"partition": 0, "offset": pills, "from": "json", "to": "confluent"}]);
        let report = topic.run("explain", &[]).json();
        assert_eq!(report["profiles"][0]["changes"], change);
        assert_eq!(
            column(report["findings"].as_array().unwrap(), "code"),
            ["format-changed", "plain-json"]
        );
        assert_eq!(topic.bare("inspect", &[]).ok().json()["profiles"][0]["changes"], change);
        let output = topic.0.path("out.log");
        topic.run("reframe", &["--to=confluent", "-o", &output]).ok();
        assert!(fs::read(output).unwrap() == log_of(runs(&[(pills + sound, AVRO)]), 50));
    }
}

#[test]
fn most_of_a_migrated_topic_is_not_skipped() {
    let topic = Topic::new(runs(&[(300, AVRO), (900, JSON)]));
    for flags in [&[][..], &["--tail=5"]] {
        let report = topic.run("explain", flags).json();
        assert_eq!((&report["verdict"], skips(&report)), (&json!("unknown"), json!([])));
    }
    let text = run(&["inspect", &topic.0.path("pay-0")]).ok().stdout;
    assert!(text.contains("The values of pay-0 change from confluent to json at offset 300."));
    let stated = ["--from-offset=300", "--value-format=json"];
    assert_eq!(topic.run("explain", &stated).ok().json()["verdict"], "sound");
}

#[test]
fn random_values_want_no_schema() {
    let values = (0..20_000).map(|seed| (None, noise(seed, 24)));
    let (log, mut schemas) =
        (in_memory(&log_of(values, 50)), recordscope_core::schema::Schemas::default());
    schemas.add(recordscope_core::payload::read_schema_file("7.avsc", TRANSFER).unwrap().remove(0));
    let decoding = Decoding::new(schemas, Vec::new(), Default::default()).unwrap();
    let lines = lines_of(&log, &decoding, &Filter::default());
    assert_eq!(lines.len(), 20_000);
    assert!(
        lines.iter().all(|it| it["value_format"] == "base64" && it["value_schema_id"].is_null())
    );
    assert_eq!(decoding.wanted(), []);
}

fn lines_of(log: &Log, decoding: &Decoding, filter: &Filter) -> Vec<Value> {
    let mut job = RecordLines::default();
    job.decoding = decoding.clone();
    let steps = decoding.read(log, job, filter, &Sequential);
    parse_lines(&String::from_utf8(steps.flat_map(|it| it.unwrap().output).collect()).unwrap())
}

#[test]
fn a_file_that_another_imports_is_the_less_likely_and_a_real_choice_is_a_guess() {
    let scratch = Scratch::new();
    let (money, schemas) =
        ("syntax = 'proto3'; message Money { int32 cents = 1; }", scratch.path("s"));
    let order =
        "syntax = 'proto3'; import 'money.proto'; message Order { int32 id = 1; Money sum = 2; }";
    scratch.file("s/money.proto", money);
    let (framed, explain) = (b"\0\0\0\0\x07\0\x08\x05", ["explain", "-", "--schemas", &schemas]);
    for name in ["a.proto", "z.proto"] {
        let path = scratch.file(&format!("s/{name}"), order);
        for payload in [&framed[..], &framed[6..]] {
            let ran = run_with(&[&explain[..], &["--json"]].concat(), payload);
            assert_eq!(ran.json()["value"], json!({"id": 5}));
            assert!(!ran.codes().contains(&json!("schema-guessed")));
        }
        let listed =
            run_with(&["records", "-", "--schemas", &schemas, "--json"], &unkeyed(0, framed));
        assert_eq!(listed.ok().json()["value"], json!({"id": 5}));
        fs::remove_file(path).unwrap();
    }
    scratch.file("s/refund.proto", "syntax = 'proto3'; message Refund { int32 days = 1; }");
    let text = run_with(&explain, framed).stdout;
    assert!(text.starts_with("A guess:") && text.contains("schema-guessed"), "{text}");

    let listing = ["records", "-", "--schemas", &schemas, "--json"];
    assert_eq!(run_with(&listing, &unkeyed(0, framed)).ok().json()["value_format"], "base64");

    // One record of a topic tells the files apart for all that have its id.
    scratch.file("s/a.proto", order);
    let log = log_of(runs(&[(2, framed), (1, &[&framed[..], b"\x12\x02\x08\x01"].concat())]), 1);
    let listed = run(&[
        "records",
        &scratch.file("0.log", log),
        "--schemas",
        &schemas,
        "--json",
        "--limit=1",
    ]);
    assert_eq!(listed.ok().json()["value"], json!({"id": 5}));
}

#[test]
fn broken_json_among_json_is_an_error() {
    let topic = Topic::new(runs(&[
        (5, JSON),
        (1, &JSON[..9]),
        (1, b"42"),
        (5, JSON),
        (1, b"oops"),
        (1, b""),
        (1, b"{}{}"),
        (200, JSON),
    ]));
    let lines = topic.bare("records", &[]).ok().lines();
    let failing = Vec::from_iter(lines.iter().filter(|it| it["error"] == "bad-json").cloned());
    assert_eq!(column(&failing, "offset"), [5, 12]);
    assert_eq!(lines[5]["value_problem"]["value"], r#"{"to": "i"#);
    assert_eq!(skips(&topic.bare("explain", &[]).json()), json!([[5, 5], [12, 12]]));
    let output = topic.0.path("out.parquet");
    assert_eq!(topic.bare("export", &["-o", &output]).json()["undecoded_records"], 5);
    for flag in ["--value-format=text", "--expect=string"] {
        assert_eq!(topic.bare("explain", &[flag]).ok().json()["verdict"], "sound");
    }

    let mixed = Topic::new(runs(&[(3, JSON), (2, b"[INFO] started"), (3, JSON), (1, b"{oops")]));
    assert_eq!(skips(&mixed.bare("explain", &[]).json()), json!([[8, 8]]));
}

#[test]
fn a_stated_format_comes_before_the_subjects() {
    let uuid = "00000007-0669-7679-0665-6c6d00000001";
    let in_bytes = b"\0\0\0\x07\x06ivy\x06elm\0\0\0\x01";
    for (format, bytes, shown) in [
        ("text", JSON, json!(str::from_utf8(JSON).unwrap())),
        ("json", b"12.5", json!(12.5)),
        ("int32", b"ABCD", json!(1_094_861_636)),
        ("int64", b"\0\0\0\0\x07\x02a\0", json!(0x0702_6100)),
        ("float64", &0.1f64.to_be_bytes(), json!(0.1)),
        ("uuid", uuid.as_bytes(), json!(uuid)),
        ("uuid", in_bytes, json!(uuid)),
        ("msgpack", b"\x91\x01", json!([1])),
        ("cbor", b"\x81\x01", json!([1])),
        ("bytes", AVRO, json!("AAAAAAcGaXZ5BmVsbQ==")),
        ("schema", AVRO, json!({"to": "ivy", "from": "elm"})),
    ] {
        let (topic, flag) = (Topic::new(keyed([bytes])), format!("--key-format={format}"));
        topic.0.file("schemas/pay-key.avsc", TRANSFER);
        assert_eq!(topic.run("records", &[&flag]).ok().json()["key"], shown, "{format}");
        let report = topic.run("explain", &[&flag]).ok().json();
        assert_eq!(profiles(&report)[0], json!(["key", format, "stated"]));
        let lone = [
            "explain",
            "-",
            "--as=payload",
            "--json",
            "--schemas",
            &topic.0.path("schemas"),
            &flag,
        ];
        assert_eq!(run_with(&lone, bytes).ok().json()["value"], shown, "{format}");
    }
}

#[test]
fn what_is_not_in_the_stated_format_is_a_pill_only_if_most_are() {
    let topic = Topic::new(keyed([&b"ABCD"[..], b"ABC", b"EFGH"]));
    let lines = topic.run("records", &["--key-format=int32"]).ok().lines();
    assert_eq!(column(&lines, "error"), [Value::Null, json!("format-misfit"), Value::Null]);
    assert_eq!(skips(&topic.run("explain", &["--key-format=int32"]).json()), json!([[1, 1]]));
    let report = topic.run("explain", &["--key-format=int64"]).json();
    assert_eq!((&report["verdict"], skips(&report)), (&json!("unknown"), json!([])));
    let schema = topic.0.path("schemas/7.avsc");
    assert_eq!(topic.bare("records", &["--key-format=text", "--key-schema", &schema]).status, 2);
    assert_eq!(topic.bare("records", &["--key-format=int16"]).status, 2);
}

#[test]
fn a_stream_says_when_later_records_contradict_its_start() {
    let numbers = (0..70_000i64).map(|n| (None, n.to_be_bytes().into()));
    let log = log_of(numbers.chain(runs(&[(30, b"now it is text")])), 50);
    let ran = run_with(&["records", "-", "--json", "--from-offset=69999"], &log);
    let [finding] = &ran.findings()[..] else { panic!("{}", ran.stderr) };
    assert_eq!(
        (&finding["code"], &finding["first_offset"]),
        (&json!("format-changed"), &json!(70_000))
    );
    assert_eq!(column(&ran.lines()[..2], "value"), [json!(69_999), json!("now it is text")]);
    run_with(&["records", "-", "--raw", "--tail=20"], &log).ok();
}

#[test]
fn a_dump_is_judged_by_all_its_partitions() {
    let line = |partition: usize, offset: usize, value: &str| {
        let line = json!({"topic": "pay", "partition": partition, "offset": offset, "tstype": "create", "ts": 1, "broker": 1, "key": null, "payload": value});
        format!("{line}\n")
    };
    let dump = String::from_iter((0..20).map(|it| line(0, it, "{}")).chain([line(1, 0, "{oops")]));
    let (scratch, flags) = (Scratch::new(), ["--json", "--partition=1"]);
    let listed = run(&[&["records", &scratch.file("pay.jsonl", &dump)], &flags[..]].concat());
    assert_eq!(listed.json()["error"], "bad-json");
    let piped = run_with(&[&["explain", "-"], &flags[..]].concat(), dump.as_bytes());
    assert_eq!(skips(&piped.json()), json!([[0, 0]]));
}

/// Counts the bytes that are read, and fails past `readable`.
struct Counted {
    bytes: Vec<u8>,
    read: Arc<AtomicUsize>,
    readable: u64,
}

impl ReadAt for Counted {
    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        if position > self.readable {
            return Err(io::Error::other("the store is down"));
        }
        let read = io::Read::read(&mut &self.bytes[position as usize..], buffer)?;
        self.read.fetch_add(read, Relaxed);
        Ok(read)
    }
}

#[test]
fn the_sample_is_small_and_taken_once_and_only_to_decode() {
    let padded = |start: &[u8]| [start, &[b' '; 1000]].concat();
    let records = runs(&[(1200, &padded(b"{not yet")), (11_000, &padded(JSON))]);
    // With batches of 1 MB, the first and the last are the sample.
    for (batch_size, most, error) in
        [(15, 1 << 20, json!("bad-json")), (1000, 2 << 20, Value::Null)]
    {
        let (bytes, read) = (log_of(records.clone(), batch_size), Arc::<AtomicUsize>::default());
        let open = |readable| {
            let file = Counted { bytes: bytes.clone(), read: read.clone(), readable };
            Log::from_seekable(Origin::default(), file)
        };
        let (log, mut filter, mut raw) =
            (open(u64::MAX), Filter::default(), RecordLines::default());
        (filter.limit, raw.raw) = (Some(1), true);
        Decoding::default().read(&log, raw, &filter, &Sequential).for_each(drop);
        let scan = read.swap(0, Relaxed);
        assert_eq!(lines_of(&log, &Decoding::default(), &filter)[0]["error"], error);
        let sample = read.swap(0, Relaxed) - scan;
        assert!((most / 2..=most).contains(&sample), "{sample}");
        lines_of(&log, &Decoding::default(), &filter);
        assert_eq!(read.load(Relaxed), scan);

        let mut steps =
            Decoding::default().read(&open(4 << 20), RecordLines::default(), &filter, &Sequential);
        assert!(
            steps.any(|step| step.is_err_and(|it| it.to_string().contains("the store is down")))
        );
    }
}

fn verdict(topic: &Topic) -> Value {
    topic.run("explain", &[]).json()["verdict"].clone()
}

#[test]
fn only_the_topics_own_subjects_make_pills_of_json() {
    for (subject, expected) in [
        ("pay-v2", "sound"),
        (":.staging:pay-value", "sound"),
        ("pay-Transfer", "pills"),
        ("pay-value", "pills"),
    ] {
        let topic = Topic::new(runs(&[(20, JSON)]));
        let entry = json!({"id": 9, "subject": subject, "version": 1, "schema": TRANSFER});
        topic.0.file("schemas/9.json", entry.to_string());
        assert_eq!(verdict(&topic), expected, "{subject}");
    }
}

#[test]
fn a_majority_of_bad_values_is_never_called_sound() {
    let scattered = runs(&[(3, &AVRO[5..]), (1, AVRO)]).into_iter().cycle().take(40).collect();
    assert_eq!(verdict(&Topic::new(scattered)), "unknown");
    assert_eq!(verdict(&Topic::new(runs(&[(5, AVRO), (200, b"junk")]))), "unknown");
    let zeros = runs(&[(3, b"\0\0\0\0\x02\x02x"), (2, b"\x02\x02q\0\0\0\x02\x02x")]);
    let zeros = Topic::new(zeros.into_iter().cycle().take(20).collect());
    assert_eq!(zeros.bare("explain", &[]).json()["skips"], json!([]));
    let cut = Topic::new(runs(&[(40, JSON), (60, &JSON[..20])]));
    let errors = column(&cut.run("records", &[]).lines(), "error");
    assert_eq!(errors.iter().filter(|it| **it == "bad-json").count(), 60);
}

#[test]
fn keys_that_only_start_like_frames_are_neither_skipped_nor_cut() {
    let windowed = |key: i64| [key, FIRST_TIME].map(i64::to_be_bytes).concat();
    let longs = (25_198_593..25_198_723i64).map(|key| key.to_be_bytes().to_vec());
    for keys in [Vec::from_iter((20_000_000..20_000_100).map(windowed)), longs.collect()] {
        let topic = Topic::new(keyed(keys.clone()));
        topic.0.file("schemas/1.avsc", r#""long""#);
        assert_eq!(topic.run("explain", &[]).json()["skips"], json!([]));
        let output = topic.0.path("out.log");
        topic.run("reframe", &["--to=confluent-header", "-o", &output]);
        let written = column(&run(&["records", &output, "--raw", "--json"]).lines(), "key");
        assert_eq!(Vec::from_iter(written.iter().map(unbase64)), keys);
    }
}

#[test]
fn json_is_never_taken_for_bare_avro() {
    let topic = Topic::new(runs(&[(20, b"\0\0\0\0\x07\x02\x02a"), (1, br#"{"error":"timeout"}"#)]));
    topic.0.file("schemas/7.avsc", TRANSFER.replacen("string", "long", 1));
    assert_eq!(topic.run("explain", &[]).json()["cause"], "plain-json");
}

#[test]
fn a_password_in_a_mistyped_url_is_not_printed() {
    let ran =
        Topic::new(runs(&[(1, AVRO)])).bare("records", &["--schemas=htps://amy:hunter2@host"]);
    assert!(ran.status == 2 && ran.stderr.contains("@host") && !ran.stderr.contains("hunter2"));
}
