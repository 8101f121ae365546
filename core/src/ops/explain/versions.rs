//! What has changed between the schemas in the data and a consumer's own.

use serde::Serialize;

use crate::finding::{Blame, Code, Finding};
use crate::payload::{Decoding, Known, Part, SchemaId};
use crate::schema::{Effect, FieldChange};

/// How the reader's schema differs from one that has written data.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SchemaChanges {
    /// The id of the writer's schema.
    pub schema_id: Option<SchemaId>,
    /// How a sentence refers to that schema.
    pub title: String,
    /// The fields that differ.
    pub fields: Vec<FieldChange>,
}

impl SchemaChanges {
    /// `None` without a reader's schema for `part`.
    #[cfg(feature = "complete")]
    pub(super) fn of(decoding: &Decoding, part: Part, writer: &Known) -> Option<Self> {
        let (reader, plans) = (decoding.reader_schema(part)?, writer.plans.as_ref().ok()?);
        let mut changes = crate::schema::Changes::default();
        for (index, plan) in plans.iter().enumerate() {
            let read = crate::payload::counterpart(plan, reader).ok();
            // The first message is nearly always the one that is sent, and holds the others.
            match read.filter(|it| index == 0 || it.full_name() == plan.full_name()) {
                Some(read) if index == 0 => plan.changes(read, &mut changes),
                Some(read) => changes.within(plan.full_name()?, |it| plan.changes(read, it)),
                None => {}
            }
        }
        Some(Self { schema_id: writer.id(), title: writer.title(), fields: changes.list })
    }

    #[cfg(not(feature = "complete"))]
    pub(super) fn of(_: &Decoding, _: Part, _: &Known) -> Option<Self> {
        None
    }

    /// A warning for each change that gives a wrong value and no error.
    pub(super) fn findings(&self) -> impl Iterator<Item = Finding> {
        let silent =
            self.fields.iter().filter(|it| matches!(it.effect, Effect::Dropped | Effect::Misread));
        silent.map(|change| {
            let message = format!("With {}: {}", self.title, change.sentence());
            let fix = "Give the consumer a schema that has the field as it was written. To change a type, add a new field.";
            Finding::warning(Code::FieldMisread, message, fix).blaming(Blame::Consumer)
        })
    }
}
