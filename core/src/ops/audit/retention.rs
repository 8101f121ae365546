//! Why a partition keeps old records: its segments and times, beside its topic's settings.
//!
//! A copy of a log may be months old. So its newest record, and not the clock, says what is overdue.

use std::collections::BTreeMap;

use super::marks::{Mark, MarkedBatch};
use super::{PartitionAudit, SegmentAge, Visit};
use crate::finding::cases::{Cases, Example};
use crate::finding::{Code, Finding};
use crate::limits::MAX_COUNTED_ITEMS;
use crate::log::Upkeep;
use crate::payload::RECENT_TIMES;
use crate::text::{Count, Elapsed, Size, Timestamp};

const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;

/// Each way for a timestamp to be wrong: its code, kind, evidence and likely cause.
const WRONG_TIMES: [(Code, &str, &str, &str); 4] = [
    (
        Code::FutureTimestamp,
        "future",
        "in the future",
        "A producer's clock is wrong, or it sends a due date as the timestamp.",
    ),
    (
        Code::FutureTimestamp,
        "microseconds",
        "in microseconds, and so in the far future",
        "A producer sends microseconds where Kafka wants milliseconds.",
    ),
    (
        Code::FutureTimestamp,
        "nanoseconds",
        "in nanoseconds, and so in the far future",
        "A producer sends nanoseconds where Kafka wants milliseconds.",
    ),
    (
        Code::TimestampInSeconds,
        "seconds",
        "in seconds, and so in 1970",
        "A producer sends seconds where Kafka wants milliseconds.",
    ),
];

/// Its place in [`WRONG_TIMES`]. From Kafka 4 on, a broker refuses what is over an hour ahead.
#[inline]
pub(super) fn wrong_time(timestamp: i64, now: i64) -> Option<usize> {
    if timestamp <= now + HOUR {
        return RECENT_TIMES.contains(&timestamp.saturating_mul(1000)).then_some(3);
    }
    let is_in = |unit: &i64| RECENT_TIMES.contains(&(timestamp / unit));
    Some([1000, 1_000_000].iter().position(is_in).map_or(0, |unit| unit + 1))
}

/// What one partition holds.
#[derive(Default)]
pub(super) struct Ages {
    pub segments: Vec<SegmentAge>,
    /// The newest time that is not wrong.
    newest: i64,
    /// By the hour: how many, and the first.
    tombstones: BTreeMap<i64, (u64, Example)>,
}

/// What the partitions of one topic keep too long.
#[derive(Default)]
pub(super) struct Retention {
    wrong_times: [Cases; WRONG_TIMES.len()],
    /// The segments that a future time holds, and their size.
    held: (u64, u64),
    expired: Cases,
    unrolled: Cases,
    dirty: Cases,
    tombstones: Cases,
    /// Whether a compacted topic lacks a setting that it is judged by.
    assumes_defaults: bool,
}

impl Retention {
    pub fn add(&mut self, visit: &Visit<'_>, batch: &MarkedBatch, marks: &[Mark], ages: &mut Ages) {
        let file = visit.origin.file.as_ref().filter(|_| visit.has_batches);
        if ages.segments.last().is_none_or(|it| it.file.as_ref() != file) {
            ages.segments.push(SegmentAge::new(visit.origin, file, batch.header.base_offset));
        }
        let Some(segment) = ages.segments.last_mut() else { return };
        segment.size += batch.size;
        segment.largest_timestamp = segment.largest_timestamp.max(batch.header.max_timestamp);
        segment.last_offset = batch.header.last_offset;
        for mark in marks.iter().filter(|_| !batch.header.control) {
            let example = |text| visit.origin.example(mark.offset, text);
            segment.records += 1;
            segment.largest_timestamp = segment.largest_timestamp.max(mark.timestamp);
            if let Some(way) = wrong_time(mark.timestamp, visit.now) {
                let text = || match way {
                    0 => Timestamp(mark.timestamp).to_string(),
                    _ => format!("timestamp {}", mark.timestamp),
                };
                self.wrong_times[way].add(1, || example(text()));
            } else if mark.timestamp > 0 {
                ages.newest = ages.newest.max(mark.timestamp);
                segment.oldest = segment.oldest.min(mark.timestamp);
                if mark.is_tombstone && batch.is_final && ages.tombstones.len() < MAX_COUNTED_ITEMS
                {
                    let first = || {
                        (
                            0,
                            example(format!(
                                "{}, of {}",
                                visit.marks.label(mark),
                                Timestamp(mark.timestamp)
                            )),
                        )
                    };
                    ages.tombstones.entry(mark.timestamp / HOUR).or_insert_with(first).0 += 1;
                }
            }
            segment.tombstones += u64::from(mark.is_tombstone);
        }
    }

