/** Questions about several inputs at once, and what is intact written out. */

import type {
  DiffReport,
  GroupsOptions,
  GroupsReport,
  SalvageReport,
  VerifyOptions,
  VerifyReport,
} from "./directory-types.js";
import { fullEngine, withPlainCounts } from "./engine.js";
import { PARTITION_CHECKS, type PartitionChoice } from "./filters.js";
import type { Input } from "./input.js";
import { inputOf, Log } from "./log.js";
import { callback, checkOptions, count, string, wrongType } from "./options.js";
import { groupsOf, verifyAll } from "./questions.js";
import type { Source } from "./recognise.js";

/** Like `log.verify()`, for all the log directories of one broker. */
export function verify(logs: readonly Log[], options?: VerifyOptions): VerifyReport {
  return verifyAll(inputsOf(logs), options);
}

/** Like `log.groups()`, for the log directories of several brokers or disks. */
export function groups(logs: readonly Log[], options?: GroupsOptions): GroupsReport {
  return groupsOf(inputsOf(logs), options);
}

function inputsOf(logs: readonly Log[]): Input[] {
  const isList = Array.isArray(logs) && logs.length > 0 && logs.every((log) => log instanceof Log);
  if (!isList) wrongType("logs", "an array of one or more opened logs", logs);
  return logs.map((log) => inputOf(log, {}));
}

/** Whether two replicas of one partition agree, and what the follower will cut off. */
export function diff(
  leader: Log | Source,
  follower: Log | Source,
  choice?: PartitionChoice,
): DiffReport {
  const place = checkOptions(choice, PARTITION_CHECKS);
  return withPlainCounts(
    fullEngine("diff").diff(inputOf(leader, {}), inputOf(follower, {}), place),
  );
}

export interface SalvageOptions {
  /** Write one segment of this name, and not the files of a partition. */
  segmentName?: string;
  /** The topic's `index.interval.bytes`. The default is 4096. */
  indexInterval?: number;
  /** Takes the output piece by piece, with the name of the file to append each to. */
  onChunk: (chunk: Uint8Array<ArrayBuffer>, file: string) => void;
}

/** Writes every intact batch, with new indexes and a new epoch checkpoint. Keep nothing if it is `refused`. */
export function salvage(source: Log | Source, options: SalvageOptions): SalvageReport {
  const { segmentName, indexInterval, onChunk } = checkOptions(options, {
    segmentName: string,
    indexInterval: count,
    onChunk: callback,
  });
  const taker = callback(onChunk, "options.onChunk");
  return withPlainCounts(
    fullEngine("salvage").salvage(inputOf(source, {}), segmentName, indexInterval, taker),
  );
}
