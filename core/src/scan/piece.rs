//! The unit of work: some intact batches in a row, and perhaps a finding after them.

use std::sync::Arc;

use bytes::{Buf, Bytes};

use super::Mark;
use crate::finding::Finding;
use crate::record::BatchStart;
use crate::source::Origin;

#[derive(Clone)]
pub(crate) struct Piece {
    pub origin: Arc<Origin>,
    /// Where `batches` start in their segment.
    pub position: u64,
    /// Whole batches, whose checksums have been verified.
    pub batches: Bytes,
    pub crc_valid: bool,
    /// The last offset before these batches, if they should follow it.
    pub previous_offset: Option<i64>,
    /// Records before this offset are deleted, though they may be here.
    pub log_start: Option<i64>,
    /// Of what the filter selects here, leave out this many, then stop after `take`.
    pub skip: u64,
    pub take: u64,
    /// The outcomes of the batches that are in transactions, by position, if they were looked up.
    pub marks: Option<Arc<[Mark]>>,
    /// Selected records of aborted transactions that were counted, and are no longer in `batches`.
    pub aborted: u64,
    /// The records that a filter's tests could not decode, if those are counted already.
    pub undecoded: Option<u64>,
    /// In a log that is followed: all that it had at the last look has come.
    pub has_caught_up: bool,
    /// In a capture: this producer has just ended its transaction, and whether with a commit.
    pub ended_transaction: Option<(i64, bool)>,
    pub finding: Option<Finding>,
    /// The first bytes of the finding's span, if they are not a batch.
    pub evidence: Bytes,
    /// The bytes of the whole input that have been scanned.
    pub progress: u64,
}

impl Piece {
    pub fn empty(origin: Arc<Origin>, progress: u64) -> Self {
        let (batches, evidence) = (Bytes::new(), Bytes::new());
        Self {
            origin,
            position: 0,
            batches,
            crc_valid: true,
            previous_offset: None,
            log_start: None,
            skip: 0,
            take: u64::MAX,
            marks: None,
            aborted: 0,
            undecoded: None,
            has_caught_up: false,
            ended_transaction: None,
            finding: None,
            evidence,
            progress,
        }
    }

    /// The batch that starts `at` bytes into the piece.
    #[inline]
    pub fn batch_at(&self, at: usize) -> Option<&[u8]> {
        let rest = self.batches.get(at..)?;
        rest.get(..BatchStart::peek(rest)?.size())
    }

    pub fn batch_start_at(&self, at: usize) -> Option<BatchStart> {
        BatchStart::peek(self.batches.get(at..)?)
    }

    /// The start of each batch, and its position in the piece.
    pub fn batch_starts(&self) -> impl Iterator<Item = (usize, BatchStart)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let (at, peeked) = (next, self.batch_start_at(next)?);
            next += peeked.size();
            Some((at, peeked))
        })
    }

    pub fn has_transactions(&self) -> bool {
        self.batch_starts().any(|(at, peeked)| peeked.is_transactional(&self.batches[at..]))
    }

    /// The outcome of the batch at `position`.
    #[inline]
    pub fn mark_at(&self, position: u64) -> Option<&Mark> {
        let marks = self.marks.as_deref()?;
        marks.get(marks.binary_search_by_key(&position, |mark| mark.position).ok()?)
    }

    pub fn advance(&mut self, bytes: usize) {
        self.batches.advance(bytes);
        self.position += bytes as u64;
    }
}
