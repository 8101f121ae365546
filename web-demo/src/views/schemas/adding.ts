import { Engine } from "../../engine/engine.ts";
import type { Session } from "../../engine/session.ts";
import type { SchemaItem } from "../../inputs/source.ts";

const NAMED_PROBLEMS = 3;
/** Also in quotes, cut short, or below the command that printed it; but not inside an error. */
const AVRO_RECORD = /^(?!.*(Exception|Error\b)).*"type\\*"\s*:\s*\\*"record\\*"/s;
export const SCHEMA_DRAFT = "schema text";

/** It has a worker of its own, so that it waits for no input. */
export async function areSchemas(texts: string[]): Promise<boolean[]> {
  const engine = new Engine({ name: "", entries: [], layers: null });
  return engine.ask("areSchemas", texts).finally(() => engine.rest());
}

/** Takes pasted text to the Schemas view, if it is meant for there. Its id is the user's to say. */
export async function offerSchema({ engine, spot, move }: Session, text: string): Promise<boolean> {
  const isMeant =
    (spot.tab === "Schemas" && /^\s*["{[/]/.test(text)) ||
    AVRO_RECORD.test(text) ||
    (await areSchemas([text]))[0];
  const identity = isMeant ? await engine.ask("identify", null).catch(() => undefined) : undefined;
  if (!identity || identity.kind === "message" || identity.kind === "file") return false;
  engine.kept.set(SCHEMA_DRAFT, text);
  move({ tab: "Schemas" });
  return true;
}

/** Adds those that can be read, in place of any `replaced` or of the same name. Throws about the others. */
export async function addSchemas(
  { engine, setSettings }: Pick<Session, "engine" | "setSettings">,
  items: SchemaItem[],
  replaced: SchemaItem[] = [],
) {
  if (items.length === 0)
    throw new Error("There is no `.avsc`, `.proto` or `.json` file in that, and no segment.");
  const problems = await engine.ask("checkSchemas", items);
  const good = items.filter((_, index) => problems[index] === undefined);
  const names = new Set([...good, ...replaced].map((item) => item.name));
  if (good.length > 0) {
    setSettings((last) => ({
      ...last,
      schemas: [...good, ...last.schemas.filter((it) => !names.has(it.name))],
    }));
  }
  const named = problems.filter(Boolean).slice(0, NAMED_PROBLEMS);
  if (named.length > 0) throw new Error(named.join("; "));
}
