// Generated from the Rust types by `cargo xtask types`. Do not edit.

/** Decoded data, as in JSON. An integer beyond 2^53 is a `bigint`. */
export type Value = null | boolean | number | bigint | string | Value[] | { [name: string]: Value };

/** A schema's number, or its UUID. */
export type SchemaId = number | bigint | string;

/** Names may repeat within a record. */
export type Header = [name: string, value: Uint8Array | null];

type HeaderList = Header[];

export interface AbortedEntry {
  version: number;
  producer_id: bigint;
  first_offset: bigint;
  last_offset: bigint;
  last_stable_offset: bigint;
}

/** Some records, and the offsets that they lie between. */
export interface Affected {
  /** How many. */
  records: number;
  /** The offset of the first. */
  first_offset: bigint | null;
  /** The offset of the last. */
  last_offset: bigint | null;
}

/** A client's calls of one API and version. */
export interface ApiUse {
  /** Kafka's name for the API. */
  api: string;
  /** The version. */
  api_version: number;
  /** The number of requests. */
  requests: number;
  /** The longest wait for a response. */
  max_latency_ms: number | null;
}

/** What is wrong with topics whose bytes are intact. */
export interface AuditReport {
  /** The records that were compared with each other. */
  records: number;
  /** Whether filters left some of the input out. */
  is_selection: boolean;
  /** The worst first. */
  findings: Finding[];
  /** What was left out, or cannot be told from this input. */
  notes: string[];
  /** The largest first. */
  topics: TopicAudit[];
  headline: Headline;
}

/** The records whose timestamp or size lies in a range. */
export interface Bar {
  /** The least of the range. */
  least: bigint;
  /** Its greatest. */
  greatest: bigint;
  /** How many there are. */
  records: number;
}

/** What decided a profile. */
export type Basis = "stated" | "subjects" | "sample";

/** The values that Kafka's Java client reports. Fields that a magic lacks are -1 or false. */
export interface BatchFields {
  /** Its segment; only in a folder. */
  file?: string;
  position: number;
  size: number;
  magic: 0 | 1 | 2;
  base_offset: bigint;
  last_offset: bigint;
  compression: Compression;
  timestamp_type: "none" | "create" | "log_append";
  max_timestamp: bigint;
  partition_leader_epoch: number;
  producer_id: bigint;
  producer_epoch: number;
  base_sequence: number;
  transactional: boolean;
  control: boolean;
  delete_horizon: bigint | null;
  crc: number;
  /** False only where checksums are being ignored. */
  crc_valid: boolean;
}

/** A batch; below magic 2, a top-level message. */
export interface BatchLine {
  /** Its segment; only in a folder. */
  file?: string;
  position: number;
  size: number;
  magic: 0 | 1 | 2;
  base_offset: bigint;
  last_offset: bigint;
  compression: Compression;
  timestamp_type: "none" | "create" | "log_append";
  max_timestamp: bigint;
  partition_leader_epoch: number;
  producer_id: bigint;
  producer_epoch: number;
  base_sequence: number;
  transactional: boolean;
  control: boolean;
  delete_horizon: bigint | null;
  crc: number;
  /** False only where checksums are being ignored. */
  crc_valid: boolean;
  /** Only for what a request, a response or another tool's output carried. */
  topic?: string | null;
  partition?: number | null;
  /** From here on, only for what a request or a response carried: `produce`, `fetch` or `share_fetch`. */
  api?: string;
  api_version?: number;
  client_id?: string | null;
  correlation_id?: number | null;
  topic_id?: string | null;
  /** The error with which the broker refused that produce, such as `NOT_LEADER_OR_FOLLOWER`. */
  refused?: string | null;
  /** From here on, only in a capture. */
  connection?: string | null;
  /** The packet that completed its message, numbered from 1 as in Wireshark. */
  frame?: number;
  /** When that packet was captured, in milliseconds since 1970. */
  time?: number | null;
  /** False says that its offsets only count from 0. */
  offsets_known?: boolean;
  /** Only with `--records`. */
  records?: RawRecord[];
}

/** Whose failure it is that a payload is not read. */
export type Blame = "record" | "consumer" | "reader" | null;

/** The batches that one step read. With these, a reader finds any row again without a scan. */
export interface Block {
  /** Their segment. */
  file: string | null;
  /** Their topic, if it is known. */
  topic: string | null;
  /** Their partition, likewise. */
  partition: number | null;
  /** In a capture, the packet that completed their message. */
  frame: number | null;
  /** The position of the first one there; `None` for record sets, where no scan can start. */
  start: number | null;
  /** How many they are. */
  batches: number;
  /** Their selected records. */
  records: number;
  /** The highest offset among those. */
  last_offset: bigint | null;
  /** The latest timestamp among those. */
  max_timestamp: bigint | null;
}

/** What `build` wrote. */
export interface BuildReport {
  /** The number of batches. */
  batches: number;
  /** The number of records. */
  records: number;
  /** The bytes written. */
  size: number;
  /** The refusal, if there is one. */
  findings: Finding[];
  headline: Headline;
}

/** A key or producer with many records. */
export interface BusiestKey {
  /** The key or producer id. */
  id: string;
  /** The number of its records. */
  records: number;
  /** The bytes of their keys, values and headers. */
  size: number;
  /** False if there were too many distinct ones to count them all: it has at least these. */
  exact: boolean;
}

/** A key or producer with many records. */
export interface BusiestProducer {
  /** The key or producer id. */
  id: bigint;
  /** The number of its records. */
  records: number;
  /** The bytes of their keys, values and headers. */
  size: number;
  /** False if there were too many distinct ones to count them all: it has at least these. */
  exact: boolean;
}

/** An error code, and what it is about. */
export interface CallError {
  /** Kafka's number. */
  code: number;
  /** Kafka's name, such as `OFFSET_OUT_OF_RANGE`. */
  name: string;
  /** `None` for the whole call, or where the capture does not name the topic. */
  topic: string | null;
  /** `None` for a whole call or topic. */
  partition: number | null;
}

/** What a call did with one partition. */
export interface CallPartition {
  /** `None` where the call gives only an id, and the capture does not name it. */
  topic: string | null;
  /** The topic's id, where the call has one. */
  topic_id: string | null;
  /** The partition. */
  partition: number | null;
  /** The offset that was fetched, assigned, committed or looked up. */
  offset: bigint | null;
  /** The bytes of the batches that were produced or fetched. */
  records_size: number;
}

/** One client id at one address. */
export interface Client {
  /** The name that it gives itself. */
  client_id: string | null;
  /** Its IP address. */
  host: string;
  /** Its library, as it says in ApiVersions from v3. */
  software: string | null;
  /** That library's version. */
  software_version: string | null;
  /** The number of its requests. */
  requests: number;
  /** One entry for each API and version that it uses. */
  apis: ApiUse[];
  /** How often it got each error, by name. */
  errors: Record<string, number>;
}

/** The batches of one magic and codec. */
export interface CodecUse {
  /** The magic. */
  magic: number;
  /** The codec. */
  compression: Compression;
  /** The number of batches. */
  batches: number;
  /** The number of records. */
  records: number;
  /** Their bytes as stored. */
  size: number;
  /** The bytes that they would take without compression. */
  uncompressed_size: number;
  /** `uncompressed_size` over `size`, to two decimals. */
  ratio: number;
}

/** What became of a commit in a transaction. */
export type CommitOutcome = "committed" | "overtaken" | "aborted" | "open";

/** The answer for one broker and one client. */
export interface CompatAnswer {
  /** What it comes to. */
  outcome: FetchOutcome;
  /** The newest magic that the client gets, or would have got; `None` without data. */
  magic: number | null;
  /** Where the client sticks: the first offset that no fetch delivers. */
  first_failing_offset: bigint | null;
  /** The broker's release. */
  broker: string;
  /** The client's release, if it was named by one. */
  client: string | null;
  /** The Fetch version that the client sends. */
  fetch_version: number;
  /** How it fails, if it does. */
  failure: FetchFailure | null;
  /** The failure, or a warning for each kind of loss; in a single answer, also damage in the data. */
  findings: Finding[];
  /** The bytes as stored. */
  size: number;
  /** The bytes after the conversion. Compressed, a broker's differ a little. */
  converted_size: number | null;
  /** What the conversion loses. */
  lost: Lost | null;
  headline: Headline;
}

/** One cell of the matrix. */
export interface CompatCell {
  /** The broker releases that it stands for. */
  brokers: string;
  /** The client releases that it stands for. */
  clients: string;
  /** What it comes to. */
  outcome: FetchOutcome;
  /** The newest magic that the client gets, or would have got; `None` without data. */
  magic: number | null;
  /** Where the client sticks: the first offset that no fetch delivers. */
  first_failing_offset: bigint | null;
  /** The broker's release. */
  broker: string;
  /** The client's release, if it was named by one. */
  client: string | null;
  /** The Fetch version that the client sends. */
  fetch_version: number;
  /** How it fails, if it does. */
  failure: FetchFailure | null;
  /** The failure, or a warning for each kind of loss; in a single answer, also damage in the data. */
  findings: Finding[];
  /** Whether headers silently vanish. */
  drops_headers: boolean;
}

