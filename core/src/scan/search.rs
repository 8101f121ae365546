//! Finds the next intact batch after damage.
//!
//! A right checksum does not prove a batch of this log: a record's value can hold whole batches
//! too. So a candidate must also fit the damaged batch before it, and the offsets so far.

use std::io;

use bytes::Bytes;

use super::probe::{Head, Probe, Prospect};
use super::zeros::Zeros;
use crate::limits::MAX_EVIDENCE;
use crate::record::Frame;
use crate::wire::varint;

/// The bytes searched between two chances to show progress or to stop.
const STRIDE: u64 = 4 << 20;
/// The positions tried per look at the window.
const BLOCK: usize = 64 << 10;
/// A chain of batches this long is the log's own.
const CONVINCING_CHAIN: u64 = 2 << 20;
/// The longest length prefix that a value can have.
const LOOK_BEHIND: u64 = 5;

/// What the damaged bytes claim to be, if they start like a batch.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub frame: Frame,
    pub end: u64,
    /// Whether another batch, or the end of the input, is where it says that it ends.
    pub ends_on_boundary: bool,
}

/// A damaged span, and all that was learnt on the way through it.
pub(super) struct Damage {
    pub start: u64,
    pub end: u64,
    /// Its first bytes.
    pub evidence: Bytes,
    pub claim: Option<Claim>,
    /// The checksum that the claimed bytes give.
    pub computed_crc: Option<u32>,
    /// The magic with which the claimed bytes are intact.
    pub right_magic: Option<u8>,
    /// Whether the span is an intact batch but for its length field.
    pub only_length_is_wrong: bool,
    pub zeros: Zeros,
    /// The last offset before the damage.
    pub previous_offset: Option<i64>,
}

/// A search in progress. `damage.end` is how far it has come.
pub(super) struct Search {
    pub damage: Damage,
    /// The checksum of the damaged batch, were it to end at `damage.end`.
    running_crc: Option<(Frame, u32)>,
}

enum Verdict {
    Resume,
    SkipTo(u64),
}

impl Search {
    pub fn begin(probe: &mut Probe, start: u64, previous_offset: Option<i64>) -> io::Result<Self> {
        probe.window.release(start);
        probe.has_skipped = false;
        let available = probe.window.view(start, MAX_EVIDENCE)?.len().min(MAX_EVIDENCE);
        let evidence = probe.window.share(start..start + available as u64);
        let head = probe.head(start)?;
        let frame = Frame::peek(head.bytes());
        let claim = frame.map_or(Ok(None), |frame| read_claim(probe, start, frame, &head))?;
        let mut damage = Damage {
            start,
            end: start,
            evidence,
            claim,
            computed_crc: None,
            right_magic: None,
            only_length_is_wrong: false,
            zeros: Zeros::starting_at(start),
            previous_offset,
        };
        if let Some(claim) = claim {
            damage.computed_crc = probe.checksum(start, &claim.frame, Prospect::Doubtful)?;
            damage.right_magic = find_right_magic(&damage.evidence, &claim.frame);
        }
        Ok(Self {
            damage,
            running_crc: frame.filter(|frame| frame.magic <= 2).map(|frame| (frame, 0)),
        })
    }

    /// Searches on for a while. Returns whether `damage.end` is now the end of the damage.
    pub fn advance(&mut self, probe: &mut Probe) -> io::Result<bool> {
        let pause_at = self.damage.end + STRIDE;
        while self.damage.end < pause_at {
            let position = self.damage.end;
            probe.window.release(position.saturating_sub(LOOK_BEHIND).max(self.damage.start));
            let bytes = probe.window.view(position, BLOCK + Frame::PEEK)?;
            let boundary =
                self.damage.claim.filter(|claim| claim.ends_on_boundary).map(|claim| claim.end);
            if bytes.is_empty() || boundary == Some(position) {
                self.damage.only_length_is_wrong = self.is_whole_batch();
                return Ok(true);
            }
            let reach = boundary
                .map_or(u64::MAX, |end| end - position)
                .min(BLOCK.min(bytes.len()) as u64) as usize;
            match first_candidate(bytes, usize::from(position == self.damage.start)..reach) {
                (0, Some(frame)) => match self.judge(probe, position, &frame)? {
                    Verdict::Resume => return Ok(true),
                    Verdict::SkipTo(end) => {
                        self.skip_to(probe, end.min(boundary.unwrap_or(end)))?
                    }
                },
                (distance, _) => self.pass(&bytes[..distance]),
            }
        }
        Ok(false)
    }

