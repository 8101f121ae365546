//! What the names in a broker's directory mean.
//!
//! | Name | Is |
//! |---|---|
//! | `TOPIC-PARTITION/` | a partition |
//! | `TOPIC-PARTITION.ID-delete/`, `-future/`, `-stray/` | one on its way out or in |
//! | `OFFSET.log`, `.index`, `.timeindex`, `.txnindex` | a segment; its base offset in 20 digits |
//! | `OFFSET.snapshot` | the producers' state before that offset |
//! | `OFFSET-EPOCH.checkpoint` | a KRaft snapshot of everything before that offset |
//! | any of them, and `.deleted`, `.cleaned`, `.swap`, `.part` or `.tmp` | a leftover |

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FileKind {
    Log,
    OffsetIndex,
    TimeIndex,
    TransactionIndex,
    ProducerSnapshot,
    MetadataSnapshot,
    LeaderEpochs,
    PartitionMetadata,
    QuorumState,
    MetaProperties,
    CleanerOffsets,
    LogStartOffsets,
    RecoveryPoints,
    HighWatermarks,
    Lock,
    CleanShutdown,
}

/// A whole name; or, with a dot first and an offset before it, an ending.
const NAMES: [(FileKind, &str); 16] = [
    (FileKind::Log, ".log"),
    (FileKind::OffsetIndex, ".index"),
    (FileKind::TimeIndex, ".timeindex"),
    (FileKind::TransactionIndex, ".txnindex"),
    (FileKind::ProducerSnapshot, ".snapshot"),
    (FileKind::MetadataSnapshot, ".checkpoint"),
    (FileKind::LeaderEpochs, "leader-epoch-checkpoint"),
    (FileKind::PartitionMetadata, "partition.metadata"),
    (FileKind::QuorumState, "quorum-state"),
    (FileKind::MetaProperties, "meta.properties"),
    (FileKind::CleanerOffsets, "cleaner-offset-checkpoint"),
    (FileKind::LogStartOffsets, "log-start-offset-checkpoint"),
    (FileKind::RecoveryPoints, "recovery-point-offset-checkpoint"),
    (FileKind::HighWatermarks, "replication-offset-checkpoint"),
    (FileKind::Lock, ".lock"),
    (FileKind::CleanShutdown, ".kafka_cleanshutdown"),
];

const FILE_LEFTOVERS: [&str; 5] = [".deleted", ".cleaned", ".swap", ".part", ".tmp"];
const FOLDER_LEFTOVERS: [&str; 3] = ["-delete", "-future", "-stray"];

impl FileKind {
    /// The file's name; for a segment's files, what follows the offset.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// The name of a segment's file.
    pub fn name_at(self, offset: i64) -> String {
        format!("{offset:020}{}", self.name())
    }

    pub fn is_offset_checkpoint(self) -> bool {
        (Self::CleanerOffsets..=Self::HighWatermarks).contains(&self)
    }

    pub fn is_named_by_offset(self) -> bool {
        self <= Self::MetadataSnapshot
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileName {
    pub kind: FileKind,
    /// `None` where the kind has none, or the name starts with no number.
    pub offset: Option<i64>,
    pub leftover: Option<&'static str>,
}

impl FileName {
    /// `path` may have folders before the name.
    pub fn parse(path: &str) -> Option<Self> {
        let name = path.rsplit('/').next()?;
        let (name, leftover) = strip_ending(name, &FILE_LEFTOVERS);
        NAMES.iter().find_map(|&(kind, ending)| {
            let stem = name.strip_suffix(ending)?;
            let digits = match kind {
                FileKind::MetadataSnapshot => stem.split('-').next()?,
                _ => stem.split('.').next()?,
            };
            let offset = digits.parse().ok().filter(|&offset: &i64| offset >= 0);
            (kind.is_named_by_offset() || stem.is_empty()).then_some(Self {
                kind,
                offset,
                leftover,
            })
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FolderName<'a> {
    pub topic: &'a str,
    pub partition: i32,
    pub leftover: Option<&'static str>,
}

impl<'a> FolderName<'a> {
    /// Only a name that a broker could have given.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (name, leftover) = match strip_ending(name, &FOLDER_LEFTOVERS) {
            (with_id, Some(ending)) => (with_id.rsplit_once('.')?.0, Some(ending)),
            plain => plain,
        };
        let (topic, number) = name.rsplit_once('-')?;
        let is_legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
        let partition =
            number.parse().ok().filter(|partition: &i32| partition.to_string() == number)?;
        let is_topic = !topic.is_empty() && topic.chars().all(is_legal);
        is_topic.then_some(Self { topic, partition, leftover })
    }
}

fn strip_ending<'a>(name: &'a str, endings: &[&'static str]) -> (&'a str, Option<&'static str>) {
    let stripped = |&ending: &&'static str| Some((name.strip_suffix(ending)?, Some(ending)));
    endings.iter().find_map(stripped).unwrap_or((name, None))
}
