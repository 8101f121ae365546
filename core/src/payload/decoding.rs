//! The schemas and choices that hold for a whole run.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use serde::Deserialize;

use super::catalog::Catalog;
use super::connect::Envelopes;
use super::profile::Topic;
use super::reader::read_as;
use super::{
    Cache, Consumer, Content, Frame, Framing, Holds, Known, Part, Payload, Profile, Registry,
    SchemaId, Wanted, subject_of,
};
use crate::error::Error;
use crate::options::{Choice, Id, Partitions, Topics};
use crate::schema::{
    MessageChoice, NullSink, Options, Plan, Schema, SchemaError, SchemaKey, Schemas,
};

/// What the user knows beyond the bytes.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct DecodeOptions {
    /// The topic that the data is from, which leads to its subjects. Among named topics, it selects.
    #[serde(with = "Topics")]
    pub topic: Choice<String>,
    /// The partition that the data is from. Among named partitions, it selects.
    #[serde(with = "Partitions")]
    pub partition: Choice<i32>,
    /// The schema of keys that have no id, or an unknown one.
    #[serde(skip)]
    pub key_schema: Option<SchemaKey>,
    /// The schema of values that have no id, or an unknown one.
    #[serde(skip)]
    pub value_schema: Option<SchemaKey>,
    /// What the keys are, in place of what the subjects or a sample suggest.
    pub key_format: Option<Holds>,
    /// What the values are, in place of what the subjects or a sample suggest.
    pub value_format: Option<Holds>,
    /// The Protobuf message where the data does not say, or one of the types that an `.avsc` lists.
    pub message_type: Option<String>,
    /// Show what a consumer with this version of the schema gets.
    #[serde(with = "Id")]
    pub reader_schema_id: Option<SchemaId>,
    /// Show what a consumer with this schema gets. It need not be registered.
    #[serde(skip)]
    pub reader_schema: Option<SchemaKey>,
    /// What a lone payload is; in a log, what `expect` and the reader's schema are about.
    pub part: Option<Part>,
    /// The consumer's deserializer. What it cannot read is an error, even if it is valid.
    pub expect: Option<Consumer>,
    /// Check JSON against its JSON Schema.
    pub validate: bool,
    /// Show Debezium's dates and times as such, and not as the numbers that Avro has for them.
    pub debezium_times: bool,
    /// Show those, and Avro's `duration` and `big-decimal`, which most libraries leave as bytes.
    pub logical_types: bool,
    /// Show credentials, delegation tokens and sensitive settings in Kafka's own messages.
    pub show_secrets: bool,
}

impl DecodeOptions {
    /// What a lone payload is: a key if it is said to be, or if only a key's schema or format is.
    pub fn standalone_part(&self) -> Part {
        let is_key = (self.key_schema.is_some() || self.key_format.is_some())
            && (self.value_schema.is_none() && self.value_format.is_none());
        self.part.unwrap_or(if is_key { Part::Key } else { Part::Value })
    }
}

/// Schemas, and how to use them. The default has none. Cheap to clone.
#[derive(Clone, Default)]
pub struct Decoding(pub(super) Arc<Shared>);

#[derive(Default)]
pub(super) struct Shared {
    pub catalog: Arc<Catalog>,
    pub options: DecodeOptions,
    /// The schemas that the user named, for keys and for values.
    pub named: [Option<Arc<Known>>; 2],
    /// Schemas without an id, which are tried on frames whose id is unknown.
    pub files: Vec<Arc<Known>>,
    /// The schemas that another file imports or refers to.
    pub imported: OnceLock<Vec<SchemaKey>>,
    pub reader: Option<Arc<Known>>,
    /// Whether ids can be looked up, so that an unknown one is a fault.
    pub has_ids: bool,
    /// The profiles for standalone payloads.
    pub topics: Mutex<HashMap<String, Arc<Topic>>>,
    pub envelopes: Envelopes,
}

impl Decoding {
    /// `registries` are asked, in order, for what `schemas` lack.
    pub fn new(
        schemas: Schemas,
        registries: Vec<Box<dyn Registry>>,
        options: DecodeOptions,
    ) -> Result<Self, Error> {
        let has_id = |schema: Schema<'_>| schema.id().or(schema.definition().global_id).is_some();
        let has_ids = !registries.is_empty() || schemas.iter().any(has_id);
        Self::with_catalog(Arc::new(Catalog::new(schemas, registries)), has_ids, options)
    }

    /// The same schemas, compiled only once, with other choices and nothing learnt about topics.
    pub fn with_options(&self, options: DecodeOptions) -> Result<Self, Error> {
        Self::with_catalog(self.0.catalog.clone(), self.0.has_ids, options)
    }

