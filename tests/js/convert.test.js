import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { convert, cut, init, open, RefusalError } from "recordscope";
import { expectedBatches, readData, readExactLines } from "./corpus.js";
import { batchLines, byContent } from "./lines.js";

await init();

function optionsOf({ to_magic, from_offset, kafka, validator }) {
  const magic = Number(to_magic);
  if (!validator) {
    return {
      magic,
      fetchOffset: BigInt(from_offset),
      headers: kafka === "0.11.0.0" ? "refuse" : "drop",
    };
  }
  return {
    magic,
    assignOffsetsFrom: BigInt(validator.assign_offsets_from),
    leaderEpoch: Number(validator.partition_leader_epoch),
    logAppendTime: validator.timestamp_type === "log_append" ? BigInt(validator.now) : undefined,
    compression: validator.compression === "producer" ? undefined : validator.compression,
  };
}

describe("a conversion gives what Kafka's gives", () => {
  for (const [index, example] of readExactLines("convert/cases.jsonl").entries()) {
    const { input, output, error } = example;
    const run = () => convert(readData(input), optionsOf(example));
    test(`${index + 1}: ${input} to magic ${example.to_magic}`, async () => {
      if (error?.message.includes("more than one batch")) {
        // That is a broker's rule for a produce request. It does not bind a file.
        assert.equal(open(run()).inspect().records, open(readData(input)).inspect().records);
      } else if (error) {
        const code = error.message.includes("headers") ? "headers-unsupported" : "zstd-unsupported";
        assert.throws(
          run,
          (thrown) => thrown instanceof RefusalError && thrown.finding.code === code,
        );
      } else if (expectedBatches(output).every((batch) => batch.compression === "none")) {
        assert.deepEqual(Buffer.from(run()), readData(output));
      } else {
        assert.deepEqual(
          byContent(await batchLines(open(run()))),
          byContent(expectedBatches(output)),
        );
      }
    });
  }
});

test("the report counts what was lost", () => {
  const data = readData("batches/v2-none-transactions.log");
  const before = open(data).inspect();
  let report;
  const output = convert(data, { magic: 0, onReport: (given) => (report = given) });
  const records = before.records - before.control_records;
  assert.deepEqual([report.records, report.output_size], [records, output.length]);
  assert.deepEqual(report.lost.headers, { trace: before.records_with_headers });
  assert.deepEqual(
    [report.lost.timestamps, report.lost.markers, report.lost.records_before_fetch_offset],
    [records, before.control_records, 0],
  );
  assert.ok(report.findings.some((finding) => finding.code === "aborted-records-visible"));
});

test("damage is refused, or skipped on request", () => {
  const data = readData("batches/segment-v2-none.log");
  data[300] ^= 1;
  assert.throws(() => convert(data, { magic: 1 }), /^RefusalError: crc-mismatch/);
  assert.equal(open(convert(data, { magic: 1, onError: "skip" })).inspect().records, 6);
});

test("`api` and `clientId` choose the calls of a capture that are converted", () => {
  const data = readData("captures/java-transactions.pcap");
  const all = [...open(data).records()];
  for (const [choice, expected] of [
    [{ api: "produce" }, all.filter((it) => it.api === "produce")],
    [{ clientId: "java-committed" }, all.filter((it) => it.client_id === "java-committed")],
  ]) {
    assert.deepEqual([expected.length, all.length], [14, 42]);
    for (const source of [data, open(data)]) {
      const output = open(convert(source, { assignOffsetsFrom: 0, headers: "drop", ...choice }));
      const values = (records) => Array.from(records, (it) => it.value);
      assert.deepEqual(values(output.records()), values(expected));
    }
  }
});

test("with an open log, each option is heeded or refused", () => {
  const data = readData("batches/segment-v2-none.log");
  const records = (...args) => open(convert(...args)).inspect().records;
  assert.throws(() => records(open(data), { magic: 1, maxBatchSize: 70 }), /batch-too-large/);
  data[300] ^= 1;
  assert.equal(records(open(data), { magic: 1, ignoreCrc: true }), 8);
  assert.equal(records(open(data, { onError: "skip" }), { magic: 1 }), 6);
  assert.throws(
    () => cut(open(data, { onError: "skip" }), { onError: "throw" }),
    /^RefusalError: crc-mismatch/,
  );
  for (const option of [{ as: "hex" }, { apiVersion: 4 }, { name: "a" }, { startPosition: 0 }])
    assert.throws(() => convert(open(data), { magic: 1, ...option }), /open already/);
});

test("a cut holds the selected records, and redaction keeps only their shape", () => {
  const data = readData("batches/segment-v2-zstd.log");
  const filters = { fromOffset: 101, limit: 6 };
  const selected = [...open(data).records(filters)];
  assert.deepEqual([...open(cut(data, filters)).records()], selected);

  const sizes = (record) => ({
    ...record,
    key: record.key?.length,
    value: record.value?.length,
    headers: record.headers.map(([name, value]) => [name, value?.length]),
  });
  const blanked = [...open(cut(data, { ...filters, redact: true })).records()];
  assert.deepEqual(blanked.map(sizes), selected.map(sizes));
  assert.notDeepEqual(blanked[0].value, selected[0].value);
});

test("a cut can select by header", () => {
  const data = readData("batches/segment-v2-none.log");
  const [record, ...others] = open(cut(data, { headers: { trace: "d4f24815" } })).records();
  assert.deepEqual([record.offset, others], [621n, []]);
});
