/** Data and the engine's sentences. All of it only ever becomes text nodes. */

import type { ComponentChildren } from "preact";
import { visible } from "../format.ts";
import { tokensOf } from "../json.ts";
import type { Shown } from "../worker/shown.ts";
import { CopyButton } from "./controls.tsx";

/** Wraps the `content` that shows one field. `json` is its value, or for an object its first brace. */
type Field = (
  steps: (string | number)[],
  json: string,
  content: ComponentChildren,
) => ComponentChildren;

export function Data({
  shown,
  isIndented,
  field,
}: {
  shown: Shown;
  isIndented?: boolean;
  field?: Field;
}) {
  const { kind, text, isCut } = shown;
  // What has an escape in it is not shown as it is.
  const isExact = kind === "text" && !isCut && !text.includes("\\");
  const plain = field ? field([], isExact ? JSON.stringify(text) : "", text) : text;
  return (
    <span class={`data-${kind}`}>
      {kind === "json" ? coloured(text, isIndented, field) : plain}
      {isCut && <span class="muted">…</span>}
    </span>
  );
}

function coloured(json: string, isIndented = false, field?: Field): ComponentChildren[] {
  const tokens = tokensOf(json);
  /** For each open bracket, the name or the place of the current member. */
  const steps: (string | number)[] = [];
  const gap = (flat: string) =>
    isIndented ? `\n${"  ".repeat(Math.min(steps.length, 40))}` : flat;
  const opens = (token?: string) => token === "{" || token === "[";
  const closes = (token?: string) => token === "}" || token === "]";
  const wrap = (json: string, content: ComponentChildren) =>
    field?.([...steps], json, content) ?? content;
  const literal = (token: string, index: number) => (
    <span key={index} class={token.startsWith('"') ? "json-string" : "json-literal"}>
      {token}
    </span>
  );
  return tokens.map((token, index) => {
    const [previous, next, value = ""] = [tokens[index - 1], tokens[index + 1], tokens[index + 2]];
    const last = steps.length - 1;
    if (opens(token)) {
      steps.push(token === "[" ? 1 : "");
      return closes(next) ? token : token + gap("");
    }
    if (closes(token)) {
      steps.pop();
      return opens(previous) ? token : gap("") + token;
    }
    if (token === ",") {
      if (typeof steps[last] === "number") steps[last] += 1;
      return token + gap(" ");
    }
    // A name is shown together with its value.
    if (token === ":" || previous === ":") return null;
    if (next !== ":") return wrap(token, literal(token, index));
    if (field) steps[last] = JSON.parse(token);
    return opens(value)
      ? [wrap(value, token), ": "]
      : wrap(value, [token, ": ", literal(value, index)]);
  });
}

/** A sentence in which `backticks` mark code. */
export function Prose({ text }: { text: string }) {
  const parts = visible(text).split("`");
  if (parts.length % 2 === 0) return <>{parts.join("`")}</>;
  return <>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

export function Command({ text }: { text: string }) {
  return (
    <div class="command">
      <code>{visible(text)}</code>
      <CopyButton text={text} label="Copy the command" />
    </div>
  );
}

export type Fact = [name: string, value: ComponentChildren];

/** A fact without a value is left out. */
export function Facts({ facts, class: extra }: { facts: Fact[]; class?: string }) {
  const known = facts.filter(
    ([, value]) => value !== undefined && value !== null && value !== false && value !== "",
  );
  if (known.length === 0) return null;
  return (
    <dl class={`facts ${extra ?? ""}`}>
      {known.map(([name, value], index) => (
        <div key={index}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export type Tone = "good" | "warning" | "error" | "plain";

export function Badge({ tone, children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone ?? "plain"}`}>{children}</span>;
}

/** A short table that is drawn whole. A title that starts with `#` is that of numbers. */
export function Grid(props: { label: string; titles: string[]; rows: ComponentChildren[][] }) {
  const classes = props.titles.map((title) => (title.startsWith("#") ? "right" : undefined));
  return (
    <table class="grid" aria-label={props.label}>
      <thead>
        <tr>
          {props.titles.map((title, column) => (
            <th key={title} class={classes[column]}>
              {title.replace("#", "")}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {props.rows.map((cells, row) => (
          <tr key={row}>
            {cells.map((cell, column) => (
              <td key={column} class={classes[column]}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
