import type { Finding } from "recordscope";

/** The errors and warnings of a list, with those that its last entry stands for if it is cut. */
export function tally(findings: Finding[]) {
  const counts = { errors: 0, warnings: 0, isCut: false };
  for (const { severity, unlisted } of findings) {
    counts.errors += unlisted?.errors ?? Number(severity === "error");
    counts.warnings += unlisted?.warnings ?? Number(severity !== "error");
    counts.isCut ||= Boolean(unlisted);
  }
  return counts;
}
