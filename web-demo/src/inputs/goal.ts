/** Where the user wants to be in the tables. */

import type { Block } from "recordscope";
import type { PlacedBlock } from "../worker/survey.ts";

/** The first row that meets all of these. */
export interface Goal {
  /** As {@link partitionName} has it. */
  partition?: string;
  /** In this segment, at or after this byte. */
  place?: { file: string | null; start: number };
  /** In a capture, in a message that one of these packets completes. */
  frames?: (number | null)[];
  /** The rest are the least that it may have. */
  offset?: bigint;
  time?: bigint;
  record?: number;
  batch?: number;
}

export function folderOf(file: string | null | undefined): string | undefined {
  return file?.match(/(.*)\//)?.[1];
}

/** Such as `orders-0`. Where that is not known, its folder or its file stands for it. */
export function partitionName(it: Pick<Block, "topic" | "partition" | "file">): string {
  if (it.topic === null && it.partition === null) return folderOf(it.file) ?? it.file ?? "";
  return [it.topic, it.partition].filter((part) => part !== null).join("-");
}

/** The blocks in which a goal may be, in order. */
export function blocksOf(goal: Goal, all: PlacedBlock[]): PlacedBlock[] {
  const { partition, place, frames, offset, time, record = 0, batch = 0 } = goal;
  const isMixed = (it: Block) => it.start === null && it.topic === null;
  const isPassed = (next: Block | undefined) =>
    next?.file === place?.file && (next?.start ?? Infinity) <= (place?.start ?? 0);
  const frame = Math.min(...(frames?.filter((it) => it !== null) ?? [0]));
  const blocks = all.filter(
    (it, at) =>
      (partition === undefined || isMixed(it) || partitionName(it) === partition) &&
      (!place || (it.file === place.file && !isPassed(all[at + 1]))) &&
      (it.frame ?? 0) >= frame &&
      (offset === undefined || (it.last_offset ?? -1n) >= offset) &&
      (time === undefined || (it.max_timestamp ?? -1n) >= time) &&
      it.firstRecord + it.records >= record &&
      it.firstBatch + it.batches > batch,
  );
  // In a segment, it is in the first of them or at the start of the second.
  return blocks[0]?.start === null ? blocks : blocks.slice(0, 2);
}
