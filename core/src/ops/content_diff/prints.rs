//! Turns each record into a print of its key and value that no offset, batch or schema id changes.

use crate::log::Log;
use crate::ops::hash::{hash, mix};
use crate::payload::{Decoding, Part, Payload, Reader, Readers};
use crate::record::{Batch, Records, Transaction};
use crate::scan::{Job, Scope};
use crate::schema::JsonSink;
use crate::source::Origin;
use crate::text::json_walk::{Token, Walk};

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
                let text = simdutf8::basic::from_utf8(json).ok();
                let meaning = text
                    .and_then(|it| meaning(&mut Walk::new(it)))
                    .unwrap_or_else(|| hash(Some(json)));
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

    fn takes_merged_batches(&self) -> bool {
        true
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

const NULL: u64 = 2;

/// The hash of a JSON value. The order of fields, fields that are null and the spelling of a number
/// do not count, nor do the quotes that Protobuf's JSON has around a long.
fn meaning(walk: &mut Walk<'_>) -> Option<u64> {
    let of_text = |text: &str| hash(Some(text.as_bytes()));
    let mut all = 0u64;
    Some(match walk.token()? {
        Token::Null => NULL,
        Token::Boolean(truth) => 3 + u64::from(truth),
        Token::Text(text) => of_text(&text),
        Token::Number(text) if text.contains(['e', 'E']) => {
            of_text(&text.parse::<f64>().ok()?.to_string())
        }
        Token::Number(text) if text.ends_with('0') && text.contains('.') => {
            of_text(text.trim_end_matches('0').trim_end_matches('.'))
        }
        Token::Number(text) => of_text(text),
        Token::List => {
            walk.parts(b']', |walk| meaning(walk).map(|item| all = mix(all, item)))?;
            mix(5, all)
        }
        Token::Object => {
            walk.parts(b'}', |walk| {
                let (name, value) = (of_text(&walk.key()?), meaning(walk)?);
                all = all.wrapping_add(if value == NULL { 0 } else { mix(name, value) });
                Some(())
            })?;
            mix(6, all)
        }
    })
}
