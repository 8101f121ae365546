//! Judges the two fields that no checksum covers, offset and leader epoch, by their neighbours.
//!
//! Both only ever rise along a log. Where two batches disagree, the batches around them tell which
//! one is wrong.

use crate::finding::{Code, Finding};
use crate::record::{BatchStart, Fault, RESTORE, SKIPS_SILENTLY};

/// A gap of exactly one such bit is far more likely damage than compaction.
const SUSPICIOUS_BIT: i64 = 1 << 16;

/// A million records a second take two thousand years to get here.
const ABSURD_OFFSET: i64 = 1 << 56;

/// Whether `offset` is what follows `previous` but for one high bit, or leaps out of all reason.
#[inline]
pub(super) fn is_suspicious_step(previous: i64, offset: i64) -> bool {
    let difference = offset ^ previous.wrapping_add(1);
    difference >= SUSPICIOUS_BIT
        && (difference.count_ones() == 1 || previous < ABSURD_OFFSET && offset >= ABSURD_OFFSET)
}

/// What the trustworthy batches so far have reached.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Order {
    pub last_offset: Option<i64>,
    leader_epoch: Option<i32>,
    /// Whether the last batch was of magic 2 and had an offset that no producer sends.
    is_numbered: bool,
    has_restarted: bool,
}

/// The two batches after the one being judged, as far as they are intact.
#[derive(Clone, Copy)]
pub(super) struct Following {
    pub next: Option<BatchStart>,
    pub later: Option<BatchStart>,
}

impl Order {
    /// The usual case, in which there is nothing to judge. `next` need not be verified.
    #[inline]
    pub fn is_ordinary(&self, peeked: &BatchStart, next: Option<&BatchStart>) -> bool {
        let follows =
            self.last_offset.is_none_or(|last| peeked.offset > last && self.jump(peeked).is_none());
        let epoch_follows =
            peeked.leader_epoch == -1 || peeked.leader_epoch >= self.leader_epoch.unwrap_or(0);
        let is_followed = next.is_none_or(|next| {
            (next.offset > peeked.last_offset || next.may_be_unassigned())
                && (next.leader_epoch >= peeked.leader_epoch || next.leader_epoch < 0)
        });
        follows
            && epoch_follows
            && self.epoch_jump(peeked).is_none()
            && is_followed
            && peeked.offset >= -1
    }

    #[inline]
    pub fn is_gap(&self, peeked: &BatchStart) -> bool {
        self.last_offset.is_some_and(|last| peeked.skips_offsets_after(last))
    }

    #[inline]
    pub fn accept(&mut self, peeked: &BatchStart) {
        self.is_numbered = peeked.magic == 2 && peeked.offset > 0;
        self.last_offset = (peeked.offset >= 0).then_some(peeked.last_offset);
        if peeked.leader_epoch >= 0 {
            self.leader_epoch = Some(peeked.leader_epoch);
        }
    }

    /// Moves past `frame`, and says what is wrong with it, without the byte span.
    #[cold]
    pub fn judge(&mut self, peeked: &BatchStart, following: Following) -> Option<Finding> {
        let stored_offsets =
            |finding: Finding| finding.offsets(peeked.first_offset(), Some(peeked.last_offset));
        if self.is_offset_outlier(peeked, following) {
            return Some(self.describe_outlier(peeked, following.next));
        }
        if let Some(previous) = self.last_offset.filter(|&previous| peeked.offset <= previous) {
            return self.restart(peeked, previous).map(stored_offsets);
        }
        if self.is_epoch_outlier(peeked, following) {
            self.last_offset = Some(peeked.last_offset);
            return Some(stored_offsets(wrong_epoch(peeked.leader_epoch)));
        }
        let finding = self
            .jump(peeked)
            .map(|previous| Fault::Jump { previous }.describe(0, false))
            .or_else(|| self.describe_odd_epoch(peeked));
        self.accept(peeked);
        finding.map(stored_offsets)
    }

    pub fn is_offset_outlier(
        &self,
        peeked: &BatchStart,
        Following { next, later }: Following,
    ) -> bool {
        if peeked.offset < -1 {
            return true;
        }
        let Some(next) = next.filter(|next| !next.may_be_unassigned()) else { return false };
        let offsets = peeked.last_offset.saturating_sub(peeked.offset).saturating_add(1);
        let room =
            self.last_offset.map(|previous| next.offset.saturating_sub(previous).saturating_sub(1));
        let is_too_high = next.offset <= peeked.last_offset;
        match (self.last_offset, room) {
            (Some(previous), Some(room)) if peeked.offset <= previous => room >= offsets,
            (Some(previous), Some(room))
                if !peeked.is_wrapper() && (peeked.offset - 1 == previous || room == offsets) =>
            {
                is_too_high && room == offsets
            }
            _ => {
                let sides_with_next = |later: BatchStart| {
                    later.offset <= peeked.last_offset
                        || next.last_offset.checked_add(1) == Some(later.offset)
                };
                is_too_high
                    && room.is_none_or(|room| room >= offsets)
                    && later.map_or(room.is_some(), sides_with_next)
            }
        }
    }

