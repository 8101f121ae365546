//! Which transactions are open, and how the others ended, as far as a log has been read.
//!
//! A transaction runs from a producer's first transactional batch to its next marker. Only the id
//! matches the two: a fenced or timed-out producer's marker has a later epoch than its data.
//! Where offsets are lost on the way, that marker may be a later transaction's, so the batches
//! before the gap are judged apart.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::coordinator::{CoordinatorLog, PreviousMarker};
use super::ending::{Ending, LastBatch, Witness, rebuild_marker};
use super::lost_marker::{Gap, Loss, MarkerEvidence, Verdict};
use super::{Partition, Place};
use crate::broker_files::{FileKind, ProducerEntry, read_producer_snapshot};
use crate::finding::{Code, Finding};
use crate::record::control::ControlType;
use crate::record::{BatchHeader, BatchStart, Decoder, Transaction};
use crate::scan::Piece;
use crate::wire::Cursor;

/// A marker is a few dozen bytes; this only bounds a false one.
const MAX_MARKER_SIZE: usize = 1 << 20;
/// A broker writes a marker's batch in 78 bytes, and compaction adds a few.
const LARGEST_REAL_MARKER: usize = 96;
/// Stands for a loss that has no offsets.
const UNKNOWN_GAP: Gap = Gap { offsets: 0..0, loss: Loss::Missing };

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
    piece.batch_starts().filter_map(|(at, peeked)| {
        let span = at..at + peeked.size();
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

/// What it takes for batches to follow each other with nothing lost between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Order {
    /// No damage: compaction and filters leave gaps in the offsets, but none that hide a marker.
    #[default]
    Stored,
    /// Besides, offsets that rise, as a tool's dump may hold records twice.
    Dumped,
    /// Besides, no gap from one fetch to the next, as a consumer may seek.
    Fetched,
    /// No lost packets, and one producer epoch. Offsets say nothing, as others write in between.
    Produced,
}

/// Batches of an open transaction with nothing lost between them.
struct Run {
    start: Place,
    first_offset: i64,
    last: LastBatch,
    previous_marker: Option<PreviousMarker>,
    /// What was lost after them.
    gap: Option<Gap>,
    /// That it may have ended there, for whoever writes or advises a marker.
    doubt: Option<Box<Finding>>,
}

/// Bytes that were lost since the last batch.
#[derive(Clone, Copy)]
struct Damage {
    /// Their header, if they are one batch that is too large for a marker.
    data: Option<BatchStart>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    partition: Option<Arc<Partition>>,
    /// Read at the first gap that an open transaction reaches.
    evidence: Option<MarkerEvidence>,
    /// Read where that does not tell.
    coordinator: Option<CoordinatorLog>,
    /// Each producer's last marker since the last loss.
    last_markers: HashMap<i64, PreviousMarker>,
    /// Whether those are all since offset 0.
    has_seen_all: bool,
    order: Order,
    /// Each producer's open transaction.
    open: HashMap<i64, Vec<Run>>,
    /// The same by place and producer, with the first offset.
    first_offsets: BTreeMap<(Place, i64), i64>,
    /// A plain commit is left out, unless its marker is kept.
    ended: HashMap<i64, VecDeque<(Range<Place>, Ending)>>,
    pub(super) keeps_markers: bool,
    /// The offsets that have been given to rebuilt markers.
    rebuilt: HashSet<i64>,
    /// What lies before this has been entered.
    pub seen: Place,
    /// Where the last piece starts. A scan from there can tell whether what follows it is a repeat.
    pub(super) last_piece: Option<Place>,
    /// The offset after the last batch, while a transaction is open.
    next_offset: i64,
    damage: Option<Damage>,
    /// What lies before this offset was in the snapshot.
    snapshot_offset: Option<i64>,
    high_watermark: Option<i64>,
    /// The first batch that reaches the high watermark, and its offset. Nothing later counts.
    pub unreplicated: Option<(Place, i64)>,
}

impl Ledger {
    /// Knows nothing of what comes before the first piece, which no later outcome depends on.
    pub(super) fn new(partition: Option<&Arc<Partition>>, order: Order) -> Self {
        Self { partition: partition.cloned(), order, ..Self::default() }
    }

    /// Starts from the last snapshot at or before `offset`; the log is to be entered from `seen` on.
    /// Like a broker's, it ends at the high watermark.
    pub fn resume(partition: &Arc<Partition>, offset: i64) -> Self {
        let checkpoints = partition.checkpoints;
        let high_watermark =
            checkpoints.high_watermark.map(|it| it.max(checkpoints.log_start.unwrap_or(0)));
        let offset = offset.min(high_watermark.unwrap_or(i64::MAX));
        Self { high_watermark, ..Self::from_snapshot(partition, offset) }
    }

    /// The same without that end. What the snapshot has as open starts at [`Place::START`].
    pub(super) fn from_snapshot(partition: &Arc<Partition>, offset: i64) -> Self {
        let mut ledger = Self::new(Some(partition), Order::Stored);
        let Some((at, producers)) = partition.producer_snapshot(offset) else { return ledger };
        (ledger.seen, ledger.snapshot_offset) = (partition.before_offset(at), Some(at));
        ledger.next_offset = at;
        for producer in producers.iter().filter(|it| it.transaction_first_offset >= 0) {
            let first_offset = producer.transaction_first_offset;
            let last = LastBatch {
                producer_id: producer.producer_id,
                producer_epoch: producer.producer_epoch,
                last_offset: first_offset,
                leader_epoch: -1,
                timestamp: producer.timestamp,
            };
            ledger.write(Place::START, first_offset, last);
        }
        ledger
    }

    /// Enters the batches of `piece` that are new, and the damage after them. Returns false if it
    /// saw that none is in a transaction.
    pub fn enter(&mut self, segment: usize, piece: &Piece, decoder: &mut Decoder) -> bool {
        let end = Place { segment, position: piece.position + piece.batches.len() as u64 };
        let mut may_have_transactions = true;
        if !piece.batches.is_empty() && end > self.seen && self.unreplicated.is_none() {
            if self.seen == Place::START {
                self.has_seen_all = piece.frame_at(0).is_some_and(|first| first.offset == 0);
            }
            may_have_transactions = self.has_open() || piece.has_transactions();
            if may_have_transactions || self.high_watermark.is_some() {
                self.enter_batches(segment, piece, decoder);
            }
            (self.seen, self.damage) = (end, None);
            self.last_piece = Some(Place { segment, position: piece.position });
        }
        if let Some(finding @ &Finding { start: Some(start), end: Some(end), .. }) =
            piece.finding.as_ref()
            && (finding.is_error() || !piece.evidence.is_empty())
            && (Place { segment, position: start }) >= self.seen
        {
            let is_data = |it: &BatchStart| {
                start + it.size() as u64 == end && it.size() > LARGEST_REAL_MARKER
            };
            self.damage = Some(Damage { data: BatchStart::peek(&piece.evidence).filter(is_data) });
        }
        let is_loss = |it: &Finding| it.is_error() || it.code == Code::MissingOffsets;
        if piece.finding.as_ref().is_some_and(is_loss) {
            self.forget_markers();
        }
        may_have_transactions
    }

    fn enter_batches(&mut self, segment: usize, piece: &Piece, decoder: &mut Decoder) {
        let mut is_first = true;
        for (span, header) in headers(piece) {
            let place = Place { segment, position: piece.position + span.start as u64 };
            // A second reader that starts within a segment may keep the repeat of a batch.
            let is_repeat = segment == self.seen.segment
                && header.last_offset < self.next_offset
                && self.partition().is_some_and(|it| !it.is_lone);
            let is_in_snapshot = self.snapshot_offset.is_some_and(|at| header.last_offset < at);
            if place < self.seen || is_repeat || is_in_snapshot {
                continue;
            }
            self.snapshot_offset = None;
            if std::mem::take(&mut is_first)
                && self.has_open()
                && let Some(gap) = self.gap_before(segment, header.base_offset)
            {
                self.lose(&gap);
            }
            if self.high_watermark.is_some_and(|offset| header.last_offset >= offset) {
                self.unreplicated = Some((place, header.base_offset));
                return self.close();
            }
            // The cleaner may have removed whole transactions, with their markers.
            if header.base_offset != self.next_offset
                && (!self.last_markers.is_empty() || self.has_seen_all)
                && self.partition().is_some_and(|it| it.may_be_compacted())
            {
                self.forget_markers();
            }
            self.next_offset = header.last_offset.saturating_add(1);
            if header.control {
                self.enter_control(place, &header, &piece.batches[span], decoder);
            } else if header.transactional {
                self.write(place, header.base_offset, (&header).into());
                let salvaged = self.partition().map(|it| &it.known_losses().in_doubt);
                if salvaged.is_some_and(|in_doubt| in_doubt.contains(&header.last_offset)) {
                    interrupt(self.open.entry(header.producer_id).or_default(), &UNKNOWN_GAP);
                }
            }
        }
    }

    fn enter_control(
        &mut self,
        place: Place,
        header: &BatchHeader,
        batch: &[u8],
        decoder: &mut Decoder,
    ) {
        let marker = Marker::read(batch, decoder);
        // A transaction without records has its place in the coordinator's log too.
        match marker {
            Some(Marker { is_commit, .. }) => {
                let last = PreviousMarker::At { timestamp: header.max_timestamp, is_commit };
                self.last_markers.insert(header.producer_id, last)
            }
            None => {
                self.has_seen_all = false;
                self.last_markers.remove(&header.producer_id)
            }
        };
        let Some(runs) = self.open.get_mut(&header.producer_id) else { return };
        match marker {
            Some(marker) => {
                let mut ending = Ending::of(Transaction::ended_by(marker.is_commit));
                ending.marker = self.keeps_markers.then(|| Bytes::copy_from_slice(batch));
                self.settle(header.producer_id, Some(ending), place, header.base_offset);
            }
            None if header.record_count > 0 => {
                let offsets = header.base_offset..self.next_offset;
                interrupt(runs, &Gap { offsets, loss: Loss::WithinSegment });
            }
            None => {}
        }
    }

    /// What may hide a marker between the last batch and one at `offset`, which starts a piece.
    fn gap_before(&self, segment: usize, offset: i64) -> Option<Gap> {
        let offsets = self.next_offset..offset;
        let is_same_segment = segment == self.seen.segment;
        let loss = match (self.damage, self.order) {
            (_, Order::Produced) => return None,
            _ if offsets.start == offsets.end => return None,
            (Some(Damage { data: Some(lost) }), _)
                if lost.offset == offsets.start && lost.last_offset == offset.saturating_sub(1) =>
            {
                return None;
            }
            (Some(_), _) if is_same_segment => Loss::WithinSegment,
            (Some(_), _) => Loss::Damage,
            (None, Order::Fetched) => Loss::Missing,
            (None, Order::Dumped) => offsets.is_empty().then_some(Loss::Missing)?,
            (None, Order::Stored)
                if offsets.is_empty() && !is_same_segment && self.partition().is_some() =>
            {
                Loss::Missing
            }
            (None, Order::Stored) => {
                // Compaction removes a marker only after all the records of its transaction.
                let partition = self.partition()?;
                let is_missing =
                    !is_same_segment && partition.lacks_batches_before(segment, &offsets);
                is_missing.then_some(Loss::Missing)?
            }
        };
        Some(Gap { offsets, loss })
    }

    fn forget_markers(&mut self) {
        self.last_markers.clear();
        self.has_seen_all = false;
    }

    fn lose(&mut self, gap: &Gap) {
        self.open.values_mut().for_each(|runs| interrupt(runs, gap));
    }

    /// Something is lost of a capture or a dump, and nothing says of which partition.
    pub(super) fn lose_anything(&mut self) {
        match self.order {
            Order::Produced => self.lose(&UNKNOWN_GAP),
            _ => self.damage = Some(Damage { data: None }),
        }
    }

    fn write(&mut self, start: Place, first_offset: i64, last: LastBatch) {
        let runs = self.open.entry(last.producer_id).or_default();
        let is_fenced = |run: &Run| run.last.producer_epoch != last.producer_epoch;
        if self.order == Order::Produced && runs.last().is_some_and(is_fenced) {
            interrupt(runs, &UNKNOWN_GAP);
        }
        match runs.last_mut() {
            Some(run) if run.gap.is_none() => return run.last = last,
            Some(_) => {}
            None => drop(self.first_offsets.insert((start, last.producer_id), first_offset)),
        }
        let never = (self.has_seen_all && runs.is_empty()).then_some(PreviousMarker::Never);
        let previous_marker = self.last_markers.remove(&last.producer_id).or(never);
        runs.push(Run { start, first_offset, last, previous_marker, gap: None, doubt: None });
    }

    /// A coordinator has accepted the end of a transaction, whose produced batches this ledger has.
    pub(super) fn end_produced(&mut self, producer: i64, is_commit: bool) {
        if self.order == Order::Produced {
            let ending = Ending::of(Transaction::ended_by(is_commit));
            self.settle(producer, Some(ending), self.seen, i64::MAX);
        }
    }

    /// Nothing more will be entered: judges what has a gap after it, and leaves the rest open.
    pub fn close(&mut self) {
        let mut intact_to = self.next_offset;
        let was_longer = self.partition().filter(|_| self.has_open()).is_some_and(|partition| {
            partition.checkpoints.high_watermark > Some(intact_to)
                || partition.judge_end(intact_to, false).is_some()
                || partition
                    .files(FileKind::TransactionIndex)
                    .any(|(base, _)| base >= Some(intact_to))
        });
        if self.unreplicated.is_none() && (self.damage.is_some() || was_longer) {
            let loss = if self.damage.is_some() { Loss::Damage } else { Loss::Missing };
            self.lose(&Gap { offsets: intact_to..i64::MAX, loss });
            intact_to = i64::MAX;
        }
        let mut producers = Vec::from_iter(self.open.keys().copied());
        producers.sort_unstable();
        producers.into_iter().for_each(|it| self.settle(it, None, Place::END, intact_to));
    }

    /// Gives each run of a transaction its outcome, from the last backwards. The last one has
    /// `ending`, which is `None` while it is open, and reaches to `end`, at the offset `intact_to`.
    fn settle(
        &mut self,
        producer: i64,
        mut ending: Option<Ending>,
        mut end: Place,
        mut intact_to: i64,
    ) {
        let Some(runs) = self.open.remove(&producer) else { return };
        self.first_offsets.remove(&(runs[0].start, producer));
        let (mut ended, mut open) = (Vec::new(), Vec::new());
        for mut run in runs.into_iter().rev() {
            if let Some(gap) = &run.gap {
                let later = ending.as_ref().map(|it| it.transaction);
                match self.judge(&run, gap, later, intact_to) {
                    // With no later marker it stays open, and holds back what follows.
                    Some(Ending { transaction: Transaction::Open, finding, .. })
                        if later.is_none() =>
                    {
                        run.doubt = finding.filter(|_| self.keeps_markers);
                    }
                    own => ending = own.or(ending),
                }
                intact_to = gap.offsets.start;
            }
            let span = run.start..std::mem::replace(&mut end, run.start);
            match &mut ending {
                None => open.push(run),
                Some(Ending {
                    transaction: Transaction::Committed,
                    marker: None,
                    finding: None,
                }) => {}
                Some(own) => {
                    ended.push((span, Ending { finding: own.finding.take(), ..own.clone() }))
                }
            }
        }
        if !ended.is_empty() {
            self.ended.entry(producer).or_default().extend(ended.into_iter().rev());
        }
        open.reverse();
        if let Some(first) = open.first() {
            self.first_offsets.insert((first.start, producer), first.first_offset);
            self.open.insert(producer, open);
        }
    }

    /// `None` if the run shares the outcome of what follows its gap, which is `later`.
    fn judge(
        &mut self,
        run: &Run,
        gap: &Gap,
        later: Option<Transaction>,
        intact_to: i64,
    ) -> Option<Ending> {
        let Run { first_offset, last, .. } = run;
        if self.evidence.is_none() {
            self.evidence = self.partition().map(MarkerEvidence::read);
        }
        let judge =
            |it: &MarkerEvidence| it.judge(last.producer_id, last.last_offset, gap, intact_to);
        let (is_commit, offset, witness) = match (self.evidence.as_ref().map(judge), later) {
            (Some(Verdict::Aborted(offset)), _) => (false, Some(offset), Witness::Index),
            (Some(Verdict::Committed), _) => (true, self.free_offset(gap), Witness::Index),
            (Some(Verdict::Continued), _)
            | (Some(Verdict::NotAborted), Some(Transaction::Committed)) => return None,
            (verdict, _) => match self.ask_coordinator(run) {
                Some(told) if told == later.unwrap_or(Transaction::Open) => return None,
                Some(Transaction::Committed) => (true, self.free_offset(gap), Witness::Coordinator),
                Some(Transaction::Aborted) if verdict != Some(Verdict::NotAborted) => {
                    (false, self.free_offset(gap), Witness::Coordinator)
                }
                _ => return Some(Ending::in_doubt(*first_offset, last, gap)),
            },
        };
        let offset = offset.filter(|_| self.keeps_markers);
        let marker = offset.and_then(|offset| rebuild_marker(last, offset, is_commit));
        Some(Ending { marker, ..Ending::lost(is_commit, witness, *first_offset, last, gap) })
    }

    fn ask_coordinator(&mut self, run: &Run) -> Option<Transaction> {
        let partition = self.partition()?.clone();
        let log = self.coordinator.get_or_insert_with(|| CoordinatorLog::read(&partition));
        log.outcome(&run.last, run.previous_marker)
    }

    /// The browser's small engine reads no partitions, and is built without their evidence.
    fn partition(&self) -> Option<&Arc<Partition>> {
        self.partition.as_ref().filter(|_| cfg!(feature = "complete"))
    }

    /// An offset that a lost marker can have had.
    fn free_offset(&mut self, gap: &Gap) -> Option<i64> {
        let evidence = self.evidence.as_ref().filter(|_| self.keeps_markers)?;
        gap.offsets.clone().find(|&it| !evidence.has_abort_at(it) && self.rebuilt.insert(it))
    }

    /// Before this, the outcome of every transaction is known.
    pub fn stable(&self) -> Place {
        let open = self.first_offsets.keys().next().map(|&(place, _)| place);
        open.or(self.unreplicated.map(|(place, _)| place)).unwrap_or(self.seen)
    }

    /// The first offset and the producer of the oldest open transaction.
    pub fn oldest_open(&self) -> Option<(i64, i64)> {
        self.open_transactions().map(|(producer, offset)| (offset, producer)).min()
    }

    /// The producer and the first offset of each.
    pub(super) fn open_transactions(&self) -> impl Iterator<Item = (i64, i64)> {
        self.first_offsets.iter().map(|(&(_, producer), &offset)| (producer, offset))
    }

    pub(super) fn has_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// Whether the producer's batch at `place` is in an open transaction.
    pub(super) fn is_open(&self, producer: i64, place: Place) -> bool {
        self.open.get(&producer).is_some_and(|runs| runs[0].start <= place)
    }

    /// The outcome of a batch that has been entered. Must be asked in the order of the log, as it
    /// forgets what ended before `place`. Each finding is given once.
    pub(super) fn ending(&mut self, producer: i64, place: Place) -> Ending {
        if let Some(spans) = self.ended.get_mut(&producer) {
            while spans.front().is_some_and(|(span, _)| span.end <= place) {
                spans.pop_front();
            }
            match spans.front_mut() {
                Some((span, ending)) if span.start <= place => {
                    return Ending { finding: ending.finding.take(), ..ending.clone() };
                }
                Some(_) => {}
                None => drop(self.ended.remove(&producer)),
            }
        }
        let mut open = self.open.get_mut(&producer).into_iter().flatten();
        match open.rfind(|run| run.start <= place) {
            Some(run) => Ending { finding: run.doubt.take(), ..Ending::of(Transaction::Open) },
            None => Ending::of(Transaction::Committed),
        }
    }

    /// For a stretch of the log that is only passed over.
    pub fn forget_ended(&mut self) {
        self.ended.clear();
    }

    /// For a reader that leaves out what comes next, and needs no outcome of what came before.
    pub(super) fn forget_open(&mut self) {
        self.open.clear();
        self.forget_markers();
        self.first_offsets.clear();
    }
}

/// Gaps with none of the transaction's batches between them count as one.
fn interrupt(runs: &mut [Run], gap: &Gap) {
    let Some(run) = runs.last_mut() else { return };
    run.gap = Some(match run.gap.take() {
        // Nothing bounds it then, so no index can tell what it holds.
        Some(earlier) if earlier.offsets.is_empty() => earlier,
        Some(earlier) => {
            Gap { offsets: earlier.offsets.start..gap.offsets.end, loss: Loss::Missing }
        }
        None => gap.clone(),
    });
}
