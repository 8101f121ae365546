//! One batch of magic 0, 1 or 2.
//!
//! Below magic 2 Kafka has no batches, only messages. Here, as in its Java client, each top-level
//! message counts as one: a plain message holds one record, a compressed "wrapper" many.

pub(crate) mod control;
mod decoder;
mod fault;
mod header;
mod legacy;
mod records;
mod start;
mod transaction;
mod v2;
mod write;

use crate::source::Origin;
pub use crate::wire::Span;
pub use decoder::Decoder;
pub(crate) use fault::{
    Fault, JAVA_CANNOT_READ, RESTORE, SALVAGE_FIRST, SKIPS_SILENTLY, raise_limit,
};
pub use header::{BatchHeader, TimestampType};
pub use records::{Header, HeaderSpans, Headers, OwnedRecords, Record, RecordSpans, Records};
pub(crate) use start::BatchStart;
pub use transaction::Transaction;

pub use write::{BatchSettings, BuildError, Builder, OpenBatch};

/// A batch and its place in its segment.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Batch<'a> {
    /// The position of its first byte.
    pub position: u64,
    /// All its bytes, as stored.
    pub bytes: &'a [u8],
    /// Its header's fields.
    pub header: BatchHeader,
    /// False only where checksums are being ignored.
    pub crc_valid: bool,
    /// How its transaction ended. `None` if it is in none or is a marker, and for a job that does
    /// not ask; see [`Job::needs_outcomes`](crate::scan::Job::needs_outcomes).
    pub transaction: Option<Transaction>,
    /// The batch of its transaction's marker, for a scan that keeps markers.
    pub(crate) marker: Option<&'a bytes::Bytes>,
}

impl Batch<'_> {
    /// The bytes that it takes in its segment.
    pub fn span(&self) -> std::ops::Range<u64> {
        self.position..self.position + self.bytes.len() as u64
    }

    /// The same; if it is several that were merged, only of the one that has `offset`.
    pub(crate) fn span_with(&self, offset: Option<i64>) -> std::ops::Range<u64> {
        match offset.and_then(|offset| BatchHeader::find(self.bytes, offset)) {
            Some((_, own)) => self.position + own.start as u64..self.position + own.end as u64,
            None => self.span(),
        }
    }

    /// The partition of one of its records, also where partitions take turns in `origin`.
    #[inline]
    pub fn partition_of(&self, origin: &Origin, record: &Record<'_>) -> Option<i32> {
        // Batches that take turns are their own body, alone or merged.
        origin.partition_at(self.position + u64::from(record.at))
    }
}
