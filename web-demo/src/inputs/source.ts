/** What the user gives: the data, and how to decode it. Both cross to the workers. */

import type { DecodeOptions } from "recordscope";

export interface Entry {
  /** With the names of the folders that were dropped, joined by `/`. */
  path: string;
  data: File;
}

export interface Source {
  name: string;
  entries: Entry[];
  /** What it is, where the user has had to say. */
  as?: string;
  /** Only this partition of it. */
  folder?: string;
}

/** A schema's text, or the segments of `_schemas`. */
export type SchemaItem = { name: string; text: string } | { name: string; segments: Blob };

export interface Settings
  extends Pick<
    DecodeOptions,
    "topic" | "part" | "keyFormat" | "valueFormat" | "expect" | "messageType" | "validate"
  > {
  schemas: SchemaItem[];
  keySchema?: string;
  valueSchema?: string;
}

export const NO_SETTINGS: Settings = { schemas: [] };

const SCHEMAS_SEGMENT = /(^|\/)_schemas(-0\/\d+)?\.log$/;

export function sourceOf(entries: Entry[]): Source {
  const roots = [...new Set(entries.map(({ path }) => path.split("/")[0]))];
  return { name: roots.length > 2 ? `${roots.length} items` : roots.join(" and "), entries };
}

export function fileSource(data: File): Source {
  return sourceOf([{ path: data.name, data }]);
}

export function pastedSource(text: string): Source {
  return fileSource(new File([text], "Pasted text"));
}

export function sizeOf(source: Source): number {
  return source.entries.reduce((sum, { data }) => sum + data.size, 0);
}

/** Sorts dropped files into data and schemas. A directory's own `_schemas` partition is both. */
export function sortOut(entries: Entry[], isOpen: boolean): { data: Entry[]; schemas: Entry[] } {
  const isText = ({ path }: Entry) => /\.(avsc|proto)$|(^|\/)\d+\.json$/.test(path);
  const isOfTopic = ({ path }: Entry) => /^_schemas(-0\/|\.log$)/.test(path);
  const rest = entries.filter((entry) => !isText(entry) && !isOfTopic(entry));
  if (rest.length === 0 && !isOpen)
    return { data: entries.filter(isOfTopic), schemas: entries.filter(isText) };
  return {
    data: rest,
    schemas: entries.filter((it) => isText(it) || SCHEMAS_SEGMENT.test(it.path)),
  };
}

/** A file's text: UTF-16 if it starts with that byte order mark, and otherwise UTF-8. */
async function textOf(path: string, data: Blob): Promise<string> {
  const bytes = new Uint8Array(await data.arrayBuffer());
  const mark = bytes.subarray(0, 2).join();
  const encoding = { "255,254": "UTF-16LE", "254,255": "UTF-16BE" }[mark] ?? "UTF-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`The text of ${path} is not ${encoding}. Save it again as UTF-8.`);
  }
}

/** Reads files as schemas. Segments are joined in order, and a folder's other files are left out. */
export async function schemaItemsOf(entries: Entry[]): Promise<SchemaItem[]> {
  const sorted = entries.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const segments = sorted.filter(({ path }) => path.endsWith(".log"));
  const isText = ({ path }: Entry) =>
    /\.(avsc|proto|json)$/.test(path) || (!path.includes("/") && segments.length === 0);
  // Imports are written from inside the folder.
  const read = async ({ path, data }: Entry) => ({
    name: path.slice(path.indexOf("/") + 1),
    text: await textOf(path, data),
  });
  const items: SchemaItem[] = await Promise.all(sorted.filter(isText).map(read));
  const name = segments[0]?.path;
  return name ? [...items, { name, segments: new Blob(segments.map((it) => it.data)) }] : items;
}
