import type { ComponentChildren } from "preact";

interface Props<Key> {
  label: string;
  class?: string;
  tabs: readonly Key[];
  /** Shown after a tab's name, such as a count. */
  notes?: Partial<Record<string, ComponentChildren>>;
  current: Key;
  onChange(key: Key): void;
}

/** One stop for the Tab key; the arrow keys move among the tabs. */
export function Tabs<Key extends string>({ tabs, notes, current, onChange, ...props }: Props<Key>) {
  function onKeyDown(event: KeyboardEvent) {
    const at = tabs.indexOf(current);
    const target = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    const index = (target + tabs.length) % tabs.length;
    onChange(tabs[index] as Key);
    (event.currentTarget as HTMLElement).querySelectorAll("button")[index]?.focus();
  }
  return (
    <div
      class={props.class ?? "tabs"}
      role="tablist"
      aria-label={props.label}
      onKeyDown={onKeyDown}
    >
      {tabs.map((key) => (
        <button
          key={key}
          type="button"
          role="tab"
          aria-selected={key === current}
          tabIndex={key === current ? 0 : -1}
          onClick={() => onChange(key)}
        >
          {key}
          {notes?.[key] !== undefined && <span class="tab-note"> {notes[key]}</span>}
        </button>
      ))}
    </div>
  );
}
