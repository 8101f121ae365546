import { useKept } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { type Entry, sourceOf } from "../../inputs/source.ts";
import { TextField } from "../../widgets/controls.tsx";
import { Prose } from "../../widgets/Data.tsx";
import { Picker } from "../../widgets/Picker.tsx";
import { Status, Verdict } from "../../widgets/Status.tsx";
import type { CopyArgs } from "../../worker/audit.ts";
import { Findings } from "../verdict/Findings.tsx";
import { Section } from "../Workspace.tsx";

/** Whether a mirror or a migration has copied everything. */
export function Copy({ hasTopics }: { hasTopics: boolean }) {
  const [args, setArgs] = useKept<Partial<CopyArgs> & { count: number }>("copy", { count: 0 });
  const { other } = args;
  const answer = useAnswer("compareCopy", other && { ...args, other }, {
    isScan: true,
    decodes: true,
  });
  const compareWith = (entries: Entry[]) =>
    setArgs({ ...args, other: sourceOf(entries), count: args.count + 1 });
  const topic = (label: string, name: "topic" | "copyTopic") => (
    <TextField
      label={label}
      value={args[name] ?? ""}
      onChange={(it) => setArgs({ ...args, [name]: it || undefined })}
    />
  );
  return (
    <Section
      title="Compare with a copy"
      note="As after a mirror or a migration. Offsets, batches and schema ids may differ."
    >
      <div class="actions">
        <Picker isFolder onPick={compareWith}>
          Choose the copy’s folder
        </Picker>
        <Picker onPick={compareWith}>Choose its file</Picker>
      </div>
      {other && (
        <div class="form">
          {hasTopics && topic("The source’s topic", "topic")}
          {topic("The copy’s topic", "copyTopic")}
        </div>
      )}
      {other && <Status of={answer} doing="Comparing" />}
      {answer.value && (
        <div class="card explained">
          <Verdict of={answer.value.headline} />
          <Findings findings={answer.value.findings.map((it) => ({ ...it, visit: null }))} />
          <p class="muted">
            <Prose text={answer.value.notes.join(" ")} />
          </p>
        </div>
      )}
    </Section>
  );
}
