import type { Finding, Report } from "recordscope";
import { count, plural, range, time, visible } from "../format.ts";

interface Props {
  report: Report;
  onShow(position: number): void;
}

/** What the file is, what is wrong with it, and what to do. */
export function Verdict({ report, onShow }: Props) {
  const { tone, title } = headline(report);
  return (
    <section class={`card verdict ${tone}`} aria-label="Verdict">
      <header>
        <h2>{title}</h2>
        <dl>
          {facts(report).map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      </header>
      {report.findings.length > 0 && (
        <ul class="findings" aria-label="Findings">
          {report.findings.map((finding, index) => (
            <FindingItem key={index} finding={finding} onShow={onShow} />
          ))}
        </ul>
      )}
    </section>
  );
}

function FindingItem({ finding, onShow }: { finding: Finding; onShow: Props["onShow"] }) {
  const { start, end, first_offset, last_offset } = finding;
  return (
    <li>
      <div>
        <p>
          <span class={`badge ${finding.severity}`}>{finding.code}</span>{" "}
          {(first_offset ?? last_offset) !== null && (
            <strong>Offsets {range(first_offset ?? "?", last_offset ?? "?")}: </strong>
          )}
          {visible(finding.message)}
        </p>
        <p class="muted">{finding.kafka && visible(finding.kafka)}</p>
        <p>
          <strong>What to do:</strong> {visible(finding.fix)}
        </p>
      </div>
      {start !== null && end !== null && start < end && (
        <button type="button" onClick={() => onShow(start)}>
          Show bytes {range(start, end - 1)}
        </button>
      )}
    </li>
  );
}

function headline({ kind, size, findings }: Report): { tone: string; title: string } {
  const errors = findings.filter((finding) => finding.severity === "error").length;
  if (kind === "unknown") return { tone: "error", title: "Not Kafka data" };
  if (errors > 0) return { tone: "error", title: `Damaged: ${plural(errors, "error")}` };
  if (findings.length > 0) {
    return { tone: "warning", title: `Readable, with ${plural(findings.length, "warning")}` };
  }
  return { tone: "good", title: size === 0 ? "Empty file" : "No damage found" };
}

function facts(report: Report): [name: string, value: string][] {
  const { first_offset, last_offset, min_timestamp, max_timestamp, codecs } = report;
  if (report.batches === 0) return [];
  const distinct = (values: unknown[]) => [...new Set(values)].join(", ");
  const sum = (field: "size" | "uncompressed_size") =>
    codecs.reduce((total, codec) => total + codec[field], 0);
  const ratio = sum("uncompressed_size") / sum("size");
  const codecNames = distinct(codecs.map((codec) => codec.compression));
  const seconds = (milliseconds: bigint) => time(milliseconds).replace(/\.\d+$/, "");
  return [
    ["Records", count(report.records)],
    ["Offsets", range(first_offset ?? "?", last_offset ?? "?")],
    ["Magic", distinct(codecs.map((codec) => codec.magic))],
    ["Compression", codecNames === "none" ? codecNames : `${codecNames} (${ratio.toFixed(1)}×)`],
    ["Earliest (UTC)", seconds(min_timestamp ?? -1n)],
    ["Latest (UTC)", seconds(max_timestamp ?? -1n)],
  ];
}
