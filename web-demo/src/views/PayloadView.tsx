import { useState } from "preact/hooks";
import type { SchemaName } from "recordscope";
import { useAnswer, useSession } from "../engine/useAnswer.ts";
import { encoding, plural, visible } from "../format.ts";
import { Command, Data, type Fact, Facts, Prose } from "../widgets/Data.tsx";
import { Split } from "../widgets/Split.tsx";
import { Failure, Verdict } from "../widgets/Status.tsx";
import type { Identity, Lone } from "../worker/surveys.ts";
import { BytesPane } from "./bytes/BytesPane.tsx";
import { Reframe } from "./convert/Reframe.tsx";
import { SchemasView, schemasNote } from "./schemas/SchemasView.tsx";
import { Findings } from "./verdict/Findings.tsx";
import { WantedSchemas } from "./verdict/WantedSchemas.tsx";
import { Page, Section, Workspace } from "./Workspace.tsx";

const SHOWN_SCHEMAS = 5;

/** One key or value. */
export function PayloadView({ identity }: { identity: Identity }) {
  const { settings } = useSession();
  const [tab, setTab] = useState("Value");
  const answer = useAnswer("lone", null, { decodes: true });
  const lone = answer.value;
  const wanted = lone?.wanted ?? [];
  const verdict = (
    <>
      <Failure of={answer} />
      {lone && (
        <PayloadVerdict lone={lone} identity={identity} onSchemas={() => setTab("Schemas")} />
      )}
    </>
  );
  const notes = { Schemas: schemasNote(wanted, settings) };
  // A new frame would hide that bytes are missing.
  const tabs = ["Value", "Schemas", ...(lone?.explanation.cause === "truncated" ? [] : ["Repair"])];
  return (
    <Workspace verdict={verdict} tabs={tabs} notes={notes} tab={tab} onTab={setTab}>
      {tab === "Value" && (
        <Split>
          <Page>{lone && <Decoded lone={lone} />}</Page>
          <BytesPane target={{ place: null }} />
        </Split>
      )}
      {tab === "Schemas" && <SchemasView questions={wanted} isLone />}
      {tab === "Repair" && (
        <Page>
          <Reframe isLone />
        </Page>
      )}
    </Workspace>
  );
}

function PayloadVerdict({
  lone,
  identity,
  onSchemas,
}: {
  lone: Lone;
  identity: Identity;
  onSchemas(): void;
}) {
  const { explanation: it } = lone;
  const isWords = it.format === "text" && identity.form.length === 0;
  return (
    <>
      <Verdict of={it.headline}>
        {isWords && "No encoded bytes and no known error message were found in it."}
      </Verdict>
      <WantedSchemas wanted={lone.wanted} onAdd={onSchemas} />
      <Findings
        findings={it.findings.filter(
          ({ code }) => code !== "schema-needed" || lone.wanted.length === 0,
        )}
      />
      <Facts
        facts={[
          ["Read from", identity.form_title],
          ["Payload", `${plural(lone.size, "byte")}: ${encoding(it)}`],
          ...it.errors.map(
            ({ name, meaning }): Fact => ["Its error", <Prose key={name} text={meaning} />],
          ),
          ["To skip it", it.skip_command && <Command key="skip" text={it.skip_command} />],
          ["Schema", it.schema && schemaName(it.schema)],
          ["Message", it.message_indexes && `[${it.message_indexes.join(", ")}]`],
          ["Also fits", it.other_schemas.slice(0, SHOWN_SCHEMAS).map(schemaName).join("; ")],
        ]}
      />
    </>
  );
}

function schemaName({ name, id, subject, version, file }: SchemaName): string {
  const parts = [name, id !== null && `id ${id}`, subject && `${subject} version ${version}`];
  return visible(parts.filter(Boolean).join(", ") || (file ?? ""));
}

function Decoded({ lone: { value, outline, unknownFields } }: { lone: Lone }) {
  const extras = [
    ["A guess, without its schema", outline],
    ["Fields that its schema lacks", unknownFields],
  ] as const;
  return (
    <>
      <Section title={value.kind === "binary" ? "Raw value" : "Decoded value"}>
        <pre>
          <Data shown={value} isIndented />
        </pre>
      </Section>
      {extras.map(
        ([title, extra]) =>
          extra && (
            <Section key={title} title={title}>
              <pre>
                <Data shown={extra} isIndented />
              </pre>
            </Section>
          ),
      )}
    </>
  );
}