/** The answers for many brokers and clients. */
export interface CompatMatrix {
  /** Broker by broker, then client by client. */
  matrix: CompatCell[];
  /** The names of the headers in the data, as printable text. */
  header_names: string[];
  /** Damage in the data. */
  findings: Finding[];
  headline: Headline;
}

/** The answer of `compat`. */
export type CompatReport = CompatAnswer | CompatMatrix;

export type Compression = "none" | "gzip" | "snappy" | "lz4" | "zstd";

/** A group and its members. */
export interface ConsumerGroup {
  /** Its id. */
  group: string;
  /** Its kind. */
  protocol: Protocol;
  /** `None` if these directories do not hold its members. */
  state: GroupState | null;
  /** A classic group's generation, or another's epoch. */
  generation: number | null;
  /** The assignor that a classic group agreed on, or that another's members ask for. */
  assignor: string | null;
  /** By id. */
  members: GroupMember[];
}

/** The answer of `diff --content`, for a source and its copy. */
export interface ContentDiffReport {
  /** The records of the source, without aborted ones. */
  source_records: number;
  /** Those of the copy. */
  copy_records: number;
  /** The records that are in the source and not in the copy, also because it lags or starts later. */
  missing: number;
  /** The records that are in the copy and not in the source. */
  extra: number;
  /** The further times that the copy has a record of the source. */
  doubled: number;
  /** The fewest records of the copy that would have to move to be in the source's order. */
  reordered: number;
  /** Whether decoded values were compared, and not the bytes behind the frames. */
  is_decoded: boolean;
  /** Whether the counts are those of a sample, as memory did not hold all the records. */
  is_lower_bound: boolean;
  /** The worst first. */
  findings: Finding[];
  /** What was left out, or cannot be told. */
  notes: string[];
  headline: Headline;
}

/** What a control record says. The further fields depend on its type. */
export interface Control {
  /** `commit`, `abort`, `leader_change` and so on, or `unknown`. */
  type: string;
  producer_id: bigint;
  producer_epoch: number;
  last_contained_log_timestamp?: bigint;
  [field: string]: Value | undefined;
}

/** What a conversion wrote, and what it lost on the way. */
export interface ConvertReport {
  /** The batches written; none after a refusal. */
  batches: number;
  /** The records written. */
  records: number;
  /** The bytes of the batches that were converted or copied. */
  input_size: number;
  /** The bytes written. */
  output_size: number;
  /** Whether it stopped at the last of `findings`. The output must then be thrown away. */
  refused: boolean;
  /** What the output no longer has. */
  lost: Lost;
  /** Damage in the input, then the refusal or a warning for each kind of loss. */
  findings: Finding[];
  headline: Headline;
}

/** What a topic costs. */
export interface Cost {
  /** The bytes of the keys. */
  keys: number;
  /** Those of the values. */
  values: number;
  /** Those of the headers' names and values. */
  headers: number;
  /** Those of Kafka's own fields in batches and records, and of markers. */
  overhead: number;
  /** The batches, without markers. */
  batches: number;
  /** The records that the estimates were measured on. */
  sampled_records: number;
  /** One for each codec. */
  estimates: Estimate[];
}

/** The answer of `count`. */
export interface CountReport {
  /** The columns that the groups go by. */
  by: string[];
  /** The selected records. */
  records: number;
  /** The bytes of their keys, values and headers. */
  bytes: number;
  /** The largest first. Without `by` there is one, of all the records. */
  groups: CountedGroup[];
  /** What is wrong with the input, and what was left out. */
  findings: Finding[];
  headline: Headline;
}

/** The records that agree in some columns. As JSON it has a field for each of those too. */
export interface CountedGroup {
  /** How many they are. */
  records: number;
  /** The bytes of their keys, values and headers. */
  bytes: number;
  [field: string]: Value | undefined;
}

/** How many findings there are of each severity. */
export interface Counts {
  /** The number of errors. */
  errors: number;
  /** The number of warnings. */
  warnings: number;
}

/** Bytes that an error is about. */
export interface Damage {
  /** Their segment. */
  file: string | null;
  /** The position of the first. */
  start: number;
  /** The position after the last. */
  end: number;
}

/** A record with its key, value and headers decoded; with `--raw`, in base64. */
export interface DecodedRecord {
  topic: string | null;
  partition: number | null;
  /** From here on, only for what a request or a response carried: `produce`, `fetch` or `share_fetch`. */
  api?: string;
  api_version?: number;
  client_id?: string | null;
  correlation_id?: number | null;
  topic_id?: string | null;
  /** The error with which the broker refused that produce, such as `NOT_LEADER_OR_FOLLOWER`. */
  refused?: string | null;
  /** From here on, only in a capture. */
  connection?: string | null;
  /** The packet that completed its message, numbered from 1 as in Wireshark. */
  frame?: number;
  /** When that packet was captured, in milliseconds since 1970. */
  time?: number | null;
  /** Null where it is not known, as for a produced record whose response was not captured. */
  offset: bigint | null;
  /** Milliseconds since 1970; -1 for none. */
  timestamp: bigint;
  magic: number;
  key: Value;
  key_format: ShownFormat | null;
  key_schema_id: SchemaId;
  value: Value;
  value_format: ShownFormat | null;
  value_schema_id: SchemaId;
  /** A value that is neither text nor a number is `{base64}`, `{msgpack}`, `{cbor}` or `{amqp}`. */
  headers: [string, Value][];
  transaction: TransactionOutcome;
  /** The cause, if the key or the value cannot be read. That part is then null. */
  error: string | null;
  key_problem?: Problem;
  value_problem?: Problem;
  /** What is wrong with a key that Java's deserializer reads all the same. */
  key_warning?: string;
  /** What is wrong with a value that Java's deserializer reads all the same. */
  value_warning?: string;
  key_outline?: Outline;
  value_outline?: Outline;
  /** The Protobuf fields that the key's schema lacks, by path. */
  key_unknown_fields?: Record<string, Value>;
  /** The Protobuf fields that the value's schema lacks, by path. */
  value_unknown_fields?: Record<string, Value>;
  /** `text` says that headers are decoded, where neither the key nor the value is. */
  header_format?: string;
  control?: Control;
}

/** How two replicas of a partition differ, and what the follower will do about it. */
export interface DiffReport {
  /** How the follower stands to the leader. */
  relation: Relation;
  /** The first offset at which they have different records; `None` unless they have diverged. */
  first_difference: bigint | null;
  /** Where the follower's log ends once it has truncated; `None` if it will not. */
  truncate_to: bigint | null;
  /** The topic, if the folders' names tell it. */
  topic: string | null;
  /** The partition, likewise. */
  partition: number | null;
  /** What it comes to, in a sentence or two. */
  summary: string;
  /** The leader's log. */
  leader: Replica;
  /** The follower's log. */
  follower: Replica;
  /** The offsets at which their records differ. */
  different: Affected;
  /** How the follower gets to `truncate_to`. */
  rounds: Round[];
  /** The data records that it loses. */
  lost: Affected;
  /** `None` without the follower's checkpoint. */
  by_high_watermark: WatermarkTruncation | null;
  /** What is wrong or uncertain. */
  findings: Finding[];
  headline: Headline;
}

/** What a consumer gets of such a field. */
export type Effect = "read" | "ignored" | "default" | "dropped" | "misread" | "fails";

/** A list of objects that all have the same fields. */
export type Entries = List;

/** One leader's part of a log. Where a broker has no answer, all three numbers are -1. */
export interface Epoch {
  /** The leader epoch. */
  epoch: number;
  /** Its first offset that is not deleted. */
  start_offset: bigint;
  /** One past its last: where the next epoch starts, or the log ends. */
  end_offset: bigint;
  /** The topic, if the folder's name tells it. */
  topic: string | null;
  /** The partition, likewise. */
  partition: number | null;
}

export interface EpochEntry {
  epoch: number;
  start_offset: bigint;
}

/** The epochs of a partition, or the one that answers a question. */
export interface EpochReport {
  /** Oldest first. */
  epochs: Epoch[];
  /** What they mean, as a sentence. */
  summary: string;
  /** What is wrong or uncertain. */
  findings: Finding[];
  headline: Headline;
}

/** What the topic would take with one codec, going by the sample. */
export interface Estimate {
  /** The codec, at its default level. */
  compression: string;
  /** The bytes in batches as they are. */
  size: number;
  /** The bytes in batches of 64 KiB. */
  size_batched: number;
}

/** One record that shows a finding. */
export interface Example {
  /** Its partition, if the input tells. */
  partition: number | null;
  /** Its offset, if the input tells. */
  offset: bigint | null;
  /** What there is to see. */
  text: string;
}

/** The answer of `explain`, which depends on what the input is. */
export type Explained = Explanation | TopicExplanation;

