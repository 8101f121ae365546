//! Which leader wrote which offsets, and where does an epoch end?

use std::sync::Arc;

use serde::Serialize;

use crate::error::Error;
use crate::finding::{Finding, FindingList};
use crate::log::Log;
use crate::partition::{Bounds, EpochCheckpoint, EpochRun, Epochs, Partition, Place, Walk};
use crate::scan::Step;
use crate::source::ReadError;
use crate::task::Task;
use crate::text::Count;

/// One leader's part of a log. Where a broker has no answer, all three numbers are -1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Epoch {
    /// The leader epoch.
    pub epoch: i32,
    /// Its first offset that is not deleted.
    pub start_offset: i64,
    /// One past its last: where the next epoch starts, or the log ends.
    pub end_offset: i64,
    /// The topic, if the folder's name tells it.
    pub topic: Option<String>,
    /// The partition, likewise.
    pub partition: Option<i32>,
}

/// The epochs of a partition, or the one that answers a question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct EpochReport {
    /// Oldest first.
    pub epochs: Vec<Epoch>,
    /// What they mean, as a sentence.
    pub summary: String,
    /// What is wrong or uncertain.
    pub findings: Vec<Finding>,
    /// Whether `epochs` is a broker's one answer to where an epoch ends.
    #[serde(skip)]
    pub is_end_of: bool,
}

/// Reads a partition's epochs.
pub struct EpochCheck {
    pub(super) partition: Arc<Partition>,
    pub(super) bounds: Bounds,
    checkpoint: EpochCheckpoint,
    asked: Option<i32>,
    walk: Option<Walk>,
    runs: Vec<EpochRun>,
    findings: FindingList,
}

impl EpochCheck {
    /// Lists the epochs, and checks the checkpoint against every batch. With `end_of`, it answers
    /// as OffsetForLeaderEpoch does, and reads the batches only if the checkpoint falls short.
    pub fn new(log: &Log, end_of: Option<i32>) -> Result<Self, ReadError> {
        Ok(Self { asked: end_of, ..Self::start(log, end_of.is_none())? })
    }

    pub(super) fn start(log: &Log, checks_batches: bool) -> Result<Self, ReadError> {
        let (partition, bounds) = log.bounded_partition()?;
        let checkpoint = EpochCheckpoint::read(&partition);
        let walk = (checks_batches || !checkpoint.is_current(&bounds)).then(|| {
            partition.walk(partition.before_offset(bounds.log_start)..Place::END, log.options)
        });
        let mut findings = FindingList::default();
        findings.extend(bounds.findings.clone());
        Ok(Self { partition, bounds, checkpoint, asked: None, walk, runs: Vec::new(), findings })
    }

    pub(super) fn table(&self) -> Epochs {
        self.checkpoint.load(&self.runs, &self.bounds)
    }

    pub(super) fn checkpoint_findings(&self) -> Vec<Finding> {
        self.checkpoint.findings(&self.runs, &self.bounds)
    }

    fn epoch(&self, epoch: i32, start_offset: i64, end_offset: i64) -> Epoch {
        let Partition { topic, partition, .. } = self.partition.as_ref();
        Epoch { epoch, start_offset, end_offset, topic: topic.clone(), partition: *partition }
    }

    fn list(&self, table: &Epochs, agrees: bool) -> (Vec<Epoch>, String) {
        let entries = table.entries();
        let ends =
            entries.iter().skip(1).map(|next| next.start_offset).chain([self.bounds.log_end]);
        let epochs =
            entries.iter().zip(ends).map(|(it, end)| self.epoch(it.epoch, it.start_offset, end));
        let count = Count(entries.len() as u64, "leader epoch");
        let summary = match &self.checkpoint.stored {
            _ if entries.is_empty() => {
                "There are no leader epochs. Batches have them from magic 2 on.".into()
            }
            Some(_) if agrees => {
                format!("The checkpoint has {count}, and every batch agrees with it.")
            }
            Some(_) => {
                format!("A broker would go by {count}. The checkpoint and the log disagree.")
            }
            None => format!("The batches have {count}."),
        };
        (epochs.collect(), summary)
    }

    fn answer(&self, table: &Epochs, asked: i32) -> (Vec<Epoch>, String) {
        let Some((epoch, end)) = table.end_of(asked, self.bounds.log_end) else {
            let reason = match table.latest() {
                _ if asked == -1 => "That stands for no epoch".into(),
                Some(latest) => format!("The latest epoch here is {latest}"),
                None => "The log has no epochs".into(),
            };
            let summary = format!("{reason}, so a broker answers -1 and -1, without an error.");
            return (vec![self.epoch(-1, -1, -1)], summary);
        };
        let start = table.entries().iter().find(|it| it.epoch == epoch).map(|it| it.start_offset);
        let summary = match start {
            None => format!(
                "Epoch {asked} is older than all that are left, so it ends where they start, at {end}."
            ),
            Some(_) if epoch != asked => format!(
                "This log has no epoch {asked}. The largest before it is {epoch}, which ends at offset {end}."
            ),
            Some(_) if table.latest() == Some(epoch) => {
                format!("Epoch {epoch} is the latest, so it ends where the log does, at {end}.")
            }
            Some(_) => format!("Epoch {epoch} ends at offset {end}, where the next one starts."),
        };
        (vec![self.epoch(epoch, start.unwrap_or(end), end)], summary)
    }
}

impl Task for EpochCheck {
    type Output = ();
    type Report = EpochReport;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        let next = self.walk.as_mut().and_then(Iterator::next).transpose()?;
        Ok(next.map(|(_, piece)| {
            EpochRun::extend(&mut self.runs, &piece);
            piece.finding.into_iter().for_each(|finding| self.findings.push_new(finding));
            Step::at(piece.progress, ())
        }))
    }

    fn report(mut self: Box<Self>) -> EpochReport {
        let (table, mismatches) = (self.table(), self.checkpoint_findings());
        let (epochs, summary) = match self.asked {
            Some(asked) => self.answer(&table, asked),
            None => self.list(&table, mismatches.is_empty()),
        };
        self.findings.extend(mismatches);
        EpochReport {
            epochs,
            summary,
            findings: self.findings.to_vec(),
            is_end_of: self.asked.is_some(),
        }
    }
}
