/** The lines and schemas of `framing/`, and how its values are compared. */

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dataPath, readData } from "./corpus.js";

export const fromBase64 = (text) =>
  text === null ? null : new Uint8Array(Buffer.from(text, "base64"));

/** Parses JSON Lines, with a bigint for each integer beyond 2^53. */
export function readFraming(name) {
  const mark = (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(+token) ? `{"$bigint":"${token}"}` : token;
  const revive = (_, value) => (value?.$bigint ? BigInt(value.$bigint) : value);
  const lines = readData(`framing/${name}`).toString().split("\n").filter(Boolean);
  return lines.map((line) =>
    JSON.parse(line.replace(/"(?:[^"\\]|\\.)*"|[-+.\deE]+/g, mark), revive),
  );
}

export function filesIn(folder) {
  const paths = readdirSync(dataPath(`framing/${folder}`), { recursive: true });
  const names = paths.filter((path) => path.includes(".")).map((path) => `${folder}/${path}`);
  return names.sort().map((name) => ({ name, text: readData(`framing/${name}`).toString() }));
}

export const registry = filesIn("registry").map(({ text }) => JSON.parse(text));

export const topic = (name) => readData(`framing/topics/${name}.log`);

/** The options that give a line's context. A schema file is added to `source`. */
export function contextOf(line, source, schemas) {
  const file = line.schema_file;
  const named = file && { name: file, text: readData(`framing/${file}`).toString() };
  return {
    schemas: named ? [source, named] : schemas,
    [`${line.part}Schema`]: file,
    topic: line.topic,
    part: line.part,
    headers: line.headers.map(([name, value]) => [name, fromBase64(value)]),
    readerSchemaId: line.reader_schema_id,
    expect: line.consumer,
  };
}

/** Floating-point numbers are compared as the corpus asks: also after rounding to 32 bits. */
export function assertSame(actual, expected, name) {
  assert.deepEqual(withFloatsOf(expected, actual), expected, name);
}

function withFloatsOf(expected, actual) {
  if (typeof actual === "number" && typeof expected === "number") {
    const isFloat = !Number.isSafeInteger(expected) && Number.isFinite(Math.fround(expected));
    return isFloat && Math.fround(actual) === Math.fround(expected) ? expected : actual;
  }
  if (typeof actual !== "object" || actual === null) return actual;
  if (Array.isArray(actual)) return actual.map((item, at) => withFloatsOf(expected?.[at], item));
  const fields = Object.entries(actual);
  return Object.fromEntries(
    fields.map(([key, item]) => [key, withFloatsOf(expected?.[key], item)]),
  );
}
