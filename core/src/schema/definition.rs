//! A schema as a registry or a file gives it, not yet compiled.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Guid, SchemaError, guid};

/// The language of a schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "SchemaFormat"))]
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

/// What a schema's rule set has producers encrypt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encryption {
    /// The tagged strings and bytes. The value still decodes, with their ciphertext.
    Fields,
    /// All that follows the frame.
    Payload,
}

impl Encryption {
    fn of(rule_set: &Value) -> Option<Self> {
        let phases = ["domainRules", "encodingRules"].into_iter();
        let rules = phases.filter_map(|phase| rule_set[phase].as_array()).flatten();
        let kind = |rule: &Value| match rule["type"].as_str()? {
            "ENCRYPT" => Some(Self::Fields),
            "ENCRYPT_PAYLOAD" => Some(Self::Payload),
            _ => None,
        };
        rules.filter(|rule| rule["disabled"] != true).filter_map(kind).max()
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
#[serde(from = "Stored")]
pub struct Definition {
    /// Its language.
    pub format: Format,
    /// The schema. For Protobuf: `.proto` text, or a `FileDescriptorProto` in base64.
    pub text: String,
    /// The registered schemas that it depends on directly.
    pub references: Vec<Reference>,
    /// Its id in a registry.
    pub id: Option<u64>,
    /// Its global id in Apicurio, which is another numbering.
    pub global_id: Option<u64>,
    /// Its GUID, where the source states one, or has metadata or rules that change it.
    pub guid: Option<Guid>,
    /// A subject that it is registered under.
    pub subject: Option<String>,
    /// Its version in that subject.
    pub version: Option<i32>,
    /// Whether that version is soft-deleted. It still resolves, but is not the latest.
    pub deleted: bool,
    /// The path of a plain schema file. Imports are matched against its end.
    pub file: Option<String>,
    /// What its rules encrypt.
    pub encryption: Option<Encryption>,
}

/// What a registry writes. Any part may be null.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    schema_type: Option<Format>,
    schema: String,
    references: Option<Vec<Reference>>,
    id: Option<u64>,
    global_id: Option<u64>,
    guid: Option<Guid>,
    /// The GUID in base64.
    md5: Option<String>,
    subject: Option<String>,
    version: Option<i32>,
    deleted: Option<bool>,
    #[serde(default)]
    metadata: Value,
    #[serde(default)]
    rule_set: Value,
}

impl From<Stored> for Definition {
    fn from(stored: Stored) -> Self {
        let Stored { id, subject, version, metadata, rule_set, .. } = stored;
        let md5 = || base64_simd::STANDARD.decode_to_vec(stored.md5?).ok()?.try_into().ok();
        let mut definition = Self {
            format: stored.schema_type.unwrap_or_default(),
            text: stored.schema,
            references: stored.references.unwrap_or_default(),
            id,
            global_id: stored.global_id,
            guid: stored.guid.or_else(|| md5().map(Guid)),
            subject,
            version,
            deleted: stored.deleted.unwrap_or_default(),
            file: None,
            encryption: Encryption::of(&rule_set),
        };
        if definition.guid.is_none() && (metadata.is_object() || rule_set.is_object()) {
            definition.guid = Some(guid::compute(&definition, &metadata, &rule_set));
        }
        definition
    }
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
            extension => match serde_json::from_str::<Value>(text) {
                Ok(json) if json["schema"].is_string() => return Self::from_registry_json(text),
                _ if extension == Some("avsc") => Format::Avro,
                Ok(json) if looks_like_avro(&json) => Format::Avro,
                // Both languages have this one, and only Avro's is common in a registry.
                Ok(json) if extension != Some("json") && is_bare_type(&json) => Format::Avro,
                Ok(_) => Format::Json,
                Err(_) if extension != Some("json") && text.contains("message") => Format::Protobuf,
                Err(error) => return Err(SchemaError::invalid(error)),
            },
        };
        let file = Some(path.replace('\\', "/"));
        Ok(Self { format, text: text.into(), file, ..Self::default() })
    }

    /// The stated GUID, or else the one that a registry gives to this very text.
    pub(crate) fn stated_or_computed_guid(&self) -> Guid {
        self.guid.unwrap_or_else(|| guid::compute(self, &Value::Null, &Value::Null))
    }

    /// The context that its subject is in; empty for the default one.
    pub(crate) fn context(&self) -> &str {
        split_context(self.subject.as_deref().unwrap_or_default()).0
    }

    /// A reference that names no context means the one that the schema's own subject is in.
    pub(super) fn qualify_references(&mut self) {
        let context = self.context().to_owned();
        if context.is_empty() {
            return;
        }
        for reference in self.references.iter_mut().filter(|it| !it.subject.starts_with(":.")) {
            reference.subject = format!(":.{context}:{}", reference.subject);
        }
    }
}

/// The context and the rest of a subject, which outside the default context is `:.context:rest`.
pub(crate) fn split_context(subject: &str) -> (&str, &str) {
    subject.strip_prefix(":.").and_then(|rest| rest.split_once(':')).unwrap_or(("", subject))
}

/// A JSON Schema is an object or a boolean, and has none of these types.
fn looks_like_avro(json: &Value) -> bool {
    let avro_only = ["record", "enum", "fixed", "map", "int", "long", "float", "double", "bytes"];
    json.is_string()
        || json.is_array()
        || json["type"].as_str().is_some_and(|name| avro_only.contains(&name))
        || json["type"] == "array" && looks_like_items(&json["items"])
        || json["logicalType"].is_string()
}

/// A list of items is a union to Avro, and a tuple of schemas to JSON Schema.
fn looks_like_items(items: &Value) -> bool {
    items.as_array().map_or_else(|| looks_like_avro(items), |all| all.iter().any(looks_like_avro))
}

fn is_bare_type(json: &Value) -> bool {
    json.as_object().is_some_and(|it| it.len() == 1)
        && matches!(json["type"].as_str(), Some("string" | "boolean" | "null"))
}
