/** The files that come with the page, and those that it gives to the user. */

import { fromBase64 } from "./format.ts";

export async function loadAsset(url: string): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await (await fetchAsset(url)).arrayBuffer());
}

/** It compiles as it comes, whatever type the server gives it. */
export async function loadModule(url: string): Promise<WebAssembly.Module> {
  const headers = { "Content-Type": "application/wasm" };
  return WebAssembly.compileStreaming(new Response((await fetchAsset(url)).body, { headers }));
}

async function fetchAsset(url: string): Promise<Response> {
  // The offline page forbids all connections, and a fetch of a data: URL counts as one.
  const response = url.startsWith("data:") ? inlined(url) : await fetch(url);
  if (!response.ok) throw new Error(`Could not load ${url}: HTTP ${response.status}`);
  return response;
}

function inlined(url: string): Response {
  const bytes = new Blob([fromBase64(url.slice(url.indexOf(",") + 1))]).stream();
  const isPacked = url.startsWith("data:application/gzip");
  return new Response(isPacked ? bytes.pipeThrough(new DecompressionStream("gzip")) : bytes);
}

/** Long enough for the browser to have started the download. */
const LINK_LIFE_MS = 60_000;

export function download(data: Blob, name: string): void {
  const href = URL.createObjectURL(data);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), LINK_LIFE_MS);
}

/** `orders.log` and `-v0.log` give `orders-v0.log`. */
export function outputName(input: string, ending: string): string {
  return input.replace(/(\.tar)?\.\w{1,6}$/, "").replace(/[\s/]+/g, "-") + ending;
}
