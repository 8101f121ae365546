//! The schemas at hand, and those that a host fetches when they are first wanted.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Format, SchemaId};
use crate::limits::MAX_MISSING_SCHEMAS;
use crate::schema::{
    Definition, Guid, NullSink, Options, Plan, Schema, SchemaError, SchemaKey, Schemas,
};

/// What a [`Registry`] is asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    /// The schema with this id.
    Id(SchemaId),
    /// The versions of this subject.
    Subject(String),
    /// One version of a subject, which a schema refers to; -1 is the latest.
    Version(String, i32),
}

/// A place that the host can fetch schemas from. Each question is asked once.
pub trait Registry: Send + Sync {
    /// The schemas; none if there is no such thing. An error says why there is no answer.
    fn fetch(&self, wanted: &Wanted) -> Result<Vec<Definition>, String>;
}

/// A compiled schema, which is used without a lock.
#[derive(Debug)]
pub(crate) struct Known {
    pub key: SchemaKey,
    pub definition: Definition,
    pub guid: Guid,
    pub subjects: Vec<(String, i32)>,
    pub fingerprint: Option<u64>,
    pub plans: Result<Vec<Plan>, SchemaError>,
    /// Avro's `"bytes"`, which Confluent writes with no length, so that anything fits it.
    pub is_bytes: bool,
}

impl Known {
    pub fn new(schema: Schema<'_>) -> Self {
        let plans = schema.plans().map(<[Plan]>::to_vec);
        let takes_negative_length = |plan: &Plan, unprefixed_bytes| {
            let options = Options { exact: true, unprefixed_bytes, ..Options::default() };
            plan.decode(&[0x7f; 2], options, &mut NullSink).is_ok()
        };
        let is_bytes = plans
            .iter()
            .flatten()
            .any(|plan| takes_negative_length(plan, true) && !takes_negative_length(plan, false));
        Self {
            key: schema.key(),
            definition: schema.definition().clone(),
            guid: schema.guid(),
            subjects: schema.subjects().to_vec(),
            fingerprint: schema.fingerprint(),
            plans,
            is_bytes,
        }
    }

    pub fn format(&self) -> Format {
        self.definition.format.into()
    }

    pub fn id(&self) -> Option<SchemaId> {
        self.definition.id.map(SchemaId::Number)
    }

    /// How a sentence refers to it.
    pub fn title(&self) -> String {
        match (self.definition.id, self.subjects.first(), &self.definition.file) {
            (Some(id), Some((subject, version)), _) => {
                format!("schema {id} ({subject}, version {version})")
            }
            (Some(id), ..) => format!("schema {id}"),
            (None, _, Some(file)) => format!("the schema in {file}"),
            (None, ..) => format!("schema {}", self.guid),
        }
    }
}

#[derive(Default)]
pub(super) struct Catalog {
    state: Mutex<State>,
    registries: Vec<Box<dyn Registry>>,
}

#[derive(Default)]
struct State {
    schemas: Schemas,
    compiled: HashMap<SchemaKey, Arc<Known>>,
    /// What has been asked for, and why there was no answer.
    asked: BTreeMap<Wanted, Result<(), String>>,
    missing: usize,
}

impl State {
    fn known(&mut self, key: SchemaKey) -> Arc<Known> {
        let compile = || Arc::new(Known::new(self.schemas.get(key)));
        self.compiled.entry(key).or_insert_with(compile).clone()
    }

    fn find(&self, id: SchemaId) -> Option<SchemaKey> {
        let schema = match id {
            SchemaId::Number(number) => self.schemas.by_id(number),
            SchemaId::Guid(guid) => self.schemas.by_guid(guid),
        };
        schema.map(Schema::key)
    }
}

impl Catalog {
    pub fn new(schemas: Schemas, registries: Vec<Box<dyn Registry>>) -> Self {
        Self { state: Mutex::new(State { schemas, ..State::default() }), registries }
    }

