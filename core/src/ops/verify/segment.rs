//! One segment: its batches against its name and its indexes.

use super::changed;
use super::indexes::{Aborts, Offsets, Producers, Site, Times};
use super::seen::SeenBatch;
use crate::broker_files::{FileKind, FileName};
use crate::finding::{Code, Finding};
use crate::partition::{Partition, SegmentFiles};
use crate::record::RESTORE;
use crate::record::control::ControlType;
use crate::source::Source;

pub(super) struct SegmentCheck {
    files: Option<SegmentFiles>,
    /// The name of the segment after it, which makes this one closed.
    next_base: Option<i64>,
    indexes: Option<(Offsets, Times, Aborts)>,
    /// The position of a batch whose offset or epoch is known to be wrong.
    outlier: Option<u64>,
    last_offset: Option<i64>,
    last_control: Option<ControlType>,
    has_snapshot_header: bool,
    outcome: Outcome,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    /// Whether some of its batches cannot be read.
    pub is_damaged: bool,
    pub has_changed: bool,
    /// Whether reading failed, so that no later segment is read.
    pub ends_partition: bool,
}

impl SegmentCheck {
    pub fn new(partition: &Partition, number: usize) -> Self {
        let files = partition.segments.get(number);
        let is_brokers = !partition.is_lone && !partition.has_overlaps;
        let next = partition.segments.get(number + 1).filter(|_| is_brokers);
        let next_base = next.and_then(|next| next.base_offset);
        let is_indexed = |files: &&SegmentFiles| is_brokers && files.log.name().ends_with(".log");
        let indexes = files.filter(is_indexed).and_then(|files| {
            let base = files.base_offset?;
            let name = FileKind::TransactionIndex.name_at(base);
            let found = partition.others.binary_search_by(|file| file.name().cmp(&name));
            let aborts = found.ok().map(|index| &partition.others[index]);
            let site = Site {
                folder: partition.folder.clone(),
                base,
                is_closed: next_base.is_some(),
                is_brokers: partition.topic.is_some(),
            };
            Some((
                Offsets::open(files.offset_index.as_ref(), &site),
                Times::open(files.time_index.as_ref(), &site),
                Aborts::open(aborts, &site),
            ))
        });
        Self {
            files: files.cloned(),
            next_base,
            indexes,
            outlier: None,
            last_offset: None,
            last_control: None,
            has_snapshot_header: false,
            outcome: Outcome::default(),
        }
    }

    /// Returns whether the batch's header can be trusted.
    #[inline]
    pub fn take(
        &mut self,
        batch: &SeenBatch,
        producers: &mut Producers,
        findings: &mut Vec<Finding>,
    ) -> bool {
        if self.outlier == Some(batch.position) {
            return false;
        }
        if self.last_offset.is_none() {
            findings.extend(self.check_name(batch.header.base_offset));
        }
        if let Some((offsets, times, aborts)) = &mut self.indexes {
            offsets.take(batch, self.last_offset);
            times.take(batch);
            aborts.take(batch, producers);
        }
        (self.last_offset, self.last_control) = (Some(batch.header.last_offset), batch.control);
        self.has_snapshot_header |= batch.control == Some(ControlType::SNAPSHOT_HEADER);
        true
    }

    fn check_name(&self, first: i64) -> Option<Finding> {
        let files = self.files.as_ref()?;
        let base = files.base_offset.filter(|&base| base > first)?;
        let message = format!("The segment is named for offset {base}, and starts at {first}.");
        let fix = format!(
            "If it was renamed, call it {} again. Otherwise it is another segment's data. {RESTORE}",
            FileKind::Log.name_at(first.max(0))
        );
        let finding =
            Finding::error(Code::BadFileName, message, fix).in_file(files.origin.file.clone());
        let kafka = "The broker finds segments by name, so it does not find the lower offsets; recovery fails on them.";
        Some(finding.offsets(Some(first), Some(base - 1)).kafka(kafka))
    }

    /// Takes note of a finding of the scan, and gives it the severity that its place calls for.
    pub fn weigh(&mut self, finding: Finding) -> Finding {
        match finding.code {
            Code::FileChanged => {
                self.outcome.has_changed = true;
                return finding.downgraded();
            }
            // These name no bytes, and leave the indexes to be checked.
            Code::MissingOffsets => return finding,
            Code::BadFile => self.outcome.ends_partition = true,
            Code::OffsetOutOfOrder | Code::EpochOutOfOrder if finding.is_error() => {
                self.outlier = finding.start;
            }
            _ => {}
        }
        self.outcome.is_damaged |= finding.is_error() || finding.code == Code::TruncatedBatch;
        finding
    }

    pub fn close(mut self, findings: &mut Vec<Finding>) -> Outcome {
        let Some(files) = &self.files else { return self.outcome };
        let mut own = Vec::new();
        if let Some((offsets, times, aborts)) = self.indexes.take() {
            let is_damaged = self.outcome.is_damaged;
            own.extend(offsets.close(is_damaged));
            own.extend(times.close(is_damaged));
            own.extend(aborts.close(is_damaged));
        }
        own.extend(self.check_end(files).map(|finding| finding.in_file(files.origin.file.clone())));
        let has_changed = || match files.log.open() {
            Ok(Source::Seekable(now)) => now.size() != files.log.size(),
            other => other.is_err(),
        };
        if !self.outcome.has_changed && !own.is_empty() && has_changed() {
            self.outcome.has_changed = true;
            findings.push(changed().in_file(files.origin.file.clone()));
        }
        findings.extend(own.into_iter().filter(|_| !self.outcome.has_changed));
        self.outcome
    }

    fn check_end(&self, files: &SegmentFiles) -> Option<Finding> {
        let name =
            FileName::parse(files.log.name()).filter(|it| it.kind == FileKind::MetadataSnapshot);
        // A segment may have been saved as `backup.checkpoint`.
        if name.is_some_and(|name| {
            name.offset.is_some() || self.has_snapshot_header || self.last_offset.is_none()
        }) {
            let is_whole = self.last_control == Some(ControlType::SNAPSHOT_FOOTER);
            let message = "The KRaft snapshot does not end with its footer, so it is incomplete.";
            let fix = "With the node down, move this file out of the folder. If no other snapshot reaches the log's start, copy the latest .checkpoint file from another node, under the same name.";
            return (!is_whole).then(|| Finding::error(Code::BadFile, message, fix));
        }
        let (last, next) = (self.last_offset?, self.next_base?);
        (last >= next).then(|| {
            let message =
                format!("The segment reaches offset {last}, and the next one is named for {next}.");
            let fix = format!("One of the two was renamed, or does not belong here. {RESTORE}");
            let finding =
                Finding::error(Code::BadFileName, message, fix).offsets(Some(next), Some(last));
            finding.kafka("The broker looks for these offsets in the next segment.")
        })
    }
}
