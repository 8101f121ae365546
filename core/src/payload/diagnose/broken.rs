//! The readings of a payload whose frame leads to no schema that fits.

use std::sync::Arc;

use super::sound::describe;
use super::{Case, Proof, Reading};
use crate::finding::{Blame, Code};
use crate::payload::fit::Misfit;
use crate::payload::frame::RECENT_TIMES;
use crate::payload::prefix::Prefix;
use crate::payload::reader::{REPLACEMENT, first_replacement};
use crate::payload::window::Window;
use crate::payload::{Content, Format, Frame, Framing, Known, Outline, Part, SchemaId};
use crate::schema::{DecodeErrorKind, Options, SchemaError};
use crate::text::{Count, as_text};

/// A registry numbers all topics' schemas together, so a topic's next version may be this far on.
const RECENT_IDS: u64 = 100;

impl Case<'_> {
    pub(super) fn broken(&self, frame: &Frame<'_>, readings: &mut Vec<Reading>) {
        if frame.framing == Framing::AvroContainer {
            return readings.push(self.broken_container());
        }
        readings.extend(self.number_in_place_of(frame));
        readings.extend(self.framed_twice(frame));
        match self.schema_of(frame) {
            Ok(Some(schema)) => {
                if let Err(misfit) = frame.fit(&schema) {
                    self.misfit(frame, &schema, &misfit, readings);
                }
            }
            Ok(None) => self.unknown(frame, readings),
            Err(failure) => {
                let evidence = format!("Its schema could not be fetched: {failure}.");
                readings.push(
                    Reading::new(Code::SchemaUnavailable, Proof::Structure, evidence).framed(frame),
                );
            }
        }
    }

    fn misfit(
        &self,
        frame: &Frame<'_>,
        schema: &Arc<Known>,
        misfit: &Misfit,
        readings: &mut Vec<Reading>,
    ) {
        let title = schema.title();
        let is_own = self.expected.has(schema);
        let (cause, proof, evidence) = match misfit.kind() {
            _ if matches!(misfit, Misfit::Schema(SchemaError::Encrypted)) => {
                (Code::Encrypted, Proof::Certain, format!("It names {title}, but {misfit}."))
            }
            _ if matches!(misfit, Misfit::Schema(_)) => {
                (Code::BadSchema, Proof::Certain, format!("It names {title}, but {misfit}."))
            }
            DecodeErrorKind::CutShort => (
                Code::Truncated,
                if is_own { Proof::TopicSchema } else { Proof::Guess },
                format!(
                    "It names {title}, and is cut short after {} ({misfit}).",
                    Count(self.bytes.len() as u64, "byte")
                ),
            ),
            DecodeErrorKind::MissingField => (
                Code::MissingRequiredField,
                Proof::Guess,
                format!("It names {title}, but {misfit}. Java's deserializer fails on that."),
            ),
            _ => (
                Code::BadPayload,
                Proof::Guess,
                format!("It names {title}, but does not decode with it: {misfit}."),
            ),
        };
        let at = if let Misfit::Data(error) = misfit { error.at } else { frame.size };
        let failure = Reading::new(cause, proof, evidence)
            .framed(frame)
            .at(at.min(self.bytes.len())..self.bytes.len());
        readings.extend(self.windowed(frame, schema));
        readings.extend(self.without_indexes(frame, schema));
        let blame = (misfit.kind() == DecodeErrorKind::Limit).then_some(Blame::Reader);
        let is_incomplete = cause == Code::MissingRequiredField;
        let value = is_incomplete.then(|| other_fields(frame, schema)).flatten();
        let failure = Reading { format: Some(schema.format()), blame, value, ..failure };
        readings.push(self.tolerated(frame, schema, &failure).unwrap_or(failure));
        readings.extend(self.wrong_id(
            frame,
            schema,
            &format!("The data does not decode with that schema: {misfit}"),
        ));
    }

    pub(super) fn wrong_id(&self, frame: &Frame<'_>, schema: &Known, how: &str) -> Option<Reading> {
        let found = self.search(|other| {
            Some(frame.clean_fit(other).filter(|_| other.key != schema.key)?.content)
        })?;
        let evidence = format!("It names {}. {how}.", schema.title());
        let reading = Reading::new(Code::WrongSchemaId, Proof::Guess, evidence)
            .framed(frame)
            .at(0..frame.size);
        Some(reading.holding("The data", Some(found)))
    }

    /// Adds the readings of a frame whose schema is not at hand.
    fn unknown(&self, frame: &Frame<'_>, readings: &mut Vec<Reading>) {
        readings.extend(self.little_endian(frame));
        let mut found = self.search_frame(frame);
        if !frame.has_likely_id()
            && (found.is_none() || self.search_frame(&self.bare(self.bytes)).is_some())
        {
            return;
        }
        let (mut cause, mut evidence) = describe(frame, Prefix::Absent, Format::Avro);
        if frame.framing.is_confluent() && self.decoding.0.has_ids {
            cause = Some(Code::UnknownId);
            evidence += " No schema has that id.";
            if let Some((_, proof @ Proof::TopicSchema)) = &mut found
                && self.may_be_later_version(frame)
            {
                *proof = Proof::SomeVersions;
            }
        }
        if let Some((actual, wanted)) = self.evident_other_format(frame).filter(|_| cause.is_none())
        {
            cause = Some(Code::OtherFormat);
            evidence += &format!(
                " The data looks like {}, and the consumer expects {}.",
                actual.title(),
                wanted.title()
            );
        }
        let mut blame = None;
        if let Some(Err(misfit)) = self.decoding.named(self.part).map(|schema| frame.fit(schema)) {
            // Nothing shows that the given schema is the one that the id stands for.
            blame = Some(Blame::Unknown);
            let is_cut = misfit.kind() == DecodeErrorKind::CutShort;
            cause = Some(if is_cut { Code::Truncated } else { Code::BadPayload });
            evidence +=
                &format!(" The data does not decode with the schema that was given: {misfit}.");
        }
        // One leading byte is a weak signature.
        let proof = if frame.framing == Framing::Confluent || frame.framing == Framing::Apicurio {
            Proof::Guess
        } else {
            Proof::Structure
        };
        let reading = Reading::new(cause, proof, evidence).framed(frame).at(0..frame.size);
        readings.push(Reading { blame, ..reading }.holding("The data", found));
    }

    /// Whether the id may have been given out just after the topic's schemas were exported.
    fn may_be_later_version(&self, frame: &Frame<'_>) -> bool {
        let latest = self.expected.schemas.iter().filter_map(|it| it.definition.id).max();
        matches!((frame.id, latest), (Some(SchemaId::Number(id)), Some(latest))
            if (1..=RECENT_IDS).contains(&id.saturating_sub(latest)))
    }

    /// JSON and Protobuf can be recognised without their schema; Avro cannot.
    fn evident_other_format(&self, frame: &Frame<'_>) -> Option<(Format, Format)> {
        let wanted = self.decoding.consumer(self.part)?.format();
        let is_json = as_text(&frame.data).is_some_and(crate::text::json::is_document);
        let outlined = || {
            Outline::of(frame).filter(|it| it.message_indexes.is_some() || wanted == Format::Text)
        };
        let actual = if is_json { Format::Json } else { outlined()?.format };
        (actual != wanted).then_some((actual, wanted))
    }

    fn little_endian(&self, frame: &Frame<'_>) -> Option<Reading> {
        let (id, swapped) = frame.id.zip(frame.little_endian_id())?;
        let evidence = format!("Its id reads as {id}, which is {swapped} written little-endian.");
        let reading =
            Reading::new(Code::LittleEndianId, Proof::Guess, evidence).framed(frame).at(1..5);
        match self.decoding.schema(SchemaId::Number(swapped.into()), &self.expected.subject) {
            Ok(Some(schema)) => Some(
                reading
                    .holding("The data", Some((frame.fit(&schema).ok()?.content, Proof::Certain))),
            ),
            _ => (!frame.has_likely_id() && !self.decoding.0.has_ids).then_some(reading),
        }
    }

    pub(super) fn framed_twice(&self, frame: &Frame<'_>) -> Option<Reading> {
        // Protobuf's indexes may lie between the two frames.
        let after_indexes = Prefix::Zigzag.read(frame, |_| Some(())).map(|(_, end)| end);
        [Ok(0), after_indexes].into_iter().flatten().find_map(|start| {
            let rest = &frame.data[start..];
            Frame::at_start_of(rest).filter(|inner| {
                inner.framing == Framing::Confluent
                    && inner.has_likely_id()
                    && !inner.data.is_empty()
            })?;
            let inner = self.inner(rest).filter(|inner| {
                inner.content.is_some()
                    && (inner.is_sound || inner.cause == Some(Code::FramedTwice))
            })?;
            Some(
                inner
                    .wrapped(Code::FramedTwice, "A second frame follows the first.")
                    .at(0..frame.size + start),
            )
        })
    }

    fn windowed(&self, frame: &Frame<'_>, schema: &Arc<Known>) -> Option<Reading> {
        let windows = Window::readings(self.bytes, 0..RECENT_TIMES.end);
        windows.filter(|_| self.part == Part::Key).find_map(|window| {
            let data = window.key.get(frame.size..)?.into();
            let content = Frame { data, ..frame.clone() }.fit(schema).ok()?.content;
            let reading = self.window_reading(window, Proof::Certain).framed(frame);
            Some(reading.holding("The rest", Some((content, Proof::Certain))))
        })
    }

    fn without_indexes(&self, frame: &Frame<'_>, schema: &Arc<Known>) -> Option<Reading> {
        (schema.format() == Format::Protobuf && frame.framing == Framing::Confluent)
            .then_some(())?;
        let content = self.bare(&frame.data).clean_fit(schema)?.content;
        let (content, proof) = self.among_messages_of_data((content, Proof::Certain));
        let evidence =
            "The message indexes are missing, so a field's tag is taken for their count.";
        let reading =
            Reading::new(Code::ProtobufMissingIndexes, Proof::Certain, evidence).framed(frame);
        Some(
            reading
                .at(frame.size..frame.size + 1)
                .holding("What follows the id", Some((as_confluent_writes(content), proof))),
        )
    }

    /// The reading of bytes that are valid UTF-8 only because invalid sequences were replaced.
    pub(super) fn mangled(&self, sound: Option<&Reading>) -> Option<Reading> {
        let first = first_replacement(self.bytes).filter(|_| as_text(self.bytes).is_none())?;
        let count = REPLACEMENT.find_iter(self.bytes).count();
        let in_strings = sound
            .and_then(|it| it.content.as_ref()?.json(Options::default()))
            .map_or(0, |json| json.matches('\u{fffd}').count());
        let evidence = format!(
            "It has passed through a string: the bytes ef bf bd, which stand for anything that is not UTF-8, occur {}.",
            Count(count as u64, "time")
        );
        let reading =
            Reading::new(Code::Utf8Mangled, Proof::Certain, evidence).at(first..first + 3);
        let frame = Frame::at_start_of(self.bytes).filter(|frame| frame.size <= first);
        (in_strings < count).then(|| frame.iter().fold(reading, Reading::framed))
    }
}

/// The fields that a message does have, when it lacks a required one.
fn other_fields(frame: &Frame<'_>, schema: &Known) -> Option<String> {
    let plans = schema.plans.as_deref().ok()?;
    let (plan, start) =
        Prefix::forms(frame.framing).iter().find_map(|it| it.choose(frame, plans).ok())?;
    Content { schema: None, plan: plan.clone(), body: frame.data[start..].into() }
        .json(Options::default())
}

/// The library that leaves out indexes does not pack repeated numbers either.
fn as_confluent_writes(content: Content) -> Content {
    let json = content.json(Options::default());
    let packed = || {
        let body = content
            .plan
            .encode(&serde_json::from_str(json.as_ref()?).ok()?, Options::default())
            .ok()?;
        Some(Content { body, ..content.clone() })
            .filter(|packed| packed.json(Options::default()) == json)
    };
    packed().unwrap_or(content)
}
