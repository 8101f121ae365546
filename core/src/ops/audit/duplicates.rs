//! Finds the records that were written more than once, and tells how from their producers.
//!
//! A copy has the key, value, headers and time of its original. A busy producer of few values
//! repeats all of those by chance. So a lone match counts only if its content does not also recur
//! at short intervals, and a whole batch of several times always does.

use std::collections::HashSet;
use std::mem::take;

use super::Visit;
use super::marks::{MarkedBatch, label};
use super::table::Table;
use crate::finding::cases::{Cases, Example, place};
use crate::finding::{Code, Finding};
use crate::limits::MAX_REMEMBERED;
use crate::ops::hash::mix;
use crate::record::TimestampType;

/// Contents that recur often enough to meet by chance are found among so many.
const LATELY: usize = 4096;
/// A content that recurs within so many ticks of the clock may also do so within one.
const CLOSE_TICKS: u64 = 20;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sequence,
    Retry,
    NewProducer,
    SameProducer,
    Unknown,
    Identity,
    /// In the same batch or in another partition. That may be meant, so only an identity counts it.
    Unclear,
}

/// Each kind's name, evidence, likely cause and fix.
const KINDS: [[&str; 4]; 6] = [
    [
        "repeated-sequence",
        "came again with the same producer id, epoch and sequence number",
        "The broker had forgotten the producer when its retry came, or logs were joined by hand.",
        "Keep the brokers' producer.id.expiration.ms above the producer's delivery.timeout.ms, and set unclean.leader.election.enable=false.",
    ],
    [
        "retry-without-idempotence",
        "came again in a later batch with the same key, value, headers and time, and without a producer id",
        "A producer without idempotence sent a batch again, as its acknowledgement was lost or late.",
        "Set enable.idempotence=true and acks=all in the producer.",
    ],
    [
        "new-producer",
        "came again with the same key, value, headers and time, under another producer id or epoch",
        "The producer was restarted, and sent again what it did not know to be written. Idempotence ends with a producer's life.",
        "Give it a transactional.id and read with isolation.level=read_committed: in Streams processing.guarantee=exactly_once_v2, in Connect and MirrorMaker exactly.once.source.support=enabled.",
    ],
    [
        "sent-again",
        "came again with the same key, value, headers and time, from the same producer under new sequence numbers",
        "The application called send again, after a timeout or when it read its own input twice.",
        "Leave retries to the producer, with a long delivery.timeout.ms. Commit an input's offsets in the transaction that writes the output.",
    ],
    [
        "same-record",
        "came again with the same key, value, headers and time",
        "A retry or a resend. This input has no producer ids, which would tell which.",
        "Set enable.idempotence=true in the producer. An audit of the cluster or of the segments names the kind.",
    ],
    [
        "same-identity",
        "came with the identity of an earlier record",
        "The application made the event again, as after a restart or a rebalance, or the identity does not tell one event from the next.",
        "No setting of the producer prevents that. Have the consumer skip identities that it has seen, or write in a transaction.",
    ],
];

#[derive(Clone, Copy)]
struct Original {
    offset: i64,
    partition: i32,
    producer: u32,
    sequence: i32,
    batch: u32,
}

/// The last entries, in two generations.
#[derive(Default)]
struct Recent {
    young: Table<Original>,
    old: Table<Original>,
    has_forgotten: bool,
}

impl Recent {
    /// The earlier one of this hash. If there is none, `new` is kept.
    #[inline]
    fn meet(&mut self, hash: u64, new: Original) -> Option<Original> {
        if let Some(found) = self.young.find(hash).or_else(|| self.old.find(hash)) {
            return Some(*found.1);
        }
        if self.young.len() >= MAX_REMEMBERED {
            self.has_forgotten |= self.old.len() > 0;
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.retain(|_| false);
        }
        self.young.push(hash, new);
        None
    }
}

/// What is remembered of the records so far.
#[derive(Default)]
pub(super) struct Originals {
    records: Recent,
    identities: Recent,
    /// A content, and the time and the batch in which it last was.
    lately: Vec<(u64, i64, u32)>,
    recurring: HashSet<u64>,
    batches: u32,
    /// For each record of the last batch, the one that it repeats.
    matches: Vec<Option<(Kind, Original)>>,
}

impl Originals {
    pub fn has_forgotten(&self) -> bool {
        self.records.has_forgotten || self.identities.has_forgotten
    }

    /// Whether this record of the last batch repeats another.
    pub fn is_repeat(&self, number: usize) -> bool {
        self.matches[number].is_some()
    }

    #[inline]
    fn note_recurring(&mut self, content: u64, time: i64) {
        self.lately.resize(LATELY, Default::default());
        let new = (content, time, self.batches);
        let last = std::mem::replace(&mut self.lately[content as usize % LATELY], new);
        let is_close = || match last.1.abs_diff(time) {
            0 => last.2 == new.2,
            // Some producers' clocks have only seconds.
            gap => gap <= CLOSE_TICKS * if time % 1000 == 0 && gap % 1000 == 0 { 1000 } else { 1 },
        };
        if last.0 == content && is_close() && self.recurring.len() < MAX_REMEMBERED {
            self.recurring.insert(content);
        }
    }
}

