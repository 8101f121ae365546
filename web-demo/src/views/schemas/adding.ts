import type { Session } from "../../engine/useAnswer.ts";
import type { SchemaItem } from "../../inputs/source.ts";

const NAMED_PROBLEMS = 3;

/** Adds those that can be read, in place of any of the same name. Throws about the others. */
export async function addSchemas(
  { engine, setSettings }: Pick<Session, "engine" | "setSettings">,
  items: SchemaItem[],
) {
  if (items.length === 0)
    throw new Error("There is no `.avsc`, `.proto` or `.json` file in that, and no segment.");
  const problems = await engine.ask("checkSchemas", items);
  const good = items.filter((_, index) => problems[index] === undefined);
  const names = new Set(good.map((item) => item.name));
  if (good.length > 0) {
    setSettings((last) => ({
      ...last,
      schemas: [...good, ...last.schemas.filter((it) => !names.has(it.name))],
    }));
  }
  const named = problems.filter(Boolean).slice(0, NAMED_PROBLEMS);
  if (named.length > 0) throw new Error(named.join("; "));
}
