//! An output is never more readable than its input.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::process::Command;

use crate::support::*;

fn chmod(path: &str, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn mode(path: &str) -> String {
    format!("{:o}", fs::metadata(path).unwrap().mode() & 0o777)
}

/// Runs a line of the shell in `scratch`, where `rs` is the command line.
#[track_caller]
fn shell(scratch: &Scratch, line: &str) {
    let script = format!(r#"umask 022; rs() {{ "$0" "$@"; }}; {line}"#);
    let mut command = Command::new("sh");
    let ran = Ran::of(command.args(["-c", &script, BINARY]).current_dir(scratch.path("")), b"");
    assert_eq!(ran.status, 0, "{line}: {ran:?}");
}

#[test]
fn each_command_passes_on_who_may_read() {
    let scratch = Scratch::new();
    let inputs = [scratch.file("in.log", batch(0..3)), scratch.file("in.jsonl", "1\n")];
    for (given, expected) in [(0o600, "600"), (0o440, "640"), (0o604, "600"), (0o777, "644")] {
        inputs.iter().for_each(|input| chmod(input, given));
        for command in [
            "records in.log",
            "convert in.log --magic 1",
            "convert - --magic 1 <in.log",
            "export in.log --format parquet",
            "reframe in.log --to none",
            "salvage in.log",
            "salvage - <in.log",
            "build in.jsonl",
        ] {
            shell(&scratch, &format!("rm -f out; rs {command} -o out"));
            assert_eq!(mode(&scratch.path("out")), expected, "{command}");
        }
    }
}

#[test]
fn folders_the_umask_and_a_replaced_file_narrow_it_too() {
    for (setup, input, expected) in [
        ("true", "data/in", "644"),
        ("chmod 700 data/in", "data/in", "600"),
        ("chmod 750 data/in", "data/in", "640"),
        ("chmod 744 data", "data/in/0.log", "600"),
        ("chmod 600 data/in/3.log", "data/in", "600"),
        ("chmod 700 data; ln -s data/in/0.log link", "link", "600"),
        ("chmod 700 data; mkdir links; ln -s ../data/in/0.log links", "links", "600"),
        ("chmod 700 .", "data/in", "644"),
        ("umask 077", "data/in", "600"),
        ("touch out; chmod 600 out", "data/in", "600"),
        ("touch out; chmod 666 out; chmod 700 data", "data/in", "600"),
    ] {
        let scratch = Scratch::new();
        scratch.file("data/in/0.log", batch(0..3));
        scratch.file("data/in/3.log", batch(3..6));
        shell(
            &scratch,
            &format!("chmod -R u=rwX,go=rX .; {setup}; rs records {input} -o out --force"),
        );
        assert_eq!(mode(&scratch.path("out")), expected, "{setup}");
    }
}

#[test]
fn another_group_does_not_get_the_rights_of_the_inputs() {
    let scratch = Scratch::new();
    let input = scratch.file("in.log", batch(0..3));
    let own = fs::metadata(&input).unwrap().gid();
    // Root may give a file to any group, and others to one of theirs.
    let listed = Ran::of(Command::new("id").arg("-G"), b"").stdout;
    let mut groups = listed.split_whitespace().map(|it| it.parse().unwrap()).chain([own + 1]);
    let other = groups.find(|&it| it != own && chown(&input, None, Some(it)).is_ok());
    let Some(other) = other else {
        return report_skip("root, or a user with a second group");
    };
    chmod(&input, 0o640);
    shell(&scratch, "rs records in.log -o out");
    assert_eq!(mode(&scratch.path("out")), "600");

    shell(&scratch, &format!("mkdir team; chgrp {other} team; chmod g+s team"));
    shell(&scratch, "rs records in.log -o team/out");
    assert_eq!(mode(&scratch.path("team/out")), "640");
}

#[test]
fn a_salvaged_folder_is_as_private_and_its_owner_can_still_write() {
    for (setup, folder, file) in [
        ("true", "755", "644"),
        ("chmod 700 ledger-0", "700", "600"),
        ("chmod 440 ledger-0/*", "750", "640"),
        ("mkdir -m 700 out", "700", "600"),
    ] {
        let scratch = Scratch::new();
        scratch.copy_of("replicas/healthy/broker-1/ledger-0", "ledger-0");
        shell(&scratch, &format!("chmod -R u=rwX,go=rX .; {setup}; rs salvage ledger-0 -o out"));
        let files = fs::read_dir(scratch.path("out")).unwrap();
        let mut modes = Vec::from_iter(files.map(|it| mode(it.unwrap().path().to_str().unwrap())));
        modes.dedup();
        assert_eq!((&*mode(&scratch.path("out")), &*modes.concat()), (folder, file), "{setup}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_output_is_private_while_it_is_written() {
    let scratch = Scratch::new();
    let input = scratch.file("in.log", batch(0..3));
    chmod(&input, 0o600);
    let output = scratch.path("out");
    let _writing =
        recordscope_native::OutputFile::create(output.as_ref(), &[input.as_ref()], false);
    let handles = fs::read_dir("/proc/self/fd").unwrap().flatten().map(|it| it.path());
    let is_ours = |to: std::path::PathBuf| to.starts_with(scratch.path(""));
    let ours = handles.filter(|handle| fs::read_link(handle).is_ok_and(is_ours));
    assert_eq!(Vec::from_iter(ours.map(|it| mode(it.to_str().unwrap()))), ["600"]);
}

#[cfg(target_os = "linux")]
#[test]
fn access_lists_do_not_widen_it() {
    // The owner may do all; user 4242 and the mask may read and search; the group and others may not.
    let entries = [(1u16, 7u16, !0u32), (2, 5, 4242), (4, 0, !0), (16, 5, !0), (32, 0, !0)];
    let mut list = 2u32.to_le_bytes().to_vec();
    for (tag, rights, id) in entries {
        list.extend([&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    for (path, kind) in [("in.log", "access"), ("team", "default")] {
        let scratch = Scratch::new();
        chmod(&scratch.file("in.log", batch(0..3)), 0o640);
        fs::create_dir(scratch.path("team")).unwrap();
        let (name, flags) = (format!("system.posix_acl_{kind}"), rustix::fs::XattrFlags::empty());
        rustix::fs::setxattr(scratch.path(path), name, &list, flags).unwrap();
        shell(&scratch, "rs records in.log -o team/out");
        assert_eq!(mode(&scratch.path("team/out")), "600", "{kind}");
    }
}
