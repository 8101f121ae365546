//! `limit` and `tail`: counts what each piece selects, and passes on only the pieces needed.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::{Executor, Filter, Job, Piece, ReadOptions, Scope, Stream, job};
use crate::record::{Batch, Records};
use crate::source::{Origin, ReadError};

pub(super) fn trim(
    pieces: Stream<Piece>,
    options: ReadOptions,
    filter: &Arc<Filter>,
    scope: Scope,
    executor: &impl Executor,
) -> Stream<Piece> {
    let (limit, tail, filter) = (filter.limit, filter.tail, filter.clone());
    let counter = Counter(scope);
    let mut counted = executor.map(pieces, move |piece: Piece, state| {
        let (step, rest) = job::work(piece.clone(), &counter, &filter, &options, state);
        let (mut tally, aborted) = (step.output, step.uncommitted.aborted);
        let mut piece = Piece { finding: step.finding, ..piece };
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
        counted = Box::new(Tail {
            counted,
            wanted,
            kept: VecDeque::new(),
            kept_count: 0,
            is_complete: false,
        });
    }
    let mut remaining = limit.unwrap_or(u64::MAX);
    Box::new(std::iter::from_fn(move || {
        let next = (remaining > 0).then(|| counted.next())??;
        Some(next.map(|(mut piece, count)| {
            piece.take = remaining;
            remaining = remaining.saturating_sub(count);
            piece.finding = piece.finding.filter(|_| remaining > 0);
            piece
        }))
    }))
}

struct Counter(Scope);

/// How many were selected, and the bytes from the first batch with one to the last.
#[derive(Default)]
struct Tally {
    count: u64,
    span: Option<Range<u64>>,
}

impl Job for Counter {
    type Output = Tally;
    type Scratch = ();

    fn scope(&self) -> Scope {
        self.0
    }

    fn visit(
        &self,
        _: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        tally: &mut Tally,
    ) {
        tally.count += if self.0 == Scope::Records { records.len() as u64 } else { 1 };
        tally.span.get_or_insert(batch.span()).end = batch.span().end;
    }
}

impl Tally {
    fn narrow(self, mut piece: Piece) -> (Piece, u64) {
        let span = self.span.filter(|_| self.count > 0).unwrap_or(piece.position..piece.position);
        if span.start > piece.position {
            piece.advance((span.start - piece.position) as usize);
            piece.previous_offset = None;
        }
        piece.batches.truncate((span.end - span.start) as usize);
        (piece, self.count)
    }
}

/// Holds back the pieces that may turn out to be the last. Of the others, only findings pass.
struct Tail {
    counted: Stream<(Piece, u64)>,
    wanted: u64,
    kept: VecDeque<(Piece, u64)>,
    kept_count: u64,
    is_complete: bool,
}

impl Tail {
    fn without_batches(piece: Piece) -> (Piece, u64) {
        (Piece { batches: Bytes::new(), aborted: 0, ..piece }, 0)
    }

    fn keep(&mut self, mut piece: Piece, count: u64) -> (Piece, u64) {
        let progress = Piece::empty(piece.origin.clone(), piece.progress);
        // A copy, so that one selected record does not hold on to a whole read buffer.
        piece.batches = Bytes::copy_from_slice(&piece.batches);
        self.kept.push_back((piece, count));
        self.kept_count += count;
        (progress, 0)
    }

    /// Passes on a piece that selects nothing, and holds back only its count of aborted records.
    fn pass(&mut self, piece: Piece) -> (Piece, u64) {
        match self.kept.back_mut() {
            _ if piece.aborted == 0 => {}
            Some((last, 0)) => last.aborted += piece.aborted,
            _ => {
                let empty = Piece::empty(piece.origin.clone(), piece.progress);
                self.kept.push_back((Piece { aborted: piece.aborted, ..empty }, 0));
            }
        }
        Self::without_batches(piece)
    }

    fn pop(&mut self) -> Option<(Piece, u64)> {
        self.kept.pop_front().inspect(|(_, count)| self.kept_count -= count)
    }
}

impl Iterator for Tail {
    type Item = Result<(Piece, u64), ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let surplus = self.kept_count.saturating_sub(self.wanted);
        let is_full = self.kept_count >= self.wanted;
        if self.kept.front().is_some_and(|&(_, count)| is_full && count <= surplus) {
            return self.pop().map(|(piece, _)| Ok(Self::without_batches(piece)));
        }
        if !self.is_complete {
            match self.counted.next() {
                Some(Ok((piece, 0))) => return Some(Ok(self.pass(piece))),
                Some(Ok((piece, count))) => return Some(Ok(self.keep(piece, count))),
                Some(Err(error)) => {
                    self.kept.clear();
                    return Some(Err(error));
                }
                None => self.is_complete = true,
            }
        }
        self.pop().map(|(piece, count)| Ok((Piece { skip: surplus, ..piece }, count - surplus)))
    }
}
