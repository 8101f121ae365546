//! Apicurio's own REST API. A global id numbers the versions, and a content id the distinct texts.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::address::escape;
use super::inquiry::{Heard, Stop, optional};
use crate::schema::{Definition, Format};

const GROUPS: &str = "groups/";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    name: String,
    group_id: Option<String>,
    artifact_id: String,
    version: Option<String>,
}

impl Reference {
    /// Its version may be any text, so its whole path stands in for a subject with one version.
    fn to_json(&self) -> Value {
        let group = escape(self.group_id.as_deref().unwrap_or("default"));
        let version = escape(self.version.as_deref().unwrap_or("latest"));
        let artifact = escape(&self.artifact_id);
        let place = format!("{GROUPS}{group}/artifacts/{artifact}/versions/{version}");
        json!({"name": self.name, "subject": place, "version": 1})
    }
}

/// Whether a reference's subject is such a path.
pub(super) fn is_place(subject: &str) -> bool {
    let is_escaped = |byte: u8| byte.is_ascii_alphanumeric() || b"-._%/".contains(&byte);
    subject.starts_with(GROUPS) && subject.bytes().all(is_escaped)
}

pub(super) fn by_global_id(heard: &Heard, api: &str, id: u64) -> Result<Option<Value>, Stop> {
    let mut found = content(heard, &format!("{api}/ids/globalIds/{id}"))?;
    found.iter_mut().for_each(|found| found["globalId"] = id.into());
    Ok(found)
}

pub(super) fn by_place(heard: &Heard, api: &str, place: &str) -> Result<Option<Value>, Stop> {
    let mut found = content(heard, &format!("{api}/{place}"))?;
    found.iter_mut().for_each(|it| (it["subject"], it["version"]) = (place.into(), 1.into()));
    Ok(found)
}

/// The answer is the schema's text alone, so that has to tell its language.
fn content(heard: &Heard, path: &str) -> Result<Option<Value>, Stop> {
    let Some(bytes) = heard.bytes(&format!("{path}?dereference=false"))? else { return Ok(None) };
    let text = String::from_utf8_lossy(bytes);
    // A login page would pass for `.proto` text, but not for a list of references.
    let references = match heard.json::<Vec<Reference>>(&format!("{path}/references")) {
        failed @ Err(Stop::Failed(super::Failure { status: Some(200), .. })) => failed,
        other => optional(other),
    }?;
    let is_json = serde_json::from_str::<IgnoredAny>(&text).is_ok();
    let format = Definition::from_file("", &text).ok().filter(|_| is_json).map(|it| it.format);
    Ok(Some(json!({
        "schema": text,
        "schemaType": format.unwrap_or(Format::Protobuf).name().to_ascii_uppercase(),
        "references": Vec::from_iter(references.iter().flatten().map(Reference::to_json)),
    })))
}
