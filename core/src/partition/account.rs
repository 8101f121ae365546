//! Which offsets a partition should hold, and what it means when some are not there.
//!
//! | Gap | Error | Warning | Nothing |
//! |---|---|---|---|
//! | Between segments | Compaction is ruled out | It is neither ruled out nor recorded | The cleaner's checkpoint has passed it |
//! | Within a segment | In KRaft's log | Otherwise | Compaction is recorded, set, or shown by a batch |
//! | Before the first segment | | The leader epochs or an index start earlier | Tiering is recorded |
//! | After the last | The high watermark is later, and the last segment is empty or closed | A checkpoint, an index or a snapshot is later | |
//!
//! A segment by itself promises no offsets.

use std::ops::Range;

use super::seek::Seeker;
use super::{Partition, SegmentFiles};
use crate::broker_files::{FileKind, LostOffsets};
use crate::finding::{Code, Finding, Severity};
use crate::internal::Topic;
use crate::record::RESTORE;
use crate::source::File;

const COMPARE: &str = "Compare with another replica: recordscope diff LEADER FOLLOWER.";
const SKIPPED: &str = "Consumers skip them without an error.";
const SALVAGED: &str = "They were lost before this log was salvaged.";

/// What to do about KRaft's log, which must not be salvaged.
pub(crate) const REFETCH_METADATA: &str = "With the node down, move the folder out of the log directory, and let the node copy it from the leader. On a controller, do so only while the others have a leader and are caught up.";

/// What became of the offsets before the first segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Earlier {
    Tiered,
    /// The checkpoints look the same for a tiered log, and for one that has lost a segment.
    Unknown,
    Missing,
}

fn missing(severity: Severity, message: String, first: i64, last: Option<i64>) -> Finding {
    let fix = if severity == Severity::Error { RESTORE } else { COMPARE };
    let finding = Finding::warning(Code::MissingOffsets, message, fix).kafka(SKIPPED);
    Finding { severity, ..finding.offsets(Some(first), last) }
}

impl Partition {
    pub fn is_metadata_log(&self) -> bool {
        self.topic.as_deref() == Some(Topic::ClusterMetadata.name())
    }

    /// The part of a gap that has not been deleted anyway.
    fn live_part(&self, first: i64, last: i64) -> Option<i64> {
        let first = first.max(self.checkpoints.log_start.unwrap_or(0));
        (first <= last && !self.is_lone).then_some(first)
    }

    /// Judges a gap between two intact batches of one segment. A compacted log has very many.
    pub(super) fn judge_gap_within(&self, first: i64, last: i64) -> Option<Finding> {
        let first = self.live_part(first, last)?;
        // An extract may be named like a segment, but has no broker's files around it.
        let is_brokers = self.checkpoints.has_cleaner_offsets
            || self.segments.first().is_some_and(|first| first.offset_index.is_some());
        if !self.is_metadata_log() && (!is_brokers || self.is_known_as_compacted()) {
            return None;
        }
        let cause = if self.was_salvaged(first, last) {
            SALVAGED
        } else if self.may_be_compacted() {
            "There are more such gaps, as compaction leaves them, but no file says that the log is compacted. If it is not, bytes were cut out."
        } else {
            "Compaction or a salvage leaves such a gap; otherwise bytes were cut out, or an offset field is damaged."
        };
        let message = format!("Offsets are missing between intact batches. {cause}");
        let gap = || missing(Severity::Warning, message, first, Some(last));
        Some(self.hole_in_metadata(first, last).unwrap_or_else(gap))
    }

    /// Judges the missing offsets from `first` on, between segment `number` and the next.
    pub(super) fn judge_gap_after(&self, number: usize, first: i64) -> Option<Finding> {
        let (files, next) = (&self.segments[number], self.segments.get(number + 1)?);
        let last = next.base_offset?.checked_sub(1)?;
        let first = self.live_part(first, last)?;
        let evidence = || self.evidence(files, first, last);
        let (severity, cause) = if let Some(hole) = self.hole_in_metadata(first, last) {
            return Some(hole.in_file(next.origin.file.clone()));
        } else if self.was_salvaged(first, last) {
            (Severity::Warning, SALVAGED.into())
        } else if self.is_cleaned_at(last) {
            (Severity::Warning, format!("The log is compacted there, but {}.", evidence()?))
        } else if let Some(reason) = self.rules_out_compaction() {
            (Severity::Error, format!("A segment was lost or cut: {reason}."))
        } else if let Some(evidence) = evidence() {
            (Severity::Warning, format!("A segment was probably lost or cut: {evidence}."))
        } else if self.may_be_compacted() {
            let cause = "The log is or looks compacted, but no file says that the cleaner has been there. If it has not, a segment was lost or cut.";
            (Severity::Warning, cause.into())
        } else {
            let cause = "That is normal if the log was compacted there, which cannot be told from these files. Otherwise a segment was lost or cut.";
            (Severity::Warning, cause.into())
        };
        let message = format!("Offsets are missing before this segment. {cause}");
        Some(missing(severity, message, first, Some(last)).in_file(next.origin.file.clone()))
    }

