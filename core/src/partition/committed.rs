//! `read_committed`: drops the batches of aborted transactions, and stops at the last stable offset.
//!
//! A transaction's outcome comes after its data, so pieces wait here until it is known. Where too
//! many would wait, or the marker lies beyond what is being read, a second reader goes ahead. The
//! markers decide, and never `.txnindex`, which may be missing or wrong.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::Arc;

use super::ledger::{Ledger, headers};
use super::{Partition, Place, Walk, stale_high_watermark};
use crate::finding::{Code, Finding};
use crate::limits::{MAX_HELD_SIZE, MAX_WAITING_SIZE};
use crate::record::Decoder;
use crate::scan::{Piece, ReadOptions, Stream};
use crate::source::{Origin, ReadError};
use crate::text::Size;

type Key = (Option<String>, Option<i32>);

fn key(origin: &Origin) -> Key {
    (origin.topic.clone(), origin.partition)
}

/// The committed part of `pieces`, which are a stretch of `partition` from `start` on.
pub(super) fn in_partition(
    pieces: Stream<(usize, Piece)>,
    partition: &Arc<Partition>,
    start: Place,
    to_offset: Option<i64>,
    options: ReadOptions,
) -> Stream<Piece> {
    let base = partition.segments.get(start.segment).and_then(|segment| segment.base_offset);
    let ledger = Ledger::resume(partition, base.unwrap_or(0));
    let mut committed = Committed::new(pieces, to_offset);
    committed.lead_in = Some(partition.walk(ledger.seen..start, options));
    committed.ledgers.insert((partition.topic.clone(), partition.partition), ledger);
    committed.partition = Some((partition.clone(), options));
    Box::new(committed)
}

/// The same for what can be read only once, and may have several partitions in turn.
pub(crate) fn in_stream(pieces: Stream<Piece>, to_offset: Option<i64>) -> Stream<Piece> {
    let numbered = pieces.enumerate().map(|(number, piece)| Ok((number, piece?)));
    Box::new(Committed::new(Box::new(numbered), to_offset))
}

struct Committed {
    /// `None` once they have all been taken.
    pieces: Option<Stream<(usize, Piece)>>,
    partition: Option<(Arc<Partition>, ReadOptions)>,
    to_offset: Option<i64>,
    /// From a snapshot to the start: a transaction that is open there holds back all that follows.
    lead_in: Option<Walk>,
    scout: Option<Walk>,
    has_scout_finished: bool,
    ledgers: HashMap<Key, Ledger>,
    /// The partitions whose last stable offset has been reached.
    stopped: Vec<Key>,
    waiting: VecDeque<(usize, Piece)>,
    waiting_size: usize,
    ready: VecDeque<Piece>,
    decoder: Decoder,
}

impl Committed {
    fn new(pieces: Stream<(usize, Piece)>, to_offset: Option<i64>) -> Self {
        Self {
            pieces: Some(pieces),
            partition: None,
            to_offset,
            lead_in: None,
            scout: None,
            has_scout_finished: false,
            ledgers: HashMap::new(),
            stopped: Vec::new(),
            waiting: VecDeque::new(),
            waiting_size: 0,
            ready: VecDeque::new(),
            decoder: Decoder::default(),
        }
    }

