//! Writes an input again: in another magic or codec, or only some of its records.
//!
//! Most batches are converted one by one, on any thread. Renumbering, and merging old messages into
//! batches, depend on what came before; those records travel as drafts through one ordered stage,
//! and are encoded in parallel after it.

mod arrange;
mod batch;
mod losses;
mod markers;

use std::iter::Fuse;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use batch::{Converted, Converter, Part};
pub(crate) use losses::LossLedger;
pub use losses::Lost;
pub(in crate::ops) use markers::OwedMarkers;

use crate::codec::Compression;
use crate::error::Error;
use crate::finding::{Code, Finding, FindingList};
use crate::log::Log;
use crate::ops::redact::{Redactor, Salt};
use crate::options::AnyTime;
use crate::payload::Decoding;
use crate::record::{BatchStart, BuildError, TimestampType};
use crate::scan::{Executor, Filter, Marks, Step, Stream};
use crate::task::Task;
use crate::text::spelt;

/// What becomes of headers below magic 2.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeaderPolicy {
    /// Leave them out, as Kafka 1.0.2, 1.1.1 and 2.0 to 3.9 do.
    #[default]
    Drop,
    /// Fail, as Kafka 0.11.0.x, 1.0.0, 1.0.1 and 1.1.0 do.
    Refuse,
}

crate::options::by_name!(HeaderPolicy, ["drop", "refuse"]);

impl FromStr for HeaderPolicy {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "drop" => Ok(Self::Drop),
            "refuse" => Ok(Self::Refuse),
            _ => Err(format!("`{name}` is not a way to treat headers; use drop or refuse")),
        }
    }
}

/// What to convert to. The default changes nothing.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ConvertOptions {
    /// The magic. As on a broker, magic 1 leaves magic 0 as it is; magic 2 converts everything.
    pub magic: Option<u8>,
    /// Going down, leave out the records before this offset, but only from uncompressed batches.
    pub fetch_offset: Option<i64>,
    /// What becomes of headers below magic 2.
    pub headers: HeaderPolicy,
    /// The codec; by default each batch keeps its own.
    pub compression: Option<Compression>,
    /// Renumber the records from here, as a broker does on append. Gaps close, and the timestamp
    /// type becomes CreateTime unless there is a `log_append_time`.
    pub assign_offsets_from: Option<i64>,
    /// Stamp every batch with this time, as a topic with LogAppendTime does.
    #[serde(with = "AnyTime")]
    pub log_append_time: Option<i64>,
    /// Stamp every magic 2 batch with this leader epoch.
    pub leader_epoch: Option<i32>,
    /// Go on after damage, instead of refusing. What cannot be read is left out.
    pub skip_damage: bool,
    /// Blanks the users' data. Control records stay as they are.
    #[serde(skip)]
    pub redact: Option<Salt>,
    /// Write the secrets of the metadata log too, instead of refusing.
    pub show_secrets: bool,
}

impl ConvertOptions {
    fn timestamp_type(&self) -> Option<TimestampType> {
        let stamped = self.log_append_time.map(|_| TimestampType::LogAppend);
        stamped.or(self.assign_offsets_from.map(|_| TimestampType::Create))
    }

    /// Whether a marker is written as it is stored.
    fn copies_markers(&self) -> bool {
        self.magic.is_none_or(|magic| magic == 2)
            && self.assign_offsets_from.or(self.log_append_time).is_none()
            && self.leader_epoch.is_none()
    }

    /// Whether plain messages are gathered into batches.
    fn merges_messages(&self) -> bool {
        self.magic == Some(2) || self.compression.is_some_and(|codec| codec != Compression::None)
    }
}

/// What a conversion wrote, and what it lost on the way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ConvertReport {
    /// The batches written; none after a refusal.
    pub batches: u64,
    /// The records written.
    pub records: u64,
    /// The bytes of the batches that were converted or copied.
    pub input_size: u64,
    /// The bytes written.
    pub output_size: u64,
    /// Whether it stopped at the last of `findings`. The output must then be thrown away.
    pub refused: bool,
    /// What the output no longer has.
    pub lost: Lost,
    /// Damage in the input, then the refusal or a warning for each kind of loss.
    pub findings: Vec<Finding>,
}

/// A conversion in progress. Keep its output only if the report is not `refused`.
pub struct Conversion {
    steps: Fuse<Stream<Step<Converted>>>,
    options: ConvertOptions,
    /// Batches, records, input size and output size.
    totals: [u64; 4],
    losses: LossLedger,
    findings: FindingList,
    refusal: Option<Finding>,
    /// For record sets that keep their offsets, which nothing has put in order: the last one written.
    last_offset: Option<i64>,
    markers: OwedMarkers,
    /// Whether the output can have markers, until it has been said that one is missing.
    warns_of_markers: bool,
    redactor: Option<Arc<Redactor>>,
    progress: u64,
}

