//! Follows each key: whether its records are in order, on one partition, and too many.

use std::sync::Arc;

use super::marks::{Mark, MarkedBatch, label};
use super::partitioners::{Partitioning, Placements};
use super::table::Table;
use super::{HotKey, PartitionAudit, Visit};
use crate::finding::cases::Cases;
use crate::finding::{Code, Finding};
use crate::limits::MAX_REMEMBERED;
use crate::ops::hash::{is_sampled, varied};
use crate::ops::inspect::frequent::Frequent;
use crate::query::Rank;
use crate::source::Origin;
use crate::text::{Elapsed, Grouped};

/// The longest that a client retries by default: librdkafka's `delivery.timeout.ms`.
const LONGEST_RETRY: i64 = 300_000;
const LISTED_HOT_KEYS: usize = 3;
/// Fewer records than this are uneven by chance.
const LEAST_FOR_SKEW: u64 = 1000;

/// The kinds of disorder by who wrote the two records: name, evidence, likely cause and fix.
const DISORDERS: [[&str; 4]; 5] = [
    [
        "without-idempotence",
        "neither has a producer id",
        "A retry overtook a later batch, or several producers write one key.",
        "Set enable.idempotence=true in the producer, or else max.in.flight.requests.per.connection=1.",
    ],
    [
        "several-producers",
        "the two are from different producers",
        "Kafka keeps no order between producers, and their clocks may differ.",
        "Let one producer write each key, or have the consumer order by a version in the value.",
    ],
    [
        "sent-so",
        "both are from one idempotent producer",
        "Kafka kept the order in which the application sent them. It sends from several threads, or its events come late.",
        "Send each key from one thread, or have the consumer wait for late events, as a grace period in Streams does.",
    ],
    [
        "unknown-producers",
        "this input does not say who wrote them",
        "A retry without idempotence, several producers, or events that came late.",
        "Set enable.idempotence=true in the producer. An audit of the cluster or of the segments tells more.",
    ],
    [
        "far-apart",
        "the two are further apart than a retry explains",
        "The clock was wrong for one of the two, or old events were sent late.",
        "Look at the times of both records. Have the consumer order by a version in the value, or set message.timestamp.type=LogAppendTime on the topic.",
    ],
];

/// A key in one partition, and its record that is furthest on.
struct Key {
    rank: Option<Rank>,
    offset: i64,
    partition: i32,
    producer: u32,
    has_recurred: bool,
    /// In its first partition: whether it has been seen in another.
    is_spread: bool,
}

/// All the keys so far, or as large a sample of them as fits. In any but its first partition a key's
/// hash is [`varied`], so that one which is in all of them takes no search.
#[derive(Default)]
pub(super) struct KeyTable {
    keys: Table<Key>,
    level: u32,
}

impl KeyTable {
    pub fn has_forgotten(&self) -> bool {
        self.level > 0
    }
}

/// What one topic's keys show.
#[derive(Default)]
pub(super) struct Keys {
    late: [Cases; DISORDERS.len()],
    spread: Cases,
    placements: Placements,
    spread_placements: Placements,
    /// Each with the place of a record, and its start.
    frequent: Frequent<(Arc<Origin>, i64, Box<[u8]>)>,
    pub records: u64,
    distinct: u64,
}

