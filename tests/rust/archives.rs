//! Compressed files and archives, made by the real tools, read like what is in them.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use recordscope_core::api::{Given, Input, OpenOptions};
use serde_json::json;

use crate::support::*;

const SEGMENT: &str = "00000000000000000000.log";

/// Runs `script` in `folder`, and returns the path of what it prints; `None` if a tool is missing.
fn pack(scratch: &Scratch, folder: &str, script: &str) -> Option<String> {
    let path = scratch.path("packed");
    let has_tools =
        ["zip", "zstd", "gzip", "tar"].iter().all(|tool| !script.contains(tool) || has_tool(tool));
    has_tools.then(|| {
        let script = format!("({script}) > '{path}'");
        Ran::of(Command::new("sh").args(["-c", &script]).current_dir(folder), b"").ok();
        path
    })
}

fn partition(scratch: &Scratch) -> String {
    scratch.file(&format!("data/orders-3/{SEGMENT}"), long_log(40));
    let index = scratch.file("data/orders-3/00000000000000000000.index", "");
    std::fs::File::options().write(true).open(index).unwrap().set_len(10 << 20).unwrap();
    scratch.path("data")
}

#[test]
fn an_archive_reads_like_its_folder() {
    let (scratch, folder) = (Scratch::new(), data("kafka4"));
    let expected = run(&["batches", &data("kafka4/broker-1"), "--json"]).ok().stdout;
    for (script, form) in [
        ("tar cf - broker-1", json!(["tar"])),
        ("tar czf - -C broker-1 .", json!(["gzip", "tar"])),
        ("tar cf - --format=pax broker-1 | zstd", json!(["zstd", "tar"])),
        ("zip -qr - broker-1", json!(["zip"])),
        ("zip -qr0 - broker-1 | gzip | base64", json!(["base64", "gzip", "zip"])),
    ] {
        let Some(path) = pack(&scratch, &folder, script) else { continue };
        assert_eq!(run(&["batches", &path, "--json"]).stdout, expected, "{script}");
        let piped = run_with(&["-", "--json"], &std::fs::read(&path).unwrap()).json();
        assert_eq!((&piped["form"], &piped["kind"]), (&form, &json!("folder")), "{script}");
        assert_eq!(scratch.names(), ["packed"]);
    }
}

#[test]
fn a_compressed_file_reads_like_the_file() {
    let scratch = Scratch::new();
    for file in [data("batches/segment-v2-zstd.log"), data("kafka4/captures/transactions.pcap")] {
        let (expected, (folder, name)) =
            (run(&["records", &file, "--json"]).stdout, file.rsplit_once('/').unwrap());
        for script in [
            "gzip -c F",
            "zstd -c F",
            "tar czf - F",
            "zip -q - F",
            "head -c 99 F | gzip; tail -c +100 F | gzip",
        ] {
            let Some(path) = pack(&scratch, folder, &script.replace('F', name)) else { continue };
            assert_eq!(run(&["records", &path, "--json"]).stdout, expected, "{script}");
        }
    }
}

#[test]
fn sparse_files_long_names_times_and_nesting_survive() {
    let scratch = Scratch::new();
    let folder = partition(&scratch);
    let listing = |path: &str| {
        let log = recordscope_native::Opener::default().open_log(path.as_ref()).unwrap();
        Vec::from_iter(
            log.files()
                .iter()
                .map(|file| (file.path().to_owned(), file.size(), file.modified().unwrap() / 1000)),
        )
    };
    let (expected, long) = (listing(&scratch.path("data/orders-3")), "long/".repeat(30));
    let records = run(&["records", &folder, "--json"]).ok().stdout;
    for script in [
        "tar cSf - orders-3",
        "tar cSzf - --format=pax orders-3",
        &format!("tar cf - --transform 's,^,{long},' orders-3"),
    ] {
        let Some(path) = pack(&scratch, &folder, script) else { continue };
        assert_eq!(listing(&path), expected, "{script}");
        assert_eq!(run(&["records", &path, "--json"]).stdout, records, "{script}");
    }
    for script in [
        "tar czf in.tgz orders-3; echo hello > README; zip -q - in.tgz README",
        "gzip orders-3/*; tar cf - orders-3",
    ] {
        let Some(path) = pack(&scratch, &folder, script) else { continue };
        assert_eq!(run(&["records", &path, "--json"]).stdout, records, "{script}");
    }
    assert_eq!(
        run(&["records", &folder, "--json"]).ok().stdout,
        records,
        "a folder of compressed segments"
    );
}

