/** The page's end of one worker. */

import fullUrl from "recordscope/engine.wasm?url";
import readerUrl from "recordscope/engine-reader.wasm?url";
import { loadModule } from "../assets.ts";
import type { Settings, Source } from "../inputs/source.ts";
import type { Reply, Request } from "../worker/main.ts";
import EngineWorker from "../worker/main.ts?worker&inline";

export const IS_OFFLINE = import.meta.env.MODE === "offline";

const modules = new Map<string, Promise<WebAssembly.Module>>();

/** Each engine is compiled once, for all workers. The offline page has only the full one. */
export function loadEngine(isFull: boolean): Promise<WebAssembly.Module> {
  const url = IS_OFFLINE || isFull ? fullUrl : readerUrl;
  const module = modules.get(url) ?? loadModule(url);
  modules.set(url, module);
  module.catch(() => modules.delete(url));
  return module;
}

export type Question = Extract<Request, { name: string }>;
export type Outcome = Exclude<Reply, { partial: unknown }>;
export type OnPartial = (partial: never, bytes: number) => void;

export class Thread {
  readonly isFull: boolean;
  readonly #worker = new EngineWorker();
  readonly #started: Promise<void>;
  #settings: Settings | undefined;
  #settle: ((outcome: Outcome) => void) | undefined;
  #end: Outcome | undefined;

  constructor(source: Source, isFull: boolean) {
    this.isFull = isFull;
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.end({ error: event.message || "it did not start", kind: "crashed" });
    };
    this.#started = loadEngine(isFull).then(
      (module) => this.#worker.postMessage({ module, source } satisfies Request),
      (error: Error) => this.end({ error: error.message, kind: "refused" }),
    );
  }

  get hasEnded(): boolean {
    return this.#end !== undefined;
  }

  /** One at a time. */
  async ask(
    question: Question,
    onPartial?: OnPartial,
    ports: MessagePort[] = [],
  ): Promise<Outcome> {
    await this.#started;
    if (this.#end) return this.#end;
    const settings = question.settings === this.#settings ? undefined : question.settings;
    this.#settings = question.settings ?? this.#settings;
    return new Promise((settle) => {
      this.#settle = settle;
      this.#worker.onmessage = ({ data }: MessageEvent<Reply>) => {
        if ("partial" in data) onPartial?.(data.partial as never, data.bytes);
        else if ("error" in data && data.kind === "crashed") this.end(data);
        else settle(data);
      };
      this.#worker.postMessage({ ...question, settings } satisfies Request, ports);
    });
  }

  /** A busy worker hears no message, so this is the way to cancel. It also returns its memory. */
  end(outcome: Outcome = { error: "Stopped.", kind: "refused" }): void {
    this.#worker.terminate();
    this.#worker.onmessage = null;
    this.#end ??= outcome;
    this.#settle?.(outcome);
  }
}
