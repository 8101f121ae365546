//! The readings of a payload as something that has no frame.

use std::sync::Arc;

use serde_json::Value as Json;

use super::sound::bare_cause;
use super::{Case, Proof, Reading};
use crate::codec::{Codecs, Compression};
use crate::finding::Code;
use crate::limits::MAX_PAYLOAD_SIZE;
use crate::payload::{Content, Format, Frame, Known, Outline, Part, document, plain};
use crate::schema::{Options, Plan};
use crate::text::json::is_document;
use crate::text::{Count, as_text};

const JAVA_STREAM: &[u8] = b"\xac\xed\x00\x05";
impl Case<'_> {
    pub(super) fn unframed(&self, has_frame: bool, readings: &mut Vec<Reading>) {
        readings.extend(self.length_delimited());
        // The schema would read the length too, as a field that it lacks.
        let is_delimited = readings
            .last()
            .is_some_and(|it| it.cause == Some(Code::LengthDelimited) && it.content.is_some());
        let named = self
            .decoding
            .named(self.part)
            .filter(|_| !is_delimited)
            .and_then(|schema| self.bare(self.bytes).fit(schema).ok());
        if let Some(fit) = named {
            readings.push(self.read_as_framed(&self.bare(self.bytes), fit, Proof::TopicSchema));
        }
        if self.bytes.is_empty() {
            let evidence = "It has no bytes at all, which is not the same as null, a tombstone.";
            return readings.push(
                Reading::new(Code::EmptyPayload, Proof::Structure, evidence)
                    .showing(Format::Text, "\"\"".into()),
            );
        }
        let text = as_text(self.bytes);
        if let Some(text) = text {
            if starts_with_own_length(text) {
                readings.extend(self.bare_data());
            }
            readings.push(self.text(text.trim_start_matches('\u{feff}')));
        }
        readings.extend(self.java().or_else(|| self.compressed()).or_else(|| self.document()));
        readings.extend(self.behind_embedded_headers().or_else(|| self.windowed_plain()));
        if !has_frame {
            readings.extend(self.cut_frame());
            readings.extend(self.number());
        }
        // JSON can fit an Avro schema by chance, as its quotes read as lengths.
        if !text.is_some_and(is_document) {
            readings.extend(self.bare_data());
        }
        // Java's Avro passes over what follows a value, so that is a lesser flaw.
        if !readings
            .iter()
            .any(|it| it.is_sound || it.proof >= Proof::TopicSchema && it.content.is_some())
        {
            readings.extend(self.with_id_zero().or_else(|| self.padded()));
        }
    }

    fn java(&self) -> Option<Reading> {
        let class = match self.bytes.strip_prefix(JAVA_STREAM)? {
            [b't', ..] => Some("java.lang.String"),
            [b's' | b'u' | b'~', b'r', 0, length, rest @ ..] => {
                rest.get(..usize::from(*length)).and_then(as_text)
            }
            _ => None,
        };
        let evidence = format!(
            "It starts with ac ed 00 05: Java's serialization of {}.",
            class.unwrap_or("an object")
        );
        Some(
            Reading::new(Code::JavaSerialization, Proof::Structure, evidence)
                .at(0..JAVA_STREAM.len()),
        )
    }

    fn compressed(&self) -> Option<Reading> {
        let codec = Compression::recognise(self.bytes)?;
        let cause =
            if codec == Compression::Gzip { Code::GzipPayload } else { Code::CompressedPayload };
        let evidence =
            format!("The producer has compressed the payload itself, with {}.", codec.name());
        let mut codecs = Codecs::default();
        let inner = codecs
            .decompress(codec, 2, self.bytes, MAX_PAYLOAD_SIZE)
            .map(|bytes| self.inner(bytes));
        Some(match inner {
            Ok(Some(inner)) => inner.wrapped(cause, &evidence),
            Ok(None) => Reading::new(cause, Proof::Structure, evidence),
            Err(error) => Reading::new(
                cause,
                Proof::Structure,
                format!("{evidence} It cannot be decompressed: {error}."),
            ),
        })
    }

    fn document(&self) -> Option<Reading> {
        let (format, json) = document::read(self.bytes)?;
        let found =
            serde_json::from_str(&json).ok().and_then(|json| self.encode(&json, Plan::encode));
        let evidence = format!("It is {}, with no frame.", format.title());
        Some(
            Reading::new(Code::OtherFormat, Proof::Structure, evidence)
                .showing(format, json)
                .holding("Its value", found),
        )
    }

    /// The reading of a payload that ends inside its frame.
    fn cut_frame(&self) -> Option<Reading> {
        let is_start_of = |schema: &Arc<Known>| {
            let id = schema.definition.id.unwrap_or_default().to_be_bytes();
            match self.bytes {
                [] => true,
                [0, start @ ..] => id[4..].starts_with(start),
                [1, start @ ..] => schema.guid.0.starts_with(start),
                _ => false,
            }
        };
        let is_own = self.expected.schemas.iter().any(is_start_of);
        let evidence = format!(
            "It has only {}, and ends inside the frame.",
            Count(self.bytes.len() as u64, "byte")
        );
        let reading = Reading::new(
            Code::Truncated,
            match self.bytes.len() {
                _ if !is_own => Proof::Guess,
                // One zero is also Avro's 0, null or empty string.
                1 => Proof::Structure,
                _ => Proof::TopicSchema,
            },
            evidence,
        );
        (is_own || self.bytes.len() < 4 && self.bytes[0] == 0).then_some(reading)
    }

    pub(super) fn number_in_place_of(&self, frame: &Frame<'_>) -> Option<Reading> {
        if self.expected.confirms(frame) && frame.has_likely_id() {
            return None;
        }
        let is_likely = self.part == Part::Key
            && !self
                .decoding
                .schema_of(frame, &self.expected.subject)
                .ok()
                .flatten()
                .is_some_and(|it| self.expected.has(&it));
        let is_likely = is_likely && frame.is_likely_number(self.bytes, self.part)
            || !frame.has_likely_id()
            || frame.is_likely_number(self.bytes, Part::Value);
        self.number()
            .filter(|reading| frame.size > 0 && (is_likely || reading.proof >= Proof::TopicSchema))
    }

    pub(super) fn number(&self) -> Option<Reading> {
        let size = Some(self.bytes.len())
            .filter(|size| [4, 8].contains(size) && as_text(self.bytes).is_none())?;
        let likely = plain::likely_number(self.bytes);
        let format = likely
            .map_or(if size == 4 { Format::Int32 } else { Format::Int64 }, |(format, _)| format);
        let json = match format {
            Format::Float64 => Json::from(f64::from_be_bytes(self.bytes.try_into().ok()?)),
            _ => Json::from(plain::integer(self.bytes)?),
        };
        // Any integer can be written as a double, so such a schema is no evidence for one.
        let stays_what_it_is = |content: &Content| {
            let shown =
                content.json(Options::default()).and_then(|shown| shown.parse::<Json>().ok());
            json.is_f64() || !shown.is_some_and(|shown| shown.is_f64())
        };
        let found = self
            .encode(&json, Plan::encode)
            .filter(|(content, proof)| *proof == Proof::TopicSchema && stays_what_it_is(content));
        let pitfall = if self.bytes[0] == 0 {
            " Its leading zero passes for the start of a frame."
        } else {
            ""
        };
        let evidence = format!("It is the {size}-byte big-endian number {json}.{pitfall}");
        let reading = Reading::new(Code::BigEndianNumber, Proof::Guess, evidence)
            .showing(format, json.to_string());
        (likely.is_some() || found.is_some()).then(|| reading.holding("That", found))
    }

    fn bare_data(&self) -> Option<Reading> {
        let frame = self.bare(self.bytes);
        let found = self
            .search_frame(&frame)
            .filter(|(content, _)| Format::from(content.plan.format()) != Format::Json);
        let pitfall = match self.bytes[0] {
            0 => {
                " Its first field is 0, empty or null, and that zero passes for the start of a frame."
            }
            1 => " Its first byte is 1, which newer clients take for the start of a GUID.",
            _ => "",
        };
        if let Some((content, _)) = &found {
            let format = Format::from(content.plan.format());
            let evidence = format!("It is {} with no frame.{pitfall}", format.title());
            return Some(
                Reading::new(bare_cause(format, self.bytes), Proof::Guess, evidence)
                    .holding("All of it", found),
            );
        }
        let outline = Outline::of(&frame).filter(|_| as_text(self.bytes).is_none())?;
        let format = outline.format;
        let sign = if format == Format::Avro {
            "holds strings with Avro's lengths before them"
        } else {
            "parses as Protobuf"
        };
        let evidence =
            format!("It has no frame and {sign}, but no schema at hand confirms that.{pitfall}");
        Some(Reading {
            format: Some(format),
            ..Reading::new(bare_cause(format, self.bytes), Proof::Guess, evidence)
        })
    }
}

/// An Avro string of 16 to 63 bytes is all text, because its length is a printable character. So
/// is, by chance, a UUID that starts with `F`.
fn starts_with_own_length(text: &str) -> bool {
    let is_uuid =
        text.len() == 36 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    text.bytes().next().is_some_and(|first| usize::from(first) == 2 * (text.len() - 1)) && !is_uuid
}
