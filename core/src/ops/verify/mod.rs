//! Is anything wrong with a segment, a partition or a broker's directories, and would a broker start?
//!
//! All segments go through one scan. What it sees of each batch is held against the segment's
//! indexes, and then the partition's checkpoints, so only one partition's files are open at a time.

mod directories;
mod indexes;
mod kraft;
mod names;
mod partition;
mod seen;
mod segment;
mod subject;
mod topic_ids;

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use subject::Subject;

use crate::error::Error;
use crate::finding::{Code, Finding, FindingList};
use crate::log::Log;
use crate::partition::{Partition, Place};
use crate::scan::{self, Executor, Filter, Piece, ReadOptions, Step, Stream};
use crate::source::ReadError;
use crate::task::Task;
use partition::PartitionCheck;
use seen::{Observe, Seen};
use topic_ids::TopicIds;

/// What is known about the broker.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct VerifyOptions {
    /// The `node.id` or `broker.id` in its configuration.
    pub node_id: Option<i32>,
}

/// What was checked, and what is wrong.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct VerifyReport {
    /// The number of log directories.
    pub directories: u64,
    /// The number of partitions.
    pub partitions: u64,
    /// The number of segments and KRaft snapshots.
    pub segments: u64,
    /// The number of intact batches.
    pub batches: u64,
    /// Their records, control records included.
    pub records: u64,
    /// The bytes of the segments.
    pub size: u64,
    /// The files that a broker would not load, which are not checked.
    pub leftovers: u64,
    /// The number of errors, listed or not.
    pub errors: u64,
    /// The number of warnings, likewise.
    pub warnings: u64,
    /// The first findings. The steps have them all.
    pub findings: Vec<Finding>,
}

/// A partition, or a file of batches by itself, that waits to be checked.
struct Unit {
    partition: Arc<Partition>,
    /// What goes before the paths in its findings.
    prefix: Arc<str>,
    /// Whether it lies in a KRaft node's log directory.
    is_kraft: bool,
}

/// A check of everything in its subjects. Directories count as those of one node.
pub struct Verification {
    steps: Stream<Step<Seen>>,
    /// A step that waits for the segments before its own to be closed.
    pending: Option<Step<Seen>>,
    units: VecDeque<Unit>,
    current: Option<PartitionCheck>,
    /// `None` once they have been compared.
    topic_ids: Option<TopicIds>,
    /// The inputs that are read file by file, which passes over what is wrong with an archive.
    walked: Vec<Log>,
    fresh: Vec<Finding>,
    listed: FindingList,
    report: VerifyReport,
    size: Option<u64>,
}

impl Verification {
    /// Reads the small files at the top of each log directory. The rest is read step by step.
    pub fn new(subjects: &[Subject], options: VerifyOptions, executor: &impl Executor) -> Self {
        let (mut fresh, mut report) = (Vec::new(), VerifyReport::default());
        let (mut units, mut streams) = (VecDeque::new(), Vec::new());
        let mut log_directories = Vec::new();
        for subject in subjects {
            let prefix: Arc<str> = subject.prefix(subjects.len() > 1).into();
            let mut findings = Vec::new();
            let survey = subject.survey(&prefix, &mut findings, &mut report);
            fresh.extend(findings.into_iter().map(|finding| prefixed(finding, &prefix)));
            log_directories.extend(survey.directories);
            streams.push(subject.pieces(&survey.units));
            units.extend(survey.units);
        }
        report.directories = log_directories.len() as u64;
        directories::compare(&log_directories, options.node_id, subjects.len() == 1, &mut fresh);

        let is_sized = |unit: &Unit| !unit.partition.segments.is_empty() || !unit.partition.is_lone;
        let size = units.iter().map(|unit| is_sized(unit).then(|| unit.partition.size())).sum();
        let read_options = subjects.first().map(|it| it.log.options).unwrap_or_default();
        let pieces = Box::new(streams.into_iter().flatten());
        let filter = Filter { control: true, ..Filter::default() };
        Self {
            steps: scan::run(pieces, read_options, &filter, Observe, executor),
            pending: None,
            units,
            current: None,
            topic_ids: Some(TopicIds::default()),
            walked: subjects
                .iter()
                .map(|it| &it.log)
                .filter(|log| log.directory().is_some())
                .cloned()
                .collect(),
            fresh,
            listed: FindingList::default(),
            report,
            size,
        }
    }

