//! `groups` against the answers of real brokers.

use std::fs;

use recordscope_core::record::{BatchSettings, Builder};
use serde_json::{Value, json};

use crate::support::*;

const BROKERS: [&str; 2] = ["logdir", "kafka4"];
const FIRST_SEGMENT: &str = "00000000000000000000.log";

fn directory(broker: &str) -> String {
    data(&format!("{broker}/broker-1"))
}

fn answers(broker: &str, name: &str) -> Vec<Value> {
    read_lines(&data(&format!("{broker}/expected/{name}.jsonl")))
}

#[track_caller]
fn groups(args: &[&str]) -> Ran {
    let ran = run(&[&["groups", "--json"], args].concat());
    assert_eq!(ran.status, 0, "{ran:?}");
    ran
}

fn pick(line: &Value, fields: &[&str]) -> Value {
    fields.iter().map(|&field| line[field].clone()).collect()
}

fn table(lines: &[Value], fields: &[&str]) -> Value {
    lines.iter().map(|line| pick(line, fields)).collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// Copies the files of a broker whose paths `is_wanted` into the folder `name`.
fn copy(scratch: &Scratch, name: &str, broker: &str, is_wanted: impl Fn(&str) -> bool) -> String {
    let root = directory(broker);
    for path in files(&format!("{broker}/broker-1"), "") {
        let relative = &path[root.len() + 1..];
        if is_wanted(relative) {
            scratch.file(&format!("{name}/{relative}"), fs::read(&path).unwrap());
        }
    }
    scratch.path(name)
}

#[test]
fn commits_lag_owners_and_states_are_the_brokers() {
    for broker in BROKERS {
        let mut expected = Vec::new();
        for group in answers(broker, "groups") {
            for commit in items(&group["offsets"]).iter().filter(|it| !it["offset"].is_null()) {
                let place = pick(commit, &["topic", "partition"]);
                let mut members = items(&group["members"]).iter();
                let owner = members.find(|it| items(&it["assignment"]).contains(&place));
                let mut line = commit.clone();
                line["owner"] = owner.map(|it| it["member_id"].clone()).into();
                (line["group"], line["state"]) = (group["group"].clone(), group["state"].clone());
                if line["leader_epoch"] == -1 {
                    line["leader_epoch"] = Value::Null;
                }
                expected.push(line);
            }
        }
        let mut lines = groups(&[&directory(broker)]).lines();
        lines.retain(|line| !line["offset"].is_null());
        assert_eq!(lines.len(), expected.len(), "{broker}");
        for (line, expected) in lines.iter().zip(&expected) {
            for (field, value) in expected.as_object().unwrap() {
                assert_eq!(&line[field], value, "{field} of {line}");
            }
        }
    }
}

#[test]
fn the_lines_are_those_of_kafkas_tool_with_or_without_a_commit() {
    let printed = fs::read_to_string(data("kafka4/expected/consumer-groups-describe.txt")).unwrap();
    let rows = printed.lines().map(|line| line.split_whitespace().take(7).collect::<Vec<_>>());
    let mut expected: Vec<_> = rows.filter(|row| !row.is_empty() && row[0] != "GROUP").collect();
    expected.sort();
    let mut lines = groups(&[&directory("kafka4")]).lines();
    lines.retain(|line| !line["group"].as_str().unwrap().starts_with('s'));
    let fields = ["group", "topic", "partition", "offset", "log_end_offset", "lag", "owner"];
    let cell = |value: &Value| value.to_string().replace('"', "").replace("null", "-");
    let rows: Vec<_> = lines.iter().map(|line| fields.map(|field| cell(&line[field]))).collect();
    assert_eq!(json!(rows), json!(expected));
}

#[test]
fn members_are_the_brokers() {
    let fields = ["member_id", "group_instance_id", "client_id", "host", "assignment"];
    for broker in BROKERS {
        let mut found = groups(&[&directory(broker), "--members"]).lines();
        let mut expected = answers(broker, "groups");
        expected.retain(|group| group["listed"] == true);
        // Whether such a group exists depends on the broker's version.
        for list in [&mut found, &mut expected] {
            list.retain(|group| group["group"] != "txn-only-aborted");
        }
        assert_eq!(table(&found, &["group", "state"]), table(&expected, &["group", "state"]));
        for (group, expected) in found.iter().zip(&expected) {
            let mut members = items(&expected["members"]).to_vec();
            members.sort_by_key(|member| member["member_id"].as_str().unwrap().to_owned());
            assert_eq!(table(items(&group["members"]), &fields), table(&members, &fields));
            assert_eq!(group["protocol"], expected["type"].as_str().unwrap_or("classic"));
            if !expected["epoch"].is_null() {
                assert_eq!(group["generation"], expected["epoch"], "{group}");
            }
        }
    }
}

#[test]
fn members_have_their_timeouts_and_what_they_hold_up() {
    let members = |group, fields: &[&str]| {
        let found = groups(&[&directory("kafka4"), "--members", "--group", group]).ok().json();
        let mut members = items(&found["members"]).to_vec();
        members.sort_by_key(|member| member["client_id"].to_string());
        table(&members, fields)
    };
    let timeouts = ["client_id", "session_timeout_ms", "rebalance_timeout_ms"];
    assert_eq!(members("downgraded", &timeouts), json!([["stays", 60_000, 600_000]]));
    assert_eq!(
        members("upgraded", &timeouts),
        json!([["classic-member", 60_000, 600_000], ["modern-member", null, 600_000]])
    );
    assert_eq!(
        members("modern-reconciling", &["client_id", "revoking"]),
        json!([["stuck", [["events", 2]]], ["waiting", []]])
    );
}

/// With a group at every offset, and then at a few, so that whole batches count too.
#[test]
fn the_lag_in_records_and_time_is_what_a_consumer_gets() {
    for (broker, every) in BROKERS.into_iter().flat_map(|broker| [(broker, 1), (broker, 23)]) {
        let scratch = Scratch::new();
        let mut expected = Vec::new();
        for read in answers(broker, "consumed") {
            let name = format!("{}-{}", read["topic"].as_str().unwrap(), read["partition"]);
            let end = read["high_watermark"].as_i64().unwrap();
            if read["isolation"] != "read_committed"
                || read["last_stable_offset"] != end
                || name.starts_with("__")
            {
                continue;
            }
            let offsets: Vec<_> = items(&read["offsets"]).iter().flat_map(Value::as_i64).collect();
            let mut records = Vec::new();
            if !offsets.is_empty() {
                let batches =
                    files(&format!("{broker}/expected/batches/{name}"), ".expected.jsonl");
                records.extend(batches.iter().flat_map(|path| records_of(&read_lines(path))));
            }
            let time = |offset: &i64| {
                let record = records.iter().find(|record| record["offset"] == *offset).unwrap();
                record["timestamp"].as_i64().unwrap()
            };
            let times: Vec<_> = offsets.iter().map(time).collect();
            for offset in (0..=end).step_by(every) {
                let group = format!("at{:05}", expected.len());
                scratch.file(&format!("{name}-{group}.offset"), format!("{offset}\n"));
                let left = &times[offsets.partition_point(|&read| read < offset)..];
                let behind = left.iter().max().map_or(0, |latest| latest - left[0]);
                expected.push(json!([group, name, left.len(), behind]));
            }
        }
        let mut lines = groups(&[&directory(broker), &scratch.path("")]).lines();
        lines.retain(|line| line["state"].is_null());
        assert!(lines.len() > 10 && lines.len() == expected.len());
        for (line, expected) in lines.iter().zip(&expected) {
            let name = format!("{}-{}", line["topic"].as_str().unwrap(), line["partition"]);
            assert_eq!(
                &json!([line["group"], name, line["lag_records"], line["lag_ms"]]),
                expected
            );
        }
    }
}

#[test]
fn open_transactions_count_as_lag_and_not_as_commits() {
    let directory = directory("kafka4");
    let lines = groups(&[&directory, "--group", "modern-left", "--group", "txn-pending"]).lines();
    // After offset 15, payments-0 has three open records, two committed ones and their marker.
    assert_eq!(
        table(&lines, &["topic", "offset", "lag", "lag_records", "pending_offset"]),
        json!([
            ["payments", 15, 6, 5, null],
            ["payments", 10, 0, 0, null],
            ["events", 7, 28, 28, 15]
        ])
    );
}

#[test]
fn a_missing_or_impossible_commit_says_where_each_reset_lands() {
    let directory = directory("kafka4");
    let fields = ["reason", "deleted_offsets", "earliest", "latest", "skipped_records", "none"];
    let resets = |ran: &Ran| table(&column(&ran.lines(), "reset"), &fields);
    let ran = groups(&[&directory, "--group", "out-of-range"]);
    assert_eq!(
        resets(&ran),
        json!([
            ["after-end", 0, 0, 48, 48, "OffsetOutOfRangeException"],
            ["before-start", 19, 22, 45, 23, "OffsetOutOfRangeException"]
        ])
    );
    assert_eq!(
        table(&ran.findings(), &["code", "first_offset", "last_offset"]),
        json!([["commit-out-of-range", 1_000_000, 1_000_000], ["commit-out-of-range", 3, 21]])
    );

    let missing = json!([["no-commit", 0, 22, 45, 23, "NoOffsetForPartitionException"]]);
    assert_eq!(resets(&groups(&[&directory, "--group", "modern-uncommitted"]).ok()), missing);
    let ran = groups(&[&directory, "--group", "billing", "--topic", "trimmed"]);
    assert_eq!(resets(&ran), missing);
    // "billing".hashCode() is -109829509.
    assert!(
        ran.findings()[0]["fix"].as_str().unwrap().contains("__consumer_offsets-9,"),
        "{ran:?}"
    );
}

#[test]
fn quick_leaves_out_only_the_counts() {
    let directory = directory("kafka4");
    let (quick, full) = (groups(&[&directory, "--quick"]).lines(), groups(&[&directory]).lines());
    assert!(quick.iter().all(|line| line["lag_records"].is_null() && line["lag_ms"].is_null()));
    let counts = ["lag_records", "lag_ms", "reset"];
    assert_eq!(without(quick, &counts), without(full, &counts));
}

#[test]
fn history_has_rewinds_transactions_and_rebalances() {
    let history = |group, fields: &[&str]| {
        table(&groups(&[&directory("kafka4"), "--history", "--group", group]).ok().lines(), fields)
    };
    let commit = ["offset", "previous_offset", "rewind", "transaction"];
    assert_eq!(
        history("rewound", &commit),
        json!([[10, null, false, null], [30, 10, false, null], [12, 30, true, null]])
    );
    for (group, last) in [
        ("txn-committed", json!([9, null, false, "committed"])),
        ("txn-aborted", json!([20, 6, false, "aborted"])),
        ("txn-overtaken", json!([35, 30, false, "overtaken"])),
        ("txn-pending", json!([15, 7, false, "open"])),
    ] {
        assert_eq!(items(&history(group, &commit)).last(), Some(&last), "{group}");
    }
    assert_eq!(
        history("deleted", &["event"]),
        json!([["commit"], ["offset-deleted"], ["group-deleted"]])
    );
    let gone = groups(&[&directory("kafka4"), "--group", "deleted"]).findings();
    assert!(gone[0]["fix"].as_str().unwrap().contains("--history"), "{gone:?}");
    // Compaction has removed the first generation of this one.
    assert_eq!(history("classic-left", &["generation"]), json!([[null], [2]]));
    for (broker, group) in
        [("logdir", "finished"), ("kafka4", "modern-left"), ("kafka4", "share-left")]
    {
        let events = groups(&[&directory(broker), "--history", "--group", group]).ok().lines();
        let events = table(&events, &["event", "members", "joined", "left"]);
        let rebalances: Vec<_> = items(&events).iter().filter(|it| it[0] == "rebalance").collect();
        let (first, last) = (rebalances[0], rebalances[rebalances.len() - 1]);
        assert_eq!((&first[1], &last[1], items(&first[2]).len()), (&json!(1), &json!(0), 1));
        assert_eq!(first[2], last[3], "{group}");
    }

    let rewinds = groups(&[&directory("kafka4"), "--rewinds"]).lines();
    assert_eq!(table(&rewinds, &["group", "offset"]), json!([["rewound", 12]]));
    let line = groups(&[&directory("kafka4"), "--group", "rewound"]).json();
    assert_eq!(pick(&line["last_rewind"], &["from", "to"]), json!([30, 12]));
}

#[test]
fn several_directories_give_the_answer_of_one() {
    let scratch = Scratch::new();
    let is_first = |path: &str| path.starts_with("__consumer_offsets-1") || path.starts_with("pay");
    let first = copy(&scratch, "a", "kafka4", |path| is_first(path) || !path.contains('/'));
    let second = copy(&scratch, "b", "kafka4", |path| !is_first(path));
    // A replica that is behind: each of its partitions has only a first segment.
    let behind = copy(&scratch, "c", "kafka4", |path| path.ends_with(FIRST_SEGMENT));
    let whole = groups(&[&directory("kafka4")]).lines();
    assert_eq!(groups(&[&behind, &first, &second]).lines(), whole);
    assert_eq!(groups(&[&second, &first, &behind]).lines(), whole);
    assert_eq!(groups(&[&scratch.path("")]).lines(), whole);
    assert_ne!(groups(&[&behind]).lines(), whole);
}

#[test]
fn a_partition_that_is_elsewhere_has_no_lag_and_is_named_by_the_metadata() {
    let scratch = Scratch::new();
    let fields = ["topic", "offset", "log_end_offset", "lag", "reset"];
    let lines = |name, ending| {
        let is_wanted = |path: &str| {
            path.starts_with("__consumer")
                || path.starts_with("__cluster") && path.ends_with(ending)
        };
        let directory = copy(&scratch, name, "kafka4", is_wanted);
        table(&groups(&[&directory, "--group", "modern-uncommitted"]).ok().lines(), &fields)
    };
    assert_eq!(lines("log", ".log"), json!([["trimmed", null, null, null, null]]));
    assert_eq!(lines("snapshot", ".checkpoint"), lines("log", ".log"));
    let topics = answers("kafka4", "topics");
    let id = &topics.iter().find(|topic| topic["topic"] == "trimmed").unwrap()["topic_id"];
    assert_eq!(&lines("neither", "nothing")[0][0], id);
}

#[test]
fn lag_rests_on_the_checkpoint_and_says_when_that_is_behind() {
    let scratch = Scratch::new();
    let directory = copy(&scratch, "a", "kafka4", |_| true);
    scratch.file("a/replication-offset-checkpoint", "0\n1\nevents 0 20\n");
    let ran = groups(&[&directory, "--group", "rewound", "--group", "txn-overtaken"]);
    assert_eq!(
        table(&ran.lines(), &["offset", "log_end_offset", "lag", "lag_records", "reset"]),
        json!([[12, 20, 8, 8, null], [30, 20, -10, 0, null]])
    );
    assert_eq!(column(&ran.findings(), "code"), ["stale-high-watermark"]);
}

#[test]
fn reads_the_offset_files_of_librdkafka() {
    let fields = ["group", "topic", "partition", "offset", "lag"];
    let (directory, local) = (directory("kafka4"), data("kafka4/librdkafka"));
    let ran = groups(&[&local, &directory, "--group", "audit", "--group", "local/reader-2"]).ok();
    assert_eq!(
        table(&ran.lines(), &fields),
        json!([["audit", "device-state", 0, 70, 5], ["local/reader-2", "events", 1, 7, 28]])
    );
    let alone = groups(&[&format!("{local}/device-state-0-audit.offset")]).ok().lines();
    assert_eq!(table(&alone, &fields), json!([["audit", "device-state", 0, 70, null]]));

    let scratch = Scratch::new();
    let file = scratch.file("a/orders.eu-2-0.offset", "");
    let lines = groups(&[&file, &self::directory("logdir"), "--group", ""]).ok().lines();
    assert_eq!(table(&lines, &fields), json!([["", "orders.eu-2", 0, null, null]]));
    assert_eq!(column(&groups(&[&file]).findings(), "code"), ["assumption"]);
    let ran = run(&["groups", "--json", &scratch.file("b/events-0.offset", "12 13\n")]);
    assert_eq!((ran.status, column(&ran.findings(), "code")), (1, vec!["bad-file".into()]));
}

/// A segment of commits to `t-0`, from the group, the value's version and the offset.
fn commits(commits: &[(&str, i16, i64)]) -> Vec<u8> {
    let (mut builder, mut bytes) = (Builder::default(), Vec::new());
    let mut batch = builder.begin(BatchSettings::new(2), &mut bytes).unwrap();
    for (at, &(group, version, offset)) in (0..).zip(commits) {
        let key = [&[0, 0, 0, group.len() as u8], group.as_bytes(), b"\0\x01t\0\0\0\0"].concat();
        let times = FIRST_TIME.to_be_bytes().repeat(if version == 1 { 2 } else { 1 });
        let value = [&version.to_be_bytes()[..], &offset.to_be_bytes(), b"\0\0", &times].concat();
        batch.append(at, FIRST_TIME, Some(&key), Some(&value), None).unwrap();
    }
    batch.finish().unwrap();
    bytes
}

#[test]
fn old_versions_count_and_unknown_ones_are_reported() {
    let segment = commits(&[("a", 0, 5), ("b", 1, 6), ("c", 2, 7), ("a", 99, 8), ("d", 2, -1)]);
    let scratch = Scratch::new();
    let named = scratch.file(&format!("__consumer_offsets-7/{FIRST_SEGMENT}"), &segment);
    for path in [named, scratch.file("copy.log", &segment)] {
        let ran = groups(&[&path]);
        assert_eq!(
            table(&ran.lines(), &["group", "offset"]),
            json!([["a", 5], ["b", 6], ["c", 7]])
        );
        assert_eq!(
            table(&ran.findings(), &["code", "first_offset"]),
            json!([["unknown-version", 3]])
        );
    }
}

#[test]
fn names_reach_the_terminal_as_text() {
    let scratch = Scratch::new();
    let path = scratch.file("copy.log", commits(&[("\x1b[2J", 0, 5), ("\x1b[2J", 0, 4)]));
    for view in ["--quick", "--members", "--history"] {
        let shown = run(&["groups", &path, view]).ok().stdout;
        assert!(shown.contains("[2J") && !shown.contains('\x1b'), "{shown}");
    }
}

#[test]
fn damage_is_reported_once_and_the_rest_is_answered() {
    let scratch = Scratch::new();
    let directory = copy(&scratch, "a", "kafka4", |_| true);
    for partition in ["__consumer_offsets-1", "payments-1"] {
        let path = format!("{directory}/{partition}/{FIRST_SEGMENT}");
        let mut bytes = fs::read(&path).unwrap();
        bytes[70] ^= 1;
        fs::write(path, bytes).unwrap();
    }
    let ran = run(&["groups", "--json", &directory, "--group", "behind"]);
    assert_eq!((ran.status, ran.lines().len()), (1, 3));
    assert_eq!(column(&ran.findings(), "code"), ["crc-mismatch", "crc-mismatch"]);
}

#[test]
fn a_topic_keeps_only_its_groups() {
    let directory = directory("kafka4");
    let readers = groups(&[&directory, "--topic", "jobs", "--members"]).ok().lines();
    assert_eq!(column(&readers, "group"), ["share-active", "share-left"]);
    let ran = groups(&[&directory, "--topic", "misspelt"]);
    assert_eq!(ran.stdout, "");
    assert_eq!(column(&ran.findings(), "code"), ["group-not-found"]);
}

#[test]
fn the_summary_says_when_groups_may_be_elsewhere() {
    let says_so = |path: &str| run(&["groups", path]).stdout.contains("may have more groups");
    assert!(says_so(&format!("{}/__consumer_offsets-1", directory("kafka4"))));
    assert!(!says_so(&directory("kafka4")));
}

#[test]
fn a_directory_without_groups_says_so() {
    let ran = groups(&[&data("legacy/0.8.2.2")]);
    assert_eq!(
        (ran.stdout.as_str(), column(&ran.findings(), "code")),
        ("", vec!["group-not-found".into()])
    );
}

#[test]
fn what_lies_in_tiered_storage_is_not_taken_for_lost() {
    let scratch = Scratch::new();
    let broker =
        copy(&scratch, "b", "kafka4", |path| !path.starts_with("trimmed-0/00000000000000000000."));
    scratch.file("b/log-start-offset-checkpoint", "0\n1\ntrimmed 0 0\n");
    let position = || {
        let lines = groups(&[&broker, "--group", "out-of-range", "--topic", "trimmed"]).lines();
        (lines[0]["log_start_offset"].clone(), lines[0]["reset"].is_null())
    };
    scratch.file("b/trimmed-0/leader-epoch-checkpoint", "0\n2\n0 27\n2 45\n");
    assert_eq!(position(), (json!(27), false), "one checkpoint alone may be stale");

    scratch.file("b/trimmed-0/leader-epoch-checkpoint", "0\n2\n0 0\n2 45\n");
    assert_eq!(position(), (json!(0), true));
    assert!(groups(&[&broker, "--group", "out-of-range"]).stderr.contains("tiered storage"));
    for (time, offset) in [("earliest", 0), ("1000000000000", 27)] {
        let ran = run(&["offsets", &format!("{broker}/trimmed-0"), "--time", time, "--json"]);
        assert_eq!(
            (&ran.json()["offset"], ran.codes()),
            (&json!(offset), vec![json!("assumption")])
        );
    }
}
