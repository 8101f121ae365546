//! Which records a command is about, and what `topic` and `partition` mean for it.

use std::sync::Arc;

use serde::Deserialize;

use super::input::check_api;
use super::{Input, Listing, Run};
use crate::error::Error;
use crate::log::Log;
use crate::options::{Choice, Partitions, Topics};
use crate::payload::{DecodeOptions, Decoding, ShownTest};
use crate::protocol::Api;
#[cfg(feature = "complete")]
use crate::query;
use crate::scan::{Executor, Filter, Isolation, Job};
use crate::task::Task;
use crate::text::doubt_milliseconds;

/// Chooses partitions in a folder, an archive or a capture.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(
    feature = "schemars",
    derive(schemars::JsonSchema),
    schemars(rename = "PartitionChoice")
)]
#[serde(default)]
pub struct Place {
    /// Only these topics.
    #[serde(with = "Topics")]
    pub topic: Choice<String>,
    /// Only these partitions.
    #[serde(with = "Partitions")]
    pub partition: Choice<i32>,
}

/// The filters that leave batches whole.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct View {
    /// Only these topics. For decoding an input that names none, the topic that it is from.
    #[serde(with = "Topics")]
    pub topic: Choice<String>,
    /// Only these partitions.
    #[serde(with = "Partitions")]
    pub partition: Choice<i32>,
    /// In a capture, only what this API carried, such as `produce` or `fetch`.
    pub api: Option<String>,
    /// In a capture, only what the client of this id sent or received.
    pub client_id: Option<String>,
    /// Which records of transactions count; by default all.
    pub isolation: Option<Isolation>,
    /// Whether a partition's records from before its log start offset are selected too.
    pub include_deleted: bool,
}

impl From<Place> for Filter {
    fn from(Place { topic, partition }: Place) -> Self {
        Self { topic, partition, ..Self::default() }
    }
}

impl From<View> for Filter {
    fn from(View { topic, partition, api, client_id, isolation, include_deleted }: View) -> Self {
        Self { topic, partition, api, client_id, isolation, include_deleted, ..Self::default() }
    }
}

/// The records that a filter selects of an input, and how they are decoded.
#[derive(Clone)]
pub struct Selection<E> {
    /// All the input's records.
    pub log: Log,
    /// What is left of the filter once `topic` and `partition` have got their meaning.
    pub filter: Filter,
    /// The input's decoding, told of the topic where the log names none.
    pub decoding: Decoding,
    /// Who does the work.
    pub executor: E,
    /// Whether the log is a pipe.
    pub is_live: bool,
}

impl<E: Executor> Input<E> {
    /// Applies `filter`, with the topic and partition given at opening as its defaults.
    ///
    /// Where the input names its topics, the two select. Where it names none, they say where the
    /// data is from, if they were given at opening or anything asks for decoding.
    pub fn select(&self, filter: &Filter) -> Result<Selection<E>, Error> {
        self.records_log()?;
        let options = self.decoding.options();
        let is_kafkas = filter.topic.only().is_some_and(|topic| topic.starts_with("__"));
        self.select_as(filter, self.decoding.is_asked_for() || options.show_secrets || is_kafkas)
    }

    /// `decodes` says that the topic of a nameless input is wanted, and so selects nothing.
    pub(super) fn select_as(&self, filter: &Filter, decodes: bool) -> Result<Selection<E>, Error> {
        check_api(filter.api.as_deref())?;
        let (log, mut filter) = (self.log(), filter.clone());
        // The API that a lone message was opened as selects all of it.
        let messages = log.messages().filter(|_| cfg!(feature = "complete"));
        let is_of_api = |api: Option<&Api>| api.is_some_and(|api| filter.selects_api(api.name));
        if messages.is_some_and(|it| it.list.iter().all(|it| is_of_api(it.message.api()))) {
            filter.api = None;
        }
        let (mut decoding, stated) = (self.decoding.clone(), self.decoding.options());
        let (topic, partition) =
            (filter.topic.or(&stated.topic), filter.partition.or(&stated.partition));
        let is_new = (&topic, &partition) != (&stated.topic, &stated.partition);
        let (is_origin, is_nameless) =
            (decodes || !is_new, self.payload().is_some() || !log.names_topics());
        if !is_nameless {
            (filter.topic, filter.partition) = (topic.clone(), partition.clone());
            filter.prepared.takes_nameless = is_origin && log.has_record_sets();
        } else if is_origin {
            (filter.topic, filter.partition) = Default::default();
        }
        if is_new && (is_nameless && is_origin || filter.prepared.takes_nameless) {
            decoding =
                decoding.with_options(DecodeOptions { topic, partition, ..stated.clone() })?;
        }
        filter.prepared.tails_by_time =
            log.is_followed() || log.is_cluster() || log.has_record_sets() && !log.has_calls();
        add_tests(&mut filter, log, &decoding)?;
        let (log, executor, is_live) = (log.clone(), self.executor.clone(), self.is_live);
        Ok(Selection { log, filter, decoding, executor, is_live })
    }

