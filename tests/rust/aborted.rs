//! Aborted, open and refused records: which readers leave them out, and how the others mark them.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use recordscope_core::finding::Finding;
use recordscope_core::log::Log;
use recordscope_core::ops::convert::{Conversion, ConvertOptions};
use recordscope_core::record::{Batch, BatchSettings, Builder, Records, Transaction};
use recordscope_core::scan::Isolation::{self, ReadCommitted, ReadUncommitted, SkipAborted};
use recordscope_core::scan::{Filter, Job, Scope, Sequential};
use recordscope_core::source::{File, Origin, ReadAt, Source};
use recordscope_core::task::Task;
use serde_json::{Value, json};

use crate::support::Role::*;
use crate::support::*;

const ABORTED: Option<Transaction> = Some(Transaction::Aborted);
const COMMITTED: Option<Transaction> = Some(Transaction::Committed);
const OPEN: Option<Transaction> = Some(Transaction::Open);

type Marked = Vec<(i64, Option<Transaction>)>;

struct ListMarks;

impl Job for ListMarks {
    type Output = Marked;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn visit(
        &self,
        _: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        out: &mut Marked,
    ) {
        out.extend(records.iter().map(|record| (record.offset, batch.transaction)));
    }
}

/// The records with their marks, the number left out as aborted, and the findings.
fn marks(log: &Log, filter: &Filter) -> (Marked, u64, Vec<Finding>) {
    let (mut marked, mut aborted, mut findings) = (Vec::new(), 0, Vec::new());
    for step in log.read(ListMarks, filter, &Sequential).map(Result::unwrap) {
        marked.extend(step.output);
        aborted += step.uncommitted.aborted;
        findings.extend(step.finding);
    }
    (marked, aborted, findings)
}

fn isolated(isolation: Isolation) -> Filter {
    Filter { isolation: Some(isolation), ..Default::default() }
}

fn all_marks(log: &Log) -> (Marked, Vec<&'static str>) {
    let (marked, _, findings) = marks(log, &Filter::default());
    (marked, codes(&findings))
}

/// One record or marker for each role, from offset 0.
fn writes(roles: &[Role]) -> Vec<Write> {
    (0..).zip(roles).map(|(at, &role)| Write::new(at..at + 1, role)).collect()
}

fn bytes_of(writes: &[Write]) -> Vec<u8> {
    writes.iter().flat_map(Write::bytes).collect()
}

/// What became of each record, by its producer's next marker.
fn truth(writes: &[Write]) -> Marked {
    let outcome = |index: usize, id| {
        let ends = writes[index..].iter().find(|it| [Commit(id), Abort(id)].contains(&it.role));
        ends.map_or(OPEN, |it| if it.role == Commit(id) { COMMITTED } else { ABORTED })
    };
    let data = writes.iter().enumerate().filter(|(_, it)| !it.is_marker());
    let marked = data.flat_map(|(index, write)| {
        let mark = if let InTransaction(id) = write.role { outcome(index, id) } else { None };
        (write.first..write.end()).map(move |offset| (offset, mark))
    });
    marked.collect()
}

/// A folder with the `.txnindex` files that a broker would write.
fn indexed(writes: &[Write], per_segment: usize) -> Folder {
    let (mut folder, mut open) = (Folder::new(writes.chunks(per_segment)), BTreeMap::new());
    for segment in writes.chunks(per_segment) {
        for write in segment {
            match write.role {
                InTransaction(id) => drop(open.entry(id).or_insert(write.first)),
                Commit(id) => drop(open.remove(&id)),
                Abort(id) => {
                    let Some(first) = open.remove(&id) else { continue };
                    let name = format!("{:020}.txnindex", segment[0].first);
                    folder.0.entry(name).or_default().extend(index_entry(id, first, write.first));
                }
                _ => {}
            }
        }
    }
    folder
}

fn index_entry(producer: i64, first: i64, marker: i64) -> Vec<u8> {
    [&[0, 0], [producer, first, marker, first].map(i64::to_be_bytes).as_flattened()].concat()
}

