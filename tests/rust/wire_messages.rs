//! Requests and responses: in a capture's frame, and on their own.

use std::path::Path;

use recordscope_core::log::Log;
use recordscope_core::ops::bytes::annotate_frame;
use recordscope_core::payload::{DecodeOptions, Decoding};
use recordscope_native::Opener;
use serde_json::{Value, json};

use crate::support::*;

/// A real call, and what Kafka's own classes read from it.
struct Call {
    expected: Value,
    request: Vec<u8>,
    response: Option<Vec<u8>>,
}

fn capture(name: &str) -> String {
    data(&format!("kafka4/captures/{name}.pcap"))
}

/// The message of that correlation id that a frame completes, from its size on.
fn message(log: &Log, frames: &Value, id_at: usize, id: &Value) -> Option<Vec<u8>> {
    let options = DecodeOptions { show_secrets: true, ..Default::default() };
    let decoding = Decoding::new(Default::default(), Vec::new(), options).unwrap();
    let mut messages: Vec<Vec<u8>> = Vec::new();
    for step in annotate_frame(log, frames[1].as_u64()?, None, &decoding) {
        let Some(annotation) = step.unwrap().output else { continue };
        messages.extend((annotation.position == 0).then(Vec::new));
        messages.last_mut().unwrap().extend_from_slice(&annotation.bytes);
    }
    let id = (id.as_i64().unwrap() as i32).to_be_bytes();
    Some(messages.into_iter().find(|bytes| bytes[id_at..].starts_with(&id)).unwrap())
}

/// The first few of each API.
fn calls(name: &str) -> Vec<Call> {
    let log = Opener::default().open_log(Path::new(&capture(name))).unwrap();
    let mut calls: Vec<Call> = Vec::new();
    for expected in read_lines(&data(&format!("kafka4/captures/expected/{name}.exchanges.jsonl"))) {
        if calls.iter().filter(|it| it.expected["api_key"] == expected["api_key"]).count() < 3 {
            let id = &expected["correlation_id"];
            let request = message(&log, &expected["request_frames"], 8, id).unwrap();
            let response = message(&log, &expected["response_frames"], 4, id);
            calls.push(Call { expected, request, response });
        }
    }
    calls
}

fn first(name: &str, api: &str) -> Call {
    calls(name).into_iter().find(|call| call.expected["api_name"] == api).unwrap()
}

fn on(bytes: &[u8], args: &[&str]) -> Ran {
    run_with(&[args, &["-", "--json"]].concat(), bytes)
}

/// The value at a path such as `topics[0].name`.
fn at<'a>(body: &'a Value, path: &str) -> Option<&'a Value> {
    body.pointer(&format!("/{}", path.replace(['.', '['], "/").replace(']', "")))
}

#[test]
fn each_field_has_the_value_that_kafka_reads() {
    let mut compared = 0;
    for call in ["transactions", "share-group", "sasl"].into_iter().flat_map(calls) {
        let both = [call.request.clone(), call.response.clone().unwrap_or_default()].concat();
        let fields = on(&both, &["bytes", "--show-secrets"]).ok().lines();
        let stored = fields.iter().filter(|it| it.get("decompressed_start").is_none());
        let end = stored
            .clone()
            .try_fold(0u64, |end, it| (it["start"] == end).then(|| it["end"].as_u64())?);
        assert_eq!(end, Some(both.len() as u64), "{}", call.expected);
        for field in stored {
            let is_request = field["start"].as_u64() < Some(call.request.len() as u64);
            let body = &call.expected[if is_request { "request" } else { "response" }];
            let theirs = at(body, field["path"].as_str().unwrap());
            if let Some(theirs) = theirs.filter(|_| {
                !field["path"].as_str().unwrap().ends_with("Bytes") || field["value"].is_number()
            }) {
                let ours = field["value"].get("base64").unwrap_or(&field["value"]);
                assert_eq!(ours, theirs, "{field} of {}", call.expected);
                compared += 1;
            }
        }
    }
    assert!(compared > 500, "{compared}");
}

