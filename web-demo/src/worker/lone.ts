/** One key or value, or an error message. */

import { type Explained, type Explanation, explain } from "recordscope";
import { explainAsJson, type Question } from "recordscope/browse";
import { membersOf } from "../json.ts";
import type { Opened } from "./opened.ts";
import { DETAIL_LENGTH, type Shown, showBytes, showJson, showText } from "./shown.ts";
import { wantedBy } from "./survey.ts";

export interface Lone {
  explanation: Omit<Explanation, "value">;
  size: number;
  value: Shown;
  unknownFields: Shown | undefined;
  outline: Shown | undefined;
  typedValue: Shown | undefined;
  wanted: Question[];
}

/** All of a key or value: its bytes, and its text or JSON if it has that. */
export interface Whole {
  bytes: Blob;
  text: string | undefined;
}

export function lone(opened: Opened): Lone {
  const { log, payload = new Uint8Array() } = opened;
  const isMessage = log.identity.kind === "message";
  const { value: trace, ...explanation } = isMessage
    ? explain(new TextDecoder().decode(payload))
    : (explain(log) as Explained as Explanation);
  const members = membersOf(isMessage ? "{}" : explainAsJson(log));
  const outline = membersOf(members.get("outline") ?? "{}");
  const show = (json = "null") => (json === "null" ? undefined : showJson(json, DETAIL_LENGTH));
  const json = decodedOf(explanation, members.get("value"));
  const value = isMessage && trace ? showText(`${trace}`, DETAIL_LENGTH) : undefined;
  const isRead = explanation.schema !== null && explanation.cause === null;
  return {
    explanation,
    size: payload.length,
    value: value ?? (json ? showJson(json, DETAIL_LENGTH) : showBytes(payload, DETAIL_LENGTH)),
    unknownFields: show(members.get("unknown_fields")),
    outline: show(outline.get("fields")) ?? show(outline.get("strings")),
    typedValue: show(members.get("typed_value")),
    wanted: isRead ? [] : wantedBy([explanation], opened.schemas),
  };
}

/** A report has null both for a value that is null, and for none. */
function decodedOf({ format, schema }: Lone["explanation"], json = "null"): string | undefined {
  return format === "base64" || (json === "null" && schema === null) ? undefined : json;
}

export function wholeLone({ log, payload = new Uint8Array() }: Opened): Whole {
  const report = explainAsJson(log);
  const explanation = JSON.parse(report);
  const json = decodedOf(explanation, membersOf(report).get("value"));
  const text = json && explanation.format === "text" ? JSON.parse(json) : json;
  return { bytes: new Blob([payload as Uint8Array<ArrayBuffer>]), text };
}
