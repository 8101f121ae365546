/** The test data, in the form that both Node and the browser can compare. */

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const dataPath = (name) => fileURLToPath(new URL(`../data/${name}`, import.meta.url));

export const readData = (name) => readFileSync(dataPath(name));

/** Parses JSON Lines. Every integer becomes its digits, as some exceed 2^53. */
export function readExactLines(name) {
  const quoteIntegers = (line) =>
    line.replace(/"(?:[^"\\]|\\.)*"|-?\d+/g, (token) => (token[0] === '"' ? token : `"${token}"`));
  return lines(name).map((line) => JSON.parse(quoteIntegers(line)));
}

export const readLines = (name) => lines(name).map((line) => JSON.parse(line));

export const expectedBatches = (log) => readExactLines(log.replace(/\.log$/, ".expected.jsonl"));

export const goodFiles = readLines("batches/index.jsonl").map((entry) => entry.file);

function lines(name) {
  return readData(name).toString().split("\n").filter(Boolean);
}

/** Some fields of an object, with each `bigint` as a number, as the recorded answers have them. */
export const pick = (object, names) =>
  names.map((name) => (typeof object[name] === "bigint" ? Number(object[name]) : object[name]));
