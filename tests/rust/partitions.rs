//! What can be odd about a partition's folder: leftovers, gaps, stale checkpoints, a live broker.

use std::fs;
use std::path::Path;

use recordscope_core::ops::records::CollectRecords;
use recordscope_core::scan::{Filter, Isolation, Sequential};
use recordscope_native::Opener;
use serde_json::json;

use crate::support::Role::{Abort, Commit, Idempotent, InTransaction, Plain};
use crate::support::*;

fn name(base: i64, ending: &str) -> String {
    format!("{base:020}.{ending}")
}

/// Offsets 0 to 8.
fn three_segments() -> Folder {
    Folder::new([0, 3, 6].map(|base| [Write::new(base..base + 3, Plain)]))
}

fn read_all(folder: &Folder) -> (Vec<i64>, Vec<&'static str>) {
    let (offsets, findings) = read_log(&folder.log(), &Filter::default());
    (offsets, codes(&findings))
}

fn committed() -> Filter {
    Filter { isolation: Some(Isolation::ReadCommitted), ..Default::default() }
}

#[test]
fn a_swap_replaces_the_segments_that_it_covers_unless_cleaning_was_unfinished() {
    let mut folder = three_segments();
    folder.put(
        &name(0, "log.swap"),
        [Write::new(1..2, Plain).bytes(), Write::new(5..6, Plain).bytes()].concat(),
    );
    folder.put(&name(6, "log.deleted"), "anything");
    assert_eq!(read_all(&folder), (vec![1, 5, 6, 7, 8], vec![]));
    folder.put(&name(0, "index.cleaned"), "");
    assert_eq!(read_all(&folder), ((0..9).collect(), vec![]));
}

#[test]
fn offsets_are_checked_from_one_segment_to_the_next() {
    let mut folder = three_segments();
    folder.put(&name(3, "log"), Write::new(3..8, Plain).bytes());
    assert_eq!(read_all(&folder).1, ["offset-out-of-order"]);

    folder.0.remove(&name(3, "log"));
    let (_, findings) = read_log(&folder.log(), &Filter::default());
    assert_eq!(codes(&findings), ["missing-offsets"]);
    assert_eq!((findings[0].first_offset, findings[0].last_offset), (Some(3), Some(5)));
    // The cleaner leaves no index behind.
    folder.checkpoint("cleaner", 6);
    assert_eq!(read_all(&folder).1, ["missing-offsets"]);
    folder.0.retain(|path, _| !path.starts_with(&name(3, "")));
    assert_eq!(read_all(&folder).1, [""; 0]);
}

#[test]
fn a_closed_segment_that_is_cut_has_lost_records() {
    let writes = |base: i64| [base, base + 2].map(|at| Write::new(at..at + 2, Plain));
    for (base, is_error, last) in [(0, true, 3), (4, false, 5)] {
        let mut folder = Folder::new([0, 4].map(writes));
        folder.0.get_mut(&name(base, "log")).unwrap().truncate(65);
        let (_, findings) = read_log(&folder.log(), &Filter::default());
        assert_eq!(codes(&findings), ["truncated-batch"]);
        assert_eq!((findings[0].is_error(), findings[0].last_offset), (is_error, Some(last)));
    }
}

#[test]
fn a_lone_segment_that_shrinks_gives_a_finding() {
    let scratch = Scratch::new();
    let large = |first| Write { value_size: 100_000, ..Write::new(first..first + 1, Plain) };
    let bytes: Vec<_> = (0..20).flat_map(|first| large(first).bytes()).collect();
    let file = scratch.file(&name(0, "log"), bytes);
    let log = Opener::default().open_log(Path::new(&file)).unwrap();
    let mut steps = log.read(CollectRecords, &Filter::default(), &Sequential).map(Result::unwrap);
    assert!(!steps.next().unwrap().output.is_empty());

    fs::File::options().write(true).open(file).unwrap().set_len(300_000).unwrap();
    let findings: Vec<_> = steps.filter_map(|step| step.finding).collect();
    assert_eq!((codes(&findings), findings[0].is_error()), (vec!["file-changed"], true));
}

