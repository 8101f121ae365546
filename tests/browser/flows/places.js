/** Each link and each jump leads to the right replica, partition and row. */

import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { build, explain, init, open } from "recordscope";
import { fromDisk } from "recordscope/node";
import { BROKER, segmentName } from "../../js/accidents.js";
import { repoPath } from "../harness.js";
import { Inspector, longSegment, scratch, sees } from "../inspector.js";

await init();
const REPLICAS = repoPath("samples/diverged-replicas");
const JUMP = "Go to an offset or a time";

function partition(folder, records) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, segmentName(0)), build(records));
}

test("a lost record is shown in the follower, and all of them can be seen and saved", async (t) => {
  const folder = join(scratch, "brokers");
  cpSync(REPLICAS, folder, { recursive: true });
  // Another partition, which comes first and has those offsets too.
  partition(join(folder, "broker-1/bulbs-0"), Array(90).fill({ value: "bulb" }));
  const follower = open(fromDisk(join(REPLICAS, "broker-1/clicks-0")));
  const lost = [...follower.records({ fromOffset: 36 })];
  const ui = await Inspector.on(t, { folder });
  const finding = ui.verdict().getByRole("listitem").filter({ hasText: "follower-truncates" });
  await sees(finding, "broker-1/clicks-0");
  await finding.getByRole("button", { name: "Show offset 36" }).click();
  await sees(ui.region("Selected record"), "broker-1/clicks-0 · offset 36");

  await ui.page.goBack();
  const saved = await ui.downloaded(() => ui.press("Save them as a segment"));
  assert.deepEqual(
    [...open(saved).records()].map((it) => it.value),
    lost.map((it) => it.value),
  );
  await ui.press(`Show the ${lost.length} lost records`);
  await ui.status(`${lost.length} records match`);
});

test("a replica that was added is named, and its lost records can be seen", async (t) => {
  const ui = await Inspector.on(t, { folder: join(REPLICAS, "broker-2/clicks-0") });
  await ui.tab("Replicas");
  await ui.pick({ folder: join(REPLICAS, "broker-1/clicks-0") }, ui.page.getByRole("tabpanel"));
  await sees(
    ui.region("Comparison"),
    /Leader clicks-0 \(opened first\).*Follower clicks-0 \(added here\)/,
  );
  await ui.press(/^Show the \d+ lost records/);
  await ui.status(/^\d+ records match$/);
  await ui.list("Records").press("End");
  const last = open(fromDisk(join(REPLICAS, "broker-1/clicks-0"))).inspect().last_offset;
  await sees(ui.region("Selected record"), `offset ${last} `);
  await ui.press("Undo");
  await sees(ui.region("Comparison"), "added here");
});

test("an audit leads to its records, and compares a topic with its copy", async (t) => {
  const folder = repoPath("samples/troubled-topics");
  const ui = await Inspector.on(t, { folder });
  await ui.tab("Audit");
  // Firefox tells of a change only after real keys.
  const type = (label, text) => ui.field(label).pressSequentially(`${text}\n`);
  await type("In the order of", "value.order_id");
  await sees(ui.region("Audit"), "with a higher value.order_id");
  await sees(ui.table("Estimates"), "zstd");
  const copy = ui.region("Compare with a copy");
  await ui.pick({ folder: join(folder, "east.orders-0") }, copy);
  await sees(copy.getByRole("alert"), "several topics");
  await type("The source’s topic", "orders");
  await type("The copy’s topic", "east.orders");
  await sees(copy, /Holes.*the copy 109/);
  const own = ui.region("Audit").getByRole("listitem").filter({ hasText: "10 records of orders" });
  await own.getByRole("button", { name: "Show offset 40" }).click();
  await sees(ui.region("Selected record"), /(?<!\.)orders-1 · offset 40/);
});

test("a schema id leads to its own partition", async (t) => {
  const folder = join(scratch, "two-topics");
  partition(join(folder, "asters-0"), Array(50).fill({ value: "plain" }));
  mkdirSync(join(folder, "deliveries-3"));
  cpSync(repoPath("samples/poison-pills.log"), join(folder, "deliveries-3", segmentName(37)));
  const ui = await Inspector.on(t, { folder });
  await ui.tab("Shape");
  await ui
    .table("Schema ids")
    .filter({ hasText: /^7values/ })
    .getByRole("button")
    .click();
  await sees(ui.region("Selected record"), "deliveries-3 · offset 37");
});

