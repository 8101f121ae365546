//! One partition: its segments in turn, and then the files that describe the whole log.

use std::sync::Arc;

use super::directories::read_file;
use super::indexes::Producers;
use super::seen::{METADATA_TOPIC, Seen};
use super::segment::SegmentCheck;
use super::subject::join;
use super::topic_ids::TopicIds;
use super::{Unit, VerifyReport, kraft};
use crate::broker_files::{
    FileKind, QuorumState, RESTORE_EPOCHS, read_epoch_checkpoint, read_producer_snapshot,
    read_topic_id,
};
use crate::finding::{Code, Finding};
use crate::partition::{EpochRun, Epochs};
use crate::record::RESTORE;
use crate::scan::Step;
use crate::source::split_path;

pub(super) struct PartitionCheck {
    unit: Unit,
    /// The number of the segment being read.
    number: usize,
    segment: Option<SegmentCheck>,
    progress: u64,
    producers: Producers,
    epochs: Vec<EpochRun>,
    log_end: i64,
    /// Whether the log's true end is unknown: it changed, or its end cannot be read.
    is_end_in_doubt: bool,
    has_changed: bool,
    /// Whether the scan has reported an error for offsets that are missing at the end.
    has_lost_end: bool,
    /// Those of its small files, which go out with the first step.
    early_findings: Vec<Finding>,
}

impl PartitionCheck {
    pub fn begin(unit: Unit, topic_ids: &mut TopicIds) -> Self {
        let (partition, mut findings) = (&unit.partition, Vec::new());
        let kind = FileKind::PartitionMetadata;
        if let Some(file) = partition.file(kind)
            && let Some(id) = read_file(file, kind, read_topic_id, &mut findings)
            && let Some(topic) = &partition.topic
        {
            topic_ids.add(topic, id, format!("{}{}", unit.prefix, file.path()));
        }
        findings.extend(kraft::check(&unit));
        for (_, file) in partition.files(FileKind::QuorumState) {
            read_file(file, FileKind::QuorumState, QuorumState::read, &mut findings);
        }
        for (_, file) in partition.files(FileKind::ProducerSnapshot) {
            read_file(file, FileKind::ProducerSnapshot, read_producer_snapshot, &mut findings);
        }
        Self {
            unit,
            number: 0,
            segment: None,
            progress: 0,
            producers: Producers::default(),
            epochs: Vec::new(),
            log_end: 0,
            is_end_in_doubt: false,
            has_changed: false,
            has_lost_end: false,
            early_findings: findings,
        }
    }

    pub fn prefix(&self) -> &str {
        &self.unit.prefix
    }

    /// Whether `step` is of the current segment.
    pub fn is_reading(&self, step: &Step<Seen>) -> bool {
        let partition = &self.unit.partition;
        match partition.segments.get(self.number) {
            Some(files) => Arc::ptr_eq(&files.origin, &step.origin),
            None => partition.is_lone || *step.origin == partition.origin(),
        }
    }

    pub fn take(
        &mut self,
        step: Step<Seen>,
        findings: &mut Vec<Finding>,
        report: &mut VerifyReport,
    ) {
        findings.append(&mut self.early_findings);
        let segment = self
            .segment
            .get_or_insert_with(|| SegmentCheck::new(&self.unit.partition, self.number));
        for batch in &step.output.batches {
            let header = &batch.header;
            report.batches += 1;
            report.records += u64::from(header.record_count);
            if segment.take(batch, &mut self.producers, findings) {
                EpochRun::add(
                    &mut self.epochs,
                    header.partition_leader_epoch,
                    header.base_offset,
                    header.last_offset,
                );
                self.log_end = self.log_end.max(header.last_offset.saturating_add(1));
            }
        }
        if let Some(finding) = step.finding {
            // What cannot be read may have ended any transaction.
            self.producers.clear();
            let checkpoints = self.unit.partition.checkpoints;
            let is_checkpointed = match finding.last_offset {
                Some(last) => Some(last + 1) == checkpoints.high_watermark,
                None => checkpoints.recovery_point > finding.first_offset,
            };
            let last_base = self.unit.partition.segments.last().and_then(|it| it.base_offset);
            let is_lost_end = finding.code == Code::MissingOffsets
                && self.number + 1 >= self.unit.partition.segments.len()
                && finding.first_offset >= Some(self.log_end).max(last_base)
                && is_checkpointed;
            self.has_lost_end |= is_lost_end && finding.is_error();
            // Where that is only a doubt, `check_end` names each checkpoint that is ahead.
            if !is_lost_end || finding.is_error() {
                findings.push(segment.weigh(finding));
            }
        }
        report.size += step.progress.saturating_sub(self.progress);
        self.progress = self.progress.max(step.progress);
    }

