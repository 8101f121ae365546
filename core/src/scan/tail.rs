//! Holds back the pieces that may turn out to be the last. Of the others, only findings pass.

use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use bytes::Bytes;

use super::trim::Counted;
use super::{Piece, Stream};
use crate::source::ReadError;

pub(super) struct Tail {
    counted: Stream<Counted>,
    wanted: u64,
    /// Whether each partition has a queue of its own, so that the newest records of all are chosen.
    by_time: bool,
    queues: BTreeMap<(Option<String>, Option<i32>), Queue>,
    /// The pieces that have come.
    number: u64,
    ready: VecDeque<Counted>,
    is_complete: bool,
}

/// The last pieces, each with its number, and how much they select.
#[derive(Default)]
struct Queue {
    kept: VecDeque<(u64, Counted)>,
    count: u64,
}

fn nothing_of(piece: Piece) -> Counted {
    let piece = Piece { batches: Bytes::new(), aborted: 0, ..piece };
    Counted { piece, count: 0, times: Vec::new() }
}

impl Queue {
    /// Returns what can be passed on at once.
    fn add(&mut self, number: u64, mut counted: Counted) -> Counted {
        let Counted { piece, count, .. } = &mut counted;
        let empty = Piece::empty(piece.origin.clone(), piece.progress);
        if *count > 0 {
            // A copy, so that one selected record does not hold on to a whole read buffer.
            piece.batches = Bytes::copy_from_slice(&piece.batches);
            self.count += *count;
            self.kept.push_back((number, counted));
            return nothing_of(empty);
        }
        // Of a piece that selects nothing, only the count of aborted records waits.
        match self.kept.back_mut() {
            _ if piece.aborted == 0 => {}
            Some((_, last)) if last.count == 0 => last.piece.aborted += piece.aborted,
            _ => {
                let mut waiting = nothing_of(empty);
                waiting.piece.aborted = piece.aborted;
                self.kept.push_back((number, waiting));
            }
        }
        nothing_of(counted.piece)
    }

    /// The first piece without its batches, if the others have what is `wanted`.
    fn pop_surplus(&mut self, wanted: u64) -> Option<(u64, Counted)> {
        let surplus = self.count.checked_sub(wanted)?;
        let (number, counted) = self.kept.pop_front_if(|(_, first)| first.count <= surplus)?;
        self.count -= counted.count;
        Some((number, nothing_of(counted.piece)))
    }

    /// The timestamp of each record and the number of its piece, from the last back.
    fn backwards(&self) -> impl Iterator<Item = (i64, u64)> {
        let pieces = self.kept.iter().rev();
        pieces.flat_map(|(number, it)| it.times.iter().rev().map(|&time| (time, *number)))
    }
}

impl Tail {
    pub fn new(counted: Stream<Counted>, wanted: u64, by_time: bool) -> Self {
        let (queues, ready) = Default::default();
        Self { counted, wanted, by_time, queues, number: 0, ready, is_complete: false }
    }

    fn hold(&mut self, counted: Counted) {
        let origin = Some(&counted.piece.origin).filter(|_| self.by_time);
        let place = origin.map(|it| (it.topic.clone(), it.partition)).unwrap_or_default();
        let queue = self.queues.entry(place).or_default();
        self.number += 1;
        self.ready.push_back(queue.add(self.number, counted));
        self.ready.extend(std::iter::from_fn(|| queue.pop_surplus(self.wanted)).map(|it| it.1));
    }

    /// How many of the wanted records each queue gives: always the newest of their last ones.
    fn shares(&self) -> Vec<u64> {
        if !self.by_time || !cfg!(feature = "complete") {
            return vec![self.wanted];
        }
        let mut rests = Vec::from_iter(self.queues.values().map(Queue::backwards));
        let mut take = |place: usize| Some((rests[place].next()?, place));
        let mut lasts = BinaryHeap::from_iter((0..self.queues.len()).filter_map(&mut take));
        let mut shares = vec![0; self.queues.len()];
        for _ in 0..self.wanted {
            let Some((_, place)) = lasts.pop() else { return vec![self.wanted; shares.len()] };
            shares[place] += 1;
            lasts.extend(take(place));
        }
        shares
    }

    fn release(&mut self) {
        let (shares, mut by_number) = (self.shares(), BTreeMap::new());
        for (mut queue, share) in std::mem::take(&mut self.queues).into_values().zip(shares) {
            by_number.extend(std::iter::from_fn(|| queue.pop_surplus(share)));
            if let Some((_, first)) = queue.kept.front_mut() {
                first.piece.skip = queue.count.saturating_sub(share);
                first.count -= first.piece.skip;
            }
            by_number.extend(queue.kept);
        }
        self.ready.extend(by_number.into_values());
        self.is_complete = true;
    }
}

impl Iterator for Tail {
    type Item = Result<Counted, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && !self.is_complete {
            match self.counted.next() {
                Some(Ok(counted)) if !counted.piece.has_caught_up => self.hold(counted),
                Some(Err(error)) => {
                    self.queues.clear();
                    return Some(Err(error));
                }
                _ => self.release(),
            }
        }
        // What a followed log gets later passes as it comes.
        self.ready.pop_front().map(Ok).or_else(|| self.counted.next())
    }
}
