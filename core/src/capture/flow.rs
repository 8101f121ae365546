//! One direction of a TCP connection, put back in order.

use std::collections::BTreeMap;

use crate::limits::MAX_REORDERED_SIZE;

/// How long to wait for a hole that the receiver has acknowledged, since captures reorder packets
/// too: this many segments and nanoseconds, or a quarter of the limit.
const PATIENCE: (usize, i64) = (32, 1_000_000_000);
/// The memory that a held segment takes, besides its bytes.
const OVERHEAD: usize = 128;
/// How many segments are kept, and how far back they may reach, while the start is not settled.
const OPENING: (usize, i64) = (16, 256 << 10);

/// The packet that some bytes came in.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stamp {
    /// From 1, as in Wireshark.
    pub frame: u64,
    /// Nanoseconds since 1970.
    pub time: i64,
    pub(super) sequence: u32,
    pub(super) acknowledged: u32,
}

impl Stamp {
    pub fn milliseconds(self) -> i64 {
        self.time.div_euclid(1_000_000)
    }

    /// Whether its sender had already received `other`, which went the other way.
    pub(super) fn answers(self, other: Self) -> bool {
        (1..1 << 30).contains(&self.acknowledged.wrapping_sub(other.sequence))
    }
}

/// What comes next in the stream.
#[derive(Clone, Copy)]
pub(super) enum Run<'a> {
    Bytes {
        bytes: &'a [u8],
        starts_packet: bool,
    },
    /// Bytes that the snap length cut off.
    Cut(u64),
    /// Bytes whose packets are not in the capture.
    Missing(u64),
}

#[derive(Default)]
pub(super) struct Flow {
    /// The sequence number of the first byte, which is at position 0.
    first: Option<u32>,
    /// The position of the next byte to hand on.
    position: u64,
    /// How far the sender is known to have got, and its last packet that said so.
    sent: (u64, Stamp),
    acknowledged: u64,
    /// Segments after a hole, by their position.
    held: BTreeMap<u64, Held>,
    held_size: usize,
    /// The first segments of a stream without a handshake. Earlier ones may still arrive, so these
    /// are kept for a replay until a message has been recognised.
    opening: Vec<Held>,
    is_settled: bool,
}

struct Held {
    bytes: Vec<u8>,
    cut: usize,
    stamp: Stamp,
}

impl Flow {
    pub fn first(&self) -> Option<u32> {
        self.first
    }

    pub fn start_at(&mut self, sequence: u32) {
        self.first = Some(sequence);
        self.settle();
    }

    /// Fixes where the stream starts.
    pub fn settle(&mut self) {
        (self.is_settled, self.opening) = (true, Vec::new());
    }

    /// Starts again at `sequence`, if that is before the start and the start is not settled.
    pub fn rewind(&mut self, sequence: u32) -> bool {
        let is_earlier = |position: i64| (-OPENING.1..0).contains(&position);
        if self.is_settled || !self.position_of(sequence).is_some_and(is_earlier) {
            return false;
        }
        let opening = std::mem::take(&mut self.opening);
        *self = Self { first: Some(sequence), ..Self::default() };
        for Held { bytes, cut, stamp } in &opening {
            self.hold(stamp.sequence.wrapping_sub(sequence).into(), bytes, *cut, *stamp);
        }
        self.opening = opening;
        true
    }

    fn hold(&mut self, start: u64, bytes: &[u8], cut: usize, stamp: Stamp) {
        if self.held.get(&start).is_none_or(|held| held.bytes.len() < bytes.len()) {
            let replaced = self.held.insert(start, Held { bytes: bytes.into(), cut, stamp });
            self.held_size += bytes.len() + OVERHEAD;
            self.held_size -= replaced.map_or(0, |held| held.bytes.len() + OVERHEAD);
        }
    }

    /// Sequence numbers wrap around, so this is the position nearest to the current one.
    fn position_of(&self, sequence: u32) -> Option<i64> {
        let expected = self.first?.wrapping_add(self.position as u32);
        Some(self.position as i64 + i64::from(sequence.wrapping_sub(expected) as i32))
    }

    /// Notes that the receiver has all bytes before `sequence`.
    pub fn acknowledge(&mut self, sequence: u32) {
        self.acknowledged = self.position_of(sequence).unwrap_or(0).max(0) as u64;
    }

    pub fn push(
        &mut self,
        bytes: &[u8],
        cut: usize,
        stamp: Stamp,
        take: &mut impl FnMut(Run, Stamp),
    ) {
        let length = bytes.len() + cut;
        if length > 0 {
            self.first.get_or_insert(stamp.sequence);
        }
        let Some(start) = self.position_of(stamp.sequence) else { return };
        if !self.is_settled && length > 0 && start >= 0 {
            self.opening.push(Held { bytes: bytes.into(), cut, stamp });
            if cut > 0 || self.opening.len() > OPENING.0 {
                self.settle();
            }
        }
        if start <= self.position as i64 {
            self.hand_on(start, bytes, cut, stamp, take);
        } else if length == 0 {
            self.sent = (start as u64, stamp);
        } else {
            self.hold(start as u64, bytes, cut, stamp);
        }
        while let Some((&start, held)) = self.held.first_key_value() {
            let has_waited = self.held_size > MAX_REORDERED_SIZE / 4
                || self.held.len() > PATIENCE.0
                    && stamp.time.saturating_sub(held.stamp.time) > PATIENCE.1;
            let is_lost =
                self.held_size > MAX_REORDERED_SIZE || self.acknowledged >= start && has_waited;
            if start > self.position && !is_lost {
                break;
            }
            self.release_first(take);
        }
    }

    /// Gives up on every hole.
    pub fn finish(&mut self, take: &mut impl FnMut(Run, Stamp)) {
        while !self.held.is_empty() {
            self.release_first(take);
        }
        // A FIN takes one sequence number, but carries no byte.
        if self.sent.0 > self.position + 1 {
            take(Run::Missing(self.sent.0 - self.position), self.sent.1);
        }
    }

    fn release_first(&mut self, take: &mut impl FnMut(Run, Stamp)) {
        let Some((start, held)) = self.held.pop_first() else { return };
        self.held_size -= held.bytes.len() + OVERHEAD;
        if start > self.position {
            take(Run::Missing(start - self.position), held.stamp);
            self.position = start;
        }
        self.hand_on(start as i64, &held.bytes, held.cut, held.stamp, take);
    }

    /// Hands on what is new in a segment that starts at or before the current position.
    fn hand_on(
        &mut self,
        start: i64,
        bytes: &[u8],
        cut: usize,
        stamp: Stamp,
        take: &mut impl FnMut(Run, Stamp),
    ) {
        let known = (self.position as i64 - start) as usize;
        if let Some(bytes) = bytes.get(known..).filter(|new| !new.is_empty()) {
            take(Run::Bytes { bytes, starts_packet: known == 0 }, stamp);
            self.position += bytes.len() as u64;
        }
        let end = start + bytes.len() as i64 + cut as i64;
        if end > self.position as i64 {
            take(Run::Cut(end as u64 - self.position), stamp);
            self.position = end as u64;
        }
    }
}
