import assert from "node:assert/strict";
import { test } from "node:test";
import { DataError, decode, explain, init, RefusalError, reframe, Schemas } from "recordscope";
import {
  assertSame,
  contextOf,
  filesIn,
  fromBase64,
  readFraming,
  registry,
  topic,
} from "./framing.js";

await init();

const cases = readFraming("cases.jsonl");
const failures = readFraming("diagnose.jsonl");
const schemas = new Schemas(registry);
const byId = (id) => registry.find((schema) => schema.id === id);
const text = (string) => new TextEncoder().encode(string);
const framed = (id, ...data) => new Uint8Array([0, 0, 0, 0, id, ...data]);
const hasCode = (kind, code) => (error) => error instanceof kind && error.finding.code === code;
const delivery = fromBase64(failures.find(({ name }) => name === "json-object").repair.payload);

const sources = {
  "the registry's objects": registry,
  "the text of the registry's list": JSON.stringify(registry),
  descriptors: [filesIn("registry-serialized"), filesIn("registry")],
  "a segment of _schemas": topic("_schemas"),
};

for (const [title, source] of Object.entries(sources)) {
  test(`every case decodes with ${title}`, () => {
    const compiled = new Schemas(source);
    for (const line of cases) {
      // Its indexes count the messages of the registered text, which a descriptor does not keep.
      if (title === "descriptors" && line.name === "proto-index-skips-map-syntax") continue;
      const [payload, options] = [fromBase64(line.payload), contextOf(line, source, compiled)];
      const report = explain(payload, options);
      // Apicurio's 4-byte frame is Confluent's, byte for byte.
      const framing = line.id_bytes === 4 && line.format === "avro" ? "confluent" : line.framing;
      const expected = { message_type: null, ...line, framing };
      const fields = ["framing", "format", "schema_id", "message_indexes", "message_type", "value"];
      for (const field of payload ? fields : ["value"]) {
        assertSame(report[field], expected[field], `${line.name}: ${field}`);
      }
      assertSame(decode(payload, { ...options, topic: undefined }), line.value, line.name);
    }
  });
}

test("every failure gets its cause, with evidence and a fix", () => {
  for (const line of failures) {
    const [payload, options] = [fromBase64(line.payload), contextOf(line, registry, schemas)];
    const { cause, findings } = explain(payload, options);
    assert.deepEqual([cause, findings[0].code], [line.cause, line.cause], line.name);
    assert.ok(findings[0].severity === "error" && findings[0].message && findings[0].fix);
    assert.throws(() => decode(payload, options), DataError, line.name);
  }
});

test("every repair is made byte for byte, and the rest is refused", () => {
  for (const line of failures) {
    const payload = fromBase64(line.payload);
    const options = { ...contextOf(line, registry, schemas), to: "confluent" };
    if (line.repair) {
      const expected = fromBase64(line.repair.payload);
      assert.deepEqual(reframe(payload, options), expected, line.name);
      const withId = { ...options, topic: undefined, schemaId: line.repair.schema_id };
      assert.deepEqual(reframe(payload, withId), expected, line.name);
    } else if (line.cause === "other-format") {
      assert.deepEqual(reframe(payload, options), payload, line.name);
    } else {
      assert.throws(() => reframe(payload, options), RefusalError, line.name);
    }
  }
});

test("an id moves into a header and back, or to another registry", () => {
  let headers;
  const onReport = (report) => ({ headers } = report);
  const bare = reframe(delivery, { schemas, to: "confluent-header", onReport });
  assert.deepEqual([bare, headers[0][0]], [delivery.subarray(5), "__value_schema_id"]);
  assert.deepEqual(reframe(bare, { schemas, headers, to: "confluent" }), delivery);
  for (const map of [{ 7: 99 }, new Map([[7, 99n]])]) {
    assert.deepEqual(reframe(delivery, { schemas, to: "confluent", map }), framed(99, ...bare));
  }
  const long = reframe(delivery, { schemas, to: "apicurio", longIds: true, schemaId: 9 });
  assert.deepEqual(long.subarray(4), framed(9, ...bare));
});

