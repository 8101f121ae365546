import { useCallback, useState } from "preact/hooks";
import type { Engine } from "../engine/client.ts";
import type { BatchRow, RecordRow } from "../engine/rows.ts";
import type { Overview } from "../engine/session.ts";
import { count } from "../format.ts";
import { PagedTable } from "../widgets/PagedTable.tsx";
import { Tabs } from "../widgets/Tabs.tsx";
import type { Target } from "./BytesPane.tsx";
import { batchColumns, RecordDetail, recordColumns } from "./columns.tsx";

interface Props {
  engine: Engine;
  overview: Overview;
  row: number | undefined;
  onRow(index: number | undefined): void;
  onTarget(target: Target): void;
}

type View = "Records" | "Batches";

/** The records or the batches. Switching between them keeps the place. */
export function ListPane({ engine, overview, row, onRow, onTarget }: Props) {
  const [view, setView] = useState<View>("Records");
  const [record, setRecord] = useState<RecordRow>();
  const [rowInOtherView, setRowInOtherView] = useState(0);
  const counts = { Records: overview.recordRows, Batches: overview.batchRows };

  const loadRecords = useCallback((from: number, to: number) => engine.records(from, to), [engine]);
  const loadBatches = useCallback((from: number, to: number) => engine.batches(from, to), [engine]);
  const showRecord = useCallback(
    (record: RecordRow) => {
      setRecord(record);
      setRowInOtherView(record.batchRow);
      onTarget({ position: record.position, record: record.indexInBatch });
    },
    [onTarget],
  );
  const showBatch = useCallback(
    (batch: BatchRow) => {
      setRowInOtherView(batch.firstRecordRow);
      onTarget({ position: batch.position });
    },
    [onTarget],
  );

  function switchTo(next: View) {
    if (next === view) return;
    setView(next);
    onRow(counts[next] === 0 ? undefined : Math.min(rowInOtherView, counts[next] - 1));
  }

  const tabs = (["Records", "Batches"] as const).map((key) => ({
    key,
    title: `${key} (${count(counts[key])})`,
  }));
  const table = { label: view, count: counts[view], selected: row, onSelect: onRow };
  const offsetDigits = Math.max(6, `${overview.report.last_offset ?? ""}`.length);
  return (
    <section class="card" style={{ "--offset-width": `${offsetDigits * 7.4 + 4}px` }}>
      <div class="toolbar">
        <Tabs label="List" tabs={tabs} current={view} onChange={switchTo} />
      </div>
      <div class="split">
        {view === "Records" ? (
          <PagedTable
            key={view}
            {...table}
            class="records"
            columns={recordColumns}
            load={loadRecords}
            onSelectedRow={showRecord}
          />
        ) : (
          <PagedTable
            key={view}
            {...table}
            class="batches"
            columns={batchColumns}
            load={loadBatches}
            onSelectedRow={showBatch}
          />
        )}
        {view === "Records" && row !== undefined && record && <RecordDetail record={record} />}
      </div>
    </section>
  );
}
