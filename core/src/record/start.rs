//! The few fields at fixed places that tell where a batch ends and whether it can be trusted.
//!
//! | At | Bytes | Magic 0 and 1 | Magic 2 |
//! |---|---|---|---|
//! | 0 | 8 | offset (of the last record) | base offset |
//! | 8 | 4 | length of the rest | length of the rest |
//! | 12 | 4 | CRC-32 of the rest | leader epoch |
//! | 16 | 1 | magic | magic |
//! | 17 | 4 | | CRC-32C of the rest |
//!
//! No checksum covers the offset, the length, the leader epoch, or the magic byte of magic 2.

use super::header::CODEC_MASK;
use super::{legacy, v2};
use crate::wire::checksum::Crc;

/// A look at the start of what may be a batch. Nothing in it has been verified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BatchStart {
    pub magic: u8,
    /// The offset field. For a wrapper this is its last offset; its first is unknown.
    pub offset: i64,
    pub last_offset: i64,
    pub length: i32,
    pub leader_epoch: i32,
    pub is_compressed: bool,
    pub crc: u32,
}

/// The field at `at`, or zero where the bytes end before it.
#[inline(always)]
fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes.get(at..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N])
}

impl BatchStart {
    /// The offset and the length, which the length does not count.
    pub const PREFIX: usize = 12;
    pub const MAGIC_AT: usize = 16;
    /// Enough bytes for every check here.
    pub const PEEK: usize = v2::HEADER_SIZE;
    /// The least length that Kafka accepts, whatever the magic.
    pub const LEAST_LENGTH: i32 = 14;

    /// `None` if the bytes end before the magic byte. That byte may have any value.
    #[inline(always)]
    pub fn peek(bytes: &[u8]) -> Option<Self> {
        let magic = *bytes.get(Self::MAGIC_AT)?;
        let offset = i64::from_be_bytes(field(bytes, 0));
        let length = i32::from_be_bytes(field(bytes, 8));
        Some(if magic < 2 {
            let is_compressed = u16::from(field::<1>(bytes, 17)[0]) & CODEC_MASK != 0;
            let crc = u32::from_be_bytes(field(bytes, 12));
            Self {
                magic,
                offset,
                last_offset: offset,
                length,
                leader_epoch: -1,
                is_compressed,
                crc,
            }
        } else {
            let last_offset = offset
                .wrapping_add(i32::from_be_bytes(field(bytes, v2::LAST_OFFSET_DELTA_AT)).into());
            let (leader_epoch, crc) =
                (i32::from_be_bytes(field(bytes, 12)), u32::from_be_bytes(field(bytes, 17)));
            let is_compressed =
                u16::from_be_bytes(field(bytes, v2::ATTRIBUTES_AT)) & CODEC_MASK != 0;
            Self { magic, offset, last_offset, length, leader_epoch, is_compressed, crc }
        })
    }

    /// Whether the batch that starts `bytes` is a transaction's data or marker.
    #[inline]
    pub fn is_transactional(&self, bytes: &[u8]) -> bool {
        self.magic == 2
            && u16::from_be_bytes(field(bytes, v2::ATTRIBUTES_AT)) & v2::TRANSACTIONAL != 0
    }

    /// Like [`BatchStart::peek`], but only if the header is one that a real writer could have written.
    /// Random bytes almost never pass.
    #[inline]
    pub fn peek_plausible(bytes: &[u8]) -> Option<Self> {
        if *bytes.get(Self::MAGIC_AT)? > 2 {
            return None;
        }
        let peeked =
            Self::peek(bytes).filter(|peeked| peeked.is_well_formed() && peeked.offset >= -1)?;
        let fits = if peeked.magic == 2 {
            let attributes = u16::from_be_bytes(field(bytes, v2::ATTRIBUTES_AT));
            let count = i64::from(i32::from_be_bytes(field(bytes, v2::RECORD_COUNT_AT)));
            attributes < 2 * v2::DELETE_HORIZON && peeked.last_offset >= peeked.offset && count >= 0
        } else {
            let room = i64::from(peeked.length) - legacy::least_length(peeked.magic) as i64;
            let key_length = i32::from_be_bytes(field(bytes, legacy::key_length_at(peeked.magic)));
            field::<1>(bytes, 17)[0] < 0x10 && (-1..=room).contains(&key_length.into())
        };
        fits.then_some(peeked)
    }

    /// Below magic 2, whether the key and the value fill the length exactly. True where `bytes`
    /// end before that can be told.
    pub fn lengths_agree(&self, bytes: &[u8]) -> bool {
        if self.magic == 2 {
            return true;
        }
        let size_at =
            |at: usize| Some(i32::from_be_bytes(*bytes.get(at..)?.first_chunk()?).max(0) as usize);
        let key_at = legacy::key_length_at(self.magic);
        let sizes =
            size_at(key_at).and_then(|key| Some(key as u64 + size_at(key_at + 4 + key)? as u64));
        sizes.is_none_or(|sizes| {
            sizes + legacy::least_length(self.magic) as u64 == self.length as u64
        })
    }

    /// Whether a wrapper's key is null, as Kafka writes it: a sign that this is one.
    pub fn has_wrappers_key(&self, bytes: &[u8]) -> bool {
        field(bytes, legacy::key_length_at(self.magic)) == [0xff; 4]
    }

    /// Whether the lengths in `bytes`, the start of this batch, put a record around the byte `at`.
    pub fn has_record_at(&self, bytes: &[u8], at: u64) -> bool {
        match self.magic {
            2 => !self.is_compressed && v2::has_record_at(bytes, at, self.size()),
            _ => self.lengths_agree(bytes),
        }
    }

    /// Whether the magic exists, and the length leaves room for that magic's header.
    #[inline(always)]
    pub fn is_well_formed(&self) -> bool {
        let least = if self.magic < 2 {
            legacy::least_length(self.magic)
        } else {
            v2::HEADER_SIZE - Self::PREFIX
        };
        self.magic <= 2 && self.length >= least as i32
    }

    /// The size of the whole batch, according to its length.
    #[inline(always)]
    pub fn size(&self) -> usize {
        Self::PREFIX + self.length.max(0) as usize
    }

    pub fn is_wrapper(&self) -> bool {
        self.magic < 2 && self.is_compressed
    }

    pub fn first_offset(&self) -> Option<i64> {
        (!self.is_wrapper()).then_some(self.offset)
    }

    /// Whether offsets lie between `last` and this batch. A wrapper hides its first offset, but
    /// holds fewer messages than bytes.
    #[inline]
    pub fn skips_offsets_after(&self, last: i64) -> bool {
        let most = if self.is_wrapper() { self.size() as i64 } else { 1 };
        self.offset.saturating_sub(last) > most
    }

    /// Producers send 0 or -1, and leave the numbering to the broker.
    #[inline(always)]
    pub fn may_be_unassigned(&self) -> bool {
        matches!(self.offset, -1 | 0)
    }

    /// Which checksum the batch has, and the first byte that it covers.
    #[inline(always)]
    pub fn checksum(&self) -> (Crc, usize) {
        if self.magic < 2 {
            (Crc::Ieee, Self::MAGIC_AT)
        } else {
            (Crc::Castagnoli, v2::ATTRIBUTES_AT)
        }
    }

    #[inline]
    pub fn compute_crc(&self, batch: &[u8]) -> u32 {
        let (crc, from) = self.checksum();
        crc.of(&batch[from..])
    }
}
