//! What the offset checkpoints of a log directory say about its partitions.

use std::collections::BTreeMap;

use super::{Partition, unreadable};
use crate::broker_files::{FileKind, read_offset_checkpoint};
use crate::finding::Finding;
use crate::source::File;

/// Their entries for one partition.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Checkpoints {
    pub log_start: Option<i64>,
    /// Whether that file was read. It lists only tiered logs, and those that start within a segment.
    pub has_log_starts: bool,
    pub high_watermark: Option<i64>,
    /// The log had been flushed up to here.
    pub recovery_point: Option<i64>,
    /// Compaction has gone up to here.
    pub cleaned_to: Option<i64>,
    /// Whether that file was read. It lists only the logs that this broker has compacted.
    pub has_cleaner_offsets: bool,
}

type Offsets = BTreeMap<(String, i32), i64>;

#[derive(Default)]
pub(super) struct CheckpointFiles {
    log_starts: Option<Offsets>,
    high_watermarks: Option<Offsets>,
    recovery_points: Option<Offsets>,
    cleaned: Option<Offsets>,
    findings: Vec<Finding>,
}

impl CheckpointFiles {
    pub fn read(files: &[File]) -> Self {
        let mut findings = Vec::new();
        let mut read = |kind: FileKind, consequence: Option<&str>| {
            let file = files.iter().find(|file| file.name() == kind.name())?;
            let mut finding = match file.read().map(|bytes| read_offset_checkpoint(&bytes)) {
                Ok(Ok(entries)) => {
                    let entries = entries.into_iter().filter(|entry| entry.offset >= 0);
                    return Some(entries.map(|it| ((it.topic, it.partition), it.offset)).collect());
                }
                Ok(Err(error)) => error.finding(kind, None),
                Err(error) => unreadable(&error),
            };
            finding.message = format!("{} {}", finding.message, consequence?);
            findings.push(finding.in_file(Some(file.path().into())).downgraded());
            None
        };
        Self {
            log_starts: read(FileKind::LogStartOffsets, Some("So deleted records may be shown.")),
            high_watermarks: read(FileKind::HighWatermarks, Some("So the log end stands in.")),
            recovery_points: read(FileKind::RecoveryPoints, None),
            cleaned: read(FileKind::CleanerOffsets, None),
            findings,
        }
    }

    /// Each partition that the broker had in this directory, with its high watermark.
    pub fn partitions(&self) -> impl Iterator<Item = (&(String, i32), &i64)> {
        self.high_watermarks.iter().flatten()
    }

    pub fn apply(&self, partition: &mut Partition) {
        let Some(key) = partition.topic.clone().zip(partition.partition) else { return };
        let offset = |offsets: &Option<Offsets>| offsets.as_ref()?.get(&key).copied();
        partition.checkpoints = Checkpoints {
            log_start: offset(&self.log_starts),
            has_log_starts: self.log_starts.is_some(),
            high_watermark: offset(&self.high_watermarks),
            recovery_point: offset(&self.recovery_points),
            cleaned_to: offset(&self.cleaned),
            has_cleaner_offsets: self.cleaned.is_some(),
        };
        partition.findings = self.findings.clone();
    }
}
