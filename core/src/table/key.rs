//! What makes two keys the same: their decoded values where they have a schema, else their bytes.

use std::collections::HashMap;

use crate::payload::{Effort, Format, Payload, Reader, SchemaId, connect};
use crate::schema::JsonSink;
use crate::text::canonical::write_canonical;

/// The tag of an identity made of stored bytes, which keeps it apart from a decoded value.
const STORED: u8 = 0;
const DECODED: u8 = 1;

#[derive(Default)]
pub(super) struct Identities {
    json: Vec<u8>,
    /// The name of the record or message, by schema id and what chooses a Protobuf message.
    names: HashMap<(Option<SchemaId>, Vec<u8>), String>,
}

impl Identities {
    /// A key's identity, which is equal for all its encodings: under another schema id, with a
    /// wider type, or with more fields that are null. Records of different names differ. `None` for
    /// a null key.
    pub fn of(&mut self, key: Payload<'_>, reader: &mut Reader<'_>) -> Option<Box<[u8]>> {
        let bytes = key.bytes?;
        let has_schema = reader.decoding().has_schemas() || connect::may_be_envelope(bytes);
        let decoded = has_schema.then(|| self.decoded(key, reader)).flatten();
        Some(decoded.unwrap_or_else(|| [&[STORED], bytes].concat()).into())
    }

    fn decoded(&mut self, key: Payload<'_>, reader: &mut Reader<'_>) -> Option<Vec<u8>> {
        self.json.clear();
        let outcome = reader.decode(key, &mut JsonSink::new(&mut self.json)).ok()?;
        let has_schema = match outcome.format? {
            Format::Avro | Format::Protobuf => !outcome.has_unknown_fields,
            Format::ConnectJson => true,
            Format::Json => outcome.schema_id.is_some(),
            _ => false,
        };
        let value = has_schema.then(|| serde_json::from_slice(&self.json).ok())??;
        let is_protobuf = outcome.format == Some(Format::Protobuf);
        let chooser = if is_protobuf { message_chooser(key) } else { Vec::new() };
        let name = self.names.entry((outcome.schema_id, chooser)).or_insert_with(|| {
            let content = reader.diagnose(key, Effort::Quick).best.content;
            content.and_then(|it| it.plan.full_name().map(String::from)).unwrap_or_default()
        });
        let mut identity = [&[DECODED], name.as_bytes(), b" "].concat();
        write_canonical(value, is_protobuf, &mut identity);
        Some(identity)
    }
}

/// What a frame says of the message, and the bytes in which it may have message indexes.
fn message_chooser(key: Payload<'_>) -> Vec<u8> {
    let Some(frame) = key.frame() else { return Vec::new() };
    let indexes = frame.data.first().map_or(0, |&count| 1 + usize::from(count / 2));
    let has_indexes = frame.message.is_empty() && indexes <= frame.data.len();
    if has_indexes { frame.data[..indexes].into() } else { frame.message.into() }
}
