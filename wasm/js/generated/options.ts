// Generated from the Rust types by `cargo xtask types`. Do not edit.

/** A date, milliseconds since 1970, or text such as `2h ago`. */
export type Time = Date | number | bigint | string;

/** A string stands for its UTF-8 bytes. */
export type Bytes = Uint8Array | ArrayBuffer | string;

export type Headers = readonly (readonly [Bytes, Bytes | null])[] | ByName<Bytes | null>;

type ByName<T> = Readonly<Record<string, T>> | ReadonlyMap<string, T>;
type SchemaId = number | bigint | string;
type IdMap = ByName<SchemaId> | ReadonlyMap<SchemaId, SchemaId>;
type Settings = ByName<string | boolean>;
type WantedHeaders = string | readonly string[] | ByName<Bytes | true | null>;
type Names = string | readonly string[];
type Partitions = number | readonly number[];

/** What an audit goes by, beyond keys and timestamps. */
export interface AuditOptions {
  /** The columns that name one event, such as `value.order_id`. A second record with the same is a duplicate. */
  identity?: Names;
  /** The column that should not go back within a key, such as `value.version`; by default the timestamp. */
  orderBy?: string;
}

/** What to build. */
export interface BuildOptions {
  /** The magic; by default what each batch or record says, else 2. */
  magic?: number;
  /** The codec; by default what each batch says, else none. */
  compression?: Compression;
  /** The timestamp of records that have none; by default now, and -1 for none. */
  timestamp?: Time;
  /** The bytes that loose records are gathered to, before compression; by default 16 KiB. */
  batchSize?: number;
}

/** Which bytes to annotate; by default all. */
export interface BytesOptions {
  /** Only the batch, or the damaged span, that holds this byte. */
  at?: number;
  /** In a capture, the requests and responses that this packet completes. */
  frame?: number;
}

export type CleanupPolicy = "compact" | "delete";

/** Which columns to list. */
export interface ColumnOptions {
  /** The columns, in this order, such as `offset`, `value.id` or `headers.app`. */
  columns?: Names;
}

/** Who fetches from whom. Without a broker or a client, the answer is a matrix over all of them. */
export interface CompatOptions {
  /** The broker's release, from 0.8 to 4.x. The patch number matters. */
  broker?: string;
  /** The Kafka release that the consumer is from. */
  client?: string;
  /** In place of `client`, the Fetch version that it sends. */
  fetchVersion?: number;
  /** `compression.type`, `message.format.version` or `message.downconversion.enable`. */
  topicConfig?: Settings;
  /** Where the client starts; by default at the start of the data. */
  fetchOffset?: number | bigint;
  /** Answer for one fetch of this many bytes, and not for all the data. */
  maxBytes?: number;
}

export type Compression = "none" | "gzip" | "snappy" | "lz4" | "zstd";

export type Consumer = "avro" | "protobuf" | "json-schema" | "string";

/** Which topic the copy is. */
export interface ContentDiffOptions {
  /** The copy's topic, if it has another name than `topic`. */
  copyTopic?: string;
}

/** What to convert to. The default changes nothing. */
export interface ConvertOptions {
  /** The magic. As on a broker, magic 1 leaves magic 0 as it is; magic 2 converts everything. */
  magic?: number;
  /** Going down, leave out the records before this offset, but only from uncompressed batches. */
  fetchOffset?: number | bigint;
  /** What becomes of headers below magic 2. */
  headers?: HeaderPolicy;
  /** The codec; by default each batch keeps its own. */
  compression?: Compression;
  /** Renumber the records from here, as a broker does on append. Gaps close, and the timestamp type becomes CreateTime unless there is a `log_append_time`. */
  assignOffsetsFrom?: number | bigint;
  /** Stamp every batch with this time, as a topic with LogAppendTime does. */
  logAppendTime?: Time;
  /** Stamp every magic 2 batch with this leader epoch. */
  leaderEpoch?: number;
  /** Go on after damage, instead of refusing. What cannot be read is left out. */
  skipDamage?: boolean;
  /** Write the secrets of the metadata log too, instead of refusing. */
  showSecrets?: boolean;
}

/** What to count by. */
export interface CountOptions {
  /** The columns whose values make a group, such as `value.state` or `headers.app`. */
  by?: Names;
}

/** Which columns CSV has beyond the usual. */
export interface CsvOptions {
  /** Add the columns `transaction`, `control` and `refused`, and by default keep aborted records. */
  marks?: boolean;
}

/** How to write the selected records. */
export interface CutOptions {
  /** Blank keys, values and header values. Sizes and frames stay, and equal keys stay equal. */
  redact?: boolean;
  /** Go on after damage, instead of refusing. What cannot be read is left out. */
  skipDamage?: boolean;
  /** Write the secrets of the metadata log too, instead of refusing. */
  showSecrets?: boolean;
}

