/** Where the engine gets its bytes. It asks for a block at a time, so an input can be of any size. */

import type { Learnt } from "../generated/engine.js";
import { asBytes, object, string, time, wrongType } from "./checks.js";
import { engine } from "./engine.js";

/** The contents of one file. A `File` or `Blob` can be read only inside a worker. */
export type Data = Uint8Array | ArrayBuffer | Blob | LazyData;

/** Bytes that are fetched only when they are needed, such as those of a file on disk. */
export interface LazyData {
  readonly size: number;
  /** Copies bytes at `position` to the start of `into`, and returns how many: 0 only at the end. */
  read(position: number, into: Uint8Array): number;
  /** Asked before each scan, since a running broker deletes files. */
  exists?(): boolean;
}

/** A file of a folder. */
export interface FolderFile {
  /** With `/` between its parts, from the folder's own name on, as in `orders-0/partition.metadata`. */
  path: string;
  /** The folder that `path` starts in. In tiered storage, its name tells the topic of a folder `0`. */
  base?: string;
  data: Data;
  /** When it was last written, in milliseconds since 1970. A `File` brings its own. */
  modified?: Date | bigint | number;
}

/** Whatever can be opened. A string is pasted text, and a list is the files of a folder. */
export type Source = Data | string | FolderFile | readonly FolderFile[];

/** @internal What `../src/source.rs` reads. */
export interface ByteSource {
  name: string | undefined;
  /** A folder's path, or its end; for a lone file, that of the folder that it lies in. */
  folder?: string;
  /** When its file was last written. */
  modified?: number;
  /** The one segment of a folder that `start` is in. */
  file?: string | null;
  start: number;
  end: number;
  /** Copies some of the bytes at `position`, and returns how many. */
  read(position: number, into: Uint8Array): number;
  exists(): boolean;
  /** Lets all calls on plain batches share one sample of them. */
  copyLearnt(): Learnt;
}

/** Each read of a Blob is a round trip to another process, so blocks grow while a scan goes on. */
const FIRST_BLOCK = 512 << 10;
const LARGEST_BLOCK = 4 << 20;
/** Of a folder's many files, only those that were read last keep their block. */
const KEPT_BLOCKS = 6;
const keepers = new Set<{ start: number; block: Uint8Array }>();
/** Finalizers run only between tasks, so samples are freed by hand: all but the latest inputs'. */
const KEPT_SAMPLES = 64;
const samples = new Map<symbol, Learnt>();

declare const FileReaderSync:
  | (new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer })
  | undefined;

/** @internal The bytes of one file, or the name of a folder and its files. */
export function partsOf(source: Source, name?: string): [ByteSource, ByteSource[]?] {
  if (typeof source === "string") return [fileOf({ data: new TextEncoder().encode(source) }, name)];
  if (typeof source === "object" && source !== null && "path" in source && "data" in source) {
    const parts = withBase(source, string(source.path, "data.path"), "data").split("/");
    const own = parts.pop();
    return [{ ...fileOf(source, name ?? own), folder: parts.join("/") || undefined }];
  }
  if (!Array.isArray(source) || typeof source[0] !== "object") {
    return [fileOf({ data: source as Data }, name)];
  }
  const files = filesOf(source, "data");
  const first = files[0]?.name?.split("/")[0];
  const root = files.every((file) => file.name?.startsWith(`${first}/`)) ? first : undefined;
  if (root !== undefined) for (const file of files) file.name = file.name?.slice(root.length + 1);
  const folder = root && withBase(source[0], root, "data[0]");
  return [{ ...fileOf({ data: new Uint8Array() }, root), folder }, files];
}

function withBase({ base }: FolderFile, path: string, place: string): string {
  return base === undefined ? path : `${string(base, `${place}.base`)}/${path}`;
}

/** @internal Each is named by its whole path. */
export function filesOf(given: readonly FolderFile[], list: string): ByteSource[] {
  return given.map((file, index) => {
    const place = `${list}[${index}]`;
    return fileOf(file, string(object(file, place).path, `${place}.path`), place);
  });
}

function fileOf(file: Omit<FolderFile, "path">, name?: string, place = "data"): ByteSource {
  const [source, token] = [sourceOf(file.data), Symbol()];
  const own: Partial<File> = file.data instanceof Blob ? file.data : {};
  const given = file.modified ?? own.lastModified;
  // A file system's times have fractions of a millisecond.
  const modified = typeof given === "number" ? Math.floor(given) : given;
  return {
    name: name ?? own.name,
    modified: modified === undefined ? undefined : Number(time(modified, `${place}.modified`)),
    start: 0,
    end: source.size,
    read: (position, into) => source.read(position, into),
    exists: () => source.exists?.() ?? true,
    copyLearnt: () => learntAbout(token).copy(),
  };
}

function learntAbout(input: symbol): Learnt {
  const learnt = samples.get(input) ?? new (engine().Learnt)();
  samples.delete(input);
  const [oldest] = samples.set(input, learnt);
  if (oldest && samples.size > KEPT_SAMPLES && samples.delete(oldest[0])) oldest[1].free();
  return learnt;
}

function sourceOf(data: unknown): LazyData {
  if (data instanceof Blob) return blobSource(data);
  const bytes = asBytes(data);
  if (bytes) return copying(bytes.length, (position) => bytes.subarray(position));
  const lazy = data as LazyData | null | undefined;
  if (typeof lazy?.read === "function" && Number.isSafeInteger(lazy.size)) return lazy;
  return wrongType("data", "bytes, a Blob, pasted text or a list of files", data);
}

/** `from` gives some of the bytes from a position on. */
function copying(size: number, from: (position: number) => Uint8Array): LazyData {
  function read(position: number, into: Uint8Array): number {
    const bytes = from(position).subarray(0, into.length);
    into.set(bytes);
    return bytes.length;
  }
  return { size, read };
}

/**
 * Frees a block now. Chromium lets up to a gigabyte of old blocks gather before it collects them,
 * and frees none after `ArrayBuffer.transfer`. It does free one that is sent to a closed channel.
 * Other browsers may keep such a message until the scan ends.
 */
function release(block: Uint8Array): void {
  if (!globalThis.navigator?.userAgent.includes("Chrome/")) return;
  const { port1, port2 } = new MessageChannel();
  port1.postMessage(null, [block.buffer]);
  port2.close();
  port1.close();
}

function forget(kept: { block: Uint8Array }): void {
  release(kept.block);
  kept.block = new Uint8Array();
}

/** Reads a `Blob` a block at a time. */
export function blobSource(blob: Blob): LazyData {
  if (typeof FileReaderSync === "undefined") {
    throw new TypeError(
      "a File or Blob can be read only inside a worker; here, pass `await blob.arrayBuffer()`",
    );
  }
  const reader = new FileReaderSync();
  const kept = { start: 0, block: new Uint8Array() };
  function from(position: number): Uint8Array {
    const { start, block } = kept;
    if (position < start || position >= start + block.length) {
      const isNearby = Math.abs(position - start - block.length) < block.length;
      const length = isNearby ? Math.min(2 * block.length, LARGEST_BLOCK) : 0;
      const slice = blob.slice(position, position + Math.max(length, FIRST_BLOCK));
      forget(kept);
      kept.block = new Uint8Array(reader.readAsArrayBuffer(slice));
      kept.start = position;
      keepers.delete(kept);
      const [oldest] = keepers.add(kept);
      if (oldest && keepers.size > KEPT_BLOCKS && keepers.delete(oldest)) forget(oldest);
    }
    return kept.block.subarray(position - kept.start);
  }
  return copying(blob.size, from);
}
