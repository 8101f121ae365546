/** Data and the engine's sentences. All of it only ever becomes text nodes. */

import type { ComponentChildren } from "preact";
import { visible } from "../format.ts";
import { tokensOf } from "../json.ts";
import type { Shown } from "../worker/shown.ts";
import { CopyButton } from "./controls.tsx";

export function Data({ shown, isIndented }: { shown: Shown; isIndented?: boolean }) {
  return (
    <span class={`data-${shown.kind}`}>
      {shown.kind === "json" ? coloured(shown.text, isIndented) : shown.text}
      {shown.isCut && <span class="muted">…</span>}
    </span>
  );
}

function coloured(json: string, isIndented = false): ComponentChildren[] {
  const tokens = tokensOf(json);
  let depth = 0;
  const gap = (flat: string) => (isIndented ? `\n${"  ".repeat(Math.min(depth, 40))}` : flat);
  const opens = (token?: string) => token === "{" || token === "[";
  const closes = (token?: string) => token === "}" || token === "]";
  return tokens.map((token, index) => {
    const next = tokens[index + 1];
    depth = Math.max(0, depth + Number(opens(token)) - Number(closes(token)));
    if (opens(token)) return closes(next) ? token : token + gap("");
    if (closes(token)) return opens(tokens[index - 1]) ? token : gap("") + token;
    if (token === ",") return token + gap(" ");
    if (token === ":") return ": ";
    if (next === ":") return token;
    return (
      <span key={index} class={token.startsWith('"') ? "json-string" : "json-literal"}>
        {token}
      </span>
    );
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
