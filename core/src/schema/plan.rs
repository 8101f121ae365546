//! A compiled schema, and all that can be done with it.

use std::sync::Arc;

use super::error::Decoding;
use super::{
    Datum, DecodeError, DecodeErrorKind, Encoding, Format, SchemaError, Sink, ValueError, avro,
    json, protobuf,
};

/// Chooses among the messages of a Protobuf file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageChoice<'a> {
    /// The first one.
    First,
    /// Confluent's path through the nested messages. An empty one means the first.
    Indexes(&'a [u32]),
    /// Glue's position among all the file's messages, sorted by full name.
    Sorted(u32),
    /// A full name, or the end of one such as `Alarm.Cause`. The least nested match wins.
    Name(&'a str),
}

impl MessageChoice<'_> {
    #[inline]
    pub(crate) fn choose(self, plans: &[Plan]) -> Result<&Plan, SchemaError> {
        let mut all = plans.iter();
        let found = match self {
            Self::First | Self::Indexes([]) => all.next(),
            Self::Indexes(path) => all.find(|plan| plan.message_indexes() == Some(path)),
            Self::Sorted(index) => all.find(|plan| plan.sorted_index() == Some(index)),
            Self::Name(name) => all
                .filter(|plan| plan.is_named(name.trim_start_matches('.')))
                .min_by_key(|plan| plan.message_indexes().map(<[u32]>::len)),
        };
        found.ok_or_else(|| self.not_found())
    }

    #[cold]
    fn not_found(self) -> SchemaError {
        SchemaError::NoSuchMessage(match self {
            Self::First => "at all".into(),
            Self::Indexes(path) => format!("with the indexes {path:?}"),
            Self::Sorted(index) => format!("with the index {index}"),
            Self::Name(name) => format!("named `{name}`"),
        })
    }
}

/// How to decode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Fail, and roll the sink back, unless the value takes all the bytes and has every
    /// `required` field.
    pub exact: bool,
    /// A top-level Avro `bytes` has no length before it, as Confluent's serializers write it.
    pub unprefixed_bytes: bool,
    /// Show Debezium's dates and times as such. They have no Avro logical type, so to every Avro
    /// library they are plain numbers. Connect's and Debezium's decimals are always shown.
    pub debezium_times: bool,
    /// Show Avro's `duration` and `big-decimal` as text. Most libraries leave them as bytes.
    pub rare_types: bool,
    /// Put the fields that a Protobuf schema lacks into the value, under names such as `#7`.
    pub unknown_fields: bool,
}

impl Options {
    /// With every logical type that is known.
    pub(crate) fn all_types() -> Self {
        Self { debezium_times: true, rare_types: true, ..Self::default() }
    }
}

/// What a successful decode learned besides the value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// The bytes that the value took. Protobuf and JSON always take all.
    pub consumed: usize,
    /// Protobuf fields, at any depth, that the schema lacks or gives another wire type.
    pub unknown_fields: usize,
    /// Protobuf fields, at any depth, that the schema has.
    pub known_fields: usize,
}

#[derive(Debug)]
pub(super) enum Engine {
    Avro(avro::Program),
    Protobuf(protobuf::Root),
    Json(json::Document),
}

/// Otherwise no such plan is compiled, and saying so keeps its code out of the small engine.
const HAS_PROTOBUF: bool = cfg!(feature = "complete");

/// An Avro schema, a Protobuf message or a JSON Schema, ready for use. Clones are cheap, and
/// outlive the set.
#[derive(Clone, Debug)]
pub struct Plan(Arc<Engine>);

impl Plan {
    pub(super) fn new(engine: Engine) -> Self {
        Self(Arc::new(engine))
    }

    /// The language of its schema.
    #[inline]
    pub fn format(&self) -> Format {
        match *self.0 {
            Engine::Avro(_) => Format::Avro,
            Engine::Protobuf(_) => Format::Protobuf,
            Engine::Json(_) => Format::Json,
        }
    }

    /// What the record name strategy uses: the full name of an Avro named type or a Protobuf
    /// message, or the title of a JSON Schema.
    pub fn full_name(&self) -> Option<&str> {
        match &*self.0 {
            Engine::Avro(program) => program.full_name(),
            Engine::Protobuf(root) => Some(root.full_name()),
            Engine::Json(document) => document.title(),
        }
    }

