//! What Kafka's own topics say about a partition in the same log directory.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use super::{Partition, Place};
use crate::broker_files::{FileKind, FolderName};
use crate::internal::{InternalRecord, Topic};
use crate::record::Decoder;
use crate::scan::ReadOptions;

/// The `resourceType` of a topic's settings.
const TOPIC_RESOURCE: i64 = 2;
/// How the values of a `TopicRecord` and a `ConfigRecord` start.
const SETTING_RECORDS: [[u8; 2]; 2] = [[1, 2], [1, 4]];

/// A topic's settings that decide how much it keeps.
pub(crate) const UPKEEP_SETTINGS: [&str; 11] = [
    "cleanup.policy",
    "compression.type",
    "delete.retention.ms",
    "max.compaction.lag.ms",
    "message.timestamp.type",
    "min.cleanable.dirty.ratio",
    "min.compaction.lag.ms",
    "retention.bytes",
    "retention.ms",
    "segment.bytes",
    "segment.ms",
];

impl Partition {
    /// Those of [`UPKEEP_SETTINGS`] that KRaft's log has for its topic.
    pub fn settings(&self) -> BTreeMap<String, String> {
        let settings = self.topic.as_deref().and_then(|it| self.neighbours.settings(it));
        settings.map(|it| it.upkeep.clone()).unwrap_or_default()
    }
}

/// Whether a folder of this name can tell something about the partitions beside it.
pub fn is_neighbour(folder: &str) -> bool {
    let name = FolderName::parse(folder).filter(|name| name.leftover.is_none());
    let topic = name.and_then(|name| Topic::from_name(name.topic));
    matches!(topic, Some(Topic::ClusterMetadata | Topic::TransactionState))
}

/// What KRaft's log has for one topic. A broker's own defaults are not there.
#[derive(Clone, Debug, Default)]
pub(super) struct Settings {
    /// `None` without a `cleanup.policy` of its own. It stays true once that has had `compact`.
    pub is_compacted: Option<bool>,
    /// Whether `remote.storage.enable` has been true.
    pub is_tiered: bool,
    /// The last value of each of [`UPKEEP_SETTINGS`] that is set.
    pub upkeep: BTreeMap<String, String>,
}

/// Kafka's own topics in the log directory. They are read only on demand, and a healthy partition
/// does not need them.
#[derive(Default)]
pub(crate) struct Neighbours {
    partitions: Vec<Arc<Partition>>,
    settings: OnceLock<HashMap<String, Settings>>,
}

impl Neighbours {
    pub(super) fn new(partitions: impl Iterator<Item = Partition>) -> Self {
        Self { partitions: partitions.map(Arc::new).collect(), settings: OnceLock::new() }
    }

    pub(super) fn settings(&self, topic: &str) -> Option<&Settings> {
        self.settings.get_or_init(|| self.read_settings()).get(topic)
    }

    fn read_settings(&self) -> HashMap<String, Settings> {
        let mut all = HashMap::<String, Settings>::new();
        let is_wanted = |value: &[u8]| SETTING_RECORDS.iter().any(|start| value.starts_with(start));
        self.replay(Topic::ClusterMetadata, is_wanted, |InternalRecord { name, data, .. }| {
            let text = |field| data.get(field).text().unwrap_or_default();
            if name == "TopicRecord" {
                all.insert(text("name").into(), Settings::default());
            } else if data.get("resourceType").int() == TOPIC_RESOURCE
                && let Some(settings) = all.get_mut(text("resourceName"))
            {
                let (name, value) = (text("name"), data.get("value").text());
                match value.filter(|_| UPKEEP_SETTINGS.contains(&name)) {
                    Some(value) => settings.upkeep.insert(name.into(), value.into()),
                    None => settings.upkeep.remove(name),
                };
                match (name, value) {
                    ("cleanup.policy", _) if settings.is_compacted == Some(true) => {}
                    ("cleanup.policy", policy) => {
                        settings.is_compacted = policy.map(|it| it.contains("compact"));
                    }
                    ("remote.storage.enable", Some(value)) => {
                        settings.is_tiered |= value.trim().eq_ignore_ascii_case("true");
                    }
                    _ => {}
                }
            }
        });
        all
    }

    /// Shows `take` the values of `topic` that are wanted, partition by partition and in order.
    /// Damage is skipped, as `verify` reports it.
    pub(super) fn replay(
        &self,
        topic: Topic,
        is_wanted: impl Fn(&[u8]) -> bool,
        mut take: impl FnMut(InternalRecord),
    ) {
        let (options, mut decoder) = (ReadOptions::default(), Decoder::default());
        let partitions =
            self.partitions.iter().filter(|it| it.topic.as_deref() == Some(topic.name()));
        for partition in partitions {
            let snapshot = partition.files(FileKind::MetadataSnapshot).next_back();
            let start = snapshot.and_then(|(end, _)| end).unwrap_or(0);
            let snapshot = snapshot.map(|(_, file)| Partition::lone(file.clone(), Arc::default()));
            let logs = snapshot
                .map(|it| (Arc::new(it), 0))
                .into_iter()
                .chain([(partition.clone(), start)]);
            for (log, start) in logs {
                for (_, piece) in log.walk(log.before_offset(start)..Place::END, options).flatten()
                {
                    for batch in piece.batch_starts().filter_map(|(at, _)| piece.batch_at(at)) {
                        let Ok((header, decoded)) = decoder.open(batch, options.batch_size_limit())
                        else {
                            continue;
                        };
                        let records = decoded.records();
                        for record in
                            records.iter().filter(|it| !header.control && it.offset >= start)
                        {
                            let value = record.value.filter(|value| is_wanted(value));
                            value.and_then(|it| topic.value(record.key, it).ok()).map(&mut take);
                        }
                    }
                }
            }
        }
    }
}
