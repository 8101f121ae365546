//! Protobuf's fields as they are without a schema.
//!
//! | Bytes | Field |
//! |---|---|
//! | varint | the tag: the field's number, then three bits of wire type |
//! | … | for type 0 a varint; 1 eight bytes; 2 a length and that many; 5 four bytes |
//! | … | for type 3 a group: more fields, up to a tag of type 4 with the same number |

use std::ops::Range;

use crate::limits::MAX_VALUE_DEPTH;
use crate::schema::error::Decoding;
use crate::schema::{DecodeError, DecodeErrorKind, Sink, Value};
use crate::wire::varint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Varint = 0,
    Fixed64 = 1,
    Sized = 2,
    Group = 3,
    GroupEnd = 4,
    Fixed32 = 5,
}

impl Wire {
    #[inline]
    pub fn is_packable(self) -> bool {
        matches!(self, Self::Varint | Self::Fixed64 | Self::Fixed32)
    }
}

/// One occurrence of a field. Positions are small because a hostile payload has very many.
#[derive(Clone, Copy, Debug)]
pub struct Raw {
    pub number: u32,
    pub wire: Wire,
    pub tag_at: u32,
    pub start: u32,
    pub end: u32,
    /// A varint or fixed number; 0 for the rest.
    pub bits: u64,
}

/// The whole of `bytes`, as if it were the content of a field.
pub fn whole(bytes: &[u8]) -> Decoding<Raw> {
    let too_large = |_| DecodeError::new(DecodeErrorKind::Limit, 0, "a message is over 2 GiB");
    let end = i32::try_from(bytes.len()).map_err(too_large)? as u32;
    Ok(Raw { end, ..Raw::absent(0, 0) })
}

impl Raw {
    /// What stands for a field that is not there.
    #[inline]
    pub fn absent(at: u32, bits: u64) -> Self {
        Self { number: 0, wire: Wire::Sized, tag_at: at, start: at, end: at, bits }
    }

    #[inline(always)]
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Tells the sink of the bytes around the value. For most sinks this compiles to nothing.
    #[inline(always)]
    pub fn report(&self, bytes: &[u8], sink: &mut impl Sink) {
        #[inline(always)]
        fn end_of_varint(bytes: &[u8], at: usize) -> usize {
            let rest = bytes.get(at..).unwrap_or_default().iter().take(10);
            at + rest.take_while(|&&byte| byte >= 0x80).count() + 1
        }
        let (tag_at, span) = (self.tag_at as usize, self.span());
        let (number, tag_end) = (self.number.into(), end_of_varint(bytes, tag_at).min(span.start));
        sink.detail("tag", Value::Integer(number), tag_at..tag_end);
        sink.detail("length", Value::Integer(span.len() as i64), tag_end..span.start);
        if self.wire == Wire::Group {
            sink.detail("end", Value::Integer(number), span.end..end_of_varint(bytes, span.end));
        }
    }
}

/// Reads the fields inside one field.
pub struct Reader<'a> {
    /// Ends where the content does.
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8], content: &Raw) -> Self {
        Self { bytes: &bytes[..content.end as usize], at: content.start as usize }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.at >= self.bytes.len()
    }

    #[inline(always)]
    fn varint(&mut self) -> Decoding<u64> {
        let Some((value, end)) = varint::read_unsigned::<10>(self.bytes, self.at) else {
            return Err(DecodeError::bad_varint(self.bytes, self.at));
        };
        self.at = end;
        Ok(value)
    }

    #[inline(always)]
    fn take(&mut self, length: u64) -> Decoding<&'a [u8]> {
        let rest = self.bytes.get(self.at..).unwrap_or_default();
        let Some(taken) = usize::try_from(length).ok().and_then(|length| rest.get(..length)) else {
            return Err(DecodeError::cut_short(self.bytes, self.at, length));
        };
        self.at += taken.len();
        Ok(taken)
    }

    /// A number of a packable wire type.
    #[inline(always)]
    pub fn bits(&mut self, wire: Wire) -> Decoding<u64> {
        let mut bytes = [0; 8];
        match wire {
            Wire::Fixed64 => bytes.copy_from_slice(self.take(8)?),
            Wire::Fixed32 => bytes[..4].copy_from_slice(self.take(4)?),
            _ => return self.varint(),
        }
        Ok(u64::from_le_bytes(bytes))
    }

    #[inline(always)]
    pub fn tag(&mut self) -> Decoding<(u32, Wire)> {
        use Wire::*;
        let (at, tag) = (self.at, self.varint()?);
        let wire = [Varint, Fixed64, Sized, Group, GroupEnd, Fixed32].get(tag as usize & 7);
        match (u32::try_from(tag), wire) {
            (Ok(tag @ 8..), Some(&wire)) => Ok((tag >> 3, wire)),
            _ => Err(bad_tag(at, tag)),
        }
    }

    /// What follows the tag at `tag_at`.
    #[inline(always)]
    pub fn rest(
        &mut self,
        tag_at: usize,
        (number, wire): (u32, Wire),
        depth: usize,
    ) -> Decoding<Raw> {
        let (mut start, mut bits) = (self.at, 0);
        let end = match wire {
            Wire::Sized => {
                let length = self.varint()?;
                start = self.at;
                self.take(length)?;
                self.at
            }
            Wire::Group => self.skip_group(number, depth + 1)?,
            Wire::GroupEnd => {
                return Err(DecodeError::invalid(tag_at, "a group ends that never began"));
            }
            _ => {
                bits = self.bits(wire)?;
                self.at
            }
        };
        Ok(Raw { number, wire, tag_at: tag_at as u32, start: start as u32, end: end as u32, bits })
    }

    pub fn field(&mut self, depth: usize) -> Decoding<Raw> {
        let (tag_at, tag) = (self.at, self.tag()?);
        self.rest(tag_at, tag, depth)
    }

    /// Returns where the group's content ends.
    #[inline(never)]
    fn skip_group(&mut self, number: u32, depth: usize) -> Decoding<usize> {
        if depth > MAX_VALUE_DEPTH {
            return Err(DecodeError::too_deep(self.at));
        }
        loop {
            let (tag_at, tag) = (self.at, self.tag()?);
            if tag == (number, Wire::GroupEnd) {
                return Ok(tag_at);
            }
            self.rest(tag_at, tag, depth)?;
        }
    }
}

