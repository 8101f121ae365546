//! Every size limit. `docs/limits.md` explains them to users.

/// The default ceiling for one batch, stored or decompressed. A broker accepts about 1 MiB unless
/// it is told otherwise.
pub const DEFAULT_MAX_BATCH_SIZE: usize = 256 << 20;

/// The format's own ceiling: lengths are signed 32-bit numbers.
pub const LARGEST_BATCH_SIZE: usize = i32::MAX as usize;

/// The findings that one report lists. The rest are counted.
pub const MAX_LISTED_FINDINGS: usize = 1000;

/// Bytes that may be checksummed in vain, in search of an intact batch, for each byte of input.
pub(crate) const WASTED_CHECKSUM_RATIO: u64 = 8;

/// The most that is held in memory of a file that must be read whole or twice, or of a stream while
/// a transaction in it is open.
pub(crate) const MAX_HELD_SIZE: usize = 1 << 30;

/// The bytes that wait for a marker before a second reader goes ahead.
pub(crate) const MAX_WAITING_SIZE: usize = 8 << 20;

/// After damage, the bytes that wait at most until it is clear which batches are the log's own.
pub(crate) const MAX_UNCHAINED_SIZE: u64 = 8 << 20;

/// The objects in tiered storage that may hold one offset.
pub(crate) const MAX_OVERLAPPING_UPLOADS: u64 = 8;

/// The segments of a partition, from its first on, that are searched for signs of compaction.
pub(crate) const MAX_SAMPLED_SEGMENTS: usize = 64;

/// The segments whose first batches are compared, to tell whether two copies of a log agree.
pub(crate) const MAX_COMPARED_SEGMENTS: usize = 16;

/// The bytes that are searched in each of them.
pub(crate) const MAX_SAMPLED_SIZE: u64 = 1 << 20;

/// The same in a stream, before a transaction is taken as open. `read_committed` waits longer.
pub(crate) const MAX_WAITING_IN_STREAM: usize = 64 << 20;

/// The ended transactions that one report lists. The rest are counted.
pub(crate) const MAX_LISTED_TRANSACTIONS: usize = 100_000;

/// The bytes that a lookup by time may spend, over all segments, on checking their time indexes.
pub(crate) const TIME_LOOKUP_BUDGET: usize = 384 << 10;

/// The batch headers that are read to check one entry of a time index, or all segments' names.
pub(crate) const MAX_CHECKED_HEADERS: usize = 4096;

/// The entries of an offset index that are tried before a segment is read from its start.
pub(crate) const MAX_INDEX_TRIES: usize = 4;

/// How much of a damaged span is kept for the annotated hex.
pub(crate) const MAX_EVIDENCE: usize = 256 << 10;

/// The fields that are annotated in one batch or message. The rest is shown as one.
pub(crate) const MAX_ANNOTATED_FIELDS: usize = 1 << 20;

/// The requests and responses that are read from an input that is no capture.
pub(crate) const MAX_LONE_MESSAGES: usize = 10_000;

/// One packet, or any other block of a capture file.
pub(crate) const MAX_PACKET_SIZE: usize = 16 << 20;

/// The connections of a capture that are followed at once. Past it, the quieter half is closed.
pub(crate) const MAX_CONNECTIONS: usize = 50_000;

/// What one direction of a connection holds while it waits for a missing packet.
pub(crate) const MAX_REORDERED_SIZE: usize = 16 << 20;

/// The largest message that is found where it is not known that one starts.
pub(crate) const MAX_SEARCHED_SIZE: usize = 64 << 20;

/// The calls of a capture that wait behind an unanswered one, so as to come in order.
pub(crate) const MAX_HELD_BACK_SIZE: usize = 16 << 20;

/// The requests that wait for their responses, on all connections together.
pub(crate) const MAX_UNANSWERED_SIZE: usize = 48 << 20;

/// The same on one connection, as a count.
pub(crate) const MAX_UNANSWERED_CALLS: usize = 8192;

/// The partitions in one message, and the topic ids or consumed partitions in one capture.
pub(crate) const MAX_PARTITIONS_IN_MESSAGE: usize = 1 << 18;

/// JSON nested deeper than this is shown as text, because common parsers refuse it.
pub(crate) const MAX_JSON_DEPTH: usize = 100;

/// The distinct keys, producers or header names that a summary counts exactly.
pub(crate) const MAX_COUNTED_ITEMS: usize = 4096;

/// The stretches in the strip of a shape, and its bars over time.
pub(crate) const MAX_SHAPE_PARTS: usize = 512;

/// The events of groups that wait to be taken. It is more than one step of a scan gives.
pub(crate) const MAX_HELD_EVENTS: usize = 250_000;

/// How deep a decoded value may nest. Google's Protobuf parsers stop at the same depth.
pub const MAX_VALUE_DEPTH: usize = 100;

/// The Avro values in one payload that may take no bytes, such as the items of an array of nulls.
/// Without it, ten bytes could ask for 2^63 of them.
pub const MAX_EMPTY_VALUES: usize = 100_000;

/// The digits of one decimal, on either side of its point.
pub const MAX_DECIMAL_DIGITS: usize = 4096;

/// How deep a schema may nest, counting what its references and imports bring in.
pub const MAX_SCHEMA_DEPTH: usize = 100;

/// How deep a table's columns may nest; what is deeper is JSON text. Arrow's readers stop at 64.
#[cfg(feature = "complete")]
pub(crate) const MAX_COLUMN_DEPTH: usize = 30;

