//! A log directory gives the answers that its broker gave.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use recordscope_core::log::Log;
use recordscope_core::ops::epochs::EpochCheck;
use recordscope_core::ops::offsets::{OffsetLookup, offsets_before};
use recordscope_core::task::Task;
use recordscope_native::Opener;
use serde_json::{Value, json};

use crate::support::*;

const BROKERS: [&str; 2] = ["logdir", "kafka4"];
const DAY: i64 = 86_400_000;

/// Each line of `expected/NAME.jsonl` of both brokers, with the folder of its partition.
fn answers(name: &str) -> Vec<(String, Value)> {
    let of_broker = |broker| {
        read_lines(&data(&format!("{broker}/expected/{name}.jsonl"))).into_iter().map(move |line| {
            let (topic, partition) = (line["topic"].as_str().unwrap(), &line["partition"]);
            (data(&format!("{broker}/broker-1/{topic}-{partition}")), line)
        })
    };
    BROKERS.into_iter().flat_map(of_broker).collect()
}

fn open(path: &str) -> Log {
    Opener::default().open_log(Path::new(path)).unwrap()
}

fn number(line: &Value, field: &str) -> i64 {
    line[field].as_i64().unwrap_or_else(|| panic!("no {field} in {line}"))
}

#[test]
fn lookups_by_time() {
    let mut logs = HashMap::new();
    for (folder, line) in answers("time-lookups") {
        let log = logs.entry(folder.clone()).or_insert_with(|| open(&folder));
        let isolation = line["isolation"].as_str().unwrap().parse().unwrap();
        let lookup = OffsetLookup::new(log, number(&line, "timestamp"), isolation);
        let answer = lookup.unwrap().finish().unwrap();
        assert_eq!(
            [answer.offset, answer.timestamp, answer.leader_epoch.into()],
            ["offset", "found_timestamp", "leader_epoch"].map(|field| number(&line, field)),
            "{folder}: {line}"
        );
        let is_about_the_question = |code: &&str| matches!(*code, "lookup-misses" | "assumption");
        assert!(codes(&answer.findings).iter().all(is_about_the_question), "{answer:?}");
    }
}

#[test]
fn times_can_be_words_dates_and_distances() {
    let payments = data("logdir/broker-1/payments-0");
    let ask = |args: &[&str]| run(&[&["offsets", &payments, "--json"], args].concat()).ok();
    let offset = |args: &[&str]| number(&ask(args).json(), "offset");
    assert_eq!(offset(&["--time", "latest"]), 129);
    assert_eq!(offset(&["--time", "-1", "--isolation", "read_committed"]), 97);
    assert_eq!(offset(&["--time", "earliest"]), 0);
    assert_eq!(offset(&["--time", "max-timestamp"]), offset(&["--time", "-3"]));
    assert_eq!(offset(&["--time", "2001-01-01"]), 0);
    assert_eq!(offset(&["--time", "2999-01-01"]), -1);
    assert_eq!(offset(&["--time", "90 years ago"]), 0);
    assert_eq!(ask(&["--time", "170000000"]).codes(), ["assumption"]);
    assert_eq!(run(&["offsets", &payments]).status, 2);
}

#[test]
fn what_consumers_received() {
    for (folder, line) in answers("consumed") {
        let isolation = line["isolation"].as_str().unwrap();
        let ran = run(&["records", &folder, "--raw", "--isolation", isolation]);
        assert_eq!(json!(column(&ran.lines(), "offset")), line["offsets"], "{folder} {isolation}");
        let is_held = line["final_position"] != line["high_watermark"];
        assert_eq!(
            column(&ran.findings(), "code"),
            ["open-transaction"][..is_held.into()],
            "{folder}"
        );
        assert_eq!(ran.status, 0);
    }
}

#[test]
fn deleted_records_come_only_when_asked_for() {
    let trimmed = data("logdir/broker-1/trimmed-0");
    let first = |args: &[&str]| {
        run(&[args, &[&trimmed, "--json", "--limit", "1"]].concat()).ok().lines().remove(0)
    };
    assert_eq!(first(&["records"])["offset"], 107);
    assert_eq!(first(&["records", "--from-offset", "0"])["offset"], 107);
    assert_eq!(first(&["records", "--tail", "1000"])["offset"], 107);
    assert_eq!(first(&["records", "--include-deleted"])["offset"], 70);
    let batch = first(&["batches"]);
    assert!((number(&batch, "base_offset")..=number(&batch, "last_offset")).contains(&107));
}