/// Spoils the checksum of the batch that starts at `offset`.
fn damage(folder: &mut Folder, offset: i64) {
    for (_, bytes) in folder.0.iter_mut().filter(|(name, _)| name.ends_with(".log")) {
        let mut at = 0;
        while at < bytes.len() {
            let end =
                at + 12 + u32::from_be_bytes(bytes[at + 8..at + 12].try_into().unwrap()) as usize;
            if bytes[at..at + 8] == offset.to_be_bytes() {
                return bytes[end - 1] ^= 1;
            }
            at = end;
        }
    }
    panic!("no batch starts at {offset}");
}

fn random_writes(seed: u64, count: usize, value_size: usize) -> Vec<Write> {
    let mut next = 0;
    let write = |dice: &[u8]| {
        // Producer 3 seldom ends a transaction, so that some span many segments.
        let id = i64::from(dice[0] % 4);
        let role = match dice[1] % if id == 3 { 60 } else { 8 } {
            0 => Commit(id),
            1 => Abort(id),
            2 | 3 => Plain,
            _ => InTransaction(id),
        };
        let length = if matches!(role, Commit(_) | Abort(_)) { 1 } else { 1 + dice[2] % 3 };
        let mut write = Write { value_size, ..Write::new(next..next + i64::from(length), role) };
        next = write.end();
        // Time goes back and forth, so that a search by time skips segments in the middle.
        write.times.iter_mut().for_each(|it| *it = FIRST_TIME + write.first / 90 % 3 * 1000);
        write
    };
    noise(seed, 3 * count).chunks(3).map(write).collect()
}

#[test]
fn skip_aborted_drops_exactly_the_aborted_records_under_any_filter() {
    for seed in 0..12 {
        let writes = random_writes(seed, 300, 2500);
        let (mut folder, bytes) = (indexed(&writes, 25), bytes_of(&writes));
        folder.checkpoint("replication", 7);
        let time = |offset: i64| writes.iter().find(|it| offset < it.end()).unwrap().times[0];
        let at = 31 + seed as i64 * 29;
        let changes: [&dyn Fn(&mut Filter); 7] = [
            &|_| {},
            &|it| it.from_offset = Some(at),
            &|it| (it.from_offset, it.to_offset) = (Some(at - 20), Some(at)),
            &|it| it.since = Some(FIRST_TIME + 2000),
            &|it| it.limit = Some(at as u64 / 3),
            &|it| it.tail = Some(at as u64 / 3),
            &|it| (it.tail, it.limit, it.to_offset) = (Some(20), Some(5), Some(at)),
        ];
        for (number, change) in changes.into_iter().enumerate() {
            let mut filter = isolated(SkipAborted);
            change(&mut filter);
            let mut selected = truth(&writes);
            selected.retain(|&(offset, _)| {
                filter.from_offset <= Some(offset)
                    && filter.to_offset.is_none_or(|to| offset <= to)
                    && filter.since <= Some(time(offset))
            });
            let mut kept = Vec::from_iter(selected.iter().copied().filter(|it| it.1 != ABORTED));
            kept.drain(
                ..kept.len().saturating_sub(filter.tail.map_or(usize::MAX, |it| it as usize)),
            );
            kept.truncate(filter.limit.map_or(usize::MAX, |it| it as usize));
            let aborted_within = |first: i64, last: i64| {
                let is_counted = |it: &&(i64, _)| it.1 == ABORTED && (first..=last).contains(&it.0);
                selected.iter().filter(is_counted).count() as u64
            };
            for log in every_source(&bytes, 70_000).into_iter().chain([folder.log()]) {
                let (marked, aborted, findings) = marks(&log, &filter);
                assert_eq!(marked, kept, "seed {seed}, filter {number}");
                let last = filter.limit.and(kept.last()).map_or(i64::MAX, |it| it.0);
                let first = filter.tail.and(kept.first()).map_or(0, |it| it.0);
                // A tail may count those just before its first record.
                let counts = aborted_within(first, last)..=aborted_within(0, last);
                assert!(counts.contains(&aborted), "seed {seed}, filter {number}: {aborted}");
                let has_open = kept.iter().any(|it| it.1 == OPEN);
                let expected = [("aborted-left-out", aborted > 0), ("open-transaction", has_open)];
                let expected = expected.into_iter().filter(|it| it.1).map(|it| it.0);
                assert_eq!(codes(&findings), Vec::from_iter(expected));
            }
        }
    }
}

