//! `diff` and `epochs`.

use serde_json::{Value, json};

use crate::support::*;

fn diff(leader: &str, follower: &str) -> (Value, Ran) {
    let ran = run(&["diff", leader, follower, "--json"]);
    (ran.json(), ran)
}

fn verdict(report: &Value) -> Value {
    json!([report["relation"], report["first_difference"], report["truncate_to"]])
}

/// What Kafka's client read from a replica's segments.
fn records(case: &str, replica: &str) -> Vec<Value> {
    let segments = files(&format!("replicas/{case}/expected/batches/{replica}"), ".jsonl");
    segments.iter().flat_map(|file| records_of(&read_lines(file))).collect()
}

#[test]
fn followers_truncate_as_they_really_did() {
    for case in ["behind", "diverged", "diverged-twice"] {
        for line in read_lines(&data(&format!("replicas/{case}/expected/truncation.jsonl"))) {
            let name = format!("{}-{}", line["topic"].as_str().unwrap(), line["partition"]);
            let replicas =
                ["leader", "follower"].map(|role| format!("broker-{}/{name}", line[role]));
            let [leader, follower] =
                replicas.each_ref().map(|it| data(&format!("replicas/{case}/{it}")));
            let (report, ran) = diff(&leader, &follower);
            let [theirs, ours] = replicas.map(|replica| records(case, &replica));
            let first = theirs.iter().zip(&ours).find(|(a, b)| a != b).map(|(it, _)| &it["offset"]);
            let relation = if first.is_some() { "diverged" } else { "behind" };
            assert_eq!(verdict(&report), json!([relation, first, line["truncated_to"]]), "{line}");
            assert_eq!(
                json!(column(report["rounds"].as_array().unwrap(), "truncate_to")),
                line["steps"]
            );
            let end = line["truncated_to"].as_i64().unwrap_or(i64::MAX);
            let lost = ours.iter().filter(|record| record["offset"].as_i64() >= Some(end));
            assert_eq!(report["lost"]["records"], lost.count());
            assert_eq!(ran.status, i32::from(first.is_some()));
        }
    }
}

#[test]
fn replicas_in_step_are_the_same_in_every_partition() {
    for (case, count) in [("healthy", 1), ("diverged-rejoined", 4), ("diverged-twice-rejoined", 2)]
    {
        let [one, two] = [1, 2].map(|broker| data(&format!("replicas/{case}/broker-{broker}")));
        let reports = run(&["diff", &two, &one, "--json"]).ok().lines();
        assert!(reports.len() >= count);
        for report in reports {
            assert_eq!(
                (verdict(&report), &report["findings"]),
                (json!(["same", null, null]), &json!([]))
            );
        }
    }
}

#[test]
fn a_follower_that_is_ahead_goes_back_to_the_leaders_end() {
    let [long, short] =
        [1, 3].map(|broker| data(&format!("replicas/behind/broker-{broker}/ledger-0")));
    let (report, ran) = diff(&short, &long);
    assert_eq!(verdict(&report), json!(["ahead", null, report["leader"]["log_end_offset"]]));
    assert_eq!((ran.status, ran.codes()), (0, vec![json!("follower-truncates")]));
}

fn written(offsets: std::ops::Range<i64>, epoch: i32, value_size: usize) -> Write {
    Write { epoch, value_size, ..Write::new(offsets, Role::Plain) }
}

fn replica(segments: &[&[Write]], epochs: &str) -> Folder {
    let mut folder = Folder::new(segments);
    folder.put("leader-epoch-checkpoint", format!("0\n{}\n{epochs}\n", epochs.lines().count()));
    folder
}

fn compare(leader: &Folder, follower: &Folder) -> (Value, Ran) {
    let scratch = Scratch::new();
    diff(&leader.save(&scratch, "leader"), &follower.save(&scratch, "follower"))
}

