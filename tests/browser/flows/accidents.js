/** Lost, doubled and aborted records. */

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { build, open } from "recordscope";
import { fromDisk } from "recordscope/node";
import * as accidents from "../../js/accidents.js";
import { dataPath } from "../../js/corpus.js";
import { repoPath } from "../harness.js";
import { Inspector, scratch, sees } from "../inspector.js";

const EVENTS = 342;

/** The page on a folder, with its final verdict and its Records view. */
async function settled(t, folder) {
  const ui = await Inspector.on(t, { folder });
  await ui.tab("Records");
  await ui.rows("Records").first().waitFor();
  await ui.settle();
  return { ui, headline: await ui.verdict().locator(".headline").textContent() };
}

async function counts(ui, records) {
  await sees(ui.verdict(), new RegExp(`(:|holds) ${records} records in`));
  await sees(ui.page.getByRole("tab"), new RegExp(`^Records\\s*${records}$`));
}

async function goesTo(ui, offset) {
  await ui.enter("Go to an offset or a time", `${offset}`);
  await sees(ui.region("Selected record"), `offset ${offset} `);
  await ui.tab("Fields");
  await sees(ui.fields({ selected: true }), /records\[\d+\]/);
  await ui.page.getByRole("tab", { name: "Record", exact: true }).click();
}

test("a removed segment is a warning by itself, and an error in its directory", async (t) => {
  const alone = await settled(t, accidents.removedSegment(t, { isAlone: true }));
  assert.match(alone.headline, /warning/);
  await sees(alone.ui.verdict(), /missing-offsets.*107/);
  await counts(alone.ui, EVENTS - 120);
  await alone.ui.press("Export");
  await alone.ui.exportAs(0);
  await sees(alone.ui.page.getByRole("dialog"), "missing-offsets");

  const whole = await settled(t, dirname(accidents.removedSegment(t, { isAlone: false })));
  assert.match(whole.headline, /^Not healthy.*has 1 error/);
});

test("copies are named, and each offset has one row", async (t) => {
  for (const folder of [accidents.copyBesideOriginal(t), accidents.agreeingReplicas(t)]) {
    const { ui } = await settled(t, folder);
    await sees(ui.verdict(), "copy-left-out");
    await counts(ui, EVENTS);
    for (const offset of [3, 107, EVENTS - 1]) await goesTo(ui, offset);
    await ui.press("Export");
    const lines = `${await ui.exportAs(0)}`.trim().split("\n");
    assert.deepEqual(
      lines.map((line) => JSON.parse(line).offset),
      [...Array(EVENTS).keys()],
    );
  }
});

test("damage in a replica that is not read is in the verdict, with its bytes", async (t) => {
  const { ui, headline } = await settled(t, accidents.damagedReplica(t));
  assert.match(headline, /^1 error/);
  await counts(ui, EVENTS);
  await sees(ui.verdict(), /crc-mismatch.*broker-2\/events-0/);
  await ui.press(/^Show bytes/);
  await sees(ui.fields(), /base_offset.*107/);
  await sees(ui.page.getByRole("navigation", { name: "Place" }), "broker-2/events-0");
  await ui.press("All partitions");
  await ui.tab("Partitions");
  await sees(ui.rows("Partitions"), /broker-2.*1 error/);
});

test("diverged replicas are not added up, and each can be looked into", async (t) => {
  const { ui, headline } = await settled(t, repoPath("samples/diverged-replicas"));
  assert.match(headline, /diverge/i);
  const replicas = open(fromDisk(repoPath("samples/diverged-replicas"))).partitions();
  await sees(ui.verdict(), /1 partition, in 2 copies.*only the one with the latest epoch/);
  await counts(ui, 49);
  await goesTo(ui, 48);
  for (const replica of replicas) {
    await ui.tab("Partitions");
    await ui.rows("Partitions").filter({ hasText: replica.identity.folder }).click();
    await counts(ui, replica.inspect().records);
    await ui.press("All partitions");
  }
});

test("tiered objects are one partition", async (t) => {
  for (const folder of [accidents.TIERED, dirname(accidents.tieredObjects(t))]) {
    const { ui, headline } = await settled(t, folder);
    assert.match(headline, /^Intact/);
    await sees(ui.verdict(), /15 records.*The partition t-0/);
    await goesTo(ui, 14);
  }
  const { ui, headline } = await settled(t, dataPath("tiered"));
  assert.match(headline, /^Cannot tell/);
  await goesTo(ui, 17);
});

