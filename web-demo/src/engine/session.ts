/** One opened file, inside the worker. It keeps no records: rows are read again when asked for. */

import { type Batch, type Finding, type Log, open, type Report } from "recordscope";
import { type BatchRow, type RecordRow, type Region, recordContents, regionsOf } from "./rows.ts";

/** The bytes between checkpoints, and so about the most that is read in vain to reach a row. */
const CHECKPOINT_BYTES = 256 << 10;

export interface Overview {
  report: Report;
  batchRows: number;
  recordRows: number;
}

/** Where a batch is: in the file, and in both lists. */
interface Place {
  position: number;
  batchRow: number;
  recordRow: number;
}

const START: Place = { position: 0, batchRow: 0, recordRow: 0 };

export class Session {
  readonly #file: File;
  readonly #checkpoints: Place[] = [];
  #isSuspect: (batch: Batch) => boolean = () => false;

  constructor(file: File) {
    this.#file = file;
  }

  /** Checks the whole file, then numbers its rows. `onProgress` is told the fraction done. */
  survey(onProgress: (fraction: number) => void): Overview {
    const advance = inPercents(onProgress, 2 * this.#file.size);
    const report = this.#open(0).inspect({ onProgress: advance });
    this.#isSuspect = suspects(report.findings);
    const overview = { report, batchRows: 0, recordRows: 0 };
    let nextCheckpoint = 0;
    for (const { place, records } of this.#walk(START)) {
      if (place.position >= nextCheckpoint) {
        this.#checkpoints.push(place);
        nextCheckpoint = place.position + CHECKPOINT_BYTES;
        advance(this.#file.size + place.position);
      }
      overview.batchRows += 1;
      overview.recordRows += records;
    }
    return overview;
  }

  batches(start: number, end: number): BatchRow[] {
    const rows: BatchRow[] = [];
    for (const { batch, place } of this.#walkFrom("batchRow", start)) {
      if (place.batchRow >= end) break;
      if (place.batchRow >= start) rows.push({ ...batch, firstRecordRow: place.recordRow });
    }
    return rows;
  }

  records(start: number, end: number): RecordRow[] {
    const rows: RecordRow[] = [];
    for (const { batch, place, records } of this.#walkFrom("recordRow", start)) {
      const { position, batchRow, recordRow } = place;
      if (recordRow >= end) break;
      if (recordRow + records <= start) continue;
      const first = Math.max(0, start - recordRow);
      for (const [index, record] of batch.records.slice(first, end - recordRow).entries()) {
        const where = { position, batchRow, indexInBatch: first + index };
        rows.push({ ...recordContents(record), ...where });
      }
    }
    return rows;
  }

  /** The batch or damaged span that starts at `position`, field by field. */
  regions(position: number): Region[] {
    return regionsOf([...this.#open(position).bytes({ at: position })]);
  }

  #open(startPosition: number): Log {
    return open(this.#file, { startPosition, onError: "skip" });
  }

  #walkFrom(list: "batchRow" | "recordRow", row: number) {
    return this.#walk(this.#checkpoints.findLast((place) => place[list] <= row) ?? START);
  }

  *#walk({ position, batchRow, recordRow }: Place) {
    for (const batch of this.#open(position).batches()) {
      const records = this.#isSuspect(batch) ? batch.records.length : batch.record_count;
      yield { batch, records, place: { position: batch.position, batchRow, recordRow } };
      batchRow += 1;
      recordRow += records;
    }
  }
}

/** A batch with a finding may hold fewer readable records than it declares. */
function suspects(findings: Finding[]): (batch: Batch) => boolean {
  if (findings.some((finding) => finding.code === "more-findings")) return () => true;
  const starts = new Set(findings.map((finding) => finding.start));
  return (batch) => starts.has(batch.position);
}

/** Passes on progress at most a hundred times, since each is a message to the page. */
function inPercents(onProgress: (fraction: number) => void, total: number) {
  let last = 0;
  return (done: number) => {
    const percent = Math.floor((100 * done) / total);
    if (percent > last) onProgress(percent / 100);
    last = percent;
  };
}
