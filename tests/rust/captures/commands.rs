//! Each command, given a capture.

use serde_json::{Value, json};

use super::{all_captures, capture, pick};
use crate::support::*;

fn inspect(name: &str) -> Value {
    run(&[&capture(name), "--json"]).ok().json()
}

/// The clients that the findings of one code name.
fn named_in(report: &Value, code: &str) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["code"] == code);
    findings.map(|it| it["message"].as_str().unwrap().split('`').nth(1).unwrap().into()).collect()
}

#[test]
fn inspect_counts_what_the_lists_have_and_finds_no_fault_with_new_clients() {
    for facts in read_lines(&capture("expected/captures.jsonl")) {
        let name = facts["file"].as_str().unwrap();
        let report = inspect(name);
        assert_eq!(
            (&report["kind"], &report["records"]),
            (&"capture".into(), &facts["records"]),
            "{name}"
        );
        let strays = u64::from(name == "mid-connection-produce.pcap");
        assert_eq!(
            report["traffic"]["requests"],
            facts["requests"].as_u64().unwrap() - strays,
            "{name}"
        );
        if ["java", "librdkafka", "kcat", "many"].iter().any(|start| name.starts_with(start)) {
            assert_eq!(report["findings"], json!([]), "{name}");
        }
    }
}

#[test]
fn inspect_names_clients_and_their_trouble() {
    let client = &inspect("kcat.pcap")["traffic"]["clients"][0];
    assert_eq!(
        (&client["software"], &client["software_version"]),
        (&"librdkafka".into(), &"2.0.2".into())
    );
    let apis = pick(client["apis"].as_array().unwrap(), &["api", "api_version"]);
    assert_eq!(apis[..2], [r#"["Produce",7]"#, r#"["Fetch",11]"#]);

    let report = inspect("zstd-old-client.pcap");
    assert_eq!(
        named_in(&report, "stuck-consumer"),
        ["py-0.10", "py-0.10", "py-0.11.0", "py-0.9", "py-0.9"]
    );
    assert!(
        report["findings"][0]["message"].as_str().unwrap().contains("UNSUPPORTED_COMPRESSION_TYPE")
    );
    assert_eq!(named_in(&report, "down-converted"), ["py-0.10", "py-0.9"]);
    assert!(named_in(&report, "refused-by-kafka-4").contains(&"py-0.9".into()));
    assert_eq!(named_in(&inspect("kafka-python-0.11.0.pcap"), "down-converted"), [""; 0]);
    assert_eq!(named_in(&inspect("kafka-python-2.1.0.pcap"), "refused-by-kafka-4"), [""; 0]);
}

#[test]
fn standard_input_gives_what_the_file_does() {
    let path = capture("java-client.pcapng");
    for command in ["records", "requests", "inspect"] {
        let piped = run_with(&[command, "-", "--json"], &std::fs::read(&path).unwrap()).ok().stdout;
        let from_file = run(&[command, &path, "--json"]).ok().stdout;
        assert_eq!(piped, from_file.replace("\"java-client.pcapng\"", "null"), "{command}");
    }
}

#[test]
fn requests_are_filtered() {
    let frames = |flags: &str| {
        let path = capture("errors.pcap");
        let args = [vec!["requests", &path, "--json"], flags.split(' ').collect()].concat();
        json!(column(&run(&args).ok().lines(), "frame"))
    };
    assert_eq!(frames("--errors"), json!([17, 30, 34, 46, 48, 50, 52]));
    assert_eq!(frames("--api produce --client-id versions"), json!([30, 34]));
    assert_eq!(frames("--api api-versions"), json!([4, 13]));
    assert_eq!(frames("--topic cut --partition 0"), json!([46, 48, 50]));
    assert_eq!(frames("--tail 3 --limit 2"), json!([48, 50]));
    assert_eq!(frames("--slower-than 60000"), json!([]));
    assert_eq!(frames("--until 2020-01-01"), json!([]));
    assert_eq!(run(&["requests", &capture("errors.pcap"), "--api", "fetsh"]).status, 2);

    let refusal = run(&["requests", &data("batches/segment-v0-none.log"), "--json"]);
    assert_eq!((refusal.status, &refusal.findings()[0]["code"]), (1, &"no-kafka-traffic".into()));
}

#[test]
fn no_command_shows_credentials() {
    for capture in all_captures()
        .iter()
        .filter(|path| path.ends_with("sasl.pcap") || path.ends_with("admin.pcap"))
    {
        for command in ["inspect", "requests", "records", "explain"] {
            for ran in [run(&[command, capture]), run(&[command, capture, "--json"])] {
                assert!(
                    ran.status == 0 && !format!("{ran:?}").contains("dummy-"),
                    "{command}: {ran:?}"
                );
            }
        }
    }
}

#[test]
fn the_lines_of_a_capture_build_a_segment() {
    let cases: [(&str, &[&str]); 4] = [
        ("kcat.pcap", &["records", "--raw", "--api", "fetch"]),
        ("kcat.pcap", &["batches", "--records", "--json", "--api", "fetch"]),
        ("acks-0.pcap", &["records", "--raw", "--client-id", "java-acks0"]),
        ("errors.pcap", &["batches", "--records", "--json", "--topic", "small"]),
    ];
    for (name, args) in cases {
        let (scratch, path) = (Scratch::new(), capture(name));
        let listed = run(&[args, &[&path]].concat()).ok();
        run_with(&["build", "-", "-o", &scratch.path("out.log")], listed.stdout.as_bytes()).ok();
        let built = run(&["records", &scratch.path("out.log"), "--raw"]).ok().lines();
        let lines = if args[0] == "batches" { records_of(&listed.lines()) } else { listed.lines() };
        let fields = ["key", "value", "headers", "timestamp"];
        assert!(!built.is_empty());
        assert_eq!(pick(&built, &fields), pick(&lines, &fields), "{args:?}");
    }
}

#[test]
fn raw_lines_keep_their_headers_inside_a_typed_batch() {
    let scratch = Scratch::new();
    let raw = run(&["records", &scratch.file("in.log", batch(0..4)), "--raw"]).ok().lines();
    let line = json!({"compression": "lz4", "records": raw}).to_string();
    run_with(&["build", "-", "-o", &scratch.path("out.log")], line.as_bytes()).ok();
    assert_eq!(run(&["records", &scratch.path("out.log"), "--raw"]).ok().lines(), raw);
}

#[test]
fn convert_writes_only_a_valid_segment() {
    let (scratch, path) = (Scratch::new(), capture("kcat.pcap"));
    let out = scratch.path("out.log");
    let convert = |path: &str, flags: &[&str]| {
        run(&[&["convert", path, "--magic", "2", "-o", &out, "--force", "--json"], flags].concat())
    };
    assert_eq!(convert(&capture("librdkafka.pcap"), &[]).codes(), ["several-partitions"]);
    assert_eq!(convert(&path, &[]).codes(), ["offset-out-of-order"]);
    assert_eq!(scratch.names(), [""; 0]);
    for (flags, last) in [(["--api", "produce"], 14), (["--assign-offsets-from", "0"], 29)] {
        convert(&path, &flags).ok();
        let report = run(&[&out, "--json"]).ok().json();
        assert_eq!((&report["last_offset"], &report["findings"]), (&last.into(), &json!([])));
    }
}

#[test]
fn explain_lists_an_offset_once_though_it_was_produced_and_fetched() {
    let report =
        run(&["explain", &capture("kcat.pcap"), "--topic", "lines", "--expect", "avro", "--json"])
            .json();
    let groups = report["groups"].as_array().unwrap();
    let values: Vec<_> = groups.iter().filter(|it| it["part"] == "value").cloned().collect();
    assert_eq!(pick(&values, &["topic", "ranges"]), [r#"["lines",[[0,14]]]"#]);
    let unanswered =
        run(&["explain", &capture("errors.pcap"), "--expect", "avro", "--json"]).json();
    assert_eq!((&unanswered["skips"], &unanswered["records"]), (&json!([]), &6.into()));
}
