# Generated from the Rust types by `cargo xtask types`. Do not edit.

from __future__ import annotations

from typing import Any, Literal

from ._answers import Answer, FindingBase, TransactionReportBase
from ._rows import Rows

SchemaId = int | str
HeaderList = list[tuple[str, bytes]]


class AbortedEntry(Answer):
    __slots__ = ()
    version: int
    producer_id: int
    first_offset: int
    last_offset: int
    last_stable_offset: int


class Affected(Answer):
    """Some records, and the offsets that they lie between."""
    __slots__ = ()
    records: int
    """How many."""
    first_offset: int | None
    """The offset of the first."""
    last_offset: int | None
    """The offset of the last."""


class ApiUse(Answer):
    """A client's calls of one API and version."""
    __slots__ = ()
    api: str
    """Kafka's name for the API."""
    api_version: int
    """The version."""
    requests: int
    """The number of requests."""
    max_latency_ms: float | None
    """The longest wait for a response."""


class AuditReport(Answer):
    """What is wrong with topics whose bytes are intact."""
    __slots__ = ()
    records: int
    """The records that were compared with each other."""
    is_selection: bool
    """Whether filters left some of the input out."""
    findings: Rows[Finding]
    """The worst first."""
    notes: list[str]
    """What was left out, or cannot be told from this input."""
    topics: Rows[TopicAudit]
    """The largest first."""
    headline: Headline


class Bar(Answer):
    """The records whose timestamp or size lies in a range."""
    __slots__ = ()
    least: int
    """The least of the range."""
    greatest: int
    """Its greatest."""
    records: int
    """How many there are."""


class Block(Answer):
    """The batches that one step read. With these, a reader finds any row again without a scan."""
    __slots__ = ()
    file: str | None
    """Their segment."""
    topic: str | None
    """Their topic, if it is known."""
    partition: int | None
    """Their partition, likewise."""
    frame: int | None
    """In a capture, the packet that completed their message."""
    start: int | None
    """The position of the first one there; `None` for record sets, where no scan can start."""
    batches: int
    """How many they are."""
    records: int
    """Their selected records."""
    last_offset: int | None
    """The highest offset among those."""
    max_timestamp: int | None
    """The latest timestamp among those."""


class BuildReport(Answer):
    """What `build` wrote."""
    __slots__ = ()
    batches: int
    """The number of batches."""
    records: int
    """The number of records."""
    size: int
    """The bytes written."""
    findings: Rows[Finding]
    """The refusal, if there is one."""
    headline: Headline


class BusiestKey(Answer):
    """A key or producer with many records."""
    __slots__ = ()
    id: str
    """The key or producer id."""
    records: int
    """The number of its records."""
    size: int
    """The bytes of their keys, values and headers."""
    exact: bool
    """False if there were too many distinct ones to count them all: it has at least these."""


class BusiestProducer(Answer):
    """A key or producer with many records."""
    __slots__ = ()
    id: int
    """The key or producer id."""
    records: int
    """The number of its records."""
    size: int
    """The bytes of their keys, values and headers."""
    exact: bool
    """False if there were too many distinct ones to count them all: it has at least these."""


class CallError(Answer):
    """An error code, and what it is about."""
    __slots__ = ()
    code: int
    """Kafka's number."""
    name: str
    """Kafka's name, such as `OFFSET_OUT_OF_RANGE`."""
    topic: str | None
    """`None` for the whole call, or where the capture does not name the topic."""
    partition: int | None
    """`None` for a whole call or topic."""


class CallPartition(Answer):
    """What a call did with one partition."""
    __slots__ = ()
    topic: str | None
    """`None` where the call gives only an id, and the capture does not name it."""
    topic_id: str | None
    """The topic's id, where the call has one."""
    partition: int | None
    """The partition."""
    offset: int | None
    """The offset that was fetched, assigned, committed or looked up."""
    records_size: int
    """The bytes of the batches that were produced or fetched."""


class Client(Answer):
    """One client id at one address."""
    __slots__ = ()
    client_id: str | None
    """The name that it gives itself."""
    host: str
    """Its IP address."""
    software: str | None
    """Its library, as it says in ApiVersions from v3."""
    software_version: str | None
    """That library's version."""
    requests: int
    """The number of its requests."""
    apis: list[ApiUse]
    """One entry for each API and version that it uses."""
    errors: dict[str, int]
    """How often it got each error, by name."""


class CodecUse(Answer):
    """The batches of one magic and codec."""
    __slots__ = ()
    magic: int
    """The magic."""
    compression: Literal["none", "gzip", "snappy", "lz4", "zstd"]
    """The codec."""
    batches: int
    """The number of batches."""
    records: int
    """The number of records."""
    size: int
    """Their bytes as stored."""
    uncompressed_size: int
    """The bytes that they would take without compression."""
    ratio: float
    """`uncompressed_size` over `size`, to two decimals."""


class Verdict(Answer):
    """The answer for one broker and one client."""
    __slots__ = ()
    outcome: Literal["unchanged", "converted", "fails"]
    """What it comes to."""
    magic: int | None
    """The newest magic that the client gets, or would have got; `None` without data."""
    first_failing_offset: int | None
    """Where the client sticks: the first offset that no fetch delivers."""
    broker: str
    """The broker's release."""
    client: str | None
    """The client's release, if it was named by one."""
    fetch_version: int
    """The Fetch version that the client sends."""
    failure: FetchFailure | None
    """How it fails, if it does."""
    findings: Rows[Finding]
    """The failure, or a warning for each kind of loss; in a single answer, also damage in the data."""
    size: int
    """The bytes as stored."""
    converted_size: int | None
    """The bytes after the conversion. Compressed, a broker's differ a little."""
    lost: Lost | None
    """What the conversion loses."""
    headline: Headline


class CompatCell(Answer):
    """One cell of the matrix."""
    __slots__ = ()
    brokers: str
    """The broker releases that it stands for."""
    clients: str
    """The client releases that it stands for."""
    outcome: Literal["unchanged", "converted", "fails"]
    """What it comes to."""
    magic: int | None
    """The newest magic that the client gets, or would have got; `None` without data."""
    first_failing_offset: int | None
    """Where the client sticks: the first offset that no fetch delivers."""
    broker: str
    """The broker's release."""
    client: str | None
    """The client's release, if it was named by one."""
    fetch_version: int
    """The Fetch version that the client sends."""
    failure: FetchFailure | None
    """How it fails, if it does."""
    findings: list[Finding]
    """The failure, or a warning for each kind of loss; in a single answer, also damage in the data."""
    drops_headers: bool
    """Whether headers silently vanish."""


class Matrix(Answer):
    """The answers for many brokers and clients."""
    __slots__ = ()
    matrix: Rows[CompatCell]
    """Broker by broker, then client by client."""
    header_names: list[str]
    """The names of the headers in the data, as printable text."""
    findings: Rows[Finding]
    """Damage in the data."""
    headline: Headline


