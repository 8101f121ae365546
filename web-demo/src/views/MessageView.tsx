import { useAnswer } from "../engine/useAnswer.ts";
import { Command, Data, Facts, Prose } from "../widgets/Data.tsx";
import { Failure, Headline } from "../widgets/Status.tsx";
import { Section } from "./Workspace.tsx";

/** An error message or a stack trace. */
export function MessageView() {
  const answer = useAnswer("lone", null);
  const { errors = [], skip_command } = answer.value?.explanation ?? {};
  return (
    <main class="page" tabIndex={0}>
      <section class="narrow" aria-label="Verdict">
        <Failure of={answer} />
        {errors.map((error) => (
          <article key={error.name} class="card explained">
            <Headline
              tone="warning"
              title={error.name + (error.error_code === null ? "" : ` (error ${error.error_code})`)}
            >
              <Prose text={error.meaning} />
            </Headline>
            <Facts
              facts={[
                ["In Java", error.exception],
                [
                  "Usual causes",
                  error.usual_causes.length > 0 && (
                    <ul key="causes" class="bullets">
                      {error.usual_causes.map((cause) => (
                        <li key={cause}>
                          <Prose text={cause} />
                        </li>
                      ))}
                    </ul>
                  ),
                ],
                ["What to do", <Prose key="fix" text={error.fix} />],
                ["To be sure", error.command && <Command key="run" text={error.command} />],
              ]}
            />
          </article>
        ))}
        {skip_command && (
          <Section title="To skip this one record" note="Stop the group’s consumers first.">
            <Command text={skip_command} />
          </Section>
        )}
        {answer.value && (
          <Section
            title="The message"
            note="Paste the record’s bytes or drop its segment here to find the cause."
          >
            <pre>
              <Data shown={answer.value.value} />
            </pre>
          </Section>
        )}
      </section>
    </main>
  );
}
