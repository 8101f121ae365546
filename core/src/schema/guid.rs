//! Confluent's identifier of a schema: the MD5 of its text, references, metadata and rules.

use std::fmt;
use std::str::FromStr;

use md5::{Digest, Md5};
use serde::Deserialize;
use serde_json::Value;

use super::Definition;
use super::value::{parse_uuid, uuid_text};

/// The parts that count, in the order in which they do. A registry writes their contents sorted.
const METADATA: [&str; 3] = ["tags", "properties", "sensitive"];
const RULE_LISTS: [&str; 3] = ["migrationRules", "domainRules", "encodingRules"];
const RULE: [&str; 11] = [
    "name",
    "doc",
    "kind",
    "mode",
    "type",
    "tags",
    "params",
    "expr",
    "onSuccess",
    "onFailure",
    "disabled",
];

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

/// The GUID that a registry gives to this very text. Either of the others may be null.
pub(super) fn compute(definition: &Definition, metadata: &Value, rules: &Value) -> Guid {
    let mut digest = Md5::new_with_prefix(&definition.text);
    for reference in &definition.references {
        digest.update(&reference.name);
        digest.update(&reference.subject);
        digest.update(reference.version.to_be_bytes());
    }
    add(&mut digest, &metadata.is_object().into());
    METADATA.iter().for_each(|part| add(&mut digest, &metadata[part]));
    add(&mut digest, &rules.is_object().into());
    for rule in RULE_LISTS.iter().filter_map(|list| rules[list].as_array()).flatten() {
        RULE.iter().for_each(|part| add(&mut digest, &rule[part]));
    }
    add(&mut digest, &rules["enableAt"]);
    Guid(digest.finalize().into())
}

fn add(digest: &mut Md5, value: &Value) {
    match value {
        Value::Bool(true) => digest.update([1]),
        Value::String(text) => digest.update(text),
        Value::Array(items) => items.iter().for_each(|item| add(digest, item)),
        Value::Object(members) => members.iter().for_each(|(name, member)| {
            digest.update(name);
            add(digest, member);
        }),
        _ => {}
    }
}
