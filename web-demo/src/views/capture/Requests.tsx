import { useState } from "preact/hooks";
import type { Request, Traffic } from "recordscope";
import { useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { count, plural, size, time, visible } from "../../format.ts";
import { Button, Check, Choice } from "../../widgets/controls.tsx";
import { Badge, Facts } from "../../widgets/Data.tsx";
import { greatest, Meter, RowTable } from "../../widgets/RowTable.tsx";
import { Split } from "../../widgets/Split.tsx";
import { Status } from "../../widgets/Status.tsx";
import { MAX_LISTED, type RequestQuery } from "../../worker/capture.ts";
import { BytesPane } from "../bytes/BytesPane.tsx";
import { atGoal } from "../ways.ts";

const LATENCIES = [
  [undefined, "Any"],
  [10, "10 ms or more"],
  [100, "100 ms or more"],
  [1000, "1 s or more"],
] as const;
const SHOWN_PLACES = 100;

export const latency = (ms: number) => `${ms.toFixed(ms < 100 ? 1 : 0)} ms`;

/** The calls in a capture, and below them the selected one's request or response, field by field. */
export function Requests({ traffic }: { traffic: Traffic | undefined }) {
  const { spot, move, amend } = useSession();
  const { query = {}, row, frame } = spot.calls ?? {};
  const answer = useAnswer("requests", query, {
    isScan: true,
    merge: (last, next) => last.concat(next),
  });
  const rows = answer.value ?? [];
  const most = greatest(rows, (it) => it.latency_ms ?? 0);
  const apis = [
    ...new Set(traffic?.clients.flatMap((client) => client.apis.map((it) => it.api))),
  ].sort();
  const selected =
    row ??
    Math.max(
      0,
      rows.findIndex((it) => it.frame === frame || it.response_frame === frame),
    );
  const call = rows[selected];
  const change = (changes: RequestQuery) => move({ calls: { query: { ...query, ...changes } } });
  return (
    <>
      <div class="toolbar">
        <div class="form">
          <Choice
            label="API"
            value={query.api}
            options={[[undefined, "All"], ...apis.map((api) => [api, api] as const)]}
            onChange={(api) => change({ api })}
          />
          <Choice
            label="Latency"
            value={query.minLatencyMs}
            options={LATENCIES}
            onChange={(minLatencyMs) => change({ minLatencyMs })}
          />
          <Check
            checked={query.errorsOnly ?? false}
            onChange={(errorsOnly) => change({ errorsOnly })}
          >
            Only with errors
          </Check>
          {query.connection && (
            <Button icon="close" class="chosen" onClick={() => change({ connection: undefined })}>
              {query.connection}
            </Button>
          )}
          <span class="spacer" />
          <output class="check">
            {rows.length === MAX_LISTED
              ? `The first ${count(MAX_LISTED)}; narrow the filters for later ones`
              : plural(rows.length, "request")}
          </output>
        </div>
        <Status of={answer} doing="Reading the calls" />
      </div>
      <Split>
        <RowTable
          label="Requests"
          rows={rows}
          selected={selected}
          onSelect={(row) => amend({ calls: { query, row } })}
          rowClass={(it) => (it.errors.length > 0 ? "bad" : undefined)}
          empty={answer.state === "done" && "No request."}
          columns={[
            { title: "Frame", width: "6ch", class: "right muted", cell: (it) => it.frame },
            {
              title: "Time (UTC)",
              width: "12ch",
              class: "muted",
              cell: (it) => time(it.time).replace(/^.* /, ""),
            },
            {
              title: "Client",
              width: "minmax(8ch, 1fr)",
              cell: (it) => visible(it.client_id ?? ""),
            },
            { title: "Call", width: "20ch", cell: (it) => `${it.api} v${it.api_version}` },
            {
              title: "Latency",
              width: "11ch",
              class: "right",
              cell: (it) =>
                it.latency_ms === null ? (
                  "–"
                ) : (
                  <Meter value={it.latency_ms} most={most}>
                    {latency(it.latency_ms)}
                  </Meter>
                ),
            },
            { title: "About", width: "3fr", cell: (it) => [errorsOf(it), placesOf(it, 4)] },
          ]}
        />
        {call ? (
          <Call key={frame} call={call} startsWithResponse={frame === call.response_frame} />
        ) : (
          <div />
        )}
      </Split>
    </>
  );
}

function errorsOf({ errors }: Request) {
  return [...new Set(errors.map((error) => error.name))].map((name) => (
    <Badge key={name} tone="error">
      {name}
    </Badge>
  ));
}

function placesOf({ group, partitions }: Request, most: number): string {
  const places = partitions
    .slice(0, most)
    .map(
      ({ topic, topic_id, partition, offset }) =>
        `${topic ?? topic_id}${partition === null ? "" : `-${partition}`}${offset === null ? "" : ` at ${offset}`}`,
    );
  return visible(
    [group && `group ${group}`, ...places, partitions.length > most && "…"]
      .filter(Boolean)
      .join(", "),
  );
}

function Call({ call, startsWithResponse }: { call: Request; startsWithResponse: boolean }) {
  const { move } = useSession();
  const showRecords = () => move(atGoal({ frames: [call.frame, call.response_frame] }));
  const [wantsResponse, setWantsResponse] = useState(startsWithResponse);
  const frame = (wantsResponse && call.response_frame) || call.frame;
  const message = (isResponse: boolean, at: number | null, bytes: number | null) =>
    at !== null && (
      <Button class="link" onClick={() => setWantsResponse(isResponse)}>
        {`${size(bytes ?? 0)} in frame ${at}${at === frame ? " (shown)" : ""}`}
      </Button>
    );
  const summary = (
    <section class="record" aria-label="Selected call" tabIndex={0}>
      <Facts
        facts={[
          ["Call", `${call.api} v${call.api_version}, correlation id ${call.correlation_id}`],
          ["Connection", call.connection],
          ["Request", message(false, call.frame, call.request_size)],
          [
            "Response",
            message(true, call.response_frame, call.response_size) ||
              (call.acks === 0 ? "None, with acks=0" : "Not in the capture"),
          ],
          ["Errors", call.errors.length > 0 && errorsOf(call)],
          ["About", placesOf(call, SHOWN_PLACES)],
          [
            "Records",
            call.partitions.some((it) => it.records_size > 0) && (
              <Button key="records" class="link" onClick={showRecords}>
                Show its records
              </Button>
            ),
          ],
          ["Note", call.incomplete && "Some of its bytes are not in the capture."],
        ]}
      />
    </section>
  );
  return (
    <BytesPane
      target={{
        place: { file: null, start: 0, frame: frame ?? undefined },
        summary: ["Call", summary],
      }}
    />
  );
}
