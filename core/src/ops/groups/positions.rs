//! The lines of the answer: first from the ledger, then set against their partitions.

use std::collections::BTreeMap;

use super::backlog::Backlog;
use super::entries::known;
use super::ledger::{Account, Commit, Place};
use super::names::TopicNames;
use super::{Group, Position, Protocol, Reset, ResetReason};
use crate::finding::{Code, Finding};
use crate::partition::Bounds;
use crate::text::Count;

pub(super) struct Line {
    pub position: Position,
    /// In a share group: the records past the start offset that it is done with.
    completed: Option<i64>,
    /// Where its commit is in range only if tiered storage has the records.
    remoteness: Option<Finding>,
}

impl From<Position> for Line {
    fn from(position: Position) -> Self {
        Self { position, completed: None, remoteness: None }
    }
}

/// A group, with a line for each partition that it has committed or been assigned, and for `more`.
pub(super) fn describe(
    id: &str,
    account: &Account,
    names: &TopicNames,
    more: &[Place],
) -> (Group, Vec<Line>) {
    let mut group = account.membership.describe(id, names);
    if !account.membership.exists() && account.commits.is_empty() && account.pending.is_empty() {
        // Its members are with another broker, if it has any.
        group.state = None;
        if !account.shares.is_empty() {
            group.protocol = Protocol::Share;
        }
    }
    let mut places: BTreeMap<Place, (Option<&Commit>, Option<&str>)> =
        more.iter().map(|place| (place.clone(), (None, None))).collect();
    for (place, commit) in account.commits.iter().filter(|(_, commit)| commit.offset >= 0) {
        places.entry(place.clone()).or_default().0 = Some(commit);
    }
    for (&(id, partition), commit) in &account.shares {
        places.entry((names.name(id), partition)).or_default().0 = Some(commit);
    }
    for member in &group.members {
        for place in &member.assignment {
            places.entry(place.clone()).or_default().1.get_or_insert(&member.member_id);
        }
    }
    let lines = places.into_iter().map(|(place, (commit, owner))| {
        let pending_offset = account.pending.get(&place).copied();
        let commit = commit.filter(|commit| commit.offset >= 0);
        let position = Position {
            group: id.into(),
            topic: place.0,
            partition: place.1,
            offset: commit.and_then(|commit| known(commit.offset)),
            owner: owner.map(Into::into),
            state: group.state,
            commit_timestamp: commit.and_then(|commit| commit.timestamp),
            leader_epoch: commit.and_then(|commit| commit.leader_epoch),
            metadata: commit.and_then(|commit| commit.metadata.clone()),
            pending_offset,
            last_rewind: commit.and_then(|commit| commit.last_rewind),
            ..Position::default()
        };
        let completed = commit.map_or(0, |commit| commit.completed);
        let completed = (group.protocol == Protocol::Share).then_some(completed);
        Line { completed, ..position.into() }
    });
    let lines = lines.collect();
    (group, lines)
}

impl Line {
    fn reset_reason(&self, bounds: &Bounds) -> Option<ResetReason> {
        match self.position.offset {
            // The broker moves a share group's start offset itself.
            _ if self.completed.is_some() => None,
            None => Some(ResetReason::NoCommit),
            Some(offset) if offset < bounds.earliest => Some(ResetReason::BeforeStart),
            // Between the high watermark and the log end, a fetch only waits.
            Some(offset) if offset > bounds.log_end => Some(ResetReason::AfterEnd),
            Some(_) => None,
        }
    }

    /// The offset from which it needs the records counted, unless some are in tiered storage.
    pub fn counts_from(&self, bounds: &Bounds) -> Option<i64> {
        let reset = self.reset_reason(bounds).map(|_| bounds.earliest);
        let from = reset.or(self.position.offset.map(|offset| offset.max(bounds.earliest)));
        from.filter(|&from| from >= bounds.log_start)
    }

    pub fn measure(&mut self, bounds: &Bounds, backlog: Option<&Backlog>) {
        let (reason, end) = (self.reset_reason(bounds), bounds.high_watermark);
        let left = backlog.zip(self.counts_from(bounds)).map(|(backlog, from)| backlog.after(from));
        let position = &mut self.position;
        let is_remote =
            position.offset.is_some_and(|it| (bounds.earliest..bounds.log_start).contains(&it));
        let folder = || Some(format!("{}-{}", position.topic, position.partition));
        self.remoteness = bounds.remoteness().filter(|_| is_remote).map(|it| it.in_file(folder()));
        (position.log_start_offset, position.log_end_offset) = (Some(bounds.earliest), Some(end));
        position.lag = (position.offset)
            .map(|offset| (end - offset).saturating_sub(self.completed.unwrap_or(0)));
        if matches!(reason, None | Some(ResetReason::BeforeStart)) {
            // Which records a share group has done out of order is not worked out.
            let left = left.filter(|_| self.completed.unwrap_or(0) == 0);
            position.lag_records = left.map(|left| left.records);
            position.lag_ms = left.and_then(|left| left.milliseconds());
        }
        let records = left.map(|left| left.records);
        position.reset = reason.map(|reason| reset(reason, position.offset, bounds, records));
    }

    pub fn finding(&self) -> Option<Finding> {
        let Position { group, topic, partition, offset, reset, .. } = &self.position;
        let Some((offset, reset)) = offset.zip(reset.as_ref()) else {
            return self.remoteness.clone();
        };
        let who = if group.is_empty() { "A consumer".into() } else { format!("Group `{group}`") };
        let message = format!("{who} is out of range in {topic}-{partition}. {}", reset.message);
        let fix = "Stop its consumers, and choose the offset with `kafka-consumer-groups --bootstrap-server HOST:PORT --group GROUP --topic TOPIC:PARTITION --reset-offsets --to-offset OFFSET --execute`, or in the .offset file if it keeps one.";
        let finding = Finding::warning(Code::CommitOutOfRange, message, fix);
        Some(match reset.reason {
            ResetReason::BeforeStart => finding.offsets(Some(offset), Some(reset.earliest - 1)),
            _ => finding.offsets(Some(offset), Some(offset)),
        })
    }
}

fn reset(reason: ResetReason, offset: Option<i64>, bounds: &Bounds, records: Option<u64>) -> Reset {
    let (earliest, latest) = (bounds.earliest, bounds.high_watermark);
    let offset = offset.unwrap_or(earliest);
    let deleted_offsets = (earliest - offset).max(0);
    let (why, none) = match reason {
        ResetReason::NoCommit => ("There is no commit".into(), "NoOffsetForPartitionException"),
        ResetReason::BeforeStart => {
            let deleted = Count(deleted_offsets as u64, "offset");
            let why = format!("The commit is {offset}, and the log has lost {deleted} from there");
            (why, "OffsetOutOfRangeException")
        }
        ResetReason::AfterEnd => {
            let why = format!("The commit is {offset}, and the log ends at {}", bounds.log_end);
            (why, "OffsetOutOfRangeException")
        }
    };
    let between = records
        .map_or(Count((latest - earliest) as u64, "offset"), |records| Count(records, "record"));
    let message = format!(
        "{why}. With auto.offset.reset=earliest a consumer starts at {earliest}; with latest it starts at {latest} and skips {between}; with none it fails with {none}."
    );
    Reset { reason, deleted_offsets, earliest, latest, skipped_records: records, none, message }
}