class Group(Answer):
    """A group and its members."""
    __slots__ = ()
    group: str
    """Its id."""
    protocol: Literal["classic", "consumer", "share", "streams", "file"]
    """Its kind."""
    state: Literal["Empty", "Stable", "Assigning", "Reconciling", "NotReady", "PreparingRebalance", "CompletingRebalance"] | None
    """`None` if these directories do not hold its members."""
    generation: int | None
    """A classic group's generation, or another's epoch."""
    assignor: str | None
    """The assignor that a classic group agreed on, or that another's members ask for."""
    members: list[GroupMember]
    """By id."""


class ContentDiffReport(Answer):
    """The answer of `diff --content`, for a source and its copy."""
    __slots__ = ()
    source_records: int
    """The records of the source, without aborted ones."""
    copy_records: int
    """Those of the copy."""
    missing: int
    """The records that are in the source and not in the copy, also because it lags or starts later."""
    extra: int
    """The records that are in the copy and not in the source."""
    doubled: int
    """The further times that the copy has a record of the source."""
    reordered: int
    """The fewest records of the copy that would have to move to be in the source's order."""
    is_decoded: bool
    """Whether decoded values were compared, and not the bytes behind the frames."""
    is_lower_bound: bool
    """Whether the counts are those of a sample, as memory did not hold all the records."""
    findings: Rows[Finding]
    """The worst first."""
    notes: list[str]
    """What was left out, or cannot be told."""
    headline: Headline


class Control(Answer):
    """What a control record says. The further fields depend on its type."""
    __slots__ = ()
    _OPTIONAL = ("last_contained_log_timestamp",)
    type: str
    """`commit`, `abort`, `leader_change` and so on, or `unknown`."""
    producer_id: int
    producer_epoch: int
    last_contained_log_timestamp: int


class ConvertReport(Answer):
    """What a conversion wrote, and what it lost on the way."""
    __slots__ = ()
    batches: int
    """The batches written; none after a refusal."""
    records: int
    """The records written."""
    input_size: int
    """The bytes of the batches that were converted or copied."""
    output_size: int
    """The bytes written."""
    refused: bool
    """Whether it stopped at the last of `findings`. The output must then be thrown away."""
    lost: Lost
    """What the output no longer has."""
    findings: Rows[Finding]
    """Damage in the input, then the refusal or a warning for each kind of loss."""
    headline: Headline


class Cost(Answer):
    """What a topic costs."""
    __slots__ = ()
    headers: int
    """Those of the headers' names and values."""
    overhead: int
    """Those of Kafka's own fields in batches and records, and of markers."""
    batches: int
    """The batches, without markers."""
    sampled_records: int
    """The records that the estimates were measured on."""
    estimates: list[Estimate]
    """One for each codec."""


class CountReport(Answer):
    """The answer of `count`."""
    __slots__ = ()
    by: list[str]
    """The columns that the groups go by."""
    records: int
    """The selected records."""
    bytes: int
    """The bytes of their keys, values and headers."""
    groups: Rows[CountedGroup]
    """The largest first. Without `by` there is one, of all the records."""
    findings: Rows[Finding]
    """What is wrong with the input, and what was left out."""
    headline: Headline


class CountedGroup(Answer):
    """The records that agree in some columns. As JSON it has a field for each of those too."""
    __slots__ = ()
    records: int
    """How many they are."""
    bytes: int
    """The bytes of their keys, values and headers."""


class Counts(Answer):
    """How many findings there are of each severity."""
    __slots__ = ()
    errors: int
    """The number of errors."""
    warnings: int
    """The number of warnings."""


class Damage(Answer):
    """Bytes that an error is about."""
    __slots__ = ()
    file: str | None
    """Their segment."""
    start: int
    """The position of the first."""
    end: int
    """The position after the last."""


class DiffReport(Answer):
    """How two replicas of a partition differ, and what the follower will do about it."""
    __slots__ = ()
    relation: Literal["same", "behind", "ahead", "diverged", "unrelated"]
    """How the follower stands to the leader."""
    first_difference: int | None
    """The first offset at which they have different records; `None` unless they have diverged."""
    truncate_to: int | None
    """Where the follower's log ends once it has truncated; `None` if it will not."""
    topic: str | None
    """The topic, if the folders' names tell it."""
    partition: int | None
    """The partition, likewise."""
    summary: str
    """What it comes to, in a sentence or two."""
    leader: Replica
    """The leader's log."""
    follower: Replica
    """The follower's log."""
    different: Affected
    """The offsets at which their records differ."""
    rounds: Rows[Round]
    """How the follower gets to `truncate_to`."""
    lost: Affected
    """The data records that it loses."""
    by_high_watermark: WatermarkTruncation | None
    """`None` without the follower's checkpoint."""
    findings: Rows[Finding]
    """What is wrong or uncertain."""
    headline: Headline


class Epoch(Answer):
    """One leader's part of a log. Where a broker has no answer, all three numbers are -1."""
    __slots__ = ()
    epoch: int
    """The leader epoch."""
    start_offset: int
    """Its first offset that is not deleted."""
    end_offset: int
    """One past its last: where the next epoch starts, or the log ends."""
    topic: str | None
    """The topic, if the folder's name tells it."""
    partition: int | None
    """The partition, likewise."""


class EpochEntry(Answer):
    __slots__ = ()
    epoch: int
    start_offset: int


class EpochReport(Answer):
    """The epochs of a partition, or the one that answers a question."""
    __slots__ = ()
    epochs: Rows[Epoch]
    """Oldest first."""
    summary: str
    """What they mean, as a sentence."""
    findings: Rows[Finding]
    """What is wrong or uncertain."""
    headline: Headline


class Estimate(Answer):
    """What the topic would take with one codec, going by the sample."""
    __slots__ = ()
    compression: str
    """The codec, at its default level."""
    size: int
    """The bytes in batches as they are."""
    size_batched: int
    """The bytes in batches of 64 KiB."""


class Example(Answer):
    """One record that shows a finding."""
    __slots__ = ()
    partition: int | None
    """Its partition, if the input tells."""
    offset: int | None
    """Its offset, if the input tells."""
    text: str
    """What there is to see."""


