import assert from "node:assert/strict";
import { test } from "node:test";
import { decode, init, reframe, Schemas } from "recordscope";
import { fetchSchemas, questionsOf } from "recordscope/browse";

await init();

const URL = "https://registry.test";
const DATUM = [6, ...Buffer.from("ivy")];
const FRAMED = new Uint8Array([0, 0, 0, 0, 1, ...DATUM]);
const record = (name, type = "string") =>
  JSON.stringify({ type: "record", name, fields: [{ name, type }] });

/** Decodes each case, fetches what that wanted from `answers`, and returns what came. */
async function fetched(schemas, cases, answers, url = URL) {
  for (const [payload, options] of cases)
    assert.throws(() => decode(payload, { ...options, schemas }));
  const get = async (url) => {
    const answer = answers[url.slice(URL.length)];
    const next = typeof answer === "function" ? answer() : answer;
    if (next instanceof Response) return next;
    return next ? Response.json(next) : Response.json({ error_code: 404 }, { status: 404 });
  };
  const result = await fetchSchemas(url, questionsOf(schemas), get);
  schemas.add(result.schemas);
  return result;
}

test("an id is fetched for each subject, with the references of its context", async () => {
  const [schemas, cases] = [new Schemas(), ["pots", "trays"].map((topic) => [FRAMED, { topic }])];
  const references = [{ name: "inner", subject: "inner", version: 1 }];
  await fetched(schemas, cases, {
    "/schemas/ids/1?subject=pots-value": { schema: record("pot") },
    "/schemas/ids/1?subject=trays-value": { schema: record("tray", "inner"), references },
    "/schemas/ids/1/versions?deleted=true&subject=trays-value": [
      { subject: ":.north:other", version: 3 },
      { subject: ":.north:trays-value", version: 1 },
    ],
    "/subjects/%3A.north%3Ainner/versions/1?deleted=true": { schema: record("inner"), version: 1 },
  });
  assert.deepEqual(
    cases.map(([payload, options]) => decode(payload, { ...options, schemas })),
    [{ pot: "ivy" }, { tray: { inner: "ivy" } }],
  );
});

test("Apicurio's global id goes to its own API", async () => {
  const headers = { "apicurio.value.globalId": new Uint8Array([0, 0, 0, 0, 0, 0, 0, 1]) };
  const schemas = new Schemas();
  const cases = [
    [new Uint8Array(DATUM), { headers }],
    [FRAMED, {}],
  ];
  const answers = {
    "/apis/ccompat/v7/schemas/ids/1": { schema: record("content") },
    "/apis/registry/v2/ids/globalIds/1?dereference=false": JSON.parse(record("global")),
  };
  await fetched(schemas, cases, answers, `${URL}/apis/ccompat/v7`);
  assert.deepEqual(
    cases.map(([payload, options]) => decode(payload, { ...options, schemas })),
    [{ global: "ivy" }, { content: "ivy" }],
  );
});

test("only a registry's own 404 says that it lacks an id", async () => {
  const ask = (answer) => fetched(new Schemas(), [[FRAMED]], { "/schemas/ids/1": answer });
  const lacking = await ask(Response.json({ error_code: 40403 }, { status: 404 }));
  assert.deepEqual(lacking, { schemas: [], missing: [1], failure: null });
  const stranger = await ask(undefined);
  assert.deepEqual(stranger.missing, []);
  assert.match(stranger.failure, /check the URL/);
  for (const place of [
    "https://other.test/",
    "//other.test/",
    "/\\other.test",
    `${URL}@other.test/`,
  ]) {
    const { failure } = await ask(
      new Response(null, { status: 307, headers: { Location: place } }),
    );
    assert.match(failure, /another host/);
  }
  const answers = [new Response(null, { status: 503 }), { schema: record("pot") }];
  assert.equal((await ask(() => answers.shift())).schemas.length, 1);
});

test("a GUID is written only if the registry stated it", () => {
  const guid = "c3d9f1a2-8b7e-4c55-9e21-f0e1d2c3b4a5";
  for (const [schemas, id] of [
    [{ name: "1", text: record("pot") }, 1],
    [{ id: 1, schema: record("pot") }, 1],
    [{ id: 1, schema: record("pot"), guid }, guid],
  ]) {
    let report;
    reframe(FRAMED, { schemas, to: "confluent-header", onReport: (it) => (report = it) });
    assert.equal(`${report.schema_id}`, `${id}`);
  }
});
