import { useEffect, useRef, useState } from "preact/hooks";
import type { SchemaInfo } from "recordscope";
import type { Question } from "recordscope/browse";
import { useKept, useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { count, describeError, formatTitle, visible } from "../../format.ts";
import { type Entry, type SchemaItem, type Settings, schemaItemsOf } from "../../inputs/source.ts";
import { Button, Check, Choice, Form, TextField } from "../../widgets/controls.tsx";
import { Badge, Grid, Prose } from "../../widgets/Data.tsx";
import { Picker } from "../../widgets/Picker.tsx";
import { Alert, Failure } from "../../widgets/Status.tsx";
import { DropArea } from "../start/DropArea.tsx";
import { Findings } from "../verdict/Findings.tsx";
import { idsOf } from "../verdict/WantedSchemas.tsx";
import { Page, Section } from "../Workspace.tsx";
import { addSchemas, SCHEMA_DRAFT } from "./adding.ts";
import { Registry } from "./Registry.tsx";

const SHOWN_SCHEMAS = 300;
const SHOWN_WANTED = 30;

/** What the tab says after its name. */
export function schemasNote(wanted: Question[], { schemas }: Settings) {
  return wanted.length > 0 ? (
    <Badge tone="warning">{idsOf(wanted).length} wanted</Badge>
  ) : schemas.length > 0 ? (
    "✓"
  ) : undefined;
}

export function SchemasView({ questions, isLone }: { questions: Question[]; isLone?: boolean }) {
  const wanted = idsOf(questions);
  const session = useSession();
  const { settings, setSettings } = session;
  const listing = useAnswer("listSchemas", null, { decodes: true });
  const schemas = listing.value?.schemas ?? [];
  const [text, setText] = useKept(SCHEMA_DRAFT, "");
  const [chosenId, setId] = useKept<string | undefined>("schema id", undefined);
  const box = useRef<HTMLTextAreaElement>(null);
  // The keys stay with the tabs if the user came by those.
  useEffect(() => void (document.activeElement?.closest("[role=tab]") || box.current?.focus()), []);
  const [error, setError] = useState<string>();
  const id = chosenId ?? `${wanted[0] ?? ""}`;

  async function add(items: Promise<SchemaItem[]> | SchemaItem[]) {
    setError(undefined);
    try {
      await addSchemas(session, await items);
      setText("");
      setId(undefined);
    } catch (error) {
      setError(describeError(error));
    }
  }
  const addFiles = (entries: Entry[]) => add(schemaItemsOf(entries));

  return (
    <DropArea onDrop={(entries) => add(entries.then(schemaItemsOf))}>
      <Page>
        {wanted.length > 0 && (
          <Section title="Wanted" note="The data names these ids, and no schema here has them.">
            <div class="actions wrap">
              {wanted.slice(0, SHOWN_WANTED).map((it) => (
                <Button
                  key={`${it}`}
                  class={`${it}` === id ? "chosen" : ""}
                  onClick={() => setId(`${it}`)}
                >
                  Schema {`${it}`}
                </Button>
              ))}
              {wanted.length > SHOWN_WANTED && (
                <span class="muted">and {count(wanted.length - SHOWN_WANTED)} more</span>
              )}
            </div>
          </Section>
        )}
        <Alert text={error} />
        <div class="pairs">
          <Section
            title="Paste a schema"
            note="Avro, Protobuf, JSON Schema, or a registry’s answer"
          >
            <Form
              class="stack"
              onSubmit={() =>
                add([{ name: id.trim() || `pasted ${settings.schemas.length + 1}`, text }])
              }
            >
              <textarea
                ref={box}
                aria-label="Schema text"
                spellcheck={false}
                value={text}
                onInput={(event) => setText(event.currentTarget.value)}
              />
              <div class="form">
                <TextField label="Its id, if it has one" value={id} onInput={setId} />
                <Button class="primary" disabled={!text.trim()}>
                  Add schema
                </Button>
              </div>
            </Form>
          </Section>
          <div class="stack">
            <Section title="Drop files here">
              <p class="muted">
                <Prose text="`.avsc`, `.proto` and `.json` files, or the segments of `_schemas`. A file called `7.avsc` has the id 7." />
              </p>
              <div class="actions">
                <Picker onPick={addFiles}>Add files</Picker>
                <Picker isFolder onPick={addFiles}>
                  Add a folder
                </Picker>
              </div>
            </Section>
            <Registry questions={questions} />
          </div>
        </div>
        <Choices schemas={schemas} isLone={isLone} />
        <Failure of={listing} />
        {settings.schemas.length > 0 && (
          <Section
            title={`At hand (${count(schemas.length)})`}
            note={
              <Button
                class="link"
                onClick={() => setSettings(({ topic }) => ({ topic, schemas: [] }))}
              >
                Remove all
              </Button>
            }
          >
            <Findings findings={listing.value?.findings ?? []} />
            <Grid
              label="Schemas at hand"
              titles={["#Id", "Name", "Format", "Subject"]}
              rows={schemas.slice(0, SHOWN_SCHEMAS).map(rowOf)}
            />
            {schemas.length > SHOWN_SCHEMAS && (
              <p class="muted">These are the first {SHOWN_SCHEMAS}; all are used.</p>
            )}
          </Section>
        )}
      </Page>
    </DropArea>
  );
}

function rowOf({ id, name, file, format, subject, version, error }: SchemaInfo) {
  const problem = error && [
    " ",
    <Badge key="bad" tone="error">
      does not compile
    </Badge>,
    visible(error),
  ];
  return [
    `${id ?? "–"}`,
    [visible(name ?? file ?? ""), problem],
    formatTitle(format),
    subject && visible(`${subject}, version ${version}`),
  ];
}

const FORMATS = [
  [undefined, "Detect"] as const,
  ...(
    [
      "text",
      "json",
      "int32",
      "int64",
      "float64",
      "uuid",
      "msgpack",
      "cbor",
      "windowed",
      "bytes",
      "schema",
    ] as const
  ).map((it) => [it, it] as const),
];

/** A part has a named schema or a stated format, and never both. */
const REPLACES: { [K in keyof Settings]?: Partial<Settings> } = {
  keyFormat: { keySchema: undefined },
  keySchema: { keyFormat: undefined },
  valueFormat: { valueSchema: undefined },
  valueSchema: { valueFormat: undefined },
};

function Choices({ schemas, isLone }: { schemas: SchemaInfo[]; isLone?: boolean }) {
  const { settings, setSettings } = useSession();
  const set =
    <K extends keyof Settings>(name: K) =>
    (value: Settings[K]) =>
      setSettings((last) => ({
        ...last,
        ...(value && REPLACES[name]),
        [name]: value || undefined,
      }));
  const named = schemas
    .slice(0, SHOWN_SCHEMAS)
    .filter((it) => !it.error && (it.id ?? it.file) !== null);
  const options = [
    [undefined, "By its id"] as const,
    ...named.map(
      (it) =>
        [
          `${it.id ?? it.file}`,
          visible([it.id ?? it.file, it.name].filter(Boolean).join(": ")),
        ] as const,
    ),
  ];
  const readers = [
    [undefined, "Any"],
    ["avro", "Avro"],
    ["protobuf", "Protobuf"],
    ["json-schema", "JSON Schema"],
    ["string", "String"],
  ] as const;
  return (
    <Section
      title="How to decode"
      note="Name a schema where the data has no id, or an unknown one."
    >
      <div class="form">
        <TextField label="Topic" value={settings.topic} onChange={set("topic")} />
        {isLone && (
          <Choice
            label="It is a"
            value={settings.part}
            options={[
              [undefined, "value"],
              ["key", "key"],
            ]}
            onChange={set("part")}
          />
        )}
        <Choice
          label="Consumer’s deserializer"
          value={settings.expect}
          options={readers}
          onChange={set("expect")}
        />
        <Choice
          label="Value format"
          value={settings.valueFormat}
          options={FORMATS}
          onChange={set("valueFormat")}
        />
        <Choice
          label="Key format"
          value={settings.keyFormat}
          options={FORMATS}
          onChange={set("keyFormat")}
        />
        <Choice
          label="Value schema"
          value={settings.valueSchema}
          options={options}
          onChange={set("valueSchema")}
        />
        <Choice
          label="Key schema"
          value={settings.keySchema}
          options={options}
          onChange={set("keySchema")}
        />
        {schemas.some((it) => it.format === "protobuf") && (
          <TextField
            label="Protobuf message"
            placeholder="The first"
            value={settings.messageType}
            onChange={set("messageType")}
          />
        )}
      </div>
      {schemas.some((it) => it.format === "json") && (
        <Check checked={settings.validate ?? false} onChange={set("validate")}>
          Check JSON against its JSON Schema
        </Check>
      )}
    </Section>
  );
}
