//! Which offsets a segment really holds, and whether some batches can be its own.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::seek::Seeker;
use super::{Partition, SegmentFiles};
use crate::record::{BatchHeader, BatchStart, Decoder};
use crate::scan::{self, Expected, Piece, ReadOptions, Run, Standing, Stream};

/// The bytes at a segment's end in which its last batch is first looked for, where no index tells.
const FIRST_TAIL_SIZE: u64 = 64 << 10;
/// A longer run is not left out just for the gap before it, which a cut can leave too.
const MAX_STRAY_SIZE: u64 = 4096;

impl SegmentFiles {
    /// Its batches, judged by its name alone.
    pub(super) fn pieces(&self, options: ReadOptions) -> Stream<Piece> {
        scan::segment_pieces(self.segment(), Some(Expected::of_lone(self.base_offset)), options)
    }

    pub(super) fn frames_from(&self, start_position: u64) -> impl Iterator<Item = BatchStart> {
        let pieces = self.pieces(ReadOptions { start_position, ..ReadOptions::default() });
        let frames = |piece: Piece| Vec::from_iter(piece.batch_starts().map(|(_, peeked)| peeked));
        pieces.map_while(Result::ok).flat_map(frames)
    }

    /// Its first intact batch, whose `offset` is its first one even if it is a compressed message.
    pub fn first_frame(&self) -> Option<BatchStart> {
        *self.ends[0].get_or_init(|| {
            let options = ReadOptions::default();
            let piece =
                self.pieces(options).map_while(Result::ok).find(|it| !it.batches.is_empty())?;
            let (peeked, batch) = piece.frame_at(0).zip(piece.batch_at(0))?;
            let opened =
                || Some(Decoder::default().open(batch, options.batch_size_limit()).ok()?.0);
            let first = peeked.first_offset().or_else(|| Some(opened()?.base_offset));
            Some(BatchStart { offset: first.unwrap_or(peeked.offset), ..peeked })
        })
    }

