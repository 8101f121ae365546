//! Saves a partition of a cluster as a broker's segments, with its batches byte for byte.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::salvage::writer::Writer;
use super::salvage::{Chunk, SalvageOptions};
use crate::broker_files::{EpochEntry, FileKind, write_epoch_checkpoint};
use crate::cluster::Bounds;
use crate::error::Error;
use crate::finding::Finding;
use crate::log::Log;
use crate::partition::{EpochRun, headers};
use crate::record::control::ControlType;
use crate::record::{Batch, BatchHeader, Decoder, Records};
use crate::scan::{Filter, Job, Piece, Scope, Sequential, Step, Stream};
use crate::source::Origin;
use crate::task::Task;

/// At most so much is fetched again after an interruption.
const SEGMENT_SIZE: u64 = 128 << 20;
/// Past the wanted offsets, so much is taken for the transactions that only begin there.
const MAX_EXTRA: u64 = 16 << 20;

/// What to do next.
pub enum Pulled {
    /// Append this to its file.
    Chunk(Chunk),
    /// Keep the files so far. The flag says whether their batches skip offsets.
    Reached(PulledPartition, bool),
}

/// The offset checkpoints of a folder that has these partitions, each with whether it is compacted.
pub fn checkpoints(partitions: &[(&PulledPartition, bool)]) -> [(&'static str, String); 3] {
    let file = |kind: FileKind, offset: fn(&(&PulledPartition, bool)) -> Option<i64>| {
        let line = |it: &(&PulledPartition, _)| {
            Some(format!("{} {} {}\n", it.0.topic, it.0.partition, offset(it)?))
        };
        let lines = Vec::from_iter(partitions.iter().filter_map(line));
        (kind.name(), format!("0\n{}\n{}", lines.len(), lines.concat()))
    };
    [
        file(FileKind::LogStartOffsets, |it| Some(it.0.log_start_offset)),
        file(FileKind::CleanerOffsets, |it| it.1.then_some(it.0.log_end_offset)),
        file(FileKind::HighWatermarks, |it| Some(it.0.log_end_offset)),
    ]
}

/// What `pull` has saved.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct PullReport {
    /// By topic and number.
    pub partitions: Vec<PulledPartition>,
    /// What is uncertain.
    pub findings: Vec<Finding>,
}

/// What `pull` has saved of one partition.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct PulledPartition {
    /// Its topic.
    pub topic: String,
    /// Its number.
    pub partition: i32,
    /// The first offset in its folder.
    pub log_start_offset: i64,
    /// One past the last.
    pub log_end_offset: i64,
    /// The batches that this run has added.
    pub batches: u64,
    /// Their bytes.
    pub size: u64,
}

/// The pull of one partition.
pub struct Pull {
    /// What an earlier run has saved, in which a transaction may have begun.
    earlier: Option<Stream<Piece>>,
    pieces: Option<Stream<Piece>>,
    /// The partition, until the wanted offsets have come.
    rest: Option<(Log, Bounds)>,
    /// After that, while transactions are still open: where those offsets end, and their size.
    wanted: Option<(i64, u64)>,
    /// It is told once what came before it is saved.
    failure: Option<Error>,
    is_new: bool,
    has_gaps: bool,
    writer: Writer,
    decoder: Decoder,
    unsaved: u64,
    report: PullReport,
    own: PulledPartition,
}

impl Pull {
    /// `log` is one partition of a cluster. `saved` is its folder so far, and the offsets in that.
    pub fn new(
        log: &Log,
        filter: &Filter,
        saved: Option<(Log, Range<i64>)>,
    ) -> Result<Self, Error> {
        let invalid = |problem: &str| Error::Invalid(problem.into());
        let cluster = log.cluster().ok_or_else(|| invalid("it is no cluster"))?;
        let (bounds, mut offsets) =
            cluster.wanted(filter)?.pop().ok_or_else(|| invalid("it has no partition"))?;
        // A later record may have an earlier time, so the last one that is wanted is looked for.
        if filter.until.is_some() {
            let last = Filter { tail: Some(1), ..filter.clone() };
            let mut ends = log.read(EndOffset, &last, &Sequential);
            offsets.end = ends.try_fold(0, |end, step| step.map(|it| it.output.max(end)))?;
        }
        offsets.start = offsets.start.min(bounds.high_watermark);
        let held = saved.as_ref().map_or(offsets.start..offsets.start, |it| it.1.clone());
        let problem = match () {
            () if held.end > bounds.high_watermark => Some(format!(
                "the cluster's log ends at {}, so it was cut or made anew",
                bounds.high_watermark
            )),
            () if held.end < bounds.log_start => {
                Some(format!("retention has since deleted all before {}", bounds.log_start))
            }
            () if held.end < offsets.start => {
                Some(format!("going on from {} would leave a gap", offsets.start))
            }
            () if offsets.start < held.start && filter.from_offset.or(filter.since).is_some() => {
                Some(format!("nothing can be put before them, from {}", offsets.start))
            }
            () => None,
        };
        if let Some(problem) = problem {
            let (name, Range { start, end }) = (bounds.name(), held);
            return Err(Error::Invalid(format!(
                "the folder has {name} from offset {start} to before {end}, and {problem}; pull into a new folder"
            )));
        }
        let own = PulledPartition {
            topic: bounds.topic.clone(),
            partition: bounds.partition,
            log_start_offset: held.start,
            log_end_offset: held.end,
            ..Default::default()
        };
        let all =
            Filter { include_deleted: true, to_offset: Some(held.end - 1), ..Filter::default() };
        let earlier = saved.as_ref().filter(|_| held.end < offsets.end).map(|it| it.0.pieces(&all));
        Ok(Self {
            earlier,
            pieces: Some(cluster.raw((bounds.clone(), held.end..offsets.end), log.options)),
            rest: Some((log.clone(), bounds)),
            wanted: None,
            failure: None,
            is_new: saved.is_none(),
            has_gaps: false,
            writer: Writer::new(SalvageOptions::default()),
            decoder: Decoder::default(),
            unsaved: 0,
            report: PullReport::default(),
            own,
        })
    }

