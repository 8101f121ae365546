import { useCallback, useState } from "preact/hooks";
import { useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { type Browsing, rowCount } from "../../engine/useBrowsing.ts";
import type { Scans } from "../../engine/useScans.ts";
import { range } from "../../format.ts";
import { type Goal, partitionName } from "../../inputs/goal.ts";
import type { Path } from "../../inputs/paths.ts";
import { Split } from "../../widgets/Split.tsx";
import { Failure } from "../../widgets/Status.tsx";
import { type Column, Table } from "../../widgets/Table.tsx";
import type { Identity } from "../../worker/input.ts";
import type { Gap } from "../../worker/survey.ts";
import { BytesPane, type Target } from "../bytes/BytesPane.tsx";
import { RecordPane } from "../bytes/RecordPane.tsx";
import { Strip } from "../shape/Strip.tsx";
import { batchColumns, recordClass, recordColumns } from "./columns.tsx";
import { Toolbar } from "./Toolbar.tsx";

/** Rows are fetched in whole pages, so that a small scroll asks the worker for nothing. */
const PAGE_ROWS = 48;

/** The table of records or batches, and below it the bytes of what is selected. */
export function Browser({
  identity,
  browsing,
  scans,
}: {
  identity: Identity;
  browsing: Browsing;
  scans: Scans;
}) {
  const { spot, move } = useSession();
  const { list, selection } = browsing;
  const { row, span } = selection;
  const one = row === undefined || row < 0 ? undefined : browsing.window(row, row + 1);
  const answer = useAnswer("record", list === "Records" ? one : undefined, { decodes: true });
  const batch = useAnswer("batches", list === "Batches" ? one : undefined, { decodes: true }).value
    ?.rows[0];
  const record = answer.value;
  const ofRecord: Target | undefined = record &&
    one && {
      place: record.place,
      record: record.indexInBatch,
      summary: ["Record", <RecordPane key={row} record={record} window={one} />],
    };
  const target = span
    ? { place: span, end: span.end }
    : (ofRecord ?? (batch && { place: batch.place }));

  // The selected row, in a way that holds whatever the filters.
  const { place } = record ?? batch ?? {};
  const partition =
    record?.partition ?? (batch && partitionName({ ...batch, file: batch.place.file }));
  const here: Goal | undefined = place && {
    ...(place.held
      ? { partition: partition || undefined, frames: record?.frame ? [record.frame] : undefined }
      : { place }),
    offset: record?.offset ?? batch?.base_offset,
  };
  const { columns = [] } = spot;
  const remove = (path: Path) => move({ columns: columns.filter((it) => it !== path) });
  const isOne = identity.kind === "batches" || identity.kind === "partition";
  return (
    <>
      <Toolbar
        {...{ browsing, identity, scans, here }}
        partition={isOne ? undefined : partition || undefined}
      />
      <Strip isCompact scans={scans} identity={identity} marked={target?.place ?? undefined} />
      <Split>
        {list === "Records" ? (
          <Rows
            key={list}
            name="records"
            browsing={browsing}
            columns={recordColumns(identity, scans.report, columns, remove)}
            rowClass={recordClass}
          />
        ) : (
          <Rows
            key={list}
            name="batches"
            browsing={browsing}
            columns={batchColumns(scans.report)}
          />
        )}
        {answer.error ? (
          <div>
            <Failure of={answer} />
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
  columns: (Column<Row> | false)[];
  rowClass?(row: Row): string | undefined;
}

function Rows<Row>({ name, browsing, ...table }: RowsProps<Row>) {
  const { columns } = useSession().spot;
  const { list, index, isFiltered, selection } = browsing;
  const [first, setFirst] = useState(0);
  const [end, setEnd] = useState(PAGE_ROWS);
  const onRange = useCallback((start: number, beyond: number) => {
    const margin = PAGE_ROWS / 4;
    setFirst(Math.floor(Math.max(0, start - margin) / PAGE_ROWS) * PAGE_ROWS);
    setEnd(Math.ceil((beyond + margin) / PAGE_ROWS) * PAGE_ROWS);
  }, []);
  const window = browsing.window(first, end);
  const page = useAnswer(name, window && { ...window, columns }, { decodes: true });
  const count = rowCount(index.value, list);
  function gapAt(row: number) {
    const find = (row: number) => index.value?.gaps.find((gap) => gap[list] === row);
    const [above, below] = [find(row), row + 1 === count ? find(count) : undefined];
    const gap = above ?? below;
    return gap && ({ side: above ? "above" : "below", text: describeGap(gap) } as const);
  }
  return (
    <Table
      {...table}
      label={list}
      count={count}
      rowAt={(at) => page.value?.rows[at - page.value.first] as Row | undefined}
      gapAt={gapAt}
      selected={count > 0 ? selection.row : undefined}
      onSelect={browsing.select}
      onRange={onRange}
    >
      <Failure of={page} />
      {count === 0 && index.state === "done" && (
        <p class="note">{isFiltered ? "Nothing matches." : `No ${name}.`}</p>
      )}
    </Table>
  );
}

function describeGap({ code, first_offset: first, last_offset: last }: Gap): string {
  if ((first ?? last) === null) return code;
  return `${code}: ${first === last ? "offset" : "offsets"} ${range(first ?? "?", last ?? "?")}`;
}
