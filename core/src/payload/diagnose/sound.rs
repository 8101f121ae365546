//! The reading of a payload that decodes as it stands, and the doubts about it.

use super::{Case, Proof, Reading};
use crate::finding::Code;
use crate::payload::prefix::Prefix;
use crate::payload::{Content, Fit, Format, Frame, Framing};
use crate::schema::{Encryption, Options, SchemaError};
use crate::text::Count;

impl Case<'_> {
    /// The reading with the schema that the frame names, or with one that stands in for it.
    pub(super) fn sound(&self, frame: &Frame<'_>) -> Option<Reading> {
        if frame.framing == Framing::AvroContainer {
            return self.container();
        }
        let own = self.schema_of(frame).ok().flatten();
        let stand_in = || {
            let chosen = self.decoding.named(self.part).or(self.expected.stand_in(frame)).cloned();
            chosen
                .or_else(|| self.decoding.only_file_for(std::slice::from_ref(frame), self.expected))
        };
        let schema = own.clone().or_else(|| frame.has_likely_id().then(stand_in)?)?;
        let fit = frame.fit(&schema).ok()?;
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
            let encryption = content.schema.as_ref().and_then(|it| it.definition.encryption);
            // Ciphertext need not keep to a field's pattern or length.
            let is_encrypted = encryption == Some(Encryption::Fields);
            cause = Some(if is_encrypted { Code::Encrypted } else { Code::SchemaViolation });
            is_sound = false;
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
            Err(SchemaError::Incompatible(why)) => Some(why),
            Err(error) => Some(error.to_string()),
        }
    }

    /// Adds the readings under which a payload that decodes is still misread.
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
}

/// What a frame is, and why that troubles Confluent's deserializers.
pub(super) fn describe(
    frame: &Frame<'_>,
    prefix: Prefix,
    format: Format,
) -> (Option<Code>, String) {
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
