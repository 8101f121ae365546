/** Joins the chunks that `write` is given into one array. */
export function collect(
  write: (onChunk: (chunk: Uint8Array) => void) => void,
): Uint8Array<ArrayBuffer> {
  const chunks: Uint8Array[] = [];
  write((chunk) => chunks.push(chunk));
  const output = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    output.set(chunk, at);
    at += chunk.length;
  }
  return output;
}
