//! The values of one column while it is being filled.
//!
//! Every type is stored alike, so that padding, appending and taking back are each written once:
//!
//! | Type | `words`, after a first 0 | `bytes` |
//! |---|---|---|
//! | number, date, time | each value's bits | |
//! | text, binary, decimal | where each value ends in `bytes` | the values |
//! | list, map | where each value ends in the child columns | |
//! | struct | 0 for each value | |
//!
//! Nothing is written for a null. A column that is behind catches up when it next gets a value.

use std::iter::repeat_n;

use super::tree::Kind;
use crate::schema::value::{narrow, uuid_text};
use crate::schema::{Cell, Value};

/// Copying this many bytes whatever the length is faster than a call that branches on it.
const SHORT: usize = 32;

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
        Self { kind, words, bytes: Vec::with_capacity(bytes + bytes / 8), nulls: Vec::new() }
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
        let end = self.bytes.len() + length;
        match bytes.first_chunk::<SHORT>().filter(|_| length <= SHORT) {
            Some(padded) => self.bytes.extend_from_slice(padded),
            None => self.bytes.extend_from_slice(&bytes[..length]),
        }
        self.bytes.truncate(end);
        self.push(row, end as i64);
    }

    /// Adds a word for each row from `first` on.
    #[inline(always)]
    pub fn extend(&mut self, first: usize, words: impl Iterator<Item = i64>) {
        debug_assert!(self.len() <= first, "a row gets a second value");
        self.pad(first);
        self.words.extend(words);
    }

    /// [`Column::push`] for each cell.
    #[inline(always)]
    pub fn push_all(&mut self, cells: &[Cell], mut word: impl FnMut(&Cell) -> i64) {
        let (Some(first), Some(last)) = (cells.first(), cells.last()) else { return };
        let (rows, is_dense) = (first.row..last.row + 1, last.row - first.row + 1 == cells.len());
        // Unlike `extend`, these loops are inlined, so what `word` adds up stays in registers.
        let mut end = self.end();
        self.extend(first.row, repeat_n(0, rows.len()));
        let slots = &mut self.words[first.row + 1..];
        if is_dense {
            for (slot, cell) in slots.iter_mut().zip(cells) {
                *slot = word(cell);
            }
            return;
        }
        // Nulls come at random, so none of this branches on them.
        self.nulls.resize(rows.start, false);
        self.nulls.resize(rows.end, true);
        for cell in cells {
            (slots[cell.row - first.row], self.nulls[cell.row]) = (word(cell), false);
        }
        if self.kind.has_ends() {
            for slot in slots {
                end = end.max(*slot);
                *slot = end;
            }
        }
    }

    /// Adds what each cell spans of `source`, and returns all of that.
    pub fn push_spans(&mut self, cells: &[Cell], source: &[u8]) -> &[u8] {
        let first = self.bytes.len();
        let mut end = first;
        self.push_all(cells, |cell| {
            end += (cell.end - cell.start) as usize;
            end as i64
        });
        self.bytes.resize(end + SHORT, 0);
        let mut room = &mut self.bytes[first..];
        for cell in cells {
            let length = (cell.end - cell.start) as usize;
            match (source[cell.start as usize..].first_chunk::<SHORT>(), room.first_chunk_mut()) {
                (Some(from), Some(to)) if length <= SHORT => *to = *from,
                _ => copy_exactly(&source[cell.span()], room),
            }
            room = &mut room[length..];
        }
        self.bytes.truncate(end);
        &self.bytes[first..]
    }

    /// Takes a value of the column's own type. False, with nothing taken, for any other.
    #[inline(always)]
    pub fn put(&mut self, row: usize, value: Value<'_>) -> bool {
        let word = match (value, self.kind) {
            (Value::Text(text), Kind::Text) => self.stored(text.as_bytes()),
            (Value::Symbol(name), Kind::Text) => match name.padded() {
                Some(padded) => {
                    let end = self.bytes.len() + name.as_str().len();
                    self.bytes.extend_from_slice(padded);
                    self.bytes.truncate(end);
                    Some(end as i64)
                }
                None => self.stored(name.as_str().as_bytes()),
            },
            (Value::Uuid(bytes), Kind::Text) => self.stored(&uuid_text(bytes)),
            (Value::Bytes(bytes), Kind::Bytes) => self.stored(bytes),
            (Value::Decimal { unscaled, scale: from }, Kind::Decimal { precision, scale }) => {
                let number = rescale(unscaled, i32::from(scale) - from, precision);
                number.and_then(|number| self.stored(&number.to_le_bytes()))
            }
            (_, kind) => word_of(value, kind),
        };
        let Some(word) = word else { return false };
        self.push(row, word);
        true
    }

    /// Takes values of the column's own type for all the cells, or for none.
    #[inline(always)]
    pub fn put_all<'v>(
        &mut self,
        cells: &[Cell],
        value: &impl Fn(&Cell) -> Option<Value<'v>>,
    ) -> bool {
        let (kind, mut fits) = (self.kind, true);
        let Some(first) = cells.first() else { return true };
        if kind.has_ends() {
            fits = cells.iter().all(|cell| value(cell).is_some_and(|it| self.put(cell.row, it)));
        } else if value(first).and_then(|value| word_of(value, kind)).is_none() {
            return false;
        } else {
            self.push_all(
                cells,
                #[inline(always)]
                |cell| {
                    // A closure for `and_then` would stay a call.
                    let word = if let Some(it) = value(cell) { word_of(it, kind) } else { None };
                    fits &= word.is_some();
                    word.unwrap_or_default()
                },
            );
        }
        if !fits {
            // The nulls before it stay, or each try would have to write them again.
            self.truncate(first.row);
        }
        fits
    }

    #[inline(always)]
    fn stored(&mut self, bytes: &[u8]) -> Option<i64> {
        self.bytes.extend_from_slice(bytes);
        Some(self.bytes.len() as i64)
    }
}

/// Not inlined, or the compiler would merge this and the short copy into one call of `memcpy`.
#[inline(never)]
fn copy_exactly(from: &[u8], to: &mut [u8]) {
    to[..from.len()].copy_from_slice(from);
}

/// A value as one word, if `kind` is a fixed-size type and the value's own.
#[inline(always)]
fn word_of(value: Value<'_>, kind: Kind) -> Option<i64> {
    match (value, kind) {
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
