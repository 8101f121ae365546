import type { ComponentChildren } from "preact";
import { Button } from "./controls.tsx";
import { VirtualList } from "./VirtualList.tsx";

export interface Column<Row> {
  title: string;
  /** A track of the grid, such as `80px` or `2fr`. */
  width: string;
  class?: string;
  onRemove?(): void;
  cell(row: Row): ComponentChildren;
}

interface Props<Row> {
  label: string;
  columns: (Column<Row> | false | undefined)[];
  count: number;
  /** Undefined while it loads. */
  rowAt(index: number): Row | undefined;
  rowClass?(row: Row): string | undefined;
  /** Where rows are missing beside this one, and what to say of them. */
  gapAt?(index: number): { side: "above" | "below"; text: string } | undefined;
  selected: number | undefined;
  onSelect(index: number): void;
  /** A click or Enter leads elsewhere. */
  onOpen?(index: number): void;
  onRange?(start: number, end: number): void;
  /** Shown in place of rows. */
  children?: ComponentChildren;
}

/** A table of any length. */
export function Table<Row>({
  columns: given,
  rowAt,
  rowClass,
  gapAt,
  children,
  ...list
}: Props<Row>) {
  const columns = given.filter((column) => !!column);
  const rowProps = (index: number) => {
    const row = rowAt(index);
    const [own, gap] = [row === undefined ? "loading" : rowClass?.(row), gapAt?.(index)];
    return { class: ["row", own, gap && `gap-${gap.side}`].filter(Boolean).join(" ") };
  };
  const widths = columns.map((column) => column.width);
  // Columns that do not fit are scrolled to, and not cut.
  const least = widths.map((it) => it.match(/^(?:minmax\()?([\d.]+(?:ch|px))/)?.[1] ?? "0px");
  const style = {
    "--columns": widths.join(" "),
    "--least": `calc(${least.join(" + ")} + ${widths.length} * var(--gap) + 24px)`,
  };
  return (
    <div class="table" style={style}>
      <div class="row heading">
        {columns.map((column) => (
          <span key={column.title} class={column.class} title={column.title}>
            {column.onRemove && (
              <Button
                class="quiet"
                icon="close"
                label={`Remove ${column.title}`}
                onClick={column.onRemove}
              />
            )}
            {column.title}
          </span>
        ))}
      </div>
      {children}
      <VirtualList {...list} rowProps={rowProps}>
        {(index) => {
          const row = rowAt(index);
          if (row === undefined) return <span class="muted">…</span>;
          const gap = gapAt?.(index);
          return [
            columns.map((column) => (
              <span key={column.title} class={column.class}>
                {column.cell(row)}
              </span>
            )),
            gap && <mark key="gap">{gap.text}</mark>,
          ];
        }}
      </VirtualList>
    </div>
  );
}