    fn describe_outlier(&self, peeked: &BatchStart, next: Option<BatchStart>) -> Finding {
        let first = self.last_offset.map(|previous| previous.saturating_add(1));
        let last = next.and_then(|next| next.first_offset()).map(|offset| offset.saturating_sub(1));
        let message = format!(
            "The batch's offset field says {}, which does not fit the batches around it. No checksum covers that field.",
            peeked.offset
        );
        let fix =
            format!("Its records are intact, but are shown with the wrong offsets. {RESTORE}");
        Finding::error(Code::OffsetOutOfOrder, message, fix)
            .offsets(first, last)
            .kafka(SKIPS_SILENTLY)
    }

    fn restart(&mut self, peeked: &BatchStart, previous: i64) -> Option<Finding> {
        let was_numbered = self.is_numbered;
        self.leader_epoch = None;
        self.accept(peeked);
        if was_numbered || !peeked.may_be_unassigned() {
            let message = format!("Offsets go back from {previous} to {}.", peeked.offset);
            let fix = "If files were joined, read them one by one. Otherwise an offset field is damaged, or batches were written twice: compare with another replica.";
            return Some(
                Finding::error(Code::OffsetOutOfOrder, message, fix).kafka(SKIPS_SILENTLY),
            );
        }
        // All zeros is how many producers number their messages.
        if previous == 0 || std::mem::replace(&mut self.has_restarted, true) {
            return None;
        }
        let message = format!(
            "Offsets start again at {} after {previous}. Later restarts are not reported.",
            peeked.offset
        );
        let fix = "This is normal for batches from produce requests, which the broker has yet to number. In a broker's segment it is damage.";
        Some(Finding::warning(Code::OffsetOutOfOrder, message, fix))
    }

    /// The offset before, if the step from it looks like damage. Wrappers are judged once opened.
    #[inline]
    fn jump(&self, peeked: &BatchStart) -> Option<i64> {
        self.last_offset
            .filter(|&previous| !peeked.is_wrapper() && is_suspicious_step(previous, peeked.offset))
    }

    /// The epoch before, if the step from it looks like damage.
    #[inline]
    fn epoch_jump(&self, peeked: &BatchStart) -> Option<i32> {
        self.leader_epoch.filter(|&previous| {
            i64::from(peeked.leader_epoch) - i64::from(previous) >= SUSPICIOUS_BIT
        })
    }

    fn is_epoch_outlier(&self, peeked: &BatchStart, Following { next, later }: Following) -> bool {
        let epoch = peeked.leader_epoch;
        // Where offsets go back, the epochs do too.
        let epoch_of = |other: Option<BatchStart>| {
            other
                .filter(|other| other.offset > peeked.last_offset && other.leader_epoch >= 0)
                .map(|other| other.leader_epoch)
        };
        let (previous, later) = (self.leader_epoch, epoch_of(later));
        let Some(next) = epoch_of(next).filter(|_| epoch >= 0) else { return epoch < -1 };
        match previous {
            Some(previous) if epoch < previous => next >= previous,
            Some(previous) => {
                (previous..epoch).contains(&next) && later.is_none_or(|later| later < epoch)
            }
            None => next < epoch && later.is_some_and(|later| later < epoch),
        }
    }

    fn describe_odd_epoch(&self, peeked: &BatchStart) -> Option<Finding> {
        let has_fallen = |&previous: &i32| (0..previous).contains(&peeked.leader_epoch);
        let previous = self.leader_epoch.filter(has_fallen).or(self.epoch_jump(peeked))?;
        let message = format!("The leader epoch goes from {previous} to {}.", peeked.leader_epoch);
        let fix = "Either an epoch field is damaged, or the partition was moved to a new cluster. Compare with another replica.";
        Some(Finding::warning(Code::EpochOutOfOrder, message, fix).kafka(WRONG_EPOCH))
    }
}

pub(crate) fn wrong_epoch(epoch: i32) -> Finding {
    let message = format!(
        "The batch's leader epoch, {epoch}, does not fit the batches around it. No checksum covers that field."
    );
    let fix = format!("Its records are intact. {RESTORE}");
    Finding::error(Code::EpochOutOfOrder, message, fix).kafka(WRONG_EPOCH)
}

const WRONG_EPOCH: &str = "Kafka raises no error, but replicas and consumers use these epochs to decide where a log was truncated.";
