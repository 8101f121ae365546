import { useState } from "preact/hooks";
import type { Question } from "recordscope/browse";
import { useKept, useSession } from "../../engine/session.ts";
import { IS_OFFLINE } from "../../engine/thread.ts";
import { describeError, plural } from "../../format.ts";
import type { SchemaItem } from "../../inputs/source.ts";
import { toJson } from "../../json.ts";
import { Button, Form, TextField } from "../../widgets/controls.tsx";
import { Command, Prose } from "../../widgets/Data.tsx";
import { Alert } from "../../widgets/Status.tsx";
import { Section } from "../Workspace.tsx";
import { addSchemas } from "./adding.ts";

const TITLE = "Fetch from a registry";
/** The registry stays for every input, until the page is closed. */
const FOR_ALL = new Map<string, unknown>();

/** The only request to another host that the page can make, and only at a click. */
export function Registry({ questions: wanted }: { questions: Question[] }) {
  const session = useSession();
  const [address, setAddress] = useKept("address", "", FOR_ALL);
  const [userInfo, setUserInfo] = useKept("user", "", FOR_ALL);
  // The wrong registry has the same ids, so what one has answered can be asked of another.
  const [last, setLast] = useKept("fetched", {
    questions: [] as Question[],
    items: [] as SchemaItem[],
  });
  const questions = [
    ...new Map([...last.questions, ...wanted].map((it) => [toJson(it), it])).values(),
  ];
  const [outcome, setOutcome] = useState<{
    note?: string;
    error?: string;
    refused?: URL;
    fetching?: AbortController;
  }>({});

  async function fetchWanted() {
    outcome.fetching?.abort();
    const fetching = new AbortController();
    setOutcome({ note: "Fetching…", fetching });
    try {
      if (!/^\s*https?:\/\//.test(address) || !URL.canParse(address))
        throw new Error("Write the registry’s address with http:// or https://.");
      const base = new URL(address.trim().replace(/\/*$/, "/"));
      const inAddress = base.username && decodeURIComponent(`${base.username}:${base.password}`);
      base.username = base.password = "";
      const args = { url: base.href, userInfo: userInfo || inAddress, questions };
      // As a scan it has a worker of its own, so that rows never wait for a registry.
      const options = { onPartial() {}, signal: fetching.signal };
      const { items, missing, failure, isRefused } = await session.engine.ask(
        "askRegistry",
        args,
        options,
      );
      if (items.length > 0) {
        setLast({ questions, items });
        await addSchemas(session, items, failure ? [] : last.items);
      }
      const lacks = missing.length > 0 ? ` The registry does not have ${missing.join(", ")}.` : "";
      const note = `Fetched ${plural(items.length, "schema")}.${lacks}`;
      const refused = isRefused ? base : undefined;
      setOutcome(failure ? { error: `Cannot fetch: ${failure}.`, refused } : { note });
    } catch (error) {
      if (!fetching.signal.aborted) setOutcome({ error: describeError(error) });
    }
  }

  function cancel(note?: string) {
    outcome.fetching?.abort();
    setOutcome({ note });
  }

  if (IS_OFFLINE) {
    return (
      <Section title={TITLE}>
        <p class="muted">
          This offline page makes no connection. Save the registry’s schemas, and drop the file
          here.
        </p>
        <Command text="curl -o schemas.json REGISTRY/schemas" />
      </Section>
    );
  }
  return (
    <Section
      title={TITLE}
      note="It is sent the wanted ids and their subjects, and none of the data."
    >
      <Form class="form" onSubmit={fetchWanted}>
        <TextField
          class="wide"
          label="Registry URL"
          placeholder="http://localhost:8081"
          value={address}
          onInput={(address) => {
            cancel();
            setAddress(address);
          }}
        />
        <TextField
          type="password"
          label="user:password"
          placeholder="Optional"
          value={userInfo}
          onInput={setUserInfo}
        />
        <Button disabled={questions.length === 0 || !address}>Fetch</Button>
        {outcome.fetching && <Button onClick={() => cancel("Cancelled.")}>Cancel</Button>}
      </Form>
      {outcome.note && <output>{outcome.note}</output>}
      <Alert text={outcome.error} />
      {outcome.refused && <Refusal base={outcome.refused} />}
    </Section>
  );
}

function Refusal({ base }: { base: URL }) {
  return (
    <div class="hint">
      <p>
        <strong>This is CORS.</strong>{" "}
        <Prose
          text={`A browser lets a page read only from a server that allows it, and a registry allows none by default. Set \`access.control.allow.origin=${location.origin}\`, \`access.control.allow.methods=GET,OPTIONS\` and \`access.control.allow.headers=Authorization\` in its properties. If they are set, check the URL, as a proxy’s error page allows nothing either.`}
        />
      </p>
      <p>Or save its schemas, and drop the file here:</p>
      <Command text={`curl -o schemas.json '${base.href.replaceAll("'", "%27")}schemas'`} />
    </div>
  );
}
