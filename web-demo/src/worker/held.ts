/**
 * The rows of a capture or a dump, in which no scan can start in the middle. They are read once, as
 * far as the user has looked, and held in the browser's store.
 */

import type { Filters, Log } from "recordscope";
import { type BatchRows, rows } from "recordscope/browse";

/** A part ends at either of these. */
export const MAX_HELD_ROWS = 1000;
const MAX_HELD_SIZE = 1 << 20;

export interface PlacedBatch extends BatchRows {
  firstRecord: number;
  records: number;
  row: number;
}

/** The first batch's row, the batches as JSON, and their own bytes. */
type Part = { row: number; json: Blob; bytes: Blob };

declare const FileReaderSync: new () => {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
  readAsText(blob: Blob): string;
};

export class HeldRows {
  readonly #unread: IterableIterator<BatchRows>;
  readonly #parts: Part[] = [];
  #next = { row: 0, firstRecord: 0 };

  constructor(log: Log, filters: Filters) {
    this.#unread = rows(log, filters, 0, Number.MAX_SAFE_INTEGER);
  }

  /** The batches from the one at `row` on. */
  *from(row: number): Iterable<PlacedBatch> {
    while (this.#next.row <= row && this.#hold());
    const first = this.#parts.findLastIndex((part) => part.row <= row);
    for (let at = Math.max(first, 0); at < this.#parts.length || this.#hold(); at++) {
      yield* read(this.#parts[at] as Part).filter((batch) => batch.row >= row);
    }
  }

  close(): void {
    this.#unread.return?.();
  }

  /** Reads one more part, and says whether there was one. */
  #hold(): boolean {
    const [batches, start] = [[] as PlacedBatch[], this.#next];
    let size = 0;
    while (size < MAX_HELD_SIZE && this.#next.firstRecord - start.firstRecord < MAX_HELD_ROWS) {
      const { value: batch, done } = this.#unread.next();
      if (done) break;
      const [{ row, firstRecord }, records] = [this.#next, batch.numbers.length / 3];
      batches.push({ ...batch, row, firstRecord, records });
      this.#next = { row: row + 1, firstRecord: firstRecord + records };
      size += batch.lines.length + batch.header.size;
    }
    if (batches.length > 0) this.#parts.push({ row: start.row, ...write(batches) });
    return batches.length > 0;
  }
}

/** JSON has neither 64-bit numbers nor bytes, so each becomes an array that starts with its kind. */
function write(batches: PlacedBatch[]): Omit<Part, "row"> {
  const chunks: BlobPart[] = [];
  let end = 0;
  const json = JSON.stringify({ ...batches }, (_, value) => {
    if (typeof value === "bigint") return ["bigint", `${value}`];
    if (!ArrayBuffer.isView(value)) return value;
    chunks.push(value as Uint8Array<ArrayBuffer>);
    end += value.byteLength;
    return [value instanceof Uint8Array ? "bytes" : "numbers", end - value.byteLength, end];
  });
  return { json: new Blob([json]), bytes: new Blob(chunks) };
}

function read(part: Part): PlacedBatch[] {
  const reader = new FileReaderSync();
  const bytes = reader.readAsArrayBuffer(part.bytes);
  const batches = JSON.parse(reader.readAsText(part.json), (_, value) => {
    if (!Array.isArray(value)) return value;
    const [kind, start, end] = value;
    if (kind === "bigint") return BigInt(start);
    return new (kind === "bytes" ? Uint8Array : BigInt64Array)(bytes.slice(start, end));
  });
  return Object.values(batches);
}