    /// Judges a partition whose records have all been added. `upkeep` is `None` if it is not whole.
    pub fn close(
        &mut self,
        partition: Option<i32>,
        ages: Ages,
        upkeep: Option<&Upkeep>,
        now: i64,
    ) -> PartitionAudit {
        let Ages { segments, newest, tombstones } = ages;
        let sum = |of: fn(&SegmentAge) -> u64| segments.iter().map(of).sum();
        let (records, size, count) =
            (sum(|it| it.records), sum(|it| it.size), sum(|it| it.tombstones));
        let mut audit = PartitionAudit {
            partition,
            records,
            size,
            tombstones: count,
            dirty_share: None,
            segments,
        };
        let Some(upkeep) = upkeep else { return audit };
        let (segments, closed) =
            (&audit.segments, &audit.segments[..audit.segments.len().saturating_sub(1)]);
        let setting =
            |name: &str| upkeep.settings.get(name).and_then(|it| it.trim().parse::<f64>().ok());
        let span = |name: &str| setting(name).map(|it| it as i64).filter(|it| *it >= 0);
        let is_older = |time: i64, age: i64| time > 0 && time < newest.saturating_sub(age);
        let policy = upkeep.settings.get("cleanup.policy");
        let deletes = policy.map_or(upkeep.is_compacted != Some(true), |it| it.contains("delete"));
        let blocking = segments.iter().position(|it| it.largest_timestamp > now + HOUR);
        for held in segments[blocking.unwrap_or(segments.len())..].iter().filter(|_| deletes) {
            self.held = (self.held.0 + 1, self.held.1 + held.size);
        }
        if let Some(retention) =
            span("retention.ms").filter(|_| deletes && upkeep.has_segments && blocking.is_none())
        {
            let is_expired =
                |it: &&SegmentAge| is_older(it.largest_timestamp, retention.saturating_add(HOUR));
            let expired = closed.iter().take_while(is_expired);
            for segment in expired.clone() {
                let text =
                    || format!("its newest record is of {}", Timestamp(segment.largest_timestamp));
                self.expired.add(1, || segment.example(text()));
            }
            let long = retention.saturating_add(retention.max(HOUR));
            if let Some(first) =
                segments.get(expired.count()).filter(|it| is_older(it.oldest, long))
            {
                let text = format!(
                    "it reaches from {} to {}",
                    Timestamp(first.oldest),
                    Timestamp(first.largest_timestamp)
                );
                self.unrolled.add(1, || first.example(text));
            }
        }
        if upkeep.is_compacted != Some(true) {
            return audit;
        }
        let judged_by = ["delete.retention.ms", "min.cleanable.dirty.ratio"];
        self.assumes_defaults |= judged_by.iter().any(|name| setting(name).is_none());
        let kept = span("delete.retention.ms").unwrap_or(DAY).saturating_add(DAY);
        for (_, (count, example)) in
            tombstones.into_iter().filter(|it| is_older((it.0 + 1) * HOUR, kept))
        {
            self.tombstones.add(count, || example);
        }
        let Some(clean_end) = upkeep.clean_end.filter(|_| !closed.is_empty()) else { return audit };
        let size = |segments: &[SegmentAge]| segments.iter().map(|it| it.size).sum::<u64>() as f64;
        let dirty = &closed[closed.partition_point(|it| it.last_offset < clean_end)..];
        let lag = span("min.compaction.lag.ms").unwrap_or(0).saturating_add(DAY);
        let due =
            &dirty[..dirty.iter().take_while(|it| is_older(it.largest_timestamp, lag)).count()];
        if size(due) > size(closed) * setting("min.cleanable.dirty.ratio").unwrap_or(0.5) {
            for segment in due {
                self.dirty.add(1, || {
                    segment.example(format!(
                        "{}, up to {}",
                        Size(segment.size),
                        Timestamp(segment.largest_timestamp)
                    ))
                });
            }
        }
        audit.dirty_share = Some(size(dirty) / size(closed));
        audit
    }

