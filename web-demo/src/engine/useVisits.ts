/** Back and Forward. The browser's history holds only a number for each visit, and none of the data. */

import { useEffect, useMemo, useReducer } from "preact/hooks";
import type { Opening } from "./opening.ts";
import type { Spot } from "./session.ts";

/** Older inputs are let go, with their downloads. */
const KEPT_OPENINGS = 8;

export interface Visit {
  /** None for the start screen. */
  opening?: Opening;
  spot: Spot;
  /** Where the user was before this input took the place of another. */
  previous?: Visit;
}

export class Visits {
  readonly #all = new Map<string, Visit>();
  readonly #onChange: () => void;
  #count = 0;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** False for an entry from before a reload, and for a link that has just been entered. */
  get isKnown(): boolean {
    return this.#all.has(history.state);
  }

  get current(): Visit {
    return this.#all.get(history.state) ?? { spot: {} };
  }

  push(visit: Visit): void {
    history.pushState(this.#newId(), "", addressOf(visit));
    const openings = [...new Set(Array.from(this.#all.values(), (it) => it.opening))];
    const old = openings.slice(0, -KEPT_OPENINGS);
    for (const [id, it] of this.#all) if (old.includes(it.opening)) this.#all.delete(id);
    this.#set(visit);
  }

  replace(visit: Visit): void {
    if (!this.isKnown) history.replaceState(this.#newId(), "", addressOf(visit));
    this.#set(visit);
  }

  #set(visit: Visit): void {
    this.#all.set(history.state, visit);
    visit.opening?.spots.set(visit.spot.folder, visit.spot);
    this.#onChange();
  }

  #newId(): string {
    return `${performance.timeOrigin} ${++this.#count}`;
  }
}

/** Only a link's own data is in the address, so that it survives a reload. */
function addressOf({ opening }: Visit): string {
  return location.href.replace(/#.*/, "") + (opening?.fragment ?? "");
}

/** `onArrival` is told of an address that no visit stands for. */
export function useVisits(onArrival: (visits: Visits) => void): Visits {
  const [, redraw] = useReducer<number, void>((version) => version + 1, 0);
  const visits = useMemo(() => new Visits(redraw), []);
  useEffect(() => {
    function look() {
      if (!visits.isKnown) onArrival(visits);
      redraw();
    }
    look();
    window.addEventListener("popstate", look);
    return () => window.removeEventListener("popstate", look);
  }, []);
  return visits;
}
