import type { ConvertOptions } from "recordscope";
import { outputName } from "../../assets.ts";
import { useKept, useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { plural, size, time } from "../../format.ts";
import { Button, Choice, TextField } from "../../widgets/controls.tsx";
import { Alert, Failure } from "../../widgets/Status.tsx";
import type { RecordRow } from "../../worker/record.ts";
import type { Side } from "../../worker/writing.ts";
import { contentOf, digits, headersOf, offsetOf } from "../browse/columns.tsx";
import { Findings } from "../verdict/Findings.tsx";
import { Page, Section } from "../Workspace.tsx";
import { describeGrowth, describeLosses } from "./losses.ts";
import { Output } from "./Output.tsx";

const MAGICS = [
  [0, "Magic 0, to 0.9"],
  [1, "Magic 1, 0.10"],
  [2, "Magic 2, 0.11+"],
] as const;
const CODECS = [
  [undefined, "As it is"],
  ["none", "none"],
  ["gzip", "gzip"],
  ["snappy", "snappy"],
  ["lz4", "lz4"],
  ["zstd", "zstd"],
] as const;
const HEADERS = [
  [undefined, "Drop them"],
  ["refuse", "Refuse"],
] as const;

/** A conversion, before and after side by side. */
export function Convert() {
  const { engine } = useSession();
  const [options, setOptions] = useKept<ConvertOptions>("conversion", { magic: 1 });
  const [from, setFrom] = useKept("preview from", "");
  const [asked, setAsked] = useKept<ConvertOptions | undefined>("asked conversion", undefined);
  const isOffset = /^\d{0,18}$/.test(from);
  const filters = { fromOffset: from && isOffset ? BigInt(from) : undefined };
  const comparison = useAnswer("compare", { filters, options }, { isScan: true, decodes: true });
  const whole = useAnswer("convertAll", asked === options ? asked : undefined, { isScan: true });
  const { before, after, report, findings = [] } = comparison.value ?? {};
  return (
    <Page>
      <div class="form">
        <Choice
          label="Convert to"
          value={options.magic}
          options={MAGICS}
          onChange={(magic) => setOptions({ ...options, magic })}
        />
        <Choice
          label="Compression"
          value={options.compression}
          options={CODECS}
          onChange={(compression) => setOptions({ ...options, compression })}
        />
        <Choice
          label="Headers"
          value={options.headers}
          options={HEADERS}
          onChange={(headers) => setOptions({ ...options, headers })}
        />
        <TextField
          label="Preview from offset"
          placeholder="The start"
          value={from}
          onChange={setFrom}
        />
        <Button class="primary" onClick={() => setAsked(options)}>
          Convert all
        </Button>
      </div>
      {!isOffset && <Alert text={`\`${from}\` is not an offset.`} />}
      <Output answer={whole} name={outputName(engine.source.name, `-v${options.magic}.log`)}>
        {whole.value?.report && (
          <output>
            {plural(whole.value.report.records, "record")} written. Lost:{" "}
            {describeLosses(whole.value.report.lost, whole.value.findings)}.
          </output>
        )}
      </Output>
      <Failure of={comparison} />
      {comparison.state === "running" && <p class="muted loading">Converting…</p>}
      {!after && !whole.value && <Findings findings={findings} />}
      {before && after && report && (
        <Section
          title={`Preview of ${plural(before.rows.length, "record")}`}
          note={`Lost: ${describeLosses(report.lost, findings)}.`}
        >
          <SideBySide before={before} after={after} />
          {!whole.value && <Findings findings={findings} />}
        </Section>
      )}
    </Page>
  );
}

function SideBySide({ before, after }: { before: Side; after: Side }) {
  let next = 0;
  // A conversion keeps the order and only drops records.
  const pairs = before.rows.map(
    (row) =>
      [row, after.rows[next]?.offset === row.offset ? after.rows[next++] : undefined] as const,
  );
  const title = (side: Side) => `magic ${side.magics.join(", ") || "–"}, ${size(side.size)}`;
  const cells = (row: RecordRow, other?: RecordRow) => {
    const lost = (has: (row: RecordRow) => boolean) =>
      other && has(row) && !has(other) ? "lost" : undefined;
    return (
      <>
        <td class={lost((it) => it.timestamp !== -1n) ?? "muted"} title={time(row.timestamp)}>
          {time(row.timestamp).replace(/^.* /, "")}
        </td>
        <td class={lost((it) => it.headers.length > 0)}>{headersOf(row)}</td>
        <td>{contentOf(row)}</td>
      </>
    );
  };
  return (
    <table
      class="grid sides mono"
      aria-label="Before and after"
      style={{ "--digits": digits(before.rows.at(-1)?.offset, 6) }}
    >
      <colgroup>
        {["offset", "time", "headers", "value", "time", "headers", "value"].map((name, index) => (
          <col key={index} class={`col-${name}`} />
        ))}
      </colgroup>
      <thead>
        <tr>
          <td />
          <th colSpan={3}>
            <strong>Before:</strong> {title(before)}
          </th>
          <th colSpan={3}>
            <strong>After:</strong> {title(after)} ({describeGrowth(before.size, after.size)})
          </th>
        </tr>
        <tr>
          {["Offset", "Time", "Headers", "Value", "Time", "Headers", "Value"].map((name, index) => (
            <th key={index}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {pairs.map(([stored, converted], index) => (
          <tr key={index}>
            <td>{offsetOf(stored)}</td>
            {cells(stored, converted)}
            {converted ? (
              cells(converted)
            ) : (
              <td colSpan={3} class="lost">
                dropped
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
