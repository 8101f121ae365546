import { useEffect, useMemo, useState } from "preact/hooks";
import type { Finding } from "recordscope";
import { Engine } from "../engine/engine.ts";
import { SessionContext, useAnswer, useSession } from "../engine/useAnswer.ts";
import { visible } from "../format.ts";
import type { Start } from "../inputs/samples.ts";
import { Button } from "../widgets/controls.tsx";
import { Failure, Headline } from "../widgets/Status.tsx";
import { FileView } from "./FileView.tsx";
import { LogView } from "./LogView.tsx";
import { MessageView } from "./MessageView.tsx";
import { PayloadView } from "./PayloadView.tsx";

/** Finds out what the input is, and shows the views for that. */
export function Inspector({ start, known }: { start: Start; known?: Finding[] }) {
  const { readAs } = useSession();
  // Schemas can settle how a text is to be read.
  const answer = useAnswer("identify", null, { decodes: true });
  const [inside, setInside] = useState<{ folder: string; known?: Finding[] }>();
  const identity = answer.value;
  if (!identity) {
    const readings = Array.from(
      answer.error?.matchAll(/--as ([\w-]+)/g) ?? [],
      (match) => match[1] ?? "",
    );
    const title =
      readings.length > 1 ? "This can be read in several ways" : "This cannot be opened";
    return (
      <main class="page">
        <section class="narrow" aria-label="Verdict">
          <Headline
            tone={answer.error ? "warning" : "busy"}
            title={answer.error ? title : "Opening…"}
          >
            {readings.length > 1 &&
              "No one reading of the text stands out as Kafka’s data. Choose one."}
          </Headline>
          {readings.length <= 1 && <Failure of={answer} />}
          <div class="actions">
            {readings.map((kind) => (
              <Button key={kind} onClick={() => readAs(kind)}>
                {kind === "payload" ? "The text is itself the value" : `Read it as ${kind}`}
              </Button>
            ))}
          </div>
        </section>
      </main>
    );
  }
  if (identity.kind === "file") return <FileView />;
  if (identity.kind === "message") return <MessageView />;
  if (identity.kind === "payload") return <PayloadView identity={identity} />;
  return (
    <>
      {/* The folder's scans go on, and its place is kept. */}
      <div class="fill" hidden={inside !== undefined}>
        <LogView
          identity={identity}
          start={start}
          known={known}
          onPartition={(folder, known) => setInside({ folder, known })}
        />
      </div>
      {inside && <OnePartition {...inside} onBack={() => setInside(undefined)} />}
    </>
  );
}

function OnePartition({
  folder,
  known,
  onBack,
}: {
  folder: string;
  known?: Finding[];
  onBack(): void;
}) {
  const outer = useSession();
  const engine = useMemo(
    () => new Engine({ ...outer.engine.source, name: folder, folder }),
    [outer.engine, folder],
  );
  useEffect(() => () => engine.close(), [engine]);
  const session = useMemo(() => ({ ...outer, engine }), [outer, engine]);
  return (
    <SessionContext.Provider value={session}>
      <nav class="crumbs" aria-label="Place">
        <Button class="link" onClick={onBack}>
          All partitions
        </Button>
        <span class="muted">/</span>
        <strong>{visible(folder)}</strong>
      </nav>
      <Inspector start={{}} known={known} />
    </SessionContext.Provider>
  );
}
