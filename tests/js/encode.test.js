import assert from "node:assert/strict";
import { test } from "node:test";
import { build, cut, decode, encode, explain, init, open, reframe, Schemas } from "recordscope";

await init();

const fields = Object.entries({
  id: "long",
  at: { type: "long", logicalType: "timestamp-millis" },
  raw: "bytes",
  tags: { type: "map", values: "double" },
}).map(([name, type]) => ({ name, type }));
fields.push({ name: "note", type: "string", default: "none" });
const schema = JSON.stringify({ type: "record", name: "Pot", fields });
const schemas = new Schemas({ id: 7, subject: "pots-value", version: 1, schema });
const place = { schemas, topic: "pots" };
const tags = Object.fromEntries([["__proto__", Number.NaN]]);
const pot = { id: 2n ** 60n, at: new Date(5), raw: Uint8Array.of(255), tags, note: "a" };

test("what is encoded decodes to the same, in JavaScript's own types or not", () => {
  const payload = encode(pot, place);
  assert.deepEqual(decode(payload, { schemas, native: true }), pot);
  assert.deepEqual(encode(decode(payload, { schemas }), place), payload);
  assert.equal(decode(encode({ ...pot, note: undefined }, place), { schemas }).note, "none");
  assert.equal(encode(null, place), null);
  assert.throws(() => encode({ ...pot, id: 1.5 }, place), /found 1.5, in `id`/);
});

test("a getter may encode with the same schemas", () => {
  const get = () => encode(pot, place);
  const outer = Object.defineProperty({ ...pot }, "raw", { get, enumerable: true });
  assert.deepEqual(encode(outer, place), encode({ ...pot, raw: get() }, place));
});

test("an id in a header needs a place to go", () => {
  const [to, headers] = ["confluent-header", {}];
  const payload = encode(pot, { ...place, to, headers });
  assert.deepEqual(decode(payload, { schemas, headers, native: true }), pot);
  assert.throws(() => encode(pot, { ...place, to }), /options.headers/);
});

test("build takes objects, and KafkaJS's messages", () => {
  const message = { magicByte: 2, attributes: 0, timestamp: "17", offset: "4", key: "k" };
  const headers = { a: [Buffer.from("1"), "2"], b: undefined };
  const data = build([{ ...message, value: pot, headers, isControlRecord: false }], place);
  const [record] = open(data).records();
  assert.deepEqual([record.offset, record.timestamp, record.value], [4n, 17n, encode(pot, place)]);
  assert.deepEqual(
    record.headers.map(([name]) => name),
    ["a", "a", "b"],
  );
  const [plain] = open(build([{ value: { n: 1n } }])).decoded();
  assert.deepEqual(plain.value, { n: 1 });
  assert.throws(() => build([{ value: pot }, { value: {} }], place), /2: .*in `id`/);
});

test("a redacted key differs from run to run, and the repaired records get a folder", () => {
  const pill = JSON.stringify(decode(encode(pot, place), { schemas }), (_, it) =>
    typeof it === "bigint" ? 1 : it,
  );
  const items = [pot, pot, Buffer.from(pill), pot].map((value, n) => ({
    key: `customer-${n}`,
    value,
  }));
  const log = open(build(items, place), { ...place, partition: 3 });
  const [first, second] = [0, 1].map(() => open(cut(log, { redact: true }), place));
  assert.notDeepEqual([...first.records()][0].key, [...second.records()][0].key);
  assert.equal(explain(first).payloads, 1);
  assert.match(log.inspect({ redact: true }).largest_records[0].key, /^#/);
  const files = new Set();
  reframe(log, { to: "confluent", onlyRepaired: true, onFile: (_, file) => files.add(file) });
  assert.deepEqual([...files], ["pots-3/00000000000000000000.log"]);
});

test("a lone payload decodes alike with few options and with many", () => {
  const bytes = encode(pot, place);
  assert.deepEqual(decode(bytes, place), decode(bytes, { ...place, part: "value" }));
  assert.throws(() => decode(bytes.subarray(0, -1), place), /truncated/);
});
