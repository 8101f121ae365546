/** A small input inside a link's fragment, which browsers never send to a server. */

import type { Spot } from "../engine/session.ts";
import { fromBase64, toBase64 } from "../format.ts";
import type { Path } from "./paths.ts";
import { filtersOf, QUERY_NAMES } from "./query.ts";
import { fileSource, type Settings, type Source, sizeOf } from "./source.ts";

export const MAX_SHARED_SIZE = 32 << 10;
/** What a link may unpack to, schemas included. */
const MAX_UNPACKED_SIZE = 1 << 20;
const PREFIX = "#share=";
const TEXT_SETTINGS = [
  "topic",
  "part",
  "expect",
  "messageType",
  "keySchema",
  "valueSchema",
  "keyFormat",
  "valueFormat",
];

export interface Shared {
  source: Source;
  /** Its schemas are all text. */
  settings: Settings;
  spot: Spot;
}

export function canShare(source: Source): boolean {
  return (
    source.entries.every(({ path }) => path === source.name) && sizeOf(source) <= MAX_SHARED_SIZE
  );
}

export async function linkTo({ source, settings, spot }: Shared): Promise<string> {
  const { list, query, columns, countBy, pair, selection } = spot;
  // That view is a form, and the link is for what was decoded with it.
  const tab = spot.tab === "Schemas" ? undefined : spot.tab;
  const bytes = await new Blob(source.entries.map((entry) => entry.data)).arrayBuffer();
  const json = new Blob([
    JSON.stringify({
      ...settings,
      name: source.name,
      as: source.as,
      data: toBase64(new Uint8Array(bytes)),
      view: { tab, list, query, columns, countBy, pair, row: selection?.row },
    }),
  ]);
  if (json.size > MAX_UNPACKED_SIZE) throw new Error("The schemas are too large for a link.");
  const packed = new Response(json.stream().pipeThrough(new CompressionStream("deflate")));
  const text = toBase64(new Uint8Array(await packed.arrayBuffer()));
  const safe = text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return location.href.replace(/#.*/, "") + PREFIX + safe;
}

export function isShared(fragment: string): boolean {
  return fragment.startsWith(PREFIX);
}

export async function fromLink(fragment: string): Promise<Shared> {
  try {
    const text = fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
    const shared = JSON.parse(await unpack(fromBase64(text)));
    const schemas = (shared.schemas as Record<string, unknown>[]).map((item) => ({
      name: `${item.name}`,
      text: `${item.text}`,
    }));
    return {
      source: {
        ...fileSource(new File([fromBase64(shared.data)], `${shared.name}`)),
        as: shared.as,
      },
      settings: {
        ...textsOf(shared, TEXT_SETTINGS),
        validate: shared.validate === true || undefined,
        schemas,
      },
      spot: spotOf(shared.view ?? {}),
    };
  } catch {
    throw new Error("This link is damaged, or was cut short when it was copied. Ask for it again.");
  }
}

/** A link may come from anyone, so only what has the right type is taken from it. */
function textsOf(fields: unknown, names: readonly string[]): Record<string, string> {
  const isText = ([name, value]: [string, unknown]) =>
    names.includes(name) && typeof value === "string";
  return Object.fromEntries(Object.entries(fields ?? {}).filter(isText));
}

function spotOf(view: Record<string, unknown>): Spot {
  const isStep = (step: unknown) => typeof step === "string" || Number.isInteger(step);
  const query = textsOf(view.query, QUERY_NAMES);
  // This throws for an offset that is none.
  filtersOf(query);
  return {
    ...textsOf(view, ["tab", "countBy"]),
    list: view.list === "Batches" ? "Batches" : "Records",
    query,
    columns: ((view.columns ?? []) as Path[]).filter((path) => path.every(isStep)),
    pair: textsOf(view.pair, ["broker", "client"]),
    selection: { row: Math.max(0, Math.trunc(Number(view.row)) || 0) },
  };
}

function unpack(packed: Uint8Array<ArrayBuffer>): Promise<string> {
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MAX_UNPACKED_SIZE) throw new RangeError("too large");
      output.enqueue(chunk);
    },
  });
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(unpacked.pipeThrough(bounded)).text();
}
