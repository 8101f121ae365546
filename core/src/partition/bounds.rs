//! Where a partition's log starts and ends.

use std::sync::Arc;

use super::{Partition, Place};
use crate::finding::{Code, Finding, FindingList};
use crate::log::FileKind;
use crate::record::Decoder;
use crate::scan::ReadOptions;
use crate::source::ReadError;

/// `log_start <= high_watermark <= log_end`. The last two are one past a record's offset.
#[derive(Clone, Debug)]
pub(crate) struct Bounds {
    pub log_start: i64,
    /// From its checkpoint, or else the log end.
    pub high_watermark: i64,
    pub has_checkpoint: bool,
    /// After the last intact batch.
    pub log_end: i64,
    /// The leader epoch of that batch, if it is in the last segment and has one.
    pub last_epoch: Option<i32>,
    /// What is wrong with the checkpoints, and with the end of the last segment.
    pub findings: Vec<Finding>,
}

impl Bounds {
    /// For an answer that rests on the high watermark, where that leaves records out.
    pub fn staleness(&self) -> Option<Finding> {
        (self.high_watermark < self.log_end).then(|| {
            let message = format!(
                "The checkpoint has the high watermark at {}, and the log ends at {}. It may be stale, as a broker writes it only every 5 seconds; the records between count as not yet replicated.",
                self.high_watermark, self.log_end
            );
            let fix = "If another in-sync replica has them too, consumers get them once the partition has a leader.";
            Finding::warning(Code::StaleHighWatermark, message, fix)
                .offsets(Some(self.high_watermark), Some(self.log_end - 1))
        })
    }
}

impl Partition {
    /// Reads the last segment from its last index entry on.
    pub fn bounds(self: &Arc<Self>, options: ReadOptions) -> Result<Bounds, ReadError> {
        let mut findings = FindingList::default();
        findings.extend(self.findings.iter().cloned());
        let (mut first, mut last) = (None, None);
        for piece in self.walk(self.before_offset(i64::MAX)..Place::END, options) {
            let (_, piece) = piece?;
            if let Some(batch) = piece.batch_at(0).filter(|_| self.is_lone && first.is_none()) {
                let limit = options.batch_size_limit();
                first = Decoder::default().open(batch, limit).ok().map(|(it, _)| it.base_offset);
            }
            last = piece.frames().last().map(|(_, frame)| frame).or(last);
            findings.extend(piece.finding);
        }
        let base = self.segments.first().and_then(|segment| segment.base_offset);
        let last_base = self.segments.last().and_then(|segment| segment.base_offset);
        let stored_start = base.into_iter().chain(first).min().unwrap_or(0).max(0);
        let stored_end = last.map(|it| it.last_offset.saturating_add(1)).or(last_base).unwrap_or(0);

        // A KRaft node that was sent a snapshot beyond its log starts anew from there.
        let snapshot = self.files(FileKind::MetadataSnapshot).filter_map(|(end, _)| end).max();
        let snapshot = snapshot.filter(|&end| end > stored_end);
        let log_start = self.checkpoints.log_start.max(snapshot).unwrap_or(0).max(stored_start);
        let log_end = stored_end.max(log_start);
        let checkpoint = self.checkpoints.high_watermark;
        Ok(Bounds {
            log_start,
            high_watermark: checkpoint.unwrap_or(log_end).clamp(log_start, log_end),
            has_checkpoint: checkpoint.is_some(),
            log_end,
            last_epoch: last.map(|frame| frame.leader_epoch).filter(|&epoch| epoch >= 0),
            findings: findings.to_vec(),
        })
    }
}
