//! Whether the partitions of each topic agree on its id, with each other and with KRaft's log.

use std::collections::{BTreeMap, HashMap};

use super::seen::METADATA_TOPIC;
use crate::finding::{Code, Finding};
use crate::text::list_some;

#[derive(Default)]
pub(super) struct TopicIds {
    /// For each topic and id, the `partition.metadata` files that say so.
    stored: BTreeMap<String, BTreeMap<String, Vec<String>>>,
    /// The latest id of each name in the cluster's metadata.
    assigned: HashMap<String, String>,
}

impl TopicIds {
    pub fn add(&mut self, topic: &str, id: String, path: String) {
        self.stored.entry(topic.into()).or_default().entry(id).or_default().push(path);
    }

    pub fn extend_from_metadata(&mut self, topics: Vec<(String, String)>) {
        self.assigned.extend(topics);
    }

    /// Without the metadata, the id in most files is taken to be right.
    pub fn compare(self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (topic, ids) in &self.stored {
            let commonest = ids.iter().max_by_key(|(_, paths)| paths.len());
            let (expected, source) = match (self.assigned.get(topic), commonest) {
                (Some(id), _) => (id, "the cluster's metadata".into()),
                (None, Some((id, paths))) => (id, list_some(paths.iter())),
                (None, None) => continue,
            };
            let is_unknown = !self.assigned.is_empty() && !self.assigned.contains_key(topic);
            if is_unknown && topic != METADATA_TOPIC {
                findings.extend(ids.values().flatten().map(|path| unknown(topic, path)));
            }
            for (id, paths) in ids.iter().filter(|(id, _)| *id != expected) {
                let message = format!(
                    "It gives {topic} the topic id {id}, which is {expected} in {source}. One is of another topic of that name."
                );
                let fix = "Look up the id with `kafka-topics --bootstrap-server HOST:PORT --describe`. With the broker down, move a stale folder out of the log directory; if its records are this topic's, correct the id in the file, and undo any renaming to -stray.";
                let finding = Finding::error(Code::TopicIdMismatch, message, fix).kafka(
                    "A KRaft broker discards the partition or sets it aside as stray. With ZooKeeper it fails with INCONSISTENT_TOPIC_ID.",
                );
                findings
                    .extend(paths.iter().map(|path| finding.clone().in_file(Some(path.clone()))));
            }
        }
        findings
    }
}

/// Only a warning, as this node's copy of the metadata may lag.
fn unknown(topic: &str, path: &str) -> Finding {
    let message = format!("The cluster's metadata on this node has no topic {topic}.");
    let fix = "If the folder comes from another cluster, create the topic first, and put its new id in the file.";
    Finding::warning(Code::TopicIdMismatch, message, fix)
        .in_file(Some(path.into()))
        .kafka("A KRaft broker sets the partition aside as stray, unless the controller has it.")
}
