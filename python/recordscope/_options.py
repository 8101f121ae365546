# Generated from the Rust types by `cargo xtask types`. Do not edit.

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime
from os import PathLike
from typing import Any, Literal, TypedDict
from uuid import UUID

Time = datetime | int | str
Bytes = bytes | bytearray | memoryview | str
Path = str | PathLike[str]
SchemaId = int | str | UUID
IdMap = Mapping[Any, SchemaId]
Settings = Mapping[str, str | bool]
Headers = Iterable[tuple[Bytes, Bytes | None]] | Mapping[Any, Bytes | None]
WantedHeaders = str | Iterable[str] | Mapping[Any, Bytes | bool | None]
Names = str | Iterable[str]
Partitions = int | Iterable[int]


class AuditOptions(TypedDict, total=False):
    """What an audit goes by, beyond keys and timestamps."""
    identity: Names | None
    """The columns that name one event, such as `value.order_id`. A second record with the same is a duplicate."""
    order_by: str | None
    """The column that should not go back within a key, such as `value.version`; by default the timestamp."""


class BuildOptions(TypedDict, total=False):
    """What to build."""
    magic: int | None
    """The magic; by default what each batch or record says, else 2."""
    compression: Literal["none", "gzip", "snappy", "lz4", "zstd"] | None
    """The codec; by default what each batch says, else none."""
    timestamp: Time | None
    """The timestamp of records that have none; by default now, and -1 for none."""
    batch_size: int | None
    """The bytes that loose records are gathered to, before compression; by default 16 KiB."""


class BytesOptions(TypedDict, total=False):
    """Which bytes to annotate; by default all."""
    at: int | None
    """Only the batch, or the damaged span, that holds this byte."""
    frame: int | None
    """In a capture, the requests and responses that this packet completes."""


CleanupPolicy = Literal["compact", "delete"]


class ColumnOptions(TypedDict, total=False):
    """Which columns to list."""
    columns: Names | None
    """The columns, in this order, such as `offset`, `value.id` or `headers.app`."""


class CompatOptions(TypedDict, total=False):
    """Who fetches from whom. Without a broker or a client, the answer is a matrix over all of them."""
    broker: str | None
    """The broker's release, from 0.8 to 4.x. The patch number matters."""
    client: str | None
    """The Kafka release that the consumer is from."""
    fetch_version: int | None
    """In place of `client`, the Fetch version that it sends."""
    topic_config: Settings | None
    """`compression.type`, `message.format.version` or `message.downconversion.enable`."""
    fetch_offset: int | None
    """Where the client starts; by default at the start of the data."""
    max_bytes: int | None
    """Answer for one fetch of this many bytes, and not for all the data."""


Compression = Literal["none", "gzip", "snappy", "lz4", "zstd"]


Consumer = Literal["avro", "protobuf", "json-schema", "string"]


class ContentDiffOptions(TypedDict, total=False):
    """Which topic the copy is."""
    copy_topic: str | None
    """The copy's topic, if it has another name than `topic`."""


class ConvertOptions(TypedDict, total=False):
    """What to convert to. The default changes nothing."""
    magic: int | None
    """The magic. As on a broker, magic 1 leaves magic 0 as it is; magic 2 converts everything."""
    fetch_offset: int | None
    """Going down, leave out the records before this offset, but only from uncompressed batches."""
    headers: Literal["drop", "refuse"] | None
    """What becomes of headers below magic 2."""
    compression: Literal["none", "gzip", "snappy", "lz4", "zstd"] | None
    """The codec; by default each batch keeps its own."""
    assign_offsets_from: int | None
    """Renumber the records from here, as a broker does on append. Gaps close, and the timestamp type becomes CreateTime unless there is a `log_append_time`."""
    log_append_time: Time | None
    """Stamp every batch with this time, as a topic with LogAppendTime does."""
    leader_epoch: int | None
    """Stamp every magic 2 batch with this leader epoch."""
    skip_damage: bool | None
    """Go on after damage, instead of refusing. What cannot be read is left out."""
    show_secrets: bool | None
    """Write the secrets of the metadata log too, instead of refusing."""


