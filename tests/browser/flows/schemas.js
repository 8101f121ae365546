/** Schemas by paste, by drop and from a registry. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { build, init } from "recordscope";
import { dataPath, readData } from "../../js/corpus.js";
import { repoPath } from "../harness.js";
import { Inspector, inMemory, offlineUrl, sees, site } from "../inspector.js";

const registered = (id) => JSON.parse(readData(`framing/registry/${id}.json`));

test("a wanted id is asked for by number, and a pasted schema takes it", async (t) => {
  const ui = await Inspector.on(t, repoPath("samples/poison-pills.log"));
  await sees(ui.selected("Records"), "needs schema 7");
  await sees(ui.verdict(), /Schemas 7, 100777 are wanted/);
  await ui.press("Add schemas");
  assert.equal(await ui.field("Its id, if it has one").inputValue(), "7");
  await ui.field("Schema text").fill('{"type": ');
  await ui.press("Add schema");
  await sees(ui.page.getByRole("alert"), "cannot read schemas");
  await ui.field("Schema text").fill(registered(7).schema);
  await ui.press("Add schema");
  await sees(ui.table("Schemas at hand"), /^7example.nursery.DeliveryAvro/);
  await ui.tab("Records");
  await sees(ui.selected("Records"), /Avro 7\{"parcel": "seedling"/);
});

test("a dropped segment of _schemas decodes a topic, offline too", async (t) => {
  const ui = await Inspector.on(t, dataPath("framing/topics/orders.log"), offlineUrl);
  await ui.tab("Schemas");
  assert.equal(await ui.field("Registry URL").count(), 0);
  await ui.drop(
    [inMemory("0.log", readData("framing/topics/_schemas.log"))],
    "[role=tabpanel] .fill",
  );
  await sees(ui.table("Schemas at hand"), "orders-value");
  await ui.tab("Records");
  await sees(ui.selected("Records"), /"shop": "tunnel-2".*"quantity": 124/);
});

/** Answers for ids and versions from the test data, and lists what it was asked. */
async function startRegistry(t) {
  const registry = { paths: [], allowed: undefined };
  const [reference] = registered(34).references;
  const server = createServer((request, response) => {
    registry.paths.push(request.url);
    const id = request.url.match(/^\/schemas\/ids\/(\d+)\?subject=shipments-value$/)?.[1];
    const isReference = decodeURIComponent(request.url).startsWith(
      `/subjects/${reference.subject}/`,
    );
    const found = isReference
      ? [31, 32, 33, 35, 36].map(registered).find((it) => it.subject === reference.subject)
      : id &&
        existsSync(dataPath(`framing/registry/${id}.json`)) && { ...registered(id), id: undefined };
    response.writeHead(
      found ? 200 : 404,
      registry.allowed ? { "Access-Control-Allow-Origin": registry.allowed } : {},
    );
    response.end(
      JSON.stringify(found || { error_code: request.url.startsWith("/nowhere") ? 404 : 40403 }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(registry, { url: `http://127.0.0.1:${server.address().port}` });
}

test("a registry is asked only on request, and its CORS refusal is explained", async (t) => {
  const registry = await startRegistry(t);
  const { origin } = new URL(site.url);
  const ui = await Inspector.on(t, dataPath("framing/topics/shipments.log"));
  await ui.press("Add schemas");
  await ui.field("Registry URL").fill(registry.url);
  assert.deepEqual(registry.paths, []);
  await ui.press("Fetch");
  await sees(ui.region("Fetch from a registry"), `access.control.allow.origin=${origin}`);
  await sees(ui.region("Fetch from a registry"), "access.control.allow.headers=Authorization");

  registry.allowed = origin;
  await ui.field("Registry URL").fill(`${registry.url}/nowhere`);
  await ui.press("Fetch");
  await sees(ui.page.getByRole("alert"), "404, but not as a schema registry does");

  registry.paths.length = 0;
  await ui.field("Registry URL").fill(registry.url);
  await ui.press("Fetch");
  await sees(ui.page.getByRole("status"), "Fetched");
  await ui.tab("Records");
  await sees(ui.selected("Records"), /Protobuf 34\{"shipment_id": "seedling"/);
  assert.ok(registry.paths.every((path) => /^\/(schemas\/ids|subjects)\//.test(path)));
  const others = ui.trouble
    .splice(0)
    .filter((it) => !it.includes(registry.url) && !it.includes("Failed to load"));
  assert.deepEqual(others, []);
});

test("each way in which a registry fails is told apart, and waiting can be cancelled", async (t) => {
  const server = createServer((request, response) => {
    const [, how] = request.url.split("/");
    if (how === "hangs") return;
    response.writeHead(how === "down" ? 503 : 200, { "Access-Control-Allow-Origin": "*" });
    response.end('{"status": "up"}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const ui = await Inspector.on(t, dataPath("framing/topics/shipments.log"));
  await ui.press("Add schemas");
  async function fails(path, reason) {
    await ui.enter("Registry URL", url + path);
    await sees(ui.page.getByRole("alert"), reason);
    assert.doesNotMatch(await ui.region("Fetch from a registry").textContent(), /CORS|Fetched/);
  }
  await ui.field("Registry URL").fill(`${url}/hangs`);
  await ui.press("Fetch");
  await ui.region("Fetch from a registry").getByRole("button", { name: "Cancel" }).click();
  await ui.status("Cancelled");
  await fails("/hangs", "has not answered in 10 seconds");
  await fails("/down", "answered 503");
  await fails("/other", "answered 200, but not as a schema registry does");
  server.close().closeAllConnections();
  await fails("", "cannot be reached");
  ui.trouble.length = 0;
});

test("keys are one column, whose format can be stated", async (t) => {
  await init();
  const keys = [
    [65, 66, 67, 68],
    [0, 0, 0, 1],
    [1, 49, 45, 0],
  ];
  const log = build(keys.map((key) => ({ key: Uint8Array.from(key), value: "a" })));
  const ui = await Inspector.on(t, [inMemory("numbers.log", log)]);
  await sees(ui.selected("Records"), "1094861636");
  await sees(ui.verdict(), /Keys\s*int32/);
  await ui.tab("Schemas");
  await ui.field("Key format").selectOption({ label: "text" });
  await ui.tab("Records");
  await sees(ui.selected("Records"), "ABCD");
});

test("a second registry's schemas take the place of the first's", async (t) => {
  const server = createServer((request, response) => {
    const [, stage, ...path] = request.url.split(/[/?]/);
    const fields = [{ name: stage, type: "string" }];
    const schema = JSON.stringify({ type: "record", name: "Pot", fields });
    const isAsked = path.join("/").startsWith("schemas/ids/7");
    response.writeHead(isAsked ? 200 : 404, { "Access-Control-Allow-Origin": "*" });
    response.end(JSON.stringify(isAsked ? { schema } : { error_code: 40401 }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const ui = await Inspector.on(t, inMemory("value.bin", Buffer.from("\0\0\0\0\x07\x08fern")));
  for (const stage of ["staging", "production"]) {
    await ui.tab("Schemas");
    await ui.field("Registry URL").fill(`http://127.0.0.1:${server.address().port}/${stage}`);
    await ui.press("Fetch");
    await ui.status("Fetched 1 schema.");
    await ui.page.getByText("At hand (1)").waitFor();
    await ui.tab("Value");
    await sees(ui.region("Decoded value"), `"${stage}": "fern"`);
  }
  ui.trouble.length = 0;
});
