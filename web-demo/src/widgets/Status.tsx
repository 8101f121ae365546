/** How a question to the engine is going. */

import type { ComponentChildren } from "preact";
import type { Headline as CoreHeadline } from "recordscope";
import type { Progress } from "../engine/useAnswer.ts";
import { size } from "../format.ts";
import { Button } from "./controls.tsx";
import { Prose, type Tone } from "./Data.tsx";
import { Icon } from "./Icon.tsx";

export function Alert({
  text,
  children,
}: {
  text: string | undefined;
  children?: ComponentChildren;
}) {
  if (!text) return null;
  return (
    <div class="alert error" role="alert">
      <Icon name="error" />
      <p>
        <Prose text={text} />
      </p>
      {children}
    </div>
  );
}

export function Failure({ of }: { of: Progress }) {
  return (
    <Alert text={of.error}>
      <Button onClick={of.retry}>Try again</Button>
    </Alert>
  );
}

/** Nothing once it is done. Without `total`, the bytes are those written. */
export function Status({ of, doing, total }: { of: Progress; doing: string; total?: number }) {
  if (of.state !== "running" && of.state !== "stopped") return <Failure of={of} />;
  const amount =
    total === undefined ? size(of.bytes) : `${size(Math.min(of.bytes, total))} of ${size(total)}`;
  const isRunning = of.state === "running";
  return (
    <div class={`status ${of.state}`}>
      <span>
        {isRunning ? doing : "Stopped"}
        {of.bytes > 0 && (
          <span class="muted">{isRunning ? `: ${amount}` : ` after ${amount}`}</span>
        )}
      </span>
      <Button class="link" onClick={isRunning ? of.stop : of.retry}>
        {isRunning ? "Cancel" : "Start again"}
      </Button>
      {isRunning && (
        <progress
          key={total}
          aria-label={doing}
          {...(total ? { value: of.bytes, max: total } : {})}
        />
      )}
    </div>
  );
}

export function Headline(props: {
  tone: Tone | "busy";
  title: string;
  children?: ComponentChildren;
}) {
  return (
    <div class={`headline ${props.tone}`}>
      <Icon name={props.tone} />
      <h2>{props.title}</h2>
      {props.children && <p>{props.children}</p>}
    </div>
  );
}

/** The core's verdict. `children` follow its sentence. */
export function Verdict(props: { of: CoreHeadline; children?: ComponentChildren }) {
  const { tone, title, text } = props.of;
  return (
    <Headline tone={tone} title={title.replace(/[:.]$/, "")}>
      <Prose text={text.charAt(0).toUpperCase() + text.slice(1)} /> {props.children}
    </Headline>
  );
}
