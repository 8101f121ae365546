import { hexByte } from "../format.ts";
import { VirtualList } from "../widgets/VirtualList.tsx";

const ROW_BYTES = 16;
const CURSOR_MOVES: Record<string, number> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  ArrowUp: -ROW_BYTES,
  ArrowDown: ROW_BYTES,
};

interface Props {
  bytes: Uint8Array;
  /** The position of `bytes[0]`. All other numbers here are positions too. */
  start: number;
  cursor: number;
  /** The class that shows how a byte relates to the fields. */
  classAt(position: number): string;
  onCursor(position: number): void;
}

export function HexView({ bytes, start, cursor, classAt, onCursor }: Props) {
  const moveTo = (index: number) =>
    onCursor(start + Math.max(0, Math.min(index, bytes.length - 1)));
  const cursorIndex = Math.min(cursor - start, bytes.length - 1);

  function onKeyDown(event: KeyboardEvent) {
    const move = CURSOR_MOVES[event.key];
    if (move === undefined) return;
    event.preventDefault();
    moveTo(cursorIndex + move);
  }

  function cells(first: number, show: (byte: number) => string) {
    return Array.from(bytes.subarray(first, first + ROW_BYTES), (byte, column) => {
      const position = start + first + column;
      return (
        // biome-ignore lint/a11y: the list box has the focus, and arrow keys move the cursor
        <span
          key={column}
          data-at={position}
          class={`${classAt(position)} ${position === cursor ? "cursor" : ""}`}
          onClick={(event) => {
            event.preventDefault();
            onCursor(position);
          }}
        >
          {show(byte)}
        </span>
      );
    });
  }

  return (
    <div class="table hex mono">
      <VirtualList
        label="Bytes"
        class=""
        count={Math.ceil(bytes.length / ROW_BYTES)}
        selected={Math.floor(Math.max(cursorIndex, 0) / ROW_BYTES)}
        onSelect={(row) => moveTo(row * ROW_BYTES)}
        onKeyDown={onKeyDown}
      >
        {(row) => (
          <>
            <span class="muted">{`${start + row * ROW_BYTES}`.padStart(10)}</span>
            <span class="hex-bytes">{cells(row * ROW_BYTES, hexByte)}</span>
            <span class="hex-text">{cells(row * ROW_BYTES, printable)}</span>
          </>
        )}
      </VirtualList>
    </div>
  );
}

function printable(byte: number): string {
  return byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : "·";
}
