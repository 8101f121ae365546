/** The requests in a capture, and its connections. */

import type { Request } from "recordscope";
import type { Opened, Tell } from "./opened.ts";

/** The page holds the listed requests, and narrower filters reach the rest. */
export const MAX_LISTED = 50_000;
/** So many make one message to the page. */
const AT_ONCE = 1000;

export interface RequestQuery {
  api?: string;
  connection?: string;
  errorsOnly?: boolean;
  minLatencyMs?: number;
}

/** Each answer has only the requests that are new. */
export function requests(
  { log }: Opened,
  { connection, ...query }: RequestQuery,
  tell: Tell<Request[]>,
): Request[] {
  const fresh: Request[] = [];
  let listed = 0;
  for (const request of log.requests(query)) {
    if (connection !== undefined && request.connection !== connection) continue;
    if (fresh.push(request) === AT_ONCE) tell(fresh.splice(0), 0);
    if (++listed === MAX_LISTED) break;
  }
  return fresh;
}

export interface Connection {
  name: string;
  clientId: string | null;
  requests: number;
  errors: number;
  bytes: number;
  slowestMs: number;
}

export function connections({ log }: Opened, _: null): Connection[] {
  const all = new Map<string, Connection>();
  for (const request of log.requests()) {
    const name = request.connection ?? "";
    const it = all.get(name) ?? {
      name,
      clientId: null,
      requests: 0,
      errors: 0,
      bytes: 0,
      slowestMs: 0,
    };
    if (all.size < MAX_LISTED) all.set(name, it);
    it.clientId ??= request.client_id;
    it.requests += 1;
    it.errors += request.errors.length;
    it.bytes += (request.request_size ?? 0) + (request.response_size ?? 0);
    it.slowestMs = Math.max(it.slowestMs, request.latency_ms ?? 0);
  }
  return [...all.values()];
}
