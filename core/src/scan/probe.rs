//! Asks whether an intact batch starts at a position, at a bounded cost.

use std::io;

use crate::limits::WASTED_CHECKSUM_RATIO;
use crate::record::BatchStart;
use crate::source::Window;

/// A batch up to this size is simply read. A larger one is first checksummed in pieces, so that a
/// damaged length claims no memory.
const SMALL_BATCH: usize = 2 << 20;
/// What one look at a header costs, in bytes checksummed.
const PEEK_COST: u64 = 256;

/// The first bytes of what may be a batch.
#[derive(Clone, Copy)]
pub(super) struct Head {
    bytes: [u8; BatchStart::PEEK],
    length: usize,
}

impl Head {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

/// How much reason there is to expect a checksum to be right. Each kind has its own budget, so that
/// a flood of near misses cannot starve a real batch.
#[derive(Clone, Copy)]
pub(super) enum Prospect {
    Likely,
    Doubtful,
}

/// A window, and an account of the work spent on things that were not batches.
pub(super) struct Probe {
    pub window: Window,
    pub max_batch_size: usize,
    wasted: [u64; 2],
    /// Whether a candidate went unchecked for lack of budget.
    pub has_skipped: bool,
}

impl Probe {
    pub fn new(window: Window, max_batch_size: usize) -> Self {
        Self { window, max_batch_size, wasted: [0; 2], has_skipped: false }
    }

    pub fn head(&mut self, position: u64) -> io::Result<Head> {
        let mut head = Head { bytes: [0; BatchStart::PEEK], length: 0 };
        self.window.visit(position..position + BatchStart::PEEK as u64, |piece| {
            head.bytes[head.length..][..piece.len()].copy_from_slice(piece);
            head.length += piece.len();
        })?;
        Ok(head)
    }

    pub fn plausible_frame(&mut self, position: u64) -> io::Result<Option<BatchStart>> {
        Ok(BatchStart::peek_plausible(self.head(position)?.bytes()))
    }

    /// Whether the input ends at `position`, or the batch that follows `before` starts there.
    pub fn is_boundary(&mut self, position: u64, before: &BatchStart) -> io::Result<bool> {
        let Some(peeked) = self.plausible_frame(position)? else {
            return Ok(self.window.ends_at(position));
        };
        // The middle of a batch can pass for a header, so it must also be intact or come next.
        let gap = peeked.offset.saturating_sub(before.last_offset);
        let is_next = gap == 1
            || peeked.is_wrapper()
                && (1..=peeked.size() as i64).contains(&gap)
                && peeked.magic == before.magic;
        Ok(is_next || self.is_intact(position, &peeked, Prospect::Doubtful)?)
    }

    /// The frame at `position`, if its batch is whole and its checksum right.
    pub fn intact_frame(&mut self, position: u64) -> io::Result<Option<BatchStart>> {
        let Some(peeked) = BatchStart::peek(self.head(position)?.bytes()) else { return Ok(None) };
        Ok(self.is_intact(position, &peeked, Prospect::Likely)?.then_some(peeked))
    }

    #[inline]
    pub fn is_intact(
        &mut self,
        position: u64,
        peeked: &BatchStart,
        prospect: Prospect,
    ) -> io::Result<bool> {
        Ok(self.checksum(position, peeked, prospect)? == Some(peeked.crc))
    }

    /// The checksum that the batch's bytes give. `None` if the batch is impossible, too large or
    /// not all there, or the budget does not allow it.
    #[inline]
    pub fn checksum(
        &mut self,
        position: u64,
        peeked: &BatchStart,
        prospect: Prospect,
    ) -> io::Result<Option<u32>> {
        let size = peeked.size();
        if !peeked.is_well_formed()
            || size > self.max_batch_size
            || self.window.ends_before(position + size as u64)
        {
            return Ok(None);
        }
        if !self.can_afford(position, size as u64, prospect) {
            self.has_skipped = true;
            return Ok(None);
        }
        let computed = if size <= SMALL_BATCH || self.window.has_reached(position + size as u64) {
            self.window.view(position, size)?.get(..size).map(|batch| peeked.compute_crc(batch))
        } else {
            self.checksum_in_pieces(position, peeked)?
        };
        if computed != Some(peeked.crc) {
            self.wasted[prospect as usize] += size as u64;
        }
        Ok(computed)
    }

    #[cold]
    fn checksum_in_pieces(
        &mut self,
        position: u64,
        peeked: &BatchStart,
    ) -> io::Result<Option<u32>> {
        let (crc, from) = peeked.checksum();
        let mut sum = 0;
        let covered = position + from as u64..position + peeked.size() as u64;
        let is_whole = self.window.visit(covered, |piece| sum = crc.append(sum, piece))?;
        Ok(is_whole.then_some(sum))
    }

    /// Pays for following a chain of headers one step further, if the budget allows.
    pub fn pay_for_peek(&mut self, position: u64) -> bool {
        let can_afford = self.can_afford(position, PEEK_COST, Prospect::Doubtful);
        self.wasted[Prospect::Doubtful as usize] += PEEK_COST * u64::from(can_afford);
        can_afford
    }

    /// No check takes more than half of what is left, so large misses leave room for small batches.
    #[inline]
    fn can_afford(&self, position: u64, cost: u64, prospect: Prospect) -> bool {
        let budget = 4 * self.max_batch_size as u64 + WASTED_CHECKSUM_RATIO * position;
        self.wasted[prospect as usize] + 2 * cost <= budget
    }
}
