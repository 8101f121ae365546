/** Captures and lone messages, against what Kafka's own classes decoded. */

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { csv, init, open } from "recordscope";
import { dataPath, pick, readData, readLines } from "./corpus.js";

await init();
const base64 = (bytes) => bytes && Buffer.from(bytes).toString("base64");

/** Its bytes, from the size field on. */
function messageIn(log, frame) {
  return Buffer.concat(Array.from(log.bytes({ frame }), (field) => field.bytes));
}

for (const folder of ["captures", "kafka4/captures"]) {
  const files = readdirSync(dataPath(folder));
  const recorded = readdirSync(dataPath(`${folder}/expected`));
  for (const file of files.filter((name) => name.includes(".pcap"))) {
    const log = open(readData(`${folder}/${file}`), { onError: "skip" });
    const answers = (kind) => {
      const name = file.replace(/pcap(ng)?$/, `${kind}.jsonl`);
      return recorded.includes(name) ? readLines(`${folder}/expected/${name}`) : [];
    };

    test(`${file}: records`, () => {
      const fields = ["frame", "api", "api_version", "partition", "offset", "timestamp"];
      const row = (it, key, value) => JSON.stringify([...pick(it, fields), key, value]);
      const records = [...log.records({ control: true })];
      assert.deepEqual(
        records.map((it) => row(it, base64(it.key), base64(it.value))).sort(),
        answers("expected")
          .map((it) => row(it, it.key, it.value))
          .sort(),
      );
      assert.deepEqual(
        [...log.batches({ control: true })].flatMap((batch) => batch.records),
        records,
      );
      const place = (it) => [it.topic, it.client_id, it.connection, it.time, it.offset];
      assert.deepEqual(Array.from(log.decoded({ control: true }), place), records.map(place));
    });

    if (file.startsWith("mid-connection")) continue;
    test(`${file}: requests`, () => {
      const fields = ["api_key", "api_version", "correlation_id", "client_id"];
      const row = (it, frame) => JSON.stringify([frame, ...pick(it, fields)]);
      assert.deepEqual(
        Array.from(log.requests(), (it) => row(it, it.frame)).sort(),
        answers("exchanges")
          .map((it) => row(it, it.request_frames[1]))
          .sort(),
      );
    });
  }
}

const errors = open(readData("captures/errors.pcap"));

test("a refused record has no offset", () => {
  const filters = { api: "produce", clientId: "java-too-large", topic: "small" };
  const [record] = errors.records(filters);
  const [batch] = errors.batches(filters);
  const [request] = errors.requests({ ...filters, errorsOnly: true });
  assert.deepEqual([record.offset, batch.offsets_known], [null, false]);
  assert.deepEqual([request.frame, request.errors[0].name], [record.frame, "MESSAGE_TOO_LARGE"]);
});

test("inspect lists the clients, and csv has their calls", () => {
  const { kind, traffic } = errors.inspect();
  const exchanges = readLines("captures/expected/errors.exchanges.jsonl");
  const clients = (list) => new Set(list.map((it) => it.client_id));
  assert.deepEqual([kind, traffic.requests], ["capture", exchanges.length]);
  assert.deepEqual(clients(traffic.clients), clients(exchanges));
  assert.match([...csv(errors, { limit: 1 })].join(""), /client_id,warning\r\n.*java-too-large/);
});

test("a request reads by itself, also when pasted", () => {
  const [inCapture] = errors.records({ topic: "no-such-topic" });
  const log = open(messageIn(errors, inCapture.frame).toString("hex"));
  const { kind, form, messages } = log.inspect();
  assert.deepEqual([kind, form[0], messages[0].api_version], ["request", "hex", 9]);
  const [alone] = log.records();
  const said = (it) => [it.topic, it.client_id, it.correlation_id, it.value];
  assert.deepEqual(said(alone), said(inCapture));
});

test("a response takes its API and version from the options", () => {
  const [request] = errors.requests({ api: "produce", errorsOnly: true });
  const hints = { as: "response", api: "produce", apiVersion: request.api_version };
  const [message] = open(messageIn(errors, request.response_frame), hints).inspect().messages;
  assert.deepEqual(pick(message, ["api_version", "max_api_version", "errors"]), [
    request.api_version,
    request.api_version,
    ["MESSAGE_TOO_LARGE"],
  ]);
});

test("the byte map hides a password unless asked for", () => {
  const data = readData("kafka4/captures/admin.pcap");
  const [{ frame }] = open(data).requests({ api: "IncrementalAlterConfigs" });
  assert.ok(!messageIn(open(data), frame).includes("dummy-"));
  assert.ok(messageIn(open(data, { showSecrets: true }), frame).includes("dummy-key-password"));
});
