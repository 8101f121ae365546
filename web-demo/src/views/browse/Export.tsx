import { outputName } from "../../assets.ts";
import { useKept, useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import type { Browsing } from "../../engine/useBrowsing.ts";
import { pathName } from "../../inputs/paths.ts";
import { toJson } from "../../json.ts";
import { Button, Check, Choice, Dialog, Form } from "../../widgets/controls.tsx";
import { Prose } from "../../widgets/Data.tsx";
import type { Export as Request } from "../../worker/writing.ts";
import { describeDamage } from "../convert/losses.ts";
import { Output } from "../convert/Output.tsx";

const FORMATS = [
  ["jsonl", "JSON Lines, decoded"],
  ["csv", "CSV, decoded"],
  ["log", "A segment, with the same offsets"],
] as const;

export function Export({ browsing, onClose }: { browsing: Browsing; onClose(): void }) {
  const { engine, spot } = useSession();
  const [format, setFormat] = useKept<Request["format"]>("export format", "jsonl");
  const [redact, setRedact] = useKept("redact", false);
  const columns = spot.columns?.map(pathName) ?? [];
  const request = { format, redact, filters: browsing.filters, columns };
  const [asked, setAsked] = useKept("export", "");
  const answer = useAnswer("exportRecords", asked === toJson(request) ? request : undefined, {
    isScan: true,
    decodes: true,
  });
  const hasColumns = columns.length > 0 && format !== "log";
  const damage = answer.value?.data && describeDamage(answer.value.findings);
  return (
    <Dialog title="Export" onClose={onClose}>
      <p>
        {browsing.isFiltered
          ? "The records that match the search and the filters are written."
          : "All intact records are written. To export only some, search or set filters first."}{" "}
        {hasColumns && `Each has the added columns, ${columns.join(", ")}. `}
        {!browsing.filters.isolation && (
          <Prose
            text={
              hasColumns
                ? "Aborted records are among them, and `transaction` tells which they are."
                : "Aborted records and transaction markers are among them; in JSON Lines and CSV, `transaction` and `control` tell which they are."
            }
          />
        )}
      </p>
      <Form class="form" onSubmit={() => setAsked(toJson(request))}>
        <Choice label="Format" value={format} options={FORMATS} onChange={setFormat} />
        <Button class="primary">Export</Button>
      </Form>
      {format === "log" && (
        <Check checked={redact} onChange={setRedact}>
          Blank keys, values and header values, for a bug report
        </Check>
      )}
      <Output
        answer={answer}
        name={outputName(engine.source.name, `-export.${format}`)}
        isAutomatic
      >
        {damage && <output>Lost: {damage}.</output>}
      </Output>
    </Dialog>
  );
}
