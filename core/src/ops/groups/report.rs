//! The answer.

use serde::Serialize;

use super::Event;
use crate::finding::Finding;

/// What the directories say about the groups.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GroupsReport {
    /// One sentence on the whole.
    pub summary: String,
    /// By name.
    pub groups: Vec<Group>,
    /// By group, topic and partition.
    pub offsets: Vec<Position>,
    /// If it was asked for: the events that have not been taken from the survey.
    pub history: Vec<Event>,
    /// What is wrong or worth knowing.
    pub findings: Vec<Finding>,
}

/// How a group's members share their partitions, and so where its offsets are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Protocol {
    /// A member assigns them. Also a group that only commits.
    #[default]
    Classic,
    /// The broker assigns them, from Kafka 4.0 on.
    Consumer,
    /// Members read the same partition, and acknowledge records one by one.
    Share,
    /// The broker assigns the tasks of Kafka Streams.
    Streams,
    /// No broker knows of it: librdkafka keeps its offsets in local files.
    File,
}

impl Protocol {
    /// The name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Classic => "classic",
            Self::Consumer => "consumer",
            Self::Share => "share",
            Self::Streams => "streams",
            Self::File => "file",
        }
    }
}

/// A group's state, named as Kafka names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "GroupState"))]
#[non_exhaustive]
pub enum State {
    /// It has no members.
    Empty,
    /// Every member has its partitions.
    Stable,
    /// The broker has yet to work out a new assignment.
    Assigning,
    /// Some members do not have their new assignment yet.
    Reconciling,
    /// A streams group lacks its topology or some of its topics.
    NotReady,
    /// In a live cluster: a classic group waits for its members to join again.
    PreparingRebalance,
    /// Likewise, for its leader's assignment.
    CompletingRebalance,
}

impl State {
    /// The name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Empty => "Empty",
            Self::Stable => "Stable",
            Self::Assigning => "Assigning",
            Self::Reconciling => "Reconciling",
            Self::NotReady => "NotReady",
            Self::PreparingRebalance => "PreparingRebalance",
            Self::CompletingRebalance => "CompletingRebalance",
        }
    }

    #[cfg(feature = "cluster")]
    pub(super) fn from_name(name: &str) -> Option<Self> {
        use State::*;
        let all = [
            Empty,
            Stable,
            Assigning,
            Reconciling,
            NotReady,
            PreparingRebalance,
            CompletingRebalance,
        ];
        all.into_iter().find(|it| it.name() == name)
    }
}

/// A group and its members.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "ConsumerGroup"))]
#[non_exhaustive]
pub struct Group {
    /// Its id.
    pub group: String,
    /// Its kind.
    pub protocol: Protocol,
    /// `None` if these directories do not hold its members.
    pub state: Option<State>,
    /// A classic group's generation, or another's epoch.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
    pub generation: Option<i64>,
    /// The assignor that a classic group agreed on, or that another's members ask for.
    pub assignor: Option<String>,
    /// By id.
    pub members: Vec<Member>,
}

/// One consumer of a group.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "GroupMember"))]
#[non_exhaustive]
pub struct Member {
    /// Its id in the group.
    pub member_id: String,
    /// The `group.instance.id` of a static member.
    pub group_instance_id: Option<String>,
    /// Its `client.id`.
    pub client_id: String,
    /// The address that it connected from.
    pub host: String,
    /// Stored only for members that speak the classic protocol.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
    pub session_timeout_ms: Option<i64>,
    /// Its `max.poll.interval.ms`, where stored.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
    pub rebalance_timeout_ms: Option<i64>,
    /// Its topics and partitions. A topic whose name is in none of the directories has its id.
    pub assignment: Vec<(String, i32)>,
    /// What it has been asked to give up, and has not yet.
    pub revoking: Vec<(String, i32)>,
}

/// Where a group is in one partition. What needs the partition is `None` if no directory holds it.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "GroupOffset"))]
#[non_exhaustive]
pub struct Position {
    /// The group's id.
    pub group: String,
    /// The topic's name, or its id if none of the directories has the name.
    pub topic: String,
    /// The partition.
    pub partition: i32,
    /// The committed offset, or a share group's start offset; `None` if there is none.
    pub offset: Option<i64>,
    /// The high watermark, which is what Kafka's tools show under this name.
    pub log_end_offset: Option<i64>,
    /// As Kafka counts it: the difference, less the records that a share group is done with.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
    pub lag: Option<i64>,
    /// The id of the member that has the partition; the first one, in a share group.
    pub owner: Option<String>,
    /// The group's state.
    pub state: Option<State>,
    /// The first offset that can still be read.
    pub log_start_offset: Option<i64>,
    /// The records that are left to read: no markers, and none aborted, compacted or deleted.
    pub lag_records: Option<u64>,
    /// From the timestamp of the first of them to the latest of their timestamps.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
    pub lag_ms: Option<i64>,
    /// When the offset was committed.
    #[cfg_attr(feature = "schemars", schemars(extend("x-unit" = "epoch-ms")))]
    pub commit_timestamp: Option<i64>,
    /// The leader epoch that was committed with it.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
    pub leader_epoch: Option<i64>,
    /// The text that was committed with it.
    pub metadata: Option<String>,
    /// An offset that was committed in a transaction that is still open.
    pub pending_offset: Option<i64>,
    /// The last commit that went backwards.
    pub last_rewind: Option<Rewind>,
    /// What a consumer does next, if the offset is missing or out of range.
    pub reset: Option<Reset>,
}

/// A commit below the one before it.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Rewind {
    /// The offset before.
    pub from: i64,
    /// The offset after.
    pub to: i64,
    /// When it was committed.
    pub timestamp: Option<i64>,
}

/// Why a consumer cannot go on from its commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ResetReason {
    /// There is no commit.
    NoCommit,
    /// The records at the commit have been deleted.
    BeforeStart,
    /// The log has not got that far.
    AfterEnd,
}

/// Where each setting of `auto.offset.reset` lands.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "OffsetReset"))]
#[non_exhaustive]
pub struct Reset {
    /// Why it applies.
    pub reason: ResetReason,
    /// The offsets from the commit to the log start, which no setting brings back.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
    pub deleted_offsets: i64,
    /// Where `earliest` lands.
    pub earliest: i64,
    /// Where `latest` lands.
    pub latest: i64,
    /// The records between the two, which `latest` skips and `earliest` reads.
    pub skipped_records: Option<u64>,
    /// What the Java consumer throws with `none`.
    pub none: &'static str,
    /// All of that in words.
    pub message: String,
}
