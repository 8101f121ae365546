//! The answer of `audit`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::cost::Cost;
use super::partitioners::Partitioning;
use crate::finding::Finding;
use crate::finding::cases::Example;
use crate::source::Origin;

/// What is wrong with topics whose bytes are intact.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AuditReport {
    /// The records that were compared with each other.
    pub records: u64,
    /// Whether filters left some of the input out.
    pub is_selection: bool,
    /// The worst first.
    pub findings: Vec<Finding>,
    /// What was left out, or cannot be told from this input.
    pub notes: Vec<String>,
    /// The largest first.
    pub topics: Vec<TopicAudit>,
}

/// What one topic holds.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TopicAudit {
    /// Its name, if the input tells.
    pub topic: Option<String>,
    /// Its records, aborted ones too.
    pub records: u64,
    /// The bytes of its batches.
    pub size: u64,
    /// Its settings for retention, compaction and compression. KRaft's log lacks a broker's defaults.
    pub settings: BTreeMap<String, String>,
    /// What placed its keys. Empty if no known hash did, or the keys are too few to tell.
    pub partitioning: Vec<Partitioning>,
    /// The keys with the most records.
    pub hot_keys: Vec<HotKey>,
    /// Those that hold a record.
    pub partitions: Vec<PartitionAudit>,
    /// `None` for a selection, and for an input without the stored batches, such as a dump.
    pub cost: Option<Cost>,
}

/// A key with many records.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HotKey {
    /// Its start, as text or hex.
    pub key: String,
    /// It has at least so many.
    pub records: u64,
}

/// What one partition holds.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PartitionAudit {
    /// Its number, if the input tells.
    pub partition: Option<i32>,
    /// Its records, aborted ones too.
    pub records: u64,
    /// The bytes of its batches.
    pub size: u64,
    /// The records with a null value.
    pub tombstones: u64,
    /// Of a compacted log's closed segments, the share of bytes that the cleaner has not passed.
    pub dirty_share: Option<f64>,
    /// The oldest first. A cluster or a dump shows none, and has one for all its records.
    pub segments: Vec<SegmentAge>,
}

/// A segment as retention sees it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SegmentAge {
    /// Its path within the input.
    pub file: Option<String>,
    /// Where its first batch starts.
    pub first_offset: i64,
    /// Where its last batch ends.
    pub last_offset: i64,
    /// Its records.
    pub records: u64,
    /// The bytes of its batches.
    pub size: u64,
    /// What `retention.ms` goes by; -1 if it has no timestamps.
    pub largest_timestamp: i64,
    #[serde(skip)]
    pub(super) oldest: i64,
    #[serde(skip)]
    pub(super) tombstones: u64,
    #[serde(skip)]
    start: Example,
}

impl SegmentAge {
    pub(super) fn new(origin: &Origin, file: Option<&String>, first_offset: i64) -> Self {
        Self {
            file: file.cloned(),
            first_offset,
            last_offset: first_offset,
            records: 0,
            size: 0,
            largest_timestamp: -1,
            oldest: i64::MAX,
            tombstones: 0,
            start: origin.example(first_offset, String::new()),
        }
    }

    pub(super) fn example(&self, text: String) -> Example {
        let mut example = self.start.clone();
        example.text = text;
        example
    }
}
