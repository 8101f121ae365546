import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { download } from "../../assets.ts";
import type { Answer } from "../../engine/useAnswer.ts";
import { size, visible } from "../../format.ts";
import { Button } from "../../widgets/controls.tsx";
import { Status } from "../../widgets/Status.tsx";
import type { Written } from "../../worker/writing.ts";
import { Findings } from "../verdict/Findings.tsx";

/** A view that is shown again does not start its download again. */
const given = new WeakSet<Blob>();

interface Props {
  answer: Answer<Written<unknown>>;
  name: string;
  /** The download starts as soon as the file is whole. */
  isAutomatic?: boolean;
  /** Shown between the download and the findings. */
  children?: ComponentChildren;
}

/** A file that is being written, and then its download and all that was found on the way. */
export function Output({ answer, name, isAutomatic, children }: Props) {
  const { data, findings = [] } = answer.value ?? {};
  useEffect(() => {
    if (data && isAutomatic && !given.has(data) && given.add(data)) download(data, name);
  }, [data]);
  return (
    <>
      <Status of={answer} doing="Writing" />
      {data && (
        <div class="actions">
          <Button
            icon="download"
            class={isAutomatic ? "" : "primary"}
            onClick={() => download(data, name)}
          >
            Download {visible(name)}
          </Button>
          <span class="muted">{size(data.size)}</span>
        </div>
      )}
      {children}
      <Findings findings={findings} />
    </>
  );
}