class Explanation(Answer):
    """The answer of `explain`, which depends on what the input is."""
    __slots__ = ()
    kind: Literal["payload", "message", "topic"]
    """Which of the two it is about."""
    form: list[str]
    """The layers that were taken off the input, outermost first."""
    framing: Literal["none", "confluent", "confluent-header", "apicurio", "apicurio-header", "glue", "avro-single-object", "avro-container"] | None
    """How the payload names its schema."""
    format: Literal["avro", "protobuf", "json", "text", "msgpack", "cbor", "kafka", "int32", "int64", "float64", "base64", "uuid", "connect-json", "windowed", "embedded-headers", "amqp"] | None
    """How its data is encoded."""
    schema_id: SchemaId
    """The id in its frame."""
    message_indexes: list[int] | None
    """The frame's choice of a Protobuf message."""
    message_type: str | None
    """The full name of that message."""
    value: Any
    """What it holds, as JSON text, in which long integers are exact. Of a message, the stack trace that was taken out of JSON."""
    typed_value: Any
    """The same with the logical types that most Avro libraries leave out, if that differs."""
    headers: list[list[Any]]
    """The headers of its record, each as text."""
    cause: str | None
    """Why a consumer fails: a finding's code, or the name of an error."""
    blame: Literal["record", "consumer", "reader"] | None
    """Whose failure that is."""
    other_causes: list[str]
    """Other causes that fit too."""
    findings: Rows[Finding]
    """The evidence and the fix for each."""
    schema: SchemaName | None
    """The schema that `value` was read with."""
    other_schemas: Rows[SchemaName]
    """Other schemas that the data fits."""
    schema_changes: Rows[SchemaChanges]
    """With a reader's schema, how that differs from the payload's own."""
    unknown_fields: Any
    """The Protobuf fields that the schema lacks, by path."""
    outline: Outline | None
    """What can be told without a schema."""
    errors: Rows[KnownError]
    """The errors that a message mentions."""
    skip_command: str | None
    """The command that moves a group past the record that a message names, if that is to blame."""
    headline: Headline
    verdict: Literal["pills", "consumer", "unknown", "damaged", "sound"]
    """The headline."""
    payloads: int
    """How many keys and values it is about."""
    records: int
    """The records that were read."""
    has_schemas: bool
    """Whether there were schemas to check the data inside the frames with."""
    profiles: Rows[PartProfile]
    """What each topic's keys and values are taken for."""
    groups: Rows[PayloadGroup]
    """The groups by partition, then values before keys, then by first offset."""
    skips: Rows[Skip]
    """The first runs of pills in each partition."""


class ExportReport(Answer):
    """What an export wrote."""
    __slots__ = ()
    records: int
    """The number of rows."""
    size: int
    """The bytes written."""
    aborted_records: int
    """The records of aborted transactions that were left out."""
    undecoded_records: int
    """The rows that have an `error`."""
    refused: bool
    """Whether nothing was written. The last finding says why."""
    findings: Rows[Finding]
    """What is wrong with the input."""
    headline: Headline


class FetchFailure(Answer):
    """How a fetch fails."""
    __slots__ = ()
    cause_offset: int | None
    """The offset of the first record at fault, which may be later in the batch that sticks."""
    resume_offset: int | None
    """The first offset from which a fetch gets past this batch; `None` if no fetch succeeds."""
    error_code: int | None
    """The error code in the response; `None` if the response has no error, or there is none."""
    error_name: str | None
    """That code's name."""
    broker_log: str | None
    """What the broker logs, starting with the level; `None` if it logs nothing."""
    client_effect: str
    """What the client does."""
    ways_out: list[str]
    """What would help; any one is enough."""


class Field(Answer):
    """A named span of bytes."""
    __slots__ = ()
    _OPTIONAL = ("decompressed_start","decompressed_end","file",)
    start: int
    """For a decompressed field, `start` and `end` are those of the compressed records."""
    end: int
    """One past its last byte."""
    path: str
    """Such as `records[2].headers[0].name`."""
    value: Any
    meaning: str | None
    """What the value means, where the number alone does not say."""
    batch: int
    """The position of its batch."""
    decompressed_start: int
    decompressed_end: int
    file: str
    """Its segment; only in a folder."""


class FieldChange(Answer):
    """How one field differs."""
    __slots__ = ()
    field: str
    """Its path, such as `lines.price`; empty for the whole value."""
    written: str | None
    """What the data has; `None` if it lacks the field."""
    expected: str | None
    """What the consumer's schema has; `None` if it lacks the field."""
    effect: Literal["read", "ignored", "default", "dropped", "misread", "fails"]
    """What comes of that."""


class FileReport(Answer):
    """The answer of `inspect` for such a file. It starts with the fields that a segment's has."""
    __slots__ = ()
    kind: str
    """What it is, such as `time-index`."""
    batches: int
    records: int
    first_offset: int | None
    """The lowest offset in an index or a list of epochs."""
    last_offset: int | None
    """The highest, likewise."""
    size: int
    """The number of its bytes."""
    title: str
    """What it is in words, such as 'a time index'."""
    description: str
    """What it is for."""
    entries: Rows[Answer]
    """What it holds; nothing if it cannot be read."""
    findings: Rows[Finding]
    """What is wrong with it, taken by itself."""
    headline: Headline


class Finding(FindingBase):
    """One thing that is wrong or worth knowing: where it is, what it means and what to do."""
    __slots__ = ()
    _OPTIONAL = ("frame","blame","unlisted","kind","count","is_lower_bound","likely_cause","examples",)
    code: str
    """The kind of finding."""
    severity: Literal["warning", "error"]
    """How bad it is."""
    file: str | None
    """The file, relative to the input; `None` for bytes without a name."""
    start: int | None
    """The first byte concerned."""
    end: int | None
    """One past the last byte concerned."""
    first_offset: int | None
    """The first offset concerned, where it can be told."""
    last_offset: int | None
    """The last offset concerned, inclusive."""
    frame: int | None
    """The number of the packet concerned in a capture, or of the first of several."""
    message: str
    """What is wrong."""
    fix: str
    """What to do about it."""
    kafka: str | None
    """What Kafka's own reader does at this point."""
    blame: Literal["record", "consumer", "reader"] | None
    """Whose failure it is, in a finding about payloads or an error message."""
    unlisted: Counts | None
    """The findings that this one stands for, at the end of a list that was cut."""
    kind: str | None
    """Which kind of its code it is, such as `new-producer`."""
    count: int
    """How many there are of what the message counts."""
    is_lower_bound: bool
    """Whether there may be more, as memory did not hold all the records."""
    likely_cause: str
    """What most likely led to it."""
    examples: list[Example]
    """The first few."""


class FormatChange(Answer):
    """A lasting change of format, such as a migration leaves."""
    __slots__ = ()
    partition: int | None
    """The partition, if it is known."""
    offset: int | None
    """Where the last format starts, if offsets are known."""
    to: str
    """The name of the last format, or of its framing."""


