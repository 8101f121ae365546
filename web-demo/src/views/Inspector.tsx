import { useAnswer } from "../engine/useAnswer.ts";
import type { Start } from "../inputs/samples.ts";
import { Failure, Headline } from "../widgets/Status.tsx";
import { LogView } from "./LogView.tsx";
import { MessageView } from "./MessageView.tsx";
import { PayloadView } from "./PayloadView.tsx";

/** Finds out what the input is, and shows the views for that. */
export function Inspector({ start }: { start: Start }) {
  const identity = useAnswer("identify", null);
  if (!identity.value) {
    return (
      <main class="page">
        <div class="narrow">
          <Headline
            tone={identity.error ? "error" : "busy"}
            title={identity.error ? "This cannot be opened" : "Opening…"}
          />
          <Failure of={identity} />
        </div>
      </main>
    );
  }
  if (identity.value.kind === "message") return <MessageView />;
  if (identity.value.kind === "payload") return <PayloadView identity={identity.value} />;
  return <LogView identity={identity.value} start={start} />;
}
