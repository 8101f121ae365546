//! A partition as a broker loads it: which files count, where its log starts and ends, and how to
//! get to an offset or a time without reading what comes before.

mod account;
mod ahead;
mod bounds;
mod checkpoints;
mod compaction;
mod coordinator;
mod copies;
mod directory;
mod ending;
mod epochs;
mod extent;
mod folder;
mod follow;
mod ledger;
mod loss;
mod lost_marker;
mod misnamed;
mod neighbours;
mod originals;
mod outcomes;
mod restore;
mod seek;
mod select;
mod walk;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) use account::REFETCH_METADATA;
pub(crate) use bounds::Bounds;
use bounds::stale_high_watermark;
use checkpoints::Checkpoints;
pub(crate) use compaction::CompactionSigns;
pub(crate) use directory::Directory;
pub(crate) use epochs::{EpochCheckpoint, EpochRun, Epochs};
pub(crate) use follow::Follower;
pub(crate) use ledger::{Ledger, Marker, headers};
pub(crate) use loss::changed_file;
use neighbours::Neighbours;
#[cfg(feature = "cluster")]
pub(crate) use neighbours::UPKEEP_SETTINGS;
pub use neighbours::is_neighbour;
pub(crate) use outcomes::{in_partition as mark_in_partition, in_stream as mark_in_stream};
pub(crate) use restore::Restored;
#[cfg(feature = "cluster")]
pub(crate) use select::Counter;
pub(crate) use select::{PartitionRange, pieces};
pub(crate) use walk::{Place, Walk};

use crate::broker_files::{FileKind, FileName, LostOffsets, read_topic_id};
use crate::finding::{Code, Finding};
use crate::record::BatchStart;
use crate::source::{File, Origin, ReadError, Segment};

/// A segment and its indexes.
#[derive(Clone)]
pub(crate) struct SegmentFiles {
    /// From its name; `None` if a broker did not give that.
    pub base_offset: Option<i64>,
    /// Whether `base_offset` comes from its batches, because its name is wrong.
    is_moved: bool,
    pub origin: Arc<Origin>,
    pub log: File,
    pub offset_index: Option<File>,
    pub time_index: Option<File>,
    /// The numbers of the earlier segments that may hold some of its offsets too.
    overlapped_by: Range<usize>,
    /// In a mix of copies: the copy that it is from, and its number there.
    source: Option<(Arc<Partition>, usize)>,
    /// Its first and last intact batch, once they have been looked for.
    ends: Arc<[OnceLock<Option<BatchStart>>; 2]>,
}

impl SegmentFiles {
    fn new(log: File, origin: Arc<Origin>, base_offset: Option<i64>) -> Self {
        let (offset_index, time_index, ends) = (None, None, Arc::default());
        Self {
            base_offset,
            is_moved: false,
            origin,
            log,
            offset_index,
            time_index,
            overlapped_by: 0..0,
            source: None,
            ends,
        }
    }

    pub fn segment(&self) -> Segment {
        self.log.segment(self.origin.clone())
    }
}

/// The files of one partition. A standalone segment counts as a partition by itself.
#[derive(Clone, Default)]
pub(crate) struct Partition {
    /// Its path within the input; empty if it is the input.
    pub folder: String,
    pub topic: Option<String>,
    pub partition: Option<i32>,
    /// Whether it is one file, taken by itself.
    pub is_lone: bool,
    /// Whether that file is taken for one segment of a broker's, whatever its name.
    pub is_one_segment: bool,
    /// Whether an offset may be in several segments, as in tiered storage or a mix of copies.
    pub has_overlaps: bool,
    /// The live segments, by base offset.
    pub segments: Vec<SegmentFiles>,
    /// Its other live files, by name.
    pub others: Vec<File>,
    /// What a broker deletes when it starts.
    pub leftovers: Vec<File>,
    pub checkpoints: Checkpoints,
    /// Why a checkpoint could not be used, and which copies of it there are.
    pub findings: Vec<Finding>,
    /// The base offsets of the indexes whose segment is gone.
    orphans: BTreeSet<i64>,
    /// The notes that `salvage` left, and what they say.
    salvage_notes: Vec<File>,
    known_losses: OnceLock<LostOffsets>,
    /// From the name of a folder in tiered storage.
    named_topic_id: Option<String>,
    neighbours: Arc<Neighbours>,
    /// The partition in offset order, once worked out; `None` if the names are in that order
    /// already.
    reordered: OnceLock<Option<Arc<Partition>>>,
    compaction_signs: OnceLock<CompactionSigns>,
    stored_epochs: OnceLock<Option<Epochs>>,
}

impl Partition {
    pub fn lone(log: File, origin: Arc<Origin>) -> Self {
        let (topic, partition) = (origin.topic.clone(), origin.partition);
        let base_offset = FileName::base_offset(log.name());
        let segment = SegmentFiles::new(log, origin, base_offset);
        Self { topic, partition, is_lone: true, segments: vec![segment], ..Self::default() }
    }

    pub fn origin(&self) -> Origin {
        Origin { topic: self.topic.clone(), partition: self.partition, ..Origin::default() }
    }

    /// A partition with no files, for an input that is not made of segments.
    pub fn without_files() -> Self {
        Self { is_lone: true, ..Self::default() }
    }

    /// `TOPIC-PARTITION`, if its folder tells that.
    pub fn name(&self) -> Option<String> {
        Some(format!("{}-{}", self.topic.as_ref()?, self.partition?))
    }

    /// Whether it is a folder that a broker could load.
    pub fn is_brokers(&self) -> bool {
        !self.is_lone && self.topic.is_some() && self.named_topic_id.is_none()
    }

    /// Its folder, or its one file.
    pub fn path(&self) -> &str {
        let file = self.segments.first().filter(|_| self.is_lone);
        file.map_or(&self.folder, |file| file.log.path())
    }

    /// The topic's id. If `partition.metadata` cannot be read, `verify` reports that.
    pub fn topic_id(&self) -> Option<String> {
        let stored = || read_topic_id(&self.file(FileKind::PartitionMetadata)?.read().ok()?).ok();
        self.named_topic_id.clone().or_else(stored)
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

fn unreadable(error: &ReadError) -> Finding {
    let message = format!("The file cannot be read: {}.", error.cause);
    Finding::error(Code::BadFile, message, "Check its permissions and its disk.")
        .in_file(error.file.clone())
}
