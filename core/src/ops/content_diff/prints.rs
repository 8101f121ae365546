//! Turns each record into a print of its key and value that no offset, batch or schema id changes.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::log::Log;
use crate::ops::hash::{hash, mix};
use crate::payload::{Decoding, Part, Payload, Reader, Readers};
use crate::record::{Batch, Records, Transaction};
use crate::scan::{Job, Scope};
use crate::schema::JsonSink;
use crate::source::Origin;

#[derive(Clone, Copy)]
pub(super) struct Print {
    pub content: u64,
    pub timestamp: i64,
    pub offset: i64,
    /// A hash; 0 for null.
    pub key: u32,
    /// The place of its partition among those of its side.
    pub partition: u16,
    pub holds: Holds,
    pub transaction: Option<Transaction>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holds {
    Data,
    Tombstone,
    /// It should have been decoded, and was compared as bytes.
    Undecoded,
}

pub(super) struct Printing {
    pub log: Log,
    pub decoding: Decoding,
    pub decodes: bool,
}

impl Printing {
    /// The hash, and whether decoding failed.
    #[inline]
    fn print(
        &self,
        payload: Payload<'_>,
        reader: &mut Reader<'_>,
        json: &mut Vec<u8>,
    ) -> (u64, bool) {
        if self.decodes && payload.bytes.is_some() {
            json.clear();
            let outcome = reader.decode(payload, &mut JsonSink::new(json)).ok();
            if let Some(outcome) = outcome.filter(|it| !it.lacks_schema()) {
                let meaning =
                    serde_json::from_slice(json).map_or(hash(Some(json)), |Meaning(it)| it);
                // Fields that the schema lacks are content too.
                let unknown =
                    outcome.has_unknown_fields.then(|| reader.unknown_fields(payload)).flatten();
                return (
                    unknown.map_or(meaning, |it| mix(meaning, hash(Some(it.as_bytes())))),
                    false,
                );
            }
        }
        let data =
            reader.profile(payload.part).likely_frame(&payload).map(|it| hash(Some(&it.data)));
        (data.unwrap_or_else(|| hash(payload.bytes)), self.decodes && payload.bytes.is_some())
    }
}

impl Job for Printing {
    type Output = Vec<Print>;
    type Scratch = (Option<Readers>, Vec<u8>);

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
        (readers, json): &mut Self::Scratch,
        prints: &mut Vec<Print>,
    ) {
        let readers = readers.get_or_insert_with(|| Readers::new(&self.decoding, &self.log));
        let mut reader = readers.of(origin);
        prints.extend(records.iter().map(|record| {
            let [key, value] = [Part::Key, Part::Value]
                .map(|it| self.print(Payload::of(&record, it), &mut reader, json));
            Print {
                content: mix(key.0, value.0),
                timestamp: record.timestamp,
                offset: record.offset,
                key: record.key.map_or(0, |_| (key.0 as u32).max(1)),
                partition: 0,
                holds: match record.value {
                    _ if key.1 || value.1 => Holds::Undecoded,
                    None => Holds::Tombstone,
                    Some(_) => Holds::Data,
                },
                transaction: batch.transaction,
            }
        }));
    }
}

/// The hash of a JSON value. The order of fields, fields that are null and the spelling of a number
/// do not count, nor do the quotes that Protobuf's JSON has around a long.
struct Meaning(u64);

const NULL: u64 = 2;

impl<'de> Deserialize<'de> for Meaning {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Hashing).map(Self)
    }
}

struct Hashing;

impl<'de> Visitor<'de> for Hashing {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<u64, E> {
        Ok(NULL)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<u64, E> {
        Ok(mix(3, truth.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<u64, E> {
        Ok(mix(4 + u64::from(number < 0), number as u64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<u64, E> {
        Ok(mix(4, number))
    }

    fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<u64, E> {
        match number as i64 {
            whole if whole as f64 == number => self.visit_i64(whole),
            _ => Ok(mix(6, number.to_bits())),
        }
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<u64, E> {
        match text.parse() {
            Ok(number) if itoa::Buffer::new().format(number) == text => self.visit_i64(number),
            _ => Ok(hash(Some(text.as_bytes()))),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<u64, A::Error> {
        let mut all = 7;
        while let Some(Meaning(item)) = items.next_element()? {
            all = mix(all, item);
        }
        Ok(all)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<u64, A::Error> {
        let mut sum = 0u64;
        while let Some((Meaning(name), Meaning(value))) = fields.next_entry()? {
            sum = sum.wrapping_add(if value == NULL { 0 } else { mix(name, value) });
        }
        Ok(mix(8, sum))
    }
}
