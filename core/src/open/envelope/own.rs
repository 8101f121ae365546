//! Adapts the lines of `records --json` and `batches --records --json` to the assembler's parser.

use super::json::{Object, Raw};
use crate::payload::HIDDEN_FORMAT;

/// The fields of a record that the assembler reads. It would refuse those that captures and
/// decoders add.
const FIELDS: [&str; 6] = ["offset", "timestamp", "magic", "headers", "header_format", "control"];
/// What a capture adds to a batch.
const OF_CALLS: [&str; 8] = [
    "topic_id",
    "api",
    "api_version",
    "client_id",
    "correlation_id",
    "connection",
    "frame",
    "time",
];

/// The line, and whether a key or value in it was decoded with a schema, so that its bytes are gone.
pub(super) fn line(object: &Object<'_>) -> (Vec<u8>, bool) {
    let is_batch = object.has(&["base_offset"]);
    let is_among = |names: &[&str], name: &[u8]| names.iter().any(|it| it.as_bytes() == name);
    let is_kept =
        |name: &[u8]| if is_batch { !is_among(&OF_CALLS, name) } else { is_among(&FIELDS, name) };
    let mut line =
        Vec::with_capacity(object.0.iter().map(|it| it.0.len() + it.1.0.len() + 4).sum());
    let mut add = |name: &[u8], value: Raw<'_>| {
        let start: &[u8] = if line.is_empty() { b"{\"" } else { b",\"" };
        [start, name, b"\":", value.0].iter().for_each(|part| line.extend_from_slice(part));
    };
    object.0.iter().filter(|(name, _)| is_kept(name)).for_each(|(name, value)| add(name, *value));
    let (mut was_decoded, mut has_failed) = (false, false);
    let parts = [("key", "key_format"), ("value", "value_format")];
    for (part, format_name) in parts.into_iter().filter(|_| !is_batch) {
        let null = Raw(b"null");
        let (value, format) =
            (object.get(part).unwrap_or(null), object.get(format_name).unwrap_or(null));
        let (value, format) = match format.text().as_deref() {
            None | Some("text" | "base64" | HIDDEN_FORMAT) => (value, format),
            Some("error") => {
                has_failed = true;
                let problem = object.get(&format!("{part}_problem")).and_then(Raw::object);
                (problem.and_then(|it| it.get("base64")).unwrap_or(null), Raw(b"\"base64\""))
            }
            Some(name) => {
                was_decoded |= name != "json" || object.get(&format!("{part}_schema_id")).is_some();
                (value, Raw(b"\"json\""))
            }
        };
        add(part.as_bytes(), value);
        add(format_name.as_bytes(), format);
    }
    if has_failed && !object.has(&["header_format"]) {
        add(b"header_format", Raw(b"\"text\""));
    }
    line.push(b'}');
    (line, was_decoded)
}
