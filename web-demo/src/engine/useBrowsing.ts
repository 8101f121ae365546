/** The tables at the user's spot: their rows, the selected one, and a jump that is under way. */

import { useEffect, useMemo } from "preact/hooks";
import { blocksOf } from "../inputs/goal.ts";
import { filtersOf } from "../inputs/query.ts";
import type { Window } from "../worker/rows.ts";
import type { PlacedBlock, RowIndex } from "../worker/survey.ts";
import { type List, useSession } from "./session.ts";
import { type Answer, useAnswer } from "./useAnswer.ts";

/** A scan that starts again gives its first blocks again. */
export function joinIndexes(last: RowIndex, next: RowIndex): RowIndex {
  return { ...next, blocks: last.blocks.slice(0, next.firstBlock).concat(next.blocks) };
}

export function rowCount(index: RowIndex | undefined, list: List): number {
  return (list === "Records" ? index?.records : index?.batches) ?? 0;
}

export type Browsing = ReturnType<typeof useBrowsing>;

/** `whole` is the index without filters. */
export function useBrowsing(whole: Answer<RowIndex>) {
  const { spot, amend } = useSession();
  const { list = "Records", selection = { row: 0 }, goal } = spot;
  const filters = useMemo(() => filtersOf(spot.query ?? {}), [spot.query]);
  const isFiltered = Object.keys(filters).length > 0;
  const found = useAnswer("index", isFiltered ? filters : undefined, {
    isScan: true,
    decodes: true,
    merge: joinIndexes,
  });
  const index = isFiltered ? found : whole;

  // A goal that the scan has not reached yet waits for it.
  const all = index.value?.blocks;
  const blocks = useMemo(() => (goal && all ? blocksOf(goal, all) : []), [goal, all]);
  const located = useAnswer("locate", goal && blocks[0] && { blocks, filters, goal }, {
    decodes: true,
  });
  const isAbsent = goal && (!blocks[0] || (located.state === "done" && located.value === null));
  // Damage at the end of a segment has no row after it.
  const last = goal?.place && isAbsent && index.state === "done" ? blocks.at(-1) : undefined;
  const row = last ? endOf(last, list) - 1 : located.state === "done" && located.value?.[list];
  useEffect(() => {
    if (typeof row !== "number") return;
    const clamped = Math.min(row, rowCount(index.value, list) - 1);
    amend({ goal: undefined, selection: { ...selection, row: clamped } });
  }, [row, goal]);

  return {
    filters,
    isFiltered,
    index,
    list,
    selection,
    /** A goal that is not among the rows so far. */
    unreached: isAbsent ? goal : undefined,
    select: (row: number) => amend({ goal: undefined, selection: { row } }),
    window(first: number, end: number): Window | undefined {
      const startOf = (it: PlacedBlock) => (list === "Records" ? it.firstRecord : it.firstBatch);
      const blocks = all?.filter((it) => startOf(it) < end && first < endOf(it, list)) ?? [];
      return blocks.length > 0 ? { blocks, filters, first, end } : undefined;
    },
  };
}

function endOf(it: PlacedBlock, list: List): number {
  return list === "Records" ? it.firstRecord + it.records : it.firstBatch + it.batches;
}
