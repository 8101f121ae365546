import type { ComponentChildren } from "preact";
import { VirtualList } from "./VirtualList.tsx";

export interface Column<Row> {
  title: string;
  /** A track of the grid, such as `80px` or `2fr`. */
  width: string;
  class?: string;
  cell(row: Row): ComponentChildren;
}

interface Props<Row> {
  label: string;
  columns: (Column<Row> | false | undefined)[];
  count: number;
  /** Undefined while it loads. */
  rowAt(index: number): Row | undefined;
  rowClass?(row: Row): string | undefined;
  selected: number | undefined;
  onSelect(index: number): void;
  /** A click or Enter leads elsewhere. */
  onOpen?(index: number): void;
  onRange?(start: number, end: number): void;
  /** Shown in place of rows. */
  children?: ComponentChildren;
}

/** A table of any length. */
export function Table<Row>({ columns: given, rowAt, rowClass, children, ...list }: Props<Row>) {
  const columns = given.filter((column) => !!column);
  const rowProps = (index: number) => {
    const row = rowAt(index);
    return { class: `row ${row === undefined ? "loading" : (rowClass?.(row) ?? "")}` };
  };
  return (
    <div class="table" style={{ "--columns": columns.map((column) => column.width).join(" ") }}>
      <div class="row heading">
        {columns.map((column) => (
          <span key={column.title} class={column.class}>
            {column.title}
          </span>
        ))}
      </div>
      {children}
      <VirtualList {...list} rowProps={rowProps}>
        {(index) => {
          const row = rowAt(index);
          if (row === undefined) return <span class="muted">…</span>;
          return columns.map((column) => (
            <span key={column.title} class={column.class}>
              {column.cell(row)}
            </span>
          ));
        }}
      </VirtualList>
    </div>
  );
}