    fn with_catalog(
        catalog: Arc<Catalog>,
        has_ids: bool,
        options: DecodeOptions,
    ) -> Result<Self, Error> {
        if options.reader_schema.is_some() && options.reader_schema_id.is_some() {
            return Err(Error::Invalid("give the reader's schema or its id, and not both".into()));
        }
        let mut named =
            [options.key_schema, options.value_schema].map(|key| Some(catalog.get(key?)));
        for (part, schema, format) in [
            (Part::Key, options.key_schema, options.key_format),
            (Part::Value, options.value_schema, options.value_format),
        ] {
            if let Some(format) = format.filter(|&it| schema.is_some() && it != Holds::Schema) {
                let (part, format) = (part.name(), format.name());
                return Err(Error::Invalid(format!(
                    "a {part} in the format {format} has no schema"
                )));
            }
        }
        let mut files = catalog
            .select(|it| it.id.is_none() && it.file.is_some() && named.iter().all(Option::is_none));
        files.retain(|file| Some(file.key) != options.reader_schema);
        let find_reader = |id| {
            let missing =
                || Error::Invalid(format!("the reader's schema {id} is not among the schemas"));
            let subject = subject_of(
                options.topic.only().map_or("", String::as_str),
                options.part.unwrap_or(Part::Value),
            );
            catalog
                .by_id(&Wanted::Id(id).under(&subject))
                .map_err(Error::Registry)?
                .ok_or_else(missing)
        };
        let reader = options.reader_schema_id.map(find_reader).transpose()?;
        let reader = options.reader_schema.map(|key| catalog.get(key)).or(reader);
        for known in named.iter().chain([&reader]).flatten() {
            known
                .plans
                .as_ref()
                .map_err(|error| Error::Invalid(format!("{}: {error}", known.title())))?;
        }
        if let Some((name, known)) =
            options.message_type.as_deref().zip(named.iter_mut().flatten().last())
            && let Ok(plans) = &known.plans
        {
            let chosen = MessageChoice::Name(name).choose(plans);
            let chosen = chosen.map_err(|error| Error::Invalid(error.to_string()))?;
            // Avro's data has no way to name one of a file's types.
            if chosen.message_indexes().is_none() {
                *known = Arc::new(Known { plans: Ok(vec![chosen.clone()]), ..Known::clone(known) });
            }
        }
        let (imported, topics, envelopes) = Default::default();
        Ok(Self(Arc::new(Shared {
            catalog,
            options,
            named,
            files,
            imported,
            reader,
            has_ids,
            topics,
            envelopes,
        })))
    }