    /// The parts of `filter` that cannot be meant as they were typed, each as a sentence.
    pub fn doubts(&self, filter: &Filter, decodes: bool) -> Vec<String> {
        let filter = &Filter { condition: None, ..filter.clone() };
        let selection = if decodes { self.select_as(filter, true) } else { self.select(filter) };
        let Ok(Selection { log, filter, .. }) = selection else { return Vec::new() };
        let has_place = !(filter.topic.is_any() && filter.partition.is_any());
        let place = if !log.has_record_sets()
            && (filter.api.is_some() || filter.client_id.is_some())
        {
            Some("Only the records of a capture have an API and a client id.")
        } else if log.is_cluster() {
            log.origins(&filter)
                .next()
                .is_none()
                .then_some("The cluster has no such topic and partition that this user may see.")
        } else {
            (has_place && log.origins(&filter).next().is_none()).then_some(
                "No segment is in that topic and partition. They are known only from a broker's names, as in orders-0/00000000000000000000.log.",
            )
        };
        let times = [filter.since, filter.until].into_iter().flatten();
        place.map(Into::into).into_iter().chain(times.filter_map(doubt_milliseconds)).collect()
    }
}

/// Turns the filters that decode into tests of `log`'s records.
fn add_tests(filter: &mut Filter, log: &Log, decoding: &Decoding) -> Result<(), Error> {
    if !cfg!(feature = "complete") && filter.grep.as_ref().is_some_and(|it| !it.is_plain()) {
        return Err(Error::Misuse("a regular expression needs recordscope/engine.wasm".into()));
    }
    if filter.key.is_some() || filter.grep.is_some() {
        let (key, grep, decoding) = (filter.key.take(), filter.grep.take(), decoding.clone());
        filter.prepared.tests.push(Arc::new(ShownTest { key, grep, decoding, log: log.clone() }));
    }
    match filter.condition.take() {
        None => Ok(()),
        #[cfg(feature = "complete")]
        Some(text) => query::narrow(filter, &text, (log, decoding), query::Strictness::Checked),
        #[cfg(not(feature = "complete"))]
        Some(_) => Err(Error::Misuse("this build has no conditions".into())),
    }
}

impl<E: Executor> Selection<E> {
    /// Runs a job that takes keys and values as bytes.
    pub fn read<J: Job>(&self, job: J) -> Listing<J::Output> {
        self.run(self.decoding.read_raw(&self.log, job, &self.filter, &self.executor))
    }

    /// Runs a job that decodes. A pipe is judged by what has arrived, so that nothing waits for it.
    pub fn read_decoded<J: Job>(&self, job: J) -> Listing<J::Output> {
        let Self { log, filter, decoding, executor, is_live } = self;
        self.run_decoding(|| decoding.read_listing(log, job, filter, executor, *is_live))
    }

    /// Runs a job that keeps records, which may be decoded later with their steps' origins.
    pub fn read_for_later<J: Job>(&self, job: J) -> Listing<J::Output> {
        self.run(self.decoding.read_for_later(&self.log, job, &self.filter, &self.executor))
    }

    pub(super) fn run<T: Task + 'static>(&self, task: T) -> Run<T::Output, T::Report> {
        let run = Run::new(task, self.log.size(&self.filter).filter(|_| !self.log.is_followed()));
        // If a registry fails, a filter that decodes would pass over the records that it wants.
        if self.filter.prepared.tests.is_empty() { run } else { run.within(self.decoding.begin()) }
    }

    /// Runs a task that may ask a registry from its very start.
    pub(super) fn run_decoding<T: Task + 'static>(
        &self,
        start: impl FnOnce() -> T,
    ) -> Run<T::Output, T::Report> {
        let call = self.decoding.begin();
        self.run(start()).within(call)
    }
}

impl<E> Selection<E> {
    /// Refuses replicas that have diverged, as no answer holds for both.
    pub(super) fn of_one_history(self) -> Result<Self, Error> {
        match self.log.refuse_diverged_replicas(&self.filter) {
            Some(refusal) => Err(Error::Refused(refusal.into())),
            None => Ok(self),
        }
    }
}