    pub fn findings(self, topic: &str) -> impl Iterator<Item = Finding> {
        let held = match self.held {
            (0, _) => String::new(),
            (segments, size) => {
                format!(" That holds {} of {} now.", Count(segments, "segment"), Size(size))
            }
        };
        let times = self.wrong_times.into_iter().zip(WRONG_TIMES).map(move |(cases, (code, kind, how, cause))| {
            cases.of_kind(kind).finding("record", cause, |count| {
                let (effect, fix) = match code {
                    Code::FutureTimestamp => (
                        format!("retention.ms deletes a segment only when its largest timestamp is that old, and no later segment before it.{held}"),
                        "Correct the producer, and set message.timestamp.after.max.ms=3600000 or message.timestamp.type=LogAppendTime on the topic. What is written goes only by retention.bytes or kafka-delete-records.sh, with all records before it.",
                    ),
                    _ => (
                        "retention.ms deletes a segment of such records at once.".into(),
                        "Have the producer send milliseconds, or set message.timestamp.type=LogAppendTime on the topic.",
                    ),
                };
                Finding::warning(code, format!("{count} of {topic} came with a timestamp {how}. {effect}"), fix)
            })
        });
        let warn = |code, what: String, fix: &'static str| {
            move |count| Finding::warning(code, format!("{count} of {topic} {what}."), fix)
        };
        let day = Elapsed(DAY);
        let assumed = match self.assumes_defaults {
            true => ". Where the input lacks a setting, Kafka's default is assumed",
            false => "",
        };
        let others = [
            self.expired.of_kind("not-deleted").finding(
                "segment",
                "The broker's retention does not run or fails, the high watermark is stuck before them, or retention.ms was lowered a moment ago.",
                warn(Code::RetentionOverdue, "outlived retention.ms, going by the partition's newest record".into(), "Look for errors of kafka-log-retention in the broker's log, and check log.retention.check.interval.ms and the partition's in-sync replicas."),
            ),
            self.unrolled.of_kind("long-segment").finding(
                "segment",
                "A segment is deleted whole, once its newest record has expired, and this one was written to for longer than retention.ms.",
                warn(Code::RetentionOverdue, "kept records for over twice retention.ms".into(), "Set segment.ms on the topic well below retention.ms."),
            ),
            self.dirty.finding(
                "segment",
                "The log cleaner has died, is too slow or has marked the partition uncleanable, or an open transaction holds it back.",
                warn(Code::CompactionBehind, format!("stayed uncompacted for over {day}, though the dirty share is past min.cleanable.dirty.ratio{assumed}"), "Look in log-cleaner.log and at the metric uncleanable-partitions-count, and run `recordscope transactions`. If the cleaner is only slow, raise log.cleaner.threads."),
            ),
            self.tombstones.finding(
                "tombstone",
                "A tombstone goes only at the cleaner's second pass. It never passes the active segment, and passes the others only while enough of the log is dirty.",
                warn(Code::OldTombstones, format!("outlived delete.retention.ms by over {day}{assumed}"), "Set max.compaction.lag.ms on the topic, which also rolls its active segment."),
            ),
        ];
        times.chain(others).flatten()
    }
}
