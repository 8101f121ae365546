import {
  boolean,
  bytes,
  type Check,
  count,
  int64,
  integer,
  object,
  oneOf,
  string,
  time,
} from "./options.js";

/**
 * `skip_aborted` leaves out the records that are proven aborted. `read_committed` also leaves out all
 * from the last stable offset on.
 */
export type Isolation = "read_uncommitted" | "skip_aborted" | "read_committed";

/** Selects within a folder, an archive or a capture. */
export interface PartitionChoice {
  topic?: string;
  partition?: number;
}

/** Which records count at all. */
export interface View extends PartitionChoice {
  isolation?: Isolation;
  /** Also a partition's records from before its log start offset. */
  includeDeleted?: boolean;
}

/** Conditions that must all hold. Bounds are inclusive. */
export interface Filters extends View {
  fromOffset?: bigint | number;
  toOffset?: bigint | number;
  /** A date, or milliseconds since 1970. Records without a timestamp never match. */
  since?: Date | bigint | number;
  until?: Date | bigint | number;
  /** In a capture: an API such as `"Fetch"`, and the name that a client gives itself. */
  api?: string;
  clientId?: string;
  /** The exact key. A string stands for its UTF-8 bytes. */
  key?: string | Uint8Array;
  /** Headers that a record must have, each with its exact value, or `true` for any. */
  headers?: Record<string, string | Uint8Array | true>;
  /** Text or a regular expression, looked for in the key, the value and the headers. */
  grep?: string;
  /** Whether transaction markers and other control records are selected too. */
  control?: boolean;
  /** Stop after this many. Applied after `tail`. */
  limit?: number;
  /** Only the last this many. */
  tail?: number;
}

const headers: Check<[string, Uint8Array | null][]> = (given, option) =>
  Object.entries(object(given, option)).map(([name, value]) => [
    name,
    value === true ? null : bytes(value, `${option}.${name}`),
  ]);

export const PARTITION_CHECKS = { topic: string, partition: integer(0, 2 ** 31 - 1) };

export const VIEW_CHECKS = {
  ...PARTITION_CHECKS,
  isolation: oneOf("read_uncommitted", "skip_aborted", "read_committed"),
  includeDeleted: boolean,
} satisfies Record<keyof View, Check<unknown>>;

/** A number stays one, so that the engine can refuse seconds. */
const bound: Check<bigint | number> = (value, name) =>
  typeof value === "number" ? Number(time(value, name)) : time(value, name);

export const FILTER_CHECKS = {
  ...VIEW_CHECKS,
  fromOffset: int64,
  toOffset: int64,
  since: bound,
  until: bound,
  api: string,
  clientId: string,
  key: bytes,
  headers,
  grep: string,
  control: boolean,
  limit: count,
  tail: count,
} satisfies Record<keyof Filters, Check<unknown>>;
