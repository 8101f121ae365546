/** The ways from a finding to the records or bytes that it is about, and to the view that does its advice. */

import { createContext } from "preact";
import type { Finding, PartitionSummary } from "recordscope";
import type { Session, Spot } from "../engine/session.ts";
import { range } from "../format.ts";
import { folderOf, type Goal, partitionName } from "../inputs/goal.ts";
import type { Identity } from "../worker/input.ts";

export interface Way {
  title: string;
  follow(): void;
}

/** A finding of a comparison brings the way into its own replica, or says that there is none. */
export interface PlacedFinding extends Finding {
  visit?: ((spot: Spot) => void) | null;
}

export const WaysContext = createContext<(finding: PlacedFinding) => Way[]>(() => []);

/** What a fix may name, a command or a control, and the view that has it. */
const ADVICE: [named: RegExp, tab: string, title: string][] = [
  [/the Schemas tab|(format|schema|deserializer) setting/, "Schemas", "Open Schemas"],
  [/`(recordscope )?salvage\b/, "Repair", "Salvage…"],
  [/`(recordscope )?reframe\b/, "Repair", "Reframe…"],
  [/`(recordscope )?convert\b(?! --assign)/, "Convert", "Convert…"],
  [/`recordscope diff\b|another replica|FOLLOWER/, "Replicas", "Compare replicas…"],
];

/** `show` gives the way to open a view, if the input has it. */
export function adviceWays(
  { fix, blame }: Finding,
  show: (tab: string) => (() => void) | undefined,
): Way[] {
  return ADVICE.flatMap(([named, tab, title]) => {
    // What only lacks its schema needs no repair.
    const follow = named.test(fix) && (blame !== "reader" || tab === "Schemas") && show(tab);
    return follow ? [{ title, follow }] : [];
  });
}

/** The Records view at a goal, without filters, which might hide it. */
export function atGoal(goal: Goal): Spot {
  return { tab: "Records", list: "Records", query: undefined, selection: {}, goal };
}

interface Log {
  identity: Identity;
  tabs: string[];
  partitions: PartitionSummary[];
  /** Looks into one partition of a folder. */
  enter(folder: string, spot: Spot): void;
}

export function logWays({ spot, move }: Session, log: Log, finding: PlacedFinding): Way[] {
  if (finding.visit === null) return [];
  const { file, start, end, frame, first_offset: offset } = finding;
  const { kind } = log.identity;
  // A finding names a segment, a partition's folder, or only the partition.
  const nameOf = (it: PartitionSummary) => partitionName({ ...it, file: `${it.folder}/` });
  const own = log.partitions.find(({ folder }) => folder === file || folder === folderOf(file));
  const name = own ? nameOf(own) : (file ?? undefined);
  const copies = log.partitions.filter((it) => nameOf(it) === name);
  // The rows of a folder may be those of another copy.
  const visit =
    finding.visit ?? (own && copies.length > 1 ? (to: Spot) => log.enter(own.folder, to) : move);
  const ways: Way[] = [];
  const isInSegment =
    kind === "batches" || (["partition", "folder"].includes(kind) && file?.endsWith(".log"));
  if (isInSegment && start !== null && end !== null && start < end) {
    const list = spot.tab === "Batches" ? "Batches" : "Records";
    const to = { ...atGoal({ place: { file, start } }), tab: list, list } as const;
    const follow = () => visit({ ...to, selection: { span: { file, start, end } } });
    ways.push({ title: `Show bytes ${range(start, end - 1)}`, follow });
  } else if (kind === "capture" && frame) {
    const follow = () => move({ tab: "Requests", calls: { query: {}, frame } });
    ways.push({ title: `Show frame ${frame}`, follow });
  } else if (offset !== null) {
    const isOne = kind === "batches" || kind === "partition" || visit !== move;
    const partition = isOne || (kind !== "folder" && !finding.blame) ? undefined : name;
    ways.push({
      title: `Show offset ${offset}`,
      follow: () => visit(atGoal({ offset, partition })),
    });
  }
  const folder = (own ?? copies[0])?.folder;
  const advice = adviceWays(finding, (tab) => {
    if (tab === "Replicas" && log.identity.hasTwins)
      return () => move({ tab, replicas: { folder } });
    if (log.tabs.includes(tab)) return tab === spot.tab ? undefined : () => move({ tab });
    return kind === "folder" && folder !== undefined ? () => log.enter(folder, { tab }) : undefined;
  });
  return [...ways, ...advice];
}
