/** Tells what an input is, and takes off the layers around it. */

import type { Decoder, Held } from "../generated/engine.js";
import { Setup } from "./decoding.js";
import { engine, fullEngine } from "./engine.js";
import { type Data, type Input, READ_CHECKS, type ReadOptions, toInput } from "./input.js";
import { type Check, integer, object, string, strings, time } from "./options.js";

/** Whatever can be opened. A string is pasted text, and a list is the files of a folder. */
export type Source = Data | string | FolderFile | readonly FolderFile[];

/** A file of a folder. */
export interface FolderFile {
  /** With `/` between its parts, from the folder's own name on, as in `orders-0/partition.metadata`. */
  path: string;
  /** The folder that `path` starts in. In tiered storage, its name tells the topic of a folder `0`. */
  base?: string;
  data: Data;
  /** When it was last written, in milliseconds since 1970. A `File` brings its own. */
  modified?: Date | bigint | number;
}

/** What an input is, as far as its first bytes or the names of its files tell. */
export interface Identity {
  /**
   * `calls` are requests or responses outside a capture; `records`, the output of a client; `file`,
   * an index, a checkpoint or another of a broker's small files.
   */
  kind:
    | "batches"
    | "partition"
    | "folder"
    | "file"
    | "capture"
    | "calls"
    | "records"
    | "payload"
    | "message";
  /** The layers that were taken off, outermost first, such as `["gzip", "tar"]`. */
  form: string[];
  /** The same in words. */
  form_title: string | null;
  /** The bytes that a scan passes over; null inside a compressed file. */
  size: number | null;
  /** The path of a partition that `log.partitions()` gave. */
  folder: string | null;
  /** Null unless all of it is of one partition. */
  topic: string | null;
  partition: number | null;
}

export interface RecogniseOptions extends ReadOptions {
  /** What the outermost layers are, whatever they look like, such as `"hex"` or `"batches"`. */
  as?: string | readonly string[];
  /** The API of a lone response, which does not name it, such as `"fetch"`. */
  api?: string;
  /** Its version. By default it is inferred. */
  apiVersion?: number;
}

/** @internal */
export const RECOGNISE_CHECKS = {
  ...READ_CHECKS,
  as: strings,
  api: string,
  apiVersion: integer(0, 2 ** 15 - 1),
} satisfies Record<keyof RecogniseOptions, Check<unknown>>;

const PATH = /^[\w.:/\\~-]+$/;

/** @internal */
export function recognise(
  source: Source,
  options: RecogniseOptions & Pick<Input, "topic" | "partition">,
  setup = new Setup({}),
): Input {
  const { topic, partition, startPosition } = options;
  const { whole, files } = partsOf(source, options);
  const input = { ...whole, topic, partition };
  if (startPosition !== undefined) return input;
  const held = hold(input, files, hintsOf(options), setup);
  const { kind, form, ...place }: Identity = held.identity();
  if (kind === "batches" && form.length === 0 && place.topic === (topic ?? null)) {
    held.free();
    return input;
  }
  const isText = typeof source === "string" && form.length === 0 && options.as === undefined;
  if (isText && PATH.test(source)) {
    throw new TypeError(
      `a string is pasted text, and ${JSON.stringify(source)} holds no bytes; for a path, pass fromDisk(path) of "recordscope/node"`,
    );
  }
  return { ...input, held };
}

/** @internal Opens pasted text for `work`. Throws unless it is one key or value, or a message. */
export function withLone<T>(
  text: string,
  options: Pick<RecogniseOptions, "as">,
  setup: Setup,
  work: (lone: Held, decoder: Decoder) => T,
): T {
  const hints = { ...hintsOf(options), prefersPayload: true };
  const { whole } = partsOf(text, {});
  const held = hold(whole, undefined, hints, setup);
  try {
    const { kind, topic, partition }: Identity = held.identity();
    if (kind !== "payload" && kind !== "message") {
      throw new TypeError("the text holds records, and not one key or value; pass `open(text)`");
    }
    const place = { topic: topic ?? undefined, partition: partition ?? undefined };
    return setup.withDefaults(place).use((decoder) => work(held, decoder));
  } finally {
    held.free();
  }
}

function hold(input: Input, files: Input[] | undefined, hints: object, setup: Setup): Held {
  const held = setup.use((decoder) => engine().open(input, files, hints, decoder));
  // Only the reading engine declines an input, and there this throws.
  if (!held) fullEngine("an archive, an envelope, a capture or a broker's files");
  return held as Held;
}

function hintsOf({ as = [], api, apiVersion }: RecogniseOptions) {
  return { kinds: [as].flat(), api, apiVersion };
}

function partsOf(source: Source, options: ReadOptions): { whole: Input; files?: Input[] } {
  if (typeof source === "string")
    return { whole: toInput(new TextEncoder().encode(source), options) };
  if (isFile(source)) {
    const parts = withBase(source, string(source.path, "data.path"), "data").split("/");
    const [name, folder] = [parts.pop(), parts.join("/") || undefined];
    return { whole: { ...fileInput(source, { name, ...options }, "data"), folder } };
  }
  if (!Array.isArray(source) || typeof source[0] !== "object") {
    return { whole: fileInput({ data: source as Data }, options, "data") };
  }
  const files = filesOf(source, "data");
  const root = files[0]?.name?.split("/")[0];
  const name = files.every((file) => file.name?.startsWith(`${root}/`)) ? root : undefined;
  if (name !== undefined) for (const file of files) file.name = file.name?.slice(name.length + 1);
  const folder = name && withBase(source[0], name, "data[0]");
  return { whole: { ...toInput(new Uint8Array(), { ...options, name }), folder }, files };
}

function withBase({ base }: FolderFile, path: string, place: string): string {
  return base === undefined ? path : `${string(base, `${place}.base`)}/${path}`;
}

function isFile(source: unknown): source is FolderFile {
  return typeof source === "object" && source !== null && "path" in source && "data" in source;
}

/** @internal Each is named by its whole path. */
export function filesOf(given: readonly FolderFile[], list: string): Input[] {
  return given.map((file, index) => {
    const place = `${list}[${index}]`;
    return fileInput(file, { name: string(object(file, place).path, `${place}.path`) }, place);
  });
}

function fileInput(file: Omit<FolderFile, "path">, options: ReadOptions, place: string): Input {
  const input = toInput(file.data, options);
  const given = file.modified ?? (file.data as Partial<File>).lastModified;
  // A file system's times have fractions of a millisecond.
  const whole = typeof given === "number" ? Math.floor(given) : given;
  if (whole !== undefined) input.modified = Number(time(whole, `${place}.modified`));
  return input;
}
