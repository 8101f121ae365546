//! Finds where to start reading a segment.
//!
//! No checksum covers an index, so an entry is used only once the log has confirmed it. Whatever
//! goes wrong here, the answer is the segment's first byte, and the scan reports any damage.

use std::num::NonZeroU64;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::{Partition, SegmentFiles};
use crate::broker_files::{Entry, Index, OffsetEntry, TimeEntry};
use crate::limits::{MAX_CHECKED_HEADERS, MAX_INDEX_TRIES};
use crate::record::BatchStart;
use crate::source::{File, ReadAt, Source, read_exactly};

/// Up to the end of the highest timestamp, which magic 2 has at byte 35 and magic 1 at byte 18.
pub(super) const HEAD_SIZE: usize = 43;

/// A search without an index must save this many bytes, and looks at this many.
const LEAST_SKIPPED: u64 = 8 << 20;
const SEARCHED: u64 = 1100 << 10;

/// The start of a batch, whose checksum has not been looked at.
struct Head {
    position: u64,
    peeked: BatchStart,
    max_timestamp: i64,
}

impl Head {
    fn end(&self) -> u64 {
        self.position + self.peeked.size() as u64
    }
}

impl Partition {
    /// For segment `number`: 0, the position of a batch about every `size` bytes, and `u64::MAX`. Where no index tells,
    /// it goes from header to header if it `may_walk`.
    pub fn cuts(&self, number: usize, size: NonZeroU64, may_walk: bool) -> Vec<u64> {
        let files = &self.segments[number];
        let offsets = if self.is_lone { 0..i64::MAX } else { self.named_offsets(number) };
        let seeker = (files.log.size() > size.get()).then(|| Seeker::of_log(files)).flatten();
        let mut cuts = vec![0];
        if let Some(seeker) = seeker {
            let wanted = (1..files.log.size().div_ceil(size.get())).map(|count| count * size.get());
            cuts.extend(wanted.map(|position| seeker.before_position(position)));
            if may_walk && cuts.iter().all(|&cut| cut == 0) {
                let crosses = |head: &Head| head.position / size < head.end() / size;
                // Only a scan from the start can judge batches that are out of order.
                let mut next = offsets.start;
                let in_order = seeker.heads(0).take_while(|Head { peeked, .. }| {
                    let lowest = std::mem::replace(&mut next, peeked.last_offset.saturating_add(1));
                    (lowest..offsets.end).contains(&peeked.offset)
                });
                cuts.extend(in_order.filter(crosses).map(|head| head.position));
            }
        }
        cuts.push(u64::MAX);
        cuts.sort_unstable();
        cuts.dedup();
        cuts
    }
}

/// A segment with its indexes open.
pub(super) struct Seeker {
    log: Arc<dyn ReadAt>,
    base: i64,
    offsets: Option<Arc<dyn ReadAt>>,
    times: Option<File>,
}

impl Seeker {
    /// `None` where there is nothing to seek by.
    pub fn open(segment: &SegmentFiles) -> Option<Self> {
        segment.offset_index.as_ref().or(segment.time_index.as_ref())?;
        Self::of_log(segment)
    }

    pub fn of_log(segment: &SegmentFiles) -> Option<Self> {
        // Only a segment that is named by its base offset has indexes.
        let base = segment.base_offset.unwrap_or(0);
        let log: Arc<dyn ReadAt> = match segment.log.open().ok()? {
            Source::Seekable(file) => file,
            Source::Memory(bytes) => Arc::new(bytes),
            Source::Stream(_) => return None,
        };
        Some(Self {
            log,
            base,
            offsets: segment.offset_index.as_ref().and_then(|file| file.open_seekable().ok()),
            times: segment.time_index.clone(),
        })
    }

    /// The start of the batch at `position`. Its checksum is not checked.
    pub fn batch_start_at(&self, position: u64) -> Option<BatchStart> {
        self.head(position).map(|head| head.peeked)
    }

    /// The last entry of its offset index at or before `position`. Nothing has checked it.
    pub fn entry_before(&self, position: u64) -> Option<OffsetEntry> {
        let index = self.index::<OffsetEntry>(self.offsets.as_ref()?)?;
        let entry = index.last_where(|entry| entry.position <= position as i64).ok()?;
        entry.filter(|entry| entry.is_possible(self.base))
    }

