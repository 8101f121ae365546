/** Questions about a broker's files: their checks, the groups, two replicas, and salvage. */

import {
  type ConvertReport,
  cut,
  type DiffReport,
  diff,
  type Finding,
  type Log,
  type SalvageReport,
  salvage as salvageLog,
} from "recordscope";
import { rows } from "recordscope/browse";
import type { Source } from "../inputs/source.ts";
import { Gathering } from "./gathering.ts";
import type { Opened, Tell } from "./opened.ts";
import { type RecordRow, recordRow } from "./record.ts";
import { CELL_LENGTH } from "./shown.ts";
import { tarOf } from "./tar.ts";
import { refused, type Written, written } from "./writing.ts";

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

/** One of two copies of a partition. */
export interface Replica {
  /** Its broker and its path. */
  name: string;
  /** Whether it is in the input that was added for the comparison. */
  isOther: boolean;
  /** Its path, unless it is all of its input. */
  folder: string | undefined;
}

export interface Replicas {
  report: DiffReport;
  /** The leader, then the follower. */
  sides: [Replica, Replica];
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
  const others = args.other ? opened.beside(args.other).log.partitions() : [];
  const [only, otherOnly] = [own, others].map((logs) => (logs.length === 1 ? logs[0] : undefined));
  const pairs = only && otherOnly ? [[only, otherOnly] as const] : twins([...own, ...others]);
  function sideOf(log: Log): Replica {
    const [{ broker, folder }, isOther] = [log.identity, !own.includes(log)];
    const path = folder || (isOther ? args.other : opened.source)?.name;
    const remarks = [
      broker !== null && `broker ${broker}`,
      args.other && (isOther ? "added here" : "opened first"),
    ].filter(Boolean);
    const name = `${path}${remarks.length > 0 ? ` (${remarks.join(", ")})` : ""}`;
    const isAll = (isOther ? others : own).length === 1;
    return { name, isOther, folder: isAll ? undefined : (folder ?? undefined) };
  }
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
      sides: logs.map(sideOf) as Replicas["sides"],
      rows:
        report.relation === "unrelated"
          ? []
          : logs.map((log) => rowsFrom(log, parting - SHARED_ROWS)),
    };
  });
}

function rowsFrom(log: Log, fromOffset: bigint) {
  const batches = [...rows(log, { fromOffset, limit: SHOWN_ROWS }, 0, SHOWN_ROWS)];
  return batches.flatMap((batch) =>
    batch.lines
      .split("\n")
      .filter(Boolean)
      .map((line, index) => ({
        ...recordRow(line, batch, index, CELL_LENGTH),
        epoch: batch.header.partition_leader_epoch,
      })),
  );
}

/** The end of a replica as a segment, with its transactions' markers. */
export function lostRecords(
  opened: Opened,
  args: { other?: Source; folder?: string; fromOffset: bigint },
  tell: Tell<undefined>,
) {
  const source = args.other ?? opened.source;
  const { log } = opened.beside({ ...source, folder: args.folder ?? source.folder });
  const filters = { fromOffset: args.fromOffset, control: true };
  return written<ConvertReport>((sink) => cut(log, { ...filters, ...sink }), tell);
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
