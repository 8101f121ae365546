/** Finding records: text, conditions, a click on a field, and the filters of captures and partitions. */

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { build, init, open } from "recordscope";
import { fromDisk } from "recordscope/node";
import { BROKER } from "../../js/accidents.js";
import { dataPath, readLines } from "../../js/corpus.js";
import { Inspector, inMemory, sees } from "../inspector.js";

await init();
const topic = (name) =>
  [`${name}.log`, "_schemas.log"].map((it) => dataPath(`framing/topics/${it}`));
const ORDERS = readLines("framing/topics/orders.expected.jsonl").filter((it) => it.value);
const matches = (ui, count) => ui.status(new RegExp(`^${count} records? match(es)?$`));
function ordersWith(isIt) {
  const { length } = ORDERS.filter((it) => isIt(it.value));
  assert.ok(length > 0 && length < ORDERS.length);
  return length;
}

async function onOrders(t) {
  const ui = await Inspector.on(t, topic("orders"));
  await sees(ui.region("Selected record"), '"state": "PACKED"');
  return ui;
}

test("a search finds what is shown, and a condition needs no whole path", async (t) => {
  const ui = await onOrders(t);
  for (const text of ["PACKED", '"state": "PACKED"']) {
    await ui.enter("Search", text);
    await matches(
      ui,
      ordersWith((it) => it.state === "PACKED"),
    );
    await ui.press("Show all");
  }
  await ui.enter("Search", "total > 190");
  await matches(
    ui,
    ordersWith((it) => Number(it.total) > 190),
  );
  assert.equal(await ui.field("Search").inputValue(), "value.total > 190");

  await ui.enter("Search", "totel > 190");
  await ui.page.getByText("Did you mean value.total?").waitFor();
  await ui.press("Search for it as text");
  await matches(ui, 0);
  assert.equal(await ui.field("Search").inputValue(), "totel > 190");
});

test("a dot is a dot, and a key may be binary", async (t) => {
  const records = ["52.22", "08:52:22", "52022"].map((value, n) => ({
    key: Uint8Array.of(255, 0, n),
    value,
  }));
  const ui = await Inspector.on(t, inMemory("dots.log", build(records)));
  await ui.enter("Search", "52.22");
  await matches(ui, 1);
  await ui.press("Show all");
  await ui.press("Filters");
  await ui.enter("Key is", "ff 00 02");
  await matches(ui, 1);
  await sees(ui.selected("Records"), "52022");
});

test("the search box completes the names of fields", async (t) => {
  const ui = await onOrders(t);
  await ui.field("Search").fill("state = 'PACKED' and quan");
  await sees(ui.rows("Fields"), "value.quantity");
  await ui.field("Search").press("Tab");
  await ui.page.keyboard.type("< 10\n");
  await matches(
    ui,
    ordersWith((it) => it.state === "PACKED" && it.quantity < 10),
  );
});

test("a search without the schemas says what it could not look into", async (t) => {
  const ui = await Inspector.on(t, topic("orders")[0]);
  await ui.enter("Search", "PACKED");
  await ui.page.getByText(/did not decode, so only their stored bytes were searched/).waitFor();
});

