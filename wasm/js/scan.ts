/** Iterates over what a scan of the engine finds. */

import type { Scan } from "../generated/engine.js";
import { withPlainCounts } from "./engine.js";
import { DataError } from "./errors.js";
import type { Finding, OnError } from "./types.js";

/** Yields the items of each step, and frees the scan however the loop ends. */
export function* pages<Output, Item>(
  start: () => Scan,
  itemsOf: (output: Output) => Item[],
  onError: OnError,
): Generator<Item[], undefined> {
  const scan = start();
  try {
    for (;;) {
      const step: { output: Output; finding: Finding | null } | undefined = scan.step();
      if (!step) return;
      yield itemsOf(step.output);
      if (onError === "throw" && step.finding?.severity === "error") {
        throw new DataError(withPlainCounts(step.finding));
      }
    }
  } finally {
    scan.free();
  }
}

export function* flatten<Item>(pages: Iterable<Item[]>): IterableIterator<Item> {
  for (const page of pages) {
    for (let i = 0; i < page.length; i++) yield page[i] as Item;
  }
}
