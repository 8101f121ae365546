//! What is this file of a broker's, and what does it hold? For all but segments and KRaft snapshots.

use serde::Serialize;
use serde_json::Value;

use super::bytes::{Annotation, annotate_file};
use crate::broker_files::{
    self, AbortedEntry, Entry, EpochEntry, FileError, FileKind, FileName, MetaProperties,
    OffsetCheckpointEntry, OffsetEntry, ProducerEntry, QuorumState, TimeEntry,
};
use crate::finding::Finding;
use crate::log::Log;
use crate::source::{File, ReadError};
use crate::text::{Size, Timestamp, escape};

/// An index, a producer snapshot, a checkpoint or another small file, known by its name.
#[derive(Clone)]
pub struct BrokerFile {
    file: File,
    name: FileName,
}

/// The answer of `inspect` for such a file. It starts with the fields that a segment's has.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileReport {
    /// What it is, such as `time-index`.
    pub kind: &'static str,
    batches: u64,
    records: u64,
    /// The lowest offset in an index or a list of epochs.
    pub first_offset: Option<i64>,
    /// The highest, likewise.
    pub last_offset: Option<i64>,
    /// The number of its bytes.
    pub size: u64,
    /// What it is in words, such as "a time index".
    pub title: &'static str,
    /// What it is for.
    pub description: String,
    /// What it holds; nothing if it cannot be read.
    pub entries: Entries,
    /// What is wrong with it, taken by itself.
    pub findings: Vec<Finding>,
}

/// A list of objects that all have the same fields.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Entries(List);

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(untagged)]
enum List {
    Offsets(Vec<OffsetEntry>),
    Times(Vec<TimeEntry>),
    Aborts(Vec<AbortedEntry>),
    Producers(Vec<ProducerEntry>),
    Epochs(Vec<EpochEntry>),
    Partitions(Vec<OffsetCheckpointEntry>),
    Other(Vec<Value>),
}

macro_rules! with_list {
    ($entries:expr, $list:ident => $body:expr) => {
        match &$entries.0 {
            List::Offsets($list) => $body,
            List::Times($list) => $body,
            List::Aborts($list) => $body,
            List::Producers($list) => $body,
            List::Epochs($list) => $body,
            List::Partitions($list) => $body,
            List::Other($list) => $body,
        }
    };
}

impl Entries {
    /// The number of entries.
    pub fn count(&self) -> usize {
        with_list!(self, list => list.len())
    }

    /// The fields of one entry, each as its name and printable text.
    pub fn row(&self, index: usize) -> Vec<(String, String)> {
        let Value::Object(fields) = self.value(index) else { return Vec::new() };
        let show = |(name, value): (String, Value)| {
            let text =
                match (&value, value.as_i64().filter(|&time| name == "timestamp" && time >= 0)) {
                    (_, Some(time)) => format!("{time} ({})", Timestamp(time)),
                    (Value::Null, _) => "-".into(),
                    (Value::String(text), _) => escape(text).into(),
                    _ => value.to_string(),
                };
            (name, text)
        };
        fields.into_iter().map(show).collect()
    }

    fn value(&self, index: usize) -> Value {
        with_list!(self, list => to_value(list.get(index)))
    }

    fn offset(&self, index: usize, names: [&str; 3]) -> Option<i64> {
        let entry = self.value(index);
        let is_sorted = !matches!(self.0, List::Partitions(_) | List::Producers(_));
        names.iter().find_map(|name| entry[name].as_i64()).filter(|_| is_sorted)
    }
}

fn to_value(entry: impl Serialize) -> Value {
    serde_json::to_value(entry).unwrap_or_default()
}

impl BrokerFile {
    /// `None` unless `log` is one file with such a name, and was not opened as a segment.
    pub fn of(log: &Log) -> Option<Self> {
        let file = log.file_known_by_name()?;
        let name = FileName::parse(file.name())?;
        let holds_batches = matches!(name.kind, FileKind::Log | FileKind::MetadataSnapshot);
        (!holds_batches).then(|| Self { file: file.clone(), name })
    }

    /// Reads it, and checks it by itself.
    pub fn report(&self) -> Result<FileReport, ReadError> {
        let bytes = self.file.read()?;
        let (kind, title, purpose) = describe(self.name.kind);
        let (mut description, mut findings) = (purpose.to_owned(), Vec::new());
        let list = self.read(&bytes, &mut description, &mut findings).unwrap_or_else(|error| {
            findings.push(error.finding(self.name.kind, None));
            List::Other(Vec::new())
        });
        if let Some(ending) = self.name.leftover {
            description +=
                &format!(" With {ending} after its name, it is a leftover, and not in use.");
        }
        let (entries, path) = (Entries(list), Some(self.file.path().to_owned()));
        let last = entries.count().saturating_sub(1);
        Ok(FileReport {
            kind,
            batches: 0,
            records: 0,
            first_offset: entries.offset(0, ["offset", "start_offset", "first_offset"]),
            last_offset: entries.offset(last, ["offset", "start_offset", "last_offset"]),
            size: bytes.len() as u64,
            title,
            description,
            entries,
            findings: findings.into_iter().map(|it| it.in_file(path.clone())).collect(),
        })
    }

