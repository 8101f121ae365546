//! Records as kcat, rpk, AWS Lambda, a REST Proxy and recordscope itself print them.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::*;

/// Topic, partition, offset, key, value and headers, with bytes in base64.
fn records(input: impl AsRef<[u8]>, form: &str) -> Vec<Value> {
    let report = run_with(&["-", "--json"], input.as_ref()).json();
    assert_eq!((&report["kind"], &report["form"]), (&json!("envelope"), &json!([form])));
    let ran = run_with(&["records", "-", "--raw"], input.as_ref());
    assert_eq!(ran.status, 0, "{ran:?}");
    let fields = ["topic", "partition", "offset", "key", "value", "headers"];
    ran.lines()
        .iter()
        .map(|line| fields.iter().map(|field| line[field].clone()).collect())
        .collect()
}

/// librdkafka's own mock broker, which lives as long as this producer.
struct MockCluster(Child, String);

impl MockCluster {
    fn start() -> Self {
        let mut command = Command::new("kcat");
        command.args(["-P", "-b", "127.0.0.1:1", "-t", "idle", "-X", "test.mock.num.brokers=1"]);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let address =
            lines.find_map(|line| Some(line.split_once("replaced with ")?.1.trim().to_owned()));
        Self(child, address.unwrap())
    }

    fn run(&self, script: &str) -> Vec<u8> {
        let output =
            Command::new("sh").args(["-c", &script.replace("BROKER", &self.1)]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    }
}

impl Drop for MockCluster {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn the_readmes_kcat_recipe_loses_nothing() {
    if !has_tool("kcat") {
        return;
    }
    let (cluster, scratch) = (MockCluster::start(), Scratch::new());
    let value = [&Vec::from_iter(0..=255)[..], b"\n.\nkcat orders 0 9 0 1 1\n"].concat();
    let file = scratch.file("value", &value);
    cluster.run(&format!(
        "kcat -P -b BROKER -t orders -p 1 -k \"$(printf 'k\\377')\" -H a=b,c -H none '{file}'"
    ));
    cluster.run("echo 'gone:' | kcat -P -b BROKER -t orders -p 1 -K: -Z; echo ':v' | kcat -P -b BROKER -t orders -p 1 -K:");
    let expected = [
        json!([
            "orders",
            1,
            0,
            base64(b"k\xff"),
            base64(&value),
            [["a", base64(b"b,c")], ["none", null]]
        ]),
        json!(["orders", 1, 1, base64(b"gone"), null, []]),
    ];
    let recipe =
        include_str!("../../README.md").lines().find(|line| line.starts_with("kcat -C")).unwrap();
    let dump =
        cluster.run(r"kcat -C -b BROKER -t orders -e -f 'kcat %t %p %o %T %K %S\n%k%s\n%h\n.\n'");
    let (dumped, printed) = (
        records(&dump, "kcat-dump"),
        records(cluster.run(recipe.split(" > ").next().unwrap()), "kcat-json"),
    );
    assert_eq!((&dumped[..2], dumped.len()), (&expected[..], 3));
    assert_eq!(printed, dumped);

