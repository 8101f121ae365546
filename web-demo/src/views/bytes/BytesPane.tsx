import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useAnswer } from "../../engine/useAnswer.ts";
import { plural, range } from "../../format.ts";
import { toJson } from "../../json.ts";
import { Failure } from "../../widgets/Status.tsx";
import { Tabs } from "../../widgets/Tabs.tsx";
import type { FieldMap, FieldNode } from "../../worker/fields.ts";
import type { Place } from "../../worker/rows.ts";
import { FieldTree } from "./FieldTree.tsx";
import { HexView } from "./HexView.tsx";

const REGIONS = ["Stored", "Decompressed"] as const;

/** A batch or damaged span, and perhaps one of its records. No place stands for all the input. */
export interface Target {
  place: Place | null;
  /** The number of a record in the batch. */
  record?: number;
  /** The name and the contents of a tab beside the fields. */
  summary?: [string, ComponentChildren];
  /** Where a finding's bytes end. */
  end?: number;
}

/** A field, and the byte of it that the cursor is on. */
interface Choice {
  node: number;
  cursor?: number;
}

/** The fields and the bytes, linked both ways. */
export function BytesPane({ target }: { target: Target | undefined }) {
  const answer = useAnswer("fields", target?.place, { decodes: true });
  const map = answer.value;
  const [wantsFields, setWantsFields] = useState(false);
  const isCurrent = map && target && toJson(map.place) === toJson(target.place);
  const index = isCurrent ? target.record : undefined;
  const initial = useMemo(() => ({ node: map ? firstNode(map, index) : 0 }), [map, index]);
  // A choice made here holds until the target changes.
  const [made, setMade] = useState<{ over: Choice; choice: Choice }>();
  const choice: Choice = made?.over === initial ? made.choice : initial;
  const node = map?.nodes[choice.node];
  const region = node && map.regions[node.region];

  if (!map || !node || !region || answer.error) {
    return (
      <section class="bytes-pane is-empty" aria-label="Annotated bytes">
        <Failure of={answer} />
        {target?.summary?.[1]}
        {!target && <p class="note">Select a record, a batch or a finding to see its bytes.</p>}
      </section>
    );
  }

  const choose = (choice: Choice) => setMade({ over: initial, choice });
  const chooseByte = (region: number, cursor: number) => {
    const node = leafAt(map.nodes, region, cursor);
    if (node < 0) return;
    choose({ node, cursor });
    setWantsFields(true);
  };
  const form = region.isDecompressed ? "Decompressed" : "Stored";
  const other = region.isDecompressed
    ? map.regions.slice(0, node.region).findLast((it) => !it.isDecompressed)
    : map.regions.slice(node.region).find((it) => it.isDecompressed);
  const [title, summary] = target?.summary ?? [];
  const side = title && !wantsFields ? title : "Fields";
  return (
    <section class="bytes-pane" aria-label="Annotated bytes" aria-busy={!isCurrent}>
      <div class="pane">
        <header>
          <Tabs
            class="switch"
            label="Detail"
            tabs={title ? [title, "Fields"] : ["Fields"]}
            current={side}
            onChange={(side) => setWantsFields(side === "Fields")}
          />
          <span class="muted">
            {map.place && whereabouts(map.place, target?.end !== undefined)}
          </span>
        </header>
        {side === "Fields" ? (
          <FieldTree
            nodes={map.nodes}
            selected={choice.node}
            onSelect={(node) => choose({ node })}
          />
        ) : (
          summary
        )}
      </div>
      <div class="pane">
        <header>
          {other && (
            <Tabs
              class="switch"
              label="Form"
              tabs={REGIONS}
              current={form}
              onChange={(name) =>
                name !== form && chooseByte(map.regions.indexOf(other), other.start)
              }
            />
          )}
          <output class="mono muted">
            {pathOf(map.nodes, node)} · {plural(node.end - node.start, "byte")} at{" "}
            {range(node.start, Math.max(node.start, node.end - 1))}
          </output>
        </header>
        <HexView
          region={region}
          leaves={map.nodes}
          marked={node}
          cursor={choice.cursor}
          onCursor={(cursor) => chooseByte(node.region, cursor)}
        />
      </div>
    </section>
  );
}

function whereabouts({ start, frame, held }: Place, isSpan: boolean): string {
  if (frame) return `Frame ${frame}`;
  return held ? "Its batch" : `${isSpan ? "Bytes" : "Batch"} at ${start}`;
}

function firstNode({ nodes }: FieldMap, record: number | undefined): number {
  return Math.max(
    0,
    nodes.findIndex((node) => node.depth === 0 && node.name === `records[${record}]`),
  );
}

function leafAt(nodes: FieldNode[], region: number, at: number): number {
  return nodes.findIndex(
    (node) => node.value && node.region === region && node.start <= at && at < node.end,
  );
}

function pathOf(nodes: FieldNode[], node: FieldNode): string {
  const parent = nodes[node.parent];
  return parent
    ? `${pathOf(nodes, parent)}${node.name.startsWith("[") ? "" : "."}${node.name}`
    : node.name;
}
