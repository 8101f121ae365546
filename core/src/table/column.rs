//! The values of one column while it is being filled.
//!
//! Every type is stored alike, so that padding, appending and taking back are each written once:
//!
//! | Type | `words`, after a first 0 | `bytes` |
//! |---|---|---|
//! | number, date, time | each value's bits | |
//! | text, binary, decimal | where each value ends in `bytes` | the values |
//! | list, map | where each value ends in the child columns | |
//! | struct | any word for each value | |
//!
//! Nothing is written for a null. A column that is behind catches up when it next gets a value.

use std::iter::repeat_n;
use std::mem::take;
use std::ops::Range;

use super::tree::Kind;
use crate::schema::value::{narrow, uuid_text};
use crate::schema::{Cell, Name, Value};

/// Copying this many bytes whatever the length is faster than a call that branches on it.
const SHORT: usize = Name::PADDED_SIZE;
/// How many zeros a [`Tail`] adds at a time.
const ROOM: usize = 1 << 10;

#[derive(Debug)]
pub(super) struct Column {
    pub kind: Kind,
    pub words: Vec<i64>,
    pub bytes: Vec<u8>,
    /// Whether each row is null. The rows after its end are not.
    pub nulls: Vec<bool>,
}

impl Column {
    /// With room for a little more than so many words and bytes.
    pub fn new(kind: Kind, (words, bytes): (usize, usize)) -> Self {
        let mut words = Vec::with_capacity(1 + words + words / 8);
        words.push(0);
        Self {
            kind,
            words,
            bytes: Vec::with_capacity(bytes + bytes / 8 + bytes.min(ROOM)),
            nulls: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.words.len() - 1
    }

    /// The rows that the children have, given that this column has `rows`.
    #[inline]
    pub fn child_rows(&self, rows: usize) -> usize {
        if matches!(self.kind, Kind::List | Kind::Map) { self.end() as usize } else { rows }
    }

    /// Where the last value ends, or 0 for a type without ends.
    #[inline]
    pub fn end(&self) -> i64 {
        if self.kind.has_ends() { self.words[self.len()] } else { 0 }
    }

    /// Fills up with nulls.
    #[cold]
    pub fn pad(&mut self, rows: usize) {
        if self.len() < rows {
            self.nulls.resize(self.len(), false);
            self.nulls.resize(rows, true);
            self.words.resize(rows + 1, self.end());
        }
    }

    pub fn truncate(&mut self, rows: usize) {
        self.words.truncate(rows + 1);
        self.bytes.truncate(self.end() as usize);
        self.nulls.truncate(rows);
    }

    /// Adds all of `other`, from `row` on.
    pub fn append(&mut self, row: usize, other: &Self) {
        self.pad(row);
        let base = self.end();
        match base {
            0 => self.words.extend_from_slice(&other.words[1..]),
            _ => self.words.extend(other.words[1..].iter().map(|word| word + base)),
        }
        self.bytes.extend_from_slice(&other.bytes);
        if !other.nulls.is_empty() {
            self.nulls.resize(row, false);
            self.nulls.extend_from_slice(&other.nulls);
        }
    }

    #[inline(always)]
    pub fn push(&mut self, row: usize, word: i64) {
        debug_assert!(self.len() <= row, "a row gets a second value");
        if self.words.len() <= row {
            self.pad(row);
        }
        self.words.push(word);
    }

    #[inline(always)]
    pub fn push_bytes(&mut self, row: usize, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.push(row, self.bytes.len() as i64);
    }

    /// [`Column::push_bytes`] for the first `length` of `bytes`.
    #[inline(always)]
    pub fn push_start_of(&mut self, row: usize, bytes: &[u8], length: usize) {
        let end = self.store(bytes, length);
        self.push(row, end);
    }

    /// Adds the first `length` of `source` to the bytes, and returns where they end.
    #[inline(always)]
    fn store(&mut self, source: &[u8], length: usize) -> i64 {
        let end = self.bytes.len() + length;
        match source.first_chunk::<SHORT>().filter(|_| length <= SHORT) {
            Some(padded) => self.bytes.extend_from_slice(padded),
            None => self.bytes.extend_from_slice(&source[..length]),
        }
        self.bytes.truncate(end);
        end as i64
    }

    /// Adds a word for each row from `first` on.
    #[inline(always)]
    pub fn extend(&mut self, first: usize, words: impl Iterator<Item = i64>) {
        debug_assert!(self.len() <= first, "a row gets a second value");
        self.pad(first);
        self.words.extend(words);
    }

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

    /// Takes a value of the column's own type. False, with nothing taken, for any other.
    #[inline(always)]
    pub fn put(&mut self, row: usize, value: Value<'_>) -> bool {
        let Some(word) = word_of(
            value,
            self.kind,
            #[inline(always)]
            |more, length| self.store(more, length),
        ) else {
            return false;
        };
        self.push(row, word);
        true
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
    /// As [`Column::store`].
    #[inline(always)]
    fn store(&mut self, source: &[u8], length: usize) -> i64 {
        match (source.first_chunk::<SHORT>(), self.bytes.get_mut(self.end..self.end + SHORT)) {
            (Some(padded), Some(room)) if length <= SHORT => room.copy_from_slice(padded),
            _ => store_exactly(self.bytes, self.end, &source[..length]),
        }
        self.end += length;
        self.end as i64
    }
}

#[cold]
#[inline(never)]
fn store_exactly(bytes: &mut Vec<u8>, at: usize, more: &[u8]) {
    let end = at + more.len();
    if end + SHORT <= bytes.len() {
        return bytes[at..end].copy_from_slice(more);
    }
    bytes.truncate(at);
    bytes.extend_from_slice(more);
    bytes.resize(end + ROOM, 0);
}

/// A value's word, if `kind` is its own type. What does not fit in a word goes to `store`.
#[inline(always)]
fn word_of(value: Value<'_>, kind: Kind, store: impl FnOnce(&[u8], usize) -> i64) -> Option<i64> {
    match (value, kind) {
        (Value::Text(text), Kind::Text) => Some(store(text.as_bytes(), text.len())),
        (Value::Symbol(name), Kind::Text) => Some(store(name.padded(), name.as_str().len())),
        (Value::Uuid(id), Kind::Text) => {
            let text = uuid_text(id);
            Some(store(&text, text.len()))
        }
        (Value::Bytes(bytes), Kind::Bytes) => Some(store(bytes, bytes.len())),
        (Value::Decimal { unscaled, scale: from }, Kind::Decimal { precision, scale }) => {
            let number = rescale(unscaled, i32::from(scale) - from, precision)?;
            Some(store(&number.to_le_bytes(), size_of::<i128>()))
        }
        (Value::Boolean(value), Kind::Boolean) => Some(value.into()),
        (Value::Integer(number) | Value::Int64(number), Kind::Integer { min, max }) => {
            (min..=max).contains(&number).then_some(number)
        }
        (Value::Uint64(number), Kind::Uint64) => Some(number as i64),
        (Value::Double(number), Kind::Double) => Some(number.to_bits() as i64),
        (Value::Double(number), Kind::Float) => narrow(number).map(|_| number.to_bits() as i64),
        (Value::Float(number), Kind::Double | Kind::Float) => {
            Some(f64::from(number).to_bits() as i64)
        }
        (Value::Date(days), Kind::Date) => Some(days.into()),
        (Value::Time { nanos, .. }, Kind::Time(digits)) => in_units(0, nanos as i64, digits),
        (Value::Timestamp { seconds, nanos, is_utc, .. }, Kind::Timestamp(digits, has_zone)) => {
            in_units(seconds, nanos.into(), digits).filter(|_| is_utc == has_zone)
        }
        (Value::Duration { seconds, nanos }, Kind::Duration(digits)) => {
            in_units(seconds, nanos.into(), digits)
        }
        _ => None,
    }
}

/// A time in the unit with so many digits of a second, unless that would round or overflow.
#[inline(always)]
pub(super) fn in_units(seconds: i64, nanos: i64, digits: u8) -> Option<i64> {
    // Each arm divides by a constant, which is fast.
    let by = |per_second: i64| {
        let unit = 1_000_000_000 / per_second;
        let total = i128::from(seconds) * i128::from(per_second) + i128::from(nanos / unit);
        i64::try_from(total).ok().filter(|_| nanos % unit == 0)
    };
    match digits {
        0 => by(1),
        3 => by(1000),
        6 => by(1_000_000),
        _ => by(1_000_000_000),
    }
}

/// Big-endian two's complement times ten to the power of `shift`, if that is whole and has at
/// most `precision` digits.
pub(super) fn rescale(unscaled: &[u8], shift: i32, precision: u8) -> Option<i128> {
    let sign = unscaled.first().map_or(0, |&first| i128::from(first as i8) >> 8);
    let number = unscaled
        .iter()
        .try_fold(sign, |high, &low| Some(high.checked_mul(256)? | i128::from(low)))?;
    let factor = 10i128.checked_pow(shift.unsigned_abs())?;
    let number = match shift {
        0.. => number.checked_mul(factor)?,
        _ => (number % factor == 0).then_some(number / factor)?,
    };
    (number.unsigned_abs() < 10u128.pow(precision.into())).then_some(number)
}
