//! What a topic's keys and values are. This is decided once for the keys, and once for the values.
//!
//! | File | Its job |
//! |---|---|
//! | `places` | Which batches make a topic's sample |
//! | `sample` | What they show without any schema. The input keeps this. |
//! | `decide` | The [`Profile`]: from a stated format, then the subjects, then the sample |
//! | `read` | Hands it to the jobs of a scan |
//! | `changes` | Where a partition's format changes for good |

mod changes;
mod decide;
mod places;
mod read;
mod sample;

use std::sync::{Arc, OnceLock};

use serde::Serialize;

pub(crate) use changes::Profiles;
pub use changes::{FormatChange, PartProfile};
pub(crate) use read::{Pending, Readers};
use sample::Sample;

use super::window::Windowing;
use super::{Format, Frame, Framing, Holds, Known, Part, Payload, SchemaId, plain};
use crate::text::as_text;
use crate::text::json::is_document;

/// This many consecutive payloads of another kind are a change of format, and not outliers.
const LASTING: u64 = 10;

/// A topic's profiles, for keys and for values.
pub(crate) type Topic = [Profile; 2];

/// What a frame calls its schema: an id or a fingerprint, in its framing, and whether the id is
/// Apicurio's global one.
pub(crate) type Name = (Option<SchemaId>, Option<u64>, Framing, bool);

/// What decided a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// The user, with a format or a schema.
    Stated,
    /// The subjects that are named after the topic.
    Subjects,
    /// A sample of its records.
    Sample,
}

/// What one part of a topic's records is. The default is empty, as for a standalone payload.
#[derive(Clone, Debug, Default)]
pub(crate) struct Profile {
    /// `None` if no kind prevails, so that each payload is judged by itself.
    pub holds: Option<Holds>,
    pub basis: Option<Basis>,
    /// The format without a schema that payloads are read in. A named consumer overrules it.
    pub plain: Option<Holds>,
    /// Whether the format is so evident that a payload of another kind is a failure.
    pub is_strict: bool,
    /// Whether it is taken for longs that could as well be frames with 3 bytes of data.
    pub may_be_framed: bool,
    /// The framing of most payloads, if it holds data of schemas.
    pub framing: Option<Framing>,
    /// Whether the sample decodes with the named schema, and better without frames than with.
    pub is_bare: bool,
    /// Whether most of such a sample starts like a frame even so.
    has_false_frames: bool,
    /// Whether the framing is Confluent's, whose consumers read no other.
    pub is_confluent: bool,
    /// The schemas that it uses, the likeliest first. With none, it need not be framed.
    pub schemas: Vec<Arc<Known>>,
    /// How its keys are windowed, if they are.
    pub window: Option<Windowing>,
    /// The subject that its ids are looked up with; empty if the topic is not known.
    pub subject: String,
    /// The schema names in the sample that come from real frames.
    names: Vec<Name>,
    /// The file without an id that fits the sampled data of each name.
    stand_ins: Vec<(Name, Arc<Known>)>,
    sample: Arc<Sample>,
    pub(super) trial: OnceLock<Trial>,
    pub(super) messages: OnceLock<Vec<String>>,
}

/// The result of decoding some of the sample. It is needed only to assign blame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trial {
    /// Whether most of the sample is valid, so that a payload that fails is itself to blame.
    pub is_mostly_sound: bool,
    pub is_nearly_all_sound: bool,
    /// What most of it looks like, if it is binary data.
    pub looks_like: Option<Format>,
}

/// A payload's apparent format. Only data of a schema has a framing.
pub(crate) type Look = (Holds, Framing);

impl Profile {
    /// The profile of a part that holds these Protobuf messages, or other data, of this one schema.
    pub fn of_schema(schema: Arc<Known>, subject: &str, messages: &[String]) -> Self {
        let (schemas, messages) = (vec![schema], messages.to_vec().into());
        Self { schemas, subject: subject.into(), messages, ..Self::default() }
    }

    #[inline]
    pub fn has(&self, schema: &Known) -> bool {
        self.schemas.iter().any(|own| own.key == schema.key || own.guid == schema.guid)
    }

    #[inline]
    pub fn is_stated(&self) -> bool {
        self.basis == Some(Basis::Stated)
    }

    /// Whether the first bytes of its data only seem to be this frame, unless decoding shows
    /// otherwise. Any other frame may be real, as after a migration.
    #[inline]
    pub fn doubts(&self, frame: &Frame<'_>) -> bool {
        let is_odd = || match frame.has_leading_guid() {
            true => !self.confirms(frame),
            false => !frame.has_likely_id() && frame.little_endian_id().is_none(),
        };
        self.is_bare && frame.size > 0 && (self.has_false_frames || is_odd())
    }

