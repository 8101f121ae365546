import { useEffect, useRef, useState } from "preact/hooks";
import type { Filters } from "recordscope";
import type { Engine } from "../../engine/engine.ts";
import { useSession } from "../../engine/useAnswer.ts";
import { type Browsing, rowCount } from "../../engine/useBrowsing.ts";
import { describeError, plural, time } from "../../format.ts";
import { Button, Form, TextField } from "../../widgets/controls.tsx";
import { Icon } from "../../widgets/Icon.tsx";
import { Alert, Status } from "../../widgets/Status.tsx";
import type { Goal } from "../../worker/rows.ts";
import type { Identity } from "../../worker/surveys.ts";
import { Export } from "./Export.tsx";

const FIELDS = [
  ["fromOffset", "From offset", "0"],
  ["toOffset", "To offset", ""],
  ["since", "Since (UTC)", "2h ago"],
  ["until", "Until (UTC)", "2024-06-10 08:00"],
  ["key", "Key is", ""],
  ["header", "Has header", "name=value"],
] as const;

type Draft = Partial<Record<(typeof FIELDS)[number][0] | "grep", string>>;

interface Props {
  browsing: Browsing;
  identity: Identity;
  /** That of the selected row. An offset to go to is meant in its partition. */
  folder: string | undefined;
}

/** Search, filters, the jump and export. `/` and `g` reach the two boxes from anywhere. */
export function Toolbar({ browsing, identity, folder }: Props) {
  const { engine } = useSession();
  const { filters: query, index, list, isFiltered, miss, waiting } = browsing;
  const [draft, setDraft] = useState<Draft>({});
  const [hasFilters, setHasFilters] = useState(false);
  const [isExporting, setExporting] = useState(false);
  const [error, setError] = useState<string>();
  const [searchBox, jumpBox] = [useShortcut("/"), useShortcut("g")];
  useEffect(() => setDraft(draftOf(query)), [query]);

  function attempt<T>(reading: Promise<T>, use: (it: T) => void) {
    setError(undefined);
    reading.then(use, (error) => setError(describeError(error)));
  }
  const search = () => attempt(filtersOf(draft, engine), browsing.search);
  const active = Object.keys(query).filter((name) => name !== "grep").length;
  return (
    <div class="toolbar">
      <div class="toolbar-row">
        <Form class="box search" onSubmit={search}>
          <Icon name="search" />
          <input
            ref={searchBox}
            type="search"
            aria-label="Search"
            placeholder="Search keys, values and headers: text or a regex"
            spellcheck={false}
            value={draft.grep ?? ""}
            onInput={({ currentTarget: { value } }) => {
              setDraft({ ...draft, grep: value });
              if (!value && query.grep)
                attempt(filtersOf({ ...draft, grep: "" }, engine), browsing.search);
            }}
          />
          <kbd>/</kbd>
        </Form>
        <Button icon="filter" aria-expanded={hasFilters} onClick={() => setHasFilters(!hasFilters)}>
          Filters{active > 0 && ` (${active})`}
        </Button>
        <Form
          class="box jump"
          onSubmit={() =>
            attempt(goalOf(jumpBox.current?.value.trim() ?? "", folder, engine), browsing.go)
          }
        >
          <input
            ref={jumpBox}
            aria-label="Go to an offset or a time"
            placeholder="Go to offset or time"
            spellcheck={false}
          />
          <kbd>g</kbd>
        </Form>
        <Button icon="download" onClick={() => setExporting(true)}>
          Export
        </Button>
      </div>
      {hasFilters && (
        <Form class="form" label="Filters" onSubmit={search}>
          {FIELDS.map(([name, label, placeholder]) => (
            <TextField
              key={name}
              {...{ label, placeholder }}
              value={draft[name]}
              onInput={(value) => setDraft({ ...draft, [name]: value })}
            />
          ))}
          <Button class="primary">Apply</Button>
        </Form>
      )}
      <Alert text={error} />
      {isFiltered && (
        <div class="toolbar-row">
          <output>
            {list === "Records"
              ? plural(rowCount(index.value, list), "record matches", "records match")
              : plural(rowCount(index.value, list), "batch has a match", "batches have a match")}
            {index.state !== "done" && " so far"}
          </output>
          <Button class="link" onClick={() => browsing.search({})}>
            Show all
          </Button>
          <Status of={index} doing="Searching" total={identity.size ?? undefined} />
        </div>
      )}
      {miss && (
        <output class="muted">
          No record{isFiltered && " that matches"} is at or after {describeGoal(miss)}.
        </output>
      )}
      {waiting && index.value && (
        <output class="muted">Waiting for the scan to reach {describeGoal(waiting)}…</output>
      )}
      {isExporting && <Export browsing={browsing} onClose={() => setExporting(false)} />}
    </div>
  );
}

function useShortcut(key: string) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      const isTyping =
        (event.target as Element).closest("input, textarea, select, dialog") ||
        !input.current?.offsetParent;
      if (event.key !== key || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    }
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, [key]);
  return input;
}

function offsetFrom(text: string): bigint {
  const digits = text.trim().replace(/[,_]/g, "");
  if (/^\d+$/.test(digits) && BigInt(digits) < 2n ** 63n) return BigInt(digits);
  throw new Error(`\`${text}\` is not an offset.`);
}

/** A bare number is an offset; `@` before it makes it epoch milliseconds. */
async function goalOf(text: string, folder: string | undefined, engine: Engine): Promise<Goal> {
  if (/^[\d,_]*$/.test(text)) return { offset: offsetFrom(text || "0"), folder };
  return { time: await engine.ask("parseTime", text.replace(/^@/, "")) };
}

function describeGoal(goal: Goal): string {
  if ("offset" in goal) return `offset ${goal.offset}`;
  return "time" in goal ? `${time(goal.time)} UTC` : "that place";
}

async function filtersOf(draft: Draft, engine: Engine): Promise<Filters> {
  const filters: Filters = {};
  for (const name of ["fromOffset", "toOffset"] as const)
    if (draft[name]) filters[name] = offsetFrom(draft[name]);
  for (const name of ["since", "until"] as const)
    if (draft[name]) filters[name] = await engine.ask("parseTime", draft[name]);
  for (const name of ["key", "grep"] as const) if (draft[name]) filters[name] = draft[name];
  const [name, ...value] = draft.header?.split("=") ?? [];
  if (name) filters.headers = { [name]: value.length === 0 || value.join("=") };
  return filters;
}

function draftOf({ fromOffset, toOffset, since, until, key, grep, headers = {} }: Filters): Draft {
  const [[name, value] = []] = Object.entries(headers);
  return {
    fromOffset: fromOffset?.toString(),
    toOffset: toOffset?.toString(),
    since: typeof since === "bigint" ? time(since) : undefined,
    until: typeof until === "bigint" ? time(until) : undefined,
    key: key?.toString(),
    header: typeof value === "string" ? `${name}=${value}` : name,
    grep,
  };
}