test("a schema without an id gets the request that registers it", () => {
  const file = { name: "delivery.avsc", text: byId(7).schema };
  let report;
  const options = { schemas: file, valueSchema: file.name, topic: "parcels", to: "confluent" };
  const repair = () =>
    reframe(delivery.subarray(5), { ...options, onReport: (it) => (report = it) });
  assert.throws(repair, hasCode(RefusalError, "schema-not-registered"));
  assert.equal(report.registrations[0].path, "/subjects/parcels-value/versions");
});

test("plain files find their imports", () => {
  const files = new Schemas(filesIn("plain"));
  const shipment = cases.find((line) => line.schema_id === 300 && line.framing === "confluent");
  const options = { schemas: files, valueSchema: "plain/shipment_v2.proto" };
  assertSame(decode(fromBase64(shipment.payload), options), shipment.value);
  assert.equal(explain(delivery, { schemas: files }).schema.file, "plain/delivery.avsc");
});

test("a missing schema is wanted, and serves once it is added", () => {
  const fetched = new Schemas();
  assert.throws(() => decode(delivery, { schemas: fetched }), hasCode(DataError, "schema-needed"));
  assert.deepEqual(fetched.wanted, [7]);
  assert.equal(decode(delivery, { schemas: fetched.add(byId(7)) }).parcel, "yarrow");
  assert.deepEqual(fetched.wanted, []);
});

test("a reader's own schema is named like a value's", () => {
  const fields = [{ name: "plant", aliases: ["parcel"], type: "string" }];
  const own = { name: "own.avsc", text: JSON.stringify({ type: "record", name: "Own", fields }) };
  const options = { schemas: [byId(7), own], readerSchema: own.name };
  assert.deepEqual(decode(delivery, options), { plant: "yarrow" });
  assert.throws(() => decode(delivery, { ...options, readerSchemaId: 7 }), /not both/);
});

test("without schemas, a frame is outlined and other data is shown as it is", () => {
  assert.deepEqual(explain(delivery).outline.strings, ["yarrow", "seedling", "G33"]);
  const binary = new Uint8Array([0xff, 0xfe, 0xfd]);
  assert.deepEqual(
    [text("ivy"), binary, null].map((it) => decode(it)),
    ["ivy", binary, null],
  );
});

test("integers are exact, and nothing else becomes a bigint", () => {
  const json = `[9007199254740991, 9007199254740993, -9223372036854775808, "9007199254740993",
    "\\" 9007199254740993", 1e300, 0.12345678901234567, 12345678901234567.0, {"n":18446744073709551615}]`;
  const expected = JSON.parse(json);
  Object.assign(expected, { 1: 2n ** 53n + 1n, 2: -(2n ** 63n), 8: { n: 2n ** 64n - 1n } });
  assert.deepEqual(decode(text(json)), expected);
});

test("a key named __proto__ is plain data", () => {
  for (const [digits, n] of [
    ["1", 1],
    ["9007199254740993", 2n ** 53n + 1n],
  ]) {
    const value = decode(text(`{"__proto__": {"n": ${digits}}}`));
    assert.deepEqual(Object.entries(value), [["__proto__", { n }]]);
    assert.equal(Object.getPrototypeOf(value), Object.prototype);
  }
  const map = { id: 1, schema: '{"type": "map", "values": "int"}' };
  const value = decode(framed(1, 2, 18, ...text("__proto__"), 6, 0), { schemas: map });
  assert.deepEqual(Object.entries(value), [["__proto__", 3]]);
});

test("JSON is validated on request", () => {
  const payload = framed(41, ...text('{"stars":"many"}'));
  assert.deepEqual(decode(payload, { schemas }), { stars: "many" });
  const validate = () => decode(payload, { schemas, validate: true });
  assert.throws(validate, hasCode(DataError, "schema-violation"));
});

test("an error message, name or number is explained", () => {
  const trace = "Error deserializing for partition pots-3 at offset 41. Unknown magic byte!";
  const { kind, cause, skip_command } = explain(trace);
  assert.deepEqual([kind, cause], ["message", "unknown-magic-byte"]);
  assert.match(skip_command, /--topic pots:3 .*--to-offset 42/);
  assert.equal(explain(1).cause, "OFFSET_OUT_OF_RANGE");
  assert.equal(explain("OFFSET_OUT_OF_RANGE").errors[0].error_code, 1);
});