    let cut = run_with(&["-", "--json"], &dump[..dump.len() - 4]);
    assert_eq!(
        (cut.status, &cut.json()["records"], cut.codes()),
        (1, &json!(2), vec![json!("bad-envelope")])
    );
}

#[test]
fn kcats_json_keeps_zero_bytes_in_headers() {
    // As kcat 1.7.1 printed it.
    let line = [
        &br#"{"topic":"t","partition":0,"offset":0,"tstype":"create","ts":1798785343499,"broker":1,"headers":["id","\u0000\u0000\u0000"#[..],
        b"\xff",
        br#",a=\u0000","none",null,"id",""],"key":"k","payload":"v"}"#,
    ];
    let headers = json!([["id", base64(b"\0\0\0\xff,a=\0")], ["none", null], ["id", ""]]);
    assert_eq!(records(line.concat(), "kcat-json"), [json!(["t", 0, 0, "aw==", "dg==", headers])]);
}

#[test]
fn each_tools_json_gives_its_records() {
    let expected = [json!(["orders", 2, 15, "aw==", "dmFsdWU=", [["h", "eA=="]]])];
    let lambda = json!({"eventSource": "aws:kafka", "records": {"orders-2": [{
        "topic": "orders", "partition": 2, "offset": 15, "timestamp": 1, "timestampType": "CREATE_TIME",
        "key": "aw==", "value": "dmFsdWU=", "headers": [{"h": [120]}]}]}});
    let rpk = json!({"topic": "orders", "key": "k", "value": "value", "headers": [{"key": "h", "value": "x"}],
        "timestamp": 1, "partition": 2, "offset": 15});
    let kcat = json!({"topic": "orders", "partition": 2.0, "offset": "15", "headers": {"h": "x"}, "key": "k", "payload": "value"});
    let bridge = json!([{"topic": "orders", "key": "aw==", "value": "dmFsdWU=", "partition": 2, "offset": 15,
        "headers": [{"key": "h", "value": "eA=="}], "timestamp": 1}]);
    let printed = format!("START {}", format!("{lambda:#}").replace('"', "'"));
    for text in [printed, json!({"records": lambda["records"]}).to_string()] {
        assert_eq!(records(&text, "lambda"), expected, "{text}");
    }
    let unnamed = r#"[{"key":"aw==","value":"eA==","partition":1,"offset":4}]"#;
    assert_eq!(records(unnamed, "rest-proxy"), [json!([null, 1, 4, "aw==", "eA==", []])]);
    let untimed = r#"{"topic":"t","value":"test","partition":1,"offset":4}"#;
    assert_eq!(records(untimed, "rpk"), [json!(["t", 1, 4, null, base64(b"test"), []])]);
    for (envelope, form) in
        [(lambda, "lambda"), (rpk, "rpk"), (kcat, "kcat-json"), (bridge, "rest-proxy")]
    {
        for text in [
            format!("{envelope}"),
            format!(
                "\u{feff}It printed:\r\n```json\r\n{envelope:#}\r\n```\r\n% Reached end of topic"
            ),
        ] {
            assert_eq!(records(&text, form), expected, "{text}");
        }
    }
    let embedded = r#"[{"topic":"t","key":null,"value":{"id":1},"partition":0,"offset":4}]"#;
    assert_eq!(
        records(embedded, "rest-proxy"),
        [json!(["t", 0, 4, null, base64(b"{\"id\":1}"), []])]
    );
    let request = r#"{"partition_id":1,"key":{"type":"BINARY","data":"aw=="},"value":{"type":"STRING","data":"value"}}"#;
    assert_eq!(records(request, "rest-proxy"), [json!([null, 1, null, "aw==", "dmFsdWU=", []])]);
}

#[test]
fn our_own_json_reads_back() {
    let folder = data("kafka4/broker-1/events-0");
    let expected = run(&["records", &folder, "--raw"]).ok().stdout;
    for command in
        [&["records", &folder, "--raw"][..], &["batches", &folder, "--records", "--json"]]
    {
        assert_eq!(
            run_with(&["records", "-", "--raw"], run(command).stdout.as_bytes()).stdout,
            expected
        );
    }
    let shown = run(&["records", &folder, "--json"]).stdout;
    assert_eq!(run_with(&["records", "-", "--json"], shown.as_bytes()).stdout, shown);
}

#[test]
fn one_record_is_explained_with_its_topic_and_headers() {
    let schemas = data("framing/registry");
    for case in
        read_lines(&data("framing/diagnose.jsonl")).iter().filter(|case| case["part"] == "value")
    {
        let headers = case["headers"]
            .as_array()
            .unwrap()
            .iter()
            .map(|pair| json!({pair[0].as_str().unwrap(): unbase64(&pair[1])}));
        let record = json!({"topic": case["topic"], "partition": 0, "offset": 3, "value": case["payload"], "headers": Vec::from_iter(headers)});
        let event = json!({"eventSource": "aws:kafka", "records": {"t-0": [record]}}).to_string();
        if ["id-in-headers", "bare-avro", "base64-text"].iter().any(|cause| case["cause"] == *cause)
        {
            let ran = run(&[
                "explain",
                "--text",
                &event,
                "--json",
                "--schemas",
                &schemas,
                "--expect",
                case["consumer"].as_str().unwrap(),
            ]);
            assert_eq!(ran.json()["cause"], case["cause"], "{}", case["name"]);
        }
    }
}

#[test]
fn records_that_are_mangled_or_cut_are_named_and_the_rest_are_read() {
    let line = |offset, value| {
        format!(
            r#"{{"topic":"t","value":"{value}","timestamp":1,"partition":0,"offset":{offset}}}"#
        )
    };
    let text = [line(0, "a"), line(1, "b")[..24].into(), line(2, "\\u0000\\ufffd"), line(3, "c")]
        .join("\n");
    let ran = run_with(&["-", "--json"], text.as_bytes());
    assert_eq!(
        (ran.status, &ran.json()["records"], ran.codes()),
        (1, &json!(3), vec![json!("bad-envelope"), json!("utf8-mangled")])
    );
}