#[test]
fn bounds_and_last_stable_offsets() {
    let listed =
        BROKERS.map(|broker| run(&[&data(&format!("{broker}/broker-1")), "--json"]).ok().json());
    assert_eq!(listed.each_ref().map(|report| &report["findings"]), [&json!([]); 2]);
    for (folder, line) in answers("partitions") {
        let partitions = listed[usize::from(folder.contains("kafka4"))]["partitions"].as_array();
        let is_it = |it: &&Value| folder.ends_with(&format!("/{}", it["folder"].as_str().unwrap()));
        let summary = partitions.unwrap().iter().find(is_it).unwrap();
        let report = run(&["transactions", &folder, "--json"]).ok().json();
        for field in ["log_start_offset", "high_watermark"] {
            assert_eq!([&summary[field], &report[field]], [&line[field]; 2], "{folder} {field}");
        }
        assert_eq!(summary["log_end_offset"], line["high_watermark"]);
        assert_eq!(report["last_stable_offset"], line["last_stable_offset"], "{folder}");
    }
    assert!(listed[0]["leftovers"][0].as_str().unwrap().starts_with("scratch-0."));
    let trimmed =
        listed[0]["partitions"].as_array().unwrap().iter().find(|it| it["topic"] == "trimmed");
    assert_eq!(trimmed.unwrap()["leftovers"][1], "00000000000000000000.log.deleted");
}

#[test]
fn producer_states() {
    for (folder, line) in answers("producers") {
        let ran = run(&["transactions", &folder, "--json"]).ok();
        assert!(ran.codes().iter().all(|code| code == "open-transaction"), "{folder}: {ran:?}");
        let producers = ran.json()["producers"].as_array().unwrap().clone();
        let producers = without(producers, &["sequence_gaps", "duplicates"]);
        let described = line["producers"].as_array().unwrap();
        for producer in described {
            assert!(producers.contains(producer), "{folder}: {producer} is not in {producers:?}");
        }
        // The broker expired the others by its clock, which the files do not show.
        let metadata = Path::new(&folder).with_file_name("__cluster_metadata-0");
        for extra in producers.iter().filter(|it| !described.contains(it)) {
            let now = number(&run(&[metadata.to_str().unwrap(), "--json"]).json(), "max_timestamp");
            assert!(number(extra, "last_timestamp") < now - DAY, "{folder}: {extra}");
        }
    }
}

#[test]
fn aborted_transactions_are_those_of_the_transaction_indexes() {
    for broker in BROKERS {
        let folder = format!("{broker}/broker-1/payments-0");
        let bytes: Vec<_> =
            files(&folder, ".txnindex").iter().flat_map(|it| std::fs::read(it).unwrap()).collect();
        let field =
            |entry: &[u8], at: usize| i64::from_be_bytes(entry[at..at + 8].try_into().unwrap());
        let mut indexed: Vec<_> =
            bytes.chunks(34).map(|it| [10, 18, 2].map(|at| field(it, at))).collect();
        indexed.sort();
        let report = run(&["transactions", &data(&folder), "--json"]).ok().json();
        let aborted =
            report["transactions"].as_array().unwrap().iter().filter(|it| it["state"] == "aborted");
        let fields = ["first_offset", "last_offset", "producer_id"];
        assert_eq!(
            aborted.map(|it| fields.map(|field| number(it, field))).collect::<Vec<_>>(),
            indexed
        );
    }
}

#[test]
fn the_open_transaction_comes_with_its_abort_command() {
    let ran = run(&["transactions", &data("logdir/broker-1/payments-0")]).ok();
    assert!(ran.stdout.starts_with("Held back: Producer 1009 holds the last stable offset at 97"));
    assert!(ran.stdout.contains("abort --topic payments --partition 0 --start-offset 97"));
    let all = run(&["transactions", &data("logdir/broker-1"), "--json"]).ok().lines();
    let held = all.iter().filter(|report| report["held_back_by"] == 1009);
    assert_eq!(held.map(|it| &it["topic"]).collect::<Vec<_>>(), ["__consumer_offsets", "payments"]);
}

