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

use super::many::ROOM;
use super::tree::Kind;
use crate::schema::value::{narrow, uuid_text};
use crate::schema::{Name, Value};

/// Copying this many bytes whatever the length is faster than a call that branches on it.
pub(super) const SHORT: usize = Name::PADDED_SIZE;

/// Chunks are alike, so room for a little more than one had is mostly enough for the next.
pub(super) fn with_slack(length: usize) -> usize {
    length + length / 8
}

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
        let mut words = Vec::with_capacity(1 + with_slack(words));
        words.push(0);
        Self {
            kind,
            words,
            bytes: Vec::with_capacity(with_slack(bytes) + bytes.min(ROOM)),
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
    pub fn store(&mut self, source: &[u8], length: usize) -> i64 {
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
}

/// A value's word, if `kind` is its own type. What does not fit in a word goes to `store`.
#[inline(always)]
pub(super) fn word_of(
    value: Value<'_>,
    kind: Kind,
    store: impl FnOnce(&[u8], usize) -> i64,
) -> Option<i64> {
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
