//! Seeking changes how much is read, and never what is found. The seed is fixed.

use std::collections::HashMap;
use std::io;
use std::num::NonZeroU64;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use recordscope_core::log::Log;
use recordscope_core::ops::epochs::EpochCheck;
use recordscope_core::ops::offsets::OffsetLookup;
use recordscope_core::ops::transactions::TransactionScan;
use recordscope_core::scan::Filter;
use recordscope_core::scan::Isolation::{self, ReadCommitted, ReadUncommitted};
use recordscope_core::source::{File, ReadAt, Source};
use recordscope_core::task::Task;
use recordscope_core::text::{LATEST, MAX_TIMESTAMP};

use crate::properties::seeded;
use crate::support::*;

#[derive(Clone, Copy, Debug)]
enum Harm {
    None,
    Missing,
    Padded,
    CutShort,
    Noise,
    /// Every entry is a little off.
    Shifted,
    /// The file of the segment before.
    Misplaced,
}

/// A partition, and what it must answer when it is read naively from end to end.
#[derive(Clone, Debug)]
struct Model {
    segments: Vec<Vec<Write>>,
    log_start: i64,
    high_watermark: i64,
    /// For the indexes and snapshots, in turn.
    harms: Vec<Harm>,
}

fn models() -> impl Strategy<Value = Model> {
    // Its role, its producer, a gap before it, and how far each record's time is from its turn.
    let write =
        (0..12, 1..4i64, 0..20, vec(prop_oneof![9 => 0..1i64, 1 => -90_000..90_000i64], 1..4));
    use Harm::*;
    let harms = prop_oneof![
        Just(None),
        select(&[Missing, Padded, CutShort, Noise, Shifted, Misplaced][..])
    ];
    let shape = (vec(vec(write, 8..30), 1..7), option::of(0..600i64), option::of(500..1000i64));
    (shape, vec(harms, 7)).prop_map(|((segments, start, watermark), harms)| {
        let mut next = 0;
        let mut write = |(role, id, gap, jitter): (i32, i64, i32, Vec<i64>)| {
            let role = match role {
                0..4 => Role::Plain,
                4..8 => Role::InTransaction(id),
                8..10 => Role::Commit(id),
                _ => Role::Abort(id),
            };
            let first = next + if gap == 0 && next > 0 { 5 } else { 0 };
            let mut write = Write { value_size: 6000, ..Write::new(first..first + 1, role) };
            let count = if write.is_marker() { 1 } else { jitter.len() };
            write.times = jitter[..count].iter().map(|jitter| write.times[0] + jitter).collect();
            next = write.end();
            write
        };
        let segments: Vec<Vec<_>> =
            segments.into_iter().map(|it| it.into_iter().map(&mut write).collect()).collect();
        let log_start = start.map_or(0, |share| next * share / 1000);
        // Replicas fetch whole batches.
        let wanted = watermark.map_or(next, |share| next * share / 1000).max(log_start);
        let high_watermark =
            segments.iter().flatten().map(Write::end).find(|&end| end >= wanted).unwrap();
        Model { segments, log_start, high_watermark, harms }
    })
}

impl Model {
    fn log(&self) -> Log {
        let mut folder = Folder::new(&self.segments);
        let (mut harms, mut before) = (self.harms.iter().cycle(), HashMap::new());
        folder.0.retain(|path, bytes| {
            let ending = path[21..].to_owned();
            let size = if ending == "index" { 8 } else { 12 };
            let other = before.insert(ending.clone(), bytes.clone());
            match if ending == "log" { Harm::None } else { *harms.next().unwrap() } {
                Harm::Missing => return false,
                Harm::Padded => bytes.extend([0; 240]),
                Harm::CutShort => bytes.truncate(bytes.len() / size / 2 * size),
                Harm::Noise => *bytes = noise(bytes.len() as u64, bytes.len()),
                Harm::Shifted => bytes.chunks_exact_mut(size).for_each(|entry| entry[7] ^= 1),
                Harm::Misplaced if ending != "snapshot" => *bytes = other.unwrap_or_default(),
                Harm::None | Harm::Misplaced => {}
            }
            true
        });
        folder.checkpoint("log-start", self.log_start);
        folder.checkpoint("replication", self.high_watermark);
        folder.checkpoint("cleaner", i64::MAX);
        folder.log()
    }

    fn writes(&self) -> impl Iterator<Item = &Write> + Clone {
        self.segments.iter().flatten()
    }

    /// The marker that ends the transaction of `write`.
    fn marker(&self, write: &Write) -> Option<&Write> {
        let Role::InTransaction(id) = write.role else { return None };
        let ends = |it: &&Write| [Role::Commit(id), Role::Abort(id)].contains(&it.role);
        self.writes().filter(ends).find(|marker| marker.first > write.first)
    }

