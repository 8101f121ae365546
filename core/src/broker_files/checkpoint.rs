//! `leader-epoch-checkpoint`, and the four offset checkpoints of a log directory. They are text.
//!
//! | Line | Holds |
//! |---|---|
//! | 1 | version, 0 |
//! | 2 | the number of entries |
//! | each further | `EPOCH START_OFFSET`, or `TOPIC PARTITION OFFSET` |
//!
//! What is accepted here is what Kafka accepts: a file that ends before line 2 has no entries, and
//! a blank line anywhere is an error.

use serde::Serialize;

use super::FileError;
use super::text_lines::{Line, lines};
use crate::text::Grouped;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(crate) struct EpochEntry {
    pub epoch: i32,
    pub start_offset: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(crate) struct OffsetCheckpointEntry {
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
}

pub(crate) fn read_epoch_checkpoint(bytes: &[u8]) -> Result<Vec<EpochEntry>, FileError> {
    read_checkpoint(bytes, "`EPOCH START_OFFSET`", |line| {
        let [epoch, start_offset] = line.words()?;
        Some(EpochEntry { epoch: epoch.parse().ok()?, start_offset: start_offset.parse().ok()? })
    })
}

pub(crate) fn write_epoch_checkpoint(entries: &[EpochEntry]) -> Vec<u8> {
    let lines = entries.iter().map(|entry| format!("{} {}\n", entry.epoch, entry.start_offset));
    format!("0\n{}\n{}", entries.len(), lines.collect::<String>()).into_bytes()
}

pub(crate) fn read_offset_checkpoint(
    bytes: &[u8],
) -> Result<Vec<OffsetCheckpointEntry>, FileError> {
    read_checkpoint(bytes, "`TOPIC PARTITION OFFSET`", |line| {
        let [topic, partition, offset] = line.words()?;
        let (partition, offset) = (partition.parse().ok()?, offset.parse().ok()?);
        Some(OffsetCheckpointEntry { topic: topic.into(), partition, offset })
    })
}

fn read_checkpoint<T>(
    bytes: &[u8],
    shape: &str,
    read_entry: impl Fn(&Line<'_>) -> Option<T>,
) -> Result<Vec<T>, FileError> {
    let number = |line: &Line<'_>| line.text()?.parse::<u32>().ok();
    let mut lines = lines(bytes);
    if let Some(version) = lines.next().filter(|line| number(line) != Some(0)) {
        return Err(version.is_not("the version, 0"));
    }
    let Some(count) = lines.next() else { return Ok(Vec::new()) };
    let declared = number(&count).ok_or_else(|| count.is_not("the number of entries"))?;
    let entries: Vec<T> = lines
        .map(|line| read_entry(&line).ok_or_else(|| line.is_not(shape)))
        .collect::<Result<_, _>>()?;
    if entries.len() as u64 != u64::from(declared) {
        let (declared, found) = (Grouped(declared.into()), Grouped(entries.len() as u64));
        return Err(count.error(format!("counts {declared} entries, and the file has {found}")));
    }
    Ok(entries)
}
