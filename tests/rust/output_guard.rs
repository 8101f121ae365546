//! No output replaces an input or lands among a broker's files, and no other place is refused.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use recordscope_core::broker_files::BrokerFolder;

use crate::support::*;

const WRITERS: [&[&str]; 6] = [
    &["records"],
    &["convert", "--magic=2"],
    &["export", "--format=csv"],
    &["reframe", "--to=none"],
    &["salvage"],
    &["build"],
];

fn write(command: &[&str], input: &str, output: &str, flags: &[&str]) -> Ran {
    run(&[command, &[input, "-o", output], flags].concat())
}

/// Every path below a folder, with the bytes of the files.
fn contents(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let mut all = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        all.push((entry.path().display().to_string(), fs::read(entry.path()).unwrap_or_default()));
        if entry.file_type().unwrap().is_dir() {
            all.extend(contents(&entry.path()));
        }
    }
    all.sort();
    all
}

#[track_caller]
fn assert_refused(ran: Ran, reason: &str) {
    assert!(ran.status == 2 && ran.stderr.contains(reason), "{ran:?}");
}

#[test]
fn no_command_writes_among_a_brokers_files_by_any_route() {
    let scratch = Scratch::new();
    let input = scratch.file("in.log", batch(0..3));
    let broker = scratch.copy_of("replicas/healthy/broker-1", "broker");
    scratch.copy_of("replicas/healthy/broker-1/ledger-0", "alone/ledger-0");
    scratch.file("broker/ledger-0/deep/er/notes", "");
    scratch.file("disk2/moved/notes", "");
    for (to, link) in [
        (&*broker, "link"),
        ("broker/ledger-0/deep", "deep"),
        ("broker/ledger-0/new.log", "dangling.log"),
        ("../disk2/moved", "broker/moved-0"),
    ] {
        symlink(to, scratch.path(link)).unwrap();
    }
    let before = contents(scratch.path("").as_ref());
    for output in [
        "broker/out.log",
        "broker/meta.properties",
        "broker/ledger-0/out.log",
        "broker/ledger-0/00000000000000000000.log",
        "broker/ledger-0/deep/er/out.log",
        "broker/not/yet/out.log",
        "broker/moved-0/out.log",
        "missing/../broker/out.log",
        "link/out.log",
        "deep/../out.log",
        "dangling.log",
        "alone/ledger-0/out.log",
    ] {
        for (command, flags) in WRITERS.iter().flat_map(|it| [(it, &[][..]), (it, &["--force"])]) {
            assert_refused(write(command, &input, &scratch.path(output), flags), "stop a broker");
        }
    }
    assert!(contents(scratch.path("").as_ref()) == before);
    for output in ["broker/../a.log", "link/../b.log", "broker/moved-0/../c.log", "alone/d.log"] {
        write(&["records"], &input, &scratch.path(output), &[]).ok();
    }
    assert!(Path::new(&scratch.path("disk2/c.log")).exists());
}

#[test]
fn whatever_is_read_beside_the_input_is_spared() {
    let scratch = Scratch::new();
    let partition = scratch.copy_of("replicas/healthy/broker-1/ledger-0", "copy/ledger-0");
    let watermarks = fs::read(data("replicas/healthy/broker-1/replication-offset-checkpoint"));
    let checkpoint = scratch.file("copy/replication-offset-checkpoint", watermarks.unwrap());
    let segment = segment_file(&partition, 0, "log");
    let moved = scratch.path("moved.log");
    fs::rename(&segment, &moved).and_then(|()| symlink(&moved, &segment)).unwrap();
    fs::hard_link(&checkpoint, scratch.path("hard")).unwrap();
    fs::hard_link(segment_file(&partition, 0, "index"), scratch.path("index")).unwrap();
    symlink(&checkpoint, scratch.path("soft")).unwrap();
    let before = contents(scratch.path("").as_ref());
    for output in ["copy/replication-offset-checkpoint", "hard", "soft", "moved.log", "index"] {
        for command in &WRITERS[..5] {
            let ran = write(command, &partition, &scratch.path(output), &["--force"]);
            assert_refused(ran, "never modified");
        }
    }
    assert!(contents(scratch.path("").as_ref()) == before);
}

