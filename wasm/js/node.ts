/** Files on disk, for Node. This is apart from the rest so that no bundler meets `node:fs`. */

import {
  closeSync,
  existsSync,
  lstatSync,
  openSync,
  readdirSync,
  readSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { string } from "./checks.js";
import { fullEngine } from "./engine.js";
import type { FolderFile } from "./source.js";

/**
 * A file, or all the files of a folder, for `open` and the others. It only lists them: bytes are
 * read when they are needed, and no file stays open.
 */
export function fromDisk(path: string | URL): FolderFile | FolderFile[] {
  const root = resolve(path instanceof URL ? fileURLToPath(path) : string(path, "path"));
  const [name, parent, stats] = [basename(root), dirname(root), statSync(root)];
  if (stats.isFile())
    return {
      ...fileAt(root, `${basename(parent)}/${name}`, stats),
      base: slashed(dirname(parent)),
    };
  if (!stats.isDirectory())
    throw new TypeError(`${root} is not a file or a folder; pass its bytes`);
  const files = [...filesIn(root, name)];
  if (files.length === 0) throw new Error(`${root} holds no file`);
  for (const path of pathsBeside(root)) {
    const found = ifReadable(() => statSync(join(parent, path)));
    if (found?.isFile()) files.push(fileAt(join(parent, path), `${name}/../${path}`, found));
  }
  return files.map((file) => ({ ...file, base: slashed(parent) }));
}

const slashed = (path: string) => path.replaceAll(sep, "/");

/** The checkpoints, and the files of Kafka's own topics, that may tell of the partition `folder`. */
function pathsBeside(folder: string): string[] {
  const [engine, parent] = [fullEngine("fromDisk"), dirname(folder)];
  const checkpoints = engine.files_beside(slashed(folder));
  if (checkpoints.length === 0) return [];
  const listed = (path: string) => ifReadable(() => namesIn(path)) ?? [];
  const neighbours = listed(parent).filter((name) => engine.is_neighbour(name));
  const within = (name: string) => listed(join(parent, name)).map((file) => `${name}/${file}`);
  return [...checkpoints, ...neighbours.flatMap(within)];
}

/** What lies beside a partition is only evidence, so what cannot be read is done without. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function* filesIn(folder: string, shown: string): Iterable<FolderFile> {
  // `lost+found` belongs to the file system, and only root may look into it.
  for (const name of namesIn(folder).filter((name) => name !== "lost+found")) {
    const path = join(folder, name);
    // A running broker deletes files at any time. A link to a segment that leads nowhere is an error.
    const isSegmentLink =
      name.endsWith(".log") && lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    const stats = isSegmentLink ? statSync(path) : statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) yield* filesIn(path, `${shown}/${name}`);
    else if (stats?.isFile()) yield fileAt(path, `${shown}/${name}`, stats);
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
    throw error;
  }
}

function fileAt(path: string, shown: string, { size, mtimeMs }: Stats): FolderFile {
  function read(position: number, into: Uint8Array): number {
    const descriptor = openSync(path, "r");
    try {
      return readSync(descriptor, into, 0, into.length, position);
    } finally {
      closeSync(descriptor);
    }
  }
  return { path: shown, data: { size, read, exists: () => existsSync(path) }, modified: mtimeMs };
}
