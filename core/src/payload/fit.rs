//! Whether a frame's data is a value of a schema. A reading counts only if it takes all the bytes.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::prefix::{BadPrefix, Prefix};
use super::{Format, Frame, Framing, Known};
use crate::schema::{
    ByteMap, DecodeError, DecodeErrorKind, Decoded, JsonSink, NullSink, Options, Plan, SchemaError,
    Sink,
};
use crate::text::json::Json;

/// Why data is not a value of a schema.
#[derive(Clone, Debug)]
pub(crate) enum Misfit {
    Schema(SchemaError),
    Prefix(BadPrefix),
    /// Its position counts in the payload.
    Data(DecodeError),
    Json(String),
}

impl Misfit {
    pub fn kind(&self) -> DecodeErrorKind {
        match self {
            Self::Data(error) => error.kind,
            Self::Prefix(BadPrefix::CutShort) => DecodeErrorKind::CutShort,
            Self::Schema(SchemaError::Incompatible(_)) => DecodeErrorKind::Incompatible,
            _ => DecodeErrorKind::Invalid,
        }
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Schema(error) => error.fmt(f),
            Self::Data(error) => error.fmt(f),
            Self::Json(error) => error.fmt(f),
            Self::Prefix(BadPrefix::CutShort) => {
                f.write_str("the bytes end in the message indexes")
            }
            Self::Prefix(_) => f.write_str("the message indexes name no message of the schema"),
        }
    }
}

/// How a frame's data was read.
#[derive(Clone, Copy)]
pub(crate) struct Read<'k> {
    pub plan: &'k Plan,
    pub prefix: Prefix,
    /// Where in the frame's data the value starts.
    pub start: usize,
    pub decoded: Decoded,
}

impl Frame<'_> {
    /// Decodes into `sink`, with the plan that `adapt` makes of the writer's, if it makes one.
    #[inline]
    pub(crate) fn decode<'k>(
        &self,
        schema: &'k Known,
        shown: Options,
        mut adapt: impl FnMut(&Plan) -> Result<Option<Plan>, SchemaError>,
        sink: &mut impl Sink,
    ) -> Result<Read<'k>, Box<Misfit>> {
        let plans = schema.plans.as_deref().map_err(|error| Misfit::Schema(error.clone()))?;
        let options =
            Options { exact: true, unprefixed_bytes: self.framing.is_confluent(), ..shown };
        let mut attempt = |prefix, (plan, start): (&'k Plan, usize)| {
            let body = self.body(plan, start)?;
            let adapted = adapt(plan).map_err(Misfit::Schema)?;
            match adapted.as_ref().unwrap_or(plan).decode(&body, options, sink) {
                Ok(decoded) => Ok(Read { plan, prefix, start, decoded }),
                Err(mut error) => {
                    error.at += self.size + start;
                    Err(Box::new(Misfit::Data(error)))
                }
            }
        };
        if let [first, listed @ ..] = plans
            && schema.format() != Format::Protobuf
        {
            let is_named = |it: &&Plan| it.full_name().map(str::as_bytes) == Some(self.message);
            return attempt(Prefix::Absent, (listed.iter().find(is_named).unwrap_or(first), 0));
        }
        let mut first_misfit = None;
        for &prefix in Prefix::forms(self.framing) {
            let chosen = prefix.choose(self, plans).map_err(|bad| Misfit::Prefix(bad).into());
            match chosen.and_then(|chosen| attempt(prefix, chosen)) {
                Ok(read) => return Ok(read),
                // Prefer the error of a prefix that names a message, as it says more.
                Err(misfit)
                    if matches!(
                        first_misfit.as_deref(),
                        None | Some(Misfit::Prefix(BadPrefix::NoSuchMessage))
                    ) && (first_misfit.is_none() || matches!(*misfit, Misfit::Data(_))) =>
                {
                    first_misfit = Some(misfit)
                }
                Err(_) => {}
            }
        }
        Err(first_misfit.unwrap_or_else(|| Misfit::Prefix(BadPrefix::NoSuchMessage).into()))
    }

    /// The value in its binary encoding.
    #[inline]
    fn body(&self, plan: &Plan, start: usize) -> Result<Cow<'_, [u8]>, Misfit> {
        if !self.is_avro_json {
            return Ok(self.data[start..].into());
        }
        let json =
            serde_json::from_slice(&self.data).map_err(|error| Misfit::Json(error.to_string()))?;
        let body = plan.encode_avro_json(&json, Options::default());
        Ok(body.map_err(|error| Misfit::Json(error.to_string()))?.into())
    }

    pub(crate) fn fit(&self, schema: &Arc<Known>) -> Result<Fit, Box<Misfit>> {
        let read = self.decode(schema, Options::default(), |_| Ok(None), &mut NullSink)?;
        let mut body = self.body(read.plan, read.start)?.into_owned();
        if schema.is_bytes && self.framing.is_confluent() {
            let mut length = Vec::new();
            crate::wire::varint::write(&mut length, body.len() as i64);
            body.splice(..0, length);
        }
        let content = Content { schema: Some(schema.clone()), plan: read.plan.clone(), body };
        Ok(Fit { content, prefix: read.prefix, decoded: read.decoded })
    }

    /// A fit that arbitrary bytes would not give. Data that does not name its Protobuf message may
    /// be any message of the file.
    pub(crate) fn clean_fit(&self, schema: &Arc<Known>) -> Option<Fit> {
        let is_clean = |fit: &Fit| fit.decoded.unknown_fields == 0 && fit.content.is_valid();
        if schema.is_bytes || self.data.is_empty() {
            return None;
        }
        let as_message = |plan: &Plan| {
            let message = plan.full_name()?.as_bytes();
            Frame { message, ..self.clone() }.fit(schema).ok().filter(is_clean)
        };
        let is_open = self.framing == Framing::None && self.message.is_empty();
        let others = schema.plans.iter().flatten().skip(1).filter(|_| is_open);
        self.fit(schema).ok().filter(is_clean).or_else(|| others.into_iter().find_map(as_message))
    }
}

