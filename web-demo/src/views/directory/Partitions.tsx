import type { Finding, PartitionSummary, Report } from "recordscope";
import { useKept } from "../../engine/session.ts";
import { tally } from "../../findings.ts";
import { count, plural, size, visible } from "../../format.ts";
import { SearchBox } from "../../widgets/controls.tsx";
import { Badge } from "../../widgets/Data.tsx";
import { greatest, Meter, RowTable } from "../../widgets/RowTable.tsx";

interface Props {
  report: Report | undefined;
  findings: Finding[];
  onOpen(folder: string): void;
}

export function Partitions({ report, findings, onOpen }: Props) {
  const [text, setText] = useKept("partition filter", "");
  const [selected, select] = useKept("partition", 0);
  const rows = report?.partitions?.filter((it) => it.folder.includes(text)) ?? [];
  const most = greatest(rows, (it) => it.size);
  const open = (row: PartitionSummary | undefined) => row && onOpen(row.folder);
  const [rest, isOnly] = [findings.filter((it) => it.unlisted), report?.partitions?.length === 1];
  function state({ folder, leftovers }: PartitionSummary) {
    const own = findings.filter(({ file }) => `${file}/`.startsWith(`${folder}/`));
    const { errors, warnings } = tally(isOnly ? [...own, ...rest] : own);
    // Nothing says which of several partitions the unlisted findings are in.
    const more = rest.length > 0 && !isOnly ? " or more" : "";
    if (errors > 0) return <Badge tone="error">{plural(errors, "error") + more}</Badge>;
    if (warnings > 0) return <Badge tone="warning">{plural(warnings, "warning") + more}</Badge>;
    if (more) return <Badge>open to check</Badge>;
    return leftovers.length > 0 && <Badge>{plural(leftovers.length, "leftover")}</Badge>;
  }
  return (
    <>
      <div class="toolbar">
        <div class="toolbar-row">
          <SearchBox label="Filter by name" value={text} onInput={setText} />
          <span class="muted">Click a partition to look into it, convert it or salvage it.</span>
        </div>
        {report?.leftovers && (
          <p class="muted">
            Left out, as a broker would not load them:{" "}
            {visible(report.leftovers.slice(0, 5).join(", "))}
          </p>
        )}
      </div>
      <RowTable
        label="Partitions"
        rows={rows}
        selected={selected}
        onSelect={select}
        onOpen={(index) => open(rows[index])}
        empty={report && "No partition."}
        columns={[
          {
            title: "Partition",
            width: "minmax(22ch, 3fr)",
            class: "opens",
            cell: (it) => visible(it.folder),
          },
          {
            title: "Log start",
            width: "minmax(8ch, 1fr)",
            class: "right",
            cell: (it) => `${it.log_start_offset}`,
          },
          {
            title: "High watermark",
            width: "minmax(16ch, 1fr)",
            class: "right",
            cell: (it) => `${it.high_watermark ?? "–"}`,
          },
          {
            title: "Log end",
            width: "minmax(8ch, 1fr)",
            class: "right",
            cell: (it) => `${it.log_end_offset}`,
          },
          { title: "Segments", width: "9ch", class: "right", cell: (it) => count(it.segments) },
          {
            title: "Size",
            width: "minmax(10ch, 1.5fr)",
            class: "right",
            cell: (it) => (
              <Meter value={it.size} most={most}>
                {size(it.size)}
              </Meter>
            ),
          },
          { title: "Findings", width: "12ch", cell: state },
        ]}
      />
    </>
  );
}
