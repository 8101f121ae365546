/** Pasted bytes, folders, archives, replicas and captures. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dataPath, expectedBatches, readData, readLines } from "../../js/corpus.js";
import { consume } from "../../js/kafkajs.js";
import { repoPath } from "../harness.js";
import { Inspector, inMemory, offlineUrl, scratch, sees } from "../inspector.js";

const BROKER = dataPath("logdir/broker-1");

test("pasted bytes are recognised, as a payload or as batches", async (t) => {
  const ui = await Inspector.visit(t);
  const value = Buffer.concat([
    Buffer.of(0, 0, 0, 0, 7),
    readFileSync(repoPath("samples/unframed-value.bin")),
  ]);
  await ui.field("Paste bytes in any form, or an error message").fill(value.toString("hex"));
  await ui.press("Inspect");
  await sees(ui.verdict(), /Needs its schema.*Schema 7 is wanted.*Read fromhex/);
  await ui.drop([inMemory("7.json", readFileSync(repoPath("samples/schemas/7.json")))]);
  await sees(ui.region("Decoded value"), '"parcel"');
  await ui.fields().filter({ hasText: "(schema_id)" }).click();
  assert.equal(await ui.marked("bytes"), "00000007");

  await ui.paste(readData("batches/segment-v2-lz4.log").toString("base64"));
  await sees(ui.verdict(), /Intact.*Read frombase64/);
  await sees(ui.selected("Records"), expectedBatches("batches/segment-v2-lz4.log")[0].base_offset);
});

test("text that can be read in two ways is read as the user says", async (t) => {
  const ui = await Inspector.visit(t);
  await ui.paste("48 65 78 41 33");
  await ui.press("Read it as decimal");
  await sees(ui.verdict(), "a list of decimal bytes");
  await ui.page.locator(".hex-bytes .marked").first().waitFor();
  assert.equal(await ui.marked("bytes"), "30414e2921");
});

test("a pasted request and a lone checkpoint each get their fields", async (t) => {
  const ui = await Inspector.visit(t);
  await ui.paste("00000014 0003 0000 00000007 0006 70792d302e39 00000000");
  await sees(ui.verdict(), "one Metadata request (v0)");
  await sees(ui.fields(), /clientId.*py-0\.9/);

  await ui.pick(join(BROKER, "replication-offset-checkpoint"));
  await sees(ui.rows("Entries"), /^events0342$/);
  await ui.tab("Bytes");
  await sees(ui.fields(), "version");
});

test("a directory shows its partitions and the lag that Kafka's tools gave", async (t) => {
  const ui = await Inspector.on(t, { folder: BROKER });
  await sees(ui.verdict(), /A folder of \d+ partitions/);
  await ui.tab("Groups");
  await ui.field("Filter by group or topic").fill("annotated");
  const { offsets } = readLines("logdir/expected/groups.jsonl").find(
    (it) => it.group === "annotated",
  );
  for (const { topic, partition, offset, log_end_offset, lag } of offsets) {
    await sees(ui.rows("Groups"), `annotated${topic}-${partition}${offset}${log_end_offset}${lag}`);
  }
  await ui.list("Groups").getByText("events-0").click();
  await ui.press("Show its next record");
  await sees(ui.selected("Records"), /^events-017\d{4}-/);

  await ui.tab("Partitions");
  await ui.list("Partitions").getByText("events-0").click();
  await sees(ui.verdict(), /The partition events-0.*Offsets0–341/);
  await ui.list("Records").press("End");
  await sees(ui.region("Selected record"), "events-0 · offset 341");
  await ui.tab("Repair");
  await ui.press("Salvage");
  await sees(ui.region("Salvage"), /offsets 0–341LostNothing/);
  await ui.press("All partitions");
  await sees(ui.selected("Partitions"), "events-0");
});

test("an archive opens as the folder in it, offline too", async (t) => {
  const archive = execFileSync("tar", ["-czC", BROKER, "events-0"]);
  const ui = await Inspector.visit(t, offlineUrl);
  await ui.drop([inMemory("events.tar.gz", archive)]);
  await sees(ui.verdict(), /The partition events-0.*a tar archive inside a gzip file/);
  await ui.enter("Go to an offset or a time", "230");
  await sees(ui.region("Selected record"), "events-0 · offset 230");
});

test("two replicas show where they part, as the real follower found", async (t) => {
  const [{ truncated_to }] = readLines("replicas/diverged/expected/truncation.jsonl");
  const ui = await Inspector.on(t, { folder: dataPath("replicas/diverged/broker-1/clicks-0") });
  await ui.tab("Replicas");
  await ui.pick(
    { folder: dataPath("replicas/diverged/broker-2/clicks-0") },
    ui.page.getByRole("tabpanel"),
  );
  await sees(ui.region("Comparison"), `It truncates to ${truncated_to},`);

  await ui.press("Close");
  await ui.press(/^Diverged replicas/);
  await sees(ui.region("Comparison"), /Diverged.*offset 36.*Leader broker-2.*Follower broker-1/);
  const valuesAt = async (offset) => {
    const row = ui.table("Both replicas").filter({
      has: ui.page
        .getByRole("cell")
        .first()
        .filter({ hasText: new RegExp(`^${offset}$`) }),
    });
    const cells = await row.getByRole("cell").allTextContents();
    return new Set([cells[3], cells[6]]).size;
  };
  assert.deepEqual([await valuesAt(35), await valuesAt(36)], [1, 2]);
});

test("of three replicas, the second and the third are compared too", async (t) => {
  const folder = join(scratch, "three");
  cpSync(repoPath("samples/diverged-replicas"), folder, { recursive: true });
  // It ends where the others part, so it agrees with both.
  const segment = "clicks-0/00000000000000000000.log";
  cpSync(join(folder, "broker-1", segment), join(folder, "broker-0", segment));
  const ui = await Inspector.on(t, { folder });
  await sees(
    ui.verdict(),
    /Diverged.*offset 36.*The leader is broker-2\/clicks-0, and the follower broker-1\/clicks-0/,
  );
  await sees(ui.region("Comparison"), /Diverged.*offset 36.*Leader broker-2.*Follower broker-1/);
  assert.deepEqual(await ui.field("Pair").getByRole("option").allTextContents(), [
    "broker-0/clicks-0 and broker-1/clicks-0: ahead",
    "broker-2/clicks-0 and broker-0/clicks-0: behind",
    "broker-2/clicks-0 and broker-1/clicks-0: diverged",
  ]);
});

test("copies with no offset in common are not said to agree", async (t) => {
  const folder = join(scratch, "apart");
  for (const [copy, base] of Object.entries({ old: "0", new: "76" })) {
    const segment = `clicks-0/${base.padStart(20, "0")}.log`;
    cpSync(repoPath(`samples/diverged-replicas/broker-1/${segment}`), join(folder, copy, segment));
  }
  const ui = await Inspector.on(t, { folder });
  await sees(ui.region("Comparison"), "Cannot tell");
  await sees(ui.verdict(), "nothing-compared");
  assert.doesNotMatch(await ui.page.getByRole("tabpanel").textContent(), /By leader epochs|Where/);
});

test("diverged replicas are not exported as one log", async (t) => {
  const ui = await Inspector.onSample(t, "Diverged replicas");
  await ui.tab("Records");
  await ui.press("Export");
  const dialog = ui.page.getByRole("dialog");
  await dialog.getByRole("button", { name: "Export", exact: true }).click();
  await sees(dialog.getByRole("listitem"), "replicas-diverged");
  assert.equal(await dialog.getByRole("button", { name: /^Download/ }).count(), 0);
});

test("a capture shows its connections, requests, records and their bytes", async (t) => {
  const calls = readLines("captures/expected/zstd-old-client.exchanges.jsonl");
  const records = readLines("captures/expected/zstd-old-client.expected.jsonl");
  const ui = await Inspector.on(t, dataPath("captures/zstd-old-client.pcap"));
  await sees(ui.page.getByRole("status"), `${calls.length} requests`);
  await ui.press("Show frame 130");
  await sees(ui.selected("Requests"), /^130.*py-0\.10Fetch v2/);
  await ui.tab("Connections");
  const port = calls[1].client_port;
  await ui
    .rows("Connections")
    .filter({ hasText: `:${port} ` })
    .click();
  await sees(
    ui.page.getByRole("status"),
    `${calls.filter((it) => it.client_port === port).length} requests`,
  );
  await ui.field("Only with errors").check();
  await sees(ui.selected("Requests"), /Fetch v\d.*UNSUPPORTED_COMPRESSION_TYPE/);
  await ui.region("Selected call").getByRole("button").last().click();
  await ui.tab("Fields");
  await sees(ui.region("Annotated bytes"), "Frame 19");
  await ui.page.getByRole("tree").press("End");
  await sees(ui.fields(), /errorCode76/);

  await ui.tab("Records");
  await sees(ui.page.getByRole("tab"), `Records ${records.length}`);
  await ui.list("Records").press("End");
  await sees(ui.region("Selected record"), `offset ${records.at(-1).offset}`);
  await sees(ui.page.getByRole("status"), /^records\[\d+\]/);
});

test("salvage writes a partition's intact batches into an archive that tar reads", async (t) => {
  const [folder, name] = [join(scratch, "events-0"), "00000000000000000100.log"];
  const batches = expectedBatches("batches/segment-v2-gzip.log");
  const data = readData("batches/segment-v2-gzip.log");
  data[Number(batches[1].position) + 70] ^= 1;
  cpSync(join(BROKER, "events-0/partition.metadata"), join(folder, "partition.metadata"));
  writeFileSync(join(folder, name), data);

  const ui = await Inspector.on(t, { folder });
  await ui.press("Salvage what is intact…");
  await ui.press("Salvage");
  await sees(ui.region("Salvage"), new RegExp(`LostOffsets .*${batches[1].base_offset}`));
  const input = await ui.downloaded(() => ui.press("Download events-0-salvaged.tar"));
  assert.match(`${execFileSync("tar", ["-t"], { input })}`, /events-0\/\d+\.timeindex/);
  const messages = await consume(execFileSync("tar", ["-xO", `events-0/${name}`], { input }));
  const intact = batches.toSpliced(1, 1).flatMap((batch) => batch.records);
  assert.deepEqual(
    messages.map((it) => it.offset),
    intact.map((it) => it.offset),
  );
});

test("a partition can be repaired and converted, whatever its folder", async (t) => {
  const folder = join(scratch, "kept/events-0.bak");
  cpSync(join(BROKER, "events-0"), folder, { recursive: true });
  const names = readdirSync(folder);
  const flat = execFileSync("tar", ["-cC", folder, ...names]);
  for (const files of [
    { folder },
    inMemory("flat.tar", flat),
    names.map((it) => join(folder, it)),
  ]) {
    const ui = await Inspector.on(t, files);
    await ui.tab("Convert");
    await ui.field("Compression").selectOption("gzip");
    await sees(ui.table("Before and after"), "After: magic 1");
    await ui.tab("Repair");
    await ui.press("Salvage");
    await sees(ui.region("Salvage"), /offsets 0–341LostNothing/);
  }
});

test("two archives, or two folders of one name, are compared", async (t) => {
  const brokers = ["broker-1", "broker-2"].map((it) => repoPath(`samples/diverged-replicas/${it}`));
  const archives = brokers.map((it, n) =>
    inMemory(`b${n + 1}.tgz`, execFileSync("tar", ["-czC", it, "."])),
  );
  const ui = await Inspector.on(t, archives);
  await sees(ui.region("Comparison"), /offset 36.*Leader b2\/clicks-0.*Follower b1\/clicks-0/);
  await ui.dropPaths(brokers.map((it) => join(it, "clicks-0")));
  await sees(
    ui.region("Comparison"),
    /offset 36.*Leader copy 2\/clicks-0.*Follower copy 1\/clicks-0/,
  );
});

test("two brokers that share a partition have their groups, by lag and by partition", async (t) => {
  const folder = join(scratch, "cluster");
  cpSync(BROKER, join(folder, "one"), { recursive: true });
  cpSync(join(BROKER, "events-0"), join(folder, "two/events-0"), { recursive: true });
  const ui = await Inspector.on(t, { folder });
  await sees(ui.region("Comparison"), /one\/events-0 \(broker 1\)/);
  await ui.tab("Groups");
  const column = async (number) => {
    await ui.rows("Groups").first().waitFor();
    return ui.rows("Groups").locator(`> :nth-child(${number})`).allTextContents();
  };
  const lags = (await column(5)).map((it) => Number(it.replace(",", "")) || 0);
  assert.ok(lags[0] > lags.at(-1));
  assert.deepEqual(
    lags,
    lags.toSorted((a, b) => b - a),
  );
  await ui.field("Partition").selectOption("events-1");
  assert.deepEqual([...new Set(await column(2))], ["events-1"]);
});

test("an archive is unpacked once, and a dump is read once for its rows", async (t) => {
  const ui = await Inspector.visit(t);
  // This notes the first file of each worker.
  await ui.page.evaluate(() => {
    const post = Worker.prototype.postMessage;
    window.given = [];
    Worker.prototype.postMessage = function (message, ...rest) {
      if (message.source) window.given.push(message.source.entries[0].path);
      post.call(this, message, ...rest);
    };
  });
  await ui.pick(inMemory("events.tgz", execFileSync("tar", ["-czC", BROKER, "events-0"])));
  await sees(ui.verdict(), "Intact");
  await ui.enter("Search", "sku-12");
  await ui.status(/records match$/);
  const given = await ui.page.evaluate(() => window.given);
  assert.ok(given.length > 4);
  assert.deepEqual(given.filter((it) => it.endsWith(".tgz")).length, 2, "once for each engine");

  const line = (offset) =>
    JSON.stringify({ topic: "t", partition: 0, offset, ts: 1, key: null, payload: `n${offset}` });
  await ui.pick(inMemory("dump.jsonl", Array.from({ length: 5000 }, (_, n) => line(n)).join("\n")));
  await sees(ui.page.getByRole("tab"), "Records 5,000");
  await ui.list("Records").press("End");
  await sees(ui.region("Selected record"), "n4999");
  for (const worker of ui.page.workers()) {
    await worker.evaluate(() => {
      File.prototype.slice = () => {
        throw new Error("the input was read again");
      };
    });
  }
  await ui.enter("Go to an offset or a time", "2500");
  await sees(ui.region("Selected record"), "n2500");
});
