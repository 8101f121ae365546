//! Which leader wrote which offsets: the table that a broker keeps in `leader-epoch-checkpoint`.

use super::{Bounds, Partition};
use crate::broker_files::{EpochEntry, FileKind, RESTORE_EPOCHS, read_epoch_checkpoint};
use crate::finding::{Code, Finding};
use crate::scan::Piece;

/// Batches in a row that have one leader epoch, and the offsets from their first to their last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EpochRun {
    pub epoch: i32,
    pub first: i64,
    pub last: i64,
}

impl EpochRun {
    /// Adds the batches of `piece` that have an epoch.
    pub fn extend(runs: &mut Vec<Self>, piece: &Piece) {
        for (_, peeked) in piece.batch_starts() {
            Self::add(runs, peeked.leader_epoch, peeked.offset, peeked.last_offset);
        }
    }

    /// Adds one batch, if it has an epoch.
    #[inline]
    pub fn add(runs: &mut Vec<Self>, epoch: i32, first: i64, last: i64) {
        match runs.last_mut().filter(|run| run.epoch == epoch) {
            _ if epoch < 0 || first < 0 => {}
            Some(run) => run.last = last,
            None => runs.push(Self { epoch, first, last }),
        }
    }
}

/// Epochs and their start offsets both rise.
#[derive(Clone, Debug, Default)]
pub(crate) struct Epochs(Vec<EpochEntry>);

impl Epochs {
    pub fn from_entries(entries: impl IntoIterator<Item = EpochEntry>) -> Self {
        let mut epochs = Self::default();
        entries.into_iter().for_each(|entry| epochs.assign(entry));
        epochs
    }

    pub fn entries(&self) -> &[EpochEntry] {
        &self.0
    }

    pub fn latest(&self) -> Option<i32> {
        self.0.last().map(|entry| entry.epoch)
    }

    /// A new epoch displaces those that it contradicts, and one that had no records.
    pub fn assign(&mut self, new: EpochEntry) {
        let is_known =
            |last: &EpochEntry| last.epoch == new.epoch && last.start_offset <= new.start_offset;
        if new.epoch < 0 || new.start_offset < 0 || self.0.last().is_some_and(is_known) {
            return;
        }
        let kept = self
            .0
            .partition_point(|old| old.epoch < new.epoch && old.start_offset < new.start_offset);
        self.0.truncate(kept);
        self.0.push(new);
    }

    /// Adds the epochs that are later than all in the table, as recovery does.
    pub fn catch_up(&mut self, runs: &[EpochRun]) {
        let latest = self.latest();
        for run in runs.iter().filter(|run| Some(run.epoch) > latest) {
            self.assign(EpochEntry { epoch: run.epoch, start_offset: run.first });
        }
    }

    /// Forgets the epochs that start at or after `offset`.
    pub fn truncate_to(&mut self, offset: i64) {
        self.0.retain(|entry| entry.start_offset < offset);
    }

    /// Forgets the epochs that ended by `offset`, and lets the next start no earlier.
    pub fn start_at(&mut self, offset: i64) {
        let started = self.0.partition_point(|entry| entry.start_offset <= offset);
        if let Some(current) = started.checked_sub(1) {
            self.0.drain(..current);
            self.0[0].start_offset = offset;
        }
    }

    pub fn epoch_at(&self, offset: i64) -> Option<i32> {
        let started = self.0.partition_point(|entry| entry.start_offset <= offset);
        Some(self.0[started.checked_sub(1)?].epoch)
    }

    /// OffsetForLeaderEpoch: the largest epoch up to `epoch`, and where the next one starts. One
    /// from before the table is given back, and ends where the table begins.
    pub fn end_of(&self, epoch: i32, log_end: i64) -> Option<(i32, i64)> {
        if self.latest() == Some(epoch) {
            return Some((epoch, log_end));
        }
        let later = self.0.partition_point(|entry| entry.epoch <= epoch);
        let next = self.0.get(later).filter(|_| epoch != -1)?;
        Some((later.checked_sub(1).map_or(epoch, |floor| self.0[floor].epoch), next.start_offset))
    }

