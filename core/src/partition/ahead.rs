//! Look-ahead readers, which run ahead of a scan to find the markers that its batches wait for.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::ending::Ending;
use super::ledger::Ledger;
use super::{Partition, Place, Walk};
use crate::record::Decoder;
use crate::scan::{Piece, ReadOptions};
use crate::source::ReadError;

pub(super) struct Ahead {
    pub partition: Arc<Partition>,
    options: ReadOptions,
    sequential: Option<Walk>,
    pub has_finished: bool,
    tail: Option<FromSnapshot>,
}

/// Reads on from the last snapshot. A transaction that is open there has no marker before it, so
/// a hanging one does not cost a pass over all the segments in between.
struct FromSnapshot {
    start: Place,
    /// The first offset of each transaction that is open in the snapshot, by producer.
    first_offsets: HashMap<i64, i64>,
    ledger: Ledger,
    /// `None` at the end of the log.
    walk: Option<Walk>,
}

impl Ahead {
    pub fn new(partition: Arc<Partition>, options: ReadOptions) -> Self {
        Self { partition, options, sequential: None, has_finished: false, tail: None }
    }

    pub fn walk(&self, places: Range<Place>) -> Walk {
        self.partition.walk(places, self.options)
    }

    /// The next piece of the sequential look-ahead, which begins at `start` if it is not running.
    pub fn read_next(&mut self, start: Place) -> Result<Option<(usize, Piece)>, ReadError> {
        let begin = || self.partition.walk(start..Place::END, self.options);
        let next = self.sequential.get_or_insert_with(begin).next().transpose()?;
        self.has_finished = next.is_none();
        Ok(next)
    }

    /// Stops the sequential look-ahead, once the scan has caught up with it.
    pub fn stop_sequential(&mut self) {
        self.sequential = None;
    }

    /// Reads one step from the last snapshot towards the marker of `batch`. Returns false if the
    /// sequential look-ahead must find it.
    pub fn read_from_snapshot(
        &mut self,
        batch: &Unmarked,
        ledger: &Ledger,
        decoder: &mut Decoder,
    ) -> Result<bool, ReadError> {
        if self.tail.is_none() && ledger.seen.segment + 1 < self.partition.segments.len() {
            let mut own = Ledger::from_snapshot(&self.partition, i64::MAX);
            own.keeps_markers = ledger.keeps_markers;
            let (start, first_offsets) = (own.seen, own.open_transactions().collect());
            let walk = Some(self.walk(start..Place::END));
            self.tail = Some(FromSnapshot { start, first_offsets, ledger: own, walk });
        }
        let Some(tail) = self.tail.as_mut().filter(|it| it.holds(batch)) else {
            return Ok(false);
        };
        match tail.walk.as_mut().and_then(Iterator::next).transpose()? {
            Some((segment, piece)) => _ = tail.ledger.enter(segment, &piece, decoder),
            None => {
                tail.walk = None;
                tail.ledger.close();
            }
        }
        Ok(true)
    }

    /// The outcome of `batch`, if reading from the snapshot has found it.
    pub fn ending(&mut self, batch: &Unmarked) -> Option<Ending> {
        let tail = self.tail.as_mut().filter(|it| it.holds(batch))?;
        let is_open = tail.ledger.is_open(batch.producer, Place::START);
        (!is_open || tail.walk.is_none()).then(|| tail.ledger.ending(batch.producer, Place::START))
    }
}

impl FromSnapshot {
    fn holds(&self, batch: &Unmarked) -> bool {
        let first = self.first_offsets.get(&batch.producer);
        batch.place < self.start && first.is_some_and(|&first| first <= batch.offset)
    }
}

/// A transaction's batch whose outcome is wanted.
#[derive(Clone, Copy)]
pub(super) struct Unmarked {
    pub place: Place,
    pub producer: i64,
    pub offset: i64,
}
