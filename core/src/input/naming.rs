//! What the names in a broker's directory mean.
//!
//! A partition's folder is `TOPIC-PARTITION`, and its segments are named by their base offset in 20
//! digits. A folder on its way out or in is `TOPIC-PARTITION.ID-delete`, `-future` or `-stray`.

use crate::log::{FileKind, FileName, FolderName};
use crate::source::Origin;

const LEFTOVER_ENDINGS: [&str; 3] = ["-delete", "-future", "-stray"];

/// Whether a file in a folder is read as a segment.
pub fn is_segment_file(name: &str) -> bool {
    name.ends_with(".log")
}

/// Whether a file is named like one that a broker keeps, or that a client keeps in its stead.
pub fn is_brokers_file(path: &str) -> bool {
    FileName::parse(path).is_some() || is_offset_file(path)
}

/// Whether librdkafka keeps a consumer's offset in a file of this name.
pub(crate) fn is_offset_file(path: &str) -> bool {
    path.ends_with(".offset")
}

/// The files in a folder's parent that are about it: the checkpoints, if it is a partition's.
pub fn files_beside(folder: &str) -> impl Iterator<Item = &'static str> + use<> {
    use FileKind::{CleanerOffsets, HighWatermarks, LogStartOffsets, RecoveryPoints};
    let is_partition = FolderName::parse(folder).is_some();
    let kinds = [CleanerOffsets, HighWatermarks, LogStartOffsets, RecoveryPoints];
    kinds.into_iter().filter(move |_| is_partition).map(FileKind::name)
}

/// Whether a folder may hold live data.
pub fn is_live_folder(name: &str) -> bool {
    without_leftover_ending(name) == name
}

fn without_leftover_ending(folder: &str) -> &str {
    let is_leftover = LEFTOVER_ENDINGS.iter().any(|ending| folder.ends_with(ending));
    folder.rsplit_once('.').filter(|_| is_leftover).map_or(folder, |(partition, _)| partition)
}

fn topic_and_partition(folder: &str) -> Option<(&str, i32)> {
    let (topic, number) = without_leftover_ending(folder).rsplit_once('-')?;
    let is_legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
    let partition =
        number.parse().ok().filter(|partition: &i32| partition.to_string() == number)?;
    (!topic.is_empty() && topic.chars().all(is_legal)).then_some((topic, partition))
}

impl Origin {
    /// A file that is shown as `file`, and lies in a folder called `folder`. The folder names a
    /// topic and a partition only if the file is named as a broker names segments.
    pub fn new(file: impl Into<String>, folder: Option<&str>) -> Self {
        let file = file.into();
        let name = file.rsplit('/').next().unwrap_or_default();
        let is_brokers = name.split_once('.').is_some_and(|(base, _)| {
            base.len() == 20 && base.bytes().all(|byte| byte.is_ascii_digit())
        });
        let place = folder.filter(|_| is_brokers).and_then(topic_and_partition);
        Self {
            topic: place.map(|(topic, _)| topic.into()),
            partition: place.map(|(_, partition)| partition),
            file: Some(file),
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEGMENT: &str = "00000000000000000362.log";

    #[test]
    fn the_partition_is_the_last_number() {
        for folder in ["orders.eu-2-10", "orders.eu-2-10.5fd0c2a1-delete"] {
            let origin = Origin::new(SEGMENT, Some(folder));
            assert_eq!(
                (origin.topic.as_deref(), origin.partition),
                (Some("orders.eu-2"), Some(10))
            );
        }
    }

    #[test]
    fn other_names_tell_nothing() {
        for (file, folder) in [
            ("copy.log", "incident-4"),
            (SEGMENT, "orders"),
            (SEGMENT, "2024-06"),
            (SEGMENT, "my copy-1"),
        ] {
            assert_eq!(Origin::new(file, Some(folder)).topic, None, "{folder}/{file}");
        }
    }

    #[test]
    fn leftovers_are_not_live() {
        assert_eq!(
            ["a-0", "to-delete", "a-0.5f-delete", "a-0.5f-future"].map(is_live_folder),
            [true, true, false, false]
        );
    }
}
