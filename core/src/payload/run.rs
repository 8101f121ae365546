//! Decodes the keys or the values of one batch, most of which start like one before them.
//!
//! What a [`Reader`] decides about a sound payload depends only on its frame. So once it has
//! decided, the next payloads with that frame go straight to the plan.

use super::prefix::Prefix;
use super::reader::REPLACEMENT;
use super::{Format, Framing, Outcome, Part, Payload, Problem, Reader};
use crate::record::{Record, Records};
use crate::schema::{NullSink, Options, Plan, Sink};

/// More frames than this in one batch take the reader's way.
const MAX_FRAMES: usize = 8;
/// For fewer records than this, remembering costs more than it saves.
const MIN_RECORDS: usize = 4;

/// A frame that has been decoded, with a Protobuf message's indexes.
struct Repeat {
    start: Vec<u8>,
    plan: Plan,
    outcome: Outcome,
}

pub(crate) struct Run<'r, 'd> {
    reader: &'r mut Reader<'d>,
    part: Part,
    options: Options,
    may_remember: bool,
    /// Whether a payload may hold U+FFFD, which makes it a suspect.
    may_be_mangled: bool,
    repeats: Vec<Repeat>,
    /// Whether text needs no schema here.
    takes_text: bool,
}

impl<'r, 'd> Run<'r, 'd> {
    pub fn new(reader: &'r mut Reader<'d>, part: Part, records: Records<'_>) -> Self {
        let may_remember = records.len() >= MIN_RECORDS && !reader.is_internal;
        let options = Options { exact: true, unprefixed_bytes: true, ..reader.decoding().shown() };
        let may_be_mangled =
            may_remember && reader.is_judged(part) && REPLACEMENT.find(records.body()).is_some();
        Self {
            reader,
            part,
            options,
            may_remember,
            may_be_mangled,
            repeats: Vec::new(),
            takes_text: false,
        }
    }

    /// What [`Reader::decode_for_table`] gives, and whether an earlier payload gave the same plan
    /// or format.
    #[inline(always)]
    pub fn decode(
        &mut self,
        record: &Record<'_>,
        bytes: &[u8],
        sink: &mut impl Sink,
    ) -> Result<(Outcome, bool), Box<Problem>> {
        if record.headers.len() == 0 || !Payload::of(record, self.part).has_id_in_headers() {
            if self.takes_text && is_plain_text(bytes) {
                sink.begin();
                sink.text(bytes, 0..bytes.len());
                sink.commit();
                return Ok((Outcome::new(Framing::None, Some(Format::Text), None), true));
            }
            if let Some(repeat) = self.repeats.iter().find(|it| starts_with(bytes, &it.start))
                && !(self.may_be_mangled && REPLACEMENT.find(bytes).is_some())
                && let Ok(decoded) =
                    repeat.plan.decode(&bytes[repeat.start.len()..], self.options, sink)
            {
                return Ok((
                    Outcome { has_unknown_fields: decoded.unknown_fields > 0, ..repeat.outcome },
                    true,
                ));
            }
        }
        self.decode_anew(Payload::of(record, self.part), bytes, sink)
            .map(|outcome| (outcome, false))
    }

    #[inline(never)]
    fn decode_anew(
        &mut self,
        payload: Payload<'_>,
        bytes: &[u8],
        sink: &mut impl Sink,
    ) -> Result<Outcome, Box<Problem>> {
        let outcome = self.reader.decode_for_table(payload, sink)?;
        if self.may_remember && !self.reader.is_judged(self.part) {
            self.takes_text |= outcome.format == Some(Format::Text);
        } else if self.may_remember
            && outcome.framing == Framing::Confluent
            && self.repeats.len() < MAX_FRAMES
            && !self.repeats.iter().any(|it| starts_with(bytes, &it.start))
        {
            self.repeats.extend(self.repeat_of(payload, bytes, outcome));
        }
        Ok(outcome)
    }

    /// Only where the reader's fast path looks at nothing but the frame.
    fn repeat_of(&self, payload: Payload<'_>, bytes: &[u8], outcome: Outcome) -> Option<Repeat> {
        let (decoding, part) = (self.reader.decoding(), self.part);
        let frame = payload.frame().filter(|it| it.framing == Framing::Confluent)?;
        let schema = self.reader.cached_schema(&frame)?;
        let is_simple = decoding.consumer(part).is_none()
            && decoding.reader_schema(part).is_none()
            && !decoding.options().validate
            && !schema.is_bytes
            && self.reader.expectation(part).has(schema);
        let plans = schema.plans.as_deref().ok().filter(|_| is_simple)?;
        let (plan, start) = match schema.format() {
            Format::Protobuf => Prefix::Zigzag.choose(&frame, plans).ok()?,
            _ => (plans.first()?, 0),
        };
        // The payload may have been read in another way, after this one failed.
        plan.decode(&frame.data[start..], self.options, &mut NullSink).ok()?;
        Some(Repeat { start: bytes[..frame.size + start].into(), plan: plan.clone(), outcome })
    }
}

/// Frames are too short to be worth a call of `memcmp`.
#[inline(always)]
fn starts_with(bytes: &[u8], start: &[u8]) -> bool {
    bytes.len() >= start.len() && start.iter().zip(bytes).all(|(a, b)| a == b)
}

/// Printable ASCII that cannot begin a JSON document. No frame is such text.
#[inline(always)]
fn is_plain_text(bytes: &[u8]) -> bool {
    !matches!(bytes.first(), Some(b'{' | b'[' | b' '))
        && bytes.iter().fold(true, |all, byte| all & (0x20..0x7f).contains(byte))
}
