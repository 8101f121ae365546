/**
 * Times recordscope against kafkajs's decoder: `node bench/node/run.mjs FILE.log`.
 *
 * FILE holds uncompressed magic 2 batches. Prints the median seconds of each contestant as one JSON
 * object. recordscope verifies every checksum; kafkajs verifies none.
 */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Decoder from "kafkajs/src/protocol/decoder.js";
import decodeBatch from "kafkajs/src/protocol/recordBatch/v0/decoder.js";
import { init, open } from "recordscope";
import { race } from "./timing.mjs";

/** Sums that every field of every record goes into. */
class Tally {
  records = 0;
  dataBytes = 0;
  headers = 0;
  headerBytes = 0;
  firstBytes = 0;
  offsetChanges = 0;
  timestampChanges = 0;
  offset = undefined;
  timestamp = undefined;

  // kafkajs gives 64-bit numbers as strings. They are compared, not parsed, which would slow it.
  addRecord({ offset, timestamp, key, value }) {
    this.records += 1;
    if (offset !== this.offset) this.offsetChanges += 1;
    if (timestamp !== this.timestamp) this.timestampChanges += 1;
    this.offset = offset;
    this.timestamp = timestamp;
    this.dataBytes += this.touch(key) + this.touch(value);
  }

  addHeader(name, value) {
    this.headers += 1;
    this.headerBytes += name.length + this.touch(value);
  }

  touch(bytes) {
    if (!bytes?.length) return 0;
    this.firstBytes += bytes[0];
    return bytes.length;
  }

  summary() {
    return { ...this, offset: `${this.offset}`, timestamp: `${this.timestamp}` };
  }
}

/** Batch by batch, so that kafkajs does not pay for holding a whole file's records. */
async function kafkajs(data) {
  const tally = new Tally();
  const decoder = new Decoder(data);
  while (decoder.offset < data.length) {
    for (const record of (await decodeBatch(decoder)).records) {
      tally.addRecord(record);
      for (const name in record.headers) tally.addHeader(name, record.headers[name]);
    }
  }
  return tally.summary();
}

function objects(data) {
  const tally = new Tally();
  for (const record of open(data).records()) {
    tally.addRecord(record);
    for (const header of record.headers) tally.addHeader(header[0], header[1]);
  }
  return tally.summary();
}

/** Checks every checksum and parses every field, inside the engine. */
function scan(data) {
  const report = open(data).inspect();
  assert.deepEqual(report.findings, []);
  return { records: report.records, offset: `${report.last_offset}` };
}

const path = process.argv[2];
if (!path) {
  console.error("usage: node bench/node/run.mjs FILE.log");
  process.exit(2);
}
await init();
const data = readFileSync(path);
const seen = {};
const works = Object.entries({ kafkajs, scan, objects }).map(([name, read]) => [
  name,
  async () => Object.assign(seen, { [name]: await read(data) }),
]);
const medians = await race(Object.fromEntries(works));
assert.ok(seen.kafkajs.records > 0, "the file has no records");
assert.deepEqual(seen.objects, seen.kafkajs);
for (const [name, value] of Object.entries(seen.scan))
  assert.equal(value, seen.kafkajs[name], name);
console.log(JSON.stringify(medians));
