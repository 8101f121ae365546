import type { ComponentChildren } from "preact";
import { droppedEntries } from "../../inputs/files.ts";
import type { Entry } from "../../inputs/source.ts";

/** A view that takes dropped files itself, so that they do not replace the input. */
export function DropArea(props: {
  onDrop(entries: Promise<Entry[]>): void;
  children: ComponentChildren;
}) {
  function onDrop(event: DragEvent) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") props.onDrop(droppedEntries(event.dataTransfer));
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the buttons inside do what a drop does
    <div class="fill" onDragOver={onDrop} onDrop={onDrop}>
      {props.children}
    </div>
  );
}
