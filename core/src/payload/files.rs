//! The schemas in a file of a folder of schemas.

use serde_json::{Value, json};

use crate::schema::{Definition, Encryption, SchemaError};

/// Whether a file in a folder is read as schemas.
pub fn is_schema_file(name: &str) -> bool {
    [".avsc", ".proto", ".json"].iter().any(|ending| name.ends_with(ending))
}

/// Whether a text is a schema or a registry's answer beyond doubt. Any JSON object would do for a
/// JSON Schema, so [`read_schema_file`] takes much more.
pub fn is_schema_text(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    let is_schema = |json: &Value| {
        let has = |name: &str| !json[name].is_null();
        let is_answer = json["schema"].as_str().is_some_and(|schema| {
            has("subject")
                || has("schemaType")
                || is_schema_text(schema)
                || has("id") && schema.starts_with(['"', '['])
        });
        is_answer
            || json["$schema"].as_str().is_some_and(|it| it.contains("json-schema.org"))
            || match json["type"].as_str() {
                Some("record") => json["fields"].is_array(),
                Some("enum") => json["symbols"].is_array(),
                Some("object") => json["properties"].is_object(),
                _ => false,
            }
    };
    let declares = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["message", name, ..] if name.ends_with('{') => true,
        ["message", _, brace, ..] => brace.starts_with('{'),
        [first, ..] => first.starts_with("syntax") && line.contains("proto"),
        [] => false,
    };
    match serde_json::from_str(text) {
        Ok(Value::Array(items)) => items.iter().any(is_schema),
        Ok(json) => is_schema(&json),
        Err(_) => text.lines().any(declares) && text.contains(';'),
    }
}

/// The name and the text of a file that [`read_schema_file`] reads as `definition`. `number` tells
/// those apart that had no file.
pub fn write_schema_file(definition: &Definition, number: usize) -> (String, String) {
    let it = definition;
    if let Some(file) = &it.file {
        return (file.clone(), it.text.clone());
    }
    let rule = it.encryption.map(|kind| match kind {
        Encryption::Fields => "ENCRYPT",
        Encryption::Payload => "ENCRYPT_PAYLOAD",
    });
    let answer = json!({
        "schema": it.text,
        "schemaType": it.format.name().to_uppercase(),
        "references": it.references,
        "id": it.id,
        "globalId": it.global_id,
        "guid": it.guid.map(|guid| guid.to_string()),
        "subject": it.subject,
        "version": it.version,
        "deleted": it.deleted,
        "ruleSet": rule.map(|kind| json!({"domainRules": [{"type": kind}]})),
    });
    (format!("schema-{number}.json"), answer.to_string())
}

/// Reads a plain schema, a registry's answer, or its list of them from `GET /schemas`.
///
/// The name fills in what the content leaves out: `7.avsc` has the id 7, a file named by a UUID
/// has that GUID, and `orders-value.avsc` is the subject `orders-value`.
pub fn read_schema_file(path: &str, text: &str) -> Result<Vec<Definition>, SchemaError> {
    if let Ok(list) = serde_json::from_str(text) {
        return Ok(list);
    }
    let mut definition = Definition::from_file(path, text)?;
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    definition.id = definition.id.or(stem.parse().ok());
    definition.guid = definition.guid.or(stem.parse().ok());
    if definition.subject.is_none() && (stem.ends_with("-value") || stem.ends_with("-key")) {
        (definition.subject, definition.version) = (Some(stem.into()), Some(1));
    }
    Ok(vec![definition])
}
