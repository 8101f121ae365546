//! Converts one batch, by the rules of Kafka's `RecordsUtil.downConvert` and `LogValidator`.

use std::sync::Arc;

use bytes::Bytes;

use super::arrange::Draft;
use super::losses::Losses;
use super::{ConvertOptions, HeaderPolicy};
use crate::codec::Compression;
use crate::finding::{Code, Finding};
use crate::ops::redact::Redactor;
use crate::payload::{Cache, Secrecy};
use crate::record::{
    Batch, BatchHeader, BatchSettings, BuildError, Builder, Record, Records, Transaction,
};
use crate::scan::{Job, Scope};
use crate::source::Origin;
use crate::text::{preview, spelt};

/// A stretch of the output.
pub(crate) enum Part {
    Encoded(Vec<u8>),
    Draft(Box<Draft>),
}

/// What one step made.
#[derive(Default)]
pub(crate) struct Converted {
    pub parts: Vec<Part>,
    /// Drafts count once they are encoded.
    pub batches: u64,
    pub records: u64,
    pub input_size: u64,
    pub losses: Losses,
    /// The markers of the transactions of these batches, if the scan keeps them.
    pub markers: Vec<Bytes>,
    /// Whether a batch's outcome needs a marker that is not among them.
    pub lacks_marker: bool,
    /// Nothing after it is converted.
    pub refusal: Option<Finding>,
}

impl Converted {
    fn with_bytes<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        if let Some(Part::Encoded(bytes)) = self.parts.last_mut() {
            return write(bytes);
        }
        // Room for a usual step, so that the bytes are not moved while they grow.
        let mut bytes = Vec::with_capacity(if self.parts.is_empty() { 320 << 10 } else { 0 });
        let result = write(&mut bytes);
        self.parts.push(Part::Encoded(bytes));
        result
    }

    /// Encodes `records` as one batch at the end of the output.
    pub(super) fn encode<'r>(
        &mut self,
        scratch: &mut Scratch,
        settings: BatchSettings,
        records: impl Iterator<Item = Record<'r>>,
    ) -> Result<(), BuildError> {
        let (batches, count) = self.with_bytes(|bytes| {
            let (mut batch, mut count) = (scratch.builder.begin(settings, bytes)?, 0);
            for record in records {
                match settings.magic {
                    2 => batch.append_record(record)?,
                    _ => batch.append(
                        record.offset,
                        record.timestamp,
                        record.key,
                        record.value,
                        [],
                    )?,
                }
                count += 1;
            }
            Ok((batch.finish()?, count))
        })?;
        (self.batches, self.records) = (self.batches + batches, self.records + count);
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    builder: Builder,
    cache: Cache,
}

pub(crate) struct Converter(pub ConvertOptions, pub Option<Arc<Redactor>>);

impl Job for Converter {
    type Output = Converted;
    type Scratch = Scratch;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        scratch: &mut Scratch,
        out: &mut Converted,
    ) {
        if out.refusal.is_none() {
            out.markers.extend(batch.marker.cloned());
            // Without a marker, a transaction's batch reads as open, and a listed record as plain.
            let as_written = match batch.header.transactional {
                true => Transaction::Open,
                false => Transaction::Committed,
            };
            out.lacks_marker |=
                batch.marker.is_none() && batch.transaction.is_some_and(|it| it != as_written);
            out.input_size += batch.bytes.len() as u64;
            out.refusal = self.convert(origin, batch, records, scratch, out).err().map(|refusal| {
                let first = refusal.first_offset.or(Some(batch.header.base_offset));
                let last = refusal.last_offset.or(Some(batch.header.last_offset));
                refusal.in_file(origin.file.clone()).at(batch.span()).offsets(first, last)
            });
        }
    }
}

