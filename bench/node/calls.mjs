/**
 * Times decoding and encoding against avsc and protobufjs: `node bench/node/calls.mjs FOLDER`.
 *
 * FOLDER has the framed orders. Prints the median seconds of each side as one JSON object.
 */

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import avsc from "avsc";
import protobuf from "protobufjs";
import { decode, encode, init, open, Schemas } from "recordscope";
import { race } from "./timing.mjs";

const LIMIT = { limit: 100_000 };
const FRAME_SIZES = { avro: 5, protobuf: 6 };
const folder = process.argv[2];
const read = (...path) => readFileSync(join(folder, ...path));
const own = (name) => join(import.meta.dirname, "../schemas", name);

await init();
const schemas = new Schemas(
  readdirSync(join(folder, "schemas")).map((name) => `${read("schemas", name)}`),
);
const avro = avsc.Type.forSchema(JSON.parse(readFileSync(own("order.avsc"), "utf8")));
const order = protobuf.loadSync(own("order.proto")).lookupType("Order");
const buffer = (bytes, frame) =>
  Buffer.from(bytes.buffer, bytes.byteOffset + frame, bytes.length - frame);
const peers = {
  avro: (bytes) => avro.fromBuffer(buffer(bytes, FRAME_SIZES.avro)),
  protobuf: (bytes) => order.decode(buffer(bytes, FRAME_SIZES.protobuf)),
};
const writers = { avro: (it) => avro.toBuffer(it), protobuf: (it) => order.encode(it).finish() };

function sum(items, numberOf) {
  let total = 0;
  for (const item of items) total += numberOf(item) ?? 0;
  return total;
}

const medians = {};

async function measure(format, work) {
  for (const [name, time] of Object.entries(await race(work))) medians[`${format} ${name}`] = time;
}

for (const [format, peer] of Object.entries(peers)) {
  const log = open(read(`${format}.log`), { schemas });
  const payloads = Array.from(log.records(LIMIT), (it) => Buffer.from(it.value));
  const work = {
    "records ours": () => sum(log.decoded(LIMIT), (it) => it.value.quantity),
    "records peer": () => sum(log.records(LIMIT), (it) => peer(it.value).quantity),
    "payloads ours": () => sum(payloads, (it) => decode(it, { schemas }).quantity),
    "payloads peer": () => sum(payloads, (it) => peer(it).quantity),
  };
  assert.equal(new Set(Object.values(work).map((it) => it())).size, 1, "the sides differ");
  await measure(format, work);

  const options = { schemas, schemaId: payloads[0][4] };
  const values = payloads.map((it) => decode(it, { schemas, native: true }));
  const [theirs, write, frameSize] = [payloads.map(peer), writers[format], FRAME_SIZES[format]];
  const writing = {
    "values ours": () => sum(values, (it) => encode(it, options).length),
    "values peer": () => sum(theirs, (it) => write(it).length + frameSize),
  };
  assert.equal(writing["values ours"](), writing["values peer"](), "the sides differ");
  await measure(format, writing);
}
console.log(JSON.stringify(medians));
