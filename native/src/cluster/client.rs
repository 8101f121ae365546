//! Finds each partition's leader, and asks again after what may pass.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use recordscope_core::cluster::requests::{self, Request};
use recordscope_core::cluster::{Bounds, Cluster, Found, Metadata, Problem};
use recordscope_core::error::Error;
use recordscope_core::source::ReadError;
use recordscope_core::text::{EARLIEST, LATEST};

use super::address::{Address, Host, shown};
use super::connection::{Connection, Connector};
use crate::ClientConfig;
use crate::throttle::Throttle;

/// Until a leader has answered, a failure is more likely a mistake than an election.
const FIRST_PATIENCE: Duration = Duration::from_secs(3);
const PAUSES: (Duration, Duration) = (Duration::from_millis(20), Duration::from_secs(1));

#[derive(Clone)]
pub(super) struct Client(Arc<Shared>);

struct Shared {
    address: Address,
    connector: Connector,
    throttle: Throttle,
    max_batch_size: usize,
    metadata: Mutex<Arc<Metadata>>,
    idle: Mutex<BTreeMap<Host, Vec<Connection>>>,
    has_met_leader: AtomicBool,
    /// A child of `fork` must not share its parent's sockets.
    process: Mutex<u32>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Client {
    pub fn new(
        address: Address,
        config: &ClientConfig,
        throttle: Throttle,
        max_batch_size: usize,
    ) -> Result<Self, Error> {
        let (connector, process) = (Connector::new(config)?, std::process::id().into());
        let (metadata, idle, has_met_leader) = Default::default();
        let client = Self(Arc::new(Shared {
            address,
            connector,
            throttle,
            max_batch_size,
            metadata,
            idle,
            has_met_leader,
            process,
        }));
        client.refresh().map_err(|problem| client.failure(problem))?;
        Ok(client)
    }

    pub fn failure(&self, problem: Problem) -> ReadError {
        let kind = match problem.error {
            Some("UNKNOWN_TOPIC_OR_PARTITION") => ErrorKind::NotFound,
            Some("TOPIC_AUTHORIZATION_FAILED") => ErrorKind::PermissionDenied,
            _ => ErrorKind::ConnectionAborted,
        };
        ReadError {
            file: Some(self.0.address.url.clone()),
            cause: io::Error::new(kind, problem.message),
        }
    }

    pub fn metadata(&self) -> Arc<Metadata> {
        locked(&self.0.metadata).clone()
    }

    pub fn throttle(&self) -> &Throttle {
        &self.0.throttle
    }

    pub fn max_batch_size(&self) -> usize {
        self.0.max_batch_size
    }

    /// The partitions as they are now.
    pub fn look(&self) -> Result<Cluster, ReadError> {
        let Address { topic: named, partition: number, .. } = &self.0.address;
        let is_later = self.0.has_met_leader.load(Relaxed);
        let list = || {
            if is_later {
                self.refresh()?;
            }
            let (metadata, mut partitions) = (self.metadata(), Vec::new());
            for (name, topic) in &metadata.topics {
                let topic = topic.as_ref().map_err(|problem| match problem.error {
                    Some(error @ "UNKNOWN_TOPIC_OR_PARTITION") => Problem {
                        error: Some(error),
                        ..Problem::fatal("the cluster has no such topic; without a topic, `recordscope inspect` lists those that it has")
                    },
                    _ => problem.clone(),
                })?;
                let numbers = topic.leaders.keys().filter(|it| {
                    number.is_none_or(|own| own == **it) && (named.is_some() || !topic.is_internal)
                });
                partitions.extend(numbers.map(|&partition| Bounds {
                    topic: name.clone(),
                    partition,
                    ..Bounds::default()
                }));
                if number.is_some() && partitions.is_empty() {
                    let last = topic.leaders.len().saturating_sub(1);
                    return Err(Problem {
                        error: Some("UNKNOWN_TOPIC_OR_PARTITION"),
                        ..Problem::fatal(format!("the topic has the partitions 0 to {last}"))
                    });
                }
            }
            Ok(partitions)
        };
        let mut partitions = self.patiently(list).map_err(|problem| self.failure(problem))?;
        let all = Vec::from_iter(&partitions);
        // In this order, none of the three is past the next.
        let ask = |time, is_committed| {
            self.list_offsets(&all, time, is_committed).map_err(|it| self.failure(it))
        };
        let (starts, stable, ends) =
            (ask(EARLIEST, false)?, ask(LATEST, true)?, ask(LATEST, false)?);
        for (index, it) in partitions.iter_mut().enumerate() {
            it.log_start = starts[index].offset.max(0);
            it.high_watermark = ends[index].offset.max(it.log_start);
            it.last_stable = stable[index].offset.clamp(it.log_start, it.high_watermark);
        }
        Ok(Cluster { partitions, topic: named.clone(), brokers: Arc::new(self.clone()) })
    }

    /// One request for each leader.
    pub fn list_offsets(
        &self,
        partitions: &[&Bounds],
        time: i64,
        is_committed: bool,
    ) -> Result<Vec<Found>, Problem> {
        let mut found = BTreeMap::<(String, i32), Found>::new();
        let place = |it: &Bounds| (it.topic.clone(), it.partition);
        self.patiently(|| {
            let mut by_leader = BTreeMap::<_, Vec<_>>::new();
            for it in partitions.iter().filter(|it| !found.contains_key(&place(it))) {
                by_leader.entry(self.leader(it)?).or_default().push((&*it.topic, it.partition));
            }
            for (leader, own) in by_leader {
                for ((topic, number), answer) in
                    self.ask_broker(&leader, &requests::list_offsets(&own, time, is_committed), 0)?
                {
                    let answer =
                        answer.map_err(|problem| problem.about(format!("{topic}-{number}")))?;
                    found.insert((topic, number), answer);
                }
            }
            let each = partitions.iter().map(|it| {
                let lack =
                    || Problem::passing("the leader leaves it out of its answer").about(it.name());
                found.get(&place(it)).copied().ok_or_else(lack)
            });
            each.collect()
        })
    }

    pub fn ask_leader<T>(
        &self,
        partition: &Bounds,
        request: &Request<T>,
        extra: usize,
    ) -> Result<T, Problem> {
        self.ask_broker(&self.leader(partition)?, request, extra)
    }

    /// Tries until a failure has lasted too long. Between attempts the leaders are looked up again.
    pub fn patiently<T>(
        &self,
        mut attempt: impl FnMut() -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let (start, mut pause) = (Instant::now(), PAUSES.0);
        loop {
            let problem = match attempt() {
                Err(problem) if problem.may_pass => problem,
                done => return done,
            };
            let (has_worked, timeout) =
                (self.0.has_met_leader.load(Relaxed), self.0.connector.timeout);
            if !has_worked && start.elapsed() + pause > timeout.min(FIRST_PATIENCE) {
                return Err(problem);
            } else if start.elapsed() + pause > timeout {
                let seconds = timeout.as_secs_f32();
                return Err(problem.about(format!(
                    "it has failed for {seconds} s, which request.timeout.ms can raise"
                )));
            }
            thread::sleep(pause);
            pause = PAUSES.1.min(pause * 2);
            self.refresh()
                .or_else(|problem| if problem.may_pass { Ok(()) } else { Err(problem) })?;
        }
    }

    fn leader(&self, it: &Bounds) -> Result<(i32, Host), Problem> {
        let metadata = self.metadata();
        let topic = metadata
            .topics
            .get(&it.topic)
            .map(|topic| topic.as_ref().map_err(Problem::clone))
            .transpose()?;
        let id = topic.and_then(|topic| topic.leaders.get(&it.partition));
        let leader = id.and_then(|id| Some((*id, metadata.brokers.get(id)?.clone())));
        let lack = || {
            Problem::passing(format!(
                "{} has no leader; start one of its replicas, or name another partition in the URL",
                it.name()
            ))
        };
        leader.ok_or_else(lack)
    }

    pub fn ask_broker<T>(
        &self,
        (id, host): &(i32, Host),
        request: &Request<T>,
        extra: usize,
    ) -> Result<T, Problem> {
        let unreached = |cause| {
            Problem::passing(format!(
                "broker {id} advertises {}, which cannot be reached from here ({cause}); use a listener whose advertised.listeners can be, or make that name lead to the broker",
                shown(host)
            ))
        };
        let answer = self.ask(host, request, extra).map_err(unreached)?;
        self.0.has_met_leader.fetch_or(answer.is_ok(), Relaxed);
        answer.map_err(|problem| {
            if problem.error.is_some() {
                problem
            } else {
                problem.about(format!("broker {id} at {}", shown(host)))
            }
        })
    }

    /// Asks the given hosts in turn, and then those that the cluster has named.
    fn refresh(&self) -> Result<(), Problem> {
        let (known, request) =
            (self.metadata(), requests::metadata(self.0.address.topic.as_deref()));
        let (mut tried, mut problems) = (BTreeSet::new(), Vec::new());
        for host in
            self.0.address.hosts.iter().chain(known.brokers.values()).filter(|it| tried.insert(*it))
        {
            let unreached = |cause| {
                Problem::passing(format!(
                    "it cannot be reached ({cause}); check the host and the port"
                ))
            };
            match self.ask(host, &request, 0).map_err(unreached).and_then(|it| it) {
                Ok(metadata) => {
                    let id = |all: &Metadata, name: &String| {
                        all.topics.get(name)?.as_ref().ok()?.id.clone()
                    };
                    let is_new = |name: &&String| {
                        id(&known, name).zip(id(&metadata, name)).is_some_and(|it| it.0 != it.1)
                    };
                    if let Some(name) = known.topics.keys().find(is_new) {
                        return Err(Problem::fatal(format!(
                            "the topic {name} has been deleted and made anew; open it again"
                        )));
                    }
                    *locked(&self.0.metadata) = metadata.into();
                    return Ok(());
                }
                Err(problem) if problem.may_pass => {
                    problems.push(problem.about(shown(host)).message)
                }
                Err(problem) => return Err(problem.about(shown(host))),
            }
        }
        Err(Problem::passing(problems.join(". ")))
    }

    fn ask<T>(
        &self,
        host: &Host,
        request: &Request<T>,
        extra: usize,
    ) -> io::Result<Result<T, Problem>> {
        if std::mem::replace(&mut *locked(&self.0.process), std::process::id())
            != std::process::id()
        {
            locked(&self.0.idle).clear();
        }
        let idle = locked(&self.0.idle).get_mut(host).and_then(Vec::pop);
        let mut connection = match idle {
            Some(connection) if !connection.has_expired() => connection,
            old => match self.0.connector.connect(host, old.is_some())? {
                Ok(connection) => connection,
                Err(problem) => return Ok(Err(problem)),
            },
        };
        let answer = connection.ask(request, extra);
        let mut idle = locked(&self.0.idle);
        match &answer {
            // If one has broken, so have the others that have waited as long.
            Err(Problem { error: None, .. }) => drop(idle.remove(host)),
            _ => idle.entry(host.clone()).or_default().push(connection),
        }
        Ok(answer)
    }
}
