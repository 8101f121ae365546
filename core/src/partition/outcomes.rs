//! Marks each batch of a transaction with its outcome, and for `read_committed` stops at the last
//! stable offset.
//!
//! An outcome comes after its data, so pieces wait here until it is known. Where too many would
//! wait, or the marker lies beyond what is being read, a second reader goes ahead. Pieces without
//! transactions pass at once. Intact markers decide, as `.txnindex` may be missing or wrong.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::ahead::{Ahead, Unmarked};
use super::ending::Ending;
use super::ledger::{Ledger, Order, headers};
use super::{Partition, Place, Walk, stale_high_watermark};
use crate::finding::{Code, Finding};
use crate::limits::{MAX_HELD_SIZE, MAX_WAITING_IN_STREAM, MAX_WAITING_SIZE};
use crate::record::Decoder;
use crate::scan::{Filter, Isolation, Mark, Marks, Piece, ReadOptions, Stream};
use crate::source::{Origin, ReadError};
use crate::text::Size;

/// Names the batches that are in the order of one log. On the wire, those are what was produced to
/// a partition, and what one connection fetched from it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    topic: Option<String>,
    partition: Option<i32>,
    api: Option<&'static str>,
    connection: Option<Arc<str>>,
}

fn key(origin: &Origin) -> Key {
    let call = origin.call.as_deref();
    Key {
        topic: origin.topic.clone().or_else(|| call?.topic_id.clone()),
        partition: origin.partition,
        api: call.map(|call| call.api),
        connection: call.filter(|call| call.api != "produce").and_then(|it| it.connection.clone()),
    }
}

/// Marks `pieces`, which are a stretch of `partition` from `start` on.
pub(crate) fn in_partition(
    pieces: Stream<(usize, Piece)>,
    partition: &Arc<Partition>,
    start: Place,
    filter: &Filter,
    options: ReadOptions,
) -> Stream<Piece> {
    let mut outcomes = Outcomes::new(pieces, filter, false);
    let ahead = Ahead::new(partition.clone(), options);
    let mut ledger = Ledger::new(Some(partition), Order::Stored);
    if outcomes.is_committed {
        let base = partition.segments.get(start.segment).and_then(|segment| segment.base_offset);
        ledger = Ledger::resume(partition, base.unwrap_or(0));
        outcomes.lead_in = Some(ahead.walk(ledger.seen..start));
    } else {
        outcomes.may_skip = filter.since.is_some();
    }
    ledger.keeps_markers = outcomes.keeps_markers;
    (outcomes.ledgers, outcomes.ahead) = (vec![ledger], Some(ahead));
    Box::new(outcomes)
}

/// The same for what can be read only once, and may have several partitions in turn.
pub(crate) fn in_stream(pieces: Stream<Piece>, filter: &Filter, are_sets: bool) -> Stream<Piece> {
    let numbered = pieces.enumerate().map(|(number, piece)| Ok((number, piece?)));
    Box::new(Outcomes::new(Box::new(numbered), filter, are_sets))
}

struct Waiting {
    segment: usize,
    piece: Piece,
    /// `None` if no transaction can bear on it.
    ledger: Option<usize>,
    /// Its batches that have no mark yet, in order.
    unmarked: VecDeque<Unmarked>,
    marks: Vec<Mark>,
}

struct Outcomes {
    /// `None` once they have all been taken.
    pieces: Option<Stream<(usize, Piece)>>,
    /// `None` in a stream.
    ahead: Option<Ahead>,
    is_committed: bool,
    keeps_markers: bool,
    are_sets: bool,
    /// Batches outside these are not selected, and need no mark.
    offsets: RangeInclusive<i64>,
    /// Whether `pieces` may leave out the start of a segment, or all of it.
    may_skip: bool,
    /// The piece after such a place. It is entered once nothing waits for a marker from there.
    after_skip: Option<(usize, Piece)>,
    /// From a snapshot to the start: a transaction that is open there holds back all that follows.
    lead_in: Option<Walk>,
    /// A partition has one.
    ledgers: Vec<Ledger>,
    keys: HashMap<Key, usize>,
    /// The ledgers whose last stable offset has been reached.
    stopped: Vec<usize>,
    waiting: VecDeque<Waiting>,
    waiting_size: usize,
    ready: VecDeque<Piece>,
    /// That of the last piece that was released.
    progress: u64,
    decoder: Decoder,
}

