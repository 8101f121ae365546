//! Which offsets a segment really holds, and whether some batches can be its own.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::seek::Seeker;
use super::{Partition, SegmentFiles};
use crate::record::Frame;
use crate::scan::{self, Expected, Piece, ReadOptions, Run, Standing, Stream};

/// The bytes at a segment's end in which its last batch is first looked for, where no index tells.
const FIRST_TAIL_SIZE: u64 = 64 << 10;
/// The default distance between two index entries.
const INDEX_INTERVAL: u64 = 4096;

impl SegmentFiles {
    /// Its batches, judged by its name alone.
    pub(super) fn pieces(&self, options: ReadOptions) -> Stream<Piece> {
        scan::segment_pieces(
            self.segment(),
            self.base_offset.map(Some).map(Expected::of_lone),
            options,
        )
    }

    fn frames_from(&self, start_position: u64) -> impl Iterator<Item = Frame> {
        let pieces = self.pieces(ReadOptions { start_position, ..ReadOptions::default() });
        let frames = |piece: Piece| Vec::from_iter(piece.frames().map(|(_, frame)| frame));
        pieces.map_while(Result::ok).flat_map(frames)
    }

    /// Its first intact batch.
    pub fn first_frame(&self) -> Option<Frame> {
        *self.ends[0].get_or_init(|| self.frames_from(0).next())
    }

    /// Its last intact batch.
    pub fn last_frame(&self) -> Option<Frame> {
        *self.ends[1].get_or_init(|| {
            let indexed =
                Seeker::open(self).map(|it| it.before_offset(i64::MAX)).filter(|&it| it > 0);
            let mut start = indexed.unwrap_or(self.log.size().saturating_sub(FIRST_TAIL_SIZE));
            loop {
                match self.frames_from(start).last() {
                    None if start > 0 => {
                        start = start.saturating_sub(3 * (self.log.size() - start))
                    }
                    last => return last,
                }
            }
        })
    }

    /// The offsets from the one to the other.
    pub fn extent(&self) -> Option<RangeInclusive<i64>> {
        Some(self.first_frame()?.offset..=self.last_frame()?.last_offset)
    }
}

impl Partition {
    /// The last intact batch of the log.
    pub(super) fn last_frame(&self) -> Option<Frame> {
        let last = self.segments.iter().rposition(|segment| segment.last_frame().is_some())?;
        let frames = self.segments[self.segments[last].overlapped_by.clone()].iter();
        let frames = frames.chain([&self.segments[last]]).filter_map(SegmentFiles::last_frame);
        frames.max_by_key(|frame| frame.last_offset)
    }

    /// The intact batch that holds `offset`.
    pub(super) fn frame_at(&self, offset: i64) -> Option<Frame> {
        let start = self.before_offset(offset);
        let mut before = None;
        for frame in self.segments.get(start.segment)?.frames_from(start.position) {
            if frame.last_offset >= offset {
                let may_wrap = frame.is_wrapper() && before.is_some();
                return (frame.offset <= offset || may_wrap).then_some(frame);
            }
            before = Some(frame);
        }
        None
    }

    /// The last batch of the earlier segments that overlap segment `number`.
    pub(super) fn overlap(&self, number: usize) -> Option<Frame> {
        let earlier = self.segments[self.segments[number].overlapped_by.clone()].iter();
        earlier.filter_map(SegmentFiles::last_frame).max_by_key(|frame| frame.last_offset)
    }

    /// The offsets that the names give to segment `number`.
    pub(super) fn named_offsets(&self, number: usize) -> Range<i64> {
        let next = self.segments.get(number + 1).filter(|_| !self.has_overlaps);
        let start = self.segments[number].base_offset.unwrap_or(0);
        start..next.and_then(|next| next.base_offset).unwrap_or(start.saturating_add(1 << 31))
    }

    /// What the scanner is to expect of segment `number`.
    pub(super) fn expected(self: &Arc<Self>, number: usize) -> Option<Expected> {
        let base = self.segments[number].base_offset;
        if self.is_lone || self.has_overlaps {
            return (base.is_some() || self.is_one_segment).then(|| Expected::of_lone(base));
        }
        let (mut offsets, partition) = (self.named_offsets(number), self.clone());
        if number + 1 == self.segments.len() {
            offsets.end = offsets.end.min(self.checkpoints.high_watermark.unwrap_or(i64::MAX));
        }
        let judge = move |run: &Run| match partition.admits(number, run) {
            true if partition.is_in_place(number, run) => Standing::InPlace,
            true => Standing::Possible,
            false => Standing::Foreign,
        };
        Some(Expected { offsets, judge: Some(Arc::new(judge)) })
    }