#[test]
fn slices_have_the_marks_of_the_whole() {
    for seed in 0..8 {
        let writes = random_writes(seed, 200, 1500);
        let log = indexed(&writes, 40).log();
        let splits = log.splits(&Filter::default(), NonZeroU64::new(20_000).unwrap(), true);
        assert!(splits.len() > 10);
        let slices = splits.into_iter().map(|(file, bytes)| log.slice(&file, bytes).unwrap());
        assert_eq!(Vec::from_iter(slices.flat_map(|it| all_marks(&it).0)), truth(&writes));
    }
}

struct Metered(Arc<[u8]>, Arc<AtomicU64>);

impl ReadAt for Metered {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.get(position as usize..).unwrap_or_default().read(buffer)?;
        self.1.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}

fn bytes_read(folder: &Folder, filter: &Filter, job: impl Job) -> u64 {
    let meter = Arc::new(AtomicU64::new(0));
    let files = folder.0.iter().map(|(path, bytes)| {
        let (bytes, meter) = (Arc::<[u8]>::from(&bytes[..]), meter.clone());
        File::new(&**path, bytes.len() as u64, None, move || {
            Ok(Source::Seekable(Arc::new(Metered(bytes.clone(), meter.clone()))))
        })
    });
    let log = Log::from_files(Some("orders-0"), files.collect());
    log.read(job, filter, &Sequential).for_each(|step| drop(step.unwrap()));
    meter.load(Ordering::Relaxed)
}

fn large(roles: &[Role]) -> Vec<Write> {
    writes(roles).into_iter().map(|it| Write { value_size: 20_000, ..it }).collect()
}

#[test]
fn a_log_without_transactions_is_read_no_further_than_before() {
    use recordscope_core::ops::records::CollectRecords;
    let folder = Folder::new(large(&[Plain; 600]).chunks(60));
    let changes: [fn(&mut Filter); 4] = [
        |it| it.limit = Some(5),
        |it| it.tail = Some(5),
        |it| (it.from_offset, it.to_offset) = (Some(290), Some(295)),
        |it| it.since = Some(FIRST_TIME + 590_000),
    ];
    for change in changes {
        let [mut plain, mut skipping] = [ReadUncommitted, SkipAborted].map(isolated);
        change(&mut plain);
        change(&mut skipping);
        let before = bytes_read(&folder, &plain, CollectRecords);
        assert!(before < 3 << 20, "{plain:?}");
        assert_eq!(bytes_read(&folder, &skipping, ListMarks), before, "{plain:?}");
    }
}

#[test]
fn a_hanging_transaction_does_not_cost_a_pass_over_the_log() {
    for (end, mark) in [(Plain, OPEN), (Abort(7), ABORTED), (Commit(7), COMMITTED)] {
        let roles = [&[InTransaction(7)][..], &[Plain; 598], &[end]].concat();
        let (folder, mut filter) = (Folder::new(large(&roles).chunks(30)), Filter::default());
        filter.to_offset = Some(1);
        assert_eq!(marks(&folder.log(), &filter).0, [(0, mark), (1, None)]);
        assert!(bytes_read(&folder, &filter, ListMarks) < 2 << 20);
    }
}

