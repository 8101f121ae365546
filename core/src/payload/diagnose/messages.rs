//! Protobuf data does not name its message, and two messages may have the same fields.

use std::sync::Arc;

use super::{Case, Proof};
use crate::payload::{Content, Decoding, Frame, Known, Part, Payload, Profile};
use crate::schema::Plan;

impl Decoding {
    /// The Protobuf messages that the sound examples of a topic name.
    pub(crate) fn messages_in<'p>(&self, profile: &'p Profile, part: Part) -> &'p [String] {
        let name = |payload: Payload<'_>| {
            let frame = profile.likely_frame(&payload)?;
            let fit = frame.fit(&self.schema_of(&frame, &profile.subject).ok()??).ok()?;
            let (plan, is_named) = (fit.content.plan, fit.decoded.unknown_fields == 0);
            plan.message_indexes().filter(|_| is_named).and(plan.full_name()).map(str::to_owned)
        };
        profile.messages.get_or_init(|| {
            let names =
                std::collections::BTreeSet::from_iter(profile.examples(part).filter_map(name));
            names.into_iter().collect()
        })
    }
}

impl Case<'_> {
    /// Prefers a message that the topic holds to the one that was found first. If several of those
    /// fit, nothing tells which was meant.
    pub(super) fn among_messages(
        &self,
        (first, proof): (Content, Proof),
        read: impl Fn(&Arc<Known>, &Plan) -> Option<Content>,
    ) -> (Content, Proof) {
        let is_open = first.plan.message_indexes().is_some()
            && self.decoding.message_type(self.part).is_empty();
        let Some(schema) = first.schema.clone().filter(|_| is_open) else { return (first, proof) };
        let held = self.decoding.messages_in(self.expected, self.part);
        let is_held = |plan: &&Plan| held.iter().any(|it| Some(it.as_str()) == plan.full_name());
        let plans = schema.plans.iter().flatten().filter(is_held);
        let mut fits = plans.filter_map(|plan| read(&schema, plan));
        match (fits.next(), fits.next()) {
            (Some(one), Some(_)) => (one, Proof::SomeMessages),
            (one, _) => (one.unwrap_or(first), proof),
        }
    }

    /// The same for bytes.
    pub(super) fn among_messages_of_data(&self, found: (Content, Proof)) -> (Content, Proof) {
        let body = found.0.body.clone();
        self.among_messages(found, |schema, plan| {
            Some(Frame::bare(&body, plan.full_name()?).clean_fit(schema)?.content)
        })
    }
}
