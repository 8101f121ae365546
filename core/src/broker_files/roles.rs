//! Which files and folders are read, and as what, by their names.

use super::{FileKind, FileName, FolderName};
use crate::source::Origin;

/// Whether a file in a folder is read as a segment.
pub fn is_segment_file(name: &str) -> bool {
    FileName::segment_stem(name).is_some()
}

/// The base offset in a segment's name, if a broker gave it that.
pub fn segment_base_offset(name: &str) -> Option<i64> {
    FileName::base_offset(name).filter(|_| is_segment_file(name))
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
    let is_partition = FolderName::of_path(folder).is_some_and(|name| name.topic_id.is_none());
    let kinds = [CleanerOffsets, HighWatermarks, LogStartOffsets, RecoveryPoints];
    kinds.into_iter().filter(move |_| is_partition).map(FileKind::name)
}

/// Whether a folder may hold live data.
pub fn is_live_folder(name: &str) -> bool {
    FolderName::parse(name).is_none_or(|name| name.leftover.is_none())
}

impl Origin {
    /// A file that is shown as `file`, and lies in `folder`, which is a name or a path. The folder
    /// names a topic and a partition only if the file is named as a broker names segments.
    pub fn new(file: impl Into<String>, folder: Option<&str>) -> Self {
        let file = file.into();
        let is_brokers = FileName::base_offset(&file).is_some();
        let place = folder.filter(|_| is_brokers).and_then(FolderName::of_path);
        Self {
            topic: place.map(|place| place.topic.into()),
            partition: place.map(|place| place.partition),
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
