//! Reads a range of a partition, and checks its batches against the offsets that it should have.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::loss::{READ_A_COPY, changed_file, judge_closed_end};
use super::seek::{HEAD_SIZE, Seeker};
use super::{Partition, REFETCH_METADATA, SegmentFiles};
use crate::finding::{Code, Finding};
use crate::limits::TIME_LOOKUP_BUDGET;
use crate::record::{BatchStart, RESTORE};
use crate::scan::{self, Piece, ReadOptions, Stream};
use crate::source::{ReadError, Source};

/// The position of a batch in a partition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// Counted from 0.
    pub segment: usize,
    pub position: u64,
}

impl Place {
    pub const START: Self = Self { segment: 0, position: 0 };
    pub const END: Self = Self { segment: usize::MAX, position: 0 };
}

impl Partition {
    /// A place before which every record has a lower offset.
    pub fn before_offset(&self, offset: i64) -> Place {
        let later = self.segments.partition_point(|it| it.base_offset.is_none_or(|b| b <= offset));
        let mut segment = later.saturating_sub(1);
        if let Some(earlier) = self.segments.get(segment).map(|it| it.overlapped_by.start..later)
            && self.has_overlaps
        {
            // The first that reaches the offset, or else the one that comes closest.
            let reach = |&it: &usize| {
                self.segments[it].last_intact_batch().map(|it| it.last_offset.min(offset))
            };
            segment = earlier.rev().max_by_key(reach).unwrap_or(segment);
        }
        let files = self.segments.get(segment).filter(|it| it.base_offset < Some(offset));
        let seeker = files.and_then(Seeker::open);
        Place { segment, position: seeker.map_or(0, |seeker| seeker.before_offset(offset)) }
    }

    /// A place with about `bytes` before it.
    pub fn before_bytes(&self, mut bytes: u64) -> Place {
        for (segment, files) in self.segments.iter().enumerate() {
            if bytes < files.log.size() {
                let position = match Seeker::open(files) {
                    _ if bytes == 0 => None,
                    Some(seeker) => Some(seeker.before_position(bytes)),
                    None => Seeker::of_log(files).and_then(|it| it.search_from(bytes)),
                };
                return Place { segment, position: position.unwrap_or(0) };
            }
            bytes -= files.log.size();
        }
        Place::END
    }

    pub fn bytes_before(&self, place: Place) -> u64 {
        let whole = self.segments.iter().take(place.segment).map(|segment| segment.log.size());
        whole.sum::<u64>() + place.position
    }

    /// The highest timestamp in the time indexes of closed segments. Nothing has checked it.
    pub fn claimed_max_timestamp(&self) -> Option<i64> {
        self.segments.iter().filter_map(|it| Some(Seeker::open(it)?.claimed_max()?.timestamp)).max()
    }

    /// Where records from `time` on may start in a segment, and its highest timestamp if known.
    fn before_time(&self, segment: usize, time: i64) -> (Option<u64>, Option<i64>) {
        let files = &self.segments[segment];
        // Each segment gets its share of the budget. One that fits in it is simply read.
        let share = TIME_LOOKUP_BUDGET / self.segments.len();
        let is_large = files.log.size() > share as u64;
        let Some(seeker) = is_large.then(|| Seeker::open(files)).flatten() else {
            return (Some(0), None);
        };
        let is_closed = segment + 1 < self.segments.len();
        let max = is_closed.then(|| seeker.max_timestamp((share / HEAD_SIZE).max(4))).flatten();
        (max.is_none_or(|max| max >= time).then(|| seeker.before_time(time)), max)
    }

    /// A place from `start` on, before which the indexes show every record to be earlier.
    pub fn skip_to_time(&self, start: Place, time: i64) -> Place {
        let first = (start.segment..self.segments.len()).find_map(|segment| {
            Some(Place { segment, position: self.before_time(segment, time).0? })
        });
        first.unwrap_or(Place::END).max(start)
    }

    /// Its pieces, each with the number of its segment. Deleted records are among them.
    pub fn walk(self: &Arc<Self>, places: Range<Place>, options: ReadOptions) -> Walk {
        Walk {
            bytes_before: self.bytes_before(Place { position: 0, ..places.start }),
            partition: self.clone(),
            places,
            options,
            since: None,
            current: None,
            highest: None,
            skipped: None,
            has_begun: false,
            ready: VecDeque::new(),
        }
    }
}

