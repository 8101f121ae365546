import { useEffect, useState } from "preact/hooks";
import { Opening } from "../engine/opening.ts";
import { type Session, SessionContext, type Spot } from "../engine/session.ts";
import { loadEngine } from "../engine/thread.ts";
import { useVisits, type Visits } from "../engine/useVisits.ts";
import { describeError } from "../format.ts";
import { loadSample, type Sample } from "../inputs/samples.ts";
import { fromLink, isShared } from "../inputs/share.ts";
import {
  type Entry,
  pastedSource,
  type Settings,
  type Source,
  schemaItemsOf,
  sortOut,
  sourceOf,
} from "../inputs/source.ts";
import { Button } from "../widgets/controls.tsx";
import { Alert } from "../widgets/Status.tsx";
import { Inspector } from "./Inspector.tsx";
import { addSchemas, areSchemas, offerSchema } from "./schemas/adding.ts";
import { Bar } from "./start/Bar.tsx";
import { useArrivals } from "./start/useArrivals.ts";
import { Welcome } from "./start/Welcome.tsx";

export function App() {
  const [error, setError] = useState<string>();
  const fail = (error: unknown) => setError(describeError(error));
  const visits = useVisits((visits) => openLink(visits).catch(fail));
  const { opening, spot, previous } = visits.current;
  const session = opening && sessionOf(visits, opening);
  const [whole, engine] = [opening?.engineOf(undefined), session?.engine];
  useEffect(() => setError(undefined), [opening]);
  useEffect(() => () => whole?.rest(), [whole]);
  // A folder's own scans go on while the user looks into one of its partitions.
  useEffect(() => () => (engine === whole ? undefined : engine?.rest()), [engine]);
  // A failure here shows when the engine is first needed, and loads again.
  useEffect(() => void loadEngine(false).catch(() => {}), []);

  async function takeFiles(entries: Entry[]) {
    if (entries.length === 0) throw new Error("There is no file in what was dropped.");
    const { data, schemas } = await sortOut(entries, opening !== undefined, areSchemas);
    const target = data.length > 0 ? open(visits, sourceOf(data)) : opening;
    if (!target) throw new Error("These are schemas. Open the data first, or drop both together.");
    if (schemas.length > 0)
      await addSchemas(sessionOf(visits, target), await schemaItemsOf(schemas));
  }

  async function takeText(text: string) {
    if (!(session && (await offerSchema(session, text)))) open(visits, pastedSource(text));
  }

  async function takeSample(sample: Sample) {
    const { source, settings } = await loadSample(sample);
    open(visits, source, sample.spot, settings).ownsSchemas = false;
  }

  const onFiles = (entries: Entry[]) => takeFiles(entries).catch(fail);
  const onText = (text: string) => takeText(text).catch(fail);
  const isDragging = useArrivals({ onFiles, onText, onError: fail });
  return (
    <SessionContext.Provider value={session as Session}>
      <Bar
        source={opening?.source}
        replaced={previous?.opening?.source}
        onFiles={onFiles}
        onUndo={() => previous && visits.push(previous)}
        onClose={() => visits.push({ spot: {}, previous: { opening, spot } })}
      />
      <Alert text={error}>
        <Button onClick={() => setError(undefined)}>Dismiss</Button>
      </Alert>
      {opening ? (
        <Inspector key={`${opening.id} ${spot.folder}`} />
      ) : (
        <Welcome onFiles={onFiles} onText={onText} onSample={(it) => takeSample(it).catch(fail)} />
      )}
      {isDragging && <div class="drop-veil">Drop to open</div>}
    </SessionContext.Provider>
  );
}

/** Without `settings`, the user's own schemas stay. */
function open(visits: Visits, source: Source, spot: Spot = {}, settings?: Settings): Opening {
  const { opening: last, spot: left, previous: before } = visits.current;
  const previous = last ? { opening: last, spot: left } : undefined;
  const lender = last ?? before?.opening;
  const schemas = lender?.ownsSchemas ? lender.settings.schemas : [];
  const opening = new Opening(source, settings ?? { schemas });
  visits.push({ opening, spot, previous });
  return opening;
}

async function openLink(visits: Visits): Promise<void> {
  const fragment = location.hash;
  if (!isShared(fragment)) return;
  const { source, settings, spot } = await fromLink(fragment);
  const opening = Object.assign(new Opening(source, settings), { fragment, ownsSchemas: false });
  if (location.hash === fragment) visits.replace({ opening, spot });
}

function sessionOf(visits: Visits, opening: Opening): Session {
  const { folder } = visits.current.spot;
  /** What a view asks for after the user has left it is dropped. */
  const change = (how: "push" | "replace") => (changes: Spot) => {
    const visit = visits.current;
    if (visit.opening === opening && visit.spot.folder === folder)
      visits[how]({ ...visit, spot: { ...visit.spot, ...changes } });
  };
  return {
    engine: opening.engineOf(folder),
    settings: opening.settings,
    setSettings(change) {
      opening.settings = change(opening.settings);
      visits.replace(visits.current);
    },
    spot: visits.current.spot,
    move: change("push"),
    amend: change("replace"),
    enter(folder, changes) {
      visits.push({
        ...visits.current,
        spot: { ...opening.spots.get(folder), ...changes, folder },
      });
    },
    open(source, spot, choices) {
      const settings = { ...opening.settings, ...choices };
      open(visits, source, spot, settings).ownsSchemas = opening.ownsSchemas;
    },
  };
}