    fn limit(&self, isolation: Isolation) -> i64 {
        let is_open = |write: &&Write| {
            matches!(write.role, Role::InTransaction(_))
                && self.marker(write).is_none_or(|marker| marker.first >= self.high_watermark)
        };
        let open = self.writes().find(is_open).filter(|_| isolation == ReadCommitted);
        open.map_or(i64::MAX, |write| write.first).clamp(self.log_start, self.high_watermark)
    }

    fn read(&self, filter: &Filter) -> Vec<i64> {
        let is_committed = filter.isolation() == ReadCommitted;
        let is_aborted =
            |write| self.marker(write).is_some_and(|it| matches!(it.role, Role::Abort(_)));
        let writes =
            self.writes().filter(|&it| !(it.is_marker() || is_committed && is_aborted(it)));
        let end = if is_committed { self.limit(ReadCommitted) } else { i64::MAX };
        let selects = |&(offset, time): &(i64, i64)| {
            (self.log_start..end).contains(&offset)
                && Some(offset) >= filter.from_offset
                && offset <= filter.to_offset.unwrap_or(i64::MAX)
                && Some(time) >= filter.since
        };
        let mut offsets: Vec<_> =
            records(writes).filter(selects).map(|(offset, _)| offset).collect();
        offsets.split_off(filter.tail.map_or(0, |tail| offsets.len().saturating_sub(tail as usize)))
    }

    /// A broker searches only the first segment that reaches the time.
    fn look_up(&self, time: i64, isolation: Isolation) -> (i64, i64) {
        let found = if time == MAX_TIMESTAMP {
            records(self.writes()).min_by_key(|&(offset, time)| (-time, offset))
        } else {
            let segment =
                self.segments.iter().find(|it| records(it.iter()).any(|(_, at)| at >= time));
            records(segment.into_iter().flatten())
                .find(|&(offset, at)| at >= time && offset >= self.log_start)
        };
        found.filter(|&(offset, _)| offset < self.limit(isolation)).unwrap_or((-1, -1))
    }
}

fn records<'a>(writes: impl Iterator<Item = &'a Write>) -> impl Iterator<Item = (i64, i64)> {
    writes.flat_map(|write| (write.first..).zip(write.times.iter().copied()))
}

fn times() -> impl Strategy<Value = i64> {
    (-20..300i64).prop_map(|turn| FIRST_TIME + turn * 1000)
}

fn filters() -> impl Strategy<Value = Filter> {
    let bounds = (option::of(0..200i64), option::of(0..300i64), option::of(times()));
    (bounds, option::of(0..12u64), select(&[ReadCommitted, ReadUncommitted][..])).prop_map(
        |(bounds, tail, isolation)| {
            let mut filter = Filter::default();
            ((filter.from_offset, filter.to_offset, filter.since), filter.tail, filter.isolation) =
                (bounds, tail, Some(isolation));
            filter
        },
    )
}

fn look_up(log: &Log, time: i64, isolation: Isolation) -> (i64, i64) {
    let answer = OffsetLookup::new(log, time, isolation).unwrap().finish().unwrap();
    assert!(!answer.findings.iter().any(|finding| finding.is_error()), "{answer:?}");
    (answer.offset, answer.timestamp)
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn filters_select_what_a_full_scan_would(model in models(), filters in vec(filters(), 12)) {
        let log = model.log();
        for filter in filters {
            let (offsets, findings) = read_log(&log, &filter);
            prop_assert_eq!(offsets, model.read(&filter), "{:?}", filter);
            prop_assert!(!findings.iter().any(|finding| finding.is_error()), "{:?}", findings);
        }
    }

    #[test]
    fn lookups_find_what_a_full_scan_would(model in models(), times in vec(times(), 10)) {
        let log = model.log();
        for isolation in [ReadCommitted, ReadUncommitted] {
            prop_assert_eq!(look_up(&log, LATEST, isolation).0, model.limit(isolation));
            for &time in times.iter().chain(&[MAX_TIMESTAMP]) {
                prop_assert_eq!(look_up(&log, time, isolation), model.look_up(time, isolation), "{}", time);
            }
        }
        let report = TransactionScan::new(&log).unwrap().finish().unwrap();
        prop_assert_eq!(report.last_stable_offset, model.limit(ReadCommitted));
    }

    #[test]
    fn slices_together_give_the_committed_records(model in models(), size in 20_000..200_000u64) {
        let (log, mut filter) = (model.log(), Filter::default());
        filter.isolation = Some(ReadCommitted);
        let splits = log.splits(&filter, NonZeroU64::new(size).unwrap(), size % 2 == 0);
        let slices = splits.into_iter().map(|(file, bytes)| log.slice(&file, bytes).unwrap());
        let offsets: Vec<_> = slices.flat_map(|slice| read_log(&slice, &filter).0).collect();
        prop_assert_eq!(offsets, model.read(&filter));
    }

    #[test]
    fn a_file_or_a_stream_is_committed_by_its_own_markers(model in models(), mut filter in filters()) {
        let model = Model { log_start: 0, high_watermark: i64::MAX, ..model };
        filter.isolation = Some(ReadCommitted);
        for log in every_source(&model.writes().flat_map(Write::bytes).collect::<Vec<_>>(), 50_000) {
            prop_assert_eq!(read_log(&log, &filter).0, model.read(&filter));
        }
    }
}

