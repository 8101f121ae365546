import type { Filters } from "recordscope";
import { useKept, useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { count, plural, size, visible } from "../../format.ts";
import { equalTo } from "../../inputs/paths.ts";
import { narrowed } from "../../inputs/query.ts";
import { Button, TextField } from "../../widgets/controls.tsx";
import { Data, Prose } from "../../widgets/Data.tsx";
import { Meter, RowTable } from "../../widgets/RowTable.tsx";
import { Status } from "../../widgets/Status.tsx";

/** The records that the search and the filters select, by the value of one column. */
export function Counts({ filters, size: total }: { filters: Filters; size: number | null }) {
  const { spot, move } = useSession();
  const { countBy: by = "", query = {} } = spot;
  const [selected, select] = useKept("group", 0);
  const answer = useAnswer("countBy", { by, filters }, { isScan: true, decodes: true });
  const { groups = [], allGroups = 0, records = 0, findings = [] } = answer.value ?? {};
  function show(index: number) {
    const condition = equalTo(by, groups[index]?.value.text ?? "");
    if (condition)
      move({
        tab: "Records",
        list: "Records",
        query: narrowed(query, condition),
        selection: undefined,
      });
  }
  return (
    <>
      <div class="toolbar">
        <div class="form">
          <TextField
            class="wide"
            label="Count by"
            value={by}
            onChange={(it) => it && move({ countBy: it })}
          />
          {answer.value && (
            <output class="check">
              {plural(records, "record")} in {plural(allGroups, "group")}
              {allGroups > groups.length && `; these are the ${count(groups.length)} largest`}
            </output>
          )}
          {Object.keys(filters).length > 0 && (
            <Button
              icon="close"
              class="chosen"
              onClick={() => move({ query: undefined, selection: undefined })}
            >
              {visible(query.where ?? query.text ?? "Filters")}
            </Button>
          )}
        </div>
        <Status of={answer} doing="Counting" total={total ?? undefined} />
        {findings.slice(0, 3).map((it) => (
          <p key={it.message} class="muted">
            <Prose text={it.message} />
          </p>
        ))}
      </div>
      <RowTable
        label="Counts"
        rows={groups}
        selected={selected}
        onSelect={select}
        onOpen={show}
        empty={answer.value && "No record."}
        columns={[
          {
            title: visible(by),
            width: "3fr",
            class: "opens",
            cell: (it) => <Data shown={it.value} />,
          },
          {
            title: "Records",
            width: "minmax(14ch, 1.5fr)",
            class: "right",
            cell: (it) => (
              <Meter value={it.records} most={groups[0]?.records ?? 0}>
                {count(it.records)}
              </Meter>
            ),
          },
          { title: "Size", width: "11ch", class: "right muted", cell: (it) => size(it.bytes) },
        ]}
      />
    </>
  );
}
