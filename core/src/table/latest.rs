//! The last record of each key: what is left of a topic once it is fully compacted.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use twox_hash::XxHash3_64;

use super::key::Identities;
use crate::finding::Finding;
use crate::payload::{Cache, Decoding, Known, Part, Payload, Reader, connect};
use crate::record::{Batch, Record, Records, Transaction};
use crate::scan::{Job, Scope};
use crate::schema::JsonSink;
use crate::source::Origin;

/// Tells a record from all others of its partition, also where offsets repeat or are unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    source: u64,
    position: u64,
    offset: i64,
}

impl Place {
    /// The place that a record at offset 0 of this batch would have.
    fn of(origin: &Origin, batch: &Batch<'_>) -> Self {
        let frame = origin.call.as_ref().and_then(|call| call.frame).unwrap_or_default();
        let file = origin.file.as_deref().unwrap_or_default().as_bytes();
        let source = XxHash3_64::oneshot_with_seed(frame, file);
        Self { source, position: batch.position, offset: 0 }
    }

    /// One packet can complete two calls, whose records then differ in nothing else.
    fn at(self, record: &Record<'_>) -> Self {
        let source = XxHash3_64::oneshot_with_seed(self.source, record.key.unwrap_or_default());
        Self { source, offset: record.offset, ..self }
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

/// Records by the identity of their keys.
pub(super) type Keys = Vec<(Box<[u8]>, Last)>;

/// The records that are their key's last, and are not tombstones.
#[derive(Debug)]
pub(super) struct Latest(HashMap<Partition, HashSet<Place>>);

#[derive(Debug, Default)]
pub(super) struct LastByKey(HashMap<Partition, HashMap<Box<[u8]>, Last>>);

impl LastByKey {
    pub fn finish(self) -> Latest {
        let live = |keys: HashMap<_, Last>| {
            keys.into_values().filter(|last| !last.is_tombstone).map(|last| last.place).collect()
        };
        Latest(self.0.into_iter().map(|(partition, keys)| (partition, live(keys))).collect())
    }

    pub fn add(&mut self, origin: &Origin, keys: Keys) {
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

/// Lists the plain and committed records that have a key.
pub(super) struct ListKeys(pub Decoding);

impl Job for ListKeys {
    type Output = Keys;
    type Scratch = (Cache, Identities);

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (cache, identities): &mut Self::Scratch,
        keys: &mut Keys,
    ) {
        if batch.header.control || !Transaction::is_committed_write(batch.transaction, origin) {
            return;
        }
        let (mut reader, mut json) = (self.0.reader(cache, Some(origin)), Vec::new());
        let may_delete = may_have_deletions(&reader, records.body());
        let (place, has_offset) = (Place::of(origin, batch), !origin.lacks_offsets);
        keys.extend(records.iter().filter_map(|record| {
            let key = identities.of(Payload::of(&record, Part::Key), &mut reader)?;
            let mut is_deleted = || {
                json.clear();
                reader
                    .decode(Payload::of(&record, Part::Value), &mut JsonSink::new(&mut json))
                    .is_ok()
                    && serde_json::from_slice(&json).is_ok_and(|it| connect::is_deletion(&it))
            };
            let (place, is_tombstone) =
                (place.at(&record), record.value.is_none() || may_delete && is_deleted());
            Some((key, Last { place, has_offset, is_tombstone }))
        }));
    }
}

/// Whether a batch may be of a change log, whose events for deleted rows count as tombstones.
fn may_have_deletions(reader: &Reader<'_>, body: &[u8]) -> bool {
    let is_events = |it: &Arc<Known>| {
        ["\"op\"", " op = ", "__deleted"].iter().any(|name| it.definition.text.contains(name))
    };
    let schemas = &reader.profile(Part::Value).schemas;
    match schemas.first() {
        Some(latest) => is_events(latest),
        None => ["\"op\"", "__deleted"]
            .iter()
            .any(|name| memchr::memmem::find(body, name.as_bytes()).is_some()),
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

    fn takes_merged_batches(&self) -> bool {
        self.latest.is_none() && self.job.takes_merged_batches()
    }

    fn takes_mixed_partitions(&self) -> bool {
        self.latest.is_none() && self.job.takes_mixed_partitions()
    }

    fn row_size(&self) -> usize {
        self.job.row_size()
    }

    fn needs_outcomes(&self) -> bool {
        self.job.needs_outcomes()
    }

    fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        self.job.hidden_secrets(origin, records)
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
        let Some(places) = latest.0.get(&partition_of(origin)) else { return };
        let (place, mut first) = (Place::of(origin, batch), 0);
        for (index, record) in records.iter().map(Some).chain([None]).enumerate() {
            if !record.is_some_and(|record| places.contains(&place.at(&record))) {
                if first < index {
                    show(records.window(first, index - first));
                }
                first = index + 1;
            }
        }
    }
}
