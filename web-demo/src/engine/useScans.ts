/** The scans that start when an input is opened, and what they have found so far. */

import type { Finding } from "recordscope";
import { tally } from "../findings.ts";
import type { Identity } from "../worker/input.ts";
import type { Overview } from "../worker/survey.ts";
import { useSession } from "./session.ts";
import { type Progress, useAnswer } from "./useAnswer.ts";
import { joinIndexes } from "./useBrowsing.ts";

export type Scans = ReturnType<typeof useScans>;

export function useScans({ kind, hasTwins }: Identity) {
  const {
    engine,
    spot: { known },
  } = useSession();
  const survey = useAnswer("survey", null, {
    isScan: true,
    decodes: true,
    merge: (last, next) => ({ ...next, index: joinIndexes(last.index, next.index) }),
  });
  // Other schemas change neither the rows nor the damage, so those stay while it is asked again.
  if (survey.state === "done") engine.kept.set("survey", survey.value);
  const settled = engine.kept.get("survey") as Overview | undefined;
  const { report, shape, index } = settled ?? survey.value ?? {};
  const whole = { ...survey, state: settled ? "done" : survey.state, value: index } as const;
  const { payloads, wanted = [] } = survey.value ?? {};
  // Two brokers' directories rightly disagree, so they are not checked as one.
  const hasFiles = (kind === "partition" || kind === "folder") && !hasTwins && !known;
  const verified = useAnswer("verify", hasFiles && settled ? null : undefined, { isScan: true });

  const isOfPayloads = (it: Finding) => it.blame !== undefined;
  const keyOf = (it: Finding) => `${it.code} ${it.file} ${it.start ?? it.message}`;
  const lists = [report?.findings ?? [], verified.value?.findings ?? [], known ?? []];
  // What two scans leave unlisted overlaps, so then the one that has found the most counts alone.
  const [most = []] = lists.toSorted(
    (a, b) => tally(b).errors - tally(a).errors || tally(b).warnings - tally(a).warnings,
  );
  const all = tally(lists.flat()).isCut ? most : lists.flat();
  const damage = [...new Map(all.map((finding) => [keyOf(finding), finding])).values()];
  const findings = [...damage, ...(payloads?.findings.filter(isOfPayloads) ?? [])];
  const stages: [doing: string, scan: Progress][] = [
    [settled ? "Checking keys and values" : "Reading", survey],
  ];
  if (hasFiles) stages.push(["Checking indexes and checkpoints", verified]);
  return {
    whole,
    report,
    shape,
    payloads,
    wanted,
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
