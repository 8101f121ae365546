//! Whole topics of framed records: decoded, explained and reframed.

use std::fs;

use recordscope_core::record::{BatchSettings, Builder, Header};
use serde_json::{Value, json};

use crate::payloads::is_same;
use crate::support::*;

fn registry() -> String {
    format!("--schemas={}", data("framing/registry"))
}

fn deliveries() -> String {
    data("framing/topics/deliveries.log")
}

fn decoded(log: &str, schemas: &str) -> Vec<Value> {
    run(&["records", log, schemas, "--json"]).ok().lines()
}

/// One record to a batch, from offset 0.
fn log_of(records: &[(&[u8], &[u8], &[Header<'_>])]) -> Vec<u8> {
    let (mut builder, mut log) = (Builder::default(), Vec::new());
    for (offset, &(key, value, headers)) in (0..).zip(records) {
        let mut batch = builder.begin(BatchSettings::new(2), &mut log).unwrap();
        batch.append(offset, 1, Some(key), Some(value), headers.iter().copied()).unwrap();
        batch.finish().unwrap();
    }
    log
}

#[track_caller]
fn assert_as_expected(lines: &[Value], log: &str) {
    let expected = expected(log);
    assert_eq!(lines.len(), expected.len(), "{log}");
    for (line, expected) in lines.iter().zip(expected) {
        let actual = json!({"offset": line["offset"], "key": line["key"], "value": line["value"], "schema_id": line["value_schema_id"], "error": line["error"]});
        assert!(is_same(&actual, &expected), "{log}\n{line}\n{expected}");
    }
}

#[test]
fn every_topic_decodes_with_either_source_and_whatever_its_name() {
    let from_topic = format!("--schemas={}", data("framing/topics/_schemas.log"));
    for log in files("framing/topics", ".log") {
        assert_as_expected(&decoded(&log, &registry()), &log);
        assert_as_expected(&decoded(&log, &from_topic), &log);
        let piped = run_with(&["records", "-", &registry(), "--json"], &fs::read(&log).unwrap());
        assert_as_expected(&piped.ok().lines(), &log);
    }
}

#[test]
fn the_schemas_topic_replays_to_the_registrys_state() {
    let log = recordscope_native::Opener::default()
        .open_log(data("framing/topics/_schemas.log").as_ref())
        .unwrap();
    let mut state = json!({});
    let mut definitions = recordscope_core::payload::schemas_topic::replay(&log).unwrap().0;
    definitions.sort_by_key(|definition| definition.version);
    for it in definitions {
        let versions =
            state.as_object_mut().unwrap().entry(it.subject.unwrap()).or_insert(json!([]));
        versions
            .as_array_mut()
            .unwrap()
            .push(json!({"version": it.version, "id": it.id, "deleted": it.deleted}));
    }
    let expected = fs::read_to_string(data("framing/topics/_schemas.subjects.json")).unwrap();
    assert_eq!(state, serde_json::from_str::<Value>(&expected).unwrap());
}

#[test]
fn without_schemas_nothing_is_an_error_and_frames_show_their_ids() {
    let lines = run(&["records", &deliveries(), "--json"]).ok().lines();
    assert!(column(&lines, "error").iter().all(Value::is_null));
    assert_eq!(
        (&lines[0]["value_schema_id"], &lines[0]["value_format"]),
        (&json!(7), &json!("base64"))
    );
    assert_eq!(lines[0]["value_outline"]["strings"], json!(["seedling", "yarrow", "tunnel-2"]));
    assert_eq!(
        (&lines[51 - 37]["value_format"], &lines[84 - 37]["value_format"]),
        (&json!("json"), &json!("text"))
    );
}

#[test]
fn numbers_and_documents_show_as_such_in_keys_values_and_headers() {
    let offset = Header { name: b"kafka_dlt-original-offset", value: Some(&4120i64.to_be_bytes()) };
    let backoff =
        Header { name: b"retry_topic-backoff-timestamp", value: Some(b"\x01\x90\x85\x9a\xf2\x8d") };
    let packed = Header { name: b"trace", value: Some(b"\x81\xa1a\x01") };
    let log = log_of(&[
        (
            &1_720_228_442_765i64.to_be_bytes(),
            b"\x82\xa1a\x01\xa1b\x92\xc3\xc0",
            &[offset, backoff, packed],
        ),
        (&(-5i32).to_be_bytes(), b"\xa1\x61a\x82\x01\xf9\x3e\x00", &[]),
        (&2.75f64.to_be_bytes(), b"\x82\xa1a\x01", &[]),
    ]);
    let lines = run_with(&["records", "-", "--json"], &log).ok().lines();
    let shown: Vec<_> = lines
        .iter()
        .map(|it| json!([it["key_format"], it["key"], it["value_format"], it["value"]]))
        .collect();
    assert_eq!(
        shown,
        [
            json!(["int64", 1_720_228_442_765i64, "msgpack", {"a": 1, "b": [true, null]}]),
            json!(["int32", -5, "cbor", {"a": [1, 1.5]}]),
            json!(["float64", 2.75, "base64", "gqFhAQ=="]),
        ]
    );
    let values: Vec<_> =
        lines[0]["headers"].as_array().unwrap().iter().map(|it| it[1].clone()).collect();
    assert_eq!(values, [json!(4120), json!(1_720_228_442_765i64), json!({"msgpack": {"a": 1}})]);
}

#[test]
fn explain_finds_exactly_the_pills_of_every_topic() {
    for log in files("framing/topics", ".log") {
        let ran = run(&["explain", &log, &registry(), "--json"]);
        let report = ran.json();
        let groups =
            report["groups"].as_array().unwrap().iter().filter(|group| !group["cause"].is_null());
        let found: Vec<_> = groups.map(|group| json!([group["ranges"], group["cause"]])).collect();
        let pills = expected(&log).into_iter().filter(|line| !line["error"].is_null());
        let pills: Vec<_> =
            pills.map(|line| json!([[[line["offset"], line["offset"]]], line["error"]])).collect();
        assert_eq!((ran.status, found), (i32::from(!pills.is_empty()), pills), "{log}");
    }
}

#[test]
fn a_run_of_pills_is_skipped_with_one_command_even_without_schemas() {
    let (good, scratch) = ((&b"k"[..], &b"\0\0\0\0\x03\x0ahazel"[..], &[][..]), Scratch::new());
    let log = log_of(&[
        good,
        good,
        (b"k", b"{}", &[]),
        (b"k", b"[1]", &[]),
        (b"k", b"oops", &[]),
        good,
        good,
    ]);
    let report =
        run(&["explain", &scratch.file("labels-3/00000000000000000000.log", log), "--json"]).json();
    assert_eq!(
        (&report["cause"], &report["other_causes"]),
        (&json!("plain-json"), &json!(["plain-string"]))
    );
    let command = "kafka-consumer-groups --bootstrap-server BROKER --group GROUP --topic labels:3 --reset-offsets --to-offset 5 --execute";
    assert_eq!(
        report["skips"],
        json!([{"topic": "labels", "partition": 3, "first_offset": 2, "last_offset": 4, "records": 3, "command": command}])
    );
}

#[test]
fn ever_new_ids_and_runs_stay_within_bounds() {
    let values: Vec<_> = (1..3000u32)
        .map(|id| {
            if id % 3 == 0 {
                b"{}".into()
            } else {
                [&[0], &id.to_be_bytes()[..], b"\x0ahazel"].concat()
            }
        })
        .collect();
    let records: Vec<_> = values.iter().map(|value| (&b"k"[..], &value[..], &[][..])).collect();
    let report = run_with(&["explain", "-", "--json"], &log_of(&records)).json();
    let groups = report["groups"].as_array().unwrap();
    let counted: u64 = groups
        .iter()
        .filter(|it| it["part"] == "value")
        .map(|it| it["count"].as_u64().unwrap())
        .sum();
    let pills = groups.iter().find(|group| group["cause"] == "plain-json").unwrap();
    assert_eq!(
        (counted, &pills["count"], &pills["more_ranges"]),
        (2999, &json!(999), &json!(true))
    );
    assert!(groups.len() < 210 && pills["ranges"].as_array().unwrap().len() == 100);
}

#[test]
fn reframe_repairs_what_it_can_and_keeps_the_rest_as_it_was() {
    let scratch = Scratch::new();
    let output = scratch.path("deliveries.log");
    let ran =
        run(&["reframe", &deliveries(), &registry(), "--to=confluent", "-o", &output, "--json"]);
    let report = ran.json();
    assert_eq!((ran.status, &report["changed"], &report["unrepaired"]), (1, &json!(4), &json!(3)));
    assert_eq!(column(report["findings"].as_array().unwrap(), "first_offset"), [59, 76, 84]);
    let failing = decoded(&output, &registry()).into_iter().filter(|line| !line["error"].is_null());
    assert_eq!(column(&failing.collect::<Vec<_>>(), "offset"), [59, 76, 84]);
    let (before, after) = (records_of(&batches(&deliveries())), records_of(&batches(&output)));
    let changed: Vec<_> = before
        .iter()
        .zip(&after)
        .filter(|(a, b)| a != b)
        .map(|(a, _)| a["offset"].clone())
        .collect();
    assert_eq!(changed, [51, 56, 65, 94]);
    assert_eq!(without(before, &["value"]), without(after, &["value"]));
}

#[test]
fn ids_move_into_headers_and_back_without_a_trace() {
    let scratch = Scratch::new();
    for name in ["orders", "shipments"] {
        let (log, moved, back) =
            (data(&format!("framing/topics/{name}.log")), scratch.path(name), scratch.path("back"));
        run(&["reframe", &log, &registry(), "--to=confluent-header", "-o", &moved]).ok();
        let lines = decoded(&moved, &registry());
        assert!(lines[0]["value_schema_id"].is_string());
        assert_eq!(column(&lines, "value"), column(&decoded(&log, &registry()), "value"));
        run(&["reframe", &moved, &registry(), "--to=confluent", "--force", "-o", &back]).ok();
        assert_eq!(by_content(batches(&back)), by_content(batches(&log)));
    }
}

#[test]
fn ids_are_mapped_in_keys_and_values_with_or_without_schemas() {
    let (scratch, log) = (Scratch::new(), data("framing/topics/orders.log"));
    let map = [
        "reframe",
        &log,
        "--to=confluent",
        "--map=1=501",
        "--map=2=11",
        "--map=11=2",
        "--json",
        "-o",
    ];
    let checked = run(&[&map[..], &[&scratch.path("a"), &registry()]].concat()).ok();
    let unchecked = run(&[&map[..], &[&scratch.path("b")]].concat()).ok();
    assert_eq!((checked.codes(), unchecked.codes()), (vec![], vec![json!("schema-needed")]));
    assert_eq!(fs::read(scratch.path("a")).unwrap(), fs::read(scratch.path("b")).unwrap());
    for (before, after) in
        records_of(&batches(&log)).iter().zip(records_of(&batches(&scratch.path("a"))))
    {
        for part in ["key", "value"].into_iter().filter(|&part| !before[part].is_null()) {
            let (old, new) = (unbase64(&before[part]), unbase64(&after[part]));
            let id: u32 = match old[4] {
                1 => 501,
                2 => 11,
                11 => 2,
                other => other.into(),
            };
            assert_eq!(new, [&[0], &id.to_be_bytes()[..], &old[5..]].concat());
        }
    }
}

#[test]
fn bytes_goes_into_the_payloads_of_a_log() {
    let fields =
        run(&["bytes", &data("framing/topics/trays.log"), &registry(), "--json"]).ok().lines();
    let value_of =
        |path: &str| &fields.iter().find(|field| field["path"] == path).unwrap()["value"];
    assert_eq!(
        ["records[0].value.(schema_id)", "records[0].value.tray", "records[0].value.seeds"]
            .map(value_of),
        [&json!(18), &json!("rowan"), &json!(3)]
    );
}

#[test]
fn one_new_id_is_not_given_to_records_of_several_schemas() {
    let (scratch, log) = (Scratch::new(), data("framing/topics/orders.log"));
    let args = [
        "reframe",
        &log,
        &registry(),
        "--to=apicurio",
        "--schema-id=9",
        "--part=value",
        "--json",
        "-o",
        &scratch.path("out"),
    ];
    let ids = column(&expected(&log), "schema_id");
    assert_eq!(run(&args).json()["changed"], ids.iter().filter(|&id| id == 200).count());
}

#[test]
fn of_plain_files_that_fit_alike_one_that_no_other_uses_is_chosen() {
    let log = data("framing/topics/orders.log");
    let lines = decoded(&log, &format!("--schemas={}", data("framing/plain")));
    assert_eq!(column(&lines, "key"), column(&expected(&log), "key"));
    assert_eq!(lines[0]["value"]["order_id"], 347);
}

#[test]
fn a_brokers_own_topics_have_no_pills() {
    assert_eq!(
        run(&["explain", &data("logdir/broker-1"), "--json"]).ok().json()["skips"],
        json!([])
    );
}