test("a click on a field filters by it, adds its column, and counts by it", async (t) => {
  const ui = await onOrders(t);
  const choose = async (field, action) => {
    await ui.region("Selected record").getByTitle(field, { exact: true }).click();
    await ui.press(action);
  };
  const packed = ORDERS.filter((it) => it.value.state === "PACKED");
  await choose("value.quantity", "Add as a column");
  await sees(ui.selected("Records").locator("> span"), /^124$/);
  await choose("value.state", "Filter by it");
  await matches(ui, packed.length);

  await ui.press("Export");
  const lines = `${await ui.exportAs(0)}`.trim().split("\n").map(JSON.parse);
  assert.deepEqual(
    lines.map((it) => it["value.quantity"]),
    packed.map((it) => it.value.quantity),
  );
  const [names, first] = `${await ui.exportAs(1)}`.split("\r\n");
  assert.match(names, /^topic,partition,offset,timestamp,key,value\.quantity,value,/);
  assert.match(first, /^,,0,2024-.*,124,"\{/);
  await ui.press("Close dialog");

  await choose("value.plant", "Count by it");
  const hazel = packed.filter((it) => it.value.plant === "hazel").length;
  await ui
    .rows("Counts")
    .filter({ hasText: new RegExp(`^"hazel"${hazel}`) })
    .click();
  await matches(ui, hazel);
});

test("the filter of every field selects the record that it is from", async (t) => {
  const ui = await Inspector.on(t, topic("shipments"));
  const pane = ui.region("Selected record");
  await sees(pane, '"stage"');
  const names = await pane.locator("pre button").evaluateAll((all) => all.map((it) => it.title));
  assert.ok(names.includes("value.crates.ivy") && names.includes("key"));
  for (const name of names.filter((it) => it !== "value.origin" && it !== "value.crates")) {
    const before = await ui.field("Search").inputValue();
    // The last filter's rows replace the pane when they come, and an open menu with it.
    for (let tries = 0; (await ui.field("Search").inputValue()) === before; tries++) {
      assert.ok(tries < 10, `no filter by ${name}`);
      await pane.getByTitle(name, { exact: true }).click();
      const filter = pane.getByRole("button", { name: "Filter by it" });
      await filter.click({ timeout: 3000 }).catch(() => {});
      await ui.settle();
    }
  }
  assert.match(await ui.field("Search").inputValue(), /value\.origin\.lat = 309\.23 and /);
  await matches(ui, 1);
  await sees(pane, "offset 0");
});

test("a capture's records have their client, and a request leads to its own", async (t) => {
  const path = dataPath("captures/zstd-old-client.pcap");
  const all = [...open(fromDisk(path), { onError: "skip" }).records({ control: true })];
  const last = all.findLast((it) => it.api === "fetch");
  const ui = await Inspector.on(t, path);
  await ui.press("Show the failed requests");
  await sees(ui.selected("Requests"), "UNSUPPORTED_COMPRESSION_TYPE");
  await ui.field("Only with errors").uncheck();
  const calls = [...open(fromDisk(path)).requests()];
  const row = calls.findIndex((it) => it.response_frame === last.frame);
  await ui.status(`${calls.length} requests`);
  for (let at = 0; at < row; at++) await ui.list("Requests").press("ArrowDown");
  await ui.press("Show its records");
  await sees(ui.region("Selected record"), `fetch by ${last.client_id} · frame ${last.frame}`);
  await sees(ui.selected("Records"), `fetch${last.client_id}`);

  await ui.press("Filters");
  await ui.field("Direction").selectOption("Fetched");
  await matches(ui, all.filter((it) => it.api === "fetch").length);
  await ui.field("Direction").selectOption("Both");
  await ui.field("Client").selectOption(all[0].client_id);
  await matches(ui, all.filter((it) => it.client_id === all[0].client_id).length);
});

test("transactions have totals, and there are filters for isolation and deleted records", async (t) => {
  const log = open(fromDisk(join(BROKER, "payments-0")), { onError: "skip" });
  const all = [...log.records({ control: true })];
  const markers = (type) => all.filter((it) => it.control?.type === type).length;
  const ui = await Inspector.on(t, { folder: BROKER });
  await ui.list("Partitions").getByText("payments-0").click();
  await sees(ui.verdict(), `${markers("commit")} commits and ${markers("abort")} aborts`);
  await ui.press("Filters");
  await ui.field("Only what read_committed gets").check();
  await matches(ui, [...log.records({ isolation: "read_committed" })].length);
  await ui.verdict().getByTitle("Count them by outcome").click();
  const aborted = all.filter((it) => it.transaction === "aborted" && !it.control).length;
  await sees(ui.rows("Counts"), new RegExp(`^"aborted"${aborted}`));

  const count = (log, filters) => [...log.records({ control: true, ...filters })].length;
  const trimmed = open(fromDisk(BROKER), { onError: "skip" })
    .partitions()
    .find((it) => count(it, { includeDeleted: true }) > count(it));
  await ui.press("All partitions");
  await ui.field("Filter by name").fill(trimmed.identity.folder);
  await ui.rows("Partitions").first().click();
  await ui.press("Filters");
  await ui.field("Deleted records too").check();
  await matches(ui, count(trimmed, { includeDeleted: true }));
});

test("a name with a dash needs no quotes", async (t) => {
  const records = [1, 6, 7].map((n) => ({
    value: `{"order-id": ${n}}`,
    headers: [["trace-id", `t${n}`]],
  }));
  const ui = await Inspector.on(t, inMemory("orders.log", build(records)));
  await sees(ui.verdict(), "Intact");
  await ui.field("Search").fill("ord");
  await sees(ui.rows("Fields"), 'value."order-id"');
  await ui.enter("Search", "order-id > 5");
  await matches(ui, 2);
  await ui.enter("Search", "trace-id = 't1'");
  await matches(ui, 1);
  await ui.enter("Search", "trace-id = t1");
  await sees(ui.page.getByRole("alert"), /^the search box: .*put text in/i);
});