class GroupEvent(Answer):
    """One thing that happened to a group."""
    __slots__ = ()
    _TIMES = ("timestamp",)
    group: str
    """The group's id."""
    timestamp: int | None
    """When it was written."""
    message: str
    """The same in words."""
    event: Literal["commit", "offset-deleted", "rebalance", "group-deleted"]
    topic: str
    """The topic."""
    partition: int
    """The partition."""
    offset: int
    """The offset."""
    previous_offset: int | None
    """The one that held until then, unless compaction has removed it."""
    rewind: bool
    """Whether it took effect and moved the group backwards."""
    transaction: Literal["committed", "overtaken", "aborted", "open"] | None
    """How its transaction ended, if it was in one."""
    generation: int
    """The generation or epoch."""
    members: int
    """How many members it then had."""
    joined: list[str]
    """The ids of the new ones."""
    left: list[str]
    """The ids of those that left or timed out."""


class GroupMember(Answer):
    """One consumer of a group."""
    __slots__ = ()
    member_id: str
    """Its id in the group."""
    group_instance_id: str | None
    """The `group.instance.id` of a static member."""
    client_id: str
    """Its `client.id`."""
    host: str
    """The address that it connected from."""
    session_timeout_ms: int | None
    """Stored only for members that speak the classic protocol."""
    rebalance_timeout_ms: int | None
    """Its `max.poll.interval.ms`, where stored."""
    assignment: list[list[Any]]
    """Its topics and partitions. A topic whose name is in none of the directories has its id."""
    revoking: list[list[Any]]
    """What it has been asked to give up, and has not yet."""


class GroupOffset(Answer):
    """Where a group is in one partition. What needs the partition is `None` if no directory holds it."""
    __slots__ = ()
    _TIMES = ("commit_timestamp",)
    group: str
    """The group's id."""
    topic: str
    """The topic's name, or its id if none of the directories has the name."""
    partition: int
    """The partition."""
    offset: int | None
    """The committed offset, or a share group's start offset; `None` if there is none."""
    log_end_offset: int | None
    """The high watermark, which is what Kafka's tools show under this name."""
    lag: int | None
    """As Kafka counts it: the difference, less the records that a share group is done with."""
    owner: str | None
    """The id of the member that has the partition; the first one, in a share group."""
    state: Literal["Empty", "Stable", "Assigning", "Reconciling", "NotReady", "PreparingRebalance", "CompletingRebalance"] | None
    """The group's state."""
    log_start_offset: int | None
    """The first offset that can still be read."""
    lag_records: int | None
    """The records that are left to read: no markers, and none aborted, compacted or deleted."""
    lag_ms: int | None
    """From the timestamp of the first of them to the latest of their timestamps."""
    commit_timestamp: int | None
    """When the offset was committed."""
    leader_epoch: int | None
    """The leader epoch that was committed with it."""
    metadata: str | None
    """The text that was committed with it."""
    pending_offset: int | None
    """An offset that was committed in a transaction that is still open."""
    last_rewind: Rewind | None
    """The last commit that went backwards."""
    reset: OffsetReset | None
    """What a consumer does next, if the offset is missing or out of range."""


class GroupReport(Answer):
    """What the directories say about the groups."""
    __slots__ = ()
    summary: str
    """One sentence on the whole."""
    groups: Rows[Group]
    """By name."""
    offsets: Rows[GroupOffset]
    """By group, topic and partition."""
    history: Rows[GroupEvent]
    """If it was asked for: the events that have not been taken from the survey."""
    findings: Rows[Finding]
    """What is wrong or worth knowing."""
    headline: Headline


class Headline(Answer):
    """What a report comes to, as one line: `title`, a space and `text`."""
    __slots__ = ()
    tone: Literal["plain", "good", "warning", "error"]
    """How good or bad it is."""
    title: str
    """The first words, such as `Damaged:`."""
    text: str
    """The rest of the line."""


class HotKey(Answer):
    """A key with many records."""
    __slots__ = ()
    key: str
    """Its start, as text or hex."""
    records: int
    """It has at least so many."""


class Identity(Answer):
    """What an input is, without a scan."""
    __slots__ = ()
    kind: Literal["batches", "partition", "folder", "file", "cluster", "capture", "calls", "records", "payload", "message"]
    """Which kind of input it is."""
    form: list[str]
    """The layers that were taken off, outermost first, such as `['gzip', 'tar']`."""
    form_title: str | None
    """Those layers in words."""
    size: int | None
    """The bytes that a scan passes over; null for a stream, or inside a compressed file."""
    segments: int
    """The number of its segments."""
    folder: str | None
    """The path of one partition of a larger input."""
    broker: int | None
    """The id of that partition's broker, if its `meta.properties` is in the input."""
    topic: str | None
    """The topic, if all of it is of one partition."""
    partition: int | None
    """That partition."""


class KnownError(Answer):
    """One error that a text mentions."""
    __slots__ = ()
    name: str
    """Kafka's name for an error code, or a name such as `unknown-magic-byte`."""
    error_code: int | None
    """Kafka's number for it."""
    exception: str | None
    """The Java class that stands for that number."""
    blame: Literal["record", "consumer", "reader"] | None
    """Whose failure it is."""
    meaning: str
    """What it means."""
    usual_causes: list[str]
    """What usually lies behind it, the likeliest first."""
    fix: str
    """What to do."""
    command: str | None
    """The command that settles which cause it is."""


class LargeRecord(Answer):
    """A record that stands out by its size."""
    __slots__ = ()
    file: str | None
    """Its segment; in a capture, its topic and partition."""
    offset: int
    """Its offset; -1 if that is not known."""
    size: int
    """The bytes of its key, value and headers."""
    key: str | None
    """The start of its key, as printable text."""


class Report(Answer):
    """A summary of the intact batches of an input, and its findings."""
    __slots__ = ()
    _OPTIONAL = ("traffic","messages","partitions","leftovers",)
    kind: Literal["batches", "partition", "folder", "cluster", "capture", "request", "response", "envelope", "metadata-snapshot", "unknown"]
    """What the input is."""
    form: list[str]
    """The layers that were taken off the input, outermost first."""
    batches: int
    """The number of batches."""
    records: int
    """The number of records, control records included."""
    first_offset: int | None
    """The lowest offset of a record; of a batch, if all are empty."""
    last_offset: int | None
    """The highest offset, likewise."""
    files: int
    """The number of segments."""
    size: int
    """The bytes scanned."""
    min_timestamp: int | None
    """The earliest timestamp."""
    max_timestamp: int | None
    """The latest timestamp."""
    min_leader_epoch: int | None
    """The lowest leader epoch."""
    max_leader_epoch: int | None
    """The highest leader epoch."""
    control_records: int
    """Transaction markers and other control records."""
    transactional_records: int
    """Data records written in transactions."""
    tombstones: int
    """Data records with a null value."""
    null_keys: int
    """Data records with a null key."""
    records_with_headers: int
    """Data records with at least one header."""
    codecs: Rows[CodecUse]
    """One entry for each magic and codec in use."""
    profiles: Rows[PartProfile]
    """What each topic's keys and values are taken for."""
    largest_records: Rows[LargeRecord]
    """The largest records, largest first."""
    busiest_keys: Rows[BusiestKey]
    """The keys with the most records, as printable text. Keys seen once are left out."""
    busiest_producers: Rows[BusiestProducer]
    """The producer ids with the most records."""
    traffic: Traffic | None
    """The clients and their calls; only for a capture."""
    messages: Rows[MessageSummary]
    """The requests and responses; only for an input that is nothing else."""
    partitions: Rows[PartitionSummary]
    """The partitions in a folder. Left out of JSON if there are none."""
    leftovers: list[str]
    """The folders that are on their way out or in, and are not read. Likewise."""
    findings: Rows[Finding]
    """What is wrong."""
    headline: Headline


