import type { Headline as CoreHeadline, PartProfile, Report, Shape } from "recordscope";
import { useSession } from "../../engine/session.ts";
import type { Answer, Progress } from "../../engine/useAnswer.ts";
import type { Scans } from "../../engine/useScans.ts";
import { tally } from "../../findings.ts";
import { count, encoding, plural, range, size, time } from "../../format.ts";
import { Button } from "../../widgets/controls.tsx";
import { Command, type Fact, Facts, type Tone } from "../../widgets/Data.tsx";
import { Headline, Status, Verdict } from "../../widgets/Status.tsx";
import type { Replicas } from "../../worker/directory.ts";
import type { Identity } from "../../worker/input.ts";
import { isDivergence, isTroubled } from "../directory/comparing.ts";
import { Findings } from "./Findings.tsx";
import { WantedSchemas } from "./WantedSchemas.tsx";

const SHOWN_SKIPS = 10;

interface Props {
  identity: Identity;
  scans: Scans;
  /** Where the input holds a partition twice. */
  replicas: Answer<Replicas[]> | undefined;
  tabs: string[];
}

/** What the input is, what is wrong with it, and what to do. It fills in as the scans go. */
export function LogVerdict({ identity, scans, replicas, tabs }: Props) {
  const { move } = useSession();
  const onTab = (tab: string) => move({ tab });
  const { report, shape, payloads: survey, wanted } = scans;
  const stages: Scans["stages"] = replicas
    ? [...scans.stages, ["Comparing", replicas]]
    : scans.stages;
  const [doing, current] =
    stages.find(([, it]) => it.state === "failed") ??
    stages.find(([, it]) => it.state !== "done") ??
    [];
  const all: Progress | undefined = current && {
    ...current,
    state: current.state === "idle" ? "running" : current.state,
    stop() {
      for (const [, scan] of stages) scan.stop();
    },
    retry() {
      for (const [, scan] of stages) if (["stopped", "failed"].includes(scan.state)) scan.retry();
    },
  };
  const pairs = replicas?.value ?? [];
  const worst = worstOf(scans, pairs, all === undefined);
  const isFolder = identity.kind === "folder" || identity.kind === "partition";
  const isCounted = !!worst && (worst === report?.headline || worst === survey?.headline);
  const about = [
    report &&
      report.kind !== "unknown" &&
      (isFolder || !isCounted) &&
      summary(identity, report, isCounted),
    worst === report?.headline &&
      scans.errors > tally(report?.findings ?? []).errors &&
      `With its other files and copies, there are ${plural(scans.errors, "error")}.`,
    survey &&
      worst !== survey.headline &&
      (survey.headline.tone === "error"
        ? survey.headline.text
        : survey.format && identity.kind !== "folder" && `Most values are ${encoding(survey)}.`),
    scans.findings.some(isDivergence) &&
      "Of copies that have diverged, only the one with the latest epoch is counted and listed.",
  ]
    .filter(Boolean)
    .join(" ");
  const failures = report?.traffic?.clients.flatMap((it) => Object.keys(it.errors)).length ?? 0;
  const unchecked = survey?.groups.filter((it) => it.blame !== null && it.schema_id !== null) ?? [];
  const withHeaders = report?.records_with_headers ?? 0;
  return (
    <>
      {worst ? (
        <Verdict of={all ? { ...worst, title: worst.title.replace(/:?$/, " so far") } : worst}>
          {about}
        </Verdict>
      ) : (
        <Headline {...progressOf(identity, report, all?.state)}>{about}</Headline>
      )}
      {all && <Status of={all} doing={doing ?? ""} total={identity.size ?? undefined} />}
      {report && (
        <Facts
          facts={[
            ["Read from", identity.form_title],
            ...factsOf(identity, report),
            [
              "Transactions",
              report.transactional_records > 0 && shape && (
                <Transactions key="all" {...{ shape, report }} />
              ),
            ],
            ...formats(survey ?? report),
          ]}
        />
      )}
      {failures > 0 && (
        <Button onClick={() => move({ tab: "Requests", calls: { query: { errorsOnly: true } } })}>
          Show the failed requests
        </Button>
      )}
      <Findings findings={scans.findings} />
      <WantedSchemas wanted={wanted} isShown={unchecked.every((it) => it.format === "json")} />
      {scans.errors > 0 &&
        report &&
        report.batches > 0 &&
        tabs.includes("Replicas") &&
        tabs.includes("Repair") && (
          <Button onClick={() => onTab("Repair")}>Salvage what is intact…</Button>
        )}
      {survey && survey.skips.length > 0 && (
        <details class="hint">
          <summary>Move a stuck group past the pills</summary>
          <p>
            Stop its consumers, then run the line for where it is stuck. It loses those records.
          </p>
          {survey.skips.slice(0, SHOWN_SKIPS).map((skip) => (
            <div key={skip.command}>
              <span class="muted">
                Stuck at {range(skip.first_offset, skip.last_offset)}; skips{" "}
                {plural(skip.records, "record")}
              </span>
              <Command text={skip.command} />
            </div>
          ))}
        </details>
      )}
      {withHeaders > 0 && tabs.includes("Compatibility") && (
        <div class="hint">
          <p>
            <strong>{plural(withHeaders, "record has", "records have")} headers.</strong> A consumer
            older than 0.11 loses them or stops at the first, depending on the broker.
          </p>
          <Button class="link" onClick={() => onTab("Compatibility")}>
            See who can read this
          </Button>
        </div>
      )}
    </>
  );
}

