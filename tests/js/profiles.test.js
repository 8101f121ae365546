import assert from "node:assert/strict";
import { test } from "node:test";
import { build, decode, explain, init, open } from "recordscope";

await init();

const int32 = (number) => new Uint8Array(new Int32Array([number]).buffer).reverse();
const NUMBERS = [1, 20_000_000, 1_094_861_636];
const numbered = build(NUMBERS.map((number) => ({ key: int32(number), value: "{}" })));
const keysOf = (log, filters) => Array.from(log.decoded(filters), (record) => record.key);

test("keys are one column under any filter, and reports say what it is", () => {
  assert.deepEqual(keysOf(open(numbered)), NUMBERS);
  assert.deepEqual(keysOf(open(numbered), { tail: 1 }), NUMBERS.slice(2));
  for (const { profiles } of [open(numbered).inspect(), explain(open(numbered))]) {
    assert.deepEqual(
      profiles.map(({ part, format, basis }) => [part, format, basis]),
      [
        ["key", "int32", "sample"],
        ["value", "json", "sample"],
      ],
    );
  }
});

test("a format can be stated", () => {
  const log = open(numbered, { keyFormat: "bytes" });
  assert.equal(keysOf(log)[2], btoa("ABCD"));
  assert.equal(log.inspect().profiles[0].basis, "stated");
  assert.equal(decode(int32(NUMBERS[2]), { keyFormat: "int32" }), NUMBERS[2]);
  assert.throws(() => decode(int32(1), { valueFormat: "int64" }), /format-misfit/);
  assert.throws(() => open(numbered, { valueFormat: "int16" }), /valueFormat/);
});

test("a change of format has its offset", () => {
  const values = Array.from({ length: 60 }, (_, at) => ({ value: at < 25 ? "old" : "{}" }));
  const [{ changes }] = open(build(values)).inspect().profiles;
  assert.deepEqual(changes, [{ partition: null, offset: 25n, from: "text", to: "json" }]);
});

test("a log takes one sample for all its calls, and none for raw records", () => {
  const value = JSON.stringify({ text: "x".repeat(2000) });
  const bytes = build(Array.from({ length: 2000 }, () => ({ records: [{ value }] })));
  let farReads = 0;
  function read(position, into) {
    farReads += position > bytes.length / 2;
    const some = bytes.subarray(position, position + into.length);
    into.set(some);
    return some.length;
  }
  const log = open({ size: bytes.length, read });
  assert.equal([...log.records({ limit: 1 })].length, 1);
  assert.equal(farReads, 0);
  keysOf(log, { limit: 1 });
  const sampled = farReads;
  assert.ok(sampled > 0);
  keysOf(log.from({ start: 0 }), { limit: 1 });
  explain(log, { limit: 1, valueFormat: "text" });
  log.inspect({ limit: 1 });
  assert.equal(farReads, sampled);
});
