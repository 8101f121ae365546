//! Fills a record's key and value from values that may yet have to be encoded.

use std::collections::HashMap;

use super::NewRecord;
use crate::error::Error;
use crate::payload::write::is_framing_header;
use crate::payload::{
    Decoding, EncodeOptions, Encoder, Framing, Holds, Part, Payload, SchemaId, lacks_schema,
};
use crate::record::Header;
use crate::schema::{Datum, Seen};

/// What a record that was read says of a part's schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listed {
    /// Nothing, since somebody has made it up.
    #[default]
    No,
    /// It had no id. A table's type may tell its format.
    Plain(Option<Holds>),
    /// It had this id.
    Id(SchemaId),
}

impl From<Option<SchemaId>> for Listed {
    fn from(id: Option<SchemaId>) -> Self {
        id.map_or(Self::Plain(None), Self::Id)
    }
}

/// The encoders of one build.
pub struct Parts {
    decoding: Decoding,
    options: EncodeOptions,
    /// Runs what may wait for a registry. Python lets its other threads go on meanwhile.
    pub waiting: fn(&mut (dyn FnMut() + Send)),
    encoders: HashMap<Choice, Option<Encoder>>,
}

/// A topic, a part, a schema and a framing.
type Choice = (String, Part, Option<SchemaId>, Option<Framing>);

impl Parts {
    /// The decoding has the schemas, and may name the topic.
    pub fn new(decoding: Decoding, options: EncodeOptions) -> Self {
        Self { decoding, options, waiting: |work| work(), encoders: HashMap::new() }
    }

    /// Whether there are schemas or formats to encode with.
    pub fn encodes(&self) -> bool {
        self.decoding.is_asked_for() || self.options != EncodeOptions::default()
    }

    /// Sets `part` of a record that has its headers. Null and bytes stay as they are. Without a
    /// schema or a format, text is UTF-8 and all else JSON.
    pub fn fill<D: Datum>(
        &mut self,
        record: &mut NewRecord,
        (topic, part, listed): (Option<&str>, Part, Listed),
        value: &D,
    ) -> Result<(), Error> {
        let (seen, mut bytes) = (value.seen(), Vec::new());
        let id = if let Listed::Id(id) = listed { Some(id) } else { None };
        match seen {
            // A tombstone has no id, but a schema may have a null.
            Seen::Null if id.is_none() => return Ok(()),
            Seen::Bytes(own) if id.is_none() => bytes.extend(own),
            Seen::Text(own) if listed == Listed::No && !self.encodes() => bytes.extend(own.bytes()),
            _ if id.is_some() && !self.decoding.has_schemas() => {
                let (part, ways) = (part.name(), crate::text::spelt("{--schemas}"));
                return Err(Error::Invalid(format!(
                    "the {part} is decoded, so its bytes are not here; give {ways}, or read it with decode=False"
                )));
            }
            _ => {
                let topic = self.decoding.options().topic.only().map(String::as_str).or(topic);
                let topic = topic.unwrap_or_default().to_owned();
                let given = self.options.schema_id.filter(|_| part == self.decoding.part());
                let (schema_id, to) =
                    (given.or(id), self.options.to.or(framing_in_headers(record, part)));
                let key = (topic, part, schema_id, to);
                if self.encodes() && !self.encoders.contains_key(&key) {
                    let options = EncodeOptions { schema_id, to, ..self.options };
                    let mut found = Ok(None);
                    (self.waiting)(&mut || found = self.decoding.encoder(&key.0, part, options));
                    self.encoders.insert(key.clone(), found?);
                }
                let is_text = matches!(seen, Seen::Text(_)) && value.json().is_none();
                let plain = Encoder::plain(
                    part,
                    match listed {
                        Listed::Plain(Some(holds)) => holds,
                        _ if is_text => Holds::Text,
                        _ => Holds::Json,
                    },
                );
                let encoder = match self.encoders.get(&key) {
                    Some(Some(encoder)) => encoder,
                    // Plain JSON among framed values would be a poison pill.
                    _ if part == Part::Value
                        && listed == Listed::No
                        && self.decoding.has_schemas() =>
                    {
                        return Err(lacks_schema(&key.0, part));
                    }
                    _ => &plain,
                };
                let headers = match D::IS_CELL || id.is_some() {
                    true => encoder.encode_again(value, &mut bytes),
                    false => encoder.encode(value, &mut bytes),
                }?;
                set_framing_headers(record, part, headers);
            }
        }
        *(if part == Part::Key { &mut record.key } else { &mut record.value }) = Some(bytes);
        Ok(())
    }
}

fn framing_in_headers(record: &NewRecord, part: Part) -> Option<Framing> {
    let headers =
        record.headers.iter().map(|(name, value)| Header { name, value: value.as_deref() });
    Some(Payload::new(part, Some(&[]), headers).frame()?.framing)
}

/// The new ones take the place of the old.
fn set_framing_headers(record: &mut NewRecord, part: Part, new: Vec<(String, Vec<u8>)>) {
    let is_old = |(name, _): &super::NewHeader| is_framing_header(part, name);
    let place = record.headers.iter().position(is_old).unwrap_or(record.headers.len());
    record.headers.retain(|it| !is_old(it));
    record.headers.splice(place..place, new.into_iter().map(|(name, it)| (name.into(), Some(it))));
}
