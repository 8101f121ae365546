//! Works out what one payload holds, frames that anew, and checks the result.

use super::{ReframeOptions, Registration};
use crate::finding::{Blame, Code, Finding};
use crate::payload::diagnose::{Diagnosis, Effort, Reading};
use crate::payload::write::{Data, Framed, Target};
use crate::payload::{
    Content, Format, Frame, Framing, Holds, Known, Outline, Part, Payload, Profile, Reader,
    SchemaId,
};
use crate::record::Header;
use crate::schema::{Container, Options};
use crate::source::Origin;
use crate::text::{as_text, spelt, spelt_flag};

pub(super) struct Change {
    pub framed: Framed,
    pub id: Option<SchemaId>,
    pub is_checked: bool,
    /// The size of its data, if any sound payload with the same frame gets the same new one.
    pub data_size: Option<usize>,
}

pub(super) struct Refusal {
    pub finding: Finding,
    pub registration: Option<Registration>,
}

impl From<Finding> for Box<Refusal> {
    fn from(finding: Finding) -> Self {
        Box::new(Refusal { finding, registration: None })
    }
}

pub(super) struct Repairer<'a> {
    pub reader: Reader<'a>,
    options: &'a ReframeOptions,
    /// `None` for a lone payload.
    origin: Option<&'a Origin>,
}

impl<'a> Repairer<'a> {
    pub fn new(
        reader: Reader<'a>,
        options: &'a ReframeOptions,
        origin: Option<&'a Origin>,
    ) -> Self {
        Self { reader, options, origin }
    }

    /// Whether the new frame only stands before the data.
    pub fn keeps_data_in_place(&self) -> bool {
        !self.options.zlib && self.options.to != Framing::AvroContainer
    }

    /// `None` if the payload is to stay as it is.
    pub fn repair(&self, payload: Payload<'_>) -> Result<Option<Change>, Box<Refusal>> {
        let (decoding, part) = (self.reader.decoding(), payload.part);
        let is_in_log = self.origin.is_some();
        let is_chosen = part == decoding.part() || !is_in_log;
        if payload.bytes.is_none() || !is_chosen && decoding.options().part.is_some() {
            return Ok(None);
        }
        let profile = self.reader.profile(part);
        if profile.may_be_framed {
            self.check_unmapped(payload)?;
        }
        let payload = profile.apply(payload);
        let frame = payload.frame();
        let given = self.options.schema_id.filter(|_| is_chosen);
        let mapped = frame.as_ref().and_then(|frame| self.options.map.get(&frame.id?).copied());
        if frame.is_none() && !is_chosen && !self.reader.is_judged(part) {
            return Ok(None);
        }
        // Nothing but a chosen schema makes data of a number or of a stated format, and to map ids
        // is not to ask for new frames.
        let is_final = |holds: Holds| {
            holds.size().is_some() || profile.is_stated() || !self.options.map.is_empty()
        };
        if is_in_log && frame.is_none() && given.is_none() && profile.plain.is_some_and(is_final) {
            return Ok(None);
        }
        let effort = if is_in_log { Effort::Quick } else { Effort::Thorough };
        let mut reading = self.reader.diagnose(payload, effort).best;
        if reading.cause == Some(Code::IncompatibleSchema) {
            // Another id would only give the same bytes other names.
            return Err(refuse(&reading, part, ""));
        }
        let is_framed = reading.framing != Framing::None;
        // Keys that only start like a frame are none, unless the topic says that they should be.
        let is_plain = !is_framed && !self.reader.is_judged(part) && given.is_none();
        if is_in_log
            && (is_plain && (!is_chosen || !decoding.has_schemas())
                || !is_framed && self.options.to == Framing::None && reading.content.is_none())
        {
            return Ok(None);
        }
        let has_right_id = reading.is_sound || reading.fits_own_id();
        // A window is part of a record's key, and only a lone key is wanted without it.
        let is_windowed = is_in_log && reading.cause == Some(Code::WindowedKey);
        let window = reading.span.clone().filter(|_| is_windowed).unwrap_or_default();
        let keeps_id = is_in_log
            && is_framed
            && (has_right_id || !reading.is_broken() && reading.content.is_none())
            && same_registry(reading.framing, self.options.to)
            && (reading.framing.is_confluent() || given.is_none());
        let new_id = mapped.or(given.filter(|_| !keeps_id));
        let lacks_schema = reading.cause == Some(Code::UnknownId)
            && self.reader.blame(part, &reading) == Some(Blame::Reader);
        if lacks_schema
            && reading.content.is_some()
            && new_id.is_none()
            && self.options.to != Framing::None
        {
            return Err(refuse(&reading, part, " That does not show that its own id is wrong."));
        }
        // A mapped id is of another registry, where the same number means something else.
        let is_settled = mapped.is_some() && has_right_id;
        let in_confluent =
            new_id.filter(|_| !is_settled && (self.options.to.is_confluent() || !reading.is_sound));
        let subject = &profile.subject;
        let chosen = in_confluent.and_then(|id| decoding.schema(id, subject).ok()?);
        let is_confirmed = chosen.is_some();
        if let Some(schema) = chosen {
            let own = reading.content.clone().filter(|_| reading.fits_own_id());
            let chosen = Profile::of_schema(schema, subject, decoding.messages_in(profile, part));
            reading = self.with_schema(payload, reading, chosen)?;
            own.zip(reading.content.as_ref()).map_or(Ok(()), |it| check_same_value(part, it))?;
        }
        if is_in_log && mapped.is_none() && new_id.is_some() && !is_confirmed {
            self.check_one_schema(part, &reading)?;
        }
        let mut change = match &reading.content {
            Some(content) if !reading.is_ambiguous => self.frame(part, &reading, content, new_id),
            _ => self.relabel(
                payload,
                reading.unwrapped.as_deref().map_or(frame, Frame::at_start_of),
                &reading,
                new_id,
            ),
        }?;
        change.framed.bytes.extend(&payload.bytes.unwrap_or_default()[window]);
        change.framed.keep_numbering_of(payload);
        // The data of another topic's schema is looked at closely each time, as it may fit by chance.
        let is_usual = |it: &Known| !it.is_bytes && (profile.schemas.is_empty() || profile.has(it));
        let is_typical =
            reading.is_sound && reading.flaw().is_none() && !is_confirmed && change.is_checked;
        let content =
            reading.content.filter(|it| is_typical && it.schema.as_deref().is_some_and(is_usual));
        change.data_size = content.map(|it| it.body.len());
        Ok(Some(change))
    }

