//! `verify` on brokers' directories, healthy and with one thing wrong.

use std::fs;
use std::path::Path;

use recordscope_core::api::VerifyOptions;
use serde_json::Value;

use crate::support::*;

const BROKER: &str = "logdir/broker-1";

/// Each finding as `SEVERITY CODE FILE`, with a segment's name cut to its offset.
fn summary(findings: &[Value]) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let short = |file: String| match file.split_once("/00") {
        Some((folder, name)) => format!("{folder}/{}", name.trim_start_matches('0')),
        None => file,
    };
    let line = |it: &Value| [text(&it["severity"]), text(&it["code"]), short(text(&it["file"]))];
    findings.iter().map(|finding| line(finding).join(" ")).collect()
}

#[track_caller]
fn verify(args: &[&str]) -> Vec<Value> {
    let ran = run(&[&["verify", "--json"], args].concat());
    let has_error = ran.lines().iter().any(|finding| finding["severity"] == "error");
    assert_eq!((ran.status, ran.stderr.as_str()), (has_error.into(), ""));
    ran.lines()
}

/// The findings of the broker's directory after `harm`, which gets its path.
#[track_caller]
fn after(harm: impl FnOnce(&str)) -> Vec<String> {
    let scratch = Scratch::new();
    let copy = scratch.copy_of(BROKER, "broker");
    harm(&copy);
    summary(&verify(&[&copy]))
}

fn payments(broker: &str, base: i64, ending: &str) -> String {
    segment_file(&format!("{broker}/payments-0"), base, ending)
}

fn replace(path: &str, old: &str, new: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(old), "{text}");
    fs::write(path, text.replace(old, new)).unwrap();
}

#[test]
fn what_brokers_wrote_has_no_finding() {
    let folder = |file: String| Path::new(&file).parent().unwrap().to_str().unwrap().to_owned();
    for directory in files("", "/meta.properties").into_iter().map(folder) {
        // Truncation leaves old entries in an index that is open.
        let is_stale = |it: &Value| {
            directory.contains("rejoined")
                && it["severity"] == "warning"
                && it["code"] == "bad-index"
        };
        let findings = verify(&[&directory]);
        // Only some of these brokers' partitions were copied.
        let is_left =
            |it: &Value| directory.contains("replicas") && it["code"] == "missing-partition";
        assert!(findings.iter().all(|it| is_stale(it) || is_left(it)), "{directory}: {findings:?}");
    }
    for partition in ["logdir", "legacy"].iter().flat_map(|it| files(it, ".index")).map(folder) {
        assert_eq!(verify(&[&partition]), [] as [Value; 0], "{partition}");
    }
    let page = run(&["verify", &data(BROKER), "--node-id", "1"]).ok().stdout;
    assert!(page.starts_with("Healthy:") && page.contains("Partitions       18\n"), "{page}");
}

#[test]
fn a_lone_segment_has_the_findings_of_a_scan() {
    for file in files("damaged", ".log") {
        let scanned = run(&["inspect", &file, "--json"]).json();
        assert_eq!(Value::from(verify(&[&file])), scanned["findings"], "{file}");
    }
    let bytes = fs::read(data("damaged/v2-none.flip-crc.log")).unwrap();
    assert_eq!(run_with(&["verify", "-", "--json"], &bytes).lines()[0]["code"], "crc-mismatch");
}

#[test]
fn a_wrong_byte_in_an_index_is_found() {
    for (ending, at) in [
        ("index", 11),
        ("index", 15),
        ("timeindex", 19),
        ("timeindex", 8),
        ("txnindex", 9),
        ("txnindex", 17),
        ("txnindex", 25),
    ] {
        let findings = after(|it| edit(&payments(it, 38, ending), |bytes| bytes[at] ^= 0x10));
        assert_eq!(findings, [format!("error bad-index payments-0/38.{ending}")], "byte {at}");
    }
}

#[test]
fn an_index_that_lacks_something_is_found() {
    let cut = |ending, by| {
        after(|it| edit(&payments(it, 38, ending), |bytes| bytes.truncate(bytes.len() - by)))
    };
    assert_eq!(cut("index", 3), ["error bad-index payments-0/38.index"]);
    assert_eq!(cut("timeindex", 12), ["error bad-index payments-0/38.timeindex"]);
    let removed = |ending| after(|it| fs::remove_file(payments(it, 38, ending)).unwrap());
    assert_eq!(removed("index"), ["warning missing-file payments-0/38.index"]);
    assert_eq!(removed("txnindex"), ["error bad-index payments-0/38.txnindex"]);
}

