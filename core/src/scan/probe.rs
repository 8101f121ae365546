//! Asks whether an intact batch starts at a position, at a bounded cost.

use std::io;

use crate::limits::WASTED_CHECKSUM_RATIO;
use crate::record::Frame;
use crate::source::Window;

/// A batch up to this size is simply read. A larger one is first checksummed in pieces, so that a
/// damaged length claims no memory.
const SMALL_BATCH: usize = 2 << 20;
/// What one look at a header costs, in bytes checksummed.
const PEEK_COST: u64 = 256;

/// The first bytes of what may be a batch.
#[derive(Clone, Copy)]
pub(super) struct Head {
    bytes: [u8; Frame::PEEK],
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
        let mut head = Head { bytes: [0; Frame::PEEK], length: 0 };
        self.window.visit(position..position + Frame::PEEK as u64, |piece| {
            head.bytes[head.length..][..piece.len()].copy_from_slice(piece);
            head.length += piece.len();
        })?;
        Ok(head)
    }

    pub fn plausible_frame(&mut self, position: u64) -> io::Result<Option<Frame>> {
        Ok(Frame::peek_plausible(self.head(position)?.bytes()))
    }

    /// Whether the input ends at `position`, or the batch that follows `before` starts there.
    pub fn is_boundary(&mut self, position: u64, before: &Frame) -> io::Result<bool> {
        let Some(frame) = self.plausible_frame(position)? else {
            return Ok(self.window.ends_at(position));
        };
        // The middle of a batch can pass for a header, so it must also be intact or come next.
        let gap = frame.offset.saturating_sub(before.last_offset);
        let is_next = gap == 1
            || frame.is_wrapper()
                && (1..=frame.size() as i64).contains(&gap)
                && frame.magic == before.magic;
        Ok(is_next || self.is_intact(position, &frame, Prospect::Doubtful)?)
    }

    /// The frame at `position`, if its batch is whole and its checksum right.
    pub fn intact_frame(&mut self, position: u64) -> io::Result<Option<Frame>> {
        let Some(frame) = Frame::peek(self.head(position)?.bytes()) else { return Ok(None) };
        Ok(self.is_intact(position, &frame, Prospect::Likely)?.then_some(frame))
    }

    #[inline]
    pub fn is_intact(
        &mut self,
        position: u64,
        frame: &Frame,
        prospect: Prospect,
    ) -> io::Result<bool> {
        Ok(self.checksum(position, frame, prospect)? == Some(frame.crc))
    }

    /// The checksum that the batch's bytes give. `None` if the batch is impossible, too large or
    /// not all there, or the budget does not allow it.
    #[inline]
    pub fn checksum(
        &mut self,
        position: u64,
        frame: &Frame,
        prospect: Prospect,
    ) -> io::Result<Option<u32>> {
        let size = frame.size();
        if !frame.is_well_formed()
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
            self.window.view(position, size)?.get(..size).map(|batch| frame.compute_crc(batch))
        } else {
            self.checksum_in_pieces(position, frame)?
        };
        if computed != Some(frame.crc) {
            self.wasted[prospect as usize] += size as u64;
        }
        Ok(computed)
    }

    #[cold]
    fn checksum_in_pieces(&mut self, position: u64, frame: &Frame) -> io::Result<Option<u32>> {
        let (crc, from) = frame.checksum();
        let mut sum = 0;
        let covered = position + from as u64..position + frame.size() as u64;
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