    /// Its fields, a part of the file at a time; or only the part that holds the byte `at`.
    pub fn annotate(
        &self,
        at: Option<u64>,
    ) -> Result<impl Iterator<Item = Annotation> + Send + use<>, ReadError> {
        let bytes = self.file.read()?;
        if let Some(at) = at.filter(|&at| at >= bytes.len() as u64) {
            let problem = format!("it has {} bytes, so there is no byte {at}", bytes.len());
            return Err(self.file.failure(std::io::Error::other(problem)));
        }
        Ok(annotate_file(self.name, bytes, at.map(|at| at as usize)))
    }

    fn read(
        &self,
        bytes: &[u8],
        description: &mut String,
        findings: &mut Vec<Finding>,
    ) -> Result<List, FileError> {
        let one = |entry: Value| List::Other(vec![entry]);
        Ok(match self.name.kind {
            FileKind::OffsetIndex => List::Offsets(self.index(bytes, description, findings)),
            FileKind::TimeIndex => List::Times(self.index(bytes, description, findings)),
            FileKind::TransactionIndex => List::Aborts(self.index(bytes, description, findings)),
            FileKind::ProducerSnapshot => {
                List::Producers(broker_files::read_producer_snapshot(bytes)?)
            }
            FileKind::LeaderEpochs => List::Epochs(broker_files::read_epoch_checkpoint(bytes)?),
            FileKind::PartitionMetadata => {
                one(serde_json::json!({"topic_id": broker_files::read_topic_id(bytes)?}))
            }
            FileKind::QuorumState => one(to_value(QuorumState::read(bytes)?)),
            FileKind::MetaProperties => one(to_value(MetaProperties::read(bytes)?)),
            kind if kind.is_offset_checkpoint() => {
                List::Partitions(broker_files::read_offset_checkpoint(bytes)?)
            }
            _ => List::Other(Vec::new()),
        })
    }

    fn index<E: Entry>(
        &self,
        bytes: &[u8],
        description: &mut String,
        findings: &mut Vec<Finding>,
    ) -> Vec<E> {
        let base = self.name.offset.unwrap_or(0);
        let entries = broker_files::read_entries::<E>(bytes, base);
        let mut flaw = broker_files::check_index(&entries, bytes.len() as u64, base);
        let padding = bytes.len() - entries.len() * E::SIZE;
        if padding >= E::SIZE
            && padding.is_multiple_of(E::SIZE)
            && E::KIND != FileKind::TransactionIndex
        {
            flaw = flaw.map(broker_files::in_active_index);
            let size = Size(padding as u64);
            *description +=
                &format!(" It ends in {size} of zeros, as while its segment is active.");
        }
        findings.extend(flaw);
        if self.name.offset.is_none() && E::KIND != FileKind::TransactionIndex {
            *description +=
                " Its name has no base offset, so its offsets count from the segment's start.";
        }
        entries
    }
}

/// The name in JSON, the name in words, and the purpose.
fn describe(kind: FileKind) -> (&'static str, &'static str, &'static str) {
    match kind {
        FileKind::OffsetIndex => (
            "offset-index",
            "an offset index",
            "It says where to start reading its segment for an offset.",
        ),
        FileKind::TimeIndex => (
            "time-index",
            "a time index",
            "It has the highest timestamp so far at some offsets of its segment.",
        ),
        FileKind::TransactionIndex => (
            "transaction-index",
            "a transaction index",
            "It lists the transactions whose abort marker is in its segment.",
        ),
        FileKind::ProducerSnapshot => (
            "producer-snapshot",
            "a producer snapshot",
            "It has the state of each producer just before the offset in its name.",
        ),
        FileKind::LeaderEpochs => (
            "leader-epoch-checkpoint",
            "a leader epoch checkpoint",
            "It has the offset at which each leader epoch of its partition starts.",
        ),
        FileKind::PartitionMetadata => (
            "partition-metadata",
            "a partition's metadata",
            "It has the id of the partition's topic.",
        ),
        FileKind::QuorumState => (
            "quorum-state",
            "a KRaft node's quorum state",
            "It has what the node remembers of the last election.",
        ),
        FileKind::MetaProperties => (
            "meta-properties",
            "a log directory's identity",
            "It says to which node and cluster the directory belongs.",
        ),
        FileKind::CleanerOffsets => (
            "cleaner-offset-checkpoint",
            "an offset checkpoint",
            "It says how far each partition has been compacted.",
        ),
        FileKind::LogStartOffsets => (
            "log-start-offset-checkpoint",
            "an offset checkpoint",
            "It has the log start offset of each partition where that is past the start of its first segment.",
        ),
        FileKind::RecoveryPoints => (
            "recovery-point-offset-checkpoint",
            "an offset checkpoint",
            "It says how far each partition is flushed, which is where recovery starts after a crash.",
        ),
        FileKind::HighWatermarks => (
            "replication-offset-checkpoint",
            "an offset checkpoint",
            "It has each partition's high watermark, as of the last time that the broker wrote it.",
        ),
        FileKind::CleanShutdown => (
            "clean-shutdown",
            "the mark of a clean shutdown",
            "With it, the broker skips recovery when it starts.",
        ),
        _ => (
            "lock",
            "a log directory's lock",
            "A running broker holds a lock on it. `recordscope verify` of the directory says whether one does.",
        ),
    }
}
