import { useState } from "preact/hooks";
import { outputName } from "../../assets.ts";
import { useAnswer, useSession } from "../../engine/useAnswer.ts";
import type { Browsing } from "../../engine/useBrowsing.ts";
import { Button, Check, Choice, Dialog, Form } from "../../widgets/controls.tsx";
import type { Export as Request } from "../../worker/writing.ts";
import { describeDamage } from "../convert/losses.ts";
import { Output } from "../convert/Output.tsx";

const FORMATS = [
  ["jsonl", "JSON Lines, decoded"],
  ["csv", "CSV, decoded"],
  ["log", "A segment, with the same offsets"],
] as const;

export function Export({ browsing, onClose }: { browsing: Browsing; onClose(): void }) {
  const { engine } = useSession();
  const [format, setFormat] = useState<Request["format"]>("jsonl");
  const [redact, setRedact] = useState(false);
  const [request, setRequest] = useState<Request>();
  const isAsked = request?.format === format && request.redact === redact;
  const answer = useAnswer("exportRecords", isAsked ? request : undefined, {
    isScan: true,
    decodes: true,
  });
  const damage = answer.value?.data && describeDamage(answer.value.findings);
  return (
    <Dialog title="Export" onClose={onClose}>
      <p>
        {browsing.isFiltered
          ? "The records that match the search and the filters are written."
          : "All intact records are written. To export only some, search or set filters first."}{" "}
        Aborted records and transaction markers are among them; in JSON Lines and CSV,{" "}
        <code>transaction</code> and <code>control</code> tell which they are.
      </p>
      <Form class="form" onSubmit={() => setRequest({ format, redact, filters: browsing.filters })}>
        <Choice label="Format" value={format} options={FORMATS} onChange={setFormat} />
        <Button class="primary">Export</Button>
      </Form>
      {format === "log" && (
        <Check checked={redact} onChange={setRedact}>
          Fill keys, values and header values with zeros, for a bug report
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
