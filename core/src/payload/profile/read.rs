//! Scans that decode. Each piece's origin carries its topic's profile, to whichever thread or
//! object gets to a payload first; so a scan that decodes nothing takes no sample of a file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::Topic;
use super::changes::{Profiles, Watching};
use super::places::{sample_of, sampling_start, topic_key};
use crate::broker_files::FileName;
use crate::log::Log;
use crate::payload::internal::Undecoded;
use crate::payload::{Cache, Decoding, Reader};
use crate::scan::{self, Executor, Filter, Found, Job, Piece, Scope, Step, Stream};
use crate::source::{Attachment, Origin, ReadError};

/// A topic's profile, which is decided on first use.
pub(crate) struct Pending {
    decoding: Decoding,
    log: Log,
    key: String,
    name: String,
    topic: OnceLock<Arc<Topic>>,
    /// Why there is no sample, until that is reported.
    failure: Mutex<Option<ReadError>>,
    pub(in crate::payload) undecoded: Arc<Undecoded>,
}

impl Pending {
    #[inline]
    pub fn of(origin: &Origin) -> Option<&Self> {
        origin.attachment.0.as_ref()?.downcast_ref()
    }

    #[inline]
    pub fn topic(&self) -> &Arc<Topic> {
        self.topic.get_or_init(|| {
            let sample = sample_of(&self.log, &self.key).unwrap_or_else(|error| {
                *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
                Arc::default()
            });
            Arc::new(self.decoding.decide(&self.name, &sample))
        })
    }

    /// The profile, if a payload has needed it.
    #[inline]
    pub fn decided(&self) -> Option<&Arc<Topic>> {
        self.topic.get()
    }

    /// Fails once if the sample could not be read, since payloads were then judged without it.
    pub fn check(origin: &Origin) -> Result<(), ReadError> {
        let failure = Self::of(origin).and_then(|it| it.failure.lock().ok()?.take());
        failure.map_or(Ok(()), Err)
    }
}

/// Gives origins the profiles of their topics.
struct Attacher {
    decoding: Decoding,
    log: Log,
    is_sequential: bool,
    topics: BTreeMap<String, Attachment>,
    undecoded: Arc<Undecoded>,
}

impl Attacher {
    fn new(decoding: &Decoding, log: &Log) -> Self {
        let (decoding, log, is_sequential) = (decoding.clone(), log.clone(), log.is_sequential());
        Self { decoding, log, is_sequential, topics: BTreeMap::new(), undecoded: Arc::default() }
    }

    /// The pieces of its log, each with its profile.
    fn pieces(mut self, filter: &Filter, scope: Option<Scope>, is_live: bool) -> Stream<Piece> {
        let log = &self.log;
        let pieces = if log.has_record_sets() {
            let must_not_wait: fn(&Found) -> bool = match is_live && log.size(filter).is_none() {
                true if log.is_capture() => |_| true,
                // A dump's reader reports progress once it has used up the input that has arrived.
                true => |found| matches!(found, Found::Progress(_)),
                false => |_| false,
            };
            let whole = log.clone();
            let staged = log.with_sets_through(move |found| {
                sampling_start(found, batches_of_set, whole.clone(), must_not_wait)
            });
            staged.pieces_for(filter, scope)
        } else if log.is_sequential() && cfg!(feature = "complete") {
            let must_not_wait: fn(&Piece) -> bool = if is_live { |_| true } else { |_| false };
            sampling_start(
                log.pieces_for(filter, scope),
                batches_of_piece,
                log.clone(),
                must_not_wait,
            )
        } else {
            log.pieces_for(filter, scope)
        };
        Box::new(pieces.map(move |piece| {
            let mut piece = piece?;
            // A batch that is opened by itself keeps the profile of the log that it came from.
            if !piece.batches.is_empty() && Pending::of(&piece.origin).is_none() {
                self.attach(Arc::make_mut(&mut piece.origin));
            }
            Ok(piece)
        }))
    }

    fn attach(&mut self, origin: &mut Origin) {
        let key = topic_key(origin);
        if !self.is_sequential && !self.topics.contains_key(key) {
            self.topics.clear();
        }
        let attachment = self.topics.entry(key.into()).or_insert_with(|| {
            Attachment(Some(Arc::new(Pending {
                name: self.decoding.topic_name(Some(origin)).into(),
                decoding: self.decoding.clone(),
                log: self.log.clone(),
                key: key.into(),
                topic: OnceLock::new(),
                failure: Mutex::default(),
                undecoded: self.undecoded.clone(),
            })))
        });
        origin.attachment = attachment.clone();
    }
}

/// One thread's readers for a filter, which also sees records outside a scan that decodes, as in
/// the search for a tail.
pub(crate) struct Readers {
    attacher: Attacher,
    cache: Cache,
}

impl Readers {
    pub fn new(decoding: &Decoding, log: &Log) -> Self {
        Self { attacher: Attacher::new(decoding, log), cache: Cache::default() }
    }

    pub fn of(&mut self, origin: &Origin) -> Reader<'_> {
        let mut origin = Cow::Borrowed(origin);
        if Pending::of(&origin).is_none() {
            self.attacher.attach(origin.to_mut());
        }
        self.attacher.decoding.reader(&mut self.cache, Some(&origin))
    }
}

