/** What reading returns. Fields are named as in the command line's JSON. */

import type { Message, Traffic } from "./capture.js";
import type { PartitionSummary } from "./directory-types.js";
import type { PartProfile } from "./payload-types.js";

export type OnError = "throw" | "skip";
export type Magic = 0 | 1 | 2;
export type Compression = "none" | "gzip" | "snappy" | "lz4" | "zstd";
export type TimestampType = "none" | "create" | "log_append";

/** How a record's transaction ended; `open` where nothing proves either. Null outside of one. */
export type TransactionOutcome = "committed" | "aborted" | "open" | null;

/** Decoded data, as in JSON. An integer beyond 2^53 is a `bigint`. */
export type Value = null | boolean | number | bigint | string | Value[] | { [name: string]: Value };

/** Names may repeat within a record. */
export type Header = [name: string, value: Uint8Array | null];

/** Where a record or a batch is from. */
export interface Place {
  topic: string | null;
  partition: number | null;
  /** From here on, only for what a request or a response carried. */
  api?: "produce" | "fetch" | "share_fetch";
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

/** It has a place unless the input is one segment. Its bytes are views of a buffer shared with its neighbours: `slice()` what you keep for long. */
export interface LogRecord extends Partial<Place> {
  /** Null where it is not known, as for a produced record whose response was not captured. */
  offset: bigint | null;
  /** Milliseconds since 1970; -1 for none. */
  timestamp: bigint;
  key: Uint8Array | null;
  /** Null is a tombstone. */
  value: Uint8Array | null;
  headers: Header[];
  transaction: TransactionOutcome;
  /** Only a control record has it. */
  control?: Control;
}

/** What a control record says. The further fields depend on its type. */
export interface Control {
  /** `commit`, `abort`, `leader_change` and so on, or `unknown`. */
  type: string;
  producer_id: bigint;
  producer_epoch: number;
  [field: string]: bigint | number | string;
}

/** The values that Kafka's Java client reports. Fields that a magic lacks are -1 or false. */
export interface BatchHeader {
  /** Its segment; only in a folder. */
  file?: string;
  position: number;
  size: number;
  magic: Magic;
  base_offset: bigint;
  last_offset: bigint;
  compression: Compression;
  timestamp_type: TimestampType;
  max_timestamp: bigint;
  partition_leader_epoch: number;
  producer_id: bigint;
  producer_epoch: number;
  base_sequence: number;
  transactional: boolean;
  control: boolean;
  delete_horizon: bigint | null;
  crc: number;
  /** False only with `ignoreCrc`. */
  crc_valid: boolean;
  /** The number of records that the batch declares. */
  record_count: number;
}

/** Below magic 2, each top-level message counts as a batch. */
export interface Batch extends BatchHeader, Partial<Place> {
  /** Says that its offsets only count from 0, and its records have none. */
  offsets_known?: false;
  /** All its records, whatever the filters. Magic 2 is decompressed only when this is read. */
  readonly records: LogRecord[];
}

/** One thing that is wrong or worth knowing. */
export interface Finding {
  /** A stable name, such as `crc-mismatch`. */
  code: string;
  severity: "warning" | "error";
  file: string | null;
  start: number | null;
  /** One past the last byte concerned. */
  end: number | null;
  first_offset: bigint | null;
  last_offset: bigint | null;
  message: string;
  fix: string;
  /** What Kafka's own reader does at this point. */
  kafka: string | null;
  /** Only in a finding about payloads or an error message. */
  blame?: Blame;
  /** Only on the `more-findings` that ends a cut list: the findings that it stands for. */
  unlisted?: { errors: number; warnings: number };
}

/** Whose failure it is: `reader` is recordscope, and null means that the evidence does not tell. */
export type Blame = "record" | "consumer" | "reader" | null;

/** A named span of bytes. */
export interface Field {
  /** For a decompressed field, `start` and `end` are those of the compressed records. */
  start: number;
  end: number;
  /** Such as `records[2].headers[0].name`. */
  path: string;
  /** An integer is a `bigint`. Only a field of a decoded key or value can be any other `Value`. */
  value: Value | Uint8Array;
  /** What the value means, where the number alone does not say. */
  meaning: string | null;
  /** A secret that was not asked for. Its bytes are zeros. */
  hidden?: true;
  /** The position of its batch. */
  batch: number;
  decompressed_start?: number;
  decompressed_end?: number;
  /** Its own bytes, decompressed if they were compressed. */
  bytes: Uint8Array;
}

/** A summary of the intact batches of an input, and its findings. */
export interface Report {
  /** Such as `batches`, `partition`, `capture` or `time-index`; `unknown` if it is not Kafka data. */
  kind: string;
  /** The layers that were taken off, outermost first. */
  form: string[];
  batches: number;
  /** Control records included. */
  records: number;
  first_offset: bigint | null;
  last_offset: bigint | null;
  files: number;
  size: number;
  min_timestamp: bigint | null;
  max_timestamp: bigint | null;
  min_leader_epoch: number | null;
  max_leader_epoch: number | null;
  control_records: number;
  transactional_records: number;
  tombstones: number;
  null_keys: number;
  records_with_headers: number;
  codecs: CodecUse[];
  profiles: PartProfile[];
  largest_records: { file: string | null; offset: bigint; size: number; key: string | null }[];
  busiest_keys: Busiest<string>[];
  busiest_producers: Busiest<bigint>[];
  /** Only for a capture. */
  traffic?: Traffic;
  /** Only for requests and responses outside a capture. */
  messages?: Message[];
  /** Only for a broker's small file: what it is in words, what it is for, and what it holds. */
  title?: string;
  description?: string;
  entries?: Record<string, Value>[];
  /** Only for a folder that has some. */
  partitions?: PartitionSummary[];
  /** The folders that are on their way out or in, and are not read. */
  leftovers?: string[];
  findings: Finding[];
}

/** The batches of one magic and codec. */
export interface CodecUse {
  magic: Magic;
  compression: Compression;
  batches: number;
  records: number;
  size: number;
  uncompressed_size: number;
  ratio: number;
}

/** A key or producer with many records. */
export interface Busiest<Id> {
  id: Id;
  records: number;
  size: number;
  /** False if there were too many distinct ones to count them all: it has at least these. */
  exact: boolean;
}
