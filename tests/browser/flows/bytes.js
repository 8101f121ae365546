/** The field tree and the hex view. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { dataPath, readData } from "../../js/corpus.js";
import { Inspector, inMemory, offlineUrl, sees, site } from "../inspector.js";

for (const [form, url] of Object.entries({ site: site.url, offline: offlineUrl })) {
  test(`fields and bytes are linked both ways (${form})`, async (t) => {
    const ui = await Inspector.on(t, dataPath("batches/segment-v2-none.log"), url);
    await ui.list("Records").getByText("crate-350").click();
    await sees(ui.region("Selected record"), '"grams": 79429');
    await sees(ui.region("Annotated bytes"), "Batch at 208");

    await ui.tab("Fields");
    await ui
      .fields()
      .filter({ hasText: /^keycrate-350/ })
      .click();
    await sees(ui.page.getByRole("status"), "records[0].key · 9 bytes");
    assert.equal(await ui.marked(), "crate-350");

    await ui.page.locator(`.hex-bytes [data-at="${208 + 16}"]`).click();
    await sees(ui.fields({ selected: true }), /^magic2$/);
    await ui.list("Bytes").press("ArrowRight");
    await sees(ui.fields({ selected: true }), /^crc/);
    await ui.page.getByRole("tree").press("ArrowLeft");
    await sees(ui.page.getByRole("status"), "header · 61 bytes at 208–268");
  });
}

test("compressed records are shown decompressed, and as stored", async (t) => {
  const ui = await Inspector.on(t, dataPath("batches/segment-v2-zstd.log"));
  await sees(ui.page.getByRole("tab", { selected: true }), "Decompressed");
  await ui.page.locator(".hex-text .marked").first().waitFor();
  assert.match(await ui.marked(), /crate-\d+.*"dock"/);
  await ui.tab("Stored");
  await sees(ui.fields({ selected: true }), "base_offset100");
});

test("a byte leads to its Protobuf field", async (t) => {
  const ui = await Inspector.on(t, dataPath("framing/topics/shipments.log"));
  await ui.tab("Schemas");
  await ui.pick({ folder: dataPath("framing/registry") }, ui.page.getByRole("tabpanel"));
  await ui.tab("Records");
  await sees(ui.selected("Records"), "Protobuf 34");
  await ui.page.locator(".hex-text .marked").getByText("f", { exact: true }).first().click();
  await sees(ui.page.getByRole("status"), "records[0].value.origin.name");
  assert.match(await ui.marked(), /fern$/);
});

test("a finding leads to its bytes, and the intact batches are listed", async (t) => {
  const data = readData("batches/segment-v2-none.log");
  data[300] ^= 1;
  const ui = await Inspector.on(t, inMemory("flipped.log", data));
  await sees(ui.verdict(), /Damaged.*has 1 error.*crc-mismatch.*offsets 623–624/);
  await ui.press("Show bytes 208–396");
  await sees(ui.fields(), "base_offset623");
  await ui.tab("Batches");
  await sees(ui.list("Batches"), /621–622.*625–626/);
  assert.equal(await ui.rows("Batches").count(), 3);
});

test("a poison pill leads to its record", async (t) => {
  const ui = await Inspector.onSample(t, "Poison pills");
  await ui.press("Show offset 56");
  await sees(ui.region("Selected record"), /offset 56.*bare-avro.*"parcel"/s);
});

test("a lone JSON value keeps its digits and the order of its keys", async (t) => {
  const json = '{"b":12345678901234567.89,"10":1.10,"2":1e400,"b":-0}';
  const ui = await Inspector.on(t, inMemory("value.bin", `\0\0\0\0\x07${json}`));
  const shown = async (locator) => (await locator.textContent()).replace(/\s/g, "");
  assert.equal(await shown(ui.region("Decoded value").locator("pre")), json);
  await ui.tab("Schemas");
  await ui.field("Schema text").fill('{"type": "object"}');
  await ui.press("Add schema");
  await sees(ui.verdict(), "Readable");
  await ui.tab("Value");
  await sees(ui.fields(), '{"b": 12345678901234567.89, "10": 1.10, "2": 1e400, "b": -0}');
});
