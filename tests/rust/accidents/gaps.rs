//! Segments and folders that are gone, and healthy directories that look like that.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const BROKER: &str = "logdir/broker-1";

fn remove_segment(partition: &str, base: i64) {
    for ending in ["log", "index", "timeindex", "txnindex", "snapshot"] {
        let _ = fs::remove_file(segment_file(partition, base, ending));
    }
}

/// Each finding as its severity, code and offsets.
fn brief(findings: &[Value]) -> Value {
    let fields = ["severity", "code", "first_offset", "last_offset"];
    findings.iter().map(|it| json!(fields.map(|field| &it[field]))).collect()
}

/// What `records` finds in a partition after `harm`, once every other command has agreed.
#[track_caller]
fn told(partition: &str, harm: impl FnOnce(&str, &str)) -> Value {
    let scratch = Scratch::new();
    let broker = scratch.copy_of(BROKER, "broker");
    let folder = format!("{broker}/{partition}");
    harm(&broker, &folder);
    let listed = run(&["records", &folder, "--json"]);
    let found = listed.findings();
    let out = scratch.path("out.parquet");
    for command in [&["inspect"][..], &["transactions"], &["export", "-o", &out]] {
        let ran = run(&[command, &[&folder, "--json"]].concat());
        let findings = ran.json()["findings"].as_array().unwrap().clone();
        assert!(found.iter().all(|it| findings.contains(it)), "{command:?}: {findings:?}");
        assert_eq!(ran.status, listed.status, "{command:?}");
    }
    let verified = run(&["verify", &broker, "--json"]);
    assert!(verified.lines().len() >= found.len() && verified.status >= listed.status);
    brief(&found)
}

#[test]
fn a_lost_segment_is_an_error_where_compaction_is_ruled_out() {
    let lost = |severity| json!([[severity, "missing-offsets", 107, 226]]);
    assert_eq!(told("events-0", |_, it| remove_segment(it, 107)), lost("error"));
    let without_cleaner = told("events-0", |broker, it| {
        remove_segment(it, 107);
        fs::remove_file(format!("{broker}/cleaner-offset-checkpoint")).unwrap();
    });
    assert_eq!(without_cleaner, lost("warning"));
    assert_eq!(told("balances-0", |_, it| remove_segment(it, 72)), json!([]));
}

#[test]
fn a_topics_own_policy_counts() {
    let scratch = Scratch::new();
    let text = |text: &str| [&[text.len() as u8 + 1], text.as_bytes()].concat();
    let topic = [&[1, 2, 0][..], &text("orders"), &[7; 16], &[0]].concat();
    let metadata = |policy: &str| {
        let config =
            [&[1, 4, 0, 2][..], &text("orders"), &text("cleanup.policy"), &text(policy), &[0]];
        [(0, &topic), (1, &config.concat())].map(|(at, it)| unkeyed(at, it)).concat()
    };
    let mut folder = Folder::new([0, 6].map(|at| [Write::new(at..at + 3, Role::Plain)]));
    let mut status = |policy: &str, has_cleaner: bool| {
        folder.put(&segment_file("../__cluster_metadata-0", 0, "log"), metadata(policy));
        if has_cleaner {
            folder.put("../cleaner-offset-checkpoint", "");
        }
        let ran = run(&["records", &folder.save(&scratch, policy), "--json"]);
        (ran.status, column(&ran.findings(), "code"))
    };
    assert_eq!(status("delete", false), (1, vec![json!("missing-offsets")]));
    assert_eq!(status("compact,delete", true), (0, vec![json!("missing-offsets")]));
}

#[test]
fn a_lost_end_is_an_error_unless_the_copy_may_be_hot() {
    let lost = json!([["error", "missing-offsets", 330, 341]]);
    assert_eq!(told("events-0", |_, it| remove_segment(it, 330)), lost);
    assert_eq!(told("events-0", |_, it| edit(&segment_file(it, 330, "log"), Vec::clear)), lost);
    let all_gone = told("events-0", |_, it| [0, 107, 227, 330].map(|at| remove_segment(it, at))[0]);
    assert_eq!(all_gone, json!([["error", "missing-offsets", 0, 341]]));
    let hot = told("events-0", |broker, _| {
        fs::write(format!("{broker}/replication-offset-checkpoint"), "0\n1\nevents 0 400\n")
            .unwrap()
    });
    assert_eq!(hot, json!([["warning", "missing-offsets", 342, 399]]));
}

