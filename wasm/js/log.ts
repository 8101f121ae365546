import { engine, withPlainCounts } from "./engine.js";
import { fieldsOf } from "./fields.js";
import { FILTER_CHECKS, type Filters } from "./filters.js";
import { type Data, type Input, READ_CHECKS, type ReadOptions, toInput } from "./input.js";
import { callback, checkOptions, count, oneOf } from "./options.js";
import { recordsOf } from "./records.js";
import { itemsOfScan } from "./scan.js";
import type { Batch, BatchHeader, Field, Finding, LogRecord, OnError, Report } from "./types.js";

export interface OpenOptions extends ReadOptions {
  /** What iteration does at damage: throw a `DataError` (the default), or go on past it. */
  onError?: OnError;
}

/** @internal */
export const OPEN_CHECKS = { ...READ_CHECKS, onError: oneOf("throw", "skip") };

/** Opens batches of any magic. Nothing is read yet, and nothing needs closing. */
export function open(data: Data, options?: OpenOptions): Log {
  engine();
  const checked = checkOptions(options, OPEN_CHECKS);
  return new Log(toInput(data, checked), checked.onError ?? "throw");
}

/** An opened input. Each call reads it afresh, in memory that depends on its largest batch. */
export class Log {
  readonly #input: Input;
  readonly #onError: OnError;
  #findings: Finding[] | undefined;

  /** @internal */
  constructor(input: Input, onError: OnError) {
    this.#input = input;
    this.#onError = onError;
  }

  /** The records that `filters` select, in order. */
  records(filters?: Filters): IterableIterator<LogRecord> {
    return this.#records(this.#input, checkOptions(filters, FILTER_CHECKS));
  }

  /** The batches that hold a selected record. `limit` and `tail` count batches. */
  batches(filters?: Filters): IterableIterator<Batch> {
    const checked = checkOptions(filters, FILTER_CHECKS);
    const start = () => engine().batches(this.#input, checked);
    const read = ({ position, size }: BatchHeader) => [
      ...this.#records(
        { ...this.#input, start: position, end: position + size },
        { control: true },
      ),
    ];
    const batchesOf = (headers: BatchHeader[]) =>
      headers.map((header) => LazyBatch.of(header, read));
    return itemsOfScan(start, batchesOf, this.#onError);
  }

  /** Everything that is wrong with the input. The first use checks all of it. */
  get findings(): Finding[] {
    this.#findings ??= withPlainCounts<Finding[]>(engine().findings(this.#input));
    return this.#findings;
  }

  /** What the input is, and what is wrong with it. `onProgress` is told the bytes read so far. */
  inspect(options?: Filters & { onProgress?: (bytes: number) => void }): Report {
    const checks = { ...FILTER_CHECKS, onProgress: callback };
    const { onProgress, ...filters } = checkOptions(options, checks);
    return withPlainCounts(engine().inspect(this.#input, filters, onProgress));
  }

  /** Every field, or those of the batch that holds the byte `at`. Damage is shown, not thrown. */
  bytes(options?: { at?: number }): IterableIterator<Field> {
    const { at } = checkOptions(options, { at: count });
    const { start, end } = this.#input;
    if (at !== undefined && (at < start || at >= end)) {
      throw new RangeError(`\`at\` is ${at}, but the bytes run from ${start} to before ${end}`);
    }
    return itemsOfScan(() => engine().fields(this.#input, at), fieldsOf, "skip");
  }

  #records(input: Input, filters: object): IterableIterator<LogRecord> {
    return itemsOfScan(() => engine().records(input, filters), recordsOf, this.#onError);
  }
}

/** A header's fields, and `records` read on first use. */
class LazyBatch {
  readonly #read: () => LogRecord[];
  #records: LogRecord[] | undefined;

  static of(header: BatchHeader, read: (header: BatchHeader) => LogRecord[]): Batch {
    return Object.assign(new LazyBatch(() => read(header)), header);
  }

  private constructor(read: () => LogRecord[]) {
    this.#read = read;
  }

  get records(): LogRecord[] {
    this.#records ??= this.#read();
    return this.#records;
  }
}
