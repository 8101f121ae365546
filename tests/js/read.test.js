import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { DataError, init, open } from "recordscope";
import { expectedBatches, goodFiles, readData, readLines } from "./corpus.js";
import { batchLines, recordLine } from "./lines.js";

await init();

describe("a good file gives its expected lines", () => {
  for (const file of goodFiles) {
    test(file, async () => {
      const log = open(readData(file));
      const expected = expectedBatches(file);
      assert.deepEqual(await batchLines(log), expected);

      const records = expected.filter((batch) => !batch.control).flatMap((batch) => batch.records);
      assert.deepEqual(await Promise.all([...log.records()].map(recordLine)), records);
      assert.equal(log.inspect().records, expected.flatMap((batch) => batch.records).length);
    });
  }
});

describe("a damaged file keeps its intact batches", () => {
  for (const { file, intact_positions, intact_offsets, java } of readLines("damaged/cases.jsonl")) {
    test(file, () => {
      const log = open(readData(file), { onError: "skip" });
      const found = new Map(Array.from(log.batches(), (batch) => [batch.position, batch]));
      const offsets = intact_positions
        .map((position) => found.get(position))
        .map((batch) => batch && [Number(batch.base_offset), Number(batch.last_offset)]);
      assert.deepEqual(offsets, intact_offsets);
      if (java.exception) assert.notDeepEqual(log.findings, []);
      assert.deepEqual(log.findings, log.inspect().findings);

      const finding = log.findings.find(({ severity }) => severity === "error");
      const readStrictly = () => [...open(readData(file)).records()];
      if (finding) assert.throws(readStrictly, { name: "DataError", finding });
      else assert.deepEqual(readStrictly(), [...log.records()]);
    });
  }
});

test("records are plain objects with exact numbers", () => {
  const [record] = open(readData("batches/segment-v2-none.log")).records();
  const bytes = (text) => new TextEncoder().encode(text);
  assert.deepEqual(record, {
    offset: 621n,
    timestamp: 1718000287511n,
    key: bytes("crate-271"),
    value: bytes('{"dock":4,"state":"held","grams":76039}'),
    headers: [["trace", bytes("d4f24815")]],
    transaction: null,
  });
});

test("a report has numbers for counts and bigints for offsets and times", () => {
  const data = readData("batches/segment-v2-none.log");
  let progress = 0;
  const report = open(data).inspect({ onProgress: (bytes) => (progress = bytes) });
  assert.deepEqual(
    [report.size, progress, report.codecs[0].batches, report.first_offset, report.min_timestamp],
    [data.length, data.length, 4, 621n, 1718000287511n],
  );
});

test("any view of the bytes reads the same", () => {
  const data = readData("batches/segment-v2-zstd.log");
  const expected = [...open(data).records()];
  const padded = new Uint8Array([9, 9, 9, ...data, 9]);
  assert.deepEqual([...open(padded.subarray(3, -1)).records()], expected);
  assert.deepEqual([...open(padded.buffer.slice(3, -1)).records()], expected);
});

test("records outlive their scan, and scans can interleave", () => {
  const one = readData("batches/segment-pages-v2-none.log");
  const log = open(Buffer.concat(Array(60).fill(one)), { onError: "skip" });
  const once = [...open(one).records()];
  const other = log.records();
  const kept = Array.from(log.records(), (record) => [record, other.next().value]);
  assert.equal(kept.length, 60 * once.length);
  for (const [index, pair] of kept.entries()) {
    assert.deepEqual(pair, Array(2).fill(once[index % once.length]));
  }
});

test("a scan can start at a batch's position", () => {
  const data = readData("batches/segment-v2-lz4.log");
  const rest = [...open(data).batches()].slice(2);
  const log = open(data, { startPosition: rest[0].position });
  assert.deepEqual([...log.batches()], rest);
  assert.deepEqual(
    [...log.records()],
    rest.flatMap((batch) => batch.records),
  );
});

test("listing batches does not decompress them", () => {
  const batches = [...open(readData("damaged/v2-gzip.stream-header.log")).batches()];
  assert.throws(
    () => batches.map((batch) => batch.records),
    (error) => error instanceof DataError && error.finding.code === "bad-compression",
  );
});

test("the records before damage come out before the error", () => {
  const data = readData("batches/segment-v2-none.log");
  data[300] ^= 1;
  const offsets = [];
  assert.throws(() => {
    for (const record of open(data, { name: "a.log" }).records()) offsets.push(record.offset);
  }, /^DataError: crc-mismatch \(a\.log, bytes 208\.\.397\)/);
  assert.deepEqual(offsets, [621n, 622n]);

  const lenient = open(data, { ignoreCrc: true });
  assert.deepEqual(
    Array.from(lenient.batches(), (batch) => batch.crc_valid),
    [true, false, true, true],
  );
});

test("a batch over the size limit is a finding", () => {
  const log = open(readData("batches/segment-v2-none.log"), { maxBatchSize: 200 });
  assert.equal(log.findings[0].code, "batch-too-large");
});

test("fields cover the stored and the decompressed bytes", () => {
  const data = readData("batches/segment-v2-gzip.log");
  const log = open(data);
  const stored = [...log.bytes()].filter((field) => field.decompressed_start === undefined);
  assert.deepEqual(Buffer.concat(stored.map((field) => field.bytes)), data);

  const [, batch] = log.batches();
  const fields = new Map(Array.from(log.bytes({ at: batch.position + 30 }), (f) => [f.path, f]));
  assert.equal(fields.get("base_offset").value, batch.base_offset);
  assert.equal(fields.get("base_offset").start, batch.position);
  assert.deepEqual(fields.get("records[1].value").bytes, batch.records[1].value);
});
