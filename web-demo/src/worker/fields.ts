/** The fields of a batch, a damaged span or a lone payload, as a tree over its bytes. */

import type { Field } from "recordscope";
import { jsonOf, payloadFields } from "recordscope/browse";
import { visible } from "../format.ts";
import { toJson } from "../json.ts";
import type { Opened } from "./opened.ts";
import { logAt, type Place } from "./rows.ts";
import { type Shown, showBytes, showJson, showText } from "./shown.ts";

const VALUE_LENGTH = 120;
/** A name with its first index, or a further index. */
const STEP = /[^.[]+(?:\[\d+\])?|\[[^\]]*\]?/g;

/** A run of bytes: those that are stored, or those that they decompress to. */
export interface Region {
  start: number;
  bytes: Uint8Array;
  isDecompressed: boolean;
}

export interface FieldNode {
  name: string;
  depth: number;
  /** -1 at the top. */
  parent: number;
  /** The index after its last descendant. */
  after: number;
  region: number;
  start: number;
  end: number;
  /** Only a leaf has these. */
  value?: Shown;
  meaning?: string;
}

/** The nodes are in the order of a tree that is fully open. */
export interface FieldMap {
  place: Place | null;
  regions: Region[];
  nodes: FieldNode[];
}

/** A field, with its path in the tree and its place in a region. */
interface Leaf {
  field: Field;
  path: string;
  region: number;
  start: number;
  end: number;
}

export function fields(opened: Opened, place: Place | null): FieldMap {
  const leaves = leavesOf(fieldsAt(opened, place));
  const members: Leaf[][] = [];
  for (const leaf of leaves) {
    members[leaf.region] ??= [];
    members[leaf.region]?.push(leaf);
  }
  return { place, regions: members.map(regionOf), nodes: treeOf(leaves) };
}

function fieldsAt(opened: Opened, place: Place | null): Field[] {
  const { log, payload, options } = opened;
  if (!place) return payload ? payloadFields(payload, options) : [...log.bytes()];
  if (place.frame) return [...log.bytes({ frame: place.frame })];
  const found = logAt(opened, place);
  return [...found.log.bytes({ at: found.at })];
}

/** A packet may complete several messages, and a message may carry several batches. */
function leavesOf(fields: Field[]): Leaf[] {
  const runs: Field[][] = [];
  for (const [index, field] of fields.entries()) {
    const isNew =
      field.batch !== fields[index - 1]?.batch ||
      (field.start === 0 && index > 0 && !isInner(field));
    if (isNew) runs.push([]);
    runs.at(-1)?.push(field);
  }
  let [regions, stored, batches] = [0, 0, 0];
  return runs.flatMap((run, number) => {
    if (number === 0 || run[0]?.start === 0) stored = regions++;
    const inner = run.some(isInner) ? regions++ : stored;
    const isBatch = /^(base_)?offset$/.test(run[0]?.path ?? "");
    const prefix = isBatch && runs.length > 1 ? `batches[${batches++}].` : "";
    const headerSize = isBatch ? run.findIndex((it) => /^(records|compressed)/.test(it.path)) : 0;
    return run.map((field, index) => ({
      field,
      path:
        prefix +
        (index < headerSize ? "header." : "") +
        withoutLoneGroup(field.path, run.slice(Math.max(0, index - 3), index + 4)),
      region: isInner(field) ? inner : stored,
      start: field.decompressed_start ?? field.start,
      end: field.decompressed_end ?? field.end,
    }));
  });
}

/** Details such as `depot.(length)` make no group, unless `depot` has fields of its own too. */
function withoutLoneGroup(path: string, neighbours: Field[]): string {
  const at = path.lastIndexOf(".(");
  const owner = path.slice(0, at);
  const isGroup = neighbours.some(
    (it) => it.path.startsWith(`${owner}.`) && it.path[at + 1] !== "(",
  );
  return at < 0 || isGroup || /(\]|key|value)$/.test(owner)
    ? path
    : `${owner} ${path.slice(at + 1)}`;
}

const isInner = (field: Field) => field.decompressed_start !== undefined;

function regionOf(leaves: Leaf[]): Region {
  const start = leaves.reduce((least, leaf) => Math.min(least, leaf.start), Infinity);
  const end = leaves.reduce((most, leaf) => Math.max(most, leaf.end), start);
  const bytes = new Uint8Array(end - start);
  for (const leaf of leaves) bytes.set(leaf.field.bytes, leaf.start - start);
  return { start, bytes, isDecompressed: leaves.some((leaf) => isInner(leaf.field)) };
}

function treeOf(leaves: Leaf[]): FieldNode[] {
  const nodes: FieldNode[] = [];
  const open: number[] = [];
  for (const { field, path, region, start, end } of leaves) {
    const names = (path.match(STEP) ?? [path]).map((name) => visible(name.slice(0, VALUE_LENGTH)));
    const isShared = (at: number, depth: number) =>
      depth < names.length - 1 && nodes[at]?.name === names[depth];
    const parting = open.findIndex((at, depth) => !isShared(at, depth));
    if (parting >= 0) open.length = parting;
    for (const name of names.slice(open.length)) {
      const parent = open.at(-1) ?? -1;
      open.push(nodes.length);
      nodes.push({ name, depth: open.length - 1, parent, after: 0, region, start, end });
    }
    for (const node of open.map((at) => nodes[at] as FieldNode)) {
      node.after = nodes.length;
      if (node.region === region) node.end = end;
    }
    const meaning = field.meaning === null ? undefined : visible(field.meaning);
    Object.assign(nodes[open.pop() as number] as FieldNode, { value: showValue(field), meaning });
  }
  return nodes;
}

function showValue(field: Field): Shown {
  const { value, hidden, path } = field;
  if (hidden) return { kind: "null", text: "a secret, hidden", isCut: false };
  // Only inside a decoded key or value can text be mistaken for a number.
  if (typeof value === "string" && !/(key|value)[.[]/.test(path))
    return showText(value, VALUE_LENGTH);
  return value instanceof Uint8Array
    ? showBytes(value, VALUE_LENGTH)
    : showJson(jsonOf(field) ?? toJson(value), VALUE_LENGTH);
}
