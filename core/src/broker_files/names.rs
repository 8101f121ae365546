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
//! | `OFFSET.lost` | what `salvage` knew to be lost after a segment |
//! | `TOPIC-ID/PARTITION/OFFSET-ID.log` | a segment in tiered storage, as Aiven's plug-in names it |
//! | `TOPIC-PARTITION-ID/OFFSET-ID.log` | the same in Kafka's own `LocalTieredStorage` |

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

const LOST_OFFSETS: &str = ".lost";
const OFFSET_DIGITS: usize = 20;
/// A topic's or a remote segment's id, in URL-safe base64.
const ID_LENGTH: usize = 22;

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

    /// The offset in a name that a broker, or tiered storage, could have given to a segment's file.
    pub fn base_offset(path: &str) -> Option<i64> {
        let (name, _) = strip_ending(path.rsplit('/').next()?, &FILE_LEFTOVERS);
        let (offset, ending) = split_offset(name)?;
        (NAMES.iter().any(|it| it.1 == ending) || Self::is_tiered(name)).then_some(offset)
    }

    pub fn is_tiered(name: &str) -> bool {
        let id = split_offset(name).and_then(|(_, rest)| rest.strip_suffix(FileKind::Log.name()));
        id.and_then(split_id).is_some_and(|(before, _)| before.is_empty())
    }

    /// The offset in a name that a copy has changed, such as `00000000000000002000 (1).log`.
    pub fn offset_within(name: &str) -> Option<i64> {
        let mut numbers = name.split(|c: char| !c.is_ascii_digit());
        numbers.find(|digits| digits.len() == OFFSET_DIGITS)?.parse().ok()
    }

    pub fn lost_offsets_at(base: i64) -> String {
        format!("{base:020}{LOST_OFFSETS}")
    }

    /// The base offset of the segment, if this is the name of its lost offsets.
    pub fn lost_offsets_of(name: &str) -> Option<i64> {
        split_offset(name).filter(|(_, ending)| *ending == LOST_OFFSETS).map(|(base, _)| base)
    }
}

fn split_offset(name: &str) -> Option<(i64, &str)> {
    let (digits, rest) = name.split_at_checked(OFFSET_DIGITS)?;
    Some((FileName::offset_within(digits)?, rest))
}

/// What comes before `-ID`, and the id.
fn split_id(name: &str) -> Option<(&str, &str)> {
    let (before, id) = name.split_at_checked(name.len().checked_sub(ID_LENGTH)?)?;
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    Some((before.strip_suffix('-')?, id)).filter(|_| id.bytes().all(is_base64))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FolderName<'a> {
    pub topic: &'a str,
    pub partition: i32,
    /// Only tiered storage has it in its names.
    pub topic_id: Option<&'a str>,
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
        Self::of_parts(topic, number).map(|name| Self { leftover, ..name })
    }

    /// By the end of a path: a broker's folder, or one in tiered storage.
    pub fn of_path(path: &'a str) -> Option<Self> {
        let mut names = path.trim_end_matches('/').rsplit('/');
        let name = names.next()?;
        Self::parse(name).or_else(|| {
            let (place, id) = match split_id(name) {
                Some((place, id)) => (Self::parse(place), id),
                None => split_id(names.next()?).map(|(it, id)| (Self::of_parts(it, name), id))?,
            };
            place.map(|place| Self { topic_id: Some(id), ..place })
        })
    }

    fn of_parts(topic: &'a str, number: &str) -> Option<Self> {
        let is_legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
        let partition =
            number.parse().ok().filter(|partition: &i32| partition.to_string() == number)?;
        let is_topic = !topic.is_empty() && topic.chars().all(is_legal);
        is_topic.then_some(Self { topic, partition, topic_id: None, leftover: None })
    }
}

fn strip_ending<'a>(name: &'a str, endings: &[&'static str]) -> (&'a str, Option<&'static str>) {
    let stripped = |&ending: &&'static str| Some((name.strip_suffix(ending)?, Some(ending)));
    endings.iter().find_map(stripped).unwrap_or((name, None))
}
