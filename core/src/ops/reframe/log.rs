//! Reframes the selected records of a log.
//!
//! To write only the repaired ones takes two passes first: one for their keys, and one for the later
//! records of those keys.

use std::collections::{BTreeMap, HashMap};

use super::batch::{Output, Reframe};
use super::later::{LaterKeys, Obstacle, Sighting};
use super::segments::Segments;
use super::{CleanupPolicy, ReframeOptions, ReframeReport};
use crate::error::Error;
use crate::finding::{Code, Finding, FindingList};
use crate::log::{Log, Upkeeps};
use crate::ops::salvage::Chunk;
use crate::payload::Decoding;
use crate::scan::{Executor, Filter, Marks, Step, Stream};
use crate::source::Origin;
use crate::task::Task;
use crate::text::{Count, list_some, spelt};

/// The offsets that a warning lists.
const EXAMPLES: usize = 10;

enum Pass {
    Repaired(Stream<Step<Output>>),
    Later(Stream<Step<Vec<Sighting>>>),
    Writing(Stream<Step<Output>>),
    Done,
}

/// A log being reframed. Keep its output only if the report is not `refused`.
pub struct Reframing<E> {
    log: Log,
    filter: Filter,
    job: Reframe,
    executor: E,
    pass: Pass,
    segments: Segments,
    /// Made for the first key that is watched, which most runs never have.
    upkeeps: Option<Upkeeps>,
    /// Whether each partition is compacted, if that is known.
    policies: HashMap<(Option<String>, Option<i32>), Option<bool>>,
    /// The count and the first places of the records with each obstacle.
    obstacles: BTreeMap<Obstacle, (u64, Vec<String>)>,
    totals: ReframeReport,
    findings: FindingList,
    refusal: Option<Finding>,
    progress: u64,
}

impl<E: Executor> Reframing<E> {
    /// Reframes the values that `filter` selects, and the keys that are framed or should be. With
    /// a `part` among the decoding's options, only that part.
    pub fn new(
        (log, decoding, filter): (&Log, &Decoding, &Filter),
        options: ReframeOptions,
        into_folder: bool,
        executor: &E,
    ) -> Self {
        let ReframeOptions { only_repaired, cleanup_policy, .. } = options;
        let mut filter = Filter { control: true, ..filter.clone() };
        if only_repaired || !filter.selects_markers() {
            filter.control = false;
            filter.marks = if only_repaired { filter.marks } else { Marks::WithMarkers };
        }
        let looks_ahead = only_repaired && cleanup_policy != Some(CleanupPolicy::Delete);
        let refusal = match into_folder {
            _ if looks_ahead && log.is_stream(&filter) => Some(refuse_stream()),
            true => log.refuse_diverged_replicas(&filter),
            false => log.refuse_several_partitions(&filter).map(|mut it| {
                if it.code == Code::SeveralPartitions {
                    it.fix += " Or write to a folder, which gets a segment for each.";
                }
                it
            }),
        };
        let mut segments = Segments::default();
        let stated = decoding.options();
        segments.stated =
            into_folder.then(|| (stated.topic.only().cloned(), stated.partition.only().copied()));
        segments.is_mixed = log.has_record_sets() && (into_folder || only_repaired);
        let job = Reframe { decoding: decoding.clone(), options, later: LaterKeys::default() };
        let steps = decoding.read(log, job.clone(), &filter, executor);
        Self {
            pass: if looks_ahead { Pass::Repaired(steps) } else { Pass::Writing(steps) },
            log: log.clone(),
            executor: executor.clone(),
            totals: ReframeReport { only_repaired, ..ReframeReport::default() },
            upkeeps: None,
            policies: HashMap::new(),
            obstacles: BTreeMap::new(),
            findings: FindingList::default(),
            progress: 0,
            filter,
            job,
            segments,
            refusal,
        }
    }

    fn watch(&mut self, origin: &Origin, keys: Vec<u64>) {
        if !keys.is_empty() {
            let stated = self.job.options.cleanup_policy.map(|it| it == CleanupPolicy::Compact);
            let known = self.policies.entry((origin.topic.clone(), origin.partition));
            let look_up = || {
                let new = || Upkeeps::new(&self.log, &self.filter);
                self.upkeeps.get_or_insert_with(new).of(origin).is_compacted
            };
            let policy = *known.or_insert_with(|| stated.or_else(look_up));
            if policy != Some(false) {
                self.job.later.watch(keys, policy.is_some());
            }
        }
    }

    fn next_pass(&self) -> Pass {
        let Self { log, filter, job, executor, .. } = self;
        if matches!(self.pass, Pass::Later(_)) || job.later.is_empty() {
            return Pass::Writing(job.decoding.read(log, job.clone(), filter, executor));
        }
        // A later record counts whether the filter selects it or not.
        let (topic, partition) = (filter.topic.clone(), filter.partition.clone());
        let mut rest =
            Filter { topic, partition, from_offset: filter.from_offset, ..Filter::default() };
        rest.prepared.takes_nameless = filter.prepared.takes_nameless;
        Pass::Later(log.read(job.later.clone(), &rest, executor))
    }

