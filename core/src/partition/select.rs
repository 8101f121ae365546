//! Reads no more of some partitions than a filter needs.

use std::collections::HashSet;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use super::{Partition, Place, outcomes};
use crate::finding::Code;
use crate::record::{Batch, Records};
use crate::scan::{
    self, Filter, Isolation, Job, Piece, ReadOptions, Scope, Sequential, Step, Stream,
};
use crate::source::{Origin, ReadError};

/// The bytes at the end in which the last records are first looked for.
const FIRST_TAIL_SIZE: u64 = 16 << 10;
const TAIL_GROWTH: u64 = 4;

/// All of a partition, or some of it.
#[derive(Clone)]
pub(crate) struct PartitionRange {
    pub partition: Arc<Partition>,
    /// In [`Partition::as_read`], which is worked out only once its turn comes.
    pub places: Range<Place>,
}

impl PartitionRange {
    pub fn whole(partition: Arc<Partition>) -> Self {
        Self { partition, places: Place::START..Place::END }
    }

    /// The bytes before its end, or before about `to_offset`.
    fn extent(&self, to_offset: Option<i64>) -> u64 {
        let partition = self.partition.as_read();
        let end = to_offset.map_or(Place::END, |offset| partition.before_offset(offset));
        partition.bytes_before(end.min(self.places.end))
    }

    fn pieces(self, filter: &Filter, options: ReadOptions) -> Stream<Piece> {
        let partition = self.partition.as_read().clone();
        let Range { mut start, mut end } = self.places;
        let log_start = partition.checkpoints.log_start.filter(|_| !filter.include_deleted);
        if let Some(offset) = filter.from_offset.max(log_start) {
            start = start.max(partition.before_offset(offset));
        }
        // The offsets of a file that is taken by itself may start again anywhere.
        let to_offset = filter.to_offset.filter(|_| !partition.is_lone);
        if let Some(offset) = to_offset {
            let segment = partition.segments.partition_point(|it| it.base_offset <= Some(offset));
            end = end.min(Place { segment, position: 0 });
        }
        // Under `read_committed` any segment may hold back all later ones, so none is skipped once
        // reading has begun.
        let is_committed = filter.isolation() == Isolation::ReadCommitted;
        let unskipped = start;
        if let Some(time) = filter.since.filter(|_| is_committed) {
            start = partition.skip_to_time(start, time);
        }
        let mut walk = partition.walk(start..end, options);
        if start.segment > unskipped.segment {
            walk.look_back();
        }
        if let Some(time) = filter.since.filter(|_| !is_committed) {
            walk.skip_before(time);
        }
        let is_past =
            move |piece: &Piece| to_offset.is_some_and(|to| piece.previous_offset >= Some(to));
        let pieces = walk.take_while(move |next| !next.as_ref().is_ok_and(|(_, it)| is_past(it)));
        let wanted = filter.from_offset.unwrap_or(0)..=to_offset.unwrap_or(i64::MAX);
        let pieces = pieces.map(move |next| {
            let (segment, mut piece) = next?;
            // Unlike damage, a gap has known offsets, and so cannot hide any others.
            piece.finding.take_if(|it| {
                it.code == Code::MissingOffsets
                    && (it.first_offset > Some(*wanted.end())
                        || it.last_offset.is_some_and(|last| last < *wanted.start()))
            });
            let log_start = log_start.filter(|&start| piece.previous_offset < Some(start));
            Ok((segment, Piece { log_start, ..piece }))
        });
        if filter.needs_outcomes() {
            return outcomes::in_partition(Box::new(pieces), &partition, start, filter, options);
        }
        Box::new(pieces.map(|next| next.map(|(_, piece)| piece)))
    }
}

/// The pieces that may hold what `filter` selects. With a `scope`, which says what `tail` counts,
/// most of those before the tail are left out too.
pub(crate) fn pieces(
    ranges: Vec<PartitionRange>,
    filter: &Filter,
    scope: Option<Scope>,
    options: ReadOptions,
) -> Stream<Piece> {
    let selection = Selection { ranges: ranges.into(), filter: filter.clone(), options };
    let (Some(scope), Some(wanted)) = (scope, filter.tail) else {
        return selection.pieces_from((0, Place::START));
    };
    Box::new(TailSearch {
        selection,
        scope,
        wanted,
        size: FIRST_TAIL_SIZE,
        phase: Phase::Choosing(None),
    })
}

/// The index of a [`PartitionRange`], and a place in it.
type Start = (usize, Place);

#[derive(Clone)]
struct Selection {
    ranges: Arc<[PartitionRange]>,
    filter: Filter,
    options: ReadOptions,
}

