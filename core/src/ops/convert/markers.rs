//! Puts the markers of a cut's transactions among its batches, though the filter selects none.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::record::BatchStart;

/// The markers that come after what has been written, by offset.
#[derive(Default)]
pub(in crate::ops) struct OwedMarkers(BTreeMap<i64, Bytes>);

impl OwedMarkers {
    pub fn add(&mut self, markers: Vec<Bytes>) {
        self.0
            .extend(markers.into_iter().filter_map(|it| Some((BatchStart::peek(&it)?.offset, it))));
    }

    /// `batches` with the markers that come before the last of them, and how many those are.
    pub fn merge_into(&mut self, batches: Vec<u8>) -> (Vec<u8>, u64) {
        if self.0.is_empty() {
            return (batches, 0);
        }
        let (mut merged, mut count, mut rest) =
            (Vec::with_capacity(batches.len()), 0, &batches[..]);
        while let Some(peeked) = BatchStart::peek(rest) {
            while let Some(marker) = self.0.first_entry().filter(|it| *it.key() <= peeked.offset) {
                // At the same offset, the filter has selected the marker itself.
                let (offset, marker) = marker.remove_entry();
                if offset < peeked.offset {
                    merged.extend_from_slice(&marker);
                    count += 1;
                }
            }
            let (batch, later) = rest.split_at(peeked.size().min(rest.len()));
            merged.extend_from_slice(batch);
            rest = later;
        }
        (merged, count)
    }

    /// All that are left, and how many.
    pub fn take(&mut self) -> (Vec<u8>, u64) {
        let markers = Vec::from_iter(std::mem::take(&mut self.0).into_values());
        (markers.concat(), markers.len() as u64)
    }
}
