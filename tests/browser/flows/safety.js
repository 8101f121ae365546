/** Privacy, hostile data, failures and accessibility. */

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { dataPath } from "../../js/corpus.js";
import { segmentOf } from "../../js/kafkajs.js";
import { Inspector, inMemory, offlineUrl, sees, site } from "../inspector.js";

/** Shows each view of the open input, and calls `look` once its work is done. */
async function tour(ui, look, most = Infinity) {
  const tabs = ui.page.getByRole("tablist", { name: "Views" }).getByRole("tab");
  await ui.verdict().getByRole("heading").first().waitFor();
  for (const tab of (await tabs.count()) > 0 ? (await tabs.all()).slice(0, most) : [undefined]) {
    await tab?.click();
    await ui.settle();
    await look((await tab?.textContent()) ?? "the only view");
  }
}

for (const [form, url] of Object.entries({ site: site.url, offline: offlineUrl })) {
  test(`markup in data stays text, and no request leaves the page (${form})`, async (t) => {
    const markup = `<img src="x.png" onerror="document.title='run'"><b>`;
    const data = await segmentOf([
      { key: markup, value: `${markup}\u202e`, headers: { [markup]: markup } },
    ]);
    const ui = await Inspector.visit(t, url);
    const requests = [];
    ui.page.context().on("request", (it) => requests.push(`${it.method()} ${it.url()}`));
    await ui.pick(inMemory(`${markup}.log`, data));
    await sees(ui.page.getByRole("banner"), markup);
    await sees(ui.selected("Records"), markup);
    await sees(ui.region("Selected record"), `${markup} = ${markup}`);
    await ui.tab("Fields");
    await sees(ui.fields(), markup);
    await tour(ui, async (view) => {
      assert.equal(await ui.page.locator("img, b").count(), 0, view);
      assert.ok(!(await ui.page.locator("#app").textContent()).includes("\u202e"), view);
    });
    assert.equal(await ui.page.title(), "recordscope");
    const isOwn = (it) =>
      it.startsWith("GET blob:") ||
      (form === "site" && /^GET .*\/assets\/engine[\w-]+\.wasm$/.test(it));
    assert.deepEqual(
      requests.filter((it) => !isOwn(it)),
      [],
    );
  });
}

test("the offline page can neither connect nor run another script", async (t) => {
  const { page, trouble } = await Inspector.visit(t, offlineUrl);
  const blocked = await page.evaluate(async (url) => {
    const violation = () =>
      new Promise((resolve) => {
        document.addEventListener("securitypolicyviolation", (event) =>
          resolve(event.effectiveDirective),
        );
      });
    const connection = violation();
    fetch(url).catch(() => {});
    const directives = [await connection];
    const script = violation();
    document.body.append(Object.assign(document.createElement("script"), { text: "0" }));
    return [...directives, await script];
  }, site.url);
  assert.deepEqual(blocked, ["connect-src", "script-src-elem"]);
  assert.ok(trouble.splice(0).every((message) => /Content Security Policy/.test(message)));
});

test("a failure in the engine is shown, and a new worker takes over", async (t) => {
  const ui = await Inspector.on(t, dataPath("batches/segment-v2-none.log"));
  await sees(ui.verdict(), "Intact");
  await sees(ui.region("Selected record"), "offset 621");
  for (const worker of ui.page.workers()) {
    const trap = () => {
      FileReaderSync.prototype.readAsArrayBuffer = TextDecoder.prototype.decode = () => {
        throw new WebAssembly.RuntimeError("unreachable");
      };
    };
    // A scan's worker may just be ending.
    await worker.evaluate(trap).catch(() => {});
  }
  await ui.list("Records").press("ArrowDown");
  await sees(ui.page.getByRole("alert"), "The engine failed (unreachable) and was restarted");
  await ui.press("Try again");
  await sees(ui.region("Selected record"), "offset 622");
});

/** The serious violations of axe-core, and whatever is too wide for the window. */
async function faultsOf(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  return page.evaluate(async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"] });
    const serious = violations.filter((it) => ["serious", "critical"].includes(it.impact));
    const boxes = [...document.querySelectorAll("html, .page, .verdict, .tabs, .heading")];
    return [
      ...serious.map((it) => `${it.id}: ${it.nodes[0].html} ${it.nodes[0].failureSummary}`),
      ...boxes
        .filter((it) => it.scrollWidth > it.clientWidth)
        .map((it) => `too wide: ${it.className}`),
    ];
  });
}

for (const colorScheme of ["light", "dark"]) {
  test(`every view fits 1024 pixels and passes axe-core (${colorScheme})`, async (t) => {
    const ui = await Inspector.visit(t);
    await ui.page.setViewportSize({ width: 1024, height: 720 });
    await ui.page.emulateMedia({ colorScheme });
    const check = async (view) => assert.deepEqual(await faultsOf(ui.page), [], view);
    await check("start");
    await ui.press(/^Poison pills/);
    await sees(ui.verdict(), /Poison pills(?! so far).*7 payloads/);
    await ui.tab("Fields");
    await tour(ui, check);
    for (const title of ["Diverged replicas", "A capture"]) {
      await ui.press("Close");
      await ui.press(new RegExp(`^${title}`));
      await sees(ui.verdict(), /requests|Diverged/);
      await tour(ui, check, 2);
    }
    await ui.pick({ folder: dataPath("logdir/broker-1") });
    await sees(ui.verdict(), /A folder of \d+ partitions/);
    await tour(ui, check, 2);
    await ui.paste("Unknown magic byte!");
    await sees(ui.verdict(), "unknown-magic-byte");
    await ui.press("Share");
    await check("a message, and a dialog");
  });
}

test("the theme can be switched", async (t) => {
  const ui = await Inspector.visit(t);
  const background = () => ui.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await ui.press("Switch between light and dark");
  assert.notEqual(await background(), light);
});
