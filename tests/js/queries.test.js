import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { build, init, open } from "recordscope";

await init();
const samples = new URL("../../samples/", import.meta.url);
const schemas = readdirSync(new URL("schemas/", samples)).map((name) => ({
  name,
  text: readFileSync(new URL(`schemas/${name}`, samples), "utf8"),
}));
const pills = readFileSync(new URL("poison-pills.log", samples));

test("columns are those of the decoded records that a condition selects", () => {
  const warnings = [];
  const log = open(pills, { schemas, onWarning: (it) => warnings.push(it.code) });
  const heavy = [...log.decoded()].filter((it) => it.value?.grams > 500);
  assert.deepEqual(
    [...log.columns(["offset", "value.depot"], { where: "value.grams > 500" })],
    heavy.map((it) => ({ offset: Number(it.offset), "value.depot": it.value.depot })),
  );
  assert.deepEqual(warnings, ["not-decoded"]);
});

test("a count keeps long integers apart", () => {
  const values = ["9007199254740993", "9007199254740992", "9007199254740993"];
  const log = open(build(values.map((id) => ({ value: `{"id":${id}}` }))));
  const { records, groups } = log.count({ by: "value.id" });
  assert.equal(records, 3);
  assert.deepEqual(
    groups.map((it) => [it["value.id"], it.records]),
    [
      [9007199254740993n, 2],
      [9007199254740992n, 1],
    ],
  );
  assert.throws(() => log.count({ where: "value.id +" }), TypeError);
});
