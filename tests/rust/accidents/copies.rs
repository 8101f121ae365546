//! Copies beside the original, replicas, and tiered storage, as the command line shows them.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const EVENTS: &str = "logdir/broker-1/events-0";
const DIVERGED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/diverged-replicas");

/// The offsets, and the files that the findings name.
#[track_caller]
fn listed(args: &[&str]) -> (Vec<Value>, Vec<Value>) {
    let ran = run(&[&["records", "--json"], args].concat());
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    (column(&ran.lines(), "offset"), column(&ran.findings(), "file"))
}

fn offsets(range: std::ops::Range<i64>) -> Vec<Value> {
    range.map(Value::from).collect()
}

#[test]
fn a_copy_is_named_and_read_only_for_what_the_original_lacks() {
    for (copy, named, can_stand_in) in [
        ("00000000000000000107 (1).log", None, true),
        ("Copy of 00000000000000000107.log", None, true),
        ("00000000000000000107.old.log", None, true),
        ("old.log", None, true),
        ("backup/00000000000000000107.log", Some("backup"), true),
        ("._00000000000000000107.log", None, false),
        (".recordscope-x1.part/00000000000000000107.log", Some(".recordscope-x1.part"), false),
    ] {
        let scratch = Scratch::new();
        let folder = scratch.copy_of(EVENTS, "events-0");
        let (original, named) = (segment_file(&folder, 107, "log"), json!(named.unwrap_or(copy)));
        scratch.file(&format!("events-0/{copy}"), fs::read(&original).unwrap());
        assert_eq!(listed(&[&folder]), (offsets(0..342), vec![named.clone()]), "{copy}");
        let report = run(&["salvage", &folder, "-o", &scratch.path("out"), "--json"]).ok().json();
        assert_eq!((&report["kept"], &report["findings"][0]["file"]), (&json!([[0, 341]]), &named));
        assert_eq!(column(&run(&["verify", &folder, "--json"]).lines(), "file"), [named]);

        fs::remove_file(original).unwrap();
        assert_eq!(listed(&[&folder]).0.len(), if can_stand_in { 342 } else { 222 }, "{copy}");
    }
}

#[test]
fn a_copied_folder_adds_no_rows() {
    for copy in ["events-0 (1)", "events-0.bak", "backup/events-0", "backup", "events-0/copy-2"] {
        let scratch = Scratch::new();
        scratch.copy_of(EVENTS, "events-0");
        scratch.copy_of(EVENTS, copy);
        let (read, named) = listed(&[&scratch.path("")]);
        assert_eq!((read, named.len()), (offsets(0..342), 1), "{copy}");
    }
    let scratch = Scratch::new();
    for name in ["00000000000000000000 (1).log", "00000000000000000000 (2).log"] {
        scratch.file(name, batch(0..5));
    }
    assert_eq!(
        listed(&[&scratch.path("")]),
        (offsets(0..5), vec![json!("00000000000000000000 (2).log")])
    );
}

#[test]
fn replicas_that_agree_are_one_partition() {
    for (case, end) in [("healthy", 97), ("behind", 143)] {
        let (read, named) = listed(&[&data(&format!("replicas/{case}")), "--topic", "ledger"]);
        assert_eq!((read, named.len()), (offsets(0..end), 1), "{case}");
    }
}

#[test]
fn diverged_replicas_are_refused_by_whatever_would_have_to_choose() {
    let scratch = Scratch::new();
    for (command, name) in
        [("export", "out.parquet"), ("export", "out.csv"), ("records", "out.log")]
    {
        let ran = run(&[command, DIVERGED, "-o", &scratch.path(name)]);
        let told = ran.stdout + &ran.stderr;
        assert!(told.contains("broker-1/clicks-0") && told.contains("broker-2/clicks-0"), "{told}");
        assert_eq!((ran.status, scratch.names()), (1, vec![]), "{command}");
    }
    let ran = run(&["records", DIVERGED, "--json"]);
    assert_eq!((ran.status, column(&ran.lines(), "offset")), (1, offsets(0..49)));
    let report = run(&["inspect", DIVERGED, "--json"]).json();
    assert_eq!(column(report["partitions"].as_array().unwrap(), "log_end_offset"), [85, 49]);
    // Partition 3 is merely behind on one of them.
    let (read, _) = listed(&[&data("replicas/diverged"), "--topic", "clicks", "--partition", "3"]);
    assert_eq!(read, offsets(0..49));
}

#[test]
fn tiered_objects_are_one_partition_of_their_topic() {
    let (scratch, folder) = (Scratch::new(), "bucket/pay-ments-M_43KrpXTLeERvQkO_rvfQ/0");
    for (id, base) in [0, 38, 79, 119].into_iter().enumerate() {
        let bytes = fs::read(segment_file(&data("logdir/broker-1/payments-0"), base, "log"));
        scratch.file(&format!("{folder}/{base:020}-{id:022}.log"), bytes.unwrap());
        scratch.file(&format!("{folder}/{base:020}-{id:022}.rsm-manifest"), "{}");
    }
    let committed =
        |input: &str| run(&["records", input, "--isolation=read_committed", "--json"]).lines();
    let expected = column(&committed(&data("logdir/broker-1/payments-0")), "offset");
    for input in ["bucket", folder] {
        let records = committed(&scratch.path(input));
        assert_eq!(
            (column(&records, "offset"), &records[0]["topic"]),
            (expected.clone(), &json!("pay-ments"))
        );
    }
    assert_eq!(run(&["verify", &scratch.path("bucket"), "--json"]).ok().stdout, "");
    assert_eq!(listed(&[&data("tiered/remote")]), (offsets(0..15), vec![]));
    assert_eq!(listed(&[&data("tiered"), "--topic", "t"]).0, offsets(0..18));
}