#[test]
fn schemas_and_their_imports_are_spared() {
    let scratch = Scratch::new();
    let input = scratch.file("in.log", batch(0..3));
    let schema = scratch.file("schemas/7.avsc", r#""string""#);
    let order = r#"syntax = "proto3"; import "item.proto"; message Order { Item item = 1; }"#;
    let order = scratch.file("protos/order.proto", order);
    let item = scratch.file("protos/item.proto", r#"syntax = "proto3"; message Item {}"#);
    fs::hard_link(&schema, scratch.path("hard")).unwrap();
    for (flag, place, output) in [
        ("--schemas", &scratch.path("schemas"), &schema),
        ("--schemas", &scratch.path("schemas"), &scratch.path("schemas/8.avsc")),
        ("--schemas", &scratch.path("schemas"), &scratch.path("hard")),
        ("--key-schema", &schema, &schema),
        ("--value-schema", &order, &item),
    ] {
        for command in [WRITERS[0], WRITERS[2], WRITERS[3]] {
            let ran = write(command, &input, output, &[flag, place, "--force"]);
            assert_refused(ran, "never modified");
        }
    }
    write(WRITERS[2], &input, &scratch.path("protos/out.csv"), &["--value-schema", &order]).ok();
}

#[test]
fn the_index_of_a_salvaged_segment_replaces_no_input() {
    let scratch = Scratch::new();
    let input = scratch.file("00000000000000000000.timeindex", batch(0..3));
    let output = scratch.path("00000000000000000000.log");
    let ran = write(&["salvage"], &input, &output, &["--force", "--as=batches"]);
    assert_refused(ran, "never modified");
    assert_eq!((fs::read(input).unwrap(), scratch.names().len()), (batch(0..3), 1));
}

#[test]
fn folders_that_only_hold_copies_are_written_to() {
    let scratch = Scratch::new();
    let segment = scratch.file("home/Downloads/00000000000000000000.log", batch(0..3));
    scratch.file("home/.lock", "");
    scratch.file("home/Downloads/meta.properties", "");
    scratch.file("incident-4/00000000000000000000.log", batch(0..3));
    let partition = scratch.copy_of("replicas/healthy/broker-1/ledger-0", "copy/ledger-0");
    for name in ["replication-offset-checkpoint", "log-start-offset-checkpoint"] {
        scratch.file(&format!("copy/{name}"), "0\n0\n");
    }
    write(&["salvage"], &partition, &scratch.path("saved/ledger-0"), &[]).ok();
    write(&["salvage"], &segment, &scratch.path("try-1/00000000000000000000.log"), &[]).ok();
    write(&["salvage"], &segment, &scratch.path("fixed/"), &[]).ok();
    fs::create_dir_all(scratch.path("out/orders-0")).unwrap();
    for output in [
        "home/out.log",
        "home/Downloads/out.log",
        "incident-4/out.log",
        "copy/out.log",
        "saved/out.log",
        "try-1/out.log",
        "fixed/out.log",
        "out/orders-0/00000000000000000000.log",
        "out/orders-0/00000000000000000003.log",
    ] {
        write(&["records"], &segment, &scratch.path(output), &[]).ok();
        assert_eq!(fs::read(scratch.path(output)).unwrap(), batch(0..3), "{output}");
    }
    write(&["salvage"], &partition, &scratch.path("saved/ledger-1"), &[]).ok();
}

#[test]
fn a_brokers_folder_is_known_in_each_state_of_its_life() {
    use BrokerFolder::{LogDirectory, Partition};
    for (name, entries, kind) in [
        ("formatted", "meta.properties", Some(LogDirectory)),
        ("controller", "meta.properties bootstrap.checkpoint notes", Some(LogDirectory)),
        ("disk", "meta.properties lost+found orders-0", Some(LogDirectory)),
        ("running", ".lock replication-offset-checkpoint backup", Some(LogDirectory)),
        ("stopped", ".kafka_cleanshutdown cleaner-offset-checkpoint", Some(LogDirectory)),
        ("a-0", "partition.metadata leader-epoch-checkpoint out.log", Some(Partition)),
        ("a-0.1f-future", "partition.metadata", Some(Partition)),
        ("a-0", "leader-epoch-checkpoint 00000000000000000000.log", Some(Partition)),
        ("incident-4", "leader-epoch-checkpoint 00000000000000000000.log notes", None),
        ("Downloads", "partition.metadata leader-epoch-checkpoint", None),
        ("tmp", ".lock incident-4", None),
    ] {
        assert_eq!(BrokerFolder::of(name, &Vec::from_iter(entries.split(' '))), kind, "{entries}");
    }
}
