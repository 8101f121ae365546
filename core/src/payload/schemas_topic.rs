//! The `_schemas` topic, in which Confluent's registry keeps everything. Keys and values are JSON.
//!
//! | Key's `keytype` | Value | Effect |
//! |---|---|---|
//! | `SCHEMA` | a schema | sets that version of the subject; `deleted` marks a soft delete |
//! | `SCHEMA` | null | deletes the version for good |
//! | `DELETE_SUBJECT` | a version | soft-deletes the subject's versions up to that one |
//! | `CLEAR_SUBJECT` | a subject | deletes its soft-deleted versions for good |

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::finding::{Finding, FindingList};
use crate::log::Log;
use crate::record::Record;
use crate::scan::collect::CollectRecords;
use crate::scan::{Filter, Sequential};
use crate::schema::Definition;
use crate::source::ReadError;

#[derive(Deserialize)]
struct Key {
    keytype: String,
    subject: Option<String>,
    version: Option<i32>,
}

#[derive(Deserialize)]
struct Deletion {
    version: i32,
}

/// What the registry would serve after reading `log`, soft-deleted versions included, and the
/// damage that was met on the way. The default context comes first, since GUIDs repeat in others.
pub fn replay(log: &Log) -> Result<(Vec<Definition>, Vec<Finding>), ReadError> {
    let (mut versions, mut findings) = (BTreeMap::new(), FindingList::default());
    for step in log.read(CollectRecords, &Filter::default(), &Sequential) {
        let step = step?;
        for record in step.output.iter().flat_map(|(_, records)| records.view().iter()) {
            apply(&mut versions, &record);
        }
        findings.extend(step.finding);
    }
    let mut definitions: Vec<_> = versions.into_values().collect();
    definitions.sort_by_key(|it| (!it.context().is_empty(), it.deleted));
    // The registry computes a GUID from the very text that it keeps here.
    definitions.iter_mut().for_each(|it| it.guid = Some(it.stated_or_computed_guid()));
    Ok((definitions, findings.to_vec()))
}

/// Like the registry, this passes over records that it does not understand.
fn apply(versions: &mut BTreeMap<(String, i32), Definition>, record: &Record<'_>) -> Option<()> {
    let key: Key = serde_json::from_slice(record.key?).ok()?;
    match (key.keytype.as_str(), record.value) {
        ("SCHEMA", Some(value)) => {
            versions.insert((key.subject?, key.version?), serde_json::from_slice(value).ok()?);
        }
        ("SCHEMA", None) => drop(versions.remove(&(key.subject?, key.version?))),
        ("DELETE_SUBJECT", Some(value)) => {
            let (subject, last) =
                (key.subject?, serde_json::from_slice::<Deletion>(value).ok()?.version);
            let deleted = versions.range_mut((subject.clone(), i32::MIN)..=(subject, last));
            deleted.for_each(|(_, definition)| definition.deleted = true);
        }
        ("CLEAR_SUBJECT", Some(_)) => versions.retain(|(subject, _), definition| {
            !definition.deleted || key.subject.as_ref().is_some_and(|cleared| cleared != subject)
        }),
        _ => {}
    }
    Some(())
}
