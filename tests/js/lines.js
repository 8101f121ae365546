/** Turns batches into the lines of `*.expected.jsonl`. Runs in Node and in a browser worker. */

const LONGEST_INLINE = 4096;
const BATCH_FIELDS = `position size magic base_offset last_offset compression timestamp_type
  max_timestamp partition_leader_epoch producer_id producer_epoch base_sequence transactional
  control delete_horizon crc crc_valid`.split(/\s+/);

export function batchLines(log) {
  return Promise.all([...log.batches()].map(batchLine));
}

async function batchLine(batch) {
  const fields = BATCH_FIELDS.map((name) => [name, digits(batch[name])]);
  const records = await Promise.all(batch.records.map(recordLine));
  return { ...Object.fromEntries(fields), records };
}

export async function recordLine({ offset, timestamp, key, value, headers }) {
  return {
    offset: digits(offset),
    timestamp: digits(timestamp),
    key: await encode(key),
    value: await encode(value),
    headers: await Promise.all(headers.map(async ([name, data]) => [name, await encode(data)])),
  };
}

function digits(value) {
  return ["number", "bigint"].includes(typeof value) ? `${value}` : value;
}

async function encode(bytes) {
  if (bytes === null) return null;
  if (bytes.length <= LONGEST_INLINE) return btoa(String.fromCharCode(...bytes));
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  const sha256 = Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return { len: `${bytes.length}`, sha256 };
}

/** Leaves out the fields that depend on the codec's library. */
export function byContent(lines) {
  return lines.map(({ position, size, crc, ...content }) => content);
}
