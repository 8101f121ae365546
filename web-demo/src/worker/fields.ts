/** The fields of a batch, a damaged span or a lone payload, as a tree over its bytes. */

import type { Field } from "recordscope";
import { payloadFields } from "recordscope/browse";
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
}

export interface FieldNode {
  name: string;
  depth: number;
  /** -1 at the top. */
  parent: number;
  /** The index after its last descendant. */
  after: number;
  /** 0 in the stored bytes, 1 in the decompressed ones. */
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

export function fields(opened: Opened, place: Place | null): FieldMap {
  const found = place && logAt(opened, place);
  const all = found
    ? [...found.log.bytes({ at: found.at })]
    : payloadFields(opened.payload, opened.options);
  return { place, ...mapOf(all) };
}

export function mapOf(all: Field[]): Omit<FieldMap, "place"> {
  const parts = [all.filter((it) => !isInner(it)), all.filter(isInner)];
  const regions = parts.filter((part) => part.length > 0).map(regionOf);
  return { regions, nodes: treeOf(all) };
}

const isInner = (field: Field) => field.decompressed_start !== undefined;
const startOf = (field: Field) => field.decompressed_start ?? field.start;
const endOf = (field: Field) => field.decompressed_end ?? field.end;

function regionOf(fields: Field[]): Region {
  const start = fields.reduce((least, field) => Math.min(least, startOf(field)), Infinity);
  const end = fields.reduce((most, field) => Math.max(most, endOf(field)), start);
  const bytes = new Uint8Array(end - start);
  for (const field of fields) bytes.set(field.bytes, startOf(field) - start);
  return { start, bytes };
}

function treeOf(fields: Field[]): FieldNode[] {
  const nodes: FieldNode[] = [];
  const open: number[] = [];
  const headerSize = fields.findIndex((field) => /^(records|compressed)/.test(field.path));
  for (const [index, field] of fields.entries()) {
    const path = index < headerSize ? `header.${field.path}` : field.path;
    const names = (path.match(STEP) ?? [path]).map((name) => visible(name.slice(0, VALUE_LENGTH)));
    const [region, start, end] = [Number(isInner(field)), startOf(field), endOf(field)];
    const isShared = (at: number, depth: number) =>
      depth < names.length - 1 && nodes[at]?.name === names[depth] && nodes[at]?.region === region;
    const parting = open.findIndex((at, depth) => !isShared(at, depth));
    if (parting >= 0) open.length = parting;
    for (const name of names.slice(open.length)) {
      const parent = open.at(-1) ?? -1;
      open.push(nodes.length);
      nodes.push({ name, depth: open.length - 1, parent, after: 0, region, start, end });
    }
    for (const at of open) Object.assign(nodes[at] as FieldNode, { end, after: nodes.length });
    const meaning = field.meaning === null ? undefined : visible(field.meaning);
    Object.assign(nodes[open.pop() as number] as FieldNode, { value: showValue(field), meaning });
  }
  return nodes;
}

function showValue({ value, hidden, path }: Field): Shown {
  if (hidden) return { kind: "null", text: "a secret, hidden", isCut: false };
  // Only inside a decoded key or value can text be mistaken for a number.
  if (typeof value === "string" && !/(key|value)[.[]/.test(path))
    return showText(value, VALUE_LENGTH);
  return value instanceof Uint8Array
    ? showBytes(value, VALUE_LENGTH)
    : showJson(toJson(value), VALUE_LENGTH);
}
