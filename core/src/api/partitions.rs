//! The questions that each partition answers for itself: `offsets`, `epochs`, `transactions`, `diff`.

use serde::{Deserialize, Serialize};

use super::{Download, Input, Place, Run};
use crate::error::Error;
use crate::finding::Finding;
use crate::log::Log;
use crate::ops::diff::{Diff, DiffReport, pair_replicas};
use crate::ops::epochs::{EpochCheck, EpochReport};
use crate::ops::offsets::{OffsetAnswer, OffsetLookup, OffsetsBefore, offsets_before};
use crate::ops::transactions::{TransactionReport, TransactionScan};
use crate::options::{Moment, label, not_both};
use crate::scan::{Executor, Filter, Isolation, Step};
use crate::task::Task;
use crate::text::{escape, list_some, now};

/// Which offset to look up. Give `time` or `before`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct OffsetsOptions {
    /// The first record at or after this time; or `earliest`, `latest` or `max-timestamp`.
    #[serde(with = "Moment")]
    pub time: Option<i64>,
    /// With `read_committed`, answer for `time` only below the last stable offset.
    pub isolation: Option<Isolation>,
    /// Answer as the old `getOffsetsBefore`, which goes by the segments' modification times.
    #[serde(with = "Moment")]
    pub before: Option<i64>,
    /// At most this many offsets for `before`; by default all.
    pub max: Option<i64>,
}

/// Which leader epochs to give; by default all.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct EpochsOptions {
    /// Only say where this epoch ends, as a broker answers OffsetForLeaderEpoch.
    pub end_of: Option<i32>,
}

/// The answer of `offsets`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum OffsetsReport {
    /// For `time`.
    At(OffsetAnswer),
    /// For `before`.
    Before(OffsetsBefore),
}

/// A report for each of one or more partitions.
#[derive(Clone, Debug)]
pub struct PerPartition<R> {
    /// Each with the path of its partition's folder.
    pub reports: Vec<(Option<String>, R)>,
    /// What is about none of them, such as a partition whose folder is gone.
    pub findings: Vec<Finding>,
    /// Whether the input or the place names one partition, as opposed to all that happen to match.
    pub is_one: bool,
}

impl<E: Executor> Input<E> {
    /// One input for each partition that `place` selects. What is no folder gives itself.
    pub fn partitions(&self, place: Place) -> Result<Vec<Self>, Error> {
        let selection = self.select(&place.into())?;
        let logs = selection.log.partitions(&selection.filter);
        Ok(logs.into_iter().map(|log| self.with_log(log)).collect())
    }

    /// The one partition that `place` selects.
    pub fn partition(&self, place: Place) -> Result<Self, Error> {
        match &self.choose::<()>(place)?.0[..] {
            [only] => Ok(self.with_log(only.clone())),
            several => {
                let paths =
                    several.iter().map(|it| escape(it.partition_path().unwrap_or_default()));
                let paths = list_some(paths);
                Err(Error::Invalid(format!(
                    "the input holds several partitions; choose one of {paths}"
                )))
            }
        }
    }

    /// The offset for a time, as a broker would answer.
    pub fn offsets(
        &self,
        place: Place,
        OffsetsOptions { time, isolation, before, max }: OffsetsOptions,
    ) -> Result<Run<(), PerPartition<OffsetsReport>>, Error> {
        not_both(("time", time.is_some()), ("before", before.is_some()))?;
        not_both(("time", time.is_some()), ("max", max.is_some()))?;
        not_both(("before", before.is_some()), ("isolation", isolation.is_some()))?;
        let missing = || Error::Misuse(format!("give {} or {}", label("time"), label("before")));
        let moment = time.or(before).ok_or_else(missing)?;
        let max = max.map(|max| usize::try_from(max.min(i32::MAX.into()))).transpose().map_err(|_| {
            Error::Invalid(format!(
                "{} cannot be negative: a broker fails on that with an unknown server error (-1); leave it out to get all offsets",
                label("max")
            ))
        })?;
        if before.is_some() {
            self.stored_log("the times at which the segments were written")?;
        }
        self.for_each(place, move |log| match before {
            #[cfg(feature = "cluster")]
            None if log.is_cluster() => {
                let answer =
                    crate::ops::offsets::ask_leader(log, moment, isolation.unwrap_or_default())?;
                Ok(Run::ready(None, OffsetsReport::At(answer)))
            }
            Some(_) => Ok(Run::ready(
                None,
                OffsetsReport::Before(offsets_before(log, moment, max, now())?),
            )),
            None => {
                let lookup = OffsetLookup::new(log, moment, isolation.unwrap_or_default())?;
                Ok(Run::new(lookup, None).map_report(OffsetsReport::At))
            }
        })
    }

    /// The leader epochs, with their checkpoint checked against the batches.
    pub fn epochs(
        &self,
        place: Place,
        EpochsOptions { end_of }: EpochsOptions,
    ) -> Result<Run<(), PerPartition<EpochReport>>, Error> {
        self.stored_log("the checkpoint of the leader epochs")?;
        self.for_each(place, move |log| Ok(Run::new(EpochCheck::new(log, end_of)?, None)))
    }

