import assert from "node:assert/strict";
import { test } from "node:test";
import { build, DataError, explain, init, open, RefusalError, reframe, Schemas } from "recordscope";
import { assertSame, readFraming, registry, topic } from "./framing.js";

await init();

const schemas = new Schemas(registry);
const expectedOf = (name) =>
  readFraming(`topics/${name}.expected.jsonl`).map((it) => ({ ...it, offset: BigInt(it.offset) }));
const failing = (log) => [...log.decoded()].filter((it) => it.error).map((it) => it.offset);

for (const name of ["orders", "deliveries", "shipments", "trays", "_schemas"]) {
  test(`${name} decodes with either source of schemas`, () => {
    for (const options of [{ schemas }, { schemas: topic("_schemas"), topic: name }]) {
      const records = Array.from(open(topic(name), options).decoded(), (record) => {
        const { offset, key, value, value_schema_id: schema_id, error } = record;
        assert.equal(record.topic, null);
        return { offset, key, value, schema_id, error };
      });
      assertSame(records, expectedOf(name));
    }
  });

  test(`explain finds exactly the pills of ${name}`, () => {
    const { groups, records } = explain(open(topic(name)), { schemas });
    const pills = expectedOf(name).filter((line) => line.error);
    assert.equal(records, expectedOf(name).length);
    assert.deepEqual(
      groups.filter((group) => group.cause).map((group) => [group.ranges, group.cause]),
      pills.map(({ offset, error }) => [[[offset, offset]], error]),
    );
  });

  test(`the fields of ${name} cover each byte once`, () => {
    const fields = [...open(topic(name), { schemas }).bytes()];
    const stored = fields.filter((field) => field.decompressed_start === undefined);
    assert.deepEqual(Buffer.concat(stored.map((field) => field.bytes)), topic(name));
  });
}

test("bytes goes down to the fields of a payload", () => {
  const [{ value }] = expectedOf("deliveries");
  const fields = [...open(topic("deliveries"), { schemas }).bytes({ at: 0 })];
  const field = (name) => fields.find(({ path }) => path === `records[0].value.${name}`).value;
  assert.deepEqual(["parcel", "grams", "fee", "fragile"].map(field), [
    value.parcel,
    BigInt(value.grams),
    value.fee,
    value.fragile,
  ]);
});

test("filters apply, and a pill comes with its command", () => {
  const log = open(topic("deliveries"), { schemas, topic: "deliveries", partition: 2 });
  const [pill, ...rest] = log.decoded({ fromOffset: 51, limit: 1 });
  assert.deepEqual([pill.error, pill.value_problem.cause, rest], ["plain-json", "plain-json", []]);
  const { skips } = explain(log, { toOffset: 52 });
  assert.deepEqual(
    skips.map((skip) => skip.first_offset),
    [51n],
  );
  assert.match(skips[0].command, /--topic deliveries:2 .*--to-offset 52/);
});

test("an open log uses the schemas that are fetched for it", () => {
  const fetched = new Schemas();
  const log = open(topic("orders"), { schemas: fetched });
  assert.equal([...log.decoded()][0].value_format, "base64");
  fetched.add(fetched.wanted.map((id) => registry.find((schema) => schema.id === id)));
  const values = (records) => Array.from(records, ({ key, value }) => [key, value]);
  assertSame(values(log.decoded()), values(expectedOf("orders")));
});

test("offsets beyond 2^53 are exact, in markers and ranges too", () => {
  const offset = 2n ** 60n + 1n;
  const marker = { marker: "commit", control: { producer_id: 9, producer_epoch: 0 } };
  const log = open(build([{ offset, value: "v" }, marker]));
  const [record, { control }] = log.decoded({ control: true });
  assert.deepEqual([record.offset, control.producer_id], [offset, 9n]);
  assert.deepEqual(explain(log).groups[0].ranges, [[offset, offset]]);
});

test("reframe repairs what it can, and keeps the rest", () => {
  let report;
  const log = open(topic("deliveries"), { schemas });
  const output = reframe(log, { to: "confluent", onReport: (it) => (report = it) });
  assert.deepEqual([report.changed, report.unrepaired], [4, 3]);
  assert.deepEqual(
    report.findings.map((finding) => finding.first_offset),
    [59n, 76n, 84n],
  );
  assert.deepEqual(failing(open(output, { schemas })), [59n, 76n, 84n]);
  const others = (log) => Array.from(log.records(), ({ value: _, ...rest }) => rest);
  assert.deepEqual(others(open(output)), others(log));
});

test("damage is thrown, skipped on request, and noted in a segment of _schemas", () => {
  const damaged = (name) =>
    topic(name).map((byte, at, all) => (at === all.length - 3 ? ~byte : byte));
  const log = open(damaged("orders"), { schemas });
  assert.throws(() => [...log.decoded()], DataError);
  assert.throws(() => reframe(log, { to: "none" }), RefusalError);
  const skipped = open(damaged("orders"), { schemas, onError: "skip" });
  const kept = open(reframe(skipped, { to: "none" })).inspect().records;
  assert.ok(kept > 0 && kept === [...skipped.decoded()].length);
  assert.equal(new Schemas(damaged("_schemas")).findings[0].severity, "error");
});
