//! Tells a broker's own folders from those that only hold copies of its files.
//!
//! A broker does not start if a log directory has a folder that is not named like a partition, or
//! a partition has a `.log` file that is not named by an offset. So nothing may be written there.

use std::fmt;

use super::{FileKind, FileName, FolderName};

/// What formatting a log directory puts beside `meta.properties`.
const BOOTSTRAP: &str = "bootstrap.checkpoint";
/// What may be in a folder without making it a user's.
const BYSTANDERS: [&str; 3] = ["lost+found", "remote-log-index-cache", ".DS_Store"];

/// A folder that a broker keeps, or would load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BrokerFolder {
    /// One of its `log.dirs`, or its `metadata.log.dir`.
    LogDirectory,
    /// The folder of a partition.
    Partition,
}

impl BrokerFolder {
    /// What the folder called `name` is, by the names of all that it holds.
    ///
    /// One file of a broker's may be a copy, so it counts only where nothing else is a user's.
    /// Segments, indexes and offset checkpoints are what users copy, and prove nothing by themselves.
    pub fn of(name: &str, entries: &[impl AsRef<str>]) -> Option<Self> {
        let names = || entries.iter().map(AsRef::as_ref);
        let has = |kind: FileKind| names().any(|name| name == kind.name());
        let is_all = |belongs: fn(&str) -> bool| {
            names().all(|name| belongs(name) || BYSTANDERS.contains(&name))
        };

        let marks = names().filter(|&name| marks_log_directory(name) || name == BOOTSTRAP).count();
        let has_identity = has(FileKind::MetaProperties);
        // A broker leaves one of these two, however it ends.
        let has_run = has(FileKind::Lock) || has(FileKind::CleanShutdown);
        if (has_identity || has_run) && marks > 1
            || has_identity && is_all(belongs_in_log_directory)
        {
            return Some(Self::LogDirectory);
        }

        let is_partition = match (has(FileKind::LeaderEpochs), has(FileKind::PartitionMetadata)) {
            (true, true) => true,
            (false, false) => false,
            _ => is_all(belongs_in_partition),
        };
        (is_partition && FolderName::parse(name).is_some()).then_some(Self::Partition)
    }
}

impl fmt::Display for BrokerFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LogDirectory => "a broker's log directory",
            Self::Partition => "a partition's folder",
        })
    }
}

/// Whether a broker keeps a file of this name at the top of a log directory.
pub(crate) fn marks_log_directory(name: &str) -> bool {
    FileName::parse(name)
        .is_some_and(|it| it.kind >= FileKind::MetaProperties && it.leftover.is_none())
}

fn belongs_in_log_directory(name: &str) -> bool {
    FolderName::parse(name).is_some()
        || FileName::parse(name).is_some_and(|it| it.kind >= FileKind::MetaProperties)
}

fn belongs_in_partition(name: &str) -> bool {
    FileName::parse(name).is_some_and(|it| it.offset.is_some() || !it.kind.is_named_by_offset())
}
