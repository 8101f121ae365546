/** No partial or doubled answer passes for a whole one. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { convert, csv, cut, DataError, open, RefusalError, reframe } from "recordscope";
import { fromDisk } from "recordscope/node";
import * as accidents from "./accidents.js";

const READS = {
  records: (log, view) => [...log.records(view)],
  decoded: (log, view) => [...log.decoded(view)],
  batches: (log, view) => [...log.batches(view)].flatMap((batch) => batch.records),
  csv: (log, view) => [...csv(log, view)],
  convert: (log, view) => convert(log, { ...view, compression: "none" }),
  cut: (log, view) => cut(log, view),
  reframe: (log, view) => reframe(log, { ...view, to: "none" }),
};
const PAYMENTS = join(accidents.BROKER, "payments-0");
const COMMITTED = { isolation: "read_committed" };
const offsetsOf = (log) => Array.from(log.records(), (it) => it.offset);

const DOUBTS = [
  ["missing-offsets", (t) => accidents.removedSegment(t, { isAlone: true }), {}],
  ["open-transaction", () => PAYMENTS, COMMITTED],
  ["open-transaction", () => PAYMENTS, { isolation: "skip_aborted" }],
  ["stale-high-watermark", accidents.staleHighWatermark, COMMITTED],
  ["copy-left-out", accidents.copyBesideOriginal, {}],
];

for (const [code, folderOf, view] of DOUBTS) {
  test(`every read tells of ${code} once (${view.isolation ?? "by default"})`, (t) => {
    const files = fromDisk(folderOf(t));
    for (const [name, read] of Object.entries(READS)) {
      const codes = [];
      read(open(files, { onWarning: (it) => codes.push(it.code) }), view);
      assert.equal(codes.filter((it) => it === code).length, 1, `${name}: ${codes}`);
    }
  });
}

test("without onWarning, a doubt is a warning of the process", async (t) => {
  const files = fromDisk(accidents.removedSegment(t, { isAlone: true }));
  for (const read of [() => offsetsOf(open(files)), () => cut(files)]) {
    const heard = once(process, "warning");
    read();
    const [{ name, finding }] = await heard;
    assert.deepEqual([name, finding.first_offset], ["DataWarning", 107n]);
  }
});

test("a proven loss stops every read, and onWarning hears of it when it is skipped", (t) => {
  const files = fromDisk(accidents.removedSegment(t, { isAlone: false }));
  for (const [name, read] of Object.entries(READS)) {
    assert.throws(() => read(open(files), {}), DataError, name);
    const heard = [];
    const onWarning = (it) => heard.push(`${it.severity} ${it.code}`);
    read(open(files, { onError: "skip", onWarning }), {});
    assert.ok(heard.includes("error missing-offsets"), `${name}: ${heard}`);
  }
});

test("copies give each offset once", (t) => {
  const whole = offsetsOf(open(fromDisk(join(accidents.BROKER, "events-0"))));
  for (const folder of [accidents.copyBesideOriginal(t), accidents.agreeingReplicas(t)]) {
    const log = open(fromDisk(folder), { onWarning() {} });
    assert.deepEqual(offsetsOf(log), whole);
    assert.deepEqual(
      READS.batches(log).map((it) => it.offset),
      whole,
    );
  }
});

test("csv refuses diverged replicas, even when damage is skipped", () => {
  const files = fromDisk(new URL("../../samples/diverged-replicas", import.meta.url));
  const log = open(files, { onError: "skip" });
  assert.throws(
    () => csv(log).next(),
    (error) => error instanceof RefusalError && error.finding.code === "replicas-diverged",
  );
  for (const replica of log.partitions())
    assert.ok([...csv(replica)].join("").includes("clicks,0,"));
});

test("a partition brings Kafka's own topics beside it, which tell of a lost commit", (t) => {
  const files = fromDisk(accidents.lostCommitMarker(t));
  const beside = new Set(files.flatMap(({ path }) => path.match(/\.\.\/(.*)\//)?.[1] ?? []));
  assert.deepEqual(
    [...beside],
    ["__cluster_metadata-0", "__transaction_state-0", "__transaction_state-1"],
  );
  const outcomes = (files) =>
    Array.from(open(files, { onError: "skip" }).records(), (it) => it.transaction);
  const real = outcomes(fromDisk(PAYMENTS));
  assert.deepEqual(outcomes(files), real);
  assert.notDeepEqual(outcomes(files.filter(({ path }) => !path.includes("/../__"))), real);
});

test("tiered objects have the topic of the folder above theirs", (t) => {
  const folder = accidents.tieredObjects(t);
  const object = readdirSync(folder).find((name) => name.endsWith(".log"));
  for (const path of [folder, join(folder, object), join(folder, "..")]) {
    const { topic, partition } = open(fromDisk(path)).identity;
    assert.deepEqual([topic, partition], ["t", 0], path);
  }
  assert.equal(offsetsOf(open(fromDisk(folder))).length, 15);
});
