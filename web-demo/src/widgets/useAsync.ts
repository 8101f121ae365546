import { useEffect, useState } from "preact/hooks";
import { describeError } from "../format.ts";

export interface Outcome<T> {
  value?: T;
  error?: string;
}

/**
 * The outcome of `load`, which must be memoised. The last outcome stays until the next one is
 * there, so that views do not flicker; a slower, older call never overwrites a newer one.
 */
export function useAsync<T>(load: () => Promise<T>): Outcome<T> {
  const [outcome, setOutcome] = useState<Outcome<T>>({});
  useEffect(() => {
    let isCurrent = true;
    load().then(
      (value) => isCurrent && setOutcome({ value }),
      (error) => isCurrent && setOutcome({ error: describeError(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, [load]);
  return outcome;
}
