import { useState } from "preact/hooks";
import { size, visible } from "../../format.ts";
import { canShare } from "../../inputs/share.ts";
import { type Entry, type Source, sizeOf } from "../../inputs/source.ts";
import { Button } from "../../widgets/controls.tsx";
import { Icon } from "../../widgets/Icon.tsx";
import { Picker } from "../../widgets/Picker.tsx";
import { Share } from "./Share.tsx";

interface Props {
  source: Source | undefined;
  /** What was open before. */
  replaced: Source | undefined;
  onFiles(entries: Entry[]): void;
  onUndo(): void;
  onClose(): void;
}

export function Bar({ source, replaced, onFiles, onUndo, onClose }: Props) {
  const [shared, setShared] = useState<Source>();
  return (
    <header class="bar">
      <h1>
        <Icon name="logo" />
        <span>recordscope</span>
      </h1>
      {source && (
        <p class="input-name">
          <strong>{visible(source.name)}</strong>
          <span class="muted">{size(sizeOf(source))}</span>
        </p>
      )}
      <span class="spacer" />
      {replaced && (
        <Button icon="undo" title={`Go back to ${visible(replaced.name)}`} onClick={onUndo}>
          Undo
        </Button>
      )}
      {source && (
        <>
          {canShare(source) && (
            <Button icon="link" onClick={() => setShared(source)}>
              Share
            </Button>
          )}
          <Picker onPick={onFiles}>Open files</Picker>
          <Picker isFolder onPick={onFiles}>
            Open a folder
          </Picker>
          <Button icon="close" onClick={onClose}>
            Close
          </Button>
          {shared === source && <Share source={source} onClose={() => setShared(undefined)} />}
        </>
      )}
      <Button
        class="quiet"
        icon="theme"
        label="Switch between light and dark"
        onClick={switchTheme}
      />
    </header>
  );
}

function switchTheme() {
  const { style } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
}
