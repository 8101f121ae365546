//! The outcome of a transaction whose marker is missing, and the finding for it.

use bytes::Bytes;

use super::lost_marker::Gap;
use crate::finding::{Code, Finding};
use crate::record::{BatchHeader, BatchSettings, Builder, Transaction};

/// What is remembered of the last batch of an open transaction.
#[derive(Clone, Copy, Debug)]
pub(super) struct LastBatch {
    pub producer_id: i64,
    pub producer_epoch: i16,
    pub last_offset: i64,
    pub leader_epoch: i32,
    pub timestamp: i64,
}

impl From<&BatchHeader> for LastBatch {
    fn from(header: &BatchHeader) -> Self {
        let BatchHeader { producer_id, producer_epoch, last_offset, .. } = *header;
        let (leader_epoch, timestamp) = (header.partition_leader_epoch, header.max_timestamp);
        Self { producer_id, producer_epoch, last_offset, leader_epoch, timestamp }
    }
}

/// Which file tells the outcome of a transaction whose marker is lost.
#[derive(Clone, Copy)]
pub(super) enum OutcomeSource {
    Index,
    Coordinator,
}

/// How a run of one producer's batches ended.
#[derive(Clone, Debug)]
pub(super) struct Ending {
    pub transaction: Transaction,
    /// The batch of its marker, if markers are being kept and there is one.
    pub marker: Option<Bytes>,
    /// To be reported with the first of those batches that is read.
    pub finding: Option<Box<Finding>>,
}

impl Ending {
    pub fn of(transaction: Transaction) -> Self {
        Self { transaction, marker: None, finding: None }
    }

    /// The ending of a transaction whose marker may be in `gap`. `last` is its last batch before
    /// that.
    pub fn lost(
        is_commit: bool,
        evidence: OutcomeSource,
        first_offset: i64,
        last: &LastBatch,
        gap: &Gap,
    ) -> Self {
        let (marker, outcome) =
            if is_commit { ("commit", "committed") } else { ("abort", "aborted") };
        let proof = match (evidence, is_commit) {
            (OutcomeSource::Index, true) => {
                "The transaction ended there and .txnindex lists no abort"
            }
            (OutcomeSource::Index, false) => ".txnindex lists the abort",
            (OutcomeSource::Coordinator, true) => "__transaction_state has the commit",
            (OutcomeSource::Coordinator, false) => "__transaction_state has the abort",
        };
        let message = format!(
            "The {marker} marker of a transaction of producer {} is lost with {}. {proof}, so its records read as {outcome}.",
            last.producer_id,
            describe(gap)
        );
        let fix = "Do not end it by hand. `recordscope salvage PARTITION -o OUT` writes the marker anew, if the folder is in its log directory.";
        let finding = Finding::warning(Code::MarkerLost, message, fix)
            .offsets(Some(first_offset), Some(last.last_offset));
        Self { finding: Some(finding.into()), ..Self::of(Transaction::ended_by(is_commit)) }
    }

    pub fn in_doubt(first_offset: i64, last: &LastBatch, gap: &Gap) -> Self {
        let message = format!(
            "A transaction of producer {} may have ended in {}, and nothing here tells how. Its records before that read as open: skip_aborted keeps them, and read_committed does not.",
            last.producer_id,
            describe(gap)
        );
        let fix = "Read an intact replica, or the partition's folder with its .txnindex and .snapshot files, and with __transaction_state beside it.";
        let finding = Finding::warning(Code::TransactionInDoubt, message, fix)
            .offsets(Some(first_offset), Some(last.last_offset));
        Self { finding: Some(finding.into()), ..Self::of(Transaction::Open) }
    }
}

fn describe(gap: &Gap) -> String {
    match (gap.offsets.start, gap.offsets.end) {
        (start, end) if start >= end => "a part that the input lacks".into(),
        (start, i64::MAX) => format!("the missing offsets from {start} on"),
        (start, end) if start + 1 == end => format!("the missing offset {start}"),
        (start, end) => format!("the missing offsets {start} to {}", end - 1),
    }
}

/// A marker at `offset` in place of a lost one, for the transaction whose last batch is `last`.
pub(super) fn rebuild_marker(last: &LastBatch, offset: i64, is_commit: bool) -> Option<Bytes> {
    let settings = BatchSettings {
        control: true,
        transactional: true,
        producer_id: last.producer_id,
        producer_epoch: last.producer_epoch,
        partition_leader_epoch: last.leader_epoch,
        ..BatchSettings::new(2)
    };
    let (mut builder, mut bytes) = (Builder::default(), Vec::new());
    let mut batch = builder.begin(settings, &mut bytes).ok()?;
    batch.append_marker(offset, last.timestamp, is_commit, 0).ok()?;
    batch.finish().ok()?;
    Some(bytes.into())
}
