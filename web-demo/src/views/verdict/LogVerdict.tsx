import type { Finding, Report } from "recordscope";
import type { Answer } from "../../engine/useAnswer.ts";
import { count, encoding, plural, range, size, time } from "../../format.ts";
import { Button } from "../../widgets/controls.tsx";
import { Command, type Fact, Facts, type Tone } from "../../widgets/Data.tsx";
import { Failure, Headline, Status } from "../../widgets/Status.tsx";
import type { Identity, RowIndex, Survey } from "../../worker/surveys.ts";
import { Findings, type OnShow } from "./Findings.tsx";
import { WantedSchemas } from "./WantedSchemas.tsx";

const SHOWN_SKIPS = 10;
const KINDS: Record<string, string> = {
  batches: "Record batches",
  partition: "A partition",
  folder: "A folder of segments",
};

interface Props {
  identity: Identity;
  report: Answer<Report>;
  whole: Answer<RowIndex>;
  survey: Answer<Survey>;
  onShow: OnShow;
  onTab(tab: string): void;
}

/** What the input is, what is wrong with it, and what to do. It fills in as the scans go. */
export function LogVerdict({ identity, report, whole, survey, onShow, onTab }: Props) {
  const scans = [report, whole, survey];
  const pills = survey.value?.groups.filter((group) => group.cause) ?? [];
  const isPill = (finding: Finding) =>
    finding.start === null && pills.some((it) => it.cause === finding.code);
  const findings = [
    ...(report.value?.findings ?? []),
    ...(survey.value?.findings.filter(isPill) ?? []),
  ];
  const pillCount = pills.reduce((sum, group) => sum + group.count, 0);
  const stop = () => {
    for (const scan of scans) scan.stop();
  };
  const retry = () => {
    for (const scan of scans) if (scan.state === "stopped" || scan.state === "failed") scan.retry();
  };
  const failed = scans.find((scan) => scan.state === "failed");
  const current = scans.find((scan) => scan.state !== "done");
  const [tone, title] = headline(report.value, pillCount, (failed ?? current)?.state ?? "done");
  const withHeaders = report.value?.records_with_headers ?? 0;
  const skips = survey.value?.skips ?? [];
  return (
    <>
      <Headline tone={tone} title={title}>
        {report.value && report.value.batches > 0 && summary(report.value, survey.value)}
      </Headline>
      {failed ? (
        <Failure of={{ ...failed, retry }} />
      ) : (
        current && (
          <Status
            of={{ ...current, stop, retry }}
            doing={current === survey ? "Checking keys and values" : "Reading"}
            total={identity.size}
          />
        )
      )}
      {report.value && <Facts facts={factsOf(report.value)} />}
      <WantedSchemas ids={survey.value?.wanted ?? []} onAdd={() => onTab("Schemas")} />
      <Findings findings={findings} onShow={onShow} />
      {skips.length > 0 && (
        <details class="hint">
          <summary>Move a stuck group past the pills</summary>
          <p>
            Stop its consumers, then run the line for where it is stuck. It loses those records.
          </p>
          {skips.slice(0, SHOWN_SKIPS).map((skip) => (
            <div key={skip.command}>
              <span class="muted">Stuck at {range(skip.first_offset, skip.last_offset)}</span>
              <Command text={skip.command} />
            </div>
          ))}
        </details>
      )}
      {withHeaders > 0 && (
        <div class="hint">
          <p>
            <strong>{plural(withHeaders, "record has", "records have")} headers.</strong> A consumer
            older than 0.11 loses them or stops at the first, depending on the broker.
          </p>
          <Button class="link" onClick={() => onTab("Compatibility")}>
            See which clients can read this
          </Button>
        </div>
      )}
    </>
  );
}

function headline(
  report: Report | undefined,
  pills: number,
  state: Answer<Report>["state"],
): [Tone | "busy", string] {
  const findings = report?.findings ?? [];
  const errors = findings.filter((finding) => finding.severity === "error").length;
  const soFar = state === "done" ? "" : " so far";
  if (report?.kind === "unknown") return ["error", "Not Kafka data"];
  if (errors > 0) return ["error", `Damaged: ${plural(errors, "error")}${soFar}`];
  if (pills > 0) return ["error", `${plural(pills, "poison pill")}${soFar}`];
  if (findings.length > 0)
    return ["warning", `Readable, with ${plural(findings.length, "warning")}${soFar}`];
  if (state === "done") return ["good", report?.size === 0 ? "Empty" : "No damage found"];
  if (state === "failed") return ["warning", "Not read to the end"];
  if (state === "stopped") return ["plain", "No damage in the part that was read"];
  return ["busy", report ? "No damage so far" : "Reading…"];
}

function summary(report: Report, survey: Survey | undefined): string {
  const contents = `${plural(report.records, "record")} in ${plural(report.batches, "batch", "batches")}`;
  const usual = survey?.format ? ` Most values are ${encoding(survey)}.` : "";
  return `${KINDS[report.kind] ?? "Kafka data"}: ${contents}.${usual}`;
}

function factsOf(report: Report): Fact[] {
  const { first_offset, last_offset, min_leader_epoch, max_leader_epoch, codecs } = report;
  if (report.batches === 0) return [];
  const distinct = (values: unknown[]) => [...new Set(values)].join(", ");
  const sum = (field: "size" | "uncompressed_size") =>
    codecs.reduce((total, codec) => total + codec[field], 0);
  const names = distinct(codecs.map((codec) => codec.compression));
  const ratio = (sum("uncompressed_size") / sum("size")).toFixed(1);
  const utc = (at: bigint | null) => at !== null && `${time(at).replace(/\.\d+$/, "")} UTC`;
  return [
    ["Offsets", first_offset !== null && range(first_offset, last_offset ?? "?")],
    ["Earliest", utc(report.min_timestamp)],
    ["Latest", utc(report.max_timestamp)],
    ["Segments", report.files > 1 && `${count(report.files)}, ${size(report.size)}`],
    ["Magic", distinct(codecs.map((codec) => codec.magic))],
    ["Compression", names === "none" ? names : `${names} (${ratio}×)`],
    [
      "Leader epochs",
      min_leader_epoch !== null && range(min_leader_epoch, max_leader_epoch ?? "?"),
    ],
    [
      "Transactional",
      report.transactional_records > 0 && plural(report.transactional_records, "record"),
    ],
    ["Tombstones", report.tombstones > 0 && count(report.tombstones)],
  ];
}
