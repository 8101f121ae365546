//! The keys and values of Kafka's own topics.

use serde_json::{Value, json};

use crate::support::*;

const PASSWORD: &str = "correct-horse";

fn broker(relative: &str) -> String {
    data(&format!("logdir/broker-1/{relative}"))
}

fn records(args: &[&str]) -> Vec<Value> {
    run(&[&["records", "--json"], args].concat()).ok().lines()
}

/// The lines of Kafka's own tool about each record with a value.
fn dumped(name: &str) -> Vec<String> {
    let text = std::fs::read_to_string(data(&format!("logdir/expected/dump-log/{name}"))).unwrap();
    text.lines().filter(|line| line.contains(" payload: ")).map(Into::into).collect()
}

/// A segment in a partition of `topic`.
fn segment(
    scratch: &Scratch,
    topic: &str,
    pairs: &[(Option<&[u8]>, &[u8])],
    codec: &str,
) -> String {
    let line = |(offset, (key, value)): (usize, &(Option<&[u8]>, &[u8]))| {
        let key_format = key.map(|_| "base64");
        let (key, value) = (key.map(base64), base64(value));
        format!(
            "{}\n",
            json!({"offset": offset, "timestamp": 1, "key": key, "value": value, "key_format": key_format, "value_format": "base64"})
        )
    };
    let lines = scratch.file("lines.jsonl", pairs.iter().enumerate().map(line).collect::<String>());
    let path = scratch.file(&format!("{topic}-0/00000000000000000000.log"), "");
    assert_eq!(run(&["build", &lines, "--compression", codec, "--force", "-o", &path]).status, 0);
    path
}

fn config_record(version: u8, name: &str, value: &str) -> Vec<u8> {
    let compact = |text: &str| [&[text.len() as u8 + 1], text.as_bytes()].concat();
    [vec![1, 4, version, 4], compact("1"), compact(name), compact(value), vec![0]].concat()
}

#[test]
fn metadata_is_what_kafkas_tool_prints() {
    let ours = records(&[&broker("__cluster_metadata-0/00000000000000000000.log")]);
    let theirs = dumped("__cluster_metadata-0/0.log.cluster-metadata-decoder.txt");
    assert!(theirs.len() > 50);
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.iter().zip(theirs) {
        let theirs: Value =
            serde_json::from_str(theirs.split_once(" payload: ").unwrap().1).unwrap();
        let (name, ours) = (theirs["type"].as_str().unwrap().replace('_', ""), &ours["value"]);
        assert!(ours["type"].as_str().unwrap().eq_ignore_ascii_case(&name), "{ours}");
        assert_eq!((&ours["version"], &ours["data"]), (&theirs["version"], &theirs["data"]));
    }
}

#[test]
fn transaction_states_are_what_kafkas_tool_prints() {
    let ours = records(&[&broker("__transaction_state-0")]);
    let theirs = dumped("__transaction_state-0/0.log.transaction-log-decoder.txt");
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.iter().zip(theirs) {
        let (id, value) = (&ours["key"]["data"]["transactionalId"], &ours["value"]["data"]);
        let start = format!(
            "transactionalId={} payload: producerId:{},producerEpoch:{},state={},",
            id.as_str().unwrap(),
            value["producerId"],
            value["producerEpoch"],
            value["transactionStatus"].as_str().unwrap()
        );
        assert!(theirs.contains(&start), "{start} in {theirs}");
    }
}

#[test]
fn a_classic_groups_assignment_is_opened() {
    let lines = (0..3).flat_map(|at| records(&[&broker(&format!("__consumer_offsets-{at}"))]));
    let member = lines.map(|it| it["value"]["data"]["members"][0].clone()).find(|it| !it.is_null());
    let member = member.unwrap();
    assert_eq!(
        member["assignment"]["assignedPartitions"][0]["topic"],
        member["subscription"]["topics"][0]
    );
    assert!(member["subscription"]["topics"][0].is_string());
}

