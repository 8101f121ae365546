import { useId, useState } from "preact/hooks";
import { useKept, useSession } from "../../engine/session.ts";
import { type Answer, useAnswer } from "../../engine/useAnswer.ts";
import { completionsOf, conditionOf, type Query } from "../../inputs/query.ts";
import { Form } from "../../widgets/controls.tsx";
import { Icon } from "../../widgets/Icon.tsx";
import { useShortcut } from "../../widgets/useShortcut.ts";
import type { PlacedBlock, RowIndex } from "../../worker/survey.ts";

/** What was typed for each condition, which has its fields' whole paths. */
export const TYPED = "typed conditions";
const SHOWN_NAMES = 8;
const SAMPLED_TOPICS = 12;

interface Props {
  draft: Query;
  setDraft(draft: Query): void;
  onApply(query: Query): void;
  whole: Answer<RowIndex>;
}

/** One box for text and for conditions, which completes the names of fields. */
export function Search({ draft, setDraft, onApply, whole }: Props) {
  const { engine, settings, spot } = useSession();
  const [id, box] = [useId(), useShortcut("/")];
  const [typed] = useKept(TYPED, new Map<string, string>());
  const [isTyping, setTyping] = useState(false);
  const [active, setActive] = useState(-1);
  const search = draft.where ?? draft.text ?? "";
  const { value: names = [] } = useAnswer("fieldNames", isTyping ? sampleOf(whole) : undefined, {
    decodes: true,
  });
  const { start, names: found } = completionsOf(search, names);
  const shown = isTyping ? found.slice(0, SHOWN_NAMES) : [];

  function change(text: string) {
    setDraft({ ...draft, text, where: undefined });
    setActive(-1);
    setTyping(true);
    if (!text && (spot.query?.text ?? spot.query?.where))
      onApply({ ...draft, text, where: undefined });
  }
  const complete = (name: string) => change(`${search.slice(0, start)}${name} `);

  async function submit() {
    setTyping(false);
    // Without the names, the engine's own error tells what is wrong with the input.
    const known = await engine.ask("fieldNames", sampleOf(whole), { settings }).catch(() => []);
    const where = conditionOf(search, known);
    if (where) typed.set(where, search);
    onApply({ ...draft, where, text: where ? undefined : search });
  }

  function onKeyDown(event: KeyboardEvent) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const name = { Tab: shown[Math.max(active, 0)], Enter: shown[active] }[event.key];
    if (shown.length === 0 || event.shiftKey || !(move || name || event.key === "Escape")) return;
    event.preventDefault();
    if (move)
      setActive((Math.max(active, -Math.max(move, 0)) + move + shown.length) % shown.length);
    else if (name) complete(name);
    else setTyping(false);
  }

  return (
    <Form class="box search" onSubmit={submit}>
      <Icon name="search" />
      <input
        ref={box}
        type="search"
        aria-label="Search"
        aria-autocomplete="list"
        aria-activedescendant={shown[active] && `${id}-${active}`}
        aria-controls={shown.length > 0 ? id : undefined}
        placeholder="Text, or a condition such as amount > 250"
        spellcheck={false}
        autocomplete="off"
        value={search}
        onInput={({ currentTarget }) => change(currentTarget.value)}
        onKeyDown={onKeyDown}
        onBlur={() => setTyping(false)}
      />
      <kbd>/</kbd>
      {shown.length > 0 && (
        <div id={id} class="completions" role="listbox" aria-label="Fields">
          {shown.map((name, index) => (
            // biome-ignore lint/a11y/useFocusableInteractive: the box keeps the focus and takes the keys
            <div
              key={name}
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === active}
              onMouseDown={(event) => {
                event.preventDefault();
                complete(name);
              }}
            >
              {name}
            </div>
          ))}
        </div>
      )}
    </Form>
  );
}

/** The first block of each topic, and its last, which may have a later version's fields. */
function sampleOf({ value, state }: Answer<RowIndex>): PlacedBlock[] {
  const ends = new Map<string | null, PlacedBlock[]>();
  for (const block of value?.blocks ?? []) {
    const [first = block] = ends.get(block.topic) ?? [];
    // The end of a capture is reached only through all of it.
    const isQuick = state === "done" && block.start !== null && block !== first;
    ends.set(block.topic, isQuick ? [first, block] : [first]);
  }
  const own = [...ends].filter(([topic]) => !topic?.startsWith("__") || ends.size === 1);
  return own.slice(0, SAMPLED_TOPICS).flatMap(([, blocks]) => blocks);
}
