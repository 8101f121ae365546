//! Finds where a message starts, in a stream that was joined late or has lost bytes.
//!
//! Many bytes look like a header, so a candidate counts only once all of it has arrived and its
//! body fits its spec. Several may be open at once, since a false size must not hide what follows.

use super::conversation::Side;
use super::flow::Stamp;
use super::message_size;
use crate::limits::{MAX_SEARCHED_SIZE, WASTED_CHECKSUM_RATIO};

/// The size, and a request's API and version or a response's correlation id.
const LEAST_HEAD: u64 = 8;
const MAX_CANDIDATES: usize = 32;
/// A message that starts inside a packet is less likely, so less is buffered for it.
const MAX_UNALIGNED_SIZE: usize = 2 << 20;

#[derive(Default)]
pub(super) struct Search {
    /// The stream from `start` on. Positions count from where the search began.
    buffer: Vec<u8>,
    start: u64,
    /// The first position that has not been looked at.
    scanned: u64,
    /// Where packets start, from there on.
    packet_starts: Vec<u64>,
    candidates: Vec<Candidate>,
    /// The total size of the candidates that were checked and rejected.
    wasted: u64,
    /// The last packet.
    pub stamp: Stamp,
}

#[derive(Clone, Copy)]
struct Candidate {
    start: u64,
    end: u64,
    starts_packet: bool,
}

pub(super) struct Hit {
    pub message: Vec<u8>,
    /// The bytes before it.
    pub skipped: u64,
    /// How many of the new bytes it took to get to its end.
    pub used: usize,
}

impl Search {
    /// Starts with bytes that were wrongly taken for a message's first.
    pub fn after(bytes: &[u8]) -> Self {
        // A hit must end in bytes that are still to come.
        let scanned = (bytes.len() as u64).saturating_sub(LEAST_HEAD - 1);
        Self { buffer: bytes.into(), scanned, ..Self::default() }
    }

    pub fn passed(&self) -> u64 {
        self.start + self.buffer.len() as u64
    }

    fn from(&self, position: u64) -> &[u8] {
        &self.buffer[(position - self.start) as usize..]
    }

    pub fn push(
        &mut self,
        bytes: &[u8],
        starts_packet: bool,
        stamp: Stamp,
        side: &mut Side<'_>,
    ) -> Option<Hit> {
        let before = self.passed();
        if starts_packet {
            self.packet_starts.push(before);
        }
        self.buffer.extend_from_slice(bytes);
        self.stamp = stamp;
        let Some(found) = self.check_open(side).or_else(|| self.scan(side)) else {
            self.forget();
            return None;
        };
        let message = self.from(found.start)[..(found.end - found.start) as usize].to_vec();
        Some(Hit { message, skipped: found.start, used: (found.end - before) as usize })
    }

    /// The start of a message whose header is convincing, and whose body will not all arrive.
    pub fn likely_start(&self, side: &mut Side<'_>) -> Option<Vec<u8>> {
        let aligned = self.candidates.iter().filter(|candidate| candidate.starts_packet);
        let mut starts = aligned.map(|candidate| self.from(candidate.start));
        starts.find(|start| side.recognise_start(start)).map(Vec::from)
    }

    fn check_open(&mut self, side: &mut Side<'_>) -> Option<Candidate> {
        let end = self.passed();
        while let Some(index) = self.candidates.iter().position(|candidate| candidate.end <= end) {
            let candidate = self.candidates.remove(index);
            if self.check(candidate, side) {
                return Some(candidate);
            }
        }
        None
    }

    fn check(&mut self, candidate: Candidate, side: &mut Side<'_>) -> bool {
        let size = candidate.end - candidate.start;
        if self.wasted > WASTED_CHECKSUM_RATIO * self.passed() {
            return false;
        }
        self.wasted += size;
        side.recognise(&self.from(candidate.start)[..size as usize], candidate.starts_packet)
    }

    fn scan(&mut self, side: &mut Side<'_>) -> Option<Candidate> {
        let end = self.passed();
        while self.scanned + LEAST_HEAD <= end {
            let start = self.scanned;
            self.scanned += 1;
            let head = self.from(start);
            let Some(size) = message_size(head).filter(|&size| size <= MAX_SEARCHED_SIZE) else {
                continue;
            };
            let starts_packet = self.packet_starts.contains(&start);
            if size < LEAST_HEAD as usize
                || size > MAX_UNALIGNED_SIZE && !starts_packet
                || !side.may_start(head, starts_packet)
            {
                continue;
            }
            let candidate = Candidate { start, end: start + size as u64, starts_packet };
            if candidate.end > end {
                self.keep(candidate);
            } else if self.check(candidate, side) {
                return Some(candidate);
            }
        }
        None
    }

    fn keep(&mut self, candidate: Candidate) {
        self.candidates.push(candidate);
        if self.candidates.len() > MAX_CANDIDATES {
            let doubt = |index: &usize| {
                (!self.candidates[*index].starts_packet, self.candidates[*index].end)
            };
            let least_likely = (0..self.candidates.len()).max_by_key(doubt).unwrap_or(0);
            self.candidates.remove(least_likely);
        }
    }

    /// Drops what no candidate needs, once that is half of the buffer.
    fn forget(&mut self) {
        let scanned = self.scanned;
        self.packet_starts.retain(|&start| start >= scanned);
        let needed = self.candidates.first().map_or(scanned, |candidate| candidate.start);
        let unneeded = (needed - self.start) as usize;
        if unneeded > self.buffer.len() / 2 {
            self.buffer = self.buffer[unneeded..].to_vec();
            self.start = needed;
        }
    }
}
