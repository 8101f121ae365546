import { useEffect } from "preact/hooks";
import { download } from "../../assets.ts";
import type { Answer } from "../../engine/useAnswer.ts";
import { size, visible } from "../../format.ts";
import { Button } from "../../widgets/controls.tsx";
import { Status } from "../../widgets/Status.tsx";
import type { Written } from "../../worker/writing.ts";
import { Findings } from "../verdict/Findings.tsx";

interface Props {
  answer: Answer<Written<unknown>>;
  name: string;
  /** The download starts as soon as the file is whole. */
  isAutomatic?: boolean;
}

/** A file that is being written, and then its download or why there is none. */
export function Output({ answer, name, isAutomatic }: Props) {
  const { data, refusal } = answer.value ?? {};
  useEffect(() => {
    if (data && isAutomatic) download(data, name);
  }, [data]);
  return (
    <>
      <Status of={answer} doing="Writing" />
      {refusal && <Findings findings={[refusal]} />}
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
    </>
  );
}