class Lost(Answer):
    """What the output no longer has, in numbers."""
    __slots__ = ()
    headers: dict[str, int]
    """The headers dropped, by name."""
    timestamps: int
    """The records whose timestamp was dropped or overwritten."""
    producer_ids: int
    """The distinct producer ids dropped."""
    markers: int
    """The transaction markers and other control records dropped."""
    aborted_records: int
    """The records of aborted transactions that now look like any other."""
    open_transaction_records: int
    """The same for transactions that are still open where the input ends."""
    empty_batches: int
    """The batches dropped because compaction had emptied them."""
    records_before_fetch_offset: int
    """The records left out because they come before the fetch offset."""


class MessageSummary(Answer):
    """One request or response."""
    __slots__ = ()
    start: int
    """Its first byte."""
    end: int
    """One past its last byte."""
    starts_with: str
    """What it starts with: `size`, `header` or `body`."""
    direction: str
    """`request` or `response`."""
    api: str
    """The name of its API; for an unknown key, `Api` and the number."""
    api_version: int
    """The lowest version that it can be."""
    max_api_version: int
    """The highest, since a response does not say and versions can share a layout."""
    correlation_id: int | None
    """The number that pairs a request with its response."""
    client_id: str | None
    """The name that a request's client gave itself."""
    errors: list[str]
    """The names of a response's errors."""


class OffsetAnswer(Answer):
    """What a broker answers. A number that has no value is -1, as it is there."""
    __slots__ = ()
    offset: int
    """The offset."""
    timestamp: int
    """The timestamp of the record there, if a record was looked for."""
    leader_epoch: int
    """The leader epoch at that offset."""
    topic: str | None
    """The topic, if the folder's name tells it."""
    partition: int | None
    """The partition, likewise."""
    summary: str
    """What the answer means, as a sentence."""
    findings: Rows[Finding]
    """What is wrong or uncertain."""
    headline: Headline


class OffsetCheckpointEntry(Answer):
    __slots__ = ()
    topic: str
    partition: int
    offset: int


class OffsetEntry(Answer):
    __slots__ = ()
    offset: int
    position: int
    """Negative only in a damaged index."""


class OffsetReset(Answer):
    """Where each setting of `auto.offset.reset` lands."""
    __slots__ = ()
    reason: Literal["no-commit", "before-start", "after-end"]
    """Why it applies."""
    deleted_offsets: int
    """The offsets from the commit to the log start, which no setting brings back."""
    earliest: int
    """Where `earliest` lands."""
    latest: int
    """Where `latest` lands."""
    skipped_records: int | None
    """The records between the two, which `latest` skips and `earliest` reads."""
    none: str
    """What the Java consumer throws with `none`."""
    message: str
    """All of that in words."""


class OffsetsBefore(Answer):
    """What a broker up to 3.9 answers."""
    __slots__ = ()
    offsets: list[int]
    """Base offsets of segments and perhaps the log end, highest first."""
    fallback: int | None
    """The earliest offset, if there are none."""
    topic: str | None
    """The topic, if the folder's name tells it."""
    partition: int | None
    """The partition, likewise."""
    summary: str
    """What the answer means, as a sentence."""
    findings: Rows[Finding]
    """What is wrong or uncertain."""
    headline: Headline


class Outline(Answer):
    """A guess at data whose schema is not at hand."""
    __slots__ = ()
    _OPTIONAL = ("message_indexes","fields","strings",)
    framing: Literal["none", "confluent", "confluent-header", "apicurio", "apicurio-header", "glue", "avro-single-object", "avro-container"]
    """How it names its schema."""
    format: Literal["avro", "protobuf", "json", "text", "msgpack", "cbor", "kafka", "int32", "int64", "float64", "base64", "uuid", "connect-json", "windowed", "embedded-headers", "amqp"]
    """Protobuf if it parses as that, else Avro."""
    message_indexes: list[int] | None
    """Protobuf's choice of message."""
    fields: Any
    """Protobuf's fields by number."""
    strings: list[str] | None
    """The runs of text that have their length before them, as Avro's strings do."""


class PartProfile(Answer):
    """What the keys or the values of a topic are taken for."""
    __slots__ = ()
    topic: str | None
    """The topic, if it is known."""
    part: Literal["key", "value"]
    """Keys or values."""
    format: Literal["text", "json", "int32", "int64", "float64", "uuid", "msgpack", "cbor", "windowed", "bytes", "schema"] | None
    """`None` if no format prevails, so that each payload is judged by itself."""
    framing: Literal["none", "confluent", "confluent-header", "apicurio", "apicurio-header", "glue", "avro-single-object", "avro-container"] | None
    """The framing of most of them, if they are data of schemas."""
    basis: Literal["stated", "subjects", "sample"] | None
    """What decided it; `None` if the sample has only nulls."""
    changes: list[FormatChange]
    """The partitions whose selected records end in another format than they start in."""


class PartitionAudit(Answer):
    """What one partition holds."""
    __slots__ = ()
    partition: int | None
    """Its number, if the input tells."""
    records: int
    """Its records, aborted ones too."""
    size: int
    """The bytes of its batches."""
    tombstones: int
    """The records with a null value."""
    dirty_share: float | None
    """Of a compacted log's closed segments, the share of bytes that the cleaner has not passed."""
    segments: list[SegmentAge]
    """The oldest first. A cluster or a dump shows none, and has one for all its records."""


class PartitionSummary(Answer):
    """Where one partition's log starts and ends."""
    __slots__ = ()
    topic: str | None
    """The topic, if the folder's name tells it."""
    partition: int | None
    """The partition, likewise."""
    folder: str
    """Its folder within the input; empty if it is the input."""
    log_start_offset: int
    """The first offset that is not deleted."""
    high_watermark: int | None
    """From its checkpoint, which may be stale; `None` without one."""
    log_end_offset: int
    """One past the last offset."""
    segments: int
    """The number of its live segments."""
    size: int
    """Their bytes."""
    leftovers: list[str]
    """The names of the files in it that a broker would not load."""


