/** kafkajs reads what we write. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { build, convert, init } from "recordscope";
import { consume } from "./kafkajs.js";

await init();

// The long value takes several blocks in snappy and lz4.
const values = ["", null, "日志", "0123456789abcdef".repeat(10_000), ...Array(700).fill("a crate")];
const records = values.map((value, index) => ({
  offset: 5_000_000_000 + index,
  timestamp: 1718000000000 + 7 * index,
  key: index % 5 === 0 ? null : `key-${index}`,
  value,
  headers: { trace: `t${index}` },
}));

function asKafkajsSeesIt({ offset, timestamp, key, value, headers }, magic) {
  return [
    magic,
    `${offset}`,
    magic > 0 ? `${timestamp}` : undefined,
    key,
    value,
    magic === 2 ? headers.trace : undefined,
  ];
}

async function assertConsumed(bytes, magic) {
  const text = (bytes) => (bytes ? bytes.toString() : bytes);
  const seen = (await consume(bytes)).map((message) => [
    message.magicByte,
    message.offset,
    message.timestamp,
    text(message.key),
    text(message.value),
    text(message.headers?.trace),
  ]);
  assert.deepEqual(
    seen,
    records.map((record) => asKafkajsSeesIt(record, magic)),
  );
}

for (const magic of [0, 1, 2]) {
  for (const compression of ["none", "gzip", "snappy", "lz4", ...(magic === 2 ? ["zstd"] : [])]) {
    test(`built in magic ${magic} with ${compression}`, async () => {
      const fitting = records.map((record) => (magic === 2 ? record : { ...record, headers: [] }));
      await assertConsumed(build(fitting, { magic, compression }), magic);
    });

    test(`converted to magic ${magic} with ${compression}`, async () => {
      const source = build(records, { compression: "zstd" });
      await assertConsumed(convert(source, { magic, compression }), magic);
    });
  }
}