    /// Returns a finding that does not end the work.
    fn heed(&mut self, finding: Option<Finding>) -> Option<Finding> {
        let mut finding = finding.filter(|_| self.refusal.is_none());
        let is_fatal =
            |it: &mut Finding| it.is_error() && !self.job.options.skip_damage || it.has_shrunk;
        self.refusal = self.refusal.take().or(finding.take_if(is_fatal));
        finding
    }

    fn take(&mut self, Step { mut output, finding, origin, .. }: Step<Output>) -> Vec<Chunk> {
        let (totals, step) = (&mut self.totals, std::mem::take(&mut output.report));
        totals.records += step.records;
        totals.changed += step.changed;
        totals.unchanged += step.unchanged;
        totals.unrepaired += step.unrepaired;
        totals.unchecked += step.unchecked;
        totals.superseded += step.superseded;
        totals.uncommitted += step.uncommitted;
        totals.add_registrations(step.registrations);
        self.findings.extend(step.findings);
        for &(offset, obstacle) in &output.obstacles {
            let (count, places) = self.obstacles.entry(obstacle).or_default();
            let partition = origin.partition.map(|it| format!(" of partition {it}"));
            *count += 1;
            places.extend(
                (places.len() < EXAMPLES)
                    .then(|| format!("{offset}{}", partition.unwrap_or_default())),
            );
        }
        self.refusal = output.refusal.take();
        let chunks = self.segments.add(&origin, output).unwrap_or_else(|refusal| {
            self.refusal.get_or_insert(*refusal);
            Vec::new()
        });
        let finding = self.heed(finding);
        self.findings.extend(finding);
        chunks
    }

    fn warnings(&self) -> impl Iterator<Item = Finding> {
        let open = self.obstacles.get(&Obstacle::Open).map_or(0, |it| it.0);
        let void = Count(self.totals.uncommitted - open, "record");
        let void = (void.0 > 0).then(|| {
            let message = format!("Left out as aborted or refused: {void} in need of repair.");
            Finding::warning(Code::AbortedLeftOut, message, "They were never meant to be read.")
        });
        self.obstacles.iter().map(|(&it, (count, places))| warning(it, *count, places)).chain(void)
    }
}

fn warning(obstacle: Obstacle, count: u64, places: &[String]) -> Finding {
    let only_these = spelt(
        "Select just those offsets, with {--partition} and {--where}: a whole second run would repeat what has been sent.",
    );
    let (count, places) = (Count(count, "repaired record"), list_some(places.iter()));
    let later = format!(
        "For {count}, a later record has the same key; the first are at the offsets {places}."
    );
    let (code, message, fix) = match obstacle {
        Obstacle::Superseded => (
            Code::Superseded,
            later
                + " They are left out, as the topic is compacted and they would overwrite newer values.",
            spelt("To write them all the same, give {--cleanup-policy delete}."),
        ),
        Obstacle::SupersededByOpen => (
            Code::Superseded,
            later
                + " They are left out, but the later records are in an open transaction. If that aborts, these are their keys' last values.",
            format!("Do not skip them yet, and repair them once it has ended. {only_these}"),
        ),
        Obstacle::MaybeSuperseded => (
            Code::Superseded,
            later
                + " They are written, as the input does not tell whether the topic is compacted. If it is, sending them would overwrite newer values.",
            spelt(
                "Before you send them, look up the topic's cleanup.policy, and give {--cleanup-policy compact or delete}.",
            ),
        ),
        Obstacle::Open => (
            Code::OpenTransaction,
            format!(
                "Left out as in an open transaction: {count}; the first are at the offsets {places}."
            ),
            format!("Repair them once it has committed. {only_these}"),
        ),
    };
    Finding::warning(code, message, fix)
}

fn refuse_stream() -> Finding {
    Finding::error(
        Code::CannotReframe,
        "To find the later records of a key, the input is read more than once, and a stream cannot be.",
        spelt(
            "Save it to a file first. If the topic is not compacted, {--cleanup-policy delete} will do.",
        ),
    )
}

impl<E: Executor> Task for Reframing<E> {
    type Output = Vec<Chunk>;
    type Report = ReframeReport;

    fn step(&mut self) -> Result<Option<Step<Self::Output>>, Error> {
        let mut chunks = Vec::new();
        match &mut self.pass {
            _ if self.refusal.is_some() => return Ok(None),
            Pass::Done => return Ok(None),
            Pass::Repaired(steps) => match steps.next().transpose()? {
                Some(step) => self.watch(&step.origin, step.output.keys),
                None => self.pass = self.next_pass(),
            },
            Pass::Later(steps) => match steps.next().transpose()? {
                Some(step) => {
                    self.job.later.add(step.output);
                    self.heed(step.finding);
                }
                None => self.pass = self.next_pass(),
            },
            Pass::Writing(steps) => match steps.next().transpose()? {
                Some(step) => (self.progress, chunks) = (step.progress, self.take(step)),
                None => (self.pass, chunks) = (Pass::Done, self.segments.finish()),
            },
        }
        Ok(Some(Step::at(self.progress, chunks)))
    }

    fn report(self: Box<Self>) -> ReframeReport {
        let refused = self.refusal.is_some();
        let warnings = Vec::from_iter(self.warnings().filter(|_| !refused));
        let findings = [warnings, self.findings.to_vec(), Vec::from_iter(self.refusal)].concat();
        let mut report = ReframeReport { findings, refused, ..self.totals };
        report.warn_of_unchecked();
        report
    }
}
