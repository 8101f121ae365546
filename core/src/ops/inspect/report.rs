//! The answer of `inspect`.

use serde::Serialize;

use super::PartitionSummary;
use super::{MessageSummary, Traffic};
use crate::codec::Compression;
use crate::finding::Finding;
use crate::log::Form;
use crate::payload::PartProfile;

/// What an input is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "LogKind"))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// One run of batches, such as a segment.
    Batches,
    /// A folder with the segments of one partition.
    Partition,
    /// Any other folder with segments in it.
    Folder,
    /// Partitions of a live cluster.
    Cluster,
    /// A pcap or pcapng file.
    Capture,
    /// A request, and perhaps more messages after it.
    Request,
    /// A response, likewise.
    Response,
    /// Records as a tool printed them. Each counts as a batch.
    Envelope,
    /// A KRaft snapshot: batches that hold the whole of a cluster's metadata.
    MetadataSnapshot,
    /// Not Kafka data.
    Unknown,
}

/// A summary of the intact batches of an input, and its findings.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "LogReport"))]
#[non_exhaustive]
pub struct Report {
    /// Whether a filter has left records out.
    #[serde(skip)]
    pub is_selection: bool,
    /// What the input is.
    pub kind: Kind,
    /// The layers that were taken off the input, outermost first.
    pub form: Vec<Form>,
    /// The number of batches.
    pub batches: u64,
    /// The number of records, control records included.
    pub records: u64,
    /// The lowest offset of a record; of a batch, if all are empty.
    pub first_offset: Option<i64>,
    /// The highest offset, likewise.
    pub last_offset: Option<i64>,
    /// The number of segments.
    pub files: u64,
    /// The bytes scanned.
    pub size: u64,
    /// The earliest timestamp.
    pub min_timestamp: Option<i64>,
    /// The latest timestamp.
    pub max_timestamp: Option<i64>,
    /// The lowest leader epoch.
    pub min_leader_epoch: Option<i32>,
    /// The highest leader epoch.
    pub max_leader_epoch: Option<i32>,
    /// Transaction markers and other control records.
    pub control_records: u64,
    /// Data records written in transactions.
    pub transactional_records: u64,
    /// Data records with a null value.
    pub tombstones: u64,
    /// Data records with a null key.
    pub null_keys: u64,
    /// Data records with at least one header.
    pub records_with_headers: u64,
    /// One entry for each magic and codec in use.
    pub codecs: Vec<CodecUse>,
    /// What each topic's keys and values are taken for.
    pub profiles: Vec<PartProfile>,
    /// The largest records, largest first.
    pub largest_records: Vec<LargeRecord>,
    /// The keys with the most records, as printable text. Keys seen once are left out.
    pub busiest_keys: Vec<Busiest<String>>,
    /// The producer ids with the most records.
    pub busiest_producers: Vec<Busiest<i64>>,
    /// The clients and their calls; only for a capture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traffic: Option<Traffic>,
    /// The requests and responses; only for an input that is nothing else.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<MessageSummary>,
    /// The partitions in a folder. Left out of JSON if there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<PartitionSummary>,
    /// The folders that are on their way out or in, and are not read. Likewise.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leftovers: Vec<String>,
    /// What is wrong.
    pub findings: Vec<Finding>,
}

/// The batches of one magic and codec.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CodecUse {
    /// The magic.
    pub magic: u8,
    /// The codec.
    pub compression: Compression,
    /// The number of batches.
    pub batches: u64,
    /// The number of records.
    pub records: u64,
    /// Their bytes as stored.
    pub size: u64,
    /// The bytes that they would take without compression.
    pub uncompressed_size: u64,
    /// `uncompressed_size` over `size`, to two decimals.
    pub ratio: f64,
}

/// A record that stands out by its size.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LargeRecord {
    /// Its segment; in a capture, its topic and partition.
    pub file: Option<String>,
    /// Its offset; -1 if that is not known.
    pub offset: i64,
    /// The bytes of its key, value and headers.
    pub size: u64,
    /// The start of its key, as printable text.
    pub key: Option<String>,
}

/// A key or producer with many records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "Busiest_{T}"))]
#[non_exhaustive]
pub struct Busiest<T> {
    /// The key or producer id.
    pub id: T,
    /// The number of its records.
    pub records: u64,
    /// The bytes of their keys, values and headers.
    pub size: u64,
    /// False if there were too many distinct ones to count them all: it has at least these.
    pub exact: bool,
}
