//! What an input is, as far as its first bytes or the names of its files tell.

use serde::Serialize;

use super::Input;
use crate::log::Form;
use crate::open::Standalone;
use crate::ops::explain;
use crate::scan::{Executor, Filter};

/// The kinds of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    /// One run of batches, such as a segment.
    Batches,
    /// A folder with the segments of one partition.
    Partition,
    /// Any other folder.
    Folder,
    /// An index, a checkpoint or another of a broker's small files.
    File,
    /// Partitions of a live cluster.
    Cluster,
    /// A packet capture.
    Capture,
    /// Requests or responses outside a capture.
    Calls,
    /// The output of a client.
    Records,
    /// One key or value.
    Payload,
    /// An error message.
    Message,
}

/// What an input is, without a scan.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Identity {
    /// Which kind of input it is.
    pub kind: InputKind,
    /// The layers that were taken off, outermost first, such as `["gzip", "tar"]`.
    pub form: Vec<Form>,
    /// Those layers in words.
    pub form_title: Option<String>,
    /// The bytes that a scan passes over; null for a stream, or inside a compressed file.
    pub size: Option<u64>,
    /// The number of its segments.
    pub segments: u64,
    /// The path of one partition of a larger input.
    pub folder: Option<String>,
    /// The id of that partition's broker, if its `meta.properties` is in the input.
    pub broker: Option<i32>,
    /// The topic, if all of it is of one partition.
    pub topic: Option<String>,
    /// That partition.
    pub partition: Option<i32>,
}

impl<E: Executor> Input<E> {
    /// What it is. This takes no scan.
    pub fn identity(&self) -> Identity {
        let (log, all) = (self.log(), Filter::default());
        let only = log.origins(&all).next().filter(|first| {
            log.origins(&all).all(|it| (&it.topic, it.partition) == (&first.topic, first.partition))
        });
        let only = self.payload().and_then(Standalone::origin).or(only);
        let kind = match self.payload() {
            Some(payload) if payload.text().is_some_and(explain::is_message) => InputKind::Message,
            Some(_) => InputKind::Payload,
            None if self.broker_file().is_some() => InputKind::File,
            None if log.is_cluster() => InputKind::Cluster,
            None if log.is_capture() => InputKind::Capture,
            None if log.has_calls() => InputKind::Calls,
            None if log.has_record_sets() => InputKind::Records,
            None if !log.is_folder() => InputKind::Batches,
            None if only.is_some_and(|it| it.topic.is_some()) => InputKind::Partition,
            // A copy's folder may have any name, or none.
            None if log.partition().is_ok_and(|it| !it.is_lone) => InputKind::Partition,
            None => InputKind::Folder,
        };
        let stated = Some(self.decoding.options()).filter(|_| !log.names_topics());
        Identity {
            kind,
            form: log.form().into(),
            form_title: self.layers(),
            size: log.size(&all),
            segments: log.origins(&all).count() as u64,
            folder: log.partition_path().map(Into::into),
            broker: log.broker_id(),
            topic: only.and_then(|it| it.topic.clone()).or_else(|| stated?.topic.only().cloned()),
            partition: only
                .and_then(|it| it.partition)
                .or_else(|| stated?.partition.only().copied()),
        }
    }
}
