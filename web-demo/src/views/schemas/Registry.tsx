import { useState } from "preact/hooks";
import type { Question } from "recordscope/browse";
import { IS_OFFLINE } from "../../engine/thread.ts";
import { useSession } from "../../engine/useAnswer.ts";
import { describeError, plural } from "../../format.ts";
import { Button, Form, TextField } from "../../widgets/controls.tsx";
import { Command, Prose } from "../../widgets/Data.tsx";
import { Alert } from "../../widgets/Status.tsx";
import { Section } from "../Workspace.tsx";
import { addSchemas } from "./adding.ts";

const TITLE = "Fetch from a registry";

/** The only request to another host that the page can make, and only at a click. */
export function Registry({ questions }: { questions: Question[] }) {
  const session = useSession();
  const [address, setAddress] = useState("");
  const [userInfo, setUserInfo] = useState("");
  const [outcome, setOutcome] = useState<{ note?: string; error?: string; refused?: URL }>({});

  async function fetchWanted() {
    setOutcome({ note: "Fetching…" });
    try {
      if (!/^\s*https?:\/\//.test(address) || !URL.canParse(address))
        throw new Error("Write the registry’s address with http:// or https://.");
      const base = new URL(address.trim().replace(/\/*$/, "/"));
      const inAddress = base.username && decodeURIComponent(`${base.username}:${base.password}`);
      base.username = base.password = "";
      const args = { url: base.href, userInfo: userInfo || inAddress, questions };
      // As a scan it has a worker of its own, so that rows never wait for a registry.
      const { items, missing, failure, isUnreachable } = await session.engine.ask(
        "askRegistry",
        args,
        { onPartial() {} },
      );
      if (items.length > 0) await addSchemas(session, items);
      const lacks = missing.length > 0 ? ` The registry does not have ${missing.join(", ")}.` : "";
      const note = `Fetched ${plural(items.length, "schema")}.${lacks}`;
      const refused = isUnreachable ? base : undefined;
      setOutcome(failure ? { error: `Cannot fetch: ${failure}.`, refused } : { note });
    } catch (error) {
      setOutcome({ error: describeError(error) });
    }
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
          onInput={setAddress}
        />
        <TextField
          type="password"
          label="user:password"
          placeholder="Optional"
          value={userInfo}
          onInput={setUserInfo}
        />
        <Button disabled={questions.length === 0 || !address}>Fetch</Button>
      </Form>
      {outcome.note && <output>{outcome.note}</output>}
      <Alert text={outcome.error} />
      {outcome.refused && <Refusal base={outcome.refused} />}
    </Section>
  );
}

function Refusal({ base }: { base: URL }) {
  const isMixed = location.protocol === "https:" && base.protocol === "http:";
  return (
    <div class="hint">
      <p>
        <strong>If the registry is up, this is CORS.</strong>{" "}
        <Prose
          text={`A browser lets a page read only from a server that allows it, and a registry allows none by default. Set \`access.control.allow.origin=${location.origin}\` and \`access.control.allow.methods=GET,OPTIONS\` in its properties.`}
        />
        {isMixed && " Browsers also keep a page on https from reading a registry on http."}
      </p>
      <p>Or save its schemas, and drop the file here:</p>
      <Command text={`curl -o schemas.json '${base.href.replaceAll("'", "%27")}schemas'`} />
    </div>
  );
}
