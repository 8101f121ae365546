/** The files that come with the page: the engine and the samples. */

const sampleUrls = import.meta.glob<string>("../../samples/*.log", {
  query: "?url",
  import: "default",
  eager: true,
});

export interface Sample {
  name: string;
  load(): Promise<File>;
}

export const samples: Sample[] = Object.entries(sampleUrls).map(([path, url]) => {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return { name, load: async () => new File([await loadAsset(url)], name) };
});

export async function loadAsset(url: string): Promise<Uint8Array<ArrayBuffer>> {
  // The offline page forbids all connections, and a fetch of a data: URL counts as one.
  if (url.startsWith("data:")) return fromBase64(url.slice(url.indexOf(",") + 1));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`Could not load ${url}: HTTP ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}
