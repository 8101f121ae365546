/** Numbers, times and bytes as people read them. */

import type { Format, Framing, SchemaId } from "recordscope";

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const LATEST_DATE = 8_640_000_000_000_000n;
/** Control characters, and those that reorder or break the text around them. */
const INVISIBLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const NOT_TEXT = /(?![\t\n\r])\p{Cc}/u;
const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const SPANS = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "min"],
  [1000, "s"],
] as const;

/** `Intl` would take tens of milliseconds to start. */
export function count(value: number | bigint): string {
  return `${value}`.replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(value: number | bigint, one: string, many = `${one}s`): string {
  return `${count(value)} ${Number(value) === 1 ? one : many}`;
}

export function size(bytes: number): string {
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  return unit === 0 ? `${bytes} B` : `${(bytes / 1024 ** unit).toFixed(1)} ${UNITS[unit]}`;
}

/** UTC, or the number itself where it is no date. */
export function time(milliseconds: bigint | number | null): string {
  if (milliseconds === null || Number(milliseconds) === -1) return "none";
  if (milliseconds < 0 || milliseconds > LATEST_DATE) return milliseconds.toString();
  return new Date(Number(milliseconds)).toISOString().replace("T", " ").replace("Z", "");
}

export function duration(milliseconds: number): string {
  const [unit, name] = SPANS.find(([unit]) => milliseconds >= unit) ?? [1, "ms"];
  return `${Number((milliseconds / unit).toFixed(1))} ${name}`;
}

export function range(first: bigint | number | string, last: bigint | number | string): string {
  return `${first}` === `${last}` ? `${first}` : `${first}–${last}`;
}

export function hexByte(byte: number): string {
  return byte.toString(16).padStart(2, "0");
}

export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, hexByte).join(" ");
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** Text that cannot hide or rearrange anything. */
export function visible(text: string): string {
  return text.replace(
    INVISIBLE,
    (char) => ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The same, with its line breaks kept, and the tabs that indent its lines. */
export function visibleLines(text: string): string {
  return text.replace(/(\t*)([^\n]*)/g, (_, tabs, line) => tabs + visible(line));
}

/** The first `limit` bytes as text, if they are that. */
export function asText(bytes: Uint8Array, limit: number): string | undefined {
  try {
    // `stream` forgives a character that the cut went through.
    const options = { stream: bytes.length > limit };
    const text = new TextDecoder("utf-8", { fatal: true }).decode(
      bytes.subarray(0, limit),
      options,
    );
    return NOT_TEXT.test(text) ? undefined : text;
  } catch {
    return undefined;
  }
}

const FORMAT_TITLES: Record<string, string> = {
  avro: "Avro",
  protobuf: "Protobuf",
  json: "JSON",
  msgpack: "MessagePack",
  cbor: "CBOR",
  "connect-json": "Connect’s JSON",
  "embedded-headers": "embedded headers",
  base64: "binary",
};

export const FRAMING_TITLES: Record<Framing, string> = {
  confluent: "Confluent’s frame",
  "confluent-header": "Confluent’s id in a header",
  apicurio: "Apicurio’s frame",
  "apicurio-header": "Apicurio’s id in a header",
  glue: "Glue’s frame",
  "avro-single-object": "Avro’s single-object frame",
  "avro-container": "Avro’s container file",
  none: "no frame",
};

export function formatTitle(format: string): string {
  return FORMAT_TITLES[format] ?? format;
}

/** Such as `Avro with Confluent’s frame, schema 7`. */
export function encoding(it: {
  format: Format | null;
  framing: Framing | null;
  schema_id: SchemaId | null;
}): string {
  if (it.format === null) return "null";
  const frame = it.framing && it.framing !== "none" ? ` with ${FRAMING_TITLES[it.framing]}` : "";
  return `${formatTitle(it.format)}${frame}${it.schema_id === null ? "" : `, schema\u00a0${it.schema_id}`}`;
}

export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
