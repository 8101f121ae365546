/** Data as the page shows it: short, and with nothing invisible left in it. */

import { asText, fromBase64, hex, visible, visibleLines } from "../format.ts";

/** More than the widest cell can show. */
export const CELL_LENGTH = 240;
/** As much as can be drawn at once without a stutter. */
export const DETAIL_LENGTH = 16_000;

export interface Shown {
  kind: "null" | "empty" | "text" | "json" | "binary";
  text: string;
  isCut: boolean;
}

export const NULL: Shown = { kind: "null", text: "null", isCut: false };

function show(kind: Shown["kind"], text: string, limit: number): Shown {
  if (text === "") return { kind: "empty", text: "empty", isCut: false };
  const safe = kind === "text" && limit > CELL_LENGTH ? visibleLines : visible;
  // A cut between the halves of a surrogate pair would leave a broken character.
  const head = text.slice(0, limit).replace(/[\ud800-\udbff]$/, "");
  return { kind, text: safe(head), isCut: text.length > limit };
}

export function showBytes(bytes: Uint8Array, limit: number): Shown {
  const text = asText(bytes, 4 * limit + 4);
  if (text !== undefined) return show("text", text, limit);
  return show("binary", hex(bytes.subarray(0, limit / 3 + 2)), limit);
}

export function showText(text: string, limit: number): Shown {
  return show("text", text, limit);
}

export function showJson(json: string, limit: number): Shown {
  return json === "null" ? NULL : show("json", json, limit);
}

/** A key, a value or a header's value of `records --json`. */
export function showMember(json: string, format: string | null, limit: number): Shown {
  if (format === null) return NULL;
  if (format === "text") return show("text", JSON.parse(json), limit);
  if (format !== "base64") return showJson(json, limit);
  const head = fromBase64(json.slice(1, -1).slice(0, 4 * limit));
  return show("binary", hex(head.subarray(0, limit / 3 + 2)), limit);
}
