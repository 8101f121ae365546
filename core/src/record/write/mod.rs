//! Writes batches, byte for byte as Kafka's `MemoryRecordsBuilder` does, compression aside.

mod error;
mod legacy;
mod v2;

pub use error::BuildError;

use super::control::ControlType;
use super::{BatchHeader, Header, Record, TimestampType};
use crate::codec::{Codecs, Compression};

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
    /// That producer's epoch.
    pub producer_epoch: i16,
    /// That producer's sequence number for the base offset.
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

    /// The same batch in another magic. What that cannot hold is still there, to be refused.
    pub(crate) fn with_magic(self, magic: u8) -> Self {
        let is_log_append = self.timestamp_type == TimestampType::LogAppend;
        let timestamp_type =
            if self.magic == 0 { TimestampType::Create } else { self.timestamp_type };
        let max_timestamp = self.max_timestamp.filter(|_| is_log_append);
        Self { magic, timestamp_type, base_offset: None, last_offset: None, max_timestamp, ..self }
    }

    fn check_format(&self) -> Result<(), BuildError> {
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

    fn check_producer(&self) -> Result<(), BuildError> {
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

/// The buffers and codec state that writing needs. One for each thread, reused for every batch.
///
/// ```
/// use recordscope_core::record::{BatchSettings, BuildError, Builder, Header};
///
/// let (mut builder, mut segment) = (Builder::default(), Vec::new());
/// let mut batch = builder.begin(BatchSettings::new(0), &mut segment)?;
/// batch.append(0, -1, None, Some(b"fine"), [])?;
/// let log_id = Header { name: b"LOG_ID", value: Some(b"5f0c") };
/// assert_eq!(batch.append(1, -1, None, None, [log_id]), Err(BuildError::Headers { magic: 0 }));
/// batch.finish()?;
/// assert_eq!(segment.len(), 30);
/// # Ok::<(), BuildError>(())
/// ```
#[derive(Default)]
pub struct Builder {
    codecs: Codecs,
    uncompressed: Vec<u8>,
}

impl Builder {
    /// Starts a batch at the end of `out`.
    pub fn begin<'a>(
        &'a mut self,
        settings: BatchSettings,
        out: &'a mut Vec<u8>,
    ) -> Result<OpenBatch<'a>, BuildError> {
        settings.check_format()?;
        self.uncompressed.clear();
        let start = out.len();
        let header_size = match (settings.magic, settings.compression) {
            (2, _) => super::v2::HEADER_SIZE,
            (_, Compression::None) => 0,
            (magic, _) => legacy::wrapper_header_size(magic),
        };
        out.resize(start + header_size, 0);
        let written = Written {
            count: 0,
            base_offset: 0,
            last_offset: 0,
            base_timestamp: -1,
            max_timestamp: -1,
        };
        Ok(OpenBatch { builder: self, settings, out, start, written })
    }
}

/// What the records so far add up to.
#[derive(Clone, Copy)]
struct Written {
    count: u32,
    base_offset: i64,
    last_offset: i64,
    base_timestamp: i64,
    max_timestamp: i64,
}

/// A batch being written. If it is dropped unfinished, the output is as it was before.
pub struct OpenBatch<'a> {
    builder: &'a mut Builder,
    settings: BatchSettings,
    out: &'a mut Vec<u8>,
    start: usize,
    written: Written,
}

