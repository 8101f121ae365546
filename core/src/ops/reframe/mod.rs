//! Adds, strips or changes the framing of one payload, or of every record of a log.

mod batch;
mod later;
mod log;
mod recipes;
mod repair;
mod segments;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

pub use log::Reframing;

use crate::finding::{Code, Finding};
use crate::options::{Id, IdMap};
use crate::payload::{Cache, Decoding, Framing, Known, Part, Payload, SchemaId, Secrecy};
use crate::text::spelt;
use repair::{Change, Repairer};

/// What to turn payloads into.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct ReframeOptions {
    /// The framing.
    pub to: Framing,
    /// The schema of payloads that have no usable id, and the id that they get. In a log, a sound
    /// record keeps its own id unless it moves to another kind of registry.
    #[serde(default, with = "Id")]
    pub schema_id: Option<SchemaId>,
    /// The new id for each old one.
    #[serde(default, with = "IdMap")]
    pub map: BTreeMap<SchemaId, SchemaId>,
    /// Write Apicurio's id in 8 bytes, as its 2.x does.
    #[serde(default)]
    pub long_ids: bool,
    /// Compress with zlib inside Glue's frame.
    #[serde(default)]
    pub zlib: bool,
    /// Leave damaged batches out, instead of refusing.
    #[serde(default)]
    pub skip_damage: bool,
    /// Write only the records that change, and that can be sent again.
    #[serde(default)]
    pub only_repaired: bool,
    /// The topic's `cleanup.policy`, for `only_repaired`; by default what the input tells.
    #[serde(default)]
    pub cleanup_policy: Option<CleanupPolicy>,
}

/// Whether a topic keeps only the last record of each key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CleanupPolicy {
    /// It does, whether or not it deletes old ones too.
    Compact,
    /// It does not.
    Delete,
}

crate::options::by_name!(CleanupPolicy, ["compact", "delete"]);

impl std::str::FromStr for CleanupPolicy {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.replace(' ', "").as_str() {
            "compact" | "compact,delete" | "delete,compact" => Ok(Self::Compact),
            "delete" => Ok(Self::Delete),
            _ => Err(format!("`{name}` is not a cleanup policy; use compact or delete")),
        }
    }
}

impl ReframeOptions {
    /// Keeps every id that can be kept.
    pub fn new(to: Framing) -> Self {
        Self {
            to,
            schema_id: None,
            map: BTreeMap::new(),
            long_ids: false,
            zlib: false,
            skip_damage: false,
            only_repaired: false,
            cleanup_policy: None,
        }
    }
}

/// What was done. A record counts once, under the worst that happened to its key or value.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ReframeReport {
    /// The records that were read; 1 for a lone payload.
    pub records: u64,
    /// Those that were rewritten.
    pub changed: u64,
    /// Those that needed nothing.
    pub unchanged: u64,
    /// Those that could not be repaired, and were kept as they were, or with `only_repaired` left out.
    pub unrepaired: u64,
    /// With `only_repaired`, those left out because compaction keeps a later record of their key.
    pub superseded: u64,
    /// With `only_repaired`, those in need of repair that are aborted, open or refused.
    pub uncommitted: u64,
    /// The changed ones that could not be checked by decoding, for want of their schema.
    pub unchecked: u64,
    /// Whether there is no output. The last finding says why.
    pub refused: bool,
    /// The id that a lone payload now has.
    pub schema_id: Option<SchemaId>,
    /// The framing headers that a lone payload needs; in JSON, the values are base64.
    #[serde(serialize_with = "in_base64")]
    #[cfg_attr(feature = "schemars", schemars(with = "Vec<(String, String)>", extend("x-host-type" = "HeaderList")))]
    pub headers: Vec<(String, Vec<u8>)>,
    /// The requests that would register the schemas that have no id yet. None is ever sent.
    pub registrations: Vec<Registration>,
    /// Each record that could not be repaired, and damage to the log.
    pub findings: Vec<Finding>,
    /// The framing that a lone payload was asked to have; `None` for a log.
    #[serde(skip)]
    pub lone_framing: Option<Framing>,
    /// Whether only the changed records were written.
    #[serde(skip)]
    pub only_repaired: bool,
    /// Whether it is a lone payload that is null, which no bytes stand for.
    #[serde(skip)]
    pub is_null: bool,
}