class CountOptions(TypedDict, total=False):
    """What to count by."""
    by: Names | None
    """The columns whose values make a group, such as `value.state` or `headers.app`."""


class CsvOptions(TypedDict, total=False):
    """Which columns CSV has beyond the usual."""
    marks: bool | None
    """Add the columns `transaction`, `control` and `refused`, and by default keep aborted records."""


class CutOptions(TypedDict, total=False):
    """How to write the selected records."""
    redact: bool | None
    """Blank keys, values and header values. Sizes and frames stay, and equal keys stay equal."""
    skip_damage: bool | None
    """Go on after damage, instead of refusing. What cannot be read is left out."""
    show_secrets: bool | None
    """Write the secrets of the metadata log too, instead of refusing."""


class DecodeOptions(TypedDict, total=False):
    """What the user knows beyond the bytes."""
    topic: Names | None
    """The topic that the data is from, which leads to its subjects. Among named topics, it selects."""
    partition: Partitions | None
    """The partition that the data is from. Among named partitions, it selects."""
    key_format: Literal["text", "json", "int32", "int64", "float64", "uuid", "msgpack", "cbor", "windowed", "bytes", "schema"] | None
    """What the keys are, in place of what the subjects or a sample suggest."""
    value_format: Literal["text", "json", "int32", "int64", "float64", "uuid", "msgpack", "cbor", "windowed", "bytes", "schema"] | None
    """What the values are, in place of what the subjects or a sample suggest."""
    message_type: str | None
    """The Protobuf message where the data does not say, or one of the types that an `.avsc` lists."""
    reader_schema_id: SchemaId | None
    """Show what a consumer with this version of the schema gets."""
    part: Literal["key", "value"] | None
    """What a lone payload is; in a log, what `expect` and the reader's schema are about."""
    expect: Literal["avro", "protobuf", "json-schema", "string"] | None
    """The consumer's deserializer. What it cannot read is an error, even if it is valid."""
    validate: bool | None
    """Check JSON against its JSON Schema."""
    debezium_times: bool | None
    """Show Debezium's dates and times as such, and not as the numbers that Avro has for them."""
    logical_types: bool | None
    """Show those, and Avro's `duration` and `big-decimal`, which most libraries leave as bytes."""
    show_secrets: bool | None
    """Show credentials, delegation tokens and sensitive settings in Kafka's own messages."""


class DumpOptions(TypedDict, total=False):
    """The tool's flags."""
    deep_iteration: bool | None
    """Print a line for each record."""
    print_data_log: bool | None
    """Print keys and values too. Any decoder turns this on."""
    offsets_decoder: bool | None
    """Decode `__consumer_offsets`."""
    transaction_log_decoder: bool | None
    """Decode `__transaction_state`."""
    cluster_metadata_decoder: bool | None
    """Decode `__cluster_metadata`. As in the tool, this shows secrets."""
    remote_log_metadata_decoder: bool | None
    """Decode `__remote_log_metadata`."""
    share_group_state_decoder: bool | None
    """Decode `__share_group_state`."""
    key_decoder_class: str | None
    """One of the decoder classes that come with Kafka, for keys."""
    value_decoder_class: str | None
    """One of those classes, for values."""
    skip_record_metadata: bool | None
    """Leave out each record's offset, sizes and header names."""
    max_bytes: int | None
    """Only the batches within this many bytes of each segment."""
    verify_index_only: bool | None
    """Check the entries of indexes, and print none."""
    index_sanity_check: bool | None
    """Only check the first and last entry of indexes, and their length."""


