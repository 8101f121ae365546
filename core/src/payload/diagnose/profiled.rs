//! The readings of a key or value whose topic has a format without a schema.

use super::{Proof, Reading};
use crate::finding::{Blame, Code};
use crate::payload::{Format, Holds, Profile, plain};
use crate::schema::JsonSink;
use crate::text::{Count, as_text};

impl Profile {
    /// The reading in the topic's format, if that is certain. Text and bytes may still be the data
    /// of a schema, unless the user has stated the format.
    pub(super) fn reading(&self, bytes: &[u8]) -> Option<Reading> {
        let (holds, mut json) = (self.plain.filter(|&it| it != Holds::Windowed)?, Vec::new());
        let sink = &mut JsonSink::new(&mut json);
        let Some(outcome) = plain::decode_as(self, bytes, sink) else {
            return Some(self.misfit(bytes));
        };
        (self.is_stated() || holds.size() == Some(bytes.len())).then_some(())?;
        let format = outcome.format?;
        let evidence = match outcome.warning {
            Some(_) => "It is not UTF-8. Java's StringDeserializer reads U+FFFD there.".into(),
            None => format!("It is {}.", format.title()),
        };
        let reading = Reading::new(outcome.warning, Proof::Certain, evidence);
        Some(Reading { is_sound: true, ..reading.showing(format, String::from_utf8(json).ok()?) })
    }

    /// The reading of a payload that is not in the topic's format.
    pub(crate) fn misfit(&self, bytes: &[u8]) -> Reading {
        let name = self.holds.map_or("", Holds::name);
        let whence = if self.is_stated() { "The stated format" } else { "The topic's format" };
        let (cause, flaw) = match self.holds {
            Some(Holds::Json) => {
                (Code::BadJson, plain::json_flaw(bytes).unwrap_or("it has a frame".into()))
            }
            _ => (Code::FormatMisfit, format!("it has {}", Count(bytes.len() as u64, "byte"))),
        };
        // Jackson stops after the first value, and we read only some of MessagePack and CBOR.
        let is_open = cause == Code::BadJson && plain::has_text_after_json(bytes)
            || matches!(self.holds, Some(Holds::MessagePack | Holds::Cbor));
        let evidence = format!("{whence} is {name}, but this payload is not: {flaw}.");
        let reading = Reading::new(cause, Proof::Structure, evidence);
        let reading = match as_text(bytes) {
            Some(text) => reading.showing(Format::Text, serde_json::Value::from(text).to_string()),
            None => reading,
        };
        Reading { blame: is_open.then_some(Blame::Unknown), ..reading }
    }
}
