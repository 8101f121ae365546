//! The part of an audit that runs on every core: each record becomes a few hashes.

use std::ops::Range;
use std::sync::Arc;

use super::cost::Shares;
use crate::ops::columns::write_cell;
use crate::ops::hash::{hash, mix};
use crate::query::{Fields, Picker, Rank};
use crate::record::{Batch, BatchHeader, Record, Records, Transaction};
use crate::scan::{Job, Scope};
use crate::source::Origin;
use crate::text::preview;

/// The batches that start in the first bytes of each stretch of a segment are its sample.
const SAMPLED: (u64, u64) = (64 << 10, 1 << 20);
/// The characters of a key or an identity in an example.
const LABEL_LENGTH: usize = 48;

pub(super) struct Mark {
    pub offset: i64,
    pub timestamp: i64,
    pub key_hash: u64,
    /// The hash of its key, value and headers.
    pub content: u64,
    key: Option<Range<u32>>,
    pub is_tombstone: bool,
}

pub(super) struct MarkedBatch {
    pub header: BatchHeader,
    pub size: u64,
    /// Whether consumers get it for good: it is no marker, and not aborted or still open.
    pub is_final: bool,
    pub records: Range<usize>,
}

#[derive(Default)]
pub(super) struct Marks {
    pub batches: Vec<MarkedBatch>,
    pub records: Vec<Mark>,
    /// For each record, if they are asked for.
    identities: Vec<Option<(u64, Range<u32>)>>,
    pub ranks: Vec<Option<Rank>>,
    /// The keys, and the identities as text.
    bytes: Vec<u8>,
    pub shares: Shares,
    pub sample: Vec<Vec<u8>>,
}

impl Marks {
    #[inline]
    pub fn key(&self, mark: &Mark) -> Option<&[u8]> {
        mark.key.as_ref().map(|span| self.at(span))
    }

    /// Such as `key 17`.
    pub fn label(&self, mark: &Mark) -> String {
        self.key(mark).map_or("no key".into(), |key| format!("key {}", label(key)))
    }

    /// Its hash and its text.
    pub fn identity(&self, index: usize) -> Option<(u64, &[u8])> {
        self.identities.get(index)?.as_ref().map(|(hash, span)| (*hash, self.at(span)))
    }

    #[inline]
    fn at(&self, span: &Range<u32>) -> &[u8] {
        &self.bytes[span.start as usize..span.end as usize]
    }

    #[inline]
    fn keep(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Range<u32> {
        let start = self.bytes.len() as u32;
        write(&mut self.bytes);
        start..self.bytes.len() as u32
    }

    #[inline]
    fn add(&mut self, record: Record<'_>) {
        let key_hash = hash(record.key);
        let headers = record.headers.map(|it| mix(hash(Some(it.name)), hash(it.value)));
        let content = headers.fold(mix(key_hash, hash(record.value)), mix);
        let key = record.key.map(|key| self.keep(|bytes| bytes.extend_from_slice(key)));
        let (offset, timestamp, is_tombstone) =
            (record.offset, record.timestamp, record.value.is_none());
        self.records.push(Mark { offset, timestamp, key_hash, content, key, is_tombstone });
    }
}

pub(super) fn label(bytes: &[u8]) -> String {
    if bytes.is_empty() { "(empty)".into() } else { preview(bytes, LABEL_LENGTH).to_string() }
}

pub(super) struct Marking {
    pub identity: Arc<Fields>,
    pub order: Arc<Fields>,
}

impl Job for Marking {
    /// With the records whose order, and whose identity, did not decode.
    type Output = ((Marks, u64), u64);
    type Scratch = ([Option<Picker>; 2], Vec<u8>);

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        ([of_identity, of_order], identity): &mut Self::Scratch,
        ((marks, lack_order), lack_identity): &mut Self::Output,
    ) {
        let (header, first) = (batch.header, marks.records.len());
        records.iter().for_each(|record| marks.add(record));
        marks.shares.add(batch, records);
        let is_final =
            !header.control && batch.transaction.is_none_or(|it| it == Transaction::Committed);
        let size = batch.bytes.len() as u64;
        marks.batches.push(MarkedBatch {
            header,
            size,
            is_final,
            records: first..marks.records.len(),
        });
        if !header.control && batch.position % SAMPLED.1 < SAMPLED.0 {
            marks.sample.push(batch.bytes.to_vec());
        }
        if is_final && !self.identity.paths.is_empty() {
            let picker = of_identity.get_or_insert_with(|| Picker::new(&self.identity));
            let (mut row, failed) = picker.load((origin, batch), records, |_| true);
            *lack_identity += failed;
            marks.identities.resize(first, None);
            for number in 0..records.len() {
                row.number = number;
                let values = (0..self.identity.paths.len()).map(|path| row.get(path));
                identity.clear();
                values.clone().for_each(|it| it.write_identity(identity));
                let text = values.clone().all(|it| !it.is_null()).then(|| {
                    marks.keep(|text| {
                        for value in values {
                            write_cell(value, text);
                            text.push(b' ');
                        }
                        text.pop();
                    })
                });
                marks.identities.push(text.map(|text| (hash(Some(identity)), text)));
            }
        }
        if is_final && !self.order.paths.is_empty() {
            let picker = of_order.get_or_insert_with(|| Picker::new(&self.order));
            let (mut row, failed) = picker.load((origin, batch), records, |_| true);
            *lack_order += failed;
            marks.ranks.resize(first, None);
            for number in 0..records.len() {
                row.number = number;
                marks.ranks.push(Rank::of(row.get(0)));
            }
        }
    }
}
