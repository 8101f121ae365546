//! Holds the answers about a disk against what really happened to it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::num::NonZeroU64;
use std::sync::Arc;

use recordscope_core::finding::{Code, Finding};
use recordscope_core::log::Log;
use recordscope_core::ops::convert::{Conversion, ConvertOptions};
use recordscope_core::ops::inspect::Inspection;
use recordscope_core::ops::records::CollectRecords;
use recordscope_core::ops::salvage::{Salvage, SalvageOptions, SalvageReport};
use recordscope_core::ops::verify::{Subject, Verification, VerifyOptions};
use recordscope_core::record::BatchHeader;
use recordscope_core::scan::{Filter, Isolation, Sequential};
use recordscope_core::task::Task;

use super::disk::{Batch, Content, Disk, commits};
use super::harm::Dice;
use crate::support::*;

type Checked<T = ()> = Result<T, String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

/// The cases in which the files do not show the truth. `docs/formats.md` lists their kinds.
#[derive(Debug, Default)]
pub struct Doubts {
    /// Whole batches are gone where nothing says that they were there.
    traceless_loss: usize,
    /// An intact batch has offsets that the log has lost, so it may well be the log's own.
    fitting_stranger: usize,
    /// A marker may be lost, no file tells how its transaction ended, and `salvage` says so.
    transaction_in_doubt: usize,
    /// With a second accident, a stale page has passed for the log's own in place of intact batches.
    pub tangled: usize,
}

impl Doubts {
    /// Each kind must stay near its share of 100,000 cases, or it would hide faults.
    pub fn are_rare(&self, cases: usize) -> bool {
        let per_thousand = [
            (self.traceless_loss, 20),
            (self.fitting_stranger, 25),
            (self.transaction_in_doubt, 60),
            (self.tangled, 3),
        ];
        per_thousand.iter().all(|&(count, share)| count <= 2 + cases * share / 1000)
    }
}

/// Whether a stale page met another accident. A read must then still end in an error.
pub fn is_tangled(disk: &Disk) -> bool {
    let accidents = disk.history.iter().filter(|it| it.starts_with('0') && !it.contains("copied"));
    accidents.count() > 1
        && disk.history.iter().any(|it| it.contains("the page at"))
        && read(&disk.folder(), &Filter::default()).findings.iter().any(Finding::is_error)
}

/// A record's offset, and its batch's checksum, which covers all else.
type Row = (i64, u32);

struct Answer {
    rows: Vec<Row>,
    findings: Vec<Finding>,
}

fn read(log: &Log, filter: &Filter) -> Answer {
    let mut answer = Answer { rows: Vec::new(), findings: Vec::new() };
    for step in log.read(CollectRecords, filter, &Sequential).map(Result::unwrap) {
        for (header, records) in &step.output {
            answer.rows.extend(records.view().iter().map(|record| (record.offset, header.crc)));
        }
        answer.findings.extend(step.finding);
    }
    answer
}

fn rows_of(batch: &Batch) -> impl Iterator<Item = Row> {
    let at = if batch.bytes[16] == 2 { 17 } else { 12 };
    let crc = u32::from_be_bytes(batch.bytes[at..at + 4].try_into().unwrap());
    batch.offsets.iter().map(move |&offset| (offset, crc))
}

/// Whether one of the findings tells that records are missing or out of place.
fn is_told(findings: &[Finding]) -> bool {
    findings.iter().any(|it| !matches!(it.code, Code::CopyLeftOut | Code::Assumption))
}

fn places(findings: &[Finding]) -> Vec<String> {
    let place = |it: &Finding| it.place().replace("00000000000000000", "");
    findings.iter().map(|it| format!("{} {}", it.code.name(), place(it))).collect()
}

/// What should be there.
struct Truth<'a> {
    disk: &'a Disk,
    all: HashSet<Row>,
    intact: Vec<&'static Batch>,
    log_start: i64,
    has_traceless_loss: bool,
    has_fitting_stranger: bool,
    has_transaction_in_doubt: bool,
}