impl Selection {
    fn pieces_from(&self, (first, place): Start) -> Stream<Piece> {
        let Self { ranges, filter, options } = self.clone();
        let mut passed: u64 = ranges.iter().take(first).map(|it| it.partition.size()).sum();
        let mut reported = HashSet::new();
        let pieces = (first..ranges.len()).flat_map(move |number| {
            let mut range = ranges[number].clone();
            if number == first {
                range.places.start = range.places.start.max(place);
            }
            let (partition, before) = (range.partition.as_read().clone(), passed);
            passed += range.partition.size();
            // The partitions of one log directory share their checkpoints' findings.
            let mut notes = Vec::new();
            for finding in partition.findings.iter().filter(|it| reported.insert(it.to_string())) {
                let origin = partition.segments.first().map(|first| first.origin.clone());
                let origin = origin.unwrap_or_else(|| Arc::new(partition.origin()));
                notes.push(Ok(Piece { finding: Some(finding.clone()), ..Piece::empty(origin, 0) }));
            }
            let pieces = notes.into_iter().chain(range.pieces(&filter, options));
            pieces.map(move |next| next.map(|it| Piece { progress: before + it.progress, ..it }))
        });
        let mut has_failed = false;
        Box::new(pieces.take_while(move |next| !std::mem::replace(&mut has_failed, next.is_err())))
    }

    /// Where the last `size` bytes start. `None` if that is so early that one pass is cheaper.
    fn start_of_last(&self, size: u64) -> Option<Start> {
        let mut extents = self.ranges.iter().map(|it| it.extent(self.filter.to_offset));
        let total: u64 = self.ranges.iter().map(|it| it.partition.size()).sum();
        let mut left = Some(size).filter(|&size| size <= total / 2)?;
        for number in (0..self.ranges.len()).rev() {
            let extent = extents.next_back()?;
            if left <= extent {
                let partition = self.ranges[number].partition.as_read();
                return Some((number, partition.before_bytes(extent - left)));
            }
            left -= extent;
        }
        None
    }
}

/// Finds the tail: counts what the filter selects in ever larger ends of the input, and reads the
/// first that has enough.
struct TailSearch {
    selection: Selection,
    scope: Scope,
    wanted: u64,
    size: u64,
    phase: Phase,
}

enum Phase {
    /// Choosing where to start, after the start that turned out too late, if any.
    Choosing(Option<Start>),
    Counting {
        start: Start,
        steps: Stream<Step<u64>>,
        count: u64,
    },
    Reading(Stream<Piece>),
}

impl TailSearch {
    fn choose(&mut self, tried: Option<Start>) -> Phase {
        let start = self.selection.start_of_last(self.size);
        self.size = self.size.saturating_mul(TAIL_GROWTH);
        let Some(start) = start else {
            return Phase::Reading(self.selection.pieces_from((0, Place::START)));
        };
        if tried == Some(start) || start == (0, Place::START) {
            return Phase::Choosing(tried);
        }
        let Selection { filter, options, .. } = &self.selection;
        let filter = Filter { limit: None, tail: None, ..filter.clone() };
        let pieces = self.selection.pieces_from(start);
        let steps = scan::run(pieces, *options, &filter, Counter(self.scope), &Sequential);
        Phase::Counting { start, steps, count: 0 }
    }
}

impl Iterator for TailSearch {
    type Item = Result<Piece, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.phase = match &mut self.phase {
                Phase::Reading(pieces) => return pieces.next(),
                &mut Phase::Choosing(tried) => self.choose(tried),
                Phase::Counting { start, count, .. } if *count >= self.wanted => {
                    Phase::Reading(self.selection.pieces_from(*start))
                }
                Phase::Counting { start, steps, count } => match steps.next() {
                    Some(Ok(step)) => {
                        *count += step.output;
                        return Some(Ok(Piece::empty(step.origin, 0)));
                    }
                    Some(Err(error)) => Phase::Reading(Box::new(iter::once(Err(error)))),
                    None => Phase::Choosing(Some(*start)),
                },
            };
        }
    }
}

/// Counts the selected records or batches.
pub(crate) struct Counter(pub Scope);

impl Job for Counter {
    type Output = u64;
    type Scratch = ();

    fn scope(&self) -> Scope {
        self.0
    }

    fn visit(&self, _: &Origin, _: &Batch<'_>, records: Records<'_>, (): &mut (), count: &mut u64) {
        *count += if self.0 == Scope::Records { records.len() as u64 } else { 1 };
    }
}
