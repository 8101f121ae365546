import { useState } from "preact/hooks";
import type { Finding } from "recordscope";
import { useSession } from "../../engine/useAnswer.ts";
import { count, range, visible } from "../../format.ts";
import { Button } from "../../widgets/controls.tsx";
import { Badge, Prose } from "../../widgets/Data.tsx";
import type { Identity } from "../../worker/surveys.ts";

const PAGE = 20;

/** How to show what a finding is about, if there is a way. */
export type WayTo = (finding: Finding) => { title: string; show(): void } | undefined;

/** The bytes of a finding, if they are in a segment. */
export function bytesOf({ file, start, end }: Finding, { kind }: Identity) {
  const isInSegment =
    kind === "batches" || ((kind === "partition" || kind === "folder") && file?.endsWith(".log"));
  if (!isInSegment || start === null || end === null || start >= end) return undefined;
  return {
    title: `Show bytes ${range(start, end - 1)}`,
    selection: { place: { file, start }, end },
  };
}

/** What is wrong, and what to do. */
export function Findings({ findings, wayTo }: { findings: Finding[]; wayTo?: WayTo }) {
  const [shown, setShown] = useState(PAGE);
  if (findings.length === 0) return null;
  return (
    <>
      <ul class="findings" aria-label="Findings">
        {findings.slice(0, shown).map((finding, index) => (
          <Item key={index} finding={finding} wayTo={wayTo} />
        ))}
      </ul>
      {findings.length > shown && (
        <Button onClick={() => setShown(shown + 5 * PAGE)}>
          Show more ({count(findings.length - shown)} left)
        </Button>
      )}
    </>
  );
}

function Item({ finding, wayTo }: { finding: Finding; wayTo?: WayTo }) {
  const { first_offset: first, last_offset: last, file } = finding;
  const offsets =
    (first ?? last) !== null &&
    `${first === last ? "offset" : "offsets"} ${range(first ?? "?", last ?? "?")}`;
  const way = wayTo?.(finding);
  const isElsewhere = file !== useSession().engine.source.name;
  return (
    <li class={finding.severity}>
      <div class="finding-head">
        <Badge tone={finding.severity}>{finding.code}</Badge>
        <span class="muted">{offsets}</span>
      </div>
      {file && isElsewhere && <p class="muted mono">{visible(file)}</p>}
      <p>
        <Prose text={finding.message} />
      </p>
      {finding.kafka && (
        <p class="muted">
          <Prose text={finding.kafka} />
        </p>
      )}
      {finding.fix && (
        <p>
          <strong>What to do: </strong>
          <Prose text={finding.fix} />
        </p>
      )}
      {way && (
        <Button class="link" onClick={way.show}>
          {way.title}
        </Button>
      )}
    </li>
  );
}