    /// Where the table, as its file has it, and the batches disagree. The findings name no file.
    pub fn check(&self, runs: &[EpochRun], log_start: i64, log_end: i64) -> Vec<Finding> {
        let live = runs.iter().filter(|run| run.last >= log_start);
        let mut findings: Vec<_> =
            live.filter_map(|run| self.check_run(run, log_start, log_end)).collect();
        if let Some(entry) = self.0.iter().find(|entry| entry.start_offset > log_end) {
            let message = format!(
                "The checkpoint has epoch {} start at offset {}, and the log ends at {log_end}. The log has lost its end since.",
                entry.epoch, entry.start_offset
            );
            let fix = "Compare with another replica: recordscope diff LEADER FOLLOWER.";
            let finding = Finding::warning(Code::EpochMismatch, message, fix);
            findings.push(finding.kafka("The broker drops the entry when it starts."));
        }
        findings
    }

    fn check_run(&self, run: &EpochRun, log_start: i64, log_end: i64) -> Option<Finding> {
        let first = run.first.max(log_start);
        let wrong =
            [first, run.last].into_iter().find(|&at| self.epoch_at(at) != Some(run.epoch))?;
        let listed = self.epoch_at(wrong).map_or("none".into(), |epoch| format!("epoch {epoch}"));
        let message = format!(
            "The batches have leader epoch {}, and the checkpoint has {listed} at offset {wrong}.",
            run.epoch
        );
        let finding = Finding::error(Code::EpochMismatch, message, RESTORE_EPOCHS);
        let finding = finding.offsets(Some(first), Some(run.last));
        Some(if Some(run.epoch) > self.latest() {
            let kafka = "After an unclean shutdown, the broker adds the epochs of the segments that it recovers. Otherwise they stay missing.";
            let finding = finding.kafka(kafka);
            // A broker writes the entry before the batch, so only what it appended since may lack one.
            if run.first >= log_end { finding.downgraded() } else { finding }
        } else {
            finding.kafka("Replicas and consumers go by the checkpoint, so they may truncate at the wrong offset, or not at all.")
        })
    }
}

impl Partition {
    /// Its `leader-epoch-checkpoint`, if that can be read.
    pub fn stored_epochs(&self) -> Option<&Epochs> {
        self.stored_epochs.get_or_init(|| EpochCheckpoint::read(self).stored).as_ref()
    }
}

/// A partition's `leader-epoch-checkpoint`.
pub(crate) struct EpochCheckpoint {
    /// `None` if there is no such file, or it cannot be read.
    pub stored: Option<Epochs>,
    pub finding: Option<Finding>,
    path: Option<String>,
}

impl EpochCheckpoint {
    pub fn read(partition: &Partition) -> Self {
        let file = partition.file(FileKind::LeaderEpochs);
        let path = file.map(|file| file.path().to_owned());
        let read = file.map(|file| {
            let bytes = file.read().map_err(|error| Box::new(super::unreadable(&error)))?;
            read_epoch_checkpoint(&bytes)
                .map_err(|error| Box::new(error.finding(FileKind::LeaderEpochs, path.clone())))
        });
        match read.transpose() {
            Ok(entries) => Self { stored: entries.map(Epochs::from_entries), finding: None, path },
            Err(finding) => Self { stored: None, finding: Some(*finding), path },
        }
    }

    /// Whether it reaches the log's last batch, so that it can answer without the others.
    pub fn is_current(&self, bounds: &Bounds) -> bool {
        self.stored.as_ref().is_some_and(|epochs| epochs.latest() >= bounds.last_epoch)
    }

    /// The table that a broker would have after loading the log.
    pub fn load(&self, runs: &[EpochRun], bounds: &Bounds) -> Epochs {
        let mut epochs = self.stored.clone().unwrap_or_default();
        // A leader's epoch starts at the log end until it has a record.
        epochs.truncate_to(bounds.log_end.saturating_add(1));
        epochs.catch_up(runs);
        epochs.start_at(bounds.earliest);
        epochs
    }

    pub fn findings(&self, runs: &[EpochRun], bounds: &Bounds) -> Vec<Finding> {
        let Some(stored) = &self.stored else {
            let absent = (!runs.is_empty()).then(|| {
                let message = "There is no leader-epoch-checkpoint, so the epochs are taken from the batches. An epoch without records does not show there.";
                Finding::warning(Code::Assumption, message, "Give the partition's whole folder.")
            });
            return self.finding.clone().or(absent).into_iter().collect();
        };
        // Without the directory's checkpoint, only this one tells that records were deleted.
        let first = stored.0.first().map(|entry| entry.start_offset);
        let log_start =
            first.filter(|_| !bounds.knows_log_start).unwrap_or(0).max(bounds.log_start);
        let findings = stored.check(runs, log_start, bounds.log_end).into_iter();
        findings.map(|finding| finding.in_file(self.path.clone())).collect()
    }
}
