//! A failure is the record's, the consumer's or recordscope's, and only the first is skipped.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use recordscope_core::record::{BatchSettings, Builder, Header};
use serde_json::{Value, json};

use crate::support::*;

/// A value of [`transfer`] with the id 7.
const SOUND: &[u8] = b"\0\0\0\0\x07\x06ivy\x06elm";

fn record(name: &str, fields: &[&str]) -> Value {
    let fields: Vec<_> = fields.iter().map(|it| json!({"name": it, "type": "string"})).collect();
    json!({"type": "record", "name": name, "fields": fields})
}

/// Schema 7 as a registry gives it, with `more` fields.
fn transfer(more: Value) -> Value {
    let schema = record("Transfer", &["to", "from"]).to_string();
    let mut entry = json!({"id": 7, "subject": "pay-value", "version": 1, "schema": schema});
    entry.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    entry
}

fn protobuf(text: &str) -> Value {
    transfer(json!({"schemaType": "PROTOBUF", "schema": text}))
}

/// A partition of the topic `pay`, and its schemas.
struct Topic {
    scratch: Scratch,
}

impl Topic {
    fn new(schema: Value, values: &[&[u8]]) -> Self {
        let scratch = Scratch::new();
        scratch.file("schemas/7.json", schema.to_string());
        let batches = (0..).zip(values).flat_map(|(offset, value)| unkeyed(offset, value));
        scratch.file("pay-0/00000000000000000000.log", Vec::from_iter(batches));
        Self { scratch }
    }

    fn run(&self, command: &str, flags: &[&str]) -> Ran {
        let (log, schemas) = (self.scratch.path("pay-0"), self.scratch.path("schemas"));
        run(&[&[command, &log, "--schemas", &schemas], flags].concat())
    }

    fn explain(&self, flags: &[&str]) -> Value {
        self.run("explain", &[flags, &["--json"]].concat()).json()
    }

    fn records(&self, flags: &[&str]) -> Vec<Value> {
        self.run("records", &[flags, &["--json"]].concat()).ok().lines()
    }
}

fn picked(list: &Value, fields: &[&str]) -> Value {
    let pick = |item: &Value| Value::from_iter(fields.iter().map(|&field| item[field].clone()));
    list.as_array().unwrap().iter().map(pick).collect()
}

/// The one finding of a report that has no pill.
#[track_caller]
fn assert_no_skip(report: &Value, verdict: &str, code: &str, blame: Value) {
    assert_eq!(
        (&report["verdict"], picked(&report["findings"], &["code", "blame"]), &report["skips"]),
        (&json!(verdict), json!([[code, blame]]), &json!([])),
        "{report}"
    );
}

#[test]
fn a_skip_covers_only_pills_and_counts_them() {
    let topic = Topic::new(transfer(json!({})), &[SOUND, b"oops", b"{}", SOUND, b"oops"]);
    let skips =
        |flags| picked(&topic.explain(flags)["skips"], &["first_offset", "last_offset", "records"]);
    assert_eq!(skips(&[]), json!([[1, 2, 2], [4, 4, 1]]));
    assert_eq!(skips(&["--grep=oops"]), json!([[1, 1, 1], [4, 4, 1]]));
    assert_eq!(
        picked(&topic.explain(&[])["findings"], &["blame"]),
        json!([["record"], ["record"]])
    );
    assert!(topic.run("explain", &[]).stdout.contains("# at 1-2, skips 2 records"));
}

#[test]
fn what_recordscope_lacks_is_no_pill() {
    let reference = json!([{"name": "Party", "subject": "party", "version": 1}]);
    let rule = |phase: &str, kind: &str| json!({"ruleSet": {phase: [{"name": "a", "type": kind}]}});
    for (more, code) in [
        (json!({"references": reference}), "bad-schema"),
        (json!({"id": 8, "schema": "\"boolean\""}), "unknown-id"),
        (rule("encodingRules", "ENCRYPT_PAYLOAD"), "encrypted"),
        (rule("domainRules", "ENCRYPT"), "encrypted"),
    ] {
        let topic = Topic::new(transfer(more), &[SOUND, SOUND]);
        assert_no_skip(&topic.explain(&[]), "unknown", code, json!("reader"));
        assert!(topic.run("explain", &[]).stdout.starts_with("Cannot tell:"), "{code}");
    }
    let disabled =
        json!({"ruleSet": {"encodingRules": [{"type": "ENCRYPT_PAYLOAD", "disabled": true}]}});
    assert_eq!(Topic::new(transfer(disabled), &[SOUND]).explain(&[])["verdict"], "sound");
}

