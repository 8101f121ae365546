/** An input that the user has opened. It outlives its views, so that Back finds it as it was. */

import type { Settings, Source } from "../inputs/source.ts";
import { Engine } from "./engine.ts";
import type { Spot } from "./session.ts";

let count = 0;

export class Opening {
  readonly id = ++count;
  readonly source: Source;
  settings: Settings;
  /** Whether its schemas are the user's own, which stay for the next input, and not a sample's or a link's. */
  ownsSchemas = true;
  /** The fragment of the link that it came from. */
  fragment = "";
  /** Where the user last was, in the whole and in each partition. */
  readonly spots = new Map<string | undefined, Spot>();
  readonly #whole: Engine;
  readonly #partitions = new Map<string, Engine>();

  constructor(source: Source, settings: Settings) {
    [this.source, this.settings, this.#whole] = [source, settings, new Engine(source)];
  }

  engineOf(folder: string | undefined): Engine {
    if (folder === undefined) return this.#whole;
    const engine = this.#partitions.get(folder) ?? this.#whole.narrowed(folder);
    this.#partitions.set(folder, engine);
    return engine;
  }
}
