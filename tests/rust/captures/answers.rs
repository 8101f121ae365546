//! Real captures give the answers of Kafka's own classes, and of tshark.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{all_captures, pick};
use crate::support::*;

fn expected_lines(capture: &str, kind: &str) -> Vec<Value> {
    let (folder, name) = capture.rsplit_once('/').unwrap();
    let path = format!("{folder}/expected/{}.{kind}.jsonl", name.rsplit_once('.').unwrap().0);
    if Path::new(&path).exists() { read_lines(&path) } else { Vec::new() }
}

/// Only a capture that starts inside a message has anything to report.
fn list(args: &[&str]) -> Vec<Value> {
    let ran = run(args);
    let findings =
        if args[1].contains("mid-connection") { vec![json!("partial-message")] } else { vec![] };
    assert_eq!(
        (ran.status, column(&ran.findings(), "code")),
        (0, findings),
        "{args:?}: {}",
        ran.stderr
    );
    let mut lines = ran.lines();
    for line in &mut lines {
        let client = line["connection"].as_str().unwrap().split(' ').next().unwrap();
        line["client_port"] = client.rsplit(':').next().unwrap().parse::<u16>().unwrap().into();
    }
    lines
}

#[test]
fn every_record_is_as_kafka_reads_it() {
    const FIELDS: &str = "api api_version client_id topic topic_id partition magic offset key value \
        headers timestamp client_port correlation_id frame";
    let fields: Vec<_> = FIELDS.split(' ').collect();
    let mut total = 0;
    for capture in all_captures() {
        let mut expected = expected_lines(&capture, "expected");
        for line in expected.iter_mut().filter(|line| line["topic_name_in_capture"] == false) {
            line["topic"] = Value::Null;
        }
        let records = list(&["records", &capture, "--raw", "--control"]);
        assert_eq!(records.len(), expected.len(), "{capture}");
        for (ours, theirs) in pick(&records, &fields).iter().zip(pick(&expected, &fields)) {
            assert_eq!(*ours, theirs, "{capture}");
        }
        let data = expected.iter().filter(|line| line["control"] == false).count();
        assert_eq!(list(&["records", &capture, "--json"]).len(), data, "{capture}");
        total += records.len();
    }
    assert!(total > 1600, "{total}");
}

#[test]
fn every_request_has_its_response_and_its_errors() {
    const FIELDS: &str = "client_port api api_key api_version correlation_id client_id request_size \
        response_size frame response_frame codes";
    let fields: Vec<_> = FIELDS.split(' ').collect();
    let codes = |codes: Vec<Value>| {
        let codes: BTreeSet<_> =
            codes.iter().filter_map(Value::as_i64).filter(|&code| code != 0).collect();
        Value::from_iter(codes)
    };
    for capture in all_captures() {
        let mut expected = expected_lines(&capture, "exchanges");
        expected.retain(|call| !call["request_frames"].is_null());
        expected.sort_by_key(|call| call["request_frames"][1].as_u64());
        let mut calls = list(&["requests", &capture, "--json"]);
        assert_eq!(calls.len(), expected.len(), "{capture}");
        for (ours, theirs) in calls.iter_mut().zip(&mut expected) {
            (theirs["frame"], theirs["response_frame"], theirs["api"]) = (
                theirs["request_frames"][1].clone(),
                theirs["response_frames"][1].clone(),
                theirs["api_name"].clone(),
            );
            // The older answers have error codes only for Produce and Fetch.
            let by_partition = theirs["partitions"].as_array().map(|it| column(it, "error_code"));
            if let Some(known) = theirs["error_codes"].as_array().cloned().or(by_partition) {
                theirs["codes"] = codes(known);
                ours["codes"] = codes(column(ours["errors"].as_array().unwrap(), "code"));
            }
            assert_eq!(ours["latency_ms"].is_null(), theirs["response_frames"].is_null());
        }
        for (ours, theirs) in pick(&calls, &fields).iter().zip(pick(&expected, &fields)) {
            assert_eq!(*ours, theirs, "{capture}");
        }
    }
}

