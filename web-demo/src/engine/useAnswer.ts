/** Asks the engine from a component. */

import { useLayoutEffect, useReducer, useRef } from "preact/hooks";
import { toJson } from "../json.ts";
import { Asking, type Status } from "./asking.ts";
import type { Args, Name, Result } from "./engine.ts";
import { useSession } from "./session.ts";

export interface Progress extends Omit<Status<never>, "value"> {
  stop(): void;
  retry(): void;
}

export interface Answer<T> extends Progress {
  /** A scan's is partial until it is done. A quick question's last one stays until the next. */
  value?: T;
}

interface Options<T> {
  /** It reads the whole input in the background, and goes on when its view is left. */
  isScan?: boolean;
  /** Asked again when the schemas or the choices for decoding change. */
  decodes?: boolean;
  /** For a scan whose answers hold only what is new. */
  merge?(last: T, next: T): T;
}

/** Asks whenever `args` change in content, and not at all while they are undefined. */
export function useAnswer<N extends Name>(
  name: N,
  args: Args<N> | undefined,
  { isScan, decodes, merge }: Options<Result<N>> = {},
): Answer<Result<N>> {
  const { engine, settings: current } = useSession();
  const [settings, key] = [decodes ? current : undefined, toJson(args)];
  const [, redraw] = useReducer<number, void>((version) => version + 1, 0);
  const own = useRef(new Map<Name, Asking<unknown>>());
  const askings = isScan ? engine.scans : own.current;
  let asking = askings.get(name) as Asking<Result<N>> | undefined;

  // The status changes in the same render as the question, so that the two always match.
  if (args === undefined || asking?.key !== key || asking.settings !== settings) {
    const old = asking;
    const shown: Result<N> | undefined = isScan ? undefined : old?.status.value;
    askings.delete(name);
    // Its listeners must not be told in the middle of a render.
    queueMicrotask(() => old?.stop());
    const ask = async (signal: AbortSignal, tell: (value: Result<N>, bytes: number) => void) => {
      let last: Result<N> | undefined;
      const merged = (next: Result<N>) => {
        last = merge && last ? merge(last, next) : next;
        return last;
      };
      const onPartial = (next: Result<N>, bytes: number) => tell(merged(next), bytes);
      const options = { settings, signal, onPartial: isScan ? onPartial : undefined };
      return merged(await engine.ask(name, args as Args<N>, options));
    };
    asking = args === undefined ? undefined : new Asking<Result<N>>(key, settings, ask, shown);
    if (asking) askings.set(name, asking as Asking<unknown>);
  }

  useLayoutEffect(() => {
    const leave = asking?.listen(redraw);
    return () => {
      leave?.();
      if (!isScan) asking?.stop();
    };
  }, [asking]);

  return {
    ...(asking?.status ?? { state: "idle", bytes: 0 }),
    stop: () => asking?.stop(),
    retry: () => asking?.retry(),
  };
}