impl Outcomes {
    fn new(pieces: Stream<(usize, Piece)>, filter: &Filter, are_sets: bool) -> Self {
        Self {
            pieces: Some(pieces),
            ahead: None,
            is_committed: filter.isolation() == Isolation::ReadCommitted,
            keeps_markers: filter.marks == Marks::WithMarkers,
            are_sets,
            offsets: filter.from_offset.unwrap_or(i64::MIN)..=filter.to_offset.unwrap_or(i64::MAX),
            may_skip: false,
            after_skip: None,
            lead_in: None,
            ledgers: Vec::new(),
            keys: HashMap::new(),
            stopped: Vec::new(),
            waiting: VecDeque::new(),
            waiting_size: 0,
            ready: VecDeque::new(),
            progress: 0,
            decoder: Decoder::default(),
        }
    }

    /// Does a bounded amount of work, and returns whether there was any.
    fn advance(&mut self) -> Result<bool, ReadError> {
        // The browser's small engine has only streams, and is built without second readers.
        let has_partitions = cfg!(feature = "complete");
        if has_partitions && let Some(next) = self.lead_in.as_mut().and_then(Iterator::next) {
            let (segment, piece) = next?;
            self.ledgers[0].enter(segment, &piece, &mut self.decoder);
            self.ledgers[0].forget_ended();
            self.progress = piece.progress;
            self.ready.push_back(Piece::empty(piece.origin, piece.progress));
            return Ok(true);
        }
        self.lead_in = None;
        let is_paused = self.pieces.is_none() || self.after_skip.is_some();
        if self.mark_first() {
            self.release_first();
        } else if has_partitions
            && self.ahead.is_some()
            && !self.waiting.is_empty()
            && (is_paused || self.waiting_size > MAX_WAITING_SIZE)
        {
            self.look_ahead()?;
            self.show_progress();
        } else if let Some((segment, piece)) = self.after_skip.take() {
            if self.ledgers[0].seen <= (Place { segment, position: piece.position }) {
                self.ledgers[0].forget_open();
            }
            self.hold(segment, piece)?;
        } else if let Some(pieces) = &mut self.pieces {
            match pieces.next().transpose()? {
                Some((segment, piece)) if self.follows_skip(segment) => {
                    self.after_skip = Some((segment, piece));
                }
                Some((segment, piece)) => self.hold(segment, piece)?,
                None => {
                    self.pieces = None;
                    if self.ahead.is_none() {
                        self.ledgers.iter_mut().for_each(Ledger::close);
                    }
                }
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn follows_skip(&self, segment: usize) -> bool {
        self.may_skip && self.ledgers[0].has_open() && self.ledgers[0].seen.segment < segment
    }

    /// Queues an empty piece, so that whoever is waiting can cancel.
    fn show_progress(&mut self) {
        let origin = self.waiting.front().map(|first| first.piece.origin.clone());
        self.ready.extend(origin.map(|origin| Piece::empty(origin, self.progress)));
    }

    /// A stream's ledgers start with their first transaction. What a broker refused is in none.
    fn ledger_of(&mut self, piece: &Piece) -> Option<usize> {
        if self.ahead.is_some() {
            return Some(0);
        }
        let origin = Some(&piece.origin).filter(|it| it.refusal().is_none())?;
        if !piece.has_transactions() {
            return (!self.keys.is_empty()).then(|| self.keys.get(&key(origin)).copied())?;
        }
        Some(*self.keys.entry(key(origin)).or_insert_with(|| {
            let order = match origin.call.as_ref().map(|call| call.api) {
                Some("produce") => Order::Produced,
                Some(_) => Order::Fetched,
                None if self.are_sets && !origin.lacks_offsets => Order::Dumped,
                None => Order::Stored,
            };
            let mut ledger = Ledger::new(None, order);
            ledger.keeps_markers = self.keeps_markers;
            self.ledgers.push(ledger);
            self.ledgers.len() - 1
        }))
    }

    fn hold(&mut self, segment: usize, piece: Piece) -> Result<(), ReadError> {
        let (ledger, mut unmarked) = (self.ledger_of(&piece), VecDeque::new());
        if ledger.is_some_and(|it| self.ledgers[it].enter(segment, &piece, &mut self.decoder)) {
            unmarked = self.unmarked(segment, &piece);
        }
        if let Some(ahead) = &mut self.ahead
            && self.ledgers[0].seen == end_of(segment, &piece)
        {
            ahead.recall_scout();
        }
        if let Some((producer, is_commit)) = piece.ended_transaction {
            self.ledgers.iter_mut().for_each(|it| it.end_produced(producer, is_commit));
        }
        let is_loss = |it: &Finding| it.is_error() || it.code == Code::CaptureGap;
        if self.are_sets
            && piece.origin.call.is_none()
            && piece.finding.as_ref().is_some_and(is_loss)
        {
            self.ledgers.iter_mut().for_each(Ledger::lose_anything);
        }
        self.waiting_size += weight(&piece);
        if self.waiting_size > MAX_HELD_SIZE && self.ahead.is_none() && self.is_committed {
            let problem = format!(
                "a transaction is still open after {}; save the stream to a file, and read that",
                Size(MAX_HELD_SIZE as u64)
            );
            let file = piece.origin.file.clone();
            return Err(ReadError { file, cause: io::Error::other(problem) });
        }
        self.show_progress();
        let marks = Vec::with_capacity(unmarked.len());
        self.waiting.push_back(Waiting { segment, piece, ledger, unmarked, marks });
        Ok(())
    }

    fn unmarked(&self, segment: usize, piece: &Piece) -> VecDeque<Unmarked> {
        let (from, to) = (*self.offsets.start(), *self.offsets.end());
        let wanted = headers(piece).filter(|(_, it)| {
            it.transactional && !it.control && it.last_offset >= from && it.base_offset <= to
        });
        VecDeque::from_iter(wanted.map(|(span, header)| Unmarked {
            place: Place { segment, position: piece.position + span.start as u64 },
            producer: header.producer_id,
            offset: header.base_offset,
        }))
    }

    fn look_ahead(&mut self) -> Result<(), ReadError> {
        let (Some(ahead), [ledger]) = (&mut self.ahead, &mut self.ledgers[..]) else {
            return Ok(());
        };
        let batch = self.waiting.front().and_then(|first| first.unmarked.front());
        if let Some(batch) = batch.filter(|_| !self.is_committed)
            && ahead.leap(batch, ledger, &mut self.decoder)?
        {
            return Ok(());
        }
        let Some((segment, piece)) = ahead.scout(ledger.last_piece.unwrap_or(ledger.seen))? else {
            ledger.close();
            return Ok(());
        };
        ledger.enter(segment, &piece, &mut self.decoder);
        // Records may be held back for a marker that was lost there, and nobody else will say so.
        let is_unseen = self.is_committed
            && self.pieces.is_none()
            && piece.finding.as_ref().is_some_and(Finding::is_error);
        if is_unseen && self.waiting.iter().all(|held| held.piece.finding != piece.finding) {
            let progress = self.progress;
            self.ready.push_back(Piece { batches: Default::default(), progress, ..piece });
        }
        Ok(())
    }

    /// Marks what it can of the first piece that waits, and returns whether that is all of it.
    fn mark_first(&mut self) -> bool {
        let Some(first) = self.waiting.front_mut() else { return false };
        let Some(ledger) = first.ledger.map(|it| &mut self.ledgers[it]) else { return true };
        let must_go = match &self.ahead {
            Some(ahead) => ahead.has_finished,
            None => {
                self.pieces.is_none()
                    || !self.is_committed && self.waiting_size > MAX_WAITING_IN_STREAM
            }
        };
        let is_stable = ledger.unreplicated.is_some()
            || first.piece.batches.is_empty()
            || end_of(first.segment, &first.piece) <= ledger.stable();
        if self.is_committed && !must_go && !is_stable {
            return false;
        }
        while let Some(batch) = first.unmarked.front() {
            let is_known = self.is_committed || !ledger.is_open(batch.producer, batch.place);
            let ending = match must_go || is_known {
                true => Some(ledger.ending(batch.producer, batch.place)),
                false => self.ahead.as_mut().and_then(|ahead| ahead.ending(batch)),
            };
            let Some(ending) = ending else { return false };
            let (Ending { transaction, marker, finding }, origin) = (ending, &first.piece.origin);
            if let Some(mut finding) = finding.map(|it| it.in_file(origin.file.clone())) {
                if origin.lacks_offsets {
                    finding = finding.offsets(None, None);
                }
                let finding = Some(finding);
                self.ready
                    .push_back(Piece { finding, ..Piece::empty(origin.clone(), self.progress) });
            }
            first.marks.push(Mark { position: batch.place.position, transaction, marker });
            first.unmarked.pop_front();
        }
        true
    }

    fn release_first(&mut self) {
        let Some(Waiting { segment, mut piece, ledger, marks, .. }) = self.waiting.pop_front()
        else {
            return;
        };
        self.waiting_size -= weight(&piece);
        self.progress = piece.progress;
        if !marks.is_empty() {
            piece.marks = Some(marks.into());
        }
        // Batches outside the selection never ask for their outcomes, which would pile up.
        if let Some(ledger) = ledger.map(|it| &mut self.ledgers[it])
            && ledger.seen == end_of(segment, &piece)
        {
            ledger.forget_ended();
        }
        let is_cut = |&number: &usize| end_of(segment, &piece) > self.ledgers[number].stable();
        let may_stop = self.is_committed && !piece.batches.is_empty();
        let Some(number) = ledger.filter(|it| may_stop && is_cut(it)) else {
            return self.ready.push_back(piece);
        };
        let ledger = &self.ledgers[number];
        let stable = ledger.stable();
        let kept = if stable.segment == segment { stable.position } else { 0 };
        piece.batches.truncate(kept.saturating_sub(piece.position) as usize);
        let stop = Piece::empty(piece.origin.clone(), piece.progress);
        self.ready.push_back(piece);
        if !self.stopped.contains(&number) {
            let finding = describe_stop(ledger, &stop.origin)
                .filter(|it| it.first_offset <= Some(*self.offsets.end()));
            self.ready.push_back(Piece { finding, ..stop });
            self.stopped.push(number);
            if self.ahead.is_some() {
                self.finish();
            }
        }
    }

    /// Damage in what was read ahead may be why a transaction looks open, so its findings stay.
    fn finish(&mut self) {
        let damaged = self.waiting.drain(..).map(|it| it.piece).filter(|it| it.finding.is_some());
        self.ready.extend(damaged.map(|piece| Piece { batches: Default::default(), ..piece }));
        (self.pieces, self.lead_in, self.after_skip, self.ahead) = (None, None, None, None);
    }
}

fn weight(piece: &Piece) -> usize {
    piece.batches.len() + size_of::<Waiting>()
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
            let fix = "With --isolation read_uncommitted, they are shown. For one segment, give its partition's folder, as the marker may be in a later one. `recordscope transactions PARTITION` says how to end a transaction.";
            Finding::warning(Code::OpenTransaction, message, fix).offsets(Some(offset), None)
        }
        None => stale_high_watermark(ledger.unreplicated?.1, None),
    };
    Some(finding.in_file(origin.file.clone()))
}

impl Iterator for Outcomes {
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
