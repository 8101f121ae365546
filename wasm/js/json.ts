/** JSON in which no integer is rounded. */

import type { Value } from "./types.js";

/** 2^53 has 16 digits. This also matches inside strings, which costs only time. */
const LONG_INTEGER = /(?<![\d."])\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const INTEGER = /^-?\d{16,}$/;

/** Like `JSON.parse`, but an integer beyond 2^53 is a `bigint`. */
export function parseExactly<T = Value>(json: string): T {
  const rounded = JSON.parse(json);
  if (!LONG_INTEGER.test(json)) return rounded;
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

/** A `number` where that is exact. */
export function narrowed(integer: bigint): number | bigint {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}
