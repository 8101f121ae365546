/** Fetches wanted schemas, by the rules that the command line has. The caller sends the requests. */

import { fullEngine } from "./engine.js";
import type { SchemaId } from "./generated/reports.js";
import { parseExactly } from "./json.js";
import type { RegistrySchema, Schemas } from "./schemas.js";

/** An id that was met and not found. It can cross to another worker. */
export interface Question {
  id: SchemaId;
  /** How a registry is asked for it, which only {@link fetchSchemas} reads. */
  wanted: string;
}

export interface Fetched {
  /** With their references. */
  schemas: RegistrySchema[];
  /** The ids that the registry says it lacks. */
  missing: SchemaId[];
  /** Why the rest was not fetched. */
  failure: string | null;
}

/** `schemas.wanted`, once for each subject or numbering that an id was met in. */
export function questionsOf(schemas: Schemas): Question[] {
  const pairs = parseExactly<[SchemaId, string][]>(schemas.set.questions());
  return pairs.map(([id, wanted]) => ({ id, wanted }));
}

/** What `get` throws where it knows why no request will succeed, such as `cannot be reached`. */
export class Unreachable extends Error {}

/** `get` is like `fetch` with `redirect: "manual"`. It gets only URLs at the origin of `url`. */
export async function fetchSchemas(
  url: string,
  questions: readonly Question[],
  get: (url: string) => Promise<Response>,
): Promise<Fetched> {
  const { Fetching } = fullEngine("fetchSchemas");
  const fetching = new Fetching(url, `[${questions.map((it) => it.wanted)}]`);
  try {
    for (;;) {
      const step = parseExactly<Fetched | { url: string; pause: number }>(fetching.step());
      if (!("url" in step)) return step;
      if (step.pause > 0) await new Promise((resume) => setTimeout(resume, step.pause));
      try {
        fetching.answer(...(await read(await get(step.url))));
      } catch (error) {
        const isKnown = error instanceof Unreachable;
        fetching.fail(isKnown ? error.message : "gave no answer that may be read", !isKnown);
      }
    }
  } finally {
    fetching.free();
  }
}

async function read(response: Response) {
  // A browser hides a redirect's status, and where it leads.
  const status = response.type === "opaqueredirect" ? 302 : response.status;
  const [location, retryAfter, date] = ["Location", "Retry-After", "Date"].map((name) =>
    response.headers.get(name),
  );
  return [
    status,
    new Uint8Array(await response.arrayBuffer()),
    location,
    retryAfter,
    date,
  ] as const;
}