test("a stale page is damage, and the rows are the records around it", async (t) => {
  const folder = accidents.stalePage(t);
  const { ui, headline } = await settled(t, folder);
  assert.match(headline, /^(Damaged|Not healthy)/);
  const log = open(fromDisk(folder), { onError: "skip" });
  const offsets = Array.from(log.records(), (it) => Number(it.offset));
  assert.ok(offsets.length < EVENTS && offsets.every((it, at) => at === 0 || it > offsets[at - 1]));
  await counts(ui, offsets.length);
  await goesTo(
    ui,
    offsets.find((it, at) => it !== at),
  );
});

test("aborted and open records are marked, also where the marker is lost", async (t) => {
  const log = open(fromDisk(join(accidents.BROKER, "payments-0")));
  const all = [...log.records({ control: true })];
  const first = (outcome) => all.find((it) => it.transaction === outcome).offset;
  const { ui, headline } = await settled(t, accidents.lostAbortMarker(t));
  assert.match(headline, /^(Damaged|Not healthy)/);
  for (const outcome of ["aborted", "open", "committed"]) {
    await goesTo(ui, first(outcome));
    await sees(ui.region("Selected record"), outcome);
    const labels = await ui.selected("Records").locator(".badge").allTextContents();
    assert.deepEqual(labels, outcome === "committed" ? [] : [outcome]);
  }

  await ui.press("Export");
  const lines = `${await ui.exportAs(0)}`.trim().split("\n").map(JSON.parse);
  await counts(ui, all.length - 1);
  assert.equal(lines.length, all.length - 1);
  const rows = `${await ui.exportAs(1)}`.trim().split("\r\n").slice(1);
  assert.deepEqual(
    rows.map((row) => row.split(",").slice(-4, -2)),
    lines.map((it) => [it.transaction ?? "", it.control?.type ?? ""]),
  );
});

test("a record is not shown as open because its marker is far away", async (t) => {
  const producer = { producer_id: 7, producer_epoch: 0, transactional: true };
  const filler = { value: "x".repeat(1 << 20) };
  const path = join(scratch, "far-marker.log");
  const items = [
    { ...producer, base_sequence: 0, records: [{ value: "first" }] },
    ...Array(70).fill({ records: [filler] }),
    { marker: "abort", control: { producer_id: 7, producer_epoch: 0 } },
  ];
  writeFileSync(path, build(items));
  const ui = await Inspector.on(t, path);
  await sees(ui.rows("Records"), "first");
  assert.match(await ui.rows("Records").first().textContent(), /aborted/);
});

test("a record that the broker refused is marked", async (t) => {
  const path = dataPath("captures/errors.pcap");
  const records = [...open(fromDisk(path), { onError: "skip" }).records({ control: true })];
  const row = records.findIndex((it) => it.refused);
  const ui = await Inspector.on(t, path);
  await ui.tab("Records");
  await sees(ui.rows("Records").nth(row), "refused");
  await ui.rows("Records").nth(row).click();
  await sees(ui.region("Selected record"), records[row].refused);
});

test("errors that are not listed are counted", async (t) => {
  const flawed = (_, n) => [build([{ offset: n, value: "ivy" }]), Buffer.alloc(30, 0xee)];
  const data = Buffer.concat(Array.from({ length: 1200 }, flawed).flat());
  const folder = join(scratch, "many");
  for (const [name, bytes] of [
    ["bad-0", data],
    ["good-0", build([{ value: "ivy" }])],
  ]) {
    mkdirSync(join(folder, name), { recursive: true });
    writeFileSync(join(folder, name, `${"0".repeat(20)}.log`), bytes);
  }
  assert.match((await settled(t, join(folder, "bad-0"))).headline, /has 1,200 errors/);
  const { ui, headline } = await settled(t, folder);
  assert.match(headline, /has 1,200 errors/);
  await ui.tab("Partitions");
  await sees(ui.rows("Partitions"), /^bad-0.*errors or more/);
  await sees(ui.rows("Partitions"), /^good-0.*open to check/);
});
