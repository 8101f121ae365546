import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { initSync, open } from "recordscope";
import { readData } from "./corpus.js";

const data = readData("batches/segment-v2-none.log");

test("the engine must be loaded first", () => {
  assert.throws(() => open(data), /await init\(\)/);
  initSync(readFileSync(new URL(import.meta.resolve("recordscope/engine.wasm"))));
  assert.equal(open(data).inspect().batches, 4);
});

const slips = [
  [() => open("orders.log"), /`data` must be a Uint8Array.*not "orders.log"/],
  [() => open(), /`data` must be/],
  [() => open(new Blob([data])), /only inside a worker/],
  [() => open(data, "skip"), /`options` must be an object/],
  [() => open(data, { on_error: "skip" }), /unknown option `on_error`; use .*onError/],
  [() => open(data, { onError: "ignore" }), /one of "throw", "skip"/],
  [() => open(data, { maxBatchSize: -1 }), /`maxBatchSize` must be a whole number/],
  [() => open(data, { startPosition: 1e6 }), /`startPosition` is 1000000/],
  [() => open(data).records({ fromOffset: 2 ** 53 }), /beyond 2\^53, a bigint/],
  [() => open(data).records({ toOffset: 2n ** 63n }), /`toOffset` must be a 64-bit integer/],
  [() => open(data).records({ since: "yesterday" }), /`since` must be a Date/],
  [() => open(data).records({ until: new Date("never") }), /`until` must be/],
  [() => open(data).records({ headers: ["trace"] }), /`headers` must be an object/],
  [() => open(data).batches({ key: 7 }), /`key` must be a string or a Uint8Array, not 7/],
  [() => open(data).bytes({ at: data.length }), /`at` is \d+, but/],
];

for (const [slip, message] of slips) test(`${slip}`, () => assert.throws(slip, message));

test("an input that goes away during a scan is an error", () => {
  const bytes = new Uint8Array(data);
  const log = open(bytes);
  structuredClone(bytes.buffer, { transfer: [bytes.buffer] });
  assert.throws(() => log.inspect(), /cannot read the input/);
});

test("an error in a callback passes through, and leaves the engine usable", () => {
  const stop = () => {
    throw new RangeError("enough");
  };
  assert.throws(() => open(data).inspect({ onProgress: stop }), /enough/);
  assert.equal(open(data).inspect().batches, 4);
});

test("other data is called that", () => {
  const report = open(Buffer.from("offset,key,value\n1,a,b\n2,c,d\n")).inspect();
  assert.deepEqual([report.kind, report.findings[0].code], ["unknown", "not-kafka-data"]);
});
