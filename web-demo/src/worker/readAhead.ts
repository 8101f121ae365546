/**
 * Shares a scan among the cores. Workers share no memory, so the scan stays in one, which alone
 * judges the order of batches. Its helpers read the blocks that it comes to next, decode their keys
 * and values, and hand over the bytes with what they have found.
 */

import type { LazyData } from "recordscope";
import { blobSource, release } from "recordscope/browse";
import type { Entry } from "../inputs/source.ts";

const BLOCK = 4 << 20;
/** A sample is read in smaller parts than this, and a scan in longer runs. */
const RUN = 1 << 20;
/** The blocks that each helper has to do. */
const QUEUE = 3;
/** A longer wait for a block means that the helpers are behind. */
const PATIENCE_MS = 1;

interface Order {
  path: string;
  position: number;
  data: Blob;
  /** Otherwise it is only read, and the scan does the decoding. */
  isChecked: boolean;
}

interface Delivery {
  bytes?: Uint8Array;
  checked?: string;
}

interface Block extends Delivery {
  /** Until it has been waited for. */
  arrival?: Promise<void>;
}

/** The helper's end. */
export function readFor(
  port: MessagePort,
  check: (path: string, position: number, bytes: Uint8Array) => string,
): void {
  port.onmessage = ({ data: { path, position, data, isChecked } }: MessageEvent<Order>) => {
    try {
      const bytes = new Uint8Array(new FileReaderSync().readAsArrayBuffer(data));
      const checked = isChecked ? check(path, position, bytes) : undefined;
      port.postMessage({ bytes, checked } satisfies Delivery, [bytes.buffer]);
    } catch {
      // The scan then reads these bytes itself, and reports what it meets.
      port.postMessage({} satisfies Delivery);
    }
  };
}

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

/** The scan's end. */
export class ReadAhead {
  /** Each answers in the order that it is asked in. */
  readonly #helpers: { port: MessagePort; takers: ((delivery: Delivery) => void)[] }[];
  readonly #onChecked: (checked: string) => void;
  /** The file that is being scanned, how far, and its blocks by number. */
  #entry: Entry | undefined;
  #position = 0;
  readonly #blocks = new Map<number, Block>();
  #isBehind = false;

  constructor(ports: readonly MessagePort[], onChecked: (checked: string) => void) {
    this.#onChecked = onChecked;
    this.#helpers = ports.map((port) => ({ port, takers: [] }));
    for (const { port, takers } of this.#helpers)
      port.onmessage = ({ data }) => takers.shift()?.(data);
  }

  dataOf(entry: Entry): LazyData {
    const direct = blobSource(entry.data);
    let [end, run] = [0, 0];
    const read = (position: number, into: Uint8Array) => {
      const held =
        entry === this.#entry ? this.#blocks.get(Math.floor(position / BLOCK)) : undefined;
      const bytes = held?.bytes?.subarray(position % BLOCK).subarray(0, into.length);
      if (bytes) into.set(bytes);
      const length = bytes ? bytes.length : direct.read(position, into);
      [end, run] = [position + length, position === end ? run + length : length];
      if (run >= RUN) this.#follow(entry, end);
      return length;
    };
    return { size: entry.data.size, read };
  }

  /** What to wait for, if the next step may need a block that has not come. */
  awaited(): Promise<void> | undefined {
    const block = this.#blocks.get(Math.floor((this.#position + RUN) / BLOCK));
    const [arrival, start] = [block?.arrival, performance.now()];
    if (block) block.arrival = undefined;
    return arrival?.then(() => {
      this.#isBehind = performance.now() - start > PATIENCE_MS;
    });
  }

  #follow(entry: Entry, position: number): void {
    const current = Math.floor(position / BLOCK);
    const last = current + QUEUE * this.#helpers.length;
    for (const [number, { bytes }] of this.#blocks) {
      if (entry === this.#entry && current <= number && number <= last) continue;
      this.#blocks.delete(number);
      if (bytes) release(bytes);
    }
    [this.#entry, this.#position] = [entry, position];
    for (let number = current + 1; number <= last && number * BLOCK < entry.data.size; number++) {
      if (!this.#blocks.has(number)) this.#blocks.set(number, this.#order(entry, number));
    }
  }

  #order({ path, data }: Entry, number: number): Block {
    const [helper, position] = [this.#helpers[number % this.#helpers.length], number * BLOCK];
    const slice = data.slice(position, position + BLOCK);
    helper?.port.postMessage({
      path,
      position,
      data: slice,
      isChecked: !this.#isBehind,
    } satisfies Order);
    const block: Block = {};
    block.arrival = new Promise((arrive) =>
      helper?.takers.push(({ bytes, checked }) => {
        block.bytes = bytes;
        if (checked) this.#onChecked(checked);
        arrive();
      }),
    );
    return block;
  }
}
