/** Output moves to the browser's store, which may be on disk, in parts of this size. */
const PART_SIZE = 8 << 20;

/** Output on its way to the browser's store. `onPart` is told its size now and again. */
export class Gathering {
  readonly #parts: Blob[] = [];
  readonly #chunks: BlobPart[] = [];
  readonly #onPart: ((size: number) => void) | undefined;
  #size = 0;

  constructor(onPart?: (size: number) => void) {
    this.#onPart = onPart;
  }

  add(chunk: Uint8Array<ArrayBuffer> | string): this {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size >= (this.#parts.length + 1) * PART_SIZE) {
      this.#parts.push(new Blob(this.#chunks.splice(0)));
      this.#onPart?.(this.#size);
    }
    return this;
  }

  get blob(): Blob {
    return new Blob([...this.#parts, ...this.#chunks]);
  }
}
