//! A partition as a broker loads it: which files count, where its log starts and ends, and how to
//! get to an offset or a time without reading what comes before.

mod ahead;
mod bounds;
mod directory;
mod ending;
mod epochs;
mod ledger;
mod loss;
mod lost_marker;
mod outcomes;
mod seek;
mod select;
mod walk;

use std::sync::Arc;

pub(crate) use bounds::Bounds;
use bounds::stale_high_watermark;
pub(crate) use directory::Directory;
pub(crate) use epochs::{EpochCheckpoint, EpochRun, Epochs};
pub(crate) use ledger::{Ledger, Marker, headers};
pub(crate) use loss::changed_file;
pub(crate) use outcomes::{in_partition as mark_in_partition, in_stream as mark_in_stream};
pub(crate) use select::{Stretch, pieces};
pub(crate) use walk::{Place, Walk};

use crate::finding::{Code, Finding};
use crate::log::{FileKind, FileName};
use crate::source::{File, Origin, ReadError, Segment};

/// A segment and its indexes.
#[derive(Clone)]
pub(crate) struct SegmentFiles {
    /// From its name; `None` if a broker did not give that.
    pub base_offset: Option<i64>,
    pub origin: Arc<Origin>,
    pub log: File,
    pub offset_index: Option<File>,
    pub time_index: Option<File>,
}

impl SegmentFiles {
    pub fn segment(&self) -> Segment {
        self.log.segment(self.origin.clone())
    }
}

/// What the checkpoints of its log directory say about a partition.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Checkpoints {
    pub log_start: Option<i64>,
    /// Whether that file was read. It lists only the logs that start within a segment.
    pub has_log_starts: bool,
    pub high_watermark: Option<i64>,
    /// Compaction has gone up to here: 0 if it never ran, and `None` without the file.
    pub cleaned_to: Option<i64>,
}

/// The files of one partition. A segment that is in none stands for one by itself.
#[derive(Clone, Default)]
pub(crate) struct Partition {
    /// Its path within the input; empty if it is the input.
    pub folder: String,
    pub topic: Option<String>,
    pub partition: Option<i32>,
    /// Whether it is one file, taken by itself.
    pub is_lone: bool,
    /// The live ones, by base offset.
    pub segments: Vec<SegmentFiles>,
    /// Its other live files, by name.
    pub others: Vec<File>,
    /// What a broker deletes when it starts.
    pub leftovers: Vec<File>,
    pub checkpoints: Checkpoints,
    /// Why a checkpoint could not be used.
    pub findings: Vec<Finding>,
}

impl Partition {
    pub fn lone(log: File, origin: Arc<Origin>) -> Self {
        let (topic, partition) = (origin.topic.clone(), origin.partition);
        let base_offset = base_offset_of(&log);
        let segment =
            SegmentFiles { base_offset, origin, log, offset_index: None, time_index: None };
        Self { topic, partition, is_lone: true, segments: vec![segment], ..Self::default() }
    }

    pub fn origin(&self) -> Origin {
        Origin { topic: self.topic.clone(), partition: self.partition, ..Origin::default() }
    }

    /// The bytes of its live segments.
    pub fn size(&self) -> u64 {
        self.segments.iter().map(|segment| segment.log.size()).sum()
    }

    /// Its files of one kind, other than segments and indexes, each with the offset in its name.
    pub fn files(&self, kind: FileKind) -> impl DoubleEndedIterator<Item = (Option<i64>, &File)> {
        self.others.iter().filter_map(move |file| {
            let name = FileName::parse(file.name()).filter(|name| name.kind == kind)?;
            Some((name.offset, file))
        })
    }

    pub fn file(&self, kind: FileKind) -> Option<&File> {
        self.files(kind).next().map(|(_, file)| file)
    }
}

/// Only for a name that a broker could have given.
fn base_offset_of(file: &File) -> Option<i64> {
    let (digits, _) = file.name().split_once('.')?;
    let is_brokers = digits.len() == 20 && digits.bytes().all(|byte| byte.is_ascii_digit());
    digits.parse().ok().filter(|_| is_brokers)
}

fn unreadable(error: &ReadError) -> Finding {
    let message = format!("The file cannot be read: {}.", error.cause);
    Finding::error(Code::BadFile, message, "Check its permissions and its disk.")
        .in_file(error.file.clone())
}
