import { expose, proxy } from "comlink";
import { initSync } from "recordscope";
import { Session } from "./session.ts";

function start(wasm: Uint8Array<ArrayBuffer>, file: File) {
  initSync(wasm);
  return proxy(new Session(file));
}

export type Start = typeof start;

expose(start);