fn in_base64<S: Serializer>(
    headers: &[(String, Vec<u8>)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(
        headers.iter().map(|(name, value)| (name, base64_simd::STANDARD.encode_to_string(value))),
    )
}

/// A request to Confluent's registry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Registration {
    /// Always `POST`.
    pub method: &'static str,
    /// The path below the registry's URL.
    pub path: String,
    /// The JSON to send.
    pub body: String,
    /// The same as a command for a POSIX shell.
    pub command: String,
}

impl Registration {
    fn new(schema: &Known, topic: &str, part: Part) -> Self {
        let is_legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let topic = if !topic.is_empty() && topic.chars().all(is_legal) { topic } else { "TOPIC" };
        let path = format!("/subjects/{topic}-{}/versions", part.name());
        let definition = &schema.definition;
        let body = crate::text::json_line(&serde_json::json!({
            "schemaType": definition.format.name().to_uppercase(),
            "schema": definition.text,
            "references": definition.references,
        }));
        let body = body.trim_end().replace('\'', "\\u0027");
        let command = format!(
            "curl -X POST -H 'Content-Type: application/vnd.schemaregistry.v1+json' --data '{body}' REGISTRY_URL{path}"
        );
        Self { method: "POST", path, body, command }
    }
}

impl ReframeReport {
    fn add_registrations(&mut self, more: impl IntoIterator<Item = Registration>) {
        for registration in more {
            let all = &mut self.registrations;
            if all.len() < crate::limits::MAX_LISTED_RANGES && !all.contains(&registration) {
                all.push(registration);
            }
        }
    }

    fn warn_of_unchecked(&mut self) {
        if self.unchecked > 0 {
            let message = format!(
                "{} could not be checked by decoding, because the schema is not at hand.",
                crate::text::Count(self.unchecked, "result")
            );
            self.findings.insert(
                0,
                Finding::warning(
                    Code::SchemaNeeded,
                    message,
                    spelt("Use {--schemas} or {--value-schema}."),
                ),
            );
        }
    }
}

/// Reframes one key or value. The bytes are `None` after a refusal, and for null.
pub fn payload(
    decoding: &Decoding,
    payload: Payload<'_>,
    options: &ReframeOptions,
) -> (Option<Vec<u8>>, ReframeReport) {
    let mut report = ReframeReport { records: 1, ..ReframeReport::default() };
    let mut cache = Cache::default();
    let reader = decoding.reader(&mut cache, None);
    if reader.secrecy.hides(payload.bytes) || reader.hides_whole(payload) {
        (report.unrepaired, report.refused, report.findings) = (1, true, vec![Secrecy::refused()]);
        return (None, report);
    }
    let repairer = Repairer::new(reader, options, None);
    match repairer.repair(payload) {
        Ok(None) => {
            report.unchanged = 1;
            (payload.bytes.map(Vec::from), report)
        }
        Ok(Some(Change { framed, id, is_checked, .. })) => {
            let is_same = Some(&framed.bytes[..]) == payload.bytes && framed.headers.is_empty();
            (report.changed, report.unchanged) = ((!is_same).into(), is_same.into());
            (report.unchecked, report.schema_id, report.headers) =
                ((!is_checked).into(), id, framed.headers);
            report.warn_of_unchecked();
            (Some(framed.bytes), report)
        }
        Err(refusal) => {
            (report.unrepaired, report.refused) = (1, true);
            report.registrations.extend(refusal.registration);
            report.findings.push(refusal.finding);
            (None, report)
        }
    }
}
