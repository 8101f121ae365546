//! What Kafka's own topics say about a partition in the same log directory.

use std::collections::HashMap;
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

/// Whether a folder of this name can tell something about the partitions beside it.
pub fn is_neighbour(folder: &str) -> bool {
    let name = FolderName::parse(folder).filter(|name| name.leftover.is_none());
    let topic = name.and_then(|name| Topic::from_name(name.topic));
    matches!(topic, Some(Topic::ClusterMetadata | Topic::TransactionState))
}

/// What KRaft's log has for one topic. A broker's own defaults are not there.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Settings {
    /// `None` without a `cleanup.policy` of its own. It stays true once that has had `compact`.
    pub is_compacted: Option<bool>,
    /// Whether `remote.storage.enable` has been true.
    pub is_tiered: bool,
}

/// Nothing is read until it is asked for, which a healthy partition never does.
#[derive(Default)]
pub(crate) struct Neighbours {
    partitions: Vec<Arc<Partition>>,
    settings: OnceLock<HashMap<String, Settings>>,
}

impl Neighbours {
    pub(super) fn new(partitions: impl Iterator<Item = Partition>) -> Self {
        Self { partitions: partitions.map(Arc::new).collect(), settings: OnceLock::new() }
    }

    pub(super) fn settings(&self, topic: &str) -> Option<Settings> {
        self.settings.get_or_init(|| self.read_settings()).get(topic).copied()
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
                match (text("name"), data.get("value").text()) {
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
    /// What cannot be read is `verify`'s to report.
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
