//! `salvage`: what it keeps, and that a broker would have written the same files.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use recordscope_core::ops::salvage::{Salvage, SalvageOptions};
use recordscope_core::task::Task;
use recordscope_native::Opener;
use serde_json::{Value, json};

use crate::support::*;

fn salvage(input: &str, output: &str) -> Ran {
    // The brokers of the data had this interval.
    run(&["salvage", input, "-o", output, "--json", "--index-interval", "512"])
}

fn offsets(ranges: &Value) -> BTreeSet<i64> {
    let bounds = |range: &Value| range[0].as_i64().unwrap()..=range[1].as_i64().unwrap();
    ranges.as_array().unwrap().iter().flat_map(bounds).collect()
}

fn entries(file: &str) -> Value {
    run(&["inspect", file, "--json"]).ok().json()["entries"].take()
}

#[test]
fn keeps_every_intact_batch_and_lists_the_others() {
    for case in read_lines(&data("damaged/cases.jsonl")) {
        let (scratch, file) = (Scratch::new(), data(case["file"].as_str().unwrap()));
        let output = scratch.path("out.log");
        let report = salvage(&file, &output).json();
        let (kept, lost) = (offsets(&report["kept"]), offsets(&report["lost"]));
        let original = batches(&data(case["from"].as_str().unwrap()));
        let ranges = original.iter().map(|it| json!([it["base_offset"], it["last_offset"]]));
        let missing = &offsets(&ranges.collect()) - &kept;

        // Damage under a right checksum can pass unnoticed, as it does in Kafka.
        let is_unseen = case["java"]["exception"].is_null() && missing.is_empty();
        assert!(kept == offsets(&case["intact_offsets"]) || is_unseen, "{file}: {report}");
        let is_partly_known = report["may_have_lost_more"] == true && lost.is_subset(&missing);
        assert!(lost.is_superset(&missing) || is_partly_known, "{file}: {report}");
        assert!(lost.is_disjoint(&kept), "{file}: {report}");
        assert_eq!(run(&["verify", &output]).status, 0, "{file}");
    }
}

#[test]
fn a_healthy_partition_comes_out_as_the_broker_wrote_it() {
    let folder = |file: String| Path::new(&file).parent().unwrap().to_str().unwrap().to_owned();
    for partition in files("logdir/broker-1", "/partition.metadata").into_iter().map(folder) {
        let (scratch, name) = (Scratch::new(), partition.rsplit('/').next().unwrap());
        let output = scratch.path(name);
        let report = salvage(&partition, &output).ok().json();
        assert_eq!((&report["lost"], &report["recovery"]), (&json!([]), &Value::Null));
        // Away from the cleaner's checkpoint, a gap between two segments is in doubt.
        let findings = run(&["verify", &output, "--json"]).ok().lines();
        let is_compacted = ["balances-0", "device-state-0"].contains(&name);
        assert!(
            findings.iter().all(|it| is_compacted && it["code"] == "missing-offsets"),
            "{name}"
        );
        for file in report["files"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()) {
            let (old, new) = (format!("{partition}/{file}"), format!("{output}/{file}"));
            // A restart or a compaction shifts the entries of the other indexes.
            if !file.ends_with(".index")
                && !file.ends_with(".timeindex")
                && name != "balances-0"
                && Path::new(&old).exists()
            {
                assert_eq!(fs::read(&old).unwrap(), fs::read(&new).unwrap(), "{name}/{file}");
            }
        }
    }
}

#[test]
fn missing_files_are_rebuilt_as_the_broker_had_them() {
    let (scratch, source) = (Scratch::new(), "logdir/broker-1/payments-0");
    let (bare, output) = (scratch.path("bare/payments-0"), scratch.path("payments-0"));
    for log in files(source, ".log") {
        scratch.file(
            &format!("bare/payments-0/{}", log.rsplit('/').next().unwrap()),
            fs::read(&log).unwrap(),
        );
    }
    salvage(&bare, &output).ok();
    let rebuilt = [
        (0, "index"),
        (0, "timeindex"),
        (79, "index"),
        (79, "timeindex"),
        (0, "txnindex"),
        (38, "txnindex"),
        (79, "txnindex"),
        (119, "txnindex"),
    ];
    for (base, ending) in rebuilt {
        let [old, new] =
            [&data(source), &output].map(|it| fs::read(segment_file(it, base, ending)).unwrap());
        assert_eq!(old, new, "{base}.{ending}");
    }
    let [old, new] =
        [&data(source), &output].map(|it| entries(&format!("{it}/leader-epoch-checkpoint")));
    assert_eq!(old, new);
    assert_eq!(entries(&segment_file(&output, 0, "snapshot")), json!([]));
}

#[test]
fn says_what_recovery_would_cut() {
    let scratch = Scratch::new();
    let (input, output) =
        (scratch.copy_of("logdir/broker-1/events-0", "in/events-0"), scratch.path("out/events-0"));
    let harmed = &batches(&segment_file(&input, 107, "log"))[1];
    let (position, last) =
        (harmed["position"].as_u64().unwrap(), harmed["last_offset"].as_i64().unwrap());
    let end = batches(&input).last().unwrap()["last_offset"].as_i64().unwrap();
    edit(&segment_file(&input, 107, "log"), |bytes| bytes[position as usize + 65] ^= 1);

    let ran = salvage(&input, &output);
    let report = ran.json();
    assert_eq!((ran.status, &report["lost"]), (1, &json!([[harmed["base_offset"], last]])));
    let recovery = &report["recovery"];
    assert_eq!(
        (&recovery["position"], &recovery["offsets"]),
        (&json!(position), &json!([last + 1, end]))
    );
    assert_eq!(recovery["records"], end - last);
    run(&["verify", &output]).ok();
    assert!(!Path::new(&segment_file(&output, 227, "snapshot")).exists());

    let under_checksum = salvage(&data("damaged/v2-none.count-high.log"), &scratch.path("one.log"));
    assert_eq!(under_checksum.json()["recovery"], Value::Null);
}

