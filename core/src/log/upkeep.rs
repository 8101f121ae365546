//! What decides how long a partition keeps its records, as far as the input tells.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Log;
use crate::partition::Partition;
use crate::scan::Filter;
use crate::source::Origin;

#[derive(Default)]
#[cfg_attr(not(feature = "complete"), expect(dead_code))]
pub(crate) struct Upkeep {
    /// Its topic's settings for retention, compaction and compression.
    pub settings: BTreeMap<String, String>,
    /// `None` if the input does not tell.
    pub is_compacted: Option<bool>,
    /// The same, going by the gaps in its offsets too.
    pub may_be_compacted: bool,
    /// Whether it is a partition's whole folder.
    pub has_segments: bool,
    /// Where the records start that the cleaner has not passed.
    pub clean_end: Option<i64>,
}

/// Looks that up for each partition of a log.
pub(crate) struct Upkeeps {
    #[cfg_attr(not(feature = "cluster"), expect(dead_code))]
    log: Log,
    partitions: BTreeMap<(Option<String>, Option<i32>), Arc<Partition>>,
}

impl Upkeeps {
    pub fn new(log: &Log, filter: &Filter) -> Self {
        let all = log.ranges(filter).unwrap_or_default().into_iter().map(|it| it.partition);
        let partitions = all.map(|it| ((it.topic.clone(), it.partition), it)).collect();
        Self { log: log.clone(), partitions }
    }

    pub fn of(&self, origin: &Origin) -> Upkeep {
        #[cfg(feature = "cluster")]
        if let Some(cluster) = self.log.cluster() {
            let bounds =
                cluster.partitions.iter().find(|it| origin.topic.as_ref() == Some(&it.topic));
            let Some(identity) = bounds.map(|it| cluster.brokers.identity(it)) else {
                return Upkeep::default();
            };
            let (is_compacted, settings) = (identity.is_compacted(), identity.settings);
            return Upkeep {
                settings,
                is_compacted,
                may_be_compacted: is_compacted == Some(true),
                ..Upkeep::default()
            };
        }
        let Some(partition) = self.partitions.get(&(origin.topic.clone(), origin.partition)) else {
            return Upkeep::default();
        };
        let (checkpoints, is_compacted) = (&partition.checkpoints, partition.is_compacted());
        Upkeep {
            settings: partition.settings(),
            is_compacted,
            may_be_compacted: is_compacted.unwrap_or_else(|| partition.may_be_compacted()),
            has_segments: !partition.is_lone,
            clean_end: checkpoints.cleaned_to.or(checkpoints.has_cleaner_offsets.then_some(0)),
        }
    }
}
