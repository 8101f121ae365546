/** What the input is, and what is inside it. */

import type { Report } from "recordscope";
import { parseTime as readTime, unpack as unpackLog } from "recordscope/browse";
import type { Entry, Source } from "../inputs/source.ts";
import { twins } from "./directory.ts";
import { Gathering } from "./gathering.ts";
import type { Opened } from "./opened.ts";

export function identify({ log, source }: Opened) {
  const { identity } = log;
  const isFolder = identity.kind === "folder" || identity.kind === "partition";
  const hasTwins = isFolder && twins(log.partitions()).length > 0;
  const form_title = source.layers ?? identity.form_title;
  return { ...identity, form_title, kind: hasTwins ? "folder" : identity.kind, hasTwins };
}

export type Identity = ReturnType<typeof identify>;

/** The files inside a compressed input, so that no other worker has to unpack it again. */
export function unpack({ log, source }: Opened): Source | undefined {
  const { kind, form, form_title } = log.identity;
  if (source.as || (form.length === 0 && !source.entries[1] && kind === "batches")) return;
  if (kind === "payload" || kind === "message") return;
  const files = new Map<string, Gathering>();
  const isWhole = unpackLog(log, (chunk, path) => {
    files.set(path, (files.get(path) ?? new Gathering()).add(chunk));
  });
  const entries = Array.from(files, ([path, { blob }]): Entry => {
    return { path, data: new File([blob], path.slice(path.lastIndexOf("/") + 1)) };
  });
  return isWhole ? { ...source, entries: fromTop(entries), layers: form_title } : undefined;
}

/** Starts the paths at the deepest folder that holds them all, as if that had been dropped. */
function fromTop(entries: Entry[]): Entry[] {
  const above = entries[0]?.path.split("/").slice(0, -1) ?? [];
  while (!entries.every(({ path }) => path.startsWith([...above, ""].join("/")))) above.pop();
  const base = above.slice(0, -1).join("/");
  return base
    ? entries.map((it) => ({ ...it, base, path: it.path.slice(base.length + 1) }))
    : entries;
}

/** About an index, a checkpoint or another small file. */
export function inspect({ log }: Opened): Report {
  return log.inspect();
}

export function parseTime(_: Opened, text: string): bigint {
  return readTime(text);
}
