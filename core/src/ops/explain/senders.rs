//! What sets the records that fail apart from the sound ones: a header, a producer or a client.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::record::{Batch, Record};
use crate::source::Origin;
use crate::text::{Grouped, preview};

/// A header with more values than this, or with longer ones, is an id and names no sender.
const MAX_HEADER_VALUES: usize = 32;
const MAX_VALUE_SIZE: usize = 200;
const MAX_HEADER_NAMES: usize = 64;
const MAX_PRODUCERS: usize = 4096;
/// A value sets a group apart only if at most one sound record in so many has it.
const RARITY: u64 = 100;
const LISTED_VALUES: usize = 3;

/// What a [`Trait`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TraitKind {
    /// The value of a header.
    Header,
    /// In a capture, the client that produced them.
    ClientId,
    /// The id of an idempotent producer.
    ProducerId,
}

/// Something that many records of a group have, and sound records of the topic rarely or never.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Trait {
    /// What it is.
    pub kind: TraitKind,
    /// The header's name.
    pub name: Option<String>,
    /// The value, as printable text.
    pub value: String,
    /// The records of the group that have it.
    pub records: u64,
    /// The sound records that were read and have it.
    pub sound_records: u64,
}

impl Trait {
    pub(super) fn sentence(&self, group_size: u64) -> String {
        let what = match (self.kind, &self.name) {
            (TraitKind::ProducerId, _) => format!("the producer id {}", self.value),
            (_, Some(name)) => format!("the header {name}={}", self.value),
            _ => format!("the client id {}", self.value),
        };
        let who = match self.records {
            1 if group_size == 1 => "It has".into(),
            all if all == group_size => "All have".into(),
            1 => "One has".into(),
            some => format!("{} have", Grouped(some)),
        };
        match self.sound_records {
            0 => format!("{who} {what}, and no sound record does."),
            few => format!("{who} {what}, and only {} of the sound records.", Grouped(few)),
        }
    }
}

/// The records with each value; `None` once there are too many values.
type Values = Option<BTreeMap<Vec<u8>, u64>>;

/// Who has sent some records. The counts are the same for any split of the work.
#[derive(Clone, Default)]
pub(in crate::ops) struct Senders {
    records: u64,
    /// One more than [`MAX_HEADER_NAMES`] says that some were not counted.
    headers: Vec<(Vec<u8>, Values)>,
    /// Client ids, and producer ids.
    ids: [(bool, BTreeMap<Vec<u8>, u64>); 2],
}

#[inline]
fn count(values: &mut BTreeMap<Vec<u8>, u64>, value: &[u8], records: u64) {
    match values.get_mut(value) {
        Some(count) => *count += records,
        None => _ = values.insert(value.into(), records),
    }
}

impl Senders {
    /// Counts the headers of one record.
    #[inline]
    pub fn add_headers(&mut self, record: &Record<'_>) {
        for header in record.headers.clone() {
            self.add_header(header.name, header.value, 1);
        }
    }

    /// Counts `records` of one batch.
    pub fn add_batch(&mut self, origin: &Origin, batch: &Batch<'_>, records: u64) {
        self.records += records;
        let call = origin.call.as_ref().filter(|call| call.api == "produce");
        if let Some(client) = call.and_then(|call| call.client_id.as_ref()) {
            self.add_id(0, client.as_bytes(), records);
        }
        if batch.header.producer_id >= 0 {
            self.add_id(
                1,
                itoa::Buffer::new().format(batch.header.producer_id).as_bytes(),
                records,
            );
        }
    }

    fn add_id(&mut self, kind: usize, id: &[u8], records: u64) {
        let (is_cut, values) = &mut self.ids[kind];
        if !*is_cut {
            count(values, id, records);
            *is_cut = values.len() > MAX_PRODUCERS;
        }
    }

    #[inline]
    fn values_of(&mut self, name: &[u8]) -> Option<&mut Values> {
        let place = self.headers.iter().position(|it| it.0 == name).unwrap_or(self.headers.len());
        if place == self.headers.len() && place <= MAX_HEADER_NAMES {
            self.headers.push((name.into(), Some(BTreeMap::new())));
        }
        self.headers.get_mut(place).map(|it| &mut it.1)
    }

    #[inline]
    fn add_header(&mut self, name: &[u8], value: Option<&[u8]>, records: u64) {
        if let Some((value, all)) = value.zip(self.values_of(name)) {
            all.take_if(|values| {
                count(values, &value[..value.len().min(MAX_VALUE_SIZE)], records);
                values.len() > MAX_HEADER_VALUES || value.len() > MAX_VALUE_SIZE
            });
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.records += other.records;
        for (name, values) in &other.headers {
            match values {
                Some(values) => {
                    values.iter().for_each(|(it, &n)| self.add_header(name, Some(it), n))
                }
                None => _ = self.values_of(name).map(Option::take),
            }
        }
        for (kind, (is_cut, values)) in other.ids.iter().enumerate() {
            values.iter().for_each(|(id, &records)| self.add_id(kind, id, records));
            self.ids[kind].0 |= is_cut;
        }
    }

    /// What these have and `sound` lacks. Nothing is claimed of what could not be counted in both.
    pub fn traits(&self, sound: &Self) -> Vec<Trait> {
        let none = BTreeMap::new();
        let are_counted = self.headers.len().max(sound.headers.len()) <= MAX_HEADER_NAMES;
        let mut headers = Vec::from_iter(self.headers.iter().filter(|_| are_counted));
        headers.retain(|it| !it.0.starts_with(b"__") && !it.0.starts_with(b"apicurio."));
        headers.sort_by_key(|it| &it.0);
        let headers = headers.into_iter().filter_map(|(name, own)| {
            let theirs = sound.headers.iter().find(|it| it.0 == *name);
            let theirs = theirs.map_or(Some(&none), |it| it.1.as_ref())?;
            Some((TraitKind::Header, Some(name), own.as_ref()?, theirs))
        });
        let ids = [TraitKind::ClientId, TraitKind::ProducerId]
            .into_iter()
            .zip(self.ids.iter().zip(&sound.ids));
        let ids = ids.filter(|(_, (own, theirs))| !own.0 && !theirs.0);
        let ids = ids.map(|(kind, (own, theirs))| (kind, None, &own.1, &theirs.1));
        let mut traits = Vec::new();
        for (kind, name, own, theirs) in headers.chain(ids).filter(|_| sound.records > 0) {
            // Where most records have a value of their own, any record is set apart.
            let is_unique =
                |it: &BTreeMap<_, u64>| it.len() > 1 && it.len() as u64 * 2 > it.values().sum();
            let in_sound = |value: &Vec<u8>| theirs.get(value).copied().unwrap_or_default();
            let mut rare =
                Vec::from_iter(own.iter().filter(|it| in_sound(it.0) * RARITY <= sound.records));
            rare.sort_by_key(|it| std::cmp::Reverse(*it.1));
            rare.truncate(LISTED_VALUES);
            let covers = rare.iter().map(|it| it.1).sum::<u64>() * 2 >= self.records;
            if covers && !is_unique(theirs) && (kind != TraitKind::Header || !is_unique(own)) {
                traits.extend(rare.into_iter().map(|(value, &records)| Trait {
                    kind,
                    name: name.map(|it: &Vec<u8>| preview(it, 80).into()),
                    value: preview(value, 80).into(),
                    records: records.min(self.records),
                    sound_records: in_sound(value),
                }));
            }
        }
        traits
    }
}
