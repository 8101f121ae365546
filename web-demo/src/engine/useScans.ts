/** The scans that start when an input is opened, and what they have found so far. */

import type { Finding } from "recordscope";
import { tally } from "../findings.ts";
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
  const lists = [report.value?.findings ?? [], verified.value?.findings ?? [], known ?? []];
  // What two scans leave unlisted overlaps, so then the one that has found the most counts alone.
  const [most = []] = lists.toSorted(
    (a, b) => tally(b).errors - tally(a).errors || tally(b).warnings - tally(a).warnings,
  );
  const all = tally(lists.flat()).isCut ? most : lists.flat();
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
    verified,
    stages,
    /** Undefined if some of it may be unlisted. */
    damageIn: (folder: string) =>
      tally(damage).isCut
        ? undefined
        : damage.filter(({ file }) => `${file}/`.startsWith(`${folder}/`)),
    /** Errors first. */
    findings: findings.sort(
      (a, b) => Number(a.severity > b.severity) - Number(a.severity < b.severity),
    ),
    errors: tally(damage).errors,
  };
}