    fn is_named(&self, name: &str) -> bool {
        let before = self.full_name().and_then(|full_name| full_name.strip_suffix(name));
        before.is_some_and(|before| before.is_empty() || before.ends_with('.'))
    }

    /// A Protobuf message's indexes in Confluent's framing.
    #[inline]
    pub fn message_indexes(&self) -> Option<&[u32]> {
        match &*self.0 {
            Engine::Protobuf(root) => Some(&root.indexes),
            _ => None,
        }
    }

    /// A Protobuf message's index in Glue's framing.
    pub fn sorted_index(&self) -> Option<u32> {
        match &*self.0 {
            Engine::Protobuf(root) => Some(root.sorted_index),
            _ => None,
        }
    }

    pub(super) fn fingerprint(&self) -> Option<u64> {
        match &*self.0 {
            Engine::Avro(program) => Some(program.fingerprint()),
            _ => None,
        }
    }

    /// The types of the values that it gives. Those of JSON are only what its schema declares.
    #[cfg(feature = "complete")]
    pub(crate) fn shape(&self, options: Options) -> super::shape::Shape {
        match &*self.0 {
            Engine::Avro(program) => program.shape(options),
            Engine::Protobuf(root) => root.shape(),
            Engine::Json(document) => document.shape(),
        }
    }

    /// Among plans that are alive, equal only for those of one shape.
    #[cfg(feature = "complete")]
    #[inline]
    pub(crate) fn identity(&self) -> usize {
        match &*self.0 {
            Engine::Avro(program) => program.identity(),
            _ => Arc::as_ptr(&self.0).addr(),
        }
    }

    /// Decodes one value from the start of `bytes` into `sink`. After an error the sink is as it
    /// was before.
    pub fn decode<S: Sink>(
        &self,
        bytes: &[u8],
        options: Options,
        sink: &mut S,
    ) -> Result<Decoded, DecodeError> {
        if !sink.wants(self) {
            return Ok(Decoded { consumed: bytes.len(), ..Decoded::default() });
        }
        if HAS_PROTOBUF
            && sink.allows_trials()
            && let Engine::Protobuf(root) = &*self.0
        {
            sink.begin();
            if let Some(decoded) = root.decode_in_order(bytes, options, sink) {
                sink.commit();
                return Ok(decoded);
            }
            sink.roll_back();
            // A sink forgets its plan with the rest.
            sink.wants(self);
        }
        whole_or_nothing(sink, |sink| {
            let decoded = match &*self.0 {
                Engine::Avro(program) => program.decode(bytes, options, sink),
                Engine::Protobuf(_) if !HAS_PROTOBUF => unreachable!(),
                Engine::Protobuf(root) => root.decode(bytes, options, sink),
                Engine::Json(_) => json::decode(bytes, sink),
            }?;
            let left = bytes.len() - decoded.consumed;
            if options.exact && left > 0 {
                let message = format_args!("the value ends with {left} of the bytes unread,");
                let kind = DecodeErrorKind::TrailingBytes;
                return Err(DecodeError::new(kind, decoded.consumed, message));
            }
            Ok(decoded)
        })
    }

    /// Decodes the payloads that the cells span into `column`, a field at a time. `None` unless each
    /// is sound, takes all its bytes and has no unknown fields; the sink must then be rolled back.
    #[cfg(feature = "complete")]
    pub(crate) fn decode_by_column(
        &self,
        payloads: (&[u8], &mut [super::Cell]),
        options: Options,
        sink: &mut impl super::ColumnSink,
        column: usize,
    ) -> Option<()> {
        match &*self.0 {
            Engine::Avro(program) => program.decode_by_column(payloads, options, sink, column),
            Engine::Protobuf(root) => root.decode_by_column(payloads, options, sink, column),
            Engine::Json(_) => None,
        }
    }

    /// A plan that decodes this plan's bytes into the values of `reader`, and encodes as this one
    /// does. This compiles, so keep the result.
    pub fn read_as(&self, reader: &Plan) -> Result<Plan, SchemaError> {
        match (&*self.0, &*reader.0) {
            (Engine::Avro(writer), Engine::Avro(reader)) => {
                Ok(Self::new(Engine::Avro(writer.read_as(reader)?)))
            }
            // These bytes need no schema of the writer's to be understood.
            _ if self.format() == reader.format() => Ok(reader.clone()),
            _ => Err(SchemaError::Incompatible(format!(
                "one is {} and the other {}",
                reader.format().name(),
                self.format().name()
            ))),
        }
    }