#[test]
fn a_checkpoint_that_cannot_be_used_is_reported() {
    let (scratch, mut folder) = (Scratch::new(), three_segments());
    folder.put("../log-start-offset-checkpoint", "0\n1\norders zero 4\n");
    assert_eq!(read_all(&folder), ((0..9).collect(), vec!["bad-file"]));

    folder.checkpoint("log-start", 50);
    let ran = run(&[&folder.save(&scratch, "late"), "--json"]).ok();
    assert_eq!((&ran.json()["records"], ran.codes()), (&json!(0), vec![json!("missing-offsets")]));

    let mut alone = three_segments();
    alone.put("leader-epoch-checkpoint", "0\n1\n0 2\n");
    let ran =
        run(&["offsets", &alone.save(&scratch, "alone"), "--time", "earliest", "--json"]).ok();
    assert_eq!((&ran.json()["offset"], ran.codes()), (&json!(0), vec![json!("assumption")]));
}

#[test]
fn an_answer_from_a_lagging_high_watermark_says_so() {
    let (scratch, mut folder) = (Scratch::new(), three_segments());
    folder.checkpoint("replication", 6);
    let (offsets, findings) = read_log(&folder.log(), &committed());
    assert_eq!((offsets, codes(&findings)), ((0..6).collect(), vec!["stale-high-watermark"]));
    let path = folder.save(&scratch, "broker");
    let ran = run(&["offsets", &path, "--time", "latest", "--json"]).ok();
    assert_eq!(
        (&ran.json()["offset"], ran.codes()),
        (&json!(6), vec![json!("stale-high-watermark")])
    );
    let ran = run(&["offsets", &path, "--before", "latest", "--json"]).ok();
    assert_eq!(ran.json()["offsets"][0], 6);
}

#[test]
fn what_a_live_broker_does_during_a_read_gives_findings() {
    let scratch = Scratch::new();
    let large = |first| Write { value_size: 100_000, ..Write::new(first..first + 1, Plain) };
    let segments = [0..9, 9..10, 10..11, 11..12].map(|it| it.map(large).collect::<Vec<_>>());
    let path = Folder::new(segments).save(&scratch, "broker");
    let file = |base| format!("{path}/{}", name(base, "log"));
    let log = Opener::default().open_log(Path::new(&path)).unwrap();
    let mut steps = log.read(CollectRecords, &Filter::default(), &Sequential).map(Result::unwrap);
    assert!(!steps.next().unwrap().output.is_empty());

    fs::File::options().write(true).open(file(0)).unwrap().set_len(300_000).unwrap();
    fs::rename(file(9), file(9) + ".deleted").unwrap();
    fs::write(file(11), [large(11).bytes(), large(12).bytes()].concat()).unwrap();
    fs::write(file(13), large(13).bytes()).unwrap();
    let steps: Vec<_> = steps.collect();
    let offsets = steps.iter().flat_map(|step| &step.output).map(|(header, _)| header.base_offset);
    assert!(offsets.collect::<Vec<_>>().ends_with(&[10, 11, 12]));
    let findings: Vec<_> = steps.into_iter().filter_map(|step| step.finding).collect();
    assert_eq!(codes(&findings), ["file-changed"; 3]);
    assert_eq!(findings.iter().map(|it| it.is_error()).collect::<Vec<_>>(), [true, true, false]);
}

#[test]
fn a_marker_is_found_however_far_it_is() {
    let filler = |first| Write { value_size: 1 << 20, ..Write::new(first..first + 1, Plain) };
    let mut writes = vec![Write::new(0..1, InTransaction(7)), Write::new(1..2, InTransaction(8))];
    writes.extend((2..14).map(filler));
    writes.extend(
        [(14, Abort(7)), (15, InTransaction(7)), (16, Commit(8)), (17, Commit(7))]
            .map(|(at, role)| Write::new(at..at + 1, role)),
    );
    let expected: Vec<_> = (1..14).chain([15]).collect();
    let bytes: Vec<_> = writes.iter().flat_map(Write::bytes).collect();
    for log in
        every_source(&bytes, 1 << 20).into_iter().chain([Folder::new(writes.chunks(5)).log()])
    {
        assert_eq!(read_log(&log, &committed()), (expected.clone(), vec![]));
    }
}

#[test]
fn a_transaction_stays_open_when_its_segment_is_gone() {
    let scratch = Scratch::new();
    let mut folder = Folder::new([[Write::new(0..3, InTransaction(7))], [Write::new(3..6, Plain)]]);
    folder.0.retain(|path, _| !path.starts_with(&name(0, "")));
    assert_eq!(read_log(&folder.log(), &committed()).0, [0; 0]);
    let report = run(&["transactions", &folder.save(&scratch, "broker"), "--json"]).ok().json();
    assert_eq!((&report["last_stable_offset"], &report["held_back_by"]), (&json!(3), &json!(7)));
    assert!(
        report["transactions"][0]["abort_command"].as_str().unwrap().ends_with("--start-offset 0")
    );
}

