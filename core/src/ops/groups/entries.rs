//! The jobs that read Kafka's own topics.

use crate::internal::{InternalRecord, Topic, Unreadable};
use crate::record::control::ControlType;
use crate::record::{Batch, Record, Records};
use crate::scan::{Job, Scope};
use crate::source::Origin;

pub(super) type TopicId = [u8; 16];

/// One record of a coordinator's topic.
pub(super) struct Entry {
    pub offset: i64,
    pub timestamp: Option<i64>,
    /// The producer's id, if it was written in a transaction.
    pub transaction: Option<i64>,
    pub content: Content,
}

pub(super) enum Content {
    /// Without a value, it deletes the key.
    Change {
        group: String,
        key: InternalRecord,
        value: Option<InternalRecord>,
    },
    Marker {
        is_commit: bool,
    },
    Unreadable(Unreadable),
}

/// Kafka stores -1 for a time, an epoch or an offset that it does not have.
pub(super) fn known(number: i64) -> Option<i64> {
    (number >= 0).then_some(number)
}

pub(super) struct ReadEntries {
    pub topic: Topic,
    /// Empty for all.
    pub groups: Vec<String>,
}

impl ReadEntries {
    fn change(&self, record: &Record<'_>) -> Result<Option<Content>, Unreadable> {
        let key = self.topic.key(record.key.ok_or(Unreadable::NoKey)?)?;
        let group = key.data.get("group").text().or(key.data.get("groupId").text());
        let group = group.unwrap_or_default().to_owned();
        if !self.groups.is_empty() && !self.groups.contains(&group) {
            return Ok(None);
        }
        let value = record.value.map(|value| self.topic.value(record.key, value)).transpose()?;
        Ok(Some(Content::Change { group, key, value }))
    }
}

/// Whether a control record commits or aborts; `None` if it is no marker.
pub(super) fn commits(record: &Record<'_>) -> Option<bool> {
    let kind = ControlType::of(record.key).filter(|kind| kind.is_marker())?;
    Some(kind == ControlType::COMMIT)
}

impl Job for ReadEntries {
    type Output = Vec<Entry>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        _: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        entries: &mut Vec<Entry>,
    ) {
        let header = &batch.header;
        for record in records.iter() {
            let content = if header.control {
                commits(&record).map(|is_commit| Content::Marker { is_commit })
            } else {
                self.change(&record).unwrap_or_else(|why| Some(Content::Unreadable(why)))
            };
            entries.extend(content.map(|content| Entry {
                offset: record.offset,
                timestamp: known(record.timestamp),
                transaction: header.transactional.then_some(header.producer_id),
                content,
            }));
        }
    }
}

/// Finds the topics in KRaft's log or in a snapshot of it.
pub(super) struct ReadTopicNames;

impl Job for ReadTopicNames {
    type Output = Vec<(TopicId, String)>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        _: &Origin,
        _: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        names: &mut Self::Output,
    ) {
        names.extend(records.iter().filter_map(|record| {
            let InternalRecord { name, data, .. } =
                Topic::ClusterMetadata.value(None, record.value?).ok()?;
            (name == "TopicRecord").then_some(())?;
            Some((data.get("topicId").uuid()?, data.get("name").text()?.to_owned()))
        }));
    }
}
