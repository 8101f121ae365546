import { useState } from "preact/hooks";
import type { Finding } from "recordscope";
import { count, range, visible } from "../../format.ts";
import { Button } from "../../widgets/controls.tsx";
import { Badge, Prose } from "../../widgets/Data.tsx";

const PAGE = 20;

export type OnShow = (finding: Finding) => void;

/** What is wrong, and what to do. With `onShow`, each leads to its bytes or its first record. */
export function Findings({ findings, onShow }: { findings: Finding[]; onShow?: OnShow }) {
  const [shown, setShown] = useState(PAGE);
  if (findings.length === 0) return null;
  return (
    <>
      <ul class="findings" aria-label="Findings">
        {findings.slice(0, shown).map((finding, index) => (
          <Item key={index} finding={finding} onShow={onShow} />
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

function Item({ finding, onShow }: { finding: Finding; onShow?: OnShow }) {
  const { start, end, first_offset: first, last_offset: last, file } = finding;
  const bytes = start !== null && end !== null && start < end && range(start, end - 1);
  const offsets =
    (first ?? last) !== null &&
    `${first === last ? "offset" : "offsets"} ${range(first ?? "?", last ?? "?")}`;
  const link = bytes ? `Show bytes ${bytes}` : first !== null && `Show offset ${first}`;
  return (
    <li class={finding.severity}>
      <div class="finding-head">
        <Badge tone={finding.severity}>{finding.code}</Badge>
        <span class="muted">{offsets}</span>
      </div>
      {file?.includes("/") && <p class="muted mono">{visible(file)}</p>}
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
      {onShow && link && (
        <Button class="link" onClick={() => onShow(finding)}>
          {link}
        </Button>
      )}
    </li>
  );
}
