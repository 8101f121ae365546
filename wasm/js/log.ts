import type { Decoder, Held } from "../generated/engine.js";
import { batchesOf, type Listed } from "./batches.js";
import type { Request, RequestOptions } from "./capture.js";
import { type Choices, DECODE_CHECKS, type DecodeOptions, Setup } from "./decoding.js";
import type {
  GroupsOptions,
  GroupsReport,
  VerifyOptions,
  VerifyReport,
} from "./directory-types.js";
import { engine, fullEngine, withPlainCounts } from "./engine.js";
import { fieldsOf } from "./fields.js";
import { FILTER_CHECKS, type Filters, PARTITION_CHECKS, type PartitionChoice } from "./filters.js";
import { type Input, toInput } from "./input.js";
import { boolean, callback, checkOptions, count, oneOf, translating } from "./options.js";
import type {
  EpochReport,
  EpochsOptions,
  OffsetAnswer,
  OffsetsBefore,
  OffsetsBeforeOptions,
  OffsetsOptions,
  TransactionReport,
} from "./partition-types.js";
import type { DecodedRecord } from "./payload-types.js";
import { epochsOf, groupsOf, offsetsOf, transactionsOf, verifyAll } from "./questions.js";
import {
  type Identity,
  RECOGNISE_CHECKS,
  type RecogniseOptions,
  recognise,
  type Source,
} from "./recognise.js";
import { decodedRecordsOf, recordsOf } from "./records.js";
import { type Handling, itemsOfScan } from "./scan.js";
import { type Block, parseBlock, parseShape, type Shape } from "./shape.js";
import type { Batch, BatchHeader, Field, Finding, LogRecord, OnError, Report } from "./types.js";

export interface ScanOptions extends RecogniseOptions {
  /** What iteration does at damage: throw a `DataError` (the default), or go on past it. */
  onError?: OnError;
  /** Told of each doubt that the records are all there, and of damage that is skipped. */
  onWarning?: (finding: Finding) => void;
}

export interface Watched<Answer> {
  /** Told the answer so far and the bytes read: after the first step, then a few times a second. */
  onPartial?: (answer: Answer, bytes: number) => void;
}

export interface OpenOptions extends ScanOptions, DecodeOptions {}

/** @internal */
export const HANDLING_CHECKS = { onError: oneOf("throw", "skip"), onWarning: callback };

/** @internal */
export const SCAN_CHECKS = { ...RECOGNISE_CHECKS, ...HANDLING_CHECKS };

/**
 * Opens anything: batches, pasted text, an archive, a capture, or the files of a folder. It reads
 * only enough to tell which, and nothing needs closing.
 */
export function open(data: Source, options?: OpenOptions): Log {
  engine();
  const checked = checkOptions(options, { ...SCAN_CHECKS, ...DECODE_CHECKS });
  const setup = Setup.forLog(checked);
  return new Log(recognise(data, checked, setup), handlingOf(data, checked), setup);
}

/** @internal The options of a call go before those of an opened log. */
export function handlingOf(source: Source | Log, options: ScanOptions): Handling {
  const own = source instanceof Log ? source.with({}) : undefined;
  const { onError = own?.onError ?? "throw", onWarning = own?.onWarning } = options;
  return { onError, onWarning };
}

/** @internal The input of a function that takes data or an opened log. */
export function inputOf(source: Source | Log, options: RecogniseOptions): Input {
  if (!(source instanceof Log)) return recognise(source, options);
  for (const name of ["as", "apiVersion", "name", "startPosition"] as const) {
    if (options[name] !== undefined)
      throw new TypeError(`the log is open already; give \`${name}\` to \`open\``);
  }
  const { input } = source.with({});
  const { ignoreCrc = input.ignoreCrc, maxBatchSize = input.maxBatchSize } = options;
  return { ...input, ignoreCrc, maxBatchSize };
}

/** An opened input. Each call reads it afresh, in memory that depends on its largest batch. */
export class Log {
  readonly #input: Input;
  readonly #handling: Handling;
  readonly #setup: Setup;
  #findings: Finding[] | undefined;

