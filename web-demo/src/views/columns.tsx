/** How records and batches are shown. */

import { Fragment } from "preact";
import type { BatchRow, RecordRow } from "../engine/rows.ts";
import { count, type Preview, range, size, time } from "../format.ts";
import type { Column } from "../widgets/PagedTable.tsx";

/** More than the widest cell can show. */
const CELL_CHARACTERS = 300;

export const recordColumns: Column<RecordRow>[] = [
  { title: "Offset", class: "right", cell: (row) => `${row.offset}` },
  { title: "Time (UTC)", class: "muted", cell: (row) => time(row.timestamp) },
  { title: "Key", cell: (row) => <Data preview={row.key} limit={CELL_CHARACTERS} /> },
  {
    title: "Value",
    cell: (row) => (
      <>
        {row.control && <span class="badge">{row.control}</span>}
        <Data preview={row.value} limit={CELL_CHARACTERS} />
      </>
    ),
  },
  { title: "Headers", class: "muted", cell: (row) => row.headers.map(([name]) => name).join(", ") },
];

export const batchColumns: Column<BatchRow>[] = [
  { title: "Position", class: "right muted", cell: (row) => row.position },
  { title: "Offsets", cell: (row) => range(row.base_offset, row.last_offset) },
  { title: "Records", class: "right", cell: (row) => count(row.record_count) },
  { title: "Size", class: "right", cell: (row) => size(row.size) },
  { title: "Magic", class: "right", cell: (row) => row.magic },
  { title: "Codec", cell: (row) => row.compression },
  { title: "Latest time (UTC)", class: "muted", cell: (row) => time(row.max_timestamp) },
  {
    title: "Producer / epoch",
    cell: (row) => (row.producer_id < 0n ? "" : `${row.producer_id} / ${row.producer_epoch}`),
  },
  {
    title: "Flags",
    cell: (row) => (
      <>
        {row.transactional && <span class="badge">transactional</span>}
        {row.control && <span class="badge">control</span>}
        {row.timestamp_type === "log_append" && <span class="badge">log append time</span>}
        {row.delete_horizon !== null && <span class="badge">delete horizon</span>}
      </>
    ),
  },
];

export function RecordDetail({ record }: { record: RecordRow }) {
  const parts: [string, Preview][] = [
    ["Key", record.key],
    ["Value", record.value],
    ...record.headers.map(([name, value]): [string, Preview] => [`Header ${name}`, value]),
  ];
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <aside class="detail" aria-label="Selected record" tabIndex={0}>
      <dl>
        {parts.map(([title, preview], index) => (
          <Fragment key={index}>
            <dt>
              {title}
              {preview.size > 0 && ` · ${size(preview.size)}`}
            </dt>
            <dd class="mono">
              <Data preview={preview} />
              {preview.isCut && <span class="muted">… (the rest is under Bytes)</span>}
            </dd>
          </Fragment>
        ))}
      </dl>
    </aside>
  );
}

function Data({ preview, limit }: { preview: Preview; limit?: number }) {
  return <span class={`preview-${preview.kind}`}>{preview.text.slice(0, limit)}</span>;
}
