/**
 * Times each public call on log directories of `shapes.py`, and its peers:
 * `node bench/node/sweep.mjs FOLDER...`, the smallest first, to warm up.
 *
 * Prints the median seconds of each as one JSON object.
 */

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import avsc from "avsc";
import protobuf from "protobufjs";
import * as rs from "recordscope";
import { fromDisk } from "recordscope/node";
import { median, seconds } from "./timing.mjs";

/** A call is repeated for this long, or this often. */
const [LEAST_SECONDS, MOST_ROUNDS] = [0.3, 25];
/** These read no data. `requests` and `groups` have inputs of their own, which few shapes have. */
const NOT_TIMED =
  /^([A-Z].*|init.*|constructor|input|selecting|handling|identity|payload|from|requests|groups)$/;
const FIRST_TIMESTAMP = 1_700_000_000_000;

function drain(items, take = (it) => it) {
  let last;
  for (const item of items) last = take(item);
  return last;
}

/** Each name starts with that of the function or method. */
function calls(folder, entries) {
  const [schemas, files] = [new rs.Schemas(entries), fromDisk(join(folder, "orders-0"))];
  const log = () => rs.open(files, { schemas });
  const payloads = Array.from(log().records(), (it) => Buffer.from(it.value));
  const items = payloads.map((value) => ({ key: payloads[0].subarray(0, 3), value }));
  const isFramed = payloads[0][0] === 0;
  // Interleaved values are all written with the schema of the first.
  const schemaId = isFramed ? payloads[0][4] : 1;
  const value = rs.decode(payloads[0], { schemas, native: true });
  const framing = isFramed ? { to: "apicurio" } : { to: "confluent", schemaId };
  const capture = join(folder, "traffic.pcap");
  return {
    open: log,
    partitions: () => log().partitions(),
    records: () => drain(log().records()),
    "records tail": () => drain(log().records({ tail: 10 })),
    decoded: () => drain(log().decoded()),
    columns: () => drain(log().columns(["offset", "value.id"])),
    batches: () => drain(log().batches()),
    bytes: () => drain(log().bytes({ at: 0 })),
    inspect: () => log().inspect(),
    shape: () => log().shape(),
    findings: () => log().findings,
    verify: () => log().verify(),
    explain: () => rs.explain(log()),
    audit: () => log().audit(),
    "count where": () => log().count({ where: "value.id > 500000000" }),
    "count by": () => log().count({ by: "value.id" }),
    compat: () => rs.compat(log()),
    offsets: () => log().offsets({ time: FIRST_TIMESTAMP + (payloads.length >> 1) }),
    epochs: () => log().epochs(),
    transactions: () => log().transactions(),
    diff: () => rs.diff(log(), log()),
    "diff content": () => rs.diff(log(), log(), { content: true }),
    csv: () => drain(rs.csv(log())),
    dumpLog: () => drain(rs.dumpLog(files, { deepIteration: true })),
    convert: () => rs.convert(log(), { magic: 1 }),
    cut: () => rs.cut(log()),
    reframe: () => rs.reframe(log(), framing),
    salvage: () => rs.salvage(log(), { onChunk() {} }),
    build: () => rs.build(items),
    decode: () => drain(payloads, (it) => rs.decode(it, { schemas })),
    "decode native": () => drain(payloads, (it) => rs.decode(it, { schemas, native: true })),
    encode: () => drain(payloads, () => rs.encode(value, { schemas, schemaId })),
    ...(existsSync(capture) && {
      requests: () => drain(rs.open(fromDisk(capture)).requests()),
      groups: () => rs.open(fromDisk(join(folder, "groups"))).groups(),
    }),
    "peer alone": (
      (decode) => () =>
        drain(payloads, decode)
    )(peerOf(entries)),
    "peer with our records": (
      (decode) => () =>
        drain(log().records(), ({ value: it }) =>
          decode(Buffer.from(it.buffer, it.byteOffset, it.length)),
        )
    )(peerOf(entries)),
  };
}

/** avsc, protobufjs or `JSON.parse`. */
function peerOf(entries) {
  const [{ schemaType, schema }] = entries;
  if (schemaType === "JSON") return (bytes) => JSON.parse(bytes.toString());
  if (schemaType === "PROTOBUF") {
    const type = protobuf.parse(schema).root.lookupType("Cart");
    return (bytes) => type.decode(bytes.subarray(6));
  }
  const types = [];
  for (const it of entries) types[it.id] = avsc.Type.forSchema(JSON.parse(it.schema));
  return (bytes) => types[bytes[4]].fromBuffer(bytes.subarray(5));
}

async function typicalSeconds(work) {
  const times = [];
  for (let total = 0; total < LEAST_SECONDS && times.length < MOST_ROUNDS; total += times.at(-1))
    times.push(await seconds(work));
  return median(times);
}

await rs.init();
const [folders, figures] = [process.argv.slice(2), {}];
const only = new RegExp(process.env.ONLY ?? "");
for (const folder of folders) {
  const schemas = join(folder, "../schemas");
  const entries = readdirSync(schemas).map((it) => JSON.parse(readFileSync(join(schemas, it))));
  const works = calls(folder, entries);
  const timed = Object.keys(works).map((it) => it.split(" ")[0]);
  const names = [
    ...Object.keys(rs),
    ...Object.getOwnPropertyNames(Object.getPrototypeOf(works.open())),
  ];
  const missing = names.filter((it) => !NOT_TIMED.test(it) && !timed.includes(it));
  assert.deepEqual(missing, [], "the sweep has no row for these");
  const own = {};
  for (const [name, work] of Object.entries(works).filter(([name]) => only.test(name))) {
    if (folder === folders[0]) work();
    own[name] = await typicalSeconds(work);
  }
  figures[basename(folder)] = own;
}
console.log(JSON.stringify(figures));