  /** @internal */
  constructor(input: Input, handling: Handling, setup: Setup) {
    this.#input = input;
    this.#handling = handling;
    this.#setup = setup;
  }

  /** @internal What `explain` and `reframe` need, whose options go before those of `open`. */
  with(changes: Choices): { input: Input; setup: Setup } & Handling {
    const { topic = this.#input.topic, partition = this.#input.partition } = changes;
    const input = { ...this.#input, topic, partition };
    return { input, ...this.#handling, setup: this.#setup.with(changes) };
  }

  /** What the input is. This takes no scan. */
  get identity(): Identity {
    const { held, end: size, topic = null, partition = null } = this.#input;
    const plain = { form: [], form_title: null, size, folder: null, topic, partition };
    return held?.identity() ?? { kind: "batches", ...plain };
  }

  /** The bytes of a lone key or value, without the layers around them. Else undefined. */
  get payload(): Uint8Array | undefined {
    return this.#input.held?.payload();
  }

  /** One log for each partition of a folder. Anything else gives itself. */
  partitions(choice?: PartitionChoice): Log[] {
    const { topic, partition, held } = this.with(checkOptions(choice, PARTITION_CHECKS)).input;
    if (!held) return [this];
    fullEngine("partitions");
    const logOf = (held: Held) =>
      new Log({ ...this.#input, topic, partition, held }, this.#handling, this.#setup);
    return held.partitions({ topic, partition }).map(logOf);
  }

  /** The records that `filters` select, in order. */
  records(filters?: Filters): IterableIterator<LogRecord> {
    const checked = checkOptions(filters, FILTER_CHECKS);
    const start = () => engine().records(this.#input, checked, true, this.#setup.showsSecrets);
    return itemsOfScan(start, recordsOf, this.#handling);
  }

  /** The same with keys, values and headers decoded. One that cannot be sets only `error`. */
  decoded(filters?: Filters): IterableIterator<DecodedRecord> {
    const checked = checkOptions(filters, FILTER_CHECKS);
    const start = () =>
      this.#setup.use((decoder) => engine().decoded(this.#input, decoder, checked));
    return itemsOfScan(start, decodedRecordsOf, this.#handling);
  }

  /** The batches that hold a selected record. `limit` and `tail` count batches. */
  batches(filters?: Filters): IterableIterator<Batch> {
    const checked = checkOptions(filters, FILTER_CHECKS);
    const { showsSecrets } = this.#setup;
    const start = () => engine().batches(this.#input, checked, showsSecrets);
    const read = ({ file, position, size, record_count, last_offset }: BatchHeader) => {
      const input = { ...this.#input, file, start: position, end: position + size };
      // What the engine holds has no end to set.
      const bounds = input.held && { limit: record_count, toOffset: last_offset };
      const all = { control: true, includeDeleted: true, ...bounds };
      // The listing has told of all but what is wrong inside this batch.
      const onWarning = (it: Finding) => it.start === position && this.#handling.onWarning?.(it);
      const handling = { ...this.#handling, onWarning };
      const scan = () => engine().records(input, all, false, showsSecrets);
      return itemsOfScan(scan, recordsOf, handling);
    };
    return itemsOfScan(start, (listed: Listed[]) => batchesOf(listed, read), this.#handling);
  }

  /** Everything that is wrong with the input. The first use checks all of it. */
  get findings(): Finding[] {
    this.#findings ??=
      this.#fileReport()?.findings ?? withPlainCounts<Finding[]>(engine().findings(this.#input));
    return this.#findings;
  }

  /** What the input is, and what is wrong with it. `onProgress` is told the bytes read so far. */
  inspect(options?: Filters & Watched<Report> & { onProgress?: (bytes: number) => void }): Report {
    const checks = { ...FILTER_CHECKS, onProgress: callback, onPartial: callback };
    const { onProgress, onPartial, ...filters } = checkOptions(options, checks);
    const watcher = translating(onPartial, withPlainCounts);
    return (
      this.#fileReport() ??
      withPlainCounts(
        this.#setup.use((decoder) =>
          engine().inspect(this.#input, decoder, filters, onProgress, watcher),
        ),
      )
    );
  }

  /** Codecs, epochs, transactions and damage from end to end; times, sizes and schema ids. */
  shape(options?: Filters & Watched<Shape> & { onBlock?: (block: Block) => void }): Shape {
    const checks = { ...FILTER_CHECKS, onBlock: callback, onPartial: callback };
    const { onBlock, onPartial, ...filters } = checkOptions(options, checks);
    const watchers = [
      translating(onBlock, parseBlock),
      translating(onPartial, parseShape),
    ] as const;
    return parseShape(
      this.#setup.use((decoder) => engine().shape(this.#input, decoder, filters, ...watchers)),
    );
  }

  /** Checks batches, indexes, epochs and checkpoints, and says what would stop a broker. */
  verify(options?: VerifyOptions): VerifyReport {
    return verifyAll([this.#input], options);
  }

  /** The consumer groups of a broker's directory, with their commits and lag. */
  groups(options?: GroupsOptions): GroupsReport {
    return groupsOf([this.#input], options);
  }

  /** The first offset at or after a time, as a broker answers ListOffsets. */
  offsets(options: OffsetsOptions): OffsetAnswer;
  /** The answer of the old `getOffsetsBefore`, which goes by the segments' modification times. */
  offsets(options: OffsetsBeforeOptions): OffsetsBefore;
  offsets(options: unknown): OffsetAnswer | OffsetsBefore {
    return offsetsOf(this.#input, options);
  }

  /** A partition's leader epochs, with their checkpoint checked against the batches. */
  epochs(options?: EpochsOptions): EpochReport {
    return epochsOf(this.#input, options);
  }

  /** A partition's transactions and producers, and what holds `read_committed` consumers back. */
  transactions(choice?: PartitionChoice): TransactionReport {
    return transactionsOf(this.#input, choice);
  }

  /** The requests in a capture, each with what its response says. */
  requests(options?: RequestOptions): IterableIterator<Request> {
    const checks = { ...FILTER_CHECKS, errorsOnly: boolean, minLatencyMs: count };
    const { errorsOnly = false, minLatencyMs, ...filters } = checkOptions(options, checks);
    const start = () =>
      fullEngine("requests").requests(this.#input, filters, errorsOnly, minLatencyMs);
    return itemsOfScan(start, (requests: Request[]) => withPlainCounts(requests), this.#handling);
  }

  /** One segment from a position on: that of a `Block`, a `Stretch`, a batch or a finding. */
  from(place: { file?: string | null; start: number | null }): Log {
    const input = {
      ...this.#input,
      file: place.file,
      start: count(place.start ?? 0, "place.start"),
    };
    return new Log(input, this.#handling, this.#setup);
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
    const { held } = this.#input;
    const { kind } = this.identity;
    if (held && (kind === "payload" || kind === "message")) {
      return fieldsOf(this.#setup.use((decoder) => engine().lone_fields(held, decoder))).values();
    }
    const scan = (decoder: Decoder) => {
      if (held && kind === "file") return fullEngine("bytes").file_fields(held, at);
      return frame === undefined
        ? engine().fields(this.#input, decoder, at)
        : fullEngine("frame").frame_fields(this.#input, decoder, frame, at);
    };
    return itemsOfScan(() => this.#setup.use(scan), fieldsOf, { onError: "skip" });
  }

  /** It has every field of a segment's report, so that callers need not tell the two apart. */
  #fileReport(): Report | undefined {
    const { held } = this.#input;
    if (!held || this.identity.kind !== "file") return undefined;
    const empty = this.#setup.use((decoder) =>
      engine().inspect(toInput(new Uint8Array(), {}), decoder, {}, undefined, undefined),
    );
    return withPlainCounts({ ...empty, form: this.identity.form, ...held.file_report() });
  }
}
