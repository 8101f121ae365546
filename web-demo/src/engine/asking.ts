/** One question and how it is going. It may outlive the view that asked it. */

import { describeError } from "../format.ts";
import type { Settings } from "../inputs/source.ts";

export interface Status<T> {
  state: "idle" | "running" | "done" | "stopped" | "failed";
  /** What a scan has read. */
  bytes: number;
  error?: string;
  /** A scan's is partial until it is done. */
  value?: T;
}

type Ask<T> = (signal: AbortSignal, onPartial: (value: T, bytes: number) => void) => Promise<T>;

export class Asking<T> {
  /** The arguments and the settings that it is about. */
  readonly key: string;
  readonly settings: Settings | undefined;
  status: Status<T>;
  readonly #ask: Ask<T>;
  readonly #listeners = new Set<() => void>();
  #control: AbortController | undefined;

  /** `value` is shown until the answer comes. */
  constructor(key: string, settings: Settings | undefined, ask: Ask<T>, value?: T) {
    [this.key, this.settings, this.#ask] = [key, settings, ask];
    this.status = { state: "running", bytes: 0, value };
  }

  /** Starts it, unless that has been done. Returns how to stop listening. */
  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    if (!this.#control) this.#start();
    return () => this.#listeners.delete(listener);
  }

  stop(): void {
    this.#control?.abort();
    if (this.status.state === "running") this.#update({ state: "stopped" });
  }

  retry(): void {
    this.stop();
    this.#update({ state: "running", bytes: 0, error: undefined });
    this.#start();
  }

  #start(): void {
    this.#control = new AbortController();
    const { signal } = this.#control;
    const update = (change: Partial<Status<T>>) => signal.aborted || this.#update(change);
    this.#ask(signal, (value, bytes) => update({ value, bytes })).then(
      (value) => update({ state: "done", value }),
      (error) => update({ state: "failed", error: describeError(error) }),
    );
  }

  #update(change: Partial<Status<T>>): void {
    this.status = { ...this.status, ...change };
    for (const listener of this.#listeners) listener();
  }
}
