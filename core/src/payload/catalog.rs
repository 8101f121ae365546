//! The schemas at hand, and those that a host fetches when they are first wanted.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Format, SchemaId, Wanted};
use crate::limits::{MAX_FETCHED_REFERENCES, MAX_MISSING_SCHEMAS};
use crate::schema::{
    Definition, Guid, NullSink, Options, Plan, Schema, SchemaError, SchemaKey, Schemas,
};

/// A place that the host can fetch schemas from. Each question is asked once, unless it expires.
pub trait Registry: Send + Sync {
    /// The schemas; none if there is no such thing. An error says why there is no answer.
    fn fetch(&self, wanted: &Wanted) -> Result<Vec<Definition>, String>;

    /// Whether it is time to ask again for what it lacked or failed to say. Only
    /// [`Decoding::begin`](super::Decoding::begin) calls this, and then forgets those answers.
    fn expire(&self) -> bool {
        false
    }
}

/// A compiled schema, which is used without a lock.
#[derive(Clone, Debug)]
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
            (None, ..) => match self.definition.global_id {
                Some(id) => format!("the schema with the global id {id}"),
                None => format!("schema {}", self.guid),
            },
        }
    }
}

/// The first schema that came, or why there was no answer.
type Answer = Result<Option<SchemaKey>, String>;

#[derive(Default)]
pub(super) struct Catalog {
    state: Mutex<State>,
    pub registries: Vec<Box<dyn Registry>>,
    /// The last of the schemas that were not fetched.
    last_given: Option<SchemaKey>,
    /// Held during a fetch, so that threads that want the same schema ask once.
    turn: Mutex<()>,
    /// Whether a cached answer may expire.
    is_unsettled: AtomicBool,
    /// How often answers have expired.
    round: AtomicU64,
    /// How often a lookup has ended in a registry's failure.
    failures: AtomicU64,
}

#[derive(Default)]
struct State {
    schemas: Schemas,
    compiled: HashMap<SchemaKey, Arc<Known>>,
    asked: BTreeMap<Wanted, Answer>,
    missing: usize,
    last_failure: Option<String>,
}

impl State {
    fn known(&mut self, key: SchemaKey) -> Arc<Known> {
        let compile = || Arc::new(Known::new(self.schemas.get(key)));
        self.compiled.entry(key).or_insert_with(compile).clone()
    }

    fn add(&mut self, found: Vec<Definition>) -> Option<SchemaKey> {
        let keys: Vec<_> = found.into_iter().map(|it| self.schemas.add(it)).collect();
        // Compile anew those that may have gained a subject, or a reference that they lacked.
        self.compiled.retain(|key, known| known.plans.is_ok() && !keys.contains(key));
        keys.first().copied()
    }
}