#[test]
fn zeros_take_no_room_and_data_goes_to_a_temporary_file() {
    let (scratch, spools) = (Scratch::new(), Arc::new(AtomicUsize::new(0)));
    let (folder, mut options, counter) =
        (partition(&scratch), OpenOptions::default(), spools.clone());
    options.spool = Some(Arc::new(move || {
        counter.fetch_add(1, Relaxed);
        Ok(Box::new(tempfile::tempfile()?))
    }));
    for expected in [0, 1] {
        let Some(path) = pack(&scratch, &folder, "tar cf - orders-3") else { return };
        let log = Input::open(Given::stream(std::fs::File::open(path).unwrap()), &options)
            .unwrap()
            .log()
            .clone();
        let raw = std::fs::read(format!("{folder}/orders-3/{SEGMENT}")).unwrap();
        assert_eq!(
            (read_log(&log, &Default::default()).0, spools.load(Relaxed)),
            (read(&raw).0, expected)
        );
        let large = (0..6).flat_map(|at| {
            batch_with(settings(2, Default::default()), at..at + 1, &vec![7; 1 << 20])
        });
        scratch.file(&format!("data/orders-3/{SEGMENT}"), Vec::from_iter(large));
    }
}

#[test]
fn an_archive_that_is_cut_short_gives_what_it_has_and_says_so() {
    let scratch = Scratch::new();
    let batches = (0..600).flat_map(|at| {
        batch_with(settings(2, Default::default()), at..at + 1, &noise(at as u64, 1000))
    });
    scratch.file(&format!("orders-3/{SEGMENT}"), Vec::from_iter(batches));
    for script in
        ["gzip -c orders-3/*", "zstd -c orders-3/*", "tar cf - orders-3", "tar czf - orders-3"]
    {
        let Some(path) = pack(&scratch, &scratch.path(""), script) else { continue };
        let ran = run_with(&["-", "--json"], &std::fs::read(path).unwrap()[..400_000]);
        assert!(
            ran.status == 1 && ran.codes().contains(&json!("bad-archive")),
            "{script}: {ran:?}"
        );
        assert!(ran.json()["records"].as_u64() > Some(200), "{script}");
    }
    let Some(path) = pack(&scratch, &scratch.path(""), "zip -qr - orders-3") else { return };
    let ran = run_with(&["-"], &std::fs::read(path).unwrap()[..400_000]);
    assert!(ran.status == 2 && ran.stderr.contains("cut short"), "{ran:?}");
}

#[test]
fn no_answer_about_a_partition_hides_that_its_archive_is_cut() {
    let (scratch, folder) = (Scratch::new(), data("kafka4/broker-1"));
    let script = "tar cf - events-0/*00.log events-0/*24.log";
    let Some(whole) = pack(&scratch, &folder, script) else { return };
    let first = std::fs::metadata(format!("{folder}/events-0/{SEGMENT}")).unwrap().len() as usize;
    // It ends inside the second file's header, so the first segment is sound.
    let end = 512 + first.next_multiple_of(512) + 100;
    let cut = scratch.file("cut.tar", &std::fs::read(&whole).unwrap()[..end]);
    let salvaged = scratch.path("salvaged");
    for command in [
        &["offsets", "--time", "latest"][..],
        &["offsets", "--before", "latest"],
        &["epochs"],
        &["transactions"],
        &["groups"],
        &["diff", &whole],
        &["salvage", "-o", &salvaged],
    ] {
        let ran = run(&[command, &[cut.as_str()]].concat());
        let shown = format!("{}{}", ran.stdout, ran.stderr);
        assert!(ran.status == 1 && shown.contains("bad-archive"), "{ran:?}");
        assert!(!shown.contains("No offset is lost"), "{ran:?}");
    }
}

#[test]
fn an_archive_of_something_else_lists_it() {
    let scratch = Scratch::new();
    let _ = ["a.txt", "b.txt"].map(|name| scratch.file(name, "hello"));
    let Some(path) = pack(&scratch, &scratch.path(""), "tar cf - a.txt b.txt") else { return };
    let ran = run(&[&path]);
    assert!(ran.status == 2 && ran.stderr.contains("a.txt, b.txt"), "{ran:?}");
}

#[test]
fn redpandas_segments_are_named() {
    let scratch = Scratch::new();
    let header = noise(3, 57);
    let by_content = [&crc32c::crc32c(&header).to_le_bytes()[..], &header, &noise(4, 500)].concat();
    let by_name = scratch.file("0_12/0-1-v1.log", noise(5, 500));
    for path in [scratch.file("copy", by_content), by_name, scratch.path("0_12")] {
        let ran = run(&[&path]);
        assert!(ran.status == 1 && ran.stdout.contains("Redpanda's own segment"), "{ran:?}");
    }
}

#[test]
fn a_folder_of_archives_reads_as_if_they_were_unpacked() {
    let (scratch, folder) = (Scratch::new(), data("kafka4"));
    let Some(path) = pack(&scratch, &folder, "tar czf - -C broker-1 .") else { return };
    let archive = std::fs::read(path).unwrap();
    for name in ["copies/b1.tgz", "copies/b2.tar.gz"] {
        scratch.file(name, &archive);
    }
    let report = |path: &str| run(&["inspect", path, "--json"]).json();
    let (one, both) = (report(&data("kafka4/broker-1")), report(&scratch.path("copies")));
    let copies = |report: &serde_json::Value| report["partitions"].as_array().unwrap().len();
    assert_eq!((&both["records"], copies(&both)), (&one["records"], 2 * copies(&one)));
}