    /// Held during a fetch, so that threads that want the same schema ask once.
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: SchemaKey) -> Arc<Known> {
        self.complete(&mut self.lock(), key)
    }

    /// An error means that a registry could not say.
    pub fn by_id(&self, id: SchemaId) -> Result<Option<Arc<Known>>, String> {
        let state = &mut self.lock();
        if state.find(id).is_none() {
            self.ask(state, Wanted::Id(id))?;
        }
        Ok(state.find(id).map(|key| self.complete(state, key)))
    }

    /// Asks only while few ids have been missed, so that these cannot use up the limit.
    pub fn by_unlikely_id(&self, id: SchemaId) -> Option<Arc<Known>> {
        let state = &mut self.lock();
        if state.find(id).is_none() && state.missing < MAX_MISSING_SCHEMAS / 50 {
            self.ask(state, Wanted::Id(id)).ok()?;
        }
        state.find(id).map(|key| self.complete(state, key))
    }

    pub fn by_fingerprint(&self, fingerprint: u64) -> Option<Arc<Known>> {
        let state = &mut self.lock();
        let key = state.schemas.by_fingerprint(fingerprint)?.key();
        Some(state.known(key))
    }

    /// The schemas of a subject, and of those that `is_related`; the latest versions first.
    pub fn by_subject(&self, subject: &str, is_related: impl Fn(&str) -> bool) -> Vec<Arc<Known>> {
        let state = &mut self.lock();
        if !self.registries.is_empty() {
            // A failure is kept for `failure`; without the subject there are only fewer guesses.
            let _ = self.ask(state, Wanted::Subject(subject.into()));
        }
        let rank = |schema: Schema<'_>| {
            let own =
                schema.subjects().iter().filter(|(name, _)| name == subject || is_related(name));
            Some((own.map(|(name, version)| (name == subject, *version)).max()?, schema.key()))
        };
        let mut ranked: Vec<_> = state.schemas.iter().filter_map(rank).collect();
        ranked.sort_unstable();
        ranked.into_iter().rev().map(|(_, key)| self.complete(state, key)).collect()
    }

    /// The schemas at hand that `selects`.
    pub fn select(&self, selects: impl Fn(&Definition) -> bool) -> Vec<Arc<Known>> {
        let state = &mut self.lock();
        let selected = state.schemas.iter().filter(|schema| selects(schema.definition()));
        let keys: Vec<_> = selected.map(Schema::key).collect();
        keys.into_iter().map(|key| state.known(key)).collect()
    }

    /// The ids that were looked for in vain.
    pub fn missing(&self) -> Vec<SchemaId> {
        let state = self.lock();
        let ids = state.asked.keys().filter_map(|wanted| match wanted {
            Wanted::Id(id) => state.find(*id).is_none().then_some(*id),
            _ => None,
        });
        ids.collect()
    }

    /// Why a registry gave no answer about an id.
    pub fn failure(&self) -> Option<String> {
        let state = self.lock();
        let mut ids =
            state.asked.iter().filter(|(wanted, _)| !matches!(wanted, Wanted::Subject(_)));
        ids.find_map(|(_, result)| result.clone().err())
    }

    fn complete(&self, state: &mut State, key: SchemaKey) -> Arc<Known> {
        while !state.compiled.contains_key(&key) {
            let missing = state.schemas.get(key).missing_references();
            let mut wanted = missing.into_iter().map(|it| Wanted::Version(it.subject, it.version));
            match wanted.find(|wanted| !state.asked.contains_key(wanted)) {
                Some(wanted)
                    if self.ask(state, wanted.clone()).is_ok()
                        && state.asked.contains_key(&wanted) => {}
                _ => break,
            }
        }
        state.known(key)
    }

    fn ask(&self, state: &mut State, wanted: Wanted) -> Result<(), String> {
        if let Some(result) = state.asked.get(&wanted) {
            return result.clone();
        }
        // Bytes that only look like frames have ever new ids, each of which would be a request.
        if state.missing >= MAX_MISSING_SCHEMAS {
            let refusal =
                format!("{MAX_MISSING_SCHEMAS} ids were not found, so no more are looked up");
            return if self.registries.is_empty() { Ok(()) } else { Err(refusal) };
        }
        let mut answer = Ok(Vec::new());
        for registry in &self.registries {
            match registry.fetch(&wanted) {
                Ok(found) if found.is_empty() => {}
                Ok(found) => {
                    answer = Ok(found);
                    break;
                }
                failure => answer = failure,
            }
        }
        let is_found = answer.as_ref().is_ok_and(|found| !found.is_empty());
        state.missing += usize::from(!is_found && matches!(wanted, Wanted::Id(_)));
        let result = answer.map(|found| {
            for definition in found {
                // It may have gained a subject.
                state.compiled.remove(&state.schemas.add(definition));
            }
        });
        state.asked.insert(wanted, result.clone());
        result
    }
}
