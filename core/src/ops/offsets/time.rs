//! ListOffsets from version 1 on, which goes by the records' timestamps.

use std::sync::Arc;

use serde::Serialize;

use super::search::{Hit, Search};
use super::{EARLIEST, EARLIEST_LOCAL, LATEST, MAX_TIMESTAMP, seconds_warning};
use crate::error::Error;
use crate::finding::{Code, Finding, FindingList};
use crate::log::Log;
use crate::partition::{Bounds, EpochCheckpoint, Ledger, Partition, Place, Walk};
use crate::record::Decoder;
use crate::scan::Isolation;
use crate::scan::Step;
use crate::source::ReadError;
use crate::task::Task;
use crate::text::Timestamp;

/// What a broker answers. A number that has no value is -1, as it is there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OffsetAnswer {
    /// The offset.
    pub offset: i64,
    /// The timestamp of the record there, if a record was looked for.
    pub timestamp: i64,
    /// The leader epoch at that offset.
    pub leader_epoch: i32,
    /// The topic, if the folder's name tells it.
    pub topic: Option<String>,
    /// The partition, likewise.
    pub partition: Option<i32>,
    /// What the answer means, as a sentence.
    pub summary: String,
    /// What is wrong or uncertain.
    pub findings: Vec<Finding>,
}

/// A lookup in one partition.
pub struct OffsetLookup {
    partition: Arc<Partition>,
    bounds: Bounds,
    time: i64,
    search: Option<Search>,
    /// Only for `read_committed`: the transactions from the last snapshot on.
    transactions: Option<(Ledger, Walk, Decoder)>,
    findings: FindingList,
}

impl OffsetLookup {
    /// `time` is in milliseconds, or [`EARLIEST`], [`LATEST`] or [`MAX_TIMESTAMP`].
    pub fn new(log: &Log, time: i64, isolation: Isolation) -> Result<Self, ReadError> {
        let ((partition, bounds), options) = (log.bounded_partition()?, log.options);
        let search = match time {
            0.. => Some(Search::at_or_after(&partition, time, bounds.log_start, options)),
            MAX_TIMESTAMP => Some(Search::highest(&partition, options)),
            _ => None,
        };
        let is_limited =
            isolation == Isolation::ReadCommitted && (search.is_some() || time == LATEST);
        let transactions = is_limited.then(|| {
            let ledger = Ledger::resume(&partition, bounds.high_watermark);
            let walk = partition.walk(ledger.seen..Place::END, options);
            (ledger, walk, Decoder::default())
        });
        let mut findings = FindingList::default();
        findings.extend(seconds_warning(time).into_iter().chain(bounds.findings.clone()));
        Ok(Self { partition, bounds, time, search, transactions, findings })
    }

    fn judge_hit(&mut self, limit: i64, limit_name: &str) -> (Option<Hit>, String) {
        let Some(search) = &self.search else {
            let summary =
                "A time below -4 asks about tiered storage, which these files do not show.";
            return (None, summary.into());
        };
        let wanted = match self.time {
            MAX_TIMESTAMP => "the record with the highest timestamp".into(),
            time => format!("the first record at or after {}", Timestamp(time)),
        };
        let Some(hit) = search.hit else {
            let summary = match self.time {
                MAX_TIMESTAMP => "No record has the log's highest timestamp, if it has any.".into(),
                time => format!(
                    "No record is at or after {}. A consumer that wants what comes next starts at {limit}.",
                    Timestamp(time)
                ),
            };
            return (None, summary);
        };
        let offset = hit.offset;
        if let Some(obstacle) = search.obstacle {
            let message = format!("A broker searches only one segment, and {obstacle}.");
            let fix = format!("Seek to offset {offset} directly.");
            let finding = Finding::warning(Code::LookupMisses, message, fix);
            self.findings.push(finding.offsets(Some(offset), Some(offset)));
            return (
                None,
                format!("A broker finds nothing, though {wanted} is at offset {offset}."),
            );
        }
        if offset >= limit {
            self.findings.extend(self.bounds.staleness());
            let summary = format!(
                "Offset {offset} has {wanted}, but consumers stop at {limit}. That is {limit_name}."
            );
            return (None, summary);
        }
        let remark = match () {
            () if offset < self.bounds.log_start => {
                " It is deleted, and a broker names it all the same."
            }
            () if hit.is_control => " It is a control record, which consumers pass over.",
            () => "",
        };
        (Some(hit), format!("This is {wanted}, from {}.{remark}", Timestamp(hit.timestamp)))
    }

    fn advance(&mut self) -> Result<Option<u64>, ReadError> {
        let mut piece = self.search.as_mut().map(Search::advance).transpose()?.flatten();
        if piece.is_none()
            && let Some((ledger, walk, decoder)) = &mut self.transactions
            && let Some((segment, next)) = walk.next().transpose()?
        {
            ledger.enter(segment, &next, decoder);
            ledger.forget_ended();
            piece = Some(next);
        }
        let Some(piece) = piece else { return Ok(None) };
        piece.finding.into_iter().for_each(|finding| self.findings.push_new(finding));
        Ok(Some(piece.progress))
    }
}

impl Task for OffsetLookup {
    type Output = ();
    type Report = OffsetAnswer;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        Ok(self.advance()?.map(|progress| Step::at(progress, ())))
    }

    fn report(mut self: Box<Self>) -> OffsetAnswer {
        let Bounds { log_start, high_watermark, .. } = self.bounds;
        self.transactions.iter_mut().for_each(|(ledger, ..)| ledger.close());
        let open = self.transactions.as_ref().and_then(|(ledger, ..)| ledger.oldest_open());
        let (limit, limit_name) = match open {
            Some((first, producer)) => (
                first.clamp(log_start, high_watermark),
                format!(
                    "the last stable offset, which an open transaction of producer {producer} holds back"
                ),
            ),
            None => (high_watermark, self.bounds.describe_high_watermark().into()),
        };
        let epochs = || EpochCheckpoint::read(&self.partition).load(&[], &self.bounds);
        let untimed = |offset, epoch: Option<i32>| Hit {
            offset,
            timestamp: -1,
            leader_epoch: epoch.unwrap_or(-1),
            is_control: false,
        };
        let (hit, summary) = match self.time {
            EARLIEST | EARLIEST_LOCAL => {
                let start = if self.time == EARLIEST { self.bounds.earliest } else { log_start };
                let hit = untimed(start, epochs().epoch_at(start));
                self.findings.extend(self.partition.doubt_log_start(&self.bounds));
                let summary = match self.partition.is_lone {
                    true => {
                        "This is where the file starts. Its partition's log may start elsewhere."
                    }
                    false => "This is the log start offset.",
                };
                (Some(hit), summary.into())
            }
            LATEST => {
                let hit = untimed(limit, epochs().latest().max(self.bounds.last_epoch));
                self.findings.extend(self.bounds.staleness());
                (Some(hit), format!("This is {limit_name}."))
            }
            _ => self.judge_hit(limit, &limit_name),
        };
        let hit = hit.unwrap_or(untimed(-1, None));
        if (0..=log_start).contains(&hit.offset) {
            self.findings.extend(self.bounds.remoteness());
        }
        OffsetAnswer {
            offset: hit.offset,
            timestamp: hit.timestamp,
            leader_epoch: hit.leader_epoch,
            topic: self.partition.topic.clone(),
            partition: self.partition.partition,
            summary,
            findings: self.findings.to_vec(),
        }
    }
}
