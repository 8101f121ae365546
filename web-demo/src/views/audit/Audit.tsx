import type { TopicAudit } from "recordscope";
import { useKept } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { count, plural, size, time, visible } from "../../format.ts";
import { Choice, TextField } from "../../widgets/controls.tsx";
import { Facts, Grid, Prose } from "../../widgets/Data.tsx";
import { Status, Verdict } from "../../widgets/Status.tsx";
import type { AuditArgs } from "../../worker/audit.ts";
import { Findings } from "../verdict/Findings.tsx";
import { Page, Section } from "../Workspace.tsx";
import { Copy } from "./Copy.tsx";

const SHOWN_SEGMENTS = 200;

/** Duplicates, order, keys, retention and cost. */
export function Audit({ size: total }: { size: number | null }) {
  const [args, setArgs] = useKept<AuditArgs>("audit", {});
  const [chosen, choose] = useKept("audited topic", 0);
  const answer = useAnswer("audit", args, { isScan: true, decodes: true });
  const report = answer.value;
  const topics = report?.topics ?? [];
  const topic = topics[chosen];
  const column = (label: string, name: keyof AuditArgs, placeholder: string) => (
    <TextField
      {...{ label, placeholder }}
      value={args[name] ?? ""}
      onChange={(it) => setArgs({ ...args, [name]: it || undefined })}
    />
  );
  return (
    <Page>
      <div class="form">
        {column("Same event if equal", "identity", "value.order_id")}
        {column("In the order of", "orderBy", "timestamp")}
      </div>
      <Status of={answer} doing="Auditing" total={total ?? undefined} />
      {report && (
        <section class="card explained" aria-label="Audit">
          <Verdict of={report.headline} />
          <Findings findings={report.findings} />
          {report.notes.map((it) => (
            <p key={it} class="muted">
              <Prose text={it} />
            </p>
          ))}
        </section>
      )}
      {topics.length > 1 && (
        <div class="form fitted">
          <Choice
            label="Topic, by size"
            value={chosen}
            options={topics.map((it, at) => [at, `${visible(it.topic ?? "")}: ${size(it.size)}`])}
            onChange={choose}
          />
        </div>
      )}
      {topic && <Topic topic={topic} />}
      <Copy hasTopics={topics.length > 1} />
    </Page>
  );
}

function Topic({ topic }: { topic: TopicAudit }) {
  const { cost, partitions } = topic;
  const placed = topic.partitioning.map((it) => `${it.partitioner} over ${it.partitions}`);
  const hot = topic.hot_keys.map((it) => `${it.key} (${count(it.records)})`);
  const segments = partitions.flatMap(({ partition, segments }) =>
    segments.map((it) => [
      partition,
      `${it.first_offset}`,
      size(it.size),
      time(it.largest_timestamp),
    ]),
  );
  return (
    <>
      <Section title="Keys and partitions">
        <Facts
          facts={[
            ["Placed by", placed.join(", ")],
            ["Busiest keys", visible(hot.join(", "))],
            ...Object.entries(topic.settings).map(([name, it]): [string, string] => [
              name,
              visible(it),
            ]),
          ]}
        />
        <Grid
          label="Audited partitions"
          titles={["#Partition", "#Records", "#Size", "#Tombstones", "#Dirty"]}
          rows={partitions.map((it) => [
            it.partition,
            count(it.records),
            size(it.size),
            count(it.tombstones),
            it.dirty_share !== null && `${Math.round(100 * it.dirty_share)}%`,
          ])}
        />
      </Section>
      {cost && (
        <>
          <Section title="Cost" note={`Measured on ${plural(cost.sampled_records, "record")}.`}>
            <Facts
              facts={[
                ["Keys", size(cost.keys)],
                ["Values", size(cost.values)],
                ["Headers", size(cost.headers)],
                ["Overhead", size(cost.overhead)],
              ]}
            />
            <Grid
              label="Estimates"
              titles={["Codec", "#These batches", "#Batches of 64 KiB"]}
              rows={cost.estimates.map((it) => [
                it.compression,
                size(it.size),
                size(it.size_batched),
              ])}
            />
          </Section>
          <Section
            title="Segments"
            note={segments.length > SHOWN_SEGMENTS && `The first ${SHOWN_SEGMENTS}.`}
          >
            <Grid
              label="Segments by age"
              titles={["#Partition", "#From offset", "#Size", "Largest timestamp"]}
              rows={segments.slice(0, SHOWN_SEGMENTS)}
            />
          </Section>
        </>
      )}
    </>
  );
}
