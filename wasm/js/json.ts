/** JSON in which no integer is rounded. */

import { BIGINTS, type Reports, type Value } from "./generated/reports.js";

/** 2^53 has 16 digits. This also matches inside strings, which costs only time. */
const LONG_INTEGER = /(?<![\d."])\d{16}/;
/** V8 skips ahead for a pattern that is written out, and so rules out most text sooner. */
const MANY_DIGITS = new RegExp("\\d".repeat(16));
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const INTEGER = /^-?\d{16,}$/;

/** Like `JSON.parse`, but an integer beyond 2^53 is a `bigint`. */
export function parseExactly<T = Value>(json: string): T {
  const rounded = JSON.parse(json);
  if (!MANY_DIGITS.test(json) || !LONG_INTEGER.test(json)) return rounded;
  const quote = (token: string) => (INTEGER.test(token) ? `"${token}"` : token);
  return restore(rounded, JSON.parse(json.replace(STRING_OR_NUMBER, quote))) as T;
}

/** A long integer is a number in one tree and a string in the other, which no data can imitate. */
function restore(rounded: unknown, quoted: unknown): unknown {
  if (typeof rounded === "number" && typeof quoted === "string") return narrowed(BigInt(quoted));
  if (typeof rounded !== "object" || rounded === null) return rounded;
  // Each key is the object's own already, so assigning to `__proto__` changes no prototype.
  const [fields, others] = [rounded, quoted] as [Record<string, unknown>, Record<string, unknown>];
  for (const name of Object.keys(fields)) fields[name] = restore(fields[name], others[name]);
  return rounded;
}

/** Reads one of the engine's reports, whose offsets, timestamps and producer ids are `bigint`s. */
export function parseReport<Name extends keyof Reports>(json: string, name: Name): Reports[Name] {
  return withBigints(parseExactly(json), name);
}

/** `kind` is `bigint`, or the type that `value` or each of its items has. */
export function withBigints<T>(value: unknown, kind: string): T {
  if (Array.isArray(value)) return value.map((item) => withBigints(item, kind)) as T;
  if (typeof value === "number" && kind === "bigint") return BigInt(value) as T;
  if (typeof value !== "object" || value === null) return value as T;
  const fields = value as Record<string, unknown>;
  for (const [name, inner] of Object.entries(BIGINTS[kind] ?? {})) {
    if (name in fields) fields[name] = withBigints(fields[name], inner);
  }
  return value as T;
}

/** A `number` where that is exact. */
function narrowed(integer: bigint): number | bigint {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}
