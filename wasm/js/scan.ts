/** Iterates over what a scan of the engine finds. */

import type { Scan } from "../generated/engine.js";
import { engine, withPlainCounts } from "./engine.js";
import { DataError, warn } from "./errors.js";
import type { Finding, OnError } from "./types.js";

/** What a log does with the findings that its iterations meet. */
export interface Handling {
  onError: OnError;
  onWarning?: ((finding: Finding) => void) | undefined;
}

/** Passes on a finding that has not stopped a read, if records may be missing because of it. */
export function passOn(finding: Finding, { onError, onWarning }: Handling): void {
  if (finding.severity !== "error" && !engine().casts_doubt(finding.code)) return;
  if (onWarning) onWarning(finding);
  else if (onError === "throw") warn(finding);
}

/** Yields the items of each step, and frees the scan however the loop ends. */
export function* itemsOfScan<Output, Item>(
  start: () => Scan,
  itemsOf: (output: Output) => Iterable<Item>,
  handling: Handling,
): IterableIterator<Item> {
  const scan = start();
  try {
    for (;;) {
      const step: { output: Output; finding: Finding | null } | undefined = scan.step();
      if (!step) return;
      yield* itemsOf(step.output);
      if (!step.finding) continue;
      const finding = withPlainCounts(step.finding);
      if (finding.severity === "error" && handling.onError === "throw")
        throw new DataError(finding);
      passOn(finding, handling);
    }
  } finally {
    scan.free();
  }
}
