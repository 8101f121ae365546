/** Where the user is in the tables: the filters, the selected row, and a jump that is under way. */

import { useEffect, useState } from "preact/hooks";
import type { Filters } from "recordscope";
import type { Goal, Place, Window } from "../worker/rows.ts";
import type { PlacedBlock, RowIndex } from "../worker/surveys.ts";
import { type Answer, useAnswer } from "./useAnswer.ts";

export type List = "Records" | "Batches";

/** A row, or bytes that a finding is about. */
export type Selection = { row: number } | { place: Place; end: number };

export function useIndex(filters: Filters | undefined): Answer<RowIndex> {
  return useAnswer("index", filters, {
    isScan: true,
    merge: (last, next) => ({ ...next, blocks: last.blocks.concat(next.blocks) }),
  });
}

export function rowCount(index: RowIndex | undefined, list: List): number {
  return (list === "Records" ? index?.records : index?.batches) ?? 0;
}

export function folderOf(file: string | null | undefined): string | undefined {
  return file?.match(/(.*)\//)?.[1];
}

export type Browsing = ReturnType<typeof useBrowsing>;

/** `whole` is the index without filters. */
export function useBrowsing(whole: Answer<RowIndex>) {
  const [filters, setFilters] = useState<Filters>({});
  const [list, setList] = useState<List>("Records");
  const [selection, select] = useState<Selection | undefined>({ row: 0 });
  const [goal, setGoal] = useState<Goal>();
  const [miss, setMiss] = useState<Goal>();
  const isFiltered = Object.keys(filters).length > 0;
  const found = useIndex(isFiltered ? filters : undefined);
  const index = isFiltered ? found : whole;

  // A goal that the scan has not reached yet waits for it.
  const block = goal && index.value && blockOf(goal, index.value.blocks);
  const located = useAnswer("locate", goal && block && { block, filters, goal });
  const isMissed = goal && !block && index.state !== "running";
  useEffect(() => {
    const row = located.state === "done" ? located.value?.[list] : undefined;
    if (row === undefined && !isMissed) return;
    if (row !== undefined) select({ row: Math.min(row, rowCount(index.value, list) - 1) });
    setMiss(isMissed ? goal : undefined);
    setGoal(undefined);
  }, [located.state, located.value, isMissed]);

  return {
    filters,
    isFiltered,
    index,
    list,
    selection,
    /** A goal that is being waited for. */
    waiting: block ? undefined : goal,
    /** The last goal, if there was no such row. */
    miss,
    go: setGoal,
    select(next: Selection) {
      setGoal(undefined);
      setMiss(undefined);
      select(next);
    },
    search(next: Filters) {
      setFilters(next);
      setMiss(undefined);
      select({ row: 0 });
    },
    /** Keeps the place. */
    switchTo(next: List) {
      if (next === list) return;
      setList(next);
      if (!selection || !("row" in selection)) return;
      if (selection.row === 0) return;
      setGoal(list === "Records" ? { record: selection.row } : { batch: selection.row });
      select(undefined);
    },
    window(first: number, end: number): Window | undefined {
      const isInside = (block: PlacedBlock) => {
        const start = list === "Records" ? block.firstRecord : block.firstBatch;
        return start < end && first < start + (list === "Records" ? block.records : block.batches);
      };
      const blocks = index.value?.blocks.filter(isInside) ?? [];
      return blocks.length > 0 ? { blocks, filters, first, end } : undefined;
    },
  };
}

function blockOf(goal: Goal, blocks: PlacedBlock[]): PlacedBlock | undefined {
  if ("time" in goal) return blocks.find((it) => (it.max_timestamp ?? -1n) >= goal.time);
  if ("record" in goal) return blocks.findLast((it) => it.firstRecord <= goal.record);
  if ("batch" in goal) return blocks.findLast((it) => it.firstBatch <= goal.batch);
  if ("offset" in goal) {
    // The rows may come from any copy of that partition.
    const name = goal.folder?.match(/[^/]*(\/\d+)?$/)?.[0];
    const inFolder = blocks.filter((it) => `/${it.file}`.includes(`/${name}/`));
    const candidates = inFolder.length > 0 ? inFolder : blocks;
    return candidates.find((it) => it.last_offset !== null && it.last_offset >= goal.offset);
  }
  const inFile = blocks.filter((it) => it.file === goal.place.file);
  return inFile.findLast((it) => (it.start ?? Infinity) <= goal.place.start) ?? inFile[0];
}
