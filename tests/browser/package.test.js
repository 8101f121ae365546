/** The npm package, bundled by Vite with no configuration, reading Files in a worker. */

import assert from "node:assert/strict";
import { closeSync, mkdtempSync, openSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { build } from "vite";
import { dataPath, expectedBatches, goodFiles, readData } from "../js/corpus.js";
import { launch, repoPath, serve, visit } from "./harness.js";

const scratch = mkdtempSync(join(tmpdir(), "recordscope-"));
const outDir = join(scratch, "app");
await build({
  root: repoPath("tests/browser/app"),
  base: "./",
  logLevel: "warn",
  build: { outDir, emptyOutDir: true },
});
const site = await serve(outDir);
const browser = await launch();
after(async () => {
  await Promise.all([browser.close(), site.close()]);
  rmSync(scratch, { recursive: true });
});

async function pick(t, paths) {
  const { page } = await visit(t, browser, site.url);
  await page.setInputFiles("input", paths);
  return page;
}

test("every good file gives its expected lines", async (t) => {
  const page = await pick(t, goodFiles.map(dataPath));
  // One string crosses the debugging protocol much faster than many objects.
  const lines = JSON.parse(
    await page.evaluate(async () => JSON.stringify(await inWorker("lines"))),
  );
  for (const file of goodFiles)
    assert.deepEqual(lines[basename(file)], expectedBatches(file), file);
});

test("batches are found beyond 2 GiB", async (t) => {
  const name = "batches/segment-v2-none.log";
  const data = readData(name);
  const positions = expectedBatches(name).map((batch) => Number(batch.position));
  const hole = 2 ** 31;
  const path = join(scratch, "sparse.log");
  const file = openSync(path, "w");
  writeSync(file, data.subarray(0, positions[1]));
  writeSync(file, data, positions[1], data.length - positions[1], positions[1] + hole);
  closeSync(file);

  const page = await pick(t, path);
  assert.deepEqual(
    await page.evaluate(() => inWorker("positions")),
    positions.map((position) => position && position + hole),
  );
});

test("a File outside a worker gets advice", async (t) => {
  const page = await pick(t, dataPath(goodFiles[0]));
  await assert.rejects(
    page.evaluate(() => openOnMainThread()),
    /only inside a worker/,
  );
});
