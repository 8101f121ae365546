/** The marks of aborted, open and refused records, and the isolations that go by them. */

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { build, csv, open } from "recordscope";
import { fromDisk } from "recordscope/node";
import { BROKER, lostAbortMarker } from "./accidents.js";
import { readData, readLines } from "./corpus.js";

const quiet = { onWarning() {} };
const payments = open(fromDisk(join(BROKER, "payments-0")), quiet);
const marksOf = (records) => Array.from(records, (it) => [it.offset, it.transaction, it.refused]);
const offsetsOf = (records) => Array.from(records, (it) => Number(it.offset));
const linesOf = (pieces) => [...pieces].join("").trim().split("\r\n");

test("what is marked plain or committed is what a real read_committed consumer got", () => {
  const real = readLines("logdir/expected/consumed.jsonl").find(
    (it) => it.topic === "payments" && it.partition === 0 && it.isolation === "read_committed",
  );
  const all = [...payments.records()];
  const stable = all.slice(
    0,
    all.findIndex((it) => it.transaction === "open"),
  );
  assert.deepEqual(offsetsOf(stable.filter((it) => it.transaction !== "aborted")), real.offsets);
});

test("records, decoded records and a batch's records have the same marks", () => {
  const files = [
    "batches/v2-none-transactions.log",
    "captures/java-transactions.pcap",
    "captures/errors.pcap",
  ];
  const seen = new Set();
  for (const log of [payments, ...files.map((name) => open(readData(name), quiet))]) {
    const marks = marksOf(log.decoded({ control: true }));
    assert.deepEqual(marksOf(log.records({ control: true })), marks);
    assert.deepEqual(marksOf([...log.batches()].flatMap((it) => it.records)), marks);
    for (const [, transaction, refused] of marks) seen.add(refused ? "refused" : transaction);
    assert.ok(build(Array.from(log.records(), (it) => ({ ...it, offset: null }))).length > 0);
  }
  assert.deepEqual(seen, new Set([null, "committed", "aborted", "open", "refused"]));
});

test("skip_aborted leaves out only what is aborted, and is the default of csv", () => {
  const all = [...payments.records()];
  const kept = offsetsOf(all.filter((it) => it.transaction !== "aborted"));
  assert.deepEqual(offsetsOf(payments.records({ isolation: "skip_aborted" })), kept);

  const heard = [];
  const log = open(fromDisk(join(BROKER, "payments-0")), { onWarning: (it) => heard.push(it) });
  const written = (options) =>
    linesOf(csv(log, options))
      .slice(1)
      .map((line) => Number(line.split(",")[2]));
  assert.deepEqual(written(), kept);
  assert.match(heard[0].message, new RegExp(`^Left out: ${all.length - kept.length} records`));
  assert.deepEqual(written({ isolation: "read_uncommitted" }), offsetsOf(all));
});

test("csv with marks keeps every record, and says what each is", () => {
  const [names, ...lines] = linesOf(csv(payments, { marks: true, control: true }));
  assert.match(names, /,error,transaction,control,refused,warning$/);
  assert.deepEqual(
    lines.map((line) => line.split(",").slice(-4, -2)),
    Array.from(payments.records({ control: true }), (it) => [
      it.transaction ?? "",
      it.control?.type ?? "",
    ]),
  );
});

test("records stay aborted when their marker is lost", (t) => {
  const damaged = open(fromDisk(lostAbortMarker(t)), { onError: "skip" });
  assert.deepEqual(marksOf(damaged.records()), marksOf(payments.records()));
});
