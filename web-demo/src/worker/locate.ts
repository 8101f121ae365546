/** Finds the row of a goal. */

import type { Filters } from "recordscope";
import { type Goal, partitionName } from "../inputs/goal.ts";
import type { PlacedBatch } from "./held.ts";
import type { Opened } from "./opened.ts";
import { walk } from "./rows.ts";
import type { PlacedBlock } from "./survey.ts";

/** Its rows in both tables, if it is in one of `blocks`. */
export function locate(
  opened: Opened,
  { goal, ...where }: { blocks: PlacedBlock[]; filters: Filters; goal: Goal },
) {
  for (const batch of walk(opened, { ...where, first: 0, end: 0 })) {
    const index = indexOf(goal, batch);
    if (index >= 0) return { Records: batch.firstRecord + index, Batches: batch.row };
  }
  return null;
}

/** The first record of the batch that meets all that the goal says, or -1. */
function indexOf(goal: Goal, batch: PlacedBatch): number {
  const { partition, place, frames, offset, time, record = 0 } = goal;
  const isPassed =
    (partition !== undefined && partition !== partitionName(batch)) ||
    (place && batch.header.position < place.start) ||
    (frames && !frames.includes(batch.frame)) ||
    batch.row < (goal.batch ?? 0);
  if (isPassed) return -1;
  if ((offset ?? time ?? goal.record) === undefined) return 0;
  const isReached = (at: number, least: bigint | undefined) =>
    least === undefined || (batch.numbers[at] as bigint) >= least;
  for (let index = Math.max(0, record - batch.firstRecord); index < batch.records; index++) {
    if (isReached(3 * index, offset) && isReached(3 * index + 1, time)) return index;
  }
  return -1;
}
