/** The real kafkajs client's encoder and decoder, without a broker. */

import encodeRecord from "kafkajs/src/protocol/recordBatch/record/v0/index.js";
import batchEncoder from "kafkajs/src/protocol/recordBatch/v0/index.js";

const BATCH_RECORDS = 500;

/** Magic 2 batches with offsets from 0. */
export async function segmentOf(messages) {
  const batches = [];
  for (let firstOffset = 0; firstOffset < messages.length; firstOffset += BATCH_RECORDS) {
    const records = messages
      .slice(firstOffset, firstOffset + BATCH_RECORDS)
      .map((message, offsetDelta) => encodeRecord({ ...message, offsetDelta }));
    const lastOffsetDelta = records.length - 1;
    batches.push(
      (await batchEncoder.RecordBatch({ firstOffset, lastOffsetDelta, records })).buffer,
    );
  }
  return Buffer.concat(batches);
}
