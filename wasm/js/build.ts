import { collect } from "./asking.js";
import {
  boolean,
  bytes,
  type Check,
  checkFields,
  headerList,
  int64,
  integer,
  isKind,
  iterable,
  magic,
  nullable,
  object,
  oneOf,
  string,
  time,
  wrongType,
} from "./checks.js";
import type { EncodeOptions } from "./encode.js";
import { fullEngine } from "./engine.js";
import type * as Core from "./generated/options.js";
import { type Bytes, type Headers, OPTION_NAMES } from "./generated/options.js";
import type { Place, TransactionOutcome } from "./generated/reports.js";
import { among, SETTINGS, withSchemas } from "./handle.js";
import type { BatchHeader } from "./types.js";

/** Where it was read, it may say so; that is not written. */
export interface NewRecord extends Partial<Place> {
  /** By default the one after the record before, starting at 0. */
  offset?: bigint | number | string | null;
  /** A string has the digits of milliseconds, as in KafkaJS. */
  timestamp?: Date | bigint | number | string;
  /** Bytes stay as they are. The rest is encoded with `schemas`, or else is UTF-8 or JSON. */
  key?: Bytes | object | number | bigint | boolean | null;
  value?: Bytes | object | number | bigint | boolean | null;
  headers?: Headers | Record<string, Bytes | Bytes[] | undefined>;
  /** That of a record that was read. It is not written: only a batch can be transactional. */
  transaction?: TransactionOutcome;
  /** Makes it a transaction marker, in place of a key and a value. */
  marker?: "commit" | "abort";
  /** Makes it a control record. Inside a batch, the batch names the producer. */
  control?: { producer_id?: bigint | number; producer_epoch?: number; coordinator_epoch?: number };
}

/** `position`, `size`, `crc`, `crc_valid` and `record_count` are worked out again. */
export type NewBatch = { records: Iterable<NewRecord>; offsets_known?: false } & Partial<Place> & {
    [Name in keyof BatchHeader]?:
      | BatchHeader[Name]
      | (bigint extends BatchHeader[Name] ? number : never);
  };

export interface BuildOptions extends Core.BuildOptions, Omit<EncodeOptions, "headers"> {}

/**
 * Writes batches, such as those of `log.batches()`, or records and KafkaJS's messages, which it
 * gathers into batches. Throws a `RefusalError` for what Kafka's own builder refuses.
 */
export function build(
  items: Iterable<NewRecord | NewBatch>,
  options?: BuildOptions,
): Uint8Array<ArrayBuffer> {
  const checkedItems = checkItems(iterable(items, "items"));
  const [settings, own] = among(options, [...SETTINGS.decoding, ...OPTION_NAMES.EncodeOptions]);
  try {
    const engine = fullEngine("build");
    const encoding = withSchemas(settings, (set, rest) => set.encoding(rest));
    return collect((watchers) => engine.build(checkedItems, own, encoding, watchers));
  } finally {
    // After a refusal, this ends the scan that the items may come from.
    checkedItems.return(undefined);
  }
}

function* checkItems(items: Iterable<unknown>) {
  let index = 0;
  for (const item of items) {
    const name = `items[${index++}]`;
    const fields = object(item, name);
    // `records` is named because the getter of a batch that was read is not its own property.
    yield "records" in fields
      ? checkFields({ ...fields, records: fields.records ?? null }, BATCH_CHECKS, name)
      : checkFields(fields, LOOSE_CHECKS, name);
  }
}

const ignored = () => undefined;
const int16 = integer(-(2 ** 15), 2 ** 15 - 1);
const int32 = integer(-(2 ** 31), 2 ** 31 - 1);

/** KafkaJS has 64-bit numbers as strings. */
const orDigits =
  <T>(check: Check<T>): Check<T> =>
  (given, name) =>
    check(typeof given === "string" && /^-?\d+$/.test(given) ? BigInt(given) : given, name);

const payload: Check<unknown> = (given, name) =>
  typeof given === "function" || typeof given === "symbol" ? bytes(given, name) : given;

/** KafkaJS has a list for a name that repeats. */
const headers: Check<unknown> = (given, name) => {
  if (!isKind(given, "Object")) return headerList(given, name);
  const each = ([key, all]: [string, unknown]) => [all].flat().map((it) => [key, it ?? null]);
  return headerList(Object.entries(given as object).flatMap(each), name);
};

const notControl: Check<unknown> = (given, name) =>
  given ? wrongType(name, "false, as a marker needs `marker`", given) : undefined;

const KAFKAJS_CHECKS = {
  attributes: ignored,
  size: ignored,
  magicByte: ignored,
  batchContext: ignored,
  crc: ignored,
  isControlRecord: notControl,
};

/** The other fields of a control record that was read only repeat its key and value. */
const control: Check<unknown> = (given, name) => {
  const { producer_id, producer_epoch, coordinator_epoch } = object(given, name);
  const checks = { producer_id: int64, producer_epoch: int16, coordinator_epoch: int32 };
  return checkFields({ producer_id, producer_epoch, coordinator_epoch }, checks, name);
};

const PLACE_CHECKS = {
  topic: ignored,
  partition: ignored,
  api: ignored,
  api_version: ignored,
  client_id: ignored,
  correlation_id: ignored,
  topic_id: ignored,
  refused: ignored,
  connection: ignored,
  frame: ignored,
  time: ignored,
} satisfies Record<keyof Place, Check<unknown>>;

const RECORD_CHECKS = {
  offset: nullable(orDigits(int64)),
  timestamp: orDigits(time),
  key: payload,
  value: payload,
  headers,
  marker: oneOf("commit", "abort"),
  control,
  transaction: ignored,
  ...PLACE_CHECKS,
} satisfies Record<keyof NewRecord, Check<unknown>>;

const LOOSE_CHECKS = { ...RECORD_CHECKS, ...KAFKAJS_CHECKS };

const records: Check<unknown> = (given, name) =>
  Array.from(iterable(given, name), (record, index) =>
    checkFields(record, RECORD_CHECKS, `${name}[${index}]`),
  );

const BATCH_CHECKS = {
  records,
  magic,
  compression: string,
  timestamp_type: string,
  base_offset: int64,
  last_offset: int64,
  max_timestamp: time,
  partition_leader_epoch: int32,
  producer_id: int64,
  producer_epoch: int16,
  base_sequence: int32,
  transactional: boolean,
  control: boolean,
  delete_horizon: nullable(time),
  position: ignored,
  file: ignored,
  size: ignored,
  crc: ignored,
  crc_valid: ignored,
  record_count: ignored,
  offsets_known: ignored,
  ...PLACE_CHECKS,
} satisfies Record<keyof NewBatch, Check<unknown>>;
