import { useContext, useState } from "preact/hooks";
import { useSession } from "../../engine/session.ts";
import { count, range, visible } from "../../format.ts";
import { Button } from "../../widgets/controls.tsx";
import { Badge, Prose } from "../../widgets/Data.tsx";
import { type PlacedFinding, WaysContext } from "../ways.ts";

const PAGE = 20;

/** What is wrong, and what to do. */
export function Findings({ findings }: { findings: PlacedFinding[] }) {
  const [shown, setShown] = useState(PAGE);
  if (findings.length === 0) return null;
  return (
    <>
      <ul class="findings" aria-label="Findings">
        {findings.slice(0, shown).map((finding, index) => (
          <Item key={index} finding={finding} />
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

function Item({ finding }: { finding: PlacedFinding }) {
  const { first_offset: first, last_offset: last, file } = finding;
  const offsets =
    (first ?? last) !== null &&
    `${first === last ? "offset" : "offsets"} ${range(first ?? "?", last ?? "?")}`;
  const ways = useContext(WaysContext)(finding);
  // What recordscope cannot judge is no fault of the data.
  const tone = finding.blame === "reader" ? "warning" : finding.severity;
  const isElsewhere = file !== useSession().engine.source.name;
  return (
    <li class={tone}>
      <div class="finding-head">
        <Badge tone={tone}>{finding.code}</Badge>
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
      {finding.examples?.map(({ partition, offset, text }, index) => (
        <p key={index} class="muted mono">
          {partition !== null && `partition ${partition}, `}
          {offset !== null && `offset ${offset}: `}
          {visible(text)}
        </p>
      ))}
      {finding.likely_cause && (
        <p>
          <strong>Likely cause: </strong>
          <Prose text={finding.likely_cause} />
        </p>
      )}
      {finding.fix && (
        <p>
          <strong>What to do: </strong>
          <Prose text={finding.fix} />
        </p>
      )}
      {ways.length > 0 && (
        <div class="actions ways">
          {ways.map(({ title, follow }) => (
            <Button key={title} class="link" onClick={follow}>
              {title}
            </Button>
          ))}
        </div>
      )}
    </li>
  );
}