    /// The bytes of all segments; `None` for a stream.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// The report on what has been checked so far.
    fn so_far(&self) -> VerifyReport {
        let mut findings = self.listed.to_vec();
        for more in findings.iter_mut().filter(|finding| finding.code == Code::MoreFindings) {
            more.fix = "`recordscope verify INPUT --json` prints every finding.".into();
        }
        VerifyReport { findings, ..self.report.clone() }
    }

    /// Adds what shows only once everything has been read.
    fn conclude(&mut self) {
        self.fresh.extend(self.topic_ids.take().into_iter().flat_map(TopicIds::compare));
        self.fresh.extend(self.walked.iter().flat_map(Log::wrapping_findings));
    }

    /// Takes in one step, or closes one segment. Returns whether there was anything to do.
    fn advance(&mut self) -> Result<bool, ReadError> {
        let Some(topic_ids) = &mut self.topic_ids else { return Ok(false) };
        if self.pending.is_none() {
            self.pending = self.steps.next().transpose()?;
        }
        let mut findings = Vec::new();
        let Some(check) = &mut self.current else {
            match self.units.pop_front() {
                Some(unit) => self.current = Some(PartitionCheck::begin(unit, topic_ids)),
                None => self.conclude(),
            }
            return Ok(true);
        };
        let is_done = match self.pending.take_if(|step| check.is_reading(step)) {
            Some(mut step) => {
                topic_ids.extend_from_metadata(std::mem::take(&mut step.output.topics));
                check.take(step, &mut findings, &mut self.report);
                false
            }
            None => check.close_segment(&mut findings, &mut self.report),
        };
        self.fresh.extend(findings.into_iter().map(|finding| prefixed(finding, check.prefix())));
        self.current.take_if(|_| is_done);
        Ok(true)
    }
}

impl Task for Verification {
    type Output = Vec<Finding>;
    type Report = VerifyReport;

    fn step(&mut self) -> Result<Option<Step<Self::Output>>, Error> {
        if !self.advance().inspect_err(|_| self.topic_ids = None)? {
            return Ok(None);
        }
        let findings = std::mem::take(&mut self.fresh);
        let errors = findings.iter().filter(|finding| finding.is_error()).count() as u64;
        self.report.errors += errors;
        self.report.warnings += findings.len() as u64 - errors;
        self.listed.extend(findings.iter().cloned());
        Ok(Some(Step::at(self.report.size, findings)))
    }

    fn partial_report(&self) -> Option<VerifyReport> {
        Some(self.so_far())
    }

    fn report(self: Box<Self>) -> VerifyReport {
        self.so_far()
    }
}

fn prefixed(mut finding: Finding, prefix: &str) -> Finding {
    finding.file = finding.file.map(|file| format!("{prefix}{file}").trim_end_matches('/').into());
    finding
}

/// A partition's pieces. One that cannot be read to its end must not hide the others' findings.
fn walk(partition: Arc<Partition>, options: ReadOptions) -> impl Iterator<Item = Piece> + Send {
    partition.walk(Place::START..Place::END, options).map(move |piece| match piece {
        Ok((_, piece)) => piece,
        Err(error) => {
            let failed = partition.segments.iter().find(|it| it.origin.file == error.file);
            let origin = failed.unwrap_or(&partition.segments[0]).origin.clone();
            let mut finding = unreadable(&error);
            if !partition.is_lone {
                finding.message += " The rest of the partition is not checked.";
            }
            Piece { finding: Some(finding), ..Piece::empty(origin, 0) }
        }
    })
}

/// The finding for a file whose bytes the host cannot deliver.
fn unreadable(error: &ReadError) -> Finding {
    use std::io::ErrorKind::{NotFound, UnexpectedEof};
    let finding = match error.cause.kind() {
        NotFound | UnexpectedEof => changed(),
        _ => Finding::error(
            Code::BadFile,
            format!("The file cannot be read: {}.", error.cause),
            "Check its permissions, and the kernel's log for faults of the disk.",
        ),
    };
    finding.in_file(error.file.clone())
}

fn changed() -> Finding {
    Finding::warning(
        Code::FileChanged,
        "The file was changed or deleted during the check, so it is not compared with the others.",
        "A running broker does this. To check everything, run the command on a copy.",
    )
}
