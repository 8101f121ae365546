//! Turns a value into a key or value of a record: chooses its schema, encodes it and frames it.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value as Json;

use super::write::{Data, Framed, Target};
use super::{Content, Decoding, Framing, Holds, Known, Part, SchemaId, Wanted, subject_of};
use crate::error::Error;
use crate::finding::{Code, Finding};
use crate::options::Id;
use crate::schema::value::{parse_uuid, uuid_text};
use crate::schema::{
    self, Datum, Encoding, MessageChoice, Options, Plan, Seen, ValueError, split_context,
    write_json,
};
use crate::text::{escape, spelt, spelt_flag};

/// How to frame what is encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct EncodeOptions {
    /// The framing; by default `confluent`.
    pub to: Option<Framing>,
    /// The schema, in place of the latest of the topic's subject.
    #[serde(with = "Id")]
    pub schema_id: Option<SchemaId>,
    /// Write Apicurio's id in 8 bytes, as its 2.x does.
    pub long_ids: bool,
    /// Compress with zlib inside Glue's frame.
    pub zlib: bool,
}

/// Writes the keys or the values of one topic. It asks no registry, and takes no lock.
pub struct Encoder {
    part: Part,
    way: Way,
}

enum Way {
    Plain(Holds),
    /// The messages that a value which was read may be. Any other value is the first.
    Schema(Vec<Message>),
}

struct Message {
    /// Its schema and plan, without a body.
    content: Content,
    target: Target,
    id: Option<SchemaId>,
    /// What comes before each body, unless the frame depends on that.
    start: Option<Framed>,
}

impl Decoding {
    /// The encoder for `part` of `topic`, which is empty if it is not known. `None` if nothing says
    /// what that part holds.
    pub fn encoder(
        &self,
        topic: &str,
        part: Part,
        options: EncodeOptions,
    ) -> Result<Option<Encoder>, Error> {
        let stated = self.stated_format(part).filter(|&it| it != Holds::Schema);
        if let Some(holds) = stated.filter(|_| options.schema_id.is_none()) {
            return Ok(Some(Encoder::plain(part, holds)));
        }
        let call = self.begin();
        let schema = self.schema_to_write(topic, part, options);
        call.check()?;
        let Some(schema) = schema? else { return Ok(None) };
        let invalid = |why: String| Error::Invalid(format!("{}: {why}", schema.title()));
        let plans = schema.plans.as_deref().map_err(|error| invalid(error.to_string()))?;
        let plans = match self.message_type(part) {
            name if name.is_empty() || schema.definition.format != schema::Format::Protobuf => {
                plans
            }
            name => std::slice::from_ref(
                MessageChoice::Name(name).choose(plans).map_err(|it| invalid(it.to_string()))?,
            ),
        };
        if schema.definition.encryption.is_some() {
            return Err(invalid("its rules encrypt data, and recordscope has no keys".into()));
        }
        let framing = options.to.unwrap_or(Framing::Confluent);
        let target = Target { framing, has_long_id: options.long_ids, is_compressed: options.zlib };
        let id = options.schema_id.or_else(|| own_id(&schema, target));
        let message = |plan: &Plan| {
            let content =
                Content { schema: Some(schema.clone()), plan: plan.clone(), body: Vec::new() };
            let start = target.write(part, id, &Data::Known(&content)).map_err(|why| {
                invalid(why.replace(&spelt(" or {--map}"), &spelt(", or {--to none} for no frame")))
            })?;
            let is_fixed = !options.zlib && framing != Framing::AvroContainer && !schema.is_bytes;
            Ok(Message { content, target, id, start: is_fixed.then_some(start) })
        };
        let messages = plans.iter().map(message).collect::<Result<Vec<_>, Error>>()?;
        match messages.is_empty() {
            true => Err(invalid("it has no message".into())),
            false => Ok(Some(Encoder { part, way: Way::Schema(messages) })),
        }
    }

    /// The same, where a value must have one.
    pub fn required_encoder(
        &self,
        topic: &str,
        part: Part,
        options: EncodeOptions,
    ) -> Result<Encoder, Error> {
        self.encoder(topic, part, options)?.ok_or_else(|| lacks_schema(topic, part))
    }