#[test]
fn what_was_not_checked_is_not_called_sound() {
    let topic = Topic::new(transfer(json!({})), &[SOUND]);
    assert!(topic.run("explain", &[]).ok().stdout.starts_with("No poison pills"));
    assert!(topic.run("explain", &["--from-offset=9"]).stdout.starts_with("Cannot tell:"));
    assert!(
        run(&["explain", &topic.scratch.path("pay-0")]).ok().stdout.starts_with("Cannot tell:")
    );
    let empty = topic.scratch.file("orders.kcat", "");
    assert!(run(&["explain", &empty]).stdout.starts_with("Cannot tell:"));
    assert_eq!(run(&["explain", &empty, "--json"]).json()["findings"][0]["blame"], "reader");
}

#[test]
fn a_schema_that_fits_no_record_blames_none() {
    let scratch = Scratch::new();
    let schema = scratch.file("a.avsc", record("Transfer", &["to", "from"]).to_string());
    let explain = |values: &[&[u8]]| {
        let log = Vec::from_iter((0..).zip(values).flat_map(|(offset, it)| unkeyed(offset, it)));
        run_with(&["explain", "-", "--json", "--value-schema", &schema], &log).json()
    };
    assert_no_skip(&explain(&[b"oops", b"oops"]), "unknown", "plain-string", Value::Null);
    assert_eq!(explain(&[&SOUND[5..], b"oops", &SOUND[5..]])["skips"][0]["first_offset"], 1);

    // Here the id 7 is another topic's, as when the schemas are those of another registry.
    let topic =
        Topic::new(transfer(json!({"subject": "x-value", "schema": "\"boolean\""})), &[SOUND]);
    topic
        .scratch
        .file("schemas/8.json", transfer(json!({"id": 8, "schema": "\"null\""})).to_string());
    assert_no_skip(&topic.explain(&[]), "unknown", "bad-payload", Value::Null);
}

#[test]
fn a_header_that_a_dump_has_cut_is_no_pill() {
    let (mut builder, mut log) = (Builder::default(), Vec::new());
    let mut batch = builder.begin(BatchSettings::new(2), &mut log).unwrap();
    let header = Header { name: b"apicurio.value.globalId", value: Some(b"") };
    batch.append(0, 1, None, Some(&SOUND[5..]), [header]).unwrap();
    batch.finish().unwrap();
    let topic = Topic::new(transfer(json!({})), &[]);
    topic.scratch.file("pay-0/00000000000000000000.log", log);
    assert_no_skip(&topic.explain(&[]), "unknown", "id-header-cut", json!("reader"));
}

#[test]
fn a_url_without_a_registry_is_an_input_that_cannot_be_read() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/wrong", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let body = r#"{"error_code":404,"message":"HTTP 404 Not Found"}"#;
            let head = "HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length";
            let _ = write!(stream, "{head}: {}\r\n\r\n{body}", body.len());
        }
    });
    let ran = run_with(&["explain", "-", "--schemas", &url], &unkeyed(0, SOUND));
    assert_eq!((ran.status, &*ran.stdout), (2, ""));
    assert!(ran.stderr.contains("check the URL"), "{ran:?}");
}