function Transactions({ shape, report }: { shape: Shape; report: Report }) {
  const { move } = useSession();
  const sum = (field: "commits" | "aborts") => shape.strip.reduce((all, it) => all + it[field], 0);
  return (
    <>
      {plural(sum("commits"), "commit")} and {plural(sum("aborts"), "abort")};{" "}
      <Button
        class="link"
        title="Count them by outcome"
        onClick={() =>
          move({ tab: "Counts", countBy: "transaction", query: undefined, selection: undefined })
        }
      >
        {plural(report.transactional_records, "record")}
      </Button>
    </>
  );
}

const TONES: Tone[] = ["plain", "good", "warning", "error"];

/** The worst of the core's verdicts on the scans. A good one counts only once all are done. */
function worstOf(scans: Scans, pairs: Replicas[], isDone: boolean): CoreHeadline | undefined {
  const [survey, verified] = [scans.payloads, scans.verified.value];
  const all = [
    ...pairs.filter(isTroubled).map((pair) => pair.report.headline),
    verified && verified.errors + verified.warnings > 0 && verified.headline,
    scans.report?.headline,
    survey?.cause && survey.headline,
  ].filter((it) => !!it);
  const [worst] = all.sort((a, b) => TONES.indexOf(b.tone) - TONES.indexOf(a.tone));
  // The checks of the folder around a partition, and comparisons, can see what its scans do not.
  const tone = scans.errors > 0 ? "error" : scans.findings.length > 0 ? "warning" : "good";
  if (worst && TONES.indexOf(tone) > TONES.indexOf(worst.tone)) {
    const title =
      tone === "error" ? plural(scans.errors, "error") : plural(scans.findings.length, "warning");
    return { tone, title, text: "" };
  }
  return isDone || worst?.tone !== "good" ? worst : undefined;
}

function progressOf({ kind }: Identity, report: Report | undefined, state?: Progress["state"]) {
  const fault = kind === "capture" ? "trouble" : "damage";
  if (state === "failed") return { tone: "warning", title: "Not read to the end" } as const;
  if (state === "stopped")
    return { tone: "plain", title: `No ${fault} in the part that was read` } as const;
  return { tone: "busy", title: report ? `No ${fault} so far` : "Reading…" } as const;
}

function summary({ kind, topic, partition }: Identity, report: Report, isCounted: boolean): string {
  const records = plural(report.records, "record");
  const contents = isCounted ? "" : `: ${records} in ${plural(report.batches, "batch", "batches")}`;
  const { traffic, partitions = [] } = report;
  if (traffic)
    return `A capture: ${plural(traffic.requests, "request")} on ${plural(traffic.connections, "connection")}, which carry ${records}.`;
  if (kind === "calls") {
    const [first] = report.messages ?? [];
    const versions = first && range(first.api_version, first.max_api_version);
    const errors = first?.errors.length ? ` It says ${first.errors.join(", ")}.` : "";
    return `Kafka’s protocol: ${first?.api} ${report.kind}, version ${versions}, with ${records}.${errors}`;
  }
  if (kind === "records") return `${records}.`;
  if (kind === "partition")
    return `${topic === null ? "A partition" : `The partition ${topic}-${partition}`}${contents}.`;
  if (kind !== "folder") return `Record batches${contents}.`;
  const own = new Set(
    partitions.map((it) => (it.topic === null ? it.folder : `${it.topic}-${it.partition}`)),
  ).size;
  const copies = own < partitions.length ? `, in ${count(partitions.length)} copies` : "";
  return `A folder of ${own > 0 ? plural(own, "partition") : "segments"}${copies}${contents}.`;
}

/** What the keys and values are taken for, where there is one topic. */
function formats({ profiles }: { profiles: PartProfile[] }): Fact[] {
  if (new Set(profiles.map((it) => it.part)).size < profiles.length) return [];
  return profiles.map(({ part, format, framing }) => [
    part === "key" ? "Keys" : "Values",
    framing && framing !== "none" ? `${format} (${framing})` : (format ?? "mixed"),
  ]);
}

function factsOf({ kind }: Identity, report: Report): Fact[] {
  const { first_offset, last_offset, min_leader_epoch, max_leader_epoch, codecs, traffic } = report;
  const utc = (at: bigint | number | null) => at !== null && time(at).replace(/\.\d+$/, "");
  if (traffic) {
    return [
      ["From (UTC)", utc(traffic.first_time)],
      ["To (UTC)", utc(traffic.last_time)],
      ["Packets", count(traffic.packets)],
      ["Clients", count(traffic.clients.length)],
    ];
  }
  if (report.batches === 0) return [];
  const distinct = (values: unknown[]) => [...new Set(values)].join(", ");
  const sum = (field: "size" | "uncompressed_size") =>
    codecs.reduce((total, codec) => total + codec[field], 0);
  const names = distinct(codecs.map((codec) => codec.compression));
  const ratio = (sum("uncompressed_size") / sum("size")).toFixed(1);
  const [isOne, isStored] = [kind !== "folder", kind !== "records"];
  return [
    ["Offsets", isOne && first_offset !== null && range(first_offset, last_offset ?? "?")],
    ["From (UTC)", utc(report.min_timestamp)],
    ["To (UTC)", utc(report.max_timestamp)],
    ["Segments", report.files > 1 && `${count(report.files)} (${size(report.size)})`],
    ["Magic", isStored && distinct(codecs.map((codec) => codec.magic))],
    ["Compression", isStored && (names === "none" ? names : `${names} (${ratio}×)`)],
    [
      "Epochs",
      isOne && min_leader_epoch !== null && range(min_leader_epoch, max_leader_epoch ?? "?"),
    ],
    ["Tombstones", report.tombstones > 0 && count(report.tombstones)],
  ];
}
