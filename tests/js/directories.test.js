/** A broker's files: reading them from disk, groups, verify, salvage and dump-log. */

import assert from "node:assert/strict";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { csv, DataError, dumpLog, groups, init, open, salvage, verify } from "recordscope";
import { fromDisk } from "recordscope/node";
import { dataPath, pick, readData, readLines } from "./corpus.js";

await init();
const BROKER = "logdir/broker-1";
const opened = (name, options) => open(fromDisk(dataPath(name)), options);
const errorsOf = ({ findings }) => findings.filter((it) => it.severity === "error");

test("a lone segment has its folder's topic, and a partition the checkpoints beside it", () => {
  const [record] = opened(`${BROKER}/events-1/00000000000000000000.log`).decoded();
  assert.deepEqual([record.topic, record.partition], ["events", 1]);
  const ours = opened(`${BROKER}/trimmed-0`).inspect().partitions[0];
  const real = readLines("logdir/expected/partitions.jsonl").find((it) => it.topic === "trimmed");
  const bounds = ["log_start_offset", "high_watermark"];
  assert.deepEqual(pick(ours, bounds), pick(real, bounds));
});

test("opening a directory reads no segment, and a lookup only those of its partition", () => {
  const read = new Set();
  const watched = ({ path, data }) => {
    const spy = (position, into) => read.add(path) && data.read(position, into);
    return { path, data: { size: data.size, read: spy } };
  };
  const log = open(fromDisk(dataPath(BROKER)).map(watched));
  const segments = () => [...read].filter((path) => path.endsWith(".log"));
  assert.deepEqual(segments(), []);
  log.offsets({ topic: "audit", time: 0 });
  assert.deepEqual(new Set(segments().map((path) => path.split("/")[1])), new Set(["audit-0"]));
});

test("a segment that the broker deletes meanwhile is a finding", (t) => {
  const scratch = mkdtempSync(join(tmpdir(), "recordscope-"));
  t.after(() => rmSync(scratch, { recursive: true }));
  cpSync(dataPath(`${BROKER}/events-0`), join(scratch, "events-0"), { recursive: true });
  const log = open(fromDisk(join(scratch, "events-0")));
  rmSync(join(scratch, "events-0/00000000000000000000.log"));
  const { first_offset, findings } = log.inspect();
  assert.equal(first_offset, 107n);
  assert.ok(findings.some((it) => it.code === "file-changed"));
});

test("an index is known by its name, and has a report and a byte map", () => {
  const [{ file, entries }] = readLines("legacy/0.8.2.2/indexes.jsonl");
  const log = opened(`legacy/0.8.2.2/${file}`);
  const report = log.inspect();
  assert.deepEqual([log.identity.kind, report.kind, log.findings], ["file", "offset-index", []]);
  assert.deepEqual(
    report.entries,
    entries.map(([offset, position]) => ({ offset: BigInt(offset), position })),
  );
  const mapped = Buffer.concat(Array.from(log.bytes(), (field) => field.bytes));
  assert.deepEqual(mapped, readData(`legacy/0.8.2.2/${file}`));
  assert.equal(open(mapped, { name: file }).inspect().entries.length, entries.length);
  assert.equal(opened(`legacy/0.8.2.2/${file}`, { as: "batches" }).identity.kind, "batches");
});

for (const broker of ["logdir", "kafka4"]) {
  test(`${broker}: commits and lag are the broker's`, () => {
    const fields = ["group", "topic", "partition", "offset", "log_end_offset", "lag", "state"];
    const recorded = readLines(`${broker}/expected/groups.jsonl`).flatMap(
      ({ group, state, offsets }) => offsets.map((it) => ({ ...it, group, state })),
    );
    const table = (lines) => lines.filter((it) => it.offset !== null).map((it) => pick(it, fields));
    const { offsets } = opened(`${broker}/broker-1`).groups();
    assert.deepEqual(table(offsets), table(recorded));
    assert.deepEqual([typeof offsets[0].offset, typeof offsets[0].lag], ["bigint", "number"]);
  });

  test(`${broker}: verify finds no error`, () => {
    const report = opened(`${broker}/broker-1`).verify();
    assert.deepEqual([report.directories, errorsOf(report)], [1, []]);
    assert.ok(report.records > 100);
  });
}