    fn control(&mut self, header: &BatchHeader, batch: &[u8]) -> Option<ControlType> {
        let (_, decoded) = header.control.then(|| self.decoder.open(batch, 1 << 20).ok())??;
        ControlType::of(decoded.records().get(0)?.key)
    }

    /// A copy that ends inside a transaction would show it as open for ever.
    fn needs_more(&self) -> bool {
        let Some((end, size)) = self.wanted else { return true };
        self.writer
            .oldest_open()
            .is_some_and(|first| first < end || self.own.size - size < MAX_EXTRA)
    }

    /// What follows the wanted offsets, if it has markers for them.
    fn go_on(&mut self) -> Option<Stream<Piece>> {
        let ((log, bounds), end) = (self.rest.take()?, self.own.log_end_offset);
        // The one at the last stable offset has none yet, and may hold back any number of records.
        self.writer.oldest_open().filter(|&first| first < bounds.last_stable)?;
        self.wanted = Some((end, self.own.size));
        let offsets = end..bounds.high_watermark;
        Some(log.cluster()?.raw((bounds, offsets), log.options))
    }

    fn add(&mut self, piece: &Piece) {
        for (span, header) in headers(piece) {
            if !self.needs_more() {
                break;
            }
            let batch = &piece.batches[span];
            let (control, named) = (self.control(&header, batch), Some(self.own.log_end_offset));
            self.writer.append(0, named, &header, control, batch);
            self.has_gaps |= header.magic == 2 && header.base_offset > self.own.log_end_offset;
            self.own.log_end_offset = header.last_offset.saturating_add(1);
            self.own.batches += 1;
            self.own.size += batch.len() as u64;
            self.unsaved += batch.len() as u64;
        }
    }
}

/// One past the last selected offset.
struct EndOffset;

impl Job for EndOffset {
    type Output = i64;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(&self, _: &Origin, _: &Batch<'_>, records: Records<'_>, (): &mut (), end: &mut i64) {
        *end = records.spans().last().map_or(*end, |last| last.offset.saturating_add(1));
    }
}

impl Task for Pull {
    type Output = Vec<Pulled>;
    type Report = PullReport;

    fn step(&mut self) -> Result<Option<Step<Vec<Pulled>>>, Error> {
        if let Some(piece) = self.earlier.as_mut().and_then(Iterator::next).transpose()? {
            for (span, header) in headers(&piece) {
                let control = self.control(&header, &piece.batches[span]);
                if header.last_offset < self.own.log_end_offset {
                    self.writer.pass(&header, control);
                }
            }
            return Ok(Some(Step::at(0, Vec::new())));
        }
        self.earlier = None;
        let Some(pieces) = &mut self.pieces else {
            return self.failure.take().map_or(Ok(None), Err);
        };
        match pieces.next() {
            Some(Ok(piece)) => {
                self.add(&piece);
                match piece.finding {
                    Some(it) if it.is_error() => self.failure = Some(Error::Damage(it.into())),
                    other => self.report.findings.extend(other),
                }
            }
            Some(Err(error)) => self.failure = Some(error.into()),
            None => self.pieces = self.go_on(),
        }
        if self.failure.is_some() || !self.needs_more() {
            self.pieces = None;
        }
        let is_last = self.pieces.is_none();
        let is_empty = is_last && self.is_new && self.failure.is_none() && self.own.batches == 0;
        let keeps = is_empty || self.unsaved >= if is_last { 1 } else { SEGMENT_SIZE };
        if is_empty {
            self.writer.finish(Some(self.own.log_end_offset), false);
        } else if keeps {
            self.writer.close();
            let entry = |run: &EpochRun| EpochEntry { epoch: run.epoch, start_offset: run.first };
            let epochs =
                Vec::from_iter(self.writer.epochs.iter().filter(|it| it.epoch >= 0).map(entry));
            self.writer
                .write(FileKind::LeaderEpochs.name(), write_epoch_checkpoint(&epochs).into());
            self.unsaved = 0;
        }
        let reached = keeps.then(|| Pulled::Reached(self.own.clone(), self.has_gaps));
        let chunks = self.writer.take_chunks().into_iter().map(Pulled::Chunk);
        Ok(Some(Step::at(self.own.size, chunks.chain(reached).collect())))
    }

    fn report(self: Box<Self>) -> PullReport {
        PullReport { partitions: vec![self.own], ..self.report }
    }
}