class Partitioning(Answer):
    """A partitioner and a partition count that placed some of a topic's keys."""
    __slots__ = ()
    partitioner: Literal["murmur2", "crc32", "fnv1a"]
    """The hash."""
    partitions: int
    """The partitions that it chose from."""


class PayloadGroup(Answer):
    """Keys or values of one partition that are alike."""
    __slots__ = ()
    topic: str | None
    """The topic, if it is known."""
    partition: int | None
    """The partition, if it is known."""
    part: Literal["key", "value"]
    """Keys or values."""
    framing: Literal["none", "confluent", "confluent-header", "apicurio", "apicurio-header", "glue", "avro-single-object", "avro-container"]
    """How they name their schema."""
    format: Literal["avro", "protobuf", "json", "text", "msgpack", "cbor", "kafka", "int32", "int64", "float64", "base64", "uuid", "connect-json", "windowed", "embedded-headers", "amqp"] | None
    """How they are encoded; `None` for null."""
    schema_id: SchemaId
    """The id in their frames."""
    cause: str | None
    """Why the topic's consumers fail on them."""
    blame: Literal["record", "consumer", "reader"] | None
    """Whose failure that is. Without a cause, [`Blame::Reader`] says that they were not checked."""
    count: int
    """How many there are."""
    first_offset: int
    """The lowest offset; -1 if none is known."""
    last_offset: int
    """The highest offset."""
    first_timestamp: int | None
    """The earliest timestamp."""
    last_timestamp: int | None
    """The latest timestamp."""
    traits: list[Trait]
    """If they fail, what sets them apart from the topic's sound records."""
    ranges: list[list[int]]
    """The runs of them, as first and last offsets."""
    more_ranges: bool
    """Whether there are more runs than are listed."""


class PayloadReport(Answer):
    """An explanation, with the fields that scripts expect of every answer of `inspect`."""
    __slots__ = ()
    kind: Literal["payload", "message", "topic"]
    """Which of the two it is about."""
    form: list[str]
    """The layers that were taken off the input, outermost first."""
    framing: Literal["none", "confluent", "confluent-header", "apicurio", "apicurio-header", "glue", "avro-single-object", "avro-container"] | None
    """How the payload names its schema."""
    format: Literal["avro", "protobuf", "json", "text", "msgpack", "cbor", "kafka", "int32", "int64", "float64", "base64", "uuid", "connect-json", "windowed", "embedded-headers", "amqp"] | None
    """How its data is encoded."""
    schema_id: SchemaId
    """The id in its frame."""
    message_indexes: list[int] | None
    """The frame's choice of a Protobuf message."""
    message_type: str | None
    """The full name of that message."""
    value: Any
    """What it holds, as JSON text, in which long integers are exact. Of a message, the stack trace that was taken out of JSON."""
    typed_value: Any
    """The same with the logical types that most Avro libraries leave out, if that differs."""
    headers: list[list[Any]]
    """The headers of its record, each as text."""
    cause: str | None
    """Why a consumer fails: a finding's code, or the name of an error."""
    blame: Literal["record", "consumer", "reader"] | None
    """Whose failure that is."""
    other_causes: list[str]
    """Other causes that fit too."""
    findings: Rows[Finding]
    """The evidence and the fix for each."""
    schema: SchemaName | None
    """The schema that `value` was read with."""
    other_schemas: Rows[SchemaName]
    """Other schemas that the data fits."""
    schema_changes: Rows[SchemaChanges]
    """With a reader's schema, how that differs from the payload's own."""
    unknown_fields: Any
    """The Protobuf fields that the schema lacks, by path."""
    outline: Outline | None
    """What can be told without a schema."""
    errors: Rows[KnownError]
    """The errors that a message mentions."""
    skip_command: str | None
    """The command that moves a group past the record that a message names, if that is to blame."""
    batches: int
    records: int
    first_offset: int | None
    last_offset: int | None
    headline: Headline


class Place(Answer):
    """Where a record or a batch is from."""
    __slots__ = ()
    _OPTIONAL = ("api","api_version","client_id","correlation_id","topic_id","refused","connection","frame","time",)
    topic: str | None
    partition: int | None
    api: str
    """From here on, only for what a request or a response carried: `produce`, `fetch` or `share_fetch`."""
    api_version: int
    client_id: str | None
    correlation_id: int | None
    topic_id: str | None
    refused: str | None
    """The error with which the broker refused that produce, such as `NOT_LEADER_OR_FOLLOWER`."""
    connection: str | None
    """From here on, only in a capture."""
    frame: int
    """The packet that completed its message, numbered from 1 as in Wireshark."""
    time: int | None
    """When that packet was captured, in milliseconds since 1970."""


class Printed(Answer):
    """The next part of the output."""
    __slots__ = ()
    output: str
    """For standard output."""
    errors: str
    """For standard error."""


class Problem(Answer):
    """Why a key or value cannot be read."""
    __slots__ = ()
    _OPTIONAL = ("blame",)
    cause: str
    blame: str
    """`reader` if recordscope only lacks a schema or a key to read it."""
    message: str
    value: Any
    """What it holds after all."""
    base64: str | None


class Producer(Answer):
    """A producer's state, as DescribeProducers gives it. A number that has no value is -1."""
    __slots__ = ()
    _TIMES = ("last_timestamp",)
    producer_id: int
    """Its id."""
    producer_epoch: int
    """Its latest epoch."""
    last_sequence: int
    """The sequence number of its last record in that epoch."""
    last_timestamp: int
    """The timestamp of its last batch or marker."""
    coordinator_epoch: int
    """The epoch of the coordinator that wrote its last marker."""
    current_txn_start_offset: int
    """Where its open transaction starts."""
    sequence_gaps: int
    """Its batches that skip sequence numbers."""
    duplicates: int
    """Its batches that repeat sequence numbers."""


class ProducerEntry(Answer):
    __slots__ = ()
    producer_id: int
    producer_epoch: int
    last_sequence: int
    last_offset: int
    """The end of its last batch of data; -1 if it has written none in this epoch."""
    offset_delta: int
    """That batch's last offset less its first."""
    timestamp: int
    coordinator_epoch: int
    transaction_first_offset: int
    """Where its open transaction starts; -1 for none."""


class PullReport(Answer):
    """What `pull` has saved."""
    __slots__ = ()
    partitions: Rows[PulledPartition]
    """By topic and number."""
    findings: Rows[Finding]
    """What is uncertain."""
    headline: Headline


class PulledPartition(Answer):
    """What `pull` has saved of one partition."""
    __slots__ = ()
    topic: str
    """Its topic."""
    partition: int
    """Its number."""
    log_start_offset: int
    """The first offset in its folder."""
    log_end_offset: int
    """One past the last."""
    batches: int
    """The batches that this run has added."""
    size: int
    """Their bytes."""


