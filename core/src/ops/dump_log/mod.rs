//! The output of `kafka-dump-log.sh` 3.8, for the scripts that parse it.
//!
//! That tool's oddities are kept, such as reading an index's padding as an entry. Only where it
//! crashes on a healthy file does this do something else.

mod control;
mod decoder;
mod indexes;
mod java;
mod remote;
mod segment;

use std::collections::VecDeque;
use std::fmt::Write;
use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use decoder::DecoderClass;

use crate::broker_files::{FileKind, FileName};
use crate::error::Error;
use crate::finding::Finding;
use crate::scan::Step;
use crate::source::{ReadAt, ReadError};
use crate::task::Task;
use indexes::IndexDump;
use segment::SegmentDump;

/// The tool's flags.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct DumpOptions {
    /// Print a line for each record.
    pub deep_iteration: bool,
    /// Print keys and values too. Any decoder turns this on.
    pub print_data_log: bool,
    /// Decode `__consumer_offsets`.
    pub offsets_decoder: bool,
    /// Decode `__transaction_state`.
    pub transaction_log_decoder: bool,
    /// Decode `__cluster_metadata`. As in the tool, this shows secrets.
    pub cluster_metadata_decoder: bool,
    /// Decode `__remote_log_metadata`.
    pub remote_log_metadata_decoder: bool,
    /// Decode `__share_group_state`.
    pub share_group_state_decoder: bool,
    /// One of the decoder classes that come with Kafka, for keys.
    pub key_decoder_class: Option<DecoderClass>,
    /// One of those classes, for values.
    pub value_decoder_class: Option<DecoderClass>,
    /// Leave out each record's offset, sizes and header names.
    pub skip_record_metadata: bool,
    /// Only the batches within this many bytes of each segment.
    pub max_bytes: Option<u64>,
    /// Check the entries of indexes, and print none.
    pub verify_index_only: bool,
    /// Only check the first and last entry of indexes, and their length.
    pub index_sanity_check: bool,
    /// Escape control characters in the data, which the tool does not: for a terminal.
    #[serde(skip)]
    pub escape: bool,
}

/// The next part of the output.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Printed {
    /// For standard output.
    pub output: String,
    /// For standard error.
    pub errors: String,
}

type Open = Box<dyn Fn(&str) -> io::Result<Arc<dyn ReadAt>> + Send>;

/// Dumps files one after the other. It ends at a finding: damage at which the tool throws.
pub struct Dump {
    paths: VecDeque<String>,
    options: DumpOptions,
    open: Open,
    current: Option<Current>,
    remarks: Remarks,
    failure: Option<ReadError>,
    is_over: bool,
}

enum Current {
    Segment(Box<SegmentDump>),
    Index(Box<IndexDump>),
}

/// What the tool prints to standard error once all files are done, in this order.
#[derive(Default)]
struct Remarks {
    wrong_offsets: String,
    wrong_timestamps: String,
    falling_timestamps: String,
    missing_offsets: String,
    gaps: String,
}

/// Why a file's dump ends early.
enum Stop {
    Unreadable(ReadError),
    Damage(Box<Finding>),
}

impl From<Finding> for Stop {
    fn from(finding: Finding) -> Self {
        Self::Damage(Box::new(finding))
    }
}

fn unreadable(path: &str) -> impl Fn(io::Error) -> Stop {
    move |cause| Stop::Unreadable(ReadError { file: Some(path.into()), cause })
}

/// Adds `lines` under `title`, if there are any.
fn remark(remarks: &mut String, title: &str, lines: impl Iterator<Item = String>) {
    for (number, line) in lines.enumerate() {
        if number == 0 {
            let _ = writeln!(remarks, "{title}");
        }
        let _ = writeln!(remarks, "{line}");
    }
}

impl Dump {
    /// `files` has commas between its paths. `open` is also asked for the segment beside an index.
    pub fn new(
        files: &str,
        mut options: DumpOptions,
        open: impl Fn(&str) -> io::Result<Arc<dyn ReadAt>> + Send + 'static,
    ) -> Self {
        // The tool's default, which stands for no limit.
        options.max_bytes.take_if(|limit| *limit == i32::MAX as u64);
        Self {
            paths: files.trim_end_matches(',').split(',').map(java::path).collect(),
            options,
            open: Box::new(open),
            current: None,
            remarks: Remarks::default(),
            failure: None,
            is_over: false,
        }
    }

    fn advance(&mut self, printed: &mut Printed) -> Result<(), Stop> {
        let Self { options, remarks, .. } = self;
        let is_done = match &mut self.current {
            Some(Current::Segment(dump)) => dump.advance(options, &mut printed.output, remarks)?,
            Some(Current::Index(dump)) => dump.advance(options, &mut printed.output, remarks)?,
            None => return self.begin_next(printed),
        };
        self.current.take_if(|_| is_done);
        Ok(())
    }

    fn begin_next(&mut self, printed: &mut Printed) -> Result<(), Stop> {
        let Some(path) = self.paths.pop_front() else {
            let Remarks {
                wrong_offsets,
                wrong_timestamps,
                falling_timestamps,
                missing_offsets,
                gaps,
            } = std::mem::take(&mut self.remarks);
            printed.errors =
                [wrong_offsets, wrong_timestamps, falling_timestamps, missing_offsets, gaps]
                    .concat();
            self.is_over = true;
            return Ok(());
        };
        let (options, output) = (&self.options, &mut printed.output);
        let _ = writeln!(output, "Dumping {path}");
        let open = || (self.open)(&path).map_err(unreadable(&path));
        let name = FileName::parse(&path);
        let Some(name) =
            name.filter(|name| name.kind.is_named_by_offset() && name.leftover.is_none())
        else {
            printed.errors = format!("Ignoring unknown file {path}\n");
            return Ok(());
        };
        match name.kind {
            FileKind::Log | FileKind::MetadataSnapshot => {
                let dump = SegmentDump::begin(&path, name, open()?, options, output)?;
                self.current = Some(Current::Segment(Box::new(dump)));
            }
            FileKind::OffsetIndex | FileKind::TimeIndex => {
                let dump = IndexDump::begin(&path, name, &self.open, options, output)?;
                self.current = dump.map(|dump| Current::Index(Box::new(dump)));
            }
            FileKind::TransactionIndex => indexes::transactions(&path, open()?, output)?,
            _ => indexes::producers(&path, open()?, printed)?,
        }
        Ok(())
    }
}

impl Task for Dump {
    type Output = Printed;
    type Report = ();

    fn step(&mut self) -> Result<Option<Step<Self::Output>>, Error> {
        if self.is_over {
            return self.failure.take().map_or(Ok(None), |failure| Err(failure.into()));
        }
        let mut step = Step::at(0, Printed::default());
        if let Err(stop) = self.advance(&mut step.output) {
            self.is_over = true;
            match stop {
                Stop::Unreadable(failure) => self.failure = Some(failure),
                Stop::Damage(finding) => step.finding = Some(*finding),
            }
        }
        Ok(Some(step))
    }

    fn report(self: Box<Self>) {}
}
