//! Pages and files in the wrong place, and what `salvage` makes of them.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::Path;

use recordscope_core::log::Log;
use recordscope_core::ops::convert::{Conversion, ConvertOptions};
use recordscope_core::scan::{Filter, Sequential};
use recordscope_core::source::File;
use recordscope_core::task::Task;
use recordscope_native::Opener;
use serde_json::json;

use crate::support::*;

const PAGE: usize = 4096;

fn segment(offsets: Range<i64>, value: &[u8]) -> Vec<u8> {
    let settings = settings(2, Default::default());
    offsets.step_by(7).flat_map(|at| batch_with(settings, at..at + 7, value)).collect()
}

/// The first offsets of the batches of `original` that are still whole in `harmed`.
fn intact(original: &[u8], harmed: &[u8]) -> BTreeSet<i64> {
    let is_there = |bytes: &[u8], near: usize| {
        [near, near + PAGE]
            .iter()
            .any(|&at| harmed.get(at..).is_some_and(|it| it.starts_with(bytes)))
    };
    let mut at = 0;
    let batches = batches_of(original).into_iter().filter(|(bytes, ..)| {
        at += bytes.len();
        is_there(bytes, at - bytes.len())
    });
    batches.map(|(_, header, _)| header.base_offset).collect()
}

#[test]
fn a_misplaced_page_costs_only_the_batches_that_it_touches() {
    let original = segment(10_000..18_743, b"our own");
    let (higher, lower) = (segment(900_000..903_000, b"foreign"), segment(0..3000, b"foreign"));
    for (number, page) in [1, 7, 8, 30, 51].into_iter().enumerate() {
        let (page, stale) = (page * PAGE..(page + 1) * PAGE, number * PAGE..(number + 1) * PAGE);
        let with =
            |bytes: &[u8], from: usize| [&original[..from], bytes, &original[page.end..]].concat();
        for (what, harmed) in [
            ("twice", with(&original[page.clone()], page.end)),
            ("the one before", with(&original[page.start - PAGE..page.start], page.start)),
            ("a later one", with(&original[page.end + PAGE..][..PAGE], page.start)),
            ("higher", with(&higher[stale.clone()], page.start)),
            ("lower", with(&lower[stale], page.start)),
        ] {
            let (expected, place) = (intact(&original, &harmed), format!("{what} at {page:?}"));
            let (read, findings) = read(&harmed);
            let wanted = Vec::from_iter(expected.iter().flat_map(|&at| at..at + 7));
            let difference = read.iter().zip(&wanted).find(|(got, wanted)| got != wanted);
            assert!(read == wanted, "{place}: {difference:?}, {findings:?}");
            assert!(findings.iter().any(|it| it.is_error()), "{place}");

            let scratch = Scratch::new();
            let (input, output) = (scratch.file("in.log", harmed), scratch.path("out.log"));
            let lost = run(&["salvage", &input, "-o", &output, "--json"]).json()["lost"].take();
            assert_eq!(intact_after(&output, &original), expected, "{place}");
            let sizes = lost
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it[1].as_i64().unwrap() - it[0].as_i64().unwrap() + 1);
            assert_eq!(sizes.sum::<i64>(), 8743 - 7 * expected.len() as i64, "{place}: {lost}");
        }
    }
}

/// The first offsets in a salvaged file, all of whose batches must be the original's.
fn intact_after(output: &str, original: &[u8]) -> BTreeSet<i64> {
    let own: BTreeSet<_> = batches_of(original).into_iter().map(|it| it.0).collect();
    let written = batches_of(&fs::read(output).unwrap());
    assert!(written.iter().all(|(bytes, ..)| own.contains(bytes)));
    written.iter().map(|(_, header, _)| header.base_offset).collect()
}