class RawRecord(Answer):
    """A record of a batch, with its key, its value and its headers' values in base64."""
    __slots__ = ()
    offset: int
    timestamp: int
    key: str | None
    value: str | None
    headers: list[list[Any]]


class Recovery(Answer):
    """Recovery cuts a log at the first wrong checksum or length, and deletes all later segments. It runs after a crash, on the segments from the recovery point on."""
    __slots__ = ()
    file: str | None
    """The segment that it would cut."""
    position: int
    """The byte at which it would."""
    offsets: list[int] | None
    """The first and last offset of the intact batches that would go too, if there are any."""
    batches: int
    """The number of those batches."""
    records: int
    """Their records."""
    size: int
    """Their bytes."""


class ReframeReport(Answer):
    """What was done. A record counts once, under the worst that happened to its key or value."""
    __slots__ = ()
    records: int
    """The records that were read; 1 for a lone payload."""
    changed: int
    """Those that were rewritten."""
    unchanged: int
    """Those that needed nothing."""
    unrepaired: int
    """Those that could not be repaired, and were kept as they were, or with `only_repaired` left out."""
    superseded: int
    """With `only_repaired`, those left out because compaction keeps a later record of their key."""
    uncommitted: int
    """With `only_repaired`, those in need of repair that are aborted, open or refused."""
    unchecked: int
    """The changed ones that could not be checked by decoding, for want of their schema."""
    refused: bool
    """Whether there is no output. The last finding says why."""
    schema_id: SchemaId
    """The id that a lone payload now has."""
    headers: HeaderList
    """The framing headers that a lone payload needs; in JSON, the values are base64."""
    registrations: Rows[Registration]
    """The requests that would register the schemas that have no id yet. None is ever sent."""
    findings: Rows[Finding]
    """Each record that could not be repaired, and damage to the log."""
    headline: Headline


class Registration(Answer):
    """A request to Confluent's registry."""
    __slots__ = ()
    method: str
    """Always `POST`."""
    path: str
    """The path below the registry's URL."""
    body: str
    """The JSON to send."""
    command: str
    """The same as a command for a POSIX shell."""


class Replica(Answer):
    """One of the two logs."""
    __slots__ = ()
    log_start_offset: int
    """The first offset that is not deleted."""
    high_watermark: int | None
    """From its checkpoint, which may be stale."""
    log_end_offset: int
    """One past the last offset."""
    leader_epoch: int | None
    """Its latest leader epoch."""
    only_here: Affected
    """The records that it has and the other lacks, in the offsets that both cover."""


class Request(Answer):
    """A request, and what came of it."""
    __slots__ = ()
    _TIMES = ("time",)
    time: int | None
    """When its last packet was captured, in milliseconds since 1970."""
    connection: str | None
    """`client -> broker`, each as an address and a port."""
    api: str
    """Kafka's name, such as `ListOffsets`; for an unknown key, `Api` and the number."""
    api_version: int
    """The version of that API."""
    correlation_id: int
    """The number that pairs it with its response; -1 for a lone body, which has none."""
    client_id: str | None
    """The name that the client gives itself."""
    latency_ms: float | None
    """From its last packet to the response's; `None` without a response."""
    errors: list[CallError]
    """The error codes in the response, other than 0."""
    api_key: int
    """The API's number."""
    frame: int | None
    """Its last packet, numbered from 1 as in Wireshark."""
    response_frame: int | None
    """That of the response."""
    request_size: int | None
    """What its size field says."""
    response_size: int | None
    """That of the response."""
    incomplete: bool
    """Whether bytes of either are not in the capture, so that errors and partitions may be missing."""
    acks: int | None
    """For a produce. With 0 there is no response."""
    group: str | None
    """The consumer group that it names."""
    partitions: list[CallPartition]
    """The partitions that it or the response names; for Metadata, the topics."""


class Rewind(Answer):
    """A commit below the one before it."""
    __slots__ = ()
    to: int
    """The offset after."""
    timestamp: int | None
    """When it was committed."""


class Round(Answer):
    """One exchange in which the leader tells the follower that their logs part."""
    __slots__ = ()
    follower_epoch: int
    """The epoch of the follower's last batch."""
    leader_epoch: int
    """The leader's largest epoch up to that."""
    end_offset: int
    """Where that ends on the leader."""
    truncate_to: int
    """Where the follower then cuts its log."""


class SalvageReport(Answer):
    """What was kept and what is lost."""
    __slots__ = ()
    kept: list[list[int]]
    """The first and last offset of each run of batches that was written."""
    lost: list[list[int]]
    """Likewise for what was damaged. In a compacted log, some of these had no record."""
    may_have_lost_more: bool
    """Whether more may be lost than `lost` has: at either end, or where compaction hides it."""
    batches: int
    """The number of batches written."""
    records: int
    """Their records, control records included."""
    size: int
    """Their bytes."""
    recovery: Recovery | None
    """What a broker's own recovery would do; `None` if it would cut nothing."""
    files: list[str]
    """The names of the files, in the order of writing."""
    refused: bool
    """Whether there is nothing to write: no batch is intact, the input is not one partition, or it is KRaft's log with a hole."""
    findings: Rows[Finding]
    """What is wrong with the input."""
    headline: Headline


class SchemaChanges(Answer):
    """How the reader's schema differs from one that has written data."""
    __slots__ = ()
    schema_id: SchemaId
    """The id of the writer's schema."""
    title: str
    """How a sentence refers to that schema."""
    fields: list[FieldChange]
    """The fields that differ."""


class SchemaInfo(Answer):
    """One schema of a set."""
    __slots__ = ()
    id: SchemaId
    """Its id in a registry."""
    guid: str
    """The stated GUID, or else the one that Confluent's registry would give this very text."""
    subject: str | None
    """A subject that it is registered under."""
    version: int | None
    """Its version there."""
    file: str | None
    """The file that it came from."""
    format: Literal["avro", "protobuf", "json", "text", "msgpack", "cbor", "kafka", "int32", "int64", "float64", "base64", "uuid", "connect-json", "windowed", "embedded-headers", "amqp"]
    """Its language."""
    name: str | None
    """The full name of its record or first message."""
    error: str | None
    """Why it does not compile."""


class SchemaName(Answer):
    """A schema, as a report names it."""
    __slots__ = ()
    id: SchemaId
    """Its id in a registry."""
    subject: str | None
    """A subject that it is registered under."""
    version: int | None
    """Its version there."""
    file: str | None
    """The file that it came from."""
    name: str | None
    """The full name of its record or message."""


class SchemaUse(Answer):
    """The keys or values that name one schema."""
    __slots__ = ()
    part: Literal["key", "value"]
    """Keys or values."""
    schema_id: SchemaId
    """`None` stands for all further ids, where there are too many to tell apart."""
    records: int
    """How many there are."""
    first_offset: int
    """The offset of the first."""


