//! `inspect` and `bytes` on the files beside the segments.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

fn broker(path: &str) -> String {
    data(&format!("logdir/broker-1/{path}"))
}

fn inspect(file: &str) -> Value {
    run(&["inspect", file, "--json"]).ok().json()
}

#[test]
fn each_file_is_known_and_every_byte_is_named() {
    let payments = |ending| segment_file("payments-0", 119, ending);
    for (path, kind, field) in [
        (&*payments("index"), "offset-index", "position"),
        (&*payments("timeindex"), "time-index", "timestamp"),
        (&*payments("txnindex"), "transaction-index", "last_stable_offset"),
        (&*payments("snapshot"), "producer-snapshot", "producer_id"),
        ("trimmed-0/00000000000000000000.index.deleted", "offset-index", "offset"),
        ("payments-0/leader-epoch-checkpoint", "leader-epoch-checkpoint", "start_offset"),
        ("payments-0/partition.metadata", "partition-metadata", "topic_id"),
        ("__cluster_metadata-0/quorum-state", "quorum-state", "leader_id"),
        ("meta.properties", "meta-properties", "cluster_id"),
        ("cleaner-offset-checkpoint", "cleaner-offset-checkpoint", "topic"),
    ] {
        let (file, report) = (broker(path), inspect(&broker(path)));
        assert_eq!(report["kind"], kind);
        assert!(!report["entries"][0][field].is_null(), "{report}");
        assert!(run(&[&file]).ok().stdout.contains(&field.replace('_', " ").to_uppercase()));
        let fields = run(&["bytes", &file, "--json"]).ok().lines();
        let (starts, ends) = (column(&fields, "start"), column(&fields, "end"));
        let size = json!(fs::metadata(&file).unwrap().len());
        assert_eq!([starts, vec![size]].concat(), [vec![json!(0)], ends].concat(), "{path}");
    }
    assert_eq!(inspect(&broker("bootstrap.checkpoint"))["kind"], "metadata-snapshot");
}

#[test]
fn old_indexes_have_the_entries_that_their_broker_dumped() {
    for version in ["0.8.2.2", "0.11.0.0"] {
        for index in read_lines(&data(&format!("legacy/{version}/indexes.jsonl"))) {
            let report =
                inspect(&data(&format!("legacy/{version}/{}", index["file"].as_str().unwrap())));
            let pairs = report["entries"].as_array().unwrap().iter();
            assert_eq!(
                pairs.map(|it| json!([it["offset"], it["position"]])).collect::<Value>(),
                index["entries"]
            );
        }
    }
}

#[test]
fn at_gives_one_entry_of_an_index() {
    let file = broker(&segment_file("payments-0", 38, "index"));
    let fields = run(&["bytes", &file, "--at", "13", "--json"]).ok().lines();
    assert_eq!(column(&fields, "path"), ["entries[1].relative_offset", "entries[1].position"]);
    assert_eq!(run(&["bytes", &file, "--at", "32"]).status, 2);
}

#[test]
fn a_file_that_is_cut_anywhere_never_crashes() {
    let scratch = Scratch::new();
    for ending in ["index", "timeindex", "txnindex", "snapshot"] {
        let bytes = fs::read(broker(&segment_file("payments-0", 38, ending))).unwrap();
        for length in [1, 7, 13, bytes.len() - 1] {
            let file = scratch.file(&segment_file("cut", 38, ending), &bytes[..length]);
            assert_eq!(run(&["inspect", &file, "--json"]).codes().len(), 1, "{length} of {ending}");
            assert!(run(&["bytes", &file]).status <= 1);
        }
    }
}
