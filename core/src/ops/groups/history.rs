//! What happened to the groups, in the order in which their coordinator wrote it.

use std::collections::VecDeque;

use serde::Serialize;

use crate::finding::{Code, Finding};
use crate::limits::MAX_HELD_EVENTS;
use crate::text::{Count, list_some};

/// One thing that happened to a group.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "GroupEvent"))]
#[non_exhaustive]
pub struct Event {
    /// The group's id.
    pub group: String,
    /// When it was written.
    #[cfg_attr(feature = "schemars", schemars(extend("x-unit" = "epoch-ms")))]
    pub timestamp: Option<i64>,
    /// What happened.
    #[serde(flatten)]
    pub change: Change,
    /// The same in words.
    pub message: String,
}

/// What can happen to a group.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Change {
    /// An offset was committed, or a share group's start offset moved.
    #[non_exhaustive]
    Commit {
        /// The topic.
        topic: String,
        /// The partition.
        partition: i32,
        /// The offset.
        offset: i64,
        /// The one that held until then, unless compaction has removed it.
        previous_offset: Option<i64>,
        /// Whether it took effect and moved the group backwards.
        rewind: bool,
        /// How its transaction ended, if it was in one.
        transaction: Option<Outcome>,
    },
    /// An offset expired or was deleted.
    #[non_exhaustive]
    OffsetDeleted {
        /// The topic.
        topic: String,
        /// The partition.
        partition: i32,
    },
    /// The group got a new generation or epoch, or other members.
    #[non_exhaustive]
    Rebalance {
        /// The generation or epoch.
        #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
        generation: i64,
        /// How many members it then had.
        members: u64,
        /// The ids of the new ones.
        joined: Vec<String>,
        /// The ids of those that left or timed out.
        left: Vec<String>,
    },
    /// The group expired, was deleted, or went over to another protocol.
    GroupDeleted,
}

/// What became of a commit in a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "CommitOutcome"))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// It took effect.
    Committed,
    /// It was committed, and lost to a commit that was written after it.
    Overtaken,
    /// It was aborted.
    Aborted,
    /// The transaction has not ended.
    Open,
}

impl Change {
    /// Whether it is a commit that moved its group backwards.
    pub fn is_rewind(&self) -> bool {
        matches!(self, Self::Commit { rewind: true, .. })
    }

    fn describe(&self) -> String {
        match self {
            Self::Commit { topic, partition, offset, previous_offset, rewind, transaction } => {
                let what = match previous_offset {
                    Some(from) if *rewind => format!("rewinds {topic}-{partition} from {from} to"),
                    _ => format!("commits {topic}-{partition} at"),
                };
                let outcome = transaction.map_or("", |outcome| match outcome {
                    Outcome::Committed => " in a transaction",
                    Outcome::Overtaken => " in a transaction, and a later commit wins",
                    Outcome::Aborted => " in a transaction that aborts",
                    Outcome::Open => " in a transaction that is still open",
                });
                format!("{what} {offset}{outcome}")
            }
            Self::OffsetDeleted { topic, partition } => {
                format!("loses its offset in {topic}-{partition}, which expired or was deleted")
            }
            Self::Rebalance { generation, members, joined, left } => {
                let list = |verb, ids: &[String]| match ids {
                    [] => String::new(),
                    _ => format!("; {verb}: {}", list_some(ids.iter())),
                };
                let (joined, left) = (list("joined", joined), list("left", left));
                let members = Count(*members, "member");
                format!("rebalances to generation {generation} with {members}{joined}{left}")
            }
            Self::GroupDeleted => "is deleted, expires or changes its protocol".into(),
        }
    }
}

/// The events that nobody has taken yet.
#[derive(Default)]
pub(super) struct History {
    is_wanted: bool,
    topic: Option<String>,
    events: VecDeque<Event>,
    dropped: u64,
}

impl History {
    pub fn new(is_wanted: bool, topic: Option<String>) -> Self {
        Self { is_wanted, topic, ..Self::default() }
    }

    pub fn add(&mut self, group: &str, timestamp: Option<i64>, change: impl FnOnce() -> Change) {
        let Some(change) = self.is_wanted.then(change) else { return };
        if let Change::Commit { topic, .. } | Change::OffsetDeleted { topic, .. } = &change
            && self.topic.as_ref().is_some_and(|wanted| wanted != topic)
        {
            return;
        }
        if self.events.len() == MAX_HELD_EVENTS {
            self.events.pop_front();
            self.dropped += 1;
        }
        let message = change.describe();
        self.events.push_back(Event { group: group.into(), timestamp, change, message });
    }

    pub fn take(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events).into()
    }

    pub fn overflow(&self) -> Option<Finding> {
        (self.dropped > 0).then(|| {
            let message = format!("Not listed: the first {}.", Count(self.dropped, "event"));
            let fix = "Ask for one group, or use `recordscope groups --history`, which prints all.";
            Finding::warning(Code::MoreFindings, message, fix)
        })
    }
}
