import type { Scan } from "../generated/engine.js";
import { fullEngine, withPlainCounts } from "./engine.js";
import { RefusalError } from "./errors.js";
import { FILTER_CHECKS, type Filters } from "./filters.js";
import type { Log } from "./log.js";
import { boolean, checkOptions } from "./options.js";
import { itemsOfScan } from "./scan.js";
import type { Finding } from "./types.js";

export interface CsvOptions extends Filters {
  /** Add the columns `transaction`, `control` and `refused`, and by default keep aborted records. */
  marks?: boolean;
}

/**
 * The decoded records as CSV, piece by piece, from the line of names on. By default aborted records
 * are left out. Throws a `RefusalError` for replicas that have diverged.
 */
export function* csv(log: Log, options?: CsvOptions): IterableIterator<string> {
  const { marks = false, ...filters } = checkOptions(options, { ...FILTER_CHECKS, marks: boolean });
  filters.isolation ??= marks ? "read_uncommitted" : "skip_aborted";
  const { input, setup, ...handling } = log.with({});
  const start: [string, Scan] | Finding = setup.use((decoder) =>
    fullEngine("csv").csv(input, decoder, filters, marks),
  );
  if (!Array.isArray(start)) throw new RefusalError(withPlainCounts(start));
  const [header, scan] = start;
  yield header;
  yield* itemsOfScan(
    () => scan,
    (text: string) => [text],
    handling,
  );
}
