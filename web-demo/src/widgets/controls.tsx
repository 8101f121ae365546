/** Buttons and the fields of forms. */

import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, type IconName } from "./Icon.tsx";

const COPIED_MS = 2000;

interface ButtonProps {
  icon?: IconName;
  /** For a button that has only an icon. */
  label?: string;
  class?: string;
  title?: string;
  disabled?: boolean;
  "aria-expanded"?: boolean;
  /** Without it, the button submits its form. */
  onClick?(): void;
  children?: ComponentChildren;
}

export function Button({ icon, label, children, ...props }: ButtonProps) {
  return (
    <button type={props.onClick ? "button" : "submit"} aria-label={label} title={label} {...props}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** A text that takes time to get is given as a function. */
export function CopyButton(props: {
  text: string | (() => Promise<string>);
  label: string;
  children?: ComponentChildren;
}) {
  const [isCopied, setCopied] = useState(false);
  async function copy() {
    await navigator.clipboard?.writeText(
      typeof props.text === "string" ? props.text : await props.text(),
    );
    setCopied(Boolean(navigator.clipboard));
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  return (
    <Button
      class={props.children ? "" : "quiet"}
      icon={isCopied ? "check" : "copy"}
      label={props.label}
      onClick={copy}
    >
      {props.children}
    </Button>
  );
}

interface TextProps {
  label: string;
  value: string | undefined;
  placeholder?: string;
  type?: "text" | "password";
  class?: string;
  /** Told when the user leaves the field or presses Enter. */
  onChange?(value: string): void;
  /** Told each change. */
  onInput?(value: string): void;
}

export function TextField({ label, value = "", onChange, onInput, ...props }: TextProps) {
  const [draft, setDraft] = useState(value);
  useLayoutEffect(() => setDraft(value), [value]);
  return (
    <label class={`field ${props.class ?? ""}`}>
      <span>{label}</span>
      <input
        {...{ type: props.type as "text" }}
        value={draft}
        placeholder={props.placeholder}
        spellcheck={false}
        autocomplete="off"
        onInput={({ currentTarget }) => {
          setDraft(currentTarget.value);
          onInput?.(currentTarget.value);
        }}
        onChange={({ currentTarget }) => onChange?.(currentTarget.value.trim())}
      />
    </label>
  );
}

/** Narrows a list as the user types. */
export function SearchBox({
  label,
  value,
  onInput,
}: {
  label: string;
  value: string;
  onInput(value: string): void;
}) {
  return (
    <div class="box search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        value={value}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
    </div>
  );
}

interface ChoiceProps<Value> {
  label: string;
  value: Value;
  options: readonly (readonly [value: Value, title: string])[];
  onChange(value: Value): void;
}

export function Choice<Value>({ label, value, options, onChange }: ChoiceProps<Value>) {
  return (
    <label class="field">
      <span>{label}</span>
      <select
        aria-label={label}
        value={options.findIndex((option) => option[0] === value)}
        onChange={({ currentTarget }) =>
          onChange(options[currentTarget.selectedIndex]?.[0] as Value)
        }
      >
        {options.map(([, title], index) => (
          <option key={index} value={index}>
            {title}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Check(props: {
  checked: boolean;
  onChange(checked: boolean): void;
  children: ComponentChildren;
}) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={({ currentTarget }) => props.onChange(currentTarget.checked)}
      />
      {props.children}
    </label>
  );
}

export function Form(props: {
  class?: string;
  label?: string;
  onSubmit(): void;
  children: ComponentChildren;
}) {
  function onSubmit(event: Event) {
    event.preventDefault();
    props.onSubmit();
  }
  return (
    <form class={props.class} aria-label={props.label} onSubmit={onSubmit}>
      {props.children}
    </form>
  );
}

export function Dialog(props: { title: string; onClose(): void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={props.title} onClose={props.onClose}>
      <h2>{props.title}</h2>
      {props.children}
      <Button
        class="quiet dismiss"
        icon="close"
        label="Close dialog"
        onClick={() => dialog.current?.close()}
      />
    </dialog>
  );
}
