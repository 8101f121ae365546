import type { ComponentChildren, JSX } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSize } from "./useSize.ts";

export const ROW_HEIGHT = 24;
/** Below every browser's limit. In a taller list, a pixel of the scroll bar stands for several. */
const MAX_EXTENT = 8_000_000;

interface Props {
  label: string;
  role?: "listbox" | "tree";
  count: number;
  selected: number | undefined;
  onSelect(index: number): void;
  onOpen?(index: number): void;
  /** Told which rows are drawn; `end` is exclusive. Must be memoised. */
  onRange?(start: number, end: number): void;
  /** Sees each key first, and may prevent its default. */
  onKeyDown?(event: KeyboardEvent): void;
  rowProps?(index: number): JSX.IntrinsicElements["div"];
  children(index: number): ComponentChildren;
}

/** A list of any length that draws only the rows in view, and keeps the selected one in view. */
export function VirtualList({ role = "listbox", count, selected, onSelect, ...props }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const { top, extent, moveTo, onScroll, onWheel } = useScaledScroll(
    scroller,
    count * ROW_HEIGHT,
    height,
  );
  const start = Math.floor(top / ROW_HEIGHT);
  const end = Math.min(count, Math.ceil((top + height) / ROW_HEIGHT));
  useEffect(() => props.onRange?.(start, end), [start, end, props.onRange]);

  // After a key or a click it scrolls as little as it can; after a jump it shows what follows.
  const isStep = useRef(false);
  useLayoutEffect(() => {
    if (selected === undefined || height === 0) return;
    const at = selected * ROW_HEIGHT;
    const isFar = !isStep.current && (at < top || at + ROW_HEIGHT > top + height);
    isStep.current = false;
    if (isFar) moveTo(at - Math.floor(height / ROW_HEIGHT / 4) * ROW_HEIGHT);
    else moveTo(Math.max(Math.min(top, at), at + ROW_HEIGHT - height));
  }, [selected, height === 0]);

  function onKeyDown(event: KeyboardEvent) {
    isStep.current = true;
    props.onKeyDown?.(event);
    if (event.key === "Enter" && selected !== undefined) props.onOpen?.(selected);
    const page = Math.max(1, Math.floor(height / ROW_HEIGHT) - 1);
    const row = selected ?? start - 1;
    const moves = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -count,
      End: count,
    };
    const move = moves[event.key as keyof typeof moves];
    if (event.defaultPrevented || move === undefined || count === 0) return;
    event.preventDefault();
    onSelect(Math.max(0, Math.min(row + move, count - 1)));
  }

  const isDrawn = selected !== undefined && start <= selected && selected < end;
  const indexes = Array.from({ length: Math.max(0, end - start) }, (_, index) => start + index);
  return (
    // biome-ignore lint/a11y: the role is one of two that take the keys
    <div
      ref={scroller}
      class="list"
      role={count > 0 ? role : "group"}
      tabIndex={0}
      aria-label={props.label}
      aria-activedescendant={isDrawn ? `${id}-${selected}` : undefined}
      onKeyDown={onKeyDown}
      onPointerDown={() => {
        isStep.current = true;
      }}
      onBlur={() => {
        isStep.current = false;
      }}
      onScroll={onScroll}
      onWheel={onWheel}
    >
      <div style={{ height: `${extent}px` }}>
        <div class="list-view" style={{ height: `${Math.min(height, extent)}px` }}>
          {indexes.map((index) => (
            // biome-ignore lint/a11y: the list has the focus and takes the keys
            <div
              key={index}
              id={`${id}-${index}`}
              class="row"
              role={role === "tree" ? "treeitem" : "option"}
              aria-selected={index === selected}
              aria-posinset={role === "tree" ? undefined : index + 1}
              aria-setsize={role === "tree" ? undefined : count}
              style={{ top: `${index * ROW_HEIGHT - top}px` }}
              onClick={() => {
                onSelect(index);
                props.onOpen?.(index);
              }}
              {...props.rowProps?.(index)}
            >
              {props.children(index)}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}

/** Keeps the true distance from the top, which the scroll bar can only approximate. */
function useScaledScroll(scroller: { current: HTMLElement | null }, total: number, height: number) {
  const [wanted, setTop] = useState(0);
  const extent = Math.min(total, MAX_EXTENT);
  const last = Math.max(0, total - height);
  const top = Math.min(wanted, last);
  const scale = extent < total ? last / (extent - height) : 1;
  /** Where the scroll bar was last seen or put. */
  const bar = useRef(0);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || Math.abs(bar.current - top / scale) < 1) return;
    element.scrollTop = top / scale;
    bar.current = element.scrollTop;
  }, [top, scale]);

  const moveTo = (next: number) => setTop(Math.max(0, Math.min(next, last)));
  return {
    top,
    extent,
    moveTo,
    onScroll() {
      const at = scroller.current?.scrollTop ?? 0;
      if (at === bar.current) return;
      bar.current = at;
      moveTo(at >= extent - height - 1 ? last : Math.round(at * scale));
    },
    /** The wheel moves as far as in a short list, or it would skip rows. */
    onWheel(event: WheelEvent) {
      if (scale === 1 || event.ctrlKey) return;
      event.preventDefault();
      const distance = event.deltaY * ([1, ROW_HEIGHT, height][event.deltaMode] ?? 1);
      setTop((top) => Math.max(0, Math.min(Math.min(top, last) + Math.round(distance), last)));
    },
  };
}