/** The answer about a payload or an error message. */
export interface Explanation {
  /** Which of the two it is about. */
  kind: ExplanationKind;
  /** The layers that were taken off the input, outermost first. */
  form: string[];
  /** How the payload names its schema. */
  framing: Framing | null;
  /** How its data is encoded. */
  format: Format | null;
  /** The id in its frame. */
  schema_id: SchemaId;
  /** The frame's choice of a Protobuf message. */
  message_indexes: number[] | null;
  /** The full name of that message. */
  message_type: string | null;
  /** What it holds, as JSON text, in which long integers are exact. Of a message, the stack trace that was taken out of JSON. */
  value: Value;
  /** The same with the logical types that most Avro libraries leave out, if that differs. */
  typed_value: Value;
  /** The headers of its record, each as text. */
  headers: [string, string | null][];
  /** Why a consumer fails: a finding's code, or the name of an error. */
  cause: string | null;
  /** Whose failure that is. */
  blame: Blame | null;
  /** Other causes that fit too. */
  other_causes: string[];
  /** The evidence and the fix for each. */
  findings: Finding[];
  /** The schema that `value` was read with. */
  schema: SchemaName | null;
  /** Other schemas that the data fits. */
  other_schemas: SchemaName[];
  /** With a reader's schema, how that differs from the payload's own. */
  schema_changes: SchemaChanges[];
  /** The Protobuf fields that the schema lacks, by path. */
  unknown_fields: Value;
  /** What can be told without a schema. */
  outline: Outline | null;
  /** The errors that a message mentions. */
  errors: KnownError[];
  /** The command that moves a group past the record that a message names, if that is to blame. */
  skip_command: string | null;
  headline: Headline;
}

/** What was explained. */
export type ExplanationKind = "payload" | "message" | "topic";

/** What an export wrote. */
export interface ExportReport {
  /** The number of rows. */
  records: number;
  /** The bytes written. */
  size: number;
  /** The records of aborted transactions that were left out. */
  aborted_records: number;
  /** The rows that have an `error`. */
  undecoded_records: number;
  /** Whether nothing was written. The last finding says why. */
  refused: boolean;
  /** What is wrong with the input. */
  findings: Finding[];
  headline: Headline;
}

/** How a fetch fails. */
export interface FetchFailure {
  /** The offset of the first record at fault, which may be later in the batch that sticks. */
  cause_offset: bigint | null;
  /** The first offset from which a fetch gets past this batch; `None` if no fetch succeeds. */
  resume_offset: bigint | null;
  /** The error code in the response; `None` if the response has no error, or there is none. */
  error_code: number | null;
  /** That code's name. */
  error_name: string | null;
  /** What the broker logs, starting with the level; `None` if it logs nothing. */
  broker_log: string | null;
  /** What the client does. */
  client_effect: string;
  /** What would help; any one is enough. */
  ways_out: string[];
}

/** What a client gets. */
export type FetchOutcome = "unchanged" | "converted" | "fails";

/** A named span of bytes. */
export interface Field {
  /** For a decompressed field, `start` and `end` are those of the compressed records. */
  start: number;
  /** One past its last byte. */
  end: number;
  /** Such as `records[2].headers[0].name`. */
  path: string;
  value: Value;
  /** What the value means, where the number alone does not say. */
  meaning: string | null;
  /** The position of its batch. */
  batch: number;
  decompressed_start?: number;
  decompressed_end?: number;
  /** Its segment; only in a folder. */
  file?: string;
}

/** How one field differs. */
export interface FieldChange {
  /** Its path, such as `lines.price`; empty for the whole value. */
  field: string;
  /** What the data has; `None` if it lacks the field. */
  written: string | null;
  /** What the consumer's schema has; `None` if it lacks the field. */
  expected: string | null;
  /** What comes of that. */
  effect: Effect;
}

/** The answer of `inspect` for such a file. It starts with the fields that a segment's has. */
export interface FileReport {
  /** What it is, such as `time-index`. */
  kind: string;
  batches: number;
  records: number;
  /** The lowest offset in an index or a list of epochs. */
  first_offset: bigint | null;
  /** The highest, likewise. */
  last_offset: bigint | null;
  /** The number of its bytes. */
  size: number;
  /** What it is in words, such as "a time index". */
  title: string;
  /** What it is for. */
  description: string;
  /** What it holds; nothing if it cannot be read. */
  entries: Entries;
  /** What is wrong with it, taken by itself. */
  findings: Finding[];
  headline: Headline;
}

/** One thing that is wrong or worth knowing: where it is, what it means and what to do. */
export interface Finding {
  /** The kind of finding. */
  code: string;
  /** How bad it is. */
  severity: Severity;
  /** The file, relative to the input; `None` for bytes without a name. */
  file: string | null;
  /** The first byte concerned. */
  start: number | null;
  /** One past the last byte concerned. */
  end: number | null;
  /** The first offset concerned, where it can be told. */
  first_offset: bigint | null;
  /** The last offset concerned, inclusive. */
  last_offset: bigint | null;
  /** The number of the packet concerned in a capture, or of the first of several. */
  frame?: number;
  /** What is wrong. */
  message: string;
  /** What to do about it. */
  fix: string;
  /** What Kafka's own reader does at this point. */
  kafka: string | null;
  /** Whose failure it is, in a finding about payloads or an error message. */
  blame?: Blame;
  /** The findings that this one stands for, at the end of a list that was cut. */
  unlisted?: Counts;
  /** Which kind of its code it is, such as `new-producer`. */
  kind?: string;
  /** How many there are of what the message counts. */
  count?: number;
  /** Whether there may be more, as memory did not hold all the records. */
  is_lower_bound?: boolean;
  /** What most likely led to it. */
  likely_cause?: string;
  /** The first few. */
  examples?: Example[];
}

export type Format = "avro" | "protobuf" | "json" | "text" | "msgpack" | "cbor" | "kafka" | "int32" | "int64" | "float64" | "base64" | "uuid" | "connect-json" | "windowed" | "embedded-headers" | "amqp";

/** A lasting change of format, such as a migration leaves. */
export interface FormatChange {
  /** The partition, if it is known. */
  partition: number | null;
  /** Where the last format starts, if offsets are known. */
  offset: bigint | null;
  /** The name of the first format, or of its framing. */
  from: string;
  /** The name of the last format, or of its framing. */
  to: string;
}

export type Framing = "none" | "confluent" | "confluent-header" | "apicurio" | "apicurio-header" | "glue" | "avro-single-object" | "avro-container";

/** One thing that happened to a group. */
export type GroupEvent = {
  /** The group's id. */
  group: string;
  /** When it was written. */
  timestamp: bigint | null;
  /** The same in words. */
  message: string;
} & ({
  event: "commit";
  /** The topic. */
  topic: string;
  /** The partition. */
  partition: number;
  /** The offset. */
  offset: bigint;
  /** The one that held until then, unless compaction has removed it. */
  previous_offset: bigint | null;
  /** Whether it took effect and moved the group backwards. */
  rewind: boolean;
  /** How its transaction ended, if it was in one. */
  transaction: CommitOutcome | null;
} | {
  event: "offset-deleted";
  /** The topic. */
  topic: string;
  /** The partition. */
  partition: number;
} | {
  event: "rebalance";
  /** The generation or epoch. */
  generation: number;
  /** How many members it then had. */
  members: number;
  /** The ids of the new ones. */
  joined: string[];
  /** The ids of those that left or timed out. */
  left: string[];
} | {
  event: "group-deleted";
});

/** One consumer of a group. */
export interface GroupMember {
  /** Its id in the group. */
  member_id: string;
  /** The `group.instance.id` of a static member. */
  group_instance_id: string | null;
  /** Its `client.id`. */
  client_id: string;
  /** The address that it connected from. */
  host: string;
  /** Stored only for members that speak the classic protocol. */
  session_timeout_ms: number | null;
  /** Its `max.poll.interval.ms`, where stored. */
  rebalance_timeout_ms: number | null;
  /** Its topics and partitions. A topic whose name is in none of the directories has its id. */
  assignment: [string, number][];
  /** What it has been asked to give up, and has not yet. */
  revoking: [string, number][];
}

/** Where a group is in one partition. What needs the partition is `None` if no directory holds it. */
export interface GroupOffset {
  /** The group's id. */
  group: string;
  /** The topic's name, or its id if none of the directories has the name. */
  topic: string;
  /** The partition. */
  partition: number;
  /** The committed offset, or a share group's start offset; `None` if there is none. */
  offset: bigint | null;
  /** The high watermark, which is what Kafka's tools show under this name. */
  log_end_offset: bigint | null;
  /** As Kafka counts it: the difference, less the records that a share group is done with. */
  lag: number | null;
  /** The id of the member that has the partition; the first one, in a share group. */
  owner: string | null;
  /** The group's state. */
  state: GroupState | null;
  /** The first offset that can still be read. */
  log_start_offset: bigint | null;
  /** The records that are left to read: no markers, and none aborted, compacted or deleted. */
  lag_records: number | null;
  /** From the timestamp of the first of them to the latest of their timestamps. */
  lag_ms: number | null;
  /** When the offset was committed. */
  commit_timestamp: bigint | null;
  /** The leader epoch that was committed with it. */
  leader_epoch: number | null;
  /** The text that was committed with it. */
  metadata: string | null;
  /** An offset that was committed in a transaction that is still open. */
  pending_offset: bigint | null;
  /** The last commit that went backwards. */
  last_rewind: Rewind | null;
  /** What a consumer does next, if the offset is missing or out of range. */
  reset: OffsetReset | null;
}