    /// Its last intact batch.
    pub fn last_frame(&self) -> Option<BatchStart> {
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
    pub(super) fn last_frame(&self) -> Option<BatchStart> {
        let last = self.segments.iter().rposition(|segment| segment.last_frame().is_some())?;
        let frames = self.segments[self.segments[last].overlapped_by.clone()].iter();
        let frames = frames.chain([&self.segments[last]]).filter_map(SegmentFiles::last_frame);
        frames.max_by_key(|peeked| peeked.last_offset)
    }

    /// The intact batch that holds `offset`.
    pub(super) fn frame_at(&self, offset: i64) -> Option<BatchStart> {
        let start = self.before_offset(offset);
        let mut before = None;
        for peeked in self.segments.get(start.segment)?.frames_from(start.position) {
            if peeked.last_offset >= offset {
                let may_wrap = peeked.is_wrapper() && before.is_some();
                return (peeked.offset <= offset || may_wrap).then_some(peeked);
            }
            before = Some(peeked);
        }
        None
    }

    /// Whether a batch's leader epoch contradicts the checkpoint, and the batches around it, of
    /// which the one before has `previous`. The scanner cannot tell that at a segment's ends.
    pub fn has_stray_epoch(&self, batch: &BatchHeader, previous: Option<i32>) -> bool {
        let (epoch, offset) = (batch.partition_leader_epoch, batch.last_offset);
        let listed = || self.stored_epochs()?.epoch_at(offset);
        if epoch < 0 || previous == Some(epoch) || listed().is_none_or(|it| it == epoch) {
            return false;
        }
        let start = self.before_offset(offset);
        let later = self.segments.iter().skip(start.segment).enumerate();
        let mut frames = later
            .flat_map(|(at, files)| files.frames_from(if at == 0 { start.position } else { 0 }));
        let next = frames.find(|it| it.offset > offset).map_or(i32::MAX, |it| it.leader_epoch);
        let bounds = previous.unwrap_or(0)..=next;
        !bounds.is_empty() && !bounds.contains(&epoch)
    }

    /// The last batch of the earlier segments that overlap segment `number`.
    pub(super) fn overlap(&self, number: usize) -> Option<BatchStart> {
        let earlier = self.segments[self.segments[number].overlapped_by.clone()].iter();
        earlier.filter_map(SegmentFiles::last_frame).max_by_key(|peeked| peeked.last_offset)
    }

    /// The offsets that the names give to segment `number`.
    pub(super) fn named_offsets(&self, number: usize) -> Range<i64> {
        let next = self.segments.get(number + 1).filter(|_| !self.has_overlaps);
        let start = self.segments[number].base_offset.unwrap_or(0);
        start..next.and_then(|next| next.base_offset).unwrap_or(start.saturating_add(1 << 31))
    }

    /// What the scanner is to expect of segment `number`, from the batch at `position` on.
    pub(super) fn expected(self: &Arc<Self>, number: usize, position: u64) -> Option<Expected> {
        let SegmentFiles { base_offset: base, ref source, .. } = self.segments[number];
        if let Some((copy, number)) = source {
            return copy.expected(*number, position);
        }
        let sought = || Seeker::open(&self.segments[number])?.frame_at(position);
        let floor = (position > 0).then(sought).flatten().map(|first| first.offset - 1);
        if self.is_lone || self.has_overlaps {
            let expected = Expected { floor, ..Expected::of_lone(base) };
            return (base.is_some() || self.is_one_segment).then_some(expected);
        }
        let (mut offsets, partition) = (self.named_offsets(number), self.clone());
        if number + 1 == self.segments.len() {
            offsets.end = offsets.end.min(self.checkpoints.high_watermark.unwrap_or(i64::MAX));
        }
        let judge = move |run: &Run| match partition.admits(number, run) {
            false => Standing::Foreign,
            true if run.is_contested() && partition.is_indexed(number, run) => Standing::Indexed,
            true if run.bytes.start == 0 && base == Some(run.first) => Standing::InPlace,
            true => Standing::Possible,
        };
        Some(Expected { offsets, floor, judge: Some(Arc::new(judge)) })
    }

    /// Whether the segment's index has one of the run's batches where it is.
    fn is_indexed(&self, number: usize, run: &Run) -> bool {
        let fits = || {
            let seeker = Seeker::open(&self.segments[number])?;
            let entry = seeker.entry_before(run.bytes.end - 1)?;
            let position = Some(entry.position as u64).filter(|&it| it >= run.bytes.start)?;
            Some((seeker.frame_at(position)?.offset..=run.last).contains(&entry.offset))
        };
        fits() == Some(true)
    }

    fn admits(&self, number: usize, run: &Run) -> bool {
        if run.is_contested() && self.has_other_epoch(number, run) {
            return false;
        }
        let own = self.named_offsets(number);
        let (is_first_in, is_last_in) = (own.contains(&run.first), own.contains(&run.last));
        if is_first_in && is_last_in {
            return number + 1 < self.segments.len() || self.can_end_log(run);
        }
        // A wrong name on this segment or the next can cut off part of the only copy.
        let goes_on = run.previous.is_some_and(|previous| previous.saturating_add(1) == run.first);
        let has_place = |offset| own.contains(&offset) || self.lacks_in_place(offset, run);
        (is_first_in || is_last_in || goes_on) && has_place(run.first) && has_place(run.last)
    }

    /// Whether `leader-epoch-checkpoint` has another leader at both ends of the run. It counts
    /// only if it is right about the segment before or after, or about an end of this one.
    fn has_other_epoch(&self, number: usize, run: &Run) -> bool {
        let Some(epochs) = self.stored_epochs() else { return false };
        let differs = |offset, epoch| {
            Some(epoch) <= epochs.latest() && epochs.epoch_at(offset).is_some_and(|it| it != epoch)
        };
        let near = self.segments.iter().take(number + 2).skip(number.saturating_sub(1));
        let mut ends = near.flat_map(|it| [it.first_frame(), it.last_frame()]).flatten();
        run.leader_epochs.iter().all(|&epoch| epoch >= 0)
            && differs(run.first, run.leader_epochs[0])
            && differs(run.last, run.leader_epochs[1])
            && ends.any(|it| epochs.epoch_at(it.offset) == Some(it.leader_epoch))
    }

    /// Whether the log should have `offset`, and the segment that is named for it has none of `run`.
    fn lacks_in_place(&self, offset: i64, run: &Run) -> bool {
        let later = self.segments.partition_point(|it| it.base_offset <= Some(offset));
        let Some(holder) = later.checked_sub(1) else {
            return Some(run.last) >= self.segments[0].base_offset
                || self.missing_start().is_some();
        };
        let is_past_end = later == self.segments.len()
            && self.checkpoints.high_watermark <= Some(offset)
            && self.segments[holder].base_offset != Some(run.first);
        let is_apart = |it: RangeInclusive<i64>| *it.end() < run.first || run.last < *it.start();
        !is_past_end && self.segments[holder].extent().is_none_or(is_apart)
    }

    /// No later segment bounds the last one, but the high watermark and the bytes before do.
    fn can_end_log(&self, run: &Run) -> bool {
        let high_watermark = self.checkpoints.high_watermark;
        let base = self.segments.last().and_then(|last| last.base_offset).unwrap_or(0);
        let expected = run.previous.map(|previous| previous.saturating_add(1));
        let expected = expected.or((run.bytes.start == 0).then_some(base));
        if expected == Some(run.first) || high_watermark > Some(run.last) {
            return true;
        }
        // Without the gap before it, the one batch would end just at the high watermark.
        let span = run.last.abs_diff(run.first) + 1;
        let right_end = expected.map(|expected| expected.saturating_add_unsigned(span));
        let is_shifted = run.batches == 1
            && run.is_first_exact
            && right_end.is_some()
            && right_end == high_watermark
            && expected.is_none_or(|first| !self.was_salvaged(first, run.first - 1));
        // Every offset takes a byte at least, unless compaction or a salvage has removed its record.
        let (earlier, bytes) = run.earlier.unwrap_or((base, run.bytes.start));
        let reach = earlier.saturating_add_unsigned(bytes + run.size());
        let is_too_far = run.follows_damage
            && run.first > reach.max(high_watermark.unwrap_or(0))
            && run.size() <= MAX_STRAY_SIZE;
        !is_shifted && (!is_too_far || self.may_be_compacted())
    }
}
