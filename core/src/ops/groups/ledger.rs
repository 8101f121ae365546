//! Replays the coordinators' topics, as a broker does when it takes them over.

use std::collections::BTreeMap;

use super::entries::{Content, Entry, TopicId, known};
use super::history::History;
use super::membership::Membership;
use super::names::TopicNames;
use super::{Change, Outcome, Rewind};
use crate::finding::{Code, Finding};
use crate::internal::{InternalRecord, Unreadable};
use crate::message_spec::Value;
use crate::text::Count;

/// A topic and a partition.
pub(super) type Place = (String, i32);

#[derive(Clone, Default)]
pub(super) struct Commit {
    pub offset: i64,
    pub leader_epoch: Option<i64>,
    pub metadata: Option<String>,
    pub timestamp: Option<i64>,
    /// The offset of its own record, which decides between two commits.
    pub written_at: i64,
    pub last_rewind: Option<Rewind>,
    /// The records past its start offset that a share group is done with.
    pub completed: i64,
}

#[derive(Default)]
pub(super) struct Account {
    pub membership: Membership,
    pub commits: BTreeMap<Place, Commit>,
    /// The offsets in transactions that never ended.
    pub pending: BTreeMap<Place, i64>,
    /// A share group's start offsets.
    pub shares: BTreeMap<(TopicId, i32), Commit>,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub accounts: BTreeMap<String, Account>,
    pub names: TopicNames,
    pub history: History,
    /// Whether a deleted group leaves an empty account, to tell it from one that never was.
    keeps_gone: bool,
    /// By producer, in the partition that is being replayed.
    transactions: BTreeMap<i64, BTreeMap<(String, Place), Commit>>,
    /// The first such record of that partition, the last one's offset, and how many there are.
    unreadable: Option<(Unreadable, i64, i64, u64)>,
}

impl Ledger {
    pub fn new(history: History, keeps_gone: bool) -> Self {
        Self { history, keeps_gone, ..Self::default() }
    }

    pub fn apply(&mut self, entry: Entry) {
        let Entry { offset, timestamp, transaction, content } = entry;
        let (group, key, value) = match content {
            Content::Change { group, key, value } => (group, key, value.map(|it| it.data)),
            Content::Marker { is_commit } => {
                let outcome = if is_commit { Outcome::Committed } else { Outcome::Aborted };
                return self.end_transaction(transaction.unwrap_or(-1), outcome);
            }
            Content::Unreadable(why) => {
                let (.., last, count) = self.unreadable.get_or_insert((why, offset, offset, 0));
                (*last, *count) = (offset, *count + 1);
                return;
            }
        };
        let written = Commit { timestamp, written_at: offset, ..Commit::default() };
        match key.name {
            "OffsetCommit" => self.apply_commit(&group, &key, value, transaction, written),
            "ShareSnapshot" | "ShareUpdate" => self.apply_share(&group, &key, value, written),
            _ => {
                value.iter().for_each(|value| self.names.learn_from(value));
                if let Some(change) = self.account(&group).membership.apply(&key, value) {
                    self.history.add(&group, timestamp, || change);
                }
            }
        }
        // Most clusters see many groups come and go.
        if !self.keeps_gone
            && self.accounts.get(&group).is_some_and(Account::is_gone)
            && key.name.ends_with("GroupMetadata")
        {
            self.accounts.remove(&group);
        }
    }

    fn account(&mut self, group: &str) -> &mut Account {
        self.accounts.entry(group.into()).or_default()
    }

    fn apply_commit(
        &mut self,
        group: &str,
        key: &InternalRecord,
        value: Option<Value>,
        transaction: Option<i64>,
        written: Commit,
    ) {
        let topic = key.data.get("topic").text().unwrap_or_default();
        let place = (topic.to_owned(), key.data.get("partition").int() as i32);
        let Some(value) = value else {
            self.accounts.get_mut(group).and_then(|account| account.commits.remove(&place));
            let key = (group.to_owned(), place);
            self.transactions.values_mut().for_each(|commits| drop(commits.remove(&key)));
            let (_, (topic, partition)) = key;
            let deleted = || Change::OffsetDeleted { topic, partition };
            return self.history.add(group, written.timestamp, deleted);
        };
        if let Some(id) = value.get("topicId").uuid().filter(|_| value.has("topicId")) {
            self.names.learn(id, topic);
        }
        let commit = Commit {
            offset: value.get("offset").int(),
            leader_epoch: known(value.get("leaderEpoch").int()),
            metadata: value.get("metadata").text().map(Into::into),
            timestamp: known(value.get("commitTimestamp").int()).or(written.timestamp),
            ..written
        };
        match transaction {
            Some(producer) => {
                self.transactions
                    .entry(producer)
                    .or_default()
                    .insert((group.into(), place), commit);
            }
            None => self.settle(group, place, commit, None),
        }
    }

