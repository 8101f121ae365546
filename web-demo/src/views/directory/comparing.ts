/** Copies of one partition: which are compared, and what that adds to the verdict. */

import { type Spot, useKept, useSession } from "../../engine/session.ts";
import { type Answer, useAnswer } from "../../engine/useAnswer.ts";
import type { Scans } from "../../engine/useScans.ts";
import { type Entry, type Source, sourceOf } from "../../inputs/source.ts";
import type { Replicas as Pair, Replica } from "../../worker/directory.ts";
import type { PlacedFinding } from "../ways.ts";

export interface Comparing {
  answer: Answer<Pair[]>;
  /** The input that was added. The verdict then has none of the findings. */
  other: Source | undefined;
  compareWith(entries: Entry[]): void;
  swap(): void;
  /** Goes to a spot in one replica. */
  visit(side: Replica, spot: Spot): void;
}

/** With `hasTwins`, the input itself holds both replicas. */
export function useComparing(
  hasTwins: boolean,
  enter: (folder: string, spot: Spot) => void,
): Comparing {
  const { move, open } = useSession();
  // The count tells two drops of the same names apart.
  const [args, setArgs] = useKept<{ other?: Source; isSwapped: boolean; count: number }>(
    "compared",
    {
      isSwapped: false,
      count: 0,
    },
  );
  const { other } = args;
  return {
    answer: useAnswer("replicas", hasTwins || other ? args : undefined, {
      isScan: true,
      decodes: true,
    }),
    other,
    compareWith: (entries) =>
      setArgs({ other: sourceOf(entries), isSwapped: false, count: args.count + 1 }),
    swap: () => setArgs({ ...args, isSwapped: !args.isSwapped }),
    visit({ isOther, folder }, spot) {
      if (isOther && other) open(other, { ...spot, folder });
      else if (folder === undefined) move(spot);
      else enter(folder, spot);
    },
  };
}

export const partitionOf = ({ report }: Pair) => `${report.topic}-${report.partition}`;

/** The pairs of which the verdict shows every finding. */
export const isTroubled = ({ report: { relation } }: Pair) =>
  relation === "diverged" || relation === "unrelated";

/** A pair's findings. Those without a file of their own get the replica that has their records. */
export function findingsOf({ report, sides }: Pair, { visit }: Comparing): PlacedFinding[] {
  const [leader, follower] = sides;
  return report.findings.map((it) => {
    // Its file's name does not tell in which of two inputs that is.
    if (it.file) return sides.some((side) => side.isOther) ? { ...it, visit: null } : it;
    const isLeaders =
      it.code === "missing-offsets" && it.first_offset === report.leader.only_here.first_offset;
    const side = isLeaders ? leader : follower;
    const message = `${it.message} The leader is ${leader.name}, and the follower ${follower.name}.`;
    return { ...it, file: side.folder ?? null, message, visit: (spot: Spot) => visit(side, spot) };
  });
}

/** The scans read one copy of each offset, so only a comparison sees damage in the others. */
export function withComparisons(scans: Scans, comparing: Comparing): Scans {
  const keyOf = (it: PlacedFinding) => `${it.code} ${it.file} ${it.start}`;
  const seen = new Set(scans.findings.map(keyOf));
  const isNew = (it: PlacedFinding) => !seen.has(keyOf(it)) && seen.add(keyOf(it));
  const compared = (comparing.answer.value ?? []).flatMap((pair) =>
    findingsOf(pair, comparing).filter((it) => (it.visit ? isTroubled(pair) : isNew(it))),
  );
  const errors = compared.filter((it) => !it.visit && it.severity === "error").length;
  const isTold = (it: PlacedFinding) => isDivergence(it) && compared.some(isDivergence);
  const findings = [...compared, ...scans.findings.filter((it) => !isTold(it))];
  return { ...scans, errors: scans.errors + errors, findings };
}

export const isDivergence = (it: PlacedFinding) => it.code === "replicas-diverged";
