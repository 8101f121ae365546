import { useEffect, useState } from "preact/hooks";
import { IS_OFFLINE } from "../../engine/thread.ts";
import { useSession } from "../../engine/useAnswer.ts";
import { describeError, plural } from "../../format.ts";
import { linkTo } from "../../inputs/share.ts";
import { NO_SETTINGS } from "../../inputs/source.ts";
import { Check, CopyButton, Dialog } from "../../widgets/controls.tsx";
import { Alert } from "../../widgets/Status.tsx";

export function Share({ onClose }: { onClose(): void }) {
  const { engine, settings } = useSession();
  const schemas = settings.schemas.filter((item) => "text" in item).length;
  const [withSchemas, setWithSchemas] = useState(true);
  const [made, setMade] = useState<{ link?: string; error?: string }>({});
  useEffect(() => {
    linkTo(engine.source, withSchemas ? settings : NO_SETTINGS).then(
      (link) => setMade({ link }),
      (error) => setMade({ error: describeError(error) }),
    );
  }, [engine, settings, withSchemas]);
  return (
    <Dialog title="Share as a link" onClose={onClose}>
      <p>
        The link holds the data itself, so anyone who gets it can read the data. It is all after the{" "}
        <code>#</code>, which browsers do not send to a server.
        {IS_OFFLINE &&
          " It names this file on your disk: others put the part from the # on after their own copy’s address."}
      </p>
      <Alert text={made.error} />
      <textarea
        readOnly
        aria-label="Link"
        value={made.link ?? ""}
        onFocus={(event) => event.currentTarget.select()}
      />
      <div class="actions">
        {schemas > 0 && (
          <Check checked={withSchemas} onChange={setWithSchemas}>
            Include {plural(schemas, "schema file")}
          </Check>
        )}
        <span class="spacer" />
        <span class="muted">{plural(made.link?.length ?? 0, "character")}</span>
        <CopyButton text={made.link ?? ""} label="Copy the link">
          Copy the link
        </CopyButton>
      </div>
    </Dialog>
  );
}
