import { useMemo, useRef } from "preact/hooks";
import { hexByte } from "../../format.ts";
import { useSize } from "../../widgets/useSize.ts";
import { VirtualList } from "../../widgets/VirtualList.tsx";
import type { FieldNode, Region } from "../../worker/fields.ts";

/** The pixels that 16 bytes take, without their position. */
const WIDE = 495;
const DIGIT_WIDTH = 7.3;
const TINTS = 3;

interface Props {
  region: Region;
  leaves: FieldNode[];
  marked: FieldNode;
  /** A position, like all numbers here. Without it, the view is at the start of `marked`. */
  cursor: number | undefined;
  onCursor(position: number): void;
}

export function HexView({ region: { bytes, start }, leaves, marked, cursor, onCursor }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const digits = `${start + bytes.length}`.length;
  const rowBytes = useSize(box).width >= WIDE + digits * DIGIT_WIDTH ? 16 : 8;
  const at = Math.min((cursor ?? marked.start) - start, bytes.length - 1);
  const moveTo = (index: number) =>
    onCursor(start + Math.max(0, Math.min(index, bytes.length - 1)));
  // Neighbouring fields differ in colour.
  const tints = useMemo(() => {
    const tints = new Uint8Array(bytes.length);
    const own = leaves.filter((node) => node.value && node.region === marked.region);
    for (const [index, node] of own.entries())
      tints.fill(index % TINTS, node.start - start, node.end - start);
    return tints;
  }, [bytes, leaves]);

  function onKeyDown(event: KeyboardEvent) {
    const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -rowBytes, ArrowDown: rowBytes }[
      event.key
    ];
    if (move === undefined) return;
    event.preventDefault();
    moveTo(at + move);
  }

  function cells(first: number, show: (byte: number) => string) {
    return Array.from(bytes.subarray(first, first + rowBytes), (byte, column) => {
      const position = start + first + column;
      const isMarked = marked.start <= position && position < marked.end;
      return (
        <span
          key={column}
          data-at={position}
          class={`tint-${tints[first + column]}${isMarked ? " marked" : ""}${position === cursor ? " cursor" : ""}`}
        >
          {show(byte)}
        </span>
      );
    });
  }

  function onClick({ target }: MouseEvent) {
    const position = (target as HTMLElement).dataset.at;
    if (position) onCursor(Number(position));
  }

  return (
    <div ref={box} class="table hex" style={{ "--bytes": rowBytes }}>
      <VirtualList
        key={`${start} ${bytes.length} ${rowBytes}`}
        label="Bytes"
        count={Math.ceil(bytes.length / rowBytes)}
        selected={Math.floor(Math.max(at, 0) / rowBytes)}
        onSelect={(row) => moveTo(row * rowBytes)}
        onKeyDown={onKeyDown}
        rowProps={() => ({ onClick })}
      >
        {(row) => (
          <>
            <span class="muted">{`${start + row * rowBytes}`.padStart(digits)}</span>
            <span class="hex-bytes">{cells(row * rowBytes, hexByte)}</span>
            <span class="hex-text">{cells(row * rowBytes, printable)}</span>
          </>
        )}
      </VirtualList>
    </div>
  );
}

function printable(byte: number): string {
  return byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : "·";
}
