//! What a scan keeps of each batch, so that its records outlive it.

use bytes::Bytes;
use recordscope_core::record::{Batch, BatchHeader, OwnedRecords, Records, Transaction};
use recordscope_core::scan::{Job, Scope};
use recordscope_core::source::Origin;

/// The selected records of a batch or of several small ones, and what it takes to show their bytes.
pub struct Kept {
    pub header: BatchHeader,
    pub records: OwnedRecords,
    pub position: u64,
    pub transaction: Option<Transaction>,
    /// The stored batch. If this is less than `size`, the rest is the body of `records`.
    pub start: Bytes,
    pub size: usize,
}

impl Kept {
    /// The header and the position of the batch that has `offset`.
    pub fn batch_with(&self, offset: i64) -> (BatchHeader, u64) {
        match BatchHeader::find(&self.start, offset) {
            Some((header, span)) if span.start > 0 => (header, self.position + span.start as u64),
            _ => (self.header, self.position),
        }
    }

    /// The bytes as they are stored, from the batch at `position` on.
    pub fn bytes_from(&self, position: u64) -> Bytes {
        match self.start.len() < self.size {
            true => [&self.start[..], self.records.view().body()].concat().into(),
            false => self.start.slice((position - self.position) as usize..),
        }
    }
}

/// Collects `Kept`s. The records of an uncompressed batch are copied only once.
#[derive(Clone, Copy)]
pub struct KeepRecords;

impl Job for KeepRecords {
    type Output = Vec<Kept>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn takes_merged_batches(&self) -> bool {
        true
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn visit(
        &self,
        _: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        out: &mut Vec<Kept>,
    ) {
        let (Batch { header, position, bytes, transaction, .. }, body) = (*batch, records.body());
        let is_inside = bytes.as_ptr_range().end == body.as_ptr_range().end;
        let start = &bytes[..bytes.len().saturating_sub(if is_inside { body.len() } else { 0 })];
        let (records, start) = (records.into_owned(), Bytes::copy_from_slice(start));
        out.push(Kept { header, records, position, transaction, start, size: bytes.len() });
    }
}
