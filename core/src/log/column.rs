//! A column of keys or values, as a log of records that are numbered from 0.

use std::io;
use std::sync::Arc;

use bytes::Bytes;

use super::{Carrier, Log};
use crate::payload::Part;
use crate::record::{BatchSettings, BuildError, Builder};
use crate::scan::{Found, Numbering, RecordSet};
use crate::source::{Origin, ReadError, Segment};

/// A batch is packed only when a scan reaches it, so it is still in the cache when it is read.
const BATCH_SIZE: usize = 128 << 10;
/// About what a record takes beside its payload.
const RECORD_SIZE: usize = 10;

/// Consecutive payloads that the host keeps unchanged.
pub trait PayloadChunk: Send + Sync + 'static {
    /// The number of payloads.
    fn count(&self) -> usize;

    /// `None` is null.
    fn payload(&self, row: usize) -> Option<&[u8]>;
}

impl Log {
    /// The chunks are kept, and not copied.
    pub fn of_column(part: Part, chunks: Vec<impl PayloadChunk>) -> Self {
        let (chunks, no_bytes) =
            (Arc::new(chunks), Segment::of_bytes(Origin::default(), Bytes::new()));
        let log = Self::from_sets(no_bytes, move |_, _, _| {
            let (chunks, mut chunk, mut row, mut offset, mut position) =
                (chunks.clone(), 0, 0, 0, 0);
            Ok(Box::new(std::iter::from_fn(move || {
                while chunks.get(chunk)?.count() == row {
                    (chunk, row) = (chunk + 1, 0);
                }
                let packed = pack(part, &chunks[chunk], row, offset).map(|(batch, count)| {
                    let start = position;
                    (row, offset, position) =
                        (row + count, offset + count as i64, start + batch.len() as u64);
                    Found::Set(RecordSet::new(
                        Origin::default(),
                        start,
                        batch.into(),
                        Numbering::Stored,
                    ))
                });
                Some(packed.map_err(|error| {
                    chunk = chunks.len();
                    ReadError { file: None, cause: io::Error::other(error) }
                }))
            })))
        });
        log.carried_by(Carrier::Polled(Arc::default()))
    }
}

/// One batch, from the row `first` on, and the number of its records.
fn pack(
    part: Part,
    chunk: &impl PayloadChunk,
    first: usize,
    offset: i64,
) -> Result<(Vec<u8>, usize), BuildError> {
    let (mut builder, mut bytes) = (Builder::default(), Vec::with_capacity(BATCH_SIZE * 9 / 8));
    let mut batch = builder.begin(BatchSettings::new(2), &mut bytes)?;
    let (mut count, mut size) = (0, 0);
    while first + count < chunk.count() && size < BATCH_SIZE {
        let payload = chunk.payload(first + count);
        let (key, value) = if part == Part::Key { (payload, None) } else { (None, payload) };
        batch.append(offset + count as i64, -1, key, value, [])?;
        (count, size) = (count + 1, size + RECORD_SIZE + payload.map_or(0, <[u8]>::len));
    }
    batch.finish()?;
    Ok((bytes, count))
}