impl Converter {
    fn convert(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        scratch: &mut Scratch,
        out: &mut Converted,
    ) -> Result<(), Box<Finding>> {
        let (options, header) = (&self.0, &batch.header);
        if let Some(refusal) =
            Secrecy::new(options.show_secrets || self.1.is_some(), origin).refusal(records)
        {
            return Err(refusal.into());
        }
        let settings = self.settings(header);
        if let Some(redactor) = self.1.as_ref().filter(|_| !header.control) {
            let blank = redactor.records(origin, records, &mut scratch.cache);
            let written = out.with_bytes(|bytes| {
                let mut batch = scratch.builder.begin(settings, bytes)?;
                blank.iter().try_for_each(|it| it.append_to(&mut batch))?;
                batch.finish()
            });
            out.batches += written.map_err(refuse_build)?;
            out.records += blank.len() as u64;
            return Ok(());
        }
        let mut lowest_offset = i64::MIN;
        if settings.magic < header.magic {
            if header.control {
                out.losses.drop_control(header, records);
                return Ok(());
            }
            if settings.compression == Compression::Zstd {
                return Err(refuse_zstd(settings.magic).into());
            }
            // A compressed batch is converted whole, because its client knows to skip ahead.
            lowest_offset = options
                .fetch_offset
                .filter(|_| header.compression == Compression::None)
                .unwrap_or(i64::MIN);
        }
        let kept = records.iter().filter(|record| record.offset >= lowest_offset);
        if settings.magic < header.magic {
            if options.headers == HeaderPolicy::Refuse {
                kept.clone().try_for_each(|record| refuse_headers(&record, settings.magic))?;
            }
            out.losses.convert_down(header, records, kept.clone(), settings.magic);
        }
        if options.log_append_time.is_some() && settings.magic > 0 {
            out.losses.overwrite_timestamps(kept.clone());
        }

        let is_plain_message = header.magic < 2 && header.compression == Compression::None;
        let is_mergeable = is_plain_message && options.merges_messages();
        if is_mergeable || options.assign_offsets_from.is_some() {
            Draft::add(&mut out.parts, settings, is_mergeable, kept);
        } else if settings == BatchSettings::like(header, header.magic)
            && records.len() == header.record_count as usize
            && batch.crc_valid
        {
            out.with_bytes(|bytes| bytes.extend_from_slice(batch.bytes));
            (out.batches, out.records) = (out.batches + 1, out.records + records.len() as u64);
        } else {
            out.encode(scratch, settings, kept).map_err(refuse_build)?;
        }
        Ok(())
    }

    fn settings(&self, header: &BatchHeader) -> BatchSettings {
        let options = &self.0;
        let magic = options
            .magic
            .map_or(header.magic, |magic| if magic == 2 { 2 } else { magic.min(header.magic) });
        let mut settings = BatchSettings::like(header, magic);
        // A broker compresses neither markers nor what compaction has emptied.
        if !header.control && header.record_count > 0 {
            settings.compression = options.compression.unwrap_or(header.compression);
        }
        if let Some(timestamp_type) = options.timestamp_type() {
            (settings.timestamp_type, settings.max_timestamp) =
                (timestamp_type, options.log_append_time);
        }
        if magic == 2 {
            settings.partition_leader_epoch =
                options.leader_epoch.unwrap_or(settings.partition_leader_epoch);
        }
        settings
    }
}

pub(super) fn refuse_build(error: BuildError) -> Finding {
    let mut finding = Finding::from(error);
    if finding.code == Code::OffsetOutOfOrder {
        finding.fix = spelt("Renumber the records with {--assign-offsets-from}.");
    }
    finding
}

fn refuse_zstd(magic: u8) -> Finding {
    let message = format!("The batch is compressed with zstd, which magic {magic} does not have.");
    Finding::error(
        Code::ZstdUnsupported,
        message,
        spelt("Recompress it on the way, with {--compression gzip, snappy, lz4 or none}."),
    )
    .kafka("A broker throws \"Down-conversion of zstandard-compressed batches is not supported\".")
}

fn refuse_headers(record: &Record<'_>, magic: u8) -> Result<(), Box<Finding>> {
    let Some(header) = record.headers.clone().next() else { return Ok(()) };
    let message = format!(
        "{} The record at offset {} has the header {}.",
        BuildError::Headers { magic },
        record.offset,
        preview(header.name, 80)
    );
    let finding = Finding::error(Code::HeadersUnsupported, message, spelt("Use {--headers drop}, which is what later brokers do."))
        .kafka("Brokers 0.11.0.x, 1.0.0, 1.0.1 and 1.1.0 log this error, and fail the whole fetch with code -1.");
    Err(finding.offsets(Some(record.offset), Some(record.offset)).into())
}
