import type {
  Control,
  DecodedRecord,
  Header,
  Place,
  TransactionOutcome,
} from "./generated/reports.js";
import { parseExactly, withBigints } from "./json.js";
import { Tape } from "./tape.js";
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
export function* recordsOfLines(lines: string): Iterable<DecodedRecord> {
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

/** The same records from a tape of `../src/decoded.rs`, which is quicker to read. */
export function* recordsOfTape([words, bytes]: [
  Float64Array,
  Uint8Array,
]): Iterable<DecodedRecord> {
  const tape = new Tape(words, bytes);
  const bits = new BigInt64Array(words.buffer);
  let recurring: unknown[] = [];
  while (tape.at < words.length) {
    tape.begin(0);
    while (!tape.ends()) {
      const isUsual = tape.next();
      if (!isUsual) {
        yield* recordsOfLines(tape.next() as string);
        continue;
      }
      const key = tape.next();
      const value = tape.next();
      const headers = headersOf(tape.next() as unknown[]);
      const offset = bits[tape.at++];
      const timestamp = bits[tape.at++];
      // In the order of `add_recurring`.
      recurring = (tape.next() as unknown[] | null) ?? recurring;
      const lacksOffsets = recurring[2];
      yield {
        topic: recurring[0],
        partition: recurring[1],
        offset: lacksOffsets ? null : offset,
        timestamp,
        magic: recurring[3],
        key,
        key_format: recurring[5],
        key_schema_id: recurring[6],
        value,
        value_format: recurring[7],
        value_schema_id: recurring[8],
        headers,
        transaction: recurring[4],
        error: null,
      } as DecodedRecord;
    }
  }
}

function headersOf(parts: unknown[]): unknown[] {
  if (!parts.length) return parts;
  const headers = [];
  for (let at = 0; at < parts.length; at += 3) {
    const [name, value, wrapper] = [parts[at], parts[at + 1], parts[at + 2]];
    headers.push([name, wrapper ? { [wrapper as string]: value } : value]);
  }
  return headers;
}
