/** The options of everything that decodes. */

import type { Decoder } from "../generated/engine.js";
import { fullEngine } from "./engine.js";
import {
  asBytes,
  boolean,
  type Check,
  type Checked,
  headerList,
  integer,
  type NewHeaders,
  oneOf,
  string,
  strings,
  wrongType,
} from "./options.js";
import type { Part, PartFormat, SchemaId } from "./payload-types.js";
import { type SchemaSource, Schemas } from "./schemas.js";

export interface DecodeOptions {
  /** Anything but a `Schemas` is compiled again in every call. */
  schemas?: Schemas | SchemaSource;
  /** It leads to the subjects, and so to what the data should be. Among several topics, it selects. */
  topic?: string;
  /** For records and suggested commands to name. Among several partitions, it selects. */
  partition?: number;
  /** The `name` or id, among `schemas`, of the schema for keys with no id or an unknown one. */
  keySchema?: string | number | bigint;
  /** The same for values. */
  valueSchema?: string | number | bigint;
  /** What the keys are, in place of what the subjects or a sample suggest. */
  keyFormat?: PartFormat;
  /** The same for values. */
  valueFormat?: PartFormat;
  /** The Protobuf message, where the data does not say. By default the first. */
  messageType?: string;
  /** Give what a consumer with this version of the schema gets. */
  readerSchemaId?: SchemaId;
  /** The same for a consumer's own schema, by its `name` among `schemas`. */
  readerSchema?: string;
  /** The consumer's deserializer. What it cannot read is an error. */
  expect?: "avro" | "protobuf" | "json-schema" | "string";
  /** What a lone payload is; in a log, what `expect` and the reader's schema are about. */
  part?: Part;
  /** Check JSON against its JSON Schema. */
  validate?: boolean;
  /** Show Debezium's dates and times as such, and not as numbers. */
  debeziumTimes?: boolean;
  /** Show SASL credentials, delegation tokens and sensitive settings. */
  showSecrets?: boolean;
}

export interface PayloadOptions extends DecodeOptions {
  /** For pasted text: what its outermost layers are, such as `"hex"`. */
  as?: string | readonly string[];
  /** Those of the payload's record, which may hold its id. */
  headers?: NewHeaders;
}

/** @internal */
export const schemaId: Check<string> = (value, name) =>
  typeof value === "string" || typeof value === "bigint" || Number.isSafeInteger(value)
    ? `${value}`
    : wrongType(name, "a whole number or a string", value);

const partFormat = oneOf(
  "text",
  "json",
  "int32",
  "int64",
  "float64",
  "uuid",
  "msgpack",
  "cbor",
  "bytes",
  "schema",
);

const validate: Check<boolean> = (value, name) => {
  if (boolean(value, name)) fullEngine(name);
  return value === true;
};

/** @internal */
export const DECODE_CHECKS = {
  schemas: (value) => value as Schemas | SchemaSource,
  topic: string,
  partition: integer(0, 2 ** 31 - 1),
  keySchema: schemaId,
  valueSchema: schemaId,
  keyFormat: partFormat,
  valueFormat: partFormat,
  messageType: string,
  readerSchemaId: schemaId,
  readerSchema: string,
  expect: oneOf("avro", "protobuf", "json-schema", "string"),
  part: oneOf("key", "value"),
  validate,
  debeziumTimes: boolean,
  showSecrets: boolean,
} satisfies Record<keyof DecodeOptions, Check<unknown>>;

/** @internal */
export const PAYLOAD_CHECKS = { ...DECODE_CHECKS, headers: headerList, as: strings };

/** @internal */
export type Choices = Checked<typeof PAYLOAD_CHECKS>;

/** @internal A payload that is not text, and so has no layers to take off. */
export function ownBytes(payload: unknown, choices: Choices, name: string): Uint8Array | null {
  if (choices.as?.some((form) => form !== "payload")) {
    throw new TypeError("bytes are always the key or value itself; give pasted text as a string");
  }
  if (payload === null) return null;
  return asBytes(payload) ?? wrongType(name, "a payload's bytes or pasted text", payload);
}

/** @internal Checked options, from which the engine's decoder is made for each call. */
export class Setup {
  readonly #choices: Choices;

  constructor(choices: Choices) {
    this.#choices = choices;
  }

  /** Compiles for all the calls on a log, and refuses bad choices before the first. */
  static forLog(choices: Choices): Setup {
    const { schemas } = choices;
    const isReady = schemas === undefined || schemas instanceof Schemas;
    const setup = new Setup(isReady ? choices : { ...choices, schemas: new Schemas(schemas) });
    return setup.use(() => setup);
  }

  /** For a lone payload, which is a key if only a key's schema or format is named. */
  static forPayload(choices: Choices): Setup {
    const isKey =
      (choices.keySchema ?? choices.keyFormat) !== undefined &&
      (choices.valueSchema ?? choices.valueFormat) === undefined;
    return new Setup({ part: isKey ? "key" : "value", ...choices });
  }

  get showsSecrets(): boolean {
    return this.#choices.showSecrets ?? false;
  }

  with(changes: Choices): Setup {
    return new Setup({ ...this.#choices, ...changes });
  }

  withDefaults(defaults: Choices): Setup {
    return new Setup({ ...defaults, ...this.#choices });
  }

  use<T>(work: (decoder: Decoder) => T): T {
    const { schemas: given = [] } = this.#choices;
    const schemas = given instanceof Schemas ? given : new Schemas(given);
    let decoder: Decoder | undefined;
    try {
      decoder = schemas.set.decoder(this.#choices);
      return work(decoder);
    } finally {
      // Finalizers run only between tasks, so a long loop of calls would fill the engine's memory.
      decoder?.free();
      if (schemas !== given) schemas.set.free();
    }
  }
}
