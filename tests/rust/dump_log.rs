//! `dump-log` against what `kafka-dump-log.sh` printed.

use std::fs;
use std::process::Command;

use recordscope_core::codec::Compression;
use recordscope_core::record::BatchSettings;

use crate::support::*;

fn dump(file: &str, flags: &[&str]) -> Ran {
    run(&[&["dump-log", "--files", file], flags].concat())
}

#[test]
fn prints_every_recorded_output() {
    let cases = read_lines(&data("logdir/expected/dump-log.jsonl"));
    assert!(cases.len() > 300);
    for case in cases {
        let args = case["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
        let mut command = Command::new(BINARY);
        let ran =
            Ran::of(command.arg("dump-log").args(args).current_dir(data("logdir/broker-1")), b"");
        let recorded = data(&format!("logdir/expected/{}", case["stdout"].as_str().unwrap()));
        let recorded = fs::read_to_string(recorded).unwrap();
        assert_eq!(ran.status, 0, "{case}: {}", ran.stderr);
        if case["exception"].is_null() {
            assert_eq!(ran.stdout, recorded, "{case}");
            assert_eq!(ran.stderr, case["stderr"].as_str().unwrap_or_default(), "{case}");
        } else {
            // The files are healthy, so the output goes on where the tool crashed.
            let rest = ran.stdout.strip_prefix(&recorded).unwrap().to_owned() + &ran.stderr;
            let answers = ["passed sanity check.\n", "is empty.\n", "leader-epoch-checkpoint\n"];
            assert!(answers.iter().any(|answer| rest.ends_with(answer)), "{case}: {rest}");
        }
    }
}

#[test]
fn old_messages_have_their_own_checksums() {
    let scratch = Scratch::new();
    let plain = batch_with(settings(0, Compression::None), 7..8, b"v");
    let crc = u32::from_be_bytes(plain[12..16].try_into().unwrap());
    let wrapper = batch_with(settings(0, Compression::Gzip), 7..8, b"v");
    for (bytes, codec) in [(&plain, "none"), (&wrapper, "gzip")] {
        let ran = dump(&scratch.file("copy.log", bytes), &["--print-data-log"]).ok();
        let lines: Vec<_> = ran.stdout.lines().collect();
        assert_eq!(lines[1], "Log starting offset: 7");
        let start = format!(
            "offset: 7 position: 0 NoTimestampType: -1 size: {} magic: 0 compresscodec: {codec} crc: ",
            bytes.len()
        );
        assert!(lines[2].starts_with(&start), "{}", lines[2]);
        assert_eq!(
            lines[3],
            format!(
                "| offset: 7 NoTimestampType: -1 keySize: 5 valueSize: 1 isValid: true crc: {crc}}} key: key-7 payload: v"
            )
        );
    }
}

#[test]
fn reads_damage_as_far_as_kafka_does() {
    let flipped = dump(&data("damaged/v2-none.flip-crc.log"), &[]).ok().stdout;
    assert_eq!(
        (flipped.matches("isvalid: false").count(), flipped.matches("isvalid: true").count()),
        (1, 3)
    );
    let cut = dump(&data("damaged/v2-none.cut-prefix.log"), &[]).ok().stdout;
    assert!(
        cut.ends_with("Found 10 invalid bytes at the end of v2-none.cut-prefix.log\n"),
        "{cut}"
    );
    assert!(
        dump(&data("damaged/v2-none.zero-tail.log"), &[]).ok().stdout.contains(" invalid bytes ")
    );
    assert!(
        dump(&data("damaged/v2-none.count-negative.log"), &[]).ok().stdout.contains(" count: -")
    );
    let ran = dump(&data("damaged/v2-none.flip-length-negative.log"), &[]);
    assert!(
        ran.status == 1 && ran.stderr.contains("smaller than minimum record overhead"),
        "{ran:?}"
    );
    for file in files("damaged", ".log") {
        assert!(dump(&file, &["--print-data-log"]).status <= 1, "{file}");
    }
    assert_eq!(dump("no-such.log", &[]).status, 2);
}

#[test]
fn knows_only_kafkas_own_decoders() {
    let scratch = Scratch::new();
    let value = [0, 0, 1, 2, 0xed, 0xa0, 0x80, 0xff];
    let file = scratch.file("0.log", batch_with(BatchSettings::new(2), 1..2, &value));
    let with = |class| dump(&file, &["--skip-record-metadata", "--value-decoder-class", class]);
    let old = with("kafka.serializer.IntegerDecoder").ok().stdout;
    assert!(
        old.lines().nth(1).unwrap().starts_with("kafka.serializer.IntegerDecoder is deprecated.")
    );
    assert!(old.ends_with("| key: key-1 payload: 258\n"), "{old}");
    let text = with("org.apache.kafka.tools.api.StringDecoder").ok().stdout;
    assert!(text.ends_with("payload: \0\0\u{1}\u{2}\u{fffd}\u{fffd}\n"), "{text:?}");
    let other = with("com.example.OrderDecoder");
    assert!(other.status == 2 && other.stderr.contains("recordscope records"), "{other:?}");
}
