import { useState } from "preact/hooks";
import type { Finding } from "recordscope";
import { useAnswer, useSession } from "../engine/useAnswer.ts";
import { folderOf, useBrowsing } from "../engine/useBrowsing.ts";
import { useScans } from "../engine/useScans.ts";
import { count } from "../format.ts";
import type { Start } from "../inputs/samples.ts";
import type { RequestQuery } from "../worker/capture.ts";
import type { Goal } from "../worker/rows.ts";
import type { Identity } from "../worker/surveys.ts";
import { Browser } from "./browse/Browser.tsx";
import { BytesPane } from "./bytes/BytesPane.tsx";
import { Connections } from "./capture/Connections.tsx";
import { type Calls, Requests } from "./capture/Requests.tsx";
import { Compatibility } from "./convert/Compatibility.tsx";
import { Convert } from "./convert/Convert.tsx";
import { Reframe } from "./convert/Reframe.tsx";
import { Salvage } from "./convert/Salvage.tsx";
import { Groups } from "./directory/Groups.tsx";
import { Partitions } from "./directory/Partitions.tsx";
import { Replicas, useComparing } from "./directory/Replicas.tsx";
import { SchemasView, schemasNote } from "./schemas/SchemasView.tsx";
import { ShapeView } from "./shape/ShapeView.tsx";
import { bytesOf } from "./verdict/Findings.tsx";
import { LogVerdict, withComparisons } from "./verdict/LogVerdict.tsx";
import { Page, Workspace } from "./Workspace.tsx";

const BROWSING = ["Records", "Batches", "Shape", "Schemas"];
const WRITING = ["Compatibility", "Convert", "Repair"];

function tabsOf({ kind, hasTwins }: Identity): string[] {
  if (kind === "capture") return ["Requests", "Connections", ...BROWSING];
  if (kind === "calls") return ["Message", ...BROWSING];
  if (kind === "records") return [...BROWSING, ...WRITING];
  if (kind !== "folder") return [...BROWSING, ...WRITING, "Replicas"];
  return hasTwins
    ? ["Replicas", "Partitions", ...BROWSING]
    : ["Partitions", "Groups", ...BROWSING, "Replicas"];
}

interface Props {
  identity: Identity;
  start: Start;
  known: Finding[] | undefined;
  /** Looks into one partition of a folder. */
  onPartition(folder: string, known: Finding[] | undefined): void;
}

/** Anything that holds records. */
export function LogView({ identity, start, known, onPartition }: Props) {
  const { settings } = useSession();
  const tabs = tabsOf(identity);
  const [tab, setTab] = useState(start.tab ?? tabs[0] ?? "");
  const [hasSeenGroups, setSeenGroups] = useState(false);
  const [calls, setCalls] = useState<Calls>({ query: {} });
  const comparing = useComparing(identity.hasTwins);
  const replicas = identity.hasTwins ? comparing.answer : undefined;
  const scans = useScans(identity, known);
  const { whole, survey } = scans;
  const report = scans.report.value;
  const browsing = useBrowsing(whole);
  const groups = useAnswer("groups", hasSeenGroups ? null : undefined, { isScan: true });
  const wanted = survey.value?.wanted ?? [];

  function onTab(next: string) {
    if (next === "Records" || next === "Batches") browsing.switchTo(next);
    if (next === "Groups") setSeenGroups(true);
    setTab(next);
  }

  function go(goal: Goal) {
    browsing.search({});
    onTab("Records");
    browsing.go(goal);
  }

  /** How to show what a finding is about, if there is a way. */
  function wayTo(finding: Finding) {
    const { file, frame, first_offset: offset } = finding;
    const bytes = bytesOf(finding, identity);
    if (bytes) {
      const show = () => {
        if (tab !== "Batches") onTab("Records");
        browsing.select(bytes.selection);
      };
      return { title: bytes.title, show };
    }
    if (identity.kind === "capture") {
      return frame
        ? { title: `Show frame ${frame}`, show: () => showRequests({}, frame) }
        : undefined;
    }
    if (offset === null) return undefined;
    // A finding about records names their partition in place of a file.
    const folder = file?.endsWith(".log") ? folderOf(file) : (file ?? undefined);
    return { title: `Show offset ${offset}`, show: () => go({ offset, folder }) };
  }

  function showRequests(query: RequestQuery, frame?: number) {
    setCalls({ query, frame });
    setTab("Requests");
  }

  const notes = {
    Records: whole.value && count(whole.value.records),
    Batches: whole.value && count(whole.value.batches),
    Partitions: report?.partitions && count(report.partitions.length),
    Requests: report?.traffic && count(report.traffic.requests),
    Connections: report?.traffic && count(report.traffic.connections),
    Schemas: schemasNote(wanted, settings),
  };
  const verdict = (
    <LogVerdict {...{ identity, scans, replicas, wayTo }} onTab={onTab} tabs={tabs} />
  );
  const isDamaged = scans.report.value?.findings.some((finding) => finding.severity === "error");
  const salvage = identity.kind !== "records" && <Salvage key="salvage" identity={identity} />;
  const repairs = [salvage, <Reframe key="reframe" wayTo={wayTo} />];
  return (
    <Workspace verdict={verdict} tabs={tabs} notes={notes} tab={tab} onTab={onTab}>
      {(tab === "Records" || tab === "Batches") && (
        <Browser {...{ browsing, whole, report, identity }} />
      )}
      {tab === "Message" && <BytesPane target={{ place: null }} />}
      {tab === "Shape" && <ShapeView {...{ identity, whole, survey, report, go }} />}
      {tab === "Schemas" && <SchemasView questions={wanted} />}
      {tab === "Compatibility" && <Compatibility start={start} wayTo={wayTo} />}
      {tab === "Convert" && <Convert />}
      {tab === "Repair" && <Page>{isDamaged ? repairs : repairs.toReversed()}</Page>}
      {tab === "Partitions" && (
        <Partitions
          report={report}
          findings={withComparisons(scans, replicas?.value ?? []).findings}
          onOpen={(folder) => onPartition(folder, scans.damageIn(folder))}
        />
      )}
      {tab === "Groups" && <Groups answer={groups} go={go} />}
      {tab === "Replicas" && <Replicas {...comparing} />}
      {tab === "Requests" && (
        <Requests traffic={report?.traffic} calls={calls} onCalls={setCalls} />
      )}
      {tab === "Connections" && (
        <Connections
          traffic={report?.traffic}
          onOpen={(connection) => showRequests({ connection })}
        />
      )}
    </Workspace>
  );
}
