//! The evidence that a log has been compacted, so that gaps in its offsets are no loss.

use super::{Partition, SegmentFiles, headers};
use crate::broker_files::FileName;
use crate::internal::Topic;
use crate::limits::{MAX_SAMPLED_SEGMENTS, MAX_SAMPLED_SIZE};
use crate::record::BatchHeader;
use crate::scan::ReadOptions;

/// An accident can leave a gap or two between intact batches. Compaction leaves many.
const MIN_COMPACTION_GAPS: u32 = 3;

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
        self.has_cleaned_batch || self.gaps >= MIN_COMPACTION_GAPS
    }
}

impl Partition {
    /// Whether the cleaner's checkpoint has passed `offset`.
    pub fn is_cleaned_at(&self, offset: i64) -> bool {
        self.checkpoints.cleaned_to > Some(offset)
    }

    /// The cleaner starts at the log's start, so that is where this looks.
    fn compaction_signs(&self) -> CompactionSigns {
        *self.compaction_signs.get_or_init(|| {
            let is_cleaners = |segment: &SegmentFiles| {
                FileName::parse(segment.log.name())
                    .is_some_and(|name| name.leftover == Some(".swap"))
            };
            let has_cleaned_batch = self.segments.iter().any(is_cleaners);
            let mut signs = CompactionSigns { has_cleaned_batch, gaps: 0 };
            for number in 0..self.segments.len().min(MAX_SAMPLED_SEGMENTS) {
                if !signs.has_cleaned_batch {
                    self.sample(number, &mut signs);
                }
            }
            signs
        })
    }

    fn sample(&self, number: usize, signs: &mut CompactionSigns) {
        let (own, mut next) = (self.named_offsets(number), self.segments[number].base_offset);
        let pieces = self.segments[number].pieces(ReadOptions::default()).map_while(Result::ok);
        for piece in pieces.take_while(|piece| piece.position < MAX_SAMPLED_SIZE) {
            for (span, header) in headers(&piece).filter(|(_, it)| own.contains(&it.last_offset)) {
                let expected = next.filter(|&it| !self.was_salvaged(it, header.base_offset - 1));
                if header.magic == 2 {
                    signs.observe(&header, expected);
                } else if let Some((peeked, next)) = piece.batch_start_at(span.start).zip(expected)
                {
                    signs.gaps += u32::from(peeked.skips_offsets_after(next - 1));
                }
                next = Some(header.last_offset.saturating_add(1));
            }
            next = next.filter(|_| piece.finding.is_none());
        }
    }

    /// Whether the topic is set to be compacted, if that is known.
    pub(super) fn is_set_to_compact(&self) -> Option<bool> {
        let topic = self.topic.as_deref()?;
        match Topic::from_name(topic) {
            Some(own) => Some(!own.has_typed_values()),
            None => self.neighbours.settings(topic)?.is_compacted,
        }
    }

    /// Whether there is better evidence of compaction than gaps, which accidents leave too.
    pub(super) fn is_known_as_compacted(&self) -> bool {
        self.checkpoints.cleaned_to.is_some()
            || self.compaction_signs().has_cleaned_batch
            || self.is_set_to_compact() == Some(true)
    }

    pub fn may_be_compacted(&self) -> bool {
        self.is_known_as_compacted() || self.compaction_signs().show_compaction()
    }
}
