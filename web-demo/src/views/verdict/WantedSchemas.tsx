import type { SchemaId } from "recordscope";
import type { Question } from "recordscope/browse";
import { useSession } from "../../engine/session.ts";
import { Button } from "../../widgets/controls.tsx";

const NAMED = 6;

/** One id may be wanted for several subjects. */
export const idsOf = (wanted: Question[]): SchemaId[] => [...new Set(wanted.map((it) => it.id))];

/** JSON `isShown` without its schema. */
export function WantedSchemas({ wanted, isShown }: { wanted: Question[]; isShown: boolean }) {
  const { move } = useSession();
  const ids = idsOf(wanted);
  if (ids.length === 0) return null;
  const names =
    ids.slice(0, NAMED).join(", ") + (ids.length > NAMED ? ` and ${ids.length - NAMED} more` : "");
  return (
    <div class="hint warning">
      <p>
        <strong>
          {ids.length === 1 ? `Schema ${names} is wanted.` : `Schemas ${names} are wanted.`}
        </strong>{" "}
        Data that names {ids.length === 1 ? "it" : "them"}{" "}
        {isShown ? "is JSON, and is shown unchecked." : "cannot be decoded or checked yet."}
      </p>
      <Button class="link" onClick={() => move({ tab: "Schemas" })}>
        Add schemas
      </Button>
    </div>
  );
}