impl Truth<'_> {
    /// A read of `offsets`: every intact record, none that is foreign, and a finding for the rest.
    fn judge(
        &mut self,
        what: &str,
        answer: &Answer,
        offsets: std::ops::RangeInclusive<i64>,
    ) -> Checked {
        let Answer { rows, findings } = answer;
        let (got, told) = (HashSet::<Row>::from_iter(rows.clone()), places(findings));
        ensure!(
            got.len() == rows.len() || findings.iter().any(Finding::is_error),
            "{what} doubles rows: {told:?}"
        );
        let is_wanted = |row: &Row| offsets.contains(&row.0) && row.0 >= self.log_start;
        let mut intact = self.intact.iter().flat_map(|it| rows_of(it)).filter(is_wanted);
        let dropped = intact.find(|row| !got.contains(row));
        ensure!(dropped.is_none(), "{what} drops the intact record {dropped:?}: {told:?}");
        let missing: BTreeSet<_> = self.all.difference(&got).filter(|it| is_wanted(it)).collect();
        let is_traceless = || missing.iter().all(|row| self.leaves_no_trace(row.0));
        if !missing.is_empty() && !is_told(findings) {
            ensure!(is_traceless(), "{what} lacks {:?} in silence: {told:?}", missing.first());
            self.has_traceless_loss = true;
        }
        for row in got.difference(&self.all) {
            let holds = |it: &&Batch| (it.first..=it.last).contains(&row.0);
            ensure!(
                !self.intact.iter().any(holds),
                "{what} has the foreign record {row:?}: {told:?}"
            );
            self.has_fitting_stranger = true;
        }
        Ok(())
    }

    fn leaves_no_trace(&self, offset: i64) -> bool {
        let (victim, files) = (self.disk.victim, &self.disk.files);
        let is_first = self.intact.first().is_none_or(|it| offset < it.first);
        let is_last = self.intact.last().is_none_or(|it| offset > it.last);
        let has_epochs = files.get(&self.disk.path("leader-epoch-checkpoint")).is_some_and(|it| {
            let text = String::from_utf8_lossy(&it.bytes);
            let first = text.lines().nth(2).and_then(|line| line.split(' ').nth(1)?.parse().ok());
            first.is_some_and(|first: i64| first <= offset)
        });
        let marks = "replication-offset-checkpoint";
        let has_watermark = victim.high_watermark > Some(offset)
            && files.get(marks).is_some_and(|it| Arc::ptr_eq(it, &victim.files[marks]));
        offset < victim.cleaned_to
            || is_last && !has_watermark
            || is_first && !is_last && !has_epochs
    }
}

pub fn check(disk: &Disk, is_healthy: bool, dice: &mut Dice, doubts: &mut Doubts) -> Checked {
    let victim = disk.victim;
    let has_checkpoints = disk.files.contains_key("log-start-offset-checkpoint");
    let mut truth = Truth {
        disk,
        all: victim.batches.iter().flat_map(rows_of).collect(),
        intact: disk.intact(),
        log_start: if has_checkpoints { victim.log_start } else { 0 },
        has_traceless_loss: false,
        has_fitting_stranger: false,
        has_transaction_in_doubt: false,
    };
    if !disk.files.keys().any(|path| path.starts_with(&disk.path("0"))) {
        return Ok(());
    }
    let (log, mut everything) = (disk.folder(), Filter::default());
    everything.control = true;
    let whole = read(&log, &everything);
    truth.judge("a read", &whole, 0..=i64::MAX)?;
    let has_error = whole.findings.iter().any(Finding::is_error);
    ensure!(!is_healthy || !has_error, "a false alarm: {:?}", whole.findings);

    check_parts(&mut truth, &log, &everything, &whole, dice)?;
    check_reports(&log, &everything, &whole, is_healthy)?;
    check_marks(&truth, &log)?;
    check_salvage(&mut truth, &log, is_healthy)?;
    doubts.transaction_in_doubt += usize::from(truth.has_transaction_in_doubt);
    doubts.traceless_loss += usize::from(truth.has_traceless_loss);
    doubts.fitting_stranger += usize::from(truth.has_fitting_stranger);
    Ok(())
}

