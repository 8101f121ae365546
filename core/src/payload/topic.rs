//! What a topic's keys and values are meant to be. Plain JSON is a fault only among framed records.
//!
//! Two things tell: the subjects that the name strategies give the topic (`TOPIC-value`, and
//! `TOPIC-RECORD`), and the ids in its first records, which also finds subjects named after records.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, PoisonError};

use super::{Decoding, Known, Part, Payload, Wanted, subject_of};
use crate::input::Log;
use crate::record::Decoder;
use crate::scan::{self, Executor, Filter, Job, Piece, Scope, Step, Stream};
use crate::schema::split_context;
use crate::source::Origin;

/// The records at the start of a topic that are looked at.
const SAMPLE_SIZE: usize = 1000;
/// The distinct ids among them that are looked up.
const SAMPLED_IDS: usize = 32;

/// What one part of a topic's records should be.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expectation {
    /// The schemas that it uses, the likeliest first. With none, it need not be framed.
    pub schemas: Vec<Arc<Known>>,
    /// Whether most records have Confluent's framing, so that its consumers read no other.
    pub is_confluent: bool,
    /// What its ids are looked up with; see [`subject_of`].
    pub subject: String,
}

impl Expectation {
    #[inline]
    pub fn has(&self, schema: &Known) -> bool {
        self.schemas.iter().any(|own| own.key == schema.key || own.guid == schema.guid)
    }
}

/// For keys and for values.
pub(super) type Topic = [Expectation; 2];

#[derive(Default)]
struct Sample {
    payloads: usize,
    framed: usize,
    confluent: usize,
    ids: BTreeSet<Wanted>,
}

impl Decoding {
    /// Like [`Log::read`], for a job that decodes: it first learns from the start of each topic
    /// what its records are meant to be.
    pub fn read<J: Job>(
        &self,
        log: &Log,
        job: J,
        filter: &Filter,
        executor: &impl Executor,
    ) -> Stream<Step<J::Output>> {
        let filter = &filter.for_job(&job);
        let mut steps = scan::run(
            self.pieces(log, filter, Some(job.scope())),
            log.options,
            filter,
            job,
            executor,
        );
        let (decoding, mut last, mut warnings) = (self.clone(), None, None);
        // Which payloads stayed bytes is known, and the same for any split, only at the end.
        Box::new(std::iter::from_fn(move || {
            if warnings.is_none()
                && let Some(step) = steps.next()
            {
                last = step.as_ref().ok().map(|step| (step.origin.clone(), step.progress));
                return Some(step);
            }
            let finding =
                warnings.get_or_insert_with(|| decoding.0.undecoded.take().into_iter()).next();
            let (origin, progress) = last.clone()?;
            Some(Ok(Step::new(Default::default(), Some(finding?), origin, progress)))
        }))
    }

    pub(crate) fn pieces(&self, log: &Log, filter: &Filter, scope: Option<Scope>) -> Stream<Piece> {
        if !self.has_schemas() {
            return log.pieces_for(filter, scope);
        }
        let (decoding, limit) = (self.clone(), log.options.batch_size_limit());
        let mut sampled = HashSet::new();
        Box::new(log.pieces_for(filter, scope).inspect(move |piece| {
            let Ok(piece) = piece else { return };
            let name = decoding.topic_name(Some(&piece.origin));
            if !sampled.contains(name)
                && let Some(samples) = sample(piece, limit)
            {
                sampled.insert(name.to_owned());
                let topic = Arc::new(decoding.learn(name, &samples));
                let topics = decoding.0.topics.lock();
                topics.unwrap_or_else(PoisonError::into_inner).insert(name.into(), topic);
            }
        }))
    }

    /// A lone file may be named after its topic, as in `orders.log`.
    pub(crate) fn topic_name<'a>(&'a self, origin: Option<&'a Origin>) -> &'a str {
        let stated = origin.and_then(|it| it.topic.as_deref()).or(self.options().topic.as_deref());
        let stem = || origin?.file.as_deref()?.rsplit('/').next()?.strip_suffix(".log");
        let is_named = |stem: &&str| !stem.bytes().all(|byte| byte.is_ascii_digit());
        stated.or_else(|| stem().filter(is_named)).unwrap_or_default()
    }

