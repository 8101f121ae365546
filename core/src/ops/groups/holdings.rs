//! The partitions in some directories, which may be those of several brokers.

use std::collections::BTreeMap;

use super::ledger::Place;
use super::names::TopicNames;
use crate::broker_files::FileKind;
use crate::broker_files::is_offset_file;
use crate::internal::Topic;
use crate::log::Log;
use crate::partition::Bounds;
use crate::scan::Filter;
use crate::source::{Origin, ReadError};

pub(super) struct Holdings {
    replicas: BTreeMap<Place, Vec<Log>>,
    /// The inputs that are one run of batches, in no partition's folder.
    pub unnamed: Vec<Log>,
}

impl Holdings {
    pub fn new(inputs: &[Log]) -> Self {
        let mut holdings = Self { replicas: BTreeMap::new(), unnamed: Vec::new() };
        for input in inputs {
            let logs = input.partitions(&Filter::default());
            let is_alone = logs.len() == 1 && !input.has_calls();
            for log in logs {
                // Asking a stream for its partition would use it up.
                let partition = input.directory().and_then(|_| log.partition().ok());
                match partition.and_then(|it| it.topic.clone().zip(it.partition)) {
                    Some(place) => holdings.replicas.entry(place).or_default().push(log),
                    None if is_alone
                        && !input.files().iter().any(|it| is_offset_file(it.path())) =>
                    {
                        holdings.unnamed.push(log);
                    }
                    None => {}
                }
            }
        }
        holdings
    }

    pub fn holds(&self, place: &Place) -> bool {
        self.replicas.contains_key(place)
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.replicas.keys()
    }

    pub fn places_of(&self, topic: Topic) -> impl Iterator<Item = Place> {
        self.places().filter(move |(name, _)| Topic::from_name(name) == Some(topic)).cloned()
    }

    /// The replica that has got furthest: in the latest epoch, and then by its offsets.
    pub fn best(&self, place: &Place) -> Result<Option<(&Log, Bounds)>, ReadError> {
        let mut best: Option<(&Log, Bounds)> = None;
        for log in self.replicas.get(place).into_iter().flatten() {
            let bounds = log.partition()?.bounds(log.options)?;
            if best.as_ref().is_none_or(|(_, best)| is_ahead(&bounds, best)) {
                best = Some((log, bounds));
            }
        }
        Ok(best)
    }

    pub fn name_topics(&self, names: &mut TopicNames) {
        let replicas: Vec<_> = self.replicas.iter().collect();
        for topic in replicas.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
            let mut logs = topic.iter().flat_map(|(_, logs)| *logs);
            let id = logs.find_map(|log| log.partition().ok()?.topic_id());
            id.into_iter().for_each(|id| names.learn_text(id, &topic[0].0.0));
        }
    }

    /// KRaft's last snapshot and its log, which name every topic of the cluster.
    pub fn metadata(&self) -> Result<Vec<Log>, ReadError> {
        let mut logs = Vec::new();
        for place in self.places_of(Topic::ClusterMetadata) {
            let Some((log, _)) = self.best(&place)? else { continue };
            if let Some((_, file)) = log.partition()?.files(FileKind::MetadataSnapshot).next_back()
            {
                logs.push(Log::from_segment(file.segment(Origin::new(file.path(), None))));
            }
            logs.push(log.clone());
        }
        Ok(logs)
    }
}

fn is_ahead(one: &Bounds, other: &Bounds) -> bool {
    let (epoch, other_epoch) = one.last_epoch.zip(other.last_epoch).unwrap_or_default();
    (epoch, one.log_end, one.high_watermark) > (other_epoch, other.log_end, other.high_watermark)
}