/** A group's state, named as Kafka names it. */
export type GroupState = "Empty" | "Stable" | "Assigning" | "Reconciling" | "NotReady" | "PreparingRebalance" | "CompletingRebalance";

/** What the directories say about the groups. */
export interface GroupsReport {
  /** One sentence on the whole. */
  summary: string;
  /** By name. */
  groups: ConsumerGroup[];
  /** By group, topic and partition. */
  offsets: GroupOffset[];
  /** If it was asked for: the events that have not been taken from the survey. */
  history: GroupEvent[];
  /** What is wrong or worth knowing. */
  findings: Finding[];
  headline: Headline;
}

/** What a report comes to, as one line: `title`, a space and `text`. */
export interface Headline {
  /** How good or bad it is. */
  tone: Tone;
  /** The first words, such as `Damaged:`. */
  title: string;
  /** The rest of the line. */
  text: string;
}

export type Holds = "text" | "json" | "int32" | "int64" | "float64" | "uuid" | "msgpack" | "cbor" | "windowed" | "bytes" | "schema";

/** A key with many records. */
export interface HotKey {
  /** Its start, as text or hex. */
  key: string;
  /** It has at least so many. */
  records: number;
}

/** What an input is, without a scan. */
export interface Identity {
  /** Which kind of input it is. */
  kind: InputKind;
  /** The layers that were taken off, outermost first, such as `["gzip", "tar"]`. */
  form: string[];
  /** Those layers in words. */
  form_title: string | null;
  /** The bytes that a scan passes over; null for a stream, or inside a compressed file. */
  size: number | null;
  /** The number of its segments. */
  segments: number;
  /** The path of one partition of a larger input. */
  folder: string | null;
  /** The id of that partition's broker, if its `meta.properties` is in the input. */
  broker: number | null;
  /** The topic, if all of it is of one partition. */
  topic: string | null;
  /** That partition. */
  partition: number | null;
}

/** The kinds of input. */
export type InputKind = "batches" | "partition" | "folder" | "file" | "cluster" | "capture" | "calls" | "records" | "payload" | "message";

/** The answer of `inspect`, which depends on what the input is. */
export type Inspected = LogReport | FileReport | PayloadReport;

/** One error that a text mentions. */
export interface KnownError {
  /** Kafka's name for an error code, or a name such as `unknown-magic-byte`. */
  name: string;
  /** Kafka's number for it. */
  error_code: number | null;
  /** The Java class that stands for that number. */
  exception: string | null;
  /** Whose failure it is. */
  blame: Blame;
  /** What it means. */
  meaning: string;
  /** What usually lies behind it, the likeliest first. */
  usual_causes: string[];
  /** What to do. */
  fix: string;
  /** The command that settles which cause it is. */
  command: string | null;
}

/** A record that stands out by its size. */
export interface LargeRecord {
  /** Its segment; in a capture, its topic and partition. */
  file: string | null;
  /** Its offset; -1 if that is not known. */
  offset: bigint;
  /** The bytes of its key, value and headers. */
  size: number;
  /** The start of its key, as printable text. */
  key: string | null;
}

export type List = OffsetEntry[] | TimeEntry[] | AbortedEntry[] | ProducerEntry[] | EpochEntry[] | OffsetCheckpointEntry[] | Value[];

/** What an input is. */
export type LogKind = "batches" | "partition" | "folder" | "cluster" | "capture" | "request" | "response" | "envelope" | "metadata-snapshot" | "unknown";

/** A summary of the intact batches of an input, and its findings. */
export interface LogReport {
  /** What the input is. */
  kind: LogKind;
  /** The layers that were taken off the input, outermost first. */
  form: string[];
  /** The number of batches. */
  batches: number;
  /** The number of records, control records included. */
  records: number;
  /** The lowest offset of a record; of a batch, if all are empty. */
  first_offset: bigint | null;
  /** The highest offset, likewise. */
  last_offset: bigint | null;
  /** The number of segments. */
  files: number;
  /** The bytes scanned. */
  size: number;
  /** The earliest timestamp. */
  min_timestamp: bigint | null;
  /** The latest timestamp. */
  max_timestamp: bigint | null;
  /** The lowest leader epoch. */
  min_leader_epoch: number | null;
  /** The highest leader epoch. */
  max_leader_epoch: number | null;
  /** Transaction markers and other control records. */
  control_records: number;
  /** Data records written in transactions. */
  transactional_records: number;
  /** Data records with a null value. */
  tombstones: number;
  /** Data records with a null key. */
  null_keys: number;
  /** Data records with at least one header. */
  records_with_headers: number;
  /** One entry for each magic and codec in use. */
  codecs: CodecUse[];
  /** What each topic's keys and values are taken for. */
  profiles: PartProfile[];
  /** The largest records, largest first. */
  largest_records: LargeRecord[];
  /** The keys with the most records, as printable text. Keys seen once are left out. */
  busiest_keys: BusiestKey[];
  /** The producer ids with the most records. */
  busiest_producers: BusiestProducer[];
  /** The clients and their calls; only for a capture. */
  traffic?: Traffic;
  /** The requests and responses; only for an input that is nothing else. */
  messages?: MessageSummary[];
  /** The partitions in a folder. Left out of JSON if there are none. */
  partitions?: PartitionSummary[];
  /** The folders that are on their way out or in, and are not read. Likewise. */
  leftovers?: string[];
  /** What is wrong. */
  findings: Finding[];
  headline: Headline;
}

/** What the output no longer has, in numbers. */
export interface Lost {
  /** The headers dropped, by name. */
  headers: Record<string, number>;
  /** The records whose timestamp was dropped or overwritten. */
  timestamps: number;
  /** The distinct producer ids dropped. */
  producer_ids: number;
  /** The transaction markers and other control records dropped. */
  markers: number;
  /** The records of aborted transactions that now look like any other. */
  aborted_records: number;
  /** The same for transactions that are still open where the input ends. */
  open_transaction_records: number;
  /** The batches dropped because compaction had emptied them. */
  empty_batches: number;
  /** The records left out because they come before the fetch offset. */
  records_before_fetch_offset: number;
}

/** One request or response. */
export interface MessageSummary {
  /** Its first byte. */
  start: number;
  /** One past its last byte. */
  end: number;
  /** What it starts with: `size`, `header` or `body`. */
  starts_with: string;
  /** `request` or `response`. */
  direction: string;
  /** The name of its API; for an unknown key, `Api` and the number. */
  api: string;
  /** The lowest version that it can be. */
  api_version: number;
  /** The highest, since a response does not say and versions can share a layout. */
  max_api_version: number;
  /** The number that pairs a request with its response. */
  correlation_id: number | null;
  /** The name that a request's client gave itself. */
  client_id: string | null;
  /** The names of a response's errors. */
  errors: string[];
}

/** What a broker answers. A number that has no value is -1, as it is there. */
export interface OffsetAnswer {
  /** The offset. */
  offset: bigint;
  /** The timestamp of the record there, if a record was looked for. */
  timestamp: bigint;
  /** The leader epoch at that offset. */
  leader_epoch: number;
  /** The topic, if the folder's name tells it. */
  topic: string | null;
  /** The partition, likewise. */
  partition: number | null;
  /** What the answer means, as a sentence. */
  summary: string;
  /** What is wrong or uncertain. */
  findings: Finding[];
  headline: Headline;
}

export interface OffsetCheckpointEntry {
  topic: string;
  partition: number;
  offset: bigint;
}

export interface OffsetEntry {
  offset: bigint;
  /** Negative only in a damaged index. */
  position: number;
}

/** Where each setting of `auto.offset.reset` lands. */
export interface OffsetReset {
  /** Why it applies. */
  reason: ResetReason;
  /** The offsets from the commit to the log start, which no setting brings back. */
  deleted_offsets: number;
  /** Where `earliest` lands. */
  earliest: bigint;
  /** Where `latest` lands. */
  latest: bigint;
  /** The records between the two, which `latest` skips and `earliest` reads. */
  skipped_records: number | null;
  /** What the Java consumer throws with `none`. */
  none: string;
  /** All of that in words. */
  message: string;
}

/** What a broker up to 3.9 answers. */
export interface OffsetsBefore {
  /** Base offsets of segments and perhaps the log end, highest first. */
  offsets: bigint[];
  /** The earliest offset, if there are none. */
  fallback: bigint | null;
  /** The topic, if the folder's name tells it. */
  topic: string | null;
  /** The partition, likewise. */
  partition: number | null;
  /** What the answer means, as a sentence. */
  summary: string;
  /** What is wrong or uncertain. */
  findings: Finding[];
  headline: Headline;
}