    /// An Avro plan that, like Java, puts U+FFFD for what is not UTF-8 in a string.
    pub(crate) fn lossy(&self) -> Option<Plan> {
        match &*self.0 {
            Engine::Avro(program) => Some(Self::new(Engine::Avro(program.lossy()))),
            _ => None,
        }
    }

    /// False if `json` is certain not to encode. That is told far sooner than an error is worded.
    pub(crate) fn may_take(&self, json: &serde_json::Value) -> bool {
        match &*self.0 {
            Engine::Avro(program) => program.may_take(json),
            _ => true,
        }
    }

    /// Encodes a value in the form that [`JsonSink`](super::JsonSink) writes. Only
    /// [`Options::unprefixed_bytes`] matters here. JSON is written without being validated.
    pub fn encode(
        &self,
        value: &serde_json::Value,
        options: Options,
    ) -> Result<Vec<u8>, ValueError> {
        self.encode_in(avro::Dialect::Shown, value, options)
    }

    fn encode_in(
        &self,
        dialect: avro::Dialect,
        value: &serde_json::Value,
        options: Options,
    ) -> Result<Vec<u8>, ValueError> {
        let mut out = Vec::new();
        self.write_in(dialect, &value, options, &mut out).map(|()| out)
    }

    /// The same for any host's value, which is appended to `out`.
    #[inline]
    pub fn write(&self, value: &impl Datum, options: Options, out: &mut Vec<u8>) -> Encoding {
        self.write_in(avro::Dialect::Shown, value, options, out)
    }

    fn write_in(
        &self,
        dialect: avro::Dialect,
        value: &impl Datum,
        options: Options,
        out: &mut Vec<u8>,
    ) -> Encoding {
        match &*self.0 {
            Engine::Avro(program) => program.encode(value, (dialect, options), out),
            _ if dialect == avro::Dialect::AvroJson => {
                Err(ValueError::new("the schema is not Avro"))
            }
            Engine::Protobuf(_) if !HAS_PROTOBUF => unreachable!(),
            Engine::Protobuf(root) => root.encode(value, out),
            Engine::Json(_) => super::write_json(value, 0, out),
        }
    }

    /// Encodes a value in Avro's own JSON encoding: unions are wrapped as in `{"string": "a"}`,
    /// bytes are code points, and logical types are their base types.
    pub fn encode_avro_json(
        &self,
        value: &serde_json::Value,
        options: Options,
    ) -> Result<Vec<u8>, ValueError> {
        self.encode_in(avro::Dialect::AvroJson, value, options)
    }

    /// Encodes what Connect's JsonConverter writes, where a decimal is its unscaled bytes in base64.
    pub(crate) fn encode_connect_json(
        &self,
        value: &serde_json::Value,
        options: Options,
    ) -> Result<Vec<u8>, ValueError> {
        self.encode_in(avro::Dialect::Connect, value, options)
    }

    /// Notes how the fields of `reader` differ from its own.
    #[cfg(feature = "complete")]
    pub(crate) fn changes(&self, reader: &Plan, changes: &mut super::Changes) {
        match (&*self.0, &*reader.0) {
            (Engine::Avro(own), Engine::Avro(reader)) => own.changes(reader, changes),
            (Engine::Protobuf(own), Engine::Protobuf(reader)) => own.changes(reader, changes),
            (Engine::Json(own), Engine::Json(reader)) => own.changes(reader, changes),
            _ => {}
        }
    }

    /// The ways in which `value` breaks the schema; none if it is valid. For Avro and Protobuf this
    /// is the first reason why it cannot be encoded.
    pub fn validate(&self, value: &serde_json::Value) -> Result<Vec<ValueError>, SchemaError> {
        match &*self.0 {
            Engine::Json(document) => document.validate(value),
            _ => Ok(self.encode(value, Options::default()).err().into_iter().collect()),
        }
    }
}

/// Lets `decode` write one value, and takes back what it wrote if it fails.
#[inline]
pub(super) fn whole_or_nothing<S: Sink, T>(
    sink: &mut S,
    decode: impl FnOnce(&mut S) -> Decoding<T>,
) -> Result<T, DecodeError> {
    sink.begin();
    let result = decode(sink);
    match result {
        Ok(_) => sink.commit(),
        Err(_) => sink.roll_back(),
    }
    result.map_err(|error| *error)
}