#[test]
fn a_lone_message_is_recognised_or_its_doubt_is_named() {
    for call in ["transactions", "share-group", "sasl", "admin"].into_iter().flat_map(calls) {
        let (api, version) = (&call.expected["api_name"], call.expected["api_version"].as_i64());
        for request in [&call.request[..], &call.request[4..]] {
            let report = on(request, &["inspect"]).ok().json();
            let it = &report["messages"][0];
            assert_eq!(
                (&report["kind"], &it["api"], it["api_version"].as_i64()),
                (&json!("request"), api, version)
            );
            assert_eq!(
                (&it["client_id"], &report["findings"]),
                (&call.expected["client_id"], &json!([]))
            );
        }
        let has_layout =
            !["CreateTopics", "Configs", "Scram", "Telemetry", "ShareGroupState", "Describe"]
                .iter()
                .any(|word| api.as_str().unwrap().contains(word));
        let Some(response) = call.response.filter(|_| has_layout) else { continue };
        let report = on(&response, &["inspect"]).ok().json();
        let it = &report["messages"][0];
        let is_right = &it["api"] == api
            && (it["api_version"].as_i64()..=it["max_api_version"].as_i64()).contains(&version);
        let doubt = report["findings"][0]["message"].as_str().unwrap_or_default();
        assert!(is_right || doubt.contains(api.as_str().unwrap()), "{api} {version:?}: {report}");
    }
}

/// A Fetch response with records, and their values.
fn fetched() -> (Vec<u8>, Vec<Value>) {
    let records = read_lines(&data("kafka4/captures/expected/transactions.expected.jsonl"));
    let frame = &records.iter().find(|it| it["api"] == "fetch").unwrap()["frame"];
    let exchanges = read_lines(&data("kafka4/captures/expected/transactions.exchanges.jsonl"));
    let call = exchanges.iter().find(|it| &it["response_frames"][1] == frame).unwrap();
    let log = Opener::default().open_log(Path::new(&capture("transactions"))).unwrap();
    let values = records.iter().filter(|it| &it["frame"] == frame).map(|it| it["value"].clone());
    (message(&log, &call["response_frames"], 4, &call["correlation_id"]).unwrap(), values.collect())
}

#[test]
fn a_fetch_gives_its_records_with_or_without_size_and_header() {
    let (response, values) = fetched();
    for skipped in [0, 4, 9] {
        let lines = on(&response[skipped..], &["records", "--raw", "--control"]).ok().lines();
        assert_eq!(column(&lines, "value"), values, "{skipped}");
        assert_eq!(lines[0]["api"], "fetch");
        assert!(lines[0]["topic_id"].is_string());
    }
    let named = on(&response, &["records", "--api", "fetch", "--api-version", "18"]).ok().lines();
    assert_eq!(named[0]["api_version"], 18);
    let wrong = on(&response, &["inspect", "--api", "fetch", "--api-version", "4"]);
    assert_eq!((wrong.status, wrong.codes().contains(&json!("bad-message"))), (1, true));
}

#[test]
fn a_produce_request_has_records_without_offsets_and_a_line_in_requests() {
    let call = first("transactions", "Produce");
    let records = on(&call.request, &["records"]).ok().lines();
    assert_eq!(
        (&records[0]["offset"], &records[0]["client_id"]),
        (&Value::Null, &call.expected["client_id"])
    );
    let both = [call.request, call.response.unwrap()].concat();
    let lines = on(&both, &["requests"]).ok().lines();
    assert_eq!(column(&lines, "api"), ["Produce"]);
    assert_eq!(lines[0]["correlation_id"], call.expected["correlation_id"]);
    assert_eq!(lines[0]["response_size"], call.expected["response_size"]);
}

