import { useKept } from "../engine/session.ts";
import { useAnswer } from "../engine/useAnswer.ts";
import { visible } from "../format.ts";
import { toJson } from "../json.ts";
import { Prose } from "../widgets/Data.tsx";
import { RowTable } from "../widgets/RowTable.tsx";
import { Failure, Verdict } from "../widgets/Status.tsx";
import { BytesPane } from "./bytes/BytesPane.tsx";
import { Findings } from "./verdict/Findings.tsx";
import { Workspace } from "./Workspace.tsx";

/** An index, a checkpoint or another of a broker's small files, by itself. */
export function FileView() {
  const [selected, select] = useKept("entry", 0);
  const answer = useAnswer("inspect", null);
  const { headline, description = "", entries = [], findings = [] } = answer.value ?? {};
  const verdict = (
    <>
      <Failure of={answer} />
      {headline && (
        <Verdict of={headline}>
          <Prose text={description} />
        </Verdict>
      )}
      <Findings findings={findings} />
      <p class="muted">Drop the whole folder to have this file checked against the log.</p>
    </>
  );
  const columns = Object.keys(entries[0] ?? {}).map((name) => ({
    title: name,
    width: "1fr",
    cell: (entry: Record<string, unknown>) =>
      visible(typeof entry[name] === "string" ? entry[name] : toJson(entry[name])),
  }));
  return (
    <Workspace verdict={verdict} tabs={["Entries", "Bytes"]}>
      {(tab) =>
        tab === "Bytes" ? (
          <BytesPane target={{ place: null }} />
        ) : (
          <RowTable
            label="Entries"
            rows={entries}
            columns={columns}
            selected={selected}
            onSelect={select}
            empty={headline && "No entry."}
          />
        )
      }
    </Workspace>
  );
}