/** The answer of `offsets`. */
export type OffsetsReport = OffsetAnswer | OffsetsBefore;

/** A guess at data whose schema is not at hand. */
export interface Outline {
  /** How it names its schema. */
  framing: Framing;
  /** Protobuf if it parses as that, else Avro. */
  format: Format;
  /** Protobuf's choice of message. */
  message_indexes?: number[];
  /** Protobuf's fields by number. */
  fields?: Value;
  /** The runs of text that have their length before them, as Avro's strings do. */
  strings?: string[];
}

export type Part = "key" | "value";

/** What the keys or the values of a topic are taken for. */
export interface PartProfile {
  /** The topic, if it is known. */
  topic: string | null;
  /** Keys or values. */
  part: Part;
  /** `None` if no format prevails, so that each payload is judged by itself. */
  format: Holds | null;
  /** The framing of most of them, if they are data of schemas. */
  framing: Framing | null;
  /** What decided it; `None` if the sample has only nulls. */
  basis: Basis | null;
  /** The partitions whose selected records end in another format than they start in. */
  changes: FormatChange[];
}

/** What one partition holds. */
export interface PartitionAudit {
  /** Its number, if the input tells. */
  partition: number | null;
  /** Its records, aborted ones too. */
  records: number;
  /** The bytes of its batches. */
  size: number;
  /** The records with a null value. */
  tombstones: number;
  /** Of a compacted log's closed segments, the share of bytes that the cleaner has not passed. */
  dirty_share: number | null;
  /** The oldest first. A cluster or a dump shows none, and has one for all its records. */
  segments: SegmentAge[];
}

/** Where one partition's log starts and ends. */
export interface PartitionSummary {
  /** The topic, if the folder's name tells it. */
  topic: string | null;
  /** The partition, likewise. */
  partition: number | null;
  /** Its folder within the input; empty if it is the input. */
  folder: string;
  /** The first offset that is not deleted. */
  log_start_offset: bigint;
  /** From its checkpoint, which may be stale; `None` without one. */
  high_watermark: bigint | null;
  /** One past the last offset. */
  log_end_offset: bigint;
  /** The number of its live segments. */
  segments: number;
  /** Their bytes. */
  size: number;
  /** The names of the files in it that a broker would not load. */
  leftovers: string[];
}

/** A hash of the key that chooses the partition. */
export type Partitioner = "murmur2" | "crc32" | "fnv1a";

/** A partitioner and a partition count that placed some of a topic's keys. */
export interface Partitioning {
  /** The hash. */
  partitioner: Partitioner;
  /** The partitions that it chose from. */
  partitions: number;
}

/** Keys or values of one partition that are alike. */
export interface PayloadGroup {
  /** The topic, if it is known. */
  topic: string | null;
  /** The partition, if it is known. */
  partition: number | null;
  /** Keys or values. */
  part: Part;
  /** How they name their schema. */
  framing: Framing;
  /** How they are encoded; `None` for null. */
  format: Format | null;
  /** The id in their frames. */
  schema_id: SchemaId;
  /** Why the topic's consumers fail on them. */
  cause: string | null;
  /** Whose failure that is. Without a cause, [`Blame::Reader`] says that they were not checked. */
  blame: Blame | null;
  /** How many there are. */
  count: number;
  /** The lowest offset; -1 if none is known. */
  first_offset: bigint;
  /** The highest offset. */
  last_offset: bigint;
  /** The earliest timestamp. */
  first_timestamp: bigint | null;
  /** The latest timestamp. */
  last_timestamp: bigint | null;
  /** If they fail, what sets them apart from the topic's sound records. */
  traits: Trait[];
  /** The runs of them, as first and last offsets. */
  ranges: [bigint, bigint][];
  /** Whether there are more runs than are listed. */
  more_ranges: boolean;
}

/** An explanation, with the fields that scripts expect of every answer of `inspect`. */
export interface PayloadReport {
  /** Which of the two it is about. */
  kind: ExplanationKind;
  /** The layers that were taken off the input, outermost first. */
  form: string[];
  /** How the payload names its schema. */
  framing: Framing | null;
  /** How its data is encoded. */
  format: Format | null;
  /** The id in its frame. */
  schema_id: SchemaId;
  /** The frame's choice of a Protobuf message. */
  message_indexes: number[] | null;
  /** The full name of that message. */
  message_type: string | null;
  /** What it holds, as JSON text, in which long integers are exact. Of a message, the stack trace that was taken out of JSON. */
  value: Value;
  /** The same with the logical types that most Avro libraries leave out, if that differs. */
  typed_value: Value;
  /** The headers of its record, each as text. */
  headers: [string, string | null][];
  /** Why a consumer fails: a finding's code, or the name of an error. */
  cause: string | null;
  /** Whose failure that is. */
  blame: Blame | null;
  /** Other causes that fit too. */
  other_causes: string[];
  /** The evidence and the fix for each. */
  findings: Finding[];
  /** The schema that `value` was read with. */
  schema: SchemaName | null;
  /** Other schemas that the data fits. */
  other_schemas: SchemaName[];
  /** With a reader's schema, how that differs from the payload's own. */
  schema_changes: SchemaChanges[];
  /** The Protobuf fields that the schema lacks, by path. */
  unknown_fields: Value;
  /** What can be told without a schema. */
  outline: Outline | null;
  /** The errors that a message mentions. */
  errors: KnownError[];
  /** The command that moves a group past the record that a message names, if that is to blame. */
  skip_command: string | null;
  batches: number;
  records: number;
  first_offset: bigint | null;
  last_offset: bigint | null;
  headline: Headline;
}

/** Where a record or a batch is from. */
export interface Place {
  topic: string | null;
  partition: number | null;
  /** From here on, only for what a request or a response carried: `produce`, `fetch` or `share_fetch`. */
  api?: string;
  api_version?: number;
  client_id?: string | null;
  correlation_id?: number | null;
  topic_id?: string | null;
  /** The error with which the broker refused that produce, such as `NOT_LEADER_OR_FOLLOWER`. */
  refused?: string | null;
  /** From here on, only in a capture. */
  connection?: string | null;
  /** The packet that completed its message, numbered from 1 as in Wireshark. */
  frame?: number;
  /** When that packet was captured, in milliseconds since 1970. */
  time?: number | null;
}

/** The next part of the output. */
export interface Printed {
  /** For standard output. */
  output: string;
  /** For standard error. */
  errors: string;
}

/** Why a key or value cannot be read. */
export interface Problem {
  cause: string;
  /** `reader` if recordscope only lacks a schema or a key to read it. */
  blame?: string;
  message: string;
  /** What it holds after all. */
  value: Value;
  base64: string | null;
}

/** A producer's state, as DescribeProducers gives it. A number that has no value is -1. */
export interface Producer {
  /** Its id. */
  producer_id: bigint;
  /** Its latest epoch. */
  producer_epoch: number;
  /** The sequence number of its last record in that epoch. */
  last_sequence: number;
  /** The timestamp of its last batch or marker. */
  last_timestamp: bigint;
  /** The epoch of the coordinator that wrote its last marker. */
  coordinator_epoch: number;
  /** Where its open transaction starts. */
  current_txn_start_offset: bigint;
  /** Its batches that skip sequence numbers. */
  sequence_gaps: number;
  /** Its batches that repeat sequence numbers. */
  duplicates: number;
}

export interface ProducerEntry {
  producer_id: bigint;
  producer_epoch: number;
  last_sequence: number;
  /** The end of its last batch of data; -1 if it has written none in this epoch. */
  last_offset: bigint;
  /** That batch's last offset less its first. */
  offset_delta: number;
  timestamp: bigint;
  coordinator_epoch: number;
  /** Where its open transaction starts; -1 for none. */
  transaction_first_offset: bigint;
}

/** How a group's members share their partitions, and so where its offsets are kept. */
export type Protocol = "classic" | "consumer" | "share" | "streams" | "file";

/** What `pull` has saved. */
export interface PullReport {
  /** By topic and number. */
  partitions: PulledPartition[];
  /** What is uncertain. */
  findings: Finding[];
  headline: Headline;
}

/** What `pull` has saved of one partition. */
export interface PulledPartition {
  /** Its topic. */
  topic: string;
  /** Its number. */
  partition: number;
  /** The first offset in its folder. */
  log_start_offset: bigint;
  /** One past the last. */
  log_end_offset: bigint;
  /** The batches that this run has added. */
  batches: number;
  /** Their bytes. */
  size: number;
}

/** A record of a batch, with its key, its value and its headers' values in base64. */
export interface RawRecord {
  offset: bigint;
  timestamp: bigint;
  key: string | null;
  value: string | null;
  headers: [string, string | null][];
}

/** Recovery cuts a log at the first wrong checksum or length, and deletes all later segments. It runs after a crash, on the segments from the recovery point on. */
export interface Recovery {
  /** The segment that it would cut. */
  file: string | null;
  /** The byte at which it would. */
  position: number;
  /** The first and last offset of the intact batches that would go too, if there are any. */
  offsets: [bigint, bigint] | null;
  /** The number of those batches. */
  batches: number;
  /** Their records. */
  records: number;
  /** Their bytes. */
  size: number;
}

