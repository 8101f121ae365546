/** `recordscope/browse`: what a viewer such as the inspector needs, beyond the main API. */

import { PAYLOAD_CHECKS, type PayloadOptions, Setup } from "./decoding.js";
import { engine, fullEngine } from "./engine.js";
import { fieldsOf } from "./fields.js";
import { FILTER_CHECKS, type Filters } from "./filters.js";
import { parseExactly } from "./json.js";
import type { Log } from "./log.js";
import { checkOptions, count, string } from "./options.js";
import type { Explanation } from "./payload-types.js";
import { itemsOfScan } from "./scan.js";
import type { BatchHeader, Field } from "./types.js";

export { jsonOf } from "./fields.js";
export * from "./registry.js";

/** The selected records of one batch. Laid out by `../src/shape.rs`. */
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
  const checked = { ...checkOptions(filters, FILTER_CHECKS), control: true };
  const range = [count(first, "first"), count(end, "end")] as const;
  const { input, setup } = log.with({});
  const start = () => setup.use((decoder) => engine().rows(input, decoder, checked, ...range));
  const widened = (batches: (Omit<BatchRows, "numbers"> & { numbers: Uint8Array })[]) =>
    batches.map((batch) => {
      // The reading engine gives up on a marker that is far away, and would call its records open.
      if (batch.header.transactional && OPEN.test(batch.lines)) fullEngine("an open transaction");
      return { ...batch, numbers: new BigInt64Array(batch.numbers.buffer) };
    });
  return itemsOfScan(start, widened, { onError: "skip" });
}

/** The text of `records --json`, piece by piece, passing over damage. */
export function jsonLines(log: Log, filters?: Filters): IterableIterator<string> {
  const checked = checkOptions(filters, FILTER_CHECKS);
  const { input, setup } = log.with({});
  const start = () => setup.use((decoder) => engine().decoded(input, decoder, checked));
  return itemsOfScan(start, (text: string) => [text], { onError: "skip" });
}

/** Like `log.bytes()`, for one key or value. */
export function payloadFields(payload: Uint8Array, options?: PayloadOptions): Field[] {
  const setup = Setup.forPayload(checkOptions(options, PAYLOAD_CHECKS));
  return fieldsOf(setup.use((decoder) => engine().payload_fields(payload, decoder)));
}

/** Epoch milliseconds from the same, from ISO 8601, or from a distance such as `2h ago`. */
export function parseTime(text: string): bigint {
  return fullEngine("parseTime").read_time(string(text, "text"), BigInt(Date.now()));
}

/** The bytes of an input that is a lone payload or a message, without the layers around them. */
export function payloadOf(log: Log): Uint8Array | undefined {
  return log.payload;
}

/** Explains an input that is a lone payload, and the damage that copying has done to it. */
export function explainLone(log: Log, options?: PayloadOptions): Explanation {
  return parseExactly(explainLoneAsJson(log, options));
}

/** The same as text, in which nothing is rounded or reordered. */
export function explainLoneAsJson(log: Log, options?: PayloadOptions): string {
  const setup = Setup.forPayload(checkOptions(options, PAYLOAD_CHECKS));
  const { held } = log.with({}).input;
  if (!held) throw new TypeError("it is not a payload");
  return setup.use((decoder) => held.explain(decoder));
}