impl Keys {
    #[inline]
    pub fn add(
        &mut self,
        visit: &Visit<'_>,
        (batch, mark): (&MarkedBatch, &Mark),
        rank: Option<Rank>,
        table: &mut KeyTable,
    ) {
        let Some(key) = visit.marks.key(mark) else { return };
        let example = |text| visit.origin.example(mark.offset, text);
        let hash = mark.key_hash ^ visit.salt;
        self.records += 1;
        let mut count = |records| {
            let start = &key[..key.len().min(256)];
            self.frequent
                .add(hash, records, 0, || (visit.origin.clone(), mark.offset, start.into()));
        };
        if !is_sampled(hash, table.level) {
            return count(1);
        }
        let (partition, producer) =
            (visit.origin.partition.unwrap_or(-1), visit.producer(&batch.header));
        let new = Key {
            rank,
            offset: mark.offset,
            partition,
            producer,
            has_recurred: false,
            is_spread: false,
        };
        let first = table.keys.find(hash).map(|(place, it)| (place, it.partition));
        let (own_hash, own) = match first {
            Some((_, other)) if other != partition => {
                let varied = varied(hash, partition as u32);
                (varied, table.keys.find(varied).map(|it| it.0))
            }
            _ => (hash, first.map(|it| it.0)),
        };
        if let Some(own) = own.map(|place| table.keys.at(place)) {
            // A key's first record counts with its second, as most keys may have only one.
            count(1 + u64::from(!std::mem::replace(&mut own.has_recurred, true)));
            match (rank, own.rank) {
                (Some(rank), Some(last)) if rank.is_before(last) => {
                    let kind = match (producer, own.producer) {
                        (0, 0)
                            if visit.order_by.is_none()
                                && rank.milliseconds_before(last) > LONGEST_RETRY =>
                        {
                            4
                        }
                        _ if !visit.has_batches => 3,
                        (0, 0) => 0,
                        _ => 1 + usize::from(producer == own.producer),
                    };
                    self.late[kind].add(1, || {
                        let how = match visit.order_by {
                            Some(column) => format!("a lower {column}"),
                            None => format!("{} older", Elapsed(rank.milliseconds_before(last))),
                        };
                        example(format!("key {}, {how} than offset {}", label(key), own.offset))
                    });
                }
                // A key that was deleted may start anew.
                (None, _) if !mark.is_tombstone => {}
                _ => *own = Key { has_recurred: true, is_spread: own.is_spread, ..new },
            }
            return;
        }
        self.distinct += u64::from(first.is_none()) << table.level;
        if let Ok(partition) = u32::try_from(partition) {
            self.placements.add((key, hash), partition);
            if let Some(first) = first.map(|it| table.keys.at(it.0)) {
                self.spread_placements.add((key, hash), partition);
                if !std::mem::replace(&mut first.is_spread, true) {
                    self.spread_placements.add((key, hash), first.partition as u32);
                    let place =
                        crate::finding::cases::place(Some(first.partition), Some(first.offset));
                    self.spread.add(1, || example(format!("key {}, also in {place}", label(key))));
                }
            }
        }
        table.keys.push(own_hash, new);
        if table.keys.len() >= MAX_REMEMBERED {
            table.level += 1;
            table.keys.retain(|hash| is_sampled(hash, table.level));
        }
    }

    /// The partitioners, the busiest keys and the findings.
    pub fn conclude(
        self,
        (topic, order_by): (&str, Option<&str>),
        partitions: &[PartitionAudit],
        table: &KeyTable,
    ) -> (Vec<Partitioning>, Vec<HotKey>, Vec<Finding>) {
        let (rules, is_explained) = Placements::rules(&self.placements, &self.spread_placements);
        let hot = self.frequent.top(LISTED_HOT_KEYS).filter(|it| it.records > 1);
        let hot =
            Vec::from_iter(hot.map(|it| HotKey { key: label(&it.label.2), records: it.records }));
        // New partitions are smaller for a while.
        let is_comparable = partitions.len() > 1 && rules.len() < 2;
        let uneven = is_comparable.then(|| self.hot_key(topic).or_else(|| skew(topic, partitions)));
        let what = order_by.map_or("timestamp".into(), |column| format!("`{column}`"));
        let late = self.late.into_iter().zip(DISORDERS).filter_map(|(cases, [kind, who, cause, fix])| {
            cases.of_kind(kind).at_least(table.has_forgotten()).finding("record", cause, |count| {
                let message = format!("{count} of {topic} came after one of the same key with a higher {what}, and {who}.");
                Finding::warning(Code::RecordsOutOfOrder, message, fix)
            })
        });
        let (kind, cause, fix) = why_spread(&rules, is_explained);
        let spread = self.spread.of_kind(kind).at_least(table.has_forgotten()).finding("key", cause, |count| {
            let message = format!("{count} of {topic} went to more than one partition. Such a key's records have no order, and compaction keeps one in each partition.");
            Finding::warning(Code::KeyOnSeveralPartitions, message, fix)
        });
        (rules, hot, late.chain(spread).chain(uneven.flatten()).collect())
    }

