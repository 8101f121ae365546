import type { BusiestKey, BusiestProducer, Report } from "recordscope";
import type { Answer } from "../../engine/useAnswer.ts";
import { count, encoding, size, visible } from "../../format.ts";
import { Button } from "../../widgets/controls.tsx";
import { Badge, Grid } from "../../widgets/Data.tsx";
import type { Goal } from "../../worker/rows.ts";
import type { Identity, RowIndex, Survey } from "../../worker/surveys.ts";
import { Page, Section } from "../Workspace.tsx";
import { SizeChart, TimeChart } from "./charts.tsx";
import { Strip } from "./Strip.tsx";

const SHOWN_GROUPS = 50;

interface Props {
  identity: Identity;
  whole: Answer<RowIndex>;
  survey: Answer<Survey>;
  report: Report | undefined;
  go(goal: Goal): void;
}

export function ShapeView({ identity, whole, survey, report, go }: Props) {
  const shape = whole.value?.shape;
  if (!shape || !report) return <p class="note">Reading…</p>;
  const link = (offset: bigint, folder?: string) => (
    <Button class="link" onClick={() => go({ offset, folder })}>
      {`${offset}`}
    </Button>
  );
  const groups = survey.value?.groups.slice(0, SHOWN_GROUPS) ?? [];
  return (
    <Page>
      <Section title="From end to end" note="Click a place to see its records.">
        <Strip
          whole={whole}
          size={identity.size ?? 0}
          onChoose={({ file, start }) => go({ place: { file, start } })}
        />
      </Section>
      <Section title="Records over time" note="UTC">
        <TimeChart bars={shape.times} onChoose={(time) => go({ time })} />
      </Section>
      <div class="pairs">
        <Section title="Record sizes" note="Key, value and headers, uncompressed">
          <SizeChart bars={shape.sizes} />
        </Section>
        <Section title="Schema ids">
          {shape.schema_ids.length === 0 ? (
            <p class="muted">No key or value names a schema.</p>
          ) : (
            <Grid
              label="Schema ids"
              titles={["Id", "In", "#Records", "#First offset"]}
              rows={shape.schema_ids
                .slice(0, SHOWN_GROUPS)
                .map((it) => [
                  `${it.schema_id ?? "others"}`,
                  `${it.part}s`,
                  count(it.records),
                  link(it.first_offset),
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
              link(it.offset, it.file?.split("/").at(-2)),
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
              const folder = it.partition === null ? undefined : `${it.topic}-${it.partition}`;
              return [
                `${it.part}s${folder && report.files > 1 ? ` of ${visible(folder)}` : ""}`,
                [
                  encoding(it),
                  " ",
                  it.cause && (
                    <Badge key="cause" tone="error">
                      {it.cause}
                    </Badge>
                  ),
                ],
                count(it.count),
                link(it.first_offset, folder),
              ];
            })}
          />
        </Section>
      )}
    </Page>
  );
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
