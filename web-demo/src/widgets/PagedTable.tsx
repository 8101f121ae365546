import type { ComponentChildren } from "preact";
import { useCallback, useEffect, useState } from "preact/hooks";
import { useAsync } from "./useAsync.ts";
import { VirtualList } from "./VirtualList.tsx";

/** Rows are fetched in whole blocks, so that a small scroll asks the worker for nothing. */
const BLOCK_ROWS = 64;

export interface Column<Row> {
  title: string;
  class?: string;
  cell(row: Row): ComponentChildren;
}

interface Props<Row> {
  label: string;
  class: string;
  columns: Column<Row>[];
  count: number;
  /** Must be memoised. */
  load(start: number, end: number): Promise<Row[]>;
  selected: number | undefined;
  onSelect(index: number): void;
  /** Told the selected row once it is loaded. Must be memoised. */
  onSelectedRow(row: Row): void;
}

/** A table that holds only the rows around those in view. */
export function PagedTable<Row>(props: Props<Row>) {
  const { columns, load, selected, onSelectedRow } = props;
  const [start, setStart] = useState(0);
  const [end, setEnd] = useState(0);
  const onRange = useCallback((first: number, beyond: number) => {
    setStart(Math.floor(first / BLOCK_ROWS) * BLOCK_ROWS);
    setEnd(Math.ceil(beyond / BLOCK_ROWS) * BLOCK_ROWS);
  }, []);
  const { value: loaded, error } = useAsync(
    useCallback(async () => ({ start, rows: await load(start, end) }), [load, start, end]),
  );
  const rowAt = (index: number) => loaded?.rows[index - loaded.start];

  const [reported, setReported] = useState<number>();
  const selectedRow = selected === undefined ? undefined : rowAt(selected);
  useEffect(() => {
    if (selected === undefined) setReported(undefined);
    if (selectedRow === undefined || reported === selected) return;
    setReported(selected);
    onSelectedRow(selectedRow);
  }, [selected, selectedRow, reported, onSelectedRow]);

  return (
    <div class={`table ${props.class}`}>
      <div class="row heading">
        {columns.map((column) => (
          <span key={column.title} class={column.class}>
            {column.title}
          </span>
        ))}
      </div>
      {error && (
        <p class="note" role="alert">
          {error}
        </p>
      )}
      {props.count === 0 && <p class="note">No {props.label.toLowerCase()}.</p>}
      <VirtualList {...props} class="mono" onRange={onRange}>
        {(index) => {
          const row = rowAt(index);
          return columns.map((column) => (
            <span key={column.title} class={column.class}>
              {row && column.cell(row)}
            </span>
          ));
        }}
      </VirtualList>
    </div>
  );
}
