/** Questions about conversion and repair, and the files that come of them. */

import {
  type CompatAnswer,
  type CompatMatrix,
  type CompatOptions,
  type ConvertOptions,
  type ConvertReport,
  compat,
  convert,
  csv,
  cut,
  type Filters,
  type Finding,
  type ReframeOptions,
  type ReframeReport,
  RefusalError,
  reframe,
} from "recordscope";
import { columnLines, jsonLines } from "recordscope/browse";
import { fileSource } from "../inputs/source.ts";
import { Gathering } from "./gathering.ts";
import type { Opened, Tell } from "./opened.ts";
import type { RecordRow } from "./record.ts";
import { recordRows } from "./rows.ts";
import { index } from "./survey.ts";

const COMPARED_RECORDS = 200;
const FIRST_COLUMNS = ["topic", "partition", "offset", "timestamp", "key"];

export interface Written<Report> {
  data?: Blob;
  report?: Report;
  /** Why nothing was written. */
  refusal?: Finding;
  /** That first; then damage in the input, and what the output lacks. */
  findings: Finding[];
}

interface Sink<Report> {
  onChunk(chunk: Uint8Array<ArrayBuffer> | string): void;
  onReport(report: Report): void;
}

/** Gathers what `work` writes. `tell` is told the bytes written so far. */
export function written<Report extends { findings: Finding[] }>(
  work: (sink: Sink<Report>) => void,
  tell?: Tell<undefined>,
): Written<Report> {
  const output = new Gathering((size) => tell?.(undefined, size));
  let report: Report | undefined;
  try {
    work({
      onChunk: (chunk) => output.add(chunk),
      onReport(given) {
        report = given;
      },
    });
  } catch (error) {
    if (error instanceof RefusalError)
      return { ...refused(error.finding, report?.findings), report };
    throw error;
  }
  return { data: output.blob, report, findings: report?.findings ?? [] };
}

export function refused(refusal: Finding, all: Finding[] = []): Written<never> {
  return { refusal, findings: [refusal, ...all.filter((it) => it !== refusal)] };
}

export function matrix({ log }: Opened, options: Pick<CompatOptions, "topicConfig">): CompatMatrix {
  return compat(log, options);
}

export function compatibility({ log }: Opened, options: CompatOptions): CompatAnswer {
  return compat(log, options) as CompatAnswer;
}

export interface Side {
  size: number;
  magics: number[];
  rows: RecordRow[];
}

/** Some records as they are stored, and as they are after a conversion. */
export function compare(opened: Opened, args: { filters: Filters; options: ConvertOptions }) {
  const filters = { ...args.filters, control: true, limit: COMPARED_RECORDS };
  const { data: before, findings } = written((sink) => cut(opened.log, { ...filters, ...sink }));
  if (!before) return { findings };
  const result = written<ConvertReport>((sink) => convert(before, { ...args.options, ...sink }));
  const side = (data: Blob): Side => {
    const copy = opened.beside({ ...fileSource(new File([data], "")), as: "batches" });
    const [{ log }, { blocks, records }] = [copy, index(copy, {})];
    const magics = [...new Set(Array.from(log.batches(), (batch) => batch.magic))];
    const rows = recordRows(copy, { blocks, filters: {}, first: 0, end: records });
    return { size: data.size, magics, rows };
  };
  return {
    report: result.report,
    findings: [...findings, ...result.findings],
    before: side(before),
    after: result.data && side(result.data),
  };
}

export function convertAll({ log }: Opened, options: ConvertOptions, tell: Tell<undefined>) {
  return written<ConvertReport>((sink) => convert(log, { ...options, ...sink }), tell);
}

export function repair(opened: Opened, options: ReframeOptions, tell: Tell<undefined>) {
  return written<ReframeReport>((sink) => reframe(opened.log, { ...options, ...sink }), tell);
}

export interface Export {
  format: "jsonl" | "csv" | "log";
  filters: Filters;
  redact: boolean;
  /** Those that the user has added. */
  columns: string[];
}

/** Writes the rows of the table, which has aborted and control records too, each with its mark. */
export function exportRecords({ log }: Opened, args: Export, tell: Tell<undefined>) {
  const { format, redact, columns: added } = args;
  const filters = { ...args.filters, control: args.filters.isolation !== "read_committed" };
  // Passing over damage does not extend to choosing between two histories.
  const divergence = log.findings.find((it) => it.code === "replicas-diverged");
  if (divergence) return refused(divergence);
  return written<{ findings: Finding[] }>((sink) => {
    if (format === "log") return cut(log, { ...filters, ...sink, redact });
    const calls = log.identity.kind === "capture" ? ["api", "client_id", "refused"] : [];
    const columns = [...FIRST_COLUMNS, ...added, "value", "error", "transaction", ...calls];
    const whole = () =>
      format === "csv" ? csv(log, { ...filters, marks: true }) : jsonLines(log, filters);
    const pieces =
      added.length > 0 ? columnLines(log, format, { ...args.filters, columns }) : whole();
    for (const text of pieces) sink.onChunk(text);
    sink.onReport({ findings: log.findings });
  }, tell);
}
