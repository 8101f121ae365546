/** Iterates over what a scan of the engine finds. */

import type { Scan } from "../generated/engine.js";
import { withPlainCounts } from "./engine.js";
import { DataError, warn } from "./errors.js";
import type { Finding, OnError } from "./types.js";

/** What a log does with the findings that its iterations meet. */
export interface Handling {
  onError: OnError;
  onWarning?: ((finding: Finding) => void) | undefined;
}

/** Yields the items of each step, and frees the scan however the loop ends. */
export function* itemsOfScan<Output, Item>(
  start: () => Scan,
  itemsOf: (output: Output) => Iterable<Item>,
  { onError, onWarning }: Handling,
): IterableIterator<Item> {
  const scan = start();
  try {
    for (;;) {
      const step: { output: Output; finding: Finding | null; casts_doubt: boolean } | undefined =
        scan.step();
      if (!step) return;
      yield* itemsOf(step.output);
      if (step.finding?.severity === "error") {
        if (onError === "throw") throw new DataError(withPlainCounts(step.finding));
      } else if (step.finding && step.casts_doubt) {
        (onWarning ?? (onError === "throw" ? warn : undefined))?.(withPlainCounts(step.finding));
      }
    }
  } finally {
    scan.free();
  }
}
