//! A live cluster as an input. The host has the connections, and this has what goes over them.

mod answers;
pub mod groups;
mod outcomes;
mod reading;
pub mod requests;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub use answers::{Fetch, Found, Login, Metadata, Problem, Reach, Topic};

use crate::scan::Stream;
use crate::source::{Origin, ReadError};

/// A partition as it stood when the cluster was opened, so that every pass sees the same records.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    /// Its topic.
    pub topic: String,
    /// Its number.
    pub partition: i32,
    /// The first offset that is not deleted.
    pub log_start: i64,
    /// Where the oldest open transaction starts, or else the high watermark.
    pub last_stable: i64,
    /// The end of what can be read.
    pub high_watermark: i64,
}

impl Bounds {
    /// As its folder would be called.
    pub fn name(&self) -> String {
        format!("{}-{}", self.topic, self.partition)
    }

    pub(crate) fn origin(&self) -> Origin {
        let (topic, partition) = (Some(self.topic.clone()), Some(self.partition));
        Origin { file: Some(self.name()), topic, partition, ..Origin::default() }
    }
}

/// What a fetch gives next.
pub enum Fetched {
    /// Whole batches, none of which has come before.
    Batches(Fetch),
    /// Nothing yet. It lets the reader cancel.
    Waiting,
    /// The leader has nothing for these last offsets.
    Lacking(Range<i64>),
}

/// A host's connections to a cluster. It finds the leaders, and asks again after what may pass.
pub trait Brokers: Send + Sync {
    /// The offset of each partition at `time`, as ListOffsets answers.
    fn offsets(
        &self,
        partitions: &[&Bounds],
        time: i64,
        is_committed: bool,
    ) -> Result<Vec<Found>, ReadError>;

    /// Starts to fetch at once, and stops when the result is dropped.
    fn fetch(&self, partition: &Bounds, offsets: Range<i64>, is_committed: bool)
    -> Stream<Fetched>;

    /// One small fetch.
    fn peek(&self, partition: &Bounds, offset: i64) -> Result<Fetch, ReadError>;

    /// The groups that this user may see, or only those that are `named`.
    fn groups(&self, named: &[String]) -> Result<Vec<groups::Group>, ReadError>;

    /// What a copy of the partition must remember.
    fn identity(&self, partition: &Bounds) -> Identity;
}

/// Where a partition is from.
pub struct Identity {
    /// The id of its cluster.
    pub cluster_id: String,
    /// That of its topic, from Kafka 2.8 on.
    pub topic_id: Option<String>,
    /// Its settings for retention, compaction and compression, if this user may know them.
    pub settings: BTreeMap<String, String>,
}

impl Identity {
    /// Whether the topic is compacted, if this user may know.
    pub fn is_compacted(&self) -> Option<bool> {
        self.settings.get("cleanup.policy").map(|it| it.contains("compact"))
    }
}

/// Some partitions of a cluster.
#[derive(Clone)]
pub struct Cluster {
    /// By topic and number.
    pub partitions: Vec<Bounds>,
    /// The topic that it was opened for, if not for all.
    pub topic: Option<String>,
    /// The way to them.
    pub brokers: Arc<dyn Brokers>,
}