#[test]
fn a_transaction_that_stays_open_in_a_long_stream_is_kept_with_a_warning() {
    let mut writes =
        writes(&[&[InTransaction(7)][..], &[Plain; 70], &[InTransaction(8), Abort(8)]].concat());
    writes[1..71].iter_mut().for_each(|it| it.value_size = 1 << 20);
    let log = Log::from_stream(Origin::default(), io::Cursor::new(bytes_of(&writes)));
    let (marked, aborted, findings) = marks(&log, &isolated(SkipAborted));
    assert_eq!((&marked[..], aborted), (&truth(&writes)[..71], 1));
    assert_eq!(codes(&findings), ["aborted-left-out", "open-transaction"]);
    assert_eq!(findings[1].first_offset, Some(0));
}

#[test]
fn a_lost_abort_marker_is_told_by_the_index() {
    let writes = writes(&[InTransaction(7), Abort(7), InTransaction(7), Commit(7)]);
    let mut folder = indexed(&writes, 4);
    damage(&mut folder, 1);
    let expected = (truth(&writes), vec!["marker-lost", "crc-mismatch"]);
    assert_eq!(all_marks(&folder.log()), expected);
    for isolation in [SkipAborted, ReadCommitted] {
        assert_eq!(read_log(&folder.log(), &isolated(isolation)).0, [2]);
    }
}

#[test]
fn a_lost_abort_marker_at_the_end_leaves_no_open_transaction() {
    let mut folder = indexed(&writes(&[InTransaction(7), Plain, Abort(7)]), 3);
    damage(&mut folder, 2);
    let (offsets, findings) = read_log(&folder.log(), &isolated(ReadCommitted));
    assert_eq!((offsets, codes(&findings)), (vec![1], vec!["marker-lost", "crc-mismatch"]));
}

#[test]
fn a_lost_commit_marker_is_not_replaced_by_the_next_abort() {
    let writes = writes(&[InTransaction(7), Commit(7), InTransaction(7), Abort(7)]);
    let mut folder = indexed(&writes, 4);
    damage(&mut folder, 1);
    assert_eq!(all_marks(&folder.log()), (truth(&writes), vec!["marker-lost", "crc-mismatch"]));
    assert_eq!(read_log(&folder.log(), &isolated(ReadCommitted)).0, [0]);

    folder.0.retain(|name, _| !name.ends_with(".txnindex"));
    let segment = &folder.0[&format!("{:020}.log", 0)];
    for log in every_source(segment, 50).into_iter().chain([folder.log()]) {
        let (marked, aborted, findings) = marks(&log, &isolated(SkipAborted));
        assert_eq!((marked, aborted), (vec![(0, OPEN)], 1));
        assert_eq!(findings[0].code.name(), "transaction-in-doubt");
    }
    assert_eq!(read_log(&folder.log(), &isolated(ReadCommitted)).0, [0; 0]);
}

#[test]
fn a_missing_segment_may_have_held_a_marker() {
    let roles = [Plain, InTransaction(7), Abort(7), Plain, InTransaction(7), Commit(7)];
    let mut folder = indexed(&writes(&roles), 2);
    folder.0.remove(&format!("{:020}.log", 2));
    assert_eq!(all_marks(&folder.log()).0, [(0, None), (1, ABORTED), (4, COMMITTED)]);
    folder.0.retain(|name, _| !name.starts_with(&format!("{:020}", 2)));
    assert_eq!(all_marks(&folder.log()).0, [(0, None), (1, OPEN), (4, COMMITTED)]);

    // The snapshot after the gap shows that this transaction outlasted it.
    let writes = writes(&[Plain, InTransaction(7), Plain, Plain, InTransaction(7), Commit(7)]);
    let mut folder = indexed(&writes, 2);
    folder.0.retain(|name, _| !name.starts_with(&format!("{:020}", 2)));
    assert_eq!(all_marks(&folder.log()).0, [(0, None), (1, COMMITTED), (4, COMMITTED)]);
}