#[test]
fn damage_to_a_segment_is_not_blamed_on_its_indexes() {
    let harmed = |base, harm: fn(&mut Vec<u8>)| after(|it| edit(&payments(it, base, "log"), harm));
    assert_eq!(harmed(38, |bytes| bytes[70] ^= 1), ["error crc-mismatch payments-0/38.log"]);
    assert_eq!(
        harmed(38, |bytes| bytes.truncate(2000)),
        ["error truncated-batch payments-0/38.log"]
    );
    assert_eq!(
        harmed(119, |bytes| bytes.truncate(860)),
        ["warning truncated-batch payments-0/119.log"]
    );
}

#[test]
fn an_index_past_the_end_does_not_vouch_for_the_records() {
    let scratch = Scratch::new();
    let broker = scratch.copy_of(BROKER, "broker");
    edit(&payments(&broker, 38, "log"), Vec::clear);
    let finding = verify(&[&broker]).into_iter().find(|it| it["code"] == "bad-index").unwrap();
    assert!(finding["fix"].as_str().unwrap().contains("may have lost its end"), "{finding}");
}

#[test]
fn names_must_fit() {
    let renamed = after(|it| fs::rename(payments(it, 38, "log"), payments(it, 40, "log")).unwrap());
    assert!(renamed.contains(&"error bad-file-name payments-0/40.log".into()), "{renamed:?}");
    assert!(renamed.contains(&"warning leftover-file payments-0/38.index".into()), "{renamed:?}");
    let copied =
        after(|it| drop(fs::copy(payments(it, 38, "log"), format!("{it}/payments-0/old.log"))));
    assert_eq!(copied, ["error bad-file-name payments-0/old.log"]);
    let snapshot = after(|it| {
        fs::copy(payments(it, 38, "snapshot"), format!("{it}/payments-0/old.snapshot"))
            .map(drop)
            .unwrap()
    });
    assert_eq!(snapshot, ["error bad-file-name payments-0/old.snapshot"]);
    let folder = after(|it| fs::create_dir(format!("{it}/lost+found")).unwrap());
    assert_eq!(folder, ["error bad-file-name lost+found"]);
}

#[test]
fn checkpoints_must_parse_and_fit_the_log() {
    let written =
        |name: &str, text: &str| after(|it| fs::write(format!("{it}/{name}"), text).unwrap());
    let epochs = "payments-0/leader-epoch-checkpoint";
    assert_eq!(written(epochs, "0\n2\n0 0\n2 50\n"), [format!("error epoch-mismatch {epochs}")]);
    assert_eq!(written(epochs, "0\n1\n0 0\n"), [format!("error epoch-mismatch {epochs}")]);
    let (starts, marks) = ("log-start-offset-checkpoint", "replication-offset-checkpoint");
    assert!(
        written(starts, "0\n1\naudit 0 9999\n")
            .contains(&format!("error checkpoint-mismatch {starts}"))
    );
    assert_eq!(
        written(marks, "0\n1\naudit 0 9999\n"),
        [format!("warning checkpoint-mismatch {marks}")]
    );
    let snapshot = after(|it| edit(&payments(it, 38, "snapshot"), |bytes| bytes[20] ^= 1));
    assert_eq!(snapshot, ["warning bad-file payments-0/38.snapshot"]);

    let scratch = Scratch::new();
    let broker = scratch.copy_of(BROKER, "broker");
    scratch.file("broker/cleaner-offset-checkpoint", "0\n2\nbalances 0 146\ndevice-st");
    let [finding, doubts @ ..] = &verify(&[&broker])[..] else { panic!("no finding") };
    assert!(doubts.iter().all(|it| it["code"] == "missing-offsets" && it["severity"] == "warning"));
    assert_eq!(finding["file"], "cleaner-offset-checkpoint");
    assert!(finding["message"].as_str().unwrap().contains("line 4 reads `device-st`"));
    assert!(finding["fix"].as_str().unwrap().contains("delete the file"));
}

#[test]
fn a_topic_has_one_id() {
    let other = "version: 0\ntopic_id: AAAAAAAAAAAAAAAAAAAHhw";
    for partition in ["events-1", "audit-0"] {
        let findings =
            after(|it| fs::write(format!("{it}/{partition}/partition.metadata"), other).unwrap());
        assert_eq!(findings, [format!("error topic-id-mismatch {partition}/partition.metadata")]);
    }
    let without_metadata = after(|it| {
        fs::remove_dir_all(format!("{it}/__cluster_metadata-0")).unwrap();
        fs::write(format!("{it}/events-0/partition.metadata"), other).unwrap();
    });
    assert_eq!(without_metadata, ["error topic-id-mismatch events-0/partition.metadata"]);
}