/// Reads the fields inside one field with the next tag in sight, and names no error.
pub struct Tags<'a> {
    bytes: &'a [u8],
    pub tag_at: usize,
    /// 0 at the end.
    tag: u32,
    /// After the tag.
    at: usize,
}

impl<'a> Tags<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8], content: &Raw) -> Option<Self> {
        let bytes = bytes.get(..content.end as usize)?;
        let mut tags = Self { bytes, tag_at: 0, tag: 0, at: 0 };
        tags.move_to(content.start as usize).map(|()| tags)
    }

    #[inline(always)]
    fn move_to(&mut self, at: usize) -> Option<()> {
        let (tag, end) = match at == self.bytes.len() {
            true => (0, at),
            false => varint::read_unsigned::<10>(self.bytes, at)?,
        };
        (self.tag_at, self.tag, self.at) = (at, tag.try_into().ok()?, end);
        Some(())
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.tag_at == self.bytes.len()
    }

    #[inline(always)]
    pub fn number(&self) -> u32 {
        self.tag >> 3
    }

    #[inline(always)]
    pub fn is(&self, wire: Wire) -> bool {
        self.tag & 7 == wire as u32
    }

    /// The next field, if it is whole, has this wire type and is no group. Its tag is left out.
    #[inline(always)]
    pub fn take(&mut self, wire: Wire) -> Option<Raw> {
        self.is(wire).then_some(())?;
        let (bits, start, end) = value_at::<false>(self.bytes, self.at, wire)?;
        self.move_to(end)?;
        Some(Raw { wire, end: end as u32, ..Raw::absent(start as u32, bits) })
    }
}

/// The bits, the start and the end of the value after a tag, unless it is a group. The end may be
/// past that of the bytes.
#[inline(always)]
pub fn value_at<const SIZES_VARY: bool>(
    bytes: &[u8],
    at: usize,
    wire: Wire,
) -> Option<(u64, usize, usize)> {
    Some(match wire {
        Wire::Varint => {
            let (bits, end) = match SIZES_VARY {
                true => varint::read_at_once::<10>(bytes, at)?,
                false => varint::read_unsigned::<10>(bytes, at)?,
            };
            (bits, at, end)
        }
        Wire::Sized => {
            let (length, start) = varint::read_unsigned::<10>(bytes, at)?;
            (0, start, start.checked_add(length.try_into().ok()?)?)
        }
        Wire::Fixed64 => (u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?), at, at + 8),
        Wire::Fixed32 => (u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?).into(), at, at + 4),
        Wire::Group | Wire::GroupEnd => return None,
    })
}

/// A field's tag as serializers write it, in the fewest bytes.
#[cfg(feature = "complete")]
pub struct Tag {
    bytes: u64,
    mask: u64,
    pub size: usize,
}

#[cfg(feature = "complete")]
impl Tag {
    pub fn new(number: u32, wire: Wire) -> Self {
        let mut bytes = Vec::new();
        varint::write_unsigned(&mut bytes, u64::from(number) << 3 | wire as u64);
        Self { bytes: as_word(&bytes), mask: !(u64::MAX << (8 * bytes.len())), size: bytes.len() }
    }

    /// Whether the span is not empty, and starts with this tag; and the byte after that.
    #[inline(always)]
    pub fn peek(&self, bytes: &[u8], span: Range<usize>) -> (bool, u8) {
        let rest = &bytes[span.start..];
        let word = rest.first_chunk().map_or_else(|| as_word(rest), |&it| u64::from_le_bytes(it));
        ((word & self.mask == self.bytes) & !span.is_empty(), (word >> (8 * self.size)) as u8)
    }
}

/// Fewer than eight bytes, the first in the lowest bits.
#[cfg(feature = "complete")]
#[cold]
fn as_word(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[cold]
fn bad_tag(at: usize, tag: u64) -> Box<DecodeError> {
    DecodeError::invalid(
        at,
        format_args!("no field has number {} and wire type {}", tag >> 3, tag & 7),
    )
}
