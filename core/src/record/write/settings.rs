//! The fields of a batch to be written, and which of them go together.

use super::BuildError;
use crate::codec::Compression;
use crate::record::{BatchHeader, TimestampType};

/// Everything about a batch but its records. Unset numbers are -1, as in Kafka.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchSettings {
    /// The format: 0, 1 or 2.
    pub magic: u8,
    /// The codec. Below magic 2, records without one each become a batch of their own.
    pub compression: Compression,
    /// Who set the timestamps.
    pub timestamp_type: TimestampType,
    /// What offsets count from; by default the first record's.
    pub base_offset: Option<i64>,
    /// The batch's last offset; by default the last record's. With it, magic 2 may be empty.
    pub last_offset: Option<i64>,
    /// The batch's timestamp; by default the largest of its records. Under
    /// [`TimestampType::LogAppend`] this is the time of the append.
    pub max_timestamp: Option<i64>,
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
    /// Whether it holds control records.
    pub control: bool,
    /// When the log cleaner may remove its tombstones and markers.
    pub delete_horizon: Option<i64>,
}

impl BatchSettings {
    /// An uncompressed batch with the producer's timestamps, and no producer id.
    pub fn new(magic: u8) -> Self {
        Self {
            magic,
            compression: Compression::None,
            timestamp_type: TimestampType::Create,
            base_offset: None,
            last_offset: None,
            max_timestamp: None,
            partition_leader_epoch: -1,
            producer_id: -1,
            producer_epoch: -1,
            base_sequence: -1,
            transactional: false,
            control: false,
            delete_horizon: None,
        }
    }

    /// For writing some or all of a batch's records again in `magic`, with as much of `header` as
    /// that can hold. Magic 2 keeps its range of offsets, as it does under compaction, so that its
    /// sequence numbers stay right.
    pub fn like(header: &BatchHeader, magic: u8) -> Self {
        let is_log_append = header.timestamp_type == TimestampType::LogAppend;
        let common = Self {
            compression: header.compression,
            timestamp_type: if is_log_append {
                TimestampType::LogAppend
            } else {
                TimestampType::Create
            },
            max_timestamp: (is_log_append || header.record_count == 0)
                .then_some(header.max_timestamp),
            ..Self::new(magic)
        };
        if magic < 2 || header.magic < 2 {
            return common;
        }
        Self {
            base_offset: Some(header.base_offset),
            last_offset: Some(header.last_offset),
            partition_leader_epoch: header.partition_leader_epoch,
            producer_id: header.producer_id,
            producer_epoch: header.producer_epoch,
            base_sequence: header.base_sequence,
            transactional: header.transactional,
            control: header.control,
            delete_horizon: header.delete_horizon,
            ..common
        }
    }

    /// These settings with another magic. Fields that it cannot hold are kept, so that the builder
    /// refuses them.
    pub(crate) fn with_magic(self, magic: u8) -> Self {
        let is_log_append = self.timestamp_type == TimestampType::LogAppend;
        let timestamp_type =
            if self.magic == 0 { TimestampType::Create } else { self.timestamp_type };
        let max_timestamp = self.max_timestamp.filter(|_| is_log_append);
        Self { magic, timestamp_type, base_offset: None, last_offset: None, max_timestamp, ..self }
    }

    pub(super) fn check_format(&self) -> Result<(), BuildError> {
        if let Some(timestamp @ ..-1) =
            self.max_timestamp.filter(|_| self.timestamp_type == TimestampType::LogAppend)
        {
            return Err(BuildError::NegativeTimestamp { timestamp });
        }
        let magic = self.magic;
        let unsupported = |feature| Err(BuildError::NeedsMagic2 { magic, feature });
        match magic {
            3.. => Err(BuildError::UnknownMagic { magic }),
            1.. if self.timestamp_type == TimestampType::None => {
                Err(BuildError::NoTimestampType { magic })
            }
            2 => Ok(()),
            _ if self.transactional => unsupported("transactions"),
            _ if self.control => unsupported("control records"),
            _ if self.compression == Compression::Zstd => Err(BuildError::Zstd { magic }),
            _ if self.delete_horizon.is_some() => unsupported("a delete horizon"),
            _ => Ok(()),
        }
    }

    pub(super) fn check_producer(&self) -> Result<(), BuildError> {
        match self.producer_id {
            -1 if self.transactional => Err(BuildError::NoProducerId),
            -1 => Ok(()),
            _ if self.producer_epoch == -1 => Err(BuildError::NoProducerEpoch),
            _ if self.base_sequence < 0 && !self.control => Err(BuildError::NoSequence),
            _ if self.magic < 2 => {
                Err(BuildError::NeedsMagic2 { magic: self.magic, feature: "producer ids" })
            }
            _ => Ok(()),
        }
    }
}
