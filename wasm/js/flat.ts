/** Lays a value out as the bytes that `../src/flat.rs` reads. */

import { tagOf } from "./checks.js";

const WORD_SIZE = 8;
const HEAD_SIZE = 1 + WORD_SIZE;
const SHORT_TEXT = 40;
/** Past this, the buffer is not kept for the next value. */
const MOST_KEPT = 1 << 16;
const CONTAINERS = ["[object Object]", "[object Array]", "[object Map]", "[object Set]"];
const hasOwn = Object.prototype.hasOwnProperty;
const utf8 = new TextEncoder();

class Layout {
  bytes = new Uint8Array(1024);
  #view = new DataView(this.bytes.buffer);
  at = 0;
  isData = false;

  add(value: unknown, room: number): void {
    if (typeof value === "string") this.#text("S", value);
    else if (typeof value === "number") this.#number(this.#isWhole(value) ? "i" : "f", value);
    else if (typeof value === "boolean") this.#number("?", Number(value));
    else if (value === null || value === undefined) this.#number("0", 0);
    else if (typeof value === "bigint") this.#bigint(value);
    else if (value instanceof Uint8Array) this.#binary(value);
    else if (ArrayBuffer.isView(value))
      this.#binary(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    else this.#object(value, room);
  }

  /** Only a double has a negative zero. */
  #isWhole(value: number): boolean {
    return Number.isSafeInteger(value) && !(this.isData && Object.is(value, -0));
  }

  #object(value: object, room: number): void {
    const tag = tagOf(value);
    if (tag === "[object Date]") {
      const time = (value as Date).getTime();
      this.#number(Number.isNaN(time) ? "f" : "t", time);
    } else if (tag === "[object ArrayBuffer]") this.#binary(new Uint8Array(value as ArrayBuffer));
    else if (!CONTAINERS.includes(tag))
      throw new TypeError(`no option or schema takes ${tag} there`);
    else if (room === 0) throw new TypeError(`${tag} is nested too deeply, or holds itself`);
    else if (tag === "[object Object]") this.#members(value as Record<string, unknown>, room - 1);
    else if (tag === "[object Map]") this.#entries(value as Map<unknown, unknown>, room - 1);
    else this.#items(value as unknown[], room - 1);
  }

  #members(members: Record<string, unknown>, room: number): void {
    const start = this.#begin("O");
    let count = 0;
    // V8 reads members quickly in this loop, and slowly by the names of `Object.keys`.
    for (const key in members) {
      if (hasOwn.call(members, key)) count += this.#member(key, members[key], room);
    }
    this.#end(start, count);
  }

  #entries(entries: Map<unknown, unknown>, room: number): void {
    const start = this.#begin("O");
    let count = 0;
    for (const [key, member] of entries) count += this.#member(key, member, room);
    this.#end(start, count);
  }

  /** How many it has added. */
  #member(key: unknown, member: unknown, room: number): number {
    if (member === undefined && this.isData) return 0;
    this.add(key, room);
    this.add(member, room);
    return 1;
  }

  #items(items: Iterable<unknown>, room: number): void {
    const start = this.#begin("L");
    let count = 0;
    for (const item of items) {
      this.add(item, room);
      count++;
    }
    this.#end(start, count);
  }

  /** Adds a head, with room for so many more bytes, and returns the place of its word. */
  #begin(kind: string, more = 0): number {
    if (this.at + HEAD_SIZE + more > this.bytes.length) this.#grow(more);
    this.bytes[this.at] = kind.charCodeAt(0);
    this.at += HEAD_SIZE;
    return this.at - WORD_SIZE;
  }

  #end(start: number, count: number): void {
    this.#view.setUint32(start, this.at - start - WORD_SIZE, true);
    this.#view.setUint32(start + 4, count, true);
  }

  #grow(more: number): void {
    const old = this.bytes;
    this.bytes = new Uint8Array(2 * old.length + more);
    this.bytes.set(old);
    this.#view = new DataView(this.bytes.buffer);
  }

  #number(kind: string, number: number): void {
    const start = this.#begin(kind);
    this.#view.setFloat64(start, number, true);
  }

  #bigint(number: bigint): void {
    if (BigInt.asIntN(64, number) === number) {
      const start = this.#begin("l");
      this.#view.setBigInt64(start, number, true);
    } else this.#text("N", `${number}`);
  }

  #binary(bytes: Uint8Array): void {
    const start = this.#begin("B", bytes.length);
    this.bytes.set(bytes, this.at);
    this.at += bytes.length;
    this.#end(start, 0);
  }

  #text(kind: string, text: string): void {
    const start = this.#begin(kind, 3 * text.length);
    const { bytes, at } = this;
    // For short ASCII, a loop is quicker than a call of the encoder.
    let codes = text.length > SHORT_TEXT ? 0x80 : 0;
    for (let index = 0; index < text.length && codes < 0x80; index++) {
      const code = text.charCodeAt(index);
      bytes[at + index] = code;
      codes |= code;
    }
    this.at += codes < 0x80 ? text.length : utf8.encodeInto(text, bytes.subarray(at)).written;
    this.#end(start, 0);
  }
}

let spare: Layout | undefined;

/** The result is valid until the next call. */
export function flatten(value: unknown, room: number, isData: boolean): Uint8Array {
  // A getter of the value may call this again.
  const layout = spare ?? new Layout();
  spare = undefined;
  layout.at = 0;
  layout.isData = isData;
  layout.add(value, room);
  if (layout.bytes.length <= MOST_KEPT) spare = layout;
  return layout.bytes.subarray(0, layout.at);
}