    /// To map such a payload could spoil a long, and to leave it could keep an old id.
    fn check_unmapped(&self, payload: Payload<'_>) -> Result<(), Box<Refusal>> {
        let Some(id) = payload.claimed_id().filter(|id| self.options.map.contains_key(id)) else {
            return Ok(());
        };
        let part = payload.part.name();
        let message = format!("The {part} may be a long, or a frame with the id {id}.");
        let stating = |format| spelt_flag(&format!("{part}-format {format}"));
        let fix = format!("Say which, with {} or {}.", stating("int64"), stating("schema"));
        Err(Finding::error(Code::CannotReframe, message, fix).into())
    }

    /// An id whose schema is not at hand can stand for only one of a log's schemas: the likeliest.
    fn check_one_schema(&self, part: Part, reading: &Reading) -> Result<(), Box<Refusal>> {
        let own = reading.content.as_ref().and_then(|content| content.schema.as_ref());
        let is_safe = match (own, self.reader.profile(part).schemas.first()) {
            (Some(own), Some(usual)) => own.guid == usual.guid,
            _ => own.is_some() || reading.schema_id.is_none() || reading.is_broken(),
        };
        let message = format!(
            "The {} may be of another schema than {} stands for. {}",
            part.name(),
            spelt("{--schema-id}"),
            reading.evidence
        );
        let refusal = || {
            Finding::error(
                Code::CannotReframe,
                message,
                spelt("Give each of the log's ids its new one with {--map OLD=NEW}."),
            )
            .into()
        };
        is_safe.then_some(()).ok_or_else(refusal)
    }

    /// The reading with the one schema that the user chose.
    fn with_schema(
        &self,
        payload: Payload<'_>,
        first: Reading,
        chosen: Profile,
    ) -> Result<Reading, Box<Refusal>> {
        let schema = &chosen.schemas[0];
        let is_chosen = |reading: &Reading| {
            reading
                .content
                .as_ref()
                .and_then(|it| it.schema.as_ref())
                .is_some_and(|it| chosen.has(it))
        };
        let Diagnosis { best, others } =
            Diagnosis::of(self.reader.decoding(), &chosen, payload, Effort::Quick);
        let failure = refuse(&best, payload.part, "");
        let is_lost = matches!(best.cause, Some(Code::Truncated | Code::Utf8Mangled));
        if let Some(reading) = [best].into_iter().chain(others).filter(|_| !is_lost).find(is_chosen)
        {
            return Ok(reading);
        }
        let refit = |content: &Content| {
            let message = content.plan.message_indexes().and(content.plan.full_name());
            Frame::bare(&content.body, message.unwrap_or_default()).clean_fit(schema)
        };
        let misfit = format!(" It does not fit {}.", schema.title());
        let failure = if first.is_sound { refuse(&first, payload.part, &misfit) } else { failure };
        let content = Some(first.content.as_ref().and_then(refit).ok_or(failure)?.content);
        Ok(Reading { content, is_ambiguous: false, ..first })
    }

