/** A real browser, and a loopback server for built files. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { chromium, firefox } from "playwright-core";
import { preview } from "vite";

export const repoPath = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const IS_FIREFOX = process.env.BROWSER_UNDER_TEST === "firefox";

export function launch() {
  const variable = IS_FIREFOX ? "FIREFOX" : "CHROMIUM";
  const executablePath = process.env[variable];
  assert.ok(
    executablePath,
    `set ${variable} to the browser's path, or run \`cargo xtask test browser\``,
  );
  // Playwright 1.65 sends a command that Debian's Firefox lacks, so package.json stays before it.
  if (IS_FIREFOX) return firefox.launch({ executablePath, channel: "moz-firefox" });
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Serves a folder of built files under a sub-path. */
export async function serve(outDir) {
  const server = await preview({
    configFile: false,
    base: "/some/where/",
    build: { outDir },
    preview: { host: "127.0.0.1", port: 0 },
  });
  return { url: server.resolvedUrls.local[0], close: () => server.close() };
}

/** Opens a page that fails the test if it logs an error or asks for anything outside `url`. */
export async function visit(test, browser, url) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(60_000);
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
  page.context().on("request", (request) => {
    const isOwn = [url, "blob:", "data:"].some((prefix) => request.url().startsWith(prefix));
    if (!isOwn) trouble.push(`request to ${request.url()}`);
  });
  test.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  if (process.env.SLOW_WORKERS) await page.addInitScript(delayAnswers, +process.env.SLOW_WORKERS);
  await page.goto(url);
  return { page, trouble };
}

/** Holds each answer of a worker for up to `most` ms, in order, as a busy machine would. */
function delayAnswers(most) {
  window.Worker = class extends Worker {
    constructor(...args) {
      super(...args);
      let queue = Promise.resolve();
      this.addEventListener("message", (event) => {
        if (!event.isTrusted) return;
        event.stopImmediatePropagation();
        queue = queue
          .then(() => new Promise((resolve) => setTimeout(resolve, Math.random() * most)))
          .then(() => this.dispatchEvent(new MessageEvent("message", { data: event.data })));
      });
    }
  };
}

/** The gzipped size of all that a page has downloaded from the built site at `url`. */
export async function gzippedDownloads(page, url) {
  const urls = await page.evaluate(() =>
    performance.getEntriesByType("resource").map((it) => it.name),
  );
  const own = urls.filter((it) => it.startsWith(url)).map((it) => it.slice(url.length));
  assert.ok(own.some((file) => file.endsWith(".wasm")));
  const size = (file) => gzipSync(readFileSync(repoPath(`web-demo/dist/site/${file}`))).length;
  return ["index.html", ...own].reduce((sum, file) => sum + size(file), 0);
}
