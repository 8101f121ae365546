import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { readData } from "./corpus.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

const PROGRAM = `
import { init, open } from "recordscope";
await init();
const log = open(new Uint8Array([${readData("batches/segment-v2-zstd.log").join()}]));
const offsets: (bigint | null)[] = [...log.records({ tail: 2 })].map((record) => record.offset);
console.log(offsets.join());
`;

test("the tarball installs, type-checks and runs in a new project", (t) => {
  const cwd = mkdtempSync(join(tmpdir(), "recordscope-"));
  t.after(() => rmSync(cwd, { recursive: true }));
  const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8" }).trim();
  writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
  writeFileSync(join(cwd, "main.ts"), PROGRAM);

  run("npm", "install", "--offline", `./${run("npm", "pack", "--silent", join(root, "wasm"))}`);
  const tsc = join(root, "node_modules/.bin/tsc");
  run(tsc, "--strict", "--module", "nodenext", "--target", "es2022", "main.ts");
  assert.equal(run(process.execPath, "main.js"), "108,109");
});
