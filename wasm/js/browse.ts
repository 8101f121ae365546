/** `recordscope/browse`: what a viewer such as the inspector needs, beyond the main API. */

import { itemsOfScan } from "./asking.js";
import { count, string } from "./checks.js";
import { engine, fullEngine } from "./engine.js";
import { fieldsOf } from "./fields.js";
import type { Filters } from "./generated/options.js";
import { type PayloadOptions, payloadInput } from "./handle.js";
import type { Log } from "./log.js";
import type { SchemaFile, Schemas } from "./schemas.js";
import type { BatchHeader, Field } from "./types.js";

export { NeedsFullEngine } from "./errors.js";
export { jsonOf } from "./fields.js";
export * from "./registry.js";
export { blobSource } from "./source.js";
export * from "./survey.js";

/** The selected records of one batch. Laid out by `../src/rows.rs`. */
export interface BatchRows {
  file: string | null;
  topic: string | null;
  partition: number | null;
  /** In a capture, the packet that completed its message. */
  frame: number | null;
  header: BatchHeader;
  /** Three for each: its offset, its timestamp, and the bytes of its key, value and headers. */
  numbers: BigInt64Array;
  /** Their lines of `records --json`, as text, in which nothing is rounded or reordered. */
  lines: string;
  /** The batch itself, with `lines`, where no position leads back to it, as in a capture. */
  bytes: Uint8Array | null;
}

const OPEN = /"transaction":"open","error":[^,]*\n/;

/**
 * The batches that `log.shape(filters)` counts, passing over damage. Only those that hold one of
 * the selected records from `first` to before `end` are decoded, and have `lines`.
 */
export function rows(
  log: Log,
  filters: Filters,
  first: number,
  end: number,
): IterableIterator<BatchRows> {
  const scan = log.selecting(filters).rows(filters, count(first, "first"), count(end, "end"));
  const widened = (batches: (Omit<BatchRows, "numbers"> & { numbers: Uint8Array })[]) =>
    batches.map((batch) => {
      // The reading engine gives up on a marker that is far away, and would call its records open.
      if (batch.header.transactional && OPEN.test(batch.lines)) fullEngine("an open transaction");
      return { ...batch, numbers: new BigInt64Array(batch.numbers.buffer) };
    });
  return itemsOfScan(scan, widened, { onError: "skip" });
}

/** The text of `records --json`, piece by piece, passing over damage. */
export function jsonLines(log: Log, filters?: Filters): IterableIterator<string> {
  return itemsOfScan(log.input().record_lines(filters), (it: string) => [it], { onError: "skip" });
}

/** The text of `records --columns`, as JSON Lines or as CSV, piece by piece. */
export function columnLines(
  log: Log,
  format: "jsonl" | "csv",
  options: Filters & { columns: string[] },
): IterableIterator<string> {
  const scan = log.input("columns")[format === "csv" ? "columns_csv" : "columns"](options);
  return itemsOfScan(scan, (it: string) => [it], { onError: "skip" });
}

/** The columns that a condition can name, without their fields. */
export function columnNames(): string[] {
  return fullEngine("columnNames").column_names();
}

/**
 * Hands over the files inside a compressed input, piece by piece. Returns whether they can be
 * opened in its place, which they cannot if there are none, or if it is damaged.
 */
export function unpack(
  log: Log,
  onChunk: (chunk: Uint8Array<ArrayBuffer>, path: string) => void,
): boolean {
  return log.input("unpack").unpack({ onOutput: onChunk });
}

/** Whether a text is a schema or a registry's answer beyond doubt. */
export function isSchema(text: string): boolean {
  return engine().is_schema(string(text, "text"));
}

/** Each schema of a set as a file of its own, also those from a list or a segment. */
export function schemaFiles(schemas: Schemas): SchemaFile[] {
  fullEngine("schemaFiles");
  const files: [string, string][] = JSON.parse(schemas.set.files());
  return files.map(([name, text]) => ({ name, text }));
}

/** Like `log.bytes()`, for one key or value. */
export function payloadFields(payload: Uint8Array, options?: PayloadOptions): Field[] {
  const scan = payloadInput(payload, { ...options }, "payload").bytes({});
  return [...itemsOfScan(scan, fieldsOf, { onError: "skip" })];
}

/** Epoch milliseconds from the same, from ISO 8601, or from a distance such as `2h ago`. */
export function parseTime(text: string): bigint {
  return fullEngine("parseTime").read_time(string(text, "text"));
}

/** The report of `explain(log)` as text, in which nothing is rounded or reordered. */
export function explainAsJson(log: Log): string {
  return log.input().explain({}, {});
}

/** Makes fixes name the controls of the inspector's page, in place of options. */
export function speakAsPage(): void {
  engine().speak_as_page();
}
