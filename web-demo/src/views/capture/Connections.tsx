import type { Traffic } from "recordscope";
import { useKept, useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { count, size, visible } from "../../format.ts";
import { Badge, Grid } from "../../widgets/Data.tsx";
import { greatest, Meter, RowTable } from "../../widgets/RowTable.tsx";
import { Split } from "../../widgets/Split.tsx";
import { Status } from "../../widgets/Status.tsx";
import { Page, Section } from "../Workspace.tsx";
import { latency } from "./Requests.tsx";

const SHOWN_CLIENTS = 200;

/** Who talks to whom, and with which versions. */
export function Connections({ traffic }: { traffic: Traffic | undefined }) {
  const { move } = useSession();
  const answer = useAnswer("connections", null, { isScan: true });
  const [selected, select] = useKept("connection", 0);
  const rows = answer.value ?? [];
  const most = greatest(rows, (it) => it.bytes);
  return (
    <>
      <div class="toolbar">
        <p class="muted">Click a connection to see its requests.</p>
        <Status of={answer} doing="Reading the calls" />
      </div>
      <Split>
        <RowTable
          label="Connections"
          rows={rows}
          selected={selected}
          onSelect={select}
          onOpen={(index) =>
            move({ tab: "Requests", calls: { query: { connection: rows[index]?.name } } })
          }
          empty={answer.state === "done" && "No connection has Kafka’s calls."}
          columns={[
            {
              title: "Client to broker",
              width: "minmax(34ch, 3fr)",
              class: "opens",
              cell: (it) => it.name,
            },
            { title: "Client id", width: "2fr", cell: (it) => visible(it.clientId ?? "") },
            { title: "Requests", width: "9ch", class: "right", cell: (it) => count(it.requests) },
            { title: "Errors", width: "6ch", class: "right", cell: (it) => count(it.errors) },
            { title: "Slowest", width: "9ch", class: "right", cell: (it) => latency(it.slowestMs) },
            {
              title: "Traffic",
              width: "minmax(10ch, 1.2fr)",
              class: "right",
              cell: (it) => (
                <Meter value={it.bytes} most={most}>
                  {size(it.bytes)}
                </Meter>
              ),
            },
          ]}
        />
        <Page>
          <Section title="Clients">
            <Grid
              label="Clients"
              titles={["Client id", "Host", "Library", "Calls", "#Requests"]}
              rows={(traffic?.clients ?? []).slice(0, SHOWN_CLIENTS).map((it) => [
                visible(it.client_id ?? "–"),
                <span key="host" class="whole">
                  {it.host}
                </span>,
                visible([it.software, it.software_version].filter(Boolean).join(" ") || "–"),
                [
                  it.apis.map((use) => `${use.api}\u00a0v${use.api_version}`).join(", "),
                  " ",
                  Object.entries(it.errors).map(([name, times]) => (
                    <Badge key={name} tone="error">
                      {name} × {times}
                    </Badge>
                  )),
                ],
                count(it.requests),
              ])}
            />
          </Section>
        </Page>
      </Split>
    </>
  );
}
