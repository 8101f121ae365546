/** Files and folders from a picker or a drop. */

import type { Entry } from "./source.ts";

export function pickedEntries(files: FileList | null): Entry[] {
  return Array.from(files ?? [], (data) => ({ path: data.webkitRelativePath || data.name, data }));
}

/** Must be called while the event lasts. */
export async function droppedEntries(transfer: DataTransfer): Promise<Entry[]> {
  const items = Array.from(transfer.items).filter((item) => item.kind === "file");
  const walks = items.map((item) => {
    const [entry, data] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry) : data ? [{ path: data.name, data }] : [];
  });
  return keptApart(await Promise.all(walks));
}

/** Two brokers' folders of one partition have one name, so each gets a folder around it. */
function keptApart(items: Entry[][]): Entry[] {
  const rootOf = (entries: Entry[]) => entries[0]?.path.split("/")[0] ?? "";
  // Chromium numbers all but the first, as in `orders-0 (1)`.
  const names = items.map((entries) => rootOf(entries).replace(/ \(\d+\)$/, ""));
  return items.flatMap((entries, at) => {
    if (names.filter((name) => name === names[at]).length < 2) return entries;
    const [top, { length }] = [`copy ${at + 1}/${names[at]}`, rootOf(entries)];
    return entries.map((it) => ({ ...it, path: top + it.path.slice(length) }));
  });
}

async function walk(entry: FileSystemEntry): Promise<Entry[]> {
  if (entry.isFile) {
    const data = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [{ path: entry.fullPath.slice(1), data }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Entry[][] = [];
  // Each call gives only some of the folder.
  for (;;) {
    const children = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (children.length === 0) return found.flat();
    found.push(...(await Promise.all(children.map(walk))));
  }
}