class SegmentAge(Answer):
    """A segment as retention sees it."""
    __slots__ = ()
    file: str | None
    """Its path within the input."""
    first_offset: int
    """Where its first batch starts."""
    last_offset: int
    """Where its last batch ends."""
    records: int
    """Its records."""
    size: int
    """The bytes of its batches."""
    largest_timestamp: int
    """What `retention.ms` goes by; -1 if it has no timestamps."""


class Shape(Answer):
    """The shape of the selected records. Its size does not depend on the input's."""
    __slots__ = ()
    strip: list[Stretch]
    """The batches and the damage, in order."""
    times: list[Bar]
    """The records by timestamp, in bars of one width. Empty bars are left out."""
    sizes: list[Bar]
    """The data records by the bytes of their key, value and headers, in bars that double in width."""
    codecs: list[list[Any]]
    """The records by codec, in the order that the codecs are met."""
    schema_ids: list[SchemaUse]
    """The ids that frames name, keys before values."""
    findings: list[Finding]
    """Why a filter that decodes may have missed records. Damage is in `strip`."""


class Skip(Answer):
    """A run of poison pills, with no sound record among them."""
    __slots__ = ()
    topic: str | None
    """The topic, if it is known."""
    partition: int | None
    """The partition, if it is known."""
    first_offset: int
    """Where a consumer gets stuck."""
    last_offset: int
    """The last pill of the run."""
    records: int
    """How many records the command skips."""
    command: str
    """Moves a stopped group that is stuck there to the offset after it."""


class Stretch(Answer):
    """Neighbouring batches and damaged spans. In a small input each is a stretch of its own."""
    __slots__ = ()
    file: str | None
    """The segment that it starts in."""
    start: int
    """Its position there."""
    size: int
    """Its bytes."""
    damaged_size: int
    """Those of them that an error is about."""
    first_damage: Damage | None
    """Where the first of those are."""
    batches: int
    """Its intact batches."""
    records: int
    """Their selected records."""
    first_offset: int | None
    """The offset that it starts with."""
    last_offset: int | None
    """The offset that it ends with."""
    codecs: list[Literal["none", "gzip", "snappy", "lz4", "zstd"]]
    """The codecs in use."""
    min_leader_epoch: int | None
    """The lowest leader epoch."""
    max_leader_epoch: int | None
    """The highest leader epoch."""
    transactional_records: int
    """Data records written in transactions."""
    commits: int
    """Markers that commit a transaction."""
    aborts: int
    """Markers that abort one."""


class TimeEntry(Answer):
    __slots__ = ()
    timestamp: int
    offset: int


class TopicAudit(Answer):
    """What one topic holds."""
    __slots__ = ()
    topic: str | None
    """Its name, if the input tells."""
    records: int
    """Its records, aborted ones too."""
    size: int
    """The bytes of its batches."""
    settings: dict[str, str]
    """Its settings for retention, compaction and compression. KRaft's log lacks a broker's defaults."""
    partitioning: list[Partitioning]
    """What placed its keys. Empty if no known hash did, or the keys are too few to tell."""
    hot_keys: list[HotKey]
    """The keys with the most records."""
    partitions: list[PartitionAudit]
    """Those that hold a record."""
    cost: Cost | None
    """`None` for a selection, and for an input without the stored batches, such as a dump."""


class Traffic(Answer):
    """The calls in a capture."""
    __slots__ = ()
    packets: int
    """The packets of any protocol."""
    connections: int
    """The connections with Kafka's calls."""
    requests: int
    """The number of requests."""
    first_time: int | None
    """When the first message was captured, in milliseconds since 1970."""
    last_time: int | None
    """When the last one was."""
    clients: list[Client]
    """By client id, then by address."""


class Trait(Answer):
    """Something that many records of a group have, and sound records of the topic rarely or never."""
    __slots__ = ()
    kind: Literal["header", "client_id", "producer_id"]
    """What it is."""
    name: str | None
    """The header's name."""
    value: str
    """The value, as printable text."""
    records: int
    """The records of the group that have it."""
    sound_records: int
    """The sound records that were read and have it."""


class Transaction(Answer):
    """What one transaction wrote to one partition."""
    __slots__ = ()
    _TIMES = ("last_timestamp",)
    producer_id: int
    """Its producer."""
    first_offset: int
    """The base offset of its first batch that compaction has left."""
    last_offset: int
    """The offset of its marker; while it is open, of its last record."""
    state: Literal["committed", "aborted", "open"]
    """How it ended."""
    producer_epoch: int
    """The producer's epoch in its first batch."""
    records: int
    """Its records that are in the segments."""
    last_timestamp: int
    """The timestamp at `last_offset`."""
    abort_command: str | None
    """What ends it by force, if it is open and its marker cannot have been lost."""


class TransactionReport(TransactionReportBase):
    """The transactions and producers of a partition."""
    __slots__ = ()
    last_stable_offset: int
    """Where `read_committed` consumers stop."""
    held_back_by: int | None
    """The producer that keeps that below the high watermark."""
    log_start_offset: int
    """The first offset that is not deleted."""
    high_watermark: int
    """From its checkpoint, which may be stale; without one, the log end."""
    log_end_offset: int
    """One past the last offset."""
    topic: str | None
    """The topic, if the folder's name tells it."""
    partition: int | None
    """The partition, likewise."""
    summary: str
    """What it comes to, in a sentence or two."""
    transactions: Rows[Transaction]
    """By first offset. A marker without batches is no transaction."""
    producers: Rows[Producer]
    """By id, with those that a broker would have expired by now."""
    findings: Rows[Finding]
    """What is wrong or uncertain."""
    headline: Headline


class VerifyReport(Answer):
    """What was checked, and what is wrong."""
    __slots__ = ()
    directories: int
    """The number of log directories."""
    partitions: int
    """The number of partitions."""
    segments: int
    """The number of segments and KRaft snapshots."""
    batches: int
    """The number of intact batches."""
    records: int
    """Their records, control records included."""
    size: int
    """The bytes of the segments."""
    leftovers: int
    """The files that a broker would not load, which are not checked."""
    errors: int
    """The number of errors, listed or not."""
    warnings: int
    """The number of warnings, likewise."""
    findings: Rows[Finding]
    """The first findings. The steps have them all."""
    headline: Headline


class WatermarkTruncation(Answer):
    """What the follower would do if it went by its high watermark alone, as before Kafka 0.11."""
    __slots__ = ()
    truncate_to: int
    """Its high watermark."""
    lost: Affected
    """The data records from there on."""
    lost_though_shared: Affected
    """Those of them that the leader has too. They are gone for good only if the follower becomes the leader before it has fetched them again."""
    left_different: Affected
    """The records before it that differ from the leader's, and would stay."""
