/** Two replicas compared, and what is intact written out. */

import type { DiffReport, SalvageReport } from "./directory-types.js";
import { fullEngine, withPlainCounts } from "./engine.js";
import type { Data } from "./input.js";
import { inputOf, type Log } from "./log.js";
import { callback, checkOptions, string } from "./options.js";

/** Whether two replicas of one partition agree, and what the follower will cut off. */
export function diff(leader: Log | Data, follower: Log | Data): DiffReport {
  return withPlainCounts(fullEngine("diff").diff(inputOf(leader, {}), inputOf(follower, {})));
}

export interface SalvageOptions {
  /** Write one segment of this name, and not the files of a partition. */
  segmentName?: string;
  /** Takes the output piece by piece, with the name of the file to append each to. */
  onChunk: (chunk: Uint8Array<ArrayBuffer>, file: string) => void;
}

/** Writes every intact batch, with new indexes and a new epoch checkpoint. */
export function salvage(source: Log | Data, options: SalvageOptions): SalvageReport {
  const { segmentName, onChunk } = checkOptions(options, {
    segmentName: string,
    onChunk: callback,
  });
  const taker = callback(onChunk, "onChunk");
  return withPlainCounts(fullEngine("salvage").salvage(inputOf(source, {}), segmentName, taker));
}