/// The same partition through its log directory, in splits, and from one offset to another.
fn check_parts(
    truth: &mut Truth,
    log: &Log,
    all: &Filter,
    whole: &Answer,
    dice: &mut Dice,
) -> Checked {
    let (topic, _) = truth.disk.victim.name.rsplit_once('-').unwrap();
    let mut filter = all.clone();
    filter.topic = topic.into();
    let through = read(&truth.disk.directory(), &filter);
    ensure!(through.rows == whole.rows, "the log directory gives other rows");
    ensure!(codes(&through.findings) == codes(&whole.findings), "it gives other findings");

    let mut split = Answer { rows: Vec::new(), findings: Vec::new() };
    for (file, bytes) in log.splits(all, NonZeroU64::new(3000).unwrap(), true) {
        let Answer { rows, findings } = read(&log.slice(&file, bytes).unwrap(), all);
        split.rows.extend(rows);
        split.findings.extend(findings);
    }
    if !log.splits(all, NonZeroU64::MAX, false).is_empty() {
        // Of a segment that holds its batches twice, each split may choose another copy.
        let is_repeat = |it: &String| it.contains("itself") || it.contains("has 0..");
        let is_doubled = truth.disk.history.iter().any(is_repeat);
        if !is_doubled || !split.findings.iter().any(Finding::is_error) {
            truth.judge("the splits", &split, 0..=i64::MAX)?;
        }
    }

    let end = truth.disk.victim.batches.last().unwrap().last as usize + 1;
    let (a, b) = (dice.below(end) as i64, dice.below(end) as i64);
    let mut filter = all.clone();
    (filter.from_offset, filter.to_offset) = (Some(a.min(b)), Some(a.max(b)));
    truth.judge(&format!("offsets {a} and {b}"), &read(log, &filter), a.min(b)..=a.max(b))
}

/// No other command knows less than a read does.
fn check_reports(log: &Log, all: &Filter, whole: &Answer, is_healthy: bool) -> Checked {
    let has_error = whole.findings.iter().any(Finding::is_error);
    let inspected = Inspection::new(log, &Default::default(), all, &Sequential).finish().unwrap();
    ensure!(inspected.records == whole.rows.len() as u64, "inspect counts other records");
    let conversion = Conversion::new(
        log,
        &Default::default(),
        &Filter { control: true, ..Filter::default() },
        ConvertOptions::default(),
        &Sequential,
    );
    let converted = conversion.finish().unwrap();
    ensure!(converted.refused == has_error, "convert: {:?}", converted.findings);
    let reports =
        [("inspect", inspected.findings), ("verify", verify(log)), ("convert", converted.findings)];
    for (command, findings) in reports {
        let is_error = findings.iter().any(Finding::is_error);
        // `verify` judges what a broker would load, which no copy is part of.
        let is_copys = |it: &&Finding| it.file.as_ref().is_some_and(|it| it.contains(['/', '(']));
        let mut due = whole.findings.iter().filter(|it| command != "verify" || !is_copys(it));
        ensure!(
            is_error || !due.any(Finding::is_error),
            "{command} misses an error: {:?}",
            whole.findings
        );
        ensure!(
            is_told(&findings) || !is_told(&whole.findings),
            "{command} is silent: {:?}",
            whole.findings
        );
        ensure!(!is_healthy || !is_error, "{command} gives a false alarm: {findings:?}");
    }
    Ok(())
}

fn verify(log: &Log) -> Vec<Finding> {
    let subjects = [Subject::new("input", log.clone())];
    Verification::new(&subjects, VerifyOptions::default(), &Sequential).finish().unwrap().findings
}

fn salvage(log: &Log) -> (SalvageReport, BTreeMap<String, Vec<u8>>) {
    let (mut salvage, mut files) = (Salvage::new(log, SalvageOptions::default()), BTreeMap::new());
    for chunk in salvage.outputs().flat_map(|step| step.unwrap()) {
        files.entry(chunk.file.to_string()).or_insert_with(Vec::new).extend(chunk.bytes);
    }
    (salvage.finish().unwrap(), files)
}