/** What was done. A record counts once, under the worst that happened to its key or value. */
export interface ReframeReport {
  /** The records that were read; 1 for a lone payload. */
  records: number;
  /** Those that were rewritten. */
  changed: number;
  /** Those that needed nothing. */
  unchanged: number;
  /** Those that could not be repaired, and were kept as they were, or with `only_repaired` left out. */
  unrepaired: number;
  /** With `only_repaired`, those left out because compaction keeps a later record of their key. */
  superseded: number;
  /** With `only_repaired`, those in need of repair that are aborted, open or refused. */
  uncommitted: number;
  /** The changed ones that could not be checked by decoding, for want of their schema. */
  unchecked: number;
  /** Whether there is no output. The last finding says why. */
  refused: boolean;
  /** The id that a lone payload now has. */
  schema_id: SchemaId;
  /** The framing headers that a lone payload needs; in JSON, the values are base64. */
  headers: HeaderList;
  /** The requests that would register the schemas that have no id yet. None is ever sent. */
  registrations: Registration[];
  /** Each record that could not be repaired, and damage to the log. */
  findings: Finding[];
  headline: Headline;
}

/** A request to Confluent's registry. */
export interface Registration {
  /** Always `POST`. */
  method: string;
  /** The path below the registry's URL. */
  path: string;
  /** The JSON to send. */
  body: string;
  /** The same as a command for a POSIX shell. */
  command: string;
}

/** How a follower's log stands to its leader's. */
export type Relation = "same" | "behind" | "ahead" | "diverged" | "unrelated";

/** One of the two logs. */
export interface Replica {
  /** The first offset that is not deleted. */
  log_start_offset: bigint;
  /** From its checkpoint, which may be stale. */
  high_watermark: bigint | null;
  /** One past the last offset. */
  log_end_offset: bigint;
  /** Its latest leader epoch. */
  leader_epoch: number | null;
  /** The records that it has and the other lacks, in the offsets that both cover. */
  only_here: Affected;
}

/** A request, and what came of it. */
export interface Request {
  /** When its last packet was captured, in milliseconds since 1970. */
  time: number | null;
  /** `client -> broker`, each as an address and a port. */
  connection: string | null;
  /** Kafka's name, such as `ListOffsets`; for an unknown key, `Api` and the number. */
  api: string;
  /** The version of that API. */
  api_version: number;
  /** The number that pairs it with its response; -1 for a lone body, which has none. */
  correlation_id: number;
  /** The name that the client gives itself. */
  client_id: string | null;
  /** From its last packet to the response's; `None` without a response. */
  latency_ms: number | null;
  /** The error codes in the response, other than 0. */
  errors: CallError[];
  /** The API's number. */
  api_key: number;
  /** Its last packet, numbered from 1 as in Wireshark. */
  frame: number | null;
  /** That of the response. */
  response_frame: number | null;
  /** What its size field says. */
  request_size: number | null;
  /** That of the response. */
  response_size: number | null;
  /** Whether bytes of either are not in the capture, so that errors and partitions may be missing. */
  incomplete: boolean;
  /** For a produce. With 0 there is no response. */
  acks: number | null;
  /** The consumer group that it names. */
  group: string | null;
  /** The partitions that it or the response names; for Metadata, the topics. */
  partitions: CallPartition[];
}

/** Why a consumer cannot go on from its commit. */
export type ResetReason = "no-commit" | "before-start" | "after-end";

/** A commit below the one before it. */
export interface Rewind {
  /** The offset before. */
  from: bigint;
  /** The offset after. */
  to: bigint;
  /** When it was committed. */
  timestamp: bigint | null;
}

/** One exchange in which the leader tells the follower that their logs part. */
export interface Round {
  /** The epoch of the follower's last batch. */
  follower_epoch: number;
  /** The leader's largest epoch up to that. */
  leader_epoch: number;
  /** Where that ends on the leader. */
  end_offset: bigint;
  /** Where the follower then cuts its log. */
  truncate_to: bigint;
}

/** What was kept and what is lost. */
export interface SalvageReport {
  /** The first and last offset of each run of batches that was written. */
  kept: [bigint, bigint][];
  /** Likewise for what was damaged. In a compacted log, some of these had no record. */
  lost: [bigint, bigint][];
  /** Whether more may be lost than `lost` has: at either end, or where compaction hides it. */
  may_have_lost_more: boolean;
  /** The number of batches written. */
  batches: number;
  /** Their records, control records included. */
  records: number;
  /** Their bytes. */
  size: number;
  /** What a broker's own recovery would do; `None` if it would cut nothing. */
  recovery: Recovery | null;
  /** The names of the files, in the order of writing. */
  files: string[];
  /** Whether there is nothing to write: no batch is intact, the input is not one partition, or it is KRaft's log with a hole. */
  refused: boolean;
  /** What is wrong with the input. */
  findings: Finding[];
  headline: Headline;
}

/** How the reader's schema differs from one that has written data. */
export interface SchemaChanges {
  /** The id of the writer's schema. */
  schema_id: SchemaId;
  /** How a sentence refers to that schema. */
  title: string;
  /** The fields that differ. */
  fields: FieldChange[];
}

/** One schema of a set. */
export interface SchemaInfo {
  /** Its id in a registry. */
  id: SchemaId;
  /** The stated GUID, or else the one that Confluent's registry would give this very text. */
  guid: string;
  /** A subject that it is registered under. */
  subject: string | null;
  /** Its version there. */
  version: number | null;
  /** The file that it came from. */
  file: string | null;
  /** Its language. */
  format: Format;
  /** The full name of its record or first message. */
  name: string | null;
  /** Why it does not compile. */
  error: string | null;
}

/** A schema, as a report names it. */
export interface SchemaName {
  /** Its id in a registry. */
  id: SchemaId;
  /** A subject that it is registered under. */
  subject: string | null;
  /** Its version there. */
  version: number | null;
  /** The file that it came from. */
  file: string | null;
  /** The full name of its record or message. */
  name: string | null;
}

/** The keys or values that name one schema. */
export interface SchemaUse {
  /** Keys or values. */
  part: Part;
  /** `None` stands for all further ids, where there are too many to tell apart. */
  schema_id: SchemaId;
  /** How many there are. */
  records: number;
  /** The offset of the first. */
  first_offset: bigint;
}

/** A segment as retention sees it. */
export interface SegmentAge {
  /** Its path within the input. */
  file: string | null;
  /** Where its first batch starts. */
  first_offset: bigint;
  /** Where its last batch ends. */
  last_offset: bigint;
  /** Its records. */
  records: number;
  /** The bytes of its batches. */
  size: number;
  /** What `retention.ms` goes by; -1 if it has no timestamps. */
  largest_timestamp: bigint;
}

/** Whether a finding means that data is wrong or lost. */
export type Severity = "warning" | "error";

/** The shape of the selected records. Its size does not depend on the input's. */
export interface Shape {
  /** The batches and the damage, in order. */
  strip: Stretch[];
  /** The records by timestamp, in bars of one width. Empty bars are left out. */
  times: Bar[];
  /** The data records by the bytes of their key, value and headers, in bars that double in width. */
  sizes: Bar[];
  /** The records by codec, in the order that the codecs are met. */
  codecs: [Compression, number][];
  /** The ids that frames name, keys before values. */
  schema_ids: SchemaUse[];
  /** Why a filter that decodes may have missed records. Damage is in `strip`. */
  findings: Finding[];
}

/** How a key or value was read. */
export type ShownFormat = Format | "error" | "hidden";

/** A run of poison pills, with no sound record among them. */
export interface Skip {
  /** The topic, if it is known. */
  topic: string | null;
  /** The partition, if it is known. */
  partition: number | null;
  /** Where a consumer gets stuck. */
  first_offset: bigint;
  /** The last pill of the run. */
  last_offset: bigint;
  /** How many records the command skips. */
  records: number;
  /** Moves a stopped group that is stuck there to the offset after it. */
  command: string;
}

/** Neighbouring batches and damaged spans. In a small input each is a stretch of its own. */
export interface Stretch {
  /** The segment that it starts in. */
  file: string | null;
  /** Its position there. */
  start: number;
  /** Its bytes. */
  size: number;
  /** Those of them that an error is about. */
  damaged_size: number;
  /** Where the first of those are. */
  first_damage: Damage | null;
  /** Its intact batches. */
  batches: number;
  /** Their selected records. */
  records: number;
  /** The offset that it starts with. */
  first_offset: bigint | null;
  /** The offset that it ends with. */
  last_offset: bigint | null;
  /** The codecs in use. */
  codecs: Compression[];
  /** The lowest leader epoch. */
  min_leader_epoch: number | null;
  /** The highest leader epoch. */
  max_leader_epoch: number | null;
  /** Data records written in transactions. */
  transactional_records: number;
  /** Markers that commit a transaction. */
  commits: number;
  /** Markers that abort one. */
  aborts: number;
}