    fn skip_to(&mut self, probe: &mut Probe, end: u64) -> io::Result<()> {
        probe.window.visit(self.damage.end..end, |piece| self.pass(piece)).map(drop)
    }

    /// Counts `bytes` as part of the damage.
    fn pass(&mut self, bytes: &[u8]) {
        let passed = self.damage.end - self.damage.start;
        self.running_crc =
            self.running_crc.filter(|_| passed <= i32::MAX as u64).map(|(frame, sum)| {
                let (crc, from) = frame.checksum();
                let uncovered = (from as u64).saturating_sub(passed) as usize;
                (frame, crc.append(sum, bytes.get(uncovered..).unwrap_or_default()))
            });
        self.damage.zeros.observe(bytes);
        self.damage.end += bytes.len() as u64;
    }

    fn is_whole_batch(&self) -> bool {
        let length = (self.damage.end - self.damage.start) as i64 - Frame::PREFIX as i64;
        self.running_crc.is_some_and(|(frame, sum)| {
            sum == frame.crc
                && length != i64::from(frame.length)
                && Frame { length: length as i32, ..frame }.is_well_formed()
        })
    }

    fn judge(&mut self, probe: &mut Probe, position: u64, frame: &Frame) -> io::Result<Verdict> {
        if self.is_whole_batch() {
            self.damage.only_length_is_wrong = true;
            return Ok(Verdict::Resume);
        }
        let enclosing = self.damage.claim.filter(|claim| position < claim.end);
        if enclosing.is_some_and(|claim| claim.ends_on_boundary)
            || frame.size() > probe.max_batch_size
        {
            return Ok(Verdict::SkipTo(position + 1));
        }
        let is_followed = probe
            .plausible_frame(position + frame.size() as u64)?
            .is_some_and(|next| continues(frame.last_offset, &next));
        if !probe.is_intact(
            position,
            frame,
            if is_followed { Prospect::Likely } else { Prospect::Doubtful },
        )? {
            return Ok(Verdict::SkipTo(position + 1));
        }
        let run_end = follow(probe, position, frame, continues)?;
        let reaches_the_end = probe.window.ends_at(run_end);
        let is_own =
            if !reaches_the_end && self.is_length_prefixed(probe, position, run_end - position) {
                false
            } else if let Some(claim) = enclosing {
                self.outlasts(probe, &claim, position, frame)?
            } else {
                self.is_ahead(frame) || reaches_the_end || run_end - position >= CONVINCING_CHAIN
            };
        Ok(if is_own { Verdict::Resume } else { Verdict::SkipTo(run_end) })
    }

    /// Whether a batch within the bytes that the damaged one claims disproves that claim.
    fn outlasts(
        &self,
        probe: &mut Probe,
        claim: &Claim,
        position: u64,
        frame: &Frame,
    ) -> io::Result<bool> {
        let continues_exactly = |last: Option<i64>| {
            !frame.is_wrapper() && last.is_some_and(|last| continues(last, frame))
        };
        if continues_exactly(self.damage.previous_offset)
            || continues_exactly(Some(claim.frame.last_offset))
        {
            return Ok(true);
        }
        let end = follow(probe, position, frame, |last, next| next.offset > last)?;
        let data_ends_there = probe.head(end)?.bytes().iter().all(|&byte| byte == 0);
        let goes_far = end > claim.end || end - position >= CONVINCING_CHAIN;
        Ok(self.is_ahead(frame) && !probe.window.ends_before(end) && (data_ends_there || goes_far))
    }

