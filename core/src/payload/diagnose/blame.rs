//! Decides who is to blame for a failure.

use super::{Effort, Proof, Reading};
use crate::finding::{Blame, Code};
use crate::payload::profile::Trial;
use crate::payload::{Basis, Format, Holds, Part, Payload, Reader, SchemaId};

impl Reader<'_> {
    /// Who is to blame; `None` if that depends on the records around it. One bad record among valid
    /// ones is a poison pill, but if all fail alike, the consumer or the schemas are more likely
    /// wrong.
    pub(crate) fn blame(&self, part: Part, reading: &Reading) -> Option<Blame> {
        use Code::*;
        let (expected, consumer) = (self.profile(part), self.decoding().consumer(part));
        let is_registered = expected.schemas.iter().any(|schema| !schema.subjects.is_empty());
        let suits_topic = consumer.is_none_or(|consumer| {
            expected.schemas.iter().any(|schema| schema.format() == consumer.format())
        });
        let is_topics = |id| {
            expected.schemas.iter().any(|it| it.id() == Some(id) || SchemaId::Guid(it.guid) == id)
        };
        // A file that the user chose, or another topic's schema, may be the wrong one.
        let doubts_schema = match self.decoding().named(part) {
            Some(_) => !is_registered,
            None => {
                matches!(reading.cause, Some(BadPayload | Truncated | MissingRequiredField))
                    && !expected.schemas.is_empty()
                    && reading.schema_id.is_some_and(|id| !is_topics(id))
            }
        };
        Some(match reading.cause? {
            _ if reading.blame.is_some() => return reading.blame,
            BadSchema | SchemaUnavailable | Encrypted | IdHeaderCut => Blame::Reader,
            // Data of a registered version under another id was written against another registry.
            UnknownId if is_registered && reading.proof >= Proof::TopicSchema => return None,
            UnknownId => Blame::Reader,
            WrongSchemaId | BadJson | FormatMisfit => return None,
            IncompatibleSchema | WindowedKey | IdInHeaders => Blame::Consumer,
            // Avro's deserializers stop at the end of the value.
            TrailingNewline if reading.format == Some(Format::Avro) => Blame::Unknown,
            _ if doubts_schema => return None,
            // Where plain keys are usual, the producers probably intend them.
            PlainString if part == Part::Key && !self.trial(part).is_mostly_sound => return None,
            _ if reading.is_sound
                && consumer.is_some()
                && (!suits_topic || !self.trial(part).is_mostly_sound)
                && !expected.schemas.is_empty() =>
            {
                Blame::Consumer
            }
            // Only the sample suggests that the topic has schemas, and most of the sample does not
            // decode.
            _ if expected.basis == Some(Basis::Sample) && !self.trial(part).is_mostly_sound => {
                return None;
            }
            _ if reading.is_broken() => Blame::Record,
            _ if expected.schemas.is_empty() => return None,
            _ if suits_topic => Blame::Record,
            _ => return None,
        })
    }

    /// What the examples in the topic's sample show when they are decoded.
    pub(crate) fn trial(&self, part: Part) -> Trial {
        let profile = self.profile(part);
        *profile.trial.get_or_init(|| {
            let is_most = |is_it: &dyn Fn(Payload<'_>) -> bool| {
                let count = profile.examples(part).filter(|&it| is_it(it)).count();
                count * 2 > profile.examples(part).count()
            };
            let reading = |payload: Payload<'_>| self.diagnose(payload, Effort::Quick).best;
            let is_binary = profile.plain == Some(Holds::Bytes) && !profile.is_stated();
            let mut formats = [Format::Avro, Format::Protobuf].into_iter().filter(|_| is_binary);
            let is_sound = |it: &Payload<'_>| {
                !profile.is_stray(it) && self.fault(part, &reading(*it)).is_none()
            };
            let sound = profile.examples(part).filter(is_sound).count();
            let all = profile.examples(part).count();
            Trial {
                is_mostly_sound: sound * 2 > all,
                is_nearly_all_sound: sound * 4 >= all * 3,
                looks_like: formats
                    .find(|&format| is_most(&|it| reading(it).format == Some(format))),
            }
        })
    }
}
