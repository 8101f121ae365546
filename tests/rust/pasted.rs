//! Bytes that are written out as text, by the real tools, give the same answers as the bytes.

use std::process::Command;

use proptest::prelude::*;
use recordscope_core::log::Form;
use recordscope_core::open::{Given, OpenOptions, Opened, open};
use serde_json::{Value, json};

use crate::support::*;

const PYTHON: &str = "python3 -c 'import sys,base64,json,pprint; d=sys.stdin.buffer.read(); CODE'";
const NODE: &str =
    "node -e 'require(\"buffer\").INSPECT_MAX_BYTES=1e6; d=require(\"fs\").readFileSync(0); CODE'";

/// What each installed tool prints for the bytes: its command or code, the outermost form, the text.
fn printouts(bytes: &[u8]) -> Vec<(&'static str, Form, String)> {
    use Form::*;
    let dumps = [
        "xxd",
        "xxd -u -g1",
        "xxd -g4 -c 24",
        "xxd -a",
        "xxd -e",
        "xxd -b",
        "hexdump -C",
        "hexdump -Cv",
        "hexdump",
        "hexdump -x",
        "hexdump -b",
        "od",
        "od -x",
        "od -b",
        "od -c",
        "od -tx1",
        "od -Ax -tx1z",
        "od -Ad -tu1",
        "od -td1",
        "xxd -g1 | cut -c5-8,10-",
    ];
    let others = [
        ("xxd -p", Hex),
        ("xxd -p -u | tr -d '\\n'", Hex),
        ("xxd -i", Hex),
        ("base64 -w0 | sed 's/+/%2B/g; s,/,%2F,g; s/=/%3d/g'", Base64),
        ("od -An -v -tx1", Hex),
        ("od -An -v -tu1", Decimal),
        ("base64", Base64),
        ("base64 | base64", Base64),
        ("base64 | xargs", Base64),
    ];
    let python = [
        ("d", Escaped),
        ("bytearray(d)", Escaped),
        ("pprint.pformat(d)", Escaped),
        ("json.dumps(repr(d))", Escaped),
        ("json.dumps(d.decode(\"latin1\"))", Escaped),
        ("\"\".join(\"\\\\%03o\" % b for b in d)", Escaped),
        ("list(d)", Decimal),
        ("[b - 256 * (b > 127) for b in d]", Decimal),
        ("str(list(d)).replace(\",\", \"\")", Decimal),
        ("\"new byte[] {\" + \", \".join(\"(byte) 0x%x\" % b for b in d) + \"};\"", Hex),
        ("\"[]byte{\" + \", \".join(map(hex, d)) + \"}\"", Hex),
        ("\"vec![\" + \", \".join(\"%du8\" % b for b in d) + \"]\"", Decimal),
        ("d.hex(\" \")", Hex),
        ("d.hex(\":\")", Hex),
        ("d.hex(\"-\").upper()", Hex),
        ("\"0x\" + d.hex()", Hex),
        ("\"\\\\x\" + d.hex()", Hex),
        ("\"X\" + repr(d.hex())", Hex),
        ("\"[\" + d.hex(\" \").upper() + \"]\"", Hex),
        ("base64.urlsafe_b64encode(d).decode().rstrip(\"=\")", Base64),
    ];
    let node = [
        ("d", Hex),
        ("JSON.stringify(d)", Decimal),
        ("JSON.stringify(d.toString(\"latin1\"))", Escaped),
    ];
    let commands = dumps.map(|it| (it, Dump)).into_iter().chain(others);
    let mut all: Vec<_> =
        commands.filter_map(|(it, form)| Some((it, form, print(it, bytes)?))).collect();
    // An interpreter is slow to start, so it prints all its forms in one run.
    for (shell, show, forms) in [(PYTHON, "print", &python[..]), (NODE, "console.log", &node)] {
        let code = forms.iter().map(|(code, _)| format!("{show}({code}); {show}(\"(next)\"); "));
        let command = shell.replace("CODE", &code.collect::<String>());
        let Some(printed) = print(&command, bytes) else { continue };
        let texts: Vec<_> = printed.split_terminator("(next)\n").collect();
        assert_eq!(texts.len(), forms.len(), "{printed}");
        all.extend(forms.iter().zip(texts).map(|(&(code, form), text)| (code, form, text.into())));
    }
    all
}

