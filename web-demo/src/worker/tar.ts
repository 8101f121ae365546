/**
 * A ustar archive, made of references to its files, so that none is copied into memory.
 *
 * | At | Field | At | Field |
 * |---|---|---|---|
 * | 0 | name | 148 | checksum |
 * | 100 | mode, owner, group | 156 | type |
 * | 124 | size, time | 257 | magic, version |
 */

const BLOCK = 512;

/** Names must be of at most 100 bytes. */
export function tarOf(files: readonly (readonly [name: string, data: Blob])[]): Blob {
  const padding = (size: number) => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);
  const parts = files.flatMap(([name, data]) => [
    header(name, data.size),
    data,
    padding(data.size),
  ]);
  return new Blob([...parts, new Uint8Array(2 * BLOCK)]);
}

function header(name: string, size: number): Uint8Array<ArrayBuffer> {
  const block = new Uint8Array(BLOCK);
  const write = (at: number, text: string) =>
    new TextEncoder().encodeInto(text, block.subarray(at));
  const octal = (number: number, digits: number) => `${number.toString(8).padStart(digits, "0")}\0`;
  write(0, name);
  // A browser does not tell who may read the input, so only the owner may read this.
  write(100, octal(0o600, 7) + octal(0, 7) + octal(0, 7));
  write(124, octal(size, 11) + octal(Math.floor(Date.now() / 1000), 11));
  write(148, `${" ".repeat(8)}0`);
  write(257, "ustar\u000000");
  write(
    148,
    octal(
      block.reduce((sum, byte) => sum + byte, 0),
      6,
    ),
  );
  return block;
}
