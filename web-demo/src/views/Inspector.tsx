import { proxy } from "comlink";
import { useCallback, useEffect, useMemo, useState } from "preact/hooks";
import { type Engine, startEngine } from "../engine/client.ts";
import type { Overview } from "../engine/session.ts";
import { size } from "../format.ts";
import { useAsync } from "../widgets/useAsync.ts";
import { BytesPane, type Target } from "./BytesPane.tsx";
import { ListPane } from "./ListPane.tsx";
import { Verdict } from "./Verdict.tsx";

/** Reads one file, then shows it. */
export function Inspector({ file }: { file: File }) {
  const [progress, setProgress] = useState(0);
  const lifetime = useMemo(() => new AbortController(), []);
  useEffect(() => () => lifetime.abort(), [lifetime]);
  const { value, error } = useAsync(
    useCallback(async () => {
      const engine = await startEngine(file, lifetime.signal);
      return { engine, overview: await engine.survey(proxy(setProgress)) };
    }, [file, lifetime]),
  );

  if (value) return <Workspace {...value} />;
  if (error) {
    return (
      <main class="welcome">
        <h2>The file could not be read</h2>
        <p class="note" role="alert">
          {error}
        </p>
      </main>
    );
  }
  return (
    <main class="welcome">
      <p>Checking {size(file.size)}…</p>
      <progress aria-label="Progress" value={progress} max={1} />
    </main>
  );
}

function Workspace({ engine, overview }: { engine: Engine; overview: Overview }) {
  const [target, setTarget] = useState<Target>();
  // A finding's bytes belong to no row, so showing them clears the list's selection.
  const [row, setRow] = useState<number | undefined>(overview.recordRows > 0 ? 0 : undefined);
  return (
    <main class="workspace">
      <Verdict
        report={overview.report}
        onShow={(position) => {
          setRow(undefined);
          setTarget({ position });
        }}
      />
      <ListPane engine={engine} overview={overview} row={row} onRow={setRow} onTarget={setTarget} />
      <BytesPane engine={engine} target={target} />
    </main>
  );
}
