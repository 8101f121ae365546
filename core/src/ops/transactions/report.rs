//! The answer of `transactions`.

use serde::Serialize;

use crate::finding::Finding;

/// How a transaction ended, as far as one partition shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(
    feature = "schemars",
    derive(schemars::JsonSchema),
    schemars(rename = "TransactionState")
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum State {
    /// Its marker is a commit.
    Committed,
    /// Its marker is an abort.
    Aborted,
    /// It has no marker.
    Open,
}

impl State {
    /// The name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Committed => "committed",
            Self::Aborted => "aborted",
            Self::Open => "open",
        }
    }
}

/// What one transaction wrote to one partition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Transaction {
    /// Its producer.
    pub producer_id: i64,
    /// The base offset of its first batch that compaction has left.
    pub first_offset: i64,
    /// The offset of its marker; while it is open, of its last record.
    pub last_offset: i64,
    /// How it ended.
    pub state: State,
    /// The producer's epoch in its first batch.
    pub producer_epoch: i16,
    /// Its records that are in the segments.
    pub records: u64,
    /// The timestamp at `last_offset`.
    #[cfg_attr(feature = "schemars", schemars(extend("x-unit" = "epoch-ms")))]
    pub last_timestamp: i64,
    /// What ends it by force, if it is open and its marker cannot have been lost.
    pub abort_command: Option<String>,
}

/// A producer's state, as DescribeProducers gives it. A number that has no value is -1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Producer {
    /// Its id.
    pub producer_id: i64,
    /// Its latest epoch.
    pub producer_epoch: i16,
    /// The sequence number of its last record in that epoch.
    pub last_sequence: i32,
    /// The timestamp of its last batch or marker.
    #[cfg_attr(feature = "schemars", schemars(extend("x-unit" = "epoch-ms")))]
    pub last_timestamp: i64,
    /// The epoch of the coordinator that wrote its last marker.
    pub coordinator_epoch: i32,
    /// Where its open transaction starts.
    pub current_txn_start_offset: i64,
    /// Its batches that skip sequence numbers.
    pub sequence_gaps: u64,
    /// Its batches that repeat sequence numbers.
    pub duplicates: u64,
}

/// The transactions and producers of a partition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TransactionReport {
    /// Where `read_committed` consumers stop.
    pub last_stable_offset: i64,
    /// The producer that keeps that below the high watermark.
    pub held_back_by: Option<i64>,
    /// The first offset that is not deleted.
    pub log_start_offset: i64,
    /// From its checkpoint, which may be stale; without one, the log end.
    pub high_watermark: i64,
    /// One past the last offset.
    pub log_end_offset: i64,
    /// The topic, if the folder's name tells it.
    pub topic: Option<String>,
    /// The partition, likewise.
    pub partition: Option<i32>,
    /// What it comes to, in a sentence or two.
    pub summary: String,
    /// By first offset. A marker without batches is no transaction.
    pub transactions: Vec<Transaction>,
    /// By id, with those that a broker would have expired by now.
    pub producers: Vec<Producer>,
    /// What is wrong or uncertain.
    pub findings: Vec<Finding>,
}