impl Conversion {
    /// Converts only the records that `filter` selects. They keep their offsets, and the markers
    /// of their transactions come with them.
    pub fn new(
        log: &Log,
        decoding: &Decoding,
        filter: &Filter,
        options: ConvertOptions,
        executor: &impl Executor,
    ) -> Self {
        let has_markers = options.magic.is_none_or(|magic| magic == 2);
        let marks = match has_markers && !filter.selects_markers() {
            true if options.copies_markers() => Marks::WithMarkers,
            true => Marks::Outcomes,
            false => Marks::None,
        };
        let marked = Filter { marks: marks.max(filter.marks), ..filter.clone() };
        let redactor = options.redact.map(|salt| Arc::new(Redactor::new(decoding, salt)));
        let mut steps = match &redactor {
            Some(_) => decoding.read(log, Converter(options, redactor.clone()), &marked, executor),
            None => decoding.read_raw(log, Converter(options, None), &marked, executor),
        };
        if options.merges_messages() || options.assign_offsets_from.is_some() {
            steps = arrange::finish_drafts(steps, options.assign_offsets_from, executor);
        }
        let refusal = refuse_options(&options).or_else(|| log.refuse_several_partitions(filter));
        Self {
            steps: steps.fuse(),
            options,
            totals: [0; 4],
            losses: LossLedger::default(),
            findings: FindingList::default(),
            refusal,
            last_offset: (log.has_record_sets() && options.assign_offsets_from.is_none())
                .then_some(i64::MIN),
            markers: OwedMarkers::default(),
            warns_of_markers: marks != Marks::None,
            redactor,
            progress: 0,
        }
    }

    /// The report on what has been converted so far.
    fn so_far(&self) -> ConvertReport {
        let refused = self.refusal.is_some();
        let [batches, records, input_size, output_size] =
            if refused { [0; 4] } else { self.totals };
        let (lost, losses) =
            if refused { Default::default() } else { self.losses.report(self.options.magic) };
        let doubts =
            self.redactor.iter().filter(|_| !refused).flat_map(|it| it.findings()).collect();
        let findings =
            [self.findings.to_vec(), losses, doubts, Vec::from_iter(self.refusal.clone())].concat();
        ConvertReport { batches, records, input_size, output_size, refused, lost, findings }
    }

    fn take(&mut self, Step { output, finding, progress, .. }: Step<Converted>) -> Step<Vec<u8>> {
        let mut bytes = Vec::new();
        for part in output.parts {
            if let Part::Encoded(encoded) = part {
                if bytes.is_empty() { bytes = encoded } else { bytes.extend_from_slice(&encoded) }
            }
        }
        self.markers.add(output.markers);
        let (bytes, markers) = self.markers.merge_into(bytes);
        let (batches, records) = (output.batches + markers, output.records + markers);
        self.count([batches, records, output.input_size, bytes.len() as u64]);
        self.progress = progress;
        self.losses.add(output.losses);
        let is_in_doubt = finding.as_ref().is_some_and(|it| it.code == Code::TransactionInDoubt);
        if (output.lacks_marker || is_in_doubt) && std::mem::take(&mut self.warns_of_markers) {
            self.findings.push(Finding::warning(
                Code::MarkersDropped,
                "The records of a transaction are written without its marker, so the output does not tell its outcome, or gives it that of a later one.",
                spelt("To leave out aborted records, give {--isolation skip_aborted}."),
            ));
        }
        self.refusal =
            output.refusal.or_else(|| refuse_disorder(self.last_offset.as_mut()?, &bytes));
        match finding.filter(|_| self.refusal.is_none()) {
            Some(damage) if damage.is_error() && !self.options.skip_damage || damage.has_shrunk => {
                self.refusal = Some(damage)
            }
            other => self.findings.extend(other),
        }
        Step::at(progress, bytes)
    }

    fn count(&mut self, amounts: [u64; 4]) {
        self.totals.iter_mut().zip(amounts).for_each(|(total, amount)| *total += amount);
    }

    /// The markers that come after the last selected record.
    fn last_markers(&mut self) -> Option<Step<Vec<u8>>> {
        let (bytes, markers) = self.markers.take();
        self.count([markers, markers, 0, bytes.len() as u64]);
        (markers > 0).then(|| Step::at(self.progress, bytes))
    }
}

/// Refuses `batches` unless their offsets rise from `last`, which it moves on.
pub(in crate::ops) fn refuse_disorder(last: &mut i64, mut batches: &[u8]) -> Option<Finding> {
    while let Some(peeked) = BatchStart::peek(batches) {
        if peeked.offset <= *last {
            return Some(Finding::error(
                Code::OffsetOutOfOrder,
                format!(
                    "Offset {} follows {last}, which no segment allows: a record is in the input twice, as when it is produced and then fetched, or its offset is not known.",
                    peeked.offset
                ),
                spelt(
                    "Choose one side with {--api} or {--client-id}, or renumber them all with `convert --assign-offsets-from 0`.",
                ),
            ));
        }
        (*last, batches) = (peeked.last_offset, batches.get(peeked.size()..)?);
    }
    None
}

impl Task for Conversion {
    type Output = Vec<u8>;
    type Report = ConvertReport;

    fn step(&mut self) -> Result<Option<Step<Self::Output>>, Error> {
        if self.refusal.is_some() {
            return Ok(None);
        }
        Ok(match self.steps.next().transpose()? {
            Some(step) => Some(self.take(step)),
            None => self.last_markers(),
        })
    }

    fn report(self: Box<Self>) -> ConvertReport {
        self.so_far()
    }
}

fn refuse_options(options: &ConvertOptions) -> Option<Finding> {
    let error = match (options.magic, options.compression, options.log_append_time) {
        (Some(magic @ 3..), ..) => BuildError::UnknownMagic { magic },
        (Some(magic @ (0 | 1)), Some(Compression::Zstd), _) => BuildError::Zstd { magic },
        (.., Some(timestamp @ ..0)) => BuildError::NegativeTimestamp { timestamp },
        _ => return None,
    };
    Some(error.into())
}
