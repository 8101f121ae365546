import assert from "node:assert/strict";
import { test } from "node:test";
import { build, compat, convert, init } from "recordscope";
import { readData, readLines } from "./corpus.js";

await init();
const segment = (partition) => readData(`legacy/0.11.0.0/${partition}/00000000000000000000.log`);
const incident = segment("incident-0");

test("it agrees with a real 0.11.0.0 broker", () => {
  const fetches = readLines("legacy/0.11.0.0/fetches.jsonl").filter(
    ({ request }) => request.length === 1 && request[0].partition === "incident-0",
  );
  assert.ok(fetches.length > 5);
  for (const { fetch_version, request, response, broker_log } of fetches) {
    const { offset, max_bytes } = request[0];
    const { failure } = compat(incident, {
      broker: "0.11.0.0",
      fetchVersion: fetch_version,
      fetchOffset: offset,
      maxBytes: max_bytes,
    });
    assert.equal(failure?.error_code ?? 0, response[0].error_code, JSON.stringify(request));
    if (failure?.error_code) assert.ok(failure.broker_log.includes(broker_log.at(-1)));
  }
});

test("the incident on three brokers", () => {
  const on = (broker) => compat(incident, { broker, client: "0.8.2.2" });
  const stuck = on("0.11.0.0");
  assert.deepEqual(
    [stuck.outcome, typeof stuck.first_failing_offset, typeof stuck.failure.cause_offset],
    ["fails", "bigint", "bigint"],
  );
  assert.match(stuck.failure.ways_out.join(), /LOG_ID/);

  const converted = on("2.0.0");
  assert.deepEqual([converted.outcome, converted.magic], ["converted", 0]);
  assert.equal(converted.converted_size, convert(incident, { magic: 0 }).length);
  assert.ok(converted.lost.headers.LOG_ID > 0);

  assert.equal(on("4.0").findings[0].code, "fetch-version-unsupported");
});

test("each cell of the matrix is the answer for its pair", () => {
  const { matrix, header_names } = compat(incident);
  assert.ok(header_names.includes("LOG_ID"));
  assert.deepEqual(
    new Set(matrix.map((cell) => cell.outcome)),
    new Set(["unchanged", "converted", "fails"]),
  );
  for (const { broker, client, outcome, first_failing_offset } of matrix) {
    const single = compat(incident, { broker, client });
    assert.deepEqual(
      [outcome, first_failing_offset],
      [single.outcome, single.first_failing_offset],
    );
  }
});

test("the topic's configuration counts", () => {
  const topicConfig = { "message.downconversion.enable": false };
  const { findings } = compat(incident, { broker: "2.8", fetchVersion: 1, topicConfig });
  assert.equal(findings[0].code, "conversion-disabled");
});

test("a header's count is a number, whatever the header is called", () => {
  const data = build([{ headers: { id: "1", offset: "2" } }]);
  assert.deepEqual(compat(data, { broker: "3.9", fetchVersion: 0 }).lost.headers, {
    id: 1,
    offset: 1,
  });
});
