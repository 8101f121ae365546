//! The types that a topic's subjects promise, for tables that see too little of it to learn them.

use std::collections::BTreeSet;

use super::Selection;
use super::census::Census;
use crate::payload::{Format, Holds, Part, read_as};
use crate::schema::Plan;

impl Selection {
    /// `seen` with every version of the part's subjects before it, so that the types of a poll do not
    /// depend on what it happens to hold. Any other table gets them only if it has no payload at all.
    pub(super) fn with_subjects(&self, part: Part, seen: &Census, is_final: bool) -> Census {
        let (decoding, polled) = (&self.decoding, self.log.polled_topics());
        if polled.is_none() && !(is_final && seen.is_empty()) {
            return seen.clone();
        }
        let own = self.log.origins(&self.filter).map(|it| decoding.topic_name(Some(it)).to_owned());
        let mut topics = match polled {
            Some(topics) => BTreeSet::from_iter(
                topics.iter().filter(|it| self.filter.topic.admits(Some(*it))).cloned(),
            ),
            None => own.collect(),
        };
        if topics.is_empty() {
            let only = || decoding.only_topic().filter(|_| polled.is_some() && seen.is_empty());
            topics
                .insert(decoding.options().topic.only().cloned().or_else(only).unwrap_or_default());
        }
        let schemas = topics.iter().flat_map(|topic| decoding.schemas_of_topic(topic, part));
        let plans = schemas.flat_map(|schema| {
            // A file of several messages is mostly there for its first.
            let plans = schema.plans.clone().unwrap_or_default();
            let used = Vec::from_iter(plans.iter().filter(|it| seen.has_type_of(it)).cloned());
            if used.is_empty() { plans.into_iter().take(1).collect() } else { used }
        });
        let as_read = |plan: Plan| match decoding.reader_schema(part) {
            Some(reader) => read_as(&plan, reader).ok(),
            None => Some(plan),
        };
        let plans = Vec::from_iter(plans.filter_map(as_read));
        let plain = match decoding.stated_format(part) {
            Some(Holds::Int32) => Some(Format::Int32),
            Some(Holds::Int64) => Some(Format::Int64),
            Some(Holds::Float64) => Some(Format::Float64),
            Some(Holds::Text | Holds::Uuid) => Some(Format::Text),
            // Most keys without a schema are text.
            None if part == Part::Key && polled.is_some() => Some(Format::Text),
            _ => None,
        };
        let plain = plain.filter(|_| plans.is_empty() && seen.is_empty());
        let mut census = Census::of(plans, plain);
        census.add(seen.clone());
        census
    }
}
