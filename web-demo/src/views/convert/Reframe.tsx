import { useEffect, useState } from "preact/hooks";
import type { Framing, ReframeOptions, ReframeReport } from "recordscope";
import { outputName } from "../../assets.ts";
import { useKept, useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { count, FRAMING_TITLES, hex, toBase64, visible } from "../../format.ts";
import { Button, Choice, CopyButton, Form, TextField } from "../../widgets/controls.tsx";
import { Command, Facts } from "../../widgets/Data.tsx";
import { Section } from "../Workspace.tsx";
import { describeDamage } from "./losses.ts";
import { Output } from "./Output.tsx";

const TARGETS: Framing[] = ["confluent", "confluent-header", "apicurio", "glue", "none"];
const SHOWN_BYTES = 4096;

/** Adds, strips or changes the framing of a lone payload, or of every record. */
export function Reframe({ isLone }: { isLone?: boolean }) {
  const { engine } = useSession();
  const [form, setForm] = useKept("reframing", { to: "confluent" as Framing, id: "", map: "" });
  const [asked, setAsked] = useKept<typeof form | undefined>("asked reframing", undefined);
  const answer = useAnswer("repair", asked === form ? optionsOf(form) : undefined, {
    isScan: true,
    decodes: true,
  });
  const { report, data, refusal } = answer.value ?? {};
  // A payload that is beyond repair has an error too, but is kept. Only damage has a place in bytes.
  const damage =
    data && !isLone && describeDamage(report?.findings.filter((it) => it.start !== null) ?? []);
  return (
    <Section
      title="Reframe"
      note="Gives payloads the frame and the schema id that their consumer expects. Each is checked by decoding it."
    >
      <Form class="form" onSubmit={() => setAsked(form)}>
        <Choice
          label="Write"
          value={form.to}
          options={TARGETS.map((it) => [it, FRAMING_TITLES[it]] as const)}
          onChange={(to) => setForm({ ...form, to })}
        />
        <TextField
          label={isLone ? "Schema id" : "Schema id, where one is missing"}
          placeholder="Find it"
          value={form.id}
          onInput={(id) => setForm({ ...form, id })}
        />
        <TextField
          label="Change ids"
          placeholder="7=107, 8=108"
          value={form.map}
          onInput={(map) => setForm({ ...form, map })}
        />
        <Button class={data ? "" : "primary"}>Reframe</Button>
      </Form>
      {report && !refusal && !isLone && <Counts report={report} />}
      {damage && <output>Lost: {damage}.</output>}
      {data && isLone && <Repaired data={data} headers={report?.headers ?? []} />}
      <Output
        answer={answer}
        name={outputName(engine.source.name, isLone ? "-reframed.bin" : "-reframed.log")}
      >
        {report?.registrations.map(({ command }) => (
          <div key={command}>
            <p class="muted">This schema has no id yet. To register it:</p>
            <Command text={command} />
          </div>
        ))}
      </Output>
    </Section>
  );
}

function optionsOf({ to, id, map }: { to: Framing; id: string; map: string }): ReframeOptions {
  const pairs = map
    .replace(/\s*=\s*/g, "=")
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((pair) => pair.split("="));
  return {
    to,
    schemaId: id.trim() || undefined,
    map: Object.fromEntries(pairs.map(([from, to = ""]) => [from, to])),
  };
}

function Counts({ report }: { report: ReframeReport }) {
  return (
    <Facts
      class="figures"
      facts={[
        ["Changed", count(report.changed)],
        ["Already right", count(report.unchanged)],
        ["Beyond repair, kept", count(report.unrepaired)],
        ["Not checked, for want of a schema", report.unchecked > 0 && count(report.unchecked)],
      ]}
    />
  );
}

function Repaired({ data, headers }: { data: Blob; headers: ReframeReport["headers"] }) {
  const [bytes, setBytes] = useState(new Uint8Array());
  useEffect(
    () =>
      void data
        .slice(0, SHOWN_BYTES)
        .arrayBuffer()
        .then((head) => setBytes(new Uint8Array(head))),
    [data],
  );
  const isWhole = bytes.length === data.size;
  return (
    <>
      <pre class="card data-binary">{hex(bytes) + (isWhole ? "" : " …")}</pre>
      <Facts
        facts={headers.map(([name, value]) => [
          `Header ${visible(name)}`,
          <code key={name}>{hex(value ?? new Uint8Array())}</code>,
        ])}
      />
      {isWhole && (
        <div class="actions">
          <CopyButton text={hex(bytes)} label="Copy as hex">
            Copy as hex
          </CopyButton>
          <CopyButton text={toBase64(bytes)} label="Copy as base64">
            Copy as base64
          </CopyButton>
        </div>
      )}
    </>
  );
}
