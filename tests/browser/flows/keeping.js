/** No work is lost: to Back, to another tab, to a new input, or on the way through a link. */

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import { build, init, open } from "recordscope";
import { readData } from "../../js/corpus.js";
import { repoPath } from "../harness.js";
import { Inspector, inMemory, scratch, sees, site } from "../inspector.js";

await init();
const registered = (id) => JSON.parse(readData(`framing/registry/${id}.json`));
const framed = (id, data) => Buffer.concat([Buffer.of(0, 0, 0, 0, id), Buffer.from(data)]);
const DELIVERY = framed(7, readFileSync(repoPath("samples/unframed-value.bin")));
const contentsOf = (link) => JSON.parse(inflateSync(Buffer.from(link.split("=")[1], "base64url")));

test("Back, Forward and tabs keep filters, the selection, drafts and downloads", async (t) => {
  const ui = await Inspector.onSample(t, "Poison pills");
  await ui.enter("Search", "fern");
  await ui.status(/records match$/);
  await ui.list("Records").press("End");
  await sees(ui.region("Selected record"), "offset 71");
  const [hit] = (await ui.region("Selected record").textContent()).match(/offset \d+ /);
  await ui.press("Filters");
  await ui.field("Has header").fill("half-typ");

  await ui.tab("Schemas");
  await ui.field("Schema text").fill("{ draft");
  await ui.field("Registry URL").fill("http://127.0.0.1:8081");
  await ui.tab("Convert");
  await ui.press("Convert all");
  const converted = await ui.downloaded(() => ui.press(/^Download/));

  await ui.page.goBack();
  assert.equal(await ui.field("Schema text").inputValue(), "{ draft");
  assert.equal(await ui.field("Registry URL").inputValue(), "http://127.0.0.1:8081");
  await ui.page.goBack();
  await sees(ui.region("Selected record"), hit);
  assert.equal(await ui.field("Search").inputValue(), "fern");
  assert.equal(await ui.field("Has header").inputValue(), "half-typ");
  await ui.page.goForward();
  await ui.page.goForward();
  assert.deepEqual(await ui.downloaded(() => ui.press(/^Download/)), converted);

  await ui.tab("Records");
  await sees(ui.region("Selected record"), hit);
  await ui.press("Show all");
  await ui.page.locator('[aria-selected=true][aria-setsize="60"]').waitFor();
  await sees(ui.region("Selected record"), hit);
  await ui.page.goBack();
  await ui.status(/records match$/);
});

test("opening something new can be undone", async (t) => {
  const ui = await Inspector.onSample(t, "Poison pills");
  await ui.enter("Search", "grams = 405");
  await ui.status("1 record matches");
  await ui.paste("Unknown magic byte!");
  await sees(ui.verdict(), "Usual causes");
  await ui.press("Undo");
  await ui.status("1 record matches");
  await sees(ui.selected("Records"), "Avro 7");
});

test("a schema never takes the payload's place", async (t) => {
  const { schema } = registered(7);
  const folder = join(scratch, "protos");
  mkdirSync(folder);
  writeFileSync(join(folder, "README.md"), "# Our messages");
  writeFileSync(join(folder, "pot.proto"), 'syntax = "proto3"; message Pot { string id = 1; }');
  const ui = await Inspector.on(t, inMemory("value.bin", DELIVERY));
  const stays = async () =>
    assert.equal(await ui.page.locator(".input-name strong").textContent(), "value.bin");

  await ui.press("Add schemas");
  await ui.paste(schema);
  await ui.page.waitForFunction((it) => document.querySelector("textarea")?.value === it, schema);
  await stays();
  for (const text of [JSON.stringify(schema), `$ curl registry\n${schema}`, schema.slice(0, -3)]) {
    await ui.tab("Value");
    await ui.paste(text);
    await ui.page.waitForFunction((it) => document.querySelector("textarea")?.value === it, text);
    await stays();
  }
  await ui.pick({ folder });
  await sees(ui.table("Schemas at hand"), "Pot");
  await ui.tab("Value");
  await ui.drop([inMemory("schemas.json", JSON.stringify([registered(7), registered(2)]))]);
  await sees(ui.region("Decoded value"), '"parcel": "seedling"');
  await stays();
});

test("a link has only the schemas that it needs, and survives a reload", async (t) => {
  const log = readData("framing/topics/shipments.log");
  const [{ value }] = open(log).records();
  const ui = await Inspector.on(t, [
    inMemory("one.bin", value),
    inMemory("_schemas.log", readData("framing/topics/_schemas.log")),
  ]);
  await sees(ui.region("Decoded value"), '"origin"');
  const link = await ui.link();
  const ids = contentsOf(link).schemas.map((it) => JSON.parse(it.text).id);
  assert.ok(ids.includes(34) && ids.length === 1 + registered(34).references.length, `${ids}`);

  const other = await Inspector.visit(t);
  await other.page.goto(link);
  await sees(other.region("Decoded value"), '"origin"');
  await other.page.reload();
  await sees(other.region("Decoded value"), '"origin"');
  await other.press("Close");
  assert.equal(other.page.url(), site.url);
});

test("a link keeps the check of JSON, the search and the selection", async (t) => {
  const data = build(
    ['{"n": 1}', '{"n": "two"}', '{"n": 3}'].map((it) => ({ value: framed(9, it) })),
  );
  const schema = '{"type": "object", "properties": {"n": {"type": "integer"}}}';
  const ui = await Inspector.on(t, [inMemory("n.log", data), inMemory("9.json", schema)]);
  await ui.tab("Schemas");
  await ui.field("Check JSON against its JSON Schema").check();
  await ui.tab("Records");
  await ui.enter("Search", "offset >= 1");
  await ui.status("2 records match");
  await ui.list("Records").press("End");
  const other = await Inspector.visit(t);
  await other.page.goto(await ui.link());
  await sees(other.verdict(), "schema-violation");
  await other.status("2 records match");
  await sees(other.region("Selected record"), "offset 2");
});

test("a link of the first release opens", async (t) => {
  const ui = await Inspector.visit(t);
  await ui.page.goto(
    `${site.url}#share=eJwty7EKgDAQA9B_ySxuIrg5-QuidThr0YJW8U4RSv_dQ8yWRxLBdnEbMao-ItDmUKHM6WaLDOIe0W7AcvowGyANqvvhrfKxUhDW2X-7ab1cPvqgNJGQUv3FNtR2BdILk50ieA`,
  );
  await sees(ui.region("Decoded value"), '"ivy"');
});

test("a large value is saved whole, and base64 text can be read as it stands", async (t) => {
  const value = JSON.stringify({ note: "ivy ".repeat(10_000), end: true });
  const ui = await Inspector.on(t, inMemory("large.log", build([{ value }])));
  await sees(ui.region("Selected record"), "This is its start");
  assert.equal(`${await ui.downloaded(() => ui.press("Save the value"))}`, value);

  const text = DELIVERY.toString("base64");
  await ui.paste(text);
  await sees(ui.verdict(), "Needs its schema");
  await ui.press("The text is itself the value");
  await sees(ui.verdict(), "base64-text");
  assert.equal(`${await ui.downloaded(() => ui.press("Save the value’s stored bytes"))}`, text);
});
