//! Times and file names that say something else than their author meant.

use crate::support::*;

fn refusal(args: &[&str]) -> String {
    let ran = run(args);
    assert_eq!((ran.status, &*ran.stdout), (2, ""), "{args:?}");
    ran.stderr
}

#[test]
fn seconds_and_distances_into_the_future_are_refused_with_their_spelling() {
    let (folder, capture) = (data("logdir/broker-1/payments-0"), data("captures/kcat.pcap"));
    for [command, input, flag] in [
        ["records", &folder, "--since"],
        ["inspect", &folder, "--until"],
        ["requests", &capture, "--since"],
        ["offsets", &folder, "--time"],
        ["offsets", &folder, "--before"],
    ] {
        assert!(refusal(&[command, input, flag, "1798750000"]).contains("write 1798750000000"));
        let advice = refusal(&[command, input, flag, "+1000d"]);
        assert!(advice.contains("\"1000d ago\""), "{advice}");
        let date = advice.split_once("write ").unwrap().1.split(' ').next().unwrap();
        for time in ["1798750000000", date, "1000d ago", "1970-01-21T19:39:10Z", "0", "1"] {
            assert_eq!(run(&[command, input, flag, time]).status, 0, "{command} {flag} {time}");
        }
    }
}

#[test]
fn a_segment_is_one_whatever_its_name_ends_with() {
    let scratch = Scratch::new();
    for ending in ["snapshot", "index", "timeindex", "txnindex", "checkpoint", "offset"] {
        let path = scratch.file(&format!("backup.{ending}"), batch(0..3));
        let report = run(&["inspect", &path, "--json"]).ok().json();
        assert_eq!(
            (&report["kind"], &report["records"]),
            (&"batches".into(), &3.into()),
            "{ending}"
        );
        assert_eq!(run(&["records", &path, "--json"]).ok().lines().len(), 3, "{ending}");
        run(&["verify", &path]).ok();
    }
    let capture = std::fs::read(data("captures/kcat.pcap")).unwrap();
    let path = scratch.file("traffic.snapshot", capture);
    assert_eq!(run(&["inspect", &path, "--json"]).json()["kind"], "capture");
}

#[test]
fn a_brokers_file_still_goes_by_its_name() {
    let scratch = Scratch::new();
    let real = files("logdir/broker-1/payments-0", ".snapshot").pop().unwrap();
    let copy = scratch.file("backup.snapshot", std::fs::read(real).unwrap());
    assert_eq!(run(&["inspect", &copy, "--json"]).ok().json()["kind"], "producer-snapshot");
    let snapshot = data("logdir/broker-1/bootstrap.checkpoint");
    assert_eq!(run(&["inspect", &snapshot, "--json"]).ok().json()["kind"], "metadata-snapshot");
    let overwritten = scratch.file("00000000000000000003.snapshot", batch(0..3));
    assert_eq!(run(&["inspect", &overwritten, "--json"]).codes(), ["bad-file"]);
}
