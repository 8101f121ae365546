/** Sends the engine's requests to a registry. They hold only ids and subjects. */

import { fetchSchemas, type Question } from "recordscope/browse";
import { toJson } from "../json.ts";
import type { Opened } from "./opened.ts";

const TIMEOUT_MS = 10_000;

export async function askRegistry(
  _: Opened,
  { url, userInfo, questions }: { url: string; userInfo: string; questions: Question[] },
) {
  const secret = String.fromCharCode(...new TextEncoder().encode(userInfo));
  let isUnreachable = false;
  async function get(url: string) {
    isUnreachable = true;
    const response = await fetch(url, {
      headers: secret ? { Authorization: `Basic ${btoa(secret)}` } : {},
      credentials: "omit",
      redirect: "manual",
      referrerPolicy: "no-referrer",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    isUnreachable = false;
    return response;
  }
  const { schemas, missing, failure } = await fetchSchemas(url, questions, get);
  // Ids repeat in contexts, so the subject is part of a name.
  const items = schemas.map((it) => ({
    name: toJson([it.id, it.globalId, it.guid, it.subject]),
    text: toJson(it),
  }));
  return { items, missing, failure, isUnreachable };
}
