/** `recordscope/browse`: what a viewer such as the inspector needs, beyond the main API. */

import { itemsOfScan } from "./asking.js";
import { count, string } from "./checks.js";
import { engine, fullEngine } from "./engine.js";
import { fieldsOf } from "./fields.js";
import type { Filters } from "./generated/options.js";
import { type PayloadOptions, payloadInput } from "./handle.js";
import type { Log } from "./log.js";
import type { BatchHeader, Field } from "./types.js";

export { NeedsFullEngine } from "./errors.js";
export { jsonOf } from "./fields.js";
export * from "./registry.js";

/** The selected records of one batch. Laid out by `../src/rows.rs`. */
export interface BatchRows {
  file: string | null;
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
