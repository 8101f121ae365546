//! The lines that the core writes by hand, because serde would take longer than reading them does.
//!
//! These structs are never made. `tests/python/test_json_schema.py` holds real output to them.

#![allow(dead_code)]

use std::collections::BTreeMap;

use recordscope_core::codec::Compression;
use recordscope_core::payload::{Format, Outline, SchemaId};
use schemars::JsonSchema;
use serde_json::Value;

/// Where a record or a batch is from.
#[derive(JsonSchema)]
pub struct Place {
    topic: Option<String>,
    partition: Option<i32>,
    #[serde(flatten)]
    call: Call,
}

#[derive(JsonSchema)]
struct Call {
    /// From here on, only for what a request or a response carried: `produce`, `fetch` or
    /// `share_fetch`.
    #[serde(skip_serializing_if = "is_absent")]
    api: String,
    #[serde(skip_serializing_if = "is_absent")]
    api_version: i16,
    #[schemars(skip_serializing_if = "is_absent", extend("x-nullable" = true))]
    client_id: Option<String>,
    #[schemars(skip_serializing_if = "is_absent", extend("x-nullable" = true))]
    correlation_id: Option<i32>,
    #[schemars(skip_serializing_if = "is_absent", extend("x-nullable" = true))]
    topic_id: Option<String>,
    /// The error with which the broker refused that produce, such as `NOT_LEADER_OR_FOLLOWER`.
    #[schemars(skip_serializing_if = "is_absent", extend("x-nullable" = true))]
    refused: Option<String>,
    /// From here on, only in a capture.
    #[schemars(skip_serializing_if = "is_absent", extend("x-nullable" = true))]
    connection: Option<String>,
    /// The packet that completed its message, numbered from 1 as in Wireshark.
    #[serde(skip_serializing_if = "is_absent")]
    frame: u64,
    /// When that packet was captured, in milliseconds since 1970.
    #[schemars(skip_serializing_if = "is_absent", extend("x-nullable" = true, "format" = "int53"))]
    time: Option<i64>,
}

/// A record with its key, value and headers decoded; with `--raw`, in base64.
#[derive(JsonSchema)]
pub struct DecodedRecord {
    #[serde(flatten)]
    place: Place,
    /// Null where it is not known, as for a produced record whose response was not captured.
    offset: Option<i64>,
    /// Milliseconds since 1970; -1 for none.
    timestamp: i64,
    magic: u8,
    key: Value,
    key_format: Option<ShownFormat>,
    key_schema_id: Option<SchemaId>,
    value: Value,
    value_format: Option<ShownFormat>,
    value_schema_id: Option<SchemaId>,
    /// A value that is neither text nor a number is `{base64}`, `{msgpack}`, `{cbor}` or `{amqp}`.
    headers: Vec<(String, Value)>,
    transaction: TransactionOutcome,
    /// The cause, if the key or the value cannot be read. That part is then null.
    error: Option<String>,
    #[serde(skip_serializing_if = "is_absent")]
    key_problem: Problem,
    #[serde(skip_serializing_if = "is_absent")]
    value_problem: Problem,
    /// What is wrong with a key that Java's deserializer reads all the same.
    #[serde(skip_serializing_if = "is_absent")]
    key_warning: String,
    /// What is wrong with a value that Java's deserializer reads all the same.
    #[serde(skip_serializing_if = "is_absent")]
    value_warning: String,
    #[serde(skip_serializing_if = "is_absent")]
    key_outline: Outline,
    #[serde(skip_serializing_if = "is_absent")]
    value_outline: Outline,
    /// The Protobuf fields that the key's schema lacks, by path.
    #[serde(skip_serializing_if = "is_absent")]
    key_unknown_fields: BTreeMap<String, Value>,
    /// The Protobuf fields that the value's schema lacks, by path.
    #[serde(skip_serializing_if = "is_absent")]
    value_unknown_fields: BTreeMap<String, Value>,
    /// `text` says that headers are decoded, where neither the key nor the value is.
    #[serde(skip_serializing_if = "is_absent")]
    header_format: String,
    #[serde(skip_serializing_if = "is_absent")]
    control: Control,
}

