export interface OutputOptions {
  /** Takes the output piece by piece, so that it need not fit in memory. Nothing is returned then. */
  onChunk?: (chunk: Uint8Array<ArrayBuffer>) => void;
}

/** @internal Joins the chunks that `write` is given into one array, unless `taker` takes them. */
export function collect(
  write: (onChunk: (chunk: Uint8Array<ArrayBuffer>) => void) => void,
  taker?: OutputOptions["onChunk"],
): Uint8Array<ArrayBuffer> {
  const chunks: Uint8Array[] = [];
  write(taker ?? ((chunk) => chunks.push(chunk)));
  const output = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    output.set(chunk, at);
    at += chunk.length;
  }
  return output;
}
