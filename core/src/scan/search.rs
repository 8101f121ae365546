//! Finds the next intact batch after damage.

use std::io;

use bytes::Bytes;

use super::candidate::{Candidate, LOOK_BEHIND, continues};
use super::probe::{Head, Probe, Prospect};
use super::zeros::Zeros;
use crate::limits::MAX_EVIDENCE;
use crate::record::BatchStart;

/// The bytes searched between two chances to show progress or to stop.
const STRIDE: u64 = 4 << 20;
/// The positions tried per look at the window.
const BLOCK: usize = 64 << 10;

/// The positions that are ruled out together.
const LANES: usize = 32;

/// What the damaged bytes claim to be, if they start like a batch.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub peeked: BatchStart,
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

impl Damage {
    /// The evidence, without what follows the span.
    pub fn first_bytes(&self) -> &[u8] {
        &self.evidence[..(self.end - self.start).min(self.evidence.len() as u64) as usize]
    }
}

/// A search in progress. `damage.end` is how far it has come.
pub(super) struct Search {
    pub damage: Damage,
    /// The checksum of the damaged batch, were it to end at `damage.end`.
    running_crc: Option<(BatchStart, u32)>,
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
        let peeked = BatchStart::peek(head.bytes());
        let claim = peeked.map_or(Ok(None), |peeked| read_claim(probe, start, peeked, &head))?;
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
            damage.computed_crc = probe.checksum(start, &claim.peeked, Prospect::Doubtful)?;
            damage.right_magic = find_right_magic(&damage.evidence, &claim.peeked);
        }
        Ok(Self {
            damage,
            running_crc: peeked.filter(|peeked| peeked.magic <= 2).map(|peeked| (peeked, 0)),
        })
    }

    /// Searches on for a while. Returns whether `damage.end` is now the end of the damage.
    pub fn advance(&mut self, probe: &mut Probe) -> io::Result<bool> {
        let pause_at = self.damage.end + STRIDE;
        while self.damage.end < pause_at {
            let position = self.damage.end;
            probe.window.release(position.saturating_sub(LOOK_BEHIND).max(self.damage.start));
            let bytes = probe.window.view(position, BLOCK + BatchStart::PEEK)?;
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
                (0, Some(peeked)) => match self.judge(probe, position, &peeked)? {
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
            self.running_crc.filter(|_| passed <= i32::MAX as u64).map(|(peeked, sum)| {
                let (crc, from) = peeked.checksum();
                let uncovered = (from as u64).saturating_sub(passed) as usize;
                (peeked, crc.append(sum, bytes.get(uncovered..).unwrap_or_default()))
            });
        self.damage.zeros.observe(bytes);
        self.damage.end += bytes.len() as u64;
    }

    fn is_whole_batch(&self) -> bool {
        let length = (self.damage.end - self.damage.start) as i64 - BatchStart::PREFIX as i64;
        self.running_crc.is_some_and(|(peeked, sum)| {
            sum == peeked.crc
                && length != i64::from(peeked.length)
                && BatchStart { length: length as i32, ..peeked }.is_well_formed()
        })
    }

    fn judge(
        &mut self,
        probe: &mut Probe,
        position: u64,
        peeked: &BatchStart,
    ) -> io::Result<Verdict> {
        if self.is_whole_batch() {
            self.damage.only_length_is_wrong = true;
            return Ok(Verdict::Resume);
        }
        if peeked.size() > probe.max_batch_size {
            return Ok(Verdict::SkipTo(position + 1));
        }
        let next = probe.plausible_frame(position + peeked.size() as u64)?;
        let is_followed = next.is_some_and(|next| continues(peeked.last_offset, &next));
        if !probe.is_intact(
            position,
            peeked,
            if is_followed { Prospect::Likely } else { Prospect::Doubtful },
        )? {
            return Ok(Verdict::SkipTo(position + 1));
        }
        let rejected = Candidate { damage: &self.damage, peeked: *peeked }.rejected_until(probe)?;
        Ok(rejected.map_or(Verdict::Resume, Verdict::SkipTo))
    }
}

fn read_claim(
    probe: &mut Probe,
    start: u64,
    peeked: BatchStart,
    head: &Head,
) -> io::Result<Option<Claim>> {
    let end = start + peeked.size() as u64;
    let is_plausible = BatchStart::peek_plausible(head.bytes()).is_some();
    let can_look = peeked.length >= BatchStart::LEAST_LENGTH
        && peeked.size() <= probe.max_batch_size.max(MAX_EVIDENCE);
    let ends_on_boundary = can_look && probe.is_boundary(end, &peeked)?;
    Ok((is_plausible || ends_on_boundary).then_some(Claim { peeked, end, ends_on_boundary }))
}

fn find_right_magic(evidence: &[u8], peeked: &BatchStart) -> Option<u8> {
    let mut batch = evidence.get(..peeked.size())?.to_vec();
    (0..=2).filter(|&magic| magic != peeked.magic).find(|&magic| {
        batch[BatchStart::MAGIC_AT] = magic;
        BatchStart::peek(&batch).is_some_and(|mended| {
            mended.is_well_formed() && mended.compute_crc(&batch) == mended.crc
        })
    })
}

/// The first of `positions` at which `bytes` look like a batch, or else the end of `positions`.
fn first_candidate(bytes: &[u8], positions: std::ops::Range<usize>) -> (usize, Option<BatchStart>) {
    let end = positions.end;
    // A length is never zero, so a batch cannot start in a long run of zeros.
    let zeros = Zeros::leading(&bytes[..bytes.len().min(end + BatchStart::PREFIX)]);
    let start = positions.start.max(zeros.saturating_sub(BatchStart::PREFIX));
    // Text and noise seldom have a byte that could be a magic, and a vector finds that out.
    let may_have_magic = |at: &usize| {
        let magics = bytes.get(at + BatchStart::MAGIC_AT..).and_then(<[u8]>::first_chunk::<LANES>);
        magics.is_none_or(|magics| magics.iter().fold(false, |found, &magic| found | (magic <= 2)))
    };
    let stretches = (start..end).step_by(LANES).filter(may_have_magic);
    let found = stretches.flat_map(|at| at..end.min(at + LANES)).find_map(|at| {
        let peeked = BatchStart::peek_plausible(&bytes[at..])
            .filter(|peeked| peeked.lengths_agree(&bytes[at..]))?;
        Some((at, Some(peeked)))
    });
    found.unwrap_or((end, None))
}
