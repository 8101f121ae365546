/** Files and folders from a picker or a drop. */

import type { Entry } from "./source.ts";

export function pickedEntries(files: FileList | null): Entry[] {
  return Array.from(files ?? [], (data) => ({ path: data.webkitRelativePath || data.name, data }));
}

/** Must be called while the event lasts. */
export async function droppedEntries(transfer: DataTransfer): Promise<Entry[]> {
  const items = Array.from(transfer.items).filter((item) => item.kind === "file");
  const walks = items.map(async (item) => {
    const [entry, data] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (!entry?.isDirectory) return data ? [{ path: data.name, data }] : [];
    // Chromium numbers the entries of one name, as in `orders-0 (1)`.
    const named = (it: Entry) => (data?.name ?? entry.name) + it.path.slice(entry.name.length);
    return (await walk(entry)).map((it) => ({ ...it, path: named(it) }));
  });
  return keptApart(await Promise.all(walks));
}

/** Two brokers' folders of one partition have one name, so each gets a folder around it. */
function keptApart(items: Entry[][]): Entry[] {
  const roots = items.map((entries) => entries[0]?.path.split("/")[0]);
  return items.flatMap((entries, at) => {
    const isShared = roots.filter((root) => root === roots[at]).length > 1;
    return isShared ? entries.map((it) => ({ ...it, path: `copy ${at + 1}/${it.path}` })) : entries;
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
