//! Topic names by id. The groups of Kafka 4 store only ids.

use std::collections::HashMap;

use super::entries::TopicId;
use crate::message_spec::{Value, uuid_text};

#[derive(Default)]
pub(super) struct TopicNames(HashMap<String, String>);

impl TopicNames {
    pub fn learn(&mut self, id: TopicId, name: &str) {
        self.learn_text(uuid_text(id), name);
    }

    pub fn learn_text(&mut self, id: String, name: &str) {
        self.0.entry(id).or_insert_with(|| name.into());
    }

    /// From the lists of topics that some of a group's records have.
    pub fn learn_from(&mut self, record: &Value) {
        for list in ["topics", "initializingTopics", "initializedTopics", "deletingTopics"] {
            for topic in record.get(list).items() {
                let id = topic.get("topicId").uuid();
                if let Some((id, name)) = id.zip(topic.get("topicName").text()) {
                    self.learn(id, name);
                }
            }
        }
    }

    pub fn knows(&self, id: TopicId) -> bool {
        self.0.contains_key(&uuid_text(id))
    }

    /// The id itself stands in for an unknown name.
    pub fn name(&self, id: TopicId) -> String {
        let id = uuid_text(id);
        self.0.get(&id).cloned().unwrap_or(id)
    }
}
