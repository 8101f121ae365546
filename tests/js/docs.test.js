import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { dataPath } from "./corpus.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

for (const page of ["docs/javascript.md", "wasm/README.md"]) {
  test(`the examples in ${page} run`, (t) => {
    const cwd = mkdtempSync(join(tmpdir(), "recordscope-"));
    t.after(() => rmSync(cwd, { recursive: true }));
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(join(root, "wasm"), join(cwd, "node_modules/recordscope"));
    symlinkSync(join(root, "samples/poison-pills.log"), join(cwd, "00000000000000000000.log"));
    symlinkSync(dataPath("logdir/broker-1"), join(cwd, "broker-1"));

    const examples = [...readFileSync(join(root, page), "utf8").matchAll(/```js\n(.*?)```/gs)];
    assert.ok(examples.length > 0);
    for (const [, input] of examples) {
      const options = { cwd, input, encoding: "utf8" };
      const { status, stderr } = spawnSync(process.execPath, ["--input-type=module"], options);
      assert.deepEqual({ status, stderr }, { status: 0, stderr: "" }, input);
    }
  });
}
