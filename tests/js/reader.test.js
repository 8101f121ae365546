/** The reading engine, which the page loads first. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { convert, decode, initSync, open } from "recordscope";
import { expectedBatches, goodFiles, readData } from "./corpus.js";

initSync(readFileSync(new URL(import.meta.resolve("recordscope/engine-reader.wasm"))));
const data = readData("batches/segment-v2-none.log");

test("it reads every codec, pasted bytes and Avro", () => {
  for (const file of goodFiles) {
    assert.equal(open(readData(file)).inspect().batches, expectedBatches(file).length, file);
  }
  assert.deepEqual(
    [...open(Buffer.from(data.toString("hex"))).records()],
    [...open(data).records()],
  );
  assert.equal(
    decode(Uint8Array.of(0, 0, 0, 0, 7, 18), { schemas: { id: 7, schema: '"int"' } }),
    9,
  );
});

test("it names the full engine for the rest", () => {
  const calls = [
    () => convert(data, { magic: 1 }),
    () => open(data).records({ where: "offset > 1" }),
    () => open(data).records({ grep: "a.b" }),
    () => decode(data, { validate: true }),
    () => open(gzipSync(data)),
    () => open(readData("captures/kcat.pcap")),
    () => open([{ path: "events-0/00000000000000000621.log", data }]),
  ];
  for (const call of calls) assert.throws(call, /needs recordscope\/engine\.wasm/);
});