    fn frame(
        &self,
        part: Part,
        reading: &Reading,
        content: &Content,
        new_id: Option<SchemaId>,
    ) -> Result<Change, Box<Refusal>> {
        let (to, schema) = (self.options.to, content.schema.as_deref());
        let own =
            reading.schema_id.filter(|_| reading.is_sound && same_registry(reading.framing, to));
        // Apicurio numbers its schemas twice: 4 bytes hold a content id, and 8 a global one.
        let is_global = |it: &Known| it.definition.global_id.map(SchemaId::Number) == own;
        let is_short = to == Framing::Apicurio && !self.options.long_ids;
        let own = own.filter(|_| !(is_short && schema.is_some_and(is_global)));
        let registered = schema.and_then(|schema| {
            let id = schema.id()?;
            let mapped = self.options.map.get(&id).copied();
            mapped.or(to.is_confluent().then_some(id))
        });
        let mut id = new_id.or(match (to, own) {
            (Framing::Confluent, Some(SchemaId::Guid(_))) => registered.or(own),
            _ => own.or(registered),
        });
        // Confluent's serializers put the GUID in a header. One computed from a file would depend on
        // its spacing, so there the number stays.
        if let Some(schema) = schema.filter(|it| {
            to == Framing::ConfluentHeader && id.is_some() && id == it.id() && reading.framing != to
        }) {
            id = schema.definition.guid.map(SchemaId::Guid).or(id);
        }
        if to == Framing::Apicurio && id.is_none() {
            id = schema.and_then(|schema| schema.id());
        }
        let written = self.target().write(part, id, &Data::Known(content));
        let framed = written.map_err(|problem| {
            let topic = self.reader.decoding().topic_name(self.origin);
            let registration = schema.filter(|_| to.is_confluent() && id.is_none()).map(|it| Registration::new(it, topic, part));
            let finding = match registration {
                Some(_) => Finding::error(Code::SchemaNotRegistered, format!("The {} fits {}, which has no id.", part.name(), content.title()), spelt("Register the schema with the request that is printed, and give the id that comes back as {--schema-id}.")),
                None => Finding::error(Code::CannotReframe, format!("The {} cannot be written: {problem}.", part.name()), if part == Part::Key { spelt("Add what is missing, or leave the keys alone with {--part value}.") } else { "Add what is missing, or choose another framing.".into() }),
            };
            Refusal { finding, registration }
        })?;
        let frame = Frame::at_start_of(&framed.bytes).filter(|_| to == Framing::Apicurio);
        let subject = &self.reader.profile(part).subject;
        let named = frame.filter(|_| new_id.is_none());
        let named = named.and_then(|it| self.reader.decoding().schema_of(&it, subject).ok()?);
        if named.zip(schema).is_some_and(|(named, own)| named.guid != own.guid) {
            let message =
                format!("In this framing, the {}'s id names another schema.", part.name());
            let fix = spelt("Give each id its new one with {--map OLD=NEW}.");
            return Err(Finding::error(Code::CannotReframe, message, fix).into());
        }
        if read_back(part, &framed, content, to)
            .is_none_or(|json| Some(json) != content.json(Options::default()))
        {
            let message =
                format!("In this framing, the {} would not decode to the same value.", part.name());
            return Err(
                Finding::error(Code::CannotReframe, message, "Choose another framing.").into()
            );
        }
        Ok(Change { framed, id, is_checked: true, data_size: None })
    }

