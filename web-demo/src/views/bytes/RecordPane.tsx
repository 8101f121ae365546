import { useSession } from "../../engine/session.ts";
import { formatTitle, size, time, visible } from "../../format.ts";
import { fileSource } from "../../inputs/source.ts";
import { Button, CopyButton } from "../../widgets/controls.tsx";
import { Badge, Data, Prose } from "../../widgets/Data.tsx";
import type { RecordDetail, Window } from "../../worker/rows.ts";
import { markOf, PartBadge, placeOf } from "../browse/columns.tsx";
import { Decoded } from "./Decoded.tsx";
import { Keeping } from "./Keeping.tsx";

interface Props {
  record: RecordDetail;
  /** The one row that it is. */
  window: Window;
}

/** One record in full. */
export function RecordPane({ record, window }: Props) {
  const facts = [
    visible(placeOf(record)),
    record.offset !== null && `offset ${record.offset}`,
    record.timestamp !== -1n && `${time(record.timestamp)} UTC`,
    size(record.size),
    record.api && visible(`${record.api} by ${record.client ?? "a client without an id"}`),
    record.frame !== null && `frame ${record.frame}`,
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
        {!record.control && <Part name="key" {...{ record, window }} />}
        <Part name="value" {...{ record, window }} />
        {record.headers.length > 0 && <dt>Headers</dt>}
        {record.headers.map(([name, value], index) => (
          <dd key={index}>
            <pre>
              <span class="muted">{name} = </span>
              <Decoded shown={value} path={["headers", name]} />
            </pre>
          </dd>
        ))}
      </dl>
    </section>
  );
}

function Part({ name, record, window }: Props & { name: "key" | "value" }) {
  const { engine, settings, open } = useSession();
  const part = record[name];
  const title = record.control ? "Control" : { key: "Key", value: "Value" }[name];
  const get = () => engine.ask("wholePart", { window, part: name }, { settings });
  const file = [record.offset, name].filter((it) => it !== null).join("-");
  async function openAlone() {
    const source = fileSource(
      new File([(await get()).bytes], `The ${name} at offset ${record.offset}`),
    );
    const topic = record.topic ?? settings.topic;
    open(part.format === "text" ? source : { ...source, as: "payload" }, {}, { part: name, topic });
  }
  const isSpelt = part.format === "text" && /^[\w+/-]{16,}=*$/.test(part.text);
  const isData = !record.control && part.format !== null;
  return (
    <>
      <dt>
        {title}
        {part.format && part.schemaId === null && <small>{formatTitle(part.format)}</small>}
      </dt>
      <dd>
        {(isData || part.problem) && <Keeping name={file} get={get} />}
        <PartBadge part={part} />
        {part.problem && (
          <p>
            <Prose text={part.problem.message} />
          </p>
        )}
        <pre>
          {isData ? <Decoded shown={part} path={[name]} /> : <Data shown={part} isIndented />}
        </pre>
        {part.isCut && <p class="muted">This is its start. Copy or save it for the rest.</p>}
        {(isSpelt || part.problem) && (
          <Button class="link" onClick={openAlone}>
            {isSpelt ? "Read what this text spells out" : "Look into it by itself"}
          </Button>
        )}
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
