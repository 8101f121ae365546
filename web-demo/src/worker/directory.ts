/** Questions about a broker's files: their checks, the groups, two replicas, and salvage. */

import {
  type DiffReport,
  diff,
  type Finding,
  type Log,
  type SalvageReport,
  salvage as salvageLog,
} from "recordscope";
import { rows } from "recordscope/browse";
import type { Source } from "../inputs/source.ts";
import { Opened, type Tell } from "./opened.ts";
import { type RecordRow, recordRow } from "./record.ts";
import { CELL_LENGTH } from "./shown.ts";
import { tarOf } from "./tar.ts";
import { Gathering, refused, type Written } from "./writing.ts";

/** The records that are shown before the replicas part, and in all. */
const [SHARED_ROWS, SHOWN_ROWS] = [3n, 14];

export function verify({ log }: Opened, _: null, tell: Tell<ReturnType<Log["verify"]>>) {
  return log.verify({ onPartial: tell });
}

export function groups({ log }: Opened, _: null) {
  return log.groups();
}

export function groupHistory({ log }: Opened, group: string) {
  return log.groups({ groups: [group], history: true, quick: true }).history;
}

export interface Replicas {
  report: DiffReport;
  /** The leader's, then the follower's. */
  names: string[];
  /** The same, from just before they part. None if they are unrelated. */
  rows: (RecordRow & { epoch: number })[][];
}

const nameOf = ({ identity: { topic, partition } }: Log) => `${topic}-${partition}`;

/** Every pair of copies of one partition. Two that agree with a third can still differ. */
export function twins(partitions: Log[]): [Log, Log][] {
  const copies = new Map<string, Log[]>();
  return partitions.flatMap((log) => {
    if (log.identity.topic === null) return [];
    const earlier = copies.get(nameOf(log)) ?? [];
    copies.set(nameOf(log), [...earlier, log]);
    return earlier.map((other): [Log, Log] => [other, log]);
  });
}

/** Compares with `other`, or else within the input. The one with the later epoch is the leader. */
export function replicas(opened: Opened, args: { other?: Source; isSwapped: boolean }): Replicas[] {
  const own = opened.log.partitions();
  const others = args.other ? new Opened(args.other, opened.settings).log.partitions() : [];
  const [only, otherOnly] = [own, others].map((logs) => (logs.length === 1 ? logs[0] : undefined));
  const pairs = only && otherOnly ? [[only, otherOnly] as const] : twins([...own, ...others]);
  const label = (log: Log) =>
    log.identity.folder || (own.includes(log) ? opened.source : args.other)?.name || "";
  return pairs.map(([one, other]) => {
    const guess = diff(one, other);
    const isReversed =
      (guess.follower.leader_epoch ?? -1) > (guess.leader.leader_epoch ?? -1) !== args.isSwapped;
    const logs = isReversed ? [other, one] : [one, other];
    const report = isReversed ? diff(other, one) : guess;
    const shorter = report.relation === "ahead" ? report.leader : report.follower;
    const parting = report.first_difference ?? shorter.log_end_offset;
    return {
      report,
      names: logs.map(label),
      rows:
        report.relation === "unrelated"
          ? []
          : logs.map((log) => rowsFrom(log, parting - SHARED_ROWS)),
    };
  });
}

function rowsFrom(log: Log, fromOffset: bigint) {
  const batches = [...rows(log, { fromOffset, limit: SHOWN_ROWS }, 0, SHOWN_ROWS)];
  return batches.flatMap(({ lines, numbers, header }) =>
    lines
      .split("\n")
      .filter(Boolean)
      .map((line, index) => ({
        ...recordRow(line, numbers.subarray(3 * index), CELL_LENGTH),
        epoch: header.partition_leader_epoch,
      })),
  );
}

/** One segment as it is, or a partition's folder in a tar archive. */
export function salvage(
  { log }: Opened,
  folder: string | null,
  tell: Tell<undefined>,
): Written<SalvageReport> {
  const files = new Map<string, Gathering>();
  let size = 0;
  const report = salvageLog(log, {
    segmentName: folder === null ? "salvaged.log" : undefined,
    onChunk(chunk, name) {
      const file = files.get(name) ?? new Gathering(() => tell(undefined, size));
      size += chunk.length;
      files.set(name, file.add(chunk));
    },
  });
  if (report.refused) return refused(report.findings.at(-1) as Finding, report.findings);
  const blobs = Array.from(files, ([name, file]) => [`${folder}/${name}`, file.blob] as const);
  const data = folder === null ? blobs[0]?.[1] : tarOf(blobs);
  return { report, data, findings: report.findings };
}
