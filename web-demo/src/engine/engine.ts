/** Shares out the questions about one input among workers. */

import { type Settings, type Source, sizeOf } from "../inputs/source.ts";
import type * as questions from "../worker/questions.ts";
import type { Asking } from "./asking.ts";
import {
  IS_OFFLINE,
  loadEngine,
  type OnPartial,
  type Outcome,
  type Question,
  Thread,
} from "./thread.ts";

type Questions = typeof questions;
export type Name = keyof Questions;
export type Args<N extends Name> =
  Parameters<Questions[N]> extends [unknown, infer A, ...unknown[]] ? A : null;
export type Result<N extends Name> = Awaited<ReturnType<Questions[N]>>;

export interface AskOptions {
  /** For an answer that depends on the schemas and choices. */
  settings?: Settings;
  signal?: AbortSignal;
  /** Makes it a scan: it gets a worker of its own, which `signal` ends. */
  onPartial?: OnPartial;
}

/** From this size on, a scan is worth the full engine's download and other workers' help. */
const LARGE = 32 << 20;
const MAX_HELPERS = 3;
/** The time that the first rows get to be read and drawn, before the full engine takes the cores. */
const FIRST_ROWS_MS = 150;

export class Engine {
  /** The latest scan of each name, and the state that views keep. */
  readonly scans = new Map<Name, Asking<unknown>>();
  readonly kept = new Map<string, unknown>();
  #source: Source;
  #unpacking: Promise<void> | undefined;
  /** Answers the quick questions in turn, so that scrolling never waits for a scan. */
  #reader: Thread | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #needsFull = IS_OFFLINE;

  constructor(source: Source) {
    this.#source = source;
  }

  /** Once it has been unpacked, the files inside. */
  get source(): Source {
    return this.#source;
  }

  narrowed(folder: string): Engine {
    return new Engine({ ...this.#source, name: folder, folder });
  }

  async ask<N extends Name>(name: N, args: Args<N>, options: AskOptions = {}): Promise<Result<N>> {
    this.#unpacking ??= this.#unpack();
    await this.#unpacking;
    return this.#ask(name, args, options);
  }

  /** Ends its workers. Finished scans are kept, and the others start anew when they are next asked for. */
  rest(): void {
    this.#reader?.end();
    for (const [name, scan] of this.scans) {
      if (scan.status.state !== "running") continue;
      this.scans.delete(name);
      scan.stop();
    }
  }

  async #unpack(): Promise<void> {
    if (this.#source.layers !== undefined || this.#source.folder !== undefined) return;
    // What cannot be opened is reported by the next question.
    const inside = await this.#ask("unpack", null, {}).catch(() => undefined);
    if (!inside) return;
    this.#source = inside;
    this.#reader?.end();
  }

  async #ask<N extends Name>(name: N, args: Args<N>, options: AskOptions): Promise<Result<N>> {
    const question = { name, args, settings: options.settings };
    // Only the full engine compiles every kind of schema, and searches quickly.
    this.#needsFull ||= name === "index" || Boolean(options.settings?.schemas.length);
    const isShared = name === "survey" && sizeOf(this.#source) >= LARGE;
    const run = () => {
      if (isShared) return this.#scanWithHelpers(question, options);
      return options.onPartial ? this.#scan(question, options) : this.#read(question, options);
    };
    let outcome = await run();
    if ("error" in outcome && outcome.kind === "needs-full") {
      this.#needsFull = true;
      outcome = await run();
    }
    if ("answer" in outcome) return outcome.answer as Result<N>;
    if (outcome.kind !== "crashed") throw new Error(outcome.error);
    throw new Error(
      `The engine failed (${outcome.error}) and was restarted. Your files are unchanged.`,
    );
  }

  async #scan(question: Question, options: AskOptions, ports?: MessagePort[]): Promise<Outcome> {
    const { signal, onPartial } = options;
    signal?.throwIfAborted();
    const thread = new Thread(this.#source, this.#needsFull);
    signal?.addEventListener("abort", () => thread.end());
    const outcome = await thread.ask(question, onPartial, ports);
    thread.end();
    return outcome;
  }

  /** The first rows do not wait for the full engine: the scan starts without it, and again with it. */
  async #scanWithHelpers(question: Question, options: AskOptions): Promise<Outcome> {
    if (!this.#needsFull) {
      let onRows = () => {};
      const hasRows = new Promise<void>((resolve) => {
        onRows = resolve;
      });
      const onPartial: OnPartial = (...told) => {
        options.onPartial?.(...told);
        setTimeout(onRows, FIRST_ROWS_MS);
      };
      const first = follower(options.signal);
      const scan = this.#scan(question, { signal: first.signal, onPartial });
      const loaded = hasRows
        .then(() => loadEngine(true))
        .then(
          () => undefined,
          () => scan,
        );
      const outcome = await Promise.race([scan, loaded]);
      if (outcome) return outcome;
      first.abort();
      this.#needsFull = true;
    }
    const helpers = follower(options.signal);
    const count = Math.min(navigator.hardwareConcurrency - 1, MAX_HELPERS);
    const ports = Array.from({ length: count }, () => {
      const { port1, port2 } = new MessageChannel();
      const help = this.#scan({ ...question, name: "help" }, helpers, [port1]);
      return { port: port2, help };
    });
    const scan = this.#scan(
      question,
      { ...options, signal: helpers.signal },
      ports.map((it) => it.port),
    );
    // A helper that fails ends the scan, which would otherwise wait for it.
    return Promise.race([scan, ...ports.map((it) => it.help)]).finally(() => helpers.abort());
  }

  #read(question: Question, { signal }: AskOptions): Promise<Outcome> {
    const outcome = this.#queue.then(() => {
      signal?.throwIfAborted();
      if (!this.#reader || this.#reader.hasEnded || this.#reader.isFull !== this.#needsFull) {
        this.#reader?.end();
        this.#reader = new Thread(this.#source, this.#needsFull);
      }
      return this.#reader.ask(question);
    });
    this.#queue = outcome.catch(() => {});
    return outcome;
  }
}

/** A controller that `signal` aborts too. */
function follower(signal: AbortSignal | undefined): AbortController {
  signal?.throwIfAborted();
  const control = new AbortController();
  signal?.addEventListener("abort", () => control.abort());
  return control;
}
