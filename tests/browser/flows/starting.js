/** Every way in, and the verdict that comes first. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { dataPath, readData } from "../../js/corpus.js";
import { gzippedDownloads, repoPath } from "../harness.js";
import { Inspector, inMemory, longSegment, offlineUrl, sees, site } from "../inspector.js";

const VERDICTS = {
  "The header incident": /Intact.*1 record has headers/,
  "Poison pills": /Poison pills.*7 payloads.*plain-json.*offset 51/,
  "A damaged segment": /Damaged.*has 1 error.*crc-mismatch.*offsets 716–726/,
  "Diverged replicas": /Diverged.*offset 36/,
  "A capture": /Capture.*38 requests.*Requests failed with UNSUPPORTED_COMPRESSION_TYPE/,
};

for (const [form, url] of Object.entries({ site: site.url, offline: offlineUrl })) {
  test(`each sample shows its verdict (${form})`, async (t) => {
    const ui = await Inspector.visit(t, url);
    for (const [title, verdict] of Object.entries(VERDICTS)) {
      await ui.press(new RegExp(`^${title}`));
      await sees(ui.verdict(), verdict);
      await ui.press("Close");
    }
  });
}

test("a dropped file opens, and another takes its place", async (t) => {
  const ui = await Inspector.visit(t);
  await ui.drop([inMemory("one.log", readData("batches/segment-v2-zstd.log"))]);
  await sees(ui.verdict(), /Intact.*10 records.*Offsets100–109/);
  await ui.drop([inMemory("two.log", Buffer.alloc(4096, 0xfe))]);
  await sees(ui.verdict(), "Not Kafka data");
  await ui.page.getByText("No records.").waitFor();
});

test("a pasted error message is explained", async (t) => {
  const ui = await Inspector.visit(t);
  await ui.paste(
    "org.apache.kafka.common.errors.SerializationException: Unknown magic byte!\n\tat x.Y",
  );
  await sees(ui.verdict(), /unknown-magic-byte.*Usual causes.*What to do/);
});

test("what is pasted in the page's first moment is taken", async (t) => {
  const ui = await Inspector.visit(t);
  await ui.page.addInitScript(() => {
    document.addEventListener("DOMContentLoaded", () => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text", "Unknown magic byte!");
      document.body.dispatchEvent(
        Object.assign(new Event("paste", { bubbles: true }), { clipboardData }),
      );
    });
  });
  await ui.page.reload();
  await sees(ui.verdict(), "unknown-magic-byte");
});

test("the first records and the verdict come while the scan goes on", async (t) => {
  const ui = await Inspector.visit(t);
  await ui.holdScans();
  await ui.pick(await longSegment(200_000));
  await sees(ui.selected("Records"), /^0.*n0/);
  await sees(ui.verdict(), /No damage so far.*Reading: [\d.]+ KiB of [\d.]+ MiB/);
  await ui.press("Cancel");
  await sees(ui.verdict(), /in the part that was read.*Stopped after/);
});

test("the first verdict needs only the reading engine, and converting loads the full one", async (t) => {
  const ui = await Inspector.on(t, dataPath("batches/segment-v2-none.log"));
  const engines = () =>
    ui.page.evaluate(
      () =>
        performance.getEntriesByType("resource").filter((it) => it.name.endsWith(".wasm")).length,
    );
  await sees(ui.verdict(), "Intact");
  assert.equal(await engines(), 1);
  await ui.tab("Convert");
  await sees(ui.table("Before and after"), "79429");
  assert.equal(await engines(), 2);
});

test("all that the first verdict needs is under 1 MB gzipped", async (t) => {
  if (process.env.QUICK_WASM) {
    console.log("SKIPPED: the size of the first load, as QUICK_WASM is set");
    return t.skip();
  }
  const ui = await Inspector.on(t, dataPath("batches/segment-v2-none.log"));
  await sees(ui.verdict(), "Intact");
  const size = await gzippedDownloads(ui.page, site.url);
  t.diagnostic(`the first load is ${size} bytes`);
  assert.ok(size < 1_000_000, `${size} bytes`);
});

test("a link is made on request, and opens the same payload with its schema", async (t) => {
  const ui = await Inspector.on(t, [
    repoPath("samples/unframed-value.bin"),
    repoPath("samples/schemas/7.json"),
  ]);
  await sees(ui.verdict(), "bare-avro");
  const value = await ui.region("Decoded value").textContent();
  const link = await ui.link();
  assert.ok(link.startsWith(`${site.url}#`));
  assert.equal(ui.page.url(), site.url);

  const other = await Inspector.visit(t);
  await other.page.goto(link.slice(0, -20));
  await sees(other.page.getByRole("alert"), "cut short");
  await other.page.goto("about:blank");
  // Firefox logs that the cut stream ends early.
  assert.ok(other.trouble.splice(0).every((it) => it.includes("stream end")));
  await other.page.goto(link);
  await sees(other.verdict(), "bare-avro");
  assert.equal(await other.region("Decoded value").textContent(), value);
});