    fn schema_to_write(
        &self,
        topic: &str,
        part: Part,
        EncodeOptions { to, schema_id, long_ids, .. }: EncodeOptions,
    ) -> Result<Option<Arc<Known>>, Error> {
        let subject = subject_of(topic, part);
        if let Some(id) = schema_id {
            let wanted = match (id, to) {
                (SchemaId::Number(id), Some(Framing::ApicurioHeader)) => Wanted::GlobalId(id),
                (SchemaId::Number(id), Some(Framing::Apicurio)) if long_ids => Wanted::LongId(id),
                _ => Wanted::Id(id).under(&subject),
            };
            let own = self.0.catalog.by_id(&wanted).map_err(Error::Registry)?;
            // The id of another kind of registry is only a label for the topic's schema.
            let is_label = matches!((id, to), (SchemaId::Guid(_), Some(Framing::Glue)));
            let of_topic = || self.schemas_of_topic(topic, part).pop().filter(|_| is_label);
            let missing = || Error::Invalid(format!("the schema {id} is not among the schemas"));
            let found = own.or_else(|| self.stand_in(part).cloned()).or_else(of_topic);
            return found.ok_or_else(missing).map(Some);
        }
        if let Some(named) = self.named(part) {
            return Ok(Some(named.clone()));
        }
        let (name, mut schemas) = (self.message_type(part), self.schemas_of_topic(topic, part));
        if schemas.is_empty() && !name.is_empty() && part == self.part() {
            schemas = self.0.catalog.by_subject(name, |_| false).into_iter().rev().collect();
        }
        if schemas.is_empty() && part == self.part() && !self.has_registries() {
            let all = self.0.catalog.select(|_| true);
            let is_alone = all.len() == 1 && (topic.is_empty() || all[0].subjects.is_empty());
            schemas.extend(all.into_iter().filter(|_| is_alone));
        }
        schemas.retain(|it| !it.definition.deleted);
        let is_own = |it: &Known| it.subjects.iter().any(|it| split_context(&it.0).1 == subject);
        let choice = if name.is_empty() { MessageChoice::First } else { MessageChoice::Name(name) };
        let name_in =
            |it: &Known| Some(choice.choose(it.plans.as_ref().ok()?).ok()?.full_name()?.to_owned());
        let latest = schemas.iter().rfind(|it| name.is_empty() || name_in(it).is_some());
        match latest.or(schemas.last()) {
            Some(it)
                if name.is_empty()
                    && !is_own(it)
                    && schemas.iter().any(|other| name_in(other) != name_in(it)) =>
            {
                Err(Error::Invalid(format!(
                    "the topic has several types of record; name one with {}",
                    spelt("{--message-type} or {--schema-id}")
                )))
            }
            chosen => Ok(chosen.cloned()),
        }
    }

    /// The schemas that a topic's subjects or the user give a part, the oldest first.
    pub(crate) fn schemas_of_topic(&self, topic: &str, part: Part) -> Vec<Arc<Known>> {
        self.unsampled(topic)[part as usize].schemas.iter().rev().cloned().collect()
    }
}

pub(crate) fn lacks_schema(topic: &str, part: Part) -> Error {
    let [schema, format] =
        ["schema", "format"].map(|it| spelt_flag(&format!("{}-{it}", part.name())));
    let ways = format!("{}, {schema}, or {format} for plain data", spelt("{--schema-id}"));
    Error::Invalid(match subject_of(topic, part).as_str() {
        "" => {
            format!("nothing says which schema to write with; give {}, {ways}", spelt("{--topic}"))
        }
        subject => format!("the schemas have no subject `{}`; give {ways}", escape(subject)),
    })
}

/// The id by which a framing's own serializer names a schema.
fn own_id(schema: &Known, target: Target) -> Option<SchemaId> {
    let guid = schema.definition.guid.map(SchemaId::Guid);
    let global = schema.definition.global_id.map(SchemaId::Number).or(schema.id());
    match target.framing {
        Framing::Glue => guid,
        Framing::ConfluentHeader => guid.or(schema.id()),
        Framing::ApicurioHeader => global,
        Framing::Apicurio if target.has_long_id => global,
        Framing::Confluent => schema.id().or(guid),
        _ => schema.id(),
    }
}

impl Encoder {
    /// The encoder of a format that needs no schema.
    pub fn plain(part: Part, holds: Holds) -> Self {
        Self { part, way: Way::Plain(holds) }
    }

    /// Appends the payload, and returns the headers that belong to it. Null is encoded like any
    /// other value, so a tombstone is the caller's to tell.
    #[inline]
    pub fn encode<D: Datum>(
        &self,
        value: &D,
        out: &mut Vec<u8>,
    ) -> Result<Vec<(String, Vec<u8>)>, Error> {
        let written = match &self.way {
            Way::Plain(holds) => write_plain(*holds, value, out).map(|()| Vec::new()),
            Way::Schema(messages) => messages[0].write(self.part, value, out),
        };
        written.map_err(|error| self.refusal(&error))
    }

