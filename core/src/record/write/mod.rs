//! Writes batches, byte for byte as Kafka's `MemoryRecordsBuilder` does, compression aside.

mod error;
mod legacy;
mod settings;
mod v2;

pub use error::BuildError;
pub use settings::BatchSettings;

use super::control::ControlType;
use super::{Header, Record};
use crate::codec::{Codecs, Compression};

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

    /// The records so far.
    pub(crate) fn count(&self) -> u32 {
        self.written.count
    }

    /// The bytes so far, unless it is compressed.
    #[inline(always)]
    pub(crate) fn size(&self) -> usize {
        self.out.len() - self.start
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