    /// One that has a fifth of the records, and ten times as many as the average other.
    fn hot_key(&self, topic: &str) -> Option<Finding> {
        let top = self.frequent.top(1).next().filter(|_| self.records >= LEAST_FOR_SKEW)?;
        let (rest, others) = (self.records - top.records, self.distinct.saturating_sub(1));
        (top.records * 5 >= self.records && top.records.saturating_mul(others) >= rest * 10)
            .then_some(())?;
        let mut cases = Cases::default().at_least(top.missed > 0);
        let (origin, offset, key) = (&top.label.0, top.label.1, label(&top.label.2));
        cases.add(top.records, || origin.example(offset, format!("key {key}")));
        let cause = "A default, such as an empty or unknown id, or one source that is far busier than the others.";
        cases.finding("record", cause, |count| {
            let share = top.records * 100 / self.records;
            let message = format!("{count} of {topic}, or {share}% of those with a key, have the key {key}.");
            Finding::warning(Code::HotKey, message, "Choose a finer key, or send these with a null key if their order does not matter. More partitions do not help.")
        })
    }
}

/// A partition with three times the records of the average other.
fn skew(topic: &str, partitions: &[PartitionAudit]) -> Option<Finding> {
    let largest =
        partitions.iter().max_by_key(|it| it.records).filter(|it| it.records >= LEAST_FOR_SKEW)?;
    let rest = partitions.iter().map(|it| it.records).sum::<u64>() - largest.records;
    let average = rest / (partitions.len() as u64 - 1);
    let first = largest.segments.first().filter(|_| largest.records >= 3 * average)?;
    let mut cases = Cases::default();
    cases.add(largest.records, || first.example("its first record".into()));
    let cause = "There are few distinct keys, a producer chooses the partition itself, or retention has gone further in the others.";
    cases.finding("record", cause, |count| {
        let (own, average) = (largest.partition.unwrap_or_default(), Grouped(average));
        let message = format!(
            "{count} of {topic} are in partition {own}, against {average} in the average other."
        );
        Finding::warning(
            Code::PartitionSkew,
            message,
            "Choose a key with more values, or leave the partition to the producer's partitioner.",
        )
    })
}

/// The kind, the likely cause and the fix.
fn why_spread(rules: &[Partitioning], is_explained: bool) -> (&'static str, String, &'static str) {
    let titles = Vec::from_iter(rules.iter().map(Partitioning::title)).join(" and ");
    match rules {
        [first, _, ..] if is_explained && rules.iter().all(|it| it.partitioner == first.partitioner) => {
            let mut counts = Vec::from_iter(rules.iter().map(|it| it.partitions));
            counts.sort_unstable();
            let counts = Vec::from_iter(counts.iter().map(u32::to_string)).join(" to ");
            (
                "partition-count-changed",
                format!("The partition count grew from {counts}: {} explains where the keys are.", first.partitioner.title()),
                "No setting moves the old records. Have consumers finish them before they take the new ones, or copy the topic to one with the final count.",
            )
        }
        [_, _, ..] if is_explained => (
            "partitioners-differ",
            format!("Producers use different partitioners, or changed theirs: {titles} explain where the keys are."),
            "Give all producers one partitioner. Java's is partitioner=murmur2_random in librdkafka and its bindings.",
        ),
        _ => (
            "unexplained",
            match rules {
                [] => "Cannot tell: no known hash explains where the keys are, or they are too few to show one.".into(),
                _ => format!("Cannot tell: other keys were placed by {titles}, which does not explain these."),
            },
            "Look for a producer that names the partition, or has RoundRobinPartitioner, partitioner.ignore.keys=true or a partitioner.class of its own.",
        ),
    }
}
