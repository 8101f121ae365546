import type { BusiestKey, BusiestProducer, PayloadGroup } from "recordscope";
import { useSession } from "../../engine/session.ts";
import type { Scans } from "../../engine/useScans.ts";
import { count, encoding, size, time, visible } from "../../format.ts";
import { partitionName } from "../../inputs/goal.ts";
import { Button } from "../../widgets/controls.tsx";
import { Badge, Grid } from "../../widgets/Data.tsx";
import type { Identity } from "../../worker/input.ts";
import { Page, Section } from "../Workspace.tsx";
import { atGoal } from "../ways.ts";
import { SizeChart, TimeChart } from "./charts.tsx";
import { Strip } from "./Strip.tsx";

const SHOWN_GROUPS = 50;

export function ShapeView({ identity, scans }: { identity: Identity; scans: Scans }) {
  const { move } = useSession();
  const { shape, report, payloads, whole } = scans;
  if (!shape || !report) return <p class="note">Reading…</p>;
  const isOne = identity.kind === "batches" || identity.kind === "partition";
  const placeOf = (it: PayloadGroup) =>
    isOne || it.partition === null ? undefined : partitionName({ ...it, file: null });
  /** In a capture, a large record has its partition in place of a file. */
  function partitionOf(file: string | null) {
    const block = whole.value?.blocks.find((it) => it.start !== null && it.file === file);
    return isOne
      ? undefined
      : block
        ? partitionName(block)
        : identity.kind === "capture"
          ? (file ?? undefined)
          : undefined;
  }
  const link = (offset: bigint, partition: string | undefined) =>
    offset >= 0 && (
      <Button class="link" onClick={() => move(atGoal({ offset, partition }))}>
        {partition && `${visible(partition)} · `}
        {`${offset}`}
      </Button>
    );
  // Timestamps may be in any order, so only a filter shows the records of a column.
  const showTimes = (since: bigint, until: bigint) =>
    move({
      ...atGoal({}),
      goal: undefined,
      selection: undefined,
      query: { since: time(since), until: time(until) },
    });
  const groups = payloads?.groups.slice(0, SHOWN_GROUPS) ?? [];
  const ids = idsOf(payloads?.groups ?? []);
  return (
    <Page>
      <Section title="From end to end" note="Click a place to see its records.">
        <Strip scans={scans} identity={identity} />
      </Section>
      <Section title="Records over time" note="UTC. Click a column to see its records.">
        <TimeChart bars={shape.times} onChoose={showTimes} />
      </Section>
      <div class="pairs">
        <Section title="Record sizes" note="Key, value and headers, uncompressed">
          <SizeChart bars={shape.sizes} />
        </Section>
        <Section title="Schema ids">
          {ids.length === 0 ? (
            <p class="muted">No key or value names a schema.</p>
          ) : (
            <Grid
              label="Schema ids"
              titles={["Id", "In", "#Records", "#First offset"]}
              rows={ids
                .slice(0, SHOWN_GROUPS)
                .map((it) => [
                  `${it.schema_id}`,
                  `${it.part}s`,
                  count(it.count),
                  link(it.first_offset, placeOf(it)),
                ])}
            />
          )}
        </Section>
        <Section title="Codecs">
          <Grid
            label="Codecs"
            titles={["Format", "#Batches", "#Records", "#Stored", "#Ratio"]}
            rows={report.codecs.map((it) => [
              `v${it.magic} ${it.compression}`,
              count(it.batches),
              count(it.records),
              size(it.size),
              `${it.ratio.toFixed(1)}×`,
            ])}
          />
        </Section>
        <Section title="Largest records">
          <Grid
            label="Largest records"
            titles={["Key", "#Size", "#Offset"]}
            rows={report.largest_records.map((it) => [
              keyOf(it.key),
              size(it.size),
              link(it.offset, partitionOf(it.file)),
            ])}
          />
        </Section>
        <BusiestOf title="Busiest keys" column="Key" items={report.busiest_keys} />
        <BusiestOf
          title="Busiest producers"
          column="Producer id"
          items={report.busiest_producers}
        />
      </div>
      {groups.length > 0 && (
        <Section title="Kinds of keys and values">
          <Grid
            label="Kinds of keys and values"
            titles={["In", "Encoding", "#Records", "#First offset"]}
            rows={groups.map((it) => {
              return [
                `${it.part}s`,
                [
                  encoding(it),
                  " ",
                  it.cause && (
                    <Badge key="cause" tone={it.blame === "reader" ? "warning" : "error"}>
                      {it.cause}
                    </Badge>
                  ),
                ],
                count(it.count),
                link(it.first_offset, placeOf(it)),
              ];
            })}
          />
        </Section>
      )}
    </Page>
  );
}

/** For each id in keys and in values, its first group with the count of them all. */
function idsOf(groups: PayloadGroup[]): PayloadGroup[] {
  const firsts = new Map<string, PayloadGroup>();
  for (const group of groups.filter((it) => it.schema_id !== null)) {
    const key = `${group.part} ${group.schema_id}`;
    const first = firsts.get(key);
    firsts.set(key, first ? { ...first, count: first.count + group.count } : group);
  }
  return [...firsts.values()];
}

function keyOf(key: string | bigint | null) {
  return <span class={key === null ? "mono data-null" : "mono"}>{visible(`${key}`)}</span>;
}

function BusiestOf({
  title,
  column,
  items,
}: {
  title: string;
  column: string;
  items: (BusiestKey | BusiestProducer)[];
}) {
  if (items.length === 0) return null;
  const rows = items.map((it) => [
    keyOf(it.id),
    `${it.exact ? "" : "≥ "}${count(it.records)}`,
    size(it.size),
  ]);
  return (
    <Section title={title}>
      <Grid label={title} titles={[column, "#Records", "#Size"]} rows={rows} />
    </Section>
  );
}
