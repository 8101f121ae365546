//! The last record of each key: what is left of a topic once it is fully compacted.

use std::collections::HashMap;
use std::sync::Arc;

use twox_hash::XxHash3_64;

use crate::record::{Batch, Records};
use crate::scan::{Job, Scope};
use crate::source::Origin;

/// Tells a record from all others of its partition, also where offsets repeat or are unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Place {
    source: u64,
    position: u64,
    offset: i64,
}

impl Place {
    /// That of the record at offset 0 of a batch.
    fn of(origin: &Origin, batch: &Batch<'_>) -> Self {
        let frame = origin.call.as_ref().and_then(|call| call.frame).unwrap_or_default();
        let file = origin.file.as_deref().unwrap_or_default().as_bytes();
        let source = XxHash3_64::oneshot_with_seed(frame, file);
        Self { source, position: batch.position, offset: 0 }
    }
}

type Partition = (Option<String>, Option<i32>);

fn partition_of(origin: &Origin) -> Partition {
    let id = || origin.call.as_ref()?.topic_id.clone();
    (origin.topic.clone().or_else(id), origin.partition)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Last {
    place: Place,
    has_offset: bool,
    is_tombstone: bool,
}

#[derive(Debug, Default)]
pub(super) struct Latest(HashMap<Partition, HashMap<Box<[u8]>, Last>>);

impl Latest {
    pub fn add(&mut self, origin: &Origin, keys: Vec<(Box<[u8]>, Last)>) {
        let known = self.0.entry(partition_of(origin)).or_default();
        for (key, new) in keys {
            let old = known.entry(key).or_insert(new);
            // A consumer may fetch old records after new ones.
            if !(old.has_offset && new.has_offset && new.place.offset < old.place.offset) {
                *old = new;
            }
        }
    }
}

/// Lists the records that have a key.
pub(super) struct ListKeys;

impl Job for ListKeys {
    type Output = Vec<(Box<[u8]>, Last)>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        keys: &mut Self::Output,
    ) {
        let (place, has_offset) = (Place::of(origin, batch), !origin.lacks_offsets);
        keys.extend(records.iter().filter(|_| !batch.header.control).filter_map(|record| {
            let place = Place { offset: record.offset, ..place };
            Some((
                record.key?.into(),
                Last { place, has_offset, is_tombstone: record.value.is_none() },
            ))
        }));
    }
}

/// Shows a job only the latest records, if there is such a choice, and counts what it shows.
pub(super) struct Chosen<J> {
    pub job: J,
    pub latest: Option<Arc<Latest>>,
}

impl<J: Job> Job for Chosen<J> {
    type Output = (J::Output, u64);
    type Scratch = J::Scratch;

    fn scope(&self) -> Scope {
        self.job.scope()
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        scratch: &mut J::Scratch,
        (output, count): &mut Self::Output,
    ) {
        let mut show = |records: Records<'_>| {
            *count += records.len() as u64;
            self.job.visit(origin, batch, records, scratch, output);
        };
        let Some(latest) = &self.latest else { return show(records) };
        let Some(keys) = latest.0.get(&partition_of(origin)) else { return };
        let (place, mut first) = (Place::of(origin, batch), 0);
        for (index, record) in records.iter().map(Some).chain([None]).enumerate() {
            let is_kept = record.is_some_and(|record| {
                let place = Place { offset: record.offset, ..place };
                let last = record.key.and_then(|key| keys.get(key));
                last.is_some_and(|last| last.place == place && !last.is_tombstone)
            });
            if !is_kept {
                if first < index {
                    show(records.window(first, index - first));
                }
                first = index + 1;
            }
        }
    }
}
