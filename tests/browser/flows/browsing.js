/** The tables: scrolling, search, filters, jumps and the charts that lead into them. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { dataPath, expectedBatches } from "../../js/corpus.js";
import { segmentOf } from "../../js/kafkajs.js";
import { Inspector, inMemory, longSegment, sees } from "../inspector.js";

const SEGMENT = "batches/segment-pages-v2-zstd.log";
const RECORDS = expectedBatches(SEGMENT).flatMap((batch) => batch.records);
const startsWith = (offset) => new RegExp(`^${offset}\\d{4}-`);

test("a table taller than the browser allows can be scrolled to every row", async (t) => {
  const ui = await Inspector.on(t, await longSegment(1_500_000));
  const list = ui.list("Records");
  await sees(ui.page.getByRole("tab"), "Records 1,500,000");
  await list.evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await sees(ui.rows("Records").last(), /^1499999.*n499/);
  assert.ok((await ui.rows("Records").count()) < 50);

  await list.hover();
  await ui.page.mouse.wheel(0, -24);
  await sees(ui.rows("Records").last(), /^1499998.*n498/);
  await ui.enter("Go to an offset or a time", "750,123");
  await sees(ui.selected("Records"), /^750123.*n123/);
  await list.press("ArrowUp");
  await sees(ui.region("Selected record"), /offset 750122.*n122/);
  await ui.tab("Batches");
  await sees(ui.selected("Batches"), "750000–750499");
  await ui.list("Batches").press("End");
  await sees(ui.selected("Batches"), "1499500–1499999");
});

test("search counts its matches, and filters narrow them", async (t) => {
  const ui = await Inspector.on(t, await longSegment(100_000));
  await ui.enter("Search", "^n49[89]$");
  await sees(ui.page.getByRole("status"), /^400 records match$/);
  await ui.list("Records").press("End");
  await sees(ui.selected("Records"), /^99999.*n499/);
  await sees(ui.page.getByRole("status"), "records[499]");

  await ui.press("Filters");
  await ui.enter("To offset", "998");
  await sees(ui.page.getByRole("status"), /^3 records match$/);
  await ui.enter("Since (UTC)", "soon");
  await sees(ui.page.getByRole("alert"), "soon is not a time");
  await ui.press("Show all");
  await ui.page.locator('[aria-selected=true][aria-setsize="100000"]').waitFor();
});

test("a search shows its progress, and cancelling ends its worker and keeps its matches", async (t) => {
  const ui = await Inspector.on(t, await longSegment(200_000));
  await sees(ui.verdict(), "Intact");
  await ui.holdScans();
  await ui.enter("Search", "n77");
  await sees(ui.page.getByRole("status"), /^[1-9]\d* records match so far/);
  await ui.page.getByRole("progressbar", { name: "Searching" }).waitFor();
  await Promise.all([ui.page.workers().at(-1).waitForEvent("close"), ui.press("Cancel")]);
  await ui.page.getByText(/Stopped after/).waitFor();
  await sees(ui.selected("Records"), /^77.*n77/);
});

test("a jump to a time lands on the first record that is as late", async (t) => {
  const ui = await Inspector.on(t, dataPath(SEGMENT));
  const time = Number(RECORDS[RECORDS.length >> 1].timestamp) + 1;
  await ui.selected("Records").waitFor();
  await ui.page.keyboard.press("g");
  await ui.page.keyboard.type(`${new Date(time).toISOString()}\n`);
  await sees(
    ui.selected("Records"),
    startsWith(RECORDS.find((it) => Number(it.timestamp) >= time).offset),
  );
  await ui.enter("Go to an offset or a time", "2100-01-01");
  await sees(ui.page.getByRole("status"), "No record is at or after 2100-01-01");
});

test("64-bit numbers are exact", async (t) => {
  const value = '{"id":9223372036854775807,"2":1.0,"1":0}';
  const data = await segmentOf([{ value: "first" }, { value }]);
  data.writeBigInt64BE(2n ** 53n);
  const ui = await Inspector.on(t, inMemory("big.log", data));
  await ui.enter("Go to an offset or a time", "9007199254740993");
  await sees(
    ui.selected("Records"),
    /^9007199254740993.*\{"id": 9223372036854775807, "2": 1.0, "1": 0\}/,
  );
});

test("a batch whose records cannot be read adds no rows", async (t) => {
  const ui = await Inspector.on(t, dataPath("damaged/v2-zstd.count-high.log"));
  await sees(ui.rows("Records").last(), "crate-");
  await sees(ui.verdict(), `${await ui.rows("Records").count()} records in`);
});

test("the shape shows transactions and damage, and leads to records", async (t) => {
  const ui = await Inspector.onSample(t, "A damaged segment");
  await ui.tab("Shape");
  await sees(ui.region("From end to end"), /zstd.*damaged/);
  const strip = ui.page.getByRole("slider", { name: "The input from end to end" });
  const { width } = await strip.boundingBox();
  await strip.hover({ position: { x: (width * 6000) / 14693, y: 5 } });
  await sees(strip, /at byte 3,678 · offsets 716–726 · 4.5 KiB damaged/);
  await strip.press("End");
  await strip.press("Enter");
  await sees(ui.selected("Records"), startsWith(expectedBatches(SEGMENT).at(-1).base_offset));

  await ui.press("Close");
  await ui.press(/^Poison pills/);
  await ui.tab("Shape");
  await sees(ui.table("Schema ids"), /^7values5537$/);
  await ui.page.getByRole("slider", { name: "Records by size" }).waitFor();
  await ui.page.getByRole("slider", { name: "Records over time" }).press("End");
  await ui.page.keyboard.press("Enter");
  await sees(ui.selected("Records"), startsWith(96));
});