/// A frame's data as a value of a schema.
#[derive(Clone, Debug)]
pub(crate) struct Fit {
    pub content: Content,
    pub prefix: Prefix,
    pub decoded: Decoded,
}

/// One value and its schema, free of any framing.
#[derive(Clone, Debug)]
pub(crate) struct Content {
    /// `None` if the schema came with the data, and is not among those at hand.
    pub schema: Option<Arc<Known>>,
    pub plan: Plan,
    pub body: Vec<u8>,
}

impl Content {
    pub fn json(&self, shown: Options) -> Option<String> {
        let mut json = Vec::new();
        self.plan.decode(&self.body, shown, &mut JsonSink::new(&mut json)).ok()?;
        String::from_utf8(json).ok()
    }

    pub fn unknown_fields(&self) -> Option<String> {
        unknown_fields(&self.plan, &self.body)
    }

    /// How JSON breaks its schema. A build without a validator finds nothing.
    pub fn violation(&self) -> Option<String> {
        violation(&self.plan, &self.body)
    }

    pub fn is_valid(&self) -> bool {
        self.violation().is_none()
    }

    pub fn title(&self) -> String {
        let schema = self.schema.as_ref().map_or_else(|| "its own schema".into(), |it| it.title());
        match self.plan.message_indexes().and(self.plan.full_name()) {
            Some(message) => format!("{message} of {schema}"),
            None => schema,
        }
    }
}

/// Protobuf's JSON form has no place for these, so they are an object of their own.
pub(super) fn unknown_fields(plan: &Plan, body: &[u8]) -> Option<String> {
    plan.message_indexes()?;
    let mut map = ByteMap::of_unknown_fields();
    plan.decode(body, Options { unknown_fields: true, ..Options::default() }, &mut map).ok()?;
    let mut object = Vec::new();
    let json = &mut Json(&mut object);
    for field in map.into_fields() {
        json.raw(if json.0.is_empty() { "{" } else { "," });
        json.string(&field.path).raw(":").raw(&field.json);
    }
    (!object.is_empty()).then(|| String::from_utf8_lossy(&object).into_owned() + "}")
}

pub(super) fn violation(plan: &Plan, body: &[u8]) -> Option<String> {
    (Format::from(plan.format()) == Format::Json).then_some(())?;
    let errors = plan.validate(&serde_json::from_slice(body).ok()?).ok()?;
    let errors: Vec<_> = errors.iter().take(5).map(ToString::to_string).collect();
    (!errors.is_empty()).then(|| errors.join("; "))
}
