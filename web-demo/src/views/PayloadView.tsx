import type { SchemaName } from "recordscope";
import { useSession } from "../engine/session.ts";
import { useAnswer } from "../engine/useAnswer.ts";
import { encoding, plural, visible } from "../format.ts";
import { Button } from "../widgets/controls.tsx";
import { Command, Data, type Fact, Facts, Prose } from "../widgets/Data.tsx";
import { Split } from "../widgets/Split.tsx";
import { Failure, Verdict } from "../widgets/Status.tsx";
import type { Identity } from "../worker/input.ts";
import type { Lone } from "../worker/lone.ts";
import { BytesPane } from "./bytes/BytesPane.tsx";
import { Keeping } from "./bytes/Keeping.tsx";
import { Reframe } from "./convert/Reframe.tsx";
import { SchemasView, schemasNote } from "./schemas/SchemasView.tsx";
import { Findings } from "./verdict/Findings.tsx";
import { WantedSchemas } from "./verdict/WantedSchemas.tsx";
import { Page, Section, Workspace } from "./Workspace.tsx";
import { adviceWays, WaysContext } from "./ways.ts";

const SHOWN_SCHEMAS = 5;

/** One key or value. */
export function PayloadView({ identity }: { identity: Identity }) {
  const { settings, spot, move } = useSession();
  const answer = useAnswer("lone", null, { decodes: true });
  const lone = answer.value;
  const wanted = lone?.wanted ?? [];
  const verdict = (
    <>
      <Failure of={answer} />
      {lone && <PayloadVerdict lone={lone} identity={identity} />}
    </>
  );
  const notes = { Schemas: schemasNote(wanted, settings) };
  // A new frame would hide that bytes are missing, or that only the schema is.
  const { cause, blame } = lone?.explanation ?? {};
  const isRepairable = cause !== "truncated" && (cause !== "unknown-id" || blame !== "reader");
  const tabs = ["Value", "Schemas", ...(isRepairable ? ["Repair"] : [])];
  const show = (tab: string) =>
    tabs.includes(tab) && tab !== spot.tab ? () => move({ tab }) : undefined;
  const views = {
    Value: (
      <Split>
        <Page>{lone && <Decoded lone={lone} />}</Page>
        <BytesPane target={{ place: null }} />
      </Split>
    ),
    Schemas: <SchemasView questions={wanted} isLone />,
    Repair: (
      <Page>
        <Reframe isLone />
      </Page>
    ),
  };
  return (
    <WaysContext.Provider value={(finding) => adviceWays(finding, show)}>
      <Workspace verdict={verdict} tabs={tabs} notes={notes}>
        {(tab) => views[tab as keyof typeof views]}
      </Workspace>
    </WaysContext.Provider>
  );
}

function PayloadVerdict({ lone, identity }: { lone: Lone; identity: Identity }) {
  const { engine, open } = useSession();
  const { explanation: it } = lone;
  const isWords = it.format === "text" && identity.form.length === 0;
  const isSpelt = identity.form.some((form) => form === "base64" || form === "hex");
  return (
    <>
      <Verdict of={it.headline}>
        {isWords && "No encoded bytes and no known error message were found in it."}
      </Verdict>
      <WantedSchemas wanted={lone.wanted} isShown={it.format === "json"} />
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
      {isSpelt && (
        <Button onClick={() => open({ ...engine.source, as: "payload" })}>
          The text is itself the value
        </Button>
      )}
    </>
  );
}

function schemaName({ name, id, subject, version, file }: SchemaName): string {
  const parts = [name, id !== null && `id ${id}`, subject && `${subject} version ${version}`];
  return visible(parts.filter(Boolean).join(", ") || (file ?? ""));
}

function Decoded({ lone }: { lone: Lone }) {
  const { value, outline, unknownFields, typedValue, explanation } = lone;
  const { engine, settings } = useSession();
  const flaw = explanation.findings.find((it) => it.code === "bad-schema");
  const extras = [
    ["A guess, without its schema", outline],
    ["Fields that its schema lacks", unknownFields],
    ["With all its logical types", typedValue],
  ] as const;
  return (
    <>
      <Section
        title={value.kind === "binary" ? "Raw value" : "Decoded value"}
        note={<Keeping name="value" get={() => engine.ask("wholeLone", null, { settings })} />}
      >
        {flaw && (
          <p class="hint warning">
            <Prose text={flaw.message} />
          </p>
        )}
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
