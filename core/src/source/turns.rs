//! The partitions of a topic, in the turns that they take in a consumer's records.
//!
//! A turn may be a single record. As a record set of its own, it would cost ten times its decoding.

use std::ops::Range;

use super::Origin;

/// From `position` on, the batches are of `partition`. We have written them, and not compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Turn {
    position: u64,
    partition: Option<i32>,
}

/// Those of a record set that is being written.
#[derive(Default)]
pub(crate) struct Turns(Vec<Turn>);

impl Turns {
    /// Notes the batch at `position`.
    #[inline]
    pub fn add(&mut self, position: u64, partition: Option<i32>) {
        if self.0.last().is_none_or(|last| last.partition != partition) {
            self.0.push(Turn { position, partition });
        }
    }

    /// The set's origin, which is otherwise like `origin`.
    pub fn into_origin(self, origin: Origin) -> Origin {
        match self.0[..] {
            [Turn { partition, .. }] => Origin { partition, ..origin },
            _ => Origin { partition: None, turns: Some(self.0.into()), ..origin },
        }
    }
}

impl Origin {
    /// The partition of the byte at `position`.
    #[inline]
    pub(crate) fn partition_at(&self, position: u64) -> Option<i32> {
        let Some(turns) = &self.turns else { return self.partition };
        turns[..turns.partition_point(|it| it.position <= position)].last()?.partition
    }

    /// Each turn's partition, and its span in a set of `size` bytes.
    pub(crate) fn turns(&self, size: usize) -> impl Iterator<Item = (Option<i32>, Range<usize>)> {
        let turns = self.turns.as_deref().unwrap_or_default();
        let start = move |place: usize| {
            turns.get(place).map_or(size, |it| (it.position - turns[0].position) as usize)
        };
        let several =
            turns.iter().zip(0..).map(move |(it, at)| (it.partition, start(at)..start(at + 1)));
        several.chain(turns.is_empty().then_some((self.partition, 0..size)))
    }
}