export interface TimeEntry {
  timestamp: bigint;
  offset: bigint;
}

/** How good or bad a verdict is. */
export type Tone = "plain" | "good" | "warning" | "error";

/** What one topic holds. */
export interface TopicAudit {
  /** Its name, if the input tells. */
  topic: string | null;
  /** Its records, aborted ones too. */
  records: number;
  /** The bytes of its batches. */
  size: number;
  /** Its settings for retention, compaction and compression. KRaft's log lacks a broker's defaults. */
  settings: Record<string, string>;
  /** What placed its keys. Empty if no known hash did, or the keys are too few to tell. */
  partitioning: Partitioning[];
  /** The keys with the most records. */
  hot_keys: HotKey[];
  /** Those that hold a record. */
  partitions: PartitionAudit[];
  /** `None` for a selection, and for an input without the stored batches, such as a dump. */
  cost: Cost | null;
}

/** The answer about a log. */
export interface TopicExplanation {
  /** Always [`Kind::Topic`]. */
  kind: ExplanationKind;
  /** The layers that were taken off the input, outermost first. */
  form: string[];
  /** The framing of most values. */
  framing: Framing | null;
  /** Their format. */
  format: Format | null;
  /** Their schema. */
  schema_id: SchemaId;
  /** The headline. */
  verdict: TopicVerdict;
  /** How many keys and values it is about. */
  payloads: number;
  /** The cause of the first failure. */
  cause: string | null;
  /** The causes of the others. */
  other_causes: string[];
  /** The records that were read. */
  records: number;
  /** Whether there were schemas to check the data inside the frames with. */
  has_schemas: boolean;
  /** What each topic's keys and values are taken for. */
  profiles: PartProfile[];
  /** The groups by partition, then values before keys, then by first offset. */
  groups: PayloadGroup[];
  /** With a reader's schema, how that differs from each schema in the data. */
  schema_changes: SchemaChanges[];
  /** The first runs of pills in each partition. */
  skips: Skip[];
  /** Damage to the log, and the evidence and fix for each group that fails. */
  findings: Finding[];
  headline: Headline;
}

/** What a log means for its consumers. Of several that apply, it is the first. */
export type TopicVerdict = "pills" | "consumer" | "unknown" | "damaged" | "sound";

/** The calls in a capture. */
export interface Traffic {
  /** The packets of any protocol. */
  packets: number;
  /** The connections with Kafka's calls. */
  connections: number;
  /** The number of requests. */
  requests: number;
  /** When the first message was captured, in milliseconds since 1970. */
  first_time: number | null;
  /** When the last one was. */
  last_time: number | null;
  /** By client id, then by address. */
  clients: Client[];
}

/** Something that many records of a group have, and sound records of the topic rarely or never. */
export interface Trait {
  /** What it is. */
  kind: TraitKind;
  /** The header's name. */
  name: string | null;
  /** The value, as printable text. */
  value: string;
  /** The records of the group that have it. */
  records: number;
  /** The sound records that were read and have it. */
  sound_records: number;
}

/** What a [`Trait`] is. */
export type TraitKind = "header" | "client_id" | "producer_id";

/** What one transaction wrote to one partition. */
export interface Transaction {
  /** Its producer. */
  producer_id: bigint;
  /** The base offset of its first batch that compaction has left. */
  first_offset: bigint;
  /** The offset of its marker; while it is open, of its last record. */
  last_offset: bigint;
  /** How it ended. */
  state: TransactionState;
  /** The producer's epoch in its first batch. */
  producer_epoch: number;
  /** Its records that are in the segments. */
  records: number;
  /** The timestamp at `last_offset`. */
  last_timestamp: bigint;
  /** What ends it by force, if it is open and its marker cannot have been lost. */
  abort_command: string | null;
}

/** How a record's transaction ended; `open` where nothing proves either. Null outside of one. */
export type TransactionOutcome = "committed" | "aborted" | "open" | null;

/** The transactions and producers of a partition. */
export interface TransactionReport {
  /** Where `read_committed` consumers stop. */
  last_stable_offset: bigint;
  /** The producer that keeps that below the high watermark. */
  held_back_by: bigint | null;
  /** The first offset that is not deleted. */
  log_start_offset: bigint;
  /** From its checkpoint, which may be stale; without one, the log end. */
  high_watermark: bigint;
  /** One past the last offset. */
  log_end_offset: bigint;
  /** The topic, if the folder's name tells it. */
  topic: string | null;
  /** The partition, likewise. */
  partition: number | null;
  /** What it comes to, in a sentence or two. */
  summary: string;
  /** By first offset. A marker without batches is no transaction. */
  transactions: Transaction[];
  /** By id, with those that a broker would have expired by now. */
  producers: Producer[];
  /** What is wrong or uncertain. */
  findings: Finding[];
  headline: Headline;
}

/** How a transaction ended, as far as one partition shows. */
export type TransactionState = "committed" | "aborted" | "open";

/** What was checked, and what is wrong. */
export interface VerifyReport {
  /** The number of log directories. */
  directories: number;
  /** The number of partitions. */
  partitions: number;
  /** The number of segments and KRaft snapshots. */
  segments: number;
  /** The number of intact batches. */
  batches: number;
  /** Their records, control records included. */
  records: number;
  /** The bytes of the segments. */
  size: number;
  /** The files that a broker would not load, which are not checked. */
  leftovers: number;
  /** The number of errors, listed or not. */
  errors: number;
  /** The number of warnings, likewise. */
  warnings: number;
  /** The first findings. The steps have them all. */
  findings: Finding[];
  headline: Headline;
}

/** What the follower would do if it went by its high watermark alone, as before Kafka 0.11. */
export interface WatermarkTruncation {
  /** Its high watermark. */
  truncate_to: bigint;
  /** The data records from there on. */
  lost: Affected;
  /** Those of them that the leader has too. They are gone for good only if the follower becomes the leader before it has fetched them again. */
  lost_though_shared: Affected;
  /** The records before it that differ from the leader's, and would stay. */
  left_different: Affected;
}

export interface Reports {
  AbortedEntry: AbortedEntry;
  Affected: Affected;
  ApiUse: ApiUse;
  AuditReport: AuditReport;
  Bar: Bar;
  Basis: Basis;
  BatchFields: BatchFields;
  BatchLine: BatchLine;
  Blame: Blame;
  Block: Block;
  BuildReport: BuildReport;
  BusiestKey: BusiestKey;
  BusiestProducer: BusiestProducer;
  CallError: CallError;
  CallPartition: CallPartition;
  Client: Client;
  CodecUse: CodecUse;
  CommitOutcome: CommitOutcome;
  CompatAnswer: CompatAnswer;
  CompatCell: CompatCell;
  CompatMatrix: CompatMatrix;
  CompatReport: CompatReport;
  Compression: Compression;
  ConsumerGroup: ConsumerGroup;
  ContentDiffReport: ContentDiffReport;
  Control: Control;
  ConvertReport: ConvertReport;
  Cost: Cost;
  CountReport: CountReport;
  CountedGroup: CountedGroup;
  Counts: Counts;
  Damage: Damage;
  DecodedRecord: DecodedRecord;
  DiffReport: DiffReport;
  Effect: Effect;
  Entries: Entries;
  Epoch: Epoch;
  EpochEntry: EpochEntry;
  EpochReport: EpochReport;
  Estimate: Estimate;
  Example: Example;
  Explained: Explained;
  Explanation: Explanation;
  ExplanationKind: ExplanationKind;
  ExportReport: ExportReport;
  FetchFailure: FetchFailure;
  FetchOutcome: FetchOutcome;
  Field: Field;
  FieldChange: FieldChange;
  FileReport: FileReport;
  Finding: Finding;
  Format: Format;
  FormatChange: FormatChange;
  Framing: Framing;
  GroupEvent: GroupEvent;
  GroupMember: GroupMember;
  GroupOffset: GroupOffset;
  GroupState: GroupState;
  GroupsReport: GroupsReport;
  Headline: Headline;
  Holds: Holds;
  HotKey: HotKey;
  Identity: Identity;
  InputKind: InputKind;
  Inspected: Inspected;
  KnownError: KnownError;
  LargeRecord: LargeRecord;
  List: List;
  LogKind: LogKind;
  LogReport: LogReport;
  Lost: Lost;
  MessageSummary: MessageSummary;
  OffsetAnswer: OffsetAnswer;
  OffsetCheckpointEntry: OffsetCheckpointEntry;
  OffsetEntry: OffsetEntry;
  OffsetReset: OffsetReset;
  OffsetsBefore: OffsetsBefore;
  OffsetsReport: OffsetsReport;
  Outline: Outline;
  Part: Part;
  PartProfile: PartProfile;
  PartitionAudit: PartitionAudit;
  PartitionSummary: PartitionSummary;
  Partitioner: Partitioner;
  Partitioning: Partitioning;
  PayloadGroup: PayloadGroup;
  PayloadReport: PayloadReport;
  Place: Place;
  Printed: Printed;
  Problem: Problem;
  Producer: Producer;
  ProducerEntry: ProducerEntry;
  Protocol: Protocol;
  PullReport: PullReport;
  PulledPartition: PulledPartition;
  RawRecord: RawRecord;
  Recovery: Recovery;
  ReframeReport: ReframeReport;
  Registration: Registration;
  Relation: Relation;
  Replica: Replica;
  Request: Request;
  ResetReason: ResetReason;
  Rewind: Rewind;
  Round: Round;
  SalvageReport: SalvageReport;
  SchemaChanges: SchemaChanges;
  SchemaInfo: SchemaInfo;
  SchemaName: SchemaName;
  SchemaUse: SchemaUse;
  SegmentAge: SegmentAge;
  Severity: Severity;
  Shape: Shape;
  ShownFormat: ShownFormat;
  Skip: Skip;
  Stretch: Stretch;
  TimeEntry: TimeEntry;
  Tone: Tone;
  TopicAudit: TopicAudit;
  TopicExplanation: TopicExplanation;
  TopicVerdict: TopicVerdict;
  Traffic: Traffic;
  Trait: Trait;
  TraitKind: TraitKind;
  Transaction: Transaction;
  TransactionOutcome: TransactionOutcome;
  TransactionReport: TransactionReport;
  TransactionState: TransactionState;
  VerifyReport: VerifyReport;
  WatermarkTruncation: WatermarkTruncation;
}

