/** The built inspector, and the ways in which a user finds things in it. */

import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { segmentOf } from "../js/kafkajs.js";
import { IS_FIREFOX, launch, repoPath, serve, visit } from "./harness.js";

export const site = await serve(repoPath("web-demo/dist/site"));
export const offlineUrl = pathToFileURL(repoPath("web-demo/dist/offline/recordscope.html")).href;
export const browser = await launch();
export const scratch = mkdtempSync(join(tmpdir(), "recordscope-"));
after(async () => {
  await Promise.all([browser.close(), site.close()]);
  rmSync(scratch, { recursive: true });
});

export const inMemory = (name, bytes) => ({ name, mimeType: "", buffer: Buffer.from(bytes) });
export const sees = (locator, hasText) => locator.filter({ hasText }).first().waitFor();

export class Inspector {
  static async visit(t, url = site.url) {
    return Object.assign(new Inspector(), await visit(t, browser, url));
  }

  /** With files or a folder opened by the picker. */
  static async on(t, files, url) {
    const ui = await Inspector.visit(t, url);
    await ui.pick(files);
    return ui;
  }

  static async onSample(t, title, url) {
    const ui = await Inspector.visit(t, url);
    await ui.press(new RegExp(`^${title}`));
    return ui;
  }

  verdict = () => this.region("Verdict");
  region = (name) => this.page.getByRole("region", { name, exact: true });
  list = (name) => this.page.getByRole("listbox", { name, exact: true });
  rows = (name) => this.list(name).getByRole("option");
  selected = (name) => this.list(name).getByRole("option", { selected: true });
  fields = (options) => this.page.getByRole("treeitem", options);
  table = (name) => this.page.getByRole("table", { name }).getByRole("row");
  field = (name) => this.page.getByLabel(name, { exact: true });
  press = (name) => this.page.getByRole("button", { name, exact: true }).first().click();
  tab = (name) => this.page.getByRole("tab", { name: new RegExp(`^${name}`) }).click();
  marked = async (column = "text") =>
    (await this.page.locator(`.hex-${column} .marked`).allTextContents()).join("");

  /** Waits until nothing is being read. */
  settle = () =>
    this.page.waitForFunction(() => !document.querySelector("progress, .loading, .icon-busy"));
  status = (text) => sees(this.page.getByRole("status"), text);

  pick(files, within = this.page) {
    if (files.folder && IS_FIREFOX) return pickInFirefox(files.folder, within);
    const inputs = files.folder ? "[webkitdirectory]" : ":not([webkitdirectory])";
    return within
      .locator(`input[type=file]${inputs}`)
      .first()
      .setInputFiles(files.folder ?? files);
  }

  async enter(label, text) {
    await this.field(label).fill(text);
    await this.field(label).press("Enter");
  }

  /** Drops files, given as `{name, buffer}`, on an element. */
  drop(files, selector = "body") {
    const given = files.map(({ name, buffer }) => [name, [...buffer]]);
    return this.page.locator(selector).evaluate((target, given) => {
      const dataTransfer = new DataTransfer();
      for (const [name, bytes] of given)
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      target.dispatchEvent(
        new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }),
      );
    }, given);
  }

  /** Drops what is on disk, folders too. Only Chromium can be told to. */
  async dropPaths(files) {
    const session = await this.page.context().newCDPSession(this.page);
    const data = { items: [], files, dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"])
      await session.send("Input.dispatchDragEvent", { type, x: 20, y: 20, data });
  }

  /** The link that Share makes. */
  async link() {
    await this.press("Share");
    await this.page.waitForFunction(() => document.querySelector("dialog textarea").value);
    return this.field("Link").inputValue();
  }

  /** Pastes with no field in focus. */
  paste(text) {
    return this.page.evaluate((text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text", text);
      // Firefox's ClipboardEvent takes no data from a script.
      document.body.dispatchEvent(
        Object.assign(new Event("paste", { bubbles: true }), { clipboardData }),
      );
    }, text);
  }

  /** The bytes of the file that `action` downloads. */
  async downloaded(action) {
    if (IS_FIREFOX) return downloadedInFirefox(this.page, action);
    const [download] = await Promise.all([this.page.waitForEvent("download"), action()]);
    return readFileSync(await download.path());
  }

  /** The file of the open Export dialog, in the format at `index`. */
  async exportAs(index) {
    await this.field("Format").selectOption({ index });
    const button = this.page
      .getByRole("dialog")
      .getByRole("button", { name: "Export", exact: true });
    return this.downloaded(() => button.click());
  }

  /** From now on the page hears only the first step of each scan, as if the input were endless. */
  holdScans() {
    return this.page.evaluate(() => {
      window.Worker = class extends Worker {
        constructor(...args) {
          super(...args);
          let isHeld = false;
          this.addEventListener("message", (event) => {
            if (isHeld) event.stopImmediatePropagation();
            isHeld ||= "partial" in event.data;
          });
        }
      };
    });
  }
}

/** Firefox's driver picks no folder, so its files are handed to the input with their paths. */
function pickInFirefox(folder, within) {
  const found = readdirSync(folder, { recursive: true, withFileTypes: true });
  const paths = found.filter((it) => it.isFile()).map((it) => join(it.parentPath, it.name));
  const given = paths.map((it) => [relative(dirname(folder), it), readFileSync(it, "base64")]);
  return within
    .locator("input[webkitdirectory]")
    .first()
    .evaluate((input, given) => {
      const files = given.map(([value, data]) => {
        const file = new File(
          [Uint8Array.from(atob(data), (it) => it.charCodeAt(0))],
          value.split("/").at(-1),
        );
        return Object.defineProperty(file, "webkitRelativePath", { value });
      });
      Object.defineProperty(input, "files", { value: files, configurable: true });
      input.dispatchEvent(new Event("change", { bubbles: true }));
    }, given);
}

/** Nor does it tell of downloads, so the file is taken on its way to one. */
async function downloadedInFirefox(page, action) {
  await page.evaluate(() => {
    window.saved = new Promise((resolve) => {
      const create = URL.createObjectURL;
      HTMLAnchorElement.prototype.click = () => resolve(window.lastBlob);
      URL.createObjectURL = (blob) => create(Object.assign(window, { lastBlob: blob }).lastBlob);
    });
  });
  await action();
  return Buffer.from(await page.evaluate(async () => [...(await (await window.saved).bytes())]));
}

/** The path of batches of 500 records, whose values are `n0` to `n499` again and again. */
export async function longSegment(records) {
  const batch = await segmentOf(Array.from({ length: 500 }, (_, n) => ({ value: `n${n}` })));
  const data = Buffer.concat(Array.from({ length: records / 500 }, () => batch));
  for (let n = 0; n < records / 500; n++) data.writeBigInt64BE(BigInt(500 * n), n * batch.length);
  const path = join(scratch, `${records}.log`);
  writeFileSync(path, data);
  return path;
}
