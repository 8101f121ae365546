/** Runs the engine's commands: their callbacks, their output, and what their findings lead to. */

import type { Scan } from "../generated/engine.js";
import { callback, oneOf, take } from "./checks.js";
import { engine } from "./engine.js";
import { DataError, warn } from "./errors.js";
import type { Finding, Reports } from "./generated/reports.js";
import { parseReport } from "./json.js";
import type { OnError } from "./types.js";

export interface Handling {
  /** What iteration does at damage: throw a `DataError` (the default), or go on past it. */
  onError?: OnError;
  /** Told of each doubt that the records are all there, and of damage that is skipped. */
  onWarning?: (finding: Finding) => void;
}

export interface Watched<Answer> {
  /** Told the answer so far and the bytes read: after the first step, then a few times a second. */
  onPartial?: (answer: Answer, bytes: number) => void;
  /** Told the bytes read so far, after each step. */
  onProgress?: (bytes: number) => void;
}

export interface OutputOptions {
  /** Takes the output piece by piece, so that it need not fit in memory. Nothing is returned then. */
  onChunk?: (chunk: Uint8Array<ArrayBuffer>) => void;
}

/** @internal What `../src/scan.rs` calls. */
export interface Watchers {
  onPartial?: (json: string, bytes: number) => void;
  onProgress?: (bytes: number) => void;
  onOutput?: (output: never, file: string) => void;
}

/** @internal */
export const HANDLING_CHECKS = { onError: oneOf("throw", "skip"), onWarning: callback };

/** @internal Takes the callbacks out of `options`, and gives `run` the rest. */
export function ask<Name extends keyof Reports>(
  report: Name,
  options: unknown,
  run: (options: object, watchers: Watchers) => string,
): Reports[Name] {
  const [{ onPartial, onProgress }, rest] = take(options, {
    onPartial: callback,
    onProgress: callback,
  });
  const partial =
    onPartial && ((json: string, at: number) => onPartial(parseReport(json, report), at));
  return parseReport(run(rest, { onPartial: partial, onProgress }), report);
}

/** @internal Joins the chunks that `write` hands over into one array, unless `taker` takes them. */
export function collect(
  write: (watchers: Watchers) => void,
  taker?: OutputOptions["onChunk"],
): Uint8Array<ArrayBuffer> {
  const chunks: Uint8Array[] = [];
  write({
    onOutput: (chunk: Uint8Array<ArrayBuffer>) => (taker ? taker(chunk) : chunks.push(chunk)),
  });
  const output = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    output.set(chunk, at);
    at += chunk.length;
  }
  return output;
}

/** @internal Passes on a finding that has not stopped a read, if records may be missing because of it. */
export function passOn(finding: Finding, { onError, onWarning }: Handling): void {
  if (finding.severity !== "error" && !engine().casts_doubt(finding.code)) return;
  if (onWarning) onWarning(finding);
  else if (onError !== "skip") warn(finding);
}

/** @internal Throws at damage, unless that is to be skipped. */
export function heed(finding: Finding, handling: Handling): void {
  if (finding.severity === "error" && handling.onError !== "skip") throw new DataError(finding);
  passOn(finding, handling);
}

/** @internal Yields the items of each step, and frees the scan however the loop ends. */
export function* itemsOfScan<Output, Item>(
  scan: Scan,
  itemsOf: (output: Output) => Iterable<Item>,
  handling: Handling,
): IterableIterator<Item> {
  try {
    for (let step = scan.step(); step; step = scan.step()) {
      yield* itemsOf(step[0]);
      if (step[1]) heed(parseReport(step[1], "Finding"), handling);
    }
  } finally {
    scan.free();
  }
}
