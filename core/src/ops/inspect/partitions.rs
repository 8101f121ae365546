//! The partitions of a folder, as a broker would load them.

use serde::Serialize;

use crate::log::Log;
use crate::partition::{Bounds, Directory, Partition};
use crate::scan::Filter;

/// Where one partition's log starts and ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PartitionSummary {
    /// The topic, if the folder's name tells it.
    pub topic: Option<String>,
    /// The partition, likewise.
    pub partition: Option<i32>,
    /// Its folder within the input; empty if it is the input.
    pub folder: String,
    /// The first offset that is not deleted.
    pub log_start_offset: i64,
    /// From its checkpoint, which may be stale; `None` without one.
    pub high_watermark: Option<i64>,
    /// One past the last offset.
    pub log_end_offset: i64,
    /// The number of its live segments.
    pub segments: u64,
    /// Their bytes.
    pub size: u64,
    /// The names of the files in it that a broker would not load.
    pub leftovers: Vec<String>,
}

impl PartitionSummary {
    pub(super) fn new(partition: &Partition, bounds: &Bounds) -> Self {
        Self {
            topic: partition.topic.clone(),
            partition: partition.partition,
            folder: partition.folder.clone(),
            log_start_offset: bounds.earliest,
            high_watermark: bounds.has_checkpoint.then_some(bounds.high_watermark),
            log_end_offset: bounds.log_end,
            segments: partition.segments.len() as u64,
            size: partition.size(),
            leftovers: partition.leftovers.iter().map(|file| file.name().into()).collect(),
        }
    }
}

/// A leader tells nothing of its files, nor of what is not replicated yet.
#[cfg(feature = "cluster")]
pub(super) fn of_cluster(log: &Log, filter: &Filter) -> Vec<PartitionSummary> {
    let all = log.cluster().into_iter().flat_map(|it| &it.partitions);
    let summary = |it: &crate::cluster::Bounds| PartitionSummary {
        topic: Some(it.topic.clone()),
        partition: Some(it.partition),
        folder: it.name(),
        log_start_offset: it.log_start,
        high_watermark: Some(it.high_watermark),
        log_end_offset: it.high_watermark,
        segments: 0,
        size: 0,
        leftovers: Vec::new(),
    };
    all.filter(|it| filter.selects_origin(&it.origin())).map(summary).collect()
}

#[cfg(not(feature = "cluster"))]
pub(super) fn of_cluster(_: &Log, _: &Filter) -> Vec<PartitionSummary> {
    Vec::new()
}

/// The folders that are on their way out or in.
pub(super) fn leftover_folders(directory: &Directory) -> Vec<String> {
    let mut folders: Vec<_> = directory.leftovers().map(|file| file.folder()).collect();
    folders.dedup();
    folders.into_iter().map(Into::into).collect()
}
