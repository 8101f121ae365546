import { useState } from "preact/hooks";
import type { Filters, Finding } from "recordscope";
import { useAnswer, useSession } from "../engine/useAnswer.ts";
import { useBrowsing, useIndex } from "../engine/useBrowsing.ts";
import { count } from "../format.ts";
import type { Start } from "../inputs/samples.ts";
import { Badge } from "../widgets/Data.tsx";
import type { Goal } from "../worker/rows.ts";
import type { Identity } from "../worker/surveys.ts";
import { Browser } from "./browse/Browser.tsx";
import { Compatibility } from "./convert/Compatibility.tsx";
import { Convert } from "./convert/Convert.tsx";
import { Reframe } from "./convert/Reframe.tsx";
import { SchemasView } from "./schemas/SchemasView.tsx";
import { ShapeView } from "./shape/ShapeView.tsx";
import { LogVerdict } from "./verdict/LogVerdict.tsx";
import { Page, Workspace } from "./Workspace.tsx";

const TABS = ["Records", "Batches", "Shape", "Schemas", "Compatibility", "Convert", "Repair"];

/** Anything that holds batches. */
export function LogView({ identity, start }: { identity: Identity; start: Start }) {
  const { settings } = useSession();
  const [tab, setTab] = useState(start.tab ?? "Records");
  const scope: Filters = {};
  const whole = useIndex(scope);
  const report = useAnswer("inspect", scope, { isScan: true });
  // Two scans at a time leave the first records and the verdict the most of a small machine.
  const survey = useAnswer("survey", whole.state === "done" ? scope : undefined, {
    isScan: true,
    decodes: true,
  });
  const browsing = useBrowsing(scope, whole);
  const wanted = survey.value?.wanted ?? [];

  function onTab(next: string) {
    if (next === "Records" || next === "Batches") browsing.switchTo(next);
    setTab(next);
  }

  function go(goal: Goal) {
    browsing.search({});
    browsing.go(goal);
    onTab("Records");
  }

  function show({ file, start, end, first_offset }: Finding) {
    if (start !== null && end !== null && start < end) {
      if (tab !== "Batches") onTab("Records");
      browsing.select({ place: { file, start }, end });
    } else if (first_offset !== null) go({ offset: first_offset, folder: file ?? undefined });
  }

  const notes = {
    Records: whole.value && count(whole.value.records),
    Batches: whole.value && count(whole.value.batches),
    Schemas:
      wanted.length > 0 ? (
        <Badge tone="warning">{wanted.length} wanted</Badge>
      ) : (
        settings.schemas.length || undefined
      ),
  };
  const verdict = <LogVerdict {...{ identity, report, survey, whole, onTab }} onShow={show} />;
  return (
    <Workspace verdict={verdict} tabs={TABS} notes={notes} tab={tab} onTab={onTab}>
      {(tab === "Records" || tab === "Batches") && (
        <Browser browsing={browsing} whole={whole} report={report.value} identity={identity} />
      )}
      {tab === "Shape" && <ShapeView {...{ identity, whole, survey, go }} report={report.value} />}
      {tab === "Schemas" && <SchemasView wanted={wanted} />}
      {tab === "Compatibility" && <Compatibility start={start} onShow={show} />}
      {tab === "Convert" && <Convert filters={scope} />}
      {tab === "Repair" && (
        <Page>
          <Reframe onShow={show} />
        </Page>
      )}
    </Workspace>
  );
}
