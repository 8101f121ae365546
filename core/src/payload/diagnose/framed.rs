//! The readings of a payload that has a frame, or starts like one.

use std::sync::Arc;

use super::{Case, Proof, Reading};
use crate::finding::Code;
use crate::payload::fit::Misfit;
use crate::payload::frame::RECENT_TIMES;
use crate::payload::prefix::Prefix;
use crate::payload::reader::REPLACEMENT;
use crate::payload::{Content, Fit, Format, Frame, Framing, Known, Outline, Part, SchemaId, plain};
use crate::schema::{Container, DecodeErrorKind, Definition, JsonSink, Options, Schemas};
use crate::text::{Count, Timestamp, as_text};

/// What follows the key in Kafka Streams: a start; a start and a sequence; an end and a start.
const WINDOW_SIZES: [usize; 3] = [8, 12, 16];

impl Case<'_> {
    /// The reading with the schema that the frame names, or with one that stands in for it.
    pub(super) fn sound(&self, frame: &Frame<'_>) -> Option<Reading> {
        if frame.framing == Framing::AvroContainer {
            return self.container();
        }
        let own = self.decoding.schema_of(frame).ok().flatten();
        let named =
            self.decoding.named(self.part).filter(|_| own.is_none() && frame.has_likely_id());
        let from_files = || {
            let fit_of =
                |schema| frame.clean_fit(schema).filter(|_| own.is_none() && frame.has_likely_id());
            let mut fits: Vec<_> = self.decoding.0.files.iter().filter_map(fit_of).collect();
            fits.sort_by_key(|fit| fit.content.plan.full_name().is_some());
            fits.pop()
        };
        let fit =
            own.as_ref().or(named).map_or_else(from_files, |schema| frame.fit(schema).ok())?;
        let proof = if own.is_some() { Proof::Certain } else { Proof::TopicSchema };
        Some(self.read_as_framed(frame, fit, proof))
    }

    pub(super) fn read_as_framed(&self, frame: &Frame<'_>, fit: Fit, proof: Proof) -> Reading {
        let Fit { content, prefix, decoded, .. } = fit;
        let framing = frame.framing_with(prefix);
        let format = Format::from(content.plan.format());
        let (mut cause, mut evidence) = describe(frame, prefix, format);
        evidence += &format!(" The data is {}, of {}.", format.title(), content.title());
        if decoded.unknown_fields > 0 {
            evidence += &format!(
                " It has {} that the schema lacks.",
                Count(decoded.unknown_fields as u64, "field")
            );
        }
        let mut is_sound = true;
        if let Some(wanted) =
            self.decoding.consumer(self.part).map(|it| it.format()).filter(|&it| it != format)
        {
            cause = Some(Code::OtherFormat);
            evidence += &format!(" The consumer expects {}.", wanted.title());
        }
        if let Some(violation) =
            self.decoding.options().validate.then(|| content.violation()).flatten()
        {
            (cause, is_sound) = (Some(Code::SchemaViolation), false);
            evidence += &format!(" It breaks that schema: {violation}.");
        }
        if let Some(refusal) = self.refusal_by_reader(&content) {
            (cause, is_sound) = (Some(Code::IncompatibleSchema), false);
            evidence += &format!(" The reader's schema cannot read it: {refusal}.");
        }
        let message_indexes = match prefix {
            Prefix::Sorted => content.plan.sorted_index().map(|index| vec![index]),
            _ => content
                .plan
                .message_indexes()
                .filter(|_| framing.is_confluent())
                .map(<[u32]>::to_vec),
        };
        let (format, content) = (Some(format), Some(content));
        let reading = Reading::new(cause, proof, evidence).framed(frame);
        Reading { framing, format, message_indexes, content, is_sound, ..reading }
    }

    fn refusal_by_reader(&self, content: &Content) -> Option<String> {
        self.decoding.reader_schema(self.part)?;
        match self.decoding.plan_to_show(content, self.part) {
            Ok(plan) => Some(
                plan.decode(&content.body, Options::default(), &mut crate::schema::NullSink)
                    .err()?
                    .to_string(),
            ),
            Err(error) => Some(error.to_string()),
        }
    }

    /// A payload can decode and still be misread.
    pub(super) fn doubt(&self, frame: &Frame<'_>, sound: Reading, readings: &mut Vec<Reading>) {
        let Some(schema) = sound
            .content
            .as_ref()
            .and_then(|it| it.schema.clone())
            .filter(|_| frame.framing != Framing::AvroContainer)
        else {
            return readings.push(sound);
        };
        let is_foreign = !self.expected.schemas.is_empty() && !self.expected.has(&schema);
        if schema.is_bytes {
            readings.extend(self.framed_twice(frame));
        }
        let is_unclean = frame.clean_fit(&schema).is_none() && !frame.data.is_empty();
        let other = is_foreign
            .then(|| self.wrong_id(frame, &schema, "The data decodes with it by chance"))
            .flatten();
        match other {
            Some(other) if is_unclean => readings.push(Reading { proof: Proof::Certain, ..other }),
            other => readings.extend([sound].into_iter().chain(other)),
        }
        readings.extend(self.number_in_place_of(frame));
    }

    pub(super) fn broken(&self, frame: &Frame<'_>, readings: &mut Vec<Reading>) {
        if frame.framing == Framing::AvroContainer {
            return readings.push(self.broken_container());
        }
        readings.extend(self.number_in_place_of(frame));
        readings.extend(self.framed_twice(frame));
        match self.decoding.schema_of(frame) {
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
            _ if matches!(misfit, Misfit::Schema(_)) => {
                (Code::BadSchema, Proof::Certain, format!("It names {title}, but {misfit}."))
            }
            DecodeErrorKind::CutShort => (
                Code::Truncated,
                if is_own { Proof::TopicSchema } else { Proof::Guess },
                format!(
                    "It names {title}, and is cut short after {}: {misfit}.",
                    Count(self.bytes.len() as u64, "byte")
                ),
            ),
            _ => (
                Code::BadPayload,
                Proof::Guess,
                format!("It names {title}, and is no value of that: {misfit}."),
            ),
        };
        let at = if let Misfit::Data(error) = misfit { error.at } else { frame.size };
        let failure = Reading::new(cause, proof, evidence)
            .framed(frame)
            .at(at.min(self.bytes.len())..self.bytes.len());
        readings.extend(self.windowed(frame, schema));
        readings.extend(self.without_indexes(frame, schema));
        readings.push(Reading { format: Some(schema.format()), ..failure });
        readings.extend(self.wrong_id(
            frame,
            schema,
            &format!("The data is no value of that: {misfit}"),
        ));
    }

    fn wrong_id(&self, frame: &Frame<'_>, schema: &Known, how: &str) -> Option<Reading> {
        let found = self.search(|other| {
            Some(frame.clean_fit(other).filter(|_| other.key != schema.key)?.content)
        })?;
        let evidence = format!("It names {}. {how}.", schema.title());
        let reading = Reading::new(Code::WrongSchemaId, Proof::Guess, evidence)
            .framed(frame)
            .at(0..frame.size);
        Some(reading.holding("The data", Some(found)))
    }

    /// The frame names no schema at hand.
    fn unknown(&self, frame: &Frame<'_>, readings: &mut Vec<Reading>) {
        readings.extend(self.little_endian(frame));
        let found = self.search_frame(frame);
        if !frame.has_likely_id()
            && (found.is_none() || self.search_frame(&self.bare(self.bytes)).is_some())
        {
            return;
        }
        let (mut cause, mut evidence) = describe(frame, Prefix::Absent, Format::Avro);
        if frame.framing.is_confluent() && self.decoding.0.has_ids {
            cause = Some(Code::UnknownId);
            evidence += " No schema has that id.";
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
        if let Some(Err(misfit)) = self.decoding.named(self.part).map(|schema| frame.fit(schema)) {
            let is_cut = misfit.kind() == DecodeErrorKind::CutShort;
            cause = Some(if is_cut { Code::Truncated } else { Code::BadPayload });
            evidence += &format!(" The data is no value of the schema that was given: {misfit}.");
        }
        // One leading byte is a weak signature.
        let proof = if frame.framing == Framing::Confluent || frame.framing == Framing::Apicurio {
            Proof::Guess
        } else {
            Proof::Structure
        };
        let reading = Reading::new(cause, proof, evidence).framed(frame).at(0..frame.size);
        readings.push(reading.holding("The data", found));
    }

    /// JSON and Protobuf show without their schema; Avro does not.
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
        let (Framing::Confluent, Some(SchemaId::Number(id))) = (frame.framing, frame.id) else {
            return None;
        };
        let swapped = (id as u32).swap_bytes();
        let evidence = format!("Its id reads as {id}, which is {swapped} written little-endian.");
        let reading =
            Reading::new(Code::LittleEndianId, Proof::Guess, evidence).framed(frame).at(1..5);
        let is_small = (1..1 << 20).contains(&swapped);
        match is_small
            .then(|| self.decoding.schema(SchemaId::Number(swapped.into())).ok()?)
            .flatten()
        {
            Some(schema) => Some(
                reading
                    .holding("The data", Some((frame.fit(&schema).ok()?.content, Proof::Certain))),
            ),
            None => {
                (is_small && !frame.has_likely_id() && !self.decoding.0.has_ids).then_some(reading)
            }
        }
    }

    fn framed_twice(&self, frame: &Frame<'_>) -> Option<Reading> {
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
        WINDOW_SIZES.into_iter().filter(|_| self.part == Part::Key).find_map(|size| {
            let (key, window) = frame.data.split_at_checked(frame.data.len().checked_sub(size)?)?;
            let times = window.chunks_exact(8).map(|time| {
                plain::integer(time).filter(|time| (0..RECENT_TIMES.end).contains(time))
            });
            let times: Vec<_> = times
                .rev()
                .map(|time| Some(Timestamp(time?).to_string()))
                .collect::<Option<_>>()?;
            let content = Frame { data: key.into(), ..frame.clone() }.fit(schema).ok()?.content;
            let evidence = format!(
                "Its last {size} bytes are a window of Kafka Streams, from {}.",
                times.join(" to ")
            );
            let reading = Reading::new(Code::WindowedKey, Proof::Certain, evidence).framed(frame);
            Some(
                reading
                    .at(self.bytes.len().saturating_sub(size)..self.bytes.len())
                    .holding("The rest", Some((content, Proof::Certain))),
            )
        })
    }

    fn without_indexes(&self, frame: &Frame<'_>, schema: &Arc<Known>) -> Option<Reading> {
        (schema.format() == Format::Protobuf && frame.framing == Framing::Confluent)
            .then_some(())?;
        let content = as_confluent_writes(self.bare(&frame.data).clean_fit(schema)?.content);
        let evidence =
            "The message indexes are missing, so a field's tag is taken for their count.";
        let reading =
            Reading::new(Code::ProtobufMissingIndexes, Proof::Certain, evidence).framed(frame);
        Some(
            reading
                .at(frame.size..frame.size + 1)
                .holding("What follows the id", Some((content, Proof::Certain))),
        )
    }

    /// Bytes that are valid UTF-8 only because what was not has been replaced.
    pub(super) fn mangled(&self, sound: Option<&Reading>) -> Option<Reading> {
        let first = REPLACEMENT
            .find(self.bytes)
            .filter(|_| std::str::from_utf8(self.bytes).is_ok() && as_text(self.bytes).is_none())?;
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

    fn container(&self) -> Option<Reading> {
        let container = Container::open(self.bytes).ok()?;
        let mut json = Vec::new();
        let count = container.decode(self.decoding.shown(), &mut JsonSink::new(&mut json)).ok()?;
        let evidence = format!(
            "It is a whole Avro file, with its schema and {}.",
            Count(count as u64, "record")
        );
        let reading = Reading::new(Code::AvroContainer, Proof::Certain, evidence)
            .at(0..Container::MAGIC.len());
        let reading = Reading { framing: Framing::AvroContainer, is_sound: true, ..reading }
            .showing(Format::Avro, String::from_utf8(json).ok()?);
        let Some(body) = (count == 1).then(|| container.records().ok()?.pop()).flatten() else {
            return Some(reading);
        };
        let mut own = Schemas::default();
        let key =
            own.add(Definition { text: container.schema_text().into(), ..Definition::default() });
        let own = Arc::new(Known::new(own.get(key)));
        let is_same = |schema: &&Arc<Known>| schema.fingerprint == own.fingerprint;
        let registered = self
            .expected
            .schemas
            .iter()
            .find(is_same)
            .cloned()
            .or_else(|| self.decoding.0.catalog.by_fingerprint(own.fingerprint?));
        let content = Content {
            schema: Some(registered.unwrap_or(own)),
            plan: container.plan().clone(),
            body,
        };
        Some(Reading { content: Some(content), ..reading })
    }

    fn broken_container(&self) -> Reading {
        let error = Container::open(self.bytes).and_then(|it| it.records()).err();
        let is_cut = error.as_ref().is_some_and(|error| error.kind == DecodeErrorKind::CutShort);
        let why =
            error.map_or_else(|| "its records do not decode".into(), |error| error.to_string());
        let evidence = format!("It starts like an Avro file, but {why}.");
        let reading = Reading::new(
            if is_cut { Code::Truncated } else { Code::BadPayload },
            Proof::Structure,
            evidence,
        );
        Reading { framing: Framing::AvroContainer, ..reading }
    }
}

