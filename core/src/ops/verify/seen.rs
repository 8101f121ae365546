//! What the scan keeps of each batch, once all its records have parsed.

use crate::internal::Topic;
use crate::message_spec::uuid_text;
use crate::record::control::ControlType;
use crate::record::{Batch, BatchHeader, Records};
use crate::scan::{Job, Scope};
use crate::source::Origin;

/// How the value of a `TopicRecord` starts: the frame's version, and the record's type.
const TOPIC_RECORD: [u8; 2] = [1, 2];

pub(super) const METADATA_TOPIC: &str = "__cluster_metadata";

#[derive(Default)]
pub(super) struct Seen {
    pub batches: Vec<SeenBatch>,
    /// The topics that KRaft's log creates here, and their ids.
    pub topics: Vec<(String, String)>,
}

pub(super) struct SeenBatch {
    pub position: u64,
    pub header: BatchHeader,
    /// The type of its first record, if it is a control batch that has one.
    pub control: Option<ControlType>,
}

pub(super) struct Observe;

impl Job for Observe {
    type Output = Seen;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Batches
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        seen: &mut Seen,
    ) {
        let Batch { position, header, .. } = *batch;
        let first = header.control.then(|| records.get(0)).flatten();
        let control = first.and_then(|record| ControlType::of(record.key));
        seen.batches.push(SeenBatch { position, header, control });
        if origin.topic.as_deref() == Some(METADATA_TOPIC) && !header.control {
            seen.topics.extend(records.iter().filter_map(|record| created_topic(record.value?)));
        }
    }
}

fn created_topic(value: &[u8]) -> Option<(String, String)> {
    let record =
        value.starts_with(&TOPIC_RECORD).then(|| Topic::ClusterMetadata.value(None, value));
    let topic = record?.ok()?.data;
    Some((topic.get("name").text()?.into(), uuid_text(topic.get("topicId").uuid()?)))
}
