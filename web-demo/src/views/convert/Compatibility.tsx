import type { CompatAnswer, CompatMatrix } from "recordscope";
import { type Spot, useKept, useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { size, visible } from "../../format.ts";
import { Choice, TextField } from "../../widgets/controls.tsx";
import { Facts, Prose } from "../../widgets/Data.tsx";
import { Status, Verdict } from "../../widgets/Status.tsx";
import { Findings } from "../verdict/Findings.tsx";
import { Page, Section } from "../Workspace.tsx";
import { describeGrowth, describeLosses } from "./losses.ts";

type Cell = CompatMatrix["matrix"][number];

const CONFIGS = {
  "compression.type": ["producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"],
  "message.downconversion.enable": ["true", "false"],
};

/** What each client gets from each broker. */
export function Compatibility() {
  const { spot, amend } = useSession();
  const { broker, client } = spot.pair ?? {};
  const setPair = (pair: Spot["pair"]) => amend({ pair });
  const [topicConfig, setConfig] = useKept<Record<string, string>>("topic config", {});
  const matrix = useAnswer("matrix", { topicConfig }, { isScan: true });
  const single = useAnswer(
    "compatibility",
    broker && client ? { broker, client, topicConfig } : undefined,
    { isScan: true },
  );
  const cells = matrix.value?.matrix ?? [];
  const brokers = [...new Set(cells.map((cell) => cell.brokers))];
  return (
    <Page>
      <div class="form">
        <TextField
          label="Broker version"
          placeholder="2.8.1"
          value={broker}
          onChange={(broker) => setPair({ broker, client })}
        />
        <TextField
          label="Client version"
          placeholder="0.10.2"
          value={client}
          onChange={(client) => setPair({ broker, client })}
        />
        {Object.entries(CONFIGS).map(([name, values]) => (
          <Choice
            key={name}
            label={name}
            value={topicConfig[name] ?? values[0] ?? ""}
            options={values.map((value) => [value, value] as const)}
            onChange={(value) => setConfig({ ...topicConfig, [name]: value })}
          />
        ))}
      </div>
      <Status of={single} doing="Checking this pair" />
      {single.value && <Single answer={single.value} />}
      <Section
        title="What each client gets from each broker"
        note="Choose a cell for the errors, the losses and the ways out."
      >
        <Status of={matrix} doing="Checking every pair" />
        {cells.length > 0 && (
          <table class="matrix" aria-label="Compatibility">
            <thead>
              <tr>
                <th>Broker \ client</th>
                {cells
                  .filter((cell) => cell.brokers === brokers[0])
                  .map((cell) => (
                    <th key={cell.clients}>{cell.clients}</th>
                  ))}
              </tr>
            </thead>
            <tbody>
              {brokers.map((name) => (
                <tr key={name}>
                  <th scope="row">{name}</th>
                  {cells
                    .filter((cell) => cell.brokers === name)
                    .map((cell) => (
                      <td key={cell.clients}>
                        <button
                          type="button"
                          class={TONES[cell.outcome]}
                          aria-label={`Broker ${cell.brokers}, client ${cell.clients}: ${outcomeOf(cell)}`}
                          aria-pressed={
                            cell.broker === single.value?.broker &&
                            cell.client === single.value.client
                          }
                          onClick={(event) => {
                            setPair({ broker: cell.broker, client: cell.client ?? undefined });
                            event.currentTarget.closest(".page")?.scrollTo(0, 0);
                          }}
                        >
                          {outcomeOf(cell)}
                        </button>
                      </td>
                    ))}
                </tr>
              ))}
            </tbody>
          </table>
        )}
        {cells.some((cell) => cell.drops_headers) && (
          <p class="muted">
            * The headers silently vanish: {visible(matrix.value?.header_names.join(", ") ?? "")}.
          </p>
        )}
      </Section>
    </Page>
  );
}

const TONES = { unchanged: "good", converted: "warning", fails: "error" } as const;

function outcomeOf(cell: Cell): string {
  return cell.outcome === "converted"
    ? `magic ${cell.magic}${cell.drops_headers ? "*" : ""}`
    : cell.outcome;
}

function Single({ answer }: { answer: CompatAnswer }) {
  const { failure, converted_size, lost, findings } = answer;
  const code = failure?.error_name
    ? `Error code ${failure.error_code} (${failure.error_name}). `
    : "";
  return (
    <section class="card explained" aria-label="This pair">
      <Verdict of={answer.headline} />
      <Facts
        facts={[
          ["Why", failure && findings[0] && <Prose key="why" text={findings[0].message} />],
          [
            "Broker’s log",
            failure?.broker_log && <code key="log">{visible(failure.broker_log)}</code>,
          ],
          ["The client", failure && <Prose key="client" text={code + failure.client_effect} />],
          [
            "To skip it",
            failure &&
              failure.resume_offset !== null &&
              `Fetch from offset ${failure.resume_offset}.`,
          ],
          [
            "Ways out",
            failure && (
              <ul key="ways" class="bullets">
                {failure.ways_out.map((way) => (
                  <li key={way}>
                    <Prose text={way} />
                  </li>
                ))}
              </ul>
            ),
          ],
          [
            "Size",
            converted_size !== null &&
              `${size(converted_size)} for ${size(answer.size)} stored (${describeGrowth(answer.size, converted_size)})`,
          ],
          ["Lost", lost && describeLosses(lost)],
        ]}
      />
      <Findings findings={findings.slice(failure ? 1 : 0)} />
    </section>
  );
}