#[test]
fn a_stale_page_that_starts_and_ends_with_a_batch_is_left_out_too() {
    let sized =
        |at: i64| batch_with(settings(2, Default::default()), at * 3 + 1..at * 3 + 2, &[0; 54]);
    let mut bytes: Vec<_> = (0..200).flat_map(sized).collect();
    assert_eq!(bytes.len(), 200 * PAGE / 32);
    bytes.copy_within(4 * PAGE..5 * PAGE, PAGE);
    let mut folder = Folder::default();
    folder.put("00000000000000000000.log", bytes);
    let (read, findings) = read_log(&folder.log(), &Default::default());
    assert_eq!(read, Vec::from_iter((0..32).chain(64..200).map(|at| at * 3 + 1)));
    assert_eq!(codes(&findings), ["offset-out-of-order"]);
}

#[test]
fn a_segment_appended_to_itself_is_an_error() {
    // The second is longer than what is ever held back.
    for bytes in [segment(0..70, b"v"), segment(0..700, &[7; 15_000])] {
        let (scratch, twice) = (Scratch::new(), bytes.repeat(2));
        let named = scratch.file("orders-0/00000000000000000000.log", &twice);
        for input in [&scratch.path("orders-0"), &named] {
            let ran = run(&["inspect", input, "--json"]);
            assert_eq!(
                (ran.status, ran.codes()),
                (1, vec![json!("offset-out-of-order")]),
                "{}",
                ran.json()["findings"]
            );
            assert_eq!(ran.json()["batches"], batches_of(&bytes).len());
        }
        assert_eq!(run_with(&["inspect", "-"], &twice).status, 1);
    }
}

#[test]
fn a_segment_that_shrinks_before_its_turn_refuses_the_output() {
    let scratch = Scratch::new();
    let file =
        scratch.file("orders-0/00000000000000000000.log", [batch(0..5), batch(5..9)].concat());
    let logs =
        [&scratch.path("orders-0"), &file].map(|it| Opener::default().open_log(Path::new(it)));
    fs::write(file, batch(0..5)).unwrap();
    for log in logs {
        let options = ConvertOptions { skip_damage: true, ..Default::default() };
        let conversion = Conversion::new(
            &log.unwrap(),
            &Default::default(),
            &Filter { control: true, ..Filter::default() },
            options,
            &Sequential,
        );
        let report = conversion.finish().unwrap();
        assert!(report.refused);
        assert_eq!(report.findings.last().unwrap().code.name(), "file-changed");
    }
}

#[test]
fn swapped_segments_are_salvaged_under_their_right_names() {
    let scratch = Scratch::new();
    let (events, output) = ("logdir/broker-1/events-0", scratch.path("out"));
    let input = scratch.copy_of(events, "events-0");
    let original = |base| fs::read(segment_file(&data(events), base, "log")).unwrap();
    for (name, base) in [(107, 330), (330, 107)] {
        fs::write(segment_file(&input, name, "log"), original(base)).unwrap();
    }
    let ran = run(&["salvage", &input, "-o", &output, "--json"]);
    assert_eq!(
        (ran.status, &ran.json()["kept"], &ran.json()["lost"]),
        (1, &json!([[0, 341]]), &json!([]))
    );
    for base in [107, 330] {
        assert_eq!(fs::read(segment_file(&output, base, "log")).unwrap(), original(base));
    }
}

#[test]
fn one_clean_gap_excuses_no_other() {
    let mut folder = Folder::new([
        [Write::new(0..100, Role::Plain), Write::new(110..200, Role::Plain)],
        [Write::new(1400..1500, Role::Plain), Write::new(1500..1600, Role::Plain)],
    ]);
    folder.put("../cleaner-offset-checkpoint", "");
    let scratch = Scratch::new();
    let (input, output) = (folder.save(&scratch, "broker"), scratch.path("out"));
    let ran = run(&["salvage", &input, "-o", &output, "--json"]);
    assert_eq!((ran.status, &ran.json()["lost"]), (1, &json!([[100, 109], [200, 1399]])));

    // In its place, the loss is known, and a further one is not.
    fs::remove_dir_all(&input).and_then(|()| fs::rename(&output, &input)).unwrap();
    assert_eq!(run(&["verify", &input]).status, 0);
    fs::rename(segment_file(&input, 1400, "log"), segment_file(&input, 1500, "log")).unwrap();
    assert_eq!(run(&["records", &input]).status, 1);
}