/// One topic's duplicates.
#[derive(Default)]
pub(super) struct Duplicates {
    cases: [Cases; KINDS.len()],
    /// Lone matches wait, as their content may yet recur.
    doubts: Vec<(u64, Kind, Example)>,
    /// The records without a time, of which nothing can be told.
    pub timeless: u64,
    /// The matches that may be chance, or meant.
    pub unclear: u64,
}

impl Duplicates {
    pub fn add(&mut self, visit: &Visit<'_>, batch: &MarkedBatch, seen: &mut Originals) {
        let (header, marks) = (&batch.header, &visit.marks.records[batch.records.clone()]);
        let (partition, producer) = (visit.origin.partition.unwrap_or(-1), visit.producer(header));
        seen.matches.clear();
        seen.batches = seen.batches.wrapping_add(1);
        for mark in marks {
            seen.batches = seen.batches.wrapping_add((!visit.has_batches).into());
            // A broker that stamps a batch leaves the producer's time of its first record.
            let is_stamped = header.timestamp_type == TimestampType::LogAppend;
            let time = if is_stamped { header.base_timestamp } else { mark.timestamp };
            let content = mark.content ^ visit.salt;
            seen.note_recurring(content, time);
            // A new producer may send a record without a key to another partition.
            let may_move = visit.marks.key(mark).is_none();
            let hash =
                mix(content.wrapping_add(if may_move { 0 } else { partition as u64 }), time as u64);
            let sequence = header
                .base_sequence
                .wrapping_add(mark.offset.wrapping_sub(header.base_offset) as i32);
            let new = Original {
                offset: mark.offset,
                partition,
                producer,
                sequence,
                batch: seen.batches,
            };
            self.timeless += u64::from(time <= 0);
            let original = (time > 0).then(|| seen.records.meet(hash, new)).flatten();
            seen.matches.push(original.map(|it| (kind(visit, it, new), it)));
        }
        let is_whole = visit.has_batches
            && seen.matches.iter().all(Option::is_some)
            && marks.iter().any(|it| it.timestamp != marks[0].timestamp);
        for (number, mark) in marks.iter().enumerate() {
            let example = |what: String, it: Original| {
                let other = (it.partition != partition).then_some(it.partition);
                let place = place(other, (!visit.origin.lacks_offsets).then_some(it.offset));
                let place = if place.is_empty() { "an earlier record" } else { &place };
                visit.origin.example(mark.offset, format!("{what}, as in {place}"))
            };
            let new = Original { offset: mark.offset, partition, producer, sequence: 0, batch: 0 };
            let identity = visit.marks.identity(batch.records.start + number);
            let same = identity.and_then(|(hash, text)| {
                Some((text, seen.identities.meet(hash ^ visit.salt, new)?))
            });
            let content = mark.content ^ visit.salt;
            match (seen.matches[number], same) {
                (Some((kind, it)), _)
                    if kind != Kind::Unclear
                        && (is_whole || kind == Kind::Sequence || same.is_some()) =>
                {
                    self.cases[kind as usize].add(1, || example(visit.marks.label(mark), it));
                }
                (_, Some((text, it))) => {
                    self.cases[Kind::Identity as usize].add(1, || example(label(text), it));
                    seen.matches[number] = Some((Kind::Identity, it));
                }
                (Some((kind, it)), _)
                    if !matches!(kind, Kind::SameProducer | Kind::Unclear)
                        && !seen.recurring.contains(&content) =>
                {
                    self.doubts.push((content, kind, example(visit.marks.label(mark), it)));
                }
                (found, _) => self.unclear += u64::from(found.is_some()),
            }
        }
        if self.doubts.len() > LATELY {
            self.settle(seen);
        }
    }

    pub fn settle(&mut self, seen: &Originals) {
        for (content, kind, example) in take(&mut self.doubts) {
            match seen.recurring.contains(&content) {
                true => self.unclear += 1,
                false => self.cases[kind as usize].add(1, || example),
            }
        }
    }

    pub fn findings(self, topic: &str, seen: &Originals) -> impl Iterator<Item = Finding> {
        self.cases.into_iter().zip(KINDS).filter_map(
            move |(cases, [kind, evidence, cause, fix])| {
                cases.of_kind(kind).at_least(seen.has_forgotten()).finding(
                    "record",
                    cause,
                    |count| {
                        Finding::warning(
                            Code::DuplicateRecords,
                            format!("{count} of {topic} {evidence}."),
                            fix,
                        )
                    },
                )
            },
        )
    }
}

fn kind(visit: &Visit<'_>, original: Original, copy: Original) -> Kind {
    match copy.producer {
        _ if original.batch == copy.batch => Kind::Unclear,
        producer if producer != original.producer => Kind::NewProducer,
        _ if original.partition != copy.partition => Kind::Unclear,
        _ if !visit.has_batches => Kind::Unknown,
        0 => Kind::Retry,
        _ if original.sequence == copy.sequence => Kind::Sequence,
        _ => Kind::SameProducer,
    }
}