    /// The transactions and producers, and what holds `read_committed` consumers back.
    pub fn transactions(
        &self,
        place: Place,
    ) -> Result<Run<(), PerPartition<TransactionReport>>, Error> {
        let download = self.download.clone();
        self.for_each(place, move |log| {
            Ok(Run::new(TransactionScan::new(&at_hand(log, &download)?)?, None))
        })
    }

    /// Whether `follower` agrees with this leader, for each partition that both hold.
    pub fn diff(
        &self,
        follower: &Self,
        place: Place,
    ) -> Result<Run<(), PerPartition<DiffReport>>, Error> {
        let (leaders, of_leader) = self.choose(place.clone())?;
        let (followers, of_follower) = follower.choose::<DiffReport>(place)?;
        let (pairs, unpaired) = pair_replicas(&leaders, &followers);
        if pairs.is_empty() {
            return Err(Error::Invalid("the two have no partition in common".into()));
        }
        let is_one = of_leader.is_one || of_follower.is_one;
        let answers = PerPartition { findings: Vec::from_iter(unpaired), is_one, ..of_leader };
        let (work, executor) =
            (pairs.into_iter().map(|it| vec![it.0, it.1]), self.executor.clone());
        let downloads = [self.download.clone(), follower.download.clone()];
        Ok(in_turn(work.collect(), answers, move |pair| {
            let [leader, follower] = [0, 1].map(|it| at_hand(&pair[it], &downloads[it]));
            Ok(Run::new(Diff::new(&leader?, &follower?, &executor)?, None))
        }))
    }

    fn for_each<R: Send + 'static>(
        &self,
        place: Place,
        start: impl Fn(&Log) -> Result<Run<(), R>, Error> + Send + 'static,
    ) -> Result<Run<(), PerPartition<R>>, Error> {
        let (logs, answers) = self.choose(place)?;
        let work = logs.into_iter().map(|log| vec![log]).collect();
        Ok(in_turn(work, answers, move |logs| start(&logs[0])))
    }

    /// At least one partition, and an answer with no reports yet.
    fn choose<R>(&self, place: Place) -> Result<(Vec<Log>, PerPartition<R>), Error> {
        let super::Selection { log, filter, .. } = self.select(&place.into())?;
        let logs = log.partitions(&filter);
        let is_one = match &logs[..] {
            [] => {
                let problem = "the input holds no such partition; inspect lists those that it does";
                return Err(Error::Invalid(problem.into()));
            }
            [only] => {
                filter.names_one_partition()
                    || log.is_cluster()
                    || only.partition_path().is_none_or(str::is_empty)
            }
            _ => false,
        };
        let findings = log.missing_partitions(&filter);
        Ok((logs, PerPartition { reports: Vec::new(), findings, is_one }))
    }
}

fn at_hand(log: &Log, download: &Option<Download>) -> Result<Log, Error> {
    download.as_ref().map_or_else(|| Ok(log.clone()), |download| download(log))
}

type Start<R> = Box<dyn Fn(&[Log]) -> Result<Run<(), R>, Error> + Send>;

fn in_turn<R: Send + 'static>(
    work: Vec<Vec<Log>>,
    answers: PerPartition<R>,
    start: impl Fn(&[Log]) -> Result<Run<(), R>, Error> + Send + 'static,
) -> Run<(), PerPartition<R>> {
    let total = size(&work.concat());
    let (work, start) = (work.into_iter(), Box::new(start));
    Run::new(InTurn { work, start, current: None, done: 0, answers }, total)
}

fn size(logs: &[Log]) -> Option<u64> {
    logs.iter().map(|log| log.size(&Filter::default())).sum()
}

/// Answers for one partition after the other, so that only one's files are open at a time.
struct InTurn<R> {
    /// What each answer reads: a partition, or its two replicas.
    work: std::vec::IntoIter<Vec<Log>>,
    start: Start<R>,
    current: Option<(Vec<Log>, Run<(), R>)>,
    /// The bytes of those that are answered.
    done: u64,
    answers: PerPartition<R>,
}

impl<R: Send + 'static> Task for InTurn<R> {
    type Output = ();
    type Report = PerPartition<R>;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        let (logs, mut run) = match self.current.take() {
            Some(current) => current,
            None => {
                let Some(logs) = self.work.next() else { return Ok(None) };
                let run = (self.start)(&logs)?;
                (logs, run)
            }
        };
        if let Some(step) = run.step()? {
            self.current = Some((logs, run));
            return Ok(Some(Step::at(self.done + step.progress, ())));
        }
        self.answers.reports.push((logs[0].partition_path().map(Into::into), run.finish()?));
        self.done += size(&logs).unwrap_or(0);
        Ok(Some(Step::at(self.done, ())))
    }

    fn report(self: Box<Self>) -> PerPartition<R> {
        self.answers
    }
}
