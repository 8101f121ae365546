import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { pickedEntries } from "../inputs/files.ts";
import type { Entry } from "../inputs/source.ts";
import { Button } from "./controls.tsx";

interface Props {
  isFolder?: boolean;
  class?: string;
  onPick(entries: Entry[]): void;
  children: ComponentChildren;
}

/** A button that opens the browser's dialog for files or for a folder. */
export function Picker({ isFolder, onPick, ...props }: Props) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button
        {...props}
        icon={isFolder ? "folder" : "file"}
        onClick={() => input.current?.click()}
      />
      <input
        ref={input}
        type="file"
        hidden
        multiple
        {...(isFolder && { webkitdirectory: true })}
        onChange={({ currentTarget }) => {
          const entries = pickedEntries(currentTarget.files);
          currentTarget.value = "";
          if (entries.length > 0) onPick(entries);
        }}
      />
    </>
  );
}
