import { useCallback, useMemo, useState } from "preact/hooks";
import type { Engine } from "../engine/client.ts";
import type { FieldRow, Region } from "../engine/rows.ts";
import { plural, range } from "../format.ts";
import { Tabs } from "../widgets/Tabs.tsx";
import { useAsync } from "../widgets/useAsync.ts";
import { VirtualList } from "../widgets/VirtualList.tsx";
import { HexView } from "./HexView.tsx";

/** The batch or damaged span at a position, and perhaps one of its records by index. */
export interface Target {
  position: number;
  record?: number;
}

/** A byte of a region, and the span that is marked around it. */
interface Selection {
  region: number;
  cursor: number;
  marked: { start: number; end: number; path: string };
}

export function BytesPane({ engine, target }: { engine: Engine; target: Target | undefined }) {
  const position = target?.position;
  const { value, error } = useAsync(
    useCallback(
      async () => ({
        position,
        regions: position === undefined ? [] : await engine.regions(position),
      }),
      [engine, position],
    ),
  );
  const record = value?.position === position ? target?.record : undefined;
  const initial = useMemo(() => value && selectRecord(value.regions, record), [value, record]);
  // A choice made here holds until the target changes.
  const [choice, setChoice] = useState<{ over: Selection; selection: Selection }>();
  const selection = choice && choice.over === initial ? choice.selection : initial;
  const region = selection && value?.regions[selection.region];

  if (!value || !initial || !selection || !region) {
    return (
      <section class="card">
        <p class="note" role={error ? "alert" : undefined}>
          {error ?? "Select a record, a batch or a finding to see its bytes."}
        </p>
      </section>
    );
  }

  const select = (index: number, cursor?: number) => {
    const next = selectByte(value.regions, index, cursor);
    if (next) setChoice({ over: initial, selection: next });
  };
  const { marked } = selection;
  const classAt = (byte: number) => {
    if (marked.start <= byte && byte < marked.end) return "marked";
    return fieldIndexAt(region.fields, byte) % 2 === 1 ? "odd" : "";
  };
  return (
    <section class="card" aria-label="Annotated bytes">
      <div class="toolbar">
        <h2>Bytes at {value.position}</h2>
        <Tabs
          label="Form"
          tabs={value.regions.map(({ title }, key) => ({ key, title }))}
          current={selection.region}
          onChange={select}
        />
        <span class="spacer" />
        <output class="mono muted">
          {marked.path} · {plural(marked.end - marked.start, "byte")} at{" "}
          {range(marked.start, marked.end - 1)}
        </output>
      </div>
      <div class="split" key={`${value.position} ${record} ${selection.region}`}>
        <FieldList
          fields={region.fields}
          selected={fieldIndexAt(region.fields, selection.cursor)}
          onSelect={(index) => select(selection.region, region.fields[index]?.start)}
        />
        <HexView
          bytes={region.bytes}
          start={region.start}
          cursor={selection.cursor}
          classAt={classAt}
          onCursor={(cursor) => select(selection.region, cursor)}
        />
      </div>
    </section>
  );
}

function FieldList(props: { fields: FieldRow[]; selected: number; onSelect(index: number): void }) {
  return (
    <div class="table fields">
      <VirtualList {...props} label="Fields" class="mono" count={props.fields.length}>
        {(index) => {
          const field = props.fields[index];
          return (
            <>
              <span title={field?.path}>{field?.path}</span>
              <span title={field?.meaning ?? undefined}>
                <span class={`preview-${field?.kind}`}>{field?.text}</span>
                {field?.meaning && <span class="muted">{`  ${field.meaning}`}</span>}
              </span>
            </>
          );
        }}
      </VirtualList>
    </div>
  );
}

function selectRecord(regions: Region[], record: number | undefined): Selection | undefined {
  const path = `records[${record}]`;
  const belongs = (field: FieldRow) => field.path.startsWith(`${path}.`);
  for (const [region, { fields }] of regions.entries()) {
    const [first, last] = [fields.find(belongs), fields.findLast(belongs)];
    if (!first || !last) continue;
    return { region, cursor: first.start, marked: { start: first.start, end: last.end, path } };
  }
  return selectByte(regions, 0);
}

function selectByte(regions: Region[], region: number, at?: number): Selection | undefined {
  const { fields = [], start = 0 } = regions[region] ?? {};
  const cursor = at ?? start;
  const marked = fields[fieldIndexAt(fields, cursor)];
  return marked && { region, cursor, marked };
}

/** A binary search for the field that holds a byte. */
function fieldIndexAt(fields: FieldRow[], byte: number): number {
  let [low, high] = [0, fields.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((fields[middle]?.end ?? 0) <= byte) low = middle + 1;
    else high = middle;
  }
  return low;
}