    /// Whether the batch's offsets come after those before the damage.
    fn is_ahead(&self, frame: &Frame) -> bool {
        self.damage.previous_offset.is_none_or(|previous| frame.offset > previous || previous == 0)
    }

    /// Whether the bytes before `position` spell `length`, as they do before a record's value.
    fn is_length_prefixed(&self, probe: &Probe, position: u64, length: u64) -> bool {
        let from = position.saturating_sub(LOOK_BEHIND).max(self.damage.start);
        let before = &probe.window.buffered(from)[..(position - from) as usize];
        let mut as_varint = Vec::new();
        varint::write(&mut as_varint, length as i64);
        // A protocol frame has a 32-bit length before its batches too, but no batch before that.
        let is_inside_log = self.damage.previous_offset.is_some() || self.damage.claim.is_some();
        before.ends_with(&as_varint)
            || is_inside_log && before.ends_with(&(length as u32).to_be_bytes())
    }
}

fn read_claim(
    probe: &mut Probe,
    start: u64,
    frame: Frame,
    head: &Head,
) -> io::Result<Option<Claim>> {
    let end = start + frame.size() as u64;
    let is_plausible = Frame::peek_plausible(head.bytes()).is_some();
    let can_look = frame.length >= Frame::LEAST_LENGTH
        && frame.size() <= probe.max_batch_size.max(MAX_EVIDENCE);
    let ends_on_boundary = can_look && probe.is_boundary(end)?;
    Ok((is_plausible || ends_on_boundary).then_some(Claim { frame, end, ends_on_boundary }))
}

fn find_right_magic(evidence: &[u8], frame: &Frame) -> Option<u8> {
    let mut batch = evidence.get(..frame.size())?.to_vec();
    (0..=2).filter(|&magic| magic != frame.magic).find(|&magic| {
        batch[Frame::MAGIC_AT] = magic;
        Frame::peek(&batch).is_some_and(|mended| {
            mended.is_well_formed() && mended.compute_crc(&batch) == mended.crc
        })
    })
}

/// The first of `positions` at which `bytes` look like a batch, or else the end of `positions`.
fn first_candidate(bytes: &[u8], positions: std::ops::Range<usize>) -> (usize, Option<Frame>) {
    let end = positions.end;
    // A length is never zero, so a batch cannot start in a long run of zeros.
    let zeros = Zeros::leading(&bytes[..bytes.len().min(end + Frame::PREFIX)]);
    let found = (positions.start.max(zeros.saturating_sub(Frame::PREFIX))..end).find_map(|at| {
        let frame = Frame::peek_plausible(&bytes[at..])
            .filter(|frame| frame.lengths_agree(&bytes[at..]))?;
        Some((at, Some(frame)))
    });
    found.unwrap_or((end, None))
}

/// Whether `next` takes up where `last_offset` left off, as far as its header tells.
fn continues(last_offset: i64, next: &Frame) -> bool {
    match next.first_offset() {
        Some(first) => {
            last_offset.checked_add(1) == Some(first) || first <= 0 && first == last_offset
        }
        None => next.offset > last_offset,
    }
}

/// Hops from header to header while each `fits` the last offset before it, and returns where that ends.
fn follow(
    probe: &mut Probe,
    start: u64,
    first: &Frame,
    fits: fn(i64, &Frame) -> bool,
) -> io::Result<u64> {
    let (mut end, mut last_offset) = (start + first.size() as u64, first.last_offset);
    while end - start < CONVINCING_CHAIN && probe.pay_for_peek(start) {
        match probe.plausible_frame(end)? {
            Some(next) if fits(last_offset, &next) && next.size() <= probe.max_batch_size => {
                (end, last_offset) = (end + next.size() as u64, next.last_offset);
            }
            _ => break,
        }
    }
    // A stream knows where it ends only after a read past that point.
    probe.head(end)?;
    Ok(end)
}

impl Damage {
    /// The evidence, without what follows the span.
    pub fn first_bytes(&self) -> &[u8] {
        &self.evidence[..(self.end - self.start).min(self.evidence.len() as u64) as usize]
    }
}
