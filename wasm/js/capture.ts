/** What is said about a capture. Fields are named as in the command line's JSON. */

import type { Filters } from "./filters.js";

export interface RequestOptions extends Filters {
  /** Only those with an error code. */
  errorsOnly?: boolean;
  /** Only those that took at least this long, or got no answer. */
  minLatencyMs?: number;
}

/** A request, with what its response says. */
export interface Request {
  /** When its last packet was captured, in milliseconds since 1970. */
  time: number | null;
  /** `client -> broker`, each as an address and a port. */
  connection: string | null;
  api: string;
  api_key: number;
  api_version: number;
  correlation_id: number;
  client_id: string | null;
  /** Null without a response. */
  latency_ms: number | null;
  errors: { code: number; name: string; topic: string | null; partition: number | null }[];
  /** Its last packet, numbered from 1 as in Wireshark. */
  frame: number | null;
  response_frame: number | null;
  request_size: number | null;
  response_size: number | null;
  /** Whether bytes of either are not in the capture. */
  incomplete: boolean;
  acks: number | null;
  group: string | null;
  partitions: CallPartition[];
}

export interface CallPartition {
  /** Null where the call gives only an id, and the capture does not name it. */
  topic: string | null;
  topic_id: string | null;
  partition: number | null;
  /** The offset that was fetched, assigned, committed or looked up. */
  offset: bigint | null;
  records_size: number;
}

/** A request or a response by itself. */
export interface Message {
  start: number;
  end: number;
  starts_with: "size" | "header" | "body";
  direction: "request" | "response";
  api: string;
  /** The lowest and the highest that it can be: a response does not say. */
  api_version: number;
  max_api_version: number;
  correlation_id: number | null;
  client_id: string | null;
  /** The names of a response's errors. */
  errors: string[];
}

export interface Traffic {
  packets: number;
  connections: number;
  requests: number;
  first_time: number | null;
  last_time: number | null;
  clients: Client[];
}

export interface Client {
  client_id: string | null;
  host: string;
  software: string | null;
  software_version: string | null;
  requests: number;
  apis: { api: string; api_version: number; requests: number; max_latency_ms: number | null }[];
  /** How often it got each error, by name. */
  errors: Record<string, number>;
}