#[test]
fn a_lost_start_is_a_warning_unless_tiering_is_recorded() {
    let lost = |first, last| json!([["warning", "missing-offsets", first, last]]);
    assert_eq!(told("events-0", |_, it| remove_segment(it, 0)), lost(0, 106));
    // Its checkpoints are now those of a tiered log, but KRaft's log knows better.
    assert_eq!(told("trimmed-0", |_, it| remove_segment(it, 70)), lost(107, 138));
    let tiered = data("tiered/broker-1/t-0");
    assert_eq!(run(&["records", &tiered, "--json"]).ok().lines().len(), 3);
    assert_eq!(run(&["inspect", &tiered, "--json"]).ok().codes(), [] as [Value; 0]);
}

#[test]
fn a_filter_hears_of_the_gaps_that_concern_it() {
    let scratch = Scratch::new();
    let folder = format!("{}/events-0", scratch.copy_of(BROKER, "broker"));
    [0, 227].into_iter().for_each(|base| remove_segment(&folder, base));
    let gaps = |flags: &[&str]| {
        column(&run(&[&["records", &folder, "--json"], flags].concat()).findings(), "first_offset")
    };
    assert_eq!(gaps(&["--to-offset", "50"]), [0]);
    assert_eq!(gaps(&["--from-offset", "110", "--to-offset", "226"]), [0; 0]);
    assert_eq!(gaps(&["--from-offset", "250", "--to-offset", "260"]), [227]);
    assert_eq!(gaps(&["--from-offset", "330"]), [0; 0]);
    assert_eq!(gaps(&["--tail", "20"]).last().unwrap(), 227);
}

#[test]
fn a_lookup_by_time_notices_the_gap_before_its_answer() {
    let large = |at| Write { value_size: 50_000, ..Write::new(at..at + 1, Role::Plain) };
    let mut folder = Folder::new([0..8, 16..24].map(|it| it.map(large).collect::<Vec<_>>()));
    folder.put("../cleaner-offset-checkpoint", "");
    let (scratch, time) = (Scratch::new(), (FIRST_TIME + 10_000).to_string());
    let folder = folder.save(&scratch, "broker");
    assert_eq!(run(&["offsets", &folder, "--time", &time, "--json"]).codes(), ["missing-offsets"]);
    for isolation in ["read_uncommitted", "read_committed"] {
        let ran = run(&["batches", &folder, "--since", &time, "--isolation", isolation, "--json"]);
        assert_eq!(brief(&ran.findings()), json!([["error", "missing-offsets", 8, 15]]));
    }
}

#[test]
fn a_folder_that_the_checkpoints_list_is_missed() {
    let scratch = Scratch::new();
    let broker = scratch.copy_of(BROKER, "broker");
    fs::remove_dir_all(format!("{broker}/events-1")).unwrap();
    let ran = run(&["verify", &broker, "--json"]);
    assert_eq!(column(&ran.lines(), "file"), ["events-1"]);
    let of_topic = |topic| run(&["records", &broker, "--topic", topic, "--json"]).findings();
    assert_eq!((of_topic("events"), of_topic("audit")), (ran.lines(), vec![]));
    // Without it, the folders may be a choice from a log directory.
    fs::remove_file(format!("{broker}/meta.properties")).unwrap();
    assert_eq!(of_topic("events"), [] as [Value; 0]);
}

#[test]
fn a_hole_in_krafts_log_is_an_error_and_is_never_salvaged() {
    let scratch = Scratch::new();
    let folder = format!("{}/__cluster_metadata-0", scratch.copy_of(BROKER, "broker"));
    let segment = segment_file(&folder, 0, "log");
    let hole = &batches(&segment)[5];
    let [start, size] = ["position", "size"].map(|it| hole[it].as_u64().unwrap() as usize);
    edit(&segment, |bytes| bytes[start + size - 1] ^= 1);
    for input in [&folder, &scratch.file("copy.log", fs::read(&segment).unwrap())] {
        let ran = run(&["salvage", input, "-o", &scratch.path("out"), "--json"]);
        assert_eq!((ran.status, &ran.json()["refused"]), (1, &json!(true)));
    }
    assert_eq!(scratch.names(), ["broker", "copy.log"]);
    edit(&segment, |bytes| drop(bytes.drain(start..start + size)));
    let lacks = json!(["error", "missing-offsets", hole["base_offset"], hole["last_offset"]]);
    assert_eq!(brief(&run(&["verify", &folder, "--json"]).lines())[0], lacks);
}

