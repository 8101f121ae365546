/** Shares out the questions about one input among workers. */

import type { Settings, Source } from "../inputs/source.ts";
import type * as questions from "../worker/questions.ts";
import { IS_OFFLINE, type OnPartial, type Outcome, type Question, Thread } from "./thread.ts";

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

export class Engine {
  readonly source: Source;
  /** Answers the quick questions in turn, so that scrolling never waits for a scan. */
  #reader: Thread | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #needsFull = IS_OFFLINE;

  constructor(source: Source) {
    this.source = source;
  }

  async ask<N extends Name>(name: N, args: Args<N>, options: AskOptions = {}): Promise<Result<N>> {
    const question = { name, args, settings: options.settings };
    // Only the full engine compiles every kind of schema, and searches quickly.
    const isSearch = name === "index" && "grep" in (args as object);
    this.#needsFull ||= isSearch || Boolean(options.settings?.schemas.length);
    const run = () =>
      options.onPartial ? this.#scan(question, options) : this.#read(question, options);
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

  close(): void {
    this.#reader?.end();
  }

  async #scan(question: Question, { signal, onPartial }: AskOptions): Promise<Outcome> {
    signal?.throwIfAborted();
    const thread = new Thread(this.source, this.#needsFull);
    signal?.addEventListener("abort", () => thread.end());
    const outcome = await thread.ask(question, onPartial);
    thread.end();
    return outcome;
  }

  #read(question: Question, { signal }: AskOptions): Promise<Outcome> {
    const outcome = this.#queue.then(() => {
      signal?.throwIfAborted();
      if (!this.#reader || this.#reader.hasEnded || this.#reader.isFull !== this.#needsFull) {
        this.#reader?.end();
        this.#reader = new Thread(this.source, this.#needsFull);
      }
      return this.#reader.ask(question);
    });
    this.#queue = outcome.catch(() => {});
    return outcome;
  }
}