struct Metered(Arc<[u8]>, Arc<AtomicU64>);

impl ReadAt for Metered {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let read =
            io::Read::read(&mut self.0.get(position as usize..).unwrap_or_default(), buffer)?;
        self.1.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}

#[test]
fn a_lookup_in_a_thousand_segments_reads_under_a_mebibyte() {
    // Small batches are the worst case, as they have the most headers after the last index entry.
    let write = |offset| Write { value_size: 60, ..Write::new(offset..offset + 1, Role::Plain) };
    let segment = |number: i64| (number * 90..(number + 1) * 90).map(write).collect::<Vec<_>>();
    let mut folder = Folder::new((0..1000).map(segment));
    folder.put("leader-epoch-checkpoint", "0\n1\n0 0\n");
    let meter = Arc::new(AtomicU64::new(0));
    let files = folder.0.into_iter().map(|(path, bytes)| {
        let (bytes, meter) = (Arc::<[u8]>::from(bytes), meter.clone());
        File::new(path, bytes.len() as u64, None, move || {
            Ok(Source::Seekable(Arc::new(Metered(bytes.clone(), meter.clone()))))
        })
    });
    let log = Log::from_files(Some("orders-0"), files.collect());
    assert!(log.size(&Filter::default()) > Some(10 << 20));

    let time = FIRST_TIME + 89_000 * 1000;
    let first = |change: fn(&mut Filter, i64)| {
        let mut filter = Filter::default();
        (filter.limit, filter.isolation) = (Some(1), Some(ReadCommitted));
        change(&mut filter, time);
        read_log(&log, &filter).0[0]
    };
    let end_of_epoch =
        || EpochCheck::new(&log, Some(0)).unwrap().finish().unwrap().epochs[0].end_offset;
    let lookups: [(&str, &dyn Fn() -> i64, i64); 8] = [
        ("time", &|| look_up(&log, time, ReadCommitted).0, 89_000),
        ("future", &|| look_up(&log, i64::MAX, ReadUncommitted).0, -1),
        ("latest", &|| look_up(&log, LATEST, ReadCommitted).0, 90_000),
        ("max-timestamp", &|| look_up(&log, MAX_TIMESTAMP, ReadCommitted).0, 89_999),
        ("since", &|| first(|filter, time| filter.since = Some(time)), 89_000),
        ("offset", &|| first(|filter, _| filter.from_offset = Some(45_050)), 45_050),
        ("tail", &|| first(|filter, _| filter.tail = Some(300)), 89_700),
        ("epoch", &end_of_epoch, 90_000),
    ];
    for (name, lookup, expected) in lookups {
        assert_eq!(lookup(), expected, "{name}");
        let read = meter.swap(0, Ordering::Relaxed);
        assert!(read < 1 << 20, "{name} read {read} bytes");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn ten_thousand_partitions_take_little_memory_and_few_files() {
    let scratch = Scratch::new();
    let mut folder = Folder::new([[Write::new(0..3, Role::Plain)]]);
    folder.put("leader-epoch-checkpoint", "0\n1\n0 0\n");
    let original = folder.save(&scratch, "original");
    let mut watermarks = String::from("0\n10000\n");
    std::fs::create_dir(scratch.path("broker")).unwrap();
    for partition in 0..10_000 {
        let link = scratch.path(&format!("broker/orders-{partition}"));
        std::os::unix::fs::symlink(&original, link).unwrap();
        watermarks += &format!("orders {partition} 2\n");
    }
    scratch.file("broker/replication-offset-checkpoint", watermarks);
    let limited = |args: &[&str]| {
        let script = "ulimit -n 256 && ulimit -d 262144 && exec \"$0\" \"$@\"";
        let mut command = Command::new("sh");
        command.args(["-c", script, BINARY]).args(args);
        Ran::of(command.args([&scratch.path("broker"), "--json", "--threads", "2"]), b"").ok()
    };
    let report = limited(&["inspect"]).json();
    assert_eq!(
        (&report["records"], &report["partitions"][9999]["high_watermark"]),
        (&30_000.into(), &2.into())
    );
    assert_eq!(column(&limited(&["offsets", "--time", "latest"]).lines(), "offset"), [2; 10_000]);
}
