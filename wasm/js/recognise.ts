/** Tells what an input is, and takes off the layers around it. */

import { Setup } from "./decoding.js";
import { engine, fullEngine } from "./engine.js";
import { type Data, type Input, type ReadOptions, toInput } from "./input.js";
import { object, string } from "./options.js";

/** A file of a folder. */
export interface FolderFile {
  /** With `/` between its parts, from the folder's own name on, as in `orders-0/partition.metadata`. */
  path: string;
  data: Data;
  /** When it was last written, in milliseconds since 1970. A `File` brings its own. */
  modified?: number;
}

/** What an input is, as far as its first bytes or the names of its files tell. */
export interface Identity {
  /** `calls` are requests or responses outside a capture; `records`, the output of a client. */
  kind:
    | "batches"
    | "partition"
    | "folder"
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
}

/** @internal */
export function recognise(
  source: Data | readonly FolderFile[],
  options: RecogniseOptions & Pick<Input, "topic" | "partition">,
  setup = new Setup({}),
): Input {
  const isFolder = Array.isArray(source) && source.length > 0 && typeof source[0] === "object";
  const { name, files } = isFolder ? folderOf(source) : { name: options.name, files: undefined };
  const { topic, partition, startPosition } = options;
  const data = files ? new Uint8Array() : (source as Data);
  const input = { ...toInput(data, { ...options, name }), topic, partition };
  if (startPosition !== undefined) return input;
  const named = [options.as ?? []].flat();
  const held = setup.use((decoder) => engine().open(input, files, named, decoder));
  if (!held) fullEngine("an archive, a folder or a capture");
  const identity: Identity = held?.identity();
  if (identity.kind !== "batches" || identity.form.length > 0) return { ...input, held };
  held?.free();
  return input;
}

function folderOf(given: readonly FolderFile[]): { name: string | undefined; files: Input[] } {
  const paths = given.map((file, index) =>
    string(object(file, `data[${index}]`).path, `data[${index}].path`),
  );
  const root = paths[0]?.split("/")[0];
  const name = paths.every((path) => path.startsWith(`${root}/`)) ? root : undefined;
  const files = given.map(({ path, data, modified }) => ({
    ...toInput(data, { name: name ? path.slice(name.length + 1) : path }),
    modified: modified ?? (data as Partial<File>).lastModified,
  }));
  return { name, files };
}