/// `None` if the tool is not installed.
fn print(command: &str, bytes: &[u8]) -> Option<String> {
    let tool = command.split(' ').next().unwrap();
    has_tool(tool).then(|| Ran::of(Command::new("sh").args(["-c", command]), bytes).ok().stdout)
}

fn payload() -> Vec<u8> {
    let cases = read_lines(&data("framing/diagnose.jsonl"));
    unbase64(&cases.iter().find(|case| case["name"] == "base64-avro").unwrap()["repair"]["payload"])
}

fn hex(bytes: &[u8], between: &str) -> String {
    Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).join(between)
}

/// The bytes, or the offsets of a log; the form; and the number of findings.
fn opened(text: impl AsRef<[u8]>) -> Result<(Vec<u8>, Vec<Form>, usize), String> {
    match open(Given::bytes(text.as_ref().to_vec()), &OpenOptions::default())
        .map_err(|error| error.to_string())?
    {
        Opened::Payload(lone) => {
            Ok((lone.bytes().into(), lone.form().into(), lone.findings().len()))
        }
        Opened::Log(log) => {
            let (offsets, findings) = read_log(&log, &Default::default());
            Ok((format!("{offsets:?}").into(), log.form().into(), findings.len()))
        }
    }
}

fn surroundings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let text = text.trim_end_matches('\n');
    let on_each_line = |prefix: &str| {
        Vec::from_iter(text.lines().map(|line| format!("{prefix}{line}\n"))).concat()
    };
    let utf16 = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        ("as it is", text.into()),
        ("CRLF", text.replace('\n', "\r\n") + "\r\n"),
        ("a BOM", format!("\u{feff}{text}\n")),
        ("a fence", format!("```text\n{text}\n```\n")),
        ("a title", format!("Payload of orders-0, offset 12\n{text}\n\nThanks\n")),
        ("a title with a long number", format!("orders-0 at offset 15733908\n{text}\n")),
        ("a date", format!("2024-06-10\n\n{text}\n")),
        (
            "a log prefix",
            format!("[2024-06-10 08:00:00,123] WARN Can't read offset 42, value: {text}\n"),
        ),
        ("a prefix on each line", on_each_line("2024-06-10T08:00:00.123Z app-1 | ")),
        ("a quotation", on_each_line("> ")),
        ("an indent", on_each_line("    ")),
    ];
    let quoted = (!text.contains(['"', '\''])).then(|| ("quotes", format!("\"{text}\"")));
    texts
        .into_iter()
        .chain(quoted)
        .map(|(name, text)| (name, text.into_bytes()))
        .chain([("UTF-16", utf16)])
        .collect()
}