/// tshark gives each packet's time, and of each message that it completes, the header.
#[test]
fn requests_agree_with_tshark() {
    if Command::new("tshark").arg("-v").output().is_err() {
        return eprintln!("skipped: tshark is not installed");
    }
    for name in [
        "java-client.pcapng",
        "kcat.pcap",
        "acks-0.pcap",
        "kafka-python-0.9.pcapng",
        "linux-sll2.pcap",
    ] {
        let capture = super::capture(name);
        let mut tshark = Command::new("tshark");
        tshark.args(["-r", &capture, "-d", "tcp.port==22592,kafka", "-T", "fields"]);
        let fields = "frame.time_epoch tcp.dstport kafka.correlation_id kafka.request_key kafka.client_id kafka.request.version";
        tshark.args(fields.split(' ').flat_map(|field| ["-e", field]));
        let printed = Ran::of(&mut tshark, b"");
        let packets: Vec<Vec<&str>> =
            printed.stdout.lines().map(|line| line.split('\t').collect()).collect();
        assert!(!packets.is_empty(), "{}", printed.stderr);
        let packet = |frame: &Value| &packets[frame.as_u64().unwrap() as usize - 1];
        let nanoseconds = |frame: &Value| packet(frame)[0].replace('.', "").parse::<i64>().unwrap();

        let calls = list(&["requests", &capture, "--json"]);
        let sent = packets.iter().filter(|packet| packet[1] == "22592" && !packet[2].is_empty());
        assert_eq!(
            calls.len(),
            sent.map(|packet| packet[2].split(',').count()).sum::<usize>(),
            "{name}"
        );
        for call in &calls {
            for (field, at) in
                [("correlation_id", 2), ("api_key", 3), ("client_id", 4), ("api_version", 5)]
            {
                let ours = call[field].to_string().replace('"', "");
                assert!(
                    packet(&call["frame"])[at].split(',').any(|it| it == ours),
                    "{name}: {field} of {call}"
                );
            }
            assert_eq!(call["time"], nanoseconds(&call["frame"]) / 1_000_000);
            if let Some(latency) = call["latency_ms"].as_f64() {
                let answered = &packet(&call["response_frame"])[2];
                assert!(
                    answered
                        .split(',')
                        .any(|id| id.parse() == Ok(call["correlation_id"].as_i64().unwrap()))
                );
                let theirs = nanoseconds(&call["response_frame"]) - nanoseconds(&call["frame"]);
                assert!((latency * 1e6 - theirs as f64).abs() <= 501.0, "{name}: {call}");
            }
        }
    }
}

fn public(name: &str) -> Option<String> {
    let path = format!("{}/../../shared/public/{name}", env!("CARGO_MANIFEST_DIR"));
    Path::new(&path).exists().then_some(path).or_else(|| {
        eprintln!("skipped: ../shared/public/{name} is not there");
        None
    })
}

#[test]
fn captures_of_two_packets_are_read() {
    let Some(folder) = public("deepflow") else { return };
    let cases = [
        ("00-produce-v2", "Produce", 2, json!([]), json!([0])),
        ("00-produce-v7-sw8", "Produce", 7, json!([]), json!([7])),
        ("00-produce-v9", "Produce", 9, json!([]), json!([35])),
        ("01-fetch-v12-ok", "Fetch", 12, json!([]), json!([])),
        ("01-fetch-v12-perf", "Fetch", 12, json!([]), json!([])),
        ("01-fetch-v12-unknown", "Fetch", 12, json!([0x1400]), json!([])),
        ("11-join-group-v7", "JoinGroup", 7, json!([-1]), json!([])),
        ("14-sync-group-v5", "SyncGroup", 5, json!([-1]), json!([])),
        ("18-api-versions-v3", "ApiVersions", 3, json!([]), json!([])),
    ];
    for (name, api, version, codes, offsets) in cases {
        let path = format!("{folder}/{name}.pcap");
        let [call] = &list(&["requests", &path, "--json"])[..] else { panic!("{name}") };
        assert_eq!((&call["api"], &call["api_version"]), (&api.into(), &version.into()));
        assert!(call["latency_ms"].is_number(), "{name}");
        assert_eq!(json!(column(call["errors"].as_array().unwrap(), "code")), codes, "{name}");
        assert_eq!(json!(column(&list(&["records", &path, "--raw"]), "offset")), offsets, "{name}");
    }
}

/// Each name lists the batches of a fetch, as in `v2bc-v1.pcapng`.
#[test]
fn fetches_that_mix_magics_are_read() {
    let Some(folder) = public("kafka-go") else { return };
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let Some(name) = path.file_name().unwrap().to_str().unwrap().strip_suffix(".pcapng") else {
            continue;
        };
        let ran = run(&["records", path.to_str().unwrap(), "--api", "fetch", "--raw"]);
        assert_eq!(ran.status, 0, "{name}: {}", ran.stderr);
        let mut magics: Vec<_> = pick(&ran.lines(), &["magic"]);
        let mut named: Vec<_> =
            name.split('-').map(|batch| format!("[{}]", &batch[1..2])).collect();
        magics.dedup();
        named.dedup();
        assert!(magics.starts_with(&named), "{name}: {magics:?}");
    }
}