    /// The highest offset in its indexes. Nothing has checked it.
    pub fn last_indexed_offset(&self) -> Option<i64> {
        let times = self.times.as_ref().and_then(|file| file.open_seekable().ok());
        let timed = times.and_then(|file| self.index::<TimeEntry>(&file)?.last().ok()?);
        self.entry_before(i32::MAX as u64).map(|it| it.offset).max(timed.map(|it| it.offset))
    }

    /// The offset that so many `headers` reach from the last index entry on. Nothing has checked it.
    pub fn reach(&self, headers: usize) -> Option<i64> {
        let start = self.entry_before(i32::MAX as u64).map_or(0, |it| it.position as u64);
        Some(self.heads(start).take(headers).last()?.peeked.last_offset)
    }

    /// Whether its offset index has no padding, which a broker keeps for as long as it appends.
    pub fn is_trimmed(&self) -> bool {
        let index = |file| Some((self.index::<OffsetEntry>(file)?.used_size(), file.size()));
        self.offsets.as_ref().and_then(index).is_some_and(|(used, size)| used == size)
    }

    /// A batch's position, such that every record before it has a lower offset.
    pub fn before_offset(&self, offset: i64) -> u64 {
        self.last_proven(|entry| entry.offset <= offset, offset).unwrap_or(0)
    }

    /// A batch's position, at or before `position`.
    pub fn before_position(&self, position: u64) -> u64 {
        let is_before = |entry: &OffsetEntry| entry.position <= position as i64;
        self.last_proven(is_before, i64::MAX).unwrap_or(0)
    }

    /// Without an index: the position of a batch soon after `position`, if rising batches lead from
    /// it exactly to the end. A value can hold a batch, but not such a series.
    pub fn search_from(&self, position: u64) -> Option<u64> {
        let left = self.log.size().checked_sub(position).filter(|_| position >= LEAST_SKIPPED)?;
        let mut window = vec![0; left.min(SEARCHED) as usize];
        read_exactly(self.log.as_ref(), position, &mut window).ok()?;
        let looks_right =
            |&at: &usize| BatchStart::peek_plausible(&window[at..]).is_some_and(|it| it.magic == 2);
        let starts = (0..window.len()).filter(looks_right).map(|at| position + at as u64);
        let mut starts = starts.take(MAX_CHECKED_HEADERS);
        let start = starts.find(|&start| self.starts_batch(start, self.base..=i64::MAX))?;
        let (mut next, mut count, mut end) = (self.base, 0, start);
        for head in self.heads(start) {
            (head.peeked.offset >= next).then_some(())?;
            (next, count, end) = (head.peeked.last_offset.saturating_add(1), count + 1, head.end());
        }
        (count > 2 && end == self.log.size()).then_some(start)
    }

    /// A batch's position, such that every record before it has an earlier timestamp.
    pub fn before_time(&self, time: i64) -> u64 {
        let proven = || {
            let file = self.times.as_ref()?.open_seekable().ok()?;
            let entry = self.index::<TimeEntry>(&file)?.floor(time.checked_sub(1)?).ok()??;
            let start = self.before_offset(entry.offset);
            for head in self.heads(start).take(MAX_CHECKED_HEADERS) {
                if head.peeked.last_offset >= entry.offset || head.max_timestamp > entry.timestamp {
                    let fits = head.max_timestamp == entry.timestamp && entry.timestamp < time;
                    return fits.then_some(start);
                }
            }
            None
        };
        proven().unwrap_or(0)
    }

    /// The last entry of a closed segment's time index, which has its highest timestamp.
    pub fn claimed_max(&self) -> Option<TimeEntry> {
        let file = self.times.as_ref()?.open_seekable().ok()?;
        let index = self.index::<TimeEntry>(&file)?;
        // A broker adds the last entry as it trims the padding.
        let entry = index.last().ok()?.filter(|_| index.used_size() == file.size())?;
        (entry.timestamp > 0 && entry.offset >= self.base).then_some(entry)
    }

