import { useEffect, useState } from "preact/hooks";
import { useSession } from "../../engine/session.ts";
import { IS_OFFLINE } from "../../engine/thread.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { describeError, plural } from "../../format.ts";
import { linkTo } from "../../inputs/share.ts";
import type { Source } from "../../inputs/source.ts";
import { Check, CopyButton, Dialog } from "../../widgets/controls.tsx";
import { Alert, Failure } from "../../widgets/Status.tsx";

export function Share({ source, onClose }: { source: Source; onClose(): void }) {
  const { settings, spot } = useSession();
  const hasSchemas = settings.schemas.length > 0;
  const needed = useAnswer("neededSchemas", hasSchemas ? null : undefined, {
    isScan: true,
    decodes: true,
  });
  const schemas = needed.value?.length ?? 0;
  const [withSchemas, setWithSchemas] = useState(true);
  const [made, setMade] = useState<{ link?: string; error?: string }>({});
  useEffect(() => {
    if (hasSchemas && !needed.value) return;
    const without = { schemas: [], keySchema: undefined, valueSchema: undefined };
    const own = { ...settings, ...(withSchemas ? { schemas: needed.value ?? [] } : without) };
    linkTo({ source, settings: own, spot }).then(
      (link) => setMade({ link }),
      (error) => setMade({ error: describeError(error) }),
    );
  }, [needed.value, withSchemas]);
  return (
    <Dialog title="Share as a link" onClose={onClose}>
      <p>
        The link holds the data itself, so anyone who gets it can read the data. It is all after the{" "}
        <code>#</code>, which browsers do not send to a server.
        {IS_OFFLINE &&
          " It names this file on your disk: others put the part from the # on after their own copy’s address."}
      </p>
      <Failure of={needed} />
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
            Include the {plural(schemas, "schema")} that it needs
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