    /// Whether the segment's name or its index puts the run where it is.
    fn is_in_place(&self, number: usize, run: &Run) -> bool {
        let files = &self.segments[number];
        // A compacted log is many runs in a row, of which none competes with another.
        let is_contested =
            run.previous.is_none_or(|previous| previous >= run.first) || run.precedes_damage;
        let entry = || Seeker::open(files)?.entry_before(run.bytes.end - 1);
        run.bytes.start == 0 && files.base_offset == Some(run.first)
            || is_contested
                && entry().is_some_and(|it| {
                    it.position as u64 >= run.bytes.start
                        && (run.first..=run.last).contains(&it.offset)
                })
    }

    fn admits(&self, number: usize, run: &Run) -> bool {
        let own = self.named_offsets(number);
        let (is_first_in, is_last_in) = (own.contains(&run.first), own.contains(&run.last));
        if is_first_in && is_last_in {
            return number + 1 < self.segments.len() || self.can_end_log(run);
        }
        // A file that was renamed, or that has changed places with another, is still the only copy.
        let is_expected = run.first == own.start && run.bytes.start == 0
            || is_first_in && run.previous.is_some_and(|previous| previous + 1 == run.first);
        let has_place = |offset| own.contains(&offset) || self.lacks_in_place(offset, run);
        is_expected
            || (is_first_in || is_last_in || self.is_misnamed(number))
                && has_place(run.first)
                && has_place(run.last)
    }

    /// Whether none of its batches are where its name says.
    fn is_misnamed(&self, number: usize) -> bool {
        let (own, extent) = (self.named_offsets(number), self.segments[number].extent());
        extent.is_some_and(|it| !own.contains(it.start()) && !own.contains(it.end()))
    }

    /// Whether the log should have `offset`, and the segment that is named for it does not.
    fn lacks_in_place(&self, offset: i64, run: &Run) -> bool {
        let later = self.segments.partition_point(|it| it.base_offset <= Some(offset));
        let Some(holder) = later.checked_sub(1) else {
            return Some(run.last) >= self.segments[0].base_offset
                || self.missing_start().is_some();
        };
        let is_past_end = later == self.segments.len()
            && self.checkpoints.high_watermark <= Some(offset)
            && !self.is_misnamed(holder);
        !is_past_end && self.segments[holder].extent().is_none_or(|it| !it.contains(&offset))
    }

    /// No later segment bounds the last one, but its index and the high watermark do.
    fn can_end_log(&self, run: &Run) -> bool {
        let (Some(last), high_watermark) = (self.segments.last(), self.checkpoints.high_watermark)
        else {
            return true;
        };
        let base = last.base_offset.unwrap_or(0);
        let expected = run.previous.map(|previous| previous.saturating_add(1));
        let expected = expected.or((run.bytes.start == 0).then_some(base));
        if expected == Some(run.first) || high_watermark > Some(run.last) {
            return true;
        }
        // Without the gap before it, the one batch would end just at the high watermark.
        let right_end =
            expected.map(|it| it.saturating_add(run.last.abs_diff(run.first) as i64 + 1));
        let is_shifted = run.batches == 1 && right_end.is_some() && right_end == high_watermark;
        // Every offset takes a byte at least, unless compaction has removed its record.
        let indexed = Seeker::open(last).and_then(|seeker| seeker.last_entry());
        let (offset, position) = indexed.map_or((base, 0), |it| (it.offset, it.position as u64));
        let room = run.bytes.start.saturating_sub(position).max(INDEX_INTERVAL);
        let ceiling = offset.saturating_add_unsigned(room).max(high_watermark.unwrap_or(0));
        !is_shifted && (run.first <= ceiling || self.may_be_compacted())
    }

    /// The same, with the segments in the order of what they hold and not of their names.
    pub fn in_offset_order(self: &Arc<Self>) -> Option<Self> {
        let renamed = |number: usize| {
            let (own, first) = (self.named_offsets(number), self.segments[number].first_frame()?);
            let is_its_own = || {
                let options = ReadOptions::default();
                let segment = self.segments[number].segment();
                let mut pieces = scan::segment_pieces(segment, self.expected(number), options);
                pieces.find_map(|piece| Frame::peek(&piece.ok()?.batches)) == Some(first)
            };
            (!own.contains(&first.offset) && is_its_own()).then_some((number, first))
        };
        let numbers = (0..self.segments.len()).filter(|_| !self.is_lone && !self.has_overlaps);
        let renamed: Vec<_> = numbers.filter_map(renamed).collect();
        let mut ordered = (!renamed.is_empty()).then(|| Self::clone(self))?;
        for (number, first) in renamed {
            let files = &mut ordered.segments[number];
            // A compressed message hides its first offset, which the name that it had still shows.
            let named = self
                .segments
                .iter()
                .filter_map(|it| it.base_offset)
                .filter(|&it| it <= first.offset);
            let base = first.first_offset().or(named.max()).unwrap_or(0);
            *files = SegmentFiles::new(files.log.clone(), files.origin.clone(), Some(base));
        }
        ordered.segments.sort_by_key(|segment| (segment.base_offset, segment.log.size()));
        Some(ordered)
    }
}
