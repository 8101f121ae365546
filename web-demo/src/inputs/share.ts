/** A small input inside a link's fragment, which browsers never send to a server. */

import { fromBase64, toBase64 } from "../format.ts";
import { fileSource, type Settings, type Source, sizeOf } from "./source.ts";

export const MAX_SHARED_SIZE = 32 << 10;
/** What a link may unpack to, schemas included. */
const MAX_UNPACKED_SIZE = 1 << 20;
const PREFIX = "#share=";
const TEXT_SETTINGS = ["topic", "part", "expect", "messageType", "keySchema", "valueSchema"];

export function canShare(source: Source): boolean {
  return (
    source.entries.every(({ path }) => path === source.name) && sizeOf(source) <= MAX_SHARED_SIZE
  );
}

export async function linkTo(source: Source, settings: Settings): Promise<string> {
  const bytes = await new Blob(source.entries.map((entry) => entry.data)).arrayBuffer();
  const json = new Blob([
    JSON.stringify({
      ...settings,
      name: source.name,
      as: source.as,
      data: toBase64(new Uint8Array(bytes)),
      schemas: settings.schemas.filter((item) => "text" in item),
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

export async function fromLink(fragment: string): Promise<{ source: Source; settings: Settings }> {
  try {
    const text = fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
    const shared = JSON.parse(await unpack(fromBase64(text)));
    const texts = TEXT_SETTINGS.filter((name) => typeof shared[name] === "string");
    const schemas = (shared.schemas as Record<string, unknown>[]).map((item) => ({
      name: `${item.name}`,
      text: `${item.text}`,
    }));
    return {
      source: {
        ...fileSource(new File([fromBase64(shared.data)], `${shared.name}`)),
        as: shared.as,
      },
      settings: { ...Object.fromEntries(texts.map((name) => [name, shared[name]])), schemas },
    };
  } catch {
    throw new Error("This link is damaged, or was cut short when it was copied. Ask for it again.");
  }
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