#[test]
fn a_wrong_offset_at_a_segments_end_costs_only_its_batch() {
    for wrong in [69..74, 7..12] {
        let scratch = Scratch::new();
        scratch.file(&segment_file("t-0", 0, "log"), [batch(0..5), batch(wrong)].concat());
        scratch.file(
            &segment_file("t-0", 10, "log"),
            [batch(10..15), batch(10..15), batch(15..20)].concat(),
        );
        let report = salvage(&scratch.path("t-0"), &scratch.path("out")).json();
        assert_eq!(
            (&report["kept"], &report["lost"]),
            (&json!([[0, 4], [10, 19]]), &json!([[5, 9]]))
        );
    }
}

/// The report on a partition after `harm`, which gets the path of the segment at `base`.
fn report_after(partition: &str, base: i64, harm: impl FnOnce(&str)) -> Value {
    let scratch = Scratch::new();
    let input = format!("{}/{partition}", scratch.copy_of("logdir/broker-1", "broker"));
    harm(&segment_file(&input, base, "log"));
    salvage(&input, &scratch.path("out")).json()
}

#[test]
fn a_missing_segment_is_lost_unless_compaction_explains_it() {
    let remove = |file: &str| fs::remove_file(file).unwrap();
    assert_eq!(report_after("events-0", 107, remove)["lost"], json!([[107, 226]]));
    let report = report_after("events-0", 330, remove);
    assert_eq!(report["lost"], json!([[330, 341]]));
    assert_eq!(report["findings"][0]["code"], "missing-offsets");
    assert_eq!(report_after("balances-0", 72, remove)["lost"], json!([]));
    let report = report_after("payments-0", 119, |file| edit(file, Vec::clear));
    assert_eq!(report["lost"], json!([[119, 128]]));
}

#[test]
fn a_damaged_header_does_not_decide_what_is_lost() {
    let last = batches(&segment_file(&data("logdir/broker-1/events-0"), 330, "log")).pop().unwrap();
    let (at, lost) = (last["position"].as_u64().unwrap() as usize, json!([[338, 341]]));
    let after = |base, harm: &dyn Fn(&mut Vec<u8>)| {
        report_after("events-0", base, |file| edit(file, harm))["lost"].take()
    };
    // The last offset's distance from the first is at bytes 23 to 26.
    assert_eq!(after(0, &|bytes| bytes[26] = 0), json!([[0, 1]]));
    assert_eq!(after(330, &|bytes| bytes[at + 23] ^= 2), lost);
    assert_eq!(after(330, &|bytes| bytes[at + 4] ^= 2), lost);
    assert_eq!(after(330, &|bytes| bytes[at..].fill(0)), lost);
}

#[test]
fn files_that_can_be_rebuilt_may_vanish_meanwhile() {
    let scratch = Scratch::new();
    let input = scratch.copy_of("logdir/broker-1/payments-0", "payments-0");
    let log = Opener::default().open_log(Path::new(&input)).unwrap();
    fs::remove_file(segment_file(&input, 38, "snapshot")).unwrap();
    fs::remove_file(format!("{input}/leader-epoch-checkpoint")).unwrap();
    let salvage = Salvage::new(&log, SalvageOptions::default());
    let report = salvage.finish().unwrap();
    assert_eq!(report.kept, [[0, 128]]);
    assert!(report.files.contains(&"leader-epoch-checkpoint".into()));
}

#[test]
fn a_segment_with_a_brokers_name_gets_indexes() {
    let (scratch, input) = (Scratch::new(), data("damaged/v2-none.flip-crc.log"));
    salvage(&input, &scratch.path("00000000000000000621.log"));
    assert_eq!(
        scratch.names(),
        ["index", "log", "timeindex"].map(|it| format!("00000000000000000621.{it}"))
    );
}

#[test]
fn nothing_is_written_in_the_input_or_over_other_files() {
    let scratch = Scratch::new();
    let broker = scratch.copy_of("replicas/healthy/broker-1", "broker");
    let partition = format!("{broker}/ledger-0");
    let (taken, torn) = (
        scratch.file("taken/notes", "mine"),
        scratch.file("torn.log", [&batch(0..3)[..70], &[7; 200]].concat()),
    );
    for output in [
        &partition,
        &format!("{partition}/a/b"),
        &format!("{broker}/ledger-9"),
        &scratch.path("taken"),
    ] {
        assert_eq!(salvage(&partition, output).status, 2, "{output}");
    }
    assert_eq!(salvage(&segment_file(&partition, 0, "log"), &taken).status, 2);
    let cut = scratch.file("cut.log", &batch(0..3)[..70]);
    for input in [&data("logdir/broker-1"), &torn, &cut] {
        let ran = salvage(input, &scratch.path("new/out"));
        assert_eq!((ran.status, &ran.json()["refused"]), (1, &json!(true)));
    }
    assert_eq!(scratch.names(), ["broker", "cut.log", "taken", "torn.log"]);
    assert_eq!(fs::read(taken).unwrap(), b"mine");
    run(&["verify", &broker]).ok();
}
