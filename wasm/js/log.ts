import type { Held } from "../generated/engine.js";
import type { Request, RequestOptions } from "./capture.js";
import { type Choices, DECODE_CHECKS, type DecodeOptions, Setup } from "./decoding.js";
import type { GroupsOptions, GroupsReport, VerifyReport } from "./directory-types.js";
import { engine, fullEngine, withPlainCounts } from "./engine.js";
import { fieldsOf } from "./fields.js";
import { FILTER_CHECKS, type Filters } from "./filters.js";
import { type Data, type Input, READ_CHECKS, toInput } from "./input.js";
import {
  boolean,
  callback,
  checkOptions,
  count,
  integer,
  oneOf,
  string,
  strings,
  translating,
} from "./options.js";
import type { DecodedRecord } from "./payload-types.js";
import { type FolderFile, type Identity, type RecogniseOptions, recognise } from "./recognise.js";
import { decodedRecordsOf, recordsOf } from "./records.js";
import { itemsOfScan } from "./scan.js";
import { type Block, parseBlock, parseShape, type Shape } from "./shape.js";
import type { Batch, BatchHeader, Field, Finding, LogRecord, OnError, Report } from "./types.js";

export interface ScanOptions extends RecogniseOptions {
  /** What iteration does at damage: throw a `DataError` (the default), or go on past it. */
  onError?: OnError;
}

export interface Watched<Answer> {
  /** Told the answer so far and the bytes read: after the first step, then a few times a second. */
  onPartial?: (answer: Answer, bytes: number) => void;
}

export interface OpenOptions extends ScanOptions, DecodeOptions {}

/** @internal */
export const SCAN_CHECKS = { ...READ_CHECKS, as: strings, onError: oneOf("throw", "skip") };

/**
 * Opens anything: batches, pasted text, an archive, a capture, or the files of a folder. It reads
 * only enough to tell which, and nothing needs closing.
 */
export function open(data: Data | readonly FolderFile[], options?: OpenOptions): Log {
  engine();
  const checked = checkOptions(options, { ...SCAN_CHECKS, ...DECODE_CHECKS });
  const setup = Setup.forLog(checked);
  return new Log(recognise(data, checked, setup), checked.onError ?? "throw", setup);
}

/** @internal The input of a function that takes data or an opened log. */
export function inputOf(source: Data | Log, options: RecogniseOptions): Input {
  return source instanceof Log ? source.with({}).input : recognise(source, options);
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

  /** What the input is. This takes no scan. */
  get identity(): Identity {
    const { held, end: size, topic = null, partition = null } = this.#input;
    const plain = { form: [], form_title: null, size, folder: null, topic, partition };
    return held?.identity() ?? { kind: "batches", ...plain };
  }

  /** One log for each partition of a folder. Anything else gives itself. */
  partitions(): Log[] {
    if (!this.#input.held) return [this];
    fullEngine("partitions");
    const logOf = (held: Held) => new Log({ ...this.#input, held }, this.#onError, this.#setup);
    return this.#input.held.partitions().map(logOf);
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
    const read = (
      { file, position, size, record_count, last_offset }: BatchHeader,
      bytes?: Uint8Array,
    ) => {
      if (bytes) return [...this.#records(toInput(bytes, {}), { control: true })];
      const input = { ...this.#input, file, start: position, end: position + size };
      // What the engine holds has no end to set.
      const bounds = input.held && { limit: record_count, toOffset: last_offset };
      return [...this.#records(input, { control: true, ...bounds })];
    };
    const batchesOf = (headers: (BatchHeader & { bytes?: Uint8Array })[]) =>
      headers.map(({ bytes, ...header }) => LazyBatch.of(header, () => read(header, bytes)));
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

  /** Checks batches, indexes, epochs and checkpoints. `nodeId` is the broker's configured one. */
  verify(options?: { nodeId?: number } & Watched<VerifyReport>): VerifyReport {
    const checks = { nodeId: integer(0, 2 ** 31 - 1), onPartial: callback };
    const { nodeId, onPartial } = checkOptions(options, checks);
    const watcher = translating(onPartial, withPlainCounts);
    return withPlainCounts(fullEngine("verify").verify(this.#input, nodeId, watcher));
  }

  /** The consumer groups of a broker's directory, with their commits and lag. */
  groups(options?: GroupsOptions): GroupsReport {
    const checked = checkOptions(options, {
      groups: strings,
      topic: string,
      quick: boolean,
      history: boolean,
    });
    return withPlainCounts(fullEngine("groups").groups(this.#input, checked));
  }

  /** The requests in a capture, each with what its response says. */
  requests(options?: RequestOptions): IterableIterator<Request> {
    const checks = { ...FILTER_CHECKS, errorsOnly: boolean, minLatencyMs: count };
    const { errorsOnly = false, minLatencyMs, ...filters } = checkOptions(options, checks);
    const start = () =>
      fullEngine("requests").requests(this.#input, filters, errorsOnly, minLatencyMs);
    return itemsOfScan(start, (requests: Request[]) => withPlainCounts(requests), this.#onError);
  }

  /** One segment from a position on: that of a `Block`, a `Stretch`, a batch or a finding. */
  from(place: { file?: string | null; start: number | null }): Log {
    const input = {
      ...this.#input,
      file: place.file,
      start: count(place.start ?? 0, "place.start"),
    };
    return new Log(input, this.#onError, this.#setup);
  }

  /**
   * Every field, or those of the batch that holds the byte `at`. In a capture, those of the messages
   * that the packet `frame` completes. Damage is shown, not thrown.
   */
  bytes(options?: { at?: number; frame?: number }): IterableIterator<Field> {
    const { at, frame } = checkOptions(options, { at: count, frame: count });
    const { start, end } = this.#input;
    if (at !== undefined && !this.#input.held && (at < start || at >= end)) {
      throw new RangeError(`\`at\` is ${at}, but the bytes run from ${start} to before ${end}`);
    }
    const scan = () =>
      this.#setup.use((decoder) =>
        frame === undefined
          ? engine().fields(this.#input, decoder, at)
          : fullEngine("frame").frame_fields(this.#input, decoder, frame, at),
      );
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

  static of(header: BatchHeader, read: () => LogRecord[]): Batch {
    return Object.assign(new LazyBatch(read), header);
  }

  private constructor(read: () => LogRecord[]) {
    this.#read = read;
  }

  get records(): LogRecord[] {
    this.#records ??= this.#read();
    return this.#records;
  }
}
