/** Where the engine gets its bytes. It asks for a block at a time, so an input can be of any size. */

import type { Held } from "../generated/engine.js";
import { asBytes, boolean, type Check, count, string, wrongType } from "./options.js";

/** The contents of one file. A `File` or `Blob` can be read only inside a worker. */
export type Data = Uint8Array | ArrayBuffer | Blob;

export interface ReadOptions {
  /** What findings call the input. A `File` brings its own. */
  name?: string;
  /** The most bytes that one batch may take, stored or decompressed. The default is 256 MiB. */
  maxBatchSize?: number;
  /** Read a batch whose checksum is wrong, with a warning, instead of skipping it. */
  ignoreCrc?: boolean;
  /** Where to start: the `position` of a batch, known from an earlier scan. */
  startPosition?: number;
}

export const READ_CHECKS = {
  name: string,
  maxBatchSize: count,
  ignoreCrc: boolean,
  startPosition: count,
} satisfies Record<keyof ReadOptions, Check<unknown>>;

/** What `../src/input.rs` reads. */
export interface Input {
  name: string | undefined;
  topic?: string;
  partition?: number;
  /** When its file was last written. */
  modified?: number;
  /** The one segment of a folder that `start` is in. */
  file?: string | null;
  start: number;
  end: number;
  maxBatchSize: number | undefined;
  ignoreCrc: boolean;
  /** Copies some of the bytes at `position`, and returns how many. */
  read(position: number, into: Uint8Array): number;
  /** Anything but plain batches is read from here instead. */
  held?: Held;
  copyHeld(): Held | undefined;
}

/** Each read of a Blob is a round trip to another process, so blocks grow while a scan goes on. */
const FIRST_BLOCK = 512 << 10;
const LARGEST_BLOCK = 4 << 20;
/** Of a folder's many files, only those that were read last keep their block. */
const KEPT_BLOCKS = 6;
const keepers = new Set<{ start: number; block: Uint8Array }>();

declare const FileReaderSync:
  | (new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer })
  | undefined;

export function toInput(data: Data, options: ReadOptions): Input {
  const { size, name, from } = data instanceof Blob ? blobSource(data) : memorySource(data);
  const start = options.startPosition ?? 0;
  if (start > size)
    throw new RangeError(`\`startPosition\` is ${start}, but there are ${size} bytes`);
  return {
    name: options.name ?? name,
    start,
    end: size,
    maxBatchSize: options.maxBatchSize,
    ignoreCrc: options.ignoreCrc ?? false,
    read(position, into) {
      const bytes = from(position).subarray(0, into.length);
      into.set(bytes);
      return bytes.length;
    },
    copyHeld() {
      return this.held?.copy();
    },
  };
}

interface Source {
  size: number;
  name?: string;
  /** Some of the bytes from `position` on. */
  from(position: number): Uint8Array;
}

function memorySource(data: unknown): Source {
  const wanted = "a Uint8Array, an ArrayBuffer or a Blob (read a file by its path first)";
  const bytes = asBytes(data) ?? wrongType("data", wanted, data);
  return { size: bytes.length, from: (position) => bytes.subarray(position) };
}

function blobSource(blob: Blob & { name?: string }): Source {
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
      kept.block = new Uint8Array(reader.readAsArrayBuffer(slice));
      kept.start = position;
      keepers.delete(kept);
      const [oldest] = keepers.add(kept);
      if (oldest && keepers.size > KEPT_BLOCKS && keepers.delete(oldest))
        oldest.block = new Uint8Array();
    }
    return kept.block.subarray(position - kept.start);
  }
  return { size: blob.size, name: blob.name, from };
}