    fn end_transaction(&mut self, producer: i64, outcome: Outcome) {
        for ((group, place), commit) in self.transactions.remove(&producer).unwrap_or_default() {
            self.settle(&group, place, commit, Some(outcome));
        }
    }

    fn settle(&mut self, group: &str, place: Place, mut commit: Commit, outcome: Option<Outcome>) {
        let account = self.accounts.entry(group.into()).or_default();
        let previous = account.commits.get(&place);
        // Compaction keeps the record that was written last, so that is the one that counts.
        let is_overtaken = previous.is_some_and(|previous| previous.written_at > commit.written_at);
        let outcome = match outcome {
            Some(Outcome::Committed) if is_overtaken => Some(Outcome::Overtaken),
            other => other,
        };
        let event = commit.follow(previous, outcome);
        self.history.add(group, commit.timestamp, || event(place.clone()));
        match outcome {
            None | Some(Outcome::Committed) => drop(account.commits.insert(place, commit)),
            Some(Outcome::Open) => drop(account.pending.insert(place, commit.offset)),
            Some(Outcome::Aborted | Outcome::Overtaken) => {}
        }
    }

    fn apply_share(
        &mut self,
        group: &str,
        key: &InternalRecord,
        value: Option<Value>,
        written: Commit,
    ) {
        let id = key.data.get("topicId").uuid().unwrap_or_default();
        let partition = key.data.get("partition").int() as i32;
        let shares = &mut self.accounts.entry(group.into()).or_default().shares;
        let previous = shares.remove(&(id, partition));
        let Some(value) = value else {
            let deleted = || Change::OffsetDeleted { topic: self.names.name(id), partition };
            return self.history.add(group, written.timestamp, deleted);
        };
        let previous_offset = previous.as_ref().map_or(-1, |previous| previous.offset);
        let unchanged = if key.name == "ShareUpdate" { previous_offset } else { -1 };
        let mut commit = Commit {
            offset: known(value.get("startOffset").int()).unwrap_or(unchanged),
            completed: value.get("deliveryCompleteCount").int().max(0),
            ..written
        };
        let event = commit.follow(previous.as_ref(), None);
        if commit.offset != previous_offset {
            self.history.add(group, commit.timestamp, || event((self.names.name(id), partition)));
        }
        shares.insert((id, partition), commit);
    }

    /// Closes the partition that was being replayed, whose `name` is unknown outside its folder.
    pub fn end_partition(&mut self, name: Option<&str>) -> Option<Finding> {
        while let Some(&producer) = self.transactions.keys().next() {
            self.end_transaction(producer, Outcome::Open);
        }
        let (why, first, last, count) = self.unreadable.take()?;
        let (name, fix) = match name {
            Some(name) => (
                name,
                "`recordscope records` shows their bytes. A newer recordscope may know them.",
            ),
            None => (
                "an input that is taken for __consumer_offsets",
                "If this is another topic, give the broker's whole log directory instead.",
            ),
        };
        let message = format!(
            "The answer leaves out {} of {name}. The first cannot be decoded: {why}.",
            Count(count, "record")
        );
        Some(Finding::warning(Code::UnknownVersion, message, fix).offsets(Some(first), Some(last)))
    }

    /// Whether a group has a topic by an id alone.
    pub fn lacks_names(&self) -> bool {
        self.accounts.values().any(|account| {
            let shared = account.shares.keys().map(|(id, _)| *id);
            account.membership.topic_ids().chain(shared).any(|id| !self.names.knows(id))
        })
    }
}

impl Account {
    pub fn is_gone(&self) -> bool {
        !self.membership.exists()
            && self.commits.is_empty()
            && self.pending.is_empty()
            && self.shares.is_empty()
    }
}

impl Commit {
    /// Notes whether it goes backwards from `previous`, and returns what makes its event.
    fn follow(
        &mut self,
        previous: Option<&Self>,
        transaction: Option<Outcome>,
    ) -> impl FnOnce(Place) -> Change + use<> {
        let (offset, previous_offset) = (self.offset, previous.and_then(|it| known(it.offset)));
        let takes_effect = matches!(transaction, None | Some(Outcome::Committed));
        let from = previous_offset.filter(|&from| takes_effect && (0..from).contains(&offset));
        self.last_rewind = from
            .map(|from| Rewind { from, to: offset, timestamp: self.timestamp })
            .or(previous.and_then(|previous| previous.last_rewind));
        let rewind = from.is_some();
        move |(topic, partition)| Change::Commit {
            topic,
            partition,
            offset,
            previous_offset,
            rewind,
            transaction,
        }
    }
}
