import type { Scan } from "../generated/engine.js";
import { fullEngine } from "./engine.js";
import { FILTER_CHECKS, type Filters } from "./filters.js";
import type { Log } from "./log.js";
import { checkOptions } from "./options.js";
import { itemsOfScan } from "./scan.js";

/** The decoded records as CSV, piece by piece, from the line of names on. */
export function* csv(log: Log, filters?: Filters): IterableIterator<string> {
  const checked = checkOptions(filters, FILTER_CHECKS);
  const { input, setup, ...handling } = log.with({});
  const start = setup.use((decoder) => fullEngine("csv").csv(input, decoder, checked));
  const [header, scan] = start as [string, Scan];
  yield header;
  yield* itemsOfScan(
    () => scan,
    (text: string) => [text],
    handling,
  );
}