#[test]
fn ends_of_epochs() {
    let mut asked = answers("epochs");
    for path in files("replicas", "/epochs.jsonl") {
        asked.extend(read_lines(&path).into_iter().map(|line| {
            let topic = line["topic"].as_str().unwrap();
            let folder = format!("broker-{}/{topic}-{}", line["broker"], line["partition"]);
            (path.replace("expected/epochs.jsonl", &folder), line)
        }));
    }
    for (folder, line) in asked {
        let check = EpochCheck::new(&open(&folder), Some(number(&line, "epoch") as i32));
        let report = check.unwrap().finish().unwrap();
        let ([answer], []) = (&report.epochs[..], &report.findings[..]) else {
            panic!("{report:?}")
        };
        assert_eq!(
            [answer.epoch.into(), answer.end_offset],
            ["leader_epoch", "end_offset"].map(|field| number(&line, field)),
            "{folder}: {line}"
        );
    }
}

#[test]
fn every_real_epoch_checkpoint_agrees_with_its_batches() {
    for folder in ["logdir", "kafka4", "replicas", "legacy"] {
        let ran = run(&["epochs", &data(folder), "--json"]);
        // Of some replicas, the data has only the folders that differ.
        assert!(
            ran.status == 0 && ran.findings().iter().all(|it| it["code"] == "missing-partition")
        );
        let lines = ran.lines();
        assert!(lines.iter().all(|it| number(it, "start_offset") <= number(it, "end_offset")));
        assert!(!lines.is_empty());
    }
}

/// A copy of an old broker's partition, with the modification times that it had there.
fn with_old_times(scratch: &Scratch, version: &str, partition: &str) -> String {
    let original = format!("legacy/{version}/{partition}");
    let times = std::fs::read_to_string(data(&format!("{original}/mtimes.json"))).unwrap();
    for path in files(&original, "") {
        let name = path.rsplit('/').next().unwrap();
        let copy =
            scratch.file(&format!("{version}/{partition}/{name}"), std::fs::read(&path).unwrap());
        if let Some(time) = serde_json::from_str::<Value>(&times).unwrap()[name].as_u64() {
            let file = File::options().write(true).open(copy).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_millis(time)).unwrap();
        }
    }
    let checkpoint = format!("{version}/log-start-offset-checkpoint");
    std::fs::read(data(&format!("legacy/{checkpoint}")))
        .map(|it| scratch.file(&checkpoint, it))
        .ok();
    scratch.path(&format!("{version}/{partition}"))
}

#[test]
fn offsets_before_a_time() {
    let (scratch, mut logs) = (Scratch::new(), HashMap::new());
    for version in ["0.8.2.2", "0.11.0.0"] {
        for line in read_lines(&data(&format!("legacy/{version}/offsets-before.jsonl"))) {
            let name = line["partition"].as_str().unwrap();
            let log = logs.entry((version, name.to_owned()));
            let log = log.or_insert_with(|| open(&with_old_times(&scratch, version, name)));
            let Ok(max) = number(&line, "max_num_offsets").try_into() else {
                assert_eq!(line["error_code"], -1);
                continue;
            };
            let answer =
                offsets_before(log, number(&line, "time"), Some(max), number(&line, "now"))
                    .unwrap();
            assert_eq!(json!(answer.offsets), line["offsets"], "{version}: {line}");
            assert_eq!(answer.fallback.is_some(), answer.offsets.is_empty());
            let doubts = codes(&answer.findings).contains(&"modification-times");
            assert_eq!(
                doubts,
                name == "shuffled-0" && !matches!(number(&line, "time"), -1 | -2),
                "{line}"
            );
        }
    }
}

#[test]
fn an_empty_list_is_explained_and_a_negative_max_refused() {
    let scratch = Scratch::new();
    let deleted = with_old_times(&scratch, "0.11.0.0", "deleted-0");
    let ran = run(&["offsets", &deleted, "--before", "2001-01-01", "--max", "3", "--json"]).ok();
    assert_eq!((&ran.json()["offsets"], &ran.json()["fallback"]), (&json!([]), &json!(4)));
    assert_eq!(ran.codes(), ["lookup-misses"]);
    let refused = run(&["offsets", &deleted, "--before", "latest", "--max", "-1"]);
    assert!(refused.status == 2 && refused.stderr.contains("cannot be negative"), "{refused:?}");

    let copy = Folder::new([[Write::new(0..2, Role::Plain)], [Write::new(2..4, Role::Plain)]]);
    let ran =
        run(&["offsets", &copy.save(&scratch, "copy"), "--before", "2999-01-01", "--json"]).ok();
    assert_eq!(
        (&ran.json()["offsets"], ran.codes()),
        (&json!([4, 2, 0]), vec![json!("modification-times")])
    );
}
