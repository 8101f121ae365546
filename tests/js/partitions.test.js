/** Questions about one partition, against the answers of real brokers. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { build, convert, diff, init, open, reframe } from "recordscope";
import { fromDisk } from "recordscope/node";
import { dataPath, pick, readData, readLines } from "./corpus.js";

await init();
const opened = (name, options) => open(fromDisk(dataPath(name)), options);
const offsetsOf = (records) => Array.from(records, (record) => Number(record.offset));

function answers(name) {
  const lines = readLines(name);
  assert.ok(lines.length > 0, name);
  return lines;
}

for (const broker of ["logdir", "kafka4"]) {
  const log = opened(`${broker}/broker-1`);
  const recorded = (name) => answers(`${broker}/expected/${name}.jsonl`);

  test(`${broker}: records are those that a consumer got`, () => {
    for (const { topic, partition, isolation, offsets } of recorded("consumed")) {
      const records = [...log.records({ topic, partition, isolation })];
      assert.deepEqual(offsetsOf(records), offsets, `${topic}-${partition} ${isolation}`);
      assert.ok(records.every((it) => it.topic === topic && it.partition === partition));
    }
  });

  test(`${broker}: offsets by time`, () => {
    for (const line of recorded("time-lookups").filter((it) => it.error_code === 0)) {
      const { topic, partition, isolation, timestamp: time } = line;
      assert.deepEqual(
        pick(log.offsets({ topic, partition, isolation, time }), ["offset", "timestamp"]),
        [line.offset, line.found_timestamp],
        JSON.stringify(line),
      );
    }
  });

  test(`${broker}: where epochs end`, () => {
    for (const line of recorded("epochs").filter((it) => it.error_code === 0)) {
      const { topic, partition, epoch: endOf } = line;
      const [{ epoch, end_offset }] = log.epochs({ topic, partition, endOf }).epochs;
      assert.deepEqual([epoch, end_offset], [line.leader_epoch, BigInt(line.end_offset)]);
    }
  });

  test(`${broker}: transactions and producers`, () => {
    const bounds = ["log_start_offset", "high_watermark", "last_stable_offset"];
    for (const { topic, partition, ...line } of recorded("partitions")) {
      assert.deepEqual(pick(log.transactions({ topic, partition }), bounds), pick(line, bounds));
    }
    for (const { topic, partition, producers } of recorded("producers")) {
      const ours = log.transactions({ topic, partition }).producers;
      for (const producer of producers) {
        const found = ours.find((it) => it.producer_id === BigInt(producer.producer_id));
        assert.deepEqual(pick(found, Object.keys(producer)), Object.values(producer));
      }
    }
  });
}

test("the producer that holds consumers back is that of the oldest open transaction", () => {
  const report = opened("logdir/broker-1/payments-0").transactions();
  const oldest = report.transactions.find((it) => it.state === "open");
  assert.equal(typeof report.held_back_by, "bigint");
  assert.equal(report.held_back_by, oldest.producer_id);
  assert.equal(report.last_stable_offset, oldest.first_offset);
});

test("a time may be a date, a number or words", () => {
  const log = opened("logdir/broker-1/audit-0");
  const [{ timestamp }] = log.records({ fromOffset: 50, limit: 1 });
  const date = new Date(Number(timestamp));
  const answer = log.offsets({ time: timestamp });
  assert.equal(answer.timestamp, timestamp);
  for (const time of [date, date.getTime(), date.toISOString()]) {
    assert.deepEqual(log.offsets({ time }), answer);
  }
  assert.equal(log.offsets({ time: "latest" }).offset, 110n);
});

for (const version of ["0.8.2.2", "0.11.0.0"]) {
  test(`getOffsetsBefore of ${version}`, (t) => {
    for (const line of answers(`legacy/${version}/offsets-before.jsonl`)) {
      const folder = `legacy/${version}/${line.partition}`;
      const times = JSON.parse(readData(`${folder}/mtimes.json`));
      const stamp = (file) => ({ ...file, modified: times[file.path.split("/").at(-1)] });
      const log = open(fromDisk(dataPath(folder)).map(stamp));
      t.mock.timers.enable({ apis: ["Date"], now: line.now });
      const ask = () => log.offsets({ before: line.time, max: line.max_num_offsets });
      if (line.error_code !== 0) assert.throws(ask, TypeError);
      else assert.deepEqual(ask().offsets, line.offsets.map(BigInt), JSON.stringify(line));
      t.mock.timers.reset();
    }
  });
}

test("a time before every segment falls back to the earliest offset", () => {
  const { offsets, fallback } = opened("legacy/0.11.0.0/deleted-0").offsets({ before: 1e12 });
  assert.deepEqual([offsets, fallback], [[], 4n]);
});

test("a follower truncates where the real one did", () => {
  for (const name of ["behind", "diverged", "diverged-twice"]) {
    for (const line of answers(`replicas/${name}/expected/truncation.jsonl`)) {
      const { topic, partition, leader, follower, truncated_to } = line;
      const replicas = [leader, follower].map((id) => opened(`replicas/${name}/broker-${id}`));
      const { truncate_to, relation } = diff(...replicas, { topic, partition });
      assert.equal(truncate_to, truncated_to === null ? null : BigInt(truncated_to));
      assert.equal(relation, truncated_to === null ? "behind" : "diverged");
    }
  }
});

test("a question about one partition does not guess among several", () => {
  const log = opened("logdir/broker-1");
  assert.throws(() => log.epochs({ topic: "events" }), /several partitions/);
  assert.throws(() => log.transactions({ topic: "absent" }), /no such partition/);
  const each = log.partitions({ topic: "events" }).map((it) => it.offsets({ time: "latest" }));
  assert.deepEqual(
    each.map((it) => it.partition),
    [0, 1, 2],
  );
});

test("a topic given to open selects for every call", () => {
  const all = opened("logdir/broker-1");
  const one = opened("logdir/broker-1", { topic: "audit" });
  assert.deepEqual([...one.records()], [...all.records({ topic: "audit" })]);
  assert.equal(one.inspect().records, 110);
  assert.equal(one.epochs().epochs[0].topic, "audit");
});

test("deleted records are read only on request, but a batch has all its own", () => {
  const log = opened("logdir/broker-1/trimmed-0");
  const [live] = log.records();
  const [batch] = log.batches();
  const [deleted] = log.records({ includeDeleted: true });
  assert.ok(deleted.offset <= batch.base_offset && batch.base_offset < live.offset);
  assert.equal(batch.records.length, batch.record_count);
  assert.deepEqual([batch.topic, batch.partition], ["trimmed", 0]);
});

test("convert, reframe and build write only what is committed, if asked", () => {
  const log = opened("logdir/broker-1/payments-0");
  const isolation = "read_committed";
  const committed = offsetsOf(log.records({ isolation }));
  assert.ok(committed.length < offsetsOf(log.records()).length);
  const outputs = [
    convert(log, { compression: "none", isolation }),
    reframe(log, { to: "none", isolation }),
    build(log.records({ isolation })),
  ];
  for (const output of outputs) assert.deepEqual(offsetsOf(open(output).records()), committed);
  assert.deepEqual(offsetsOf(open(build(log.batches())).records()), offsetsOf(log.records()));
});
