/** Lays a value out as the bytes that `../src/flat.rs` reads. */

const HEAD_SIZE = 9;
/** Past this, the buffer is not kept for the next value. */
const MOST_KEPT = 1 << 16;
const CONTAINERS = ["Object", "Array", "Map", "Set"].map((it) => `[object ${it}]`);
const utf8 = new TextEncoder();

class Layout {
  bytes = new Uint8Array(1024);
  #view = new DataView(this.bytes.buffer);
  at = 0;
  isData = false;

  add(value: unknown, room: number): void {
    if (typeof value === "string") this.#text("s", value);
    else if (typeof value === "number") this.#number(value);
    else if (typeof value === "boolean") this.#head("?", Number(value));
    else if (value === null || value === undefined) this.#head("0", 0);
    else if (typeof value === "bigint") this.#text("n", `${value}`);
    else if (ArrayBuffer.isView(value))
      this.#binary(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    else this.#object(value, room);
  }

  #number(value: number): void {
    // Only a double has a negative zero.
    const isWhole = Number.isSafeInteger(value) && !(this.isData && Object.is(value, -0));
    this.#head(isWhole ? "i" : "f", value);
  }

  #object(value: object, room: number): void {
    // Unlike `instanceof`, this also holds for an object of another realm, such as a Jest test's.
    const tag = Object.prototype.toString.call(value);
    if (tag === "[object ArrayBuffer]") this.#binary(new Uint8Array(value as ArrayBuffer));
    else if (tag === "[object Date]") {
      const time = (value as Date).getTime();
      this.#head(Number.isNaN(time) ? "f" : "t", time);
    } else if (!CONTAINERS.includes(tag))
      throw new TypeError(`no option or schema takes ${tag} there`);
    else if (room === 0) throw new TypeError(`${tag} is nested too deeply, or holds itself`);
    else if (tag === "[object Object]") {
      const members = value as Record<string, unknown>;
      this.#members(Object.keys(members), (key) => members[key], room - 1);
    } else if (tag === "[object Map]") {
      const members = value as Map<unknown, unknown>;
      this.#members([...members.keys()], (key) => members.get(key), room - 1);
    } else {
      const items = [...(value as unknown[])];
      this.#head("[", items.length);
      for (const item of items) this.add(item, room - 1);
    }
  }

  #members<Key>(keys: Key[], memberAt: (key: Key) => unknown, room: number): void {
    const start = this.at;
    let count = 0;
    this.#head("{", count);
    for (const key of keys) {
      const member = memberAt(key);
      if (member === undefined && this.isData) continue;
      this.add(key, room);
      this.add(member, room);
      count++;
    }
    this.#view.setFloat64(start + 1, count, true);
  }

  #head(kind: string, number: number, more = 0): void {
    if (this.at + HEAD_SIZE + more > this.bytes.length) {
      const old = this.bytes;
      this.bytes = new Uint8Array(2 * old.length + more);
      this.bytes.set(old);
      this.#view = new DataView(this.bytes.buffer);
    }
    this.bytes[this.at] = kind.charCodeAt(0);
    this.#view.setFloat64(this.at + 1, number, true);
    this.at += HEAD_SIZE;
  }

  #binary(bytes: Uint8Array): void {
    this.#head("b", bytes.length, bytes.length);
    this.bytes.set(bytes, this.at);
    this.at += bytes.length;
  }

  #text(kind: string, text: string): void {
    this.#head(kind, text.length, 3 * text.length);
    // For short ASCII, a loop is quicker than a call of the encoder.
    let size = 0;
    for (; size < Math.min(text.length, 40) && text.charCodeAt(size) < 0x80; size++)
      this.bytes[this.at + size] = text.charCodeAt(size);
    if (size < text.length) {
      size = utf8.encodeInto(text, this.bytes.subarray(this.at)).written;
      this.#view.setFloat64(this.at - 8, size, true);
    }
    this.at += size;
  }
}

let spare: Layout | undefined;

/** The result is valid until the next call. */
export function flatten(value: unknown, room: number, isData: boolean): Uint8Array {
  // A getter of the value may call this again.
  const layout = spare ?? new Layout();
  [spare, layout.at, layout.isData] = [undefined, 0, isData];
  layout.add(value, room);
  if (layout.bytes.length <= MOST_KEPT) spare = layout;
  return layout.bytes.subarray(0, layout.at);
}
