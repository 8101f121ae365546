// JSON.stringify cannot write a bigint as a number, so it goes in a wrapper.
export function plain(_, value) {
  if (typeof value === "bigint") return { bigint: `${value}` };
  return value instanceof Uint8Array ? { base64: Buffer.from(value).toString("base64") } : value;
}
