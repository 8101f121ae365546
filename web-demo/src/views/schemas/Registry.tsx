import { useState } from "preact/hooks";
import type { SchemaId } from "recordscope";
import { IS_OFFLINE } from "../../engine/thread.ts";
import { useSession } from "../../engine/useAnswer.ts";
import { describeError, plural } from "../../format.ts";
import { fetchSchemas, Unreachable } from "../../inputs/registry.ts";
import { Button, Form, TextField } from "../../widgets/controls.tsx";
import { Command, Prose } from "../../widgets/Data.tsx";
import { Alert } from "../../widgets/Status.tsx";
import { Section } from "../Workspace.tsx";
import { addSchemas } from "./adding.ts";

const TITLE = "Fetch from a registry";

/** The only request to another host that the page can make, and only at a click. */
export function Registry({ wanted }: { wanted: SchemaId[] }) {
  const session = useSession();
  const [address, setAddress] = useState("");
  const [userInfo, setUserInfo] = useState("");
  const [outcome, setOutcome] = useState<{ note?: string; error?: unknown }>({});

  async function fetchWanted() {
    setOutcome({ note: "Fetching…" });
    try {
      const { items, missing } = await fetchSchemas(address.trim(), userInfo, wanted);
      if (items.length > 0) await addSchemas(session, items);
      const lacks = missing.length > 0 ? ` The registry does not have ${missing.join(", ")}.` : "";
      setOutcome({ note: `Fetched ${plural(items.length, "schema")}.${lacks}` });
    } catch (error) {
      setOutcome({ error });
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
    <Section title={TITLE} note="It is sent the wanted ids, and none of the data.">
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
        <Button disabled={wanted.length === 0 || !address}>Fetch</Button>
      </Form>
      {outcome.note && <output>{outcome.note}</output>}
      {outcome.error !== undefined && <Alert text={describeError(outcome.error)} />}
      {outcome.error instanceof Unreachable && <Refusal base={outcome.error.base} />}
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
