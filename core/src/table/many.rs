//! Adds a value for each of many cells to a column.

use std::iter::repeat_n;
use std::mem::take;
use std::ops::Range;

use super::column::{Column, SHORT, word_of};
use crate::schema::{Cell, Value};

/// How many zeros a [`Tail`] adds at a time.
pub(super) const ROOM: usize = 1 << 10;

impl Column {
    /// [`Column::push`] for each cell, up to the first without a word, which is left as it was.
    /// Returns how many it has taken. `word` may add to the column's bytes.
    #[inline(always)]
    pub fn push_all(
        &mut self,
        cells: &mut [Cell],
        word: impl Fn(&mut Cell, &mut Tail<'_>) -> Option<i64>,
    ) -> usize {
        let (Some(first), Some(last)) = (cells.first(), cells.last()) else { return 0 };
        let (rows, end) = (first.row..last.row + 1, self.end());
        self.extend(rows.start, repeat_n(0, rows.len()));
        let taken = fill(&mut self.words[rows.start + 1..], &mut self.bytes, cells, word);
        if cells.len() < rows.len() {
            self.spread(rows, &cells[..taken], end);
        }
        if let Some(refused) = cells.get(taken) {
            self.truncate(refused.row);
        }
        taken
    }

    /// Moves the words at the start of `rows` to the rows of their cells. The other rows are null,
    /// and come at random, so none of this branches on them.
    fn spread(&mut self, rows: Range<usize>, cells: &[Cell], mut end: i64) {
        self.nulls.resize(rows.start, false);
        self.nulls.resize(rows.end, true);
        let (slots, nulls) = (&mut self.words[rows.start + 1..], &mut self.nulls[rows.start..]);
        for (place, cell) in cells.iter().enumerate().rev() {
            let word = take(&mut slots[place]);
            (slots[cell.row - rows.start], nulls[cell.row - rows.start]) = (word, false);
        }
        if self.kind.has_ends() {
            for slot in slots {
                end = end.max(*slot);
                *slot = end;
            }
        }
    }

    /// Adds what `read` spans of `source` for each cell. False unless all of those are UTF-8.
    #[inline(always)]
    pub fn push_texts(
        &mut self,
        cells: &mut [Cell],
        source: &[u8],
        read: impl Fn(&[u8], &mut Cell) -> Option<Range<usize>>,
    ) -> bool {
        let first = self.len();
        let taken = self.push_all(
            cells,
            #[inline(always)]
            move |cell, tail| {
                let span = read(source, cell)?;
                Some(tail.store(source.get(span.start..)?, span.end - span.start))
            },
        );
        taken == cells.len() && self.has_text_from(first)
    }

    fn has_text_from(&self, row: usize) -> bool {
        let all = &self.bytes[self.words[row] as usize..];
        // Otherwise two texts could each hold half of a character.
        let starts_whole = |&at: &i64| !matches!(self.bytes.get(at as usize), Some(0x80..0xc0));
        all.is_ascii()
            || simdutf8::basic::from_utf8(all).is_ok() && self.words[row..].iter().all(starts_whole)
    }

    /// [`Column::put`] for each cell, up to the first that it does not take. Returns how many it has.
    #[inline(always)]
    pub fn put_all<'v>(
        &mut self,
        cells: &mut [Cell],
        read: impl Fn(&mut Cell) -> Option<Value<'v>>,
    ) -> usize {
        let kind = self.kind;
        self.push_all(
            cells,
            #[inline(always)]
            move |cell, tail| {
                word_of(
                    read(cell)?,
                    kind,
                    #[inline(always)]
                    |more, length| tail.store(more, length),
                )
            },
        )
    }
}

/// Puts the cells' words side by side, and returns how many there are. A function of its own has
/// registers for all that the loop needs.
#[inline(never)]
fn fill(
    slots: &mut [i64],
    bytes: &mut Vec<u8>,
    cells: &mut [Cell],
    word: impl Fn(&mut Cell, &mut Tail<'_>) -> Option<i64>,
) -> usize {
    let (mut tail, mut taken) = (Tail { end: bytes.len(), bytes }, cells.len());
    for (place, (slot, cell)) in slots[..taken].iter_mut().zip(cells).enumerate() {
        let start = cell.start;
        let Some(word) = word(cell, &mut tail) else {
            (cell.start, taken) = (start, place);
            break;
        };
        *slot = word;
    }
    tail.bytes.truncate(tail.end);
    taken
}

/// A column's bytes with room after their end, so that a short value takes no call.
pub(super) struct Tail<'a> {
    bytes: &'a mut Vec<u8>,
    end: usize,
}

impl Tail<'_> {
    /// Adds the first `length` of `source`, and returns where they end.
    #[inline(always)]
    fn store(&mut self, source: &[u8], length: usize) -> i64 {
        if !(self.copy::<SHORT>(source, length) || self.copy::<{ 2 * SHORT }>(source, length)) {
            store_exactly(self.bytes, self.end, &source[..length]);
        }
        self.end += length;
        self.end as i64
    }

    /// Copies `N` bytes, if there are so many, they have room and `length` is no more.
    #[inline(always)]
    fn copy<const N: usize>(&mut self, source: &[u8], length: usize) -> bool {
        let room = self.bytes.get_mut(self.end..self.end + N).filter(|_| length <= N);
        room.zip(source.get(..N)).map(|(room, padded)| room.copy_from_slice(padded)).is_some()
    }
}

#[cold]
#[inline(never)]
fn store_exactly(bytes: &mut Vec<u8>, at: usize, more: &[u8]) {
    let end = at + more.len();
    if end + 2 * SHORT <= bytes.len() {
        return bytes[at..end].copy_from_slice(more);
    }
    bytes.truncate(at);
    bytes.extend_from_slice(more);
    // Long values tend to follow one another, and need no room.
    bytes.resize(end + if more.len() > 2 * SHORT { 0 } else { ROOM }, 0);
}
