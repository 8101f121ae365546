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
    if !has_tool("tshark") {
        return;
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
