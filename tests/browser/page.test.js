/** The inspector, as the static site and as the one file opened from file://. */

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { after, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { dataPath, readData } from "../js/corpus.js";
import { segmentOf } from "../js/kafkajs.js";
import { launch, repoPath, serve, visit } from "./harness.js";

const site = await serve(repoPath("web-demo/dist/site"));
const offlineUrl = pathToFileURL(repoPath("web-demo/dist/offline/recordscope.html")).href;
const browser = await launch();
after(() => Promise.all([browser.close(), site.close()]));

const inMemory = (name, bytes) => ({ name, mimeType: "", buffer: Buffer.from(bytes) });
const list = (page, name) => page.getByRole("listbox", { name, exact: true });
const selected = (page, name) => list(page, name).getByRole("option", { selected: true });
const sees = (locator, hasText) => locator.filter({ hasText }).first().waitFor();
const markedText = async (page) =>
  (await page.locator(".hex-text .marked").allTextContents()).join("");

async function openIn(t, url, file) {
  const { page } = await visit(t, browser, url);
  await page.setInputFiles("input[type=file]", file);
  await page.getByRole("region", { name: "Verdict" }).waitFor();
  return page;
}

for (const [form, url] of Object.entries({ site: site.url, offline: offlineUrl })) {
  describe(form, () => {
    test("fields and bytes are linked both ways", async (t) => {
      const page = await openIn(t, url, dataPath("batches/segment-v2-none.log"));
      await sees(page.getByRole("heading"), "No damage found");
      await list(page, "Records").getByText("crate-350").click();
      await sees(page.getByRole("heading"), "Bytes at 208");
      await sees(page.getByRole("complementary"), '"grams":79429');

      await list(page, "Fields").getByText("records[0].key", { exact: true }).click();
      await sees(page.getByRole("status"), "records[0].key · 9 bytes");
      assert.equal(await markedText(page), "crate-350");

      await page.locator(`.hex-bytes [data-at="${208 + 16}"]`).click();
      await sees(selected(page, "Fields"), /^magic2$/);
    });

    test("every sample opens", async (t) => {
      const { page } = await visit(t, browser, url);
      const names = readdirSync(repoPath("samples")).filter((name) => name.endsWith(".log"));
      assert.ok(names.length > 0);
      for (const name of names) {
        await page.getByRole("button", { name, exact: true }).click();
        await selected(page, "Fields").waitFor();
        await page.getByRole("button", { name: "Close" }).click();
      }
    });

    test("markup in data stays text", async (t) => {
      const markup = `<img src="x.png" onerror="document.title='run'"><b>`;
      const data = await segmentOf([
        { key: markup, value: `${markup}\u202e`, headers: { [markup]: markup } },
      ]);
      const page = await openIn(t, url, inMemory(`${markup}.log`, data));
      await sees(page.getByRole("banner"), markup);
      await sees(selected(page, "Records"), markup);
      await sees(list(page, "Fields"), markup);
      await sees(page.getByRole("complementary"), `Header ${markup}`);
      assert.equal(await page.locator("img, b").count(), 0);
      assert.equal(await page.title(), "recordscope");
      assert.ok(!(await page.locator("#app").textContent()).includes("\u202e"));
    });
  });
}

test("the offline page can neither connect nor run another script", async (t) => {
  const { page, trouble } = await visit(t, browser, offlineUrl);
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

test("a dropped file opens, and its records are shown decompressed", async (t) => {
  const { page } = await visit(t, browser, site.url);
  await page.evaluate(
    (bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.log"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    },
    [...readData("batches/segment-v2-zstd.log")],
  );
  await sees(page.getByRole("button", { pressed: true }), "Decompressed");
  assert.match(await markedText(page), /crate-\d+.*"dock"/);

  await page.getByRole("button", { name: "Stored" }).click();
  await sees(selected(page, "Fields"), "base_offset100");
});

test("a finding leads to its bytes, and the intact batches are listed", async (t) => {
  const data = readData("batches/segment-v2-none.log");
  data[300] ^= 1;
  const page = await openIn(t, site.url, inMemory("flipped.log", data));
  await sees(page.getByRole("heading"), "Damaged: 1 error");
  await sees(page.getByRole("listitem"), /crc-mismatch.*Offsets 623–624/);
  await page.getByRole("button", { name: "Show bytes 208–396" }).click();
  await sees(selected(page, "Fields"), "base_offset623");
  await page.getByRole("button", { name: "Batches (3)" }).click();
  await sees(list(page, "Batches"), /621–622.*625–626/);
});

test("a batch whose records cannot be read adds no rows", async (t) => {
  const page = await openIn(t, site.url, dataPath("damaged/v2-zstd.count-high.log"));
  const rows = list(page, "Records").getByRole("option");
  await sees(rows.last(), "crate-");
  await sees(page.getByRole("region", { name: "Verdict" }), `Records${await rows.count()}Offsets`);
});

test("other data is called that", async (t) => {
  const page = await openIn(t, site.url, repoPath("package.json"));
  await sees(page.getByRole("heading"), "Not Kafka data");
  await page.getByText("No records.").waitFor();
});

test("the keyboard reaches the end of a long file", async (t) => {
  const records = Array.from({ length: 120_000 }, (_, index) => ({ value: `number ${index}` }));
  const page = await openIn(t, site.url, inMemory("long.log", await segmentOf(records)));
  await list(page, "Records").press("End");
  await sees(selected(page, "Records"), /^119999.*number 119999/);
  await page.keyboard.press("ArrowUp");
  await sees(page.getByRole("complementary"), "number 119998");
  assert.ok((await list(page, "Records").getByRole("option").count()) < 100);

  await page.getByRole("button", { name: "Previous" }).press("Enter");
  await sees(page.getByRole("complementary"), "number 99999");
  await page.getByRole("button", { name: /^Batches/ }).press("Enter");
  await sees(selected(page, "Fields"), "base_offset");
  for (let byte = 0; byte < 8; byte++) await list(page, "Bytes").press("ArrowRight");
  await sees(selected(page, "Fields"), "length");
});
