//! The offsets that librdkafka keeps locally with `offset.store.method=file`.
//!
//! | Part | Holds |
//! |---|---|
//! | name | `TOPIC-PARTITION.offset` or `TOPIC-PARTITION-GROUP.offset`, with `/`, `:` and `\` as `%XX` |
//! | content | the next offset in decimal and a newline; nothing before the first commit |

use super::Position;
use super::ledger::Place;
use crate::broker_files::FolderName;
use crate::finding::{Code, Finding};
use crate::source::{File, ReadError};

/// An offset has at most 19 digits.
const LARGEST_SIZE: u64 = 64;

/// Topics and groups may both have `-1-` in them, so `is_held` settles where the name is split.
pub(super) fn read(
    file: &File,
    is_held: impl Fn(&Place) -> bool,
    findings: &mut impl Extend<Finding>,
) -> Result<Option<Position>, ReadError> {
    let mut report =
        |finding: Finding| findings.extend([finding.in_file(Some(file.path().into()))]);
    let mut readings = readings(file.name().rsplit_once('.').unwrap_or_default().0);
    if readings.iter().any(|(place, _)| is_held(place)) {
        readings.retain(|(place, _)| is_held(place));
    }
    let is_ambiguous = readings.len() > 1;
    let Some(((topic, partition), group)) = readings.into_iter().next() else {
        let message = "The name of this offset file has no topic and partition.";
        let fix = "Name it TOPIC-PARTITION.offset or TOPIC-PARTITION-GROUP.offset.";
        report(Finding::warning(Code::BadFile, message, fix));
        return Ok(None);
    };
    if is_ambiguous {
        let message =
            format!("The name can be split in several ways, and is read as {topic}-{partition}.");
        report(Finding::warning(Code::Assumption, message, "Give the topic's log directory too."));
    }

    let bytes = if file.size() > LARGEST_SIZE { None } else { Some(file.read()?) };
    let text = bytes.as_deref().and_then(|bytes| str::from_utf8(bytes).ok()).map(str::trim);
    let offset = text.and_then(|text| text.parse::<i64>().ok());
    if offset.is_none() && text != Some("") {
        let fix = "Stop the consumer, and write the next offset to read into the file.";
        report(Finding::error(Code::BadFile, "The file does not hold one offset in decimal.", fix));
        return Ok(None);
    }
    let offset = offset.filter(|&offset| offset >= 0);
    let commit_timestamp = offset.and(file.modified());
    Ok(Some(Position { group, topic, partition, offset, commit_timestamp, ..Position::default() }))
}

/// Every place and group that the name can stand for, the shortest topic first.
fn readings(name: &str) -> Vec<(Place, String)> {
    let ends = name.match_indices('-').map(|(at, _)| at).chain([name.len()]);
    ends.filter_map(|end| {
        let folder = FolderName::parse(&name[..end])?;
        let group = name.get(end + 1..).unwrap_or_default();
        let group = group.replace("%2F", "/").replace("%3A", ":").replace("%5C", "\\");
        Some(((folder.topic.into(), folder.partition), group))
    })
    .collect()
}
