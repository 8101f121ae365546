//! The schemas at hand, found by any of their names and compiled on first use.

use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{
    Definition, Encryption, Format, Guid, MessageChoice, Plan, Reference, SchemaError, avro, json,
    protobuf, split_context,
};

/// Names one schema of a set, for as long as the set lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SchemaKey(usize);

#[derive(Debug)]
struct Entry {
    definition: Definition,
    guid: Guid,
    subjects: Vec<(String, i32)>,
    /// One plan, or for Protobuf one for each message.
    plans: OnceLock<Result<Vec<Plan>, SchemaError>>,
}

#[derive(Clone, Copy, Debug)]
struct Version {
    key: SchemaKey,
    deleted: bool,
}

/// A set of schemas. Threads may share it; only adding needs it alone.
#[derive(Debug, Default)]
pub struct Schemas {
    entries: Vec<Entry>,
    /// By id and context.
    ids: BTreeMap<(u64, String), SchemaKey>,
    guids: BTreeMap<Guid, SchemaKey>,
    subjects: BTreeMap<String, BTreeMap<i32, Version>>,
    fingerprints: OnceLock<BTreeMap<u64, SchemaKey>>,
    /// Failures are remembered like successes, until a new schema may have mended them.
    has_failures: AtomicBool,
}

impl Schemas {
    /// Adds a schema, in any order with those it refers to. Nothing is compiled yet, so a broken
    /// schema harms only its own records.
    ///
    /// The same id and text again only add a subject. Where different schemas claim one GUID, one
    /// version, or one id in one context, the first keeps it.
    pub fn add(&mut self, mut definition: Definition) -> SchemaKey {
        self.forget_failures();
        let place = definition.id.map(|id| (id, definition.context().to_owned()));
        let same = place.as_ref().and_then(|place| Some(self.get(*self.ids.get(place)?)));
        let same = same.filter(|known| known.text() == definition.text).map(Schema::key);
        let key = same.unwrap_or(SchemaKey(self.entries.len()));
        let guid = definition.stated_or_computed_guid();
        definition.qualify_references();
        self.guids.entry(guid).or_insert(key);
        if let Some(place) = place {
            self.ids.entry(place).or_insert(key);
        }
        let registration = definition.subject.clone().zip(definition.version);
        let deleted = definition.deleted;
        if same.is_none() {
            let plans = OnceLock::new();
            self.entries.push(Entry { definition, guid, subjects: Vec::new(), plans });
        }
        if let Some(registration) = registration {
            self.register(registration, Version { key, deleted });
        }
        key
    }

    fn register(&mut self, registration: (String, i32), version: Version) {
        let versions = self.subjects.entry(registration.0.clone()).or_default();
        let known = versions.entry(registration.1).or_insert(version);
        if known.key == version.key {
            *known = version;
        }
        let subjects = &mut self.entries[version.key.0].subjects;
        if !subjects.contains(&registration) {
            subjects.push(registration);
        }
    }

    fn forget_failures(&mut self) {
        self.fingerprints.take();
        if std::mem::take(self.has_failures.get_mut()) {
            for entry in &mut self.entries {
                if matches!(entry.plans.get(), Some(Err(_))) {
                    entry.plans.take();
                }
            }
        }
    }

    /// The schema that [`Schemas::add`] of this set returned `key` for.
    #[inline]
    pub fn get(&self, key: SchemaKey) -> Schema<'_> {
        Schema { set: self, key, entry: &self.entries[key.0] }
    }

    /// Every schema, in the order of adding.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Schema<'_>> {
        (0..self.entries.len()).map(|index| self.get(SchemaKey(index)))
    }

    /// Whether there is no schema.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The schema with this registry id: the default context's, or else the only one.
    pub fn by_id(&self, id: u64) -> Option<Schema<'_>> {
        Self::choose(self.with_id(id), "")
    }

    /// The schema with this id in each context, the default one first.
    pub(crate) fn with_id(&self, id: u64) -> impl Iterator<Item = Schema<'_>> {
        let places = self.ids.range((id, String::new())..);
        places.take_while(move |(place, _)| place.0 == id).map(|(_, &key)| self.get(key))
    }

    /// Of those, the one that a registry gives for `subject`: the first that is registered under it
    /// in its context, or else the default context's. Failing both, the only one.
    pub(crate) fn choose<'a>(
        rivals: impl Iterator<Item = Schema<'a>>,
        subject: &str,
    ) -> Option<Schema<'a>> {
        let rivals: Vec<_> = rivals.collect();
        let has_subject =
            |it: &&Schema<'_>| it.subjects().iter().any(|(own, _)| split_context(own).1 == subject);
        let is_usual = |it: &&Schema<'_>| rivals.len() == 1 || it.definition().context().is_empty();
        rivals.iter().find(has_subject).or(rivals.first().filter(is_usual)).copied()
    }

    /// The schema with this GUID, stated or computed.
    pub fn by_guid(&self, guid: Guid) -> Option<Schema<'_>> {
        self.guids.get(&guid).map(|&key| self.get(key))
    }

    /// A version of a subject; for `None`, the latest that is not deleted.
    pub fn by_subject(&self, subject: &str, version: Option<i32>) -> Option<Schema<'_>> {
        let versions = self.subjects.get(subject)?;
        let found = match version {
            Some(version) => versions.get(&version),
            None => versions.values().rfind(|version| !version.deleted),
        };
        found.map(|version| self.get(version.key))
    }

    /// The Avro schema with this [`Schema::fingerprint`]. The first call compiles every Avro schema.
    pub fn by_fingerprint(&self, fingerprint: u64) -> Option<Schema<'_>> {
        let index = self.fingerprints.get_or_init(|| {
            let mut index = BTreeMap::new();
            for schema in self.iter() {
                if let Some(fingerprint) = schema.fingerprint() {
                    index.entry(fingerprint).or_insert(schema.key);
                }
            }
            index
        });
        index.get(&fingerprint).map(|&key| self.get(key))
    }

    fn by_reference(&self, reference: &Reference) -> Option<Schema<'_>> {
        self.by_subject(&reference.subject, Some(reference.version).filter(|&number| number != -1))
    }
}

