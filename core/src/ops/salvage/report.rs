//! The answer of `salvage`.

use serde::Serialize;

use crate::finding::Finding;

/// What was kept and what is lost.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SalvageReport {
    /// The first and last offset of each run of batches that was written.
    pub kept: Vec<[i64; 2]>,
    /// Likewise for what was damaged. In a compacted log, some of these had no record.
    pub lost: Vec<[i64; 2]>,
    /// Whether more may be lost than `lost` has: at either end, or where compaction hides it.
    pub may_have_lost_more: bool,
    /// The number of batches written.
    pub batches: u64,
    /// Their records, control records included.
    pub records: u64,
    /// Their bytes.
    pub size: u64,
    /// What a broker's own recovery would do; `None` if it would cut nothing.
    pub recovery: Option<Recovery>,
    /// The names of the files, in the order of writing.
    pub files: Vec<String>,
    /// Whether there is nothing to write: no batch is intact, the input is not one partition, or
    /// it is KRaft's log with a hole.
    pub refused: bool,
    /// What is wrong with the input.
    pub findings: Vec<Finding>,
}

/// Recovery cuts a log at the first wrong checksum or length, and deletes all later segments. It
/// runs after a crash, on the segments from the recovery point on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Recovery {
    /// The segment that it would cut.
    pub file: Option<String>,
    /// The byte at which it would.
    pub position: u64,
    /// The first and last offset of the intact batches that would go too, if there are any.
    pub offsets: Option<[i64; 2]>,
    /// The number of those batches.
    pub batches: u64,
    /// Their records.
    pub records: u64,
    /// Their bytes.
    pub size: u64,
}
