/** What the worker sends for display: small, and already safe to show. */

import type { BatchHeader, Field, LogRecord } from "recordscope";
import { type Preview, preview, visible } from "../format.ts";

/** More than the widest row of the field list can show. */
const FIELD_BYTES = 120;

export interface BatchRow extends BatchHeader {
  firstRecordRow: number;
}

export interface RecordRow {
  offset: bigint;
  timestamp: bigint;
  key: Preview;
  value: Preview;
  headers: [name: string, value: Preview][];
  /** The type of a control record. */
  control: string | undefined;
  /** The position of its batch. */
  position: number;
  batchRow: number;
  indexInBatch: number;
}

export interface FieldRow {
  start: number;
  end: number;
  path: string;
  kind: Preview["kind"] | "number";
  text: string;
  meaning: string | null;
}

/** A run of bytes, and the fields that cover it in order. */
export interface Region {
  title: "Stored" | "Decompressed";
  start: number;
  bytes: Uint8Array;
  fields: FieldRow[];
}

export function recordContents({ offset, timestamp, key, value, headers, control }: LogRecord) {
  return {
    offset,
    timestamp,
    control: control?.type,
    key: preview(key),
    value: preview(value),
    headers: headers.map(([name, value]): [string, Preview] => [visible(name), preview(value)]),
  };
}

export function regionsOf(fields: Field[]): Region[] {
  const stored = fields.filter((field) => field.decompressed_start === undefined);
  const inner = fields.filter((field) => field.decompressed_start !== undefined);
  const regions = [region("Stored", stored), region("Decompressed", inner)];
  return regions.filter((region) => region.fields.length > 0);
}

function region(title: Region["title"], fields: Field[]): Region {
  const rows = fields.map(fieldRow);
  const start = rows[0]?.start ?? 0;
  const bytes = new Uint8Array((rows.at(-1)?.end ?? 0) - start);
  for (const field of fields) {
    bytes.set(field.bytes, (field.decompressed_start ?? field.start) - start);
  }
  return { title, start, bytes, fields: rows };
}

function fieldRow(field: Field): FieldRow {
  const { kind, text } =
    typeof field.value === "bigint"
      ? { kind: "number" as const, text: `${field.value}` }
      : preview(field.bytes, FIELD_BYTES);
  const start = field.decompressed_start ?? field.start;
  const end = field.decompressed_end ?? field.end;
  return { start, end, path: field.path, kind, text, meaning: field.meaning };
}
