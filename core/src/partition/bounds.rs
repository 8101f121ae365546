//! Where a partition's log starts and ends.

use std::sync::Arc;

use super::account::Earlier;
use super::seek::Seeker;
use super::{Partition, Place};
use crate::broker_files::FileKind;
use crate::finding::{Code, Finding, FindingList};
use crate::record::{BatchStart, Decoder};
use crate::scan::ReadOptions;
use crate::source::ReadError;
use crate::text::spelt;

/// `log_start <= high_watermark <= log_end`. The last two are one past a record's offset.
#[derive(Clone, Debug)]
pub(crate) struct Bounds {
    pub log_start: i64,
    /// Where it starts for a consumer: before `log_start`, if tiered storage has older segments.
    pub earliest: i64,
    /// False if there is no checkpoint, so that the first segment's start is used.
    pub knows_log_start: bool,
    /// From its checkpoint, or else the log end.
    pub high_watermark: i64,
    pub has_checkpoint: bool,
    /// After the last intact batch.
    pub log_end: i64,
    /// The leader epoch of the last intact batch, if it is in the last segment and has one.
    pub last_epoch: Option<i32>,
    /// What is wrong with the checkpoints, and with either end of the log.
    pub findings: Vec<Finding>,
}

impl Bounds {
    /// As far as a live leader tells them.
    #[cfg(feature = "cluster")]
    pub fn of_leader(log_start: i64, high_watermark: i64) -> Self {
        Self {
            log_start,
            earliest: log_start,
            knows_log_start: true,
            high_watermark,
            has_checkpoint: true,
            log_end: high_watermark,
            last_epoch: None,
            findings: Vec::new(),
        }
    }

    /// The warning for an answer that depends on the high watermark, if that leaves records out.
    pub fn staleness(&self) -> Option<Finding> {
        (self.high_watermark < self.log_end)
            .then(|| stale_high_watermark(self.high_watermark, Some(self.log_end - 1)))
    }

    /// The warning for an answer that would need the segments in tiered storage.
    pub fn remoteness(&self) -> Option<Finding> {
        let Self { earliest, log_start, .. } = *self;
        (earliest < log_start).then(|| {
            let message = format!(
                "The checkpoints have the log start at {earliest}, and the first segment here starts at {log_start}. The records between are taken to be in tiered storage, and are not read."
            );
            let fix = "A broker's answer may be among them.";
            Finding::warning(Code::Assumption, message, fix).offsets(Some(earliest), Some(log_start - 1))
        })
    }

    /// Where the high watermark comes from, as a phrase.
    pub fn describe_high_watermark(&self) -> &'static str {
        if self.has_checkpoint {
            "the high watermark, from a checkpoint that may be stale"
        } else {
            "the log end, as no checkpoint gives the high watermark"
        }
    }
}

pub(super) fn stale_high_watermark(first: i64, last: Option<i64>) -> Finding {
    let message = format!(
        "Records from offset {first} on count as not yet replicated, by the checkpoint of the high watermark. That may be stale, as a broker writes it only every 5 seconds."
    );
    let fix = "If the other in-sync replicas have them too, consumers get them once the partition has a leader.";
    Finding::warning(Code::StaleHighWatermark, message, fix).offsets(Some(first), last)
}

/// What the end of the last segment holds.
#[derive(Default)]
struct End {
    /// The first offset, of a file that is taken by itself.
    first: Option<i64>,
    last: Option<BatchStart>,
    findings: FindingList,
}

impl Partition {
    /// Reads the last segment from its last index entry on.
    pub fn bounds(self: &Arc<Self>, options: ReadOptions) -> Result<Bounds, ReadError> {
        let start = self.before_offset(i64::MAX);
        let mut end = self.read_end(start, options)?;
        if end.last.is_none() && start.position > 0 {
            end = self.read_end(Place { position: 0, ..start }, options)?;
        }
        let End { first, last, mut findings } = end;
        let base = self.segments.first().and_then(|segment| segment.base_offset);
        let last_base = self.segments.last().and_then(|segment| segment.base_offset);
        let stored_start = base.into_iter().chain(first).min().unwrap_or(0).max(0);
        let stored_end = last.map(|it| it.last_offset.saturating_add(1)).or(last_base).unwrap_or(0);

        // A KRaft node that was sent a snapshot beyond its log starts anew from there.
        let snapshot = self.files(FileKind::MetadataSnapshot).filter_map(|(end, _)| end).max();
        let snapshot = snapshot.filter(|&end| end > stored_end);
        let log_start = self.checkpoints.log_start.max(snapshot).unwrap_or(0).max(stored_start);
        let log_end = stored_end.max(log_start);
        if let Some(start) = self.checkpoints.log_start.filter(|&start| start > stored_end) {
            let message = format!(
                "log-start-offset-checkpoint has the log start at {start}, and the segments end at {stored_end}, so every record counts as deleted."
            );
            let fix = spelt(
                "Segments are missing, or the checkpoint is from a later time. {--include-deleted} reads the records.",
            );
            let finding = Finding::warning(Code::MissingOffsets, message, fix);
            let file = self.segments.last().and_then(|segment| segment.origin.file.clone());
            findings.push(
                finding.in_file(file).kafka("The broker deletes all the segments when it starts."),
            );
        }
        self.missing_start().into_iter().for_each(|finding| findings.push_new(finding));
        let remote_start = self.earlier_start().filter(|it| it.1 != Earlier::Missing);
        let checkpoint = self.checkpoints.high_watermark;
        Ok(Bounds {
            log_start,
            earliest: remote_start.map_or(log_start, |(start, _)| start),
            knows_log_start: self.checkpoints.has_log_starts,
            high_watermark: checkpoint.unwrap_or(log_end).clamp(log_start, log_end),
            has_checkpoint: checkpoint.is_some(),
            log_end,
            last_epoch: last.map(|peeked| peeked.leader_epoch).filter(|&epoch| epoch >= 0),
            findings: findings.to_vec(),
        })
    }

    fn read_end(self: &Arc<Self>, start: Place, options: ReadOptions) -> Result<End, ReadError> {
        let mut end = End::default();
        end.findings.extend(self.findings.iter().cloned());
        for piece in self.walk(start..Place::END, options) {
            let (_, piece) = piece?;
            if let Some(batch) = piece.batch_at(0).filter(|_| self.is_lone && end.first.is_none()) {
                let limit = options.batch_size_limit();
                end.first =
                    Decoder::default().open(batch, limit).ok().map(|(it, _)| it.base_offset);
            }
            end.last = piece.batch_starts().last().map(|(_, peeked)| peeked).or(end.last);
            end.findings.extend(piece.finding);
        }
        Ok(end)
    }

    /// A broker cuts `leader-epoch-checkpoint` to the log start, which shows where a folder was
    /// copied without the checkpoint beside it.
    pub fn doubt_log_start(&self, bounds: &Bounds) -> Option<Finding> {
        let epochs = self.stored_epochs().filter(|_| !bounds.knows_log_start)?;
        let start = epochs.entries().first()?.start_offset;
        // Batches from before an upgrade to magic 2 lie below the first epoch too.
        let first = Seeker::open(self.segments.first()?)?.batch_start_at(0)?;
        (first.leader_epoch >= 0 && start > first.offset).then(|| {
            let message = format!(
                "There is no log-start-offset-checkpoint beside the folder, and its leader epochs start at offset {start}. The records before that were probably deleted."
            );
            let fix = "Keep the folder in its log directory, or copy that file beside it.";
            Finding::warning(Code::Assumption, message, fix).offsets(Some(first.offset), Some(start - 1))
        })
    }
}