impl OpenBatch<'_> {
    /// Adds a record; `timestamp` is -1 for none. In a control batch, the key must be a control
    /// record's. After a refusal the batch is as it was.
    #[inline(always)]
    pub fn append<'h>(
        &mut self,
        offset: i64,
        timestamp: i64,
        key: Option<&[u8]>,
        value: Option<&[u8]>,
        headers: impl IntoIterator<Item = Header<'h>, IntoIter: ExactSizeIterator + Clone>,
    ) -> Result<(), BuildError> {
        let (settings, headers) = (&self.settings, headers.into_iter());
        let mut written = self.written;
        if settings.control {
            check_control_record(settings, key)?;
        }
        if written.count == 0 {
            written.base_offset = settings.base_offset.unwrap_or(offset);
            written.base_timestamp = settings.delete_horizon.unwrap_or(timestamp);
        } else if offset <= written.last_offset {
            return Err(BuildError::OffsetOrder { offset, previous: written.last_offset });
        }
        if timestamp < -1 {
            return Err(BuildError::NegativeTimestamp { timestamp });
        }
        if settings.magic < 2 && headers.len() > 0 {
            return Err(BuildError::Headers { magic: settings.magic });
        }
        let offset_delta = delta(written.base_offset, offset)?;
        self.written = Written {
            count: written.count + 1,
            last_offset: offset,
            max_timestamp: written.max_timestamp.max(timestamp),
            ..written
        };

        let is_compressed = settings.compression != Compression::None;
        let out = if is_compressed { &mut self.builder.uncompressed } else { &mut *self.out };
        if settings.magic == 2 {
            v2::write_record(
                out,
                timestamp.wrapping_sub(written.base_timestamp),
                offset_delta,
                key,
                value,
                headers,
            );
        } else {
            let stored_offset =
                if is_compressed && settings.magic == 1 { offset_delta.into() } else { offset };
            legacy::write_message(out, settings, stored_offset, timestamp, key, value);
        }
        Ok(())
    }

    /// Adds a record that was read from another batch.
    #[inline]
    pub fn append_record(&mut self, record: Record<'_>) -> Result<(), BuildError> {
        self.append(record.offset, record.timestamp, record.key, record.value, record.headers)
    }

    /// Adds the marker that commits or aborts the producer's transaction.
    pub fn append_marker(
        &mut self,
        offset: i64,
        timestamp: i64,
        commit: bool,
        coordinator_epoch: i32,
    ) -> Result<(), BuildError> {
        let (key, value) = ControlType::marker(commit, coordinator_epoch);
        check_control_record(&self.settings, Some(&key))?;
        self.append(offset, timestamp, Some(&key), Some(&value), [])
    }

    /// Completes the batch. Without records nothing is written, unless it is magic 2 with a range
    /// of offsets to keep. Returns the number of batches written.
    pub fn finish(mut self) -> Result<u64, BuildError> {
        let Self { builder: Builder { codecs, uncompressed }, settings, out, start, written } =
            &mut self;
        settings.check_producer()?;
        if written.count == 0 {
            let Some(last_offset) = settings.last_offset.filter(|_| settings.magic == 2) else {
                return Ok(0);
            };
            written.base_offset = settings.base_offset.unwrap_or(last_offset);
            written.base_timestamp = settings.delete_horizon.unwrap_or(-1);
            (written.last_offset, settings.compression) = (last_offset, Compression::None);
        }
        let is_plain = settings.magic < 2 && settings.compression == Compression::None;
        if settings.magic < 2 {
            legacy::seal(if is_plain { &mut out[*start..] } else { uncompressed });
        }
        codecs.compress(settings.compression, settings.magic, uncompressed, out);
        let batch = &mut out[*start..];
        if uncompressed.len().max(batch.len()) > i32::MAX as usize {
            return Err(BuildError::TooLarge);
        }
        if settings.magic == 2 {
            v2::fill_header(batch, settings, written)?;
        } else if !is_plain {
            legacy::fill_wrapper_header(batch, settings, written);
        }
        *start = out.len();
        Ok(if is_plain { written.count.into() } else { 1 })
    }
}

impl Drop for OpenBatch<'_> {
    fn drop(&mut self) {
        self.out.truncate(self.start);
    }
}

#[inline]
fn delta(base_offset: i64, offset: i64) -> Result<i32, BuildError> {
    offset
        .checked_sub(base_offset)
        .and_then(|delta| delta.try_into().ok())
        .ok_or(BuildError::OffsetDelta { base_offset, offset })
}

#[cold]
fn check_control_record(settings: &BatchSettings, key: Option<&[u8]>) -> Result<(), BuildError> {
    let kind = ControlType::of(key).ok_or(BuildError::DataInControlBatch)?;
    match kind.is_marker() {
        true if settings.producer_id == -1 => Err(BuildError::MarkerWithoutProducer),
        true if !settings.transactional => Err(BuildError::MarkerOutsideTransaction),
        _ if !settings.control => Err(BuildError::ControlInDataBatch),
        _ => Ok(()),
    }
}

/// Fills in a header that was left blank, field by field.
struct Blank<'a>(&'a mut [u8]);

impl Blank<'_> {
    #[inline(always)]
    fn put(&mut self, field: &[u8]) -> &mut Self {
        self.0.split_off_mut(..field.len()).unwrap_or_default().copy_from_slice(field);
        self
    }
}
