//! What Kafka Connect writes as JSON.
//!
//! JsonConverter's envelope has a `schema` and a `payload`. The schema is translated to Avro as
//! Connect's Avro converter would do it, so that one plan gives both the same types.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use crate::limits::{MAX_COUNTED_ITEMS, MAX_SCHEMA_DEPTH};
use crate::message_spec::{HIDDEN, names_credential};
use crate::schema::json::number::is_rounded_when_parsed;
use crate::schema::{Definition, MessageChoice, Options, Plan, Schemas};

const DECIMAL: &str = "org.apache.kafka.connect.data.Decimal";

/// The plans of the schemas that have been met, by their text.
#[derive(Default)]
pub(super) struct Envelopes(Mutex<HashMap<Box<str>, Option<Plan>>>);

/// One thread's last schema and its plan. Most of an envelope is its schema, which seldom changes.
pub(super) type LastSchema = Option<(Box<str>, Plan)>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    #[serde(borrow)]
    schema: &'a RawValue,
    #[serde(borrow)]
    payload: &'a RawValue,
}

/// Whether it starts as an envelope does.
#[inline]
pub(crate) fn may_be_envelope(bytes: &[u8]) -> bool {
    match bytes.strip_prefix(b"{").map(<[u8]>::trim_ascii_start) {
        Some([b'"', b's', rest @ ..]) => rest.starts_with(b"chema\""),
        Some([b'"', b'p', rest @ ..]) => {
            rest.starts_with(b"ayload\"") && memchr::memmem::find(rest, b"\"schema\"").is_some()
        }
        _ => false,
    }
}

impl Envelopes {
    /// The payload as Avro, and its plan. `None` unless it is an envelope that fits its own schema.
    pub fn open<'l>(&self, bytes: &[u8], last: &'l mut LastSchema) -> Option<(&'l Plan, Vec<u8>)> {
        let text = simdutf8::basic::from_utf8(bytes).ok()?;
        let repeated = last.as_ref().and_then(|(schema, _)| {
            let rest = text.strip_prefix(r#"{"schema":"#)?.strip_prefix(&**schema)?;
            rest.strip_prefix(r#","payload":"#)?.strip_suffix('}')
        });
        let payload = match repeated {
            Some(payload) => payload,
            None => {
                let Envelope { schema, payload } = serde_json::from_str(text).ok()?;
                *last = Some((schema.get().into(), self.plan_of(schema.get())?));
                payload.get()
            }
        };
        let (schema, plan) = last.as_ref()?;
        // With decimal.format=NUMERIC, a decimal may have more digits than the parser keeps.
        let is_rounded = is_rounded_when_parsed(payload) && schema.contains(DECIMAL);
        let payload = serde_json::from_str(payload).ok().filter(|_| !is_rounded)?;
        Some((plan, plan.encode_connect_json(&payload, Options::default()).ok()?))
    }

    fn plan_of(&self, schema: &str) -> Option<Plan> {
        let mut plans = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = plans.get(schema) {
            return plan.clone();
        }
        (plans.len() < MAX_COUNTED_ITEMS).then_some(())?;
        plans.entry(schema.into()).or_insert(compile(schema)).clone()
    }
}

fn compile(schema: &str) -> Option<Plan> {
    let schema: Json = serde_json::from_str(schema).ok()?;
    let name = schema["name"].as_str().unwrap_or("ConnectDefault");
    let mut schemas = Schemas::default();
    let key = schemas
        .add(Definition { text: as_avro(&schema, name, 0)?.to_string(), ..Default::default() });
    schemas.get(key).plan(MessageChoice::First).ok().cloned()
}

/// A struct is named by its `path`, since Connect's names need be neither there nor distinct.
fn as_avro(schema: &Json, path: &str, depth: usize) -> Option<Json> {
    (depth < MAX_SCHEMA_DEPTH).then_some(())?;
    let part = |schema: &Json, name: &str| as_avro(schema, &format!("{path}.{name}"), depth + 1);
    let mut avro = match schema["type"].as_str()? {
        "int8" | "int16" | "int32" => json!({"type": "int"}),
        "int64" => json!({"type": "long"}),
        // Its digits are in the text, and to narrow it would add others.
        "float" | "double" => json!({"type": "double"}),
        name @ ("boolean" | "string" | "bytes") => json!({"type": name}),
        "array" => json!({"type": "array", "items": part(&schema["items"], "item")?}),
        "map" if schema["keys"]["type"] == "string" => {
            json!({"type": "map", "values": part(&schema["values"], "value")?})
        }
        "struct" => {
            let field = |field: &Json| {
                let name = field["field"].as_str()?;
                let mut avro = json!({"name": name, "type": part(field, name)?});
                if field["optional"] == true {
                    avro["default"] = Json::Null;
                }
                Some(avro)
            };
            let fields =
                schema["fields"].as_array()?.iter().map(field).collect::<Option<Vec<_>>>()?;
            json!({"type": "record", "name": path, "fields": fields})
        }
        _ => return None,
    };
    match schema["name"].as_str() {
        Some(name) => {
            avro["connect.name"] = name.into();
            avro["connect.envelope"] = true.into();
            avro["connect.parameters"] = schema["parameters"].clone();
        }
        None if avro.as_object()?.len() == 1 => avro = avro["type"].take(),
        None => {}
    }
    Some(if schema["optional"] == true { json!(["null", avro]) } else { avro })
}

/// Whether it starts as a record of a worker's config topic that may hold credentials.
#[inline]
pub(super) fn may_be_settings(key: Option<&[u8]>, value: &[u8]) -> bool {
    key.is_some_and(|key| match value {
        [b'{', b'"', b'p', b'r', b'o', b'p', ..] | [b'{', b' ' | b'\n', ..] => {
            key.starts_with(b"connector-") || key.starts_with(b"task-")
        }
        [b'{', b'"', b'k', b'e', b'y', ..] => key == b"session-key",
        _ => false,
    })
}

/// Such a record with its credentials hidden; `None` if it has none.
pub(super) fn without_secrets(value: &[u8]) -> Option<String> {
    let mut record: Json = serde_json::from_slice(value).ok()?;
    let settings = match record.get("properties") {
        Some(_) => &mut record["properties"],
        None => &mut record,
    };
    let mut has_secret = false;
    for (name, value) in settings.as_object_mut()? {
        let text = value.as_str().unwrap_or_default();
        // A provider's placeholder says only where the secret is. A URL may have a login.
        let has_login = text.contains("://") && text.contains('@') || text.contains("password=");
        if !text.is_empty() && !text.starts_with("${") && (names_credential(name) || has_login) {
            (*value, has_secret) = (HIDDEN.into(), true);
        }
    }
    has_secret.then(|| record.to_string())
}

/// Whether a decoded value is Debezium's event for a row that was deleted.
#[cfg(feature = "table")]
pub(crate) fn is_deletion(value: &Json) -> bool {
    value["op"] == "d" && value["after"].is_null() && value["source"].is_object()
        || value["__deleted"] == "true"
}
