/** The input inside a worker. Each part is made on first use. */

import { type DecodeOptions, type Log, open, type SchemaSource, Schemas } from "recordscope";
import { kindOf } from "recordscope/browse";
import { NO_SETTINGS, type SchemaItem, type Settings, type Source } from "../inputs/source.ts";

/** Tells the page the answer so far, and the bytes that have been read. */
export type Tell<Answer> = (partial: Answer, bytes: number) => void;

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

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
    this.#log ??= open(this.#file, { ...this.options, onError: "skip" });
    return this.#log;
  }

  get kind() {
    return this.#file.size > 1 << 20 ? "log" : kindOf(this.payload, this.#file.name);
  }

  get payload(): Uint8Array {
    return new Uint8Array(new FileReaderSync().readAsArrayBuffer(this.#file));
  }

  get #file(): File {
    return this.source.entries[0]?.data as File;
  }
}
