//! Writes a segment or a partition anew, with every intact batch and rebuilt indexes.
//!
//! Batches are copied byte for byte. A broker's own recovery stops at the first damage; this goes on.

mod account;
mod companions;
mod report;
mod sieve;
mod transactions;
pub(super) mod writer;

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;

use serde::Deserialize;

pub use report::{Recovery, SalvageReport};

use crate::error::Error;
use crate::finding::{Code, Finding};
use crate::log::Log;
use crate::partition::{Partition, Restored};
use crate::scan::Step;
use crate::scan::{Filter, Piece, ReadOptions, Stream};
use crate::source::ReadError;
use crate::task::Task;
use crate::text::{escape, list_some};
use companions::Copy;
use sieve::Sieve;
use writer::Writer;

/// What to write.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SalvageOptions {
    /// Write one segment of this name, and not a partition's folder. It gets indexes only if the
    /// name is a broker's, such as `00000000000000000362.log`.
    pub segment_name: Option<String>,
    /// The topic's `index.interval.bytes`; by default 4096.
    pub index_interval: Option<u64>,
}

/// The next bytes of one output file. A file's chunks come in a row, and even an empty file has one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chunk {
    /// The file's name.
    pub file: Arc<str>,
    /// What to append to it.
    pub bytes: Bytes,
}

/// A salvage in progress. Unless its report [is refused](SalvageReport::refused), keep all its chunks.
pub struct Salvage {
    /// The input, if it is read file by file, which passes over what is wrong with an archive.
    walked: Option<Log>,
    partition: Arc<Partition>,
    /// `None` once they are used up.
    pieces: Option<Stream<Restored>>,
    unfinished: Option<Piece>,
    sieve: Sieve,
    writer: Writer,
    copies: VecDeque<Copy>,
    progress: u64,
    is_refused: bool,
}

impl Salvage {
    /// Nothing is read until the first step is asked for.
    pub fn new(log: &Log, options: SalvageOptions) -> Self {
        // A broker would cut the log at a batch with a wrong checksum.
        let mut log = log.clone();
        log.options = ReadOptions { ignore_crc: false, ..log.options };
        let partition = match log.directory() {
            None => Ok(Arc::new(Partition::without_files())),
            Some(_) => only_partition(&log),
        };
        let (partition, refusal) = match partition {
            Ok(partition) => (partition, None),
            Err(refusal) => (Arc::default(), Some(*refusal)),
        };
        // The output's offsets must rise, whatever the input's files are called.
        let mut partition = Partition::clone(partition.in_offset_order());
        partition.is_one_segment = partition.is_lone;
        let partition = Arc::new(partition);
        let pieces = refusal.is_none().then(|| -> Stream<_> {
            match log.directory() {
                None => Restored::of_stream(log.pieces_as_one_segment()),
                Some(_) => partition.with_lost_markers(log.options),
            }
        });
        let mut sieve = Sieve::new(partition.clone(), log.options);
        let is_left_out = |it: &&Finding| matches!(it.code, Code::CopyLeftOut | Code::BadFileName);
        let copies = partition.findings.iter().filter(is_left_out).cloned();
        sieve.findings.extend(log.folder_findings(&Filter::default()).into_iter().chain(copies));
        sieve.findings.extend(refusal);
        Self {
            is_refused: pieces.is_none(),
            writer: Writer::new(options),
            walked: log.directory().is_some().then_some(log),
            partition,
            pieces,
            unfinished: None,
            sieve,
            copies: VecDeque::new(),
            progress: 0,
        }
    }

    /// Returns whether there was anything to do.
    fn advance(&mut self) -> Result<bool, ReadError> {
        if let Some(pieces) = &mut self.pieces {
            let unfinished = self.unfinished.take().map(Restored::Piece).map(Ok);
            match unfinished.or_else(|| pieces.next()).transpose()? {
                Some(Restored::Piece(piece)) => {
                    ReadError::if_shrunk(piece.finding.as_ref())?;
                    self.progress = self.progress.max(piece.progress);
                    self.unfinished = self.sieve.sift(piece, &mut self.writer);
                }
                Some(Restored::Marker(marker)) => {
                    self.sieve.restore_marker(&marker.batches, &mut self.writer)
                }
                None => self.conclude()?,
            }
            return Ok(true);
        }
        let Some(copy) = self.copies.front_mut() else { return Ok(false) };
        if copy.advance(&mut self.writer)? {
            self.copies.pop_front();
        }
        Ok(true)
    }

    fn conclude(&mut self) -> Result<(), ReadError> {
        self.pieces = None;
        self.sieve.conclude(&mut self.writer);
        self.sieve.findings.extend(self.walked.iter().flat_map(Log::wrapping_findings));
        let report = self.sieve.report();
        self.is_refused = report.batches == 0 && report.findings.iter().any(Finding::is_error)
            || report.findings.iter().any(|it| it.code == Code::ReplicasDiverged);
        // A cut-off batch is only a warning, but an empty segment is no salvage of it.
        let is_cut = report.findings.iter().any(|finding| finding.code == Code::TruncatedBatch);
        if report.batches == 0 && is_cut && !self.is_refused {
            self.is_refused = true;
            self.sieve.findings.push(Finding::error(
                Code::TruncatedBatch,
                "No batch is whole, so there is nothing to write.",
                "Copy the file again, or take it from another replica.",
            ));
        }
        if let Some(refusal) = self.sieve.refuse_hole_in_metadata().filter(|_| !self.is_refused) {
            self.is_refused = true;
            self.sieve.findings.push(refusal);
        }
        if !self.is_refused {
            companions::write_lost_offsets(&report, &self.sieve.in_doubt, &mut self.writer);
        }
        if !self.is_refused && self.writer.writes_folder() {
            self.copies = companions::write(
                &self.partition,
                &report,
                &mut self.writer,
                &mut self.sieve.findings,
            )?;
        }
        Ok(())
    }
}

fn only_partition(log: &Log) -> Result<Arc<Partition>, Box<Finding>> {
    let partitions = log.partitions(&Filter::default());
    if let [only] = &partitions[..]
        && let Ok(partition) = only.partition()
    {
        return Ok(partition);
    }
    let paths =
        list_some(partitions.iter().map(|it| escape(it.partition_path().unwrap_or_default())));
    let message = format!("The input is not one partition or one segment, but holds {paths}.");
    let fix = "Give one partition's folder. `recordscope verify` says which are damaged.";
    Err(Box::new(Finding::error(Code::SeveralPartitions, message, fix)))
}

impl Task for Salvage {
    type Output = Vec<Chunk>;
    type Report = SalvageReport;

    fn step(&mut self) -> Result<Option<Step<Self::Output>>, Error> {
        let has_worked = self.advance().inspect_err(|_| {
            (self.pieces, self.is_refused) = (None, true);
            self.copies.clear();
        })?;
        Ok(has_worked.then(|| Step::at(self.progress, self.writer.take_chunks())))
    }

    fn report(self: Box<Self>) -> SalvageReport {
        SalvageReport { files: self.writer.files, refused: self.is_refused, ..self.sieve.report() }
    }
}
