/** A line of `records --json`, made ready to show. */

import type { TransactionOutcome } from "recordscope";
import { visible } from "../format.ts";
import { membersOf, partsOf } from "../json.ts";
import { NULL, type Shown, showJson, showMember } from "./shown.ts";

export interface PartRow extends Shown {
  format: string | null;
  schemaId: string | null;
  /** Why a consumer fails on it. `text` is then what it holds after all. */
  problem?: { cause: string; message: string };
  /** A guess at data whose schema is not at hand, or the fields that its schema lacks. */
  extra?: { title: string; shown: Shown };
}

export interface RecordRow {
  /** Such as `orders-0`. */
  partition: string;
  offset: bigint | null;
  timestamp: bigint;
  size: number;
  key: PartRow;
  value: PartRow;
  headers: [name: string, value: Shown][];
  /** The type of a control record. */
  control: string | undefined;
  transaction: TransactionOutcome;
  /** The error with which the broker refused it. */
  refused: string | null;
}

/** `numbers` are its offset, timestamp and size. Each text is cut at `limit`. */
export function recordRow(line: string, numbers: BigInt64Array, limit: number): RecordRow {
  const members = membersOf(line);
  const read = (name: string) => JSON.parse(members.get(name) ?? "null");
  const [offset = 0n, timestamp = -1n, size = 0n] = numbers;
  const control = members.get("control");
  const value = partOf(members, "value", limit);
  return {
    partition: visible([read("topic"), read("partition")].filter((it) => it !== null).join("-")),
    offset: members.get("offset") === "null" ? null : offset,
    timestamp,
    size: Number(size),
    key: partOf(members, "key", limit),
    value: control ? { ...value, ...showJson(control, limit), format: null } : value,
    headers: partsOf(members.get("headers") ?? "[]")
      .slice(0, limit / 16)
      .map((header) => headerOf(header, limit)),
    control: read("control")?.type,
    transaction: read("transaction"),
    refused: read("refused"),
  };
}

function partOf(members: Map<string, string>, part: "key" | "value", limit: number): PartRow {
  const format = JSON.parse(members.get(`${part}_format`) ?? "null");
  const id = members.get(`${part}_schema_id`) ?? "null";
  const schemaId = id === "null" ? null : id.replaceAll('"', "");
  const failure = members.get(`${part}_problem`);
  if (failure) {
    const fields = membersOf(failure);
    const [value = "null", base64 = "null"] = [fields.get("value"), fields.get("base64")];
    const { cause, message } = JSON.parse(failure);
    const bytes = base64 === "null" ? NULL : showMember(base64, "base64", limit);
    const shown = value === "null" ? bytes : showJson(value, limit);
    return { ...shown, format: null, schemaId, problem: { cause, message: visible(message) } };
  }
  const outline = members.get(`${part}_outline`);
  const json = outline ?? members.get(`${part}_unknown_fields`);
  const title = outline ? "A guess, without its schema" : "Fields that its schema lacks";
  const extra = json ? { title, shown: showJson(json, limit) } : undefined;
  return { ...showMember(members.get(part) ?? "null", format, limit), format, schemaId, extra };
}

function headerOf(json: string, limit: number): [string, Shown] {
  const [name = '""', value = "null"] = partsOf(json);
  const base64 = value.startsWith("{") && membersOf(value).get("base64");
  const format = value === "null" ? null : value.startsWith('"') ? "text" : "json";
  const shown = base64 ? showMember(base64, "base64", limit) : showMember(value, format, limit);
  return [visible(JSON.parse(name).slice(0, limit)), shown];
}