/// One schema of a set.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    set: &'a Schemas,
    key: SchemaKey,
    entry: &'a Entry,
}

impl<'a> Schema<'a> {
    /// What finds it again in its set.
    pub fn key(self) -> SchemaKey {
        self.key
    }

    /// The definition, as it was first added.
    pub fn definition(self) -> &'a Definition {
        &self.entry.definition
    }

    /// Its language.
    pub fn format(self) -> Format {
        self.entry.definition.format
    }

    /// Its text.
    pub fn text(self) -> &'a str {
        &self.entry.definition.text
    }

    /// Its id in a registry.
    pub fn id(self) -> Option<u64> {
        self.entry.definition.id
    }

    /// Its Confluent GUID.
    pub fn guid(self) -> Guid {
        self.entry.guid
    }

    /// Every subject and version that it is registered as.
    pub fn subjects(self) -> &'a [(String, i32)] {
        &self.entry.subjects
    }

    /// Avro's CRC-64 of the canonical form, which the single-object encoding stores little-endian.
    /// `None` for other formats, and for a schema that does not compile.
    pub fn fingerprint(self) -> Option<u64> {
        (self.format() == Format::Avro).then(|| self.plans().ok()?.first()?.fingerprint())?
    }

    /// The references, at any depth, that are not in the set. Adding them may reveal more.
    pub fn missing_references(self) -> Vec<Reference> {
        let missing = self.references().into_iter().filter(|(_, found)| found.is_none());
        missing.map(|(reference, _)| reference.clone()).collect()
    }

    /// Every plan: the one of an Avro or JSON schema and any types that it lists, or one for each message of a Protobuf file,
    /// nested ones too, in the order of their indexes.
    #[inline]
    pub fn plans(self) -> Result<&'a [Plan], SchemaError> {
        self.entry.plans.get_or_init(|| self.compile()).as_deref().map_err(Clone::clone)
    }

    /// The plan for one message. Avro and JSON schemas have one plan, whatever `message` says.
    #[inline]
    pub fn plan(self, message: MessageChoice<'_>) -> Result<&'a Plan, SchemaError> {
        let message =
            if self.format() == Format::Protobuf { message } else { MessageChoice::First };
        message.choose(self.plans()?)
    }

    fn compile(self) -> Result<Vec<Plan>, SchemaError> {
        let plans = match (self.missing_references().into_iter().next(), self.format()) {
            // Ciphertext may decode by chance, so there must be no plan to try on it.
            _ if self.definition().encryption == Some(Encryption::Payload) => {
                Err(SchemaError::Encrypted)
            }
            (Some(missing), _) => Err(SchemaError::MissingReference(missing)),
            (None, Format::Avro) => avro::compile(self),
            (None, Format::Protobuf) => protobuf::compile(self),
            (None, Format::Json) => json::compile(self).map(|plan| vec![plan]),
        };
        self.set.has_failures.fetch_or(plans.is_err(), Ordering::Relaxed);
        plans
    }

    /// Its references and theirs, nearest first, each once.
    pub(super) fn references(self) -> Vec<(&'a Reference, Option<Schema<'a>>)> {
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        let mut queue = std::collections::VecDeque::from([self]);
        while let Some(schema) = queue.pop_front() {
            for reference in &schema.definition().references {
                if seen.insert(reference) {
                    let found = self.set.by_reference(reference);
                    queue.extend(found);
                    all.push((reference, found));
                }
            }
        }
        all
    }

    /// The plain file that an import of `path` means: one whose path ends so, or else one of that
    /// name, since files that are dropped on a page lose their folders.
    pub(super) fn neighbour(self, path: &str) -> Option<Schema<'a>> {
        let files = self.neighbours();
        let ending_in = |end: &str| {
            let is_whole = |before: &str| before.is_empty() || before.ends_with('/');
            files.iter().find(|(own, _)| own.strip_suffix(end).is_some_and(is_whole))
        };
        let name = path.rsplit('/').next()?;
        let bare = || files.iter().find(|(own, _)| *own == name);
        ending_in(path).or_else(bare).map(|&(_, schema)| schema)
    }

    /// The other plain files of its format with their paths, those in the nearest folder first.
    pub(super) fn neighbours(self) -> Vec<(&'a str, Schema<'a>)> {
        let others = self
            .set
            .iter()
            .filter(|other| other.format() == self.format() && other.key != self.key);
        let mut files: Vec<_> =
            others.filter_map(|other| Some((other.definition().file.as_deref()?, other))).collect();
        let own = self.definition().file.as_deref().unwrap_or_default();
        files.sort_by_key(|(path, _)| {
            let shared = path.split('/').zip(own.split('/')).take_while(|(a, b)| a == b).count();
            (std::cmp::Reverse(shared), path.matches('/').count())
        });
        files
    }
}
