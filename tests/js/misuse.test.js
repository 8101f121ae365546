import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  build,
  compat,
  convert,
  cut,
  decode,
  explain,
  groups,
  initSync,
  open,
  reframe,
  Schemas,
} from "recordscope";
import { readData } from "./corpus.js";

const data = readData("batches/segment-v2-none.log");

test("the engine must be loaded first", () => {
  assert.throws(() => open(data), /await init\(\)/);
  initSync(readFileSync(new URL(import.meta.resolve("recordscope/engine.wasm"))));
  assert.equal(open(data).inspect().batches, 4);
});

const slips = [
  [() => open("orders.log"), /for a path, pass fromDisk/],
  [() => open([{ name: "a.log", data }]), /`data\[0\].path` must be a string/],
  [() => open(data).offsets({}), /give `options.time` or `options.before`/],
  [() => open(data).offsets({ time: "soon" }), /TypeError: .*earliest, latest/],
  [() => open(data).offsets({ time: 0, max: 1 }), /`options.max`, not both/],
  [() => open(data).records({ isolation: "committed" }), /`options.isolation`: `committed` is not/],
  [
    () => [...open(data).records({ api: "prodce" })],
    /TypeError: `options.api`: Kafka has no such API/,
  ],
  [() => groups(open(data)), /`logs` must be an array/],
  [() => open(), /`data` must be/],
  [() => open(new Blob([data])), /only inside a worker/],
  [() => open(data, "skip"), /`options` must be an object/],
  [() => open(data, { on_error: "skip" }), /`options.on_error` is unknown; use .*onError/],
  [() => open(data, { onError: "ignore" }), /one of "throw", "skip"/],
  [() => open(data, { maxBatchSize: -1 }), /`options.maxBatchSize` must be a whole number/],
  [() => open(data, { startPosition: 1e6 }), /`startPosition` is 1000000/],
  [() => open(data).records({ fromOffset: 2 ** 53 }), /beyond 2\^53, a bigint/],
  [
    () => open(data).records({ toOffset: 2n ** 63n }),
    /`options.toOffset` must be a 64-bit integer/,
  ],
  [() => open(data).records({ since: "soon" }), /`options.since`: `soon` is not a time/],
  [() => open(data).inspect({ since: 1798750000 }), /write 1798750000000/],
  [() => open(data).records({ until: new Date("never") }), /`options.until` must be/],
  [() => open(data).records({ headers: 7 }), /`options.headers` must be an object/],
  [() => open(data).batches({ key: 7 }), /`options.key` must be a string or bytes, not 7/],
  [() => [...open(data).bytes({ at: data.length })], /there is no byte \d+/],
  [() => convert(data, { magic: 3 }), /`options.magic` must be one of 0, 1, 2/],
  [
    () => convert(data, { compression: "brotli" }),
    /TypeError: `options.compression`: `brotli` is not/,
  ],
  [() => convert(data, { assignOffsetsFrom: -1 }), /must be 0 or more/],
  [() => cut(data, { redacted: true }), /`options.redacted` is unknown/],
  [() => compat(data, { broker: 2.1 }), /`options.broker` must be a string/],
  [() => compat(data, { broker: "newest" }), /TypeError: .*newest/],
  [() => compat(data, { client: "2.0", fetchVersion: 3 }), /not both/],
  [() => compat(data, { topicConfig: { "retention.ms": "1" } }), /TypeError: .*retention/],
  [() => build({ value: "v" }), /`items` must be an array/],
  [() => build([{}, { val: "v" }]), /`items\[1\].val` is unknown/],
  [() => build([{ records: [{ val: "v" }] }]), /`items\[0\].records\[0\].val` is unknown/],
  [() => build([{ headers: ["name", "value"] }]), /must be \[name, value\]/],
  [() => new Schemas("https://registry.example"), /`schemas` must be the text of a schema/],
  [() => new Schemas(["schemas/"]), /`schemas\[0\]` must be the text of a schema/],
  [() => new Schemas({ type: "string" }), /must be \{schema, id\}, \{name, text\}/],
  [() => new Schemas({ name: "a.avsc", text: data }), /`schemas.text` must be a string/],
  [
    () => new Schemas({ name: "a.json", text: "{" }),
    /TypeError: cannot read schemas from `a.json`/,
  ],
  [() => new Schemas({ schema: "{}", id: "7" }), /TypeError: cannot read schemas/],
  [() => new Schemas(data), /holds no schema records/],
  [() => open(data, { valueSchema: "a.avsc" }), /none of `schemas` has the name or id `a.avsc`/],
  [() => open(data, { schemas: { id: 7, schema: "{" }, valueSchema: 7 }), /TypeError: schema 7/],
  [() => open(data, { readerSchemaId: 7 }), /schema 7 is not among the schemas/],
  [() => open(data, { readerSchemaId: "seven" }), /`seven` is not a schema id/],
  [() => decode(7), /`payload` must be a payload's bytes/],
  [() => decode(data, { part: "header" }), /one of key, value/],
  [() => decode(data, { headers: ["a"] }), /must be \[name, value\]/],
  [() => explain(), /`source` must be/],
  [() => explain(data, { as: "hex" }), /give pasted text as a string/],
  [() => explain(data, { expect: "thrift" }), /`options.expect`: `thrift` is not/],
  [() => reframe(data), /give `options.to`/],
  [() => reframe(data, {}), /give `options.to`/],
  [() => reframe(data, { to: "kafka" }), /TypeError: `options.to`: `kafka` is not a framing/],
  [() => reframe(data, { to: "none", map: { 1: 0.5 } }), /`options.map` must be/],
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
