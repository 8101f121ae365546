//! Each example does what it says, on the samples.

use std::process::Command;

/// Whether it succeeded, its output and its errors.
fn run(program: &str, args: &[&str]) -> (bool, String, String) {
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples");
    let ran = Command::new(program).args(args).current_dir(samples).output().unwrap();
    let [output, errors] = [ran.stdout, ran.stderr].map(|it| String::from_utf8(it).unwrap());
    (ran.status.success(), output, errors)
}

#[test]
fn counting_fails_at_damage() {
    let (is_ok, output, _) = run(env!("CARGO_BIN_EXE_count_keys"), &["events.log"]);
    assert!(is_ok && output.lines().count() == 10, "{output}");
    let (is_ok, output, errors) = run(env!("CARGO_BIN_EXE_count_keys"), &["damaged.log"]);
    assert!(!is_ok && output.is_empty() && errors.contains("checksum"), "{errors}");
}

#[test]
fn values_are_decoded_with_their_schemas() {
    let program = env!("CARGO_BIN_EXE_decode_values");
    let (is_ok, output, errors) = run(program, &["poison-pills.log", "schemas"]);
    assert!(is_ok && output.lines().all(|line| line.starts_with('{')), "{output}");
    assert_eq!(output.lines().count() + errors.lines().count(), 10, "{errors}");
}

#[test]
fn verifying_gives_the_verdict_of_the_command_line() {
    let program = env!("CARGO_BIN_EXE_verify_directory");
    let (is_ok, output, _) = run(program, &["diverged-replicas/broker-2"]);
    assert!(is_ok && output.starts_with("No errors:"), "{output}");
    let (is_ok, output, errors) = run(program, &["damaged.log"]);
    assert!(!is_ok && output.starts_with("Not healthy:") && errors.contains("crc-mismatch"));
}