#[test]
fn a_wrong_deserializer_or_schema_is_the_consumers() {
    let topic = Topic::new(transfer(json!({})), &[SOUND, SOUND]);
    let report = topic.explain(&["--expect=protobuf"]);
    assert_no_skip(&report, "consumer", "other-format", json!("consumer"));
    let reader = topic.scratch.file("7.avsc", record("Transfer", &["payer", "payee"]).to_string());
    let report = topic.explain(&["--reader-schema", &reader]);
    assert_no_skip(&report, "consumer", "incompatible-schema", json!("consumer"));
    assert!(!report["findings"][0]["fix"].as_str().unwrap().contains("reframe"));

    let all_json = run_with(&["explain", "-", "--expect=avro", "--json"], &unkeyed(0, b"{}"));
    assert_no_skip(&all_json.json(), "unknown", "plain-json", Value::Null);
}

#[test]
fn reframe_does_not_relabel_what_a_reader_cannot_read() {
    let topic = Topic::new(transfer(json!({})), &[SOUND]);
    topic.scratch.file("schemas/8.avsc", record("Transfer", &["payer", "payee"]).to_string());
    let output = topic.scratch.path("out.log");
    let flags = ["--to=confluent", "--schema-id=8", "--reader-schema-id=8", "-o", &output];
    assert_eq!(topic.run("reframe", &flags).status, 1);
    assert_eq!(fs::read(output).unwrap(), unkeyed(0, SOUND));
}

#[test]
fn a_records_name_plays_no_part_in_resolution() {
    let topic = Topic::new(transfer(json!({})), &[SOUND]);
    let (renamed, other) = (record("Payment", &["from"]), record("Refund", &["reason"]));
    for reader in [renamed.clone(), json!(["null", other, renamed])] {
        let reader = topic.scratch.file("reader.avsc", reader.to_string());
        assert_eq!(
            topic.records(&["--reader-schema", &reader])[0]["value"],
            json!({"from": "elm"})
        );
    }
}

#[test]
fn what_java_reads_gives_its_value_and_a_warning() {
    let padded = [SOUND, b"\0\0\0"].concat();
    for (value, code, to) in [
        (&padded[..], "trailing-bytes", "ivy"),
        (b"\0\0\0\0\x07\x06iv\xe9\x06elm", "string-not-utf8", "iv\u{fffd}"),
    ] {
        let topic = Topic::new(transfer(json!({})), &[SOUND, value, SOUND]);
        for flags in [&["--json"][..], &["--json", "--expect=avro"]] {
            assert_no_skip(&topic.run("explain", flags).ok().json(), "sound", code, Value::Null);
        }
        assert_eq!(
            picked(&topic.records(&[]).into(), &["value", "value_warning", "error"])[1],
            json!([{"to": to, "from": "elm"}, code, null])
        );
        let csv = topic.run("export", &["-o", "-", "--format", "csv"]).ok().stdout;
        let last_cells = csv.lines().filter_map(|line| line.rsplit(',').next());
        assert_eq!(Vec::from_iter(last_cells), ["warning", "", code, ""]);
        let output = topic.scratch.path("out.log");
        topic.run("reframe", &["--to=confluent", "--map=7=9", "-o", &output]).ok();
        let written = unbase64(&records_of(&batches(&output))[1]["value"]);
        assert_eq!(written, [b"\0\0\0\0\x09", &value[5..]].concat());
    }
}

#[test]
fn a_missing_required_field_is_a_pill() {
    let schema = protobuf("message M { required int32 a = 1; optional int32 b = 2; }");
    let topic = Topic::new(schema, &[b"\0\0\0\0\x07\0\x08\x01", b"\0\0\0\0\x07\0\x10\x01"]);
    let report = topic.explain(&[]);
    assert_eq!(
        picked(&report["findings"], &["code", "blame", "first_offset"]),
        json!([["missing-required-field", "record", 1]])
    );
    assert_eq!(topic.records(&[])[1]["value_problem"]["value"], json!({"b": 1}));

    // Tables decode the payloads of a batch together.
    let (mut builder, mut log) = (Builder::default(), Vec::new());
    let mut batch = builder.begin(BatchSettings::new(2), &mut log).unwrap();
    for offset in 0..100 {
        let value = [0, 0, 0, 0, 7, 0, if offset == 70 { 0x10 } else { 0x08 }, 1];
        batch.append(offset, 1, None, Some(&value[..]), []).unwrap();
    }
    batch.finish().unwrap();
    topic.scratch.file("pay-0/00000000000000000000.log", log);
    let output = topic.scratch.path("out.csv");
    topic.run("export", &["-o", &output]);
    assert_eq!(fs::read_to_string(output).unwrap().matches("missing-required-field").count(), 1);
}

