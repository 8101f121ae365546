import { useEffect, useRef, useState } from "preact/hooks";
import { type Sample, samples } from "../assets.ts";
import { describeError, size, visible } from "../format.ts";
import { Inspector } from "./Inspector.tsx";
import { Logo, Welcome } from "./Welcome.tsx";

export function App() {
  // The id restarts the inspector even when the same file is opened again.
  const [opened, setOpened] = useState<{ file: File; id: number }>();
  const [error, setError] = useState<string>();
  const picker = useRef<HTMLInputElement>(null);
  const pick = () => picker.current?.click();
  const openSample = (sample: Sample) =>
    sample.load().then(open, (error) => setError(describeError(error)));
  const isDragging = useFileDrop(open);

  function open(file: File | undefined) {
    if (!file) return;
    setError(undefined);
    setOpened((last) => ({ file, id: (last?.id ?? 0) + 1 }));
  }

  return (
    <>
      <header class="bar">
        <h1>
          <Logo />
          recordscope
        </h1>
        {opened && (
          <>
            <span class="file-name">{visible(opened.file.name)}</span>
            <span class="muted">{size(opened.file.size)}</span>
            <span class="spacer" />
            <button type="button" onClick={pick}>
              Open a file
            </button>
            <button type="button" onClick={() => setOpened(undefined)}>
              Close
            </button>
          </>
        )}
        <input
          ref={picker}
          type="file"
          hidden
          onChange={({ currentTarget }) => {
            open(currentTarget.files?.[0]);
            currentTarget.value = "";
          }}
        />
      </header>
      {error && (
        <p class="note" role="alert">
          {error}
        </p>
      )}
      {opened ? (
        <Inspector key={opened.id} file={opened.file} />
      ) : (
        <Welcome samples={samples} onPick={pick} onSample={openSample} />
      )}
      {isDragging && <div class="drop-veil">Drop to open</div>}
    </>
  );
}

/** Takes a file dropped anywhere on the page. Returns whether one is being dragged over it. */
function useFileDrop(onFile: (file: File | undefined) => void): boolean {
  const [isDragging, setDragging] = useState(false);
  const latest = useRef(onFile);
  latest.current = onFile;
  useEffect(() => {
    const listeners = new AbortController();
    const on = (type: "dragover" | "dragleave" | "drop", handle: (event: DragEvent) => void) =>
      window.addEventListener(type, handle, { signal: listeners.signal });
    on("dragover", (event) => {
      event.preventDefault();
      setDragging(event.dataTransfer?.types.includes("Files") ?? false);
    });
    on("dragleave", (event) => event.relatedTarget ?? setDragging(false));
    on("drop", (event) => {
      event.preventDefault();
      setDragging(false);
      latest.current(event.dataTransfer?.files[0]);
    });
    return () => listeners.abort();
  }, []);
  return isDragging;
}
