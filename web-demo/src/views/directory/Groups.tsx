import { useMemo } from "preact/hooks";
import type { GroupOffset, GroupsReport } from "recordscope";
import { useKept, useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { count, duration, plural, time, visible } from "../../format.ts";
import { Button, Choice, SearchBox } from "../../widgets/controls.tsx";
import { Badge, Facts, Grid, Prose } from "../../widgets/Data.tsx";
import { greatest, Meter, RowTable } from "../../widgets/RowTable.tsx";
import { Split } from "../../widgets/Split.tsx";
import { Status } from "../../widgets/Status.tsx";
import { Findings } from "../verdict/Findings.tsx";
import { Page, Section } from "../Workspace.tsx";
import { atGoal } from "../ways.ts";

const SHOWN_EVENTS = 50;

const partitionOf = (it: GroupOffset) => `${it.topic}-${it.partition}`;
const byName = (a: string, b: string) => Number(a > b) - Number(a < b);
const ORDERS = {
  Lag: (a, b) => Number(b.lag ?? -1) - Number(a.lag ?? -1),
  Group: (a, b) => byName(a.group, b.group),
  Partition: (a, b) => byName(a.topic, b.topic) || a.partition - b.partition,
} satisfies Record<string, (a: GroupOffset, b: GroupOffset) => number>;

/** Each group's commits and lag, and below them the selected one's members and history. */
export function Groups() {
  const answer = useAnswer("groups", null, { isScan: true });
  const [text, setText] = useKept("group filter", "");
  const [partition, setPartition] = useKept<string | undefined>("group partition", undefined);
  const [order, setOrder] = useKept<keyof typeof ORDERS>("group order", "Lag");
  const [selected, select] = useKept("commit", 0);
  const report = answer.value;
  const all = report?.offsets ?? [];
  const isWanted = (it: GroupOffset) =>
    (partition === undefined || partitionOf(it) === partition) &&
    (it.group.includes(text) || partitionOf(it).includes(text));
  const rows = useMemo(
    () => all.filter(isWanted).sort(ORDERS[order]),
    [report, text, partition, order],
  );
  const partitions = useMemo(
    () => [...new Set(all.toSorted(ORDERS.Partition).map(partitionOf))],
    [report],
  );
  const most = greatest(rows, (it) => Number(it.lag ?? 0));
  const line = rows[selected];
  return (
    <>
      <div class="toolbar">
        <div class="form">
          <SearchBox label="Filter by group or topic" value={text} onInput={setText} />
          <Choice
            label="Partition"
            value={partition}
            options={[[undefined, "All"], ...partitions.map((it) => [it, visible(it)] as const)]}
            onChange={setPartition}
          />
          <Choice
            label="Sort by"
            value={order}
            options={(["Lag", "Group", "Partition"] as const).map((it) => [it, it] as const)}
            onChange={setOrder}
          />
        </div>
        <Status of={answer} doing="Reading the commits" />
        {report && (
          <output>
            <Prose text={report.summary} />
          </output>
        )}
      </div>
      <Split>
        <RowTable
          label="Groups"
          rows={rows}
          selected={selected}
          onSelect={select}
          empty={report && "No commit."}
          columns={[
            { title: "Group", width: "2fr", cell: (it) => visible(it.group) },
            {
              title: "Partition",
              width: "1.6fr",
              cell: (it) => visible(partitionOf(it)),
            },
            {
              title: "Offset",
              width: "minmax(6ch, 0.9fr)",
              class: "right",
              cell: (it) => `${it.offset ?? "–"}`,
            },
            {
              title: "Log size",
              width: "minmax(8ch, 0.9fr)",
              class: "right",
              cell: (it) => `${it.log_end_offset ?? "–"}`,
            },
            {
              title: "Lag",
              width: "minmax(6ch, 1.2fr)",
              class: "right",
              cell: (it) =>
                it.lag === null ? (
                  "–"
                ) : (
                  <Meter value={Math.max(0, Number(it.lag))} most={most}>
                    {count(it.lag)}
                  </Meter>
                ),
            },
            {
              title: "Owner",
              width: "1.6fr",
              class: "muted",
              cell: (it) => visible(it.owner ?? "–"),
            },
            { title: "State", width: "minmax(14ch, 1.5fr)", cell: stateOf },
          ]}
        />
        <Page>
          {report && line && <Detail key={line.group} line={line} report={report} />}
          <Findings findings={report?.findings ?? []} />
        </Page>
      </Split>
    </>
  );
}

function stateOf({ state, reset, last_rewind }: GroupOffset) {
  return (
    <>
      {reset && reset.reason !== "no-commit" && <Badge tone="error">out of range</Badge>}
      {last_rewind && <Badge tone="warning">rewound</Badge>}
      {state}
    </>
  );
}

function Detail({ line, report }: { line: GroupOffset; report: GroupsReport }) {
  const { move } = useSession();
  const [historyOf, setHistoryOf] = useKept<string | undefined>("history", undefined);
  const wantsHistory = historyOf === line.group;
  const history = useAnswer("groupHistory", wantsHistory ? line.group : undefined, {
    isScan: true,
  });
  const group = report.groups.find((it) => it.group === line.group);
  const { offset, lag_records, lag_ms, last_rewind: rewind } = line;
  const partition = partitionOf(line);
  const timeout = (ms: number | bigint | null) => (ms === null ? "–" : duration(Number(ms)));
  const about = [
    group?.protocol,
    group?.state,
    group?.generation != null && `generation ${group.generation}`,
    group?.assignor,
  ];
  return (
    <>
      <Section
        title={visible(`${line.group} on ${partition}`)}
        note={visible(about.filter(Boolean).join(" · "))}
      >
        <Facts
          facts={[
            [
              "Left to read",
              lag_records !== null &&
                plural(lag_records, "record") +
                  (lag_ms ? `, written over ${duration(Number(lag_ms))}` : ""),
            ],
            ["Committed", line.commit_timestamp !== null && `${time(line.commit_timestamp)} UTC`],
            ["In an open transaction", line.pending_offset?.toString()],
            [
              "Last rewind",
              rewind && `From ${rewind.from} to ${rewind.to}, at ${time(rewind.timestamp)} UTC`,
            ],
            ["Metadata", line.metadata && visible(line.metadata)],
            ["On its next start", line.reset && <Prose key="reset" text={line.reset.message} />],
          ]}
        />
        <div class="actions">
          {offset !== null && Boolean(lag_records) && (
            <Button onClick={() => move(atGoal({ offset, partition }))}>
              Show its next record
            </Button>
          )}
          {!wantsHistory && (
            <Button onClick={() => setHistoryOf(line.group)}>Show the group’s history</Button>
          )}
        </div>
      </Section>
      {group && group.members.length > 0 && (
        <Grid
          label="Members"
          titles={["Member", "Host", "Partitions", "#Session timeout", "#Rebalance timeout"]}
          rows={group.members.map((it) => [
            visible(it.member_id),
            visible(it.host),
            visible(it.assignment.map((place) => place.join("-")).join(", ")),
            timeout(it.session_timeout_ms),
            timeout(it.rebalance_timeout_ms),
          ])}
        />
      )}
      <Status of={history} doing="Reading the history" />
      {history.value && (
        <Grid
          label="History"
          titles={["Time (UTC), latest first", "Event"]}
          rows={history.value
            .slice(-SHOWN_EVENTS)
            .reverse()
            .map((it) => [time(it.timestamp), visible(it.message)])}
        />
      )}
    </>
  );
}