    /// Whether batches may be lost at `offsets`, which end at the first batch of segment `number`,
    /// and markers among them. `salvage` has put back those that it could.
    pub(super) fn lacks_batches_before(&self, number: usize, offsets: &Range<i64>) -> bool {
        let (first, last) = (offsets.start, offsets.end - 1);
        let base = self.segments[number].base_offset.unwrap_or(first);
        let gap = number.checked_sub(1).and_then(|before| self.judge_gap_after(before, first));
        let gap = gap.or_else(|| self.judge_gap_within(base.max(first), last));
        gap.and_then(|gap| gap.last_offset).is_some_and(|last| !self.was_salvaged(first, last))
    }

    /// Why the log cannot have been compacted, as a clause. A new follower copies a compacted log,
    /// and has no cleaner's entry for it yet.
    fn rules_out_compaction(&self) -> Option<&'static str> {
        if self.may_be_compacted() {
            None
        } else if self.is_set_to_compact() == Some(false) {
            Some("the topic's cleanup.policy is delete")
        } else {
            let reason =
                "the cleaner's checkpoint omits the partition, and its segments show no compaction";
            self.checkpoints.has_cleaner_offsets.then_some(reason)
        }
    }

    /// Whether the topic is compacted, if the files tell. A log that the cleaner has not reached
    /// looks like any other, and so does a cut of one.
    pub(crate) fn is_compacted(&self) -> Option<bool> {
        let is_cleaned = || self.checkpoints.cleaned_to.is_some().then_some(true);
        self.is_set_to_compact()
            .or_else(is_cleaned)
            .or_else(|| (!self.is_lone && self.is_known_as_compacted()).then_some(true))
    }

    fn hole_in_metadata(&self, first: i64, last: i64) -> Option<Finding> {
        let message = "KRaft's log lacks these offsets, and it is never compacted.";
        let kafka = "A node that replays the log skips the lost changes. It then disagrees with the others, or stops at a record that needs one of them.";
        let finding = Finding::error(Code::MissingOffsets, message, REFETCH_METADATA).kafka(kafka);
        self.is_metadata_log().then(|| finding.offsets(Some(first), Some(last)))
    }

    /// A clause that names an index which shows batches from `first` to `last`, after those of
    /// `files`.
    fn evidence(&self, files: &SegmentFiles, first: i64, last: i64) -> Option<String> {
        if let Some(base) = self.orphans.range(first..=last).next() {
            return Some(format!(
                "{} is missing, though one of its indexes is there",
                FileKind::Log.name_at(*base)
            ));
        }
        let indexed = Seeker::open(files)?.last_indexed_offset();
        let indexed = indexed.filter(|offset| (first..=last).contains(offset))?;
        Some(format!("an index of {} reaches offset {indexed}", files.log.name()))
    }

    pub(super) fn known_losses(&self) -> &LostOffsets {
        self.known_losses.get_or_init(|| {
            let mut losses = LostOffsets::default();
            self.salvage_notes.iter().flat_map(File::read).for_each(|note| losses.read(&note));
            losses
        })
    }

    /// Whether `salvage` has noted the loss.
    pub fn was_salvaged(&self, first: i64, last: i64) -> bool {
        self.known_losses().gaps.range(..=first).next_back().is_some_and(|(&from, to)| {
            to.map_or(self.live_part(from, last) == Some(first), |to| last <= to)
        })
    }

    /// Where the log starts, if that is before its first segment.
    pub(super) fn earlier_start(&self) -> Option<(i64, Earlier)> {
        let base = self.segments.first()?.base_offset.filter(|&base| base > 0 && !self.is_lone)?;
        let listed = self.checkpoints.log_start;
        if listed >= Some(base) {
            return None;
        }
        // Retention moves the first epoch at once, and the log start's checkpoint a minute later.
        let epoch = self.stored_epochs().and_then(|it| Some(it.entries().first()?.start_offset));
        if let Some(&orphan) = self.orphans.first().filter(|&&orphan| orphan < base) {
            let start = epoch.filter(|&it| it < orphan && !self.may_be_tiered()).unwrap_or(orphan);
            return Some((start.max(listed.unwrap_or(0)), Earlier::Missing));
        }
        let epoch = epoch.filter(|&epoch| epoch < base)?;
        Some(match listed {
            // Any other log is listed only while it starts after its first segment does.
            Some(0) => (0, Earlier::Tiered),
            _ if self.is_set_to_tier() == Some(true) => (listed.unwrap_or(epoch), Earlier::Tiered),
            Some(start) if self.is_set_to_tier().is_none() => (start, Earlier::Unknown),
            _ => (epoch.max(listed.unwrap_or(0)), Earlier::Missing),
        })
    }

    /// The offsets that are lost before the first segment, if the checkpoints rule out tiered
    /// storage.
    pub fn lost_start(&self) -> Option<[i64; 2]> {
        let is_lost =
            |it: &(i64, Earlier)| it.1 == Earlier::Missing && self.checkpoints.has_log_starts;
        Some([self.earlier_start().filter(is_lost)?.0, self.segments.first()?.base_offset? - 1])
    }

    /// Whether earlier segments may be in tiered storage, even if the leader epochs are unreadable.
    pub fn may_be_tiered(&self) -> bool {
        let base = self.segments.first().and_then(|segment| segment.base_offset);
        self.checkpoints.log_start.is_some_and(|start| Some(start) < base)
            || base > Some(0) && self.is_set_to_tier() == Some(true)
    }

    fn is_set_to_tier(&self) -> Option<bool> {
        Some(self.neighbours.settings(self.topic.as_deref()?)?.is_tiered)
    }

    /// The finding for a log that starts before its first segment, unless tiering explains it.
    pub fn missing_start(&self) -> Option<Finding> {
        let (start, earlier) = self.earlier_start().filter(|it| it.1 != Earlier::Tiered)?;
        let files = self.segments.first()?;
        let base = files.base_offset?;
        let cause = match earlier {
            Earlier::Missing if self.checkpoints.has_log_starts => {
                "Its first segments were removed or not copied, and not by retention."
            }
            _ => {
                "If the topic is tiered, the offsets between are in remote storage. Otherwise its first segments were removed or not copied."
            }
        };
        let message = format!(
            "The partition's other files have the log start at {start}, and its first segment starts at {base}. {cause}"
        );
        let finding = missing(Severity::Warning, message, start, Some(base - 1));
        let kafka = "Unless the topic is tiered, the log starts at this segment.";
        Some(finding.in_file(files.origin.file.clone()).kafka(kafka))
    }

    /// Judges a log whose batches end before `end`. Damage at its end has a finding of its own.
    pub(super) fn judge_end(&self, end: i64, is_damaged: bool) -> Option<Finding> {
        let last = self.segments.last();
        let end = self.live_part(end, i64::MAX)?;
        let is_empty = last.is_none_or(|last| last.log.size() == 0);
        let has_later = self.orphans.range(end..).next().is_some();
        let is_closed =
            || has_later || last.and_then(Seeker::open).is_some_and(|it| it.is_trimmed());
        let (severity, cause, until) = match self.checkpoints.high_watermark.filter(|&it| it > end)
        {
            Some(mark) if self.was_salvaged(end, mark - 1) => {
                (Severity::Warning, SALVAGED.into(), Some(mark))
            }
            Some(mark) if is_empty || is_closed() => {
                let state = if is_empty { "is empty or gone" } else { "is closed" };
                let cause = format!(
                    "The high watermark's checkpoint is at {mark}, and the last segment {state}, so the end of the log is lost."
                );
                (Severity::Error, cause, Some(mark))
            }
            _ if is_damaged => return None,
            Some(mark) => {
                let cause = format!(
                    "The high watermark's checkpoint is at {mark}. That is normal in a copy of a running broker, if it was copied later; otherwise the end of the log is lost."
                );
                (Severity::Warning, cause, Some(mark))
            }
            None => (Severity::Warning, self.later_file(end, is_empty || is_closed())?, None),
        };
        let message = format!("The log ends before offset {end}. {cause}");
        let finding = missing(severity, message, end, until.map(|until| until - 1));
        let file = last.map_or_else(|| Some(self.path().into()), |last| last.origin.file.clone());
        let kafka = "The broker lowers the high watermark. As the leader, it gives these offsets to new records.";
        Some(finding.in_file(file).kafka(kafka))
    }

    /// A sentence that names a file that shows offsets from `end` on. Truncation leaves old entries
    /// in the index of an active segment, so that counts only if it `is_settled`.
    fn later_file(&self, end: i64, is_settled: bool) -> Option<String> {
        let indexed = self.segments.last().filter(|_| is_settled);
        let evidence =
            indexed.and_then(|files| self.evidence(files, end, i64::MAX)).or_else(|| {
                let (_, snapshot) =
                    self.files(FileKind::ProducerSnapshot).rfind(|it| it.0 > Some(end))?;
                Some(format!("{} is from a later offset", snapshot.name()))
            });
        let flushed = self.checkpoints.recovery_point.filter(|&point| point > end);
        let evidence = evidence.or(flushed.map(|point| format!("the recovery point is {point}")))?;
        Some(format!("Its end is probably lost or was not copied: {evidence}."))
    }
}
