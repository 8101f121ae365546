import { useMemo, useState } from "preact/hooks";
import { plural } from "../../format.ts";
import { Data } from "../../widgets/Data.tsx";
import { Icon } from "../../widgets/Icon.tsx";
import { VirtualList } from "../../widgets/VirtualList.tsx";
import type { FieldNode } from "../../worker/fields.ts";

const INDENT = 14;

interface Props {
  nodes: FieldNode[];
  selected: number;
  onSelect(node: number): void;
}

export function FieldTree({ nodes, selected, onSelect }: Props) {
  /** What the user opened or closed. Otherwise only the top-level group with the selection is open. */
  const toggled = useMemo(() => new Map<number, boolean>(), [nodes]);
  const [version, setVersion] = useState(0);
  const [viaTree, setViaTree] = useState<number>();
  const { rows, open } = useMemo(() => {
    // A selection from outside, such as a click on a byte, reveals its field.
    if (selected !== viaTree) {
      for (let at = selected; at >= 0; at = nodes[at]?.parent ?? -1) toggled.set(at, true);
    }
    const open = (at: number) => toggled.get(at) ?? (nodes[at]?.depth !== 0 || nodes.length < 40);
    const rows: number[] = [];
    for (let at = 0; at < nodes.length; at = open(at) ? at + 1 : (nodes[at]?.after ?? at + 1))
      rows.push(at);
    return { rows, open };
  }, [nodes, selected, version]);

  function select(at: number, isOpen?: boolean) {
    if (isOpen !== undefined) toggled.set(at, isOpen);
    setVersion(version + 1);
    setViaTree(at);
    onSelect(at);
  }

  function onKeyDown(event: KeyboardEvent) {
    const node = nodes[selected];
    if (!node || !["ArrowLeft", "ArrowRight", "Enter"].includes(event.key)) return;
    event.preventDefault();
    const isOpen = !node.value && open(selected);
    if (event.key === "Enter") select(selected, !isOpen);
    else if (event.key === "ArrowRight") select(isOpen ? selected + 1 : selected, true);
    else if (isOpen) select(selected, false);
    else if (node.parent >= 0) select(node.parent);
  }

  const nodeAt = (row: number) => nodes[rows[row] ?? 0] as FieldNode;
  return (
    <div class="table tree">
      <VirtualList
        label="Fields"
        role="tree"
        count={rows.length}
        selected={Math.max(0, rows.indexOf(selected))}
        onSelect={(row) => select(rows[row] ?? 0)}
        onKeyDown={onKeyDown}
        rowProps={(row) => {
          const [node, at] = [nodeAt(row), rows[row] ?? 0];
          return {
            "aria-level": node.depth + 1,
            "aria-expanded": node.value ? undefined : open(at),
            onClick: () => select(at, at === selected ? !open(at) : true),
          };
        }}
      >
        {(row) => {
          const { name, depth, value, meaning, start, end } = nodeAt(row);
          return (
            <>
              <span style={{ paddingLeft: `${(depth + (value ? 1 : 0)) * INDENT}px` }} title={name}>
                {!value && <Icon name="chevron" />}
                {name}
              </span>
              <span title={meaning}>
                {value && <Data shown={value} />}
                <span class="muted">
                  {value ? meaning && `  ${meaning}` : plural(end - start, "byte")}
                </span>
              </span>
            </>
          );
        }}
      </VirtualList>
    </div>
  );
}
