/** The fields of the records: their names, and the counts of their values. */

import type { CountReport, Filters } from "recordscope";
import { columnNames } from "recordscope/browse";
import { type Path, pathName } from "../inputs/paths.ts";
import { toJson } from "../json.ts";
import { everyFewBytes, type Opened, type Tell } from "./opened.ts";
import { linesOf } from "./rows.ts";
import { CELL_LENGTH, type Shown, showJson } from "./shown.ts";
import type { PlacedBlock } from "./survey.ts";

const SAMPLED_ROWS = 200;
const MAX_NAMES = 2000;
const MAX_DEPTH = 8;
const MAX_GROUPS = 10_000;

/** The paths that the first rows of some blocks have, and then the table's own columns. */
export function fieldNames(opened: Opened, blocks: PlacedBlock[]): string[] {
  const names = new Set<string>();
  function add(path: Path, value: unknown): void {
    if (names.size >= MAX_NAMES || path.length > MAX_DEPTH) return;
    if (path.length > 1) names.add(pathName(path));
    if (Array.isArray(value)) for (const item of value.slice(0, 3)) add([...path, 1], item);
    else if (typeof value === "object" && value !== null)
      for (const [name, field] of Object.entries(value)) add([...path, name], field);
  }
  for (const block of blocks) {
    const first = block.firstRecord;
    const window = { blocks: [block], filters: {}, first, end: first + SAMPLED_ROWS };
    for (const { line } of linesOf(opened, window)) {
      const { key, value, headers } = JSON.parse(line);
      add(["value"], value);
      add(["key"], key);
      for (const [name] of headers) add(["headers", name], null);
    }
  }
  return [...names, ...columnNames()];
}

export interface Counts extends Omit<CountReport, "groups"> {
  groups: { value: Shown; records: number; bytes: number }[];
  /** Of which only the largest are listed. */
  allGroups: number;
}

export function countBy(
  { log }: Opened,
  { by, filters }: { by: string; filters: Filters },
  tell: Tell<undefined>,
): Counts {
  const report = log.count({ ...filters, by, onProgress: everyFewBytes(tell) });
  const groups = report.groups.slice(0, MAX_GROUPS).map((group) => ({
    value: showJson(toJson(group[by]), CELL_LENGTH),
    records: group.records,
    bytes: group.bytes,
  }));
  return { ...report, groups, allGroups: report.groups.length };
}
