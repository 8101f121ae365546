import type { ComponentChildren } from "preact";

interface Props<Key> {
  label: string;
  tabs: { key: Key; title: ComponentChildren }[];
  current: Key;
  onChange(key: Key): void;
}

/** A row of buttons of which one is pressed. */
export function Tabs<Key extends string | number>({ label, tabs, current, onChange }: Props<Key>) {
  return (
    <fieldset class="tabs" aria-label={label}>
      {tabs.map(({ key, title }) => (
        <button
          key={key}
          type="button"
          aria-pressed={key === current}
          onClick={() => onChange(key)}
        >
          {title}
        </button>
      ))}
    </fieldset>
  );
}
