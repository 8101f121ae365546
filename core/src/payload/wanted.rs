//! What a frame asks of a registry, and which schema at hand answers that.

use serde::{Deserialize, Serialize};

use super::profile::Name;
use super::{Frame, Framing, Part, SchemaId};
use crate::schema::{Schema, SchemaKey, Schemas};

/// What a [`Registry`](super::Registry) is asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Wanted {
    /// The schema with this GUID, or with this id in the default context.
    Id(SchemaId),
    /// The versions of this subject.
    Subject(String),
    /// One version of a subject, which a schema refers to; -1 is the latest.
    Version(String, i32),
    /// The schema with this id, in the context where this subject has it, or else the default one.
    IdOfSubject(u64, String),
    /// What Apicurio's header `globalId` names.
    GlobalId(u64),
    /// What Apicurio's header `contentId` names.
    ContentId(u64),
    /// Apicurio's 8-byte id before the data, which is a global id unless the producer was set
    /// otherwise.
    LongId(u64),
}

/// The subject that clients send with an id; empty if the topic is.
pub(crate) fn subject_of(topic: &str, part: Part) -> String {
    if topic.is_empty() { String::new() } else { format!("{topic}-{}", part.name()) }
}

impl Wanted {
    pub(super) fn of(frame: &Frame<'_>) -> Option<Self> {
        Self::named(frame.name())
    }

    pub(super) fn named((id, _, framing, has_global_id): Name) -> Option<Self> {
        Some(match (id?, framing) {
            (SchemaId::Number(id), Framing::Apicurio) => Self::LongId(id),
            (SchemaId::Number(id), _) if has_global_id => Self::GlobalId(id),
            (SchemaId::Number(id), Framing::ApicurioHeader) => Self::ContentId(id),
            (id, _) => Self::Id(id),
        })
    }

    /// This question for a payload of `subject`, which is empty if the topic is not known.
    pub(super) fn under(self, subject: &str) -> Self {
        match self {
            Self::Id(SchemaId::Number(id)) if !subject.is_empty() => {
                Self::IdOfSubject(id, subject.into())
            }
            other => other,
        }
    }

    /// The id in the frame, if it is about one.
    pub fn id(&self) -> Option<SchemaId> {
        match *self {
            Self::Id(id) => Some(id),
            Self::Subject(_) | Self::Version(..) => None,
            Self::IdOfSubject(id, _)
            | Self::GlobalId(id)
            | Self::ContentId(id)
            | Self::LongId(id) => Some(SchemaId::Number(id)),
        }
    }

    /// The schema at hand that answers it. Those up to `last_given` are the user's, and come first.
    /// A fetched one answers only for its own subject, since another may mean another context.
    pub(super) fn find(&self, set: &Schemas, last_given: Option<SchemaKey>) -> Option<SchemaKey> {
        let is_given = |schema: &Schema<'_>| Some(schema.key()) <= last_given;
        let id = match self.id()? {
            SchemaId::Guid(guid) => return set.by_guid(guid).map(Schema::key),
            SchemaId::Number(id) => id,
        };
        let global =
            || set.iter().take_while(is_given).find(|it| it.definition().global_id == Some(id));
        let numbered = |subject| Schemas::choose(set.with_id(id).filter(is_given), subject);
        let found = match self {
            Self::IdOfSubject(_, subject) => {
                let has_subject = |it: &Schema<'_>| it.subjects().iter().any(|it| it.0 == *subject);
                numbered(subject).or_else(|| set.with_id(id).find(has_subject))
            }
            // A file's name does not say which numbering it is of.
            Self::GlobalId(_) | Self::LongId(_) => {
                let is_global = |it: Schema<'_>| it.definition().global_id.is_some();
                let has_global = set.iter().take_while(is_given).any(is_global);
                if has_global { global() } else { numbered("") }
            }
            _ => numbered(""),
        };
        found.map(Schema::key)
    }
}
