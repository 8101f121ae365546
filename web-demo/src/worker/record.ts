/** A line of `records --json`, made ready to show. */

import type { TransactionOutcome } from "recordscope";
import type { BatchRows } from "recordscope/browse";
import { visible } from "../format.ts";
import { partitionName } from "../inputs/goal.ts";
import type { Path } from "../inputs/paths.ts";
import { membersOf, partsOf } from "../json.ts";
import { NULL, type Shown, showJson, showMember } from "./shown.ts";

export interface PartRow extends Shown {
  format: string | null;
  schemaId: string | null;
  /** Why a consumer fails on it. `text` is then what it holds after all. */
  problem?: { cause: string; message: string; isReaders: boolean };
  /** A guess at data whose schema is not at hand, or the fields that its schema lacks. */
  extra?: { title: string; shown: Shown };
}

export interface RecordRow {
  /** Such as `orders-0`. */
  partition: string;
  file: string | null;
  /** In a capture, who sent or got it, and with which API. */
  client: string | null;
  api: string | null;
  /** Of the columns that the user has added. */
  cells: Shown[];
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

/** `line` is that of the batch's record at `index`. Each text is cut at `limit`. */
export function recordRow(
  line: string,
  batch: BatchRows,
  index: number,
  limit: number,
  columns: Path[] = [],
): RecordRow {
  const members = membersOf(line);
  const read = (name: string) => JSON.parse(members.get(name) ?? "null");
  const [offset = 0n, timestamp = -1n, size = 0n] = batch.numbers.subarray(
    3 * index,
    3 * index + 3,
  );
  const control = members.get("control");
  const value = partOf(members, "value", limit);
  return {
    partition: batch.topic === null && !batch.file?.includes("/") ? "" : partitionName(batch),
    file: batch.file,
    client: read("client_id"),
    api: read("api"),
    cells: columns.map((path) => cellOf(line, path, limit)),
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
    const { cause, message, blame } = JSON.parse(failure);
    const bytes = base64 === "null" ? NULL : showMember(base64, "base64", limit);
    const shown = value === "null" ? bytes : showJson(value, limit);
    const problem = { cause, message: visible(message), isReaders: blame === "reader" };
    return { ...shown, format: null, schemaId, problem };
  }
  const outline = members.get(`${part}_outline`);
  const json = outline ?? members.get(`${part}_unknown_fields`);
  const title = outline ? "A guess, without its schema" : "Fields that its schema lacks";
  const extra = json ? { title, shown: showJson(json, limit) } : undefined;
  return { ...showMember(members.get(part) ?? "null", format, limit), format, schemaId, extra };
}

function cellOf(line: string, path: Path, limit: number): Shown {
  if (path[0] === "headers") {
    const headers = partsOf(membersOf(line).get("headers") ?? "[]");
    const last = headers.findLast((it) => JSON.parse(partsOf(it)[0] ?? "") === path[1]);
    return last ? headerOf(last, limit)[1] : NULL;
  }
  const json = path.reduce((json: string | undefined, step) => {
    if (typeof step === "number")
      return json?.startsWith("[") ? partsOf(json)[step - 1] : undefined;
    return json?.startsWith("{") ? membersOf(json).get(step) : undefined;
  }, line);
  if (json === undefined || json === "null") return NULL;
  return showMember(json, json.startsWith('"') ? "text" : "json", limit);
}

function headerOf(json: string, limit: number): [string, Shown] {
  const [name = '""', value = "null"] = partsOf(json);
  const base64 = value.startsWith("{") && membersOf(value).get("base64");
  const format = value === "null" ? null : value.startsWith('"') ? "text" : "json";
  const shown = base64 ? showMember(base64, "base64", limit) : showMember(value, format, limit);
  return [visible(JSON.parse(name).slice(0, limit)), shown];
}
