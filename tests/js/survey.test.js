/** The viewer's one scan gives what the three commands give, with or without helpers. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { build, explain, init, open } from "recordscope";
import { precheck, Survey } from "recordscope/browse";
import { fromDisk } from "recordscope/node";
import { dataPath, goodFiles, readData } from "./corpus.js";

await init();

function surveyed(log, answers = []) {
  const scan = new Survey(log);
  for (const answer of answers) scan.vouch(answer);
  while (scan.step());
  const reports = scan.reports();
  scan.free();
  return reports;
}

test("a survey equals inspect, shape and explain", () => {
  const sources = [...goodFiles.map(readData), fromDisk(dataPath("logdir/broker-1"))];
  for (const source of sources) {
    const [log, { report, shape, payloads }] = [open(source), surveyed(open(source))];
    assert.deepEqual(report, log.inspect());
    assert.deepEqual(shape, { ...log.shape(), schema_ids: [] });
    assert.deepEqual(payloads, explain(log));
  }
});

test("what helpers vouch for changes no answer, wherever their bytes are cut", () => {
  const isPill = (n) => [0, 1234, 4999, 5000, 19_999].includes(n);
  const data = build(
    Array.from({ length: 20_000 }, (_, n) => ({
      key: `k${n}`,
      value: isPill(n) ? `{"n": ${n}` : `{"n": ${n}}`,
    })),
  );
  data[data.length >> 1] ^= 1;
  const alone = surveyed(open(data));
  assert.equal(alone.payloads.groups.find((it) => it.cause === "bad-json").count, 5);
  assert.equal(alone.report.findings[0].code, "crc-mismatch");
  for (const size of [40_001, 100_000, data.length]) {
    const [check, answers] = [precheck(open(data)), []];
    for (let at = 0; at < data.length; at += size)
      answers.push(check("", at, data.subarray(at, at + size)));
    assert.ok(answers.some((it) => JSON.parse(it)[1].length > 0));
    assert.deepEqual(surveyed(open(data), answers), alone);
  }
});