fn check_salvage(truth: &mut Truth, log: &Log, is_healthy: bool) -> Checked {
    let (report, files) = salvage(log);
    let told = codes(&report.findings);
    ensure!(!report.refused || truth.intact.is_empty(), "salvage refuses: {told:?}");
    if report.refused {
        return Ok(());
    }
    let segments = files.iter().filter(|(name, _)| name.ends_with(".log"));
    let written: Vec<_> = segments.flat_map(|(_, bytes)| batches_of(bytes)).collect();
    let kept: HashSet<_> = written.iter().map(|(bytes, ..)| &bytes[..]).collect();
    let dropped = truth.intact.iter().find(|it| !kept.contains(&it.bytes[..])).map(|it| it.first);
    ensure!(dropped.is_none(), "salvage drops the intact batch {dropped:?}: {told:?}");

    let is_in =
        |ranges: &[[i64; 2]], offset| ranges.iter().any(|it| (it[0]..=it[1]).contains(&offset));
    let unlisted = (truth.all.iter().map(|row| row.0))
        .filter(|&it| it >= truth.log_start && !is_in(&report.kept, it) && !is_in(&report.lost, it))
        .find(|&offset| !truth.leaves_no_trace(offset));
    ensure!(
        unlisted.is_none() || report.may_have_lost_more || truth.has_fitting_stranger,
        "salvage does not list {unlisted:?}: {:?}",
        report.lost
    );
    let is_ahead = truth.disk.history.iter().any(|it| it.contains("newer"));
    ensure!(!is_healthy || is_ahead || report.lost.is_empty(), "salvage loses {:?}", report.lost);

    let mut mended = truth.disk.clone();
    mended.files.retain(|path, _| !path.starts_with(&truth.disk.path("")));
    for (name, bytes) in files {
        mended.files.insert(truth.disk.path(&name), Arc::new(Content::foreign(bytes)));
    }
    let errors = Vec::from_iter(verify(&mended.folder()).into_iter().filter(Finding::is_error));
    let has_live_records = report.kept.last().is_some_and(|it| it[1] >= truth.log_start);
    ensure!(
        errors.is_empty() || !has_live_records || truth.has_fitting_stranger,
        "the salvaged partition has errors: {errors:?}"
    );
    let filter = Filter { control: true, ..Default::default() };
    let mut answer = read(&mended.folder(), &filter);
    answer.findings.extend(report.findings);
    // A marker that was written anew has another checksum.
    let is_rebuilt = |row: &Row| is_in(&report.lost, row.0);
    ensure!(
        written.iter().all(|(_, it, _)| it.control || !is_in(&report.lost, it.last_offset)),
        "salvage writes data at lost offsets"
    );
    answer.rows.retain(|row| !is_rebuilt(row));
    truth.judge("the salvaged partition", &answer, 0..=i64::MAX)?;
    let doubts = answer.findings.iter().any(|it| it.code == Code::TransactionInDoubt);
    truth.has_transaction_in_doubt |= doubts;
    if doubts { check_marks(truth, &mended.folder()) } else { check_outcomes(truth, &written) }
}

/// Each transaction ends by its producer's next marker, as in a broker.
fn check_outcomes(truth: &Truth, written: &[(Vec<u8>, BatchHeader, Vec<i64>)]) -> Checked {
    let (mut next_marker, mut outcomes) = (HashMap::new(), HashMap::new());
    for (bytes, header, _) in written.iter().rev().filter(|it| it.1.transactional) {
        match header.control {
            true if header.record_count > 0 => {
                _ = next_marker.insert(header.producer_id, commits(bytes))
            }
            _ => drop(
                outcomes.insert(header.base_offset, next_marker.get(&header.producer_id).copied()),
            ),
        }
    }
    for batch in truth.intact.iter().filter(|it| it.producer >= 0 && !it.is_control) {
        let now = outcomes[&batch.first];
        let all = truth.disk.victim.batches.iter();
        let mut markers = all.filter(|it| it.is_control && it.producer == batch.producer);
        let marker = markers.find(|it| it.first > batch.first).map(|it| it.first);
        let is_cut_off = marker > truth.intact.last().map(|it| it.last);
        let is_unseen = truth.has_fitting_stranger
            || now.is_none() && is_cut_off && marker.is_some_and(|it| truth.leaves_no_trace(it));
        ensure!(
            now == batch.is_committed || is_unseen,
            "salvage makes {now:?} of the transaction at {}",
            batch.first
        );
    }
    Ok(())
}

/// No record is called committed or aborted that was not.
fn check_marks(truth: &Truth, log: &Log) -> Checked {
    for (isolation, must_go) in [(Isolation::SkipAborted, false), (Isolation::ReadCommitted, true)]
    {
        let filter = Filter { isolation: Some(isolation), ..Default::default() };
        let Answer { rows, findings } = read(log, &filter);
        let rows = HashSet::<Row>::from_iter(rows);
        let is_doubted = findings
            .iter()
            .any(|it| matches!(it.code, Code::TransactionInDoubt | Code::OpenTransaction));
        for batch in truth.intact.iter().filter(|it| !it.is_control && it.first >= truth.log_start)
        {
            let Some(is_read) = rows_of(batch).next().map(|row| rows.contains(&row)) else {
                continue;
            };
            let is_right = match batch.is_committed {
                Some(false) => !is_read || is_doubted && !must_go,
                _ => is_read || must_go,
            };
            ensure!(
                is_right || truth.has_fitting_stranger,
                "{isolation:?} is wrong about {}: {:?}",
                batch.first,
                codes(&findings)
            );
        }
    }
    Ok(())
}
