/** Questions about the schemas at hand. */

import { explain, type SchemaFile, Schemas } from "recordscope";
import { isSchema, jsonLines, schemaFiles } from "recordscope/browse";
import { describeError } from "../format.ts";
import type { SchemaItem } from "../inputs/source.ts";
import { toJson } from "../json.ts";
import { lone } from "./lone.ts";
import { Opened, schemaSourceOf } from "./opened.ts";

export function listSchemas({ schemas }: Opened) {
  return { schemas: schemas.list(), findings: schemas.findings };
}

export function areSchemas(_: Opened, texts: string[]): boolean[] {
  return texts.map(isSchema);
}

/** For each item, why it cannot be read as schemas. */
export function checkSchemas(_: Opened, items: SchemaItem[]): (string | undefined)[] {
  const schemas = new Schemas();
  return items.map((item) => {
    try {
      schemas.add(schemaSourceOf(item));
      return undefined;
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      return "segments" in item
        ? `${item.name} is not a segment of _schemas.`
        : describeError(error);
    }
  });
}

/**
 * The schemas without which a small input would look different. Ids, subjects, imports and guesses
 * can all make one count, so each is tried, half a list at a time.
 */
export function neededSchemas({ source, settings, schemas }: Opened): SchemaFile[] {
  function look(files: SchemaFile[]): string {
    try {
      const opened = new Opened(source, { ...settings, schemas: files });
      if (!opened.payload) return toJson([explain(opened.log), ...jsonLines(opened.log)]);
      const it = lone(opened);
      return toJson({ ...it, explanation: { ...it.explanation, other_schemas: null } });
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      return error.message;
    }
  }
  let kept = schemaFiles(schemas);
  const seen = look(kept);
  function drop(some: SchemaFile[]): void {
    const dropped = new Set(some);
    const rest = kept.filter((it) => !dropped.has(it));
    if (look(rest) === seen) kept = rest;
    else if (some.length > 1) {
      drop(some.slice(some.length >> 1));
      drop(some.slice(0, some.length >> 1));
    }
  }
  drop(kept);
  return kept;
}