    /// Whether the sample shows that frames like this one are real.
    pub fn confirms(&self, frame: &Frame<'_>) -> bool {
        self.names.contains(&frame.name())
    }

    #[inline]
    pub fn stand_in(&self, frame: &Frame<'_>) -> Option<&Arc<Known>> {
        self.stand_ins.iter().find(|(name, _)| *name == frame.name()).map(|(_, schema)| schema)
    }

    /// The frame that a payload claims, unless in this topic its bytes only happen to start like
    /// one.
    #[inline]
    pub fn frame<'a>(&self, payload: &Payload<'a>) -> Option<Frame<'a>> {
        let frame = payload.frame()?;
        let is_frame = match self.plain {
            None => true,
            Some(holds) if self.is_stated() || holds == Holds::Windowed => false,
            Some(_) if frame.size == 0 => true,
            Some(holds) if holds == Holds::Bytes || frame.has_leading_guid() => {
                self.confirms(&frame)
            }
            Some(holds) => frame.has_likely_id() && holds.size() != payload.bytes.map(<[u8]>::len),
        };
        is_frame.then_some(frame)
    }

    /// The frame that a payload claims, if it is likely to be real even without its schema.
    #[inline]
    pub fn likely_frame<'a>(&self, payload: &Payload<'a>) -> Option<Frame<'a>> {
        let is_number = |frame: &Frame<'_>| {
            frame.is_likely_number(payload.bytes.unwrap_or_default(), payload.part)
                && !self.confirms(frame)
        };
        self.frame(payload).filter(|frame| frame.has_likely_id() && !is_number(frame))
    }

    /// Marks the payload as unframed if this profile rules out the frame that it claims.
    pub fn apply<'a>(&self, payload: Payload<'a>) -> Payload<'a> {
        match payload.frame().is_some() && self.frame(&payload).is_none() {
            true => payload.without_frame(),
            false => payload,
        }
    }

    /// The look of its usual payload.
    pub fn usual(&self) -> Option<Look> {
        Some((self.holds?, self.framing.unwrap_or(Framing::None)))
    }

    /// A payload's apparent format; `None` for null. It is cheap, and does not check that the
    /// payload is valid.
    pub fn look(&self, payload: &Payload<'_>) -> Option<Look> {
        let bytes = payload.bytes?;
        if let Some(frame) = self.likely_frame(payload).filter(|_| !self.has_false_frames) {
            return Some((Holds::Schema, frame.framing));
        }
        // Protobuf can be all text, and then starts with a line break.
        let text = || as_text(bytes).filter(|text| !text.starts_with('\n'));
        let holds = match self.holds {
            Some(Holds::Schema) if self.framing == Some(Framing::None) => Holds::Schema,
            Some(holds) if holds.size() == Some(bytes.len()) || holds == Holds::Windowed => holds,
            Some(holds) if self.is_stated() && self.plain.is_some() => holds,
            Some(Holds::Json) if bytes.starts_with(b"{") => Holds::Json,
            holds => match (text(), holds) {
                (Some(text), _) if is_document(text) => Holds::Json,
                (Some(_), _) => Holds::Text,
                (None, Some(holds @ (Holds::Bytes | Holds::MessagePack | Holds::Cbor))) => holds,
                (None, _) => match plain::likely_number(bytes) {
                    Some((Format::Int32, _)) => Holds::Int32,
                    Some((Format::Int64, _)) => Holds::Int64,
                    Some(_) => Holds::Float64,
                    None => Holds::Bytes,
                },
            },
        };
        Some((holds, Framing::None))
    }

    /// Whether a payload that decodes is of a kind that the topic's consumers fail on.
    pub fn is_stray(&self, payload: &Payload<'_>) -> bool {
        let Some((usual, own)) = self.usual().filter(|_| self.is_strict).zip(self.look(payload))
        else {
            return false;
        };
        match usual.0 {
            Holds::Schema => own != usual && !(own.1.is_confluent() && usual.1.is_confluent()),
            Holds::Json => own.0 == Holds::Schema,
            _ => own != usual,
        }
    }

    /// Some payloads from all over the sample.
    pub fn examples(&self, part: Part) -> impl Iterator<Item = Payload<'_>> {
        self.sample.parts[part as usize].examples(part)
    }
}
