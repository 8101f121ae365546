/** Makes values from a tape of `../src/tape.rs`. */

import { fullEngine } from "./engine.js";
import { parseExactly } from "./json.js";

const [NULL, FALSE, TRUE, LIST, OBJECT, END] = [0, 1, 2, 3, 4, 5];
const [NUMBER, DATE, NAME, TEXT, JSON_TEXT, BIGINT] = [6, 7, 8, 9, 10, 11];

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

export class Tape {
  at = 0;
  readonly #names: string[] = fullEngine("a tape").names();
  /** That of one unit. Its strings are slices, which keep no other record's text alive. */
  #text = "";
  #textAt = 0;
  #bytesAt = 0;

  constructor(
    readonly words: Float64Array,
    readonly bytes: Uint8Array,
  ) {}

  /** Enters the next unit, whose places in `bytes` count from `base`. */
  begin(base: number): void {
    const start = base + this.#word();
    this.#bytesAt = base + this.#word();
    this.#text = utf8.decode(this.bytes.subarray(start, this.#bytesAt));
    this.#textAt = 0;
  }

  next(): unknown {
    const op = this.#word() | 0;
    if (op === NAME) return this.#names[this.#word() | 0];
    if (op === TEXT) return this.#slice();
    if (op === NUMBER) return this.#word();
    if (op === NULL) return null;
    if (op === FALSE || op === TRUE) return op === TRUE;
    if (op === OBJECT) return this.#object();
    if (op === LIST) return this.#list();
    if (op === JSON_TEXT) return parseExactly(this.#slice());
    if (op === DATE) return new Date(this.#word());
    if (op === BIGINT) return BigInt(this.#slice());
    const start = this.#bytesAt;
    this.#bytesAt += this.#word();
    return this.bytes.slice(start, this.#bytesAt);
  }

  #word(): number {
    return this.words[this.at++] as number;
  }

  #slice(): string {
    const start = this.#textAt;
    this.#textAt = start + (this.#word() | 0);
    return this.#text.slice(start, this.#textAt);
  }

  #list(): unknown[] {
    const items = [];
    while (this.words[this.at] !== END) items.push(this.next());
    this.at++;
    return items;
  }

  #object(): object {
    const members: Record<string, unknown> = {};
    while (this.words[this.at] !== END) {
      const key = this.next() as string;
      const value = this.next();
      // An assignment would change the prototype.
      if (key === "__proto__")
        Object.defineProperty(members, key, {
          value,
          writable: true,
          enumerable: true,
          configurable: true,
        });
      else members[key] = value;
    }
    this.at++;
    return members;
  }
}

let inMemory: Tape | undefined;

/** The lone value whose tape the engine has just left at `address`. */
export function valueAt(address: number): unknown {
  // Views are empty once the memory has grown.
  if (!inMemory?.bytes.length) {
    const { buffer }: WebAssembly.Memory = fullEngine("a tape").tape_memory();
    inMemory = new Tape(new Float64Array(buffer), new Uint8Array(buffer));
  }
  const first = address >>> 3;
  inMemory.at = first + 1;
  inMemory.begin(inMemory.words[first] as number);
  return inMemory.next();
}
