//! The answer of `diff`.

use std::fmt;

use serde::Serialize;

use crate::finding::Finding;
use crate::text::Count;

/// How a follower's log stands to its leader's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Relation {
    /// They agree, and end at the same offset.
    Same,
    /// They agree, and the follower ends earlier.
    Behind,
    /// They agree, and the follower ends later.
    Ahead,
    /// They have different records at one offset.
    Diverged,
    /// They have no record's offset in common, so nothing could be compared.
    Unrelated,
}

/// Some records, and the offsets that they lie between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Affected {
    /// How many.
    pub records: u64,
    /// The offset of the first.
    pub first_offset: Option<i64>,
    /// The offset of the last.
    pub last_offset: Option<i64>,
}

impl Affected {
    pub(super) fn add(&mut self, offset: i64) {
        self.records += 1;
        self.first_offset.get_or_insert(offset);
        self.last_offset = Some(offset);
    }
}

/// `3 records (offsets 7 to 9)`.
impl fmt::Display for Affected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = Count(self.records, "record");
        match self.first_offset.zip(self.last_offset) {
            None => write!(f, "no records"),
            Some((first, last)) if first == last => write!(f, "{count} (offset {first})"),
            Some((first, last)) => write!(f, "{count} (offsets {first} to {last})"),
        }
    }
}

/// One of the two logs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Replica {
    /// The first offset that is not deleted.
    pub log_start_offset: i64,
    /// From its checkpoint, which may be stale.
    pub high_watermark: Option<i64>,
    /// One past the last offset.
    pub log_end_offset: i64,
    /// Its latest leader epoch.
    pub leader_epoch: Option<i32>,
    /// The records that it has and the other lacks, in the offsets that both cover.
    pub only_here: Affected,
}

/// One exchange in which the leader tells the follower that their logs part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Round {
    /// The epoch of the follower's last batch.
    pub follower_epoch: i32,
    /// The leader's largest epoch up to that.
    pub leader_epoch: i32,
    /// Where that ends on the leader.
    pub end_offset: i64,
    /// Where the follower then cuts its log.
    pub truncate_to: i64,
}

/// What the follower would do if it went by its high watermark alone, as before Kafka 0.11.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct WatermarkTruncation {
    /// Its high watermark.
    pub truncate_to: i64,
    /// The data records from there on.
    pub lost: Affected,
    /// Those of them that the leader has too. They are gone for good only if the follower becomes
    /// the leader before it has fetched them again.
    pub lost_though_shared: Affected,
    /// The records before it that differ from the leader's, and would stay.
    pub left_different: Affected,
}

/// How two replicas of a partition differ, and what the follower will do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DiffReport {
    /// How the follower stands to the leader.
    pub relation: Relation,
    /// The first offset at which they have different records; `None` unless they have diverged.
    pub first_difference: Option<i64>,
    /// Where the follower's log ends once it has truncated; `None` if it will not.
    pub truncate_to: Option<i64>,
    /// The topic, if the folders' names tell it.
    pub topic: Option<String>,
    /// The partition, likewise.
    pub partition: Option<i32>,
    /// What it comes to, in a sentence or two.
    pub summary: String,
    /// The leader's log.
    pub leader: Replica,
    /// The follower's log.
    pub follower: Replica,
    /// The offsets at which their records differ.
    pub different: Affected,
    /// How the follower gets to `truncate_to`.
    pub rounds: Vec<Round>,
    /// The data records that it loses.
    pub lost: Affected,
    /// `None` without the follower's checkpoint.
    pub by_high_watermark: Option<WatermarkTruncation>,
    /// What is wrong or uncertain.
    pub findings: Vec<Finding>,
}
