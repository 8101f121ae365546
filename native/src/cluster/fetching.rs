//! Fetches a range of one partition, on a thread that stays a little ahead of its reader.

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use recordscope_core::cluster::groups::Group;
use recordscope_core::cluster::{
    Bounds, Brokers, Fetch, Fetched, Found, Identity, Problem, Reach, requests,
};
use recordscope_core::scan::Stream;
use recordscope_core::source::ReadError;
use recordscope_core::text::{EARLIEST, Size, escape, spelt};

use super::TICK;
use super::client::Client;

/// Fetches start small, for a reader that wants only a few records, and grow.
const SIZES: (usize, usize) = (64 << 10, 4 << 20);
const MAX_THROTTLE_MS: i64 = 60_000;
/// After so many empty answers in a row, the leader has nothing there.
const EMPTY_ANSWERS: u32 = 3;

impl Brokers for Client {
    fn offsets(
        &self,
        partitions: &[&Bounds],
        time: i64,
        is_committed: bool,
    ) -> Result<Vec<Found>, ReadError> {
        self.list_offsets(partitions, time, is_committed).map_err(|problem| self.failure(problem))
    }

    fn fetch(
        &self,
        partition: &Bounds,
        offsets: Range<i64>,
        is_committed: bool,
    ) -> Stream<Fetched> {
        let (client, partition) = (self.clone(), partition.clone());
        let mut fetcher =
            Fetcher { client, partition, offsets, is_committed, size: SIZES.0, empty_answers: 0 };
        let (sender, receiver) = mpsc::sync_channel(0);
        let worker = thread::spawn(move || {
            while !fetcher.offsets.is_empty() {
                let next = fetcher.next().map_err(|problem| fetcher.client.failure(problem));
                if next.is_err() | sender.send(next).is_err() {
                    break;
                }
            }
        });
        let mut worker = Some(worker);
        Box::new(std::iter::from_fn(move || match receiver.recv_timeout(TICK) {
            Ok(next) => Some(next),
            Err(RecvTimeoutError::Timeout) => Some(Ok(Fetched::Waiting)),
            // A thread that has died must not pass for the end of the records.
            Err(RecvTimeoutError::Disconnected) => {
                worker.take()?.join().err().map(|it| std::panic::resume_unwind(it))
            }
        }))
    }

    fn peek(&self, partition: &Bounds, offset: i64) -> Result<Fetch, ReadError> {
        let request =
            requests::fetch((&partition.topic, partition.partition), offset, SIZES.0 as i32, false);
        match self.patiently(|| self.ask_leader(partition, &request, self.max_batch_size())) {
            // The scan reports that, if it needs these offsets.
            Err(problem) if problem.error == Some("OFFSET_OUT_OF_RANGE") => Ok(Fetch::default()),
            other => other
                .inspect(|fetch| self.pay_for(fetch))
                .map_err(|it| self.failure(it.about(partition.name()))),
        }
    }

    fn groups(&self, named: &[String]) -> Result<Vec<Group>, ReadError> {
        let ask = || {
            let mut all = Vec::new();
            for broker in self.metadata().brokers.clone() {
                for mut group in self.ask_broker(&broker, &requests::list_groups(), 0)? {
                    if !named.is_empty() && !named.contains(&group.id) {
                        continue;
                    }
                    let about = |problem: Problem, group: &Group| {
                        problem.about(format!("group {}", escape(&group.id)))
                    };
                    if let Some(request) = requests::describe_group(&group) {
                        let found = self
                            .ask_broker(&broker, &request, 0)
                            .map_err(|it| about(it, &group))?;
                        group = Group { id: group.id, kind: group.kind, ..found };
                    }
                    if let Some(request) = requests::commits(&group) {
                        group.commits = self
                            .ask_broker(&broker, &request, 0)
                            .map_err(|it| about(it, &group))?;
                    }
                    all.push(group);
                }
            }
            Ok(all)
        };
        self.patiently(ask).map_err(|problem| self.failure(problem))
    }