#[test]
fn sequences_may_wrap_and_be_compacted_but_not_skip_or_repeat() {
    let writes = [
        Write::new(0..2, Idempotent(1, i32::MAX - 1)),
        Write::new(2..4, Idempotent(1, 0)),
        Write::new(4..6, Idempotent(1, 0)),
        Write::new(6..8, Idempotent(1, 5)),
        Write::new(20..22, Idempotent(1, 19)),
    ];
    let bytes: Vec<_> = writes.iter().flat_map(Write::bytes).collect();
    let ran = run_with(&["transactions", "-", "--json"], &bytes).ok();
    assert_eq!(ran.codes(), ["duplicate-sequence", "sequence-gap"]);
    assert_eq!(column(ran.json()["findings"].as_array().unwrap(), "first_offset"), [4, 6]);
    assert_eq!(ran.json()["producers"][0]["last_sequence"], 20);
}

#[test]
fn a_lookup_that_a_broker_misses_names_the_record() {
    let (scratch, late) = (Scratch::new(), FIRST_TIME + 50_000);
    let at =
        |first, times: &[i64]| [Write { times: times.into(), ..Write::new(first..first, Plain) }];
    let mut folder = Folder::new([at(0, &[late, FIRST_TIME]), at(2, &[late])]);
    folder.checkpoint("log-start", 1);
    let ran =
        run(&["offsets", &folder.save(&scratch, "broker"), "--time", &late.to_string(), "--json"])
            .ok();
    assert_eq!(
        (&ran.json()["offset"], &ran.json()["findings"][0]["first_offset"]),
        (&json!(-1), &json!(2))
    );
}

#[test]
fn the_log_ends_before_a_damaged_batch_that_the_index_points_to() {
    let scratch = Scratch::new();
    let large = |first| Write { value_size: 5000, ..Write::new(first..first + 1, Plain) };
    let mut folder = Folder::new([[0, 1, 2].map(large)]);
    *folder.0.get_mut(&name(0, "log")).unwrap().last_mut().unwrap() ^= 1;
    let ran = run(&["offsets", &folder.save(&scratch, "broker"), "--time", "latest", "--json"]);
    assert_eq!((&ran.json()["offset"], ran.codes()), (&json!(2), vec![json!("crc-mismatch")]));
}

#[test]
fn damage_that_may_have_taken_a_marker_is_reported_after_the_stop() {
    let writes = [(0, InTransaction(7)), (1, Abort(7)), (2, Plain)];
    let mut batches = writes.map(|(at, role)| Write::new(at..at + 1, role).bytes());
    *batches[1].last_mut().unwrap() ^= 1;
    let (offsets, findings) = read_log(&in_memory(&batches.concat()), &committed());
    assert_eq!((offsets, codes(&findings)), (vec![], vec!["open-transaction", "crc-mismatch"]));
}

#[test]
fn a_segment_that_starts_with_a_marker_has_no_sequence_gap() {
    let writes = [Write::new(9..10, Commit(1)), Write::new(10..12, Idempotent(1, 17))];
    let ran =
        run_with(&["transactions", "-", "--json"], &writes.map(|it| it.bytes()).concat()).ok();
    assert_eq!(ran.json()["findings"], json!([]));
}

#[test]
fn a_conversion_can_leave_out_aborted_records() {
    let (scratch, payments) = (Scratch::new(), data("logdir/broker-1/payments-1"));
    let (out, isolation) = (scratch.path("out.log"), "--isolation=read_committed");
    assert_eq!(run(&["convert", &payments, "--magic", "1", isolation, "-o", &out]).status, 0);
    let offsets = |args: &[&str]| {
        column(&run(&[&["records", "--raw"], args].concat()).ok().lines(), "offset")
    };
    assert_eq!(offsets(&[&out]), offsets(&[&payments, isolation]));
    assert!(offsets(&[&out]).len() < offsets(&[&payments]).len());
}

#[test]
fn the_lowest_possible_offset_is_only_damage() {
    let mut batches = [0, 1, 2, 3].map(|at| Write::new(at..at + 1, Plain).bytes());
    batches[2][..8].copy_from_slice(&i64::MIN.to_be_bytes());
    let ran = run_with(&["transactions", "-", "--json"], &batches.concat());
    assert_eq!((ran.status, &ran.json()["log_end_offset"]), (1, &json!(4)));
}
