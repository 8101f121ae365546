/** The built page in Chromium: `run.mjs 1-MIB.log 1-GIB.log 2-GIB.log`. Prints its figures as JSON. */

import { readFileSync } from "node:fs";
import { init, open } from "recordscope";
import { fromDisk } from "recordscope/node";
import { gzippedDownloads, launch, repoPath, serve } from "../../tests/browser/harness.js";
import { median } from "../node/timing.mjs";

const ROUNDS = 5;
const [small, large, huge] = process.argv.slice(2);
const site = await serve(repoPath("web-demo/dist/site"));

/** Runs `work` on the start screen of a new browser. */
async function withPage(work) {
  const browser = await launch();
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(600_000);
    await page.goto(site.url, { waitUntil: "networkidle" });
    return await work(page, browser);
  } finally {
    await browser.close();
  }
}

const pick = (page, path) => page.locator("input[type=file]").first().setInputFiles(path);

/** Resolves when an element holds the text. Playwright's own waiting would add to the page's tasks. */
const appears = (page, selector, text) =>
  page.evaluate(
    ([selector, text]) =>
      new Promise((resolve) => {
        const look = () =>
          document.querySelector(selector)?.textContent.includes(text) &&
          resolve(performance.now());
        new MutationObserver(look).observe(document.body, {
          subtree: true,
          childList: true,
          characterData: true,
        });
        look();
      }),
    [selector, text],
  );

/** Seconds from choosing the file to its first record in the table. */
async function firstRecords(page, path) {
  await page.evaluate(() => {
    addEventListener("change", () => Object.assign(window, { chosen: performance.now() }), true);
  });
  const [shown] = await Promise.all([appears(page, "[role=option]", "key-"), pick(page, path)]);
  return (shown - (await page.evaluate(() => window.chosen))) / 1000;
}

/** All that was downloaded by the first verdict. */
async function gzippedSize(page) {
  await Promise.all([appears(page, ".verdict h2", "Intact"), pick(page, small)]);
  return gzippedDownloads(page, site.url);
}

/** The renderer's private memory holds the wasm and the JavaScript of the page and all its workers. */
async function watchMemory(browser) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const renderers = processInfo.filter((it) => it.type === "renderer");
  const mib = ({ id }) =>
    readFileSync(`/proc/${id}/status`, "utf8").match(/RssAnon:\s*(\d+)/)[1] / 1024;
  let peak = 0;
  const timer = setInterval(() => {
    peak = Math.max(peak, ...renderers.map(mib));
  }, 20);
  return () => {
    clearInterval(timer);
    return peak;
  };
}

async function scanWhole(page, browser) {
  await page.evaluate(() => {
    window.longest = 0;
    new PerformanceObserver((tasks) => {
      window.longest = Math.max(window.longest, ...tasks.getEntries().map((it) => it.duration));
    }).observe({ type: "longtask" });
  });
  await firstRecords(page, huge);
  const stopWatching = await watchMemory(browser);
  const end = await appears(page, ".verdict h2", "Intact");
  const figures = await page.evaluate(
    (end) => ({ scan: (end - window.chosen) / 1000, longest_task: window.longest / 1000 }),
    end,
  );

  const last = (await page.locator(".verdict dd").first().textContent()).split("–")[1];
  await page
    .getByRole("listbox", { name: "Records" })
    .evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await page
    .getByRole("option")
    .filter({ hasText: new RegExp(`^${last}\\d{4}-.*key-`) })
    .waitFor();
  return { ...figures, memory: stopWatching() };
}

/** Seconds that the same engine takes in Node to check every checksum and parse every record. */
async function bareScan() {
  await init();
  // The first scan brings the file into the page cache, and lets the engine be optimised.
  open(fromDisk(huge)).inspect();
  const start = performance.now();
  open(fromDisk(huge)).inspect();
  return (performance.now() - start) / 1000;
}

try {
  const figures = { gzipped: await withPage(gzippedSize) };
  for (const [name, path] of Object.entries({ small, large })) {
    const times = [];
    while (times.length < ROUNDS) times.push(await withPage((page) => firstRecords(page, path)));
    figures[name] = median(times);
  }
  console.log(
    JSON.stringify({ ...figures, bare: await bareScan(), ...(await withPage(scanWhole)) }),
  );
} finally {
  await site.close();
}
