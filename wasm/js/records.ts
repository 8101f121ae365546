import type {
  Control,
  DecodedRecord,
  Header,
  Place,
  TransactionOutcome,
} from "./generated/reports.js";
import { parseExactly, withBigints } from "./json.js";
import type { LogRecord } from "./types.js";

/** Laid out by `../src/records.rs`. */
export type Page = [
  bytes: Uint8Array,
  numbers: BigInt64Array,
  spans: Int32Array,
  names: string[],
  /** The JSON of `[index, control]` for each control record, if there are any. */
  controls: string | undefined,
  place: (Place & { offsets_known?: false }) | null,
  outcomes: [from: number, outcome: TransactionOutcome][],
];

export function recordsOf(page: Page): Iterable<LogRecord> {
  const place = page[5];
  return place ? placed(bareRecordsOf(page), place) : bareRecordsOf(page);
}

function* placed(records: Iterable<LogRecord>, { offsets_known, ...place }: NonNullable<Page[5]>) {
  for (const record of records) {
    if (offsets_known === false) record.offset = null;
    yield Object.assign(record, place);
  }
}

/**
 * The hot loop of `records()`. Keys and values are views of the page's bytes.
 *
 * Each record is made only when asked for. A whole page of them can survive a minor collection,
 * after which V8 allocates all later ones in the old generation, at a third of the speed.
 */
function* bareRecordsOf(page: Page): Iterable<LogRecord> {
  const [{ buffer }, numbers, spans, names, controls, , outcomes] = page;
  const outcomeFrom = outcomes.length > 0 ? new Map(outcomes) : undefined;
  let transaction: TransactionOutcome = null;
  const controlAt = controls
    ? new Map(withBigints<[number, Control][]>(parseExactly(controls), "Control"))
    : undefined;
  for (let i = 0, at = 0; at < spans.length; i++) {
    const key = view(buffer, spans, at);
    const value = view(buffer, spans, at + 2);
    const headers = new Array<Header>(spans[at + 4] as number);
    at += 5;
    for (let h = 0; h < headers.length; h++, at += 3) {
      headers[h] = [names[spans[at] as number] as string, view(buffer, spans, at + 1)];
    }
    const offset = numbers[2 * i] as bigint;
    const timestamp = numbers[2 * i + 1] as bigint;
    if (outcomeFrom?.has(i)) transaction = outcomeFrom.get(i) as TransactionOutcome;
    const record: LogRecord = { offset, timestamp, key, value, headers, transaction };
    if (controlAt?.has(i)) record.control = controlAt.get(i);
    yield record;
  }
}

function view(buffer: ArrayBufferLike, spans: Int32Array, at: number): Uint8Array | null {
  const length = spans[at + 1] as number;
  return length < 0 ? null : new Uint8Array(buffer, spans[at], length);
}

/** Reads lines of `records --json`. */
export function* decodedRecordsOf(lines: string): Iterable<DecodedRecord> {
  for (let start = 0; start < lines.length; ) {
    const end = lines.indexOf("\n", start);
    const record = parseExactly<DecodedRecord>(lines.slice(start, end));
    if (record.offset !== null) record.offset = BigInt(record.offset);
    record.timestamp = BigInt(record.timestamp);
    if (record.control) withBigints(record.control, "Control");
    start = end + 1;
    yield record;
  }
}
