/** Fetches schemas from a registry with Confluent's REST API. Only ids and subjects are sent. */

import type { RegistrySchema, SchemaId } from "recordscope";
import type { SchemaItem } from "./source.ts";

const TIMEOUT_MS = 15_000;
/** The most schemas that one fetch follows references to. */
const MAX_SCHEMAS = 500;

/** The browser does not say whether the registry is unreachable or refuses this page. */
export class Unreachable extends Error {
  readonly base: URL;

  constructor(base: URL) {
    super(`The browser got no answer that it may read from ${base.origin}.`);
    this.base = base;
  }
}

export async function fetchSchemas(
  address: string,
  userInfo: string,
  ids: SchemaId[],
): Promise<{ items: SchemaItem[]; missing: SchemaId[] }> {
  const get = clientOf(address, userInfo);
  const found = new Map<string, RegistrySchema>();
  const missing: SchemaId[] = [];

  async function keep(name: string, schema: RegistrySchema) {
    found.set(name, schema);
    for (const { subject, version } of schema.references ?? []) {
      const name = `${subject} version ${version}`;
      if (found.has(name) || found.size >= MAX_SCHEMAS) continue;
      const path = `subjects/${encodeURIComponent(subject)}/versions/${Number(version)}`;
      const referred = await get<RegistrySchema>(`${path}?deleted=true`);
      if (referred) await keep(name, { ...referred, subject });
    }
  }

  for (const id of ids) {
    const isGuid = typeof id === "string";
    const path = `schemas/${isGuid ? "guids" : "ids"}/${id}`;
    const schema = await get<RegistrySchema>(path);
    if (!schema) {
      missing.push(id);
      continue;
    }
    // Its subject only makes reports better, and older registries do not tell it.
    const places =
      isGuid || schema.subject ? [] : await get<object[]>(`${path}/versions`).catch(() => []);
    await keep(`id ${id}`, {
      ...places?.[0],
      ...schema,
      ...(isGuid ? { guid: id } : { id: Number(id) }),
    });
  }
  const items = Array.from(found, ([name, schema]) => ({ name, text: JSON.stringify(schema) }));
  return { items, missing };
}

function clientOf(address: string, userInfo: string) {
  if (!/^https?:\/\//.test(address) || !URL.canParse(address)) {
    throw new Error("Write the registry’s address with http:// or https://.");
  }
  const base = new URL(address.replace(/\/*$/, "/"));
  const inAddress = base.username && decodeURIComponent(`${base.username}:${base.password}`);
  base.username = base.password = "";
  const secret = String.fromCharCode(...new TextEncoder().encode(userInfo || inAddress));
  const options: RequestInit = {
    headers: secret ? { Authorization: `Basic ${btoa(secret)}` } : {},
    credentials: "omit",
    redirect: "error",
    referrerPolicy: "no-referrer",
  };
  return async <T>(path: string): Promise<T | undefined> => {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(new URL(path, base), { ...options, signal }).catch(() => {
      throw new Unreachable(base);
    });
    const json = await response.json().catch(() => undefined);
    if (response.ok && json) return json;
    if (response.status === 404 && json?.error_code) return undefined;
    if (response.status === 401) throw new Error("The registry wants a user and password (401).");
    if (response.status === 403) throw new Error("These credentials may not read that (403).");
    throw new Error(
      `${base.origin} answered ${response.status}, and not with a schema. Check the address.`,
    );
  };
}