    /// Does a bounded amount of work, and returns whether there was any.
    fn advance(&mut self) -> Result<bool, ReadError> {
        if let Some(next) = self.lead_in.as_mut().and_then(Iterator::next) {
            let (segment, mut piece) = next?;
            self.enter(segment, &mut piece).forget_aborted();
            return Ok(true);
        }
        self.lead_in = None;
        if self.is_first_decided() {
            self.release_first();
        } else if self.partition.is_some()
            && !self.waiting.is_empty()
            && (self.pieces.is_none() || self.waiting_size > MAX_WAITING_SIZE)
        {
            self.look_ahead()?;
        } else if let Some(pieces) = &mut self.pieces {
            match pieces.next().transpose()? {
                Some((segment, piece)) => self.hold(segment, piece)?,
                None => self.pieces = None,
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Also queues an empty piece, so that whoever is waiting sees progress and can cancel.
    fn enter(&mut self, segment: usize, piece: &mut Piece) -> &mut Ledger {
        self.ready.push_back(Piece::empty(piece.origin.clone(), piece.progress));
        let ledger = self.ledgers.entry(key(&piece.origin)).or_default();
        ledger.enter(segment, piece, &mut self.decoder);
        let damage = piece.finding.as_mut().filter(|finding| finding.is_error());
        if let Some(damage) = damage.filter(|_| ledger.oldest_open().is_some()) {
            damage.message += " A transaction is open there. If its marker is lost, its records take the outcome of the producer's next one.";
        }
        ledger
    }

    fn hold(&mut self, segment: usize, mut piece: Piece) -> Result<(), ReadError> {
        let end = end_of(segment, &piece);
        if self.enter(segment, &mut piece).seen == end {
            self.scout = None;
        }
        self.waiting_size += piece.batches.len() + size_of::<Piece>();
        if self.waiting_size > MAX_HELD_SIZE && self.partition.is_none() {
            let problem = format!(
                "a transaction is still open after {}; save the stream to a file, and read that",
                Size(MAX_HELD_SIZE as u64)
            );
            let file = piece.origin.file.clone();
            return Err(ReadError { file, cause: io::Error::other(problem) });
        }
        self.waiting.push_back((segment, piece));
        Ok(())
    }

    fn look_ahead(&mut self) -> Result<(), ReadError> {
        let Some((partition, options)) = &self.partition else { return Ok(()) };
        let seen = self.ledgers.values().next().map_or(Place::START, |ledger| ledger.seen);
        let scout = self.scout.get_or_insert_with(|| partition.walk(seen..Place::END, *options));
        let Some((segment, mut piece)) = scout.next().transpose()? else {
            self.has_scout_finished = true;
            return Ok(());
        };
        self.enter(segment, &mut piece);
        // A marker may have been lost there, and nobody else will come by to say so.
        let is_unseen =
            self.pieces.is_none() && piece.finding.as_ref().is_some_and(Finding::is_error);
        if is_unseen && self.waiting.iter().all(|(_, held)| held.finding != piece.finding) {
            self.ready.push_back(Piece { batches: Default::default(), ..piece });
        }
        Ok(())
    }

    fn is_first_decided(&self) -> bool {
        let Some((segment, piece)) = self.waiting.front() else { return false };
        let has_seen_all =
            if self.partition.is_some() { self.has_scout_finished } else { self.pieces.is_none() };
        let is_known = |ledger: &Ledger| {
            ledger.unreplicated.is_some() || end_of(*segment, piece) <= ledger.stable()
        };
        piece.batches.is_empty()
            || has_seen_all
            || self.ledgers.get(&key(&piece.origin)).is_none_or(is_known)
    }

    fn release_first(&mut self) {
        let Some((segment, mut piece)) = self.waiting.pop_front() else { return };
        self.waiting_size -= piece.batches.len() + size_of::<Piece>();
        let key = key(&piece.origin);
        let ledger = self.ledgers.entry(key.clone()).or_default();
        let stable = ledger.stable();
        let is_cut = !piece.batches.is_empty() && end_of(segment, &piece) > stable;
        if is_cut {
            let kept = if stable.segment == segment { stable.position } else { 0 };
            piece.batches.truncate(kept.saturating_sub(piece.position) as usize);
        }
        let stop = Piece::empty(piece.origin.clone(), piece.progress);
        if ledger.has_aborted() {
            let aborted = headers(&piece).filter(|(span, header)| {
                let place = Place { segment, position: piece.position + span.start as u64 };
                header.transactional
                    && !header.control
                    && ledger.is_aborted(header.producer_id, place)
            });
            let aborted: Vec<_> = aborted.map(|(span, _)| span).collect();
            let mut done = 0;
            for span in aborted {
                if span.start > done {
                    let batches = piece.batches.slice(..span.start - done);
                    self.ready.push_back(Piece { batches, finding: None, ..piece.clone() });
                }
                piece.advance(span.end - done);
                (done, piece.previous_offset) = (span.end, None);
            }
        }
        self.ready.push_back(piece);
        if is_cut && !self.stopped.contains(&key) {
            let finding = describe_stop(ledger, &stop.origin)
                .filter(|it| self.to_offset.is_none_or(|to| it.first_offset <= Some(to)));
            self.ready.push_back(Piece { finding, ..stop });
            self.stopped.push(key);
            if self.partition.is_some() {
                self.finish();
            }
        }
    }

    /// Damage in what was read ahead may be why a transaction looks open, so its findings stay.
    fn finish(&mut self) {
        let damaged = self.waiting.drain(..).filter(|(_, piece)| piece.finding.is_some());
        self.ready.extend(damaged.map(|(_, piece)| Piece { batches: Default::default(), ..piece }));
        (self.pieces, self.lead_in, self.scout) = (None, None, None);
    }
}

fn end_of(segment: usize, piece: &Piece) -> Place {
    Place { segment, position: piece.position + piece.batches.len() as u64 }
}

fn describe_stop(ledger: &Ledger, origin: &Origin) -> Option<Finding> {
    let finding = match ledger.oldest_open() {
        Some((offset, producer)) => {
            let before = if ledger.unreplicated.is_some() {
                "before the high watermark, whose checkpoint may be stale"
            } else {
                "in this input"
            };
            let message = format!(
                "Records from offset {offset} on are held back: a transaction of producer {producer} starts there, and has no marker {before}."
            );
            let fix = "Without --isolation, they are shown. For one segment, give its partition's folder, as the marker may be in a later one. `recordscope transactions PARTITION` says how to end a transaction.";
            Finding::warning(Code::OpenTransaction, message, fix).offsets(Some(offset), None)
        }
        None => stale_high_watermark(ledger.unreplicated?.1, None),
    };
    Some(finding.in_file(origin.file.clone()))
}

impl Iterator for Committed {
    type Item = Result<Piece, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            match self.advance() {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => {
                    self.waiting.clear();
                    self.finish();
                    return Some(Err(error));
                }
            }
        }
        self.ready.pop_front().map(Ok)
    }
}
