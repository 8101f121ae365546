//! What an input looks like from afar: its codecs, epochs, transactions and damage from end to end,
//! its records over time, their sizes and their schema ids.

mod histogram;
mod sample;
mod strip;

use std::collections::BTreeMap;

use serde::Serialize;

pub use histogram::Bar;
pub use strip::{Damage, Stretch};

use crate::codec::Compression;
use crate::error::Error;
use crate::finding::{Code, Finding};
use crate::limits::MAX_PAYLOAD_GROUPS;
use crate::log::Log;
use crate::payload::{Decoding, Part, Pending, SchemaId};
use crate::scan::{Executor, Filter, Step, Stream};
use crate::task::Task;
use histogram::Timeline;
pub(super) use sample::{Sample, Sampler};
use strip::Strip;

/// The shape of the selected records. Its size does not depend on the input's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Shape {
    /// The batches and the damage, in order.
    pub strip: Vec<Stretch>,
    /// The records by timestamp, in bars of one width. Empty bars are left out.
    pub times: Vec<Bar>,
    /// The data records by the bytes of their key, value and headers, in bars that double in width.
    pub sizes: Vec<Bar>,
    /// The records by codec, in the order that the codecs are met.
    pub codecs: Vec<(Compression, u64)>,
    /// The ids that frames name, keys before values.
    pub schema_ids: Vec<SchemaUse>,
    /// Why a filter that decodes may have missed records. Damage is in `strip`.
    pub findings: Vec<Finding>,
}

/// The keys or values that name one schema.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SchemaUse {
    /// Keys or values.
    pub part: Part,
    /// `None` stands for all further ids, where there are too many to tell apart.
    pub schema_id: Option<SchemaId>,
    /// How many there are.
    pub records: u64,
    /// The offset of the first.
    pub first_offset: i64,
}

/// The batches that one step read. With these, a reader finds any row again without a scan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Block {
    /// Their segment.
    pub file: Option<String>,
    /// Their topic, if it is known.
    pub topic: Option<String>,
    /// Their partition, likewise.
    pub partition: Option<i32>,
    /// In a capture, the packet that completed their message.
    pub frame: Option<u64>,
    /// The position of the first one there; `None` for record sets, where no scan can start.
    pub start: Option<u64>,
    /// How many they are.
    pub batches: u64,
    /// Their selected records.
    pub records: u64,
    /// The highest offset among those.
    pub last_offset: Option<i64>,
    /// The latest timestamp among those.
    pub max_timestamp: Option<i64>,
}

/// A scan that takes an input's shape in bounded memory.
pub struct Shaping {
    steps: Stream<Step<Sample>>,
    sketch: Sketch,
}

/// What the steps of a scan add up to.
pub(super) struct Sketch {
    has_record_sets: bool,
    strip: Strip,
    times: Timeline,
    sizes: BTreeMap<u32, u64>,
    codecs: Vec<(Compression, u64)>,
    schema_ids: Vec<SchemaUse>,
    findings: Vec<Finding>,
}

impl Shaping {
    /// Starts on the records that `filter` selects, as [a viewer](Filter::viewed) shows them.
    pub fn new(log: &Log, decoding: &Decoding, filter: &Filter, executor: &impl Executor) -> Self {
        let filter = filter.viewed();
        let job = Sampler(Some(decoding.clone()));
        let steps = decoding.read_for_later(log, job, &filter, executor);
        Self { steps, sketch: Sketch::new(log) }
    }
}

impl Sketch {
    pub fn new(log: &Log) -> Self {
        Self {
            has_record_sets: log.has_record_sets(),
            strip: Strip::default(),
            times: Timeline::default(),
            sizes: BTreeMap::new(),
            codecs: Vec::new(),
            schema_ids: Vec::new(),
            findings: Vec::new(),
        }
    }

    /// The shape of what has been read so far.
    pub fn so_far(&self) -> Shape {
        let (keys, values): (Vec<_>, Vec<_>) =
            self.schema_ids.iter().cloned().partition(|used| used.part == Part::Key);
        Shape {
            strip: self.strip.stretches().to_vec(),
            times: self.times.bars(),
            sizes: self.sizes.iter().map(|(&bits, &records)| Bar::of_bits(bits, records)).collect(),
            codecs: self.codecs.clone(),
            schema_ids: [keys, values].concat(),
            findings: self.findings.clone(),
        }
    }

    pub fn add(&mut self, step: Step<Sample>) -> Option<Block> {
        let Step { output: sample, origin, finding, .. } = step;
        let block = sample.batches.first().map(|first| Block {
            file: origin.file.clone(),
            topic: origin.topic.clone(),
            partition: origin.partition,
            frame: origin.call.as_ref().and_then(|call| call.frame),
            start: Some(first.start).filter(|_| !self.has_record_sets),
            batches: sample.batches.len() as u64,
            records: sample.batches.iter().map(|batch| batch.records).sum(),
            last_offset: sample.last_offset,
            max_timestamp: sample.times.iter().map(|&(time, _)| time).max(),
        });
        for batch in sample.batches {
            batch.codecs.iter().for_each(|&codec| self.add_codec_use(codec, batch.records));
            self.strip.add(batch, &origin);
        }
        if let Some(damage) = finding.as_ref().and_then(Stretch::of_damage) {
            self.strip.add(damage, &origin);
        }
        self.findings.extend(finding.filter(|it| {
            matches!(it.code, Code::NotDecoded | Code::FieldNotFound | Code::MixedTypes)
        }));
        self.times.add(&sample.times);
        for (bits, records) in (0..).zip(sample.sizes).filter(|&(_, records)| records > 0) {
            *self.sizes.entry(bits).or_default() += records;
        }
        sample.schema_ids.into_iter().for_each(|run| self.add_schema_use(run));
        block
    }

    fn add_codec_use(&mut self, codec: Compression, records: u64) {
        match self.codecs.iter_mut().find(|(known, _)| *known == codec) {
            Some((_, sum)) => *sum += records,
            None => self.codecs.push((codec, records)),
        }
    }

    fn add_schema_use(&mut self, mut run: SchemaUse) {
        let find = |all: &[SchemaUse], run: &SchemaUse| {
            all.iter().position(|used| (used.part, used.schema_id) == (run.part, run.schema_id))
        };
        if self.schema_ids.len() >= MAX_PAYLOAD_GROUPS && find(&self.schema_ids, &run).is_none() {
            run.schema_id = None;
        }
        match find(&self.schema_ids, &run) {
            Some(index) => self.schema_ids[index].records += run.records,
            None => self.schema_ids.push(run),
        }
    }
}

impl Task for Shaping {
    type Output = Option<Block>;
    type Report = Shape;

    fn step(&mut self) -> Result<Option<Step<Self::Output>>, Error> {
        let Some(step) = self.steps.next().transpose()? else { return Ok(None) };
        Pending::check(&step.origin)?;
        Ok(Some(Step::at(step.progress, self.sketch.add(step))))
    }

    fn partial_report(&self) -> Option<Shape> {
        Some(self.sketch.so_far())
    }

    fn report(self: Box<Self>) -> Shape {
        self.sketch.so_far()
    }
}