    /// The same for a value that was read, of whichever Protobuf message.
    pub fn encode_again<D: Datum>(
        &self,
        value: &D,
        out: &mut Vec<u8>,
    ) -> Result<Vec<(String, Vec<u8>)>, Error> {
        let Way::Schema(messages) = &self.way else { return self.encode(value, out) };
        // A column of several types is a union of them.
        let named = value.branch().and_then(|(name, inner)| {
            let is_named = |it: &&Message| {
                MessageChoice::Name(name).choose(std::slice::from_ref(&it.content.plan)).is_ok()
            };
            Some((messages.iter().find(is_named)?, inner))
        });
        let start = out.len();
        if let Some(Ok(headers)) = named.map(|(it, inner)| it.write(self.part, &inner, out)) {
            return Ok(headers);
        }
        out.truncate(start);
        let written = only_fit(messages, value).and_then(|it| it.write(self.part, value, out));
        written.map_err(|error| self.refusal(&error))
    }

    #[cold]
    fn refusal(&self, error: &ValueError) -> Error {
        let form = match &self.way {
            Way::Plain(holds) => format!("the format {}", holds.name()),
            Way::Schema(messages) => messages[0].content.title(),
        };
        let message = format!("The {} does not fit {form}: {error}.", self.part.name());
        let fix = "Change the value, or choose another schema.";
        Error::Refused(Finding::error(Code::CannotEncode, escape(&message), fix).into())
    }
}

/// The message that takes `value`, or else the first. Of several, it is the one that shows the same
/// fields.
fn only_fit<'m>(messages: &'m [Message], value: &impl Datum) -> Result<&'m Message, ValueError> {
    if let [only] = messages {
        return Ok(only);
    }
    let fit = |message: &'m Message| {
        let mut content = message.content.clone();
        message.write_body(value, &mut content.body).ok().map(|()| (message, content))
    };
    let fits = Vec::from_iter(messages.iter().filter_map(fit));
    let [(one, _), (other, _), ..] = fits[..] else {
        return Ok(fits.first().map_or(&messages[0], |it| it.0));
    };
    let shows_as_many = |(_, content): &&(_, Content)| {
        let json = content.json(Options::default()).and_then(|it| it.parse::<Json>().ok());
        json.is_some_and(|json| Seen::from(&json) == value.seen())
    };
    match Vec::from_iter(fits.iter().filter(shows_as_many))[..] {
        [only] => Ok(only.0),
        _ => {
            let [one, other] = [one, other].map(|it| it.content.plan.full_name().unwrap_or("?"));
            Err(ValueError::new(format_args!(
                "it fits both {one} and {other}; name one with {}, or keep the records' bytes",
                spelt("{--message-type}")
            )))
        }
    }
}

impl Message {
    fn write(
        &self,
        part: Part,
        value: &impl Datum,
        out: &mut Vec<u8>,
    ) -> Result<Vec<(String, Vec<u8>)>, ValueError> {
        if let Some(start) = &self.start {
            out.extend_from_slice(&start.bytes);
            return self.write_body(value, out).map(|()| start.headers.clone());
        }
        let mut content = self.content.clone();
        self.write_body(value, &mut content.body)?;
        let framed =
            self.target.write(part, self.id, &Data::Known(&content)).map_err(ValueError::new)?;
        out.extend(framed.bytes);
        Ok(framed.headers)
    }

    fn write_body(&self, value: &impl Datum, out: &mut Vec<u8>) -> Encoding {
        let (plan, start) = (&self.content.plan, out.len());
        plan.write(value, Options::default(), out)?;
        if plan.format() != schema::Format::Json {
            return Ok(());
        }
        let json = serde_json::from_slice(&out[start..]).map_err(ValueError::new)?;
        plan.validate(&json).map_err(ValueError::new)?.into_iter().next().map_or(Ok(()), Err)
    }
}

/// As Kafka's own serializers write them.
fn write_plain(holds: Holds, value: &impl Datum, out: &mut Vec<u8>) -> Encoding {
    let seen = value.seen();
    let bytes = match (holds, &seen) {
        (Holds::Json, _) => return write_json(value, 0, out),
        (Holds::Text, Seen::Text(text)) => Some(text.as_bytes().into()),
        (Holds::Bytes, &Seen::Bytes(bytes)) => Some(bytes.into()),
        (Holds::Text | Holds::Uuid, &Seen::Uuid(bytes)) => Some(uuid_text(bytes).into()),
        (Holds::Uuid, Seen::Text(text)) => parse_uuid(text).map(|it| uuid_text(it).into()),
        (Holds::Int32, _) => {
            seen.integer().and_then(|it| Some(i32::try_from(it).ok()?.to_be_bytes().into()))
        }
        (Holds::Int64, _) => {
            seen.integer().and_then(|it| Some(i64::try_from(it).ok()?.to_be_bytes().into()))
        }
        (Holds::Float64, _) => seen.float().map(|it| it.to_be_bytes().into()),
        (Holds::MessagePack | Holds::Cbor | Holds::Windowed, _) => {
            return Err(ValueError::new("recordscope only reads it; give the bytes"));
        }
        _ => None,
    };
    let bytes: Vec<u8> = bytes.ok_or_else(|| ValueError::expected(holds.name(), &seen))?;
    out.extend(bytes);
    Ok(())
}
