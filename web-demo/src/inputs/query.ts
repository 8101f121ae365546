/** What the user has asked of the tables, as it stands in the search box and the filters. */

import type { Filters, Isolation } from "recordscope";

export const QUERY_NAMES = [
  "text",
  "where",
  "fromOffset",
  "toOffset",
  "since",
  "until",
  "key",
  "header",
  "clientId",
  "api",
  "isolation",
  "includeDeleted",
] as const;

/** All are text, so that a link can hold them. Times are absolute. */
export type Query = Partial<Record<(typeof QUERY_NAMES)[number], string>>;

export function filtersOf({ text, header, fromOffset, toOffset, ...rest }: Query): Filters {
  const [name, ...value] = header?.split("=") ?? [];
  const filters: Filters = {
    ...rest,
    grep: text && patternOf(text),
    headers: name ? { [name]: value.length === 0 || value.join("=") } : undefined,
    fromOffset: fromOffset ? offsetFrom(fromOffset) : undefined,
    toOffset: toOffset ? offsetFrom(toOffset) : undefined,
    isolation: rest.isolation as Isolation | undefined,
    includeDeleted: rest.includeDeleted ? true : undefined,
  };
  return Object.fromEntries(
    Object.entries(filters).filter(([, it]) => it !== undefined && it !== ""),
  );
}

/** The same with one more condition, which takes the place of a text in the box. */
export function narrowed({ text, where, ...rest }: Query, condition: string): Query {
  const known = where && /\bor\b/i.test(where) ? `(${where})` : where;
  return { ...rest, where: known ? `${known} and ${condition}` : condition };
}

export function offsetFrom(text: string): bigint {
  const digits = text.trim().replace(/[,_]/g, "");
  if (/^\d+$/.test(digits) && BigInt(digits) < 2n ** 63n) return BigInt(digits);
  throw new Error(`\`${text}\` is not an offset.`);
}

/**
 * The engine looks for a text as it is, and as a regular expression. But a dot alone is part of a
 * number or a name, and JSON is shown with other spaces than it may have.
 */
function patternOf(text: string): string {
  const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  if (/": |, "/.test(text)) return escaped.replace(/([:,]) /g, "$1\\s*");
  return /[\\^$*+?()[\]{}|]/.test(text) ? text : escaped;
}

const NAME = String.raw`(?:[\p{L}_][\p{L}\d_]*|"[^"]*")`;
const PATH = String.raw`${NAME}(?:\.${NAME}|\[[^\]]*\])*`;
const TEST = String.raw`[=<>]|!=|is\s+(?:not\s+)?(?:null|true|false)\b|(?:not\s+)?(?:in\s*\(|i?like\s*'|between\s)`;
const START = new RegExp(String.raw`^(?:not\s|[\s(])*(${PATH})\s*(?:(\()|${TEST})`, "iu");
const FUNCTION = /^(len|list_contains|regexp_matches)$/i;
const KEYWORD =
  /^(and|or|not|in|is|null|true|false|between|i?like|escape|date|time|timestamptz|none)$/i;

/**
 * The condition that a search is, with the whole path of each field; undefined if it is text.
 * `names` are the columns and the fields that are known.
 */
export function conditionOf(typed: string, names: string[]): string | undefined {
  // SQL would take the dash of `trace-id` for a minus.
  const search = typed.replace(/'[^']*'|"[^"]*"|[\p{L}_][\p{L}\d_]*(?:-[\p{L}\d_]+)+/gu, (word) =>
    names.some((name) => name.includes(`."${word}"`)) ? `"${word}"` : word,
  );
  const [, first = "", isCall] = search.match(START) ?? [];
  const rootOf = (path: string) => path.split(/[.[]/)[0]?.toLowerCase() ?? "";
  function whole(path: string): string | undefined {
    if (names.includes(rootOf(path))) return path;
    const isIt = (name: string) => name.toLowerCase().endsWith(`.${path.toLowerCase()}`);
    // A field of a list's first item is not that of any item.
    const found = names.filter((it) => isIt(it) && !it.slice(0, -path.length).includes("["));
    return found.toSorted((a, b) => a.split(".").length - b.split(".").length)[0];
  }
  // `a > 5` is a condition even with a misspelt field, which the engine then names. `a=b` may be text.
  const isSpaced = / (=|[<>]=?|!=|<>) ('|-?\d)/.test(search);
  if (!first || !(isCall ? FUNCTION.test(first) : isSpaced || whole(first))) return undefined;
  const token = new RegExp(String.raw`'[^']*'|\d[\w.]*|(${PATH})(?<call>\s*\()?`, "gu");
  const isValue = (before: string) => /[=<>]\s*$/.test(before);
  return search.trim().replace(token, (all, path, call, at, text) => {
    if (!path || call || KEYWORD.test(path)) return all;
    return whole(path) ?? (isValue(text.slice(0, at)) ? all : `value.${path}`);
  });
}

/** The names that can take the place of the word at the end of a search, and where that starts. */
export function completionsOf(search: string, names: string[]) {
  const isInText = search.split("'").length % 2 === 0;
  const word = search.match(/[\p{L}_][\p{L}\d_."[\]-]*$/u)?.[0].toLowerCase();
  const start = search.length - (word?.length ?? 0);
  const startsTest = /(^|\b(and|or|not)\s|\()\s*$/i.test(search.slice(0, start));
  const bare = (name: string) => name.replaceAll('"', "");
  const fits = (name: string) => name !== word && bare(`.${name}`).includes(bare(`.${word}`));
  const found = word && startsTest && !isInText ? names.filter((it) => fits(it.toLowerCase())) : [];
  return { start, names: found };
}
