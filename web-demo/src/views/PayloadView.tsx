import { useState } from "preact/hooks";
import type { SchemaName } from "recordscope";
import { useAnswer, useSession } from "../engine/useAnswer.ts";
import { encoding, plural, visible } from "../format.ts";
import { toJson } from "../json.ts";
import { Badge, Data, Facts } from "../widgets/Data.tsx";
import { Split } from "../widgets/Split.tsx";
import { Failure, Headline } from "../widgets/Status.tsx";
import { DETAIL_LENGTH, showJson } from "../worker/shown.ts";
import type { Identity, Lone } from "../worker/surveys.ts";
import { BytesPane } from "./bytes/BytesPane.tsx";
import { Reframe } from "./convert/Reframe.tsx";
import { SchemasView } from "./schemas/SchemasView.tsx";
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
  const notes = {
    Schemas:
      wanted.length > 0 ? (
        <Badge tone="warning">{wanted.length} wanted</Badge>
      ) : (
        settings.schemas.length || undefined
      ),
  };
  return (
    <Workspace
      verdict={verdict}
      tabs={["Value", "Schemas", "Repair"]}
      notes={notes}
      tab={tab}
      onTab={setTab}
    >
      {tab === "Value" && (
        <Split>
          <Page>{lone && <Decoded lone={lone} />}</Page>
          <BytesPane target={{ place: null }} />
        </Split>
      )}
      {tab === "Schemas" && <SchemasView wanted={wanted} isLone />}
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
  onSchemas,
}: {
  lone: Lone;
  identity: Identity;
  onSchemas(): void;
}) {
  const { explanation: it } = lone;
  const [first] = it.findings;
  const [tone, title] =
    it.cause && first?.severity === "error"
      ? (["error", "Unreadable"] as const)
      : it.cause
        ? (["warning", "Not for a registry’s deserializer"] as const)
        : first?.code === "schema-needed"
          ? (["warning", "Needs its schema"] as const)
          : (["good", "Readable"] as const);
  return (
    <>
      <Headline tone={tone} title={title}>
        One payload of {plural(lone.size, "byte")}: {encoding(it)}.
      </Headline>
      <WantedSchemas ids={lone.wanted} onAdd={onSchemas} />
      <Findings findings={it.findings} />
      <Facts
        facts={[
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

function Decoded({ lone: { value, explanation } }: { lone: Lone }) {
  const guess = explanation.outline?.fields ?? explanation.outline?.strings;
  const extras = [
    ["A guess, without its schema", guess],
    ["Fields that its schema lacks", explanation.unknown_fields],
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
                <Data shown={showJson(toJson(extra), DETAIL_LENGTH)} isIndented />
              </pre>
            </Section>
          ),
      )}
    </>
  );
}
