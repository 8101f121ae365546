/** The incidents on the start screen. Their files are those of `samples/`. */

import { loadAsset } from "../assets.ts";
import type { Spot } from "../engine/session.ts";
import { type Entry, type Settings, type Source, schemaItemsOf, sourceOf } from "./source.ts";

const ROOT = "../../../samples/";
const URLS = import.meta.glob<string>(
  ["../../../samples/**", "!**/*.md", "!**/troubled-topics/**"],
  {
    query: "?url",
    import: "default",
    eager: true,
  },
);

export interface Sample {
  title: string;
  story: string;
  /** A file or a folder in `samples/`. */
  path: string;
  schemas?: string;
  topic?: string;
  /** Where the inspector starts. */
  spot?: Spot;
}

export const SAMPLES: Sample[] = [
  {
    title: "The header incident",
    story: "A producer adds one header, and an old consumer stops for ever.",
    path: "header-incident.log",
    spot: { tab: "Compatibility", pair: { broker: "0.11.0.0", client: "0.8.2.2" } },
  },
  {
    title: "Poison pills",
    story: "Seven values in an Avro topic that its consumer cannot read.",
    path: "poison-pills.log",
    schemas: "schemas",
    topic: "deliveries",
  },
  {
    title: "A damaged segment",
    story: "One 4 KiB page of a zstd segment was zeroed on disk.",
    path: "damaged.log",
  },
  {
    title: "Diverged replicas",
    story: "After an unclean election, two brokers disagree about one partition.",
    path: "diverged-replicas",
  },
  {
    title: "A capture",
    story: "Old clients on the wire, stuck on a topic that has zstd.",
    path: "old-client.pcap",
  },
  {
    title: "Transactions",
    story: "Interleaved transactions, some committed and some aborted.",
    path: "transactions.log",
  },
];

export async function loadSample(sample: Sample): Promise<{ source: Source; settings: Settings }> {
  const [entries, schemas] = await Promise.all([load(sample.path), load(sample.schemas)]);
  const settings = { schemas: await schemaItemsOf(schemas), topic: sample.topic };
  return { source: sourceOf(entries), settings };
}

function load(place: string | undefined): Promise<Entry[]> {
  const files = Object.entries(URLS).map(([path, url]) => ({ path: path.slice(ROOT.length), url }));
  const chosen = files.filter(({ path }) => path === place || path.startsWith(`${place}/`));
  return Promise.all(
    chosen.map(async ({ path, url }) => ({
      path,
      data: new File([await loadAsset(url)], path.slice(path.lastIndexOf("/") + 1)),
    })),
  );
}