pub(crate) struct Walk {
    partition: Arc<Partition>,
    /// What is left, from the start of the current segment's part on.
    places: Range<Place>,
    options: ReadOptions,
    since: Option<i64>,
    bytes_before: u64,
    current: Option<Current>,
    /// The highest offset so far.
    highest: Option<i64>,
    /// The segment just before, if it was left out for its timestamps.
    skipped: Option<usize>,
    has_begun: bool,
    ready: VecDeque<(usize, Piece)>,
}

/// The segment being read.
struct Current {
    pieces: Stream<Piece>,
    max_timestamp: Option<i64>,
    /// The last batch of the earlier segments, if this one may hold it too.
    overlap: Option<BatchStart>,
    /// The offset that should come next, unless damage or a seek hides that.
    next_offset: Option<i64>,
    has_batches: bool,
    follows_finding: bool,
    /// Where the log looks compacted, one gap stands for all of the segment's.
    are_gaps_told: bool,
}

impl Walk {
    /// From here on, leaves out what the indexes show to be earlier than `time`.
    pub fn skip_before(&mut self, time: i64) {
        self.since = Some(time);
        if self.current.as_ref().and_then(|it| it.max_timestamp).is_some_and(|max| max < time) {
            self.skip_segment();
        }
    }

    /// Checks for a gap before a start that was found by time, as lost segments may have held
    /// selected records.
    pub fn look_back(&mut self) {
        self.skipped = self.places.start.segment.checked_sub(1);
    }

    fn files(&self) -> &SegmentFiles {
        &self.partition.segments[self.places.start.segment]
    }

    /// The base offset in the next segment's name. If there is one, the current segment is closed.
    fn next_base(&self) -> Option<i64> {
        let next = self.partition.segments.get(self.places.start.segment + 1);
        next.filter(|_| !self.partition.has_overlaps)?.base_offset
    }

    fn enter_segment(&mut self) {
        let Place { segment, position } = self.places.start;
        let (start, max_timestamp) =
            self.since.map_or((Some(0), None), |time| self.partition.before_time(segment, time));
        let Some(mut start_position) = start.map(|start| start.max(position)) else {
            return self.skip_segment();
        };
        // A gap just before this segment may have held records that would not be skipped.
        if let Some(skipped) = self.skipped.take().filter(|_| start_position == 0) {
            let last = self.partition.segments[skipped].last_intact_batch();
            let next = last.map(|last| last.last_offset.saturating_add(1));
            let gap = next.and_then(|next| self.partition.judge_gap_after(skipped, next));
            gap.into_iter().for_each(|finding| self.report(finding));
        }
        self.files().misnaming().into_iter().for_each(|finding| self.report(finding));
        let base = self.files().base_offset;
        let overlap = self.partition.overlap(segment).filter(|it| Some(it.last_offset) >= base);
        let mut next_offset = base.filter(|_| start_position == 0);
        if let Some(overlap) = overlap {
            let seeker = Seeker::open(self.files());
            let repeated = seeker.map_or(0, |it| it.before_offset(overlap.last_offset));
            next_offset = Some(overlap.last_offset + 1).filter(|_| start_position <= repeated);
            start_position = start_position.max(repeated);
            self.highest = self.highest.max(Some(overlap.last_offset));
        }
        let (options, expected) = (
            ReadOptions { start_position, ..self.options },
            self.partition.expected(segment, start_position),
        );
        self.current = Some(Current {
            pieces: scan::segment_pieces(self.files().segment(), expected, options),
            max_timestamp,
            overlap,
            next_offset,
            has_batches: start_position > 0,
            follows_finding: false,
            are_gaps_told: false,
        });
    }

    fn skip_segment(&mut self) {
        self.skipped = Some(self.places.start.segment);
        self.leave_segment();
    }

    fn leave_segment(&mut self) {
        self.bytes_before += self.files().log.size();
        self.places.start = Place { segment: self.places.start.segment + 1, position: 0 };
        self.current = None;
    }

    fn report(&mut self, finding: Finding) {
        let files = self.partition.segments.get(self.places.start.segment);
        let origin =
            files.map_or_else(|| Arc::new(self.partition.origin()), |it| it.origin.clone());
        let file = finding.file.clone().or_else(|| origin.file.clone());
        let piece = Piece {
            finding: Some(finding.in_file(file)),
            ..Piece::empty(origin, self.bytes_before)
        };
        self.ready.push_back((self.places.start.segment, piece));
    }

