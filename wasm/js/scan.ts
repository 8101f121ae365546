/** Iterates over what a scan of the engine finds. */

import type { Scan } from "../generated/engine.js";
import { withPlainCounts } from "./engine.js";
import { DataError } from "./errors.js";
import type { Finding, OnError } from "./types.js";

/** Yields the items of each step, and frees the scan however the loop ends. */
export function* itemsOfScan<Output, Item>(
  start: () => Scan,
  itemsOf: (output: Output) => Iterable<Item>,
  onError: OnError,
): IterableIterator<Item> {
  const scan = start();
  try {
    for (;;) {
      const step: { output: Output; finding: Finding | null } | undefined = scan.step();
      if (!step) return;
      yield* itemsOf(step.output);
      if (onError === "throw" && step.finding?.severity === "error") {
        throw new DataError(withPlainCounts(step.finding));
      }
    }
  } finally {
    scan.free();
  }
}
