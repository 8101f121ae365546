//! `limit` and `tail`: counts what each piece selects, and passes on only the pieces needed.

use std::ops::Range;
use std::sync::Arc;

use super::tail::Tail;
use super::{Executor, Filter, Job, Piece, ReadOptions, Scope, Stream, work};
use crate::record::{Batch, Records};
use crate::source::Origin;

pub(super) fn trim(
    pieces: Stream<Piece>,
    options: ReadOptions,
    filter: &Arc<Filter>,
    scope: Scope,
    executor: &impl Executor,
) -> Stream<Piece> {
    let (limit, tail, filter) = (filter.limit, filter.tail, filter.clone());
    let counter = Counter { scope, notes_times: tail.is_some() && filter.prepared.tails_by_time };
    let by_time = counter.notes_times;
    let mut counted = executor.map(pieces, move |piece: Piece, state| {
        let (step, rest) = work::work(piece.clone(), &counter, &filter, &options, state);
        let (mut tally, aborted) = (step.output, step.uncommitted.aborted);
        let mut piece = Piece { finding: step.finding, undecoded: Some(step.undecoded), ..piece };
        if tally.count == 0 {
            piece.aborted = aborted;
        } else if aborted > 0 {
            // Which aborted records are counted depends on where the limit or the tail falls.
            let length = piece.batches.len() - rest.as_ref().map_or(0, |it| it.batches.len());
            tally.span = Some(piece.position..piece.position + length as u64);
        }
        (tally.narrow(piece), rest)
    });
    if let Some(wanted) = tail {
        counted = Box::new(Tail::new(Box::new(counted.fuse()), wanted, by_time));
    }
    let mut remaining = limit.unwrap_or(u64::MAX);
    Box::new(std::iter::from_fn(move || {
        let next = (remaining > 0).then(|| counted.next())??;
        Some(next.map(|Counted { mut piece, count, .. }| {
            piece.take = remaining;
            remaining = remaining.saturating_sub(count);
            piece.finding = piece.finding.filter(|_| remaining > 0);
            piece
        }))
    }))
}

/// A piece, and how much of it is selected.
pub(super) struct Counted {
    pub piece: Piece,
    pub count: u64,
    /// The timestamp of each, if a tail goes by time.
    pub times: Vec<i64>,
}

struct Counter {
    scope: Scope,
    notes_times: bool,
}

/// How many were selected, and the bytes from the first batch with one to the last.
#[derive(Default)]
struct Tally {
    count: u64,
    times: Vec<i64>,
    span: Option<Range<u64>>,
}

impl Job for Counter {
    type Output = Tally;
    type Scratch = ();

    fn scope(&self) -> Scope {
        self.scope
    }

    fn takes_merged_batches(&self) -> bool {
        self.scope == Scope::Records
    }

    fn visit(
        &self,
        _: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        tally: &mut Tally,
    ) {
        tally.count += if self.scope == Scope::Records { records.len() as u64 } else { 1 };
        match self.scope {
            _ if !self.notes_times => {}
            Scope::Records => tally.times.extend(records.spans().iter().map(|it| it.timestamp)),
            _ => tally.times.push(batch.header.max_timestamp),
        }
        let [first, last] = [records.spans().first(), records.spans().last()]
            .map(|record| batch.span_with(record.map(|it| it.offset)));
        tally.span.get_or_insert(first).end = last.end;
    }
}

impl Tally {
    fn narrow(self, mut piece: Piece) -> Counted {
        let span = self.span.filter(|_| self.count > 0).unwrap_or(piece.position..piece.position);
        if span.start > piece.position {
            piece.advance((span.start - piece.position) as usize);
            piece.previous_offset = None;
        }
        piece.batches.truncate((span.end - span.start) as usize);
        Counted { piece, count: self.count, times: self.times }
    }
}
