//! The readings of a payload that is text: JSON of several kinds, base64, hex, or just text.

use std::sync::Arc;

use serde_json::Value as Json;

use super::{Case, Proof, Reading};
use crate::finding::Code;
use crate::payload::{Content, Format, Framing, Known, plain};
use crate::schema::json::number::is_rounded_when_parsed;
use crate::schema::{Options, Plan, ValueError};
use crate::text::as_text;
use crate::text::json::is_document;

const AVRO_BRANCHES: [&str; 9] =
    ["string", "int", "long", "float", "double", "boolean", "bytes", "array", "map"];

type Encode = fn(&Plan, &Json, Options) -> Result<Vec<u8>, ValueError>;

impl Case<'_> {
    pub(super) fn text(&self, text: &str) -> Reading {
        let json = serde_json::from_str::<Json>(text).ok();
        let unquoted = json.as_ref().and_then(Json::as_str).unwrap_or(text);
        // An object is neither hex nor base64, and trying would copy it twice.
        if !text.starts_with('{')
            && let Some(reading) = self.encoded_frame(unquoted.trim())
        {
            return reading;
        }
        match json {
            Some(json) if is_document(text) || json.is_string() => self.json(&json, text),
            None if let Some(flaw) =
                plain::json_flaw(text.as_bytes()).filter(|_| plain::is_meant_as_json(text)) =>
            {
                let evidence = format!("It starts as JSON, but has a syntax error: {flaw}.");
                Reading::new(Code::BadJson, Proof::Structure, evidence)
                    .showing(Format::Text, Json::from(text).to_string())
            }
            json => {
                let as_string = Json::from(text);
                // Text that starts with a line break or a tab is more likely Avro, with that byte
                // as a length.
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
        if let Some(inner) = buffer_of(json).and_then(|bytes| self.inner(&bytes)) {
            return inner
                .wrapped(Code::BufferJson, "It is what JSON.stringify makes of a Node.js Buffer.");
        }
        let is_envelope = json.as_object().is_some_and(|object| {
            object.len() == 2
                && object.contains_key("payload")
                && object
                    .get("schema")
                    .is_some_and(|schema| schema.is_null() || schema["type"].is_string())
        });
        if is_envelope {
            let found = self
                .encode(&json["payload"], Plan::encode_connect_json)
                .or_else(|| self.encode(&json["payload"], Plan::encode));
            let evidence =
                "It is JSON with `schema` and `payload`, as Connect's JsonConverter writes it.";
            let reading = reading(Code::ConnectJsonEnvelope, evidence);
            let typed = self.decoding.0.envelopes.open(text.as_bytes(), &mut None).and_then(
                |(plan, body)| {
                    Content { schema: None, plan: plan.clone(), body }.json(Options::all_types())
                },
            );
            let reading =
                typed.into_iter().fold(reading, |it, json| it.showing(Format::ConnectJson, json));
            return reading.holding("The payload", found);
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
    pub(super) fn encode(&self, json: &Json, encode: Encode) -> Option<(Content, Proof)> {
        let message = self.decoding.message_type(self.part);
        let read = |schema: &Arc<Known>, plan: &Plan| {
            plan.may_take(json).then_some(())?;
            let mut body =
                encode(plan, json, Options::default()).ok().filter(|_| !schema.is_bytes)?;
            let is_json = Format::from(plan.format()) == Format::Json;
            let is_whole =
                || serde_json::from_slice::<Json>(self.bytes).is_ok_and(|it| it == *json);
            if is_json && (body == self.bytes || is_whole()) {
                body = self.bytes.into();
            } else if as_text(self.bytes).is_some_and(is_rounded_when_parsed) {
                return None;
            }
            let is_valid = !is_json || plan.validate(json).unwrap_or_default().is_empty();
            is_valid.then(|| Content { schema: Some(schema.clone()), plan: plan.clone(), body })
        };
        let is_chosen = |plan: &&Plan| {
            plan.message_indexes().is_none()
                || plan.full_name().is_some_and(|name| name.ends_with(message))
        };
        let found = self.search(|schema| {
            schema.plans.iter().flatten().filter(is_chosen).find_map(|plan| read(schema, plan))
        })?;
        Some(self.among_messages(found, read))
    }

    /// The reading of a payload in base64 or hex. Much text is valid as either, so the decoded
    /// bytes must clearly be a payload.
    fn encoded_frame(&self, text: &str) -> Option<Reading> {
        let is_payload = |bytes: Vec<u8>| {
            let inner = self.inner(&bytes)?;
            let has_frame = matches!(bytes[..], [0, 0, ..])
                && inner.framing != Framing::None
                && bytes.len() > 8;
            // A few bytes fit a small record by chance: "1904" is base64 for one number.
            let is_convincing = inner.framing != Framing::None || bytes.len() >= 8;
            let is_record = is_convincing
                && inner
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
                    "It is hex text, and not the bytes that the text encodes.",
                ))
            };
        let base64 = || {
            let standard = text.replace('-', "+").replace('_', "/");
            let bytes = base64_simd::forgiving_decode_to_vec(standard.as_bytes()).ok()?;
            Some(is_payload(bytes)?.wrapped(
                Code::Base64Text,
                "It is base64 text, and not the bytes that the text encodes.",
            ))
        };
        hex().or_else(base64)
    }
}

fn buffer_of(json: &Json) -> Option<Vec<u8>> {
    (json["type"] == "Buffer" && json.as_object()?.len() == 2).then_some(())?;
    json["data"].as_array()?.iter().map(|it| it.as_u64()?.try_into().ok()).collect()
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