#[test]
fn a_message_that_is_cut_anywhere_is_never_called_intact() {
    let (response, _) = fetched();
    for end in (1..response.len()).step_by(response.len() / 25) {
        let report = on(&response[..end], &["inspect"]);
        assert!(
            report.json()["kind"] != "response" || report.codes().contains(&json!("bad-message"))
        );
        let fields =
            on(&response[..end], &["bytes", "--api", "fetch", "--api-version", "18"]).lines();
        assert_eq!(fields.iter().filter_map(|it| it["end"].as_u64()).max(), Some(end as u64));
    }
    let report = on(&response[..response.len() - 20], &["inspect"]).json();
    assert_eq!(report["kind"], "response");
}

#[test]
fn credentials_are_shown_only_when_asked_for() {
    let leaks = |ran: Ran| {
        let hex: String =
            ran.stdout.lines().filter_map(|line| line.get(12..line.len().min(60))).collect();
        ran.stdout.contains("dummy-") || hex.replace(' ', "").contains("64756d6d792d")
    };
    for (name, api) in [("sasl", "SaslAuthenticate"), ("admin", "IncrementalAlterConfigs")] {
        let (call, path) = (first(name, api), capture(name));
        let frame = call.expected["request_frames"][1].to_string();
        let cut = &call.request[..call.request.len() - 4];
        let cases: [(&[&str], &[u8]); 4] = [
            (&["bytes", "--full", &path, "--frame", &frame], &[]),
            (&["bytes", "--full", "-"], &call.request),
            (&["bytes", "--full", "-"], &call.request[4..]),
            (&["bytes", "--full", "-"], cut),
        ];
        for (args, input) in cases {
            assert!(!leaks(run_with(args, input)), "{api}: {args:?}");
            assert!(
                leaks(run_with(&[args, &["--show-secrets"]].concat(), input)),
                "{api}: {args:?}"
            );
        }
        assert_eq!(
            on(&call.request, &["bytes"])
                .lines()
                .iter()
                .filter(|it| it["value"] == "[hidden]")
                .count(),
            1
        );
    }
}

#[test]
fn a_request_needs_no_client_id() {
    let sasl = b"\0\0\0\x1d\0\x24\0\x01\0\0\0\x03\xff\xff\0\0\0\x0f\0ann\0dummy-word";
    for bytes in [&sasl[..], &sasl[4..], &sasl[..sasl.len() - 2]] {
        let ran = on(bytes, &["bytes"]);
        assert!(ran.stdout.contains("[hidden]") && !ran.stdout.contains("dummy"), "{ran:?}");
    }
    let heartbeat = b"\0\x0c\0\0\0\0\0\x03\0\x01c\0\x01g\0\0\0\x02\0\x01m";
    assert_eq!(on(heartbeat, &["inspect"]).ok().json()["messages"][0]["api"], "Heartbeat");
}

#[test]
fn the_answer_to_an_unknown_version_of_api_versions_is_in_version_0() {
    let response = b"\0\0\0\x10\0\0\0\x07\0\x23\0\0\0\x01\0\x12\0\0\0\x02";
    let report =
        on(response, &["inspect", "--api", "api-versions", "--api-version", "4"]).ok().json();
    assert_eq!(
        (&report["messages"][0]["errors"], &report["findings"]),
        (&json!(["UNSUPPORTED_VERSION"]), &json!([]))
    );
}

#[test]
fn a_named_api_is_believed_whatever_the_values() {
    // A throttle time and an error code that no broker sends.
    let response = b"\0\0\0\x0a\0\0\0\x07\xff\0\0\0\x12\x34";
    let named = ["--as", "response", "--api", "heartbeat", "--api-version", "1"];
    let fields = on(response, &[&["bytes"][..], &named].concat()).ok().lines();
    assert_eq!(column(&fields, "path"), ["(size)", "correlationId", "throttleTimeMs", "errorCode"]);
}