/// Changes the bytes of the batches of `events-0`'s first segment that start at 8, 18 and 36.
fn harm_three_batches(partition: &str, harm: impl Fn(&mut Vec<u8>, std::ops::Range<usize>)) {
    let is_chosen = |it: &&Value| [8, 18, 36].iter().any(|first| it["base_offset"] == *first);
    for batch in batches(partition).iter().filter(is_chosen).rev() {
        let [start, size] = ["position", "size"].map(|it| batch[it].as_u64().unwrap() as usize);
        edit(&segment_file(partition, 0, "log"), |bytes| harm(bytes, start..start + size));
    }
}

#[test]
fn gaps_alone_do_not_prove_compaction() {
    let found = told("events-0", |_, it| harm_three_batches(it, |all, own| drop(all.drain(own))));
    assert_eq!(found, json!([["warning", "missing-offsets", 8, 10]]));
}

#[test]
fn the_holes_of_a_salvage_excuse_no_later_loss() {
    let found = told("events-0", |broker, it| {
        harm_three_batches(it, |all, own| all[own.end - 2] ^= 1);
        let output = format!("{broker}-salvaged");
        run(&["salvage", it, "-o", &output]);
        fs::remove_dir_all(it).and_then(|()| fs::rename(&output, it)).unwrap();
        remove_segment(it, 227);
    });
    assert_eq!(found[3], json!(["error", "missing-offsets", 227, 329]));
}

#[test]
fn the_recovery_point_shows_a_lost_end() {
    let found = told("events-0", |broker, it| {
        [227, 330].into_iter().for_each(|base| remove_segment(it, base));
        fs::remove_file(format!("{broker}/replication-offset-checkpoint")).unwrap();
    });
    assert_eq!(found, json!([["warning", "missing-offsets", 227, null]]));
}

#[test]
fn a_segment_that_has_no_place_in_the_log_is_left_out() {
    for (from, base, name) in [("events-1", 106, 106), ("events-0", 107, 99_999)] {
        let found = told("events-0", |broker, it| {
            let stray = segment_file(&format!("{broker}/{from}"), base, "log");
            fs::copy(stray, segment_file(it, name, "log")).unwrap();
            let records = |folder: &str| run(&["records", folder, "--json"]).lines();
            assert_eq!(records(it), records(&data(&format!("{BROKER}/events-0"))));
            let report = run(&["salvage", it, "-o", &format!("{broker}-out"), "--json"]).json();
            assert_eq!((&report["kept"], &report["lost"]), (&json!([[0, 341]]), &json!([])));
        });
        assert_eq!(found, json!([["error", "bad-file-name", null, null]]));
    }
}

#[test]
fn questions_about_each_partition_name_those_that_are_gone() {
    let scratch = Scratch::new();
    let broker = scratch.copy_of(BROKER, "broker");
    fs::remove_dir_all(format!("{broker}/payments-0")).unwrap();
    for command in [&["transactions"][..], &["epochs"], &["offsets", "--time=latest"], &["groups"]]
    {
        let ran = run(&[command, &[&broker, "--json"]].concat());
        assert_eq!(
            (ran.stdout + &ran.stderr).matches("missing-partition").count(),
            1,
            "{command:?}"
        );
    }
}

#[test]
fn verify_warns_of_a_segment_that_was_compressed_in_place() {
    let scratch = Scratch::new();
    let folder = scratch.copy_of(&format!("{BROKER}/events-0"), "events-0");
    let segment = segment_file(&folder, 107, "log");
    Ran::of(std::process::Command::new("gzip").arg(segment), b"").ok();
    assert_eq!(column(&run(&["verify", &folder, "--json"]).lines(), "code"), ["missing-file"]);
}
