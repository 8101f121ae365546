/** The scans that give the tables their rows: of all records with the verdict, or of a search. */

import type { Block, Filters, Finding, SchemaId, Schemas } from "recordscope";
import { precheck, type Question, questionsOf, Survey, type Surveyed } from "recordscope/browse";
import { MAX_HELD_ROWS } from "./held.ts";
import type { Opened, Tell } from "./opened.ts";
import { ReadAhead, readFor } from "./readAhead.ts";

/** A partial answer takes time to make and to draw, so there are only two each second. */
const PAUSE_MS = 500;
const MAX_GAPS = 1000;

/** A block, with the numbers of its first rows in both tables. */
export interface PlacedBlock extends Block {
  firstRecord: number;
  firstBatch: number;
}

/** Where the rows pass over damage or missing offsets. `Records` and `Batches` are the rows after it. */
export interface Gap extends Pick<Finding, "code" | "first_offset" | "last_offset"> {
  Records: number;
  Batches: number;
}

/** What the tables need to find any row. An answer has only the blocks from `firstBlock` on. */
export interface RowIndex {
  firstBlock: number;
  blocks: PlacedBlock[];
  gaps: Gap[];
  /** Why a search may have missed records. */
  doubts: Finding[];
  records: number;
  batches: number;
}

class Indexing {
  readonly #index: RowIndex = {
    firstBlock: 0,
    blocks: [],
    gaps: [],
    doubts: [],
    records: 0,
    batches: 0,
  };

  add(block: Block): void {
    const it = this.#index;
    const last = it.blocks.at(-1);
    // A capture has a block for each call, and none of them is a place to start reading.
    if (last && block.start === null && last.records < MAX_HELD_ROWS) join(last, block);
    else it.blocks.push({ ...block, firstRecord: it.records, firstBatch: it.batches });
    it.records += block.records;
    it.batches += block.batches;
  }

  addFinding({ code, severity, start, blame, first_offset, last_offset }: Finding): void {
    const { gaps, records, batches } = this.#index;
    const isDamage = severity === "error" && start !== null && blame === undefined;
    if ((isDamage || code === "missing-offsets") && gaps.length < MAX_GAPS)
      gaps.push({ code, first_offset, last_offset, Records: records, Batches: batches });
  }

  take(): RowIndex {
    const taken = { ...this.#index, blocks: this.#index.blocks.splice(0) };
    this.#index.firstBlock += taken.blocks.length;
    return taken;
  }
}

function join(block: Block, next: Block): void {
  block.records += next.records;
  block.batches += next.batches;
  if (next.topic !== block.topic || next.partition !== block.partition)
    block.topic = block.partition = null;
  block.frame = Math.max(block.frame ?? 0, next.frame ?? 0);
  for (const name of ["last_offset", "max_timestamp"] as const) {
    if ((next[name] ?? -1n) > (block[name] ?? -1n)) block[name] = next[name];
  }
}

/** The rows that `filters` select. */
export function index({ log }: Opened, filters: Filters, tell?: Tell<RowIndex>): RowIndex {
  const rows = new Indexing();
  const { findings } = log.shape({
    ...filters,
    onBlock: (block) => rows.add(block),
    onPartial: (_, bytes) => tell?.(rows.take(), bytes),
  });
  return { ...rows.take(), doubts: findings };
}

export interface Overview extends Surveyed {
  index: RowIndex;
  wanted: Question[];
}

/** Each of `helpers` leads to a worker that {@link help}s. */
export async function survey(
  opened: Opened,
  _: null,
  tell: Tell<Overview>,
  helpers: readonly MessagePort[],
): Promise<Overview> {
  const ahead = new ReadAhead(helpers, (checked) => scan.vouch(checked));
  const log = helpers.length > 0 ? opened.open((entry) => ahead.dataOf(entry)) : opened.log;
  const [scan, rows] = [new Survey(log), new Indexing()];
  function answer(): Overview {
    const reports = scan.reports();
    const unread = reports.payloads.groups.filter((it) => it.blame !== null);
    return { ...reports, index: rows.take(), wanted: wantedBy(unread, opened.schemas) };
  }
  try {
    let due = 0;
    for (let step = scan.step(); step; step = scan.step()) {
      if (step.block) rows.add(step.block);
      if (step.finding) rows.addFinding(step.finding);
      if (performance.now() >= due) {
        tell(answer(), step.bytes);
        due = performance.now() + PAUSE_MS;
      }
      const arrival = ahead.awaited();
      if (arrival) await arrival;
    }
    return answer();
  } finally {
    scan.free();
  }
}

/** Reads and decodes for the survey at the other end of a port, until this worker is ended. */
export function help({ log }: Opened, _: null, _tell: unknown, ports: readonly MessagePort[]) {
  const check = precheck(log);
  for (const port of ports) readFor(port, check);
  return new Promise<never>(() => {});
}

/** Any bytes that start with a zero get an id looked up, but only a likely one is worth asking for. */
export function wantedBy(payloads: { schema_id: SchemaId | null }[], schemas: Schemas): Question[] {
  const named = new Set(payloads.map((it) => `${it.schema_id}`));
  return questionsOf(schemas).filter(({ id }) => named.has(`${id}`));
}
