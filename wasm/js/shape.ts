/** What `log.shape()` returns. */

import { parseExactly } from "./json.js";
import type { Part, SchemaId } from "./payload-types.js";
import type { Compression } from "./types.js";

/** An input from afar. Its size does not depend on the input's. */
export interface Shape {
  /** The batches and the damage in order, in at most 512 stretches. */
  strip: Stretch[];
  /** The records by timestamp, in bars of one width. Empty bars are left out. */
  times: Bar[];
  /** The data records by the bytes of their key, value and headers, in bars that double in width. */
  sizes: Bar[];
  /** The records by codec, in the order that the codecs are met. */
  codecs: [string, number][];
  schema_ids: SchemaUse[];
}

/** Neighbouring batches and damaged spans. In a small input each is a stretch of its own. */
export interface Stretch {
  /** The segment that it starts in, and its position there. */
  file: string | null;
  start: number;
  size: number;
  damaged_size: number;
  batches: number;
  records: number;
  first_offset: bigint | null;
  last_offset: bigint | null;
  codecs: Compression[];
  min_leader_epoch: number | null;
  max_leader_epoch: number | null;
  transactional_records: number;
  commits: number;
  aborts: number;
}

export interface Bar {
  least: bigint;
  greatest: bigint;
  records: number;
}

export interface SchemaUse {
  part: Part;
  /** Null stands for all further ids, where there are too many to tell apart. */
  schema_id: SchemaId | null;
  records: number;
  first_offset: bigint;
}

/** A run of selected batches, from which `log.from(block)` reads on without a scan. */
export interface Block {
  file: string | null;
  /** Null in a capture or an envelope, which can be read only from its start. */
  start: number | null;
  batches: number;
  records: number;
  last_offset: bigint | null;
  max_timestamp: bigint | null;
}

const BIGINT_FIELDS = ["first_offset", "last_offset", "max_timestamp", "least", "greatest"];

/** @internal */
export function parseShape(json: string): Shape {
  const shape = parseExactly<Shape>(json);
  for (const list of Object.values(shape)) list.forEach(widen);
  return shape;
}

/** @internal */
export function parseBlock(json: string): Block {
  return widen(parseExactly<Block>(json));
}

function widen<T extends object>(item: T): T {
  const fields = item as Record<string, unknown>;
  for (const name of BIGINT_FIELDS) {
    if (typeof fields[name] === "number") fields[name] = BigInt(fields[name]);
  }
  return item;
}