#[test]
fn every_record_decodes_with_or_without_its_topics_name() {
    let scratch = Scratch::new();
    let mut count = 0;
    let has_layouts = |path: &&String| !path.contains("_schemas") && !path.contains("__remote_log");
    for path in files("", ".log").iter().filter(|it| it.contains("/__")).filter(has_layouts) {
        let named = records(&[path]);
        for line in &named {
            for format in [&line["key_format"], &line["value_format"]] {
                assert!(format.is_null() || format == "kafka", "{path}: {line}");
            }
        }
        let copy = records(&[&scratch.file("copy.log", std::fs::read(path).unwrap())]);
        assert_eq!(column(&copy, "value"), column(&named, "value"), "{path}");
        count += named.len();
    }
    assert!(count > 300);
}

#[test]
fn the_byte_map_goes_into_keys_and_values() {
    let fields = run(&["bytes", &broker("__consumer_offsets-0"), "--json"]).ok().lines();
    let first = &records(&[&broker("__consumer_offsets-0")])
        .into_iter()
        .find(|it| it["key"]["type"] == "OffsetCommit")
        .unwrap();
    let value = |end: &str| {
        &fields.iter().find(|it| it["path"].as_str().unwrap().ends_with(end)).unwrap()["value"]
    };
    assert_eq!(value("].key.topic"), &first["key"]["data"]["topic"]);
    assert_eq!(value("].value.offset"), &first["value"]["data"]["offset"]);
    assert!(fields.windows(2).all(|pair| pair[0]["end"] == pair[1]["start"]));
}

#[test]
fn an_unknown_version_stays_bytes_with_a_warning() {
    let (scratch, key) = (Scratch::new(), Some(&b"\0\x01\0\x01g\0\x01t\0\0\0\0"[..]));
    let path = segment(
        &scratch,
        "__consumer_offsets",
        &[(key, b"\0\x09new"), (key, b"\0\x09too")],
        "none",
    );
    let ran = run(&["records", &path, "--json"]);
    let (line, findings) = (&ran.lines()[0], ran.findings());
    assert_eq!(line["key"]["data"], json!({"group": "g", "topic": "t", "partition": 0}));
    assert_eq!(
        (&line["value"], &line["value_format"]),
        (&json!(base64(b"\0\x09new")), &json!("base64"))
    );
    assert_eq!((ran.status, column(&findings, "code")), (0, vec![json!("unknown-version")]));
    assert_eq!((&findings[0]["first_offset"], &findings[0]["last_offset"]), (&json!(0), &json!(1)));
}

#[test]
fn secrets_are_shown_only_when_asked_for() {
    let scram =
        [b"\x01\x0b\0\x04amy\x01\x0e", PASSWORD.as_bytes(), b"\x02k\x02k\0\0\x10\0\0"].concat();
    let values = [
        config_record(0, "retention.ms", "604800000"),
        config_record(0, "listener.name.x.ssl.key.password", PASSWORD),
        config_record(0, "some.plugin.login", PASSWORD),
        config_record(9, "ssl.key.password", PASSWORD),
        scram,
    ];
    let pairs = values.each_ref().map(|value| (None, &value[..]));
    let leaks = |text: &str| {
        let forms = [
            PASSWORD.into(),
            "63 6f 72 72".into(),
            base64(PASSWORD.as_bytes()),
            base64(&values[3]),
        ];
        forms.iter().any(|form| text.contains(form))
    };
    for codec in ["none", "lz4"] {
        let scratch = Scratch::new();
        let path = segment(&scratch, "__cluster_metadata", &pairs, codec);
        let copy = scratch.file("copy.log", std::fs::read(&path).unwrap());
        let export = ["export", "-o", "-", "--format", "jsonl"];
        for command in [
            &["records"][..],
            &["records", "--json"],
            &export,
            &["bytes", "--full"],
            &["bytes", "--json"],
        ] {
            let hidden = run(&[command, &[path.as_str()]].concat()).stdout;
            assert!(
                hidden.contains("604800000") && hidden.contains("[hidden") && !leaks(&hidden),
                "{hidden}"
            );
            assert!(leaks(&run(&[command, &[path.as_str(), "--show-secrets"]].concat()).stdout));
        }
        let lines = run(&["records", "--json", &copy]).lines();
        assert_eq!(lines[1]["value"]["data"]["value"], "[hidden]");
        assert_eq!(lines[3]["value"], "[hidden]");
    }
}
