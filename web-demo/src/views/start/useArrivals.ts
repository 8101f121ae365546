import { useEffect, useRef, useState } from "preact/hooks";
import { droppedEntries, pickedEntries } from "../../inputs/files.ts";
import type { Entry } from "../../inputs/source.ts";

interface Takers {
  onFiles(entries: Entry[]): void;
  onText(text: string): void;
  onError(error: unknown): void;
}

/** Takes what is dropped or pasted anywhere. Returns whether files are being dragged. */
export function useArrivals(takers: Takers): boolean {
  const [isDragging, setDragging] = useState(false);
  const latest = useRef(takers);
  latest.current = takers;
  useEffect(() => {
    const listeners = new AbortController();
    function on<K extends keyof WindowEventMap>(
      type: K,
      handle: (event: WindowEventMap[K]) => void,
    ) {
      window.addEventListener(type, handle, { signal: listeners.signal });
    }
    const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files") ?? false;
    // A view that takes the files itself has prevented the default.
    on("dragover", (event) => {
      setDragging(hasFiles(event) && !event.defaultPrevented);
      if (hasFiles(event)) event.preventDefault();
    });
    on("dragleave", (event) => event.relatedTarget ?? setDragging(false));
    on("drop", (event) => {
      setDragging(false);
      if (event.defaultPrevented || !event.dataTransfer || !hasFiles(event)) return;
      event.preventDefault();
      droppedEntries(event.dataTransfer).then(latest.current.onFiles, latest.current.onError);
    });
    document.addEventListener(
      "paste",
      ({ clipboardData, target }) => {
        if (!clipboardData || (target as Element).closest?.("input, textarea, dialog")) return;
        const text = clipboardData.getData("text");
        if (clipboardData.files.length > 0)
          latest.current.onFiles(pickedEntries(clipboardData.files));
        else if (text.trim()) latest.current.onText(text);
      },
      { signal: listeners.signal },
    );
    return () => listeners.abort();
  }, []);
  return isDragging;
}
