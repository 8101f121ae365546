//! Reads a stretch of a partition, and judges what only shows from one segment to the next.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::loss::{READ_A_COPY, changed_file, judge_closed_end};
use super::seek::{HEAD_SIZE, Seeker};
use super::{Partition, SegmentFiles};
use crate::finding::{Code, Finding};
use crate::limits::TIME_LOOKUP_BUDGET;
use crate::record::{Frame, RESTORE};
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
        let segment = later.saturating_sub(1);
        let files = self.segments.get(segment).filter(|it| it.base_offset < Some(offset));
        let seeker = files.and_then(Seeker::open);
        Place { segment, position: seeker.map_or(0, |seeker| seeker.before_offset(offset)) }
    }

    /// A place with at most `bytes` before it.
    pub fn before_bytes(&self, mut bytes: u64) -> Place {
        for (segment, files) in self.segments.iter().enumerate() {
            if bytes < files.log.size() {
                let seeker = Seeker::open(files).filter(|_| bytes > 0);
                return Place {
                    segment,
                    position: seeker.map_or(0, |it| it.before_position(bytes)),
                };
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
            last: None,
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
    /// The batches that came last, if nothing was wrong with them or left out after them.
    last: Option<Piece>,
    ready: VecDeque<(usize, Piece)>,
}

/// The segment being read.
struct Current {
    pieces: Stream<Piece>,
    max_timestamp: Option<i64>,
    is_at_start: bool,
    follows_finding: bool,
}

impl Walk {
    /// From here on, leaves out what the indexes show to be earlier than `time`.
    pub fn skip_before(&mut self, time: i64) {
        self.since = Some(time);
        if self.current.as_ref().and_then(|it| it.max_timestamp).is_some_and(|max| max < time) {
            self.last = None;
            self.leave_segment();
        }
    }

    fn files(&self) -> &SegmentFiles {
        &self.partition.segments[self.places.start.segment]
    }

    /// The name of the segment after the current one, which makes that closed.
    fn next_base(&self) -> Option<i64> {
        self.partition.segments.get(self.places.start.segment + 1)?.base_offset
    }

    fn enter_segment(&mut self) {
        let Place { segment, position } = self.places.start;
        let (start, max_timestamp) =
            self.since.map_or((Some(0), None), |time| self.partition.before_time(segment, time));
        let start = start.map(|start| start.max(position));
        if start != Some(0) {
            self.last = None;
        }
        let Some(start_position) = start else { return self.leave_segment() };
        let options = ReadOptions { start_position, ..self.options };
        self.current = Some(Current {
            pieces: scan::pieces(vec![self.files().segment()], options),
            max_timestamp,
            is_at_start: start_position == 0,
            follows_finding: false,
        });
    }

    fn leave_segment(&mut self) {
        self.bytes_before += self.files().log.size();
        self.places.start = Place { segment: self.places.start.segment + 1, position: 0 };
        self.current = None;
    }

    fn report(&mut self, finding: Finding) {
        let origin = self.files().origin.clone();
        let finding = Some(finding.in_file(origin.file.clone()));
        let piece = Piece { finding, ..Piece::empty(origin, self.bytes_before) };
        self.ready.push_back((self.places.start.segment, piece));
    }

    fn pass_on(&mut self, mut piece: Piece) {
        let segment = self.places.start.segment;
        let is_past_end = segment == self.places.end.segment && cut(&mut piece, self.places.end);
        if let Some((finding, next)) = piece.finding.as_mut().zip(self.next_base()) {
            judge_closed_end(finding, next);
        }
        let Some(current) = &mut self.current else { return };
        let is_sound = piece.finding.is_none() && !current.follows_finding;
        if piece.finding.is_some() || !piece.batches.is_empty() {
            current.follows_finding = piece.finding.is_some();
            let is_first = std::mem::take(&mut current.is_at_start) && is_sound;
            let before = std::mem::replace(&mut self.last, is_sound.then(|| piece.clone()));
            let first = Frame::peek(&piece.batches).filter(|_| is_first && !self.partition.is_lone);
            if let Some(finding) = first.and_then(|first| self.judge_start(&first, before)) {
                self.report(finding);
            }
        }
        piece.progress += self.bytes_before;
        self.ready.push_back((segment, piece));
        if is_past_end {
            self.leave_segment();
        }
    }

    /// Compares a segment's first batch with its name, and with the segment before.
    fn judge_start(&self, first: &Frame, before: Option<Piece>) -> Option<Finding> {
        let base = self.files().base_offset?;
        let previous = before.and_then(|piece| Some(piece.frames().last()?.1.last_offset));
        let span = 0..first.size() as u64;
        if let Some(previous) = previous.filter(|&previous| first.offset <= previous) {
            let message = format!(
                "The segment starts at offset {}, and the one before it already reaches {previous}.",
                first.offset
            );
            let fix = format!("One of the two does not belong here. {RESTORE}");
            let finding = Finding::error(Code::OffsetOutOfOrder, message, fix).at(span);
            return Some(finding.offsets(Some(first.offset), Some(previous)));
        }
        let missing = previous?.checked_add(1).filter(|&next| next < base.min(first.offset))?;
        let cause = match self.partition.checkpoints.cleaned_to {
            Some(cleaned_to) if cleaned_to >= base => return None,
            Some(_) => "No compaction is recorded there, so a segment may have been lost or cut.",
            None => {
                "That is normal if the topic is compacted; otherwise a segment was lost or cut."
            }
        };
        let message = format!("Offsets are missing before this segment. {cause}");
        let fix = "Compare with another replica: recordscope diff LEADER FOLLOWER.";
        let finding = Finding::warning(Code::MissingOffsets, message, fix);
        let finding = finding.kafka("Consumers skip them without an error.");
        Some(finding.offsets(Some(missing), Some(base - 1)))
    }

    /// A broker appends only to its last segment, and rolls it only after that.
    fn check_for_appends(&mut self) {
        let log = &self.files().log;
        let is_last = self.places.start.segment + 1 == self.partition.segments.len();
        if is_last
            && !self.partition.is_lone
            && matches!(log.open(), Ok(Source::Seekable(file)) if file.size() != log.size())
        {
            let message = "The segment has changed size since the folder was listed, so newer records and segments may be missing.";
            self.report(Finding::warning(Code::FileChanged, message, READ_A_COPY));
        }
    }

    fn survive(&mut self, error: ReadError) -> Result<(), ReadError> {
        let Some(finding) = changed_file(&error, self.partition.is_lone) else { return Err(error) };
        let last = self.next_base().map(|base| base - 1);
        self.report(finding.offsets(self.files().base_offset, last));
        self.last = None;
        Ok(())
    }
}

/// Drops what starts at or after `end`, and returns whether the piece reaches it.
fn cut(piece: &mut Piece, end: Place) -> bool {
    if piece.finding.as_ref().and_then(|it| it.start).is_some_and(|at| at >= end.position) {
        piece.finding = None;
        return true;
    }
    let past = piece.frames().find(|(at, _)| piece.position + *at as u64 >= end.position);
    piece.batches.truncate(past.map_or(usize::MAX, |(at, _)| at));
    piece.position + piece.batches.len() as u64 >= end.position
}

impl Iterator for Walk {
    type Item = Result<(usize, Piece), ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            let Some(current) = &mut self.current else {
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
                    self.leave_segment();
                }
            }
        }
        self.ready.pop_front().map(Ok)
    }
}
