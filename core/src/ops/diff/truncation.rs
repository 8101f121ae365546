//! Where a follower cuts its log when it starts to fetch from a leader.
//!
//! It names the epoch of its last batch. The leader answers with its own largest epoch up to that,
//! and where that ends. A follower that never had the answered epoch can only drop its later ones,
//! and must ask again.

use super::Round;
use crate::broker_files::EpochEntry;
use crate::partition::{Bounds, Epochs};

/// The rounds, and where the follower's log ends after them if that is earlier than now.
pub(super) fn truncate(
    (leader_epochs, leader): (&Epochs, &Bounds),
    (follower_epochs, follower): (&Epochs, &Bounds),
) -> (Vec<Round>, Option<i64>) {
    let (mut theirs, mut ours) = (leader_epochs.clone(), follower_epochs.clone());
    let mut end = follower.log_end;
    ours.truncate_to(end);
    // A replica that is yet to be elected will start a later epoch than any at its log end.
    if let Some(latest) = ours.latest().filter(|&latest| Some(latest) > theirs.latest()) {
        theirs.assign(EpochEntry { epoch: latest.saturating_add(1), start_offset: leader.log_end });
    }
    // Without epochs it goes back to its high watermark, and from beyond the leader's end to that.
    if ours.latest().is_none() {
        end = follower.high_watermark.min(leader.log_end);
    }
    let mut rounds = Vec::new();
    while let Some(follower_epoch) = ours.latest()
        && let Some((leader_epoch, end_offset)) = theirs.end_of(follower_epoch, leader.log_end)
    {
        let target = match ours.end_of(leader_epoch, end) {
            Some((epoch, own_end)) if epoch != leader_epoch => own_end,
            Some((_, own_end)) => own_end.min(end_offset),
            None => end_offset,
        };
        if target >= end {
            break;
        }
        rounds.push(Round { follower_epoch, leader_epoch, end_offset, truncate_to: target });
        end = target;
        ours.truncate_to(end);
    }
    (rounds, (end < follower.log_end).then_some(end))
}
