import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Engine } from "../engine/engine.ts";
import { loadEngine } from "../engine/thread.ts";
import { SessionContext } from "../engine/useAnswer.ts";
import { describeError, size, visible } from "../format.ts";
import { loadSample, type Sample, type Start } from "../inputs/samples.ts";
import { canShare, fromLink, isShared } from "../inputs/share.ts";
import {
  type Entry,
  NO_SETTINGS,
  pastedSource,
  type Settings,
  type Source,
  schemaItemsOf,
  sizeOf,
  sortOut,
  sourceOf,
} from "../inputs/source.ts";
import { Button } from "../widgets/controls.tsx";
import { Icon } from "../widgets/Icon.tsx";
import { Picker } from "../widgets/Picker.tsx";
import { Alert } from "../widgets/Status.tsx";
import { Inspector } from "./Inspector.tsx";
import { addSchemas } from "./schemas/adding.ts";
import { Share } from "./start/Share.tsx";
import { useArrivals } from "./start/useArrivals.ts";
import { Welcome } from "./start/Welcome.tsx";

export function App() {
  // The id starts the inspector afresh, even when the same file is opened again.
  const [opened, setOpened] = useState<{ engine: Engine; id: number; start: Start }>();
  const [settings, setSettings] = useState(NO_SETTINGS);
  const [error, setError] = useState<string>();
  const [isSharing, setSharing] = useState(false);
  const engine = opened?.engine;
  const session = useMemo(() => {
    const readAs = (as: string) => engine && open({ ...engine.source, as }, settings);
    return engine && { engine, settings, setSettings, readAs };
  }, [engine, settings]);
  const fail = (error: unknown) => setError(describeError(error));
  useEffect(() => () => engine?.close(), [engine]);
  // A failure here shows when the engine is first needed, and loads again.
  useEffect(() => void loadEngine(false).catch(() => {}), []);

  /** The user's own schemas stay for the next input; those of a sample or a link do not. */
  const areSchemasOwn = useRef(true);
  function open(source: Source | undefined, given?: Settings, start: Start = {}) {
    setError(undefined);
    setSettings(given ?? { schemas: areSchemasOwn.current ? settings.schemas : [] });
    areSchemasOwn.current = !given;
    const next = source && new Engine(source);
    setOpened((last) => next && { engine: next, id: (last?.id ?? 0) + 1, start });
    return next;
  }

  async function take(entries: Entry[]) {
    const { data, schemas } = sortOut(entries, engine !== undefined);
    if (entries.length === 0) throw new Error("There is no file in what was dropped.");
    const target = data.length > 0 ? open(sourceOf(data)) : engine;
    if (!target) throw new Error("These are schemas. Open the data first, or drop both together.");
    if (schemas.length > 0)
      await addSchemas({ engine: target, setSettings }, await schemaItemsOf(schemas));
  }

  const onFiles = (entries: Entry[]) => take(entries).catch(fail);
  const onText = (text: string) => open(pastedSource(text));
  const onSample = (sample: Sample) =>
    loadSample(sample).then(({ source, settings }) => open(source, settings, sample.start), fail);
  const isDragging = useArrivals({
    onFiles,
    onText,
    onError: fail,
    onFragment(fragment) {
      if (!isShared(fragment)) return;
      // The data does not stay in the address bar, from where it would be copied by mistake.
      history.replaceState(null, "", location.href.replace(/#.*/, ""));
      fromLink(fragment).then(({ source, settings }) => open(source, settings), fail);
    },
  });

  return (
    <>
      <header class="bar">
        <h1>
          <Icon name="logo" />
          recordscope
        </h1>
        {engine && (
          <p class="input-name">
            <strong>{visible(engine.source.name)}</strong>
            <span class="muted">{size(sizeOf(engine.source))}</span>
          </p>
        )}
        <span class="spacer" />
        {engine && (
          <>
            {canShare(engine.source) && (
              <Button icon="link" onClick={() => setSharing(true)}>
                Share
              </Button>
            )}
            <Picker onPick={onFiles}>Open files</Picker>
            <Picker isFolder onPick={onFiles}>
              Open a folder
            </Picker>
            <Button icon="close" onClick={() => open(undefined)}>
              Close
            </Button>
          </>
        )}
        <Button
          class="quiet"
          icon="theme"
          label="Switch between light and dark"
          onClick={switchTheme}
        />
      </header>
      <Alert text={error}>
        <Button onClick={() => setError(undefined)}>Dismiss</Button>
      </Alert>
      {opened && session ? (
        <SessionContext.Provider value={session}>
          <Inspector key={opened.id} start={opened.start} />
          {isSharing && <Share onClose={() => setSharing(false)} />}
        </SessionContext.Provider>
      ) : (
        <Welcome onFiles={onFiles} onText={onText} onSample={onSample} />
      )}
      {isDragging && <div class="drop-veil">Drop to open</div>}
    </>
  );
}

function switchTheme() {
  const { style } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
}
