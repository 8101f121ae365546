/** The page's end of the worker. */

import { type Remote, wrap } from "comlink";
import wasmUrl from "recordscope/engine-small.wasm?url";
import { loadAsset } from "../assets.ts";
import type { Session } from "./session.ts";
import type { Start } from "./worker.ts";
import EngineWorker from "./worker.ts?worker&inline";

export type Engine = Remote<Session>;

let wasm: Uint8Array<ArrayBuffer> | undefined;

/**
 * Opens a file in a worker of its own, which lives until `signal` aborts. A busy worker hears no
 * message, so ending it is the way to cancel; it also returns all of its memory.
 */
export async function startEngine(file: File, signal: AbortSignal): Promise<Engine> {
  wasm ??= await loadAsset(wasmUrl);
  signal.throwIfAborted();
  const worker = new EngineWorker();
  signal.addEventListener("abort", () => worker.terminate());
  const failure = new Promise<never>((_, reject) => {
    worker.onerror = (event) => reject(new Error(event.message || "The engine did not start."));
  });
  return Promise.race([wrap<Start>(worker)(wasm, file), failure]);
}
