/** Values on their way out of the engine and into it, which is never as JSON. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { build, decode, encode, init, open, Schemas } from "recordscope";
import { jsonLines } from "recordscope/browse";

await init();

const fields = Object.entries({
  first: "string",
  raw: "bytes",
  ["__proto__"]: "float",
  tags: { type: "map", values: "string" },
  last: "string",
}).map(([name, type]) => ({ name, type }));
const schema = JSON.stringify({ type: "record", name: "Pot", fields });
const schemas = new Schemas({ id: 7, subject: "pots-value", version: 1, schema });
const pot = (text, raw = Uint8Array.of(0xff, 0)) => ({
  first: text,
  raw,
  ["__proto__"]: 0.5,
  tags: { [text]: text },
  last: "ivy",
});
const encoded = (value) => encode(value, { schemas, schemaId: 7 });
const TEXTS = ["", "fern", "\ufeffmark", 'é🌿\0"\\\n', `${"a".repeat(39)}é`, "🌿".repeat(30_000)];

test("any text keeps its place among the others", () => {
  for (const text of TEXTS) {
    assert.deepEqual(decode(encoded(pot(text)), { schemas, native: true }), pot(text));
    assert.deepEqual(decode(encoded(pot(text)), { schemas }), pot(text, "/wA="));
  }
  assert.equal(decode(encoded(pot("a\ud83c")), { schemas }).first, "a\ufffd");
});

test("a bigint of any size and a negative zero are written as they are", () => {
  const json = (value) => new TextDecoder().decode(encode(value, { valueFormat: "json" }));
  assert.equal(json([-(10n ** 50n), 2n ** 127n, -0]), `[-1${"0".repeat(50)},${2n ** 127n},-0.0]`);
  const as = (type, value) => {
    const own = { schemas: new Schemas({ id: 1, schema: JSON.stringify(type) }) };
    return decode(encode(value, { ...own, schemaId: 1 }), own);
  };
  const decimal = { type: "bytes", logicalType: "decimal", precision: 78, scale: 0 };
  assert.equal(as(decimal, -(10n ** 50n)), `-1${"0".repeat(50)}`);
  assert.equal(as("double", -0), -0);
  assert.equal(as("long", -0), 0);
  assert.throws(() => as("long", 10n ** 50n), { name: "RefusalError" });
});

test("members count in any order, and only the object's own", () => {
  const value = pot("fern");
  const reversed = Object.entries(value).reverse();
  assert.deepEqual(encoded(Object.fromEntries(reversed)), encoded(value));
  assert.deepEqual(encoded(new Map(reversed)), encoded(value));
  const heir = Object.setPrototypeOf(Object.fromEntries(reversed), { stranger: 1 });
  assert.deepEqual(encoded(heir), encoded(value));
  assert.throws(() => encoded({ ...value, raw: undefined }), /raw/);
  assert.throws(() => encoded({ stranger: 1, ...value }), /stranger/);
});

test("keys and values may be encoded in turns", () => {
  const subject = (part, id, schema) => ({ id, subject: `ids-${part}`, version: 1, schema });
  const own = new Schemas([subject("key", 1, '"string"'), subject("value", 2, '"long"')]);
  const options = { schemas: own, topic: "ids" };
  for (const number of [1n, -(2n ** 63n)]) {
    options.part = "key";
    assert.deepEqual([...encode("a", options)], [0, 0, 0, 0, 1, 2, 97]);
    options.part = "value";
    assert.equal(BigInt(decode(encode(number, options), options)), number);
  }
});

test("nothing is lost in silence to a Map", () => {
  const options = { schemas, schemaId: 7, to: "confluent-header", headers: new Map() };
  assert.throws(() => encode(pot("fern"), options), /options.headers/);
  const json = (key) => encode(new Map([[key, 1]]), { valueFormat: "json" });
  assert.equal(new TextDecoder().decode(json(5)), '{"5":1}');
  assert.throws(() => json([5]), /as the key/);
});

test("a value that holds itself is refused", () => {
  const tags = {};
  tags.again = tags;
  assert.throws(() => encoded({ ...pot("fern"), tags }), /nested too deeply, or holds itself/);
});

test("a value is its own copy, also after the engine's memory has grown", () => {
  const small = decode(encoded(pot("fern")), { schemas, native: true });
  const large = pot("moss", new Uint8Array(40 << 20).fill(7));
  assert.deepEqual(decode(encoded(large), { schemas, native: true }), large);
  assert.deepEqual(small, pot("fern"));
});

test("decoded records are the lines of `records --json`, whatever stands between them", () => {
  const values = [...TEXTS.map((it) => encoded(pot(it))), null];
  const headers = [
    ["app", "é"],
    ["trace", Uint8Array.of(0xfe, 0xff, 1)],
    ["none", null],
  ];
  const records = values.map((value, n) => ({
    key: `k${n}`,
    value,
    headers,
    timestamp: 2n ** 60n,
  }));
  const pill = { key: null, value: "{}" };
  const data = build([{ records }, { records: [records[1], pill, records[3]] }, { records }]);
  const log = open(data, { schemas, topic: "pots" });
  const lines = [...jsonLines(log)].join("").trim().split("\n");
  const exact = (name, it) => (name === "offset" || name === "timestamp" ? BigInt(it) : it);
  const [got, wanted] = [[], lines.map((it) => JSON.parse(it, exact))];
  for (const record of log.decoded()) {
    decode(values[1], { schemas });
    got.push(record);
  }
  assert.deepEqual(got, wanted);
  assert.deepEqual(got.map(Object.keys), wanted.map(Object.keys));
  assert.equal(got.filter((it) => it.error).length, 1);
});

test("a getter may call the engine while its own value is being read", () => {
  const tags = {
    get inner() {
      return decode(new TextEncoder().encode("moss"), { topic: "beds" });
    },
  };
  const value = decode(encoded({ ...pot("fern"), tags }), { schemas });
  assert.deepEqual([value.first, value.tags, value.last], ["fern", { inner: "moss" }, "ivy"]);
});

test("the items of `build` may use its schemas while they are made", () => {
  function* items() {
    yield { value: decode(encoded(pot("fern")), { schemas }) };
  }
  const [{ value }] = open(build(items(), { schemas, schemaId: 7 })).records();
  assert.deepEqual(value, encoded(pot("fern")));
});

test("encoding takes a later version as soon as it is added", () => {
  const version = (id) => ({ id, subject: "ids-value", version: id, schema: '"long"' });
  const own = new Schemas(version(1));
  assert.equal(encode(5, { schemas: own, topic: "ids" })[4], 1);
  own.add(version(2));
  assert.equal(encode(5, { schemas: own, topic: "ids" })[4], 2);
  assert.equal(encode(5, { schemas: own, schemaId: 1 })[4], 1);
});

function decodeOften(oddest) {
  const odd = ['"];throw 1;//', "\u2028", "0", "constructor", oddest, "after"];
  const lines = odd.map(
    (name, at) => `optional int64 f${at} = ${at + 1} [json_name = ${JSON.stringify(name)}];`,
  );
  const proto = `syntax = "proto3"; message Odd { ${lines.join(" ")} }`;
  const record = {
    type: "record",
    name: "Odd",
    fields: odd.map((name) => ({
      name,
      type: name === "constructor" ? { type: "map", values: "long" } : "long",
    })),
  };
  const both = new Schemas([
    { id: 1, schema: JSON.stringify(record) },
    { id: 2, schemaType: "PROTOBUF", schema: proto },
  ]);
  const numbers = [0, -1, 2 ** 31, -(2 ** 49) + 1, 2 ** 49 - 1, 2 ** 53 - 1];
  const member = (name, number) => [
    name,
    name === "constructor" ? (number ? { number } : {}) : number,
  ];
  const values = Array.from({ length: 600 }, (_, n) =>
    n % 2
      ? Object.fromEntries(odd.map((name, at) => member(name, numbers[(n + at) % numbers.length])))
      : Object.fromEntries(odd.map((_, at) => [`f${at}`, `${n}`]).filter((_, at) => n & (2 << at))),
  );
  const payloads = values.map((it, n) => encode(it, { schemas: both, schemaId: n % 2 ? 1 : 2 }));
  const log = open(build(payloads.map((value) => ({ value }))), { schemas: both });
  const alone = payloads.map((it) => decode(it, { schemas: both }));
  assert.deepEqual(alone, values);
  assert.deepEqual(
    Array.from(log.decoded(), (it) => it.value),
    values,
  );
  assert.equal(JSON.stringify(alone), JSON.stringify(values));
}

test("a record type that is met often gives the same plain objects", () => decodeOften("plain"));
test("so does one with a field named __proto__", () => decodeOften("__proto__"));
