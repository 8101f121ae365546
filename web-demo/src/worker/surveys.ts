/** Questions about the whole input. */

import {
  type Block,
  type Explained,
  type Explanation,
  explain,
  type Filters,
  type Report,
  type SchemaId,
  Schemas,
  type Shape,
  type TopicExplanation,
} from "recordscope";
import {
  explainAsJson,
  type Question,
  questionsOf,
  parseTime as readTime,
} from "recordscope/browse";
import { describeError } from "../format.ts";
import type { SchemaItem } from "../inputs/source.ts";
import { membersOf } from "../json.ts";
import { twins } from "./directory.ts";
import { type Opened, schemaSourceOf, type Tell } from "./opened.ts";
import { DETAIL_LENGTH, type Shown, showBytes, showJson } from "./shown.ts";

export function identify({ log }: Opened) {
  const { identity } = log;
  const isFolder = identity.kind === "folder" || identity.kind === "partition";
  const hasTwins = isFolder && twins(log.partitions()).length > 0;
  return { ...identity, kind: hasTwins ? "folder" : identity.kind, hasTwins };
}

export type Identity = ReturnType<typeof identify>;

export function inspect({ log }: Opened, _: null, tell: Tell<Report>): Report {
  return log.inspect({ onPartial: tell });
}

/** A block, with the numbers of its first rows in both tables. */
export interface PlacedBlock extends Block {
  firstRecord: number;
  firstBatch: number;
}

/** What the tables need to find any row. Each answer has only the blocks that are new. */
export interface RowIndex {
  shape: Shape;
  blocks: PlacedBlock[];
  records: number;
  batches: number;
}

export function index(
  { log }: Pick<Opened, "log">,
  filters: Filters,
  tell?: Tell<RowIndex>,
): RowIndex {
  const blocks: PlacedBlock[] = [];
  let [records, batches] = [0, 0];
  const answer = (shape: Shape) => ({ shape, blocks: blocks.splice(0), records, batches });
  function onBlock(block: Block) {
    const last = blocks.at(-1);
    if (last && block.start === null && last.records < JOINED_RECORDS) join(last, block);
    else blocks.push({ ...block, firstRecord: records, firstBatch: batches });
    records += block.records;
    batches += block.batches;
  }
  const onPartial = (shape: Shape, bytes: number) => tell?.(answer(shape), bytes);
  return answer(log.shape({ ...filters, onBlock, onPartial }));
}

/** A capture has a block for each call, and none of them is a place to start reading. */
const JOINED_RECORDS = 10_000;

function join(block: Block, next: Block): void {
  block.records += next.records;
  block.batches += next.batches;
  for (const name of ["last_offset", "max_timestamp"] as const) {
    if ((next[name] ?? -1n) > (block[name] ?? -1n)) block[name] = next[name];
  }
}

export interface Survey extends TopicExplanation {
  wanted: Question[];
}

/** The kinds of keys and values, and the poison pills among them. */
export function survey({ log, schemas }: Opened, _: null, tell: Tell<Survey>): Survey {
  const answer = (report: TopicExplanation) => ({
    ...report,
    wanted: wantedBy(report.groups, schemas),
  });
  return answer(explain(log, { onPartial: (it, at) => tell(answer(it), at) }));
}

/** Any bytes that start with a zero get an id looked up, but only a likely one is worth asking for. */
function wantedBy(payloads: { schema_id: SchemaId | null }[], schemas: Schemas): Question[] {
  const named = new Set(payloads.map((it) => `${it.schema_id}`));
  return questionsOf(schemas).filter(({ id }) => named.has(`${id}`));
}

export interface Lone {
  explanation: Omit<Explanation, "value">;
  size: number;
  value: Shown;
  unknownFields: Shown | undefined;
  outline: Shown | undefined;
  wanted: Question[];
}

/** About one key or value, or an error message. */
export function lone(opened: Opened): Lone {
  const { log, payload = new Uint8Array() } = opened;
  const isMessage = log.identity.kind === "message";
  const { value, ...explanation } = isMessage
    ? explain(new TextDecoder().decode(payload))
    : (explain(log) as Explained as Explanation);
  const members = membersOf(isMessage ? "{}" : explainAsJson(log));
  const outline = membersOf(members.get("outline") ?? "{}");
  const show = (json = "null") => (json === "null" ? undefined : showJson(json, DETAIL_LENGTH));
  const decoded = explanation.format === "base64" ? undefined : show(members.get("value"));
  return {
    explanation,
    size: payload.length,
    value: decoded ?? showBytes(payload, DETAIL_LENGTH),
    unknownFields: show(members.get("unknown_fields")),
    outline: show(outline.get("fields")) ?? show(outline.get("strings")),
    wanted: wantedBy([explanation], opened.schemas),
  };
}

export function listSchemas({ schemas }: Opened) {
  return { schemas: schemas.list(), findings: schemas.findings };
}

/** For each item, why it cannot be read as schemas. */
export function checkSchemas(_: Opened, items: SchemaItem[]): (string | undefined)[] {
  const schemas = new Schemas();
  return items.map((item) => {
    try {
      schemas.add(schemaSourceOf(item));
      return undefined;
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      return "segments" in item
        ? `${item.name} is not a segment of _schemas.`
        : describeError(error);
    }
  });
}

export function parseTime(_: Opened, text: string): bigint {
  return readTime(text);
}
