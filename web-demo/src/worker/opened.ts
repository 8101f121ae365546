/** The input inside a worker. Each part is made on first use. */

import {
  type Data,
  type DecodeOptions,
  type Filters,
  type Log,
  open,
  type SchemaSource,
  Schemas,
} from "recordscope";
import {
  type Entry,
  NO_SETTINGS,
  type SchemaItem,
  type Settings,
  type Source,
} from "../inputs/source.ts";
import { toJson } from "../json.ts";
import { HeldRows } from "./held.ts";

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
  #held: { key: string; rows: HeldRows } | undefined;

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
    this.#log ??= this.open();
    return this.#log;
  }

  /** Undefined unless the input is one payload or a message. */
  get payload(): Uint8Array | undefined {
    return this.log.payload;
  }

  /** Another input, with the same schemas and choices. */
  beside(source: Source): Opened {
    const other = new Opened(source, this.settings);
    other.#schemas = this.schemas;
    return other;
  }

  /** Only the rows of the last filters are kept. */
  held(filters: Filters): HeldRows {
    const key = toJson(filters);
    if (this.#held?.key !== key) {
      this.#held?.rows.close();
      this.#held = { key, rows: new HeldRows(this.log, filters) };
    }
    return this.#held.rows;
  }

  /** Opens it anew, and reads each file through `dataOf`. */
  open(dataOf = (entry: Entry): Data => entry.data): Log {
    const { entries, as, folder } = this.source;
    const files = entries.map((entry) => ({ ...entry, data: dataOf(entry) }));
    const [first, second] = files;
    const data = first && !second && !first.path.includes("/") ? first : files;
    const whole = open(data, { ...this.options, as, onError: "skip" });
    if (folder === undefined) return whole;
    return whole.partitions().find((log) => log.identity.folder === folder) ?? whole;
  }
}

const PROGRESS_STEP = 32 << 20;

/** Tells the progress of a scan that has no partial answer. */
export function everyFewBytes(tell: Tell<undefined>): (bytes: number) => void {
  let told = 0;
  return (bytes) => {
    if (bytes < told + PROGRESS_STEP) return;
    tell(undefined, bytes);
    told = bytes;
  };
}
