/** Compatibility, conversion, repair and export. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { init, salvage } from "recordscope";
import { fromDisk } from "recordscope/node";
import { dataPath, readData } from "../../js/corpus.js";
import { consume } from "../../js/kafkajs.js";
import { repoPath } from "../harness.js";
import { Inspector, inMemory, offlineUrl, scratch, sees } from "../inspector.js";

test("the matrix says who fails, and a cell says why", async (t) => {
  const ui = await Inspector.onSample(t, "The header incident");
  await sees(
    ui.region("This pair"),
    /Fails.*sticks at offset 2.*Magic v0 does not support record headers/,
  );
  await ui.press("Broker 2.0, client 0.10.2: magic 1*");
  await sees(ui.region("This pair"), /Converted.*gets magic 1.*Lost1 LOG_ID header/);
  await ui.field("message.downconversion.enable").selectOption("false");
  await sees(ui.region("This pair"), "sticks at offset 0");
  await ui.enter("Broker version", "banana");
  await sees(ui.page.getByRole("alert"), "banana");
});

test("down-conversion shows before and after, and kafkajs reads its file", async (t) => {
  const ui = await Inspector.onSample(t, "The header incident", offlineUrl);
  await ui.tab("Convert");
  await ui.field("Convert to").selectOption({ index: 0 });
  await sees(ui.table("Before and after"), /Before: magic 2.*After: magic 0/);
  const row = ui.table("Before and after").filter({ hasText: "LOG_ID" });
  const [offset, , headers, value, ...after] = await row.getByRole("cell").allTextContents();
  assert.deepEqual([offset, headers.slice(0, 7), ...after], ["3", "LOG_ID=", "none", "", value]);

  await ui.press("Convert all");
  const messages = await consume(
    await ui.downloaded(() => ui.press("Download header-incident-v0.log")),
  );
  assert.deepEqual(
    messages.map((it) => [it.offset, it.magicByte]),
    [..."0123456"].map((offset) => [offset, 0]),
  );
  await ui.field("Headers").selectOption("Refuse");
  await sees(ui.page.getByRole("listitem"), "headers-unsupported");
});

test("reframing repairs a payload, and the pills of a log", async (t) => {
  const path = repoPath("samples/unframed-value.bin");
  const ui = await Inspector.on(t, [path, repoPath("samples/schemas/7.json")]);
  await sees(ui.verdict(), "bare-avro");
  await ui.tab("Repair");
  await ui.enter("Schema id", "7");
  const framed = await ui.downloaded(() => ui.press(/^Download/));
  assert.deepEqual(framed, Buffer.concat([Buffer.of(0, 0, 0, 0, 7), readFileSync(path)]));

  await ui.press("Close");
  await ui.press(/^Poison pills/);
  await ui.tab("Repair");
  await ui.press("Reframe");
  const messages = await consume(await ui.downloaded(() => ui.press(/^Download/)));
  assert.equal(messages.length, 60);
  assert.deepEqual(
    [...messages.find((it) => it.offset === "56").value.subarray(0, 5)],
    [0, 0, 0, 0, 7],
  );
});

test("the selection is exported in each format", async (t) => {
  const ui = await Inspector.onSample(t, "Poison pills");
  await ui.enter("Search", "^ivy-[01]$");
  await sees(ui.page.getByRole("status"), /^2 records match$/);
  await ui.press("Export");
  const lines = `${await ui.exportAs(0)}`.trim().split("\n").map(JSON.parse);
  assert.deepEqual(
    lines.map((it) => [it.offset, it.value.grams]),
    [
      [37, 405],
      [38, 8],
    ],
  );
  assert.match(`${await ui.exportAs(1)}`, /^topic,partition,offset,.*\n,,37,.*\n,,38,.*\n$/s);
  const messages = await consume(await ui.exportAs(2));
  assert.deepEqual(
    messages.map((it) => `${it.offset} ${it.key}`),
    ["37 ivy-0", "38 ivy-1"],
  );
});

test("an export has as many records as the table, markers too", async (t) => {
  const ui = await Inspector.on(t, dataPath("batches/v2-none-transactions.log"));
  await sees(ui.verdict(), "12 records");
  await ui.press("Export");
  const lines = `${await ui.exportAs(0)}`.trim().split("\n").map(JSON.parse);
  assert.deepEqual([lines.length, lines.filter((it) => it.control).length], [12, 2]);
  const rows = `${await ui.exportAs(1)}`.trim().split("\r\n").slice(1);
  assert.deepEqual(
    rows.map((row) => Number(row.split(",")[2])),
    lines.map((it) => it.offset),
  );
});

test("each way to write a damaged log says what it has left out", async (t) => {
  const ui = await Inspector.onSample(t, "A damaged segment");
  const panel = ui.page.getByRole("tabpanel");
  const lost = /Lost: what could not be read \(offsets \d+–\d+\)/;
  async function tells(place, status = place.getByRole("status")) {
    await sees(status, lost);
    await sees(place.getByRole("listitem"), /crc-mismatch|unreadable-bytes/);
  }
  await ui.press("Export");
  for (const format of [0, 1, 2]) {
    await ui.exportAs(format);
    await tells(ui.page.getByRole("dialog"));
  }
  await ui.page.keyboard.press("Escape");

  await ui.tab("Convert");
  await ui.field("Convert to").selectOption({ index: 2 });
  await ui.press("Convert all");
  await tells(panel);
  const [, first] = (await panel.getByRole("status").textContent()).match(/offsets (\d+)/);
  await ui.field("Compression").selectOption("none");
  await ui.enter("Preview from offset", `${first - 1}`);
  await tells(panel, panel.getByRole("region", { name: /^Preview/ }));

  await ui.tab("Repair");
  await ui.field("Write").selectOption({ index: 4 });
  await ui.press("Reframe");
  await tells(ui.region("Reframe"));
});

test("a cut-off last batch counts as lost, and an intact log loses nothing", async (t) => {
  const whole = readData("batches/segment-v2-none.log");
  for (const [bytes, lost] of [
    [whole, "Lost: nothing."],
    [whole.subarray(0, -5), "Lost: what could not be read"],
  ]) {
    const ui = await Inspector.on(t, inMemory("a.log", bytes));
    await ui.tab("Convert");
    await ui.field("Convert to").selectOption({ index: 2 });
    await ui.press("Convert all");
    await sees(ui.page.getByRole("tabpanel").getByRole("status"), lost);
  }
});

test("salvage shows the warnings of its report, and its archive is private", async (t) => {
  const folder = join(scratch, "doubtful/payments-0");
  cpSync(dataPath("logdir/broker-1/payments-0"), folder, { recursive: true });
  const segment = join(folder, "00000000000000000038.log");
  writeFileSync(segment, readFileSync(segment).fill(0, 200, 1500));
  await init();
  const { findings } = salvage(fromDisk(folder), { onChunk() {} });
  assert.ok(findings.some((it) => it.severity === "warning"));

  const ui = await Inspector.on(t, { folder });
  await ui.tab("Repair");
  await ui.press("Salvage");
  const input = await ui.downloaded(() => ui.press(/^Download/));
  assert.deepEqual(
    await ui.region("Salvage").locator(".finding-head > :first-child").allTextContents(),
    findings.map((it) => it.code),
  );
  assert.match(`${execFileSync("tar", ["-tv"], { input })}`, /^(-rw------- .*\n)+$/);
});