#[test]
fn the_epochs_of_remote_segments_are_never_dropped() {
    let epochs_after = |old: Option<&str>| {
        let scratch = Scratch::new();
        let input = format!("{}/t-0", scratch.copy_of("tiered/broker-1", "broker"));
        let file = format!("{input}/leader-epoch-checkpoint");
        old.map_or_else(|| fs::remove_file(&file), |old| fs::write(&file, old)).unwrap();
        let ran = run(&["salvage", &input, "-o", &scratch.path("out")]);
        (ran.status, fs::read_to_string(scratch.path("out/leader-epoch-checkpoint")).ok())
    };
    let right = "0\n2\n0 0\n2 9\n";
    assert_eq!(epochs_after(Some(right)), (0, Some(right.into())));
    assert_eq!(epochs_after(Some("0\n3\n0 0\n2 9\n5 16\n")), (0, Some(right.into())));
    assert_eq!(epochs_after(Some("0\n2\n0 0\n2 ")), (1, Some("0\n2\n0 0\n2 ".into())));
    assert_eq!(epochs_after(None), (1, None));
}

#[test]
fn a_first_batch_far_beyond_its_segments_name_is_kept_beside_damage() {
    let mut bytes = segment(90_000..90_021, b"our own");
    let size = bytes.len() / 3;
    bytes[size + 70] ^= 1;
    let file = File::from_bytes("events-0/00000000000000000100.log", None, bytes);
    let (offsets, _) = read_log(&Log::from_files(None, vec![file]), &Filter::default());
    assert_eq!(offsets, Vec::from_iter((90_000..90_007).chain(90_014..90_021)));
}

#[test]
fn swapped_segments_are_read_in_the_order_of_their_offsets() {
    let files = [(0, 70), (70, 0), (140, 140)].map(|(name, first)| {
        let bytes = segment(first..first + 70, b"our own");
        File::from_bytes(format!("events-0/{name:020}.log"), None, bytes)
    });
    let remote = Log::from_files(None, files.iter().cloned().map(File::remote).collect());
    let log = Log::from_files(None, files.into());
    for (from, to, told) in [(0, 209, 2), (80, 90, 1), (150, 160, 0)] {
        let mut filter = Filter::default();
        (filter.from_offset, filter.to_offset) = (Some(from), Some(to));
        let (offsets, findings) = read_log(&log, &filter);
        assert_eq!(offsets, Vec::from_iter(from..=to));
        assert_eq!(codes(&findings), vec!["bad-file-name"; told]);
        assert_eq!(read_log(&remote, &filter).1.iter().any(|it| it.is_error()), told > 0);
    }
}

#[test]
fn batches_that_the_index_lists_outweigh_a_longer_stale_run() {
    let writes = |first: i64, value_size| {
        let write = |at| Write { value_size, ..Write::new(at..at + 5, Role::Plain) };
        Vec::from_iter((first..first + 2000).step_by(5).map(write))
    };
    let (mut folder, name) = (Folder::new([writes(0, 30)]), "00000000000000000000.log");
    let stale: Vec<_> = writes(1000, 33).iter().flat_map(Write::bytes).collect();
    folder.0.get_mut(name).unwrap()[2 * PAGE..20 * PAGE].copy_from_slice(&stale[..18 * PAGE]);
    let (offsets, _) = read_log(&folder.log(), &Filter::default());
    assert!(offsets.ends_with(&Vec::from_iter(1800..2000)), "{offsets:?}");
    assert!(!offsets.contains(&1000));
}
