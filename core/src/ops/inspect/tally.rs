//! Counts for `inspect`. Any thread takes samples; they are added up in order, so that the report
//! does not depend on how the work was split.

use std::collections::BTreeMap;

use twox_hash::XxHash3_64;

use super::frequent::{Counted, Frequent};
use super::{Busiest, CodecUse, Kind, LargeRecord, Report};
use crate::codec::Compression;
use crate::finding::Finding;
use crate::record::control::ControlType;
use crate::record::{Batch, Record, Records};
use crate::scan::{Job, Scope};
use crate::source::Origin;
use crate::text::preview;

/// The entries in each "largest" and "busiest" list.
const LISTED: usize = 5;
/// The bytes of a key that are shown.
const KEY_SHOWN: usize = 60;

/// The least and the greatest of some numbers.
#[derive(Clone, Copy)]
struct Extent(i64, i64);

impl Default for Extent {
    fn default() -> Self {
        Self(i64::MAX, i64::MIN)
    }
}

impl Extent {
    #[inline]
    fn cover(&mut self, Self(least, greatest): Self) {
        *self = Self(self.0.min(least), self.1.max(greatest));
    }

    fn known(self) -> Option<(i64, i64)> {
        (self.0 <= self.1).then_some((self.0, self.1))
    }
}

/// What can simply be added up.
#[derive(Default)]
struct Sums {
    /// Batches, records, stored size and uncompressed size.
    codecs: BTreeMap<(u8, Compression), [u64; 4]>,
    offsets: Extent,
    batch_offsets: Extent,
    timestamps: Extent,
    leader_epochs: Extent,
    control_records: u64,
    has_snapshot_header: bool,
    transactional_records: u64,
    tombstones: u64,
    null_keys: u64,
    records_with_headers: u64,
    largest: Vec<LargeRecord>,
}

impl Sums {
    fn add_codec(&mut self, format: (u8, Compression), amounts: [u64; 4]) {
        self.codecs
            .entry(format)
            .or_default()
            .iter_mut()
            .zip(amounts)
            .for_each(|(sum, amount)| *sum += amount);
    }

    #[inline]
    fn offer_large(&mut self, size: u64, record: impl FnOnce() -> LargeRecord) {
        if self.largest.get(LISTED - 1).is_none_or(|smallest| size > smallest.size) {
            self.largest
                .insert(self.largest.partition_point(|larger| larger.size >= size), record());
            self.largest.truncate(LISTED);
        }
    }

    fn add(&mut self, other: Self) {
        other.codecs.into_iter().for_each(|(format, amounts)| self.add_codec(format, amounts));
        self.offsets.cover(other.offsets);
        self.batch_offsets.cover(other.batch_offsets);
        self.timestamps.cover(other.timestamps);
        self.leader_epochs.cover(other.leader_epochs);
        self.control_records += other.control_records;
        self.has_snapshot_header |= other.has_snapshot_header;
        self.transactional_records += other.transactional_records;
        self.tombstones += other.tombstones;
        self.null_keys += other.null_keys;
        self.records_with_headers += other.records_with_headers;
        other.largest.into_iter().for_each(|record| self.offer_large(record.size, || record));
    }
}

/// One record's key. Its first bytes are in [`Sample::key_starts`].
struct KeyUse {
    hash: u64,
    record_size: u32,
    start_length: u8,
}

/// The first bytes of a key: one more than are shown, and enough to finish a character.
#[derive(Clone, Copy)]
struct KeyStart {
    bytes: [u8; KEY_SHOWN + 3],
    length: u8,
}

impl KeyStart {
    /// Cuts between characters, so that text stays text.
    #[inline]
    fn cut(key: &[u8]) -> &[u8] {
        let starts_character = |&at: &usize| key.get(at).is_none_or(|byte| byte & 0xc0 != 0x80);
        &key[..(KEY_SHOWN..KEY_SHOWN + 3)
            .find(starts_character)
            .unwrap_or(KEY_SHOWN + 3)
            .min(key.len())]
    }

    #[inline]
    fn new(start: &[u8]) -> Self {
        let mut bytes = [0; KEY_SHOWN + 3];
        bytes[..start.len()].copy_from_slice(start);
        Self { bytes, length: start.len() as u8 }
    }

    fn show(&self) -> String {
        preview(&self.bytes[..self.length.into()], KEY_SHOWN - 1).into()
    }
}

/// What one step saw.
#[derive(Default)]
pub(in crate::ops) struct Sample {
    sums: Sums,
    keys: Vec<KeyUse>,
    key_starts: Vec<u8>,
    /// Producer id, records and size, for each batch that has a producer id.
    producers: Vec<(i64, u64, u64)>,
}

impl Sample {
    /// Returns the record's size.
    #[inline]
    fn add_data_record(&mut self, record: &Record<'_>) -> u64 {
        let size = record.payload_size() as u64;
        self.sums.tombstones += u64::from(record.value.is_none());
        self.sums.null_keys += u64::from(record.key.is_none());
        self.sums.records_with_headers += u64::from(record.headers.len() > 0);
        self.sums.offer_large(size, || {
            let key = record.key.map(|key| KeyStart::new(KeyStart::cut(key)).show());
            LargeRecord { file: None, offset: record.offset, size, key }
        });
        if let Some(key) = record.key {
            let start = KeyStart::cut(key);
            self.keys.push(KeyUse {
                hash: XxHash3_64::oneshot(key),
                record_size: size as u32,
                start_length: start.len() as u8,
            });
            self.key_starts.extend_from_slice(start);
        }
        size
    }
}