    /// The claimed highest timestamp, unless the log contradicts it within about `headers` batches.
    /// The last ones are checked first, as a truncated or stale index shows there.
    pub fn max_timestamp(&self, mut headers: usize) -> Option<i64> {
        let claim = self.claimed_max()?;
        let last = self.offsets.as_ref().and_then(|file| self.index(file)?.last().ok()?);
        let tail = last.map_or(Some(0), |it: OffsetEntry| u64::try_from(it.position).ok())?;
        let first_offset = self.check_claim(claim, tail..self.log.size(), &mut headers)?;
        // Without an entry to start from, the first few batches say nothing about the last.
        if headers == 0 {
            return last.map(|_| claim.timestamp);
        }
        if claim.offset < first_offset {
            self.check_claim(claim, self.before_offset(claim.offset)..tail, &mut headers)?;
        }
        Some(claim.timestamp)
    }

    /// The first offset in `span`, if its batches fit `claim` for as long as `headers` last.
    fn check_claim(&self, claim: TimeEntry, span: Range<u64>, headers: &mut usize) -> Option<i64> {
        let mut head = self.head(span.start)?;
        let first_offset = head.peeked.offset;
        let mut is_ahead = claim.offset >= first_offset;
        loop {
            let is_named = is_ahead && head.peeked.last_offset >= claim.offset;
            if head.max_timestamp > claim.timestamp
                || is_named && head.max_timestamp < claim.timestamp
            {
                return None;
            }
            (is_ahead, *headers) = (is_ahead && !is_named, headers.saturating_sub(1));
            if head.end() >= span.end {
                return (!is_ahead).then_some(first_offset);
            }
            if *headers == 0 {
                return Some(first_offset);
            }
            head = self.head(head.end())?;
        }
    }

    fn index<'a, E: Entry>(&self, file: &'a Arc<dyn ReadAt>) -> Option<Index<'a, E>> {
        Index::open(file.as_ref(), self.base).ok()
    }

    /// The position in the last entry that `is_before`, where a batch starts by `highest_offset`.
    fn last_proven(
        &self,
        is_before: impl Fn(&OffsetEntry) -> bool,
        highest_offset: i64,
    ) -> Option<u64> {
        let index = self.index::<OffsetEntry>(self.offsets.as_ref()?)?;
        let mut entry = index.last_where(&is_before).ok()??;
        for _ in 0..MAX_INDEX_TRIES {
            let earlier = index.floor(entry.offset.checked_sub(1)?).ok()?;
            let offsets = earlier.map_or(self.base, |it| it.offset.max(self.base))..=highest_offset;
            let position = u64::try_from(entry.position).ok().filter(|_| is_before(&entry));
            if position.is_some_and(|position| self.starts_batch(position, offsets)) {
                return position;
            }
            entry = earlier?;
        }
        None
    }

    /// The middle of a batch can pass for a header, so the next one must follow from it.
    fn starts_batch(&self, position: u64, offsets: RangeInclusive<i64>) -> bool {
        let mut heads = self.heads(position);
        let fits = |head: &Head| offsets.contains(&head.peeked.offset);
        heads.next().filter(fits).is_some_and(|head| {
            head.end() == self.log.size()
                || heads.next().is_some_and(|next| next.peeked.offset > head.peeked.last_offset)
        })
    }

    /// Hops from header to header, for as long as they could be real.
    fn heads(&self, position: u64) -> impl Iterator<Item = Head> {
        let mut next = Some(position);
        std::iter::from_fn(move || {
            let head = self.head(next.take()?)?;
            next = Some(head.end());
            Some(head)
        })
    }

    fn head(&self, position: u64) -> Option<Head> {
        let left = self.log.size().checked_sub(position)?;
        let mut bytes = [0; HEAD_SIZE];
        let bytes = &mut bytes[..left.min(HEAD_SIZE as u64) as usize];
        read_exactly(self.log.as_ref(), position, bytes).ok()?;
        let peeked =
            BatchStart::peek_plausible(bytes).filter(|peeked| peeked.size() as u64 <= left)?;
        let time_at = |at: usize| Some(i64::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
        let max_timestamp = match peeked.magic {
            0 => -1,
            1 => time_at(18)?,
            _ => time_at(35)?,
        };
        Some(Head { position, peeked, max_timestamp })
    }
}