/** What the user knows beyond the bytes. */
export interface DecodeOptions {
  /** The topic that the data is from, which leads to its subjects. Among named topics, it selects. */
  topic?: Names;
  /** The partition that the data is from. Among named partitions, it selects. */
  partition?: Partitions;
  /** What the keys are, in place of what the subjects or a sample suggest. */
  keyFormat?: Holds;
  /** What the values are, in place of what the subjects or a sample suggest. */
  valueFormat?: Holds;
  /** The Protobuf message where the data does not say, or one of the types that an `.avsc` lists. */
  messageType?: string;
  /** Show what a consumer with this version of the schema gets. */
  readerSchemaId?: SchemaId;
  /** What a lone payload is; in a log, what `expect` and the reader's schema are about. */
  part?: Part;
  /** The consumer's deserializer. What it cannot read is an error, even if it is valid. */
  expect?: Consumer;
  /** Check JSON against its JSON Schema. */
  validate?: boolean;
  /** Show Debezium's dates and times as such, and not as the numbers that Avro has for them. */
  debeziumTimes?: boolean;
  /** Show those, and Avro's `duration` and `big-decimal`, which most libraries leave as bytes. */
  logicalTypes?: boolean;
  /** Show credentials, delegation tokens and sensitive settings in Kafka's own messages. */
  showSecrets?: boolean;
}

/** The tool's flags. */
export interface DumpOptions {
  /** Print a line for each record. */
  deepIteration?: boolean;
  /** Print keys and values too. Any decoder turns this on. */
  printDataLog?: boolean;
  /** Decode `__consumer_offsets`. */
  offsetsDecoder?: boolean;
  /** Decode `__transaction_state`. */
  transactionLogDecoder?: boolean;
  /** Decode `__cluster_metadata`. As in the tool, this shows secrets. */
  clusterMetadataDecoder?: boolean;
  /** Decode `__remote_log_metadata`. */
  remoteLogMetadataDecoder?: boolean;
  /** Decode `__share_group_state`. */
  shareGroupStateDecoder?: boolean;
  /** One of the decoder classes that come with Kafka, for keys. */
  keyDecoderClass?: string;
  /** One of those classes, for values. */
  valueDecoderClass?: string;
  /** Leave out each record's offset, sizes and header names. */
  skipRecordMetadata?: boolean;
  /** Only the batches within this many bytes of each segment. */
  maxBytes?: number;
  /** Check the entries of indexes, and print none. */
  verifyIndexOnly?: boolean;
  /** Only check the first and last entry of indexes, and their length. */
  indexSanityCheck?: boolean;
}

/** How to frame what is encoded. */
export interface EncodeOptions {
  /** The framing; by default `confluent`. */
  to?: Framing;
  /** The schema, in place of the latest of the topic's subject. */
  schemaId?: SchemaId;
  /** Write Apicurio's id in 8 bytes, as its 2.x does. */
  longIds?: boolean;
  /** Compress with zlib inside Glue's frame. */
  zlib?: boolean;
}

/** Which leader epochs to give; by default all. */
export interface EpochsOptions {
  /** Only say where this epoch ends, as a broker answers OffsetForLeaderEpoch. */
  endOf?: number;
}

/** Conditions that must all hold. Bounds are inclusive. The default selects every data record. */
export interface Filters {
  /** The lowest offset. */
  fromOffset?: number | bigint;
  /** The highest offset. */
  toOffset?: number | bigint;
  /** The earliest timestamp. Records without one never match a bound on time. */
  since?: Time;
  /** The latest timestamp. */
  until?: Time;
  /** Only these topics. For decoding an input that names none, the topic that it is from. */
  topic?: Names;
  /** Only these partitions. */
  partition?: Partitions;
  /** In a capture, only what this API carried, such as `produce` or `fetch`. */
  api?: string;
  /** In a capture, only what the client of this id sent or received. */
  clientId?: string;
  /** The exact key, as stored or as shown. A string stands for its UTF-8 bytes. */
  key?: Bytes;
  /** Headers that a record must have, each with its exact value or with any. */
  headers?: WantedHeaders;
  /** Text or a regular expression, looked for in the key, the value and the headers, as stored and as shown. */
  grep?: string;
  /** A condition on the table's columns, as after SQL's `WHERE`. */
  where?: string;
  /** Whether transaction markers and other control records are selected too. */
  control?: boolean;
  /** Which records of transactions count. Tables and counts default to `skip_aborted`; all else keeps all. */
  isolation?: Isolation;
  /** Whether a partition's records from before its log start offset are selected too. */
  includeDeleted?: boolean;
  /** Stop after this many. Applied after `tail`. */
  limit?: number;
  /** Only the last this many. */
  tail?: number;
}

export type Framing = "none" | "confluent" | "confluent-header" | "apicurio" | "apicurio-header" | "glue" | "avro-single-object" | "avro-container";

