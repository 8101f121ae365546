//! Reads named fields, and knows where each one is.

use super::{Observer, Value, varint};

/// Where a key, value or header lies in its batch's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// The number of bytes; negative for null.
    pub length: i32,
}

impl Span {
    /// The bytes within `body`, or `None` for null.
    #[inline(always)]
    pub(crate) fn of(self, body: &[u8]) -> Option<&[u8]> {
        let start = self.start as usize;
        // A negative length becomes one that no batch has, which saves a branch.
        body.get(start..start.checked_add(self.length as u32 as usize)?)
    }
}

/// A field that does not fit in its place, or has an impossible value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed {
    pub field: &'static str,
    pub at: usize,
}

impl Malformed {
    /// Out of line, so that reading a field spends nothing on preparing its error.
    #[cold]
    #[inline(never)]
    pub fn new(field: &'static str, at: usize) -> Self {
        Self { field, at }
    }
}

/// A position in at most 2 GiB of bytes. Every read is checked, and reported to the observer.
pub(crate) struct Cursor<'a, 'o, O> {
    bytes: &'a [u8],
    at: usize,
    pub observer: &'o mut O,
}

macro_rules! big_endian_readers {
    ($($integer:ident),*) => {$(
        #[inline(always)]
        pub fn $integer(&mut self, field: &'static str) -> Result<$integer, Malformed> {
            let bytes = self.rest().first_chunk().ok_or_else(|| Malformed::new(field, self.at))?;
            let value = $integer::from_be_bytes(*bytes);
            self.advance(field, self.at + bytes.len(), Value::Integer(value.into()));
            Ok(value)
        }
    )*};
}

impl<'a, 'o, O: Observer> Cursor<'a, 'o, O> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8], at: usize, observer: &'o mut O) -> Self {
        Self { bytes, at, observer }
    }

    #[inline(always)]
    pub fn position(&self) -> usize {
        self.at
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.at >= self.bytes.len()
    }

    #[inline(always)]
    pub fn malformed(&self, field: &'static str) -> Malformed {
        Malformed { field, at: self.at }
    }

    #[inline(always)]
    fn advance(&mut self, field: &'static str, end: usize, value: Value<'_>) {
        self.observer.field(field, self.at..end, value);
        self.at = end;
    }

    big_endian_readers!(i8, i16, u16, i32, u32, i64);

    #[inline(always)]
    fn variable<const MAX_BYTES: usize>(
        &mut self,
        field: &'static str,
        decode: fn(u64) -> i64,
    ) -> Result<i64, Malformed> {
        let (raw, end) = varint::read_unsigned::<MAX_BYTES>(self.bytes, self.at)
            .ok_or_else(|| Malformed::new(field, self.at))?;
        let value = decode(raw);
        self.advance(field, end, Value::Integer(value));
        Ok(value)
    }

    /// Like Kafka, this ignores what the fifth byte holds beyond 32 bits.
    #[inline(always)]
    pub fn varint(&mut self, field: &'static str) -> Result<i32, Malformed> {
        Ok(self.variable::<5>(field, |raw| varint::unzigzag(raw & u64::from(u32::MAX)))? as i32)
    }

    /// A varint length, and that many bytes. As in Kafka, any negative length means null.
    #[inline(always)]
    pub fn varint_bytes(
        &mut self,
        length_field: &'static str,
        field: &'static str,
    ) -> Result<Span, Malformed> {
        let (raw, start) = varint::read_unsigned::<5>(self.bytes, self.at)
            .ok_or_else(|| Malformed::new(length_field, self.at))?;
        // Branching on the sign keeps the decoding short on the way to the next field.
        let half = (raw as u32 >> 1) as i32;
        if raw & 1 != 0 {
            self.advance(length_field, start, Value::Integer((!half).into()));
            return Ok(Span { start: start as u32, length: -1 });
        }
        self.advance(length_field, start, Value::Integer(half.into()));
        self.span(field, half)
    }

    #[inline(always)]
    pub fn varlong(&mut self, field: &'static str) -> Result<i64, Malformed> {
        self.variable::<10>(field, varint::unzigzag)
    }

    pub fn unsigned_varint(&mut self, field: &'static str) -> Result<i32, Malformed> {
        Ok(self.variable::<5>(field, |raw| raw as i64)? as i32)
    }

    /// The length of an array or string in the flexible encoding, which stores one more than that.
    pub fn compact_length(&mut self, field: &'static str) -> Result<i32, Malformed> {
        Ok(self.variable::<5>(field, |raw| raw as i64 - 1)? as i32)
    }

    /// The next `length` bytes. As in Kafka, any negative length means null.
    #[inline(always)]
    pub fn span(&mut self, field: &'static str, length: i32) -> Result<Span, Malformed> {
        let span = Span { start: self.at as u32, length };
        if length >= 0 {
            let end = self.at + length as usize;
            let bytes =
                self.bytes.get(self.at..end).ok_or_else(|| Malformed::new(field, self.at))?;
            self.advance(field, end, Value::Bytes(bytes));
        }
        Ok(span)
    }

    /// Pulls the bytes a record or two ahead into the nearest cache. These loads run side by side,
    /// where the parser's would each wait for the one before.
    #[inline(always)]
    pub fn look_ahead(&self) {
        if let Some(ahead) = self.bytes.get(self.at + 512..self.at + 768) {
            std::hint::black_box(ahead[0] | ahead[64] | ahead[128] | ahead[192]);
        }
    }

    /// A cursor at the same place that the compiler can keep in registers.
    #[inline(always)]
    pub fn fork(&mut self) -> Cursor<'a, '_, O> {
        Cursor { bytes: self.bytes, at: self.at, observer: self.observer }
    }

    /// Whether the cursor is at `end`. If so, it goes on from that number and not from its own: the
    /// processor knew it long before, and can start on what follows while it finishes here.
    #[inline(always)]
    pub fn confirm(&mut self, end: usize) -> bool {
        let is_there = self.at == std::hint::black_box(end);
        if is_there {
            self.at = end;
        }
        is_there
    }

    /// Steps over the next `length` bytes, and returns a cursor confined to them.
    #[inline(always)]
    pub fn split(&mut self, length: i32) -> Option<Cursor<'a, '_, O>> {
        let (start, end) = (self.at, self.at + usize::try_from(length).ok()?);
        let bytes = self.bytes.get(..end)?;
        self.at = end;
        Some(Cursor { bytes, at: start, observer: self.observer })
    }
}
