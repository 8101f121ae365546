/** Copies of real folders after an accident, for the tests in Node and in the browser. */

import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { init, open } from "recordscope";
import { fromDisk } from "recordscope/node";
import { dataPath } from "./corpus.js";

await init();

export const BROKER = dataPath("logdir/broker-1");
export const TIERED = dataPath("tiered/remote/t-0-TZVV_FL0QEaJIsDRodFw3A");
export const segmentName = (offset) => `${`${offset}`.padStart(20, "0")}.log`;

/** A copy of `source` at `path` in a new folder, which goes when the test ends. */
export function copied(t, source, path) {
  const root = mkdtempSync(join(tmpdir(), "recordscope-"));
  t.after(() => rmSync(root, { recursive: true }));
  cpSync(source, join(root, path), { recursive: true });
  return join(root, path);
}

/** `events-0` without offsets 107 to 226, by itself or in its log directory. */
export function removedSegment(t, { isAlone }) {
  const folder = isAlone
    ? copied(t, join(BROKER, "events-0"), "events-0")
    : join(copied(t, BROKER, "broker-1"), "events-0");
  for (const ending of [".log", ".index", ".timeindex"])
    rmSync(join(folder, segmentName(107).replace(".log", ending)));
  return folder;
}

export function copyBesideOriginal(t) {
  const folder = copied(t, join(BROKER, "events-0"), "events-0");
  const segment = join(folder, segmentName(107));
  cpSync(segment, segment.replace(".log", " (1).log"));
  return folder;
}

/** Two replicas of `events-0`. The one that reaches further lacks its first segment. */
export function agreeingReplicas(t) {
  const first = copied(t, join(BROKER, "events-0"), "cluster/broker-1/events-0");
  const cluster = dirname(dirname(first));
  const second = join(cluster, "broker-2/events-0");
  cpSync(first, second, { recursive: true });
  for (const ending of [".log", ".index", ".timeindex"]) {
    rmSync(join(first, segmentName(0).replace(".log", ending)));
    rmSync(join(second, segmentName(330).replace(".log", ending)));
  }
  return cluster;
}

/** Two replicas of `events-0`. The one that is not read has a flipped byte. */
export function damagedReplica(t) {
  const first = copied(t, join(BROKER, "events-0"), "cluster/broker-1/events-0");
  const second = join(first, "../../broker-2/events-0");
  cpSync(first, second, { recursive: true });
  const bytes = readFileSync(join(second, segmentName(107)));
  bytes[70] ^= 1;
  writeFileSync(join(second, segmentName(107)), bytes);
  return dirname(dirname(first));
}

/** A stretch of the first segment of `events-0` holds what belongs in a later one. */
export function stalePage(t) {
  const folder = copied(t, join(BROKER, "events-0"), "events-0");
  const [own, later] = [0, 227].map((offset) => readFileSync(join(folder, segmentName(offset))));
  later.copy(own, 1024, 1024, 3072);
  writeFileSync(join(folder, segmentName(0)), own);
  return folder;
}

/** Flips a byte of the marker at `offset`. */
function withoutMarker(folder, offset) {
  const [marker] = open(fromDisk(folder)).batches({ fromOffset: offset, limit: 1 });
  const bytes = readFileSync(join(folder, marker.file));
  bytes[marker.position + marker.size - 3] ^= 1;
  writeFileSync(join(folder, marker.file), bytes);
  return folder;
}

/** `payments-0` by itself, where `.txnindex` still has the abort. */
export const lostAbortMarker = (t) =>
  withoutMarker(copied(t, join(BROKER, "payments-0"), "payments-0"), 9);

/** `payments-0` in its log directory, where only `__transaction_state` still has the commit. */
export const lostCommitMarker = (t) =>
  withoutMarker(join(copied(t, BROKER, "broker-1"), "payments-0"), 122);

/** `events-0`, whose checkpoint has the high watermark at 200. */
export function staleHighWatermark(t) {
  const folder = copied(t, join(BROKER, "events-0"), "broker/events-0");
  writeFileSync(join(folder, "../replication-offset-checkpoint"), "0\n1\nevents 0 200\n");
  return folder;
}

/** The tiered partition `t-0` as Aiven's plug-in lays it out. Returns the partition's folder. */
export const tieredObjects = (t) => copied(t, TIERED, "t-TZVV_FL0QEaJIsDRodFw3A/0");