#[test]
fn editions_and_infinite_options_are_read() {
    let value_with = |text: &str| {
        let line = Topic::new(protobuf(text), &[b"\0\0\0\0\x07\0\x08\0"]).records(&[]).remove(0);
        if line["error"].is_null() { line["value"].clone() } else { line["error"].clone() }
    };
    let fields = "int32 a = 1; int32 b = 2 [features.field_presence = EXPLICIT, default = 4];
        int32 c = 3 [features.field_presence = IMPLICIT]; int32 d = 4; map<string, M> e = 5;
        repeated int32 f = 6 [features.repeated_field_encoding = EXPANDED]; oneof g { M h = 7; }";
    let edition = |option| format!("// é\nedition = \"2023\"; {option} message M {{ {fields} }}");
    assert_eq!(value_with(&edition("")), json!({"a": 0, "c": 0, "e": {}, "f": []}));
    assert_eq!(
        value_with(&edition("option features.field_presence = IMPLICIT;")),
        json!({"a": 0, "c": 0, "d": 0, "e": {}, "f": []})
    );
    assert_eq!(value_with(&edition("option features.message_encoding = DELIMITED;")), "bad-schema");
    let infinite = "message M { optional int32 a = 1 [(low) = -inf, (range) = { min: -inf }];
        optional double b = 2 [default = -inf]; }";
    assert_eq!(value_with(infinite), json!({"a": 0}));
}

#[test]
fn a_message_gives_a_skip_only_if_the_record_is_to_blame() {
    let trace = |part: &str, cause: &str| {
        format!("Error deserializing {part} for partition pay-0 at offset 716.\nCaused by: {cause}")
    };
    let corrupt = |what| {
        format!("{what} for partition pay-0 at offset 716 is invalid, cause: Record is corrupt")
    };
    let refused = "Error retrieving Avro value schema for id 7: Unauthorized; error code: 401";
    for (text, blame, skips) in [
        (trace("VALUE", "Unknown magic byte!"), json!("record"), true),
        (trace("KEY", "Unknown magic byte!"), Value::Null, false),
        (trace("VALUE", "java.lang.NullPointerException"), Value::Null, false),
        (trace("VALUE", "No type information in headers"), json!("consumer"), false),
        (
            trace("VALUE", "The class 'a.Pay' is not in the trusted packages: [java.util]"),
            json!("consumer"),
            false,
        ),
        (trace("VALUE", "Could not find class a.B"), json!("consumer"), false),
        (trace("VALUE", refused), json!("consumer"), false),
        (corrupt("Record"), json!("record"), true),
        (corrupt("Record batch"), json!("record"), false),
    ] {
        let report = run(&["explain", "--json", "--text", &text]).ok().json();
        assert_eq!(
            (
                &report["blame"],
                report["findings"][0].get("blame"),
                report["skip_command"].is_string()
            ),
            (&blame, Some(&blame), skips),
            "{text}"
        );
    }
}

#[test]
fn the_codes_of_other_programs_are_not_kafkas() {
    let cause = |text| run(&["explain", "--json", "--text", text]).json()["cause"].clone();
    for text in [
        "Unexpected character (':' (code 58)): was expecting comma",
        "Code: 27. DB::Exception: Cannot parse input",
        "Process finished with exit code 1",
        "the job exited with error code 1",
        "MySQL error code: 28",
        "Command \"python setup.py egg_info\" failed with error code 1",
        "Error: 14 UNAVAILABLE: No connection established",
        "2024-01-31 12:00:00 ERROR 1 --- [main] failed",
    ] {
        assert_eq!(cause(text), Value::Null, "{text}");
    }
    for text in ["errorCode=35", "the fetch failed with error 35", "KafkaError{code=X,val=35}"] {
        assert_eq!(cause(text), "UNSUPPORTED_VERSION", "{text}");
    }
}

