/** What is asked and said about one partition. Answers are named as in the command line's JSON. */

import type { Isolation, PartitionChoice } from "./filters.js";
import type { Finding } from "./types.js";

/** A date, milliseconds since 1970, or text: ISO 8601, `2h ago`, `earliest`, `latest`, `max-timestamp`. */
export type Moment = Date | bigint | number | string;

export interface OffsetsOptions extends PartitionChoice {
  time: Moment;
  isolation?: Isolation;
}

export interface OffsetsBeforeOptions extends PartitionChoice {
  before: Moment;
  /** At most this many. By default all. */
  max?: number;
}

export interface EpochsOptions extends PartitionChoice {
  /** Only say where this epoch ends, as a broker answers OffsetForLeaderEpoch. */
  endOf?: number;
}

interface Answer {
  /** What it means, in a sentence or two. */
  summary: string;
  findings: Finding[];
}

/** Null unless a folder's name tells them. */
interface Named {
  topic: string | null;
  partition: number | null;
}

/** Each number is -1 where there is none. */
export interface OffsetAnswer extends Answer, Named {
  offset: bigint;
  timestamp: bigint;
  leader_epoch: number;
}

export interface OffsetsBefore extends Answer, Named {
  /** Base offsets of segments and perhaps the log end, highest first. */
  offsets: bigint[];
  /** The earliest offset, if there are none. */
  fallback: bigint | null;
}

export interface EpochReport extends Answer {
  /** Oldest first. With `endOf`, the broker's one answer. */
  epochs: Epoch[];
}

export interface Epoch extends Named {
  epoch: number;
  start_offset: bigint;
  /** One past its last offset. */
  end_offset: bigint;
}

export interface TransactionReport extends Answer, Named {
  last_stable_offset: bigint;
  /** The producer that keeps that below the high watermark. */
  held_back_by: bigint | null;
  log_start_offset: bigint;
  /** From its checkpoint, which may be stale; without one, the log end. */
  high_watermark: bigint;
  log_end_offset: bigint;
  transactions: Transaction[];
  producers: Producer[];
}

export interface Transaction {
  producer_id: bigint;
  first_offset: bigint;
  /** That of its marker; while it is open, of its last record. */
  last_offset: bigint;
  state: "committed" | "aborted" | "open";
  producer_epoch: number;
  records: number;
  last_timestamp: bigint;
  /** What ends it by force, if it is open. */
  abort_command: string | null;
}

export interface Producer {
  producer_id: bigint;
  producer_epoch: number;
  last_sequence: number;
  last_timestamp: bigint;
  coordinator_epoch: number;
  /** -1 without an open transaction. */
  current_txn_start_offset: bigint;
  /** How many of its batches skip sequence numbers, and how many repeat some. */
  sequence_gaps: number;
  duplicates: number;
}
