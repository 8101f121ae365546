/** What every view knows: the open input, and where the user is in it. */

import { createContext } from "preact";
import { useContext, useReducer } from "preact/hooks";
import type { Finding } from "recordscope";
import type { Goal } from "../inputs/goal.ts";
import type { Path } from "../inputs/paths.ts";
import type { Query } from "../inputs/query.ts";
import type { Settings, Source } from "../inputs/source.ts";
import type { RequestQuery } from "../worker/capture.ts";
import type { Engine } from "./engine.ts";

export type List = "Records" | "Batches";

/** Bytes that a finding is about. */
export interface Span {
  file: string | null;
  start: number;
  end: number;
}

/** All that Back and Forward return to. */
export interface Spot {
  /** The one partition of a folder that is being looked into, and what the folder's checks found in it. */
  folder?: string;
  known?: Finding[];
  tab?: string;
  /** The table that `selection` is a row of. */
  list?: List;
  query?: Query;
  /** Those that the user has added. */
  columns?: Path[];
  selection?: { row?: number; span?: Span };
  /** Until its row is found. */
  goal?: Goal;
  countBy?: string;
  /** Which calls of a capture are listed, and which is selected: a row, or else the one with a frame. */
  calls?: { query: RequestQuery; row?: number; frame?: number };
  /** Which replicas are compared: a pair by its number, or else one with this folder. */
  replicas?: { index?: number; folder?: string };
  /** The versions whose compatibility is shown. */
  pair?: { broker?: string; client?: string };
}

export interface Session {
  engine: Engine;
  settings: Settings;
  setSettings(change: (settings: Settings) => Settings): void;
  spot: Spot;
  /** Changes the spot, as a step that Back undoes. */
  move(change: Spot): void;
  /** Changes it without a step. */
  amend(change: Spot): void;
  /** Moves to another partition, or without one to the whole input, as it was last left. */
  enter(folder: string | undefined, change?: Spot): void;
  /** Opens another input, with the same schemas. */
  open(source: Source, spot?: Spot, choices?: Partial<Settings>): void;
}

export const SessionContext = createContext<Session>(undefined as never);
export const useSession = () => useContext(SessionContext);

/** State that outlives its view, such as a draft. By default it belongs to the input. */
export function useKept<T>(
  name: string,
  initial: T,
  store?: Map<string, unknown>,
): [T, (value: T) => void] {
  const { engine } = useSession();
  const [kept, [, redraw]] = [store ?? engine.kept, useReducer<number, void>((it) => it + 1, 0)];
  if (!kept.has(name)) kept.set(name, initial);
  function set(value: T) {
    kept.set(name, value);
    redraw();
  }
  return [kept.get(name) as T, set];
}
