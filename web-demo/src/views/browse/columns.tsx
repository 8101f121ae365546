/** How records and batches are shown in a table. */

import type { Report } from "recordscope";
import { count, formatTitle, range, size, time, visible } from "../../format.ts";
import { folderOf } from "../../inputs/goal.ts";
import { type Path, pathName } from "../../inputs/paths.ts";
import { Badge, Data } from "../../widgets/Data.tsx";
import type { Column } from "../../widgets/Table.tsx";
import type { Identity } from "../../worker/input.ts";
import type { PartRow, RecordRow } from "../../worker/record.ts";
import type { BatchRow } from "../../worker/rows.ts";

const TIME_WIDTH = "23ch";

export const digits = (number: bigint | number | null | undefined, least: number) =>
  Math.max(least, `${number ?? ""}`.length);

/** A column that the input has nothing for is left out. */
export function recordColumns(
  { kind }: Identity,
  report: Report | undefined,
  added: Path[],
  onRemove: (path: Path) => void,
): (Column<RecordRow> | false)[] {
  const hasPartitions = kind !== "batches" && kind !== "partition";
  const hasKeys = !report || report.null_keys + report.control_records < report.records;
  return [
    hasPartitions && {
      title: "Partition",
      width: "minmax(15ch, 1.6fr)",
      cell: (row) => visible(placeOf(row)),
    },
    kind === "capture" && {
      title: "Client",
      width: "minmax(16ch, 1.6fr)",
      cell: (row) => [<Badge key="api">{row.api}</Badge>, visible(row.client ?? "")],
    },
    {
      title: "Offset",
      width: `${digits(report?.last_offset, 6)}ch`,
      class: "right",
      cell: offsetOf,
    },
    { title: "Time (UTC)", width: TIME_WIDTH, class: "muted", cell: (row) => time(row.timestamp) },
    hasKeys && {
      title: "Key",
      width: "minmax(7ch, 1fr)",
      cell: (row) => !row.control && <Part part={row.key} />,
    },
    ...added.map((path, index) => ({
      title: visible(pathName(path)),
      width: "minmax(10ch, 1.6fr)",
      onRemove: () => onRemove(path),
      cell: (row: RecordRow) => row.cells[index] && <Data shown={row.cells[index]} />,
    })),
    { title: "Value", width: "minmax(12ch, 4fr)", cell: contentOf },
    Boolean(report?.records_with_headers) && {
      title: "Headers",
      width: "minmax(7ch, 1fr)",
      cell: headersOf,
    },
    kind !== "capture" && {
      title: "Size",
      width: "9ch",
      class: "right muted",
      cell: (row) => size(row.size),
    },
  ];
}

/** Its partition. Where the input has several log directories, its folder says which. */
export function placeOf({ partition, file }: RecordRow): string {
  const folder = folderOf(file);
  return folder?.endsWith(`/${partition}`) ? folder : partition;
}

export function recordClass({ key, value }: RecordRow): string | undefined {
  return [key, value].some((it) => it.problem && !it.problem.isReaders) ? "bad" : undefined;
}

export function offsetOf(row: RecordRow) {
  return row.offset === null ? <span class="data-null">none</span> : `${row.offset}`;
}

/** What sets a record apart from data that consumers can rely on. */
export function markOf({ refused, transaction }: RecordRow) {
  if (refused) {
    const meaning = `The broker answered ${refused}, so it may not be in the log.`;
    return { name: "refused", tone: "error", meaning } as const;
  }
  if (transaction === "aborted") {
    const meaning = "Its transaction was aborted, so read_committed consumers never get it.";
    return { name: "aborted", tone: "error", meaning } as const;
  }
  if (transaction !== "open") return undefined;
  const meaning = "Nothing here tells how its transaction ended: it may be committed or aborted.";
  return { name: "open", tone: "warning", meaning } as const;
}

export function contentOf(row: RecordRow) {
  const { control, value } = row;
  const mark = markOf(row);
  if (!control) {
    return (
      <span class={mark?.name}>
        {mark && <Badge tone={mark.tone}>{mark.name}</Badge>}
        <Part part={value} />
      </span>
    );
  }
  return (
    <>
      <Badge tone={control === "abort" ? "warning" : control === "commit" ? "good" : "plain"}>
        {visible(control)}
      </Badge>
      <span class="muted">
        {value.text.replace(/^{"type":"\w+",|["{}]/g, "").replace(/[:,]/g, "$& ")}
      </span>
    </>
  );
}

export function headersOf(row: RecordRow) {
  return row.headers.map(([name, value], index) => (
    <span key={index}>
      <span class="muted">{`${index > 0 ? ", " : ""}${name}=`}</span>
      <Data shown={value} />
    </span>
  ));
}

function Part({ part }: { part: PartRow }) {
  return (
    <>
      <PartBadge part={part} />
      <Data shown={part} />
    </>
  );
}

export function PartBadge({ part: { problem, schemaId, format } }: { part: PartRow }) {
  if (problem) return <Badge tone={problem.isReaders ? "warning" : "error"}>{problem.cause}</Badge>;
  if (schemaId === null) return null;
  const id = schemaId.length > 20 ? `${schemaId.slice(0, 8)}…` : schemaId;
  return format === "base64" ? (
    <Badge tone="warning">needs schema {id}</Badge>
  ) : (
    <Badge>
      {formatTitle(format ?? "")} {id}
    </Badge>
  );
}

export function batchColumns(report: Report | undefined): (Column<BatchRow> | false)[] {
  const offsets = `${2 * digits(report?.last_offset, 3) + 1}ch`;
  return [
    (report?.files ?? 1) > 1 && {
      title: "Segment",
      width: "minmax(10ch, 1.5fr)",
      class: "muted",
      cell: segmentOf,
    },
    {
      title: "Position",
      width: `${digits(report?.size, 8)}ch`,
      class: "right muted",
      cell: (row) => row.position,
    },
    { title: "Offsets", width: offsets, cell: (row) => range(row.base_offset, row.last_offset) },
    { title: "Records", width: "8ch", class: "right", cell: (row) => count(row.record_count) },
    { title: "Size", width: "9ch", class: "right", cell: (row) => size(row.size) },
    { title: "Format", width: "9ch", cell: (row) => `v${row.magic} ${row.compression}` },
    {
      title: "Epoch",
      width: "6ch",
      class: "right",
      cell: (row) => row.partition_leader_epoch >= 0 && row.partition_leader_epoch,
    },
    {
      title: "Latest time (UTC)",
      width: `minmax(0, ${TIME_WIDTH})`,
      class: "muted",
      cell: (row) => time(row.max_timestamp),
    },
    { title: "Producer", width: "minmax(12ch, 2fr)", cell: producerOf },
  ];
}

function segmentOf({ place: { file } }: BatchRow): string {
  return visible(file ?? "").replace(/0+(?=\d+\.log$)/, "");
}

function producerOf(row: BatchRow) {
  return (
    <>
      {row.producer_id >= 0n && `${row.producer_id}/${row.producer_epoch} `}
      {row.control ? <Badge>control</Badge> : row.transactional && <Badge>transactional</Badge>}
      {row.timestamp_type === "log_append" && <Badge>log append time</Badge>}
      {row.delete_horizon !== null && <Badge>delete horizon</Badge>}
    </>
  );
}
