//! Puts a marker in the place of each lost one whose outcome the other files tell.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use bytes::Bytes;

use super::{Partition, Place, outcomes};
use crate::record::BatchStart;
use crate::scan::{Filter, Marks, Piece, ReadOptions, Stream};
use crate::source::ReadError;

/// Part of a log, or a marker that it has lost.
pub(crate) enum Restored {
    Piece(Piece),
    Marker(Piece),
}

impl Restored {
    /// Pieces without a partition. No file tells of their markers, but those in doubt are named.
    pub fn of_stream(pieces: Stream<Piece>) -> Stream<Self> {
        Restorer::of(outcomes::in_stream(pieces, &with_markers(), false))
    }

    fn marker(batches: Bytes) -> Self {
        Self::Marker(Piece { batches, ..Piece::empty(Arc::default(), 0) })
    }
}

impl Partition {
    /// All its pieces, with the lost markers at their offsets.
    pub fn with_lost_markers(self: &Arc<Self>, options: ReadOptions) -> Stream<Restored> {
        let walk = Box::new(self.walk(Place::START..Place::END, options));
        Restorer::of(outcomes::in_partition(walk, self, Place::START, &with_markers(), options))
    }
}

fn with_markers() -> Filter {
    Filter { marks: Marks::WithMarkers, ..Filter::default() }
}

struct Restorer {
    pieces: Stream<Piece>,
    /// The markers of the transactions so far that have not come yet, by offset.
    owed: BTreeMap<i64, Bytes>,
    ready: VecDeque<Restored>,
}

impl Restorer {
    fn of(pieces: Stream<Piece>) -> Stream<Restored> {
        Box::new(Self { pieces, owed: BTreeMap::new(), ready: VecDeque::new() })
    }

    /// Offsets are lost only between pieces.
    fn take(&mut self, piece: Piece) {
        if let Some(first) = piece.frame_at(0) {
            let later = self.owed.split_off(&first.offset);
            let lost = std::mem::replace(&mut self.owed, later);
            self.ready.extend(lost.into_values().map(Restored::marker));
        }
        let markers = piece.marks.iter().flat_map(|marks| marks.iter()).flat_map(|it| &it.marker);
        self.owed.extend(markers.filter_map(|it| Some((BatchStart::peek(it)?.offset, it.clone()))));
        if !self.owed.is_empty()
            && let Some((_, last)) = piece.batch_starts().last()
        {
            self.owed = self.owed.split_off(&last.last_offset.saturating_add(1));
        }
        self.ready.push_back(Restored::Piece(piece));
    }
}

impl Iterator for Restorer {
    type Item = Result<Restored, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty() {
            match self.pieces.next() {
                Some(Ok(piece)) => self.take(piece),
                Some(Err(error)) => return Some(Err(error)),
                None => return self.owed.pop_first().map(|(_, it)| Ok(Restored::marker(it))),
            }
        }
        self.ready.pop_front().map(Ok)
    }
}