    pub(super) fn topic(&self, name: &str) -> Arc<Topic> {
        let mut topics = self.0.topics.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(topic) = topics.get(name) {
            return topic.clone();
        }
        let topic = Arc::new(self.learn(name, &Default::default()));
        // What was learnt during an outage must not outlast it.
        topics.extend((!self.0.catalog.has_gaps()).then(|| (name.into(), topic.clone())));
        topic
    }

    fn learn(&self, topic: &str, samples: &[Sample; 2]) -> Topic {
        [Part::Key, Part::Value].map(|part| {
            let (sample, subject) = (&samples[part as usize], subject_of(topic, part));
            let mut schemas = Vec::from_iter(self.named(part).cloned());
            schemas.extend(self.by_name_strategy(topic, part));
            // Beside a subject of the topic's own, a stray id is a suspect and not a witness.
            if schemas.is_empty() && sample.framed * 2 >= sample.payloads {
                schemas = self.by_use(&sample.ids, &subject);
            }
            let mut seen = HashSet::new();
            schemas.retain(|schema| seen.insert(schema.key));
            Expectation {
                schemas,
                subject,
                is_confluent: sample.confluent * 2 > sample.payloads && self.named(part).is_none(),
            }
        })
    }

    fn by_name_strategy(&self, topic: &str, part: Part) -> Vec<Arc<Known>> {
        if topic.is_empty() {
            return Vec::new();
        }
        let subject = subject_of(topic, part);
        self.0.catalog.by_subject(&subject, |other| {
            let (_, other) = split_context(other);
            let record = other.strip_prefix(topic).and_then(|rest| rest.strip_prefix('-'));
            let is_record = |name: &str| !name.contains('-') && !["key", "value"].contains(&name);
            other == subject || part == Part::Value && record.is_some_and(is_record)
        })
    }

    /// The schemas with these ids, and the other versions of their subjects.
    fn by_use(&self, ids: &BTreeSet<Wanted>, subject: &str) -> Vec<Arc<Known>> {
        let find = |id: &Wanted| self.0.catalog.by_id(&id.clone().under(subject)).ok().flatten();
        let used = ids.iter().rev().filter_map(find);
        let mut schemas: Vec<_> = used.collect();
        let subjects: BTreeSet<_> =
            schemas.iter().filter_map(|schema| Some(schema.subjects.first()?.0.clone())).collect();
        schemas.extend(subjects.iter().flat_map(|name| self.0.catalog.by_subject(name, |_| false)));
        schemas
    }
}

/// `None` if the piece has no data record.
fn sample(piece: &Piece, limit: usize) -> Option<[Sample; 2]> {
    let (mut samples, mut decoder) = (<[Sample; 2]>::default(), Decoder::default());
    let (mut at, mut seen) = (0, 0);
    while let Some(batch) = piece.batch_at(at).filter(|_| seen < SAMPLE_SIZE) {
        at += batch.len();
        let Ok((header, decoded)) = decoder.open(batch, limit) else { break };
        if header.control {
            continue;
        }
        for record in decoded.records().iter().take(SAMPLE_SIZE) {
            seen += 1;
            samples[0].add(Payload::of(&record, Part::Key));
            samples[1].add(Payload::of(&record, Part::Value));
        }
    }
    (seen > 0).then_some(samples)
}

impl Sample {
    fn add(&mut self, payload: Payload<'_>) {
        self.payloads += usize::from(payload.bytes.is_some());
        let Some(frame) = payload.frame().filter(|frame| frame.has_likely_id()) else { return };
        self.framed += 1;
        self.confluent += usize::from(frame.framing.is_confluent());
        if self.ids.len() < SAMPLED_IDS {
            self.ids.extend(Wanted::of(&frame));
        }
    }
}