    /// With no schema, a frame can still be taken off or put on.
    fn relabel(
        &self,
        payload: Payload<'_>,
        frame: Option<Frame<'_>>,
        reading: &Reading,
        new_id: Option<SchemaId>,
    ) -> Result<Change, Box<Refusal>> {
        let (part, bytes) = (payload.part, payload.bytes.unwrap_or_default());
        let is_bare = matches!(
            reading.cause,
            Some(
                Code::BareAvro
                    | Code::BareAvroLeadingZero
                    | Code::BareProtobuf
                    | Code::UnknownFormat
            )
        );
        let is_mapped = frame
            .as_ref()
            .and_then(|frame| frame.id)
            .is_some_and(|id| self.options.map.contains_key(&id));
        let is_whole = !reading.is_broken() && !self.reader.is_judged(part)
            || is_mapped && reading.cause == Some(Code::UnknownId);
        let frame = match frame.filter(|frame| {
            frame.framing == reading.framing && frame.framing != Framing::AvroContainer
        }) {
            Some(frame) if is_whole && !frame.is_avro_json => frame,
            None if is_whole && is_bare && !reading.is_ambiguous && new_id.is_some() => {
                Frame::bare(bytes, "")
            }
            _ if reading.is_ambiguous => {
                let choice =
                    spelt(match reading.content.as_ref().map(|it| it.plan.format().into()) {
                        Some(Format::Protobuf) => {
                            " Choose one with {--schema-id} or {--message-type}."
                        }
                        _ => " Choose one with {--schema-id}.",
                    });
                return Err(refuse(reading, part, &choice));
            }
            _ => return Err(refuse(reading, part, "")),
        };
        let is_json = as_text(&frame.data).is_some_and(crate::text::json::is_document);
        let is_relabelled = frame.framing == self.options.to && frame.size > 0;
        let outline = Outline::of(&frame)
            .filter(|it| it.format == Format::Protobuf && !is_json && !is_relabelled);
        // Avro can parse as Protobuf by chance, so only what has Confluent's indexes counts as that.
        let indexes = outline
            .as_ref()
            .and_then(|it| it.message_indexes.as_deref())
            .filter(|_| frame.framing.is_confluent());
        let expects_protobuf =
            self.reader.decoding().consumer(part).is_some_and(|it| it.format() == Format::Protobuf);
        let data = match (&outline, indexes) {
            (Some(outline), Some(_)) => Data::Opaque(&frame.data[outline.start..], indexes),
            (Some(_), None) if frame.framing == Framing::None && expects_protobuf => {
                Data::Opaque(&frame.data, Some(&[0]))
            }
            (Some(_), None) if self.options.to != Framing::None => {
                return Err(refuse(
                    reading,
                    part,
                    &spelt(
                        " It may be Protobuf, whose frame depends on its schema; {--expect protobuf} takes it for the first message.",
                    ),
                ));
            }
            _ => Data::Opaque(&frame.data, None),
        };
        let id = new_id.or(frame.id.filter(|_| same_registry(frame.framing, self.options.to)));
        let framed = self.target().write(part, id, &data).map_err(|problem| {
            refuse(reading, part, &format!(" It cannot be written: {problem}."))
        })?;
        Ok(Change { framed, id, is_checked: false, data_size: None })
    }

    fn target(&self) -> Target {
        Target {
            framing: self.options.to,
            has_long_id: self.options.long_ids,
            is_compressed: self.options.zlib,
        }
    }
}

/// Another version of a payload's own schema must not give its bytes another meaning.
fn check_same_value(part: Part, (own, new): (Content, &Content)) -> Result<(), Box<Refusal>> {
    let value = |it: &Content| it.json(Options::default())?.parse::<serde_json::Value>().ok();
    if own.plan.full_name() != new.plan.full_name() || value(&own) == value(new) {
        return Ok(());
    }
    let (part, own, new) = (part.name(), own.title(), new.title());
    let message = format!("The {part} names {own} and fits it. As {new} it has another value.");
    Err(Finding::error(Code::CannotReframe, message, spelt("Leave out {--schema-id}.")).into())
}

/// Whether an id of one framing means the same in the other.
fn same_registry(from: Framing, to: Framing) -> bool {
    let is_apicurio = |framing| matches!(framing, Framing::Apicurio | Framing::ApicurioHeader);
    from == to || from.is_confluent() && to.is_confluent() || is_apicurio(from) && is_apicurio(to)
}

fn refuse(reading: &Reading, part: Part, addition: &str) -> Box<Refusal> {
    let message = format!("The {} cannot be repaired. {}{addition}", part.name(), reading.evidence);
    let fix = if (reading.is_broken()
        || matches!(reading.cause, Some(Code::EmptyPayload | Code::JavaSerialization)))
        && addition.is_empty()
    {
        reading.fix(part)
    } else {
        let (sources, part) = (spelt("{--schemas} and {--schema-id}"), part.name());
        let [schema, format] = ["schema", "format"].map(|it| spelt_flag(&format!("{part}-{it}")));
        format!(
            "If a schema fits it, name that with {sources}, or with {schema}. If no {part} is meant to have a frame, state their format with {format}."
        )
    };
    Finding::error(reading.cause.unwrap_or(Code::CannotReframe), message, fix).into()
}

/// The value that a reader of the result gets.
fn read_back(part: Part, framed: &Framed, content: &Content, framing: Framing) -> Option<String> {
    let headers = framed
        .headers
        .iter()
        .map(|(name, value)| Header { name: name.as_bytes(), value: Some(value) });
    let frame = match framing {
        Framing::None => Frame::bare(
            &framed.bytes,
            content.plan.message_indexes().and(content.plan.full_name()).unwrap_or_default(),
        ),
        Framing::AvroContainer => {
            let container = Container::open(&framed.bytes).ok()?;
            return Content {
                schema: None,
                plan: container.plan().clone(),
                body: container.records().ok()?.pop()?,
            }
            .json(Options::default());
        }
        _ => Payload::new(part, Some(&framed.bytes), headers).frame()?,
    };
    let schema = content.schema.as_ref()?;
    let kept_as_it_was = || frame.lenient_fit(schema).filter(|it| it.content.body == content.body);
    frame.fit(schema).ok().or_else(kept_as_it_was)?.content.json(Options::default())
}
