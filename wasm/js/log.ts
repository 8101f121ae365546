import { type Choices, DECODE_CHECKS, type DecodeOptions, Setup } from "./decoding.js";
import { engine, withPlainCounts } from "./engine.js";
import { fieldsOf } from "./fields.js";
import { FILTER_CHECKS, type Filters } from "./filters.js";
import { type Data, type Input, READ_CHECKS, type ReadOptions, toInput } from "./input.js";
import { callback, checkOptions, count, oneOf, translating } from "./options.js";
import type { DecodedRecord } from "./payload-types.js";
import { decodedRecordsOf, recordsOf } from "./records.js";
import { itemsOfScan } from "./scan.js";
import { type Block, parseBlock, parseShape, type Shape } from "./shape.js";
import type { Batch, BatchHeader, Field, Finding, LogRecord, OnError, Report } from "./types.js";

export interface ScanOptions extends ReadOptions {
  /** What iteration does at damage: throw a `DataError` (the default), or go on past it. */
  onError?: OnError;
}

export interface Watched<Answer> {
  /** Told the answer so far and the bytes read: after the first step, then a few times a second. */
  onPartial?: (answer: Answer, bytes: number) => void;
}

export interface OpenOptions extends ScanOptions, DecodeOptions {}

/** @internal */
export const SCAN_CHECKS = { ...READ_CHECKS, onError: oneOf("throw", "skip") };

/** Opens batches of any magic. Nothing is read yet, and nothing needs closing. */
export function open(data: Data, options?: OpenOptions): Log {
  engine();
  const checked = checkOptions(options, { ...SCAN_CHECKS, ...DECODE_CHECKS });
  const input = { ...toInput(data, checked), topic: checked.topic, partition: checked.partition };
  return new Log(input, checked.onError ?? "throw", Setup.forLog(checked));
}

/** @internal The input of a function that takes data or an opened log. */
export function inputOf(source: Data | Log, options: ReadOptions): Input {
  return source instanceof Log ? source.with({}).input : toInput(source, options);
}

/** An opened input. Each call reads it afresh, in memory that depends on its largest batch. */
export class Log {
  readonly #input: Input;
  readonly #onError: OnError;
  readonly #setup: Setup;
  #findings: Finding[] | undefined;

  /** @internal */
  constructor(input: Input, onError: OnError, setup: Setup) {
    this.#input = input;
    this.#onError = onError;
    this.#setup = setup;
  }

  /** @internal What `explain` and `reframe` need, whose options go before those of `open`. */
  with(changes: Choices): { input: Input; onError: OnError; setup: Setup } {
    const { topic = this.#input.topic, partition = this.#input.partition } = changes;
    const input = { ...this.#input, topic, partition };
    return { input, onError: this.#onError, setup: this.#setup.with(changes) };
  }

  /** The records that `filters` select, in order. */
  records(filters?: Filters): IterableIterator<LogRecord> {
    return this.#records(this.#input, checkOptions(filters, FILTER_CHECKS));
  }

  /** The same with keys, values and headers decoded. One that cannot be sets only `error`. */
  decoded(filters?: Filters): IterableIterator<DecodedRecord> {
    const checked = checkOptions(filters, FILTER_CHECKS);
    const start = () =>
      this.#setup.use((decoder) => engine().decoded(this.#input, decoder, checked));
    return itemsOfScan(start, decodedRecordsOf, this.#onError);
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
  inspect(options?: Filters & Watched<Report> & { onProgress?: (bytes: number) => void }): Report {
    const checks = { ...FILTER_CHECKS, onProgress: callback, onPartial: callback };
    const { onProgress, onPartial, ...filters } = checkOptions(options, checks);
    const watcher = translating(onPartial, withPlainCounts);
    return withPlainCounts(engine().inspect(this.#input, filters, onProgress, watcher));
  }

  /** Codecs, epochs, transactions and damage from end to end; times, sizes and schema ids. */
  shape(options?: Filters & Watched<Shape> & { onBlock?: (block: Block) => void }): Shape {
    const checks = { ...FILTER_CHECKS, onBlock: callback, onPartial: callback };
    const { onBlock, onPartial, ...filters } = checkOptions(options, checks);
    const watchers = [
      translating(onBlock, parseBlock),
      translating(onPartial, parseShape),
    ] as const;
    return parseShape(engine().shape(this.#input, filters, ...watchers));
  }

  /** One segment from a position on: that of a `Block`, a `Stretch`, a batch or a finding. */
  from(place: { file?: string | null; start: number | null }): Log {
    const input = { ...this.#input, start: count(place.start ?? 0, "place.start") };
    return new Log(input, this.#onError, this.#setup);
  }

  /** Every field, or those of the batch that holds the byte `at`. Damage is shown, not thrown. */
  bytes(options?: { at?: number }): IterableIterator<Field> {
    const { at } = checkOptions(options, { at: count });
    const { start, end } = this.#input;
    if (at !== undefined && (at < start || at >= end)) {
      throw new RangeError(`\`at\` is ${at}, but the bytes run from ${start} to before ${end}`);
    }
    const scan = () => this.#setup.use((decoder) => engine().fields(this.#input, decoder, at));
    return itemsOfScan(scan, fieldsOf, "skip");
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
