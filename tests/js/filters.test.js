import assert from "node:assert/strict";
import { test } from "node:test";
import { init, open } from "recordscope";
import { readData } from "./corpus.js";

await init();
const log = open(readData("batches/segment-v2-zstd.log"));
const all = [...log.records()];
const middle = all[all.length >> 1];
const tagged = all.find((record) => record.headers.length > 0);
const [name, value] = tagged.headers[0];
const text = (bytes) => Buffer.from(bytes ?? []).toString();

const cases = {
  fromOffset: [middle.offset, (record) => record.offset >= middle.offset],
  toOffset: [Number(middle.offset), (record) => record.offset <= middle.offset],
  since: [new Date(Number(middle.timestamp)), (record) => record.timestamp >= middle.timestamp],
  until: [middle.timestamp, (record) => record.timestamp <= middle.timestamp],
  key: [text(middle.key), (record) => text(record.key) === text(middle.key)],
  headers: [{ [name]: value }, (record) => text(record.headers[0]?.[1]) === text(value)],
  grep: ["held|shipped", (record) => /held|shipped/.test(text(record.value))],
  limit: [3, (_, index) => index < 3],
  tail: [3, (_, index) => index >= all.length - 3],
};

for (const [filter, [argument, selects]] of Object.entries(cases)) {
  test(filter, () => {
    const expected = all.filter(selects);
    assert.ok(0 < expected.length && expected.length < all.length);
    assert.deepEqual([...log.records({ [filter]: argument })], expected);
    assert.equal(log.inspect({ [filter]: argument }).records, expected.length);
  });
}

test("a header with any value", () => {
  const expected = all.filter((record) => record.headers.some((header) => header[0] === name));
  assert.deepEqual([...log.records({ headers: { [name]: true } })], expected);
  assert.deepEqual([...log.records({ headers: { absent: true } })], []);
});

test("a selected batch keeps all its records", () => {
  const [batch, ...others] = log.batches({ fromOffset: middle.offset, toOffset: middle.offset });
  assert.deepEqual(others, []);
  assert.ok(batch.base_offset <= middle.offset && middle.offset <= batch.last_offset);
  assert.equal(batch.records.length, batch.record_count);
});

test("control records come only on request", () => {
  const log = open(readData("batches/v2-gzip-transactions.log"));
  const { records, control_records } = log.inspect();
  assert.ok(control_records > 0);
  assert.equal([...log.records()].length, records - control_records);
  assert.equal([...log.records({ control: true })].length, records);

  const [commit, abort] = [...log.records({ control: true })].filter((record) => record.control);
  const value = Buffer.from(commit.value);
  const [batch] = log.batches({ fromOffset: commit.offset });
  assert.deepEqual(commit.control, {
    type: "commit",
    producer_id: batch.producer_id,
    producer_epoch: batch.producer_epoch,
    coordinator_epoch: value.readInt32BE(2),
  });
  assert.equal(abort.control.type, "abort");
});
