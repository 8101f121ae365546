//! Reads Avro's primitive encodings.
//!
//! | Type | Bytes |
//! |---|---|
//! | `int`, `long` | a zigzag varint |
//! | `float`, `double` | 4 or 8, little-endian |
//! | `bytes`, `string` | a `long` length, then that many |

use crate::schema::error::Decoding;
use crate::schema::{DecodeError, DecodeErrorKind};
use crate::wire::varint;

pub struct Input<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Input<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at }
    }

    #[inline(always)]
    pub fn long(&mut self) -> Decoding<i64> {
        let Some((raw, end)) = varint::read_unsigned::<10>(self.bytes, self.at) else {
            return Err(DecodeError::bad_varint(self.bytes, self.at));
        };
        self.at = end;
        Ok(varint::unzigzag(raw))
    }

    #[inline(always)]
    pub fn integer(&mut self, is_long: bool) -> Decoding<i64> {
        let (at, number) = (self.at, self.long()?);
        if !is_long && i32::try_from(number).is_err() {
            return Err(invalid_number(at, number, "is too large for an int"));
        }
        Ok(number)
    }

    #[inline(always)]
    pub fn length(&mut self) -> Decoding<usize> {
        let (at, number) = (self.at, self.long()?);
        match i32::try_from(number) {
            Ok(0..) => Ok(number as usize),
            _ => Err(invalid_number(at, number, "cannot be a length")),
        }
    }

    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Decoding<&'a [u8]> {
        let Some(bytes) = self.bytes.get(self.at..self.at.saturating_add(length)) else {
            return Err(DecodeError::cut_short(self.bytes, self.at, length as u64));
        };
        self.at += length;
        Ok(bytes)
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Decoding<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N)?);
        Ok(array)
    }

    #[inline(always)]
    pub fn prefixed(&mut self) -> Decoding<&'a [u8]> {
        let length = self.length()?;
        self.take(length)
    }

    /// The items in the next block of an array or map. A negative count is followed by the block's
    /// size in bytes.
    #[inline(always)]
    pub fn block(&mut self) -> Decoding<(u64, Option<usize>)> {
        let count = self.long()?;
        Ok((count.unsigned_abs(), if count < 0 { Some(self.length()?) } else { None }))
    }
}

#[cold]
pub fn invalid_number(at: usize, number: i64, why: &str) -> Box<DecodeError> {
    DecodeError::new(DecodeErrorKind::Invalid, at, format_args!("{number} {why}"))
}
