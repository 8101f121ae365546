/** Numbers, times and bytes as people read them. */

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const LATEST_DATE = 8_640_000_000_000_000n;
/** Control characters, and those that reorder or break the text around them. */
const INVISIBLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const NOT_TEXT = /(?![\t\n\r])\p{Cc}/u;
const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export function count(value: number | bigint): string {
  return value.toLocaleString("en-US");
}

export function plural(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

export function size(bytes: number): string {
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  return unit === 0 ? `${bytes} B` : `${(bytes / 1024 ** unit).toFixed(1)} ${UNITS[unit]}`;
}

/** UTC, or the number itself where it is no date. */
export function time(milliseconds: bigint): string {
  if (milliseconds === -1n) return "none";
  if (milliseconds < 0n || milliseconds > LATEST_DATE) return milliseconds.toString();
  return new Date(Number(milliseconds)).toISOString().replace("T", " ").replace("Z", "");
}

export function range(first: bigint | number | string, last: bigint | number | string): string {
  return first === last ? `${first}` : `${first}–${last}`;
}

export function hexByte(byte: number): string {
  return byte.toString(16).padStart(2, "0");
}

/** Text that cannot hide or rearrange anything. */
export function visible(text: string): string {
  return text.replace(
    INVISIBLE,
    (char) => ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The start of a key, a value or a header value. */
export interface Preview {
  kind: "null" | "empty" | "text" | "binary";
  text: string;
  size: number;
  isCut: boolean;
}

const PREVIEW_BYTES = 4096;

export function preview(bytes: Uint8Array | null, limit = PREVIEW_BYTES): Preview {
  if (bytes === null) return { kind: "null", text: "null", size: 0, isCut: false };
  if (bytes.length === 0) return { kind: "empty", text: "empty", size: 0, isCut: false };
  const head = bytes.subarray(0, limit);
  const isCut = head.length < bytes.length;
  const text = asText(head, isCut);
  return text === null
    ? { kind: "binary", text: Array.from(head, hexByte).join(" "), size: bytes.length, isCut }
    : { kind: "text", text: visible(text), size: bytes.length, isCut };
}

function asText(bytes: Uint8Array, isCut: boolean): string | null {
  try {
    // `stream` forgives a character that the cut went through.
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: isCut });
    return NOT_TEXT.test(text) ? null : text;
  } catch {
    return null;
  }
}

export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