    fn identity(&self, partition: &Bounds) -> Identity {
        let (metadata, request) = (self.metadata(), requests::settings(&partition.topic));
        Identity {
            cluster_id: metadata.cluster_id.clone(),
            topic_id: metadata
                .topics
                .get(&partition.topic)
                .and_then(|it| it.as_ref().ok()?.id.clone()),
            settings: self.ask_leader(partition, &request, 0).unwrap_or_default(),
        }
    }
}

impl Client {
    fn pay_for(&self, fetch: &Fetch) {
        self.throttle().pay(fetch.records.len());
        thread::sleep(Duration::from_millis(fetch.throttle_ms.clamp(0, MAX_THROTTLE_MS) as u64));
    }
}

struct Fetcher {
    client: Client,
    partition: Bounds,
    /// Those that have not come yet.
    offsets: Range<i64>,
    is_committed: bool,
    size: usize,
    empty_answers: u32,
}

impl Fetcher {
    fn next(&mut self) -> Result<Fetched, Problem> {
        let (client, Bounds { topic, partition, .. }) = (&self.client, &self.partition);
        let size = self.size.min(i32::MAX as usize) as i32;
        let request =
            requests::fetch((topic, *partition), self.offsets.start, size, self.is_committed);
        let attempt = || {
            let fetch = client.ask_leader(&self.partition, &request, client.max_batch_size());
            let fetch = fetch.map_err(|problem| self.explain(problem))?;
            // A new leader takes a moment to learn how far its followers have got.
            match fetch.records.is_empty()
                && fetch.throttle_ms <= 0
                && fetch.readable_end(self.is_committed) < self.offsets.end
            {
                true => Err(Problem::passing(self.cut_short())),
                false => Ok(fetch),
            }
        };
        let mut fetch =
            client.patiently(attempt).map_err(|problem| problem.about(self.partition.name()))?;
        client.pay_for(&fetch);
        match fetch.narrow(&self.offsets).map_err(|problem| problem.about(self.partition.name()))? {
            Reach::Offset(next) => {
                (self.offsets.start, self.empty_answers) = (next, 0);
                // At a low rate, a large fetch would be a long burst.
                let most = client.throttle().burst().clamp(SIZES.0, SIZES.1);
                self.size = most.min(self.size.saturating_mul(4));
                return Ok(Fetched::Batches(fetch));
            }
            Reach::Needs(size) if size > client.max_batch_size() => {
                let (size, flag) = (Size(size as u64), spelt("{--max-batch-size}"));
                let problem = format!(
                    "the batch at offset {} claims {size}; if that is right, raise {flag}",
                    self.offsets.start
                );
                return Err(Problem::fatal(problem).about(self.partition.name()));
            }
            Reach::Needs(size) if size > self.size => self.size = size,
            Reach::Needs(_) if self.empty_answers >= EMPTY_ANSWERS => {
                let problem = format!(
                    "the leader sends only a part of the batch at offset {}; check its folder with `recordscope verify`",
                    self.offsets.start
                );
                return Err(Problem::fatal(problem).about(self.partition.name()));
            }
            Reach::Nothing if self.empty_answers >= EMPTY_ANSWERS => {
                return Ok(Fetched::Lacking(std::mem::take(&mut self.offsets)));
            }
            _ => self.empty_answers += u32::from(fetch.throttle_ms <= 0),
        }
        Ok(Fetched::Waiting)
    }

    fn cut_short(&self) -> String {
        format!(
            "the log no longer reaches offset {}, as after an unclean election; read it again",
            self.offsets.end - 1
        )
    }

    fn explain(&self, problem: Problem) -> Problem {
        if problem.error != Some("OFFSET_OUT_OF_RANGE") {
            return problem;
        }
        let next = self.offsets.start;
        match self
            .client
            .list_offsets(&[&self.partition], EARLIEST, false)
            .map(|found| found[0].offset)
        {
            Ok(start) if start > next => Problem::fatal(format!(
                "retention has overtaken the read, and deleted the offsets {next} to {}; read again, from a later offset",
                start - 1
            )),
            Ok(_) => Problem::passing(self.cut_short()),
            Err(other) => other,
        }
    }
}
