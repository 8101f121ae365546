/** An operator's questions, for the methods of `Log` and the functions of the same names. */

import type { GroupsReport, VerifyReport } from "./directory-types.js";
import { fullEngine, withPlainCounts } from "./engine.js";
import { PARTITION_CHECKS, VIEW_CHECKS } from "./filters.js";
import type { Input } from "./input.js";
import {
  boolean,
  type Check,
  callback,
  checkOptions,
  int64,
  integer,
  object,
  string,
  strings,
  time,
  translating,
} from "./options.js";
import type {
  EpochReport,
  OffsetAnswer,
  OffsetsBefore,
  TransactionReport,
} from "./partition-types.js";

const now = () => BigInt(Date.now());

/** A number is read as its text, so that the engine can refuse seconds. */
const moment: Check<bigint> = (value, name) => {
  const given = typeof value === "number" ? String(time(value, name)) : value;
  return typeof given === "string"
    ? fullEngine("offsets").read_moment(given, now())
    : time(given, name);
};

export function offsetsOf(input: Input, options: unknown): OffsetAnswer | OffsetsBefore {
  const engine = fullEngine("offsets");
  if (object(options, "options").before !== undefined) {
    const checks = { before: moment, max: int64, ...PARTITION_CHECKS };
    const { before, max, ...place } = checkOptions(options, checks);
    return withPlainCounts(engine.offsets_before(input, place, before as bigint, max, now()));
  }
  const checks = { time: moment, isolation: VIEW_CHECKS.isolation, ...PARTITION_CHECKS };
  const { time, isolation, ...place } = checkOptions(options, checks);
  if (time === undefined) throw new TypeError("give `options.time` or `options.before`");
  return withPlainCounts(engine.offset_at(input, place, time, isolation));
}

export function epochsOf(input: Input, options: unknown): EpochReport {
  const checks = { endOf: integer(-1, 2 ** 31 - 1), ...PARTITION_CHECKS };
  const { endOf, ...place } = checkOptions(options, checks);
  return withPlainCounts(fullEngine("epochs").epochs(input, place, endOf));
}

export function transactionsOf(input: Input, options: unknown): TransactionReport {
  const place = checkOptions(options, PARTITION_CHECKS);
  return withPlainCounts(fullEngine("transactions").transactions(input, place));
}

export function verifyAll(inputs: Input[], options: unknown): VerifyReport {
  const checks = { nodeId: integer(0, 2 ** 31 - 1), onPartial: callback };
  const { nodeId, onPartial } = checkOptions(options, checks);
  const watcher = translating(onPartial, withPlainCounts);
  return withPlainCounts(fullEngine("verify").verify(inputs, nodeId, watcher));
}

export function groupsOf(inputs: Input[], options: unknown): GroupsReport {
  const checks = { groups: strings, topic: string, quick: boolean, history: boolean };
  return withPlainCounts(fullEngine("groups").groups(inputs, checkOptions(options, checks)));
}
