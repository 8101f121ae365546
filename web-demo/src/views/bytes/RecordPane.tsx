import { formatTitle, size, time } from "../../format.ts";
import { CopyButton } from "../../widgets/controls.tsx";
import { Badge, Data, Prose } from "../../widgets/Data.tsx";
import type { PartRow } from "../../worker/record.ts";
import type { RecordDetail } from "../../worker/rows.ts";
import { markOf, PartBadge } from "../browse/columns.tsx";

/** One record in full. */
export function RecordPane({ record }: { record: RecordDetail }) {
  const facts = [
    record.partition,
    record.offset !== null && `offset ${record.offset}`,
    record.timestamp !== -1n && `${time(record.timestamp)} UTC`,
    size(record.size),
    record.transaction === "committed" && "committed",
  ];
  const mark = markOf(record);
  return (
    <section class="record" aria-label="Selected record" tabIndex={0}>
      <p class="muted">
        {facts.filter(Boolean).join(" · ")}
        <CopyButton text={record.line} label="Copy the record as JSON" />
      </p>
      {mark && (
        <p>
          <span>
            <Badge tone={mark.tone}>{mark.name}</Badge>
            {mark.meaning}
          </span>
        </p>
      )}
      <dl>
        {!record.control && <Part title="Key" part={record.key} />}
        <Part title={record.control ? "Control" : "Value"} part={record.value} />
        {record.headers.length > 0 && <dt>Headers</dt>}
        {record.headers.map(([name, value], index) => (
          <dd key={index}>
            <pre>
              <span class="muted">{name} = </span>
              <Data shown={value} />
            </pre>
          </dd>
        ))}
      </dl>
    </section>
  );
}

function Part({ title, part }: { title: string; part: PartRow }) {
  return (
    <>
      <dt>
        {title}
        {part.format && part.schemaId === null && <small>{formatTitle(part.format)}</small>}
      </dt>
      <dd>
        <PartBadge part={part} />
        {part.problem && (
          <p>
            <Prose text={part.problem.message} />
          </p>
        )}
        <pre>
          <Data shown={part} isIndented />
        </pre>
        {part.isCut && <p class="muted">The rest is in the bytes, and in a copy or an export.</p>}
        {part.extra && (
          <>
            <p class="muted">{part.extra.title}</p>
            <pre>
              <Data shown={part.extra.shown} isIndented />
            </pre>
          </>
        )}
      </dd>
    </>
  );
}
