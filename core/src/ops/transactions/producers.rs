//! The state of each producer, batch by batch, and whether its sequence numbers follow on.

use std::collections::BTreeMap;

use super::{Producer, State, Transaction};
use crate::broker_files::ProducerEntry;
use crate::finding::{Code, Finding};
use crate::partition::Marker;
use crate::record::BatchHeader;

/// Sequence numbers wrap around to 0 here.
const SEQUENCES: i64 = 1 << 31;

struct Tracked {
    state: Producer,
    /// The end of its last batch of data.
    last_offset: i64,
    /// The sequence number that was next before it began to repeat itself.
    resumes_at: Option<i64>,
    open: Option<Transaction>,
}

impl Tracked {
    fn new(producer_id: i64) -> Self {
        let state = Producer {
            producer_id,
            producer_epoch: -1,
            last_sequence: -1,
            last_timestamp: -1,
            coordinator_epoch: -1,
            current_txn_start_offset: -1,
            sequence_gaps: 0,
            duplicates: 0,
        };
        Self { state, last_offset: -1, resumes_at: None, open: None }
    }

    /// A transaction of this producer, as it now is.
    fn begin(&self, first_offset: i64) -> Transaction {
        Transaction {
            producer_id: self.state.producer_id,
            first_offset,
            last_offset: self.last_offset.max(first_offset),
            state: State::Open,
            producer_epoch: self.state.producer_epoch,
            records: 0,
            last_timestamp: self.state.last_timestamp,
            abort_command: None,
        }
    }

    /// `missing_before` is the end of the last gap in the offsets, where its batches may have been.
    fn check_sequence(&mut self, header: &BatchHeader, missing_before: i64) -> Option<Finding> {
        let state = &mut self.state;
        let (id, epoch, first) = (state.producer_id, header.producer_epoch, header.base_sequence);
        if epoch < state.producer_epoch {
            let message = format!(
                "Producer {id} writes with epoch {epoch} after epoch {}, which should have fenced it.",
                state.producer_epoch
            );
            let fix = "Look for two instances with one transactional.id, and for an unclean leader election.";
            return Some(Finding::warning(Code::BadProducer, message, fix));
        }
        let last = if epoch == state.producer_epoch { state.last_sequence } else { -1 };
        let expected = (i64::from(last) + 1) % SEQUENCES;
        let skipped = (i64::from(first) - expected).rem_euclid(SEQUENCES);
        if state.producer_epoch < 0 || first < 0 || skipped == 0 {
            return None;
        }
        if last >= 0 && skipped >= SEQUENCES / 2 {
            state.duplicates += 1;
            self.resumes_at = self.resumes_at.max(Some(expected));
            let message = format!(
                "Producer {id} repeats itself: this batch starts at sequence {first}, and the one that ends at offset {} had reached {last}.",
                self.last_offset
            );
            let fix = "Consumers may get these records twice. A broker lets that through only once it has forgotten the producer: check producer.id.expiration.ms, and for an unclean leader election.";
            return Some(Finding::warning(Code::DuplicateSequence, message, fix));
        }
        if self.resumes_at.take() == Some(first.into()) {
            return None;
        }
        // After nothing but a marker, its earlier batches may lie before the input.
        (self.last_offset >= missing_before.max(0)).then(|| {
            state.sequence_gaps += 1;
            let message = format!(
                "Producer {id} skips sequence numbers: this batch starts at {first}, and {expected} was next. No offsets are missing there, so compaction is not the cause."
            );
            let fix = "Records that it sent are not in this log. Look for send errors in its own log, and compare with another replica.";
            Finding::warning(Code::SequenceGap, message, fix)
        })
    }
}

pub(crate) struct Producers {
    tracked: BTreeMap<i64, Tracked>,
    checks_sequences: bool,
    next_offset: Option<i64>,
    missing_before: i64,
}

impl Producers {
    pub fn new(topic: Option<&str>) -> Self {
        Self {
            tracked: BTreeMap::new(),
            // A coordinator writes these for the producer, and numbers every batch from 0.
            checks_sequences: topic != Some("__consumer_offsets"),
            next_offset: None,
            missing_before: -1,
        }
    }

    /// Takes a snapshot's word for the state, and for transactions that began before `first_offset`.
    pub fn restore(&mut self, entries: &[ProducerEntry], first_offset: i64) {
        for entry in entries {
            let id = entry.producer_id;
            let tracked = self.tracked.entry(id).or_insert_with(|| Tracked::new(id));
            let state = &mut tracked.state;
            (state.producer_epoch, state.last_sequence) =
                (entry.producer_epoch, entry.last_sequence);
            (state.last_timestamp, state.coordinator_epoch) =
                (entry.timestamp, entry.coordinator_epoch);
            tracked.last_offset = entry.last_offset;
            let start = entry.transaction_first_offset;
            if (0..first_offset).contains(&start) {
                let begun = tracked.begin(start);
                tracked.open.get_or_insert(begun).first_offset = start;
            }
        }
        self.next_offset.get_or_insert(first_offset);
    }

    /// Returns the transaction that the batch ends, and what is wrong with it.
    pub fn enter(
        &mut self,
        header: &BatchHeader,
        marker: Option<Marker>,
    ) -> (Option<Transaction>, Option<Finding>) {
        let next = self.next_offset.replace(header.last_offset.saturating_add(1));
        if next.is_some_and(|next| header.base_offset > next) {
            self.missing_before = header.base_offset;
        }
        let id = header.producer_id;
        if id < 0 || header.control && marker.is_none() {
            return (None, None);
        }
        let tracked = self.tracked.entry(id).or_insert_with(|| Tracked::new(id));
        let finding = (self.checks_sequences && !header.control)
            .then(|| tracked.check_sequence(header, self.missing_before))
            .flatten()
            .map(|finding| finding.offsets(Some(header.base_offset), Some(header.last_offset)));
        let state = &mut tracked.state;
        if state.producer_epoch != header.producer_epoch {
            (state.producer_epoch, state.last_sequence) = (header.producer_epoch, -1);
        }
        state.last_timestamp = header.max_timestamp;
        let (last_offset, last_timestamp) = (header.last_offset, header.max_timestamp);
        if let Some(marker) = marker {
            state.coordinator_epoch = marker.coordinator_epoch;
            let state = if marker.is_commit { State::Committed } else { State::Aborted };
            let ended = |open| Transaction { state, last_offset, last_timestamp, ..open };
            return (tracked.open.take().map(ended), None);
        }
        if header.base_sequence >= 0 {
            let delta = last_offset.wrapping_sub(header.base_offset);
            state.last_sequence =
                (delta.wrapping_add(header.base_sequence.into()) % SEQUENCES) as i32;
        }
        tracked.last_offset = last_offset;
        if header.transactional {
            let open = tracked.open.take().unwrap_or_else(|| tracked.begin(header.base_offset));
            let records = open.records + u64::from(header.record_count);
            tracked.open = Some(Transaction { records, last_offset, last_timestamp, ..open });
        }
        (None, finding)
    }

    /// Oldest first.
    pub fn open_transactions(&self) -> Vec<Transaction> {
        let mut open: Vec<_> = self.tracked.values().filter_map(|it| it.open.clone()).collect();
        open.sort_by_key(|transaction| transaction.first_offset);
        open
    }

    pub fn states(self) -> Vec<Producer> {
        let state = |Tracked { state, open, .. }| {
            let current_txn_start_offset = open.map_or(-1, |open| open.first_offset);
            Producer { current_txn_start_offset, ..state }
        };
        self.tracked.into_values().map(state).collect()
    }
}
