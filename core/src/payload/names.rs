//! The words for what a payload is, as JSON and flags spell them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};

use crate::schema::{self, Guid};

macro_rules! named {
    ($(#[$doc:meta])* $kind:ident, $what:literal { $($(#[$meta:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $kind {
            $($(#[$meta])* $variant,)*
        }

        impl $kind {
            /// The name in JSON.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl FromStr for $kind {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(format!("`{name}` is not {}; use one of {}", $what, [$($name),*].join(", "))),
                }
            }
        }

        crate::options::by_name!($kind, [$($name),*]);

        impl Serialize for $kind {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }
    };
}

named! {
    /// Which payload of a record.
    Part, "a part of a record" {
        /// The key.
        Key = "key",
        /// The value.
        Value = "value",
    }
}

named! {
    /// How a payload names its schema.
    #[non_exhaustive]
    Framing, "a framing" {
        /// The payload does not name its schema.
        None = "none",
        /// Confluent's id or GUID before the data. Apicurio's 4-byte id looks the same.
        Confluent = "confluent",
        /// Confluent's id or GUID in a header.
        ConfluentHeader = "confluent-header",
        /// Apicurio's id before the data.
        Apicurio = "apicurio",
        /// Apicurio's id in a header.
        ApicurioHeader = "apicurio-header",
        /// AWS Glue's version UUID before the data.
        Glue = "glue",
        /// Avro's fingerprint before the data.
        AvroSingleObject = "avro-single-object",
        /// An Avro file, which holds its schema.
        AvroContainer = "avro-container",
    }
}

named! {
    /// How a payload's data is encoded.
    #[non_exhaustive]
    Format, "a format" {
        /// Avro.
        Avro = "avro",
        /// Protocol Buffers.
        Protobuf = "protobuf",
        /// JSON.
        Json = "json",
        /// UTF-8 text.
        Text = "text",
        /// A MessagePack map or array.
        MessagePack = "msgpack",
        /// A CBOR map or array.
        Cbor = "cbor",
        /// A record of one of Kafka's own topics.
        Kafka = "kafka",
        /// A big-endian 32-bit integer.
        Int32 = "int32",
        /// A big-endian 64-bit integer.
        Int64 = "int64",
        /// A big-endian 64-bit floating-point number.
        Float64 = "float64",
        /// Bytes that are none of these, or whose schema is not at hand.
        Base64 = "base64",
        /// A UUID, where that format is stated.
        Uuid = "uuid",
        /// The payload of Connect's JSON envelope, typed by the envelope's schema.
        ConnectJson = "connect-json",
        /// A key and a window of Kafka Streams.
        Windowed = "windowed",
        /// Spring Cloud Stream's embedded headers, and a payload.
        EmbeddedHeaders = "embedded-headers",
        /// A header's value in AMQP's encoding.
        Amqp = "amqp",
    }
}

named! {
    /// What all the keys or all the values of a topic are.
    #[non_exhaustive]
    Holds, "a format of keys or values" {
        /// UTF-8 text.
        Text = "text",
        /// JSON with no frame.
        Json = "json",
        /// What Kafka's `IntegerSerializer` writes.
        Int32 = "int32",
        /// What Kafka's `LongSerializer` writes.
        Int64 = "int64",
        /// What Kafka's `DoubleSerializer` writes.
        Float64 = "float64",
        /// A UUID, as text or in 16 bytes.
        Uuid = "uuid",
        /// MessagePack.
        MessagePack = "msgpack",
        /// CBOR.
        Cbor = "cbor",
        /// Keys of any format with a window of Kafka Streams after each.
        Windowed = "windowed",
        /// Bytes that are not read, whatever they look like.
        Bytes = "bytes",
        /// Data of a schema, which a frame or the user names.
        Schema = "schema",
    }
}

impl Format {
    /// Whether a table infers the fields of such payloads, where they have no schema.
    #[cfg(feature = "complete")]
    pub(crate) fn is_document(self) -> bool {
        matches!(
            self,
            Self::Json
                | Self::MessagePack
                | Self::Cbor
                | Self::Kafka
                | Self::Windowed
                | Self::EmbeddedHeaders
        )
    }
}

impl Holds {
    /// The size of each, if they are numbers.
    #[inline]
    pub(crate) fn size(self) -> Option<usize> {
        match self {
            Self::Int32 => Some(4),
            Self::Int64 | Self::Float64 => Some(8),
            _ => None,
        }
    }
}

named! {
    /// The deserializer of a consumer.
    #[non_exhaustive]
    Consumer, "a deserializer" {
        /// Confluent's for Avro.
        Avro = "avro",
        /// Confluent's for Protobuf.
        Protobuf = "protobuf",
        /// Confluent's for JSON Schema.
        JsonSchema = "json-schema",
        /// Kafka's for strings.
        String = "string",
    }
}

impl Framing {
    /// Whether Confluent's current deserializers read it.
    pub(crate) fn is_confluent(self) -> bool {
        matches!(self, Self::Confluent | Self::ConfluentHeader)
    }
}

impl Format {
    /// The name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::Avro => "Avro",
            Self::Protobuf => "Protobuf",
            Self::Json => "JSON",
            Self::Text => "text",
            Self::MessagePack => "MessagePack",
            Self::Cbor => "CBOR",
            Self::Kafka => "a record of Kafka's own",
            Self::Int32 => "a 32-bit integer",
            Self::Int64 => "a 64-bit integer",
            Self::Float64 => "a 64-bit float",
            Self::Base64 => "binary data",
            Self::Uuid => "a UUID",
            Self::ConnectJson => "Connect's JSON of a schema and a payload",
            Self::Windowed => "a windowed key",
            Self::EmbeddedHeaders => "a payload behind embedded headers",
            Self::Amqp => "an AMQP value",
        }
    }
}

impl From<schema::Format> for Format {
    fn from(format: schema::Format) -> Self {
        match format {
            schema::Format::Avro => Self::Avro,
            schema::Format::Protobuf => Self::Protobuf,
            schema::Format::Json => Self::Json,
        }
    }
}

impl Consumer {
    pub(crate) fn format(self) -> Format {
        match self {
            Self::Avro => Format::Avro,
            Self::Protobuf => Format::Protobuf,
            Self::JsonSchema => Format::Json,
            Self::String => Format::Text,
        }
    }
}

/// What a frame calls its schema. JSON has a number or a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(untagged)]
pub enum SchemaId {
    /// An id of Confluent's or Apicurio's registry.
    Number(u64),
    /// Confluent's GUID, or Glue's version UUID.
    Guid(Guid),
}

impl fmt::Display for SchemaId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Guid(guid) => guid.fmt(f),
        }
    }
}

impl FromStr for SchemaId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let id = text.parse().map(Self::Number).or_else(|_| text.parse().map(Self::Guid));
        id.map_err(|_| format!("`{text}` is not a schema id; write a number or a UUID"))
    }
}

impl Serialize for SchemaId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => serializer.serialize_u64(*number),
            Self::Guid(guid) => serializer.collect_str(guid),
        }
    }
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for SchemaId {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "SchemaId".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["integer", "string"], "x-host-type": "SchemaId"})
    }
}