pub(in crate::ops) struct Sampler;

impl Job for Sampler {
    type Output = Sample;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        _: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        sample: &mut Sample,
    ) {
        let (header, count, stored) =
            (&batch.header, records.len() as u64, batch.bytes.len() as u64);
        let mut data_size = 0;
        for record in records.iter() {
            sample.sums.offsets.cover(Extent(record.offset, record.offset));
            if record.timestamp != -1 {
                sample.sums.timestamps.cover(Extent(record.timestamp, record.timestamp));
            }
            if !header.control {
                data_size += sample.add_data_record(&record);
            }
        }

        let sums = &mut sample.sums;
        let is_compressed = header.compression != Compression::None;
        let uncompressed =
            if is_compressed { (header.overhead() + records.body().len()) as u64 } else { stored };
        sums.add_codec((header.magic, header.compression), [1, count, stored, uncompressed]);
        sums.batch_offsets.cover(Extent(header.base_offset, header.last_offset));
        if header.partition_leader_epoch >= 0 {
            sums.leader_epochs.cover(Extent(
                header.partition_leader_epoch.into(),
                header.partition_leader_epoch.into(),
            ));
        }
        if header.control {
            sums.control_records += count;
            let kind = records.get(0).and_then(|record| ControlType::of(record.key));
            sums.has_snapshot_header |= kind == Some(ControlType::SNAPSHOT_HEADER);
        } else if header.producer_id >= 0 && count > 0 {
            sums.transactional_records += count * u64::from(header.transactional);
            sample.producers.push((header.producer_id, count, data_size));
        }
    }
}

/// What all steps so far saw.
#[derive(Default)]
pub(super) struct Totals {
    sums: Sums,
    keys: Frequent<KeyStart>,
    producers: Frequent<i64>,
}

impl Totals {
    pub fn has_snapshot_header(&self) -> bool {
        self.sums.has_snapshot_header
    }

    pub fn add(&mut self, mut sample: Sample, origin: &Origin) {
        let place = origin.topic.as_ref().zip(origin.partition).filter(|_| origin.call.is_some());
        let file =
            || place.map(|(topic, number)| format!("{topic}-{number}")).or(origin.file.clone());
        sample.sums.largest.iter_mut().for_each(|record| record.file = file());
        // A capture has a record once for each time that it was sent.
        sample.sums.largest.retain(|record| place.is_none() || !self.sums.largest.contains(record));
        if origin.lacks_offsets {
            (sample.sums.offsets, sample.sums.batch_offsets) = Default::default();
            sample.sums.largest.iter_mut().for_each(|record| record.offset = -1);
        }
        self.sums.add(sample.sums);
        let mut starts = &sample.key_starts[..];
        for key in sample.keys {
            let start = starts.split_off(..usize::from(key.start_length)).unwrap_or_default();
            self.keys.add(key.hash, 1, key.record_size.into(), || KeyStart::new(start));
        }
        for (id, records, size) in sample.producers {
            self.producers.add(XxHash3_64::oneshot(&id.to_le_bytes()), records, size, || id);
        }
    }

    pub fn report(&self, kind: Kind, files: u64, size: u64, findings: Vec<Finding>) -> Report {
        let sums = &self.sums;
        let codecs: Vec<_> =
            sums.codecs.iter().map(|(&format, &amounts)| codec_use(format, amounts)).collect();
        let (first_offset, last_offset) =
            sums.offsets.known().or(sums.batch_offsets.known()).unzip();
        let (min_timestamp, max_timestamp) = sums.timestamps.known().unzip();
        let (min_leader_epoch, max_leader_epoch) =
            sums.leader_epochs.known().map(|(min, max)| (min as i32, max as i32)).unzip();
        // Among countless keys, one that was missed more often than it was seen does not stand out.
        let busy_keys = self.keys.top(LISTED).filter(|key| key.records > key.missed.max(1));
        Report {
            is_selection: false,
            kind,
            form: Vec::new(),
            batches: codecs.iter().map(|codec| codec.batches).sum(),
            records: codecs.iter().map(|codec| codec.records).sum(),
            first_offset,
            last_offset,
            files,
            size,
            min_timestamp,
            max_timestamp,
            min_leader_epoch,
            max_leader_epoch,
            control_records: sums.control_records,
            transactional_records: sums.transactional_records,
            tombstones: sums.tombstones,
            null_keys: sums.null_keys,
            records_with_headers: sums.records_with_headers,
            codecs,
            largest_records: sums.largest.clone(),
            busiest_keys: busy_keys.map(|key| busiest(key, key.label.show())).collect(),
            busiest_producers: self
                .producers
                .top(LISTED)
                .map(|producer| busiest(producer, producer.label))
                .collect(),
            profiles: Vec::new(),
            traffic: None,
            messages: Vec::new(),
            partitions: Vec::new(),
            leftovers: Vec::new(),
            findings,
        }
    }
}

fn codec_use(
    (magic, compression): (u8, Compression),
    [batches, records, size, uncompressed_size]: [u64; 4],
) -> CodecUse {
    let ratio = (uncompressed_size as f64 / size as f64 * 100.0).round() / 100.0;
    CodecUse { magic, compression, batches, records, size, uncompressed_size, ratio }
}

fn busiest<T, Id>(counted: &Counted<T>, id: Id) -> Busiest<Id> {
    Busiest { id, records: counted.records, size: counted.size, exact: counted.missed == 0 }
}