/** @internal For each type, the fields that are a `bigint` or hold one. */
export const BIGINTS: Record<string, Record<string, string>> = {
  AbortedEntry: {"first_offset":"bigint","last_offset":"bigint","last_stable_offset":"bigint","producer_id":"bigint"},
  Affected: {"first_offset":"bigint","last_offset":"bigint"},
  AuditReport: {"findings":"Finding","topics":"TopicAudit"},
  Bar: {"greatest":"bigint","least":"bigint"},
  BatchFields: {"base_offset":"bigint","delete_horizon":"bigint","last_offset":"bigint","max_timestamp":"bigint","producer_id":"bigint"},
  BatchLine: {"base_offset":"bigint","delete_horizon":"bigint","last_offset":"bigint","max_timestamp":"bigint","producer_id":"bigint","records":"RawRecord"},
  Block: {"last_offset":"bigint","max_timestamp":"bigint"},
  BuildReport: {"findings":"Finding"},
  BusiestProducer: {"id":"bigint"},
  CallPartition: {"offset":"bigint"},
  CompatAnswer: {"failure":"FetchFailure","findings":"Finding","first_failing_offset":"bigint"},
  CompatCell: {"failure":"FetchFailure","findings":"Finding","first_failing_offset":"bigint"},
  CompatMatrix: {"findings":"Finding","matrix":"CompatCell"},
  CompatReport: {"failure":"FetchFailure","findings":"Finding","first_failing_offset":"bigint","matrix":"CompatCell"},
  ContentDiffReport: {"findings":"Finding"},
  Control: {"last_contained_log_timestamp":"bigint","producer_id":"bigint"},
  ConvertReport: {"findings":"Finding"},
  CountReport: {"findings":"Finding"},
  DecodedRecord: {"control":"Control","offset":"bigint","timestamp":"bigint"},
  DiffReport: {"by_high_watermark":"WatermarkTruncation","different":"Affected","findings":"Finding","first_difference":"bigint","follower":"Replica","leader":"Replica","lost":"Affected","rounds":"Round","truncate_to":"bigint"},
  Entries: {"first_offset":"bigint","last_offset":"bigint","last_stable_offset":"bigint","offset":"bigint","producer_id":"bigint","start_offset":"bigint","timestamp":"bigint","transaction_first_offset":"bigint"},
  Epoch: {"end_offset":"bigint","start_offset":"bigint"},
  EpochEntry: {"start_offset":"bigint"},
  EpochReport: {"epochs":"Epoch","findings":"Finding"},
  Example: {"offset":"bigint"},
  Explained: {"findings":"Finding","groups":"PayloadGroup","profiles":"PartProfile","skips":"Skip"},
  Explanation: {"findings":"Finding"},
  ExportReport: {"findings":"Finding"},
  FetchFailure: {"cause_offset":"bigint","resume_offset":"bigint"},
  FileReport: {"entries":"Entries","findings":"Finding","first_offset":"bigint","last_offset":"bigint"},
  Finding: {"examples":"Example","first_offset":"bigint","last_offset":"bigint"},
  FormatChange: {"offset":"bigint"},
  GroupEvent: {"offset":"bigint","previous_offset":"bigint","timestamp":"bigint"},
  GroupOffset: {"commit_timestamp":"bigint","last_rewind":"Rewind","log_end_offset":"bigint","log_start_offset":"bigint","offset":"bigint","pending_offset":"bigint","reset":"OffsetReset"},
  GroupsReport: {"findings":"Finding","history":"GroupEvent","offsets":"GroupOffset"},
  Inspected: {"busiest_producers":"BusiestProducer","entries":"Entries","findings":"Finding","first_offset":"bigint","largest_records":"LargeRecord","last_offset":"bigint","max_timestamp":"bigint","min_timestamp":"bigint","partitions":"PartitionSummary","profiles":"PartProfile"},
  LargeRecord: {"offset":"bigint"},
  List: {"first_offset":"bigint","last_offset":"bigint","last_stable_offset":"bigint","offset":"bigint","producer_id":"bigint","start_offset":"bigint","timestamp":"bigint","transaction_first_offset":"bigint"},
  LogReport: {"busiest_producers":"BusiestProducer","findings":"Finding","first_offset":"bigint","largest_records":"LargeRecord","last_offset":"bigint","max_timestamp":"bigint","min_timestamp":"bigint","partitions":"PartitionSummary","profiles":"PartProfile"},
  OffsetAnswer: {"findings":"Finding","offset":"bigint","timestamp":"bigint"},
  OffsetCheckpointEntry: {"offset":"bigint"},
  OffsetEntry: {"offset":"bigint"},
  OffsetReset: {"earliest":"bigint","latest":"bigint"},
  OffsetsBefore: {"fallback":"bigint","findings":"Finding","offsets":"bigint"},
  OffsetsReport: {"fallback":"bigint","findings":"Finding","offset":"bigint","offsets":"bigint","timestamp":"bigint"},
  PartProfile: {"changes":"FormatChange"},
  PartitionAudit: {"segments":"SegmentAge"},
  PartitionSummary: {"high_watermark":"bigint","log_end_offset":"bigint","log_start_offset":"bigint"},
  PayloadGroup: {"first_offset":"bigint","first_timestamp":"bigint","last_offset":"bigint","last_timestamp":"bigint","ranges":"bigint"},
  PayloadReport: {"findings":"Finding","first_offset":"bigint","last_offset":"bigint"},
  Producer: {"current_txn_start_offset":"bigint","last_timestamp":"bigint","producer_id":"bigint"},
  ProducerEntry: {"last_offset":"bigint","producer_id":"bigint","timestamp":"bigint","transaction_first_offset":"bigint"},
  PullReport: {"findings":"Finding","partitions":"PulledPartition"},
  PulledPartition: {"log_end_offset":"bigint","log_start_offset":"bigint"},
  RawRecord: {"offset":"bigint","timestamp":"bigint"},
  Recovery: {"offsets":"bigint"},
  ReframeReport: {"findings":"Finding"},
  Replica: {"high_watermark":"bigint","log_end_offset":"bigint","log_start_offset":"bigint","only_here":"Affected"},
  Request: {"partitions":"CallPartition"},
  Rewind: {"from":"bigint","timestamp":"bigint","to":"bigint"},
  Round: {"end_offset":"bigint","truncate_to":"bigint"},
  SalvageReport: {"findings":"Finding","kept":"bigint","lost":"bigint","recovery":"Recovery"},
  SchemaUse: {"first_offset":"bigint"},
  SegmentAge: {"first_offset":"bigint","largest_timestamp":"bigint","last_offset":"bigint"},
  Shape: {"findings":"Finding","schema_ids":"SchemaUse","sizes":"Bar","strip":"Stretch","times":"Bar"},
  Skip: {"first_offset":"bigint","last_offset":"bigint"},
  Stretch: {"first_offset":"bigint","last_offset":"bigint"},
  TimeEntry: {"offset":"bigint","timestamp":"bigint"},
  TopicAudit: {"partitions":"PartitionAudit"},
  TopicExplanation: {"findings":"Finding","groups":"PayloadGroup","profiles":"PartProfile","skips":"Skip"},
  Transaction: {"first_offset":"bigint","last_offset":"bigint","last_timestamp":"bigint","producer_id":"bigint"},
  TransactionReport: {"findings":"Finding","held_back_by":"bigint","high_watermark":"bigint","last_stable_offset":"bigint","log_end_offset":"bigint","log_start_offset":"bigint","producers":"Producer","transactions":"Transaction"},
  VerifyReport: {"findings":"Finding"},
  WatermarkTruncation: {"left_different":"Affected","lost":"Affected","lost_though_shared":"Affected","truncate_to":"bigint"},
};
