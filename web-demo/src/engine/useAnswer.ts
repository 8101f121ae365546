/** Asks the engine from a component. */

import { createContext } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { describeError } from "../format.ts";
import type { Settings } from "../inputs/source.ts";
import { toJson } from "../json.ts";
import type { Args, Engine, Name, Result } from "./engine.ts";

export interface Session {
  engine: Engine;
  settings: Settings;
  setSettings(change: (settings: Settings) => Settings): void;
  /** Opens the input again, as a form such as `hex`. */
  readAs(form: string): void;
}

export const SessionContext = createContext<Session>(undefined as never);
export const useSession = () => useContext(SessionContext);

export interface Progress {
  state: "idle" | "running" | "done" | "stopped" | "failed";
  /** What a scan has read. */
  bytes: number;
  error?: string;
  stop(): void;
  retry(): void;
}

export interface Answer<T> extends Progress {
  /** A scan's is partial until it is done. A quick question's last one stays until the next. */
  value?: T;
}

interface Options<T> {
  /** It reads the whole input, in the background. */
  isScan?: boolean;
  /** Asked again when the schemas or the choices for decoding change. */
  decodes?: boolean;
  /** For a scan whose answers hold only what is new. */
  merge?(last: T, next: T): T;
}

type Status<T> = Omit<Answer<T>, "stop" | "retry">;

/** Asks whenever `args` change in content, and not at all while they are undefined. */
export function useAnswer<N extends Name>(
  name: N,
  args: Args<N> | undefined,
  { isScan, decodes, merge }: Options<Result<N>> = {},
): Answer<Result<N>> {
  const session = useSession();
  const settings = decodes ? session.settings : undefined;
  const [attempt, setAttempt] = useState(0);
  const [, redraw] = useState(0);
  const key = args === undefined ? undefined : toJson(args);
  const status = useRef<Status<Result<N>>>({ state: "idle", bytes: 0 });
  const update = (change: Partial<Status<Result<N>>>) => {
    status.current = { ...status.current, ...change };
    redraw((version) => version + 1);
  };
  // The status changes in the same render as the question, so that the two always match.
  const asking = useMemo(() => {
    const value = isScan || key === undefined ? undefined : status.current.value;
    status.current = { state: key === undefined ? "idle" : "running", bytes: 0, value };
    return new AbortController();
  }, [session.engine, name, key, settings, attempt]);

  useLayoutEffect(() => {
    if (args === undefined) return;
    const { signal } = asking;
    const merged = (next: Result<N>) => {
      const last = status.current.value;
      return merge && last ? merge(last, next) : next;
    };
    const onPartial = (next: Result<N>, bytes: number) => update({ value: merged(next), bytes });
    session.engine
      .ask(name, args, { settings, signal, onPartial: isScan ? onPartial : undefined })
      .then(
        (value) => signal.aborted || update({ state: "done", value: merged(value) }),
        (error) => signal.aborted || update({ state: "failed", error: describeError(error) }),
      );
    return () => asking.abort();
  }, [asking]);

  return {
    ...status.current,
    stop() {
      if (status.current.state !== "running") return;
      asking.abort();
      update({ state: "stopped" });
    },
    retry: () => setAttempt((attempt) => attempt + 1),
  };
}
