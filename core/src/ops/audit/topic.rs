//! The audit of one topic: hands each batch to every check, and gathers what they find.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cost::Costing;
use super::duplicates::Duplicates;
use super::keys::Keys;
use super::marks::MarkedBatch;
use super::retention::{Ages, Retention, wrong_time};
use super::{AuditReport, Memory, TopicAudit, Visit};
use crate::finding::cases::Cases;
use crate::finding::{Code, Finding};
use crate::log::{Log, Upkeeps};
use crate::ops::transactions::producers::Producers;
use crate::query::Rank;
use crate::record::TimestampType;
use crate::source::Origin;
use crate::text::{Count, escape, spelt};

struct Partition {
    origin: Arc<Origin>,
    producers: Producers,
    ages: Ages,
    last_offset: i64,
}

#[derive(Default)]
pub(super) struct Topic {
    name: Option<String>,
    /// Kafka's own topics are written by their own rules, so only their upkeep is judged.
    is_kafkas: bool,
    partitions: BTreeMap<Option<i32>, Partition>,
    duplicates: Duplicates,
    keys: Keys,
    retention: Retention,
    costing: Costing,
    /// The first finding of each code about sequence numbers, and its cases.
    sequences: BTreeMap<Code, (Finding, Cases)>,
    compared: u64,
    uncommitted: u64,
    /// The records whose times are the broker's.
    stamped: u64,
}

impl Topic {
    pub fn new(name: Option<&str>) -> Self {
        let is_kafkas = name.is_some_and(|it| it.starts_with("__"));
        Self { name: name.map(Into::into), is_kafkas, ..Self::default() }
    }

    pub fn add(&mut self, visit: &Visit<'_>, memory: &mut Memory) {
        let origin = visit.origin;
        let mut partition =
            self.partitions.remove(&origin.partition).unwrap_or_else(|| Partition {
                origin: origin.clone(),
                producers: Producers::new(self.name.as_deref()),
                ages: Ages::default(),
                last_offset: -1,
            });
        if visit.has_batches {
            self.costing.add(visit.marks.shares, &visit.marks.sample, &mut memory.decoder);
        }
        for batch in &visit.marks.batches {
            // A capture or a dump may have a record twice that the log has once.
            let is_known = |it: &&super::marks::Mark| {
                !visit.has_batches && !origin.lacks_offsets && it.offset <= partition.last_offset
            };
            let known =
                visit.marks.records[batch.records.clone()].iter().take_while(is_known).count();
            partition.last_offset = partition.last_offset.max(batch.header.last_offset);
            let records = batch.records.start + known..batch.records.end;
            self.add_batch(visit, &MarkedBatch { records, ..*batch }, &mut partition, memory);
        }
        self.partitions.insert(origin.partition, partition);
    }

    fn add_batch(
        &mut self,
        visit: &Visit<'_>,
        batch: &MarkedBatch,
        partition: &mut Partition,
        memory: &mut Memory,
    ) {
        let (header, marks) = (&batch.header, &visit.marks.records[batch.records.clone()]);
        self.retention.add(visit, batch, marks, &mut partition.ages);
        self.costing.batches += u64::from(!header.control);
        let of_sequence =
            visit.has_batches.then(|| partition.producers.enter(header, None).1).flatten();
        if self.is_kafkas || header.control {
            return;
        }
        if batch.is_final {
            self.compared += marks.len() as u64;
            self.duplicates.add(visit, batch, &mut memory.originals);
            let has_own_times = header.timestamp_type != TimestampType::LogAppend;
            self.stamped += if has_own_times { 0 } else { marks.len() as u64 };
            for (number, mark) in marks.iter().enumerate() {
                let is_time = has_own_times
                    && mark.timestamp > 0
                    && wrong_time(mark.timestamp, visit.now).is_none();
                let rank = match visit.order_by {
                    _ if memory.originals.is_repeat(number) => None,
                    Some(_) => visit.marks.ranks[batch.records.start + number],
                    None => is_time.then(|| Rank::of_timestamp(mark.timestamp)),
                };
                self.keys.add(visit, (batch, mark), rank, &mut memory.keys);
            }
        } else {
            self.uncommitted += marks.len() as u64;
        }
        // A batch that comes again whole is among the duplicates.
        let is_told = !batch.is_final || !marks.is_empty() && memory.originals.is_repeat(0);
        if let Some(finding) =
            of_sequence.filter(|it| it.code != Code::DuplicateSequence || !is_told)
        {
            let example = visit.origin.example(header.base_offset, finding.message.clone());
            self.sequences
                .entry(finding.code)
                .or_insert((finding, Cases::default()))
                .1
                .add(1, || example);
        }
    }

