/** What the user gives: the data, and how to decode it. Both cross to the workers. */

import type { DecodeOptions } from "recordscope";

export interface Entry {
  /** With the names of the folders that were dropped, joined by `/`. */
  path: string;
  data: File;
  /** The folder that `path` starts in, where an archive tells it. */
  base?: string;
}

export interface Source {
  name: string;
  entries: Entry[];
  /** What it is, where the user has had to say. */
  as?: string;
  /** Only this partition of it. */
  folder?: string;
  /** What the entries were unpacked from, in words. */
  layers?: string | null;
}

/** A schema's text, or the segments of `_schemas`. */
export type SchemaItem = { name: string; text: string } | { name: string; segments: Blob };

export interface Settings
  extends Pick<
    DecodeOptions,
    "part" | "keyFormat" | "valueFormat" | "expect" | "messageType" | "validate"
  > {
  schemas: SchemaItem[];
  topic?: string;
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

/** Schemas of this size are more likely data. */
const MAX_SCHEMA_SIZE = 32 << 20;
const SCHEMA_NAME = /\.(avsc|proto)$|(^|\/)\d+\.json$/;
const DATA_NAME = /\.(log|pcap|pcapng|bin|hex|b64|jsonl|tar|tgz|gz|zst|zip)$/;

/**
 * Sorts dropped files into data and schemas. A directory's own `_schemas` partition is both.
 * `areSchemas` tells by their text. With an input open, a schema never takes its place.
 */
export async function sortOut(
  entries: Entry[],
  isOpen: boolean,
  areSchemas: (texts: string[]) => Promise<boolean[]>,
): Promise<{ data: Entry[]; schemas: Entry[] }> {
  const isOfTopic = ({ path }: Entry) => /^_schemas(-0\/|\.log$)/.test(path);
  const isDoubtful = ({ path, data }: Entry) =>
    !SCHEMA_NAME.test(path) &&
    data.size <= MAX_SCHEMA_SIZE &&
    (entries.length > 1 ? path.endsWith(".json") : isOpen && !DATA_NAME.test(path));
  const doubtful = entries.filter(isDoubtful);
  const texts = await Promise.all(doubtful.map((it) => textOf(it.path, it.data).catch(() => "")));
  const verdicts = texts.some(Boolean) ? await areSchemas(texts) : [];
  const known = new Set(doubtful.filter((_, index) => verdicts[index]));
  const isText = (entry: Entry) => SCHEMA_NAME.test(entry.path) || known.has(entry);
  // What lies among schemas, such as a README or a build file, is no data.
  const rootOf = ({ path }: Entry) => path.slice(0, path.indexOf("/") + 1);
  const ofSchemas = new Set(entries.filter(isText).map(rootOf));
  for (const entry of entries) if (DATA_NAME.test(entry.path)) ofSchemas.delete(rootOf(entry));
  const isAside = (it: Entry) =>
    ofSchemas.has(rootOf(it)) &&
    (rootOf(it) !== "" || /^(readme|license)|\.(md|ya?ml)$/i.test(it.path));
  const rest = entries.filter((it) => !isText(it) && !isOfTopic(it) && !isAside(it));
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
