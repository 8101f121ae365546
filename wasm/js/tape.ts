/** Makes values from a tape of `../src/tape.rs`. */

import { fullEngine } from "./engine.js";
import { parseExactly } from "./json.js";

const [NULL, FALSE, TRUE, LIST, MAP, RECORD, FIELD, END] = [0, 1, 2, 3, 4, 5, 6, 7];
const [INTEGER, NUMBER, DATE, NAME, TEXT, JSON_TEXT, BIGINT] = [8, 9, 10, 11, 12, 13, 14];
const OP_BITS = 4;
/** A word is its operand times this, plus its op. */
const OPS = 1 << OP_BITS;

/** Compiling would not pay for a type that is met only a few times. */
const USES_BEFORE_COMPILING = 200;

type Members = Record<string, unknown>;
type Maker = new (tape: Tape, leading: number) => Members;

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
/** By the place of a record type: its maker, or how often it has been made without one. */
const makers: (Maker | number | undefined)[] = [];
/** A page's security policy may forbid it, and would report each try. */
let mayCompile = Boolean(globalThis.process?.versions?.node);

export class Tape {
  at = 0;
  /** Symbols, and the fields of record types. */
  readonly #names: (string | string[])[] = fullEngine("a tape").names();
  /** That of one unit. Its strings are slices, which keep little other text alive. */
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

  /** Passes the end of a unit, a list or an object, if that comes next. */
  ends(): boolean {
    return this.takes(END);
  }

  /** Passes the next word, if it is this one. */
  takes(word: number): boolean {
    if (this.words[this.at] !== word) return false;
    this.at++;
    return true;
  }

  next(): unknown {
    const word = this.#word();
    const op = word & (OPS - 1);
    // Nearly all words have 32 bits, and V8 is quicker with those.
    const operand = (word | 0) === word ? word >> OP_BITS : (word - op) / OPS;
    if (op === TEXT) return this.#slice(operand | 0);
    if (op === INTEGER) return operand;
    if (op === NULL) return null;
    return op === NAME ? this.#names[operand | 0] : this.#rarer(op, operand | 0);
  }

  #rarer(op: number, operand: number): unknown {
    if (op === FALSE || op === TRUE) return op === TRUE;
    if (op === NUMBER) return this.#word();
    if (op === RECORD) return this.#record(operand);
    if (op === LIST) return this.#list();
    if (op === MAP) return this.#fill({}, [], 0);
    if (op === JSON_TEXT) return parseExactly(this.#slice(operand));
    if (op === DATE) return new Date(this.#word());
    if (op === BIGINT) return BigInt(this.#slice(operand));
    this.#bytesAt += operand;
    return this.bytes.slice(this.#bytesAt - operand, this.#bytesAt);
  }

  #word(): number {
    return this.words[this.at++] as number;
  }

  #slice(length: number): string {
    const start = this.#textAt;
    this.#textAt = start + length;
    return this.#text.slice(start, this.#textAt);
  }

  #list(): unknown[] {
    const items = [];
    while (!this.ends()) items.push(this.next());
    return items;
  }

  #record(type: number): Members {
    const fields = this.#names[type] as string[];
    const leading = this.#word() | 0;
    const maker = makers[type] ?? 0;
    if (typeof maker !== "number") return this.#fill(new maker(this, leading), fields, 0);
    makers[type] = (maker === USES_BEFORE_COMPILING && compile(fields)) || maker + 1;
    return this.#fill({}, fields, leading);
  }

  #key(fields: string[]): unknown {
    const isField = ((this.words[this.at] as number) & (OPS - 1)) === FIELD;
    return isField ? fields[(this.#word() - FIELD) / OPS] : this.next();
  }

  /** Adds the members that are left, of which the `leading` have no key. */
  #fill(members: Members, fields: string[], leading: number): Members {
    for (let index = 0; index < leading || !this.ends(); index++) {
      const key = (index < leading ? fields[index] : this.#key(fields)) as string;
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
    return members;
  }
}

/**
 * A maker of plain objects from the fields that come in order. V8 sets a member that is named in
 * the code about eight times as fast as one that is named in a variable.
 */
function compile(fields: string[]): Maker | undefined {
  const set = (name: string, index: number) =>
    `if (leading > ${index} || tape.takes(${FIELD + OPS * index}))
      this[${JSON.stringify(name)}] = tape.next();`;
  if (!mayCompile || fields.includes("__proto__")) return undefined;
  try {
    const maker = new Function("tape", "leading", fields.map(set).join("\n"));
    return Object.assign(maker, { prototype: Object.prototype }) as unknown as Maker;
  } catch {
    // Node has a flag that forbids it too.
    mayCompile = false;
    return undefined;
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