class EncodeOptions(TypedDict, total=False):
    """How to frame what is encoded."""
    to: Literal["none", "confluent", "confluent-header", "apicurio", "apicurio-header", "glue", "avro-single-object", "avro-container"] | None
    """The framing; by default `confluent`."""
    schema_id: SchemaId | None
    """The schema, in place of the latest of the topic's subject."""
    long_ids: bool | None
    """Write Apicurio's id in 8 bytes, as its 2.x does."""
    zlib: bool | None
    """Compress with zlib inside Glue's frame."""


class EpochsOptions(TypedDict, total=False):
    """Which leader epochs to give; by default all."""
    end_of: int | None
    """Only say where this epoch ends, as a broker answers OffsetForLeaderEpoch."""


class Filters(TypedDict, total=False):
    """Conditions that must all hold. Bounds are inclusive. The default selects every data record."""
    from_offset: int | None
    """The lowest offset."""
    to_offset: int | None
    """The highest offset."""
    since: Time | None
    """The earliest timestamp. Records without one never match a bound on time."""
    until: Time | None
    """The latest timestamp."""
    topic: Names | None
    """Only these topics. For decoding an input that names none, the topic that it is from."""
    partition: Partitions | None
    """Only these partitions."""
    api: str | None
    """In a capture, only what this API carried, such as `produce` or `fetch`."""
    client_id: str | None
    """In a capture, only what the client of this id sent or received."""
    key: Bytes | None
    """The exact key, as stored or as shown. A string stands for its UTF-8 bytes."""
    header: WantedHeaders | None
    """Headers that a record must have, each with its exact value or with any."""
    grep: str | None
    """Text or a regular expression, looked for in the key, the value and the headers, as stored and as shown."""
    where: str | None
    """A condition on the table's columns, as after SQL's `WHERE`."""
    control: bool | None
    """Whether transaction markers and other control records are selected too."""
    isolation: Literal["read_uncommitted", "read_committed", "skip_aborted"] | None
    """Which records of transactions count. Tables and counts default to `skip_aborted`; all else keeps all."""
    include_deleted: bool | None
    """Whether a partition's records from before its log start offset are selected too."""
    limit: int | None
    """Stop after this many. Applied after `tail`."""
    tail: int | None
    """Only the last this many."""


Framing = Literal["none", "confluent", "confluent-header", "apicurio", "apicurio-header", "glue", "avro-single-object", "avro-container"]


class GroupsOptions(TypedDict, total=False):
    """What to find out. The default is every group, with its records counted and no history."""
    group: str | Iterable[str] | None
    """Only these groups."""
    topic: str | None
    """Only this topic and its groups. Each group that is named then has a line for all its partitions, committed or not."""
    quick: bool | None
    """Reads only the end of each partition, so there is no lag in records or in time."""
    history: bool | None
    """Lists every commit and rebalance that compaction has left."""
    rewinds: bool | None
    """Lists only the commits that went backwards."""
    members: bool | None
    """Asks only for the groups and their members."""


HeaderPolicy = Literal["drop", "refuse"]


Holds = Literal["text", "json", "int32", "int64", "float64", "uuid", "msgpack", "cbor", "windowed", "bytes", "schema"]


class HostOptions(TypedDict, total=False):
    """How much of the machine to use."""
    threads: int | None
    """The most threads to use; by default one for each core."""
    max_read_rate: int | None
    """Read at most this many bytes a second from files or a cluster, to spare a live broker."""


class InspectOptions(TypedDict, total=False):
    """How to report."""
    redact: bool | None
    """Show a label in place of each key. Equal keys have equal labels, within one report."""


Isolation = Literal["read_uncommitted", "read_committed", "skip_aborted"]


class OffsetsOptions(TypedDict, total=False):
    """Which offset to look up. Give `time` or `before`."""
    time: Time | None
    """The first record at or after this time; or `earliest`, `latest` or `max-timestamp`."""
    isolation: Literal["read_uncommitted", "read_committed", "skip_aborted"] | None
    """With `read_committed`, answer for `time` only below the last stable offset."""
    before: Time | None
    """Answer as the old `getOffsetsBefore`, which goes by the segments' modification times."""
    max: int | None
    """At most this many offsets for `before`; by default all."""


