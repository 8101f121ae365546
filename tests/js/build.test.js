import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { build, init, open, RefusalError } from "recordscope";
import { expectedBatches, goodFiles, readData, readLines } from "./corpus.js";
import { batchLines, byContent } from "./lines.js";

await init();

/** Kafka's words for a refusal, and our code for it. */
const REFUSALS = [
  [/record headers/, "headers-unsupported"],
  [/ZStandard/, "zstd-unsupported"],
  [/not supported for magic/, "unsupported-by-magic"],
  [/TimestampType|negative timestamp/, "bad-timestamp"],
  [/Illegal offset|offset delta/i, "offset-out-of-order"],
  [/Control records can only|End transaction marker/, "bad-control-record"],
  [/producer ID|producer epoch|sequence number/, "bad-producer"],
];

function recordOf({ key, value, headers = [], ...rest }) {
  const decode = (text) => text && Buffer.from(text, "base64");
  return {
    ...rest,
    key: decode(key),
    value: decode(value),
    headers: headers.map(([name, data]) => [name, decode(data)]),
  };
}

describe("the builder accepts and refuses what Kafka's does", () => {
  for (const { name, builder, appends, error, built } of readLines("convert/builder.jsonl")) {
    const run = () => build([{ ...builder, records: appends.map(recordOf) }]);
    test(name, () => {
      if (!error) return assert.equal(Buffer.from(run()).toString("base64"), built);
      if (error.class.endsWith("NullPointerException")) return assert.throws(run, TypeError);
      const [, code] = REFUSALS.find(([words]) => words.test(error.message));
      assert.throws(
        run,
        (thrown) => thrown instanceof RefusalError && thrown.finding.code === code,
      );
    });
  }
});

describe("batches that were read are built again", () => {
  for (const file of goodFiles) {
    test(file, async () => {
      const rebuilt = open(build(open(readData(file)).batches()));
      assert.deepEqual(byContent(await batchLines(rebuilt)), byContent(expectedBatches(file)));
    });
  }
});

test("records that were read are built again, markers too", () => {
  const records = [
    ...open(readData("batches/v2-none-transactions.log")).records({ control: true }),
  ];
  assert.deepEqual(
    [...open(build(records)).records({ control: true })],
    records.map((record) => ({ ...record, transaction: null })),
  );
});

test("typed records get offsets and times", () => {
  const before = Date.now();
  const data = build([
    { key: "k", value: "日志", headers: { a: "1", b: null } },
    { offset: 7, timestamp: new Date(5) },
    { marker: "abort", control: { producer_id: 9, producer_epoch: 1, coordinator_epoch: 4 } },
  ]);
  const [first, second, marker] = open(data).records({ control: true });
  const bytes = (text) => new TextEncoder().encode(text);
  assert.deepEqual([first.offset, second.offset, marker.offset], [0n, 7n, 8n]);
  assert.ok(first.timestamp >= before);
  assert.deepEqual(
    [first.value, first.headers],
    [
      bytes("日志"),
      [
        ["a", bytes("1")],
        ["b", null],
      ],
    ],
  );
  assert.deepEqual([second.timestamp, second.key, second.value], [5n, null, null]);
  assert.deepEqual(marker.control, {
    type: "abort",
    producer_id: 9n,
    producer_epoch: 1,
    coordinator_epoch: 4,
  });
});