/// How a key or value was read.
#[derive(JsonSchema)]
#[serde(untagged)]
enum ShownFormat {
    Read(Format),
    Unread(#[schemars(extend("enum" = ["error", "hidden"]))] String),
}

/// How a record's transaction ended; `open` where nothing proves either. Null outside of one.
#[derive(JsonSchema)]
#[schemars(extend("enum" = ["committed", "aborted", "open", null]))]
struct TransactionOutcome(Option<String>);

/// Why a key or value cannot be read.
#[derive(JsonSchema)]
struct Problem {
    cause: String,
    /// `reader` if recordscope only lacks a schema or a key to read it.
    #[serde(skip_serializing_if = "is_absent")]
    blame: String,
    message: String,
    /// What it holds after all.
    value: Value,
    base64: Option<String>,
}

/// What a control record says. The further fields depend on its type.
#[derive(JsonSchema)]
struct Control {
    /// `commit`, `abort`, `leader_change` and so on, or `unknown`.
    r#type: String,
    producer_id: i64,
    producer_epoch: i16,
    #[serde(skip_serializing_if = "is_absent")]
    last_contained_log_timestamp: i64,
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

/// The values that Kafka's Java client reports. Fields that a magic lacks are -1 or false.
#[derive(JsonSchema)]
pub struct BatchFields {
    /// Its segment; only in a folder.
    #[serde(skip_serializing_if = "is_absent")]
    file: String,
    position: u64,
    size: u64,
    #[schemars(extend("enum" = [0, 1, 2]))]
    magic: u8,
    base_offset: i64,
    last_offset: i64,
    compression: Compression,
    #[schemars(extend("enum" = ["none", "create", "log_append"]))]
    timestamp_type: String,
    max_timestamp: i64,
    partition_leader_epoch: i32,
    producer_id: i64,
    producer_epoch: i16,
    base_sequence: i32,
    transactional: bool,
    control: bool,
    delete_horizon: Option<i64>,
    crc: u32,
    /// False only where checksums are being ignored.
    crc_valid: bool,
}

/// A batch; below magic 2, a top-level message.
#[derive(JsonSchema)]
pub struct BatchLine {
    #[serde(flatten)]
    fields: BatchFields,
    /// Only for what a request, a response or another tool's output carried.
    #[schemars(skip_serializing_if = "is_absent", extend("x-nullable" = true))]
    topic: Option<String>,
    #[schemars(skip_serializing_if = "is_absent", extend("x-nullable" = true))]
    partition: Option<i32>,
    #[serde(flatten)]
    call: Call,
    /// False says that its offsets only count from 0.
    #[serde(skip_serializing_if = "is_absent")]
    offsets_known: bool,
    /// Only with `--records`.
    #[serde(skip_serializing_if = "is_absent")]
    records: Vec<RawRecord>,
}

/// A record of a batch, with its key, its value and its headers' values in base64.
#[derive(JsonSchema)]
struct RawRecord {
    offset: i64,
    timestamp: i64,
    key: Option<String>,
    value: Option<String>,
    headers: Vec<(String, Option<String>)>,
}

/// A named span of bytes.
#[derive(JsonSchema)]
pub struct Field {
    /// For a decompressed field, `start` and `end` are those of the compressed records.
    start: u64,
    /// One past its last byte.
    end: u64,
    /// Such as `records[2].headers[0].name`.
    path: String,
    value: Value,
    /// What the value means, where the number alone does not say.
    meaning: Option<String>,
    /// The position of its batch.
    batch: u64,
    #[serde(skip_serializing_if = "is_absent")]
    decompressed_start: u64,
    #[serde(skip_serializing_if = "is_absent")]
    decompressed_end: u64,
    /// Its segment; only in a folder.
    #[serde(skip_serializing_if = "is_absent")]
    file: String,
}

/// Marks a field that only some lines have.
fn is_absent<T>(_: &T) -> bool {
    true
}
