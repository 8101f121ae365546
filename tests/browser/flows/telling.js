/** What the page says is true, and can be read. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { build, init } from "recordscope";
import { dataPath } from "../../js/corpus.js";
import { repoPath } from "../harness.js";
import { Inspector, inMemory, sees } from "../inspector.js";

await init();
const framed = (id, data) => Buffer.concat([Buffer.of(0, 0, 0, 0, id), Buffer.from(data)]);
const DATA = readFileSync(repoPath("samples/unframed-value.bin"));
const SCHEMA = inMemory("7.json", readFileSync(repoPath("samples/schemas/7.json")));

test("a value with another id only needs its schema", async (t) => {
  const ui = await Inspector.on(t, [inMemory("first.bin", framed(7, DATA)), SCHEMA]);
  await sees(ui.verdict(), "Readable");
  await ui.paste(framed(8, DATA).toString("hex"));
  await sees(ui.verdict(), /Cannot tell.*Schema 8 is wanted/);
  assert.equal(await ui.verdict().locator(".error").count(), 0);
  assert.equal(await ui.page.getByRole("tab", { name: "Repair" }).count(), 0);
});

test("what is shown is not said to be undecodable, and null is null", async (t) => {
  const ui = await Inspector.on(t, inMemory("json.bin", framed(9, '{"a": 1}')));
  await sees(ui.verdict(), /Readable.*is JSON, and is shown unchecked/);
  await ui.pick([inMemory("null.bin", framed(5, [0])), inMemory("5.avsc", '["null", "string"]')]);
  await sees(ui.region("Decoded value").locator("pre"), /^null$/);
});

test("a missing import is named beside the value", async (t) => {
  const schema = inMemory(
    "6.proto",
    'syntax = "proto3"; import "x/y.proto"; message A { x.B b = 1; }',
  );
  const value = framed(6, [0, 10, 2, 8, 1]);
  const ui = await Inspector.on(t, [inMemory("value.bin", value), schema]);
  await sees(ui.page.getByRole("tabpanel"), "needs x/y.proto");
  await ui.pick(inMemory("values.log", build([{ value }])));
  await sees(ui.region("Selected record"), "needs x/y.proto");
});

test("advice leads to the view that does it", async (t) => {
  const ui = await Inspector.onSample(t, "Poison pills");
  await ui.press("Reframe…");
  await ui.region("Reframe").waitFor();
  await ui.press("Close");
  await ui.press(/^A damaged segment/);
  await ui.press("Salvage…");
  await ui.region("Salvage").waitFor();
});

test("a printed dead letter shows its headers", async (t) => {
  const ui = await Inspector.visit(t);
  const header = "RecordHeader(key = kafka_dlt-original-offset, value = [0, 0, 0, 0, 0, 0, 1, 2])";
  await ui.paste(
    `ConsumerRecord(topic = t.DLT, partition = 0, offset = 3, CreateTime = 5, headers = RecordHeaders(headers = [${header}], isReadOnly = false), key = null, value = {"n":1})`,
  );
  await sees(ui.rows("Records"), "kafka_dlt-original-offset=258");
});

test("a trace inside JSON is a trace, and keeps its indents", async (t) => {
  const trace =
    "org.apache.kafka.common.errors.SerializationException: Unknown magic byte!\n\tat x.Y.read(Y.java:7)";
  const ui = await Inspector.visit(t);
  for (const text of [
    JSON.stringify({ level: "ERROR", message: "poll failed", stack_trace: trace }),
    trace,
  ]) {
    await ui.paste(text);
    await sees(
      ui.region("The message"),
      text === trace ? /^The message[^{]*?cause\.org/ : "poll failed",
    );
    await sees(ui.verdict(), "unknown-magic-byte");
    assert.ok((await ui.region("The message").locator("pre").textContent()).endsWith(trace));
  }
});

test("each entry of a legend has its colour", async (t) => {
  const ui = await Inspector.onSample(t, "Transactions");
  await ui.tab("Shape");
  await sees(ui.region("From end to end"), "abort");
  const entries = await ui.page.locator(".legends .legend").all();
  assert.ok(entries.length > 3);
  for (const entry of entries) {
    const painted = await entry.screenshot();
    await entry.evaluate((it) => it.style.setProperty("--hue", "transparent"));
    assert.notDeepEqual(await entry.screenshot(), painted, await entry.textContent());
  }
});

/** The cells that are cut with no ellipsis, or by the edge of their table. */
const cutCells = (page) =>
  page.locator(".list .row > span, .meter").evaluateAll((cells) =>
    cells
      .filter((it) => !it.closest(".hex"))
      .filter((it) => {
        const isOutside =
          it.getBoundingClientRect().right > it.closest(".list").getBoundingClientRect().right;
        const isCut = it.scrollWidth > it.clientWidth && /^[\d,.]+( \w+)?$/.test(it.textContent);
        return isOutside || isCut;
      })
      .map((it) => it.textContent),
  );

test("no number is cut at 1024 pixels", async (t) => {
  const ui = await Inspector.visit(t);
  await ui.page.setViewportSize({ width: 1024, height: 720 });
  for (const [files, tabs] of [
    [{ folder: dataPath("logdir/broker-1") }, ["Partitions", "Groups", "Records", "Batches"]],
    [repoPath("samples/old-client.pcap"), ["Requests", "Connections", "Records", "Batches"]],
  ]) {
    await ui.pick(files);
    for (const tab of tabs) {
      await ui.tab(tab);
      await ui.rows(tab).first().waitFor();
      await ui.settle();
      assert.deepEqual(await cutCells(ui.page), [], tab);
    }
  }
});

test("a pasted value and its verdict fit a phone", async (t) => {
  const ui = await Inspector.visit(t);
  await ui.page.setViewportSize({ width: 375, height: 667 });
  const fits = async () =>
    assert.equal(await ui.page.evaluate(() => document.documentElement.scrollWidth), 375);
  await fits();
  await ui.paste(framed(7, DATA).toString("base64"));
  await sees(ui.verdict(), "Needs its schema");
  await ui.drop([SCHEMA]);
  await sees(ui.region("Decoded value"), '"parcel"');
  await fits();
  for (const region of [ui.verdict(), ui.region("Decoded value")])
    assert.ok((await region.boundingBox()).width > 320);
});
