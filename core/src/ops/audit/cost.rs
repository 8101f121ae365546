//! What a topic's bytes are spent on, and what a sample of it takes with other codecs and batches.

use serde::Serialize;

use super::SegmentAge;
use crate::codec::Compression;
use crate::finding::cases::Cases;
use crate::finding::{Code, Finding};
use crate::record::{Batch, BatchSettings, Builder, Decoder, OwnedRecords, Record, Records};
use crate::text::Size;

/// The records' bytes that are sampled of a topic.
const SAMPLE_SIZE: usize = 256 << 10;
/// The `batch.size` that is tried.
const BATCH_SIZE: usize = 64 << 10;
/// The header of a batch of magic 2.
const BATCH_HEADER: usize = 61;
/// Fewer batches than this cost nothing worth a finding.
const LEAST_BATCHES: u64 = 500;

/// What the bytes are before compression.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Shares {
    /// The bytes of the keys.
    pub keys: u64,
    /// Those of the values.
    pub values: u64,
    /// Those of the headers' names and values.
    pub headers: u64,
    /// Those of Kafka's own fields in batches and records, and of markers.
    pub overhead: u64,
}

impl Shares {
    pub(super) fn add(&mut self, batch: &Batch<'_>, records: Records<'_>) {
        let mut payloads = 0;
        for record in records.iter().filter(|_| !batch.header.control) {
            let [key, value] = [record.key, record.value].map(|it| it.map_or(0, <[u8]>::len));
            let size = record.payload_size();
            self.keys += key as u64;
            self.values += value as u64;
            self.headers += (size - key - value) as u64;
            payloads += size;
        }
        let whole = match batch.header.compression {
            Compression::None => batch.bytes.len(),
            _ => records.body().len() + BATCH_HEADER,
        };
        // Of a batch that a filter has cut, the rest is no overhead.
        if records.len() as u32 >= batch.header.record_count {
            self.overhead += whole.saturating_sub(payloads) as u64;
        }
    }

    fn merge(&mut self, more: Self) {
        self.keys += more.keys;
        self.values += more.values;
        self.headers += more.headers;
        self.overhead += more.overhead;
    }
}

/// What the topic would take with one codec, going by the sample.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Estimate {
    /// The codec, at its default level.
    pub compression: &'static str,
    /// The bytes in batches as they are.
    pub size: u64,
    /// The bytes in batches of 64 KiB.
    pub size_batched: u64,
}

/// What a topic costs.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cost {
    /// What the bytes are before compression.
    #[serde(flatten)]
    pub shares: Shares,
    /// The batches, without markers.
    pub batches: u64,
    /// The records that the estimates were measured on.
    pub sampled_records: u64,
    /// One for each codec.
    pub estimates: Vec<Estimate>,
}

#[derive(Default)]
pub(super) struct Costing {
    shares: Shares,
    pub batches: u64,
    sample: Vec<OwnedRecords>,
    /// The sample's bytes as stored, and before compression.
    stored: usize,
    plain: usize,
}

impl Costing {
    pub fn add(&mut self, shares: Shares, batches: &[Vec<u8>], decoder: &mut Decoder) {
        self.shares.merge(shares);
        for batch in batches {
            if self.plain < SAMPLE_SIZE
                && let Ok((_, decoded)) = decoder.open(batch, 16 * SAMPLE_SIZE)
            {
                let records = decoded.records();
                self.stored += batch.len();
                self.plain += records.body().len();
                self.sample.push(records.into_owned());
            }
        }
    }

    /// `size` is that of the topic, whose `first` segment is the example.
    pub fn conclude(
        self,
        topic: &str,
        (records, size): (u64, u64),
        first: Option<&SegmentAge>,
    ) -> (Cost, Option<Finding>) {
        let batches = Vec::from_iter(self.sample.iter().map(|it| Vec::from_iter(it.view().iter())));
        let (all, mut filled) = (batches.concat(), 0);
        let merged = Vec::from_iter(all.split_inclusive(|record| {
            filled += record.payload_size() + 8;
            filled = if filled < BATCH_SIZE { filled } else { 0 };
            filled == 0
        }));
        let mut builder = Builder::default();
        let mut estimate = |codec, batches: &mut dyn Iterator<Item = &[Record<'_>]>| {
            let written: usize = batches.map(|it| written_size(&mut builder, codec, it)).sum();
            (size as f64 * written as f64 / self.stored as f64) as u64
        };
        let estimates =
            Vec::from_iter(Compression::ALL.iter().filter(|_| !all.is_empty()).map(|&codec| {
                Estimate {
                    compression: codec.name(),
                    size: estimate(codec, &mut batches.iter().map(Vec::as_slice)),
                    size_batched: estimate(codec, &mut merged.iter().copied()),
                }
            }));
        let cost = Cost {
            shares: self.shares,
            batches: self.batches,
            sampled_records: all.len() as u64,
            estimates,
        };
        let finding = first.and_then(|first| cost.small_batches(topic, (records, size), first));
        (cost, finding)
    }
}

impl Cost {
    /// Where batches have under three records, and larger ones would save a third over any codec.
    fn small_batches(
        &self,
        topic: &str,
        (records, size): (u64, u64),
        first: &SegmentAge,
    ) -> Option<Finding> {
        let (best, zstd) = (self.estimates.iter().map(|it| it.size).min()?, self.estimates.last()?);
        let is_small = self.batches >= LEAST_BATCHES && records < 3 * self.batches;
        (is_small && zstd.size_batched * 3 <= best * 2).then_some(())?;
        let mut cases = Cases::default();
        cases.add(self.batches, || first.example("its first batch".into()));
        let cause = "The producer waits for each send or flushes after it, has linger.ms=0, or has too few records for each partition to fill a batch.";
        cases.finding("batch", cause, |count| {
            let each = records as f64 / self.batches as f64;
            let [now, alone, both] = [size, zstd.size, zstd.size_batched].map(Size);
            let message = format!("{count} of {topic} hold {each:.1} records on average, and take {now}. Going by a sample, zstd alone would make that {alone}, and batches of 64 KiB with zstd {both}.");
            Finding::warning(Code::SmallBatches, message, "Set linger.ms=100, batch.size=65536 and compression.type=zstd in the producer, and do not wait for each send. A batch gets only what its partition is sent within linger.ms.")
        })
    }
}

fn written_size(builder: &mut Builder, compression: Compression, records: &[Record<'_>]) -> usize {
    let mut out = Vec::new();
    if let Ok(mut batch) =
        builder.begin(BatchSettings { compression, ..BatchSettings::new(2) }, &mut out)
    {
        for (offset, record) in (0..).zip(records) {
            _ = batch.append_record(Record { offset, ..record.clone() });
        }
        _ = batch.finish();
    }
    out.len()
}
