/** What decoding and explaining return. Fields are named as in the command line's JSON. */

import type { Blame, Control, Finding, Magic, Place, TransactionOutcome, Value } from "./types.js";

/** One key or value: its own bytes, or text such as hex, base64 or a line of `kcat -J`. */
export type Payload = Uint8Array | ArrayBuffer | string;
export type Part = "key" | "value";
/** A registry's number (a `bigint` only beyond 2^53), or a GUID or UUID. */
export type SchemaId = number | bigint | string;

export type Framing =
  | "none"
  | "confluent"
  | "confluent-header"
  | "apicurio"
  | "apicurio-header"
  | "glue"
  | "avro-single-object"
  | "avro-container";

/** `base64` is for bytes that are none of the others, or whose schema is not at hand. */
export type Format =
  | "avro"
  | "protobuf"
  | "json"
  | "text"
  | "msgpack"
  | "cbor"
  | "kafka"
  | "int32"
  | "int64"
  | "float64"
  | "uuid"
  | "base64";

/** What all the keys or all the values of a topic are. `schema` is data that a schema describes. */
export type PartFormat =
  | "text"
  | "json"
  | "int32"
  | "int64"
  | "float64"
  | "uuid"
  | "msgpack"
  | "cbor"
  | "bytes"
  | "schema";

/** What the keys or the values of a topic are taken for. */
export interface PartProfile {
  topic: string | null;
  part: Part;
  /** Null if none prevails, so that each payload is judged by itself. */
  format: PartFormat | null;
  framing: Framing | null;
  /** What decided it. */
  basis: "stated" | "subjects" | "sample" | null;
  changes: FormatChange[];
}

/** Where a partition's keys or values change their format for good. */
export interface FormatChange {
  partition: number | null;
  offset: bigint | null;
  from: PartFormat | Framing;
  to: PartFormat | Framing;
}

/** A line of `records --json`. A format is null for a null key or value. */
export interface DecodedRecord extends Place {
  /** Null where it is not known. */
  offset: bigint | null;
  timestamp: bigint;
  magic: Magic;
  key: Value;
  key_format: Format | "error" | null;
  key_schema_id: SchemaId | null;
  value: Value;
  value_format: Format | "error" | null;
  value_schema_id: SchemaId | null;
  /** A value that is neither text nor a number is `{base64}`, `{msgpack}` or `{cbor}`. */
  headers: [name: string, value: Value][];
  transaction: TransactionOutcome;
  /** The cause, if the key or the value cannot be read. That part is then null. */
  error: string | null;
  key_problem?: Problem;
  value_problem?: Problem;
  /** What is wrong with a part that Java's deserializer reads all the same. */
  key_warning?: string;
  value_warning?: string;
  key_outline?: Outline;
  value_outline?: Outline;
  /** The Protobuf fields that the schema lacks, by path. */
  key_unknown_fields?: Record<string, Value>;
  value_unknown_fields?: Record<string, Value>;
  /** Says that headers are decoded, where neither the key nor the value is. */
  header_format?: "text";
  control?: Control;
}

/** Why a key or value cannot be read. */
export interface Problem {
  cause: string;
  message: string;
  /** What it holds after all. */
  value: Value;
  base64: string | null;
}

/** A guess at data whose schema is not at hand. */
export interface Outline {
  framing: Framing;
  format: Format;
  message_indexes?: number[];
  /** Protobuf's fields by number. */
  fields?: Record<string, Value>;
  /** The readable strings of Avro. */
  strings?: string[];
}

interface Diagnosis {
  /** The layers that were taken off, outermost first. */
  form: string[];
  framing: Framing | null;
  format: Format | null;
  schema_id: SchemaId | null;
  /** Why a consumer fails: a finding's code, or the name of an error. */
  cause: string | null;
  other_causes: string[];
  /** The evidence and the fix for each. */
  findings: Finding[];
}

/** The answer about a payload or an error message. */
export interface Explanation extends Diagnosis {
  kind: "payload" | "message";
  blame: Blame;
  message_indexes: number[] | null;
  message_type: string | null;
  value: Value;
  /** The schema that `value` was read with. */
  schema: SchemaName | null;
  /** Others that the data fits. */
  other_schemas: SchemaName[];
  unknown_fields: Record<string, Value> | null;
  outline: Outline | null;
  /** The errors that a message mentions. */
  errors: KnownError[];
  /** Moves a group past the record that a message names, if that is to blame. */
  skip_command: string | null;
}

export interface SchemaName {
  id: SchemaId | null;
  subject: string | null;
  version: number | null;
  file: string | null;
  /** The full name of its record or message. */
  name: string | null;
}

export interface KnownError {
  /** Kafka's name for an error code, or one such as `unknown-magic-byte`. */
  name: string;
  blame: Blame;
  error_code: number | null;
  exception: string | null;
  meaning: string;
  usual_causes: string[];
  fix: string;
  /** Settles which cause it is. */
  command: string | null;
}

/** The answer about a log. The framing, format and id are those of most values. */
export interface TopicExplanation extends Diagnosis {
  kind: "topic";
  verdict: "pills" | "consumer" | "unknown" | "damaged" | "sound";
  /** How many keys and values the verdict is about. */
  payloads: number;
  records: number;
  has_schemas: boolean;
  profiles: PartProfile[];
  groups: Group[];
  skips: Skip[];
}

interface Run {
  topic: string | null;
  partition: number | null;
  first_offset: bigint;
  last_offset: bigint;
}

/** Keys or values that are alike. */
export interface Group extends Run {
  part: Part;
  framing: Framing;
  format: Format | null;
  schema_id: SchemaId | null;
  cause: string | null;
  /** Without a cause, `reader` says that they were not checked. */
  blame: Blame;
  count: number;
  ranges: [first: bigint, last: bigint][];
  /** Whether there are more runs than are listed. */
  more_ranges: boolean;
}

/** A run of poison pills. */
export interface Skip extends Run {
  /** How many records the command skips. */
  records: number;
  /** Moves a stopped group past it. */
  command: string;
}
