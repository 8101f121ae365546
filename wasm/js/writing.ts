/** The commands that write an input again. */

import { collect, HANDLING_CHECKS, type Handling, type OutputOptions, passOn } from "./asking.js";
import { callback, take } from "./checks.js";
import { fullEngine } from "./engine.js";
import { RefusalError } from "./errors.js";
import type * as Core from "./generated/options.js";
import type { Filters, View } from "./generated/options.js";
import type {
  ConvertReport,
  Finding,
  Header,
  ReframeReport,
  SalvageReport,
} from "./generated/reports.js";
import {
  among,
  type DecodeOptions,
  type PayloadOptions,
  payloadInput,
  SETTINGS,
} from "./handle.js";
import { parseReport } from "./json.js";
import { inputOf, Log, type ScanOptions } from "./log.js";
import type { Source } from "./source.js";
import type { Payload } from "./types.js";

interface RewriteOptions extends ScanOptions, OutputOptions {
  /** Told what was written and what was lost, unless the call throws. */
  onReport?: (report: ConvertReport) => void;
}

export interface ConvertOptions extends RewriteOptions, View, Core.ConvertOptions {}
export interface CutOptions extends RewriteOptions, Filters, Core.CutOptions {}

export interface ReframeOptions extends Core.ReframeOptions, OutputOptions {
  /** Told what was done, also before a refusal is thrown. */
  onReport?: (report: ReframeReport) => void;
  /** For any number of partitions: takes the output with the path of the segment to append it to. */
  onFile?: SalvageOptions["onChunk"];
}

export interface SalvageOptions extends Core.SalvageOptions {
  /** Takes the output piece by piece, with the name of the file to append each to. */
  onChunk: (chunk: Uint8Array<ArrayBuffer>, file: string) => void;
}

/** The options that say how to write, and the others. Those of a call go before an open log's. */
function prepare(source: unknown, options: unknown) {
  const [own, rest] = take(options, { ...HANDLING_CHECKS, onReport: callback, onChunk: callback });
  const { onChunk, onReport, ...handling } = {
    ...(source instanceof Log && source.handling),
    ...own,
  };
  rest.skipDamage ??= handling.onError === "skip";
  return { onChunk, onReport, handling, rest };
}

function refuse({ refused, findings }: { refused: boolean; findings: Finding[] }): void {
  if (refused) throw new RefusalError(findings.at(-1) as Finding);
}

/** Converts to another magic or codec, as a broker does. Throws a `RefusalError` where it cannot. */
export function convert(data: Source | Log, options: ConvertOptions): Uint8Array<ArrayBuffer> {
  return rewrite("convert", data, options);
}

/** A valid segment with only the selected records, which keep their offsets. */
export function cut(data: Source | Log, options?: CutOptions): Uint8Array<ArrayBuffer> {
  return rewrite("cut", data, options);
}

function rewrite(command: "convert" | "cut", data: Source | Log, options: unknown) {
  const { onChunk, onReport, handling, rest } = prepare(data, options);
  const [settings, own] = among(rest, SETTINGS.opening);
  // It is the API of a lone response, and a filter too.
  own.api = settings.api;
  return collect((watchers) => {
    const json = inputOf(data, command, settings)[command](own, watchers);
    const report = parseReport(json, "ConvertReport");
    refuse(report);
    for (const finding of report.findings) passOn(finding, handling);
    onReport?.(report);
  }, onChunk);
}

/** Reframes the selected records, and returns a segment. Those that cannot be repaired stay as they were. */
export function reframe(
  log: Log,
  options: ReframeOptions & DecodeOptions & Filters & Handling,
): Uint8Array<ArrayBuffer>;
/** Adds, strips or changes the framing of one key or value, or throws a `RefusalError`. */
export function reframe(
  payload: Payload,
  options: ReframeOptions & PayloadOptions,
): Uint8Array<ArrayBuffer>;
export function reframe(source: unknown, options: unknown): Uint8Array<ArrayBuffer> {
  fullEngine("reframe");
  const [{ onChunk, onReport, handling, rest }, isLog] = [
    prepare(source, options),
    source instanceof Log,
  ];
  const [{ onFile }, others] = take(rest, { onFile: callback });
  const [settings, own] = among(others, isLog ? SETTINGS.decoding : SETTINGS.payload);
  return collect((watchers) => {
    const input = isLog
      ? inputOf(source as Log, "reframe", settings)
      : payloadInput(source, settings, "source");
    const json = onFile
      ? input.reframe_partitions(own, { onOutput: onFile })
      : input.reframe(own, watchers);
    const report = parseReport(json, "ReframeReport");
    if (isLog && !report.refused) for (const finding of report.findings) passOn(finding, handling);
    const headers = report.headers.map(([name, value]): Header => [name, fromBase64(`${value}`)]);
    onReport?.({ ...report, headers });
    refuse(report);
  }, onChunk);
}

function fromBase64(text: string): Uint8Array {
  return Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
}

/** Writes every intact batch, with new indexes and a new epoch checkpoint. Keep nothing if it is `refused`. */
export function salvage(source: Log | Source, options: SalvageOptions): SalvageReport {
  const [{ onChunk }, rest] = take(options, { onChunk: callback });
  const watchers = { onOutput: callback(onChunk, "options.onChunk") };
  return parseReport(inputOf(source, "salvage").salvage(rest, watchers), "SalvageReport");
}
