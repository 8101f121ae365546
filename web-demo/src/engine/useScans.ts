/** The scans that start when an input is opened, and what they have found so far. */

import type { Finding } from "recordscope";
import type { Identity } from "../worker/surveys.ts";
import { type Progress, useAnswer } from "./useAnswer.ts";
import { useIndex } from "./useBrowsing.ts";

export type Scans = ReturnType<typeof useScans>;

/** `known` is what the checks of a whole folder have found in this partition of it. */
export function useScans({ kind, hasTwins }: Identity, known: Finding[] | undefined) {
  // Two at a time leave the first records and the verdict the most of a small machine.
  const whole = useIndex({});
  const report = useAnswer("inspect", null, { isScan: true });
  const survey = useAnswer("survey", whole.state === "done" ? null : undefined, {
    isScan: true,
    decodes: true,
  });
  // Two brokers' directories rightly disagree, so they are not checked as one.
  const hasFiles = (kind === "partition" || kind === "folder") && !hasTwins && !known;
  const verified = useAnswer("verify", hasFiles && report.state === "done" ? null : undefined, {
    isScan: true,
  });

  const isOfPayloads = (it: Finding) => it.blame !== undefined;
  const keyOf = (it: Finding) => `${it.code} ${it.file} ${it.start ?? it.message}`;
  const all = [report.value?.findings, verified.value?.findings, known].flatMap((it) => it ?? []);
  const damage = [...new Map(all.map((finding) => [keyOf(finding), finding])).values()];
  const findings = [...damage, ...(survey.value?.findings.filter(isOfPayloads) ?? [])];
  const stages: [doing: string, scan: Progress][] = [
    ["Reading", report],
    ["Reading", whole],
    ["Checking keys and values", survey],
  ];
  if (hasFiles) stages.push(["Checking indexes and checkpoints", verified]);
  return {
    whole,
    report,
    survey,
    stages,
    damageIn: (folder: string) => damage.filter(({ file }) => `${file}/`.startsWith(`${folder}/`)),
    /** Errors first. */
    findings: findings.sort(
      (a, b) => Number(a.severity > b.severity) - Number(a.severity < b.severity),
    ),
    errors: damage.filter((finding) => finding.severity === "error").length,
    pills: survey.value?.verdict === "pills" ? survey.value.payloads : 0,
  };
}
