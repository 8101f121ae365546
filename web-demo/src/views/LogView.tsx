import { type Spot, useSession } from "../engine/session.ts";
import { useBrowsing } from "../engine/useBrowsing.ts";
import { useScans } from "../engine/useScans.ts";
import { count } from "../format.ts";
import type { Identity } from "../worker/input.ts";
import { Audit } from "./audit/Audit.tsx";
import { Browser } from "./browse/Browser.tsx";
import { Counts } from "./browse/Counts.tsx";
import { BytesPane } from "./bytes/BytesPane.tsx";
import { Connections } from "./capture/Connections.tsx";
import { Requests } from "./capture/Requests.tsx";
import { Compatibility } from "./convert/Compatibility.tsx";
import { Convert } from "./convert/Convert.tsx";
import { Reframe } from "./convert/Reframe.tsx";
import { Salvage } from "./convert/Salvage.tsx";
import { useComparing, withComparisons } from "./directory/comparing.ts";
import { Groups } from "./directory/Groups.tsx";
import { Partitions } from "./directory/Partitions.tsx";
import { Replicas } from "./directory/Replicas.tsx";
import { SchemasView, schemasNote } from "./schemas/SchemasView.tsx";
import { ShapeView } from "./shape/ShapeView.tsx";
import { LogVerdict } from "./verdict/LogVerdict.tsx";
import { Page, Workspace } from "./Workspace.tsx";
import { logWays, WaysContext } from "./ways.ts";

const WRITING = ["Compatibility", "Convert", "Repair"];

function tabsOf({ kind, hasTwins }: Identity, { countBy }: Spot): string[] {
  const browsing = ["Records", ...(countBy ? ["Counts"] : []), "Batches", "Shape", "Schemas"];
  const stored = [...browsing, "Audit"];
  if (kind === "capture") return ["Requests", "Connections", ...browsing];
  if (kind === "calls") return ["Message", ...browsing];
  if (kind === "records") return [...stored, ...WRITING];
  if (kind !== "folder") return [...stored, ...WRITING, "Replicas"];
  const all = ["Partitions", "Groups", ...stored];
  return hasTwins ? ["Replicas", ...all] : [...all, "Replicas"];
}

/** Anything that holds records. */
export function LogView({ identity }: { identity: Identity }) {
  const session = useSession();
  const { settings, spot } = session;
  const tabs = tabsOf(identity, spot);
  const own = useScans(identity);
  const enter = (folder: string, to: Spot) =>
    session.enter(folder, { ...to, known: own.damageIn(folder) });
  const comparing = useComparing(identity.hasTwins, enter);
  const scans = identity.hasTwins ? withComparisons(own, comparing) : own;
  const { whole, report, wanted } = scans;
  const browsing = useBrowsing(whole);
  const log = { identity, tabs, enter, partitions: report?.partitions ?? [] };

  const notes = {
    Records: whole.value && count(whole.value.records),
    Batches: whole.value && count(whole.value.batches),
    Partitions: report?.partitions && count(report.partitions.length),
    Requests: report?.traffic && count(report.traffic.requests),
    Connections: report?.traffic && count(report.traffic.connections),
    Schemas: schemasNote(wanted, settings),
  };
  const replicas = identity.hasTwins ? comparing.answer : undefined;
  const isDamaged = report?.findings.some((finding) => finding.severity === "error");
  const salvage = identity.kind !== "records" && <Salvage key="salvage" identity={identity} />;
  const repairs = [salvage, <Reframe key="reframe" />];
  const browser = <Browser {...{ browsing, scans, identity }} />;
  const views = {
    Records: browser,
    Batches: browser,
    Counts: <Counts filters={browsing.filters} size={identity.size} />,
    Message: <BytesPane target={{ place: null }} />,
    Shape: <ShapeView {...{ identity, scans }} />,
    Schemas: <SchemasView questions={wanted} />,
    Audit: <Audit size={identity.size} />,
    Compatibility: <Compatibility />,
    Convert: <Convert />,
    Repair: <Page>{isDamaged ? repairs : repairs.toReversed()}</Page>,
    Partitions: (
      <Partitions report={report} findings={scans.findings} onOpen={(it) => enter(it, {})} />
    ),
    Groups: <Groups />,
    Replicas: <Replicas comparing={comparing} />,
    Requests: <Requests traffic={report?.traffic} />,
    Connections: <Connections traffic={report?.traffic} />,
  };
  return (
    <WaysContext.Provider value={(finding) => logWays(session, log, finding)}>
      <Workspace
        verdict={<LogVerdict {...{ identity, scans, replicas, tabs }} />}
        {...{ tabs, notes }}
      >
        {(tab) => views[tab as keyof typeof views]}
      </Workspace>
    </WaysContext.Provider>
  );
}