#[test]
fn directories_must_be_of_one_node() {
    let scratch = Scratch::new();
    let first = scratch.copy_of(BROKER, "a");
    let meta = fs::read_to_string(format!("{first}/meta.properties")).unwrap();
    let meta_file = scratch.file("b/meta.properties", meta.replace("directory.id", "#"));
    let second = scratch.path("b");
    let codes = |flags: &[&str]| column(&verify(&[&[&*first, &second], flags].concat()), "code");
    assert!(codes(&["--node-id", "1"]).is_empty());
    assert_eq!(codes(&["--node-id", "2"]), ["meta-properties-mismatch"; 2]);

    scratch.copy_of(&format!("{BROKER}/audit-0"), "b/audit-0");
    assert_eq!(codes(&[]), ["duplicate-partition"]);
    fs::remove_dir_all(scratch.path("b/audit-0")).unwrap();
    for (old, new) in
        [("node.id=1", "node.id=7"), ("cluster.id=", "cluster.id=x"), ("\n#=", "\ndirectory.id=")]
    {
        replace(&meta_file, old, new);
        assert_eq!(column(&verify(&[&first, &second]), "file"), [&*meta_file], "{new}");
        assert_eq!(
            summary(&verify(&[&scratch.path("")])),
            ["error meta-properties-mismatch b/meta.properties"]
        );
        replace(&meta_file, new, old);
    }
    let replicas = verify(&[&data("replicas/healthy")]);
    assert_eq!(column(&replicas, "severity"), ["warning"; 2]);
}

/// Java takes the same kind of lock as Python's `lockf`.
#[cfg(unix)]
#[test]
fn a_held_lock_is_named_with_its_process() {
    use std::io::Read;
    use std::process::{Command, Stdio};

    let scratch = Scratch::new();
    let (broker, lock) = (scratch.copy_of(BROKER, "broker"), scratch.file("broker/.lock", ""));
    let script = "import fcntl, sys; f = open(sys.argv[1], 'w'); fcntl.lockf(f, fcntl.LOCK_EX); print(flush=True); sys.stdin.read()";
    let mut command = Command::new("python3");
    let command = command.args(["-c", script, &lock]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut holder = command.spawn().unwrap();
    holder.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let findings = verify(&[&broker]);
    holder.wait().unwrap();
    assert_eq!(summary(&findings), ["error directory-locked .lock"]);
    assert!(
        findings[0]["message"].as_str().unwrap().contains(&format!("Process {} ", holder.id()))
    );
    assert!(verify(&[&broker]).is_empty());
}

#[test]
fn a_running_broker_gives_warnings() {
    let scratch = Scratch::new();
    let broker = scratch.copy_of(BROKER, "broker");
    let path = Path::new(&broker);
    let run = recordscope::open(path).unwrap().verify(&[], VerifyOptions::default()).unwrap();
    // Retention, and an append that is still under way.
    for ending in ["log", "index", "timeindex", "txnindex"] {
        fs::remove_file(payments(&broker, 0, ending)).unwrap();
    }
    edit(&payments(&broker, 119, "log"), |bytes| bytes.extend(&batch(9000..9010)[..100]));
    let report = run.finish().unwrap();
    assert_eq!(report.errors, 0, "{:?}", report.findings);
    assert_eq!(codes(&report.findings), ["file-changed", "truncated-batch", "file-changed"]);
}

#[cfg(unix)]
#[test]
fn many_partitions_need_few_open_files() {
    let scratch = Scratch::new();
    for number in 0..300 {
        scratch.file(&segment_file(&format!("t-{number}"), 0, "log"), batch(0..3));
        scratch.file(&segment_file(&format!("t-{number}"), 0, "index"), "");
        scratch.file(&segment_file(&format!("t-{number}"), 0, "timeindex"), "");
    }
    let script = "ulimit -n 16; exec \"$0\" verify \"$1\"";
    let mut command = std::process::Command::new("sh");
    let page = Ran::of(command.args(["-c", script, BINARY, &scratch.path("")]), b"").ok().stdout;
    assert!(page.contains("900 in 300 batches"), "{page}");
}

#[test]
fn a_kraft_node_needs_topic_ids_that_it_knows_and_a_snapshot_before_its_log() {
    let without_id =
        after(|it| fs::remove_file(format!("{it}/events-0/partition.metadata")).unwrap());
    assert_eq!(without_id, ["error missing-file events-0/partition.metadata"]);
    let foreign = after(|it| fs::rename(format!("{it}/audit-0"), format!("{it}/other-0")).unwrap());
    assert_eq!(
        foreign,
        [
            "warning missing-partition audit-0",
            "warning topic-id-mismatch other-0/partition.metadata"
        ]
    );
    let without_snapshot = after(|it| {
        let folder = format!("{it}/__cluster_metadata-0");
        fs::remove_dir_all(&folder).and_then(|()| fs::create_dir(&folder)).unwrap();
        fs::write(segment_file(&folder, 68, "log"), batch(68..70)).unwrap();
    });
    assert!(without_snapshot.contains(&"error missing-file __cluster_metadata-0".into()));
}
