import type { Input } from "../generated/engine.js";
import { ask, HANDLING_CHECKS, type Handling, heed, itemsOfScan, type Watched } from "./asking.js";
import { batchesOf, type Listed } from "./batches.js";
import { callback, count, take, wrongType } from "./checks.js";
import { engine, fullEngine, hasFullEngine } from "./engine.js";
import { fieldsOf } from "./fields.js";
import type * as Core from "./generated/options.js";
import type { Filters, PartitionChoice } from "./generated/options.js";
import type * as Json from "./generated/reports.js";
import { type DecodeOptions, Handle, type RecogniseOptions } from "./handle.js";
import { parseExactly, parseReport, withBigints } from "./json.js";
import { recordsOf, recordsOfLines, recordsOfTape } from "./records.js";
import type { Source } from "./source.js";
import type { Batch, BatchHeader, Field, LogRecord, Report } from "./types.js";

export interface ScanOptions extends RecogniseOptions, Handling {}
export interface OpenOptions extends ScanOptions, DecodeOptions {}
export interface RequestOptions extends Filters, Core.RequestOptions {}
export interface AuditOptions extends Filters, Core.AuditOptions, Watched<Json.AuditReport> {}
export interface CountOptions extends Filters, Core.CountOptions, Watched<Json.CountReport> {}
export type ColumnValues = Record<string, Json.Value>;
export interface VerifyOptions extends Core.VerifyOptions, Watched<Json.VerifyReport> {}
export interface EpochsOptions extends Core.EpochsOptions, PartitionChoice {}
export interface OffsetsOptions extends PartitionChoice, Pick<Core.OffsetsOptions, "isolation"> {
  time: Core.Time;
}
export interface OffsetsBeforeOptions extends PartitionChoice, Pick<Core.OffsetsOptions, "max"> {
  before: Core.Time;
}

/**
 * Opens anything: batches, pasted text, an archive, a capture, or the files of a folder. It reads
 * only enough to tell which, and nothing needs closing.
 */
export function open(data: Source, options?: OpenOptions): Log {
  engine();
  const [handling, settings] = take(options, HANDLING_CHECKS);
  return new Log(Handle.open(data, settings), handling);
}

/** An opened input. Each call reads it afresh, in memory that depends on its largest batch. */
export class Log {
  readonly #handle: Handle;
  readonly #handling: Handling;
  #findings: Json.Finding[] | undefined;

  /** @internal */
  constructor(handle: Handle, handling: Handling) {
    this.#handle = handle;
    this.#handling = handling;
  }

  /** @internal */
  get handling(): Handling {
    return this.#handling;
  }

  /** @internal The input for one call. `feature` names a call that takes the full engine. */
  input(feature?: string, changes?: Record<string, unknown>): Input {
    if (feature) fullEngine(feature);
    return this.#handle.input(changes);
  }

  /** @internal The input for a call with `filters`. */
  selecting(filters?: Filters, changes?: Record<string, unknown>): Input {
    return this.input(filters?.where === undefined ? undefined : "where", changes);
  }

  /** What the input is. This takes no scan. */
  get identity(): Json.Identity {
    const input = this.input();
    const identity = parseReport(input.identity(), "Identity");
    input.free();
    return identity;
  }

  /** The bytes of a lone key or value, without the layers around them. Else undefined. */
  get payload(): Uint8Array | undefined {
    return this.#handle.held?.payload();
  }