test("each column of the time chart shows its own records", async (t) => {
  const ui = await Inspector.on(t, repoPath("samples/events.log"));
  const times = Array.from(open(readFileSync(repoPath("samples/events.log"))).records(), (it) =>
    Number(it.timestamp),
  );
  const chart = ui.page.getByRole("slider", { name: "Records over time" });
  await ui.tab("Shape");
  const { width } = await chart.boundingBox();
  let checked = 0;
  for (const share of [0.001, 0.2, 0.45, 0.7, 0.99]) {
    const position = { x: width * share + 1, y: 50 };
    await chart.hover({ position });
    const [, records, from] = (await chart.getAttribute("aria-valuetext")).match(
      /^(\d+) records? from (.*)/,
    );
    await chart.click({ position });
    await ui.status(new RegExp(`^${records} records? match(es)?$`));
    if (records !== "0") {
      const shown = (await ui.selected("Records").filter({ hasText: "2023" }).textContent()).match(
        /2023-.*?\.\d{3}/,
      )[0];
      const later = times.filter((it) => it >= Date.parse(`${from}Z`)).toSorted();
      assert.ok(later.slice(0, records).includes(Date.parse(`${shown}Z`)));
      checked += 1;
    }
    await ui.page.goBack();
  }
  assert.ok(checked > 1);
});

test("a click on damage lands at the gap, which the table marks", async (t) => {
  const data = readFileSync(await longSegment(1_500_000));
  const size = data.length / 3000;
  data[1501 * size + 100] ^= 1;
  const path = join(scratch, "one-bad-batch.log");
  writeFileSync(path, data);
  const ui = await Inspector.on(t, path);
  await sees(ui.verdict(), /Damaged(?! so far)/);
  const strip = ui.page.getByRole("slider", { name: "The input from end to end" });
  await strip.click({ position: { x: (await strip.boundingBox()).width / 2 + 2, y: 5 } });
  await sees(ui.selected("Records"), /^751000.*crc-mismatch: offsets 750500–750999$/);
  await sees(ui.region("Annotated bytes"), `Bytes at ${1501 * size}`);
});

test("a jump says only where it has looked", async (t) => {
  const ui = await Inspector.on(t, { folder: BROKER });
  await ui.tab("Records");
  await ui.enter(JUMP, "payments-0 5");
  await sees(ui.region("Selected record"), "payments-0 · offset 5");
  await ui.enter(JUMP, "340");
  await ui.status("No record of payments-0 is at or after offset 340. There is one in:");
  await ui.press("events-0");
  await sees(ui.region("Selected record"), "events-0 · offset 340");

  await ui.enter(JUMP, "nope-0 3");
  await ui.status("The input has no record of nope-0.");
  await ui.enter(JUMP, "events-1");
  await sees(ui.region("Selected record"), "events-1 · offset 0");

  // A time as the page prints it.
  await ui.enter(JUMP, "events-0 0");
  await sees(ui.region("Selected record"), "events-0 · offset 0");
  const [printed] = (await ui.region("Selected record").textContent()).match(/\d{4}-\d\d-.*? UTC/);
  await ui.list("Records").press("ArrowDown");
  await ui.enter(JUMP, printed);
  await sees(ui.region("Selected record"), "events-0 · offset 0");

  await ui.pick(await longSegment(200_000));
  await sees(ui.verdict(), "200,000 records");
  await ui.holdScans();
  await ui.enter("Search", "n77");
  await ui.status(/match so far/);
  await ui.press("Cancel");
  await ui.enter(JUMP, "190000");
  await ui.status("The scan ended before it reached offset 190000.");
});

test("a scan that is shared among workers finds what one alone does", async (t) => {
  const value = (n) =>
    n % 7919 === 0 ? '{"broken": ' : `{"n": ${n}, "pad": "${"x".repeat(300)}"}`;
  const batch = (first) => ({
    records: Array.from({ length: 50 }, (_, n) => ({ value: value(first + n) })),
  });
  const data = build(Array.from({ length: 2800 }, (_, n) => batch(50 * n)));
  data[30_000_000] ^= 1;
  const path = join(scratch, "shared.log");
  writeFileSync(path, data);
  const log = open(data, { onError: "skip" });
  const { groups, records } = explain(log);
  const ui = await Inspector.on(t, path);
  await sees(
    ui.verdict(),
    new RegExp(`Damaged(?! so far).*${records.toLocaleString("en")} records`),
  );
  await ui.tab("Shape");
  for (const { part, count, first_offset } of groups) {
    const row = new RegExp(`^${part}s.*${count.toLocaleString("en")}${first_offset}$`);
    await sees(ui.table("Kinds of keys and values"), row);
  }
  assert.ok(groups.some((it) => it.cause === "bad-json" && it.count > 10));
});

test("a finding's comparison is that of its own partition", async (t) => {
  const ui = await Inspector.on(t, { folder: repoPath("tests/data/replicas/diverged") });
  await sees(ui.region("Comparison"), "clicks-0");
  const findings = ui.verdict().getByRole("listitem");
  await findings
    .filter({ hasText: /follower-truncates.*clicks-1/ })
    .getByRole("button", { name: "Compare replicas…" })
    .click();
  await sees(ui.region("Comparison"), /clicks-1.*Show the 8 lost records/);
});
