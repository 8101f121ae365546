//! What is wrong with topics whose bytes are intact: duplicates, order, keys, retention and cost.
//!
//! One scan turns the records into hashes on all cores. The checks then take those in order, and
//! remember a bounded number of them.

mod cost;
mod duplicates;
mod keys;
mod marks;
mod partitioners;
mod report;
mod retention;
mod table;
mod topic;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

pub use cost::{Cost, Estimate, Shares};
pub use partitioners::{Partitioner, Partitioning};
pub use report::{AuditReport, HotKey, PartitionAudit, SegmentAge, TopicAudit};

use self::marks::{Marking, Marks};
use self::topic::Topic;
use super::hash::{hash, mix};
use crate::error::Error;
use crate::finding::{Code, Finding, FindingList};
use crate::limits::MAX_REMEMBERED;
use crate::log::{Log, Upkeeps};
use crate::payload::Decoding;
use crate::query::Fields;
use crate::record::{BatchHeader, Decoder};
use crate::scan::{Executor, Filter, Isolation, Step, Stream};
use crate::source::{Origin, split_path};
use crate::task::Task;
use crate::text::{Grouped, now, spelt};

/// The worst first. Any other is about the input, and may explain them, so it comes before.
const RANKING: [Code; 14] = [
    Code::SequenceGap,
    Code::DuplicateRecords,
    Code::DuplicateSequence,
    Code::BadProducer,
    Code::RecordsOutOfOrder,
    Code::KeyOnSeveralPartitions,
    Code::TimestampInSeconds,
    Code::FutureTimestamp,
    Code::RetentionOverdue,
    Code::CompactionBehind,
    Code::OldTombstones,
    Code::HotKey,
    Code::PartitionSkew,
    Code::SmallBatches,
];

/// What the checks remember of records, for all topics together.
#[derive(Default)]
struct Memory {
    originals: duplicates::Originals,
    keys: keys::KeyTable,
    decoder: Decoder,
}

/// The records of one step.
struct Visit<'a> {
    origin: &'a Arc<Origin>,
    marks: &'a Marks,
    /// What keeps this topic's hashes apart from another's.
    salt: u64,
    /// Whether the batches are those that the log has, and not made for a dump or a call.
    has_batches: bool,
    order_by: Option<&'a str>,
    now: i64,
}

impl Visit<'_> {
    /// A hash of the producer's id and epoch; 0 if there is none.
    #[inline]
    fn producer(&self, header: &BatchHeader) -> u32 {
        match header.producer_id {
            id @ 0.. if self.has_batches => {
                (mix(id as u64, header.producer_epoch as u64) as u32).max(1)
            }
            _ => 0,
        }
    }
}

pub(crate) struct Audit {
    steps: Stream<Step<Marks>>,
    log: Log,
    upkeeps: Upkeeps,
    decoding: Decoding,
    order_by: Option<String>,
    now: i64,
    /// Those that may get more records, by folder and name. Only a nameless one has a folder.
    open: BTreeMap<(String, String), Topic>,
    memory: Memory,
    of_input: FindingList,
    report: AuditReport,
}

impl Audit {
    pub fn new(
        (log, decoding): (&Log, &Decoding),
        filter: &Filter,
        [identity, order]: [Arc<Fields>; 2],
        executor: &impl Executor,
    ) -> Self {
        // Aborted batches and markers take up sequence numbers, offsets and room.
        let all = Filter { isolation: Some(Isolation::ReadUncommitted), ..filter.clone() };
        let whole =
            Filter { topic: Default::default(), partition: Default::default(), ..all.clone() };
        let job = Marking { identity: identity.clone(), order: order.clone() };
        let steps = decoding.read(log, job, &Filter { control: true, ..all }, executor);
        Self {
            order_by: order.paths.first().map(|it| it.name.clone()),
            steps: order.concluding(identity.concluding(steps, "identity"), "order_by"),
            log: log.clone(),
            upkeeps: Upkeeps::new(log, filter),
            decoding: decoding.clone(),
            now: now(),
            open: BTreeMap::new(),
            memory: Memory::default(),
            of_input: FindingList::default(),
            report: AuditReport {
                is_selection: !whole.selects_everything(),
                ..AuditReport::default()
            },
        }
    }

    fn add(&mut self, origin: &Arc<Origin>, marks: &Marks) {
        let name = self.decoding.topic_name(Some(origin)).to_owned();
        let file = origin.file.as_deref().filter(|_| origin.topic.is_none());
        let key = (file.map_or("", |it| split_path(it).0).to_owned(), name.clone());
        // A folder is read topic by topic, so each can have all the memory.
        if self.log.is_folder() && !self.log.is_cluster() && !self.open.contains_key(&key) {
            self.close();
        }
        let salt = mix(hash(Some(key.0.as_bytes())), hash(Some(name.as_bytes())));
        let new = || Topic::new(Some(&name[..]).filter(|it| !it.is_empty()));
        let visit = Visit {
            origin,
            marks,
            salt,
            has_batches: !self.log.has_record_sets(),
            order_by: self.order_by.as_deref(),
            now: self.now,
        };
        self.open.entry(key).or_insert_with(new).add(&visit, &mut self.memory);
    }

    fn close(&mut self) {
        let memory = take(&mut self.memory);
        for topic in take(&mut self.open).into_values() {
            topic.close(
                (&self.log, &self.upkeeps, self.now),
                self.order_by.as_deref(),
                &memory,
                &mut self.report,
            );
        }
    }
}

impl Task for Audit {
    type Output = ();
    type Report = AuditReport;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        let Some(step) = self.steps.next().transpose()? else { return Ok(None) };
        // What a broker did not confirm may not be in the log.
        let is_unconfirmed = step.origin.call.is_some() && step.origin.lacks_offsets;
        if !step.output.batches.is_empty() && !is_unconfirmed && step.origin.refusal().is_none() {
            self.add(&step.origin, &step.output);
        }
        step.finding.clone().into_iter().for_each(|it| self.of_input.push_new(it));
        Ok(Some(step.map(drop)))
    }

    fn report(mut self: Box<Self>) -> AuditReport {
        self.close();
        let mut report = self.report;
        report.findings.extend(self.of_input.to_vec());
        report.findings.sort_by_key(|it| {
            let count = it.cases.as_ref().map(|it| it.count);
            (!it.is_error(), RANKING.iter().position(|code| *code == it.code), Reverse(count))
        });
        report.topics.sort_by_key(|it| Reverse(it.size));
        if self.log.has_record_sets() {
            report.notes.push("This input lacks the stored batches, so sequence numbers and cost were not checked.".into());
        }
        report
    }
}

fn too_large(topic: &str) -> Finding {
    let most = Grouped(MAX_REMEMBERED as u64);
    let message = format!(
        "Memory does not hold all of {topic}, so the counts are lower bounds. Each record was compared with at least the {most} before it, and of more keys than that a sample was followed."
    );
    Finding::warning(
        Code::PartlyCompared,
        message,
        spelt("Audit less at a time, with {--partition}, or {--since} and {--until}."),
    )
}
