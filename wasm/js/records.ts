import { withPlainCounts } from "./engine.js";
import type { Control, Header, LogRecord } from "./types.js";

/** Laid out by `../src/records.rs`. */
export type Page = [
  bytes: Uint8Array,
  numbers: BigInt64Array,
  spans: Int32Array,
  names: string[],
  controls: [index: number, control: Control][],
];

/** The hot loop of `records()`. Keys and values are views of the page's bytes. */
export function recordsOf([{ buffer }, numbers, spans, names, controls]: Page): LogRecord[] {
  const records = new Array<LogRecord>(numbers.length / 2);
  let at = 0;
  for (let i = 0; i < records.length; i++) {
    const key = view(buffer, spans, at);
    const value = view(buffer, spans, at + 2);
    const headers = new Array<Header>(spans[at + 4] as number);
    at += 5;
    for (let h = 0; h < headers.length; h++, at += 3) {
      headers[h] = [names[spans[at] as number] as string, view(buffer, spans, at + 1)];
    }
    const offset = numbers[2 * i] as bigint;
    const timestamp = numbers[2 * i + 1] as bigint;
    records[i] = { offset, timestamp, key, value, headers };
  }
  for (const [index, control] of controls) {
    (records[index] as LogRecord).control = withPlainCounts(control);
  }
  return records;
}

function view(buffer: ArrayBufferLike, spans: Int32Array, at: number): Uint8Array | null {
  const length = spans[at + 1] as number;
  return length < 0 ? null : new Uint8Array(buffer, spans[at], length);
}
