/** One scan that gives all that a viewer shows, and the work that other workers can do for it. */

import { fullEngine } from "./engine.js";
import type { Block, Finding, Shape, TopicExplanation } from "./generated/reports.js";
import { parseExactly, parseReport, withBigints } from "./json.js";
import type { Log } from "./log.js";
import type { Report } from "./types.js";

/** The answers of `inspect`, `shape` and `explain`. Schema ids are only in `payloads`. */
export interface Surveyed {
  report: Report;
  shape: Shape;
  payloads: TopicExplanation;
}

export interface SurveyStep {
  block: Block | null;
  /** What is wrong right after the block. */
  finding: Finding | null;
  /** All that have been read. */
  bytes: number;
}

/** The caller takes its steps, and so can wait for messages between them. It must be freed. */
export class Survey {
  readonly #scan;

  constructor(log: Log) {
    this.#scan = log.input().survey();
  }

  /** Undefined at the end. */
  step(): SurveyStep | undefined {
    const json = this.#scan.step();
    if (json === undefined) return undefined;
    const [block, finding, bytes] = parseExactly<[unknown, unknown, number]>(json);
    return { block: withBigints(block, "Block"), finding: withBigints(finding, "Finding"), bytes };
  }

  /** What the steps so far come to. */
  reports(): Surveyed {
    const [report, shape, payloads] = this.#scan.reports();
    return {
      report: parseReport(report, "LogReport"),
      shape: parseReport(shape, "Shape"),
      payloads: parseReport(payloads, "TopicExplanation"),
    };
  }

  /** Takes an answer of {@link precheck} about bytes that it has yet to reach. */
  vouch(checked: string): void {
    const [file, positions] = JSON.parse(checked);
    this.#scan.vouch(file, Float64Array.from(positions));
  }

  free(): void {
    this.#scan.free();
  }
}

/**
 * Decodes for a survey of the same input, with the same options, in another worker. The function
 * takes any bytes of one of the input's files.
 */
export function precheck(log: Log): (path: string, position: number, bytes: Uint8Array) => string {
  const checker = new (fullEngine("precheck").Precheck)(log.input());
  return (path, position, bytes) => checker.check(path, position, bytes);
}
