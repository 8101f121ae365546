//! The evidence that a log has been compacted, so that gaps in its offsets are no loss.

use std::ops::Range;

use super::{Partition, SegmentFiles, headers};
use crate::internal::Topic;
use crate::limits::{MAX_SAMPLED_SEGMENTS, MAX_SAMPLED_SIZE};
use crate::record::BatchHeader;
use crate::scan::{Piece, ReadOptions};

/// An accident or a salvage can leave a gap or two between intact batches. Compaction leaves many.
const TELLING_GAPS: u32 = 3;

/// What the batches themselves show.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CompactionSigns {
    /// A batch lacks some of its records, or has a delete horizon. Only the cleaner writes those.
    has_cleaned_batch: bool,
    gaps: u32,
}

impl CompactionSigns {
    /// `expected` is where the batch would start without compaction, if no damage lies before it.
    pub fn observe(&mut self, header: &BatchHeader, expected: Option<i64>) {
        let span = header.last_offset.abs_diff(header.base_offset);
        self.has_cleaned_batch |=
            u64::from(header.record_count) <= span || header.delete_horizon.is_some();
        let is_gap = expected.is_some_and(|expected| header.base_offset > expected);
        self.gaps = self.gaps.saturating_add(is_gap.into());
    }

    pub fn show_compaction(self) -> bool {
        self.has_cleaned_batch || self.gaps >= TELLING_GAPS
    }

    fn observe_piece(&mut self, piece: &Piece, own: Range<i64>, expected: &mut Option<i64>) {
        for (span, header) in headers(piece).filter(|(_, it)| own.contains(&it.last_offset)) {
            if header.magic == 2 {
                self.observe(&header, *expected);
            } else if let Some((frame, next)) = piece.frame_at(span.start).zip(*expected) {
                self.gaps = self.gaps.saturating_add(frame.skips_offsets_after(next - 1).into());
            }
            *expected = Some(header.last_offset.saturating_add(1));
        }
        *expected = expected.filter(|_| piece.finding.is_none());
    }
}

impl Partition {
    /// Whether the cleaner's checkpoint has passed `offset`.
    pub fn is_cleaned_at(&self, offset: i64) -> bool {
        self.checkpoints.cleaned_to > Some(offset)
    }

    /// The cleaner starts at the log's start, so that is where this looks.
    pub fn shows_compaction(&self) -> bool {
        *self.shows_compaction.get_or_init(|| {
            let mut signs = CompactionSigns::default();
            let is_cleaners = |segment: &SegmentFiles| segment.log.name().ends_with(".swap");
            self.segments.iter().any(is_cleaners)
                || self.segments.iter().take(MAX_SAMPLED_SEGMENTS).enumerate().any(
                    |(number, segment)| {
                        let mut expected = segment.base_offset;
                        let pieces = segment.pieces(ReadOptions::default()).map_while(Result::ok);
                        for piece in pieces.take_while(|piece| piece.position < MAX_SAMPLED_SIZE) {
                            signs.observe_piece(&piece, self.named_offsets(number), &mut expected);
                        }
                        signs.show_compaction()
                    },
                )
        })
    }

    /// Whether the topic is set to be compacted, if that is known.
    pub(super) fn is_set_to_compact(&self) -> Option<bool> {
        let topic = self.topic.as_deref()?;
        match Topic::from_name(topic) {
            Some(own) => Some(own != Topic::ClusterMetadata),
            None => self.neighbours.settings(topic)?.is_compacted,
        }
    }

    pub fn may_be_compacted(&self) -> bool {
        self.checkpoints.cleaned_to.is_some()
            || self.shows_compaction()
            || self.is_set_to_compact() == Some(true)
    }
}
