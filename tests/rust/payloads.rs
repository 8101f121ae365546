//! Lone payloads: every case and every diagnosis of `framing/`, through the binary.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

/// Numbers are equal as numbers, or as 32-bit floats; the order of keys does not matter.
pub fn is_same(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            let (a, b) = (a.as_f64().unwrap(), b.as_f64().unwrap());
            a == b || a as f32 == b as f32 && (a as f32).is_finite()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => actual == expected,
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// The flags that give a line's context.
fn context(line: &Value, schemas: &str) -> Vec<String> {
    let mut flags = vec![
        format!("--schemas={}", data(schemas)),
        format!("--topic={}", text(&line["topic"])),
        format!("--part={}", text(&line["part"])),
    ];
    let headers = line["headers"].as_array().unwrap();
    flags.extend(
        headers
            .iter()
            .map(|header| format!("--with-header={}={}", text(&header[0]), text(&header[1]))),
    );
    flags.extend(line.get("reader_schema_id").map(|id| format!("--reader-schema-id={id}")));
    flags.extend(line["consumer"].as_str().map(|consumer| format!("--expect={consumer}")));
    // Such text would otherwise be taken for pasted bytes.
    if line["cause"] == "base64-text" || line["cause"] == "hex-text" {
        flags.push("--as=payload".into());
    }
    if let Some(file) = line["schema_file"].as_str() {
        flags.push(format!(
            "--{}-schema={}",
            text(&line["part"]),
            data(&format!("framing/{file}"))
        ));
    }
    flags
}

fn run_on(payload: &[u8], args: &[&str], flags: &[String]) -> Ran {
    let flags = flags.iter().map(String::as_str);
    run_with(&args.iter().copied().chain(["-", "--json"]).chain(flags).collect::<Vec<_>>(), payload)
}

/// Checks every line, and reports all that fail.
fn check_all(file: &str, check: impl Fn(&Value, &[u8]) -> Result<(), String>) {
    let lines = read_lines(&data(file));
    let present = lines.iter().filter(|line| !line["payload"].is_null());
    let failure = |line: &Value| {
        Some(format!("{}: {}", line["name"], check(line, &unbase64(&line["payload"])).err()?))
    };
    let failures: Vec<_> = present.filter_map(failure).collect();
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

fn ensure(holds: bool, ran: &Ran) -> Result<(), String> {
    holds
        .then_some(())
        .ok_or_else(|| format!("status {} {:.900} {}", ran.status, ran.stdout, ran.stderr))
}

fn decodes_every_case(schemas: &str) {
    check_all("framing/cases.jsonl", |case, payload| {
        let ran = run_on(payload, &["explain"], &context(case, schemas));
        ensure(ran.status == 0, &ran)?;
        let (report, mut expected) = (ran.json(), case.clone());
        if case["id_bytes"] == 4 && case["format"] == "avro" {
            expected["framing"] = json!("confluent");
        }
        let fields = ["framing", "format", "schema_id", "message_indexes", "message_type", "value"];
        let wrong = fields.into_iter().find(|&field| !is_same(&report[field], &expected[field]));
        wrong.map_or(Ok(()), |field| {
            Err(format!(
                "{field} is {:.300}, not {:.300}",
                report[field].to_string(),
                expected[field].to_string()
            ))
        })?;
        ensure(report["cause"].is_null() || case["name"] == "unframed-json", &ran)
    });
}

#[test]
fn every_case_decodes_with_a_folder_of_schemas() {
    decodes_every_case("framing/registry");
}

#[test]
fn every_case_decodes_with_the_schemas_topic() {
    decodes_every_case("framing/topics/_schemas.log");
}

#[test]
fn the_fields_of_every_payload_cover_each_byte_once() {
    for file in ["framing/cases.jsonl", "framing/diagnose.jsonl"] {
        check_all(file, |line, payload| {
            let ran = run_on(payload, &["bytes"], &context(line, "framing/registry"));
            let end = ran.lines().iter().try_fold(json!(0), |end, field| {
                (field["start"] == end).then(|| field["end"].clone())
            });
            ensure(end == Some(json!(payload.len())), &ran)
        });
    }
}

#[test]
fn every_failure_gets_its_cause_with_evidence_and_a_fix() {
    check_all("framing/diagnose.jsonl", |line, payload| {
        let ran = run_on(payload, &["explain"], &context(line, "framing/registry"));
        ensure(ran.status == 1, &ran)?;
        let (report, cause) = (ran.json(), &line["cause"]);
        let finding = &report["findings"][0];
        ensure(
            report["cause"] == *cause
                && finding["code"] == *cause
                && finding["message"] != ""
                && finding["fix"] != "",
            &ran,
        )
    });
}

#[test]
fn every_repair_is_made_byte_for_byte_with_and_without_its_id() {
    check_all("framing/diagnose.jsonl", |line, payload| {
        let (repair, scratch) = (&line["repair"], Scratch::new());
        let mut flags = context(line, "framing/registry");
        let output = scratch.path("out");
        let args = ["reframe", "--to=confluent", "--force", "-o", &output];
        let ran = run_on(payload, &args, &flags);
        match repair.get("payload").map(unbase64) {
            None if line["cause"] == "other-format" => {
                ensure(fs::read(&output).ok().as_deref() == Some(payload), &ran)
            }
            None => ensure(ran.status == 1 && scratch.names().is_empty(), &ran),
            expected => {
                ensure(fs::read(&output).ok() == expected, &ran)?;
                flags.retain(|flag| !flag.starts_with("--topic"));
                flags.push(format!("--schema-id={}", repair["schema_id"]));
                let ran = run_on(payload, &args, &flags);
                ensure(ran.status == 0 && fs::read(&output).ok() == expected, &ran)
            }
        }
    });
}

#[test]
fn the_command_in_a_payloads_finding_removes_it() {
    let followed = std::cell::Cell::new(0);
    check_all("framing/diagnose.jsonl", |line, payload| {
        let (mut flags, scratch) = (context(line, "framing/registry"), Scratch::new());
        let (report, output) = (run_on(payload, &["explain"], &flags).json(), scratch.path("out"));
        let command = crate::blame::advised(&report["findings"][0]);
        // `bytes` only shows more.
        let Some(command) = command.filter(|it| it[0] != "bytes") else { return Ok(()) };
        let own =
            flags.iter().filter(|it| !it.starts_with("--part") || !command.contains(&"--part"));
        let ran = run_on(
            payload,
            &[&command[..], &["-o", &output]].concat(),
            &Vec::from_iter(own.cloned()),
        );
        ensure(ran.status == 0, &ran)?;
        flags.retain(|flag| !flag.starts_with("--with-header"));
        let ran = run_on(&fs::read(&output).unwrap(), &["explain"], &flags);
        followed.set(followed.get() + 1);
        ensure(ran.status == 0 && !ran.codes().contains(&line["cause"]), &ran)
    });
    assert!(followed.get() > 50, "{followed:?}");
}

#[test]
fn every_framing_is_written_as_its_own_library_writes_it() {
    check_all("framing/cases.jsonl", |case, payload| {
        let is_as_usual =
            ["note", "reader_schema_id"].iter().all(|field| case.get(field).is_none())
                && case["name"] != "proto-index-zero-long-form";
        let is_compressed = case["framing"] == "glue" && payload[1] != 0;
        let framing = text(&case["framing"]);
        if !is_as_usual && !["glue", "apicurio"].contains(&&*framing)
            || is_compressed
            || framing == "avro-container"
        {
            return Ok(());
        }
        let scratch = Scratch::new();
        let (mut flags, output) = (context(case, "framing/registry"), scratch.path("out"));
        flags.extend(
            (!case["schema_id"].is_null())
                .then(|| format!("--schema-id={}", text(&case["schema_id"]))),
        );
        flags.extend((case["id_bytes"] == 8).then(|| "--long-ids".into()));
        let ran = run_on(payload, &["reframe", "--to", &framing, "-o", &output], &flags);
        ensure(fs::read(&output).ok().as_deref() == Some(payload), &ran)?;
        ensure(
            framing != "confluent-header"
                || case["headers"].as_array().unwrap().contains(&ran.json()["headers"][0]),
            &ran,
        )
    });
}

/// The Avro record of `deliveries` in a frame with the id 7.
const DELIVERY: &[u8] =
    b"\0\0\0\0\x07\x0cyarrow\x10seedling\x34\xc3\xf5\x28\x5c\x8f\x1e\x84\x40\x01\x02\x06G33";

#[test]
fn without_schemas_the_frame_and_an_outline_are_shown() {
    let avro = run_on(DELIVERY, &["explain"], &[]).json();
    assert_eq!(
        (&avro["framing"], &avro["schema_id"], &avro["cause"]),
        (&json!("confluent"), &json!(7), &Value::Null)
    );
    assert_eq!(avro["outline"]["strings"], json!(["yarrow", "seedling", "G33"]));
    let protobuf = run_on(b"\0\0\0\0\x1f\x02\x02\x0a\x05thyme\x10\x3c", &["explain"], &[]).json();
    assert_eq!(
        (&protobuf["format"], &protobuf["message_indexes"]),
        (&json!("protobuf"), &json!([1]))
    );
    assert_eq!(protobuf["outline"]["fields"]["1"], "thyme");
}

#[test]
fn causes_with_a_signature_need_no_schemas() {
    let needs_schemas = [
        "bare-avro",
        "bare-avro-leading-zero",
        "framed-twice",
        "unknown-id",
        "wrong-schema-id",
        "protobuf-missing-indexes",
        "protobuf-deprecated-indexes",
        "truncated",
        "windowed-key",
    ];
    check_all("framing/diagnose.jsonl", |line, payload| {
        let ran = run_on(payload, &["explain"], &context(line, "")[1..]);
        ensure(
            ran.json()["cause"] == line["cause"] || needs_schemas.contains(&&*text(&line["cause"])),
            &ran,
        )
    });
}

#[test]
fn a_folder_of_plain_files_serves_a_frame_whose_id_it_does_not_know() {
    let report =
        run_on(DELIVERY, &["explain", "--schemas", &data("framing/plain")], &[]).ok().json();
    assert_eq!(
        (&report["value"]["parcel"], &report["schema"]["name"]),
        (&json!("yarrow"), &json!("example.nursery.Delivery"))
    );
}

#[test]
fn where_two_readings_fit_both_are_given() {
    // The long 1 after id 4, padded to three bytes; or one big-endian long.
    let flags =
        context(&json!({"topic": "tallies", "part": "key", "headers": []}), "framing/registry");
    let report = run_on(b"\0\0\0\0\x04\x82\x80\x01", &["explain"], &flags).json();
    assert_eq!(
        (&report["value"], &report["other_causes"]),
        (&json!(8193), &json!(["big-endian-number"]))
    );
}

#[test]
fn protobuf_fields_that_the_schema_lacks_stay_visible() {
    let payload = b"\0\0\0\0\x1f\0\x0a\x03ivy\x98\x06\x2a";
    let report =
        run_on(payload, &["explain", "--schemas", &data("framing/registry")], &[]).ok().json();
    assert_eq!(
        (&report["value"]["sensor"], &report["unknown_fields"]),
        (&json!("ivy"), &json!({"#99": 42}))
    );
}

#[test]
fn unknown_fields_are_named_by_their_path_and_map_keys_are_none() {
    let scratch = Scratch::new();
    let proto = "syntax = 'proto3'; message M { map<string, N> m = 1; } message N { int32 a = 1; }";
    let schema = scratch.file("m.proto", proto);
    let entry = b"\x0a\x0a\x0a\x02#a\x12\x04\x08\x01\x28\x05";
    let (empty, nested, twice) = (b"\x12\x00", b"\x1a\x02\x08\x07", b"\x20\x01\x20\x02");
    let payload = [&b"\0\0\0\0\x01\0"[..], entry, empty, nested, twice].concat();
    let report = run_on(&payload, &["explain", "--value-schema", &schema], &[]).ok().json();
    assert_eq!(
        report["unknown_fields"],
        json!({"m[\"#a\"].#5": 5, "#2": "", "#3.1": 7, "#4[0]": 1, "#4[1]": 2})
    );
}

#[test]
fn json_is_validated_on_request() {
    let (payload, schemas) = (b"\0\0\0\0\x29{\"stars\":\"many\"}", data("framing/registry"));
    assert_eq!(run_on(payload, &["explain", "--schemas", &schemas], &[]).status, 0);
    assert_eq!(
        run_on(payload, &["explain", "--schemas", &schemas, "--validate"], &[]).codes(),
        ["schema-violation"]
    );
}

#[test]
fn a_schema_without_an_id_gets_the_request_that_registers_it() {
    let (scratch, schema) = (Scratch::new(), data("framing/plain/delivery.avsc"));
    let args = [
        "reframe",
        "--to=confluent",
        "--topic=parcels",
        "--value-schema",
        &schema,
        "-o",
        &scratch.path("out"),
    ];
    let ran = run_on(&DELIVERY[5..], &args, &[]);
    assert_eq!(
        (ran.status, ran.codes(), scratch.names()),
        (1, vec![json!("schema-not-registered")], vec![])
    );
    let request = &ran.json()["registrations"][0];
    let body: Value = serde_json::from_str(request["body"].as_str().unwrap()).unwrap();
    assert_eq!(
        (&request["path"], &body["schema"]),
        (&json!("/subjects/parcels-value/versions"), &json!(fs::read_to_string(&schema).unwrap()))
    );
    run_on(&DELIVERY[5..], &args, &["--schema-id=7".into()]).ok();
    assert_eq!(fs::read(scratch.path("out")).unwrap(), DELIVERY);
}

#[test]
fn a_payload_survives_a_trip_through_every_framing() {
    let (scratch, schema) =
        (Scratch::new(), format!("--value-schema={}", data("framing/plain/delivery.avsc")));
    let (mut payload, output) = (DELIVERY.to_vec(), scratch.path("out"));
    let glue = "--schema-id=ee60d4e8-32ec-417b-a0ef-365affb756e1";
    let trip: [&[&str]; 6] = [
        &["--to=glue", "--zlib", glue],
        &["--to=avro-container"],
        &["--to=avro-single-object"],
        &["--to=apicurio", "--long-ids", "--schema-id=9"],
        &["--to=none"],
        &["--to=confluent", "--schema-id=7"],
    ];
    for step in trip {
        run_on(&payload, &[&["reframe", "--force", "-o", &output, &schema], step].concat(), &[])
            .ok();
        assert_ne!(
            std::mem::replace(&mut payload, fs::read(&output).unwrap()),
            payload,
            "{step:?}"
        );
    }
    assert_eq!(payload, DELIVERY);
}

#[test]
fn inspect_explains_a_framed_payload_and_points_to_explain_for_others() {
    let scratch = Scratch::new();
    let report = run(&[&scratch.file("value", DELIVERY), "--json"]).ok().json();
    assert_eq!((&report["kind"], &report["records"]), (&json!("payload"), &json!(0)));
    assert!(["batches", "first_offset", "last_offset"].iter().all(|it| report.get(it).is_some()));
    assert!(run(&[&scratch.file("other", &DELIVERY[5..])]).stdout.contains("recordscope explain"));
}

#[test]
fn no_damage_to_a_payload_makes_any_question_panic() {
    use recordscope_core::ops::{bytes, explain, reframe};
    use recordscope_core::payload::{Decoding, Framing, Part, Payload};

    let mut sources = recordscope_native::SchemaSources::default();
    sources.places.push(data("framing/registry").into());
    let decodings = [sources.load(Default::default()).unwrap().0, Decoding::default()];
    let options = reframe::ReframeOptions::new(Framing::Confluent);
    for (seed, line) in (0..).zip(read_lines(&data("framing/diagnose.jsonl"))) {
        let whole = unbase64(&line["payload"]);
        for (at, byte) in noise(seed, whole.len().min(20)).into_iter().enumerate() {
            let flipped = [&whole[..at], &[byte], &whole[at + 1..]].concat();
            for (damaged, decoding) in [&whole[..at], &flipped]
                .into_iter()
                .flat_map(|it| decodings.iter().map(move |decoding| (it, decoding)))
            {
                let payload = Payload::new(
                    if at % 2 == 0 { Part::Key } else { Part::Value },
                    Some(damaged),
                    [],
                );
                assert!(explain::payload(decoding, payload).format.is_some());
                let fields = bytes::annotate_payload(decoding, payload).fields;
                assert_eq!(fields.last().unwrap().end, damaged.len() as u64);
                let (output, report) = reframe::payload(decoding, payload, &options);
                assert_eq!(output.is_none(), report.refused);
            }
        }
    }
}

#[test]
fn a_payload_that_starts_like_a_batch_is_still_a_payload() {
    let nulls = [&b"\0\0\0\0\x07\0\0\0\0\0\0\x40\0\0\0\0\x02\x64"[..], &[b'a'; 50]].concat();
    assert_eq!(run_on(&nulls, &["explain"], &[]).json()["kind"], "payload");
    let torn = &fs::read(data("framing/topics/orders.log")).unwrap()[..70];
    assert_eq!(run_on(torn, &["explain"], &[]).json()["kind"], "topic");
}

#[test]
fn a_wrapper_comes_off_without_a_schema() {
    let scratch = Scratch::new();
    let ran = run_on(
        base64(DELIVERY).as_bytes(),
        &["reframe", "--to=confluent", "--as=payload", "-o", &scratch.path("out")],
        &[],
    );
    assert_eq!(
        (ran.ok().codes(), fs::read(scratch.path("out")).unwrap()),
        (vec![json!("schema-needed")], DELIVERY.into())
    );
}

/// `explain`, or `reframe`, for the payload of a topic whose consumer reads Avro.
fn in_topic(payload: &[u8], args: &[&str], topic: &str, part: &str) -> Ran {
    let line = json!({"topic": topic, "part": part, "headers": [], "consumer": "avro"});
    run_on(payload, args, &context(&line, "framing/registry"))
}

#[test]
fn a_chance_fit_does_not_hide_the_cause() {
    let order = b"\x98\x0d\x02a\x08\x02\x02\x02b\x00\x02\x01";
    let apicurio_with_a_known_id = [&b"\0\0\0\0\0\0\0\0\x06"[..], order].concat();
    for (payload, topic, part, cause) in [
        (&apicurio_with_a_known_id[..], "orders", "value", "apicurio-8-byte-id"),
        (&643.82f64.to_le_bytes(), "weights", "value", "bare-avro"),
        (b"1904", "shed.public.stock", "key", "plain-string"),
        (b" north-bench-0042", "deliveries-by-label", "key", "bare-avro"),
        (b"\0\0\0", "cuttings", "value", "truncated"),
    ] {
        assert_eq!(in_topic(payload, &["explain"], topic, part).json()["cause"], cause, "{topic}");
    }
}

#[test]
fn a_repair_keeps_the_order_of_a_map_and_reads_connects_decimals() {
    let inventory =
        r#"{"counts": [], "names": {"z": "1", "a": "2"}, "shelves": [], "closing": ""}"#;
    let order = r#"{"order_id": 6, "plant": "a", "quantity": 1, "state": "SENT", "placed_at": 0, "total": "B/Y="}"#;
    let envelope = format!(r#"{{"schema": {{"type": "struct"}}, "payload": {order}}}"#);
    for (json, id, ending) in
        [(inventory, "13", &b"\x02z\x021\x02a\x022\0\0\0"[..]), (&envelope, "11", b"\x04\x07\xf6")]
    {
        let scratch = Scratch::new();
        let args = ["reframe", "--to", "confluent", "--schema-id", id, "-o", &scratch.path("out")];
        assert_eq!(in_topic(json.as_bytes(), &args, "", "value").status, 0, "{json}");
        assert!(fs::read(scratch.path("out")).unwrap().ends_with(ending), "{json}");
    }
}

#[test]
fn apicurio_names_a_message_in_either_part_and_in_every_version() {
    let scratch = Scratch::new();
    let text = "syntax = 'proto3'; message Item { int32 top = 1; }
        message Order { int32 id = 1; message Item { int32 id = 1; } }";
    let entry = json!({"id": 1, "schemaType": "PROTOBUF", "schema": text});
    let schemas = scratch.file("1.json", entry.to_string());
    let (bare, named): (&[u8], &[u8]) = (b"\x08\x05", b"\x07\x0a\x05Order\x08\x05");
    let (order, java_class) = ("T3JkZXI=", "Y29tLmFjbWUuT3JkZXI=");
    for (part, payload, name, value) in [
        ("key", bare, "apicurio.protobuf.type.key", order),
        ("value", bare, "apicurio.value.msgType", java_class),
        ("value", bare, "apicurio.value.msgType", "T3JkZXIuSXRlbQ=="),
        ("value", bare, "apicurio.value.type", order),
        ("value", named, "apicurio.protobuf.type", order),
    ] {
        let id = format!("apicurio.{part}.contentId=AAAAAAAAAAE=");
        let flags = [id, format!("{name}={value}")].map(|it| format!("--with-header={it}"));
        let place = ["--as", "payload", "--schemas", &schemas, "--part", part];
        let report = run_on(payload, &[&["explain"], &place[..]].concat(), &flags).json();
        let read = (&report["framing"], &report["value"]);
        assert_eq!(read, (&json!("apicurio-header"), &json!({"id": 5})), "{name}: {report}");
    }
}
