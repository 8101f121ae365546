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
    let mut members: Vec<_> = object.0.iter().filter(|(name, _)| is_kept(name)).cloned().collect();
    let (mut was_decoded, mut has_failed) = (false, false);
    for part in ["key", "value"].into_iter().filter(|_| !is_batch) {
        let (format_name, null) = (format!("{part}_format"), Raw(b"null"));
        let (value, format) =
            (object.get(part).unwrap_or(null), object.get(&format_name).unwrap_or(null));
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
        members.extend([(part.into(), value), (format_name.into(), format)]);
    }
    if has_failed && !object.has(&["header_format"]) {
        members.push((b"header_format".into(), Raw(b"\"text\"")));
    }
    let members: Vec<_> =
        members.iter().map(|(name, value)| [b"\"", &name[..], b"\":", value.0].concat()).collect();
    ([b"{", &members.join(&b',')[..], b"}"].concat(), was_decoded)
}