    /// Adds its findings, its notes and itself to `report`.
    pub fn close(
        mut self,
        (log, upkeeps, now): (&Log, &Upkeeps, i64),
        order_by: Option<&str>,
        memory: &Memory,
        report: &mut AuditReport,
    ) {
        let name = self.name.as_deref().map_or("the input".into(), escape);
        let (mut partitions, mut upkeep) = (Vec::new(), None);
        for (number, Partition { origin, ages, .. }) in self.partitions {
            // A cluster answers for the whole topic.
            if upkeep.is_none() || !log.is_cluster() {
                upkeep = Some(upkeeps.of(&origin));
            }
            partitions.push(self.retention.close(
                number,
                ages,
                upkeep.as_ref().filter(|_| !report.is_selection),
                now,
            ));
        }
        let (records, size) =
            partitions.iter().fold((0, 0), |sum, it| (sum.0 + it.records, sum.1 + it.size));
        let keyless = self.compared - self.keys.records;
        self.duplicates.settle(&memory.originals);
        let notes = [
            (self.uncommitted, "of aborted or open transactions: not compared"),
            (
                self.duplicates.timeless,
                "without a timestamp: only {--identity} can tell a duplicate from a value that recurs",
            ),
            (
                self.duplicates.unclear,
                "the same as an earlier one, also in time, perhaps by chance or on purpose: {--identity} can tell",
            ),
            (
                if order_by.is_none() { self.stamped } else { 0 },
                "with the broker's times: only {--order-by} can show disorder",
            ),
            (keyless, "without a key: no order was checked"),
        ];
        let note = |(count, what)| format!("{} of {name} {}.", Count(count, "record"), spelt(what));
        report.notes.extend(notes.into_iter().filter(|it| it.0 > 0).map(note));
        let findings = &mut report.findings;
        findings.extend(self.duplicates.findings(&name, &memory.originals));
        for (code, (first, cases)) in self.sequences {
            let (what, cause) = match code {
                Code::SequenceGap => (
                    "skipped sequence numbers",
                    "Sends failed for good, or the leader changed to a replica that lacked them.",
                ),
                Code::DuplicateSequence => (
                    "went back in their sequence numbers, and repeat no earlier record",
                    "The producer began anew without a new epoch, or two clients have one producer id.",
                ),
                _ => ("came from a fenced producer", "Two instances have one transactional.id."),
            };
            findings.extend(cases.finding("batch", cause, |count| Finding {
                message: format!("{count} of {name} {what}."),
                fix: match code {
                    Code::BadProducer => first.fix.clone(),
                    _ => "Look for send errors in the producer's own log, and compare with another replica. Set unclean.leader.election.enable=false.".into(),
                },
                ..first
            }));
        }
        let (partitioning, hot_keys, of_keys) =
            self.keys.conclude((&name, order_by), &partitions, &memory.keys);
        findings.extend(of_keys.into_iter().chain(self.retention.findings(&name)));
        let first =
            partitions.first().and_then(|it| it.segments.first()).filter(|_| !self.is_kafkas);
        let (cost, of_cost) = (!log.has_record_sets() && !report.is_selection)
            .then(|| self.costing.conclude(&name, (records, size), first))
            .unzip();
        findings.extend(of_cost.flatten());
        if memory.originals.has_forgotten() || memory.keys.has_forgotten() {
            findings.push(super::too_large(&name));
        }
        report.records += self.compared;
        let settings = upkeep.map(|it| it.settings).unwrap_or_default();
        report.topics.push(TopicAudit {
            topic: self.name,
            records,
            size,
            settings,
            partitioning,
            hot_keys,
            partitions,
            cost,
        });
    }
}
