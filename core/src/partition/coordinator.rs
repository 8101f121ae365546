//! What `__transaction_state` says about the transactions that wrote to one partition.
//!
//! It names a transaction's producer, partitions and times, but none of its offsets. So one is
//! found by its place among the producer's others, or else only if all that it could be ended alike.

use std::collections::HashMap;

use super::Partition;
use super::ending::LastBatch;
use crate::internal::{InternalRecord, Topic};
use crate::record::Transaction;

const EMPTY: i64 = 0;
const ONGOING: i64 = 1;
const PREPARE_COMMIT: i64 = 2;
const PREPARE_ABORT: i64 = 3;
const COMPLETE_COMMIT: i64 = 4;
const COMPLETE_ABORT: i64 = 5;

/// How far a producer's clock may be from the coordinator's, in milliseconds.
const CLOCK_SKEW: i64 = 1000;

/// The producer's last marker before a transaction, with nothing lost between them.
#[derive(Clone, Copy, Debug)]
pub(super) enum PreviousMarker {
    At {
        timestamp: i64,
        is_commit: bool,
    },
    /// It has none since offset 0.
    Never,
}

#[derive(Clone, Copy, Debug)]
struct Recorded {
    /// The lowest and highest that its batches can have. An abort that fences the producer raises
    /// the epoch, and from Kafka 4 on every end does.
    producer_epochs: (i64, i64),
    started: i64,
    /// When it was decided, or else last changed.
    updated: i64,
    is_commit: Option<bool>,
    /// `None` if compaction has left only its last record, which lists no partitions.
    has_partition: Option<bool>,
}

impl Recorded {
    fn outcome(&self) -> Transaction {
        self.is_commit.map_or(Transaction::Open, Transaction::ended_by)
    }
}

/// Each producer's transactions that may have written to the partition, in order.
pub(super) struct CoordinatorLog {
    transactions: HashMap<i64, Vec<Recorded>>,
    /// From this epoch on, compaction has left all of a producer's records.
    whole_from: HashMap<i64, i64>,
}

impl CoordinatorLog {
    pub fn read(partition: &Partition) -> Self {
        let (mut all, mut whole_from) = (HashMap::<_, Vec<Recorded>>::new(), HashMap::new());
        let take = |InternalRecord { data, .. }| {
            let status = data.get("transactionStatus").int();
            let (producer, epoch) = (data.get("producerId").int(), data.get("producerEpoch").int());
            whole_from.entry(producer).or_insert(epoch + i64::from(status != EMPTY));
            let is_commit = match status {
                ONGOING => None,
                PREPARE_COMMIT | COMPLETE_COMMIT => Some(true),
                PREPARE_ABORT | COMPLETE_ABORT => Some(false),
                _ => return,
            };
            let has_partition = data.get("transactionPartitions").items().iter().any(|it| {
                let mut numbers = it.get("partitionIds").items().iter().map(|it| it.int() as i32);
                it.get("topic").text() == partition.topic.as_deref()
                    && numbers.any(|number| Some(number) == partition.partition)
            });
            let new = Recorded {
                producer_epochs: (epoch - i64::from(status != ONGOING), epoch),
                started: data.get("transactionStartTimestampMs").int(),
                updated: data.get("transactionLastUpdateTimestampMs").int(),
                is_commit,
                has_partition: (status < COMPLETE_COMMIT).then_some(has_partition),
            };
            let own = all.entry(producer).or_default();
            let is_same = |it: &&mut Recorded| {
                it.started == new.started && (it.is_commit.is_none() || status >= COMPLETE_COMMIT)
            };
            match own.last_mut().filter(is_same) {
                Some(last) if last.is_commit.is_some() => {}
                Some(last) => {
                    let has_partition = new.has_partition.or(last.has_partition);
                    *last =
                        Recorded { producer_epochs: last.producer_epochs, has_partition, ..new };
                }
                None => {
                    own.pop_if(|last| last.has_partition == Some(false));
                    own.push(new);
                }
            }
        };
        partition.neighbours.replay(Topic::TransactionState, |_| true, take);
        all.values_mut().for_each(|own| own.retain(|it| it.has_partition != Some(false)));
        Self { transactions: all, whole_from }
    }

    /// How the transaction of `last` stands; `None` if that cannot be told.
    pub fn outcome(
        &self,
        last: &LastBatch,
        previous: Option<PreviousMarker>,
    ) -> Option<Transaction> {
        let all = self.transactions.get(&last.producer_id)?;
        let epoch = i64::from(last.producer_epoch);
        let has_epoch =
            |it: &&Recorded| (it.producer_epochs.0..=it.producer_epochs.1).contains(&epoch);
        if let Some(PreviousMarker::At { timestamp, is_commit }) = previous {
            let (earlier, later) = all.split_at(all.partition_point(|it| it.started < timestamp));
            let is_its = |it: &Recorded| {
                it.updated <= timestamp
                    && (it.is_commit, it.has_partition) == (Some(is_commit), Some(true))
            };
            if earlier.last().is_some_and(is_its) {
                return later.first().filter(has_epoch).map(Recorded::outcome);
            }
        }
        let is_then = |it: &&Recorded| {
            let end = if it.is_commit.is_some() { it.updated } else { i64::MAX };
            (it.started.saturating_sub(CLOCK_SKEW)..=end.saturating_add(CLOCK_SKEW))
                .contains(&last.timestamp)
        };
        let mut possible: Vec<_> = all.iter().filter(has_epoch).collect();
        let is_whole = self.whole_from.get(&last.producer_id) <= Some(&epoch);
        let first = all.first().filter(has_epoch).filter(|it| it.has_partition == Some(true));
        if let (Some(first), Some(PreviousMarker::Never), true) = (first, previous, is_whole) {
            return Some(first.outcome());
        }
        // A record's time may be its event's, so it decides only where the rest does not.
        if !is_whole || possible.iter().any(|it| it.is_commit != possible[0].is_commit) {
            possible.retain(is_then);
        }
        // Where compaction has removed the earlier ones, it may have been one of those.
        let first = possible.first().filter(|it| is_whole || it.started <= last.timestamp)?;
        possible.iter().all(|it| it.is_commit == first.is_commit).then(|| first.outcome())
    }
}
