//! The fields that describe a whole batch, the same for every magic.

use std::ops::Range;
use std::str::FromStr;

use super::{BatchStart, Fault, legacy, v2};
use crate::codec::Compression;
use crate::wire::{Cursor, Observer};

/// The attribute bits that all magics share.
pub(super) const CODEC_MASK: u16 = 0x07;
pub(super) const LOG_APPEND_TIME: u16 = 0x08;

/// Who set a batch's timestamps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TimestampType {
    /// Magic 0 has no timestamps.
    None,
    /// The producer.
    #[default]
    Create,
    /// The broker: every record reports the batch's timestamp, whatever it stores.
    LogAppend,
}

impl TimestampType {
    /// The name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Create => "create",
            Self::LogAppend => "log_append",
        }
    }

    /// The attribute bit that says so in `magic`.
    pub(super) fn attribute(self, magic: u8) -> u16 {
        if magic > 0 && self == Self::LogAppend { LOG_APPEND_TIME } else { 0 }
    }

    pub(super) fn of(magic: u8, attributes: u16) -> Self {
        match (magic, attributes & LOG_APPEND_TIME) {
            (0, _) => Self::None,
            (_, 0) => Self::Create,
            _ => Self::LogAppend,
        }
    }
}

impl FromStr for TimestampType {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "none" => Ok(Self::None),
            "create" | "CreateTime" => Ok(Self::Create),
            "log_append" | "log-append" | "LogAppendTime" => Ok(Self::LogAppend),
            _ => Err(format!("`{name}` is not a timestamp type; use create or log_append")),
        }
    }
}

/// A batch's header, with the values that Kafka's Java client reports. Fields that a magic lacks
/// are -1 or false.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchHeader {
    /// The format: 0, 1 or 2.
    pub magic: u8,
    /// The first offset. In magic 2, compaction may have removed that record.
    pub base_offset: i64,
    /// The last offset. Below magic 2 this is the message's offset field, which producers may
    /// leave at 0 or -1.
    pub last_offset: i64,
    /// The codec of its records.
    pub compression: Compression,
    /// Who set its timestamps.
    pub timestamp_type: TimestampType,
    /// What timestamp deltas count from: the first record's timestamp, or the delete horizon.
    pub base_timestamp: i64,
    /// As stored; some clients do not put the maximum there.
    pub max_timestamp: i64,
    /// The epoch of the leader that appended it.
    pub partition_leader_epoch: i32,
    /// The id of an idempotent or transactional producer.
    pub producer_id: i64,
    /// The producer's epoch.
    pub producer_epoch: i16,
    /// The producer's sequence number for the base offset.
    pub base_sequence: i32,
    /// Whether it is part of a transaction.
    pub transactional: bool,
    /// Whether it holds control records, which consumers never see.
    pub control: bool,
    /// When the log cleaner may remove its tombstones and markers.
    pub delete_horizon: Option<i64>,
    /// The stored checksum.
    pub crc: u32,
    /// The number of records.
    pub record_count: u32,
}

impl BatchHeader {
    /// Reads the header of a whole batch. Below magic 2, `base_offset` and `record_count` are right
    /// only once the records have been decoded.
    #[inline]
    pub(crate) fn read(cursor: &mut Cursor<'_, '_, impl Observer>) -> Result<Self, Fault> {
        match cursor.rest().get(BatchStart::MAGIC_AT) {
            Some(0 | 1) => legacy::read_header(cursor),
            _ => v2::read_header(cursor),
        }
    }

    /// Of whole batches in a row, the first that reaches `offset`: its header, and where it lies.
    pub fn find(batches: &[u8], offset: i64) -> Option<(Self, Range<usize>)> {
        let mut span = 0..0;
        loop {
            let peeked = BatchStart::peek(batches.get(span.end..)?)?;
            span = span.end..span.end + peeked.size();
            if peeked.last_offset >= offset {
                let header = Self::read(&mut Cursor::new(batches.get(span.clone())?, 0, &mut ()));
                return Some((header.ok()?, span));
            }
        }
    }

    /// The producer's sequence number for the record at `offset`. It wraps to 0 after 2^31 - 1.
    pub fn sequence_at(&self, offset: i64) -> Option<i32> {
        let sequence =
            self.base_sequence.wrapping_add(offset.wrapping_sub(self.base_offset) as i32);
        (self.base_sequence >= 0).then_some(sequence & i32::MAX)
    }

    /// The bytes before the first record of an uncompressed batch.
    pub(crate) fn overhead(&self) -> usize {
        if self.magic < 2 { 0 } else { v2::HEADER_SIZE }
    }

    /// Says in words what an attributes field holds.
    pub(crate) fn describe_attributes(magic: u8, attributes: u16) -> String {
        let codec = read_codec(2, attributes).map_or("unknown", Compression::name);
        let time = match TimestampType::of(magic, attributes) {
            TimestampType::None => "",
            TimestampType::Create => ", CreateTime",
            TimestampType::LogAppend => ", LogAppendTime",
        };
        let flags = [
            (v2::TRANSACTIONAL, ", transactional"),
            (v2::CONTROL, ", control"),
            (v2::DELETE_HORIZON, ", delete horizon"),
        ];
        let flags: String = flags
            .iter()
            .filter(|(bit, _)| magic == 2 && attributes & bit != 0)
            .map(|(_, name)| *name)
            .collect();
        format!("compression {codec}{time}{flags}")
    }
}

#[inline]
pub(super) fn read_codec(magic: u8, attributes: u16) -> Result<Compression, Fault> {
    let id = (attributes & CODEC_MASK) as u8;
    match Compression::ALL.get(usize::from(id)) {
        Some(Compression::Zstd) if magic < 2 => Err(Fault::LegacyZstd { magic }),
        Some(&codec) => Ok(codec),
        None => Err(Fault::UnknownCodec { id }),
    }
}