  /** One log for each partition of a folder. Anything else gives itself. */
  partitions(choice?: PartitionChoice): Log[] {
    const { source, settings, held } = this.#handle;
    if (!held) return [this];
    const logOf = (input: Input) => new Log(new Handle(source, settings, input), this.#handling);
    return this.input("partitions").partitions(choice).map(logOf);
  }

  /** The records that `filters` select, in order. */
  records(filters?: Filters): IterableIterator<LogRecord> {
    return itemsOfScan(this.selecting(filters).records(filters, true), recordsOf, this.#handling);
  }

  /** The records with keys, values and headers decoded. One that cannot be sets only `error`. */
  decoded(filters?: Filters): IterableIterator<Json.DecodedRecord> {
    const input = this.selecting(filters);
    return hasFullEngine()
      ? itemsOfScan(input.record_tapes(filters), recordsOfTape, this.#handling)
      : itemsOfScan(input.record_lines(filters), recordsOfLines, this.#handling);
  }

  /** Some columns of the records, such as `offset` and `value.id`, each record as one object. */
  columns(
    columns: Core.ColumnOptions["columns"],
    filters?: Filters,
  ): IterableIterator<ColumnValues> {
    const scan = this.input("columns").columns({ ...filters, columns });
    const rowsOf = (lines: string) =>
      lines
        .split("\n")
        .slice(0, -1)
        .map(parseExactly<ColumnValues>);
    return itemsOfScan(scan, rowsOf, this.#handling);
  }

  /** The records and their bytes, in all and in each group of `by`, the largest first. */
  count(options?: CountOptions): Json.CountReport {
    const report = ask("CountReport", options, (rest, to) => this.input("count").count(rest, to));
    for (const finding of report.findings) heed(finding, this.#handling);
    return report;
  }

  /** Duplicates, order, keys, retention and cost, the worst first. Damage is among the findings. */
  audit(options?: AuditOptions): Json.AuditReport {
    return ask("AuditReport", options, (rest, to) => this.input("audit").audit(rest, to));
  }

  /** The batches that hold a selected record. `limit` and `tail` count batches. */
  batches(filters?: Filters): IterableIterator<Batch> {
    const { source, settings, held } = this.#handle;
    const read = ({ file, position, size, record_count, last_offset }: BatchHeader) => {
      const own = new Handle(
        { ...source, file, start: position, end: position + size },
        settings,
        held,
      );
      // What the engine holds has no end to set.
      const bounds = held && { limit: record_count, toOffset: last_offset };
      const scan = own.input().records({ control: true, includeDeleted: true, ...bounds }, false);
      // The listing has told of all but what is wrong inside this batch.
      const onWarning = (it: Json.Finding) =>
        it.start === position && this.#handling.onWarning?.(it);
      return itemsOfScan(scan, recordsOf, { ...this.#handling, onWarning });
    };
    const scan = this.selecting(filters).batches(filters);
    return itemsOfScan(scan, (listed: Listed[]) => batchesOf(listed, read), this.#handling);
  }

  /** Everything that is wrong with the input. The first use checks all of it. */
  get findings(): Json.Finding[] {
    this.#findings ??= withBigints<Json.Finding[]>(
      parseExactly(this.input().findings()),
      "Finding",
    );
    return this.#findings;
  }

  /** What the input is, and what is wrong with it. */
  inspect(options?: Filters & Core.InspectOptions & Watched<Report>): Report {
    const report = ask("Inspected", options, (filters, to) =>
      this.selecting(filters).inspect(filters, to),
    );
    // So that callers need not tell the kinds of report apart.
    const isLog = "codecs" in report;
    return (
      isLog ? report : { ...open(new Uint8Array(), { as: "batches" }).inspect(), ...report }
    ) as Report;
  }

  /** Codecs, epochs, transactions and damage from end to end; times, sizes and schema ids. */
  shape(
    options?: Filters & Watched<Json.Shape> & { onBlock?: (block: Json.Block) => void },
  ): Json.Shape {
    const [{ onBlock }, rest] = take(options, { onBlock: callback });
    const onOutput = onBlock && ((json: string) => onBlock(parseReport(json, "Block")));
    return ask("Shape", rest, (filters, to) =>
      this.selecting(filters).shape(filters, { ...to, onOutput }),
    );
  }

  /** Checks batches, indexes, epochs and checkpoints, and says what would stop a broker. */
  verify(options?: VerifyOptions): Json.VerifyReport {
    return verify([this], options);
  }

  /** The consumer groups of a broker's directory, with their commits and lag. */
  groups(options?: Core.GroupsOptions): Json.GroupsReport {
    return groups([this], options);
  }

  /** The first offset at or after a time, as a broker answers ListOffsets. */
  offsets(options: OffsetsOptions): Json.OffsetAnswer;
  /** The answer of the old `getOffsetsBefore`, which goes by the segments' modification times. */
  offsets(options: OffsetsBeforeOptions): Json.OffsetsBefore;
  offsets(options: unknown): Json.OffsetsReport {
    return parseReport(this.input("offsets").offsets(options), "OffsetsReport");
  }

  /** A partition's leader epochs, with their checkpoint checked against the batches. */
  epochs(options?: EpochsOptions): Json.EpochReport {
    return parseReport(this.input("epochs").epochs(options), "EpochReport");
  }

  /** A partition's transactions and producers, and what holds `read_committed` consumers back. */
  transactions(choice?: PartitionChoice): Json.TransactionReport {
    return parseReport(this.input("transactions").transactions(choice), "TransactionReport");
  }

  /** The requests in a capture, each with what its response says. */
  requests(options?: RequestOptions): IterableIterator<Json.Request> {
    const requestsOf = (json: string) => withBigints<Json.Request[]>(parseExactly(json), "Request");
    return itemsOfScan(this.input("requests").requests(options), requestsOf, this.#handling);
  }

  /** One segment from a position on: that of a `Block`, a `Stretch`, a batch or a finding. */
  from({ file, start }: { file?: string | null; start: number | null }): Log {
    const { source, settings, held } = this.#handle;
    const rest = { ...source, file, start: count(start ?? 0, "place.start") };
    return new Log(new Handle(rest, settings, held), this.#handling);
  }

  /**
   * Every field, or those of the batch that holds the byte `at`. In a capture, those of the messages
   * that the packet `frame` completes. Damage is shown, not thrown.
   */
  bytes(options?: Core.BytesOptions): IterableIterator<Field> {
    const input = this.input(options?.frame === undefined ? undefined : "frame");
    return itemsOfScan(input.bytes(options), fieldsOf, { onError: "skip" });
  }

  /** @internal */
  static inputs(logs: readonly Log[], feature: string): [Input, Input[]] {
    const isList = Array.isArray(logs) && logs.length > 0 && logs.every((it) => it instanceof Log);
    if (!isList) wrongType("logs", "an array of one or more opened logs", logs);
    const [first, ...others] = logs.map((it) =>
      it.input(feature).named(it.#handle.source.name ?? ""),
    );
    return [first as Input, others];
  }
}

/** Like `log.verify()`, for all the log directories of one broker. */
export function verify(logs: readonly Log[], options?: VerifyOptions): Json.VerifyReport {
  const [first, others] = Log.inputs(logs, "verify");
  return ask("VerifyReport", options, (rest, watchers) => first.verify(others, rest, watchers));
}

/** Like `log.groups()`, for the log directories of several brokers or disks. */
export function groups(logs: readonly Log[], options?: Core.GroupsOptions): Json.GroupsReport {
  const [first, others] = Log.inputs(logs, "groups");
  return ask("GroupsReport", options, (rest, watchers) => first.groups(others, rest, watchers));
}

/** @internal The input of a function that takes data or an opened log, with the options of `open`. */
export function inputOf(
  source: Source | Log,
  feature: string,
  settings: Record<string, unknown> = {},
): Input {
  return source instanceof Log
    ? source.input(feature, settings)
    : open(source, settings).input(feature);
}
