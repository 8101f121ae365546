//! An output appears whole or not at all, and never in place of an input.

use std::fs;
use std::process::Command;

use crate::support::*;

fn convert(input: &str, output: &str, flags: &[&str]) -> Ran {
    run(&[&["convert", input, "--magic", "1", "-o", output], flags].concat())
}

#[test]
fn another_file_is_replaced_only_with_force() {
    let scratch = Scratch::new();
    let (input, other) =
        (scratch.file("in.log", batch(0..3)), scratch.file("other.log", "precious"));
    let refused = convert(&input, &other, &[]);
    assert!(refused.status == 2 && refused.stderr.contains("--force"), "{refused:?}");
    assert_eq!(convert(&input, &other, &["--force", "--headers", "refuse"]).status, 1);
    assert_eq!(fs::read(&other).unwrap(), b"precious");
    convert(&input, &other, &["--force"]).ok();
    assert_eq!(
        (batches(&other).len(), scratch.names()),
        (3, vec!["in.log".into(), "other.log".into()])
    );
}

#[cfg(unix)]
#[test]
fn an_input_is_never_replaced_under_any_name() {
    let scratch = Scratch::new();
    let input = scratch.file("orders-0/in.log", batch(0..3));
    std::os::unix::fs::symlink(&input, scratch.path("soft.log")).unwrap();
    fs::hard_link(&input, scratch.path("hard.log")).unwrap();
    let mut attempts: Vec<_> = ["orders-0/../orders-0/in.log", "soft.log", "hard.log"]
        .map(|name| convert(&input, &scratch.path(name), &["--force"]))
        .into();
    attempts.push(convert(
        &scratch.path("orders-0"),
        &scratch.path("orders-0/new.log"),
        &["--force"],
    ));
    attempts.push(run(&["records", &input, "-o", &input, "--force"]));
    attempts.push(run(&["build", &input, "-o", &input, "--force"]));
    attempts.push(Ran::of(
        Command::new("sh").args([
            "-c",
            r#""$0" convert - --magic 1 --force -o "$1" <"$1""#,
            BINARY,
            &input,
        ]),
        b"",
    ));
    for attempt in attempts {
        assert!(
            attempt.status == 2 && attempt.stderr.contains("inputs are never modified"),
            "{attempt:?}"
        );
    }
    assert_eq!(fs::read(&input).unwrap(), batch(0..3));
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_half_way_leaves_nothing() {
    let scratch = Scratch::new();
    let input = scratch.file("in.log", batch(0..20_000));
    // A limit on the size of files fails a write just as a full disk does.
    let script = r#"trap "" XFSZ; ulimit -f 100; exec "$0" convert "$1" --magic 1 -o "$2""#;
    let ran = Ran::of(
        Command::new("sh").args(["-c", script, BINARY, &input, &scratch.path("out.log")]),
        b"",
    );
    assert!(ran.status == 2 && ran.stderr.contains("cannot write"), "{ran:?}");
    assert_eq!(scratch.names(), ["in.log"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_while_writing_leaves_nothing() {
    let scratch = Scratch::new();
    let args = ["convert", "-", "--magic", "1", "-o", &scratch.path("out.log")];
    let mut child =
        Command::new(BINARY).args(args).stdin(std::process::Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the output is open once this returns.
    let log: Vec<u8> = (0..100).flat_map(|index| batch(index * 1000..(index + 1) * 1000)).collect();
    std::io::Write::write_all(child.stdin.as_mut().unwrap(), &log).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(scratch.names(), [""; 0]);
}

#[test]
fn a_dash_is_standard_output() {
    let scratch = Scratch::new();
    let output = Command::new(BINARY)
        .args(["records", &scratch.file("in.log", batch(0..3)), "-o", "-"])
        .output()
        .unwrap();
    assert_eq!(output.stdout, batch(0..3));
}

#[cfg(unix)]
#[test]
fn no_command_leaves_anything_when_the_disk_is_full() {
    let scratch = Scratch::new();
    let input = scratch.file("in.log", long_log(30));
    let lines = scratch.file("in.jsonl", "{\"value\": \"a value\"}\n".repeat(10_000));
    for (command, input, output) in [
        ("records", &input, "out.log"),
        ("export", &input, "out.parquet"),
        ("export", &input, "out.csv"),
        ("salvage", &input, "out"),
        ("build", &lines, "out.log"),
    ] {
        let script = r#"trap "" XFSZ; ulimit -f 10; exec "$0" "$1" "$2" -o "$3""#;
        let args = ["-c", script, BINARY, command, input, &scratch.path(output)];
        let ran = Ran::of(Command::new("sh").args(args), b"");
        assert!(ran.status == 2 && ran.stderr.contains("cannot write"), "{command}: {ran:?}");
        assert_eq!(scratch.names(), ["in.jsonl", "in.log"], "{command}");
    }
}

#[test]
fn an_input_that_shrinks_leaves_no_output() {
    let scratch = Scratch::new();
    let log = long_log(300);
    let children = [
        ["convert", "--magic=2"],
        ["records", "--control"],
        ["export", "--format=csv"],
        ["salvage", "--json"],
    ]
    .map(|[command, flag]| {
        let (input, output) =
            (scratch.file(&format!("in/{command}.log"), &log), scratch.path(command));
        // At this rate the reading takes a minute, unless the file ends early.
        let args = [command, flag, &input, "-o", &output, "--max-read-rate", "80KiB"];
        let pipe = std::process::Stdio::piped;
        (
            input.clone(),
            Command::new(BINARY).args(args).stdout(pipe()).stderr(pipe()).spawn().unwrap(),
        )
    });
    std::thread::sleep(std::time::Duration::from_secs(3));
    for (input, _) in &children {
        fs::File::options().write(true).open(input).unwrap().set_len(100_000).unwrap();
    }
    for (input, child) in children {
        let output = child.wait_with_output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            !output.status.success() && printed.contains("while it was being read"),
            "{input}: {printed}"
        );
    }
    assert_eq!(scratch.names(), ["in"]);
}

#[cfg(unix)]
#[test]
fn a_segment_that_cannot_be_opened_is_named_and_leaves_no_output() {
    let scratch = Scratch::new();
    let folder = scratch.copy_of("logdir/broker-1/payments-0", "payments-0");
    // Unlike permissions, a link to itself stops root too.
    let segment = segment_file(&folder, 38, "log");
    fs::remove_file(&segment)
        .and_then(|()| std::os::unix::fs::symlink(&segment, &segment))
        .unwrap();
    for command in [&["convert", "--magic=2"][..], &["export", "--format=csv"], &["salvage"]] {
        let ran = run(&[command, &[&folder, "-o", &scratch.path("out")]].concat());
        assert!(ran.status == 2 && ran.stderr.contains("00038.log"), "{command:?}: {ran:?}");
    }
    assert_eq!(scratch.names(), ["payments-0"]);
}
