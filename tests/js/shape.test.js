/** The shape of a log, and rows found again from its blocks. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { build, init, open } from "recordscope";
import { rows } from "recordscope/browse";
import { expectedBatches, goodFiles, readData } from "./corpus.js";

await init();

const sum = (items, field) => items.reduce((total, item) => total + item[field], 0);

test("each batch of a small file is a stretch, and each record is counted once", () => {
  for (const file of goodFiles) {
    const batches = expectedBatches(file);
    const records = batches.flatMap((batch) => batch.records);
    const { strip, times, sizes } = open(readData(file)).shape();
    assert.deepEqual(
      strip.map((it) => [`${it.start}`, `${it.size}`, ...it.codecs, it.records]),
      batches.map((it) => [it.position, it.size, it.compression, it.records.length]),
      file,
    );
    assert.equal(sum(times, "records"), records.filter((it) => it.timestamp !== "-1").length, file);
    assert.equal(
      sum(sizes, "records"),
      batches.flatMap((it) => (it.control ? [] : it.records)).length,
      file,
    );
  }
});

test("damage takes its place in the strip", () => {
  const data = readData("batches/segment-v2-none.log");
  data[300] ^= 1;
  const { strip } = open(data).shape();
  assert.deepEqual(
    strip.filter((it) => it.damaged_size).map((it) => [it.start, it.size]),
    [[208, 189]],
  );
  assert.equal(sum(strip, "size"), data.length);
});

test("a long log has a bounded shape, and its blocks lead back to any row", () => {
  const batchOf = (_, n) => ({
    records: [{ offset: 2 * n, timestamp: 1000 * n, value: `${n} `.repeat(40) }],
  });
  const data = build(Array.from({ length: 5000 }, batchOf));
  const [log, blocks] = [open(data), []];
  const { strip, times } = log.shape({ onBlock: (block) => blocks.push(block) });
  assert.ok(strip.length <= 512 && times.length <= 512 && blocks.length > 2);
  assert.deepEqual(
    [sum(strip, "size"), sum(times, "records"), sum(blocks, "records")],
    [data.length, 5000, 5000],
  );

  const row = 5000 - blocks.at(-1).records + 1;
  const [skipped, wanted] = rows(log.from(blocks.at(-1)), {}, 1, 2);
  assert.equal(skipped.lines, "");
  assert.equal(JSON.parse(wanted.lines).offset, 2 * row);
});
