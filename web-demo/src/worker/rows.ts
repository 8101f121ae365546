/** The rows of the tables. None is kept: they are read again from the blocks of the index. */

import { type BatchHeader, type Filters, type Log, open } from "recordscope";
import { type BatchRows, rows } from "recordscope/browse";
import type { Opened } from "./opened.ts";
import { type RecordRow, recordRow } from "./record.ts";
import { CELL_LENGTH, DETAIL_LENGTH } from "./shown.ts";
import type { PlacedBlock } from "./surveys.ts";

/** A batch or a damaged span. */
export interface Place {
  file: string | null;
  start: number;
  within?: Window;
  /** In a capture, the packet that completes a request or a response. */
  frame?: number;
}

/** The rows from `first` to before `end`, and the blocks that hold them. */
export interface Window {
  blocks: PlacedBlock[];
  filters: Filters;
  first: number;
  end: number;
}

export interface BatchRow extends BatchHeader {
  place: Place;
}

interface PlacedBatch extends BatchRows {
  firstRecord: number;
  records: number;
  row: number;
}

/** The batches of some blocks. Those with a record from `first` to before `end` are decoded. */
function* walk(log: Log, { blocks, filters, first, end }: Window): Iterable<PlacedBatch> {
  const last = blocks.at(-1);
  // Where no scan can start at a block, one scan goes from the start through all of them.
  const runs =
    last?.start === null
      ? [{ ...last, firstRecord: 0, firstBatch: 0, batches: last.firstBatch + last.batches }]
      : blocks;
  for (const run of runs) {
    const [from = 0, to = 0] = [first, end].map((row) => Math.max(0, row - run.firstRecord));
    let [firstRecord, row] = [run.firstRecord, run.firstBatch];
    for (const batch of rows(run.start === null ? log : log.from(run), filters, from, to)) {
      const records = batch.numbers.length / 3;
      yield { ...batch, firstRecord, records, row };
      firstRecord += records;
      // The next selected batch may be gigabytes away.
      if (++row === run.firstBatch + run.batches) break;
    }
  }
}

/** A batch that no position leads back to is found again by its first row. */
function placeOf(batch: PlacedBatch, window: Window): Place {
  const place = { file: batch.file, start: batch.header.position };
  const [first, blocks] = [batch.firstRecord, window.blocks];
  const block = blocks.findLast((it) => it.firstBatch <= batch.row);
  if (block?.start !== null) return place;
  return { ...place, within: { blocks: [block], filters: window.filters, first, end: first + 1 } };
}

/** A log that starts at a place, and the place's position in it. */
export function logAt(opened: Opened, place: Place): { log: Log; at: number } {
  if (!place.within) return { log: opened.log.from(place), at: place.start };
  for (const { bytes } of walk(opened.log, place.within)) {
    if (bytes) return { log: open(bytes, { ...opened.options, onError: "skip" }), at: 0 };
  }
  throw new Error("This batch has no record.");
}

export function batches({ log }: Opened, window: Window) {
  const wanted: BatchRow[] = [];
  for (const batch of walk(log, { ...window, first: 0, end: 0 })) {
    if (batch.row >= window.end) break;
    if (batch.row >= window.first) wanted.push({ ...batch.header, place: placeOf(batch, window) });
  }
  return { first: window.first, rows: wanted };
}

function* linesOf(log: Log, window: Window) {
  for (const batch of walk(log, window)) {
    for (const [index, line] of batch.lines.split("\n").entries()) {
      const row = batch.firstRecord + index;
      if (!line || row < window.first) continue;
      yield { line, batch, index, place: placeOf(batch, window) };
      if (row + 1 === window.end) return;
    }
  }
}

export function records({ log }: Opened, window: Window) {
  return { first: window.first, rows: recordRows(log, window) };
}

export function recordRows(log: Log, window: Window): RecordRow[] {
  return Array.from(linesOf(log, window), ({ line, batch, index }) =>
    recordRow(line, batch.numbers.subarray(3 * index), CELL_LENGTH),
  );
}

/** One record in full, with its number among all those of its batch. */
export function record(opened: Opened, window: Window) {
  const [found] = linesOf(opened.log, window);
  if (!found) return undefined;
  const { line, batch, index, place } = found;
  const numbers = batch.numbers.subarray(3 * index);
  const [whole] =
    batch.records < batch.header.record_count ? rows(logAt(opened, place).log, {}, 0, 0) : [];
  const at = whole?.numbers.findIndex((number, at) => at % 3 === 0 && number === numbers[0]) ?? -1;
  const indexInBatch = at < 0 ? index : at / 3;
  return { ...recordRow(line, numbers, DETAIL_LENGTH), line, place, indexInBatch };
}

export type RecordDetail = NonNullable<ReturnType<typeof record>>;

/** The first row at or after one of these. */
export type Goal =
  | { offset: bigint; folder?: string }
  | { time: bigint }
  | { record: number }
  | { batch: number }
  | { place: Place };

/** The rows of a goal in both tables. */
export function locate(
  { log }: Opened,
  args: { block: PlacedBlock; filters: Filters; goal: Goal },
) {
  const { block, filters, goal } = args;
  for (const batch of walk(log, { blocks: [block], filters, first: 0, end: 0 })) {
    const index = batch.row < block.firstBatch ? -1 : indexOf(goal, batch);
    if (index >= 0) return { Records: batch.firstRecord + index, Batches: batch.row };
  }
  return { Records: block.firstRecord + block.records, Batches: block.firstBatch + block.batches };
}

function indexOf(goal: Goal, { numbers, header, firstRecord, records, row }: PlacedBatch): number {
  const first = (column: number, least: bigint) =>
    Math.floor(numbers.findIndex((number, at) => at % 3 === column && number >= least) / 3);
  if ("offset" in goal) return first(0, goal.offset);
  if ("time" in goal) return first(1, goal.time);
  if ("record" in goal) return goal.record < firstRecord + records ? goal.record - firstRecord : -1;
  if ("batch" in goal) return row === goal.batch ? 0 : -1;
  return header.position >= goal.place.start ? 0 : -1;
}
