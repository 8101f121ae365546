/** The input inside a worker. Each part is made on first use. */

import { type DecodeOptions, type Log, open, type SchemaSource, Schemas } from "recordscope";
import { NO_SETTINGS, type SchemaItem, type Settings, type Source } from "../inputs/source.ts";

/** Tells the page the answer so far, and the bytes that have been read. */
export type Tell<Answer> = (partial: Answer, bytes: number) => void;

export function schemaSourceOf(item: SchemaItem): SchemaSource {
  return "segments" in item ? item.segments : item;
}

export class Opened {
  readonly source: Source;
  readonly settings: Settings;
  #schemas: Schemas | undefined;
  #log: Log | undefined;

  constructor(source: Source, settings = NO_SETTINGS) {
    this.source = source;
    this.settings = settings;
  }

  get schemas(): Schemas {
    this.#schemas ??= new Schemas(this.settings.schemas.map(schemaSourceOf));
    return this.#schemas;
  }

  get options(): DecodeOptions {
    return { ...this.settings, schemas: this.schemas };
  }

  get log(): Log {
    this.#log ??= this.#open();
    return this.#log;
  }

  /** Undefined unless the input is one payload or a message. */
  get payload(): Uint8Array | undefined {
    return this.log.payload;
  }

  #open(): Log {
    const { entries, as, folder } = this.source;
    const [first, second] = entries;
    const data = first && !second && !first.path.includes("/") ? first.data : entries;
    const whole = open(data, { ...this.options, as, onError: "skip" });
    if (folder === undefined) return whole;
    return whole.partitions().find((log) => log.identity.folder === folder) ?? whole;
  }
}
