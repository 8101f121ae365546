//! A salvage that is interrupted leaves nothing, however many files it has.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use crate::support::*;

const SEGMENTS: i64 = 400;
/// Far fewer than the output has files.
const FEW_FILES: &str = "ulimit -n 64";
/// Tests that run in the background inherit that it is ignored.
#[cfg(target_os = "linux")]
const HEEDS_CTRL_C: &str = "set env --default-signal=INT";

fn long_partition(scratch: &Scratch) -> String {
    for base in (0..SEGMENTS).map(|index| index * 100) {
        scratch.file(&segment_file("orders-0", base, "log"), batch(base..base + 100));
    }
    scratch.path("orders-0")
}

fn start(setup: &str, scratch: &Scratch, flags: &str) -> Child {
    let script = format!(r#"{setup}; exec "$@" "$0" salvage orders-0 -o new/orders-0 {flags}"#);
    let mut command = Command::new("sh");
    command.args(["-c", &script, BINARY]).current_dir(scratch.path("")).stdout(Stdio::null());
    command.spawn().unwrap()
}

fn send(signal: i32, child: &Child) {
    Ran::of(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]), b"").ok();
}

#[track_caller]
fn wait_until(child: &mut Child, is_there: impl Fn(u32) -> bool) {
    while !is_there(child.id()) {
        assert_eq!(child.try_wait().unwrap(), None, "it ended too early");
        std::thread::yield_now();
    }
}

#[cfg(target_os = "linux")]
fn has_written(process: u32) -> bool {
    let handles = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    let files = handles.filter_map(|handle| fs::metadata(handle.path()).ok());
    let is_nameless = |file: &fs::Metadata| std::os::unix::fs::MetadataExt::nlink(file) == 0;
    files.filter(is_nameless).map(|file| file.len()).sum::<u64>() > 100_000
}

#[cfg(target_os = "linux")]
#[test]
fn any_signal_while_it_reads_leaves_nothing() {
    let scratch = Scratch::new();
    long_partition(&scratch);
    for (signal, setup) in [(2, HEEDS_CTRL_C), (15, "true"), (9, "true"), (9, FEW_FILES)] {
        let mut child = start(setup, &scratch, "--max-read-rate 200KiB");
        wait_until(&mut child, has_written);
        send(signal, &child);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(scratch.names(), ["orders-0"], "{signal}, {setup}");
    }
}

#[test]
fn a_signal_while_the_files_get_their_names_leaves_nothing() {
    let scratch = Scratch::new();
    long_partition(&scratch);
    let mut child = start(FEW_FILES, &scratch, "");
    let is_filling = |name: &String| {
        let files = fs::read_dir(scratch.path(name));
        name.starts_with(".recordscope-") && files.is_ok_and(|mut it| it.next().is_some())
    };
    wait_until(&mut child, |_| scratch.names().iter().any(is_filling));
    send(15, &child);
    let status = child.wait().unwrap();
    // On a fast disk it may have won the race, and then the output is whole.
    match &scratch.names()[..] {
        [_] => assert_eq!(status.signal(), Some(15)),
        names => {
            assert_eq!(names, ["new", "orders-0"]);
            assert_eq!(batches(&scratch.path("new/orders-0")).len() as i64, SEGMENTS);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn with_few_descriptors_and_under_nohup_all_is_written() {
    let scratch = Scratch::new();
    let input = long_partition(&scratch);
    let mut child = start(&format!("{FEW_FILES}; trap '' HUP"), &scratch, "--max-read-rate 400KiB");
    wait_until(&mut child, has_written);
    send(1, &child);
    assert!(child.wait().unwrap().success());
    run(&["salvage", &input, "-o", &scratch.path("plain")]).ok();
    let files = |folder: &str| {
        let entries = fs::read_dir(scratch.path(folder)).unwrap().map(Result::unwrap);
        let files = entries.map(|it| (it.file_name(), fs::read(it.path()).unwrap()));
        std::collections::BTreeMap::from_iter(files)
    };
    assert!(files("plain").len() as i64 > 3 * SEGMENTS && files("new/orders-0") == files("plain"));
}
