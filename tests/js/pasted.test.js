/** Pasted text, envelopes and archives give the same answers as the raw bytes. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { convert, decode, explain, init, open, reframe } from "recordscope";
import { fromDisk } from "recordscope/node";
import { dataPath, readData } from "./corpus.js";

await init();
const segment = readData("batches/segment-v2-none.log");
const schemas = { id: 7, subject: "plants-value", version: 1, schema: '"string"' };
const payload = Buffer.from("\0\0\0\0\x07\x08fern");
const hex = payload.toString("hex");

const forms = {
  hex: (bytes) => bytes.toString("hex"),
  base64: (bytes) => bytes.toString("base64"),
  "Buffer JSON": (bytes) => JSON.stringify(bytes),
  "a signed list": (bytes) => `[${new Int8Array(bytes).join(", ")}]`,
};

for (const [name, paste] of Object.entries(forms)) {
  test(name, () => {
    const log = open(paste(segment));
    assert.equal(log.identity.form.length, 1);
    assert.deepEqual([...log.records()], [...open(segment).records()]);
    assert.deepEqual([...log.batches()].at(1).records, [...open(segment).batches()].at(1).records);
    assert.deepEqual(convert(paste(segment), { magic: 1 }), convert(segment, { magic: 1 }));

    const text = paste(payload);
    assert.equal(decode(text, { schemas }), "fern");
    assert.deepEqual({ ...explain(text, { schemas }), form: [] }, explain(payload, { schemas }));
    assert.deepEqual(reframe(text, { schemas, to: "none" }), new Uint8Array(payload.subarray(5)));
    assert.deepEqual(open(text).payload, new Uint8Array(payload));
  });
}

test("a lone payload has a byte map", () => {
  const fields = [...open(hex, { schemas }).bytes()];
  assert.deepEqual(Buffer.concat(fields.map((field) => field.bytes)), payload);
  assert.equal(fields.at(-1).value, "fern");
});

test("`as` says what a text is", () => {
  assert.throws(() => open("deadbeef"), /ambiguous/);
  assert.deepEqual(open("deadbeef", { as: "hex" }).payload, Uint8Array.of(0xde, 0xad, 0xbe, 0xef));
  assert.equal(decode("deadbeef", { as: "payload" }), "deadbeef");
  assert.throws(
    () => open(hex, { as: "morse" }),
    /TypeError: `options.as`: `morse` is not a kind of input/,
  );
});

test("a print that was cut short is never decoded or repaired", () => {
  const text = inspect(Buffer.concat([payload.subarray(0, 5), Buffer.alloc(60, 65)]));
  const isCut = (error) => error.finding.code === "paste-cut-short";
  assert.equal(explain(text).cause, "truncated");
  assert.throws(() => decode(text, { schemas }), isCut);
  assert.throws(() => reframe(text, { to: "none" }), isCut);
});

test("text without bytes is an error message, unless options say that it is data", () => {
  assert.equal(explain("Unknown magic byte!").kind, "message");
  assert.equal(explain("35").cause, explain(35).cause);
  assert.equal(explain('{"id": 1}', { expect: "avro" }).kind, "payload");
});

const line = (offset, value) =>
  JSON.stringify({
    topic: "plants",
    partition: 2,
    offset,
    ts: 5,
    broker: 1,
    key: "k",
    payload: value,
  });

test("an envelope with one record is a payload, with its topic and key", () => {
  assert.equal(decode(line(9, `${payload}`), { schemas }), "fern");
  assert.equal(decode(line(9, `${payload}`), { part: "key" }), "k");
  const unframed = explain(line(9, "\x08fern"), { schemas, expect: "avro" });
  assert.deepEqual([unframed.value, unframed.schema.subject], ["fern", "plants-value"]);
});

test("an envelope with several is a log", () => {
  const text = `${line(9, "a")}\n${line(10, "b")}\n`;
  assert.deepEqual(
    Array.from(open(text).records(), (it) => [it.topic, it.partition, it.offset]),
    [9n, 10n].map((offset) => ["plants", 2, offset]),
  );
  assert.equal(open(text).inspect().kind, "envelope");
  assert.throws(() => explain(text), /pass `open\(text\)`/);
});

test("an archive reads as its folder does", () => {
  const tar = execFileSync("tar", ["-c", "-C", dataPath("logdir/broker-1"), "events-0"]);
  const log = open(gzipSync(tar));
  assert.deepEqual([log.identity.kind, log.identity.form], ["partition", ["gzip", "tar"]]);
  const folder = open(fromDisk(dataPath("logdir/broker-1/events-0")));
  assert.deepEqual([...log.records()], [...folder.records()]);
  assert.deepEqual(log.epochs().epochs, folder.epochs().epochs);
});