    /// Moves on to the next segment, and returns whether that was the last.
    pub fn close_segment(
        &mut self,
        findings: &mut Vec<Finding>,
        report: &mut VerifyReport,
    ) -> bool {
        findings.append(&mut self.early_findings);
        let partition = self.unit.partition.clone();
        let segment =
            self.segment.take().unwrap_or_else(|| SegmentCheck::new(&partition, self.number));
        let files = partition.segments.get(self.number);
        report.segments += u64::from(files.is_some() || partition.is_lone);
        self.log_end = self.log_end.max(files.and_then(|it| it.base_offset).unwrap_or(0));
        let outcome = segment.close(findings);
        self.has_changed |= outcome.has_changed;
        self.is_end_in_doubt = outcome.is_damaged;
        self.number += 1;
        let is_last = self.number >= partition.segments.len() || outcome.ends_partition;
        if is_last && !partition.is_lone {
            report.partitions += 1;
            if !self.has_changed && !outcome.ends_partition {
                self.check_epochs(findings);
                self.check_end(findings);
            }
        }
        is_last
    }

    fn check_epochs(&self, findings: &mut Vec<Finding>) {
        let (partition, kind) = (&self.unit.partition, FileKind::LeaderEpochs);
        let path = Some(join(&partition.folder, kind.name()));
        let Some(file) = partition.file(kind) else {
            if !self.epochs.is_empty() && partition.topic.is_some() && !partition.has_overlaps {
                let message = "The file is missing, and the batches have leader epochs.";
                let finding =
                    Finding::warning(Code::MissingFile, message, RESTORE_EPOCHS).in_file(path);
                findings.push(finding.kafka(
                    "The broker knows no earlier epochs, so replicas can diverge unnoticed.",
                ));
            }
            return;
        };
        let Some(entries) = read_file(file, kind, read_epoch_checkpoint, findings) else { return };
        let first = partition.segments.first().and_then(|segment| segment.base_offset);
        // Without the directory's checkpoint, only this one tells that records were deleted.
        let is_known = partition.checkpoints.has_log_starts
            && partition.topic.as_deref() != Some(METADATA_TOPIC);
        let moved = entries.first().filter(|_| !is_known).map(|it| it.start_offset);
        let log_start = partition.checkpoints.log_start.max(first).max(moved).unwrap_or(0);
        let log_end = if self.is_end_in_doubt { i64::MAX } else { self.log_end };
        let mismatches = Epochs::from_entries(entries).check(&self.epochs, log_start, log_end);
        findings.extend(mismatches.into_iter().map(|finding| finding.in_file(path.clone())));
    }

    /// Every checkpoint was written when the log was at least that long.
    fn check_end(&self, findings: &mut Vec<Finding>) {
        let (partition, end) = (&self.unit.partition, self.log_end);
        let (Some(topic), Some(number)) = (&partition.topic, partition.partition) else { return };
        let beside =
            if partition.folder.is_empty() { ".." } else { split_path(&partition.folder).0 };
        let mut check = |kind: FileKind, name: &str, offset: Option<i64>, kafka: &str| {
            let Some(offset) = offset.filter(|&offset| offset > end) else { return };
            let message = format!(
                "It has the {name} of {topic}-{number} at {offset}, and the log ends at {end}: the end of the log is lost, or the two files are of different times."
            );
            let finding = Finding::error(Code::CheckpointMismatch, message, RESTORE).kafka(kafka);
            let finding = finding.in_file(Some(join(beside, kind.name())));
            let finding = finding.offsets(Some(end), Some(offset - 1));
            // A crash, an unclean election or a new topic of the same name leaves the others ahead.
            findings.push(if kind == FileKind::LogStartOffsets {
                finding
            } else {
                finding.downgraded()
            });
        };
        let checkpoints = partition.checkpoints;
        check(
            FileKind::LogStartOffsets,
            "log start offset",
            checkpoints.log_start,
            "The broker deletes all segments of the partition when it starts.",
        );
        if !self.is_end_in_doubt && !self.has_lost_end {
            let lowers = "The broker lowers it to the log end.";
            check(FileKind::RecoveryPoints, "recovery point", checkpoints.recovery_point, lowers);
            check(FileKind::HighWatermarks, "high watermark", checkpoints.high_watermark, lowers);
            let restarts = "The cleaner starts again from the log start.";
            check(FileKind::CleanerOffsets, "cleaner offset", checkpoints.cleaned_to, restarts);
        }
    }
}
