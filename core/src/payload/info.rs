//! What a list of schemas says of each.

use serde::Serialize;

use crate::schema::{Definition, Schemas};

/// One schema of a set.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SchemaInfo {
    /// Its id in a registry.
    pub id: Option<super::SchemaId>,
    /// The stated GUID, or else the one that Confluent's registry would give this very text.
    pub guid: String,
    /// A subject that it is registered under.
    pub subject: Option<String>,
    /// Its version there.
    pub version: Option<i32>,
    /// The file that it came from.
    pub file: Option<String>,
    /// Its language.
    pub format: super::Format,
    /// The full name of its record or first message.
    pub name: Option<String>,
    /// Why it does not compile.
    pub error: Option<String>,
}

impl SchemaInfo {
    /// Compiles and describes each of `definitions`.
    pub fn of(definitions: &[Definition]) -> Vec<Self> {
        let mut set = Schemas::default();
        let keys = Vec::from_iter(definitions.iter().map(|it| set.add(it.clone())));
        let describe = |(it, key): (&Definition, _)| {
            let plans = set.get(key).plans();
            Self {
                id: it.id.map(super::SchemaId::Number),
                guid: it.guid.unwrap_or(set.get(key).guid()).to_string(),
                subject: it.subject.clone(),
                version: it.version,
                file: it.file.clone(),
                format: it.format.into(),
                name: plans.as_ref().ok().and_then(|it| Some(it.first()?.full_name()?.into())),
                error: plans.as_ref().err().map(ToString::to_string),
            }
        };
        definitions.iter().zip(keys).map(describe).collect()
    }
}
