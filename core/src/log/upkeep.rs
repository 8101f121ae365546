//! What decides how long a partition keeps its records, as far as the input tells.

use std::collections::BTreeMap;

use super::Log;
use crate::scan::Filter;
use crate::source::Origin;

#[derive(Default)]
pub(crate) struct Upkeep {
    /// Its topic's settings for retention, compaction and compression.
    pub settings: BTreeMap<String, String>,
    pub is_compacted: bool,
    /// The same, going by the gaps in its offsets too.
    pub may_be_compacted: bool,
    /// Whether it is a partition's whole folder.
    pub has_segments: bool,
    /// Where the records start that the cleaner has not passed.
    pub clean_end: Option<i64>,
}

impl Log {
    pub(crate) fn upkeep(&self, origin: &Origin) -> Upkeep {
        let (topic, partition) = (origin.topic.clone().into(), origin.partition.into());
        let own = Filter { topic, partition, ..Filter::default() };
        #[cfg(feature = "cluster")]
        if let Some(cluster) = self.cluster() {
            let bounds = cluster.partitions.iter().find(|it| own.selects_origin(&it.origin()));
            let Some(identity) = bounds.map(|it| cluster.brokers.identity(it)) else {
                return Upkeep::default();
            };
            let is_compacted = identity.is_compacted() == Some(true);
            return Upkeep {
                settings: identity.settings,
                is_compacted,
                may_be_compacted: is_compacted,
                ..Upkeep::default()
            };
        }
        let ranges = self.ranges(&own).unwrap_or_default();
        let Some(partition) = ranges.first().map(|it| &it.partition) else {
            return Upkeep::default();
        };
        let checkpoints = &partition.checkpoints;
        Upkeep {
            settings: partition.settings(),
            is_compacted: partition.is_compacted() == Some(true),
            may_be_compacted: partition
                .is_compacted()
                .unwrap_or_else(|| partition.may_be_compacted()),
            has_segments: !partition.is_lone,
            clean_end: checkpoints.cleaned_to.or(checkpoints.has_cleaner_offsets.then_some(0)),
        }
    }
}
