//! Cuts one direction's bytes into messages: each is an int32 size, then that many bytes.

use std::ops::Range;

use super::conversation::Side;
use super::flow::{Run, Stamp};
use super::search::Search;
use super::{CapturedMessage, SIZE_FIELD};

/// The size, and a request's API, version and correlation id.
const HEAD: usize = 12;
/// The most that a message's size reserves before its bytes have arrived.
const MAX_RESERVED: usize = 2 << 20;
/// Zeros stand in for lost bytes, up to this many for each real one.
const MAX_FILLER_RATIO: usize = 64;

pub(super) enum Splitter {
    /// It is known where the current message starts.
    InStep(Partial),
    Searching(Box<Search>),
}

/// The part of a message that has arrived.
#[derive(Default)]
pub(super) struct Partial {
    /// Shorter than `passed` once too much is lost to keep the rest.
    bytes: Vec<u8>,
    passed: usize,
    holes: Vec<Range<usize>>,
    filler: usize,
    stamp: Stamp,
}

impl Default for Splitter {
    fn default() -> Self {
        Self::Searching(Box::default())
    }
}

impl Splitter {
    pub fn at_start() -> Self {
        Self::InStep(Partial::default())
    }

    pub fn push(&mut self, run: Run<'_>, stamp: Stamp, side: &mut Side<'_>) {
        match run {
            Run::Bytes { bytes, starts_packet } => self.take(bytes, starts_packet, stamp, side),
            Run::Cut(length) => {
                side.losses().cut.add(length, stamp);
                self.lose(length, Some(stamp), side);
            }
            Run::Missing(length) => {
                side.losses().missing.add(length, stamp);
                self.lose(length, None, side);
            }
        }
    }

    /// Counts what never became a message.
    pub fn finish(&mut self, side: &mut Side<'_>) {
        match self {
            Self::InStep(partial) => {
                side.losses().partial.add(partial.passed as u64, partial.stamp)
            }
            Self::Searching(search) => side.losses().partial.add(search.passed(), search.stamp),
        }
    }

    fn take(
        &mut self,
        mut bytes: &[u8],
        mut starts_packet: bool,
        stamp: Stamp,
        side: &mut Side<'_>,
    ) {
        while !bytes.is_empty() {
            let used = match self {
                Self::Searching(search) => {
                    let Some(hit) = search.push(bytes, starts_packet, stamp, side) else { return };
                    side.losses().partial.add(hit.skipped, stamp);
                    *self = Self::InStep(Partial::of(hit.message, stamp));
                    hit.used
                }
                Self::InStep(partial) => {
                    let used = partial.append(bytes, stamp);
                    let is_new = partial.passed == SIZE_FIELD || partial.passed == HEAD;
                    if is_new && partial.holes.is_empty() && !side.may_follow(&partial.bytes) {
                        side.lose_step(stamp);
                        *self = Self::Searching(Box::new(Search::after(&partial.bytes)));
                    }
                    used
                }
            };
            self.deliver_if_whole(side);
            (bytes, starts_packet) = (&bytes[used..], false);
        }
    }

    /// `stamp` is that of a packet that was cut.
    fn lose(&mut self, length: u64, stamp: Option<Stamp>, side: &mut Side<'_>) {
        if let Self::Searching(search) = self {
            match search.likely_start(side) {
                Some(start) => {
                    *self = Self::InStep(Partial::of(start, stamp.unwrap_or(search.stamp)))
                }
                None => return **search = Search::default(),
            }
        }
        let Self::InStep(partial) = self else { return };
        let left = partial.size().map_or(0, |size| size - partial.passed);
        partial.skip(length.min(left as u64) as usize);
        partial.stamp = stamp.unwrap_or(partial.stamp);
        self.deliver_if_whole(side);
        if length > left as u64 {
            *self = Self::default();
        }
    }

    fn deliver_if_whole(&mut self, side: &mut Side<'_>) {
        if let Self::InStep(partial) = self
            && partial.size() == Some(partial.passed)
        {
            let Partial { bytes, passed, holes, stamp, .. } = std::mem::take(partial);
            if !side.hear(CapturedMessage::new(bytes, passed, holes, stamp)) {
                *self = Self::default();
            }
        }
    }
}

impl Partial {
    fn of(bytes: Vec<u8>, stamp: Stamp) -> Self {
        Self { passed: bytes.len(), bytes, stamp, ..Self::default() }
    }

    fn size(&self) -> Option<usize> {
        super::message_size(&self.bytes)
    }

    /// Stops after the size and after the head, so that each can be judged. Returns the bytes used.
    fn append(&mut self, bytes: &[u8], stamp: Stamp) -> usize {
        let goal = match self.size() {
            None => SIZE_FIELD,
            Some(size) if self.passed < HEAD => size.min(HEAD),
            Some(size) => size,
        };
        let used = bytes.len().min(goal - self.passed);
        if self.bytes.len() == self.passed {
            if self.passed <= HEAD {
                self.bytes.reserve_exact(goal.clamp(HEAD, MAX_RESERVED) - self.passed);
            }
            self.bytes.extend_from_slice(&bytes[..used]);
        }
        self.passed += used;
        if stamp.frame > self.stamp.frame {
            self.stamp = stamp;
        }
        used
    }

    fn skip(&mut self, length: usize) {
        let allowed = (self.bytes.len() - self.filler).saturating_mul(MAX_FILLER_RATIO);
        if self.bytes.len() == self.passed && self.filler + length <= allowed {
            self.holes.push(self.passed..self.passed + length);
            self.bytes.resize(self.passed + length, 0);
            self.filler += length;
        }
        self.passed += length;
    }
}
