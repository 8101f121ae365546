//! Which transactions are open, and which were aborted, as far as a log has been read.
//!
//! A transaction runs from a producer's first transactional batch to its next marker. Only the id
//! matches the two: a fenced or timed-out producer's marker has a later epoch than its data.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;

use super::{Partition, Place};
use crate::log::{FileKind, ProducerEntry, read_producer_snapshot};
use crate::record::control::ControlType;
use crate::record::{BatchHeader, Decoder};
use crate::scan::Piece;
use crate::wire::Cursor;

/// A marker is a few dozen bytes; this only bounds a false one.
const MAX_MARKER_SIZE: usize = 1 << 20;

/// The control record that ends a transaction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marker {
    pub is_commit: bool,
    pub coordinator_epoch: i32,
}

impl Marker {
    /// `None` for other control records, and for a marker that compaction has emptied.
    pub fn read(batch: &[u8], decoder: &mut Decoder) -> Option<Self> {
        let (_, decoded) = decoder.open(batch, MAX_MARKER_SIZE).ok()?;
        let record = decoded.records().get(0)?;
        let kind = ControlType::of(record.key).filter(|kind| kind.is_marker())?;
        let epoch = record.value.and_then(|value| value.get(2..)?.first_chunk().copied());
        Some(Self {
            is_commit: kind == ControlType::COMMIT,
            coordinator_epoch: epoch.map_or(-1, i32::from_be_bytes),
        })
    }
}

/// The batches of a piece whose headers can be read, each with its span in the piece.
pub(crate) fn headers(piece: &Piece) -> impl Iterator<Item = (Range<usize>, BatchHeader)> {
    piece.frames().filter_map(|(at, frame)| {
        let span = at..at + frame.size();
        let batch = piece.batches.get(span.clone())?;
        Some((span, BatchHeader::read(&mut Cursor::new(batch, 0, &mut ())).ok()?))
    })
}

impl Partition {
    /// The last readable producer snapshot at or before `offset`, and its own offset. One from
    /// before the first segment is of no use: what followed it is gone.
    pub fn producer_snapshot(&self, offset: i64) -> Option<(i64, Vec<ProducerEntry>)> {
        let first = self.segments.first()?.base_offset?;
        self.files(FileKind::ProducerSnapshot).rev().find_map(|(at, file)| {
            let at = at.filter(|at| (first..=offset).contains(at))?;
            Some((at, read_producer_snapshot(&file.read().ok()?).ok()?))
        })
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// Where each producer's open transaction starts.
    open: HashMap<i64, Place>,
    /// The same by place and producer, with the first offset.
    first_offsets: BTreeMap<(Place, i64), i64>,
    aborted: HashMap<i64, VecDeque<Range<Place>>>,
    /// What lies before this has been entered.
    pub seen: Place,
    /// What lies before this offset was in the snapshot.
    snapshot_offset: Option<i64>,
    high_watermark: Option<i64>,
    /// The first batch that reaches the high watermark, and its offset. Nothing later counts.
    pub unreplicated: Option<(Place, i64)>,
}

impl Ledger {
    /// Starts from the last snapshot at or before `offset`; the log is to be entered from `seen` on.
    pub fn resume(partition: &Partition, offset: i64) -> Self {
        let checkpoints = partition.checkpoints;
        let high_watermark =
            checkpoints.high_watermark.map(|it| it.max(checkpoints.log_start.unwrap_or(0)));
        let mut ledger = Self { high_watermark, ..Self::default() };
        let offset = offset.min(high_watermark.unwrap_or(i64::MAX));
        if let Some((at, producers)) = partition.producer_snapshot(offset) {
            (ledger.seen, ledger.snapshot_offset) = (partition.before_offset(at), Some(at));
            for producer in producers.iter().filter(|it| it.transaction_first_offset >= 0) {
                ledger.begin(producer.producer_id, Place::START, producer.transaction_first_offset);
            }
        }
        ledger
    }

    /// Enters the batches of `piece` that are new.
    pub fn enter(&mut self, segment: usize, piece: &Piece, decoder: &mut Decoder) {
        let place_at = |at: usize| Place { segment, position: piece.position + at as u64 };
        let end = place_at(piece.batches.len());
        if piece.batches.is_empty() || end <= self.seen || self.unreplicated.is_some() {
            return;
        }
        for (span, header) in headers(piece) {
            let (place, producer) = (place_at(span.start), header.producer_id);
            if place < self.seen || self.snapshot_offset.is_some_and(|at| header.last_offset < at) {
                continue;
            }
            if self.high_watermark.is_some_and(|offset| header.last_offset >= offset) {
                self.unreplicated = Some((place, header.base_offset));
                break;
            }
            if header.control {
                if let Some(marker) = Marker::read(&piece.batches[span], decoder) {
                    self.end(producer, place, marker);
                }
            } else if header.transactional && !self.open.contains_key(&producer) {
                self.begin(producer, place, header.base_offset);
            }
        }
        self.seen = end;
    }

    fn begin(&mut self, producer: i64, place: Place, offset: i64) {
        self.open.insert(producer, place);
        self.first_offsets.insert((place, producer), offset);
    }

    fn end(&mut self, producer: i64, place: Place, marker: Marker) {
        let Some(start) = self.open.remove(&producer) else { return };
        self.first_offsets.remove(&(start, producer));
        if !marker.is_commit {
            self.aborted.entry(producer).or_default().push_back(start..place);
        }
    }

    /// Before this, the outcome of every transaction is known.
    pub fn stable(&self) -> Place {
        let open = self.first_offsets.keys().next().map(|&(place, _)| place);
        open.or(self.unreplicated.map(|(place, _)| place)).unwrap_or(self.seen)
    }

    /// The first offset and the producer of the oldest open transaction.
    pub fn oldest_open(&self) -> Option<(i64, i64)> {
        self.first_offsets.iter().map(|(&(_, producer), &offset)| (offset, producer)).min()
    }

    pub fn has_aborted(&self) -> bool {
        !self.aborted.is_empty()
    }

    /// Must be asked in the order of the log, as it forgets what ended before `place`.
    pub fn is_aborted(&mut self, producer: i64, place: Place) -> bool {
        let Some(spans) = self.aborted.get_mut(&producer) else { return false };
        while spans.front().is_some_and(|span| span.end <= place) {
            spans.pop_front();
        }
        let is_aborted = spans.front().map(|span| span.start <= place);
        if is_aborted.is_none() {
            self.aborted.remove(&producer);
        }
        is_aborted.unwrap_or(false)
    }

    /// For a stretch of the log that is only passed over.
    pub fn forget_aborted(&mut self) {
        self.aborted.clear();
    }
}
