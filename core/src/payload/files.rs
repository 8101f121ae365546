//! The schemas in a file of a folder of schemas.

use crate::schema::{Definition, SchemaError};

/// Whether a file in a folder is read as schemas.
pub fn is_schema_file(name: &str) -> bool {
    [".avsc", ".proto", ".json"].iter().any(|ending| name.ends_with(ending))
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
