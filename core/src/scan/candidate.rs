//! Decides whether an intact batch that was found after damage is part of the damaged one.
//!
//! A record's value can hold whole batches, and a codec stores what it cannot compress as it is,
//! so a wrapper's inner messages can lie in plain sight. Whether the offsets of any other batch
//! fit the log is for `chain` to say.

use std::io;

use super::chain::CONVINCING_SIZE;
use super::probe::Probe;
use super::search::{Claim, Damage};
use crate::record::BatchStart;
use crate::wire::varint;

/// The longest length prefix that a value can have.
pub(super) const LOOK_BEHIND: u64 = 5;
/// What follows the last inner message of a wrapper: lz4's end mark, or gzip's trailer.
const CODEC_TRAILERS: [u64; 2] = [4, 8];

/// An intact batch at the end of `damage` so far.
pub(super) struct Candidate<'a> {
    pub damage: &'a Damage,
    pub peeked: BatchStart,
}

/// Whole batches in a row.
struct Chain {
    /// Where the last one starts.
    last_start: u64,
    end: u64,
    last_offset: i64,
    /// Whether the input ends inside the batch that would come next.
    is_cut: bool,
}

impl Candidate<'_> {
    /// `None` if the batch is the log's own. Otherwise, where it and those like it end.
    pub fn rejected_until(&self, probe: &mut Probe) -> io::Result<Option<u64>> {
        let (position, peeked) = (self.damage.end, &self.peeked);
        let is_alike = |next: &BatchStart| {
            (next.magic, next.is_wrapper()) == (peeked.magic, peeked.is_wrapper())
        };
        let run = self.follow(probe, |last, next| is_alike(next) && continues(last, next))?;
        let enclosing = self.damage.claim.filter(|claim| position < claim.end);
        let reaches_the_end = probe.window.ends_at(run.end);
        let is_value = (enclosing.is_some() || !reaches_the_end)
            && self.is_length_prefixed(probe, run.end - position);
        let is_own = if is_value || self.is_inner_message(probe, &run)? {
            false
        } else if let Some(claim) = enclosing {
            self.disproves(probe, &claim)?
        } else {
            // The inner messages of magic 1 count from 0, and take more than their offsets to tell.
            let may_be_inner = peeked.magic == 1 && !peeked.is_wrapper();
            let is_stray = self
                .damage
                .previous_offset
                .is_some_and(|previous| !is_within_a_segment(previous, peeked.offset))
                && !reaches_the_end
                && probe.plausible_frame(run.end)?.is_none();
            let is_relative = may_be_inner && peeked.offset == 0 && !self.is_ahead();
            !is_stray && !is_relative || run.end - position >= CONVINCING_SIZE
        };
        if is_own {
            return Ok(None);
        }
        // If the last one was cut short, its length reaches into a batch that may be the log's own.
        let is_whole = run.last_start == position || probe.intact_frame(run.last_start)?.is_some();
        Ok(Some(if is_whole { run.end } else { run.last_start }))
    }

    /// Whether the batch's offsets come after those before the damage.
    fn is_ahead(&self) -> bool {
        self.damage
            .previous_offset
            .is_none_or(|previous| self.peeked.offset > previous || previous == 0)
    }

    /// Whether the bytes before the batch spell `length`, as they do before a record's value.
    fn is_length_prefixed(&self, probe: &Probe, length: u64) -> bool {
        let Damage { start, end: position, .. } = *self.damage;
        let from = position.saturating_sub(LOOK_BEHIND).max(start);
        let before = &probe.window.buffered(from)[..(position - from) as usize];
        let mut as_varint = Vec::new();
        varint::write(&mut as_varint, length as i64);
        // A protocol frame has a 32-bit length before its batches too, but no batch before that.
        let is_inside_log = self.damage.previous_offset.is_some() || self.damage.claim.is_some();
        before.ends_with(&as_varint)
            || is_inside_log && before.ends_with(&(length as u32).to_be_bytes())
    }

    fn is_inner_message(&self, probe: &mut Probe, run: &Chain) -> io::Result<bool> {
        let peeked = &self.peeked;
        if peeked.magic == 2 || peeked.is_wrapper() {
            return Ok(false);
        }
        let is_wrapper = |other: &BatchStart| other.is_wrapper() && other.magic == peeked.magic;
        if let Some(wrapper) = BatchStart::peek(&self.damage.evidence).filter(|wrapper| {
            is_wrapper(wrapper) && wrapper.has_wrappers_key(&self.damage.evidence)
        }) {
            // A message that follows a wrapper has a higher offset than it. An inner one has a lower one,
            // or nonsense where just its offset field was compressed.
            return Ok(peeked.offset <= wrapper.offset
                || !is_within_a_segment(wrapper.offset, peeked.offset)
                || wrapper.may_be_unassigned()
                    && self.damage.claim.is_some_and(|claim| self.damage.end < claim.end));
        }
        // The wrapper's header is gone, so only what comes after the run can tell.
        if let Some(next) = probe.plausible_frame(run.end)? {
            let is_far_ahead = next.offset.saturating_sub(run.last_offset) > next.size() as i64;
            return Ok(peeked.magic == 1
                && is_wrapper(&next)
                && is_far_ahead
                && self.damage.previous_offset.is_none());
        }
        for trailer in CODEC_TRAILERS {
            if probe.plausible_frame(run.end + trailer)?.is_some_and(|next| is_wrapper(&next)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether this batch, which lies within the bytes that the damaged one claims, shows that
    /// claim to be wrong.
    fn disproves(&self, probe: &mut Probe, claim: &Claim) -> io::Result<bool> {
        let (position, peeked) = (self.damage.end, &self.peeked);
        let follows = |last: Option<i64>| {
            !peeked.is_wrapper() && last.is_some_and(|last| continues(last, peeked))
        };
        if !claim.ends_on_boundary
            && (follows(self.damage.previous_offset) || follows(Some(claim.peeked.last_offset)))
        {
            return Ok(true);
        }
        let chain = self.follow(probe, |last, next| next.offset > last)?;
        let goes_far = chain.end >= claim.end
            || !claim.ends_on_boundary && chain.end - position >= CONVINCING_SIZE;
        let is_followed_by_nothing = probe.head(chain.end)?.bytes().iter().all(|&byte| byte == 0);
        let is_in_a_record =
            claim.peeked.has_record_at(&self.damage.evidence, position - self.damage.start);
        let is_last =
            !claim.ends_on_boundary && (is_followed_by_nothing || chain.is_cut) && !is_in_a_record;
        // No value reaches past its batch, whatever the offsets in it, and none ends a whole one.
        let is_outside =
            chain.end > claim.end || !claim.ends_on_boundary && probe.window.ends_at(chain.end);
        let gets_ahead = self.is_ahead() || Some(chain.last_offset) > self.damage.previous_offset;
        Ok(is_outside || gets_ahead && (goes_far || is_last))
    }

    /// Hops from header to header while each `fits` the last offset before it.
    fn follow(
        &self,
        probe: &mut Probe,
        fits: impl Fn(i64, &BatchStart) -> bool,
    ) -> io::Result<Chain> {
        let start = self.damage.end;
        let mut chain = Chain {
            last_start: start,
            end: start + self.peeked.size() as u64,
            last_offset: self.peeked.last_offset,
            is_cut: false,
        };
        let mut head = probe.head(chain.end)?;
        while chain.end - start < CONVINCING_SIZE && probe.pay_for_peek(start) {
            let next = BatchStart::peek_plausible(head.bytes());
            let Some(next) = next.filter(|next| {
                fits(chain.last_offset, next) && next.size() <= probe.max_batch_size
            }) else {
                chain.is_cut = (1..=BatchStart::MAGIC_AT).contains(&head.bytes().len());
                break;
            };
            let end = chain.end + next.size() as u64;
            // A stream knows where it ends only after a read past that point.
            head = probe.head(end)?;
            if probe.window.ends_before(end) {
                chain.is_cut = true;
                break;
            }
            (chain.last_start, chain.end, chain.last_offset) = (chain.end, end, next.last_offset);
        }
        Ok(chain)
    }
}

/// Whether `next` takes up where `last_offset` left off, as far as its header tells.
pub(super) fn continues(last_offset: i64, next: &BatchStart) -> bool {
    match next.first_offset() {
        Some(first) => {
            last_offset.checked_add(1) == Some(first) || first <= 0 && first == last_offset
        }
        None => next.offset > last_offset,
    }
}

/// A broker starts a new segment before its offsets span more than 32 bits.
fn is_within_a_segment(earlier: i64, later: i64) -> bool {
    later.saturating_sub(earlier) <= i32::MAX.into()
}
