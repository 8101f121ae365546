import { useSession } from "../engine/session.ts";
import { useAnswer } from "../engine/useAnswer.ts";
import { visible } from "../format.ts";
import { Button } from "../widgets/controls.tsx";
import { Failure, Headline } from "../widgets/Status.tsx";
import { FileView } from "./FileView.tsx";
import { LogView } from "./LogView.tsx";
import { MessageView } from "./MessageView.tsx";
import { PayloadView } from "./PayloadView.tsx";

/** Finds out what the input is, and shows the views for that. */
export function Inspector() {
  const { engine, spot, enter, open } = useSession();
  // Schemas can settle how a text is to be read.
  const answer = useAnswer("identify", null, { decodes: true });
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
              <Button key={kind} onClick={() => open({ ...engine.source, as: kind })}>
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
      {spot.folder !== undefined && (
        <nav class="crumbs" aria-label="Place">
          <Button class="link" onClick={() => enter(undefined)}>
            All partitions
          </Button>
          <span class="muted">/</span>
          <strong>{visible(spot.folder)}</strong>
          {identity.broker !== null && <span class="muted">on broker {identity.broker}</span>}
        </nav>
      )}
      <LogView identity={identity} />
    </>
  );
}
