import { isKind, take, wrongType } from "./checks.js";
import { fullEngine } from "./engine.js";
import { flatten } from "./flat.js";
import type * as Core from "./generated/options.js";
import { type DecodeOptions, withSchemas } from "./handle.js";

export interface EncodeOptions extends DecodeOptions, Core.EncodeOptions {
  /** Gets the id, if the framing has it in a header. */
  headers?: Record<string, unknown>;
}

/**
 * One key or value as framed Avro, Protobuf or JSON, or a `RefusalError` that names the field.
 * It takes what `decode` gives, with or without `native`. Null stays null.
 */
export function encode(value: null | undefined, options: EncodeOptions): null;
export function encode(value: unknown, options: EncodeOptions): Uint8Array<ArrayBuffer>;
export function encode(value: unknown, options: EncodeOptions): Uint8Array<ArrayBuffer> | null {
  const engine = fullEngine("encode");
  const [{ headers }, settings] = take(options, { headers: (it) => it as object });
  if (value === null || value === undefined) return null;
  const encoded = withSchemas(settings, (set, rest) =>
    engine.encode(flatten(value, engine.value_depth(), true), set, rest),
  );
  if (!Array.isArray(encoded)) return encoded;
  const [payload, ...own] = encoded;
  if (Array.isArray(headers)) headers.push(...own);
  else if (isKind(headers, "Object")) Object.assign(headers as object, Object.fromEntries(own));
  else wrongType("options.headers", "a plain object for the header that has the id", headers);
  return payload;
}
