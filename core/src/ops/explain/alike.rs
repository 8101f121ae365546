//! Does the decoding of a scan ahead of it, on a thread that shares no memory with it.
//!
//! The bytes are any part of a segment, so where its first batch starts is a guess. That is safe:
//! the scan takes an answer only for a position where it has itself found an intact batch, which
//! is then the very bytes that were read here.

use super::classify::classes_of;
use crate::log::Log;
use crate::payload::{Decoding, Reader, Readers};
use crate::record::{BatchHeader, BatchStart, Decoder};
use crate::scan::Filter;
use crate::wire::Cursor;

/// Finds the batches for [`Alike`](super::Alike).
pub struct Precheck {
    log: Log,
    readers: Readers,
    decoder: Decoder,
}

impl Precheck {
    /// Both must be as the scan has them.
    pub fn new(log: &Log, decoding: &Decoding) -> Self {
        Self { log: log.clone(), readers: Readers::new(decoding, log), decoder: Decoder::default() }
    }

    /// `bytes` are from `position` on of the file at `path`, which may start above the input.
    /// Returns the segment's name, and the positions of the batches whose records are alike.
    pub fn check(&mut self, path: &str, position: u64, bytes: &[u8]) -> (String, Vec<u64>) {
        let (all, mut alike, mut at) = (Filter::default(), Vec::new(), 0);
        let named = self.log.origins(&all).map(|it| (it.file.as_deref().unwrap_or_default(), it));
        let own = named.filter(|(file, _)| path.ends_with(file)).max_by_key(|it| it.0.len());
        let Some((file, origin)) = own else { return Default::default() };
        let (mut reader, limit) = (self.readers.of(origin), self.log.options.batch_size_limit());
        while let Some(rest) = bytes.get(at..).filter(|rest| rest.len() >= BatchStart::PEEK) {
            let peeked = BatchStart::peek_plausible(rest).filter(|peeked| peeked.magic == 2);
            match peeked.and_then(|peeked| rest.get(..peeked.size())) {
                Some(batch) => {
                    let is_alike = are_alike(batch, &mut self.decoder, limit, &mut reader);
                    alike.extend((is_alike == Some(true)).then_some(position + at as u64));
                    at += batch.len();
                }
                None => at += 1,
            }
        }
        (file.into(), alike)
    }
}

fn are_alike(
    batch: &[u8],
    decoder: &mut Decoder,
    limit: usize,
    reader: &mut Reader<'_>,
) -> Option<bool> {
    let (mut unobserved, mut guesses) = ((), [None; 2]);
    let mut cursor = Cursor::new(batch, 0, &mut unobserved);
    let mut header = BatchHeader::read(&mut cursor).ok().filter(|_| !reader.is_internal)?;
    let records = decoder.decode(batch, cursor, &mut header, limit).ok()?.records();
    let mut classes = records.iter().map(|record| classes_of(reader, &record, &mut guesses));
    let first = classes.next()?;
    Some(classes.all(|it| it == first))
}
