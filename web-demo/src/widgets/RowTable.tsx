import { type Column, Table } from "./Table.tsx";

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: (Column<Row> | false)[];
  rowClass?(row: Row): string | undefined;
  selected: number | undefined;
  onSelect(index: number): void;
  /** A click or Enter leads elsewhere. */
  onOpen?(index: number): void;
  /** Shown if there is no row. */
  empty?: string | false;
}

/** A table whose rows are all at hand. */
export function RowTable<Row>({ rows, empty, selected, ...table }: Props<Row>) {
  const isThere = selected !== undefined && selected < rows.length;
  return (
    <Table
      {...table}
      count={rows.length}
      rowAt={(index) => rows[index]}
      selected={isThere ? selected : undefined}
    >
      {rows.length === 0 && empty && <p class="note">{empty}</p>}
    </Table>
  );
}

/** A number with a bar behind it, which is full at `most`. */
export function Meter({
  value,
  most,
  children,
}: {
  value: number;
  most: number;
  children: string;
}) {
  return (
    <span class="meter" style={{ "--share": `${(100 * value) / Math.max(most, value, 1e-9)}%` }}>
      {children}
    </span>
  );
}

export function greatest<Row>(rows: Row[], measure: (row: Row) => number): number {
  return rows.reduce((most, row) => Math.max(most, measure(row)), 0);
}
