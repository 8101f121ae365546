/** The rows of the tables. None is kept: they are read again from the blocks of the index. */

import type { BatchHeader, Filters, Log } from "recordscope";
import { type BatchRows, rows } from "recordscope/browse";
import { visible } from "../format.ts";
import { membersOf, partsOf } from "../json.ts";
import type { Opened } from "./opened.ts";
import { CELL_LENGTH, DETAIL_LENGTH, NULL, type Shown, showJson, showMember } from "./shown.ts";
import type { PlacedBlock } from "./surveys.ts";

/** A batch or a damaged span. */
export interface Place {
  file: string | null;
  start: number;
}

/** The rows from `first` to before `end`, and the blocks that hold them. */
export interface Window {
  blocks: PlacedBlock[];
  filters: Filters;
  first: number;
  end: number;
}

export interface PartRow extends Shown {
  format: string | null;
  schemaId: string | null;
  /** Why a consumer fails on it. `text` is then what it holds after all. */
  problem?: { cause: string; message: string };
  /** A guess at data whose schema is not at hand, or the fields that its schema lacks. */
  extra?: { title: string; shown: Shown };
}

export interface RecordRow {
  /** Such as `orders-0`. */
  partition: string;
  offset: bigint | null;
  timestamp: bigint;
  size: number;
  key: PartRow;
  value: PartRow;
  headers: [name: string, value: Shown][];
  /** The type of a control record. */
  control: string | undefined;
  place: Place;
}

export interface BatchRow extends BatchHeader {
  file: string | null;
}

interface PlacedBatch extends BatchRows {
  firstRecord: number;
  records: number;
  row: number;
}

/** The batches of a block. Those with a record from `first` to before `end` are decoded. */
function* walk(log: Log, block: PlacedBlock, filters: Filters, first = 0, end = 0) {
  const [from, to] = [first, end].map((row) => Math.max(0, row - block.firstRecord));
  let [firstRecord, row] = [block.firstRecord, block.firstBatch];
  for (const batch of rows(log.from(block), filters, from ?? 0, to ?? 0)) {
    const records = batch.numbers.length / 3;
    yield { ...batch, firstRecord, records, row } satisfies PlacedBatch;
    firstRecord += records;
    // The next selected batch may be gigabytes away.
    if (++row === block.firstBatch + block.batches) return;
  }
}

export function batches({ log }: Opened, { blocks, filters, first, end }: Window) {
  const all = blocks.flatMap((block) => [...walk(log, block, filters)]);
  const wanted = all.filter(({ row }) => first <= row && row < end);
  return { first, rows: wanted.map(({ header, file }): BatchRow => ({ ...header, file })) };
}

function* linesOf(log: Log, { blocks, filters, first, end }: Window) {
  for (const block of blocks) {
    for (const batch of walk(log, block, filters, first, end)) {
      if (batch.firstRecord >= end) return;
      for (const [index, line] of batch.lines.split("\n").entries()) {
        const row = batch.firstRecord + index;
        if (line && first <= row && row < end) yield { line, batch, index };
      }
    }
  }
}

export function records({ log }: Opened, window: Window) {
  return { first: window.first, rows: recordRows(log, window) };
}

export function recordRows(log: Log, window: Window): RecordRow[] {
  return Array.from(linesOf(log, window), (it) =>
    recordRow(it.line, it.batch, it.index, CELL_LENGTH),
  );
}

/** One record in full, with its number among all those of its batch. */
export function record({ log }: Opened, window: Window) {
  for (const { line, batch, index } of linesOf(log, window)) {
    const row = recordRow(line, batch, index, DETAIL_LENGTH);
    if (batch.records === batch.header.record_count) return { ...row, line, indexInBatch: index };
    const [whole] = rows(log.from(row.place), {}, 0, 0);
    const at = whole?.numbers.findIndex((number, at) => at % 3 === 0 && number === row.offset);
    return { ...row, line, indexInBatch: at === undefined || at < 0 ? index : at / 3 };
  }
  return undefined;
}

export type RecordDetail = NonNullable<ReturnType<typeof record>>;

function recordRow(line: string, batch: PlacedBatch, index: number, limit: number): RecordRow {
  const members = membersOf(line);
  const read = (name: string) => JSON.parse(members.get(name) ?? "null");
  const [offset = 0n, timestamp = -1n, size = 0n] = batch.numbers.subarray(3 * index);
  const control = members.get("control");
  const value = partOf(members, "value", limit);
  return {
    partition: visible([read("topic"), read("partition")].filter((it) => it !== null).join("-")),
    offset: members.get("offset") === "null" ? null : offset,
    timestamp,
    size: Number(size),
    key: partOf(members, "key", limit),
    value: control ? { ...value, ...showJson(control, limit), format: null } : value,
    headers: partsOf(members.get("headers") ?? "[]")
      .slice(0, limit / 16)
      .map((header) => headerOf(header, limit)),
    control: read("control")?.type,
    place: { file: batch.file, start: batch.header.position },
  };
}

function partOf(members: Map<string, string>, part: "key" | "value", limit: number): PartRow {
  const format = JSON.parse(members.get(`${part}_format`) ?? "null");
  const id = members.get(`${part}_schema_id`) ?? "null";
  const schemaId = id === "null" ? null : id.replaceAll('"', "");
  const failure = members.get(`${part}_problem`);
  if (failure) {
    const fields = membersOf(failure);
    const [value = "null", base64 = "null"] = [fields.get("value"), fields.get("base64")];
    const { cause, message } = JSON.parse(failure);
    const bytes = base64 === "null" ? NULL : showMember(base64, "base64", limit);
    const shown = value === "null" ? bytes : showJson(value, limit);
    return { ...shown, format: null, schemaId, problem: { cause, message: visible(message) } };
  }
  const outline = members.get(`${part}_outline`);
  const json = outline ?? members.get(`${part}_unknown_fields`);
  const title = outline ? "A guess, without its schema" : "Fields that its schema lacks";
  const extra = json ? { title, shown: showJson(json, limit) } : undefined;
  return { ...showMember(members.get(part) ?? "null", format, limit), format, schemaId, extra };
}

function headerOf(json: string, limit: number): [string, Shown] {
  const [name = '""', value = "null"] = partsOf(json);
  const base64 = value.startsWith("{") && membersOf(value).get("base64");
  const format = value === "null" ? null : value.startsWith('"') ? "text" : "json";
  const shown = base64 ? showMember(base64, "base64", limit) : showMember(value, format, limit);
  return [visible(JSON.parse(name).slice(0, limit)), shown];
}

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
  for (const batch of walk(log, block, filters)) {
    const index = indexOf(goal, batch);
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