#[test]
fn objects_that_differ_where_they_overlap_are_an_error() {
    let (scratch, settings) = (Scratch::new(), settings(2, Default::default()));
    let object = |base: i64| format!("t-0LXue6WFThy-qocf2VjIBQ/0/{base:020}-{base:022}.log");
    scratch.file(&object(0), [batch(0..5), batch(5..10)].concat());
    scratch.file(&object(5), [batch_with(settings, 5..10, b"other"), batch(10..15)].concat());
    let ran = run(&["records", &scratch.path(""), "--json"]);
    assert_eq!(
        (ran.status, column(&ran.findings(), "code")),
        (1, vec![json!("replicas-diverged")])
    );
}

#[test]
fn diff_says_when_it_has_compared_nothing() {
    let (scratch, events) = (Scratch::new(), data(EVENTS));
    let [first, third] = [0, 227].map(|base| segment_file(&events, base, "log"));
    for (leader, follower) in
        [(&first, &third), (&third, &first), (&events, &scratch.file("a.txt", "hi\n"))]
    {
        let ran = run(&["diff", leader, follower, "--json"]);
        let report = ran.json();
        assert_eq!((ran.status, &report["relation"]), (1, &json!("unrelated")));
        assert!(ran.codes().contains(&json!("nothing-compared")) && !ran.stdout.contains("agree"));
    }
    let unused = data("logdir/broker-1/unused-0");
    assert_eq!(run(&["diff", &unused, &unused, "--json"]).ok().json()["relation"], "same");
}

#[test]
fn diff_advises_moving_a_folder_only_between_known_replicas() {
    let advice = |ids: [Option<&str>; 2]| {
        let scratch = Scratch::new();
        let [a, b] = [0, 1].map(|side| {
            let write = Write { value_size: side, ..Write::new(0..4, Role::Plain) };
            let mut folder = Folder::new([[write]]);
            if let Some(id) = ids[side] {
                folder.put("partition.metadata", format!("version: 0\ntopic_id: {id}"));
            }
            folder.save(&scratch, &side.to_string())
        });
        run(&["diff", &a, &b, "--json"]).stdout.contains("move the other's folder")
    };
    let (id, mirrors) = (Some("0LXue6WFThy-qocf2VjIBQ"), Some("M_43KrpXTLeERvQkO_rvfQ"));
    assert_eq!([[id, id], [id, mirrors], [id, None]].map(advice), [true, false, false]);
}

#[test]
fn copies_under_made_up_names_are_known_by_their_topic_id() {
    let scratch = Scratch::new();
    scratch.copy_of(EVENTS, "dated/events-0");
    scratch.copy_of(EVENTS, "dated/events-0-20270101");
    let (read, named) = listed(&[&scratch.path("dated")]);
    assert_eq!((read, named), (offsets(0..342), vec![json!("events-0-20270101")]));

    for (pattern, code) in [
        ("clicks-0.b#", "replicas-diverged"),
        ("b#-clicks-0", "replicas-diverged"),
        ("broker-#", "copy-left-out"),
    ] {
        let scratch = Scratch::new();
        for broker in ["1", "2"] {
            let replica = format!("replicas/diverged/broker-{broker}/clicks-0");
            scratch.copy_of(&replica, &pattern.replace('#', broker));
        }
        let ran = run(&["records", &scratch.path(""), "--json"]);
        assert_eq!(column(&ran.findings(), "code"), [code], "{pattern}");
    }
}

#[test]
fn copies_that_differ_anywhere_give_no_export_and_no_salvage() {
    let other = |offsets| batch_with(settings(2, Default::default()), offsets, b"another value");
    let tiered = |base: i64| format!("orders-0LXue6WFThy-qocf2VjIBQ/0/{base:020}-{base:022}.log");
    let replica = |broker: u8, base: i64| format!("b{broker}/orders-0/{base:020}.log");
    for files in [
        vec![
            (tiered(0), [batch(0..5), other(5..9)].concat()),
            (tiered(5), [batch(5..9), batch(9..12)].concat()),
        ],
        vec![
            (replica(1, 0), other(0..5)),
            (replica(1, 9), batch(9..12)),
            (replica(2, 0), [batch(0..5), batch(5..9)].concat()),
        ],
    ] {
        let scratch = Scratch::new();
        files.iter().for_each(|(path, bytes)| drop(scratch.file(&format!("in/{path}"), bytes)));
        for (command, output) in [("export", "out.csv"), ("salvage", "out")] {
            let ran = run(&[command, &scratch.path("in"), "-o", &scratch.path(output)]);
            assert_eq!((ran.status, fs::exists(scratch.path(output)).unwrap()), (1, false));
        }
    }
}
