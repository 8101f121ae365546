import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef } from "preact/hooks";
import { count as formatCount } from "../format.ts";
import { useVirtualRows } from "./useVirtualRows.ts";

const ROW_HEIGHT = 24;
/** Browsers limit an element's height, so a longer list scrolls through one section at a time. */
const SECTION_ROWS = 100_000;

interface Props {
  label: string;
  class: string;
  count: number;
  selected: number | undefined;
  onSelect(index: number): void;
  /** Told which rows are drawn; `end` is exclusive. */
  onRange?(start: number, end: number): void;
  /** Sees each key first, and may prevent its default. */
  onKeyDown?(event: KeyboardEvent): void;
  children(index: number): ComponentChildren;
}

/** A list box that draws only the rows in view, and keeps the selected one in view. */
export function VirtualList(props: Props) {
  const { count, selected, onSelect, onRange } = props;
  const id = useId();
  const base = selected === undefined ? 0 : selected - (selected % SECTION_ROWS);
  const sectionRows = Math.max(0, Math.min(SECTION_ROWS, count - base));
  const { scroller, virtualizer } = useVirtualRows(sectionRows, ROW_HEIGHT);
  const items = virtualizer.getVirtualItems();
  const start = base + (items[0]?.index ?? 0);
  const end = start + items.length;

  useEffect(() => onRange?.(start, end), [start, end, onRange]);
  // A new list opens with its selection at the top; after that it scrolls as little as it can.
  const align = useRef<"start" | "auto">("start");
  useEffect(() => {
    if (selected !== undefined)
      virtualizer.scrollToIndex(selected - base, { align: align.current });
    align.current = "auto";
  }, [selected, base, virtualizer]);

  function onKeyDown(event: KeyboardEvent) {
    props.onKeyDown?.(event);
    const pageRows = Math.floor((scroller.current?.clientHeight ?? 0) / ROW_HEIGHT);
    const target = rowAfterKey(event.key, selected ?? -1, pageRows, count);
    if (event.defaultPrevented || target === undefined) return;
    event.preventDefault();
    onSelect(target);
  }

  return (
    <>
      <div
        ref={scroller}
        class={`list ${props.class}`}
        role="listbox"
        tabIndex={0}
        aria-label={props.label}
        aria-activedescendant={selected === undefined ? undefined : `${id}-${selected}`}
        onKeyDown={onKeyDown}
      >
        <div class="list-extent" style={{ height: `${virtualizer.getTotalSize()}px` }}>
          {items.map((item) => {
            const index = base + item.index;
            return (
              // biome-ignore lint/a11y: the list box has the focus and takes the keys
              <div
                key={index}
                id={`${id}-${index}`}
                class="row"
                role="option"
                aria-selected={index === selected}
                aria-posinset={index + 1}
                aria-setsize={count}
                style={{ top: `${item.start}px`, height: `${ROW_HEIGHT}px` }}
                onClick={(event) => event.defaultPrevented || onSelect(index)}
              >
                {props.children(index)}
              </div>
            );
          })}
        </div>
      </div>
      {count > SECTION_ROWS && <Sections base={base} count={count} onSelect={onSelect} />}
    </>
  );
}

function rowAfterKey(key: string, row: number, pageRows: number, count: number) {
  const target = {
    ArrowDown: row + 1,
    ArrowUp: row - 1,
    PageDown: row + pageRows,
    PageUp: row - pageRows,
    Home: 0,
    End: count - 1,
  }[key];
  return target === undefined || count === 0 ? undefined : Math.max(0, Math.min(target, count - 1));
}

function Sections(props: { base: number; count: number; onSelect(index: number): void }) {
  const { base, count } = props;
  const end = Math.min(base + SECTION_ROWS, count);
  const jump = (label: string, index: number, disabled: boolean) => (
    <button type="button" disabled={disabled} onClick={() => props.onSelect(index)}>
      {label}
    </button>
  );
  return (
    <div class="sections">
      <span>
        Rows {formatCount(base + 1)}–{formatCount(end)} of {formatCount(count)}
      </span>
      {jump("First", 0, base === 0)}
      {jump("Previous", base - 1, base === 0)}
      {jump("Next", end, end === count)}
      {jump("Last", count - 1, end === count)}
    </div>
  );
}