    /// The ids that were met and not found, up to a limit. A host that cannot fetch while it
    /// decodes can get these, and decode again.
    pub fn wanted(&self) -> Vec<SchemaId> {
        let mut ids = Vec::from_iter(self.questions().iter().filter_map(Wanted::id));
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// The ids that were met and not found, as questions for a registry.
    pub fn questions(&self) -> Vec<Wanted> {
        self.0.catalog.missing()
    }

    /// The schemas that registries have given so far.
    pub fn fetched(&self) -> Vec<crate::schema::Definition> {
        self.0.catalog.fetched()
    }

    /// The options that it was made with.
    pub fn options(&self) -> &DecodeOptions {
        &self.0.options
    }

    /// The schema with this id. `subject` decides between contexts, and is empty if the topic is
    /// not known.
    pub(crate) fn schema(&self, id: SchemaId, subject: &str) -> Result<Option<Arc<Known>>, String> {
        self.0.catalog.by_id(&Wanted::Id(id).under(subject))
    }

    /// The schema that a frame names. `subject` is empty if the topic is not known.
    pub(crate) fn schema_of(
        &self,
        frame: &Frame<'_>,
        subject: &str,
    ) -> Result<Option<Arc<Known>>, String> {
        match (Wanted::of(frame).map(|it| it.under(subject)), frame.fingerprint) {
            (Some(wanted), _) if frame.has_likely_id() && frame.framing != Framing::Glue => {
                self.0.catalog.by_id(&wanted)
            }
            (Some(wanted), _) => Ok(self.0.catalog.by_unlikely_id(&wanted)),
            (_, Some(fingerprint)) => Ok(self.0.catalog.by_fingerprint(fingerprint)),
            _ => Ok(None),
        }
    }

    /// Whether the schema with a frame's id can be the one that the frame means. Apicurio numbers
    /// its schemas from 1, so if the user or the topic names another schema, an equal id is a
    /// coincidence.
    #[inline]
    pub(super) fn can_mean(
        &self,
        frame: &Frame<'_>,
        schema: &Known,
        part: Part,
        expected: &Profile,
    ) -> bool {
        let is_apicurio = matches!(frame.framing, Framing::Apicurio | Framing::ApicurioHeader);
        !is_apicurio
            || schema.definition.global_id.is_some()
            || self.named(part).is_none() && (expected.schemas.is_empty() || expected.has(schema))
    }

    /// Whether a payload that starts like `frame` has none, provided that the named schema takes it
    /// whole. Avro without a frame often starts with a 0 or a 1.
    #[inline]
    pub(super) fn may_be_bare(&self, frame: &Frame<'_>, expected: &Profile) -> bool {
        let is_unknown = || matches!(self.schema_of(frame, &expected.subject), Ok(None));
        expected.doubts(frame) && (!self.0.has_ids || !frame.has_likely_id() || is_unknown())
    }

    #[inline]
    pub(crate) fn reader_schema(&self, part: Part) -> Option<&Known> {
        self.0.reader.as_deref().filter(|_| part == self.part())
    }

    pub(crate) fn plan_to_show(&self, content: &Content, part: Part) -> Result<Plan, SchemaError> {
        let reader = self.reader_schema(part);
        reader.map_or_else(|| Ok(content.plan.clone()), |reader| read_as(&content.plan, reader))
    }

    pub(crate) fn named(&self, part: Part) -> Option<&Arc<Known>> {
        self.0.named[part as usize].as_ref()
    }

    pub(crate) fn stated_format(&self, part: Part) -> Option<Holds> {
        [self.0.options.key_format, self.0.options.value_format][part as usize]
    }

    /// The schema to use for a frame with an unknown id, if there is only one choice.
    #[inline]
    pub(super) fn stand_in(&self, part: Part) -> Option<&Arc<Known>> {
        let only_file = self.0.files.first().filter(|_| self.0.files.len() == 1 && !self.0.has_ids);
        self.named(part).or(only_file.filter(|_| part == self.part()))
    }

    /// The plans of all the schemas at hand.
    #[cfg(feature = "complete")]
    pub(crate) fn all_plans(&self) -> Vec<Plan> {
        let all = self.0.catalog.select(|_| true);
        all.iter().flat_map(|known| known.plans.iter().flatten()).cloned().collect()
    }

    /// The topic that the subjects at hand are named after, if that is only one.
    #[cfg(feature = "table")]
    pub(crate) fn only_topic(&self) -> Option<String> {
        let all = self.0.catalog.select(|it| it.subject.is_some());
        let subjects = all.iter().flat_map(|it| &it.subjects);
        let mut topics = subjects.filter_map(|it| it.0.strip_suffix("-value"));
        topics.next().filter(|&first| topics.all(|it| it == first)).map(Into::into)
    }

    /// Whether a schema that is not at hand may yet be fetched.
    #[cfg(feature = "complete")]
    pub(crate) fn has_registries(&self) -> bool {
        !self.0.catalog.registries.is_empty()
    }

    /// Whether a standalone value is exactly one value of the schema that its frame leads to.
    pub(crate) fn decodes(&self, value: &[u8]) -> bool {
        let (mut cache, payload) = (Cache::default(), Payload::new(Part::Value, Some(value), []));
        let outcome = self.reader(&mut cache, None).decode(payload, &mut NullSink);
        outcome.is_ok_and(|it| !it.lacks_schema() && it.warning.is_none() && !it.has_unknown_fields)
    }

    pub(crate) fn has_schemas(&self) -> bool {
        self.0.has_ids || !self.0.files.is_empty() || self.0.named.iter().any(Option::is_some)
    }

    /// Whether any option says that the input is data to decode.
    pub(crate) fn is_asked_for(&self) -> bool {
        let DecodeOptions { key_format, value_format, expect, part, .. } = self.0.options;
        self.has_schemas()
            || key_format.or(value_format).is_some()
            || expect.is_some()
            || part.is_some()
    }

    /// The part that the user asks about.
    pub(crate) fn part(&self) -> Part {
        self.0.options.part.unwrap_or(Part::Value)
    }

    pub(crate) fn consumer(&self, part: Part) -> Option<Consumer> {
        self.0.options.expect.filter(|_| part == self.part())
    }

    /// The message that the user named, or nothing.
    pub(super) fn message_type(&self, part: Part) -> &str {
        let is_for_part = part == Part::Value || self.named(Part::Value).is_none();
        self.0.options.message_type.as_deref().filter(|_| is_for_part).unwrap_or_default()
    }

    /// How values are shown.
    pub(crate) fn shown(&self) -> Options {
        let DecodeOptions { debezium_times, logical_types, .. } = self.0.options;
        Options {
            debezium_times: debezium_times || logical_types,
            rare_types: logical_types,
            ..Options::default()
        }
    }
}

impl fmt::Debug for Decoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Decoding").field(&self.0.options).finish()
    }
}