class OpenOptions(TypedDict, total=False):
    """How to open an input."""
    as_: Names | None
    """What the outermost layers are, whatever they look like, such as `hex` or `batches`."""
    api: str | None
    """The API of a lone response, which does not name it, such as `fetch`."""
    api_version: int | None
    """The version of a lone response. By default it is inferred."""
    ignore_crc: bool | None
    """Read a batch whose checksum is wrong, with a warning, instead of skipping it."""
    max_batch_size: int | None
    """The most bytes that one batch may take, stored or decompressed. The default is 256 MiB."""


Part = Literal["key", "value"]


class PartitionChoice(TypedDict, total=False):
    """Chooses partitions in a folder, an archive or a capture."""
    topic: Names | None
    """Only these topics."""
    partition: Partitions | None
    """Only these partitions."""


class PayloadOptions(TypedDict, total=False):
    """What is known about the record of a lone payload."""
    headers: Headers | None
    """The record's headers, which may hold the payload's schema id."""


class ReframeOptions(TypedDict, total=False):
    """What to turn payloads into."""
    to: Literal["none", "confluent", "confluent-header", "apicurio", "apicurio-header", "glue", "avro-single-object", "avro-container"] | None
    """The framing."""
    schema_id: SchemaId | None
    """The schema of payloads that have no usable id, and the id that they get. In a log, a sound record keeps its own id unless it moves to another kind of registry."""
    map: IdMap | None
    """The new id for each old one."""
    long_ids: bool | None
    """Write Apicurio's id in 8 bytes, as its 2.x does."""
    zlib: bool | None
    """Compress with zlib inside Glue's frame."""
    skip_damage: bool | None
    """Leave damaged batches out, instead of refusing."""
    only_repaired: bool | None
    """Write only the records that change, and that can be sent again."""
    cleanup_policy: Literal["compact", "delete"] | None
    """The topic's `cleanup.policy`, for `only_repaired`; by default what the input tells."""


class RequestOptions(TypedDict, total=False):
    """Which calls to list, beyond what a [`Filter`] says."""
    errors: bool | None
    """Only those with an error code."""
    slower_than: float | None
    """Only those that took at least this many milliseconds, or are still waiting for an answer."""


class SalvageOptions(TypedDict, total=False):
    """What to write."""
    segment_name: str | None
    """Write one segment of this name, and not a partition's folder. It gets indexes only if the name is a broker's, such as `00000000000000000362.log`."""
    index_interval: int | None
    """The topic's `index.interval.bytes`; by default 4096."""


class SchemaFiles(TypedDict, total=False):
    """Where the user says that schemas are."""
    key_schema: Path | None
    """The schema of keys that have no id, or an unknown one."""
    value_schema: Path | None
    """The same for values."""
    reader_schema: Path | None
    """A consumer's own schema."""


class TableOptions(TypedDict, total=False):
    """Which table to make of the records."""
    columns: Names | None
    """Only these columns, in this order. `value.id` is a field, and `value.*` each field."""
    latest_per_key: bool | None
    """Of the selected plain and committed records only the last of each key in each partition, unless it is a tombstone. Keys with a schema are compared decoded, and all are held in memory."""


class VerifyOptions(TypedDict, total=False):
    """What is known about the broker."""
    node_id: int | None
    """The `node.id` or `broker.id` in its configuration."""


class View(TypedDict, total=False):
    """The filters that leave batches whole."""
    topic: Names | None
    """Only these topics. For decoding an input that names none, the topic that it is from."""
    partition: Partitions | None
    """Only these partitions."""
    api: str | None
    """In a capture, only what this API carried, such as `produce` or `fetch`."""
    client_id: str | None
    """In a capture, only what the client of this id sent or received."""
    isolation: Literal["read_uncommitted", "read_committed", "skip_aborted"] | None
    """Which records of transactions count; by default all."""
    include_deleted: bool | None
    """Whether a partition's records from before its log start offset are selected too."""
