/** JSON handled as text, so that no number is rounded and no field changes its place. */

/** The last string may be cut short. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*\\?"?|[{}[\],:]|[^\s{}[\],:"]+/g;

export function tokensOf(json: string): string[] {
  return json.match(TOKEN) ?? [];
}

/** The texts between the top-level commas and colons of an array or an object. */
export function partsOf(json: string): string[] {
  const parts: string[] = [];
  let [depth, start] = [0, 1];
  for (const { 0: token, index } of json.matchAll(TOKEN)) {
    if (token === "{" || token === "[") depth += 1;
    else if (token === "}" || token === "]") depth -= 1;
    if (depth === 0 || (depth === 1 && (token === "," || token === ":"))) {
      if (index > start) parts.push(json.slice(start, index));
      start = index + 1;
    }
  }
  return parts;
}

/** The text of each field of an object. */
export function membersOf(json: string): Map<string, string> {
  const parts = partsOf(json);
  const names = parts.filter((_, index) => index % 2 === 0);
  return new Map(names.map((name, index) => [JSON.parse(name), parts[2 * index + 1] ?? "null"]));
}

/** Like `JSON.stringify`, with each `bigint` as its digits. */
export function toJson(value: unknown): string {
  if (typeof value === "bigint") return `${value}`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  if (Array.isArray(value)) return `[${value.map(toJson).join(",")}]`;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{${fields.map(([name, field]) => `${JSON.stringify(name)}:${toJson(field)}`).join(",")}}`;
}