impl Decoding {
    /// [`Log::read`] for a job that decodes nothing, though its filter may.
    pub(crate) fn read_raw<J: Job>(
        &self,
        log: &Log,
        job: J,
        filter: &Filter,
        executor: &impl Executor,
    ) -> Stream<Step<J::Output>> {
        let (filter, scope) = (&filter.for_job(&job), Some(job.scope()));
        let pieces = match filter.prepared.tests.is_empty() {
            true => log.pieces_for(filter, scope),
            false => self.pieces(log, filter, scope, true),
        };
        scan::run(pieces, log.options, filter, job, executor)
    }

    /// Like [`Log::read`], for a job that decodes: its readers know what each topic holds.
    pub fn read<J: Job>(
        &self,
        log: &Log,
        job: J,
        filter: &Filter,
        executor: &impl Executor,
    ) -> Stream<Step<J::Output>> {
        self.watch(log, job, filter, executor, Profiles::of_listing(log, self), false)
    }

    /// Like [`Decoding::read`]. A stream that `is_live` is judged by what arrives first.
    pub(crate) fn read_listing<J: Job>(
        &self,
        log: &Log,
        job: J,
        filter: &Filter,
        executor: &impl Executor,
        is_live: bool,
    ) -> Stream<Step<J::Output>> {
        self.watch(log, job, filter, executor, Profiles::of_listing(log, self), is_live)
    }

    /// Like [`Self::read`], for a job that keeps records, to be decoded later with their steps'
    /// origins.
    pub fn read_for_later<J: Job>(
        &self,
        log: &Log,
        job: J,
        filter: &Filter,
        executor: &impl Executor,
    ) -> Stream<Step<J::Output>> {
        let filter = &filter.for_job(&job);
        let pieces = self.pieces(log, filter, Some(job.scope()), true);
        scan::run(pieces, log.options, filter, job, executor)
    }

    /// Whether a reader for `origin` can be had without reading the input or asking a registry.
    pub fn is_prepared(origin: &Origin) -> bool {
        Pending::of(origin).is_none_or(|pending| pending.decided().is_some())
    }

    /// Takes the sample and fetches the schemas for `origin` now, for a host that must not block
    /// later.
    pub fn prepare(origin: &Origin) -> Result<(), ReadError> {
        Pending::of(origin).map(Pending::topic);
        Pending::check(origin)
    }

    /// Runs `job`, and adds to `profiles` what each step shows.
    pub(crate) fn watch<J: Job>(
        &self,
        log: &Log,
        job: J,
        filter: &Filter,
        executor: &impl Executor,
        profiles: Profiles,
        is_live: bool,
    ) -> Stream<Step<J::Output>> {
        let job = Watching { job, profiles: profiles.clone() };
        let filter = &filter.for_job(&job);
        let attacher = Attacher::new(self, log);
        let undecoded = attacher.undecoded.clone();
        let pieces = attacher.pieces(filter, Some(job.scope()), is_live);
        let mut steps = scan::run(pieces, log.options, filter, job, executor);
        let (mut last, mut warnings) = (None, None);
        // Undecoded payloads are reported at the end, so that the report does not depend on how the
        // work was split.
        Box::new(std::iter::from_fn(move || {
            if warnings.is_none()
                && let Some(step) = steps.next()
            {
                let step = step.and_then(|step| Pending::check(&step.origin).map(|()| step));
                last = step.as_ref().ok().map(|step| (step.origin.clone(), step.progress));
                warnings = step.is_err().then(|| Vec::new().into_iter());
                return Some(step.map(|step| {
                    profiles.add(&step.origin, &step.output.1);
                    step.map(|(output, _)| output)
                }));
            }
            let all = || [undecoded.take(), profiles.disagreements()].concat();
            let finding = warnings.get_or_insert_with(|| all().into_iter()).next();
            let (origin, progress) = last.clone()?;
            Some(Ok(Step::new(Default::default(), Some(finding?), origin, progress)))
        }))
    }

    pub(crate) fn pieces(
        &self,
        log: &Log,
        filter: &Filter,
        scope: Option<Scope>,
        is_live: bool,
    ) -> Stream<Piece> {
        Attacher::new(self, log).pieces(filter, scope, is_live)
    }

    /// A standalone file may be named after its topic, as in `orders.log`.
    pub(crate) fn topic_name<'a>(&'a self, origin: Option<&'a Origin>) -> &'a str {
        let stated = origin.and_then(|it| it.topic.as_ref()).or(self.options().topic.only());
        let stem = || FileName::segment_stem(origin?.file.as_deref()?);
        let is_named = |stem: &&str| !stem.bytes().all(|byte| byte.is_ascii_digit());
        stated.map(String::as_str).or_else(|| stem().filter(is_named)).unwrap_or_default()
    }

    /// The profile for standalone payloads, which has no sample.
    pub(in crate::payload) fn unsampled(&self, name: &str) -> Arc<Topic> {
        let mut topics = self.0.topics.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(topic) = topics.get(name) {
            return topic.clone();
        }
        let topic = Arc::new(self.decide(name, &Arc::default()));
        // A profile that was made during a registry's outage is not cached.
        topics.extend((!self.0.catalog.has_gaps()).then(|| (name.into(), topic.clone())));
        topic
    }
}

fn batches_of_piece(piece: &Piece) -> Option<(&Origin, &bytes::Bytes)> {
    Some((&piece.origin, &piece.batches))
}

fn batches_of_set(found: &Found) -> Option<(&Origin, &bytes::Bytes)> {
    let Found::Set(set) = found else { return None };
    Some((&set.origin, &set.bytes))
}
