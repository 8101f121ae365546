//! The frames whose payloads have decoded.
//!
//! What a [`Reader`](super::Reader) decides about a valid payload mostly depends only on its frame.
//! So once it has decided, the next payloads with that frame go straight to the plan.

use super::Outcome;
use crate::schema::{Options, Plan, Sink};
use crate::text::Literal;

/// Other frames go the long way. After so many of those all are forgotten, as the ids have moved on.
pub(super) const MAX_FRAMES: usize = 16;
const MAX_MISSES: usize = 1000;
const SLOTS: usize = 32;

/// A frame that has been decoded, with a Protobuf message's indexes.
pub(super) struct Repeat {
    pub start: Literal,
    pub plan: Plan,
    pub outcome: Outcome,
}

impl Repeat {
    /// `None`, with nothing in the sink, if the payload needs a closer look.
    #[inline(always)]
    pub fn decode(&self, bytes: &[u8], shown: Options, sink: &mut impl Sink) -> Option<Outcome> {
        let body = &bytes[self.start.as_bytes().len()..];
        let Ok(decoded) = self.plan.decode(body, Self::options(shown), sink) else { return None };
        Some(Outcome { has_unknown_fields: decoded.unknown_fields > 0, ..self.outcome })
    }

    /// A frame changes them only for a schema of plain bytes, which is never repeated.
    #[inline(always)]
    pub fn options(shown: Options) -> Options {
        Options { exact: true, unprefixed_bytes: true, ..shown }
    }
}

/// Those of one topic's keys or values.
#[derive(Default)]
pub(super) struct Repeats {
    all: Vec<Repeat>,
    /// The one without a frame.
    pub bare: Option<Repeat>,
    /// The likely place in `all`, by [`slot_of`]. Where ids come at random, a search would
    /// mispredict its end.
    places: [u8; SLOTS],
    misses: usize,
}

impl Repeats {
    #[inline(always)]
    pub fn of(&self, bytes: &[u8]) -> Option<&Repeat> {
        self.find(bytes).map(|(_, repeat)| repeat)
    }

    /// The same with its place, which is below [`MAX_FRAMES`].
    #[inline(always)]
    pub fn find(&self, bytes: &[u8]) -> Option<(usize, &Repeat)> {
        let starts_it = |(_, it): &(usize, &Repeat)| it.start.strip_from(bytes).is_some();
        let likely = usize::from(self.places[slot_of(bytes)?]);
        Some((likely, self.all.get(likely)?))
            .filter(starts_it)
            .or_else(|| self.all.iter().enumerate().find(starts_it))
    }

    #[inline(never)]
    pub fn add(&mut self, start: &[u8], plan: &Plan, outcome: Outcome) {
        let repeat = || Repeat { start: Literal::new(start), plan: plan.clone(), outcome };
        if start.is_empty() {
            self.bare.get_or_insert_with(repeat);
            return;
        }
        self.misses += usize::from(self.all.len() == MAX_FRAMES);
        if self.misses > MAX_MISSES {
            *self = Self::default();
        }
        if self.all.len() < MAX_FRAMES && self.of(start).is_none() {
            self.places[slot_of(start).unwrap_or_default()] = self.all.len() as u8;
            self.all.push(repeat());
        }
    }
}

/// The low bits of a frame's id.
#[inline(always)]
fn slot_of(bytes: &[u8]) -> Option<usize> {
    Some(usize::from(*bytes.get(4)?) % SLOTS)
}
