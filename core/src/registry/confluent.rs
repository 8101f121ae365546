//! Confluent's REST API. Each schema comes back with the names that the answer leaves out.

use serde_json::{Map, Value};

use super::Failure;
use super::address::escape;
use super::inquiry::{Heard, Stop, optional};
use crate::schema::{Guid, split_context};

/// The latest versions of a subject that are fetched as candidates.
const MAX_VERSIONS: usize = 25;

/// Ids repeat in contexts. Given a subject, the server looks in the context where that subject has
/// the id, and else in the default one.
pub(super) fn by_id(heard: &Heard, id: u64, subject: &str) -> Result<Option<Value>, Stop> {
    let query = if subject.is_empty() { "" } else { "?subject=" };
    let found = schema(heard, &format!("/schemas/ids/{id}{query}{}", escape(subject)))?;
    found.map(|found| with_place(heard, found, id, subject)).transpose()
}

pub(super) fn by_guid(heard: &Heard, guid: Guid) -> Result<Option<Value>, Stop> {
    let path = format!("/schemas/guids/{guid}");
    let found = match schema(heard, &path) {
        // A registry before 8.0 has no such route. Unlike a wrong URL, it knows that it has no id 0.
        Err(Stop::Failed(Failure { status: Some(404), .. })) => {
            return schema(heard, "/schemas/ids/0").map(|_| None);
        }
        other => other?,
    };
    let Some(mut found) = found else { return Ok(None) };
    found["guid"] = guid.to_string().into();
    let ids = optional(list(heard, &format!("{path}/ids")))?;
    let Some((id, first)) = ids.first().and_then(|it| Some((it["id"].as_u64()?, it))) else {
        return Ok(Some(found));
    };
    let subject = match first["context"].as_str().unwrap_or_default().trim_matches(':') {
        "" | "." => String::new(),
        context => format!(":{context}:"),
    };
    with_place(heard, found, id, &subject).map(Some)
}

pub(super) fn by_reference(
    heard: &Heard,
    subject: &str,
    version: i32,
) -> Result<Option<Value>, Stop> {
    let mut found = by_version(heard, subject, version.into())?;
    // Within a context, the answer spells the subject differently from the reference.
    found.iter_mut().for_each(|found| found["subject"] = subject.into());
    Ok(found)
}

pub(super) fn by_subject(heard: &Heard, subject: &str) -> Result<Vec<Value>, Stop> {
    let versions = list(heard, &format!("/subjects/{}/versions", escape(subject)))?;
    let latest = versions.iter().rev().filter_map(Value::as_i64).take(MAX_VERSIONS);
    latest.filter_map(|version| by_version(heard, subject, version).transpose()).collect()
}

fn by_version(heard: &Heard, subject: &str, version: i64) -> Result<Option<Value>, Stop> {
    let version = if version < 0 { "latest".into() } else { format!("{version}?deleted=true") };
    schema(heard, &format!("/subjects/{}/versions/{version}", escape(subject)))
}

/// Adds the id, and a subject that has it, which also tells the context of the references.
fn with_place(heard: &Heard, mut found: Value, id: u64, subject: &str) -> Result<Value, Stop> {
    found["id"] = id.into();
    if found["subject"].is_null() {
        let query = if subject.is_empty() { "" } else { "&subject=" };
        let path = format!("/schemas/ids/{id}/versions?deleted=true{query}{}", escape(subject));
        let places = optional(list(heard, &path))?;
        let is_asked = |place: &&Value| {
            place["subject"].as_str().is_some_and(|it| split_context(it).1 == subject)
        };
        if let Some(place) = places.iter().find(is_asked).or(places.first()) {
            found["subject"] = place["subject"].clone();
            found["version"] = place["version"].clone();
        }
    }
    Ok(found)
}

/// Always an object.
fn schema(heard: &Heard, path: &str) -> Result<Option<Value>, Stop> {
    let path = format!("{}{path}", heard.address.confluent);
    Ok(heard.json::<Map<String, Value>>(&path)?.map(Value::Object))
}

fn list(heard: &Heard, path: &str) -> Result<Vec<Value>, Stop> {
    Ok(heard.json(&format!("{}{path}", heard.address.confluent))?.unwrap_or_default())
}