test("groups joins several inputs", () => {
  const [broker, local] = [opened("kafka4/broker-1"), opened("kafka4/librdkafka")];
  const options = { groups: "local/reader-2" };
  assert.equal(local.groups(options).offsets[0].lag, null);
  const [line] = groups([broker, local], options).offsets;
  assert.equal(
    line.lag,
    Number(broker.offsets({ topic: "events", partition: 1, time: -1 }).offset - line.offset),
  );
});

test("verify names directories that belong to another node", () => {
  const [first, second] = [1, 2].map((id) => opened(`replicas/healthy/broker-${id}`));
  assert.deepEqual(errorsOf(first.verify({ nodeId: 1 })), []);
  assert.match(errorsOf(first.verify({ nodeId: 2 }))[0].file, /meta\.properties$/);
  assert.match(errorsOf(verify([first, second]))[0].file, /^broker-\d\/meta\.properties$/);
});

test("a salvaged partition has every other record, and verifies", () => {
  const [lost] = opened(`${BROKER}/events-0`).batches({ fromOffset: 150 });
  const bytes = readData(`${BROKER}/events-0/${lost.file}`);
  bytes[lost.position + lost.size - 1] ^= 1;
  const damage = (file) => (file.path.endsWith(lost.file) ? { ...file, data: bytes } : file);
  const damaged = open(fromDisk(dataPath(`${BROKER}/events-0`)).map(damage), { onError: "skip" });
  assert.equal(errorsOf(damaged.verify())[0].code, "crc-mismatch");

  const written = new Map();
  const report = salvage(damaged, {
    onChunk: (chunk, file) => written.set(file, [...(written.get(file) ?? []), chunk]),
  });
  assert.deepEqual(report.lost, [[lost.base_offset, lost.last_offset]]);
  const files = Array.from(written, ([name, chunks]) => ({
    path: `events-0/${name}`,
    data: Buffer.concat(chunks),
  }));
  assert.deepEqual(errorsOf(open(files).verify()), []);
  assert.deepEqual([...open(files).records()], [...damaged.records()]);
});

test("dumpLog prints what kafka-dump-log.sh printed", () => {
  const inside = (file) => ({ ...file, path: file.path.replace("broker-1/", "") });
  const files = fromDisk(dataPath(BROKER)).map(inside);
  const cases = readLines("logdir/expected/dump-log.jsonl").filter((it) => !it.exception);
  assert.ok(cases.length > 300);
  for (const { args, stdout, stderr = "" } of cases) {
    const printed = [...dumpLog(files, optionsOf(args))];
    const whole = (stream) => printed.map((part) => part[stream]).join("");
    assert.equal(whole("output"), `${readData(`logdir/expected/${stdout}`)}`, args.join(" "));
    assert.equal(whole("errors"), stderr, args.join(" "));
  }
});

function optionsOf(args) {
  const flags = ` ${args.join(" ")}`.split(" --").slice(1);
  return Object.fromEntries(
    flags.map((flag) => {
      const [name, value = true] = flag.split(" ");
      const option = name.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
      return [option, option === "maxBytes" ? Number(value) : value];
    }),
  );
}

test("dumpLog stops where the tool does, and names a file that it was not given", () => {
  const file = fromDisk(dataPath("damaged/v2-gzip.stream-middle.log"));
  assert.throws(() => [...dumpLog(file, { deepIteration: true })], DataError);
  assert.throws(() => [...dumpLog(file, { files: "a.log" })], /a\.log.*not among the given files/);
});

test("sensitive settings are hidden unless asked for", () => {
  const text = (options) =>
    [...csv(opened("kafka4/broker-1/__cluster_metadata-0", options))].join();
  assert.doesNotMatch(text({}), /dummy-/);
  assert.match(text({ showSecrets: true }), /dummy-key-password/);
});