/// What a frame is, and why that troubles Confluent's deserializers.
fn describe(frame: &Frame<'_>, prefix: Prefix, format: Format) -> (Option<Code>, String) {
    let id = frame.id.map_or(String::new(), |id| id.to_string());
    let (cause, what) = match (frame.framing, prefix) {
        (Framing::Confluent, Prefix::Unsigned) => (
            Code::ProtobufDeprecatedIndexes,
            format!(
                "It has Confluent's frame with the id {id}, and message indexes in the deprecated unsigned form."
            ),
        ),
        (Framing::Confluent, Prefix::TypeName) => (
            Code::ProtobufMissingIndexes,
            format!(
                "It has Apicurio's frame with the id {id}, and the message's name where Confluent has indexes."
            ),
        ),
        (Framing::Confluent, _) => {
            return (None, format!("It has Confluent's frame with the id {id}."));
        }
        (Framing::ConfluentHeader, _) => (
            Code::IdInHeaders,
            format!(
                "Its schema id {id} is in a header, where clients before Confluent 8.0 do not look."
            ),
        ),
        (Framing::Apicurio, _) => (
            Code::Apicurio8ByteId,
            format!(
                "It has Apicurio's frame with the 8-byte id {id}, whose upper half Confluent's clients read as the id 0."
            ),
        ),
        (Framing::ApicurioHeader, _) => (
            Code::ApicurioIdInHeaders,
            format!(
                "Its schema id {id} is in a header of Apicurio's, and the payload has no frame."
            ),
        ),
        (Framing::Glue, _) => (
            Code::Glue,
            format!(
                "It has AWS Glue's frame, which starts with the byte 3, with the schema version {id}."
            ),
        ),
        (Framing::AvroSingleObject, _) => (
            Code::AvroSingleObject,
            format!(
                "It is Avro's single-object encoding: c3 01 and the fingerprint {:016x}.",
                frame.fingerprint.unwrap_or(0).swap_bytes()
            ),
        ),
        _ => (bare_cause(format, &frame.data), "It has no frame.".into()),
    };
    (Some(cause), what)
}

pub(super) fn bare_cause(format: Format, bytes: &[u8]) -> Code {
    match format {
        Format::Protobuf => Code::BareProtobuf,
        Format::Json => Code::PlainJson,
        _ if bytes.first() == Some(&0) => Code::BareAvroLeadingZero,
        _ => Code::BareAvro,
    }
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