/// The typed columns, at any depth, for a table's keys or values. Further structs are JSON text.
#[cfg(feature = "complete")]
pub(crate) const MAX_TYPED_COLUMNS: usize = 4096;

/// JSON objects with more distinct keys than this are a map, and not a struct.
#[cfg(feature = "complete")]
pub(crate) const MAX_INFERRED_FIELDS: usize = 500;

/// Plain messages are merged into batches up to this size, which every broker accepts by default.
pub(crate) const MAX_MERGED_BATCH_SIZE: usize = 1_000_000;

/// A payload that is compressed by itself may grow to this size.
pub const MAX_PAYLOAD_SIZE: usize = 64 << 20;

/// Pasted text is held in memory, several times over. Envelopes stream, and have no such limit.
pub(crate) const MAX_PASTE_SIZE: usize = 32 << 20;

/// The runs of one text that are weighed as its bytes: the longest.
pub(crate) const MAX_PASTE_CANDIDATES: usize = 16;

/// The layers around an input, such as base64 around gzip around tar.
pub(crate) const MAX_LAYERS: usize = 8;

/// The memory for the names of an archive's files and the places of their holes.
pub(crate) const MAX_ARCHIVE_LISTING: u64 = 256 << 20;

/// One long name, extended header or list of holes in a tar archive.
pub(crate) const MAX_ARCHIVE_HEADER: usize = 1 << 20;

/// The size that a sparse file in a tar archive may claim. No file of a broker's reaches 4 GiB.
pub(crate) const MAX_SPARSE_SIZE: u64 = 64 << 30;

/// What a compressed file or an archive may grow to, zeros aside, whatever its size.
pub(crate) const UNCHECKED_GROWTH: u64 = 256 << 20;

/// Beyond that, the bytes that each of its own may grow to. Deflate can reach 1,032.
pub(crate) const MAX_GROWTH: u64 = 500;

/// The zeros that each of its bytes may grow to. Padded indexes are often packed twice.
pub(crate) const MAX_ZERO_GROWTH: u64 = 1_000_000;

/// The zeros in a row in such a file: as many as the largest preallocated segment has.
pub(crate) const MAX_ZERO_RUN: u64 = 2 << 30;

/// What is unpacked into memory, zeros aside, where the host has no temporary file.
pub(crate) const MAX_UNPACKED_IN_MEMORY: u64 = 1 << 30;

/// After this many ids that no registry has, no more are asked for.
pub(crate) const MAX_MISSING_SCHEMAS: usize = 1000;

/// The references of one schema, at any depth, that are fetched.
pub const MAX_FETCHED_REFERENCES: usize = 500;

/// The bytes in one answer of a registry.
pub const MAX_REGISTRY_ANSWER: u64 = 16 << 20;

/// One response of a broker's. That to a fetch may have one more batch of the largest size.
pub const MAX_BROKER_ANSWER: usize = 32 << 20;

/// The rounds of hashing that a broker may ask of a SCRAM login. Kafka's own limit is 16,384.
pub const MAX_SCRAM_ITERATIONS: u32 = 100_000;

/// The groups of payloads in one partition that are told apart by their schema id.
pub(crate) const MAX_PAYLOAD_GROUPS: usize = 200;

/// The runs of offsets that are listed for one group, and the runs of pills for one partition.
pub(crate) const MAX_LISTED_RANGES: usize = 100;

/// About the bytes of a topic that are read to decide what its keys and values are.
pub(crate) const SAMPLE_SIZE: usize = 1 << 20;

/// The distinct schema ids that such a sample counts, in keys and in values.
pub(crate) const MAX_SAMPLE_NAMES: usize = 64;

/// The keys, and the values, that it keeps to try schemas on.
pub(crate) const MAX_SAMPLE_EXAMPLES: usize = 64;

/// The memory for the samples of one input. Further topics are sampled again in each scan, or in a
/// stream not at all.
pub(crate) const MAX_KEPT_SAMPLES_SIZE: usize = 64 << 20;

/// The bytes in the text of a condition.
#[cfg(feature = "complete")]
pub(crate) const MAX_CONDITION_SIZE: usize = 64 << 10;

/// How deep a condition may nest, and the steps in the path to a field.
#[cfg(feature = "complete")]
pub(crate) const MAX_CONDITION_DEPTH: usize = 64;

/// The distinct columns and fields in one query, and the patterns in one condition.
#[cfg(feature = "complete")]
pub(crate) const MAX_QUERY_PATHS: usize = 1000;

/// The memory for one compiled pattern of `like` or `regexp_matches`.
#[cfg(feature = "complete")]
pub(crate) const MAX_PATTERN_SIZE: usize = 256 << 10;

/// The groups of one count, and the bytes of the values that tell them apart.
#[cfg(feature = "complete")]
pub(crate) const MAX_GROUPS: (usize, usize) = (2_000_000, 256 << 20);

/// The records in each of an audit's two generations, and its keys: what an index of 2^20 places holds.
#[cfg(feature = "complete")]
pub(crate) const MAX_REMEMBERED: usize = 917_504;

/// The records of each side that a comparison by content holds. Of more, it takes a sample.
#[cfg(feature = "complete")]
pub(crate) const MAX_COMPARED_RECORDS: usize = 4_000_000;

/// The first records, whose types a table has even if its condition selects none of them.
#[cfg(feature = "table")]
pub(crate) const UNCONDITIONED_RECORDS: u64 = 10_000;
