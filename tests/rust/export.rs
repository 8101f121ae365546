//! `export`. The Python tests read its Parquet and Arrow files back with other libraries.

use serde_json::json;

use crate::support::*;

fn topic(name: &str) -> [String; 3] {
    [data(&format!("framing/topics/{name}.log")), "--schemas".into(), data("framing/registry")]
}

fn export(input: &[String], args: &[&str]) -> Ran {
    let input = input.iter().map(String::as_str);
    run(&Vec::from_iter(["export"].into_iter().chain(input).chain(args.iter().copied())))
}

/// A segment with these texts as its values.
fn segment_of(scratch: &Scratch, values: &[&str]) -> String {
    let line = |value| json!({"value": value, "value_format": "text", "timestamp": 0}).to_string();
    let path = scratch.path("in.log");
    let lines = Vec::from_iter(values.iter().map(line)).join("\n");
    run_with(&["build", "-", "-o", &path], lines.as_bytes()).ok();
    path
}

#[test]
fn json_lines_are_those_of_records() {
    let input = topic("deliveries");
    let listed = run(&["records", &input[0], &input[1], &input[2], "--json"]).stdout;
    assert_eq!(listed.lines().count(), 60);
    assert_eq!(export(&input, &["-o", "-", "--format", "jsonl"]).ok().stdout, listed);
}

#[test]
fn typed_columns_hold_the_expected_values() {
    let args =
        ["-o", "-", "--format", "jsonl", "--columns", "offset,key,value,value_schema_id,error"];
    let mut expected = read_lines(&data("framing/topics/deliveries.expected.jsonl"));
    for line in &mut expected {
        line["value_schema_id"] = line.as_object_mut().unwrap().remove("schema_id").unwrap();
    }
    assert_eq!(export(&topic("deliveries"), &args).ok().lines(), expected);
}

#[test]
fn no_csv_cell_is_a_formula_or_acts_on_a_terminal() {
    let cells = [
        ("=1+1", "\"'=1+1\""),
        ("+1", "\"'+1\""),
        ("-2+3", "\"'-2+3\""),
        ("@SUM(A1)", "\"'@SUM(A1)\""),
        ("\t=1", "\"'\t=1\""),
        (" =1", "\"' =1\""),
        ("＝1", "\"'＝1\""),
        ("a;=1", "\"a;=1\""),
        ("a\",=1", "\"a\"\",=1\""),
        ("a\x1b[2J", "\"a\\x1b[2J\""),
        ("-2.5", "-2.5"),
        ("", "\"\""),
        ("plain", "plain"),
    ];
    let scratch = Scratch::new();
    let input = [segment_of(&scratch, &cells.map(|cell| cell.0))];
    let whole = export(&input, &["-o", "-", "--format", "csv"]).ok().stdout;
    let narrow = export(&input, &["-o", "-", "--format", "csv", "--columns", "value"]).ok().stdout;
    assert_eq!(Vec::from_iter(narrow.lines().skip(1)), cells.map(|cell| cell.1));
    let line =
        |(offset, (_, cell))| format!(",,{offset},1970-01-01T00:00:00.000Z,,,,{cell},text,,[],,");
    let expected = Vec::from_iter(cells.into_iter().enumerate().map(line));
    assert_eq!(Vec::from_iter(whole.lines().skip(1)), expected);
}

#[test]
fn a_poison_pill_keeps_its_bytes_in_csv() {
    let args = ["-o", "-", "--format", "csv", "--from-offset", "51", "--limit", "1"];
    let (input, csv) = (topic("deliveries"), export(&topic("deliveries"), &args).ok().stdout);
    let raw = run(&["records", &input[0], "--raw", "--from-offset", "51", "--limit", "1"]).lines();
    let bytes = raw[0]["value"].as_str().unwrap();
    assert!(
        csv.contains(&format!(",{bytes},error,,")) && csv.ends_with(",plain-json,\r\n"),
        "{csv}"
    );
}

#[test]
fn standard_input_gives_the_same_file_though_it_is_read_twice() {
    let (scratch, input) = (Scratch::new(), topic("orders"));
    let (from_file, from_pipe) = (scratch.path("file.parquet"), scratch.path("pipe.parquet"));
    assert_eq!(export(&input, &["-o", &from_file, "--json"]).ok().json()["records"], 72);
    let segment = std::fs::read(&input[0]).unwrap();
    run_with(&["export", "-", "--schemas", &input[2], "-o", &from_pipe], &segment).ok();
    assert_eq!(std::fs::read(from_file).unwrap(), std::fs::read(from_pipe).unwrap());
}

#[test]
fn damage_is_reported_once_and_the_rest_is_written() {
    let (scratch, input) = (Scratch::new(), [data("damaged/v2-none.flip-crc.log")]);
    let ran = export(&input, &["-o", &scratch.path("out.arrow"), "--json"]);
    assert_eq!((ran.status, ran.codes()), (1, vec!["crc-mismatch".into()]));
    assert_eq!(ran.json()["records"], run(&["records", &input[0], "--json"]).lines().len());
    assert_eq!(scratch.names(), ["out.arrow"]);
}

#[test]
fn wrong_usage_writes_nothing() {
    let scratch = Scratch::new();
    for (name, columns, advice) in [
        ("out.xlsx", "key", "give --format"),
        ("out.csv", "ofset", "there are topic, partition, offset"),
        ("out.parquet", "value.nope", "there are value.order_id"),
    ] {
        let ran = export(&topic("orders"), &["-o", &scratch.path(name), "--columns", columns]);
        assert!(ran.status == 2 && ran.stderr.contains(advice), "{ran:?}");
    }
    assert!(scratch.names().is_empty());
}

#[test]
fn kafkas_own_topics_are_exported_as_they_are_listed() {
    let scratch = Scratch::new();
    let segments = files("logdir/broker-1/__consumer_offsets-0", ".log");
    let copy = scratch.file("copy.log", std::fs::read(segments.last().unwrap()).unwrap());
    let flags = ["--topic", "__consumer_offsets", "--isolation", "read_uncommitted"];
    let listed = run(&[&["records", &copy, "--json"], &flags[..]].concat()).ok().lines();
    assert_eq!(listed[0]["key_format"], "kafka");
    let args = [&["-o", "-", "--format", "jsonl"], &flags[..]].concat();
    assert_eq!(export(&[copy], &args).ok().lines(), listed);
}

#[test]
fn every_format_counts_the_records_that_did_not_decode() {
    let (scratch, input) = (Scratch::new(), topic("deliveries"));
    let listed = run(&["records", &input[0], &input[1], &input[2], "--json"]).lines();
    let faults = listed.iter().filter(|line| !line["error"].is_null()).count();
    assert!(faults > 0);
    for name in ["out.parquet", "out.csv", "out.jsonl"] {
        for columns in [&[][..], &["--columns", "offset,value"]] {
            let out = scratch.path(name);
            let ran = export(&input, &[&["-o", &out, "--force", "--json"], columns].concat());
            assert_eq!(ran.json()["undecoded_records"], faults, "{name} {columns:?}");
        }
    }
}
