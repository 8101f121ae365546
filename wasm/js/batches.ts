import type { Place, TransactionOutcome } from "./generated/reports.js";
import { type Page, recordsOf } from "./records.js";
import type { Batch, BatchHeader, LogRecord } from "./types.js";

/** Laid out by `../src/batches.rs`. It has a page if no position in the input leads back to it. */
export type Listed = [
  header: BatchHeader,
  place: Place | null,
  page: Page | null,
  outcome: TransactionOutcome,
];

/** `read` scans one batch again, for its records. It cannot see their transaction's marker. */
export function batchesOf(
  listed: Listed[],
  read: (header: BatchHeader) => Iterable<LogRecord>,
): Batch[] {
  return listed.map(([header, place, page, transaction]) => {
    const marked = (record: LogRecord) => Object.assign(record, { transaction });
    const records = () => (page ? recordsOf(page) : Array.from(read(header), marked));
    return Object.assign(new LazyBatch(records), header, place);
  });
}

/** Has `records`, which it reads on first use. */
class LazyBatch {
  readonly #read: () => Iterable<LogRecord>;
  #records: LogRecord[] | undefined;

  constructor(read: () => Iterable<LogRecord>) {
    this.#read = read;
  }

  get records(): LogRecord[] {
    this.#records ??= [...this.#read()];
    return this.#records;
  }
}
