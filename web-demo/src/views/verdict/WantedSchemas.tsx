import type { SchemaId } from "recordscope";
import { Button } from "../../widgets/controls.tsx";

const NAMED = 6;

export function WantedSchemas({ ids, onAdd }: { ids: SchemaId[]; onAdd(): void }) {
  if (ids.length === 0) return null;
  const names =
    ids.slice(0, NAMED).join(", ") + (ids.length > NAMED ? ` and ${ids.length - NAMED} more` : "");
  return (
    <div class="hint warning">
      <p>
        <strong>
          {ids.length === 1 ? `Schema ${names} is wanted.` : `Schemas ${names} are wanted.`}
        </strong>{" "}
        Data that names {ids.length === 1 ? "it" : "them"} cannot be decoded or checked yet.
      </p>
      <Button class="link" onClick={onAdd}>
        Add schemas
      </Button>
    </div>
  );
}
