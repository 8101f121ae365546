/** Compatibility, conversion, repair and export. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { consume } from "../../js/kafkajs.js";
import { repoPath } from "../harness.js";
import { Inspector, offlineUrl, sees } from "../inspector.js";

test("the matrix says who fails, and a cell says why", async (t) => {
  const ui = await Inspector.onSample(t, "The header incident");
  await sees(
    ui.region("This pair"),
    /Sticks at offset 2.*Magic v0 does not support record headers/,
  );
  await ui.press("Broker 2.0, client 0.10.2: magic 1*");
  await sees(ui.region("This pair"), /Converted to magic 1.*Lost1 LOG_ID header/);
  await ui.field("message.downconversion.enable").selectOption("false");
  await sees(ui.region("This pair"), "Sticks at offset 0");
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
  async function exported(index) {
    await ui.field("Format").selectOption({ index });
    return ui.downloaded(() =>
      ui.page.getByRole("dialog").getByRole("button", { name: "Export", exact: true }).click(),
    );
  }
  const lines = `${await exported(0)}`.trim().split("\n").map(JSON.parse);
  assert.deepEqual(
    lines.map((it) => [it.offset, it.value.grams]),
    [
      [37, 405],
      [38, 8],
    ],
  );
  assert.match(
    `${await exported(1)}`,
    /^topic,partition,offset,.*\ndeliveries,,37,.*\ndeliveries,,38,.*\n$/s,
  );
  const messages = await consume(await exported(2));
  assert.deepEqual(
    messages.map((it) => `${it.offset} ${it.key}`),
    ["37 ivy-0", "38 ivy-1"],
  );
});
