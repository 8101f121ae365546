//! A column of keys or values, as a log of records that are numbered from 0.

use std::sync::Arc;

use bytes::Bytes;

use super::{Carrier, Log};
use crate::record::{BatchSettings, BuildError, Builder};
use crate::scan::{Found, Numbering, RecordSet};
use crate::source::{Origin, Segment};

/// Each batch has its own buffer, as one that grew with the column would be copied again and again.
const BATCH_SIZE: usize = 120 << 10;
/// About what a record takes beside its payload.
const RECORD_SIZE: usize = 12;

/// Collects the payloads. They are copied, since a host may reuse or unmap its buffers.
pub struct PayloadColumn {
    has_keys: bool,
    batches: Vec<Bytes>,
    count: i64,
}

impl PayloadColumn {
    /// An empty column of keys, or else of values.
    pub fn new(has_keys: bool) -> Self {
        Self { has_keys, batches: Vec::new(), count: 0 }
    }

    /// Adds more. `None` is null.
    pub fn extend(
        &mut self,
        mut payloads: impl ExactSizeIterator<Item = Option<impl AsRef<[u8]>>>,
    ) -> Result<(), BuildError> {
        let mut builder = Builder::default();
        while payloads.len() > 0 {
            let mut bytes = Vec::with_capacity(BATCH_SIZE + BATCH_SIZE / 16);
            let (mut batch, mut size) = (builder.begin(BatchSettings::new(2), &mut bytes)?, 0);
            while size < BATCH_SIZE
                && let Some(payload) = payloads.next()
            {
                let payload = payload.as_ref().map(AsRef::as_ref);
                let (key, value) = if self.has_keys { (payload, None) } else { (None, payload) };
                batch.append(self.count, -1, key, value, [])?;
                self.count += 1;
                size += RECORD_SIZE + payload.map_or(0, <[u8]>::len);
            }
            batch.finish()?;
            bytes.shrink_to_fit();
            self.batches.push(bytes.into());
        }
        Ok(())
    }

    /// The number of payloads.
    pub fn count(&self) -> u64 {
        self.count as u64
    }

    /// The log of all of them.
    pub fn into_log(self) -> Log {
        let no_bytes = Segment::of_bytes(Origin::default(), Bytes::new());
        let log = Log::from_sets(no_bytes, move |_, _, _| {
            let sets = self.batches.clone().into_iter().scan(0, |end, batch| {
                let start = std::mem::replace(end, *end + batch.len() as u64);
                Some(RecordSet::new(Origin::default(), start, batch, Numbering::Stored))
            });
            Ok(Box::new(sets.map(|set| Ok(Found::Set(set)))))
        });
        log.carried_by(Carrier::Polled(Arc::default()))
    }
}
