import { useState } from "preact/hooks";
import { useSession } from "../../engine/session.ts";
import { equalTo, type Path, pathName } from "../../inputs/paths.ts";
import { narrowed } from "../../inputs/query.ts";
import { Button } from "../../widgets/controls.tsx";
import { Data } from "../../widgets/Data.tsx";
import type { Shown } from "../../worker/shown.ts";

/** A key, a value or a header, in which a click on a field offers what can be done with it. */
export function Decoded({ shown, path: root }: { shown: Shown; path: Path }) {
  const [chosen, choose] = useState<string>();
  return (
    <Data
      shown={shown}
      isIndented
      field={(steps, json, content) => {
        const path = [...root, ...steps];
        const name = pathName(path);
        return (
          <span key={name} class="field-choice">
            <button
              type="button"
              title={name}
              aria-expanded={chosen === name}
              onClick={() => choose(chosen === name ? undefined : name)}
            >
              {content}
            </button>
            {chosen === name && (
              <Choices {...{ path, json, shown }} onDone={() => choose(undefined)} />
            )}
          </span>
        );
      }}
    />
  );
}

function Choices(props: { path: Path; json: string; shown: Shown; onDone(): void }) {
  const { spot, move } = useSession();
  const { path, json, shown, onDone } = props;
  const { columns = [], query = {} } = spot;
  const name = pathName(path);
  const condition = equalTo(name, json);
  const isBinaryKey = name === "key" && shown.kind === "binary" && !shown.isCut;
  const filtered = isBinaryKey
    ? { ...query, key: shown.text }
    : condition && narrowed(query, condition);
  const others = columns.filter((it) => pathName(it) !== name);
  const isColumn = others.length < columns.length;
  const choices = {
    "Filter by it": filtered && { query: filtered, selection: undefined },
    [isColumn ? "Remove its column" : "Add as a column"]: path.length > 1 && {
      columns: isColumn ? others : [...columns, path],
    },
    "Count by it": { tab: "Counts", countBy: name },
  };
  return (
    <fieldset class="choices" aria-label={name}>
      {Object.entries(choices).map(
        ([title, change]) =>
          change && (
            <Button
              key={title}
              onClick={() => {
                onDone();
                move(change);
              }}
            >
              {title}
            </Button>
          ),
      )}
    </fieldset>
  );
}
