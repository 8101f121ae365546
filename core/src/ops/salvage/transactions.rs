//! The transactions that are open as the batches pass, from which a `.txnindex` is made.

use std::collections::{BTreeSet, HashMap};

use crate::broker_files::AbortedEntry;
use crate::record::BatchHeader;
use crate::record::control::ControlType;

#[derive(Default)]
pub(super) struct OpenTransactions {
    first_by_producer: HashMap<i64, i64>,
    pub first_offsets: BTreeSet<i64>,
}

impl OpenTransactions {
    /// Returns the index entry, if the batch aborts a transaction.
    pub fn observe(
        &mut self,
        header: &BatchHeader,
        control: Option<ControlType>,
    ) -> Option<AbortedEntry> {
        let (producer_id, last_offset) = (header.producer_id, header.last_offset);
        if header.transactional && !header.control {
            let first = self.first_by_producer.entry(producer_id).or_insert(header.base_offset);
            self.first_offsets.insert(*first);
        }
        let marker = control.filter(|kind| kind.is_marker())?;
        let first_offset = self.first_by_producer.remove(&producer_id)?;
        self.first_offsets.remove(&first_offset);
        let last_stable_offset =
            self.first_offsets.first().copied().unwrap_or(last_offset.saturating_add(1));
        let entry =
            AbortedEntry { version: 0, producer_id, first_offset, last_offset, last_stable_offset };
        (marker == ControlType::ABORT).then_some(entry)
    }
}
