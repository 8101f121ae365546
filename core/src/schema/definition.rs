//! A schema as a registry or a file gives it, not yet compiled.

use std::fmt;
use std::str::FromStr;

use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

use super::SchemaError;
use super::value::{parse_uuid, uuid_text};

/// The language of a schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Format {
    /// Avro, which a registry assumes where it names no type.
    #[default]
    Avro,
    /// Protocol Buffers.
    Protobuf,
    /// JSON Schema.
    Json,
}

impl Format {
    /// `avro`, `protobuf` or `json`. A registry's `schemaType` is the same in capitals.
    pub fn name(self) -> &'static str {
        ["avro", "protobuf", "json"][self as usize]
    }
}

/// Confluent's identifier of a schema by its content. Shown and parsed as a UUID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Guid(pub [u8; 16]);

impl fmt::Display for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&uuid_text(self.0)))
    }
}

impl FromStr for Guid {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_uuid(text).map(Self).ok_or_else(|| format!("`{text}` is not a GUID"))
    }
}

impl TryFrom<String> for Guid {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Another registered schema that one depends on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Reference {
    /// What the schema calls it: an Avro type, a Protobuf import or a JSON Schema `$ref`.
    pub name: String,
    /// The subject it is registered under.
    pub subject: String,
    /// Its version there; -1 for the latest.
    pub version: i32,
}

/// A schema's text, and the names it goes by. It deserializes from the JSON of a registry's REST
/// API, and from the value of a `SCHEMA` record of `_schemas`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Definition {
    /// Its language.
    #[serde(default, rename = "schemaType", deserialize_with = "null_as_default")]
    pub format: Format,
    /// The schema. For Protobuf: `.proto` text, or a `FileDescriptorProto` in base64.
    #[serde(rename = "schema")]
    pub text: String,
    /// The registered schemas that it depends on directly.
    #[serde(default, deserialize_with = "null_as_default")]
    pub references: Vec<Reference>,
    /// Its id in a registry.
    pub id: Option<u64>,
    /// Its GUID, where the source states one.
    pub guid: Option<Guid>,
    /// A subject that it is registered under.
    pub subject: Option<String>,
    /// Its version in that subject.
    pub version: Option<i32>,
    /// Whether that version is soft-deleted. It still resolves, but is not the latest.
    #[serde(default, deserialize_with = "null_as_default")]
    pub deleted: bool,
    /// The path of a plain schema file. Imports are matched against its end.
    #[serde(skip)]
    pub file: Option<String>,
}

fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

impl Definition {
    /// Reads a registry's answer about one schema. The answer to `/schemas/ids/N` lacks the id, so
    /// set that afterwards.
    pub fn from_registry_json(json: &str) -> Result<Self, SchemaError> {
        serde_json::from_str(json).map_err(SchemaError::invalid)
    }

    /// Reads a file: `.avsc`, `.proto`, a JSON Schema, or a registry's answer. Where the name does
    /// not tell, the content does.
    pub fn from_file(path: &str, text: &str) -> Result<Self, SchemaError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let format = match path.rsplit_once('.').map(|(_, extension)| extension) {
            Some("proto") => Format::Protobuf,
            extension => match serde_json::from_str::<serde_json::Value>(text) {
                Ok(json) if json["schema"].is_string() => return Self::from_registry_json(text),
                _ if extension == Some("avsc") => Format::Avro,
                Ok(json) if looks_like_avro(&json) => Format::Avro,
                Ok(_) => Format::Json,
                Err(_) if extension != Some("json") && text.contains("message") => Format::Protobuf,
                Err(error) => return Err(SchemaError::invalid(error)),
            },
        };
        let file = Some(path.replace('\\', "/"));
        Ok(Self { format, text: text.into(), file, ..Self::default() })
    }

    /// The stated GUID, or else the one that a registry gives to this very text.
    pub(super) fn stated_or_computed_guid(&self) -> Guid {
        self.guid.unwrap_or_else(|| {
            let mut digest = Md5::new_with_prefix(&self.text);
            for reference in &self.references {
                digest.update(&reference.name);
                digest.update(&reference.subject);
                digest.update(reference.version.to_be_bytes());
            }
            Guid(digest.finalize().into())
        })
    }
}

/// A JSON Schema is an object or a boolean, and has none of these types.
fn looks_like_avro(json: &serde_json::Value) -> bool {
    let avro_only = ["record", "enum", "fixed", "map", "int", "long", "float", "double", "bytes"];
    json.is_string()
        || json.is_array()
        || json["type"].as_str().is_some_and(|name| avro_only.contains(&name))
}
