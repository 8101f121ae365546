import type { Report } from "recordscope";
import { visible } from "../../format.ts";
import type { Query } from "../../inputs/query.ts";
import { Button, Check, Choice, Form, TextField } from "../../widgets/controls.tsx";
import type { Identity } from "../../worker/input.ts";

const FIELDS = [
  ["fromOffset", "From offset", "0"],
  ["toOffset", "To offset", ""],
  ["since", "Since (UTC)", "2h ago"],
  ["until", "Until (UTC)", "2024-06-10 08:00"],
  ["key", "Key is", "Text, or 00 2a"],
  ["header", "Has header", "name=value"],
] as const;
const DIRECTIONS = [
  [undefined, "Both"],
  ["produce", "Produced"],
  ["fetch", "Fetched"],
] as const;

interface Props {
  draft: Query;
  setDraft(draft: Query): void;
  onApply(query: Query): void;
  identity: Identity;
  report: Report | undefined;
}

/** A choice takes effect at once, and a field at Enter. */
export function FilterForm({ draft, setDraft, onApply, identity: { kind }, report }: Props) {
  const clients = new Set(report?.traffic?.clients.flatMap((it) => it.client_id ?? []));
  const choose = (change: Query) => onApply({ ...draft, ...change });
  return (
    <Form class="stack" label="Filters" onSubmit={() => onApply(draft)}>
      <div class="form">
        {FIELDS.map(([name, label, placeholder]) => (
          <TextField
            key={name}
            {...{ label, placeholder }}
            class={label.endsWith("(UTC)") ? "wide" : undefined}
            value={draft[name]}
            onInput={(value) => setDraft({ ...draft, [name]: value })}
          />
        ))}
      </div>
      <div class="form">
        {kind === "capture" && (
          <>
            <Choice
              label="Client"
              value={draft.clientId}
              options={[
                [undefined, "All"],
                ...Array.from(clients, (id) => [id, visible(id)] as const),
              ]}
              onChange={(clientId) => choose({ clientId })}
            />
            <Choice
              label="Direction"
              value={draft.api}
              options={DIRECTIONS}
              onChange={(api) => choose({ api })}
            />
          </>
        )}
        <Check
          checked={Boolean(draft.isolation)}
          onChange={(isOn) => choose({ isolation: isOn ? "read_committed" : undefined })}
        >
          Only what read_committed gets
        </Check>
        {(kind === "partition" || kind === "folder") && (
          <Check
            checked={Boolean(draft.includeDeleted)}
            onChange={(isOn) => choose({ includeDeleted: isOn ? "yes" : undefined })}
          >
            Deleted records too
          </Check>
        )}
        <span class="spacer" />
        <Button class="primary">Apply</Button>
      </div>
    </Form>
  );
}
