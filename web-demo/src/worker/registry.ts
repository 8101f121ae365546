/** Sends the engine's requests to a registry. They hold only ids and subjects. */

import { fetchSchemas, type Question, Unreachable } from "recordscope/browse";
import { toJson } from "../json.ts";
import type { Opened } from "./opened.ts";

const TIMEOUT_MS = 10_000;
const UNREACHED =
  "cannot be reached: nothing listens at that address, or the browser does not trust or allow it";

export async function askRegistry(
  _: Opened,
  { url, userInfo, questions }: { url: string; userInfo: string; questions: Question[] },
) {
  const secret = String.fromCharCode(...new TextEncoder().encode(userInfo));
  let isRefused = false;
  const send = (url: string, init: RequestInit) =>
    fetch(url, {
      ...init,
      credentials: "omit",
      referrerPolicy: "no-referrer",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
  const isLate = (error: unknown) => (error as Error).name === "TimeoutError";
  const late = new Unreachable(`has not answered in ${TIMEOUT_MS / 1000} seconds`);
  async function get(url: string) {
    const headers: HeadersInit = secret ? { Authorization: `Basic ${btoa(secret)}` } : {};
    let response: Response | undefined;
    try {
      response = await send(url, { headers, redirect: "manual" });
      await response.clone().arrayBuffer();
      return response;
    } catch (error) {
      if (isLate(error)) throw late;
      if (response) throw new Unreachable("broke off in the middle of its answer");
    }
    if (location.origin.startsWith("https:") && /^http:\/\/(?!localhost|127\.)/.test(url))
      throw new Unreachable("is on http, which a browser keeps a page on https from reading");
    // A browser hides why a request failed. One whose answer is not read needs no permission.
    await send(url, { mode: "no-cors" }).catch((error) => {
      throw isLate(error) ? late : new Unreachable(UNREACHED);
    });
    isRefused = true;
    throw new Unreachable("answers, but the browser may not read the answer");
  }
  const { schemas, missing, failure } = await fetchSchemas(url, questions, get);
  // Ids repeat in contexts, so the subject is part of a name.
  const items = schemas.map((it) => ({
    name: toJson([it.id, it.globalId, it.guid, it.subject]),
    text: toJson(it),
  }));
  return { items, missing, failure, isRefused };
}
