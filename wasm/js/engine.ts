/** Loads the WebAssembly engine. */

import instantiate, * as full from "../generated/engine.js";
import * as reader from "../generated/engine_reader.js";
import { DataError, NeedsFullEngine, RefusalError } from "./errors.js";
import { flatten } from "./flat.js";
import { parseReport } from "./json.js";

/** The reading engine has only some of the functions, and each has its own glue. */
let bindings: typeof full | undefined;
let loading: Promise<void> | undefined;

/** Loads the engine that comes with the package. Await it once, before any other call. */
export function init(): Promise<void> {
  if (bindings) return Promise.resolve();
  loading ??= load().finally(() => {
    loading = undefined;
  });
  return loading;
}

/** Like {@link init}, from the contents of `recordscope/engine.wasm` or `engine-reader.wasm`. */
export function initSync(wasm: BufferSource | WebAssembly.Module): void {
  if (bindings) return;
  const module = wasm instanceof WebAssembly.Module ? wasm : new WebAssembly.Module(wasm);
  const isReader = WebAssembly.Module.imports(module).some((it) => it.module.includes("_reader"));
  const glue = isReader ? (reader as unknown as typeof full) : full;
  glue.initSync({ module });
  adopt(glue);
}

function adopt(glue: typeof full): void {
  glue.set_up(
    (finding: string, isRefusal: boolean) =>
      new (isRefusal ? RefusalError : DataError)(parseReport(finding, "Finding")),
    flatten,
  );
  bindings = glue;
}

async function load(): Promise<void> {
  const url = new URL("../generated/engine_bg.wasm", import.meta.url);
  // Unlike an import, this is nothing that a bundler would try to resolve.
  const fs = url.protocol === "file:" && globalThis.process?.getBuiltinModule?.("node:fs");
  const module = await (fs ? WebAssembly.compile(fs.readFileSync(url)) : download(url));
  if (!bindings) await instantiate({ module_or_path: module });
  if (!bindings) adopt(full);
}

async function download(url: URL): Promise<WebAssembly.Module> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url}: HTTP ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

/** @internal */
export function engine(): typeof full {
  if (!bindings) throw new Error("recordscope is not loaded yet: `await init()` first");
  return bindings;
}

/** @internal */
export function hasFullEngine(): boolean {
  return engine() === full;
}

/** @internal */
export function fullEngine(feature: string): typeof full {
  if (hasFullEngine()) return full;
  throw new NeedsFullEngine(
    `\`${feature}\` needs recordscope/engine.wasm, but the reading engine is loaded`,
  );
}