impl Catalog {
    pub fn new(schemas: Schemas, registries: Vec<Box<dyn Registry>>) -> Self {
        let last_given = schemas.iter().last().map(Schema::key);
        let state = Mutex::new(State { schemas, ..State::default() });
        Self { state, registries, last_given, ..Self::default() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The compiled schema, with those of its references that are available.
    pub fn get(&self, key: SchemaKey) -> Arc<Known> {
        self.complete(key).unwrap_or_else(|_| self.lock().known(key))
    }

    /// The schema with this id, if there is one. An error means that a registry did not answer.
    pub fn by_id(&self, wanted: &Wanted) -> Result<Option<Arc<Known>>, String> {
        self.look_up(wanted, MAX_MISSING_SCHEMAS)
    }

    /// Looks up a doubtful id, but only while few have been missed, so that such ids cannot use up
    /// the limit.
    pub fn by_unlikely_id(&self, wanted: &Wanted) -> Option<Arc<Known>> {
        self.look_up(wanted, MAX_MISSING_SCHEMAS / 50).ok()?
    }

    fn look_up(&self, wanted: &Wanted, limit: usize) -> Result<Option<Arc<Known>>, String> {
        let state = self.lock();
        let (key, is_new) = (self.find(&state, wanted), !state.asked.contains_key(wanted));
        // Bytes that only look like frames give endless new ids, and each would cost a request.
        if key.is_none() && is_new && state.missing >= limit {
            let refusal = format!("{limit} ids were not found, so no more are looked up");
            return if self.registries.is_empty() { Ok(None) } else { Err(refusal) };
        }
        drop(state);
        let key = key.map_or_else(|| self.require(wanted), |key| Ok(Some(key)))?;
        key.map(|key| self.complete(key)).transpose()
    }

    fn find(&self, state: &State, wanted: &Wanted) -> Option<SchemaKey> {
        let fetched = state.asked.get(wanted).and_then(|answer| *answer.as_ref().ok()?);
        fetched.or_else(|| wanted.find(&state.schemas, self.last_given))
    }

    pub fn by_fingerprint(&self, fingerprint: u64) -> Option<Arc<Known>> {
        let state = &mut self.lock();
        let key = state.schemas.by_fingerprint(fingerprint)?.key();
        Some(state.known(key))
    }

    /// The schemas of a subject, and of those that `is_related`; the latest versions first.
    pub fn by_subject(&self, subject: &str, is_related: impl Fn(&str) -> bool) -> Vec<Arc<Known>> {
        if !self.registries.is_empty() {
            // If files give the topic's schemas, a registry is needed only for ids.
            let wanted = &Wanted::Subject(subject.into());
            _ = if self.last_given.is_some() { self.ask(wanted) } else { self.require(wanted) };
        }
        let rank = |schema: Schema<'_>| {
            let own =
                schema.subjects().iter().filter(|(name, _)| name == subject || is_related(name));
            Some((own.map(|(name, version)| (name == subject, *version)).max()?, schema.key()))
        };
        let mut ranked: Vec<_> = self.lock().schemas.iter().filter_map(rank).collect();
        ranked.sort_unstable();
        ranked.into_iter().rev().map(|(_, key)| self.get(key)).collect()
    }

    /// The schemas at hand that `selects`.
    pub fn select(&self, selects: impl Fn(&Definition) -> bool) -> Vec<Arc<Known>> {
        let state = &mut self.lock();
        let selected = state.schemas.iter().filter(|schema| selects(schema.definition()));
        let keys: Vec<_> = selected.map(Schema::key).collect();
        keys.into_iter().map(|key| state.known(key)).collect()
    }

    /// The schemas that registries have given.
    pub fn fetched(&self) -> Vec<Definition> {
        let state = self.lock();
        let fetched = state.schemas.iter().filter(|it| Some(it.key()) > self.last_given);
        fetched.map(|it| it.definition().clone()).collect()
    }

    /// The ids that were looked up and not found.
    pub fn missing(&self) -> Vec<Wanted> {
        let state = self.lock();
        let is_missing = |it: &&Wanted| it.id().is_some() && self.find(&state, it).is_none();
        state.asked.keys().filter(is_missing).cloned().collect()
    }

    /// Why a registry last left a lookup without an answer.
    pub fn failure(&self) -> Option<String> {
        self.lock().last_failure.clone()
    }

    pub fn failures(&self) -> u64 {
        self.failures.load(Relaxed)
    }

    /// Whether a failure is cached in place of an answer.
    pub fn has_gaps(&self) -> bool {
        self.lock().asked.values().any(Result::is_err)
    }

    #[inline]
    pub fn round(&self) -> u64 {
        self.round.load(Relaxed)
    }

    /// Forgets the failures and what was not found, once a registry says that they have expired.
    pub fn renew(&self) {
        if self.is_unsettled.load(Relaxed)
            && self.registries.iter().filter(|registry| registry.expire()).count() > 0
        {
            let state = &mut self.lock();
            state.asked.retain(|_, answer| matches!(answer, Ok(Some(_))));
            state.missing = 0;
            self.is_unsettled.store(false, Relaxed);
            self.round.fetch_add(1, Relaxed);
        }
    }

    /// Compiles a schema, and fetches each reference that turns out to be missing.
    fn complete(&self, key: SchemaKey) -> Result<Arc<Known>, String> {
        let mut fetched = Vec::new();
        loop {
            let known = self.lock().known(key);
            let Err(SchemaError::MissingReference(missing)) = &known.plans else {
                return Ok(known);
            };
            let wanted = Wanted::Version(missing.subject.clone(), missing.version);
            let is_stuck = fetched.len() == MAX_FETCHED_REFERENCES || fetched.contains(&wanted);
            if is_stuck || self.require(&wanted)?.is_none() {
                return Ok(known);
            }
            fetched.push(wanted);
        }
    }

    /// Asks for a schema that a verdict depends on, so a failure counts as a failure of the run.
    fn require(&self, wanted: &Wanted) -> Answer {
        let answer = self.ask(wanted);
        if !matches!(answer, Ok(Some(_))) {
            self.is_unsettled.store(true, Relaxed);
        }
        if let Err(failure) = &answer {
            self.lock().last_failure = Some(failure.clone());
            self.failures.fetch_add(1, Relaxed);
        }
        answer
    }

    /// Asks the registries. Threads that need only cached schemas do not wait for it.
    fn ask(&self, wanted: &Wanted) -> Answer {
        let kept = || self.lock().asked.get(wanted).cloned();
        kept().unwrap_or_else(|| {
            let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
            kept().unwrap_or_else(|| self.fetch(wanted))
        })
    }

    fn fetch(&self, wanted: &Wanted) -> Answer {
        let mut result = Ok(Vec::new());
        for registry in &self.registries {
            match registry.fetch(wanted) {
                Ok(found) if found.is_empty() => {}
                // A failure ends the search, as a later registry may have another schema under that
                // id.
                answer => {
                    result = answer;
                    break;
                }
            }
        }
        let state = &mut self.lock();
        let answer = result.map(|found| (!found.is_empty()).then(|| state.add(found))?);
        state.missing += usize::from(!matches!(answer, Ok(Some(_))) && wanted.id().is_some());
        state.asked.insert(wanted.clone(), answer.clone());
        answer
    }
}