#[test]
fn rolling_batching_and_compaction_make_no_difference() {
    let whole = replica(&[&[written(0..4, 0, 1), written(4..10, 0, 1)]], "0 0");
    let mut compacted =
        replica(&[&[written(1..2, 0, 1)], &[written(5..7, 0, 1), written(7..10, 0, 1)]], "0 1");
    compacted.checkpoint("cleaner", 5);
    for (report, ran) in [compare(&whole, &compacted), compare(&compacted, &whole)] {
        assert_eq!((verdict(&report), ran.status), (json!(["same", null, null]), 0));
        assert_eq!(ran.codes(), ["missing-offsets"]);
    }
}

#[test]
fn compaction_does_not_hide_a_divergence() {
    let leader = replica(&[&[written(0..4, 0, 1), written(8..10, 2, 1)]], "0 0\n2 4");
    let follower = replica(&[&[written(0..4, 0, 1), written(4..6, 0, 2)]], "0 0");
    assert_eq!(verdict(&compare(&leader, &follower).0), json!(["diverged", 4, 4]));
}

#[test]
fn a_difference_within_one_epoch_is_never_repaired() {
    let [leader, follower] =
        [1, 2].map(|size| replica(&[&[written(0..4, 0, 1), written(4..6, 0, size)]], "0 0"));
    let (report, ran) = compare(&leader, &follower);
    assert_eq!((verdict(&report), ran.status), (json!(["diverged", 4, null]), 1));
    assert!(report["findings"][0]["kafka"].as_str().unwrap().contains("it stays"));
}

#[test]
fn the_high_watermark_alone_loses_too_much_or_too_little() {
    let leader = replica(&[&[written(0..6, 0, 1), written(6..12, 1, 1)]], "0 0\n1 6");
    let mut follower = replica(&[&[written(0..6, 0, 1), written(6..9, 0, 2)]], "0 0");
    let mut counts = |high_watermark| {
        follower.checkpoint("replication", high_watermark);
        let old = compare(&leader, &follower).0["by_high_watermark"].clone();
        ["lost", "lost_though_shared", "left_different"].map(|field| old[field]["records"].clone())
    };
    assert_eq!(counts(4), [5, 2, 0]);
    assert_eq!(counts(8), [1, 0, 2]);
}

#[test]
fn the_epoch_checkpoint_is_checked_against_the_batches() {
    let writes = [written(0..4, 0, 1), written(4..6, 3, 1), written(6..9, 5, 1)];
    let list = |folder: &Folder| {
        let ran = run(&["epochs", &folder.save(&Scratch::new(), "broker"), "--json"]);
        let epochs = ran
            .lines()
            .into_iter()
            .map(|it| json!([it["epoch"], it["start_offset"], it["end_offset"]]));
        (json!(epochs.collect::<Vec<_>>()), column(&ran.findings(), "code"), ran.status)
    };
    let all = json!([[0, 0, 4], [3, 4, 6], [5, 6, 9]]);
    let one = |code: &str| vec![json!(code)];
    assert_eq!(list(&replica(&[&writes], "0 0\n3 4\n5 6")), (all.clone(), vec![], 0));
    assert_eq!(list(&replica(&[&writes], "0 0\n3 4")), (all.clone(), one("epoch-mismatch"), 1));
    assert_eq!(
        list(&replica(&[&writes], "0 0\n3 4\n5 6\n7 20")),
        (all.clone(), one("epoch-mismatch"), 0)
    );
    assert_eq!(list(&replica(&[&writes], "0 0\nthree")), (all.clone(), one("bad-file"), 1));
    assert_eq!(list(&Folder::new([&writes])), (all, one("assumption"), 0));
    let wrong = json!([[0, 0, 5], [3, 5, 6], [5, 6, 9]]);
    assert_eq!(list(&replica(&[&writes], "0 0\n3 5\n5 6")), (wrong, one("epoch-mismatch"), 1));
}

#[test]
fn partitions_that_only_one_directory_holds_are_named() {
    let scratch = Scratch::new();
    let follower = scratch.copy_of("logdir/broker-1", "follower");
    std::fs::remove_dir_all(format!("{follower}/events-1")).unwrap();
    let finding = &run(&["diff", &data("logdir/broker-1"), &follower, "--json"]).findings()[0];
    assert_eq!(finding["code"], "missing-partition");
    assert!(finding["message"].as_str().unwrap().ends_with("leader's input has events-1."));
}
