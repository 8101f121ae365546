//! Joins small batches. A producer that does not linger writes one for each record, and a job's
//! work for each batch is then most of its work.

use super::work::check_order;
use super::{Filter, Piece};
use crate::codec::Compression;
use crate::record::{Batch, BatchHeader, Decoder, OwnedRecords, Records, Transaction};
use crate::wire::Cursor;

/// A small batch has fewer records than this.
pub(crate) const FEW_RECORDS: u32 = 32;
/// No batch is added once there are so many records, or so many times the bytes of a small batch.
const ENOUGH_RECORDS: usize = 256;
const ENOUGH_BATCHES: usize = 8;

/// A small batch has fewer bytes than this. A table works on each column for each batch, so a wide
/// one gains even where more is copied.
pub(super) fn small_size(row_size: usize) -> usize {
    (16 * row_size).clamp(8 << 10, 32 << 10)
}

/// One thread's copy of the records that were merged last.
#[derive(Default)]
pub(super) struct Merger(OwnedRecords);

impl Merger {
    pub fn records(&self) -> Records<'_> {
        self.0.view()
    }

    /// The batches from `start` on as one, and the last of them. It stops once it has the `wanted`
    /// records, and before anything unusual, which is left to be read by itself.
    pub fn merge<'p>(
        &mut self,
        (piece, start): (&'p Piece, usize),
        (filter, wanted, small_size): (&Filter, usize, usize),
        (decoder, limit): (&mut Decoder, usize),
        mut previous_offset: Option<i64>,
    ) -> Option<(Batch<'p>, &'p [u8])> {
        let outcome_at = |at| piece.mark_at(piece.position + at as u64).map(|it| it.transaction);
        let transaction = outcome_at(start);
        // The open records are told of by producer.
        (transaction != Some(Transaction::Open)).then_some(())?;
        let (mut first, mut last, mut end) = (None::<BatchHeader>, &[][..], start);
        let enough_size = ENOUGH_BATCHES * small_size;
        self.0.clear();
        while self.records().len() < wanted.min(ENOUGH_RECORDS)
            && self.records().body().len() < enough_size
            && let Some(bytes) = piece.batch_at(end).filter(|it| it.len() < small_size)
        {
            let mut unobserved = ();
            let mut cursor = Cursor::new(bytes, 0, &mut unobserved);
            let Ok(mut header) = BatchHeader::read(&mut cursor) else { break };
            // Markers lie between the batches of transactions, and are mostly left out.
            let is_passed = header.control && !filter.control && first.is_some();
            let is_alike = |first: &BatchHeader| {
                (first.magic, first.timestamp_type) == (header.magic, header.timestamp_type)
                    && (previous_offset < Some(header.base_offset) || piece.origin.turns.is_some())
                    && (is_passed || outcome_at(end) == transaction)
            };
            let is_usual = (1..FEW_RECORDS).contains(&header.record_count)
                && (header.magic == 2 || header.compression == Compression::None)
                && (is_passed || !header.control)
                && header.base_offset >= 0
                && filter.may_select(&header)
                && check_order(previous_offset, &header).is_none();
            if !is_usual || !first.as_ref().is_none_or(is_alike) {
                break;
            }
            match decoder.decode(bytes, cursor, &mut header, limit.min(enough_size)) {
                Ok(decoded) if decoded.flaw.is_none() && is_passed => {}
                Ok(decoded) if decoded.flaw.is_none() => self.0.append(decoded.records()),
                _ => break,
            }
            first.get_or_insert(header);
            (previous_offset, last, end) = (Some(header.last_offset), bytes, end + bytes.len());
        }
        let (position, bytes) = (piece.position + start as u64, &piece.batches[start..end]);
        let (header, crc_valid) = (first?, piece.crc_valid);
        Some((Batch { position, bytes, header, crc_valid, transaction, marker: None }, last))
    }
}