    fn pass_on(&mut self, mut piece: Piece) {
        let segment = self.places.start.segment;
        let is_past_end = segment == self.places.end.segment && cut(&mut piece, self.places.end);
        if let Some((finding, next)) = piece.finding.as_mut().zip(self.next_base()) {
            judge_closed_end(finding, next);
        }
        let damage = piece.finding.as_mut().filter(|finding| finding.is_error());
        if let Some(damage) = damage.filter(|_| self.partition.is_metadata_log()) {
            damage.fix = REFETCH_METADATA.into();
        }
        piece.progress += self.bytes_before;
        self.leave_out_overlap(&mut piece);
        if !self.partition.is_lone {
            self.follow_offsets(&mut piece);
        }
        self.ready.push_back((segment, piece));
        if is_past_end {
            self.leave_segment();
        }
    }

    /// Drops what an earlier segment has given already.
    fn leave_out_overlap(&mut self, piece: &mut Piece) {
        let Some(last) = self.current.as_ref().and_then(|it| it.overlap) else { return };
        piece.finding.take_if(|it| it.last_offset.is_some_and(|it| it <= last.last_offset));
        let holder =
            piece.batch_starts().find(|(_, peeked)| peeked.last_offset >= last.last_offset);
        let Some((at, holder)) = holder else { return piece.advance(piece.batches.len()) };
        piece.advance(at);
        let is_twin = holder.last_offset == last.last_offset && holder.crc == last.crc;
        let differs = !is_twin && holder.offset <= last.last_offset;
        if differs && !self.partition.may_be_compacted() {
            let message = format!(
                "This segment and an earlier one hold different records at offset {}, as after an unclean leader election.",
                last.last_offset
            );
            let fix = "`recordscope diff` compares the two files. Leave out the one with the lower leader epoch.";
            let finding = Finding::error(Code::ReplicasDiverged, message, fix);
            self.report(finding.offsets(holder.first_offset(), Some(last.last_offset)));
        }
        if holder.last_offset == last.last_offset {
            piece.advance(holder.size());
        }
        self.current.iter_mut().for_each(|current| current.overlap = None);
    }

    /// Reports the gaps before and among the batches of `piece`, and passes on what precedes each.
    fn follow_offsets(&mut self, piece: &mut Piece) {
        let Some(current) = &mut self.current else { return };
        if let Some(finding) = &piece.finding {
            current.follows_finding = true;
            // Junk bytes that replaced no batch, and findings about the next batch, do not explain
            // a gap.
            if !piece.evidence.is_empty() && finding.code != Code::ZeroTail || finding.is_error() {
                let lost = finding.last_offset.filter(|_| !piece.evidence.is_empty());
                current.next_offset = lost.map(|last| last.saturating_add(1));
            }
        }
        let Some(first) = piece.batch_start_at(0) else { return };
        let is_after_finding = std::mem::take(&mut current.follows_finding);
        let is_first = !std::mem::replace(&mut current.has_batches, true);
        let mut next = current.next_offset.filter(|_| !is_after_finding);
        let mut is_told = current.are_gaps_told;
        let misplaced = is_first.then(|| self.judge_first_batch(&first, piece.position)).flatten();
        if let Some(finding) = misplaced {
            self.report(finding);
            next = None;
        }
        let mut at = 0;
        while let Some(peeked) = piece.batch_start_at(at) {
            // A compressed message must be opened for its first offset, so only a segment's first is.
            let opened = || (is_first && at == 0).then(|| self.files().first_intact_batch())?;
            let gap = next.filter(|&next| peeked.offset > next && !is_told).and_then(|next| {
                let start = peeked.first_offset().or_else(|| Some(opened()?.offset))?;
                self.partition.judge_gap_within(next, start - 1)
            });
            if let Some(finding) = gap {
                let before = Piece { batches: piece.batches.slice(..at), ..piece.clone() };
                self.ready.push_back((self.places.start.segment, before));
                piece.advance(std::mem::take(&mut at));
                piece.previous_offset = None;
                self.report(finding);
                is_told = self.partition.may_be_compacted();
            }
            (next, at) = (Some(peeked.last_offset.saturating_add(1)), at + peeked.size());
        }
        self.highest = self.highest.max(next.map(|next| next - 1));
        if let Some(current) = &mut self.current {
            (current.next_offset, current.are_gaps_told) = (next, is_told);
        }
    }

