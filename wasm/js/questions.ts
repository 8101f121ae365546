/** The questions that are no methods of a log. */

import { ask, itemsOfScan, type Watched } from "./asking.js";
import { boolean, strings, take } from "./checks.js";
import { fullEngine, hasFullEngine } from "./engine.js";
import type * as Core from "./generated/options.js";
import type { Filters, PartitionChoice } from "./generated/options.js";
import type * as Json from "./generated/reports.js";
import {
  among,
  type DecodeOptions,
  type PayloadOptions,
  payloadInput,
  type RecogniseOptions,
  SETTINGS,
} from "./handle.js";
import { parseExactly, parseReport } from "./json.js";
import { inputOf, Log } from "./log.js";
import { Schemas } from "./schemas.js";
import { type FolderFile, filesOf, type Source } from "./source.js";
import { valueAt } from "./tape.js";
import type { Payload } from "./types.js";

export interface CompatOptions extends Core.CompatOptions, RecogniseOptions {}
export interface ContentDiffOptions
  extends PartitionChoice,
    Core.ContentDiffOptions,
    Watched<Json.ContentDiffReport> {
  content: true;
}
export interface CsvOptions extends Core.CsvOptions, Filters {}

/** The flags of `kafka-dump-log.sh`. */
export interface DumpLogOptions extends Core.DumpOptions {
  /** The paths to dump. By default those of all the files. */
  files?: string | readonly string[];
}

export interface ValueOptions extends PayloadOptions {
  /** Give `Date`, `Uint8Array`, `bigint` and `NaN` where JSON has strings. */
  native?: boolean;
}

/**
 * The value in one key or value, or a `DataError`. Bytes in no known format come back as they are.
 * `T` is taken on trust.
 */
export function decode<T = Json.Value | Uint8Array>(
  payload: Payload | null,
  options?: ValueOptions,
): T {
  const sound = payload instanceof Uint8Array ? decodeSound(payload, options) : 0;
  if (sound) return valueAt(sound) as T;
  const [{ native }, settings] = take(options, { native: boolean });
  if (native) fullEngine("options.native");
  const input = payloadInput(payload, settings, "payload");
  const decoded: string | number | Uint8Array = native ? input.decode_native() : input.decode();
  if (typeof decoded === "number") return valueAt(decoded) as T;
  return typeof decoded === "string" ? parseExactly(decoded) : (decoded as T);
}

/** A consumer calls `decode` for each message, and checking all options would take most of its time. */
function decodeSound(payload: Uint8Array, options?: ValueOptions): number {
  if (!(options?.schemas instanceof Schemas && hasFullEngine())) return 0;
  for (const name in options)
    if (name !== "schemas" && name !== "topic" && name !== "native") return 0;
  const { schemas, topic, native = false } = options;
  const isPlain = (topic === undefined || typeof topic === "string") && typeof native === "boolean";
  return isPlain ? schemas.set.decode_sound(payload, topic, native) : 0;
}

/** Groups a log's records by framing, schema and cause, and finds the poison pills. */
export function explain(
  log: Log,
  options?: DecodeOptions & Filters & Watched<Json.TopicExplanation>,
): Json.TopicExplanation;
/**
 * What one key or value is, why a consumer fails on it, and the fix. Text may also be an error
 * message, a stack trace, or the name or number of one of Kafka's errors.
 */
export function explain(
  payload: Payload | number | null,
  options?: PayloadOptions,
): Json.Explanation;
export function explain(source: unknown, options?: unknown): Json.Explained {
  const [settings, rest] = among(
    options,
    source instanceof Log ? SETTINGS.decoding : SETTINGS.payload,
  );
  const input = () =>
    source instanceof Log
      ? source.selecting(rest, settings)
      : payloadInput(typeof source === "number" ? `${source}` : source, settings, "source");
  return ask("Explained", rest, (filters, watchers) => input().explain(filters, watchers));
}

/** What a client gets when it fetches this data from a broker. */
export function compat(
  data: Source | Log,
  options: CompatOptions & { broker: string } & ({ client: string } | { fetchVersion: number }),
): Json.CompatAnswer;
/** Without a broker or without a client: the matrix over all of them. */
export function compat(
  data: Source | Log,
  options?: CompatOptions &
    ({ broker?: undefined } | { client?: undefined; fetchVersion?: undefined }),
): Json.CompatMatrix;
export function compat(data: Source | Log, options?: CompatOptions): Json.CompatReport;
export function compat(data: Source | Log, options?: CompatOptions): Json.CompatReport {
  const [settings, rest] = among(options, SETTINGS.opening);
  return ask("CompatReport", rest, (own, to) => inputOf(data, "compat", settings).compat(own, to));
}

/** Whether two replicas of one partition agree, and what the follower will cut off. */
export function diff(
  leader: Log | Source,
  follower: Log | Source,
  choice?: PartitionChoice & { content?: false },
): Json.DiffReport;
/** What a copy with its own offsets, batches and schema ids lacks, adds, doubles or reorders. */
export function diff(
  source: Log | Source,
  copy: Log | Source,
  options: ContentDiffOptions,
): Json.ContentDiffReport;
export function diff(first: Log | Source, second: Log | Source, options?: unknown) {
  const [{ content }, rest] = take(options, { content: boolean });
  const [one, other] = [inputOf(first, "diff"), inputOf(second, "diff")];
  return content
    ? ask("ContentDiffReport", rest, (own, to) => one.diff_content(other, own, to))
    : parseReport(one.diff(other, rest), "DiffReport");
}

/**
 * The decoded records as CSV, piece by piece, from the line of names on. By default aborted records
 * are left out. Throws a `RefusalError` for replicas that have diverged.
 */
export function csv(log: Log, options?: CsvOptions): IterableIterator<string> {
  return itemsOfScan(log.input("csv").csv(options), (text: string) => [text], log.handling);
}

/**
 * What `kafka-dump-log.sh` 3.8 prints. An index needs its segment among `source`. Damage that stops
 * the tool throws a `DataError`.
 */
export function dumpLog(
  source: FolderFile | readonly FolderFile[],
  options?: DumpLogOptions,
): IterableIterator<Json.Printed> {
  const sources = filesOf([source].flat(), "source");
  const [{ files = sources.map((it) => it.name) }, flags] = take(options, { files: strings });
  const scan = fullEngine("dumpLog").dump_log(sources, files.join(), flags);
  return itemsOfScan(scan, (json: string) => [parseReport(json, "Printed")], {});
}