#[test]
fn damage_to_a_batch_of_data_puts_no_transaction_in_doubt() {
    let mut folder = Folder::new([large(&[InTransaction(7), Plain, Abort(7)])]);
    damage(&mut folder, 1);
    assert_eq!(all_marks(&folder.log()), (vec![(0, ABORTED)], vec!["crc-mismatch"]));
}

#[test]
fn an_intact_marker_wins_over_a_wrong_index() {
    let writes = writes(&[InTransaction(7), Plain, Commit(7), InTransaction(8), Abort(8)]);
    let mut folder = Folder::new([&writes]);
    folder.put(&format!("{:020}.txnindex", 0), index_entry(7, 0, 2));
    assert_eq!(all_marks(&folder.log()), (truth(&writes), vec![]));
    damage(&mut folder, 1);
    assert_eq!(all_marks(&folder.log()).0, [(0, COMMITTED), (3, ABORTED)]);
}

fn payments() -> String {
    data("logdir/broker-1/payments-0")
}

#[test]
fn no_accident_gives_a_record_another_outcome() {
    let mut real = Folder::default();
    for entry in std::fs::read_dir(payments()).unwrap().map(Result::unwrap) {
        real.put(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    let real_offsets = column(&batches(&payments()), "base_offset");
    let mut cases = vec![(real, Vec::from_iter(real_offsets.iter().filter_map(Value::as_i64)))];
    for seed in 0..6 {
        let writes = random_writes(seed, 80, 10);
        cases.push((indexed(&writes, 16), writes.iter().map(|it| it.first).collect()));
    }
    let mut told = 0;
    for (folder, offsets) in cases {
        let truth = BTreeMap::from_iter(all_marks(&folder.log()).0);
        let segments = Vec::from_iter(folder.0.keys().filter_map(|it| it.strip_suffix(".log")));
        for (number, &offset) in offsets.iter().enumerate() {
            let mut damaged = folder.clone();
            damage(&mut damaged, offset);
            let (marked, codes) = all_marks(&damaged.log());
            told += usize::from(codes.contains(&"marker-lost"));
            // With every index in place, no abort is ever in doubt.
            assert!(
                marked.iter().all(|(at, mark)| (truth[at] == ABORTED) == (*mark == ABORTED)),
                "{offset}"
            );

            let mut worse = damaged.clone();
            let other = offsets[(number * 7 + 3) % offsets.len()];
            if other != offset {
                damage(&mut worse, other);
            }
            worse.0.retain(|name, _| !name.starts_with(segments[number % segments.len()]));
            for (at, mark) in marked.into_iter().chain(all_marks(&worse.log()).0) {
                assert!(mark == truth[&at] || mark == OPEN, "record {at}, damage at {offset}");
            }
        }
    }
    assert!(told > 40, "{told}");
}

fn cut(log: &Log, filter: &Filter) -> (Vec<u8>, Vec<&'static str>) {
    let options = ConvertOptions { skip_damage: true, ..Default::default() };
    let mut conversion = Conversion::new(log, &Default::default(), filter, options, &Sequential);
    let bytes = Vec::from_iter(conversion.outputs().flat_map(|chunk| chunk.unwrap()));
    let report = conversion.finish().unwrap();
    assert_eq!(report.output_size, bytes.len() as u64);
    (bytes, codes(&report.findings))
}

#[test]
fn a_cut_keeps_the_markers_of_its_records_and_no_others() {
    let writes = random_writes(3, 300, 2500);
    let changes: [fn(&mut Filter); 6] = [
        |_| {},
        |it| it.limit = Some(9),
        |it| it.tail = Some(40),
        |it| (it.from_offset, it.to_offset) = (Some(100), Some(130)),
        |it| it.since = Some(FIRST_TIME + 2000),
        |it| (it.control, it.limit) = (true, Some(50)),
    ];
    for change in changes {
        let mut filter = Filter::default();
        change(&mut filter);
        for log in [indexed(&writes, 25).log(), in_memory(&bytes_of(&writes))] {
            let (bytes, codes) = cut(&log, &filter);
            let everything = Filter { control: filter.control, ..Default::default() };
            let (written, _, findings) = marks(&in_memory(&bytes), &everything);
            let selected = marks(&log, &filter).0;
            assert_eq!(
                (&written[..selected.len()], codes, findings),
                (&selected[..], vec![], vec![])
            );
            assert!(written[selected.len()..].iter().all(|it| filter.control && it.1.is_none()));
        }
    }
    let writes = self::writes(&[InTransaction(7), InTransaction(8), Commit(8), Abort(7)]);
    let filter = Filter { limit: Some(1), ..Default::default() };
    let expected = [writes[0].bytes(), writes[3].bytes()].concat();
    assert_eq!(cut(&in_memory(&bytes_of(&writes)), &filter).0, expected);
}

#[test]
fn a_cut_of_a_damaged_log_gets_markers_for_the_lost_ones() {
    let roles =
        [InTransaction(7), InTransaction(8), Abort(7), Commit(8), InTransaction(8), Abort(8)];
    let mut folder = indexed(&writes(&roles), 6);
    [2, 3].into_iter().for_each(|offset| damage(&mut folder, offset));
    let (bytes, _) = cut(&folder.log(), &Filter::default());
    assert_eq!(all_marks(&in_memory(&bytes)), (truth(&writes(&roles)), vec![]));

    folder.0.retain(|name, _| !name.ends_with(".txnindex"));
    assert!(cut(&folder.log(), &Filter::default()).1.contains(&"markers-dropped"));
}

fn export(input: &str, args: &[&str]) -> (Vec<Value>, Value) {
    let scratch = Scratch::new();
    let out = scratch.path("out.jsonl");
    let ran = run(&[&["export", input, "-o", &out, "--json"], args].concat());
    assert_eq!(ran.status, 0, "{ran:?}");
    (parse_lines(&std::fs::read_to_string(out).unwrap()), ran.json())
}

fn count(lines: &[Value], field: &str, value: &str) -> usize {
    lines.iter().filter(|line| line[field] == value).count()
}

#[test]
fn the_marks_agree_with_a_real_consumer() {
    let lines = run(&["records", &payments(), "--json"]).ok().lines();
    let consumed = read_lines(&data("logdir/expected/consumed.jsonl"));
    let is_own = |it: &&Value| {
        it["topic"] == "payments" && it["partition"] == 0 && it["isolation"] == "read_committed"
    };
    let stable = lines.iter().take_while(|it| it["transaction"] != "open");
    let seen = Vec::from_iter(stable.filter(|it| it["transaction"] != "aborted").cloned());
    assert_eq!(json!(column(&seen, "offset")), consumed.iter().find(is_own).unwrap()["offsets"]);

    let text = run(&["records", &payments()]).ok().stdout;
    for mark in ["aborted", "open"] {
        assert_eq!(text.matches(&format!("[{mark}] ")).count(), count(&lines, "transaction", mark));
    }
}

#[test]
fn export_leaves_out_aborted_records_and_counts_them() {
    let all = run(&["records", &payments(), "--json"]).ok().lines();
    let kept = Vec::from_iter(all.iter().filter(|it| it["transaction"] != "aborted").cloned());
    let (lines, report) = export(&payments(), &[]);
    assert_eq!((lines, &report["aborted_records"]), (kept.clone(), &json!(21)));
    let codes = column(report["findings"].as_array().unwrap(), "code");
    assert_eq!(codes, ["aborted-left-out", "open-transaction"]);

    let (scratch, path) = (Scratch::new(), payments());
    for name in ["out.parquet", "out.csv"] {
        let report = run(&["export", &path, "-o", &scratch.path(name), "--json"]).json();
        assert_eq!([&report["records"], &report["aborted_records"]], [kept.len(), 21]);
    }
    for args in
        [&["--raw"][..], &["--isolation", "read_uncommitted"], &["--columns", "*,transaction"]]
    {
        let (lines, report) = export(&path, args);
        assert_eq!(column(&lines, "transaction"), column(&all, "transaction"), "{args:?}");
        assert_eq!((&report["aborted_records"], &report["findings"]), (&json!(0), &json!([])));
    }
    let (lines, _) = export(&path, &["--columns", "*"]);
    assert!(lines.len() == kept.len() && lines[0].get("transaction").is_none());
    let (lines, _) = export(&path, &["--columns", "transaction", "--isolation", "skip_aborted"]);
    assert_eq!(column(&lines, "transaction"), column(&kept, "transaction"));
}

#[test]
fn listings_keep_the_outcomes_when_they_are_opened_again() {
    let (scratch, path) = (Scratch::new(), payments());
    let outcomes = |lines: &[Value]| (column(lines, "offset"), column(lines, "transaction"));
    let (all, kept) = (run(&["records", &path, "--json"]).lines(), export(&path, &[]).0);
    for args in [&["records", &path, "--raw"][..], &["batches", &path, "--records", "--json"]] {
        let listing = scratch.file("listing.jsonl", run(args).ok().stdout);
        assert_eq!(outcomes(&run(&["records", &listing, "--json"]).lines()), outcomes(&all));
        assert_eq!(outcomes(&export(&listing, &[]).0), outcomes(&kept));
    }
    let old = without(run(&["records", &path, "--raw"]).lines(), &["transaction"]);
    let old =
        scratch.file("old.jsonl", Vec::from_iter(old.iter().map(Value::to_string)).join("\n"));
    assert_eq!(export(&old, &[]).0.len(), all.len());
}

#[test]
fn produced_and_fetched_records_have_the_same_outcomes_in_a_capture() {
    let capture = data("captures/java-transactions.pcap");
    for api in ["produce", "fetch"] {
        let lines = run(&["records", &capture, "--json", "--api", api]).ok().lines();
        assert!(lines.len() >= 14);
        for line in &lines {
            let is_aborted = matches!(line["offset"].as_i64().unwrap(), 5..=8 | 14..=16);
            assert_eq!(line["transaction"], if is_aborted { "aborted" } else { "committed" });
        }
        let (kept, report) = export(&capture, &["--api", api]);
        assert_eq!(kept.len(), count(&lines, "transaction", "committed"));
        assert_eq!(report["aborted_records"], count(&lines, "transaction", "aborted"));
    }
}

#[test]
fn a_marker_that_comes_twice_does_not_end_a_later_transaction() {
    let scratch = Scratch::new();
    let writes = writes(&[InTransaction(7), Abort(7), InTransaction(7)]);
    let lines = batches(&scratch.file("in.log", bytes_of(&writes)));
    let twice = Vec::from_iter(lines.iter().chain(&lines[..2]).map(Value::to_string));
    let listed = run(&["records", &scratch.file("twice.jsonl", twice.join("\n")), "--json"]);
    assert_eq!(column(&listed.lines(), "transaction"), ["aborted", "open", "aborted"]);
}

#[test]
fn a_refused_record_is_marked_and_is_no_write() {
    let (scratch, capture) = (Scratch::new(), data("captures/errors.pcap"));
    let listed = run(&["records", &capture, "--raw"]);
    assert_eq!(listed.lines()[0]["refused"], "MESSAGE_TOO_LARGE");
    assert!(
        listed.lines().iter().all(|it| it["refused"].is_string() && it["transaction"].is_null())
    );
    assert!(run(&["records", &capture]).stdout.contains("[refused: MESSAGE_TOO_LARGE] "));
    let (lines, _) = export(&capture, &["--columns", "refused,key"]);
    assert_eq!(column(&lines, "refused"), column(&listed.lines(), "refused"));
    assert!(lines.iter().any(|line| !line["key"].is_null()));
    for args in [["--latest-per-key", "--raw"], ["--isolation", "read_committed"]] {
        assert_eq!(export(&capture, &args).0, [Value::Null; 0]);
    }
    let built = run_with(&["build", "-", "-o", &scratch.path("out.log")], listed.stdout.as_bytes());
    assert_eq!(built.status, 0, "{built:?}");
}

/// A batch of one record; a producer makes it transactional.
fn keyed(offset: i64, producer: Option<i64>, key: &[u8], value: Option<&str>) -> Vec<u8> {
    let mut settings = BatchSettings::new(2);
    if let Some(id) = producer {
        (settings.producer_id, settings.producer_epoch) = (id, 0);
        (settings.base_sequence, settings.transactional) = (0, true);
    }
    let (mut builder, mut bytes) = (Builder::default(), Vec::new());
    let mut batch = builder.begin(settings, &mut bytes).unwrap();
    batch.append(offset, FIRST_TIME, Some(key), value.map(str::as_bytes), []).unwrap();
    batch.finish().unwrap();
    bytes
}

#[test]
fn the_latest_of_a_key_is_plain_or_committed() {
    let batches = [
        keyed(0, Some(7), b"a", Some("100")),
        keyed(1, None, b"b", Some("200")),
        Write::new(2..3, Commit(7)).bytes(),
        keyed(3, Some(7), b"a", Some("999999")),
        keyed(4, Some(7), b"b", None),
        Write::new(5..6, Abort(7)).bytes(),
        keyed(6, Some(8), b"b", Some("open")),
        keyed(7, Some(8), b"c", Some("open")),
    ];
    let scratch = Scratch::new();
    let log = scratch.file("in.log", batches.concat());
    for args in [&[][..], &["--raw"], &["--columns", "offset,transaction"]] {
        let (lines, _) = export(&log, &[&["--latest-per-key"], args].concat());
        assert_eq!(column(&lines, "offset"), [0, 1], "{args:?}");
    }
}

#[test]
fn keys_are_compared_decoded() {
    let avro = |name: &str, fields: Value| {
        json!({"type": "record", "name": name, "fields": fields}).to_string()
    };
    let id = |kind: &str| json!({"name": "id", "type": kind});
    let note = json!({"name": "note", "type": ["null", "string"], "default": null});
    let proto = |kind: &str| {
        format!(
            "syntax = \"proto3\"; message A {{ {kind} id = 1; }} message B {{ {kind} id = 1; }}"
        )
    };
    let schemas = [
        ("AVRO", avro("Key", json!([id("int")]))),
        ("AVRO", avro("Key", json!([note, id("long")]))),
        ("AVRO", avro("Other", json!([id("int")]))),
        ("PROTOBUF", proto("int32")),
        ("PROTOBUF", proto("int64")),
    ];
    let scratch = Scratch::new();
    for (id, (kind, schema)) in (1..).zip(schemas) {
        let entry = json!({"id": id, "subject": "users-key", "version": id, "schemaType": kind, "schema": schema});
        scratch.file(&format!("schemas/{id}.json"), entry.to_string());
    }
    let records: [(u8, &[u8], Option<&str>); 10] = [
        (1, &[2], Some("deleted")),
        (1, &[4], Some("replaced")),
        (3, &[2], Some("of another record")),
        (1, &[6], Some("untouched")),
        (2, &[0, 2], None),
        (2, &[0, 4], Some("new")),
        (4, &[0, 8, 1], Some("deleted")),
        (4, &[2, 2, 8, 1], Some("of another message")),
        (5, &[0, 8, 1], None),
        (5, &[0, 8, 2], Some("new")),
    ];
    let batch = |(offset, (id, body, value)): (i64, (u8, &[u8], _))| {
        keyed(offset, None, &[&[0, 0, 0, 0, id], body].concat(), value)
    };
    let log = scratch.file("users.log", Vec::from_iter((0..).zip(records).flat_map(batch)));
    let (lines, _) = export(&log, &["--latest-per-key", "--schemas", &scratch.path("schemas")]);
    assert_eq!(column(&lines, "offset"), [2, 3, 5, 7, 9]);
}