/// The arguments of the command that a finding's fix quotes.
pub fn advised(finding: &Value) -> Option<Vec<&str>> {
    let command = finding["fix"].as_str()?.split("`recordscope ").nth(1)?.split('`').next()?;
    Some(command.split(' ').collect())
}

#[test]
fn the_command_in_a_logs_finding_removes_it() {
    let (log, scratch) = (data("framing/topics/deliveries.log"), Scratch::new());
    let schemas = format!("--schemas={}", data("framing/registry"));
    let (output, mut followed) = (scratch.path("deliveries.log"), 0);
    for finding in
        run(&["explain", &log, &schemas, "--json"]).json()["findings"].as_array().unwrap()
    {
        let Some(command) = advised(finding) else { continue };
        run(&[&command[..], &[&log, &schemas, "--force", "-o", &output]].concat());
        let left = run(&["explain", &output, &schemas, "--json"]).codes();
        assert!(!left.contains(&finding["code"]), "{finding}");
        followed += 1;
    }
    assert_eq!(followed, 4);
}

#[test]
fn a_trace_gets_no_skip_unless_its_own_record_is_to_blame() {
    let stuck =
        |place| format!("Error deserializing key/value for partition {place}.\nCaused by: ");
    let (one, other) = (stuck("orders-0 at offset 42"), stuck("pay-1 at offset 9"));
    let avro = "Error deserializing Avro message for id 7\nCaused by: ";
    let json = "com.fasterxml.jackson.core.JsonParseException: Unexpected character";
    for (text, has_skip) in [
        (format!("{one}Unknown magic byte!\n{one}Unknown magic byte!"), true),
        (format!("{other}something else\n{one}Unknown magic byte!"), false),
        (format!("{one}{avro}java.net.ConnectException: Connection refused"), false),
        (format!("{one}{avro}{json}\n at schemaregistry.client.rest.RestService.send"), false),
        (
            format!("{one}Can't deserialize data [[0, 0, 0, 0, 7, 8, 102, 101, 114, 110]]\n{json}"),
            false,
        ),
    ] {
        let report = run(&["explain", "--json", "--text", &text]).json();
        assert_eq!(report["skip_command"].is_string(), has_skip, "{text}");
    }
    let text = "The class 'com.acme.B' is not in the trusted packages: [java.util].";
    assert_eq!(run(&["explain", "--json", "--text", text]).json()["cause"], "untrusted-package");
}

/// [`transfer`] as 7, and as 8 with its fields in the other order.
fn with_swapped_version(values: &[&[u8]]) -> Topic {
    let topic = Topic::new(transfer(json!({})), values);
    let schema = record("Transfer", &["from", "to"]).to_string();
    let later = transfer(json!({"id": 8, "version": 2, "schema": schema}));
    topic.scratch.file("schemas/8.json", later.to_string());
    topic
}

impl Topic {
    /// The status of `reframe`, and the raw records that it writes.
    fn reframe(&self, flags: &[&str]) -> (i32, Vec<Value>) {
        let output = self.scratch.path("out.log");
        let ran =
            self.run("reframe", &[&["--to=confluent", "--force", "-o", &output], flags].concat());
        (ran.status, run(&["records", &output, "--raw", "--json"]).lines())
    }
}

#[test]
fn no_repair_gives_bytes_to_another_version() {
    let (wrapped, line) = (base64(SOUND), [SOUND, b"\n"].concat());
    let topic = with_swapped_version(&[SOUND, SOUND, SOUND, wrapped.as_bytes(), &line]);
    let (_, written) = topic.reframe(&["--schema-id=8"]);
    assert_eq!(column(&written, "value"), vec![json!(base64(SOUND)); 5]);

    let (lone, schemas) = (topic.scratch.file("v.bin", SOUND), topic.scratch.path("schemas"));
    let flags = ["--to=confluent", "--schema-id=8", "-o", &topic.scratch.path("v8.bin")];
    assert_eq!(run(&[&["reframe", &lone, "--schemas", &schemas], &flags[..]].concat()).status, 1);

    let topic = with_swapped_version(&[SOUND, SOUND, &SOUND[5..]]);
    assert_eq!(advised(&topic.explain(&[])["findings"][0]), None);
    assert_eq!(topic.reframe(&[]).0, 1);
}

