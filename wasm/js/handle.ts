/** An input as JavaScript holds it. Each call gets an engine's `Input` from it, and uses that up. */

import type { Input } from "../generated/engine.js";
import { asBytes, type Check, count, split, string, take, wrongType } from "./checks.js";
import { engine, fullEngine } from "./engine.js";
import type * as Core from "./generated/options.js";
import { OPTION_NAMES } from "./generated/options.js";
import { parseReport } from "./json.js";
import { type SchemaSource, Schemas } from "./schemas.js";
import { type ByteSource, partsOf, type Source } from "./source.js";

export interface RecogniseOptions extends Core.OpenOptions {
  /** What findings call the input. A `File` brings its own. */
  name?: string;
  /** Where to start: the `position` of a batch, known from an earlier scan. */
  startPosition?: number;
}

export interface DecodeOptions extends Core.DecodeOptions {
  /** Anything but a `Schemas` is compiled again in every call. */
  schemas?: Schemas | SchemaSource;
  /** The `name` or id, among `schemas`, of the schema for keys with no id or an unknown one. */
  keySchema?: string | number | bigint;
  /** The `name` or id, among `schemas`, of the schema for values with no id or an unknown one. */
  valueSchema?: string | number | bigint;
  /** The `name`, among `schemas`, of a consumer's own schema. */
  readerSchema?: string;
}

export interface PayloadOptions
  extends DecodeOptions,
    Core.PayloadOptions,
    Pick<Core.OpenOptions, "as"> {}

type Settings = Record<string, unknown> & Pick<DecodeOptions, "schemas">;

const PATH = /^[\w.:/\\~-]+$/;
const RECOGNISING = ["as", "apiVersion", "name", "startPosition"];
const OWN_CHECKS = { name: string, startPosition: count } satisfies Record<string, Check<unknown>>;

/** @internal The names of the options that belong to a handle, by the calls that take them. */
export const SETTINGS = (() => {
  const decoding = [
    ...OPTION_NAMES.DecodeOptions,
    "schemas",
    "keySchema",
    "valueSchema",
    "readerSchema",
  ];
  const opening = [...OPTION_NAMES.OpenOptions, ...Object.keys(OWN_CHECKS)];
  return { decoding, opening, payload: [...decoding, ...OPTION_NAMES.PayloadOptions, "as"] };
})();

/** @internal The options among `names`, and the others. */
export const among = (options: unknown, names: string[]) =>
  split(options, (it) => names.includes(it));

/** @internal */
export class Handle {
  readonly source: ByteSource;
  readonly settings: Settings;
  /** Anything but plain batches, which are read anew from `source` for each call. */
  readonly held: Input | undefined;

  constructor(source: ByteSource, settings: Settings, held?: Input) {
    this.source = source;
    this.settings = settings;
    this.held = held;
  }

  static open(data: Source, options: unknown): Handle {
    const [{ name, startPosition: start }, settings] = take(options, OWN_CHECKS);
    const [source, files] = partsOf(data, name);
    if (!(settings.schemas instanceof Schemas) && settings.schemas !== undefined) {
      settings.schemas = new Schemas(settings.schemas as SchemaSource);
    }
    if (start !== undefined && start > source.end) {
      throw new RangeError(`\`startPosition\` is ${start}, but there are ${source.end} bytes`);
    }
    if (start !== undefined) return new Handle({ ...source, start }, settings);
    const held = opened(source, files, settings, typeof data === "string", false);
    const { kind, form } = parseReport(held.identity(), "Identity");
    const isPlain = kind === "batches" && form.length === 0;
    if (isPlain) held.free();
    else if (typeof data === "string" && form.length === 0 && !settings.as && PATH.test(data)) {
      throw new TypeError(
        `a string is pasted text, and ${JSON.stringify(data)} holds no bytes; for a path, pass fromDisk(path) of "recordscope/node"`,
      );
    }
    return new Handle(source, settings, isPlain ? undefined : held);
  }

  /** `changes` go before the options that it was opened with. */
  input(changes: Settings = {}): Input {
    const late = RECOGNISING.find((name) => name in changes);
    if (late) throw new TypeError(`the log is open already; give \`${late}\` to \`open\``);
    return withSchemas({ ...this.settings, ...changes }, (set, settings) =>
      this.held
        ? this.held.again(this.source, set, settings)
        : engine().Input.of_batches(this.source, set, settings),
    );
  }
}

/** @internal One key or value. Bytes stand for themselves, and a string is pasted text. */
export function payloadInput(payload: unknown, settings: Settings, name: string): Input {
  if (typeof payload !== "string") {
    const bytes = payload === null ? null : asBytes(payload);
    if (bytes === undefined) wrongType(name, "a payload's bytes or pasted text", payload);
    return withSchemas(settings, (set, rest) => engine().Input.of_payload(bytes, set, rest));
  }
  const input = opened(partsOf(payload)[0], undefined, settings, true, true);
  if (input.payload()) return input;
  input.free();
  throw new TypeError("the text holds records, and not one key or value; pass `open(text)`");
}

function opened(
  source: ByteSource,
  files: ByteSource[] | undefined,
  given: Settings,
  isTyped: boolean,
  prefersPayload: boolean,
): Input {
  const input = withSchemas(given, (set, settings) =>
    engine().Input.open(source, files, set, settings, isTyped, prefersPayload),
  );
  // Only the reading engine declines an input, and there this throws.
  if (!input) fullEngine("an archive, an envelope, a capture or a broker's files");
  return input as Input;
}

/** @internal */
export function withSchemas<T>(
  { schemas: given = [], ...settings }: Settings,
  work: (set: Schemas["set"], settings: object) => T,
): T {
  if (settings.validate === true) fullEngine("options.validate");
  const schemas = given instanceof Schemas ? given : new Schemas(given);
  try {
    return work(schemas.set, settings);
  } finally {
    // Finalizers run only between tasks, so a long loop of calls would fill the engine's memory.
    if (schemas !== given) schemas.set.free();
  }
}
