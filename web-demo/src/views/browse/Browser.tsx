import { useCallback, useState } from "preact/hooks";
import type { Report } from "recordscope";
import { type Answer, useAnswer } from "../../engine/useAnswer.ts";
import { type Browsing, folderOf, rowCount } from "../../engine/useBrowsing.ts";
import { Split } from "../../widgets/Split.tsx";
import { Failure } from "../../widgets/Status.tsx";
import { type Column, Table } from "../../widgets/Table.tsx";
import type { Identity, RowIndex } from "../../worker/surveys.ts";
import { BytesPane, type Target } from "../bytes/BytesPane.tsx";
import { RecordPane } from "../bytes/RecordPane.tsx";
import { Strip } from "../shape/Strip.tsx";
import { batchColumns, recordClass, recordColumns } from "./columns.tsx";
import { Toolbar } from "./Toolbar.tsx";

/** Rows are fetched in whole pages, so that a small scroll asks the worker for nothing. */
const PAGE_ROWS = 48;

interface Props {
  identity: Identity;
  browsing: Browsing;
  whole: Answer<RowIndex>;
  report: Report | undefined;
}

/** The table of records or batches, and below it the bytes of what is selected. */
export function Browser({ identity, browsing, whole, report }: Props) {
  const { list, selection } = browsing;
  const row = selection && "row" in selection ? selection.row : undefined;
  const one = row === undefined ? undefined : browsing.window(row, row + 1);
  const record = useAnswer("record", list === "Records" ? one : undefined, { decodes: true });
  const batch = useAnswer("batches", list === "Batches" ? one : undefined).value?.rows[0];
  const target: Target | undefined =
    selection && "place" in selection
      ? selection
      : record.value
        ? {
            place: record.value.place,
            record: record.value.indexInBatch,
            summary: ["Record", <RecordPane key="record" record={record.value} />],
          }
        : batch && { place: batch.place };
  return (
    <>
      <Toolbar browsing={browsing} identity={identity} folder={folderOf(target?.place?.file)} />
      <Strip
        isCompact
        whole={whole}
        size={identity.size ?? 0}
        marked={target?.place ?? undefined}
        onChoose={({ file, start, size, batches }) =>
          batches > 0
            ? browsing.go({ place: { file, start } })
            : browsing.select({ place: { file, start }, end: start + size })
        }
      />
      <Split>
        {list === "Records" ? (
          <Rows
            key={list}
            name="records"
            browsing={browsing}
            row={row}
            columns={recordColumns(identity, report)}
            rowClass={recordClass}
          />
        ) : (
          <Rows
            key={list}
            name="batches"
            browsing={browsing}
            row={row}
            columns={batchColumns(report)}
          />
        )}
        {record.error ? (
          <div>
            <Failure of={record} />
          </div>
        ) : (
          <BytesPane target={target} />
        )}
      </Split>
    </>
  );
}

interface RowsProps<Row> {
  name: "records" | "batches";
  browsing: Browsing;
  row: number | undefined;
  columns: (Column<Row> | false)[];
  rowClass?(row: Row): string | undefined;
}

function Rows<Row>({ name, browsing, row, ...table }: RowsProps<Row>) {
  const { list, index, isFiltered } = browsing;
  const [first, setFirst] = useState(0);
  const [end, setEnd] = useState(PAGE_ROWS);
  const onRange = useCallback((start: number, beyond: number) => {
    const margin = PAGE_ROWS / 4;
    setFirst(Math.floor(Math.max(0, start - margin) / PAGE_ROWS) * PAGE_ROWS);
    setEnd(Math.ceil((beyond + margin) / PAGE_ROWS) * PAGE_ROWS);
  }, []);
  const page = useAnswer(name, browsing.window(first, end), { decodes: name === "records" });
  const count = rowCount(index.value, list);
  return (
    <Table
      {...table}
      label={list}
      count={count}
      rowAt={(at) => page.value?.rows[at - page.value.first] as Row | undefined}
      selected={count > 0 ? row : undefined}
      onSelect={(row) => browsing.select({ row })}
      onRange={onRange}
    >
      <Failure of={page} />
      {count === 0 && index.state === "done" && (
        <p class="note">{isFiltered ? "Nothing matches." : `No ${name}.`}</p>
      )}
    </Table>
  );
}
