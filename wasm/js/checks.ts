/** Checks the arguments that only JavaScript has. The engine checks all other options. */

/** Returns the value in the form that the engine takes, or throws. */
export type Check<T> = (value: unknown, name: string) => T;

export type Checked<Checks> = {
  [Name in keyof Checks]?: Checks[Name] extends Check<infer T> ? T : never;
};

/** The options that `checks` names, and the rest. */
export function take<Checks extends Record<string, Check<unknown>>>(
  given: unknown,
  checks: Checks,
): [Checked<Checks>, Record<string, unknown>] {
  const own = Object.keys(checks);
  const [taken, rest] = split(given, (name) => own.some((it) => isSpeltLike(name, it)));
  return [checkFields(taken, checks, "options"), rest];
}

/** A slip such as `on_error` is caught here, since the engine does not know the right name. */
function isSpeltLike(given: string, name: string): boolean {
  const bare = (it: string) => it.replaceAll("_", "").toLowerCase();
  // The first letters spare most names the slow comparison.
  return given === name || (given[0]?.toLowerCase() === name[0] && bare(given) === bare(name));
}

/** The options that are given and that `isFirst` holds for, and the others. */
export function split(given: unknown, isFirst: (name: string) => boolean) {
  const [first, rest]: [Record<string, unknown>, Record<string, unknown>] = [{}, {}];
  const options = object(given ?? {}, "options");
  for (const name of Object.keys(options)) {
    const value = options[name];
    if (value !== undefined) (isFirst(name) ? first : rest)[name] = value;
  }
  return [first, rest] as const;
}

export function checkFields<Checks extends Record<string, Check<unknown>>>(
  given: unknown,
  checks: Checks,
  owner: string,
): Checked<Checks> {
  const checked: Record<string, unknown> = {};
  const fields = object(given, owner);
  for (const name of Object.keys(fields)) {
    const value = fields[name];
    const check = Object.hasOwn(checks, name) && checks[name];
    if (!check) {
      throw new TypeError(`\`${owner}.${name}\` is unknown; use ${Object.keys(checks).join(", ")}`);
    }
    if (value !== undefined) checked[name] = check(value, `${owner}.${name}`);
  }
  return checked as Checked<Checks>;
}

export function wrongType(name: string, wanted: string, value: unknown): never {
  const shown =
    typeof value === "object" && value !== null
      ? tagOf(value)
      : typeof value === "string"
        ? JSON.stringify(value.slice(0, 40))
        : String(value);
  throw new TypeError(`\`${name}\` must be ${wanted}, not ${shown}`);
}

/** Unlike `instanceof`, this also knows an object of another realm, such as a Jest test's. */
export function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value);
}

export function isKind(value: unknown, kind: string): boolean {
  return tagOf(value) === `[object ${kind}]`;
}

export const object: Check<Record<string, unknown>> = (value, name) =>
  tagOf(value) === "[object Object]"
    ? (value as Record<string, unknown>)
    : wrongType(name, "an object", value);

export const boolean: Check<boolean> = (value, name) =>
  typeof value === "boolean" ? value : wrongType(name, "true or false", value);

export const string: Check<string> = (value, name) =>
  typeof value === "string" ? value : wrongType(name, "a string", value);

/** One or several. */
export const strings: Check<string[]> = (given, name) =>
  [given].flat().map((it) => string(it, name));

export const callback: Check<(...args: unknown[]) => void> = (value, name) =>
  typeof value === "function" ? (value as () => void) : wrongType(name, "a function", value);

export const count: Check<number> = (value, name) => {
  const number = typeof value === "bigint" ? Number(value) : (value as number);
  return Number.isSafeInteger(number) && number >= 0
    ? number
    : wrongType(name, "a whole number, 0 or more", value);
};

export const int64: Check<bigint> = (value, name) => {
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  if (typeof value === "bigint" && BigInt.asIntN(64, value) === value) return value;
  return wrongType(name, "a 64-bit integer (beyond 2^53, a bigint)", value);
};

export const time: Check<bigint> = (value, name) => {
  if (typeof value === "string") wrongType(name, "a Date or milliseconds since 1970", value);
  return int64(isKind(value, "Date") ? (value as Date).getTime() : value, name);
};

export const bytes: Check<Uint8Array> = (value, name) => {
  if (typeof value === "string") return new TextEncoder().encode(value);
  return asBytes(value) ?? wrongType(name, "a string or a Uint8Array", value);
};

export function oneOf<const T>(...choices: T[]): Check<T> {
  const wanted = `one of ${choices.map((choice) => JSON.stringify(choice)).join(", ")}`;
  return (value, name) =>
    choices.includes(value as T) ? (value as T) : wrongType(name, wanted, value);
}

/** A view of any kind of buffer, without a copy. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) {
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  }
  const isBuffer = isKind(value, "ArrayBuffer") || isKind(value, "SharedArrayBuffer");
  return isBuffer ? new Uint8Array(value as ArrayBuffer) : undefined;
}

export const magic = oneOf(0, 1, 2);

export const iterable: Check<Iterable<unknown>> = (value, name) =>
  typeof value === "object" && value !== null && Symbol.iterator in value
    ? (value as Iterable<unknown>)
    : wrongType(name, "an array or another iterable", value);

export function integer(least: number, most: number): Check<number> {
  return (value, name) =>
    typeof value === "number" && Number.isInteger(value) && least <= value && value <= most
      ? value
      : wrongType(name, `a whole number from ${least} to ${most}`, value);
}

export function nullable<T>(check: Check<T>): Check<T | null> {
  return (value, name) => (value === null ? null : check(value, name));
}

export const headerList: Check<[Uint8Array, Uint8Array | null][]> = (given, name) =>
  Array.from(
    isKind(given, "Object") ? Object.entries(given as object) : iterable(given, name),
    (pair, index) => {
      const place = `${name}[${index}]`;
      if (!Array.isArray(pair) || pair.length !== 2) return wrongType(place, "[name, value]", pair);
      return [bytes(pair[0], `${place}[0]`), nullable(bytes)(pair[1], `${place}[1]`)];
    },
  );
