//! The readings of a payload as something that has no frame.

use std::sync::Arc;

use serde_json::Value as Json;

use super::framed::bare_cause;
use super::{Case, Proof, Reading};
use crate::codec::{Codecs, Compression};
use crate::finding::Code;
use crate::limits::MAX_PAYLOAD_SIZE;
use crate::payload::{
    Consumer, Content, Format, Frame, Framing, Known, Outline, Part, document, plain,
};
use crate::schema::{Options, Plan, ValueError};
use crate::text::json::is_document;
use crate::text::{Count, as_text};

const JAVA_STREAM: &[u8] = b"\xac\xed\x00\x05";
const AVRO_BRANCHES: [&str; 9] =
    ["string", "int", "long", "float", "double", "boolean", "bytes", "array", "map"];

type Encode = fn(&Plan, &Json, Options) -> Result<Vec<u8>, ValueError>;

impl Case<'_> {
    pub(super) fn unframed(&self, has_frame: bool, readings: &mut Vec<Reading>) {
        let named = self
            .decoding
            .named(self.part)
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
        if let Some(text) = as_text(self.bytes) {
            readings.push(self.text(text.trim_start_matches('\u{feff}')));
        }
        readings.extend(self.java().or_else(|| self.compressed()).or_else(|| self.document()));
        if !has_frame {
            readings.extend(self.cut_frame());
            readings.extend(self.number());
        }
        readings.extend(self.bare_data());
    }

    fn text(&self, text: &str) -> Reading {
        let json = serde_json::from_str::<Json>(text).ok();
        let unquoted = json.as_ref().and_then(Json::as_str).unwrap_or(text);
        if let Some(reading) = self.encoded_frame(unquoted.trim()) {
            return reading;
        }
        match json {
            Some(json) if is_document(text) || json.is_string() => self.json(&json, text),
            json => {
                let as_string = Json::from(text);
                // Text that starts with a line break or a tab is rather Avro, whose length that is.
                let found = self
                    .encode(&as_string, Plan::encode)
                    .or_else(|| self.encode(&json?, Plan::encode));
                let found = found.filter(|_| !text.starts_with(['\n', '\t', '\r']));
                let reading = Reading::new(
                    Code::PlainString,
                    Proof::Structure,
                    "It is plain UTF-8 text, with no frame.",
                );
                reading.showing(Format::Text, as_string.to_string()).holding("The text", found)
            }
        }
    }

    fn json(&self, json: &Json, text: &str) -> Reading {
        let reading = |cause, evidence| {
            Reading::new(cause, Proof::Structure, evidence)
                .showing(Format::Json, text.trim().into())
        };
        let is_envelope = json.as_object().is_some_and(|object| {
            object.len() == 2
                && object.contains_key("payload")
                && object
                    .get("schema")
                    .is_some_and(|schema| schema.is_null() || schema["type"].is_string())
        });
        if is_envelope {
            let found = self.encode(&json["payload"], Plan::encode);
            let evidence =
                "It is JSON with `schema` and `payload`, as Connect's JsonConverter writes it.";
            return reading(Code::ConnectJsonEnvelope, evidence).holding("The payload", found);
        }
        let plain = self.encode(json, Plan::encode);
        let wrapped = plain.is_none().then(|| self.encode(json, Plan::encode_avro_json)).flatten();
        if wrapped.is_some() || plain.is_none() && has_wrapped_union(json) {
            let evidence = "It is Avro's JSON encoding, which wraps a union's value in an object named for its type.";
            return reading(Code::AvroJsonEncoding, evidence).holding("It", wrapped);
        }
        let mut reading =
            reading(Code::PlainJson, "It is plain JSON, with no frame.").holding("It", plain);
        if let Some(schema) = self.expected.schemas.first().filter(|_| reading.content.is_none())
            && let Some(plan) = schema.plans.iter().flatten().next()
            && let Some(error) =
                plan.validate(json).ok().and_then(|errors| errors.into_iter().next())
        {
            reading.evidence += &format!(" It does not fit {}: {error}.", schema.title());
        }
        reading
    }

    /// The first schema that takes `json`.
    fn encode(&self, json: &Json, encode: Encode) -> Option<(Content, Proof)> {
        let message = self.decoding.message_type(self.part);
        self.search(|schema: &Arc<Known>| {
            let is_chosen = |plan: &&Plan| {
                plan.message_indexes().is_none()
                    || plan.full_name().is_some_and(|name| name.ends_with(message))
            };
            schema.plans.iter().flatten().filter(is_chosen).find_map(|plan| {
                let is_as_written = Format::from(plan.format()) == Format::Json
                    && serde_json::from_slice::<Json>(self.bytes).is_ok_and(|whole| whole == *json);
                let body =
                    encode(plan, json, Options::default()).ok().filter(|_| !schema.is_bytes)?;
                let body = if is_as_written { self.bytes.into() } else { body };
                Some(Content { schema: Some(schema.clone()), plan: plan.clone(), body })
                    .filter(Content::is_valid)
            })
        })
    }

    /// Much text is valid base64 or hex, so what it stands for must be a payload beyond doubt.
    fn encoded_frame(&self, text: &str) -> Option<Reading> {
        let is_payload = |bytes: Vec<u8>| {
            let inner = self.inner(&bytes)?;
            let has_frame = matches!(bytes[..], [0, 0, ..])
                && inner.framing != Framing::None
                && bytes.len() > 8;
            let is_record = inner
                .content
                .as_ref()
                .is_some_and(|it| inner.is_sound || it.plan.full_name().is_some());
            let has_signature = inner.proof >= Proof::Structure
                && (inner.framing != Framing::None || inner.cause == Some(Code::GzipPayload));
            (is_record
                || has_signature
                || has_frame && !text.bytes().all(|byte| byte.is_ascii_digit()))
            .then_some(inner)
        };
        let hex =
            || {
                Some(from_hex(text).and_then(is_payload)?.wrapped(
                    Code::HexText,
                    "It is hex text, and not the bytes that this stands for.",
                ))
            };
        let base64 = || {
            let standard = text.replace('-', "+").replace('_', "/");
            let bytes = base64_simd::forgiving_decode_to_vec(standard.as_bytes()).ok()?;
            Some(is_payload(bytes)?.wrapped(
                Code::Base64Text,
                "It is base64 text, and not the bytes that this stands for.",
            ))
        };
        hex().or_else(base64)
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

    /// Fewer bytes than a frame has, which begin as one does.
    fn cut_frame(&self) -> Option<Reading> {
        let is_start_of = |schema: &Arc<Known>| {
            let id = schema.definition.id.unwrap_or_default().to_be_bytes();
            [&[0], &id[4..]].concat().starts_with(self.bytes)
                || [&[1], &schema.guid.0[..]].concat().starts_with(self.bytes)
        };
        let is_own = self.expected.schemas.iter().any(is_start_of);
        let evidence = format!(
            "It has only {}, and ends inside the frame.",
            Count(self.bytes.len() as u64, "byte")
        );
        let reading = Reading::new(
            Code::Truncated,
            if is_own { Proof::Structure } else { Proof::Guess },
            evidence,
        );
        (is_own || self.bytes.len() < 4 && self.bytes[0] == 0).then_some(reading)
    }

    pub(super) fn number_in_place_of(&self, frame: &Frame<'_>) -> Option<Reading> {
        let is_likely = self.part == Part::Key
            && !self
                .decoding
                .schema_of(frame)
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
        let found =
            self.encode(&json, Plan::encode).filter(|(_, proof)| *proof == Proof::TopicSchema);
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
        let is_avro_expected = self.decoding.consumer(self.part) == Some(Consumer::Avro);
        let outline = Outline::of(&frame).filter(|_| as_text(self.bytes).is_none())?;
        // Avro that starts with a 5-letter string starts like Protobuf's field 1 as well.
        let format = if is_avro_expected && outline.start == 0 && self.bytes.len() < 4 {
            Format::Avro
        } else {
            outline.format
        };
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

fn has_wrapped_union(json: &Json) -> bool {
    let is_wrapper = |value: &Json| {
        value.as_object().is_some_and(|it| {
            it.len() == 1 && it.keys().all(|name| AVRO_BRANCHES.contains(&name.as_str()))
        })
    };
    json.as_object().is_some_and(|object| {
        object.values().any(|value| is_wrapper(value) || has_wrapped_union(value))
    })
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digits = text
        .strip_prefix("0x")
        .or(text.strip_prefix("\\x"))
        .unwrap_or(text)
        .chars()
        .filter(|c| !c.is_ascii_whitespace());
    let digits: Vec<_> = digits.map(|c| c.to_digit(16)).collect::<Option<_>>()?;
    let (pairs, rest) = digits.as_chunks();
    rest.is_empty().then(|| pairs.iter().map(|[high, low]| (high << 4 | low) as u8).collect())
}
