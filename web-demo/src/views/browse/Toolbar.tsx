import { useState } from "preact/hooks";
import { useKept, useSession } from "../../engine/session.ts";
import { type Browsing, rowCount } from "../../engine/useBrowsing.ts";
import type { Scans } from "../../engine/useScans.ts";
import { describeError, plural, time } from "../../format.ts";
import type { Goal } from "../../inputs/goal.ts";
import { filtersOf, type Query } from "../../inputs/query.ts";
import { Button } from "../../widgets/controls.tsx";
import { Prose } from "../../widgets/Data.tsx";
import { Alert, Status } from "../../widgets/Status.tsx";
import type { Identity } from "../../worker/input.ts";
import { Export } from "./Export.tsx";
import { FilterForm } from "./FilterForm.tsx";
import { Jump, Unreached } from "./Jump.tsx";
import { Search, TYPED } from "./Search.tsx";

interface Props {
  browsing: Browsing;
  identity: Identity;
  scans: Scans;
  /** The selected row, and its partition where there are several. */
  here: Goal | undefined;
  partition: string | undefined;
}

/** Search, filters, the jump and export. */
export function Toolbar({ browsing, identity, scans, here, partition }: Props) {
  const { engine, spot, move } = useSession();
  const { index, list, isFiltered } = browsing;
  const query = spot.query ?? NO_QUERY;
  // A draft belongs to the query that it was begun from, so Back brings that query into the fields.
  const [kept, keep] = useKept("query", { from: query, draft: query });
  const draft = kept.from === query ? kept.draft : query;
  const setDraft = (draft: Query) => keep({ from: query, draft });
  const [hasFilters, setHasFilters] = useKept("has filters", false);
  const typed = (engine.kept.get(TYPED) as Map<string, string> | undefined)?.get(query.where ?? "");
  const [isExporting, setExporting] = useState(false);
  const [error, setError] = useState<string>();

  function attempt(work: Promise<unknown>) {
    setError(undefined);
    work.catch((error) => setError(describeError(error)));
  }
  async function apply(draft: Query) {
    const next = Object.fromEntries(Object.entries(draft).filter(([, it]) => it)) as Query;
    for (const name of ["since", "until"] as const)
      if (next[name]) next[name] = time(await engine.ask("parseTime", next[name]));
    const isAll = Object.keys(filtersOf(next)).length === 0;
    // With no filter left, the table stays at the selected row.
    move({
      query: next,
      goal: isAll ? here : undefined,
      selection: isAll && here ? {} : undefined,
    });
  }
  const onApply = (draft: Query) => attempt(apply(draft));
  const active = Object.keys(query).filter((name) => name !== "text" && name !== "where").length;
  return (
    <div class="toolbar">
      <div class="toolbar-row">
        <Search {...{ draft, setDraft, onApply }} whole={scans.whole} />
        <Button icon="filter" aria-expanded={hasFilters} onClick={() => setHasFilters(!hasFilters)}>
          Filters{active > 0 && ` (${active})`}
        </Button>
        <Jump partition={partition} attempt={attempt} />
        <Button icon="download" onClick={() => setExporting(true)}>
          Export
        </Button>
      </div>
      {hasFilters && (
        <FilterForm {...{ draft, setDraft, onApply, identity }} report={scans.report} />
      )}
      <Alert text={error} />
      {isFiltered && (
        <div class="toolbar-row">
          {index.state !== "failed" && (
            <output>
              {list === "Records"
                ? plural(rowCount(index.value, list), "record matches", "records match")
                : plural(rowCount(index.value, list), "batch has a match", "batches have a match")}
              {index.state !== "done" && " so far"}
            </output>
          )}
          <Button class="link" onClick={() => onApply({})}>
            Show all
          </Button>
          {query.where && (
            <Button
              class="link"
              onClick={() => onApply({ ...query, where: undefined, text: typed ?? query.where })}
            >
              Search for it as text
            </Button>
          )}
          {index.state !== "failed" && (
            <Status of={index} doing="Searching" total={identity.size ?? undefined} />
          )}
        </div>
      )}
      {isFiltered && <Alert text={index.error} />}
      {isFiltered &&
        index.value?.doubts.map((it) => (
          <p key={it.message} class="hint warning">
            <Prose text={`${it.message} ${it.fix}`} />
          </p>
        ))}
      <Unreached browsing={browsing} />
      {isExporting && <Export browsing={browsing} onClose={() => setExporting(false)} />}
    </div>
  );
}

const NO_QUERY: Query = {};
