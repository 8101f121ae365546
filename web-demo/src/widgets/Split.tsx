import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";

const [LEAST, MOST, STEP] = [15, 85, 5];

/** Two panes, one above the other, with a bar between them that can be moved. */
export function Split({ children }: { children: [ComponentChildren, ComponentChildren] }) {
  const box = useRef<HTMLDivElement>(null);
  const [share, setShare] = useState(50);
  const moveTo = (percent: number) => setShare(Math.max(LEAST, Math.min(percent, MOST)));
  return (
    <div ref={box} class="split" style={{ gridTemplateRows: `${share}fr auto ${100 - share}fr` }}>
      {children[0]}
      {/* biome-ignore lint/a11y/useSemanticElements: an hr cannot take the focus */}
      <div
        class="split-bar"
        role="separator"
        tabIndex={0}
        aria-label="Height of the table"
        aria-valuenow={Math.round(share)}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={(event) => {
          const bounds = box.current?.getBoundingClientRect();
          if (!bounds || !event.currentTarget.hasPointerCapture(event.pointerId)) return;
          moveTo((100 * (event.clientY - bounds.top)) / bounds.height);
        }}
        onKeyDown={(event) => moveTo(share + ({ ArrowUp: -STEP, ArrowDown: STEP }[event.key] ?? 0))}
      />
      {children[1]}
    </div>
  );
}