#[test]
fn what_may_be_sound_gets_no_skip() {
    let later = [b"\0\0\0\0\x08", &SOUND[5..]].concat();
    let report = Topic::new(transfer(json!({})), &[SOUND, SOUND, &later]).explain(&[]);
    assert_no_skip(&report, "unknown", "unknown-id", json!("reader"));
    assert_eq!(advised(&report["findings"][0]), None);

    let line = [SOUND, b"\n"].concat();
    let report = Topic::new(transfer(json!({})), &[SOUND, SOUND, &line]).explain(&[]);
    assert_no_skip(&report, "unknown", "trailing-newline", Value::Null);

    let apicurio = [b"\0\0\0\0", SOUND].concat();
    let topic = Topic::new(transfer(json!({})), &[&apicurio, &apicurio]);
    let report = topic.explain(&["--expect=avro"]);
    assert_eq!((&report["verdict"], &report["skips"]), (&json!("consumer"), &json!([])));

    let dumped = |offset, value| json!({"topic": "pay", "partition": 0, "offset": offset, "timestamp": 1, "value": value});
    let values =
        ["\0\0\0\0\x07\x06ivy\x06elm", "\0\0\0\0\x07\x06ivy\x06elm", "\0\0\0\0\x07\u{fffd}\x01"];
    let lines = (0..).zip(values).map(|(offset, value)| format!("{}\n", dumped(offset, value)));
    let dump = topic.scratch.file("rpk.json", lines.collect::<String>());
    let report =
        run(&["explain", &dump, "--schemas", &topic.scratch.path("schemas"), "--json"]).json();
    assert_eq!((&report["verdict"], &report["skips"]), (&json!("unknown"), &json!([])));
}

#[test]
fn a_key_keeps_its_window_and_plain_keys_are_no_pills() {
    let keyed = |key: &[u8]| {
        let topic = Topic::new(transfer(json!({})), &[]);
        let of_keys = transfer(json!({"id": 6, "subject": "pay-key", "schema": "\"string\""}));
        topic.scratch.file("schemas/6.json", of_keys.to_string());
        let (mut builder, mut bytes) = (Builder::default(), Vec::new());
        let mut batch = builder.begin(BatchSettings::new(2), &mut bytes).unwrap();
        batch.append(0, FIRST_TIME, Some(key), Some(SOUND), []).unwrap();
        batch.finish().unwrap();
        topic.scratch.file("pay-0/00000000000000000000.log", bytes);
        topic
    };
    let windowed = [&b"\0\0\0\0\x06\x02k"[..], &FIRST_TIME.to_be_bytes()].concat();
    let topic = keyed(&windowed);
    assert_eq!(advised(&topic.explain(&[])["findings"][0]), None);
    assert_eq!(topic.reframe(&["--schema-id=7"]).1[0]["key"], base64(&windowed));
    assert_eq!(keyed(b"customer-1").explain(&[])["skips"], json!([]));
}

#[test]
fn a_repair_rounds_no_number() {
    let fields = json!([{"name": "f", "type": "float"}, {"name": "d", "type": "double"}]);
    let schema = json!({"type": "record", "name": "N", "fields": fields}).to_string();
    for (value, status) in [
        (r#"{"f":0.1,"d":9007199254740992}"#, 0),
        (r#"{"f":16777217,"d":1}"#, 1),
        (r#"{"f":1,"d":9007199254740993}"#, 1),
        (r#"{"f":1,"d":12345678901234567.89}"#, 1),
    ] {
        let topic = Topic::new(transfer(json!({"schema": schema})), &[value.as_bytes()]);
        assert_eq!(topic.reframe(&[]).0, status, "{value}");
    }
}