#[test]
fn every_form_in_every_surrounding_gives_the_bytes() {
    let every_byte = [payload(), Vec::from_iter(0..=255), vec![0; 70], b"ab 12".into()].concat();
    let samples = [payload(), every_byte, [batch(0..3), batch(3..5)].concat()];
    let mut wrong = Vec::new();
    for (number, bytes) in samples.iter().enumerate() {
        let (expected, ..) = opened(bytes).unwrap();
        for (command, form, text) in printouts(bytes) {
            for (name, text) in surroundings(&text) {
                let found = opened(&text).map(|(bytes, forms, findings)| {
                    (bytes == expected, forms.contains(&form), findings)
                });
                if found != Ok((true, true, 0)) {
                    wrong.push(format!("{command}, sample {number}, {name}: {found:?}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn explain(text: impl AsRef<[u8]>, more: &[&str]) -> Ran {
    let schemas = data("framing/registry");
    run_with(&[&["explain", "-", "--json", "--schemas", &schemas], more].concat(), text.as_ref())
}

#[test]
fn commands_answer_as_for_the_raw_bytes_and_name_the_form() {
    let segment = std::fs::read(data("batches/segment-v2-zstd.log")).unwrap();
    for command in
        [&["records", "-", "--json"][..], &["batches", "-", "--json"], &["bytes", "-", "--json"]]
    {
        let (raw, pasted) =
            (run_with(command, &segment).ok(), run_with(command, base64(&segment).as_bytes()));
        assert_eq!((pasted.status, &pasted.stdout), (0, &raw.stdout));
        assert_eq!(pasted.stderr, "note: standard input is read as base64.\n");
    }
    let mut report = run_with(&["-", "--json"], hex(&segment, " ").as_bytes()).ok().json();
    assert_eq!(std::mem::replace(&mut report["form"], json!([])), json!(["hex"]));
    assert_eq!(report, run_with(&["-", "--json"], &segment).ok().json());

    let mut answer = explain(base64(base64(&payload()).as_bytes()), &[]).ok().json();
    assert_eq!(std::mem::replace(&mut answer["form"], json!([])), json!(["base64", "base64"]));
    assert_eq!(answer, explain(payload(), &[]).ok().json());
    let shown = run(&["explain", "--text", &hex(&payload(), "")]).ok().stdout;
    assert!(shown.contains("id 7") && shown.contains("is read as hex."), "{shown}");
}

#[test]
fn short_values_and_values_among_numbers_are_found() {
    let (framed, stream) = (payload(), hex(&payload(), ""));
    for (text, bytes) in [
        ("bad record at offset 42 value=CmhhemVsCA== (skipping)".into(), &b"\x0ahazel\x08"[..]),
        ("0000000000000043".into(), &0x43_i64.to_be_bytes()),
        ("000020b6".into(), &0x20b6_i32.to_be_bytes()),
        (format!("offset 15733908 {stream}"), &framed),
        (json!("00000000: 0000 0000  ....\n00000004: 0702  ..\n").to_string(), b"\0\0\0\0\x07\x02"),
        (format!("1718000000 {stream}"), &framed),
        (json!({"msg": "bad record", "payload": base64(&framed)}).to_string(), &framed),
    ] {
        assert_eq!(opened(&text).unwrap().0, bytes, "{text}");
    }
}

#[test]
fn the_user_has_the_last_word() {
    let text = base64(&payload());
    let unnamed = explain(&text, &["--expect", "avro"]).ok().json();
    assert_eq!(
        (&unnamed["cause"], &unnamed["other_causes"]),
        (&Value::Null, &json!(["base64-text"]))
    );
    assert_eq!(
        explain(&text, &["--as", "payload", "--expect", "avro"]).json()["cause"],
        "base64-text"
    );
    let twice =
        explain(hex(text.as_bytes(), ""), &["--as", "hex,payload", "--expect", "avro"]).json();
    assert_eq!((&twice["form"], &twice["cause"]), (&json!(["hex"]), &json!("base64-text")));
    let refused = explain("no thing!", &["--as", "hex"]);
    assert!(refused.status == 2 && refused.stderr.contains("does not hold hex"), "{refused:?}");
}

#[test]
fn ambiguous_text_is_settled_by_what_parses_or_else_refused() {
    for (text, other) in [("deadbeefcafe0123", "base64"), ("48 65 78 41 33", "decimal")] {
        let ran = run(&["explain", "--text", text]);
        assert!(
            ran.status == 2 && ran.stderr.contains(&format!("--as hex or --as {other}")),
            "{ran:?}"
        );
        for kind in ["hex", other] {
            assert_eq!(
                run(&["explain", "--text", text, "--as", kind, "--json"]).json()["form"],
                json!([kind])
            );
        }
    }
    // Without addresses, only the schema tells which way round these words are.
    let padded = [payload(), vec![0; payload().len() % 2]].concat();
    let words =
        Vec::from_iter(padded.chunks(2).map(|pair| format!(" {:02x}{:02x}", pair[1], pair[0])))
            .concat();
    assert!(opened(&words).unwrap_err().contains("--as swapped-hex"));
    assert_eq!(explain(&words, &["--as", "swapped-hex"]).json()["schema_id"], 7);
    assert_eq!(explain(hex(&payload()[5..], ""), &[]).json()["cause"], "bare-avro");
}

#[test]
fn payloads_that_are_text_stay_as_they_are() {
    let framed = format!("{{\"data\": \"{}\"}}", base64(&payload()));
    for text in [
        "1904",
        "1718000000000",
        "user1234",
        "OrderCreatedEventVersion2",
        "5f0c2a1e-9b7d-4c3a-8e21-0d4f6a7b8c9d",
        "{\"tags\": [1, 2, 3, 4, 5, 6, 7, 8, 9]}",
        "[1, 2, 300]",
        "[1.5, 2.5]",
        "\"caf\\u00e9\\n\"",
        "C:\\x86\\bin",
        "2024-06-10 08:00:00",
        "10.0.0.1",
        "sensor 12 34 is at 56",
        &framed,
    ] {
        assert_eq!(opened(text), Ok((text.into(), Vec::new(), 0)), "{text}");
    }
}

#[test]
fn an_error_message_with_bytes_is_explained_along_with_them() {
    let trace = format!(
        "org.apache.kafka.common.errors.RecordDeserializationException: Error deserializing key/value for partition orders-2 at offset 41.\n\
         Caused by: org.apache.kafka.common.errors.SerializationException: Can't deserialize data [{:?}] from topic [orders]\n\
         \tat org.springframework.kafka.support.serializer.JsonDeserializer.deserialize(JsonDeserializer.java:588)",
        Vec::from_iter(payload().iter().map(|&byte| byte as i8)),
    );
    let answer = run(&["explain", "--text", &trace, "--json"]).json();
    assert_eq!((&answer["schema_id"], &answer["form"]), (&json!(7), &json!(["decimal"])));
    // A JSON deserializer has met a frame, which alone does not put the blame on the record.
    assert_eq!(
        (&answer["errors"][0]["name"], &answer["skip_command"]),
        (&json!("deserializer-failed"), &json!(null))
    );
    let plain = run(&[
        "explain",
        "--text",
        "NOT_LEADER_OR_FOLLOWER, replicas=[1, 2, 3] session 0x100000abc01",
        "--json",
    ])
    .json();
    assert_eq!(plain["kind"], "message");
    let record = r#"ConsumerRecord(offset=3, key=b'\x00\x00\x00\x00\x09a', value=b'{"id": 1}')"#;
    assert_eq!(opened(record).unwrap().0, b"{\"id\": 1}");
}

#[test]
fn of_several_payloads_one_is_read_with_a_warning() {
    for row in [hex(&payload(), ""), base64(&payload()), format!("\\x{}", hex(&payload(), ""))] {
        let (bytes, _, findings) =
            opened(format!(" value\n-------\n {row}\n {row}\n(2 rows)\n")).unwrap();
        assert_eq!((bytes, findings), (payload(), 1), "{row}");
    }
}

#[test]
fn a_print_that_is_cut_short_is_named() {
    let (bytes, spaced) = (payload(), hex(&payload()[..20], " "));
    let mut texts = vec![
        format!("<Buffer {spaced} ... 12 more bytes>"),
        format!("[{spaced} 4..."),
        "|value               |\n|[00 00 00 00 07 0...|\n".into(),
        format!("{}…", &base64(&bytes)[..27]),
        hex(&bytes, "")[..31].into(),
        "b'\\x00\\x00\\x00\\x00\\x07\\x08fern\\x1...".into(),
        "[0, 0, 0, 0, 7, 8, 102, 101, 114,".into(),
        format!("{spaced} 0g 41 42"),
    ];
    texts.extend(print("xxd -c8 | sed 3d", &bytes));
    texts.extend(print("node -e 'console.log(require(\"fs\").readFileSync(0))'", &bytes.repeat(3)));
    for text in texts {
        let ran = explain(&text, &[]);
        assert_eq!(
            (ran.status, &ran.json()["cause"], &ran.codes()[0]),
            (1, &json!("truncated"), &json!("paste-cut-short")),
            "{text}"
        );
    }
    let ran = run_with(
        &["-", "--json"],
        format!("<Buffer {} ... 9 more bytes>", hex(&batch(0..2), " ")).as_bytes(),
    );
    assert_eq!((ran.status, ran.codes()), (1, vec![json!("paste-cut-short")]));
    assert!(ran.stdout.contains("... 9 more bytes"));
}

#[test]
fn damage_from_copying_is_named() {
    let with_returns = |bytes: &[u8]| {
        Vec::from_iter(
            bytes
                .iter()
                .flat_map(|&byte| [b'\r', byte].into_iter().skip(usize::from(byte != b'\n'))),
        )
    };
    let segment = batch_with(settings(2, Default::default()), 0..2, b"two\nlines \xff");
    for (bytes, code) in [
        ([&segment[..], b"\n"].concat(), "trailing-newline"),
        ([&segment[..], b"\r\n"].concat(), "trailing-newline"),
        (with_returns(&segment), "added-carriage-returns"),
        (String::from_utf8_lossy(&segment).as_bytes().into(), "utf8-mangled"),
    ] {
        for input in [bytes.clone(), base64(&bytes).into()] {
            assert_eq!(run_with(&["-", "--json"], &input).codes(), [code]);
        }
    }
    let cases = read_lines(&data("framing/diagnose.jsonl"));
    let with_line_feed = unbase64(
        &cases.iter().find(|case| case["name"] == "gzip-avro").unwrap()["repair"]["payload"],
    );
    for (bytes, cause) in [
        ([&payload()[..], b"\n"].concat(), "trailing-newline"),
        ([&payload()[..], b"\r\n"].concat(), "trailing-newline"),
        (with_returns(&with_line_feed), "added-carriage-returns"),
        (Value::from(String::from_utf8_lossy(&payload())).to_string().into(), "utf8-mangled"),
    ] {
        assert_eq!(explain(&bytes, &[]).json()["cause"], cause);
    }
}

#[test]
fn a_paste_in_windows_1252_is_refused_for_its_encoding() {
    let digits = hex(&payload(), " ").into_bytes();
    let no_break = Vec::from_iter(digits.iter().map(|&it| if it == b' ' { 0xa0 } else { it }));
    let escaped = format!("\\x{}", hex(&payload(), "\\x")).into_bytes();
    for (text, place) in [
        ([b"\x93", &digits[..], b"\x94"].concat(), "0x93 on line 1"),
        ([b"value=b\x91", &escaped[..], b"\x92"].concat(), "0x91 on line 1"),
        (b"caf\xe9 value=7b226964223a20317d".into(), "0xe9 on line 1"),
        (no_break, "0xa0 on line 1"),
        ([b"orders-0\r\nD\xe9codage impossible: ", &digits[..]].concat(), "0xe9 on line 2"),
    ] {
        let error = opened(&text).unwrap_err();
        assert!(error.contains(&format!("not UTF-8 (byte {place}); convert it")), "{error}");
        let named = run_with(&["explain", "-", "--as", "payload", "--json"], &text);
        assert_eq!(named.json()["form"], json!([]));
    }
}

#[test]
fn an_error_message_in_windows_1252_gets_a_warning() {
    let answer = run_with(&["explain", "-"], b"D\xe9codage: Unknown magic byte!").stdout;
    assert!(answer.contains("not UTF-8 (byte 0xe9 on line 1)"), "{answer}");
}

#[test]
fn binary_payloads_are_not_refused_as_text() {
    let message_pack = b"\x82\xa4name\xa3ivy\xa5trace\xd9 4bf92f3577b34da6a3ce929d0e0e4736";
    let float = 1234.5678f32.to_be_bytes();
    for bytes in [&message_pack[..], &float, b"\xff\xfe\x12\x34", b"\xfe\xff\xd8\0\x01", b"caf\xe9"]
    {
        assert_eq!(opened(bytes).unwrap(), (bytes.into(), vec![], 0));
    }
}

#[test]
fn utf_16_needs_its_mark_or_its_name() {
    let text = hex(&payload(), " ");
    let little = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let big = Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes));
    for marked in [[b"\xff\xfe", &little[..]].concat(), [b"\xfe\xff", &big[..]].concat()] {
        assert_eq!(opened(&marked).unwrap(), (payload(), vec![Form::Utf16, Form::Hex], 0));
        assert!(opened(&marked[..marked.len() - 1]).unwrap_err().contains("not valid UTF-16"));
    }
    assert_eq!(opened(&little).unwrap().1, []);
    for kinds in ["utf-16", "utf-16,hex"] {
        let named = run_with(&["explain", "-", "--as", kinds, "--json"], &little);
        assert_eq!(named.json()["form"], json!(["utf-16", "hex"]));
    }
}

#[test]
fn a_schema_file_is_utf_8_or_marked_utf_16() {
    let explain = |schema: &[u8]| {
        let scratch = Scratch::new();
        let file = scratch.file("7.avsc", schema);
        run_with(&["explain", "-", "--schemas", &file, "--json"], b"\0\0\0\0\x07\x06ivy")
    };
    let wide = "\u{feff}\"string\"".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(explain(&Vec::from_iter(wide)).json()["value"], "ivy");
    let refused = explain(b"{\"type\": \"string\",\n\"doc\": \"caf\xe9\"}").stderr;
    assert!(refused.contains("7.avsc: the text is not UTF-8 (byte 0xe9 on line 2)"), "{refused}");
}

#[test]
fn wiresharks_dump_of_a_whole_packet_is_a_capture() {
    let capture = data("kafka4/captures/transactions.pcap");
    let lines = run(&["records", &capture, "--api", "produce", "--raw"]).lines();
    let of_frame = lines.iter().filter(|line| line["frame"] == lines[0]["frame"]);
    let command =
        format!("tshark -r '{capture}' -x -Y frame.number=={} 2>/dev/null", lines[0]["frame"]);
    let Some(dump) = print(&command, b"") else { return };
    let pasted = run_with(&["records", "-", "--raw"], dump.as_bytes()).lines();
    assert_eq!(
        column(&pasted, "value"),
        Vec::from_iter(of_frame.map(|line| line["value"].clone()))
    );
}

#[test]
fn a_dump_cannot_ask_for_endless_memory() {
    let dump = "00000000  00 00 00 00  |....|\n*\nfffffff0  01 02 03 04  |....|\nfffffff4\n";
    assert!(opened(dump).unwrap_err().contains("stands for more than"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(5), failure_persistence: None, cases: 2000, ..Default::default() })]

    #[test]
    fn no_text_makes_it_panic(pieces in prop::collection::vec(prop::sample::select(&[
        "00", "0000000", "00000010:", "7", "ff", "0x", "\\x", "\\u", "\\u{", "\\", "b'", "'", "\"", " ", "  ", "\n", "*", "[", "]", "{", "}", ",", ":",
        "-", "=", "AAAA", "...", "é", "\u{a0}", "…", "|", "/* ", "*/", "u8", "<Buffer", "```", "{\"topic\":", "kcat t 0 0 0 1 1\n",
    ][..]), 0..40)) {
        if let Err(message) = opened(pieces.concat()) {
            prop_assert!(message.contains("ambiguous") || message.contains("dump"), "{}", message);
        }
    }
}

#[test]
fn characters_without_addresses_are_read_up_to_a_star() {
    let read_text = |text: String| {
        let Ok(Opened::Payload(lone)) = open(Given::bytes(text), &Default::default()) else {
            panic!("no payload")
        };
        lone.bytes().to_vec()
    };
    let read =
        |bytes, title: &str| read_text(title.to_owned() + &print("od -An -c", bytes).unwrap());
    let bytes = b"\0\0\0\0\x07\xfb\xff\x12 377 a value\n\xff\x01\x02\x03\x04 ";
    assert_eq!([read(bytes, ""), read(bytes, "The value:\n")], [bytes; 2]);
    let spaced = b"\0\0\0\0\x07\xfbthe world and \x01";
    let trimmed = print("od -An -c | sed 's/ *$//; 1s/^ *//'", spaced).unwrap();
    assert_eq!(read_text(trimmed), spaced);
    assert_eq!(read_text("value%3DAAAAAAcIZmVybg%3D%3D".into()), b"\0\0\0\0\x07\x08fern");
    for repeated in [bytes[..16].repeat(3), [&[0xff; 32], &bytes[..]].concat()] {
        let text = print("od -An -c", &repeated).unwrap();
        assert!(run_with(&["explain", "-"], text.as_bytes()).stdout.contains("no addresses"));
    }
}
