/** The rows of the tables. They are read again from the blocks of the index. */

import { type BatchHeader, type Filters, type Log, open } from "recordscope";
import { rows } from "recordscope/browse";
import type { Path } from "../inputs/paths.ts";
import { membersOf } from "../json.ts";
import type { PlacedBatch } from "./held.ts";
import type { Whole } from "./lone.ts";
import type { Opened } from "./opened.ts";
import { type RecordRow, recordRow } from "./record.ts";
import { CELL_LENGTH, DETAIL_LENGTH } from "./shown.ts";
import type { PlacedBlock } from "./survey.ts";

/** A batch or a damaged span. */
export interface Place {
  file: string | null;
  start: number;
  /** A batch that no position leads back to is found again by its row. */
  held?: { filters: Filters; row: number };
  /** In a capture, the packet that completes a request or a response. */
  frame?: number;
}

/** The rows from `first` to before `end`, and the blocks that hold them. */
export interface Window {
  blocks: PlacedBlock[];
  filters: Filters;
  first: number;
  end: number;
  /** Those that the user has added. */
  columns?: Path[];
}

export interface BatchRow extends BatchHeader, Pick<PlacedBatch, "topic" | "partition"> {
  place: Place;
}

/** The batches of some blocks. Those with a record from `first` to before `end` are decoded. */
export function* walk(opened: Opened, window: Window): Iterable<PlacedBatch> {
  for (const block of window.blocks) {
    const batches =
      block.start === null
        ? opened.held(window.filters).from(block.firstBatch)
        : batchesFrom(opened.log, block, window);
    for (const batch of batches) {
      yield batch;
      // The next selected batch may be gigabytes away.
      if (batch.row + 1 === block.firstBatch + block.batches) break;
    }
  }
}

function* batchesFrom(log: Log, block: PlacedBlock, { filters, first, end }: Window) {
  const [from = 0, to = 0] = [first, end].map((row) => Math.max(0, row - block.firstRecord));
  let [firstRecord, row] = [block.firstRecord, block.firstBatch];
  for (const batch of rows(log.from(block), filters, from, to)) {
    const records = batch.numbers.length / 3;
    yield { ...batch, firstRecord, records, row: row++ };
    firstRecord += records;
  }
}

function placeOf({ file, header, row }: PlacedBatch, { blocks, filters }: Window): Place {
  const held = blocks[0]?.start === null ? { filters, row } : undefined;
  return { file, start: header.position, held };
}

/** A log that starts at a place, and the place's position in it. */
export function logAt(opened: Opened, place: Place): { log: Log; at: number } {
  if (!place.held) return { log: opened.log.from(place), at: place.start };
  const [batch] = opened.held(place.held.filters).from(place.held.row);
  if (!batch?.bytes) throw new Error("This batch has no record.");
  const topic = batch.topic ?? opened.options.topic;
  return { log: open(batch.bytes, { ...opened.options, topic, onError: "skip" }), at: 0 };
}

export function batches(opened: Opened, window: Window) {
  const wanted: BatchRow[] = [];
  for (const batch of walk(opened, { ...window, first: 0, end: 0 })) {
    if (batch.row >= window.end) break;
    const { header, topic, partition } = batch;
    if (batch.row >= window.first)
      wanted.push({ ...header, topic, partition, place: placeOf(batch, window) });
  }
  return { first: window.first, rows: wanted };
}

export function* linesOf(opened: Opened, window: Window) {
  for (const batch of walk(opened, window)) {
    if (batch.firstRecord + batch.records <= window.first) continue;
    for (const [index, line] of batch.lines.split("\n").entries()) {
      const row = batch.firstRecord + index;
      if (!line || row < window.first) continue;
      yield { line, batch, index };
      if (row + 1 === window.end) return;
    }
  }
}

export function records(opened: Opened, window: Window) {
  return { first: window.first, rows: recordRows(opened, window) };
}

export function recordRows(opened: Opened, window: Window): RecordRow[] {
  return Array.from(linesOf(opened, window), ({ line, batch, index }) =>
    recordRow(line, batch, index, CELL_LENGTH, window.columns),
  );
}

/** One record in full, with its number among all those of its batch. */
export function record(opened: Opened, window: Window) {
  const [found] = linesOf(opened, window);
  if (!found) return undefined;
  const { line, batch, index } = found;
  const [place, offset] = [placeOf(batch, window), batch.numbers[3 * index]];
  const isPart = batch.records < batch.header.record_count;
  const [whole] = isPart ? rows(logAt(opened, place).log, { includeDeleted: true }, 0, 0) : [];
  const at = whole?.numbers.findIndex((number, at) => at % 3 === 0 && number === offset) ?? -1;
  const indexInBatch = at < 0 ? index : at / 3;
  const row = recordRow(line, batch, index, DETAIL_LENGTH);
  return { ...row, line, place, indexInBatch, topic: batch.topic, frame: batch.frame };
}

export type RecordDetail = NonNullable<ReturnType<typeof record>>;

export function wholePart(opened: Opened, args: { window: Window; part: "key" | "value" }): Whole {
  const { line, place, indexInBatch } = record(opened, args.window) as RecordDetail;
  const filters = { control: true, includeDeleted: true, limit: indexInBatch + 1 };
  const bytes = [...logAt(opened, place).log.records(filters)].at(-1)?.[args.part];
  const members = membersOf(line);
  const [json = "null", format] = [args.part, `${args.part}_format`].map((it) => members.get(it));
  const isOpaque = format === '"base64"' || format === '"error"';
  const text = format === '"text"' ? JSON.parse(json) : json;
  return { bytes: new Blob(bytes ? [bytes.slice()] : []), text: isOpaque ? undefined : text };
}
