/** What only JavaScript returns. The types of reports are generated. */

import type * as Json from "./generated/reports.js";

export type OnError = "throw" | "skip";
export type Magic = 0 | 1 | 2;

/** One key or value: its own bytes, or text such as hex, base64 or a line of `kcat -J`. */
export type Payload = Uint8Array | ArrayBuffer | string;

/** It has a place unless the input is one segment. Its bytes are views of a buffer shared with its neighbours: `slice()` what you keep for long. */
export interface LogRecord extends Partial<Json.Place> {
  /** Null where it is not known, as for a produced record whose response was not captured. */
  offset: bigint | null;
  /** Milliseconds since 1970; -1 for none. */
  timestamp: bigint;
  key: Uint8Array | null;
  /** Null is a tombstone. */
  value: Uint8Array | null;
  headers: Json.Header[];
  transaction: Json.TransactionOutcome;
  /** Only a control record has it. */
  control?: Json.Control;
}

export interface BatchHeader extends Json.BatchFields {
  /** The number of records that the batch declares. */
  record_count: number;
}

/** Below magic 2, each top-level message counts as a batch. */
export interface Batch extends BatchHeader, Partial<Json.Place> {
  /** Says that its offsets only count from 0, and its records have none. */
  offsets_known?: false;
  /** All its records, whatever the filters. Magic 2 is decompressed only when this is read. */
  readonly records: LogRecord[];
}

/** A named span of bytes. */
export interface Field extends Omit<Json.Field, "value"> {
  /** An integer is a `bigint`. Only a field of a decoded key or value can be any other `Value`. */
  value: Json.Value | Uint8Array;
  /** A secret that was not asked for. Its bytes are zeros. */
  hidden?: true;
  /** Its own bytes, decompressed if they were compressed. */
  bytes: Uint8Array;
}

/** A broker's small file and a lone payload have their own fields, and those of an empty log. */
export interface Report
  extends Omit<Json.LogReport, "kind">,
    Partial<Pick<Json.FileReport, "title" | "description">> {
  entries?: Record<string, Json.Value>[];
  /** Such as `batches`, `partition`, `capture` or `time-index`; `unknown` if it is not Kafka data. */
  kind: string;
}