/** What to find out. The default is every group, with its records counted and no history. */
export interface GroupsOptions {
  /** Only these groups. */
  groups?: string | readonly string[];
  /** Only this topic and its groups. Each group that is named then has a line for all its partitions, committed or not. */
  topic?: string;
  /** Reads only the end of each partition, so there is no lag in records or in time. */
  quick?: boolean;
  /** Lists every commit and rebalance that compaction has left. */
  history?: boolean;
  /** Lists only the commits that went backwards. */
  rewinds?: boolean;
  /** Asks only for the groups and their members. */
  members?: boolean;
}

export type HeaderPolicy = "drop" | "refuse";

export type Holds = "text" | "json" | "int32" | "int64" | "float64" | "uuid" | "msgpack" | "cbor" | "windowed" | "bytes" | "schema";

/** How to report. */
export interface InspectOptions {
  /** Show a label in place of each key. Equal keys have equal labels, within one report. */
  redact?: boolean;
}

export type Isolation = "read_uncommitted" | "read_committed" | "skip_aborted";

/** Which offset to look up. Give `time` or `before`. */
export interface OffsetsOptions {
  /** The first record at or after this time; or `earliest`, `latest` or `max-timestamp`. */
  time?: Time;
  /** With `read_committed`, answer for `time` only below the last stable offset. */
  isolation?: Isolation;
  /** Answer as the old `getOffsetsBefore`, which goes by the segments' modification times. */
  before?: Time;
  /** At most this many offsets for `before`; by default all. */
  max?: number | bigint;
}

/** How to open an input. */
export interface OpenOptions {
  /** What the outermost layers are, whatever they look like, such as `hex` or `batches`. */
  as?: Names;
  /** The API of a lone response, which does not name it, such as `fetch`. */
  api?: string;
  /** The version of a lone response. By default it is inferred. */
  apiVersion?: number;
  /** Read a batch whose checksum is wrong, with a warning, instead of skipping it. */
  ignoreCrc?: boolean;
  /** The most bytes that one batch may take, stored or decompressed. The default is 256 MiB. */
  maxBatchSize?: number;
}

export type Part = "key" | "value";

/** Chooses partitions in a folder, an archive or a capture. */
export interface PartitionChoice {
  /** Only these topics. */
  topic?: Names;
  /** Only these partitions. */
  partition?: Partitions;
}

/** What is known about the record of a lone payload. */
export interface PayloadOptions {
  /** The record's headers, which may hold the payload's schema id. */
  headers?: Headers;
}

/** What to turn payloads into. */
export interface ReframeOptions {
  /** The framing. */
  to: Framing;
  /** The schema of payloads that have no usable id, and the id that they get. In a log, a sound record keeps its own id unless it moves to another kind of registry. */
  schemaId?: SchemaId;
  /** The new id for each old one. */
  map?: IdMap;
  /** Write Apicurio's id in 8 bytes, as its 2.x does. */
  longIds?: boolean;
  /** Compress with zlib inside Glue's frame. */
  zlib?: boolean;
  /** Leave damaged batches out, instead of refusing. */
  skipDamage?: boolean;
  /** Write only the records that change, and that can be sent again. */
  onlyRepaired?: boolean;
  /** The topic's `cleanup.policy`, for `only_repaired`; by default what the input tells. */
  cleanupPolicy?: CleanupPolicy;
}

/** Which calls to list, beyond what a [`Filter`] says. */
export interface RequestOptions {
  /** Only those with an error code. */
  errorsOnly?: boolean;
  /** Only those that took at least this many milliseconds, or are still waiting for an answer. */
  minLatencyMs?: number;
}

/** What to write. */
export interface SalvageOptions {
  /** Write one segment of this name, and not a partition's folder. It gets indexes only if the name is a broker's, such as `00000000000000000362.log`. */
  segmentName?: string;
  /** The topic's `index.interval.bytes`; by default 4096. */
  indexInterval?: number;
}

/** What is known about the broker. */
export interface VerifyOptions {
  /** The `node.id` or `broker.id` in its configuration. */
  nodeId?: number;
}

/** The filters that leave batches whole. */
export interface View {
  /** Only these topics. For decoding an input that names none, the topic that it is from. */
  topic?: Names;
  /** Only these partitions. */
  partition?: Partitions;
  /** In a capture, only what this API carried, such as `produce` or `fetch`. */
  api?: string;
  /** In a capture, only what the client of this id sent or received. */
  clientId?: string;
  /** Which records of transactions count; by default all. */
  isolation?: Isolation;
  /** Whether a partition's records from before its log start offset are selected too. */
  includeDeleted?: boolean;
}

/** @internal */
export const OPTION_NAMES = {
  DecodeOptions: ["topic","partition","keyFormat","valueFormat","messageType","readerSchemaId","part","expect","validate","debeziumTimes","logicalTypes","showSecrets"],
  EncodeOptions: ["to","schemaId","longIds","zlib"],
  OpenOptions: ["as","api","apiVersion","ignoreCrc","maxBatchSize"],
  PayloadOptions: ["headers"],
};
