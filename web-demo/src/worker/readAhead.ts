/**
 * Shares a scan among the cores. Workers share no memory, so the scan stays in one, which alone
 * judges the order of batches. Its helpers read the blocks that it comes to next, decode their keys
 * and values, and hand over the bytes with what they have found.
 */

import type { LazyData } from "recordscope";
import { blobSource } from "recordscope/browse";
import type { Entry } from "../inputs/source.ts";

const BLOCK = 4 << 20;
/** A sample is read in smaller parts than this, and a scan in longer runs. */
const RUN = 1 << 20;
/** The blocks that each helper has to do. */
const QUEUE = 3;
/** A longer wait for a block means that the helpers are behind. */
const PATIENCE_MS = 1;

interface Order {
  id: number;
  path: string;
  position: number;
  data: Blob;
  /** That of an earlier block: new memory takes longer to get than to fill. */
  buffer: ArrayBuffer;
  /** Otherwise it is only read, and the scan does the decoding. */
  isChecked: boolean;
}

interface Delivery {
  id: number;
  bytes?: Uint8Array<ArrayBuffer>;
  checked?: string;
}

interface Block {
  bytes?: Uint8Array<ArrayBuffer>;
  /** Until it has been waited for. */
  arrival?: Promise<void>;
}

/** The helper's end. */
export function readFor(
  port: MessagePort,
  check: (path: string, position: number, bytes: Uint8Array) => string,
): void {
  port.onmessage = async ({ data: order }: MessageEvent<Order>) => {
    const { id, path, position } = order;
    try {
      const bytes = await readInto(order.buffer, order.data);
      const checked = order.isChecked ? check(path, position, bytes) : undefined;
      port.postMessage({ id, bytes, checked } satisfies Delivery, [bytes.buffer]);
    } catch {
      // The scan then reads these bytes itself, and reports what it meets.
      port.postMessage({ id } satisfies Delivery);
    }
  };
}

async function readInto(buffer: ArrayBuffer, data: Blob): Promise<Uint8Array<ArrayBuffer>> {
  const reader = data.stream().getReader({ mode: "byob" });
  let filled = new Uint8Array(buffer, 0, 0);
  while (filled.length < data.size) {
    const { value, done } = await reader.read(new Uint8Array(filled.buffer, filled.length));
    if (done) throw new RangeError("the file has shrunk");
    filled = new Uint8Array(value.buffer, 0, value.byteOffset + value.length);
  }
  return filled;
}

/** The scan's end. */
export class ReadAhead {
  readonly #helpers: readonly MessagePort[];
  readonly #takers = new Map<number, (delivery: Delivery) => void>();
  readonly #spares: ArrayBuffer[] = [];
  #orders = 0;
  readonly #onChecked: (checked: string) => void;
  /** The file that is being scanned, how far, and its blocks by number. */
  #entry: Entry | undefined;
  #position = 0;
  readonly #blocks = new Map<number, Block>();
  #isBehind = false;

  constructor(ports: readonly MessagePort[], onChecked: (checked: string) => void) {
    this.#onChecked = onChecked;
    this.#helpers = ports;
    for (const port of ports) port.onmessage = ({ data }) => this.#takers.get(data.id)?.(data);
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
      if (bytes) this.#spares.push(bytes.buffer);
    }
    [this.#entry, this.#position] = [entry, position];
    for (let number = current + 1; number <= last && number * BLOCK < entry.data.size; number++) {
      if (!this.#blocks.has(number)) this.#blocks.set(number, this.#order(entry, number));
    }
  }

  #order({ path, data }: Entry, number: number): Block {
    const [id, position] = [++this.#orders, number * BLOCK];
    const order: Order = {
      ...{ id, path, position },
      data: data.slice(position, position + BLOCK),
      buffer: this.#spares.pop() ?? new ArrayBuffer(BLOCK),
      isChecked: !this.#isBehind,
    };
    this.#helpers[id % this.#helpers.length]?.postMessage(order, [order.buffer]);
    const block: Block = {};
    block.arrival = new Promise((arrive) =>
      this.#takers.set(id, ({ bytes, checked }) => {
        this.#takers.delete(id);
        block.bytes = bytes;
        if (checked) this.#onChecked(checked);
        arrive();
      }),
    );
    return block;
  }
}