    /// Compares a segment's first batch with the segments before.
    fn judge_first_batch(&self, first: &BatchStart, position: u64) -> Option<Finding> {
        let start = first.offset;
        let last = self.highest.filter(|&last| start <= last)?;
        let message = format!(
            "The segment starts at offset {start}, and one before it already reaches {last}."
        );
        let fix = format!("One of them was renamed, or does not belong here. {RESTORE}");
        let finding = Finding::error(Code::OffsetOutOfOrder, message, fix);
        Some(finding.at(position..position + first.size() as u64).offsets(Some(start), Some(last)))
    }

    fn judge_log_start(&mut self) {
        let finding = match self.partition.segments.is_empty() {
            true => self.partition.judge_end(0, false),
            false if self.places.start == Place::START => self.partition.missing_start(),
            false => None,
        };
        finding.into_iter().for_each(|finding| self.report(finding));
    }

    /// Compares the end of the current segment with the next one's name, or with the checkpoints.
    fn judge_segment_end(&mut self) {
        let (Some(current), segment) = (&self.current, self.places.start.segment) else { return };
        let reached = self.highest.map(|highest| highest.saturating_add(1));
        let finding = if segment + 1 < self.partition.segments.len() {
            let next = current.next_offset.map(|next| next.max(reached.unwrap_or(0)));
            next.and_then(|next| self.partition.judge_gap_after(segment, next))
        } else {
            // After a seek into damage, nothing shows where the intact batches end.
            let is_known = self.places.start.position == 0 || reached.is_some();
            let end = reached.max(self.files().base_offset).filter(|_| is_known);
            let is_damaged = current.follows_finding && current.next_offset != end;
            end.and_then(|end| self.partition.judge_end(end, is_damaged))
        };
        finding.into_iter().for_each(|finding| self.report(finding));
    }

    /// A broker appends only to its last segment, and rolls it only after that.
    fn check_for_appends(&mut self) {
        let log = &self.files().log;
        let is_last = self.places.start.segment + 1 == self.partition.segments.len();
        if is_last
            && !self.partition.is_lone
            && matches!(log.open(), Ok(Source::Seekable(file)) if file.size() > log.size())
        {
            let message = "The segment has grown since the folder was listed, so newer records and segments may be missing.";
            self.report(Finding::warning(Code::FileChanged, message, READ_A_COPY));
        }
    }

    fn survive(&mut self, error: ReadError) -> Result<(), ReadError> {
        let Some(finding) = changed_file(&error, self.partition.is_lone) else { return Err(error) };
        let last = self.next_base().map(|base| base - 1);
        self.report(finding.offsets(self.files().base_offset, last));
        Ok(())
    }
}

/// Drops what starts at or after `end`, and returns whether the piece reaches it.
fn cut(piece: &mut Piece, end: Place) -> bool {
    if piece.finding.as_ref().and_then(|it| it.start).is_some_and(|at| at >= end.position) {
        piece.finding = None;
        return true;
    }
    let past = piece.batch_starts().find(|(at, _)| piece.position + *at as u64 >= end.position);
    piece.batches.truncate(past.map_or(usize::MAX, |(at, _)| at));
    piece.position + piece.batches.len() as u64 >= end.position
}

impl Iterator for Walk {
    type Item = Result<(usize, Piece), ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            let Some(current) = &mut self.current else {
                if !std::mem::replace(&mut self.has_begun, true) {
                    self.judge_log_start();
                    continue;
                }
                if self.places.is_empty()
                    || self.places.start.segment >= self.partition.segments.len()
                {
                    return None;
                }
                self.enter_segment();
                continue;
            };
            match current.pieces.next() {
                Some(Ok(piece)) => self.pass_on(piece),
                Some(Err(error)) => {
                    let survived = self.survive(error);
                    self.leave_segment();
                    if let Err(error) = survived {
                        self.places.start = Place::END;
                        return Some(Err(error));
                    }
                }
                None => {
                    self.check_for_appends();
                    self.judge_segment_end();
                    self.leave_segment();
                }
            }
        }
        self.ready.pop_front().map(Ok)
    }
}
