//! What a partition's other files tell of a transaction whose marker may be among lost offsets.
//!
//! `.txnindex` lists every abort whose marker is in its segment, and a producer snapshot every
//! transaction that is open at its offset. No file lists commits: one is proven only where the
//! transaction ended, and an index that would list its abort does not.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::Partition;
use crate::broker_files::{AbortedEntry, Entry, FileKind, read_entries, read_producer_snapshot};

/// Offsets that cannot be read. At the end of a log, they go up to `i64::MAX`.
#[derive(Clone, Debug)]
pub(crate) struct Gap {
    pub offsets: Range<i64>,
    pub loss: Loss,
}

/// Where the offsets of a gap were.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    /// In damaged bytes between two intact batches of one segment.
    WithinSegment,
    /// The first was in damaged bytes. Later ones may have been in segments that are gone.
    Damage,
    /// No damaged bytes stand for them, as when a segment is missing.
    Missing,
}

/// What became of a transaction that was open where a gap starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// Its abort marker was at this offset of the gap.
    Aborted(i64),
    /// Its commit marker was somewhere in the gap.
    Committed,
    /// It was still open after the gap.
    Continued,
    /// Either of the last two.
    NotAborted,
    Unknown,
}

/// The transaction indexes of a partition, read once, and its snapshots.
pub(crate) struct MarkerEvidence {
    partition: Arc<Partition>,
    aborts: HashMap<i64, Vec<AbortedEntry>>,
    /// The base offset of each index that shows no damage, and the offset of its last marker.
    sound: HashMap<i64, i64>,
}

impl MarkerEvidence {
    pub fn read(partition: &Arc<Partition>) -> Self {
        let (mut aborts, mut sound) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (base, file) in partition.files(FileKind::TransactionIndex) {
            let (Some(base), Ok(bytes)) = (base, file.read()) else { continue };
            let mut entries = read_entries::<AbortedEntry>(&bytes, base);
            entries.retain(|entry| entry.is_possible(base));
            let is_sound = entries.len() * AbortedEntry::SIZE == bytes.len()
                && entries.windows(2).all(|pair| pair[1].follows(&pair[0]));
            sound.extend(entries.last().filter(|_| is_sound).map(|last| (base, last.last_offset)));
            entries.into_iter().for_each(|it| aborts.entry(it.producer_id).or_default().push(it));
        }
        Self { partition: partition.clone(), aborts, sound }
    }

    /// `written` is the offset of the transaction's last record before `gap`. From the end of the
    /// gap the log is intact, and has no marker of this producer, up to `intact_to`.
    pub fn judge(&self, producer: i64, written: i64, gap: &Gap, intact_to: i64) -> Verdict {
        let Range { start, mut end } = gap.offsets;
        if start >= end {
            return Verdict::Unknown;
        }
        let aborts = self.aborts.get(&producer).map_or(&[][..], Vec::as_slice);
        match aborts.iter().find(|it| it.first_offset <= written && it.last_offset >= start) {
            Some(own) if own.last_offset < end => return Verdict::Aborted(own.last_offset),
            Some(_) => return Verdict::Continued,
            None => {}
        }
        // A producer has one transaction at a time, so the start of another proves an end.
        let is_next = |first_offset: i64| written < first_offset && first_offset <= intact_to;
        let mut has_ended = aborts.iter().any(|it| is_next(it.first_offset));
        match self.open_in_snapshot(producer, &gap.offsets) {
            Some((at, first)) if (0..=written).contains(&first) && at >= end => {
                return Verdict::Continued;
            }
            Some((at, first)) if !(0..=written).contains(&first) => {
                has_ended |= at <= intact_to || is_next(first);
                end = end.min(at);
            }
            _ => {}
        }
        match (self.would_list_abort(start..end, gap.loss), has_ended) {
            (true, true) => Verdict::Committed,
            (true, false) => Verdict::NotAborted,
            (false, _) => Verdict::Unknown,
        }
    }

    /// Whether an index has an abort marker at `offset`.
    pub fn has_abort_at(&self, offset: i64) -> bool {
        self.aborts.values().flatten().any(|entry| entry.last_offset == offset)
    }

    /// The offset of the first snapshot after `gap`, or else of the last within it, and where the
    /// producer's open transaction starts by that; -1 for none.
    fn open_in_snapshot(&self, producer: i64, gap: &Range<i64>) -> Option<(i64, i64)> {
        let snapshots = || {
            let files = self.partition.files(FileKind::ProducerSnapshot);
            files.filter_map(|(at, file)| Some((at.filter(|&at| at > gap.start)?, file)))
        };
        let within = snapshots().rev().filter(|(at, _)| *at < gap.end);
        let (at, producers) = (snapshots().filter(|(at, _)| *at >= gap.end).chain(within))
            .find_map(|(at, file)| Some((at, read_producer_snapshot(&file.read().ok()?).ok()?)))?;
        // A snapshot that was rebuilt may list nobody, so absence proves nothing.
        let own = producers.iter().find(|it| it.producer_id == producer)?;
        Some((at, own.transaction_first_offset))
    }

    /// A segment without aborts has no index, but neither has one whose index was not copied.
    fn would_list_abort(&self, offsets: Range<i64>, loss: Loss) -> bool {
        let segments = self.partition.segments.iter().map(|it| it.base_offset);
        let indexes = self.partition.files(FileKind::TransactionIndex).map(|(base, _)| base);
        let base = segments.chain(indexes).flatten().filter(|&base| base <= offsets.start).max();
        let Some(&last_marker) = base.and_then(|base| self.sound.get(&base)) else { return false };
        let last = offsets.end - 1;
        last <= last_marker
            || loss == Loss::WithinSegment
            || loss == Loss::Damage && last == offsets.start
    }
}
