//! The outcomes of transactions below the last stable offset, from a broker's list of the aborted.

use std::collections::HashSet;

use super::Fetch;
use crate::partition::headers;
use crate::record::Transaction;
use crate::scan::{Mark, Piece};

/// Goes through the pieces of one fetch, in order.
pub(super) struct Aborted {
    /// The first offset and the producer of each that has not begun yet, the earliest last.
    later: Vec<(i64, i64)>,
    producers: HashSet<i64>,
}

impl Aborted {
    pub fn of(fetch: &Fetch) -> Self {
        let mut later = Vec::from_iter(fetch.aborted.iter().map(|&(id, first)| (first, id)));
        later.sort_unstable_by(|a, b| b.cmp(a));
        Self { later, producers: HashSet::new() }
    }

    pub fn mark(&mut self, piece: &mut Piece) {
        if !piece.has_transactions() {
            return;
        }
        let mut marks = Vec::new();
        for (span, header) in headers(piece) {
            while let Some((_, producer)) = self.later.pop_if(|it| it.0 <= header.last_offset) {
                self.producers.insert(producer);
            }
            if header.control {
                self.producers.remove(&header.producer_id);
            } else if header.transactional {
                let transaction =
                    Transaction::ended_by(!self.producers.contains(&header.producer_id));
                let position = piece.position + span.start as u64;
                marks.push(Mark { position, transaction, marker: None });
            }
        }
        piece.marks = Some(marks.into());
    }
}
